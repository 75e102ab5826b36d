// Locates discontinuities, where a trigger changes or a rate jumps, so that no step passes over one.
#pragma once
#include "network/event_queue.cuh"
#include "network/search.cuh"
#include "ode/step.cuh"

namespace cf {

// The first time after `now` at which a trigger or a switch that depends only on time changes. If the search fails, the
// result is NaN and `culprit` is the event's number, or EVENTS plus the switch's number.
[[maybe_unused]] static CF_COLD double next_timed_jump(const EventQueue& events, const State& x, double now, double end,
                                                       u32& culprit) {
    return next_change(now, end, [&](auto time) {
        const u32 changing = events.triggers.find_changing(x, time, [](u32 event) {
            return has_flag(event, TIMED_TRIGGER) && !model::TRIGGER_READS_STATE[event];
        });
        if (changing != model::EVENTS) return culprit = changing, false;
        for (u32 which = 0; which != TIME_SWITCHES; ++which) {
            if (is_constant_over(Range(model::jump(which, x, time)), x[model::FIRST_SWITCH + which])) continue;
            return culprit = model::EVENTS + which, false;
        }
        return true;
    });
}

// Whether a state-dependent switch has the same regime at `x` as at the step's start, `x0`.
template <class X, class Time> CF_INLINE bool keeps_regime(u32 which, const State& x0, const X& x, Time time) {
    const double regime = x0[model::FIRST_SWITCH + which];
    if (model::SWITCH_FLAGS[which - TIME_SWITCHES] & IS_TIE && regime == 0) return true;
    return is_constant_over(Range(model::jump(which, x, time)), regime);
}

// Whether the state-dependent triggers and switches have the same values at `x` as at the step's start, `x0`.
template <class X, class Time>
CF_INLINE bool is_unchanged(const EventQueue& events, const State& x0, const X& x, Time time) {
    const auto reads_state = [](u32 event) { return model::TRIGGER_READS_STATE[event]; };
    if (events.triggers.find_changing(x, time, reads_state) != model::EVENTS) return false;
    for (u32 which = TIME_SWITCHES; which != SWITCHES; ++which) {
        if (!keeps_regime(which, x0, x, time)) return false;
    }
    return true;
}

// Bisects the part of a step between the fractions `before` and `after`, all of which rounds to the same `time`.
// Returns the fraction at which a trigger or a switch changes, or infinity.
[[maybe_unused]] static CF_COLD double find_subresolution_jump(const EventQueue& events, const Step& step, double time,
                                                               double before, double after) {
    constexpr u32 HALVINGS = 40;
    for (u32 halving = 0; halving <= HALVINGS; ++halving) {
        const double fraction = halving == 0 ? after : (before + after) / 2;
        State there = step.x0;
        step.interpolate(there, fraction);
        const bool is_same = is_unchanged(events, step.x0, there, time);
        if (is_same && halving == 0) return infinity();
        (is_same ? before : after) = fraction;
    }
    return after;
}

// The first time in (start, until] that is not `unchanged`, or infinity.
template <class Unchanged> CF_INLINE double locate_change(double start, double until, const Unchanged& unchanged) {
    double from = first_after(start);
    constexpr u32 MAX_ITERATIONS = 400;  // of the search by interval arithmetic
    const Search outcome = find_change(from, until, MAX_ITERATIONS, unchanged);
    if (outcome != Search::Unfinished) return outcome == Search::Found ? from : infinity();

    // Interval arithmetic cannot decide a comparison whose sides stay close together, so the rest of the step is
    // sampled.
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

#if defined(CF_TRIGGER_GROUPS) || defined(CF_MANY_SWITCHES)
#define CF_MANY_JUMPS
#include "ode/many_jumps.cuh"
#endif

namespace cf {

#ifndef CF_MANY_JUMPS
// As `next_timed_jump`, just after the triggers have been polled at `x` and `now`.
CF_INLINE double next_timed_stop(EventQueue& events, const State& x, double now, double end, u32& culprit) {
    return next_timed_jump(events, x, now, end, culprit);
}
#endif

static CF_COLD double condition(u32 c, const Step& step, double time) {
    return model::jump(SWITCHES + c, Interpolated<double>(step, time), time);
}

// What to search a step for. Only a model with delays searches for less than all; see echoes.cuh.
enum class Watch { All, Conditions, AllButConditions, Nothing };

// The first time in a step at which a state-dependent trigger, switch or condition changes, or infinity. `recent_cuts`
// has a bit for each condition that has cut one of the latest steps short. If such a condition differs again between
// this step's ends, it is left to the error control, because the solution may be sliding along it.
static CF_COLD double find_jump(const EventQueue& events, const Step& step, double until, u64 recent_cuts,
                                Watch watch = Watch::All) {
    const u32 conditions = model::HAS_DELAYS && watch == Watch::AllButConditions ? 0 : model::CONDITIONS;
    const bool is_only_conditions = model::HAS_DELAYS && watch == Watch::Conditions;
    double was[greatest(model::CONDITIONS, 1u)] = {};
    for (u32 c = 0; c != conditions; ++c) {
        was[c] = condition(c, step, step.start);
        if (recent_cuts >> c % 64 & 1 && was[c] != condition(c, step, until)) was[c] = not_a_number();
    }
    const auto unchanged = [&](auto time) {
        const Interpolated<decltype(time)> x(step, time);
#ifndef CF_MANY_JUMPS
        if (!is_only_conditions && !is_unchanged(events, step.x0, x, time)) return false;
#endif
        for (u32 c = 0; c != conditions; ++c) {
            if (was[c] == was[c] && !is_constant_over(Range(model::jump(SWITCHES + c, x, time)), was[c])) return false;
        }
        return true;
    };
#ifdef CF_MANY_JUMPS
    const double earliest = is_only_conditions ? infinity() : find_trigger_or_switch(events, step, until);
    return conditions == 0 ? earliest : least(earliest, locate_change(step.start, least(earliest, until), unchanged));
#else
    return locate_change(step.start, until, unchanged);
#endif
}

// Calls `find_jump`, and updates `recent_cuts`.
CF_INLINE double first_jump_within(const EventQueue& events, const Step& step, double until, u64& recent_cuts,
                                   Watch watch) {
    const double time = find_jump(events, step, until, recent_cuts, watch);
    if (time > until) recent_cuts = 0;
    for (u32 c = 0; time <= until && c != model::CONDITIONS; ++c) {
        recent_cuts |= u64(condition(c, step, time) != condition(c, step, step.start)) << c % 64;
    }
    return time;
}

}  // namespace cf
