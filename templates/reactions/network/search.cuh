// Finds the first moment at which something changes, such as a trigger.
#pragma once
#include "common/range.cuh"

namespace cf {

enum class Search { Found, Clear, Unfinished };

// Looks at the times in [from, to], and leaves `from` at the first that has not been cleared.
// Stretches that `quiet(Range)` clears by interval arithmetic are skipped. Others are halved, down
// to single numbers, so that `differs(double)` finds even a change that lasts one instant.
template <class Quiet, class Differs>
CF_INLINE Search find_change(double& from, double to, u32 effort, Quiet quiet, Differs differs) {
    bool from_is_same = false, to_differs = false;
    for (double width = to; from <= to; --effort) {
        if (effort == 0) return Search::Unfinished;
        if (to_differs) width = least(width, (to - from) / 2);
        const Range stretch{from, least(from + width, to)};
        const bool cleared = quiet(stretch);
        if (!cleared && !from_is_same && differs(from)) return Search::Found;
        from_is_same = !cleared && !is_point(stretch);
        if (!from_is_same) {
            from = just_after(stretch.hi);
            width *= 2;
            continue;
        }
        width = least(width, stretch.hi - from) / 2;
        if (differs(stretch.hi)) to = stretch.hi, to_differs = true;
    }
    if (to_differs) from = to;
    return to_differs ? Search::Found : Search::Clear;
}

// The same for what changes with time alone, from just after `now` to `end`. A long search ends
// where it has got to, so that launches stay short. NaN means that it is getting nowhere.
template <class Quiet, class Differs> CF_INLINE double next_change(double now, double end, Quiet quiet, Differs differs) {
    double from = just_after(now);
    const Search outcome = find_change(from, end, 4096, quiet, differs);
    if (outcome == Search::Clear) return infinity();
    return outcome == Search::Found || from - now > end * 0x1p-30 ? from : not_a_number();
}

}  // namespace cf
