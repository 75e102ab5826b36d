// Watches a run on its way to rest, in legs that each double its time, and says why one does not get there.
#pragma once
#include "ode/run.cuh"
#include "ode/steady/stability.cuh"

namespace cf::steady {

// A difference within this many tolerances may be the solver's own error.
constexpr double NOISE_IN_TOLERANCES = 30;
// A value beyond this is taken for growth without bound.
constexpr double UNBOUNDED = 1e60;

struct Legs {
    double end;  // the time at which the present leg ends
    u64 steps_before;
    Vector latest;
    Vector low, high, travel;  // each variable's range in this leg, and the sum of its changes up and down
    Vector earlier_low, earlier_high;  // its range in the leg before
    Extent extent;
    u32 repeats;  // how many legs in a row have repeated the oscillation of the one before

    CF_INLINE void begin(const Solver& solver) {
        for (u32 i = 0; i != N; ++i) {
            latest[i] = low[i] = high[i] = solver.x[i];
            extent.peak[i] = 0;
            extent.has_been_negative[i] = false;
        }
        repeats = 0;
        begin_leg(solver);
    }

    CF_INLINE void begin_leg(const Solver& solver) {
        for (u32 i = 0; i != N; ++i) {
            earlier_low[i] = low[i];
            earlier_high[i] = high[i];
            low[i] = high[i] = solver.x[i];
            travel[i] = 0;
        }
        steps_before = solver.steps;
    }

    // Notes the state after a step or an event. Returns whether it is still bounded.
    CF_INLINE bool follow(const State& x) {
        bool is_bounded = true;
        CF_EACH(i) {
            low[i] = least(low[i], x[i]);
            high[i] = greatest(high[i], x[i]);
            travel[i] += abs(x[i] - latest[i]);
            latest[i] = x[i];
            is_bounded &= abs(x[i]) < UNBOUNDED;
        }
        return is_bounded;
    }

    CF_INLINE double range(u32 i) const { return high[i] - low[i]; }
    CF_INLINE double earlier_range(u32 i) const { return earlier_high[i] - earlier_low[i]; }
    CF_INLINE double size(u32 i) const { return greatest(abs(low[i]), abs(high[i])); }

    CF_INLINE void update_extent(const Solver& solver) {
        for (u32 i = 0; i != N; ++i) {
            extent.peak[i] = greatest(extent.peak[i], size(i));
            extent.has_been_negative[i] |= low[i] < -NOISE_IN_TOLERANCES * solver.abs_tol[i];
        }
    }

    // Whether the run has moved so little in this leg that Newton's method is worth trying.
    CF_INLINE bool is_calm(const Solver& solver) const {
        constexpr double OF_VALUE = 0.1, OF_PEAK = 0.01;
        bool is_calm = true;
        for (u32 i = 0; i != N; ++i) {
            is_calm &= range(i) <= OF_VALUE * size(i) + OF_PEAK * extent.peak[i] + NOISE_IN_TOLERANCES * solver.abs_tol[i];
        }
        return is_calm;
    }

    // Of the variables that have gone up and down `cycles` times in this leg, by more than `fraction` of their size, the
    // one that has swung widest. N if there is none.
    CF_INLINE u32 swinging(const Solver& solver, double cycles, double fraction) const {
        u32 found = N;
        for (u32 i = 0; i != N; ++i) {
            const bool swings = range(i) > fraction * size(i) + NOISE_IN_TOLERANCES * solver.abs_tol[i];
            if (swings && travel[i] >= 2 * cycles * range(i) && (found == N || range(i) > range(found))) found = i;
        }
        return found;
    }

    // Counts the legs in which an oscillation has neither shrunk nor moved. Returns whether it can be called sustained.
    CF_INLINE bool is_periodic(const Job& job, const Solver& solver) {
        constexpr double CYCLES = 8, MAX_SHIFT = 0.02, MAX_SHRINKING = 0.002;  // the last two are relative to the range
        constexpr u32 REPEATS = 2;
        const u32 widest = swinging(solver, CYCLES, NOISE_IN_TOLERANCES * job.rtol);
        bool is_repeat = widest != N && range(widest) >= (1 - MAX_SHRINKING) * earlier_range(widest);
        for (u32 i = 0; i != N; ++i) {
            const double noise = NOISE_IN_TOLERANCES * (job.rtol * size(i) + solver.abs_tol[i]);
            is_repeat &= greatest(abs(low[i] - earlier_low[i]), abs(high[i] - earlier_high[i])) <= MAX_SHIFT * range(i) + noise;
        }
        repeats = is_repeat ? repeats + 1 : 0;
        return repeats >= REPEATS;
    }

    // Why the run is not at rest, as far as this leg shows. If it both grows and oscillates, `is_noisy` decides for growth.
    CF_COLD Fault diagnose(const Job& job, const Solver& solver, bool is_noisy) const {
        constexpr double CYCLES = 2, CLEAR_CHANGE = 1e-3;
        // Each leg is twice as long as the last, so even a logarithm rises as far in each.
        constexpr double SUSTAINED = 0.9;
        u32 growing = N, moving = N;
        double widest = 0;
        for (u32 i = 0; i != N; ++i) {
            const bool is_at_peak = abs(latest[i]) >= extent.peak[i] - range(i) / 4;
            const bool grows = is_at_peak && range(i) > CLEAR_CHANGE * size(i) && range(i) >= SUSTAINED * earlier_range(i) &&
                               size(i) > greatest(abs(earlier_low[i]), abs(earlier_high[i])) + range(i) / 2;
            const bool is_largest = growing == N || size(i) > size(growing);
            if ((grows || size(i) >= UNBOUNDED) && is_largest) growing = i;
            const double movement = range(i) / (job.rtol * size(i) + solver.abs_tol[i]);
            if (movement > widest) moving = i, widest = movement;
        }
        u32 oscillating = swinging(solver, CYCLES, CLEAR_CHANGE);
        if (oscillating == N && growing == N) oscillating = swinging(solver, CYCLES, NOISE_IN_TOLERANCES * job.rtol);
        if (oscillating != N && (growing == N || (size(growing) < UNBOUNDED && !is_noisy))) {
            return {FaultKind::Oscillates, oscillating, range(oscillating), solver.time};
        }
        if (growing != N) return {FaultKind::Unbounded, growing, latest[growing], solver.time};
        return {FaultKind::Unsettled, moving, moving == N ? 0 : range(moving), solver.time};
    }
};

}  // namespace cf::steady
