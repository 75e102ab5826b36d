// Chooses the next among many events that are due at once, at a cost that grows with the logarithm of their number.
//
// The due entries of the queue are kept in order: first those whose priority an event may change, then those with a
// fixed priority from the highest down, and last those without one. Only the first kind is evaluated for every choice.
#pragma once
#include "network/flags.cuh"

namespace cf {

template <class Executor> struct Ranking {
    // More new entries than this are sorted in together.
    static constexpr u32 MAX_INSERTIONS = 256;
    enum Kind { VARYING, FIXED, NONE };

    Executor& executor;

    CF_INLINE Kind kind(u32 index) const {
        const u32 flags = model::EVENT_FLAGS[executor.entry(index).event];
        return flags & FIXED_PRIORITY ? FIXED : flags & HAS_PRIORITY ? VARYING : NONE;
    }

    CF_COLD double priority(u32 index) const {
        return model::priority(executor.entry(index).event, executor.x, executor.time, executor.random);
    }

    CF_INLINE bool precedes(u32 a, u32 b) const {
        if (kind(a) != kind(b)) return kind(a) < kind(b);
        if (kind(a) == FIXED) return priority(a) > priority(b);
        const auto &first = executor.entry(a), &second = executor.entry(b);
        return first.due != second.due ? first.due < second.due : int(first.serial - second.serial) < 0;
    }

    CF_INLINE void exchange(u32 a, u32 b) const {
        const auto kept = executor.entry(a);
        executor.entry(a) = executor.entry(b);
        executor.entry(b) = kept;
    }

    // The first index in [first, end) that `entry` precedes, or `end`.
    CF_COLD u32 place_after(u32 entry, u32 first, u32 end) const {
        while (first < end) {
            const u32 middle = (first + end) / 2;
            if (precedes(entry, middle)) end = middle;
            else first = middle + 1;
        }
        return first;
    }

    CF_COLD void sift_down(u32 parent, u32 end) const {
        for (u32 child = 2 * parent + 1; child < end; parent = child, child = 2 * parent + 1) {
            child += child + 1 < end && precedes(child, child + 1);
            if (!precedes(parent, child)) return;
            exchange(parent, child);
        }
    }

    // Puts the entries before `end` in order, of which those before `ranked` already are.
    CF_INLINE void sort(u32 ranked, u32 end) const {
        if (end - ranked > least(ranked, MAX_INSERTIONS)) {
            for (u32 parent = end / 2; parent > 0; --parent) sift_down(parent - 1, end);
            for (u32 last = end - 1; last > 0; --last) exchange(0, last), sift_down(0, last);
            return;
        }
        for (; ranked != end; ++ranked) {
            const u32 place = place_after(ranked, 0, ranked);
            const auto moved = executor.entry(ranked);
            for (u32 index = ranked; index != place; --index) executor.entry(index) = executor.entry(index - 1);
            executor.entry(place) = moved;
        }
    }

    // As `EventExecutor::find_first`. Returns false, with `first` at the culprit, if a priority is NaN.
    CF_COLD bool find_first(u32& first) const {
        u32 due = executor.ranked;
        for (; due < executor.events.pending && executor.entry(due).due <= executor.time; ++due) {
            if (kind(due) == FIXED && priority(due) != priority(due)) return first = due, false;
        }
        sort(executor.ranked, due);
        executor.ranked = due;

        first = 0;
        double highest = 0;
        u32 index = 0, ties = 0;
        for (; index < due && kind(index) != NONE; ++index) {
            const double value = priority(index);
            if (value != value) return first = index, false;
            // The fixed priorities that tie for the highest enter the draw together.
            const u32 count = kind(index) == FIXED ? place_after(index, index, due) - index : 1;
            if (ties == 0 || value > highest) highest = value, ties = 0;
            if (value == highest) {
                ties += count;
                const u32 drawn = ties > 1 ? u32(high_product(executor.random.bits(), u64(ties))) : 0;
                if (drawn < count) exchange(first = index, index + drawn);
            }
            if (kind(index) == FIXED) break;
        }
        return true;
    }
};

}  // namespace cf
