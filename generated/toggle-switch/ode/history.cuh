// A run's past, for SBML's `delay`: its latest steps, in a ring.
#pragma once
#include "common/distributions.cuh"
#include "ode/step.cuh"

namespace cf {

struct History {
    Step* ring;
    u32 length;
    u64 count;
    // What the state before time 0 is made from.
    const double* inputs;
    Key key;
    u32 run;
    double shortest_delay;  // of those read since it was last reset
    bool too_old, in_future;

    CF_INLINE Step& step(u64 number) const { return ring[number % length]; }

    CF_COLD void add(const Step& latest) {
        // Of several states at one instant, the last counts.
        if (count > 0 && step(count - 1).start == latest.start) --count;
        step(count++) = latest;
    }

    CF_COLD void add(const Point& x, double time) {
        Step still{};
        still.start = time;
        still.width = 1;
        still.first = x;
        add(still);
    }

    // The last step that starts at or before `time`. The latest one is extended as far as need be.
    CF_INLINE u64 find(double time) {
        u64 lo = count - least(count, u64(length)), hi = count;
        too_old |= step(lo).start > time;
        while (hi - lo > 1) {
            const u64 middle = (lo + hi) / 2;
            (step(middle).start <= time ? lo : hi) = middle;
        }
        return lo;
    }

    // Before time 0 the initial values and assignments hold, with the same random draws.
    CF_COLD double at(u32 slot, double time) {
        if (time >= 0 && count > 0) return step(find(time)).at(slot, time);
        Point x{};
        u64 position = 0;
        model::initialise(x, inputs, Random{key, run, position}, time);
        set_switches(x, time);
        return time == time ? x[slot] : time;
    }

    CF_COLD Range at(u32 slot, Range time) {
        if (time.lo == -infinity()) return unbounded();
        Range all = between(at(slot, time.lo), at(slot, time.hi));
        if (!(time.hi >= 0) || count == 0) return all;
        const u64 last = find(time.hi);
        for (u64 number = find(greatest(time.lo, 0.0)); number <= last; ++number) {
            const double until = number == last ? time.hi : just_before(step(number + 1).start);
            all = hull(all, step(number).at(slot, Range{greatest(time.lo, step(number).start), until}));
        }
        return all;
    }

    CF_INLINE void note(double now, double then) {
        shortest_delay = least(shortest_delay, now - then);
        in_future |= then > now;
    }
    CF_INLINE void note(Range, Range) {}
};

// The state at an earlier time, or over a range of them.
template <class Time> struct Recalled {
    History* history;
    Time time;
    CF_INLINE Time operator[](u32 slot) const { return history->at(slot, time); }
};

template <class Time> CF_INLINE Recalled<Time> recall(History* history, Time now, Time then) {
    history->note(now, then);
    return {history, then};
}

}  // namespace cf
