// The table's columns, each a sum of words of a run's state.
#pragma once
#include "common/tally.cuh"
#include "dcba/environment.cuh"

namespace cf {

constexpr u32 TALLY_WORDS = 6;

// In halves, so that an overflow shows and parts can be added in any order.
struct Total {
    u64 low = 0, high = 0;

    // Adds every `stride`-th cell of a column, from its cell `first`.
    CF_INLINE void add(const Job& job, const u64* states, u32 column, u32 first = 0, u32 stride = 1) {
        for (u32 at = job.columns[column] + first, end = job.columns[column + 1]; at < end; at += stride) {
            const u64 count = states[job.cells[at]];
            low += u32(count);
            high += count >> 32;
        }
    }

    CF_INLINE u64 checked(const Job& job, u32 slot, u32 step, u32 column) const {
        if ((high + (low >> 32)) >> 32 != 0) log_fault(job.log, faults_of(job, slot), step, 0, Fault::COLUMN, column, 0);
        return low + (high << 32);
    }
};

// Its number among a launch's results. `owner` is a slot, or for tallies a set.
CF_INLINE u64 result_of(const Job& job, u32 owner, u32 step, u32 column) {
    return (u64(owner) * job.rows + (step / job.every - job.first_row)) * job.column_count + column;
}

CF_INLINE void record(const Job& job, u32 slot, u32 step, u32 column, u64 count) {
    if (count == 0) return;
    if (job.tallies) {
        tally_count(job.out + result_of(job, slot / job.runs, step, column) * TALLY_WORDS, count);
    } else {
        job.out[result_of(job, slot, step, column)] = count;
    }
}

}  // namespace cf
