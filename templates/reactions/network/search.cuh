// Finds the first moment at which something changes, such as a trigger.
#pragma once
#include "common/range.cuh"

namespace cf {

CF_INLINE bool stays(Truth over, bool was) { return was ? over.always : !over.ever; }
CF_INLINE bool stays(Range over, double was) { return was == was ? over.lo == was && over.hi == was : over.lo != over.lo; }

// Where a search starts. Closer to time 0 than this, a quotient such as `time / 12` could underflow
// to 0 and pass for a whole number.
CF_INLINE double first_after(double time) { return greatest(just_after(time), 0x1p-200); }

enum class Search { Found, Clear, Unfinished };

// Looks at the times in [from, to], and leaves `from` at the first that has not been cleared.
// Stretches that `unchanged(Range)` clears by interval arithmetic are skipped. Others are halved, down
// to single numbers, so that `unchanged(double)` finds even a change that lasts one instant.
template <class Unchanged>
CF_INLINE Search find_change(double& from, double to, u32 effort, Unchanged unchanged) {
    bool from_is_same = false, to_differs = false;
    for (double width = to; from <= to; --effort) {
        if (effort == 0) return Search::Unfinished;
        if (to_differs) width = least(width, (to - from) / 2);
        const Range stretch{from, least(from + width, to)};
        const bool cleared = unchanged(stretch);
        if (!cleared && !from_is_same && !unchanged(from)) return Search::Found;
        from_is_same = !cleared && !is_point(stretch);
        if (!from_is_same) {
            from = just_after(stretch.hi);
            width *= 2;
            continue;
        }
        width = least(width, stretch.hi - from) / 2;
        if (!unchanged(stretch.hi)) to = stretch.hi, to_differs = true;
    }
    if (to_differs) from = to;
    return to_differs ? Search::Found : Search::Clear;
}

// The same for what changes with time alone, from just after `now` to `end`. A long search ends
// where it has got to, so that launches stay short. NaN means that it is getting nowhere.
template <class Unchanged> CF_INLINE double next_change(double now, double end, Unchanged unchanged) {
    double from = first_after(now);
    const Search outcome = find_change(from, end, 4096, unchanged);
    if (outcome == Search::Clear) return infinity();
    return outcome == Search::Found || from - now > end * 0x1p-30 ? from : not_a_number();
}

}  // namespace cf
