// The random numbers of a step, and the advance of time, for both exact methods.
#pragma once
#include "ssa/measuring.cuh"

namespace cf {

#ifndef __CUDACC__
// The same draws for a run's next steps, made in the CPU's vector lanes.
template <class T> struct alignas(64) DrawBuffer {
    static constexpr u32 LENGTH = 32;
    T waits[LENGTH], picks[LENGTH];
    u64 first_draw;

    CF_COLD void fill(const Key& key, const Cursor& cursor) {
        // Each Philox round is a loop over all the draws. A single draw is one long dependency chain, which a core
        // cannot overlap.
        alignas(64) u32 a[LENGTH], b[LENGTH], c[LENGTH], d[LENGTH];
        const u64 first = first_draw = cursor.draws;
        for (u32 i = 0; i < LENGTH; ++i) {
            a[i] = u32(first) + i;
            b[i] = u32(first >> 32) + (a[i] < i);
            c[i] = cursor.number;
            d[i] = FIRING_STREAM;
        }
        for (u32 round = 0; round < PHILOX_ROUNDS; ++round) {
            const u32 left_key = key.words[round][0], right_key = key.words[round][1];
#pragma omp simd
            for (u32 i = 0; i < LENGTH; ++i) philox_round(a[i], b[i], c[i], d[i], left_key, right_key);
        }
#pragma omp simd
        for (u32 i = 0; i < LENGTH; ++i) {
            waits[i] = exponential<T>(u64(b[i]) << 32 | a[i]);
            picks[i] = uniform<T>(u64(d[i]) << 32 | c[i]);
        }
    }

    // The draw at the cursor. The buffer must have been filled for this run.
    CF_INLINE DrawOf<T> at(const Key& key, const Cursor& cursor) {
        if (cursor.draws - first_draw >= LENGTH) fill(key, cursor);
        return {waits[cursor.draws - first_draw], picks[cursor.draws - first_draw]};
    }
};
#endif

// The time until the next firing, which is very long when nothing can fire.
template <class T> CF_INLINE T waiting_time(T wait, T total) { return wait * reciprocal(total + 1 / PROPENSITY_LIMIT); }

// Advances the time to the next firing, or stops the run and returns false. A draw whose firing lies beyond an output
// row is not consumed, so rows do not change the trajectory.
template <class T> CF_INLINE bool reach_firing(Cursor& cursor, T total, T waiting) {
    cursor.next = cursor.time + waiting;
    const bool usable = total <= PROPENSITY_LIMIT, leap_check = is_leap_check(cursor.draws);
    const bool reached = usable & !leap_check & (cursor.next < cursor.stop);
    cursor.time = reached ? cursor.next : cursor.time;
    cursor.draws += reached;
    cursor.status = reached      ? Status::Running
                    : !usable    ? Status::Invalid
                    : leap_check ? Status::LeapCheck
                                 : Status::ReachedStop;
    return reached;
}

}  // namespace cf
