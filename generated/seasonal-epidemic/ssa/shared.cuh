// Layout `shared`: a GPU thread for each run, with the state in shared memory.
// Each lane keeps to its own bank, so a variable index costs no more than a constant one: only
// the chosen group is searched, and only the counts that change are written.
#pragma once
#include "common/warp.cuh"
#include "ssa/direct.cuh"

namespace cf {

struct Stepper {
    static constexpr u32 THREADS = 512, SHARED_BYTES = SLOTS * sizeof(real);

    // The reaction table, transposed so that lanes which chose different channels read different banks.
    struct alignas(16) Tables {
        Term terms[GROUP_SIZE][GROUPS];
        Change<model::Delta> changes[MAX_CHANGES][CHANNELS];
        u64 touched[CHANNELS];

        CF_INLINE void fill() {
            for (u32 channel = threadIdx.x; channel < CHANNELS; channel += blockDim.x) {
                const auto& row = model::REACTIONS[channel];
                terms[channel % GROUP_SIZE][channel / GROUP_SIZE] = row.propensity;
                for (u32 i = 0; i < MAX_CHANGES; ++i) changes[i][channel] = row.changes[i];
                touched[channel] = row.touched;
            }
        }
    };

    // States are [warp][slot][lane].
    struct Storage {
        real* first;
        CF_INLINE explicit Storage(real* all)
            : first(all + threadIdx.x / LANES * SLOTS * LANES + threadIdx.x % LANES) {}
        CF_INLINE State<LANES> state() { return {first}; }
    };

    const Tables& tables;
    State<LANES> x;

    CF_INLINE void load() {}
    CF_INLINE void store() {}

    CF_INLINE void step(const Job& job, Cursor& cursor) {
        const Draw random = draw<real>(job.key, cursor.number, cursor.draws);
        Sums sums;
        sum_propensities(sums, x);
        real remainder;
        const u32 group = choose_group<u32>(sums, random.pick, remainder);
        const u32 channel = choose_within(group, remainder, [&](u32 j) { return tables.terms[j][group]; }, x);
        if (!reach_firing(cursor, sums.total(), waiting_time(random.wait, sums.total()))) return;
        if (!accept(job, cursor, channel, x)) return;
        fire(cursor, [&](u32 i) { return tables.changes[i][channel]; }, tables.touched[channel], x);
    }
};

}  // namespace cf

#include "ssa/per_thread.cuh"
