// Each unknown's absolute tolerance, which follows that unknown's own size.
//
// --atol is meant for values near 1. So it is multiplied by the largest value that the unknown has
// had, up to the unknown's unit. An unknown that starts at 0 has no size at first, and the far end of a
// cascade grows like a high power of time, which is costly to follow from the very smallest values.
// So while an unknown rises steeply from 0 its tolerance is provisional: a floor far below every
// given value, plus a looser fraction of its present value.
#pragma once
#include "network/job.cuh"
#include "ode/step.cuh"

namespace cf {

struct Tolerances {
    // In units: the least size that is told from 0 in an unknown that rises, and in one that is given a value.
    static constexpr double LEAST_RISEN = 1e-32, LEAST_GIVEN = 1e-100;
    // Growth is steep while it is faster than this power of the time since the run last stopped.
    static constexpr double STEEP_POWER = 3.5;
    // The floor beside the least given value's tolerance, and the fraction beside --rtol.
    static constexpr double PROVISIONAL_FLOOR = 1e-11, PROVISIONAL_FRACTION = 30;
    static constexpr double DEFAULT_ATOL = 1e-12;

    Vector values;     // negative while provisional
    bool are_loosest;  // whether every unknown has reached its unit, so that none can change

    CF_INLINE double operator[](u32 i) const { return abs(values[i]); }

    static CF_INLINE double for_size(const Job& job, double size) { return greatest(job.atol, 1e-150) * size; }
    static CF_INLINE double loosest(const Job& job, u32 i) { return for_size(job, model::UNITS[i]); }

    CF_INLINE void reset(const Job& job) {
        for (u32 i = 0; i != N; ++i) values[i] = -loosest(job, i);
        are_loosest = false;
    }

    // Makes unknown i's tolerance final, and at least `tolerance` if its unit allows.
    CF_INLINE void raise(const Job& job, u32 i, double tolerance) { values[i] = greatest(values[i], least(tolerance, loosest(job, i))); }

    // The same where rounding errors leave no choice. An --atol below the default may then be passed, up to the default.
    CF_INLINE void give_way(const Job& job, u32 i, double tolerance) {
        values[i] = greatest(values[i], least(tolerance, greatest(job.atol, DEFAULT_ATOL) * model::UNITS[i]));
    }

    CF_INLINE void tighten(const Job& job, u32 i) {
        constexpr double TIGHTENING = 0x1p-12;
        values[i] = greatest(TIGHTENING * abs(values[i]), for_size(job, LEAST_GIVEN * model::UNITS[i]));
        are_loosest = false;
    }

    // For a value that unknown i is given, rather than grows to.
    CF_INLINE void measure(const Job& job, u32 i, double value) {
        if (value != 0) raise(job, i, for_size(job, greatest(abs(value), LEAST_GIVEN * model::UNITS[i])));
    }

    // Where a run starts or goes on from a stop, at `x` with the rates `slope`. Returns the floor of the
    // provisional tolerances, in units, if that is below `floor`.
    CF_INLINE double restart(const Job& job, const Point& x, const double* slope, double floor) {
        for (u32 i = 0; i != N; ++i) {
            // An unknown that leaves 0 at once grows linearly, which is no work to follow to --rtol.
            const double reach = x[i] == 0 && i < DIFFERENTIAL ? abs(slope[i]) * end_time(job) / model::UNITS[i] : 0;
            if (reach > LEAST_RISEN) measure(job, i, LEAST_RISEN * model::UNITS[i]);
            const double size_tolerance = reach > LEAST_RISEN ? for_size(job, reach) : values[i] / model::UNITS[i];
            if (values[i] > 0) floor = least(floor, PROVISIONAL_FLOOR * greatest(size_tolerance, for_size(job, LEAST_RISEN)));
        }
        for (u32 i = 0; i != N; ++i) {
            if (values[i] < 0 && x[i] == 0) values[i] = -floor * model::UNITS[i];
        }
        return floor;
    }

    // After an accepted step from `first` to `last`, of length `width`, which began `elapsed` after the last stop.
    CF_INLINE void follow(const Job& job, const Point& first, const Point& last, double width, double elapsed, double floor) {
        const double steep_rise = elapsed > 0 ? 1 + STEEP_POWER * width * reciprocal(elapsed) : 0;
        double tighter = 0;
        CF_SUMMING(i, tighter) {
            const double size = abs(last[i]), most = loosest(job, i);
            const double measured = greatest(values[i], least(for_size(job, size), most));
            const double provisional = fused(PROVISIONAL_FRACTION * job.rtol, size, floor * model::UNITS[i]);
            const bool rises = size > steep_rise * abs(first[i]) || size < LEAST_RISEN * model::UNITS[i];
            values[i] = values[i] < 0 && rises && measured < most ? -least(provisional, most) : measured;
            tighter += values[i] < most ? 1.0 : 0.0;
        }
        are_loosest = tighter == 0;
    }

    // A rate that is a difference of nearly equal terms is mostly rounding error, and no step could follow
    // the unknown that it drives to a fraction of itself. So each tolerance is raised to the error that
    // rounding builds up in its unknown. `decay` has each unknown's rate of return, or 0 if that is not known.
    CF_INLINE void allow_for_rounding(const Job& job, const Point& x, double time, const double* slope, const double* decay) {
        // Some tens of units in the last place, unequal so that they do not cancel.
        constexpr double NUDGE = 0x1p-46, GOLDEN_RATIO = 1.618034;
        Point nudged = x;
        Vector rate;
        for (u32 i = 0; i != N; ++i) nudged[i] *= 1 + NUDGE * (GOLDEN_RATIO * i - floor(GOLDEN_RATIO * i) - 0.5);
        model::rates(nudged, time * (1 + NUDGE), rate);
        for (u32 i = 0; i != N; ++i) {
            const double error = abs(rate[i] - slope[i]) / (1 / end_time(job) + decay[i]);
            if (error > (*this)[i]) raise(job, i, error);
        }
    }
};

}  // namespace cf
