// The propensities along a step's dense output: their values at one time, and their bounds over a window of time.
#pragma once
#include "ode/layers.cuh"
#include "ssa/window.cuh"

namespace cf {

using model::CHANNELS;

// A total propensity above this counts as overflow.
constexpr double PROPENSITY_LIMIT = 1e300;

template <class T> using ForChannels = T[greatest(CHANNELS, 1u)];
template <class T> using ForDrivers = T[greatest(model::DRIVERS, 1u)];

template <class Body> CF_INLINE void for_each_channel(Body body) {
    constexpr u32 MAX_UNROLLED = 32;
    if constexpr (CHANNELS <= MAX_UNROLLED) unroll<0, CHANNELS>([&](auto j) CF_LAMBDA { body(decltype(j)::value); });
    else for (u32 j = 0; j != CHANNELS; ++j) body(j);
}

// Bounds on the drivers, which no firing changes. They hold until `end`.
struct Window {
    Range times;
    ForDrivers<Range> drivers;
    double end;
};

// Bounds on the propensities over a window, at the present counts.
struct Bounds {
    ForChannels<Range> of;
    double before[CHANNELS + 1];  // the sum of the upper bounds before each channel; the last is the total
    u32 negatives;                // how many propensities are negative throughout

    CF_INLINE Bounds(const State& x, const Window& window) : negatives(0) {
        model::propensities(x, window.drivers, window.times, of);
        before[0] = 0;
        for_each_channel([&](u32 j) CF_LAMBDA {
            negatives += of[j].hi < 0;
            before[j + 1] = before[j] + (of[j].hi < 0 ? 0 : of[j].hi);
        });
    }

    CF_INLINE double total() const { return before[CHANNELS]; }
    CF_INLINE bool are_finite() const { return total() <= PROPENSITY_LIMIT; }

    // The channel in whose share of the total `target` lies. Rounding gives CHANNELS about once in 2^52 draws.
    CF_INLINE u32 choose(double target) const {
        u32 passed = 0;
        for_each_channel([&](u32 j) CF_LAMBDA { passed += before[j + 1] <= target; });
        return passed;
    }
};

static CF_COLD void evaluate_propensities(const Step& step, double time, double* propensities) {
    ForDrivers<double> drivers{};
    model::evaluate_drivers(step.x0, Interpolated<double>(step, time), time, drivers);
    model::propensities(step.x0, drivers, time, propensities);
}

// Sums over the channels, of how far the bounds lie apart above 0 and reach below 0.
struct Spread {
    double slack;  // infinite if the propensities cannot be bounded
    double deficit;
};

// Sets the window's times and drivers.
static CF_COLD Spread bound_drivers(const Step& step, Range times, Window& window) {
    window.times = times;
    model::evaluate_drivers(step.x0, Interpolated<Range>(step, times), times, window.drivers);
    const Bounds bounds(step.x0, window);
    Spread found{bounds.are_finite() ? 0 : infinity(), 0};
    for_each_channel([&](u32 j) CF_LAMBDA {
        const Range rate = bounds.of[j];
        if (rate.hi > 0) found.slack += rate.hi - greatest(rate.lo, 0.0);
        if (rate.lo < 0) found.deficit -= rate.lo;
    });
    return found;
}

// The fault of a channel whose propensity at `time` is negative, or else no fault. A propensity such as `k * (1 - P)` may
// be negative through the solver's error alone. It then counts as 0.
static CF_COLD Fault find_negative(const Job& job, const Step& step, const AbsoluteTolerances& abs_tol, double time) {
    constexpr double NOISE_IN_TOLERANCES = 30;  // errors accumulate over a run
    ForChannels<double> exact{};
    evaluate_propensities(step, time, exact);
    bool any_negative = false;
    for (u32 j = 0; j != CHANNELS; ++j) any_negative |= exact[j] < 0;
    if (!any_negative) return {};
    ForDrivers<Range> drivers{};
    ForChannels<Range> noisy{};
    const ToleranceBox box{step, time, abs_tol, NOISE_IN_TOLERANCES * job.rtol, {}};
    model::evaluate_drivers(step.x0, box, Range(time), drivers);
    model::propensities(step.x0, drivers, Range(time), noisy);
    for (u32 j = 0; j != CHANNELS; ++j) {
        if (exact[j] < 0 && !(noisy[j].hi >= 0)) return {FaultKind::BadPropensity, j, exact[j], time};
    }
    return {};
}

// A fault that names the channel whose propensity at `time` is NaN, or else the largest.
static CF_COLD Fault blame_busiest(FaultKind kind, const Step& step, double time) {
    ForChannels<double> exact{};
    evaluate_propensities(step, time, exact);
    u32 busiest = 0;
    for (u32 j = 0; j != CHANNELS && exact[busiest] == exact[busiest]; ++j) {
        if (!(exact[j] <= exact[busiest])) busiest = j;
    }
    return {kind, busiest, exact[busiest], time};
}

// Chooses the window from `now` on, which ends by `until`, and checks the propensities. `last_width` is
// `Firings::window_width`. Returns false if it has set `fault`.
static CF_COLD bool open_window(const Job& job, const Step& step, const AbsoluteTolerances& abs_tol, double now,
                                double until, double& last_width, Window& window, Fault& fault) {
    // Where a driver passes a removable singularity, as in `v / (1 - exp(-v))`, no window has finite bounds. The run
    // crosses it in a window of this fraction of the step, in which the propensities keep their values at one time.
    constexpr double SAMPLED_FRACTION = 0x1p-20;
    constexpr double OVERREACH = 1.000001;  // so that rounding leaves no sliver of the step for another window
    // The solver's error keeps some bounds just below 0 for long. That is no reason for narrow windows while it amounts to
    // fewer firings than this.
    constexpr double NEGLIGIBLE_FIRINGS = 1e-3;
    const double sampled_width = SAMPLED_FRACTION * step.h;
    Range times{now, now};
    Spread found{};
    const double widest = least(MAX_WINDOW_GROWTH * last_width, OVERREACH * (until - now));
    window.end = fit_window(times, now, widest, end_time(job), [&]() CF_LAMBDA {
        found = bound_drivers(step, {now, least(times.hi, just_before(until))}, window);
        const double width = times.hi - now;
        if (!is_finite(found.slack) && width <= sampled_width) return Looseness{0, false};
        return Looseness{found.slack, found.deficit * width > NEGLIGIBLE_FIRINGS};
    });
    if (!is_finite(found.slack)) {
        window.end = greatest(now + sampled_width, just_after(now));
        found = bound_drivers(step, now, window);
        if (!is_finite(found.slack)) found = bound_drivers(step, least(window.end, just_before(until)), window);
        if (!is_finite(found.slack)) return fault = blame_busiest(FaultKind::BadPropensity, step, now), false;
    }
    last_width = window.end < until ? window.end - now : greatest(last_width, until - now);
    window.end = least(window.end, until);
    if (found.deficit > 0) fault = find_negative(job, step, abs_tol, now);
    return fault.kind == FaultKind::None;
}

}  // namespace cf
