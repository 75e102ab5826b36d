// Locates the discontinuities of a model with many switches, or with many triggers that read different slots. Each is
// searched for apart, so that the bisection for one does not evaluate all the others again and again.
// It is a part of jumps.cuh.
#pragma once

namespace cf {

// The earliest of the times that `search(item, end)` gives for COUNT items, or infinity. Each search ends at the earliest
// time so far. The items are taken in a scattered order, so that few searches find a change even if the model lists
// them from the latest to the earliest.
template <u32 COUNT, class Search> CF_INLINE double earliest_of(double end, Search search) {
    constexpr u32 BITS = [] {
        u32 bits = 0;
        while (u64(1) << bits < COUNT) ++bits;
        return bits;
    }();
    // An odd stride visits every number below a power of two. This one is near the golden section of that power.
    constexpr u32 SPAN = 1u << BITS, STRIDE = u32(SPAN * 0.618) | 1;
    double earliest = infinity();
    for (u32 visit = 0; visit != SPAN; ++visit) {
        const u32 item = visit * STRIDE % SPAN;
        if (item >= COUNT) continue;
        const double time = search(item, least(earliest, end));
        if (time != time) return time;
        earliest = least(earliest, time);
    }
    return earliest;
}

// As `next_timed_jump`, just after the triggers have been polled at `x` and `now`.
[[maybe_unused]] static CF_COLD double next_timed_stop(EventQueue& events, const State& x, double now, double end,
                                                       u32& culprit) {
    const double by_trigger = events.triggers.next_timed_change(x, now, end, culprit, [](u32 event) {
        return has_flag(event, TIMED_TRIGGER) && !model::TRIGGER_READS_STATE[event];
    });
    if (by_trigger != by_trigger) return by_trigger;
    const double by_switch = earliest_of<TIME_SWITCHES>(least(by_trigger, end), [&](u32 which, double until) {
        culprit = model::EVENTS + which;
        return next_change(now, until, [&](auto time) {
            return is_constant_over(Range(model::jump(which, x, time)), x[model::FIRST_SWITCH + which]);
        });
    });
    return least(by_switch, by_trigger);
}

// The first time in a step, up to `until`, at which a state-dependent trigger or switch changes, or infinity.
static CF_COLD double find_trigger_or_switch(const EventQueue& events, const Step& step, double until) {
    const auto reads_state = [](u32 event) { return model::TRIGGER_READS_STATE[event]; };
    return earliest_of<TRIGGER_GROUPS + model::STATE_SWITCHES>(until, [&](u32 item, double end) {
        return locate_change(step.start, end, [&](auto time) {
            const Interpolated<decltype(time)> x(step, time);
            if (item >= TRIGGER_GROUPS) return keeps_regime(TIME_SWITCHES + item - TRIGGER_GROUPS, step.x0, x, time);
            return events.triggers.find_changing_in(item, x, time, reads_state) == model::EVENTS;
        });
    });
}

}  // namespace cf
