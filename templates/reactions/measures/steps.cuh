// Measures along the dense output of the ODE solver's steps. Most steps need only a few products for each formula.
#pragma once
#include "measures/follow.cuh"
#include "ode/step.cuh"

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
    return curve(which, WithinStep<Real>{step, fraction, step.x0.history}, fused(fraction, step.h, step.start), totals);
}

// Notes a formula's peak within the step if that is easy to find. Returns whether no new extreme is left there.
template <int SIGN, class Real>
CF_INLINE auto note_peak(TotalsOf<Real>& totals, u32 extreme, u32 when, u32 which, const Fit<Real>& fit,
                         const StepOf<Real>& step) {
    auto is_done = !fit.template may_pass<SIGN>(totals[extreme]);
    if constexpr (sizeof(Real) == sizeof(double)) {
        if (!is_done && has_one_peak<SIGN>(fit)) {
            const double f = turning_point(fit, 0, 1);
            note_extreme<SIGN>(totals, extreme, when, curve_within(which, step, f, totals.values), fused(f, step.h, step.start));
            is_done = true;
        }
    }
    return is_done;
}

// Adds a whole step to the totals, of one run or of the runs in all lanes. The step's end is left to the next step, or to
// the stop there. Returns whether that has worked. If not, the totals are spoilt, and the step needs `follow`.
template <class Real> CF_INLINE auto follow_whole_step(const Job& job, TotalsOf<Real>& totals, const StepOf<Real>& step) {
    auto is_done = step.start + step.h <= totals[BEGINS_AT];
    if constexpr (HAS_TIMED_CURVES) is_done = is_done && step.h <= longest_fit(job);
    unroll<0, CURVES>([&](auto index) CF_LAMBDA {
        constexpr u32 which = decltype(index)::value;
        constexpr Track track = TRACKS[which];
        Sampled<Real> fit{};
        auto is_clear = Real{} == 0;
        if constexpr (track.course == Course::Linear) {
            fit.start = curve(which, step.x0, step.start, totals.values);
            unroll<0, 4>([&](auto term) CF_LAMBDA {
                constexpr u32 i = decltype(term)::value;
                fit.d[i] = change(which, step.x0, totals.values, step.dense[i], i == 0 ? step.h : Real{});
            });
        } else {
            const auto value_at = [&](double f) CF_LAMBDA {
                return f == 0 ? curve(which, step.x0, step.start, totals.values)
                              : curve_within(which, step, Real{} + f, totals.values);
            };
            fit.sample(value_at);
            const Real error = fit.error(value_at);
            is_clear = error <= tolerance(job, totals, Track(track), fit.size()) && error < infinity();
        }
        if constexpr (which < GAPS) {
            is_clear = is_clear && fit.keeps_sign(totals[track.level]);
            if constexpr (track.first != UNUSED) is_clear = is_clear || totals[track.first] >= 0;
        } else {
            note_extremes(totals, Track(track), fit.start, step.start);
            if constexpr (track.auc != UNUSED) totals[track.auc] = fused(step.h, fit.mean(), totals[track.auc]);
            if constexpr (track.max != UNUSED) is_clear = is_clear && note_peak<1, Real>(totals, track.max, track.argmax, which, fit, step);
            if constexpr (track.min != UNUSED) is_clear = is_clear && note_peak<-1, Real>(totals, track.min, track.argmin, which, fit, step);
        }
        is_done = is_done && is_clear;
    });
    add_flat_areas(totals, step.h);
    return is_done;
}

}  // namespace cf::measures
