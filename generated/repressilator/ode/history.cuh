// The history that SBML's `delay` reads: a ring buffer of a run's latest steps, with their dense output.
#pragma once
#include "common/distributions.cuh"
#include "ode/step.cuh"

namespace cf {

// The solver's approach to a jump that comes through a delay; see echoes.cuh.
struct Aim {
    double time;        // of the jump, as last found
    u32 corrections;    // of that time, in a row
    u32 sliding_steps;  // counts down the steps for which no jump is aimed at
};

struct History {
    Step* ring;
    u32 length;
    u64 count;  // steps added so far
    // For evaluating the initial values, which give the state before time 0.
    const double* inputs;
    Key key;
    u32 run;
    double shortest_delay;    // among the delays evaluated since the solver last reset this
    bool too_old, in_future;  // whether a delay has reached back beyond the buffer, or was negative
    Aim aim;

    CF_INLINE Step& step(u64 number) const { return ring[number % length]; }

    CF_COLD void add(const Step& latest) {
        // A step replaces an earlier one that starts at the same time.
        if (count > 0 && step(count - 1).start == latest.start) --count;
        step(count++) = latest;
    }

    // Adds the state at a stop, as a step with constant values.
    CF_COLD void add(const State& x, double time) {
        Step constant{};
        constant.start = time;
        constant.h = 1;
        constant.x0 = x;
        add(constant);
    }

    // The number of the last step that starts at or before `time`. Times beyond the newest step are extrapolated from
    // it.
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
        State x{};
        u64 position = 0;
        model::initialise(x, inputs, Random{key, run, position}, time);
        set_switches(x, time);
        return time == time ? x[slot] : time;
    }

    CF_COLD Range at(u32 slot, Range time) {
        if (time.lo == -infinity()) return unbounded();
        if (!(time.hi >= 0) || count == 0) return between(at(slot, time.lo), at(slot, time.hi));
        const u64 first = find(greatest(time.lo, 0.0));
        u64 last = first;
        while (last + 1 != count && step(last + 1).start <= time.hi) ++last;
        const double earliest = time.lo >= 0 ? step(first).at(slot, time.lo) : at(slot, time.lo);
        Range all = between(earliest, step(last).at(slot, time.hi));
        for (u64 number = first; number <= last; ++number) {
            const double until = number == last ? time.hi : just_before(step(number + 1).start);
            all = hull(all, step(number).at(slot, Range{greatest(time.lo, step(number).start), until}));
        }
        return all;
    }

    CF_INLINE void note_delay(double now, double then) {
        shortest_delay = least(shortest_delay, now - then);
        in_future |= then > now;
    }
    CF_INLINE void note_delay(Range, Range) {}
};

// The state at an earlier time, or its bounds over a range of earlier times.
template <class Time> struct PastState {
    History* history;
    Time time;
    CF_INLINE Time operator[](u32 slot) const { return history->at(slot, time); }
};

template <class Time> CF_INLINE PastState<Time> past_state(History* history, Time now, Time then) {
    history->note_delay(now, then);
    return {history, then};
}

}  // namespace cf
