// Event location: finds the first time at which a trigger, or another discontinuous function, changes its value.
#pragma once
#include "common/range.cuh"

namespace cf {

// Whether a function with the bounds `over` on an interval is certain to keep the value `was` throughout.
CF_INLINE bool is_constant_over(Truth over, bool was) { return was ? over.always : !over.ever; }
CF_INLINE bool is_constant_over(Range over, double was) {
    return was == was ? over.lo == was && over.hi == was : over.lo != over.lo;
}

// Earlier than this, a quotient such as `time / 12` could underflow to 0 and be taken for a whole number.
constexpr double MIN_SEARCH_TIME = 0x1p-200;

// The first time that a search from `time` examines.
CF_INLINE double first_after(double time) { return greatest(just_after(time), MIN_SEARCH_TIME); }

enum class Search { Found, Clear, Unfinished };

// Searches [from, to] for the first change. On return `from` is the time of the change if one was found, and otherwise
// the first time not yet examined. An interval is skipped if `unchanged(Range)` proves by interval arithmetic that
// nothing changes in it. Other intervals are bisected down to single floating-point numbers, so `unchanged(double)`
// finds even a change that lasts one instant.
template <class Unchanged>
CF_INLINE Search find_change(double& from, double to, u32 max_iterations, Unchanged unchanged) {
    bool from_is_same = false, to_differs = false;
    for (double width = to; from <= to; --max_iterations) {
        if (max_iterations == 0) return Search::Unfinished;
        if (to_differs) width = least(width, (to - from) / 2);
        const Range interval{from, least(from + width, to)};
        const bool cleared = unchanged(interval);
        if (!cleared && !from_is_same && !unchanged(from)) return Search::Found;
        from_is_same = !cleared && !is_point(interval);
        if (!from_is_same) {
            from = just_after(interval.hi);
            width *= 2;
            continue;
        }
        width = least(width, interval.hi - from) / 2;
        if (!unchanged(interval.hi)) to = interval.hi, to_differs = true;
    }
    if (to_differs) from = to;
    return to_differs ? Search::Found : Search::Clear;
}

// The first change in (now, end] of a function of time alone, or infinity. To keep launches short, a long search
// returns the time that it has reached. It returns NaN if it has made almost no progress.
template <class Unchanged> CF_INLINE double next_change(double now, double end, Unchanged unchanged) {
    constexpr u32 MAX_ITERATIONS = 4096;
    constexpr double MIN_PROGRESS = 0x1p-30;  // of an unfinished search, as a fraction of `end`
    double from = first_after(now);
    const Search outcome = find_change(from, end, MAX_ITERATIONS, unchanged);
    if (outcome == Search::Clear) return infinity();
    return outcome == Search::Found || from - now > end * MIN_PROGRESS ? from : not_a_number();
}

}  // namespace cf
