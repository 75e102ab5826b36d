// Layout `thread`: a GPU thread for each run, with the whole state in registers.
// Registers take only constant indices, so a firing adds a whole row of a table to the counts.
#pragma once
#include "common/warp.cuh"
#include "ssa/direct.cuh"

namespace cf {

struct Stepper {
    static constexpr u32 THREADS = 128, SHARED_BYTES = 0;

    struct alignas(16) Tables {
        // Rows are an odd number of 16-byte loads long, to spread them over the banks.
        static constexpr u32 PER_LOAD = 16 / sizeof(real);
        static constexpr u32 PITCH = ((model::COUNTS + PER_LOAD - 1) / PER_LOAD | 1) * PER_LOAD;
        real deltas[CHANNELS][PITCH];

        CF_INLINE void fill() {
            for (u32 channel = threadIdx.x; channel < CHANNELS; channel += blockDim.x) {
                for (u32 i = 0; i < PITCH; ++i) deltas[channel][i] = 0;
                for (const auto& change : model::REACTIONS[channel].changes) {
                    if (change.slot != ONE) deltas[channel][change.slot - 1] = change.delta;
                }
            }
        }
    };

    // Addressable memory for the state while the run is stopped.
    struct Storage {
        real slots[SLOTS];
        CF_INLINE explicit Storage(real*) {}
        CF_INLINE State<1> state() { return {slots}; }
    };

    const Tables& tables;
    State<1> storage;
    real x[SLOTS] = {};

    CF_INLINE void load() {
        unroll<1, SLOTS>([&](auto slot) { x[decltype(slot)::value] = storage[decltype(slot)::value]; });
    }

    CF_INLINE void store() {
        unroll<1, SLOTS>([&](auto slot) { storage[decltype(slot)::value] = x[decltype(slot)::value]; });
    }

    CF_INLINE void step(const Job& job, Cursor& cursor) {
        const Draw random = draw<real>(job.key, cursor.number, cursor.draws);
        Sums sums;
        sum_propensities(sums, x);
        const u32 channel = choose_among_all<u32>(sums, random.pick);
        if (!reach_firing(cursor, sums.total(), waiting_time(random.wait, sums.total()))) return;
        if (!accept(job, cursor, channel, x)) return;

        u32 largest = 0;
        unroll<0, model::COUNTS>([&](auto index) {
            constexpr u32 i = decltype(index)::value;
            x[i + 1] += tables.deltas[channel][i];
            largest = greatest(largest, high_bits(x[i + 1]));
        });
        if (refresh_all(x, cursor.window) | !in_range(largest)) cursor.status = Status::Fired;
        measure_change(cursor, x, cursor.time);
    }
};

}  // namespace cf

#include "ssa/per_thread.cuh"
