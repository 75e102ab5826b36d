// The time window over which time-dependent propensities are bounded for thinning.
//
// A wide window has loose bounds and so rejects draws, while a narrow one ends soon. Both make the run choose a new window,
// so the width aims at about one rejected draw per window.
#pragma once
#include "common/range.cuh"

namespace cf {

constexpr double MAX_WINDOW_GROWTH = 4;  // of the width, from one window to the next

// How loose the bounds on the propensities are over a window.
struct Looseness {
    double slack;  // the sum of the upper bounds minus the lower bounds
    bool maybe_negative;
};

// Sets `window` to the times from `now` on, at most `widest` long, over which `judge()` finds the bounds tight enough.
// Returns the first time after the window. `end` is the end of the run.
template <class Judge> CF_INLINE double fit_window(Range& window, double now, double widest, double end, Judge judge) {
    constexpr double MAX_REJECTED_DRAWS = 2;          // a bound on the expected number in one window
    constexpr double MIN_WINDOWS_IF_NEGATIVE = 4096;  // per run, while a propensity may turn negative
    for (double width = widest;; width /= 2) {
        const double until = greatest(now + width, just_after(now));
        window = {now, just_before(until)};
        const Looseness found = judge();
        // While a propensity may turn negative, windows are kept short enough to detect it.
        const bool too_wide = found.maybe_negative && width > end / MIN_WINDOWS_IF_NEGATIVE;
        if ((found.slack * width <= MAX_REJECTED_DRAWS && !too_wide) || is_point(window)) return until;
    }
}

}  // namespace cf
