// Keeps steps short enough to see smooth pulses in time. The error control sees the rates only at a
// step's stages, and a pulse may lie wholly between two of those.
#pragma once
#include "ode/tolerances.cuh"

namespace cf {

// A run's state and its derivatives. A search on behalf of all runs has neither, and notes whether one was asked for.
struct Origin {
    const State* x;
    const double* dxdt;
    mutable bool was_missed;
};

// The state extrapolated linearly from `origin`: clocks by the time `elapsed`, and the other state variables by
// `others_elapsed`.
template <class Time> struct Extrapolated {
    const Origin& origin;
    Time elapsed;
    double others_elapsed;
    NoPast history;
    CF_INLINE Time operator[](u32 slot) const {
        if (!origin.x) return origin.was_missed = true, not_a_number();
        if (slot >= N) return (*origin.x)[slot];
        return (*origin.x)[slot] + origin.dxdt[slot] * (model::IS_CLOCK[slot] ? elapsed : Time(others_elapsed));
    }
};

// One of the model's forcing functions (a nonlinear function of time), from `now` on.
struct Forcing {
    // A tail need not be resolved below NEGLIGIBLE, above SATURATED, or below FAINT times the largest value still to come.
    static constexpr double NEGLIGIBLE = 1e-30, SATURATED = 1e30, FAINT = 1e-9;

    u32 which;
    const Origin& origin;
    double now;

    template <class Time> CF_COLD Time at(Time time) const {
        return model::forcing(which, Extrapolated<Time>{origin, time - now, 0, {}}, time);
    }

    // Whether the function may leave `values` by more than `margin` during `times`. Interval bounds can be far too
    // wide, so this bisects towards the half with the wider bounds, until a sample confirms them or they have narrowed
    // gradually. If the bounds collapse in one bisection, they may have been right about a half that was dropped.
    CF_INLINE bool may_stray(Range times, Range values, double margin) const {
        constexpr u32 MAX_HALVINGS = 50;
        const auto excess = [&](Range found) { return greatest(values.lo - found.lo, found.hi - values.hi) - margin; };
        double widest = excess(at(times));
        for (u32 halving = 0; halving < MAX_HALVINGS && widest > 0; ++halving) {
            const double middle = (times.lo + times.hi) / 2;
            if (excess(at(middle)) > 0) return true;
            const double early = excess(at(Range{times.lo, middle})), late = excess(at(Range{middle, times.hi}));
            if (!(early > 0 || late > 0)) return widest > 2 * margin;
            const bool is_late = late > early || !(early > 0);
            (is_late ? times.lo : times.hi) = middle;
            // Bounds that are of the order of the values, and shrink with the interval, are overestimates: the formula
            // uses time more than once.
            constexpr double SHRINKING = 0.6, SAME_ORDER = 4;
            if (greatest(early, late) < SHRINKING * widest && widest < SAME_ORDER * abs(values).hi) return false;
            widest = is_late ? late : early;
        }
        return false;
    }

    // A size that the function reaches by the time `end`. Interval bounds that may be overestimates would prove nothing.
    CF_INLINE double size_to_come(double end) const {
        const bool uses_bounds = model::HAS_TIGHT_BOUNDS[which] && !model::IS_MONOTONIC[which];
        return finite(uses_bounds ? abs(at(Range{now, end})).hi : abs(at(end)));
    }

    // Whether five samples resolve the function up to `until`: they lie near a cubic, and the function stays near them
    // in between.
    CF_COLD bool is_resolved(double until, double end) const {
        // The fourth difference, and any excursion between samples, may reach the samples' spread divided by these.
        constexpr double DIFFERENCE_DIVISOR = 8, EXCURSION_DIVISOR = 4;
        const auto time_of = [&](u32 sample) { return now + (until - now) * sample / 4; };
        double samples[5], lo = infinity(), hi = -infinity();
        for (u32 sample = 0; sample < 5; ++sample) {
            samples[sample] = at(time_of(sample));
            lo = least(lo, samples[sample]);
            hi = greatest(hi, samples[sample]);
        }
        const double fourth_difference = samples[0] - 4 * samples[1] + 6 * samples[2] - 4 * samples[3] + samples[4];
        // A run that meets a value which is not finite fails, or has no use for it. Other runs may need the values nearby.
        if (!is_finite(fourth_difference)) return origin.x || !(abs(at(Range{now, until})).lo < SATURATED);
        const double size = greatest(abs(lo), abs(hi)), spread = hi - lo + FAINT * size;
        if (abs(fourth_difference) > spread / DIFFERENCE_DIVISOR && size > NEGLIGIBLE && lo < SATURATED) {
            if (size > FAINT * size_to_come(end)) return false;
        }
        if (model::IS_MONOTONIC[which]) return true;
        CF_ROLLED for (u32 sample = 0; sample < 4; ++sample) {
            const Range times{time_of(sample), time_of(sample + 1)};
            if (may_stray(times, between(samples[sample], samples[sample + 1]), spread / EXCURSION_DIVISOR)) {
                return false;
            }
        }
        return true;
    }
};

// Whether a forcing is resolved between two times, and reads nothing that belongs to a run.
CF_INLINE bool is_resolved_for_all_runs(u32 which, double from, double until, double end) {
    const Origin none{nullptr, nullptr, false};
    const Forcing forcing{which, none, from};
    // On a range, a formula reads all its operands whatever their values.
    forcing.at(Range{from, until});
    return !none.was_missed && forcing.is_resolved(until, end);
}

// Whether time changes the rates so little in a step that no pulse there could matter, as when a stimulus is off.
CF_INLINE bool is_unforced(const Job& job, const Origin& origin, const AbsoluteTolerances& abs_tol, double now,
                           double h) {
    const Range times{now, now + h};
    CF_ROLLED for (u32 trial = 0; trial != 2 * model::FORCED_COUNT; ++trial) {
        const u32 which = trial / 2, i = model::FORCED[which];
        const Range rate =
            model::forced_rate(which, Extrapolated<Range>{origin, times - now, trial % 2 * h, {}}, times);
        // A case without a state variable is a rule of a large model, whose effect on the rates is not known.
        const double allowed = i < N ? job.rtol * abs((*origin.x)[i]) + abs_tol[i] : 0;
        if (!((rate.hi - rate.lo) * h <= allowed)) return false;
    }
    return model::FORCED_COUNT > 0;
}

// The horizon: the time, at most `until`, up to which steps from `now` cannot miss a pulse. `h` is the next step size.
[[maybe_unused]] static CF_COLD double find_horizon(const Job& job, const State& x, const double* dxdt,
                                                    const AbsoluteTolerances& abs_tol, double now, double h,
                                                    double until) {
    // A forcing with a jump or a pole is never resolved, so bisection ends at this fraction of the run.
    constexpr double MIN_INTERVAL = 0x1p-44;
    const double min_interval = end_time(job) * MIN_INTERVAL;
    const Origin origin{&x, dxdt, false};
    for (u32 which = 0; which != model::FORCINGS; ++which) {
        const Forcing forcing{which, origin, now};
        while (until - now > min_interval && !forcing.is_resolved(until, end_time(job))) {
            if (until - now <= h && is_unforced(job, origin, abs_tol, now, until - now)) return until;
            until = now + (until - now) / 2;
        }
    }
    return until;
}

}  // namespace cf
