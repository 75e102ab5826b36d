// Finds where triggers change and rates jump, so that no step passes over either.
#pragma once
#include "network/agenda.cuh"
#include "network/search.cuh"
#include "ode/step.cuh"

namespace cf {

constexpr u32 SWITCHES = SLOTS - model::FIRST_SWITCH;

CF_INLINE bool stays(Truth over, bool was) { return was ? over.always : !over.ever; }
CF_INLINE bool stays(Range over, double was) { return was == was ? over.lo == was && over.hi == was : over.lo != over.lo; }

// The first time after `now` at which a trigger or a switch changes with time alone. If that
// cannot be found it is NaN, and `culprit` is the event, or EVENTS plus the switch.
static CF_COLD double next_timed_jump(const Agenda& agenda, const Point& x, double now, double end, u32& culprit) {
    const auto unchanged = [&](auto time) {
        for (culprit = 0; culprit != model::EVENTS; ++culprit) {
            const bool timed = has(culprit, TIMED_TRIGGER) && !model::TRIGGER_MOVES[culprit];
            if (timed && !stays(Truth(model::trigger(culprit, x, time)), agenda.triggered[culprit])) return false;
        }
        for (u32 which = 0; which != SWITCHES; ++which, ++culprit) {
            if (!stays(Range(model::jump(which, x, time)), x[model::FIRST_SWITCH + which])) return false;
        }
        return true;
    };
    u32 restless = 0;
    const auto quiet = [&](Range stretch) { return unchanged(stretch) || (restless = culprit, false); };
    const double time = next_change(now, end, quiet, [&](double moment) { return !unchanged(moment); });
    culprit = restless;
    return time;
}

// The first time in a step at which a trigger changes with the solution, or infinity. Error control
// sees a rate that has jumped by the step's end, so rates are searched only for jumps that it may
// have missed: those that are undone within the step.
static CF_COLD double first_jump_within(const Agenda& agenda, const Step& step, double until) {
    double was[greatest(model::CONDITIONS, 1u)];
    for (u32 c = 0; c != model::CONDITIONS; ++c) {
        was[c] = model::jump(SWITCHES + c, Within<double>(step, step.start), step.start);
        if (was[c] != model::jump(SWITCHES + c, Within<double>(step, until), until)) was[c] = not_a_number();
    }
    const auto unchanged = [&](auto time) {
        const Within<decltype(time)> x(step, time);
        for (u32 event = 0; event != model::EVENTS; ++event) {
            if (model::TRIGGER_MOVES[event] && !stays(Truth(model::trigger(event, x, time)), agenda.triggered[event])) return false;
        }
        for (u32 c = 0; c != model::CONDITIONS; ++c) {
            if (was[c] == was[c] && !stays(Range(model::jump(SWITCHES + c, x, time)), was[c])) return false;
        }
        return true;
    };
    double from = just_after(step.start);
    const Search outcome = find_change(from, until, 400, unchanged, [&](double moment) { return !unchanged(moment); });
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

}  // namespace cf
