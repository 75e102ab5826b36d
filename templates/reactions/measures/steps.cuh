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

template <class Real> CF_INLINE Real curve_within(u32 which, const StepOf<Real>& step, Real fraction, const Real* totals) {
    return curve(which, branch_free(WithinStep<Real>{step, fraction, step.x0.history}), fused(fraction, step.h, step.start), totals);
}

CF_INLINE bool in_any_run(bool holds) { return holds; }
#ifdef CF_LAYOUT_vector
CF_INLINE bool in_any_run(LaneTruth holds) { return lanes_where(holds) != 0; }
#endif

// A GPU has one instruction for 1 / x to six digits, which serves Newton's method as well.
template <class Real> CF_INLINE Real rough_inverse(Real x) {
#ifdef __CUDACC_RTC__
    double guess = 0;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    return guess;
#else
    return 1 / x;
#endif
}

// Moves `f` to a root of `function` by Newton's method, in the runs that are `searching`. Returns whether it has arrived
// between 0 and 1, by a correction below `limit`.
template <class Real, class Truth, class Function, class Derivative>
CF_INLINE Truth find_root(Real& f, Truth searching, double limit, Function function, Derivative derivative) {
    constexpr u32 MAX_ITERATIONS = 8;
    const Truth wanted = searching;
    CF_ROLLED for (u32 iteration = 0; iteration != MAX_ITERATIONS && in_any_run(searching); ++iteration) {
        const Real correction = function(f) * rough_inverse(derivative(f));
        f = searching ? f - correction : f;
        searching = all_of(searching, !(abs(correction) < limit));
    }
    return all_of(wanted, !searching, f >= 0, f <= 1);
}

// Notes a formula's peak within the step if that is easy to find. Returns whether no new extreme is left there.
template <int SIGN, u32 WHICH, class Real>
CF_INLINE auto note_peak(TotalsOf<Real>& totals, u32 extreme, u32 when, const Fit<Real>& fit, const StepOf<Real>& step) {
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
    else peak = curve_within(WHICH, step, is_found ? f : Real{}, totals.values);
    note_extreme<SIGN>(totals, extreme, when, is_found ? peak : totals[extreme], fused(f, step.h, step.start));
    return any_of(!may_pass, is_found);
}

// A simple gap that crosses 0 once in a step.
struct Crossing {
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
    const bool is_across = crossing.side * curve(crossing.gap, x1, step.start + step.h, totals.values) < 0;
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
// this function for itself. `x1` is the state at the step's end. Only curved formulas need the step's `undershoot`.
template <class Real, class X>
CF_INLINE auto follow_whole_step(const Job& job, TotalsOf<Real>& totals, const StepOf<Real>& step, const X& x1) {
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
            fit.start = curve(which, branch_free(step.x0), step.start, totals.values);
            unroll<0, 4>([&](auto term) CF_LAMBDA {
                constexpr u32 i = decltype(term)::value;
                fit.d[i] = change(which, step.x0, totals.values, step.dense[i], i == 0 ? step.h : Real{});
            });
        } else {
            const auto value_at = [&](double f) CF_LAMBDA {
                return f == 0 ? curve(which, branch_free(step.x0), step.start, totals.values)
                              : curve_within(which, step, Real{} + f, totals.values);
            };
            fit.sample(value_at);
            const Real error = fit.error(value_at);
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
            auto stays = any_of(fit.stays_on(side), is_over);
            if (in_any_run(!stays)) {
                stays = any_of(stays, all_of(side == 0, fit.is_zero()));
                if constexpr (IS_ONE_RUN) {
                    const bool is_first = track.is_simple && crossing.gap == UNUSED;
                    if (is_first && fit.crosses_once(side)) crossing = {which, side, fit}, stays = true;
                }
            }
            is_clear = all_of(any_of(is_clear, is_over), stays);
        } else {
            note_extremes(totals, Track(track), fit.start, step.start);
            if constexpr (track.auc != UNUSED) totals[track.auc] = fused(step.h, fit.mean(), totals[track.auc]);
            if constexpr (track.max != UNUSED) {
                is_clear = all_of(is_clear, note_peak<1, which, Real>(totals, track.max, track.argmax, fit, step));
            }
            if constexpr (track.min != UNUSED) {
                is_clear = all_of(is_clear, note_peak<-1, which, Real>(totals, track.min, track.argmin, fit, step));
            }
        }
        is_done = all_of(is_done, is_clear);
    });
    if constexpr (IS_ONE_RUN) {
        if (crossing.gap != UNUSED) return all_of(is_done, pass_crossing(totals, crossing, step, x1));
    }
    add_flat_areas(totals, step.h);
    return is_done;
}

}  // namespace cf::measures
