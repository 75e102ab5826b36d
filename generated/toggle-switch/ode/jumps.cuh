// Finds where triggers change and rates jump, so that no step passes over either.
#pragma once
#include "network/agenda.cuh"
#include "network/search.cuh"
#include "ode/step.cuh"

namespace cf {

// The first time after `now` at which a trigger or a switch changes with time alone. If that
// cannot be found it is NaN, and `culprit` is the event, or EVENTS plus the switch.
static CF_COLD double next_timed_jump(const Agenda& agenda, const Point& x, double now, double end, u32& culprit) {
    return next_change(now, end, [&](auto time) {
        for (u32 event = 0; event != model::EVENTS; ++event) {
            const bool timed = has(event, TIMED_TRIGGER) && !model::TRIGGER_MOVES[event];
            if (timed && !stays(model::trigger(event, x, time), agenda.triggered[event])) return culprit = event, false;
        }
        for (u32 which = 0; which != TIME_SWITCHES; ++which) {
            if (stays(Range(model::jump(which, x, time)), x[model::FIRST_SWITCH + which])) continue;
            return culprit = model::EVENTS + which, false;
        }
        return true;
    });
}

// Whether the triggers that read the solution, and the switches on it, are at `x` as they were at `first`.
template <class State, class Time> CF_INLINE bool is_unchanged(const Agenda& agenda, const Point& first, const State& x, Time time) {
    for (u32 event = 0; event != model::EVENTS; ++event) {
        if (model::TRIGGER_MOVES[event] && !stays(model::trigger(event, x, time), agenda.triggered[event])) return false;
    }
    for (u32 which = TIME_SWITCHES; which != SWITCHES; ++which) {
        const double regime = first[model::FIRST_SWITCH + which];
        if (model::SWITCH_FLAGS[which - TIME_SWITCHES] & IS_TIE && regime == 0) continue;
        if (!stays(Range(model::jump(which, x, time)), regime)) return false;
    }
    return true;
}

// For a part of a step, between the fractions `before` and `after`, that the rounding of `time` cannot
// divide. Returns the fraction at which a trigger or a switch changes there, or infinity.
[[maybe_unused]] static CF_COLD double find_jump_in_instant(const Agenda& agenda, const Step& step, double time, double before, double after) {
    constexpr u32 HALVINGS = 40;
    for (u32 halving = 0; halving <= HALVINGS; ++halving) {
        const double fraction = halving == 0 ? after : (before + after) / 2;
        Point there = step.first;
        step.fill(there, fraction);
        const bool is_same = is_unchanged(agenda, step.first, there, time);
        if (is_same && halving == 0) return infinity();
        (is_same ? before : after) = fraction;
    }
    return after;
}

static CF_COLD double condition(u32 c, const Step& step, double time) {
    return model::jump(SWITCHES + c, Within<double>(step, time), time);
}

// The first time in a step at which a trigger, a switch or a condition changes with the solution,
// or infinity. `lately` marks the conditions that have cut the latest steps short. One of those that
// changes again, and stays changed, is left to the error control: the solution may be sliding along it.
static CF_COLD double find_jump(const Agenda& agenda, const Step& step, double until, u64 lately) {
    double was[greatest(model::CONDITIONS, 1u)];
    for (u32 c = 0; c != model::CONDITIONS; ++c) {
        was[c] = condition(c, step, step.start);
        if (lately >> c % 64 & 1 && was[c] != condition(c, step, until)) was[c] = not_a_number();
    }
    const auto unchanged = [&](auto time) {
        const Within<decltype(time)> x(step, time);
        if (!is_unchanged(agenda, step.first, x, time)) return false;
        for (u32 c = 0; c != model::CONDITIONS; ++c) {
            if (was[c] == was[c] && !stays(Range(model::jump(SWITCHES + c, x, time)), was[c])) return false;
        }
        return true;
    };
    double from = first_after(step.start);
    const Search outcome = find_change(from, until, 400, unchanged);
    if (outcome != Search::Unfinished) return outcome == Search::Found ? from : infinity();

    // Two sides that stay close together defeat interval arithmetic, so the rest is sampled.
    constexpr u32 SAMPLES = 64;
    double before = just_before(from);
    for (u32 sample = 1; sample <= SAMPLES; ++sample) {
        double after = sample == SAMPLES ? until : least(from + (until - from) * sample / SAMPLES, until);
        if (unchanged(after)) {
            before = after;
            continue;
        }
        while (just_after(before) < after) {
            const double middle = from_bits((bits_of(before) + bits_of(after)) / 2);
            (unchanged(middle) ? before : after) = middle;
        }
        return after;
    }
    return infinity();
}

CF_INLINE double first_jump_within(const Agenda& agenda, const Step& step, double until, u64& lately) {
    const double time = find_jump(agenda, step, until, lately);
    if (time > until) lately = 0;
    for (u32 c = 0; time <= until && c != model::CONDITIONS; ++c) {
        lately |= u64(condition(c, step, time) != condition(c, step, step.start)) << c % 64;
    }
    return time;
}

}  // namespace cf
