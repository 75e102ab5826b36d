// Makes the changes of the `at` option, such as doses. Their formulas are in model.cu; their times and numbers are data.
//
// At one time, the model's own events come first, then the changes in order, and then the events that those set off.
#pragma once
#include "network/job.cuh"

namespace cf {

// Whether a change is due that goes ahead of the model's events, as a change of conditions in a fitting problem does.
template <class Executor> CF_INLINE bool changes_come_first([[maybe_unused]] const Job& job, [[maybe_unused]] const Executor& executor) {
#if defined(CF_EXPERIMENTS) && defined(CF_CHANGES)
    return job.protocol->schedule[executor.events.changes_made].time <= executor.time;
#else
    return false;
#endif
}

#ifdef CF_CHANGES
constexpr bool HAS_CHANGES = true;

// Called after `executor` has executed the events that are due, with the same `update`. The next change then counts as
// a pending event in `next_due`. Returns false after a fault.
//
// `pauses_fast` tells `update` to leave fast reactions as they are. Between two changes at one time they would refill
// a species that the first has emptied.
template <class State, class Update>
CF_INLINE bool make_changes(const Job& job, EventExecutor<State>& executor, Update update, bool* pauses_fast = nullptr) {
#ifdef CF_STEADY
    if (job.is_clock_held) return true;
#endif
    EventQueue& events = executor.events;
    const Protocol& protocol = *job.protocol;
    const ScheduledChange* next = protocol.schedule + events.changes_made;
    if (next->time <= executor.time) {
        do {
            const double* numbers = protocol.numbers + next->first_number;
            CF_WITH_TANGENTS(executor.jumps->change(next->shape, numbers);)
            model::assign_change(next->shape, executor.x, executor.time, executor.random, numbers);
            if (pauses_fast) *pauses_fast = next[1].time <= executor.time;
            if (!update()) return false;
        } while ((++next)->time <= executor.time);
        events.changes_made = u32(next - protocol.schedule);
        ++executor.executed;
        if constexpr (model::EVENTS > 0) {
            if (!executor.run(update)) return false;
        }
    }
    events.next_due = model::EVENTS > 0 ? least(events.next_due, next->time) : next->time;
    return true;
}

#else
constexpr bool HAS_CHANGES = false;

template <class Executor, class Update>
CF_INLINE bool make_changes(const Job&, Executor&, Update, bool* = nullptr) { return true; }
#endif

}  // namespace cf
