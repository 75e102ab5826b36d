// Keeps steps short enough to see smooth pulses in time. The error control sees the rates only at a
// step's stages, and a pulse may lie wholly between two of those.
#pragma once
#include "ode/tolerances.cuh"

namespace cf {

// The state ahead: clocks have moved on by `elapsed`, and the other unknowns by `others_elapsed`.
template <class Time> struct Extrapolated {
    const Point& x;
    const double* slope;
    Time elapsed;
    double others_elapsed;
    NoPast history;
    CF_INLINE Time operator[](u32 slot) const {
        if (slot >= N) return x[slot];
        return x[slot] + slope[slot] * (model::IS_CLOCK[slot] ? elapsed : Time(others_elapsed));
    }
};

// One of the model's forcings, from `now` on.
struct Forcing {
    u32 which;
    const Point& x;
    const double* slope;
    double now;

    template <class Time> CF_COLD Time at(Time time) const {
        return model::forcing(which, Extrapolated<Time>{x, slope, time - now, 0, {}}, time);
    }

    // Whether it may stray from `values` by more than `margin` during `times`. Interval bounds may be far
    // too wide, so the half with the wider ones is searched, until a value proves them right or they have
    // narrowed gradually. Bounds that collapse at once may have been right about another half.
    CF_INLINE bool may_stray(Range times, Range values, double margin) const {
        constexpr u32 MOST_HALVINGS = 50;
        const auto excess = [&](Range found) { return greatest(values.lo - found.lo, found.hi - values.hi) - margin; };
        double widest = excess(at(times));
        for (u32 halving = 0; halving < MOST_HALVINGS && widest > 0; ++halving) {
            const double middle = (times.lo + times.hi) / 2;
            if (excess(at(middle)) > 0) return true;
            const double early = excess(at(Range{times.lo, middle})), late = excess(at(Range{middle, times.hi}));
            if (!(early > 0 || late > 0)) return widest > 2 * margin;
            const bool is_late = late > early || !(early > 0);
            (is_late ? times.lo : times.hi) = middle;
            // Bounds of the values' own size that shrink with the interval come from a variable that is used twice.
            if (greatest(early, late) < 0.6 * widest && widest < 4 * abs(values).hi) return false;
            widest = is_late ? late : early;
        }
        return false;
    }

    // Whether five samples show its shape up to `until`: they lie near a cubic, and it stays near them in between.
    CF_INLINE bool is_resolved(double until, double end) const {
        // The shape of a tail is followed no further than these, nor below FAINT times the greatest value to come.
        constexpr double NEGLIGIBLE = 1e-30, SATURATED = 1e30, FAINT = 1e-9;
        const auto time_of = [&](u32 sample) { return now + (until - now) * sample / 4; };
        double samples[5], lo = infinity(), hi = -infinity();
        for (u32 sample = 0; sample < 5; ++sample) {
            samples[sample] = at(time_of(sample));
            lo = least(lo, samples[sample]);
            hi = greatest(hi, samples[sample]);
        }
        const double fourth_difference = samples[0] - 4 * samples[1] + 6 * samples[2] - 4 * samples[3] + samples[4];
        if (!is_finite(fourth_difference)) return true;
        const double size = greatest(abs(lo), abs(hi)), spread = hi - lo + FAINT * size;
        if (abs(fourth_difference) > spread / 8 && size > NEGLIGIBLE && lo < SATURATED) {
            if (size > FAINT * finite(abs(at(Range{now, end})).hi)) return false;
        }
        CF_ROLLED for (u32 sample = 0; sample < 4; ++sample) {
            if (may_stray({time_of(sample), time_of(sample + 1)}, between(samples[sample], samples[sample + 1]), spread / 4)) return false;
        }
        return true;
    }
};

// Whether time changes the rates so little in a step that no pulse there could matter, as when a stimulus is off.
CF_INLINE bool is_unforced(const Job& job, const Point& x, const double* slope, const Tolerances& absolute, double now, double width) {
    const Range times{now, now + width};
    CF_ROLLED for (u32 trial = 0; trial != 2 * model::FORCED_COUNT; ++trial) {
        const u32 which = trial / 2, i = model::FORCED[which];
        const Range rate = model::forced_rate(which, Extrapolated<Range>{x, slope, times - now, trial % 2 * width, {}}, times);
        if (!((rate.hi - rate.lo) * width <= job.rtol * abs(x[i]) + absolute[i])) return false;
    }
    return model::FORCED_COUNT > 0;
}

// The time, at most `until`, up to which steps from `now` on cannot pass over a pulse. `width` is the next step's.
[[maybe_unused]] static CF_COLD double find_horizon(const Job& job, const Point& x, const double* slope, const Tolerances& absolute,
                                                    double now, double width, double until) {
    // A forcing with a jump or a pole is not resolved at any width.
    const double least_width = end_time(job) * 0x1p-44;
    for (u32 which = 0; which != model::FORCINGS; ++which) {
        const Forcing forcing{which, x, slope, now};
        while (until - now > least_width && !forcing.is_resolved(until, end_time(job))) {
            if (until - now <= width && is_unforced(job, x, slope, absolute, now, until - now)) return until;
            until = now + (until - now) / 2;
        }
    }
    return until;
}

}  // namespace cf
