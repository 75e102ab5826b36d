// The absolute tolerance of each state variable, which scales with that variable's magnitude.
//
// The `atol` option is meant for values near 1. So it is multiplied by the largest value that the variable has had,
// counted up to the variable's entry in ATOL_SCALES. A variable that starts at 0 has no magnitude yet, and the far end
// of a cascade grows like a high power of time, which is costly to follow from the very smallest values. So while a
// variable rises steeply from 0, its tolerance is provisional: a floor far below every assigned value, plus a loose
// fraction of its current value.
#pragma once
#include "network/job.cuh"
#include "ode/step.cuh"

namespace cf {

template <class Real, class Held = AllVariables> struct TolerancesOf {
    // The smallest magnitudes that are distinguished from 0, relative to ATOL_SCALES: in a variable that grows from 0,
    // and in one that is assigned a value.
    static constexpr double MIN_GROWN_SIZE = 1e-32, MIN_ASSIGNED_SIZE = 1e-100;
    // Growth is steep while it is faster than this power of the time since the run last stopped.
    static constexpr double STEEP_POWER = 3.5;
    // A provisional tolerance is PROVISIONAL_FLOOR times the smallest assigned value's tolerance, plus
    // PROVISIONAL_FRACTION times `rtol` times the current value.
    static constexpr double PROVISIONAL_FLOOR = 1e-11, PROVISIONAL_FRACTION = 30;
    static constexpr double DEFAULT_ATOL = 1e-12;  // the default of the `atol` option
    static constexpr double MIN_ATOL = 1e-150;     // a smaller `atol` counts as this, lest tolerances underflow

    VectorOf<Real, Held::N> values;  // negative while provisional
    bool all_at_ceiling;             // whether every tolerance has reached its ceiling, so that steps need not update them

    CF_INLINE Real operator[](u32 i) const { return abs(values[i]); }

    template <class T> static CF_INLINE T for_size(const Job& job, T size) {
        return greatest(job.atol, MIN_ATOL) * size;
    }
    static CF_INLINE double ceiling(const Job& job, u32 i) { return for_size(job, model::ATOL_SCALES[i]); }

    CF_INLINE void reset(const Job& job) {
        for (u32 i = 0; i != N; ++i) values[i] = -ceiling(job, i);
        all_at_ceiling = false;
    }

    // Makes variable i's tolerance final, and raises it to `tolerance` or to its ceiling, whichever is lower.
    CF_INLINE void raise(const Job& job, u32 i, double tolerance) {
        values[i] = greatest(values[i], least(tolerance, ceiling(job, i)));
    }

    // Like `raise`, for a tolerance that rounding errors make impossible to meet. If `atol` is below its default, the
    // default's ceiling applies.
    CF_INLINE void raise_for_rounding(const Job& job, u32 i, double tolerance) {
        values[i] = greatest(values[i], least(tolerance, greatest(job.atol, DEFAULT_ATOL) * model::ATOL_SCALES[i]));
    }

    CF_INLINE void tighten(const Job& job, u32 i) {
        constexpr double TIGHTENING = 0x1p-12;
        values[i] = greatest(TIGHTENING * abs(values[i]), for_size(job, MIN_ASSIGNED_SIZE * model::ATOL_SCALES[i]));
        all_at_ceiling = false;
    }

    // Scales variable i's tolerance to a value that it is assigned, initially or by an event.
    CF_INLINE void note_assigned_value(const Job& job, u32 i, double value) {
        if (value != 0) raise(job, i, for_size(job, greatest(abs(value), MIN_ASSIGNED_SIZE * model::ATOL_SCALES[i])));
    }

    // Updates the tolerances where integration starts or resumes at `x`. `floor` is the floor of the provisional
    // tolerances, relative to ATOL_SCALES. Returns its new value, which is never higher.
    CF_INLINE double restart(const Job& job, const State& x, const double* dxdt, double floor) {
        for (u32 i = 0; i != N; ++i) {
            // A variable that leaves 0 with a nonzero derivative grows linearly, which is cheap to follow to `rtol`.
            const double reach =
                x[i] == 0 && i < DIFFERENTIAL ? abs(dxdt[i]) * end_time(job) / model::ATOL_SCALES[i] : 0;
            if (reach > MIN_GROWN_SIZE) note_assigned_value(job, i, MIN_GROWN_SIZE * model::ATOL_SCALES[i]);
            const double size_tolerance =
                reach > MIN_GROWN_SIZE ? for_size(job, reach) : values[i] / model::ATOL_SCALES[i];
            if (values[i] > 0) {
                floor = least(floor, PROVISIONAL_FLOOR * greatest(size_tolerance, for_size(job, MIN_GROWN_SIZE)));
            }
        }
        for (u32 i = 0; i != N; ++i) {
            if (values[i] < 0 && x[i] == 0) values[i] = -floor * model::ATOL_SCALES[i];
        }
        return floor;
    }

    // The factor by which a steeply rising variable grows in a step of size `h`, which began `elapsed` after the last
    // stop.
    static CF_INLINE Real steep_rise(Real h, Real elapsed) {
        return elapsed > 0 ? 1 + STEEP_POWER * h * reciprocal(elapsed) : 0;
    }

    // The new `value` of variable i's tolerance, after an accepted step from `x0` to `x1`. `steep` is its `steep_rise`.
    static CF_INLINE Real after_step(const Job& job, u32 i, Real value, Real x0, Real x1, Real steep, Real floor) {
        const double max_tolerance = ceiling(job, i);
        const Real size = abs(x1), measured = greatest(value, least(for_size(job, size), max_tolerance));
        const Real provisional = fused(PROVISIONAL_FRACTION * job.rtol, size, floor * model::ATOL_SCALES[i]);
        // Without branches, a GPU works on all variables at once.
        const auto rises = (size > steep * abs(x0)) | (size < MIN_GROWN_SIZE * model::ATOL_SCALES[i]);
        const Real while_rising = -least(provisional, max_tolerance);
        return ((value < 0) & rises & (measured < max_tolerance)) ? while_rising : measured;
    }

    // Updates the tolerances after an accepted step of size `h` from `x0` to `x1`, which began `elapsed` after the last
    // stop.
    CF_INLINE void update_after_step(const Job& job, const State& x0, const State& x1, double h, double elapsed,
                                     double floor) {
        const double steep = steep_rise(h, elapsed);
        double tighter = 0;
        CF_SUMMING(i, tighter) {
            values[i] = after_step(job, i, values[i], x0[i], x1[i], steep, floor);
            tighter += values[i] < ceiling(job, i) ? 1.0 : 0.0;
        }
        all_at_ceiling = tighter == 0;
    }

    // A rate that is a difference of nearly equal terms is mostly rounding error, so no step size gives its variable a
    // small relative error. This raises each tolerance to the error that rounding accumulates in the variable. `decay`
    // holds the magnitude of the Jacobian's diagonal, which limits that accumulation, or 0 if there is no Jacobian.
    CF_INLINE void allow_for_rounding(const Job& job, const State& x, double time, const double* dxdt,
                                      const double* decay) {
        // Each variable is perturbed by some tens of units in the last place, by unequal amounts so that they do not
        // cancel.
        constexpr double PERTURBATION = 0x1p-46, GOLDEN_RATIO = 1.618034;
        State perturbed = x;
        Vector rate;
        for (u32 i = 0; i != N; ++i) {
            perturbed[i] *= 1 + PERTURBATION * (GOLDEN_RATIO * i - floor(GOLDEN_RATIO * i) - 0.5);
        }
        model::rates(perturbed, time * (1 + PERTURBATION), rate);
        for (u32 i = 0; i != N; ++i) {
            const double error = abs(rate[i] - dxdt[i]) / (1 / end_time(job) + decay[i]);
            if (error > (*this)[i]) raise(job, i, error);
        }
    }
};
using AbsoluteTolerances = TolerancesOf<double>;

}  // namespace cf
