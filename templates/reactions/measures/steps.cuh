// Measures along the dense output of the ODE solver's steps. Most steps need only a few products for each formula.
//
// A GPU's warp waits for any of its runs that leaves the common path, and one of 32 runs has a peak or a crossing in most
// steps. So the usual peak and crossing are found here too, by a few of Newton's steps. The rest is left to `follow`.
#pragma once
#include "measures/follow.cuh"
#include "ode/branch_free.cuh"

namespace cf::measures {

// The state at a fraction of a step. A formula interpolates only the variables that it reads.
template <class Real> struct WithinStep {
    const StepOf<Real>& step;
    Real fraction;
    History* history;
    CF_INLINE Real operator[](u32 slot) const { return slot < N ? step.value(slot, fraction) : step.x0[slot]; }
};

// The `Path` of follow.cuh.
struct StepPath {
    struct Nudged : WithinStep<double> {
        double nudge;
        // Interpolation rounds in proportion to a variable's size over the whole step. The variables move by different
        // parts of the nudge, so that their changes do not cancel.
        CF_INLINE double operator[](u32 slot) const {
            const double value = WithinStep<double>::operator[](slot);
            if (slot >= N || nudge == 0) return value;
            return fused(nudge * (1 + slot * 37 % 101 / 101.0), abs(step.x0[slot]) + abs(step.dense[0][slot]), value);
        }
    };

    const Step& step;
    CF_INLINE Nudged at(double time, double nudge) const {
        return {{step, time == step.start ? 0 : step.fraction(time), step.x0.history}, nudge};
    }
};

// As `WithinStep`, but it takes no value as 0, and so needs no `undershoot`. The top bit of `signs` notes a variable
// that has turned negative, as only then can the two differ.
struct Unclipped {
    const Step& step;
    double fraction;
    History* history;
    u32& signs;
    CF_INLINE double operator[](u32 slot) const {
        if (slot >= N) return step.x0[slot];
        const double value = step.quartic(slot, fraction);
        return signs |= u32((bits_of(value) & ~bits_of(step.x0[slot])) >> 32), value;
    }
};

template <class Real> CF_INLINE Real curve_within(u32 which, const StepOf<Real>& step, Real fraction, const Real* totals) {
    return curve(which, branch_free(WithinStep<Real>{step, fraction, step.x0.history}), fused(fraction, step.h, step.start), totals);
}

// Fits a curved formula over a step, and returns the fit's error. `complete` gives the step its `undershoot`.
template <class Real, class X, class Complete>
CF_INLINE Real sample_step(u32 which, Sampled<Real>& fit, const StepOf<Real>& step, const X& x1, const Real* totals,
                           Complete complete) {
    const Real start = curve(which, branch_free(step.x0), step.start, totals);
    const auto sample = [&](Real end, auto value_within) CF_LAMBDA {
        const auto value_at = [&](double f) CF_LAMBDA { return f == 0 ? start : f == 1 ? end : value_within(f); };
        fit.sample(value_at);
        return fit.error(value_at);
    };
#if defined(CF_LAYOUT_thread) && CF_IN_REGISTERS
    // Clipping and guarding divisions take a GPU as long as all the rest, and few steps need them. A sample that an unguarded
    // division has spoilt is NaN, or does not fit with `start`.
    u32 signs = 0;
    const double error = sample(curve(which, branch_free<true>(x1), step.start + step.h, totals), [&](double f) CF_LAMBDA {
        return curve(which, branch_free<true>(Unclipped{step, f, step.x0.history, signs}), fused(f, step.h, step.start), totals);
    });
    if (signs >> 31 == 0 && error == error) return error;
#endif
    complete();
    return sample(curve(which, branch_free(x1), step.start + step.h, totals),
                  [&](double f) CF_LAMBDA { return curve_within(which, step, Real{} + f, totals); });
}

CF_INLINE bool in_any_run(bool holds) { return holds; }
#ifdef CF_LAYOUT_vector
CF_INLINE bool in_any_run(LaneTruth holds) { return lanes_where(holds) != 0; }
#endif

// Moves `f` to a root of `function` by Newton's method, in the runs that are `searching`. Returns whether it has arrived
// between 0 and 1, by a correction below `limit`.
template <class Real, class Truth, class Function, class Derivative>
CF_INLINE Truth find_root(Real& f, Truth searching, double limit, Function function, Derivative derivative) {
    constexpr u32 MAX_ITERATIONS = 8;
    const Truth wanted = searching;
    CF_ROLLED for (u32 iteration = 0; iteration != MAX_ITERATIONS && in_any_run(searching); ++iteration) {
        const Real correction = function(f) * rough_inverse(derivative(f));
        f = searching ? f - correction : f;
        searching = searching && !(abs(correction) < limit);
    }
    return all_of(wanted, !searching, f >= 0, f <= 1);
}

// Notes a formula's peak within the step if that is easy to find. Returns whether no new extreme is left there.
template <int SIGN, u32 WHICH, class Real, class Complete>
CF_INLINE auto note_peak(TotalsOf<Real>& totals, u32 extreme, u32 when, const Fit<Real>& fit, const StepOf<Real>& step,
                         Complete complete) {
    // The place is then good to about the square of this, and the height to the fourth power.
    constexpr double LAST_CORRECTION = 1e-4;
    const auto may_pass = fit.template may_pass<SIGN>(totals[extreme]);
    if (!in_any_run(may_pass)) return !may_pass;
    Real f = (fit.d[0] + fit.d[1]) * rough_inverse(fused(2.0, fit.d[1], fit.d[2]));  // where the slope's secant is 0
    auto is_found = find_root(
        f, all_of(may_pass, fit.template has_one_peak<SIGN>()), LAST_CORRECTION,
        [&](Real f) CF_LAMBDA { return fit.slope(f); }, [&](Real f) CF_LAMBDA { return fit.bend(f); });
    Real peak = fit.value(f);
    constexpr bool IS_LINEAR = TRACKS[WHICH].course == Course::Linear;
    // A variable that only the interpolation's error takes below 0 counts as 0, which the quartic does not know.
    if constexpr (IS_LINEAR) is_found = all_of(is_found, peak * fit.start > 0);
    else complete(), peak = curve_within(WHICH, step, is_found ? f : Real{}, totals.values);
    note_extreme<SIGN>(totals, extreme, when, is_found ? peak : totals[extreme], fused(f, step.h, step.start));
    return any_of(!may_pass, is_found);
}

// A simple gap that crosses 0 once in a step, if `is_there`.
struct Crossing {
    bool is_there = false;
    u32 gap = UNUSED;
    double side = 0;  // before the crossing
    Fit<double> fit{};
};

// Adds the flat formulas over a step with such a crossing. Returns false if that is not easy to find, or ends the run.
template <class X> CF_INLINE bool pass_crossing(Totals& totals, const Crossing& crossing, const Step& step, const X& x1) {
    constexpr double LAST_CORRECTION = 1e-8;
    const Fit<double>& fit = crossing.fit;
    double f = -fit.start * rough_inverse(fit.d[0]);
    const bool is_found = find_root(
        f, true, LAST_CORRECTION, [&](double f) CF_LAMBDA { return fit.value(f); },
        [&](double f) CF_LAMBDA { return fit.slope(f); });
    // The solver may have kept a variable from going below 0, which the quartic does not know.
    const bool is_across = crossing.side * curve(crossing.gap, branch_free<true>(x1), step.start + step.h, totals.values) < 0;
    const double time = fused(f, step.h, step.start);
    const auto set_side = [&](double side) CF_LAMBDA {
        for_tracks<0, GAPS>([&](auto which, const Track& gap) CF_LAMBDA {
            if (gap.is_simple && which.value == crossing.gap) totals[gap.level] = side;
        });
        note_levels(totals, step.x0, time, time);
    };
    add_flat_areas(totals, f * step.h);
    set_side(0);
    set_side(-crossing.side);
    add_flat_areas(totals, (1 - f) * step.h);
    return is_found && is_across && !has_ended(totals);
}

// Adds a whole step to the totals, of one run or of the runs in all lanes. The step's end is left to the next step, or to
// the stop there. Returns whether that has worked. If not, the totals are spoilt, and the step needs `follow`, or a lane
// this function for itself. `x1` is the state at the step's end. `complete` gives the step its `undershoot`,
// which only curved formulas may need.
template <class Real, class X, class Complete>
CF_INLINE auto follow_whole_step(const Job& job, TotalsOf<Real>& totals, const StepOf<Real>& step, const X& x1, Complete complete) {
    constexpr bool IS_ONE_RUN = sizeof(Real) == sizeof(double);
    auto is_done = step.start + step.h <= totals[BEGINS_AT];
    if constexpr (HAS_TIMED_CURVES) is_done = all_of(is_done, step.h <= longest_fit(job));
    Crossing crossing;
    unroll<0, CURVES>([&](auto index) CF_LAMBDA {
        constexpr u32 which = decltype(index)::value;
        constexpr Track track = TRACKS[which];
        Sampled<Real> fit{};
        auto is_clear = Real{} == 0;
        if constexpr (track.course == Course::Linear) {
            fit.start = curve(which, branch_free<true>(step.x0), step.start, totals.values);
            is_clear = fit.start == fit.start;
            unroll<0, 4>([&](auto term) CF_LAMBDA {
                constexpr u32 i = decltype(term)::value;
                fit.d[i] = change(which, step.x0, totals.values, step.dense[i], i == 0 ? step.h : Real{});
            });
        } else {
            const Real error = sample_step(which, fit, step, x1, totals.values, complete);
            // The tolerance is at least this, which is quicker to work out.
            is_clear = error < FIT_RTOLS * job.rtol * abs(fit.middle);
            if (in_any_run(!is_clear)) {
                is_clear = all_of(error <= tolerance(job, totals, Track(track), fit.size()), error < infinity());
            }
        }
        if constexpr (which < GAPS) {
            const Real side = totals[track.level];
            auto is_over = Real{} != 0;
            if constexpr (track.first != UNUSED) is_over = totals[track.first] >= 0;
            if constexpr (IS_ONE_RUN) {
                // Starting from the first simple gap spares its crossings a copy.
                if (track.is_simple && crossing.gap == UNUSED) crossing = {false, which, side, fit};
            }
            auto stays = any_of(fit.stays_far_on(side), is_over);
            if (in_any_run(!stays)) {
                stays = any_of(stays, fit.stays_on(side));
                if constexpr (IS_ONE_RUN) {
                    const bool is_first = track.is_simple && !crossing.is_there;
                    if (is_first && fit.crosses_once(side)) crossing = {true, which, side, fit}, stays = true;
                }
                if (in_any_run(!stays)) stays = any_of(stays, all_of(side == 0, fit.is_zero()));
            }
            is_clear = all_of(any_of(is_clear, is_over), stays);
        } else {
            note_extremes(totals, Track(track), fit.start, step.start);
            if constexpr (track.auc != UNUSED) totals[track.auc] = fused(step.h, fit.mean(), totals[track.auc]);
            if constexpr (track.max != UNUSED) {
                is_clear = all_of(is_clear, note_peak<1, which, Real>(totals, track.max, track.argmax, fit, step, complete));
            }
            if constexpr (track.min != UNUSED) {
                is_clear = all_of(is_clear, note_peak<-1, which, Real>(totals, track.min, track.argmin, fit, step, complete));
            }
        }
        is_done = all_of(is_done, is_clear);
    });
    if constexpr (IS_ONE_RUN) {
        if (crossing.is_there) return all_of(is_done, pass_crossing(totals, crossing, step, x1));
    }
    add_flat_areas(totals, step.h);
    return is_done;
}

}  // namespace cf::measures
