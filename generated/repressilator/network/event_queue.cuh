// SBML events, for every method: triggers, delays, priorities and persistence.
#pragma once
#include "common/distributions.cuh"
#include "network/triggers.cuh"
#ifdef CF_MANY_PRIORITIES
#include "network/priorities.cuh"
#endif

namespace cf {

// Why a run failed. The comments say what `Fault::culprit` and `Fault::value` hold for each kind. The host words the
// messages in simulate/ensemble/faults.rs.
enum class FaultKind : u32 {
    None,
    BadPropensity,  // culprit: a channel
    TooFast,        // culprit: a channel
    BadCount,       // culprit: a slot
    BadDelay,       // culprit, for this and the next four: an event
    BadPriority,
    QueueFull,
    EndlessEvents,
    UndecidedTrigger,
    WorkspaceFull,  // no culprit; the value is the length that was too short
    NegativeDelay,  // no culprit
    BadValue,       // culprit, for this and the next five: a state variable
    BadRate,
    NoConsistentState,
    Diverged,       // value, for this and the next two: the step size
    StepTooSmall,
    TooSlow,
    WorkLimit,      // no culprit; the value is `Job::max_work`
    Explosive,      // culprit: a channel; the value is its propensity
    BadSensitivity,  // culprit: a state variable
    NoSavedState,    // no culprit
    // A run has no steady state. The culprit of these four is a state variable, or their number if none is at fault.
    Oscillates = 32,      // the value is the range of the oscillation
    Unbounded,            // the value is the one reached
    DiedOut,              // no value
    Unsettled,            // the value is the latest change
    TooManySteadyStates,  // no culprit; the value is the limit
    UnresolvedMeasure,  // no culprit
};

struct Fault {
    FaultKind kind;
    u32 culprit;
    double value, time;  // the time has a minus sign during pre-equilibration
};

// An event that has been triggered and is waiting for its delay to pass.
struct PendingEvent {
    double due;
    u32 event;
    u32 serial;  // counts the run's queued events, and may wrap
    double values[greatest(model::ASSIGNMENTS, 1u)];
    CF_WITH_TANGENTS(PendingTangents<model::ASSIGNMENTS> tangents[GROUPS];)
};

// The state of a run's events. The `PendingEvent` entries themselves are a ring in `Job::queues`. They are sorted by
// when they are due, and then by when they were queued.
struct EventQueue {
    double next_due;  // when the earliest pending event is due
    // When each trigger last turned true and false through the passing of time alone, or minus infinity.
    double rise_time[greatest(model::EVENTS, 1u)], fall_time[greatest(model::EVENTS, 1u)];
    u32 first, pending;  // the place of the first entry in the ring, and the number of entries
    u32 queued;          // the serial of the next entry
    Triggers triggers;
#ifdef CF_CHANGES
    u32 changes_made;  // see changes.cuh
#endif
};

CF_INLINE bool has_flag(u64 event, u32 flag) { return model::EVENT_FLAGS[event] & flag; }

CF_INLINE void reset(EventQueue& events) {
    events.next_due = infinity();
    events.first = events.pending = events.queued = 0;
    events.triggers.reset();
#ifdef CF_CHANGES
    events.changes_made = 0;
#endif
    for (u32 event = 0; event != model::EVENTS; ++event) {
        events.rise_time[event] = events.fall_time[event] = -infinity();
    }
}

// Whether an output row is written before an event that is `due`. A row at the time of an event shows the state after
// the event, even if the delay has carried the event a rounding error past the row, as 0.1 + 0.2 passes 0.3.
CF_INLINE bool row_precedes_event(double row_time, double due) {
    constexpr double ROUNDING = 0x1p-50;  // relative; a few units in the last place
    return row_time * (1 + ROUNDING) < due;
}

// Rounding can make a trigger flicker while the two sides of its comparison cross. Flicker that begins at `time` is
// over by the time returned.
CF_INLINE double debounce_end(double time) {
    constexpr double DEBOUNCE_INTERVAL = 0x1p-36;  // relative to the time
    return time * (1 + DEBOUNCE_INTERVAL);
}

CF_WITH_TANGENTS(template <class State> struct JumpsOf;)

// Executes the events of one run at one time. A function that returns false has set `fault`.
template <class State> struct EventExecutor {
    // This many events at one time are taken for an endless cascade.
    static constexpr u32 MAX_CASCADE = 100000;

    EventQueue& events;
    PendingEvent* queue;
    u32 queue_length;
    State& x;
    double time;
    Random random;
    Fault& fault;
    bool only_time_passed;  // true if no reaction has fired to cause this stop
    u32 executed = 0;
#ifdef CF_MANY_PRIORITIES
    u32 ranked = 0;  // how many of the first entries are in the order of priorities.cuh, and not of their times
#endif
    CF_WITH_TANGENTS(JumpsOf<State>* jumps = nullptr;)

    CF_INLINE bool fail(FaultKind kind, u32 event, double value = 0) {
        fault = {kind, event, value, time};
        return false;
    }

    CF_INLINE PendingEvent& entry(u32 index) const {
        const u32 place = events.first + index;
        return queue[place < queue_length ? place : place - queue_length];
    }

    // Makes room for an entry that is `due`. Both this and `remove` move the entries on the shorter side.
    CF_INLINE PendingEvent& insert(double due) {
        u32 index = events.pending;
        if (index > 0 && due < entry(index / 2).due) {
            events.first = (events.first > 0 ? events.first : queue_length) - 1;
            for (index = 0; entry(index + 1).due <= due; ++index) entry(index) = entry(index + 1);
        } else {
            for (; index > 0 && entry(index - 1).due > due; --index) entry(index) = entry(index - 1);
        }
        ++events.pending;
        return entry(index);
    }

    CF_INLINE void remove(u32 index) {
#ifdef CF_MANY_PRIORITIES
        ranked -= index < ranked;
#endif
        if (2 * index < --events.pending) {
            for (; index > 0; --index) entry(index) = entry(index - 1);
            events.first = events.first + 1 < queue_length ? events.first + 1 : 0;
        } else {
            for (; index < events.pending; ++index) entry(index) = entry(index + 1);
        }
    }

    // Queues an event whose trigger has turned true. Two rising edges within the debounce interval count as one. An
    // event whose trigger rises just after falling is held back for that interval, in case the trigger falls again.
    CF_INLINE bool on_rising_edge(u32 event, bool by_time_alone) {
        if (by_time_alone && time <= debounce_end(events.rise_time[event])) return true;
        events.rise_time[event] = by_time_alone ? time : -infinity();
        const double delay = model::delay(event, x, time, random);
        if (!(delay >= 0)) return fail(FaultKind::BadDelay, event, delay);
        if (events.pending == queue_length) return fail(FaultKind::QueueFull, event, queue_length);
        const bool is_held_back = by_time_alone && time <= debounce_end(events.fall_time[event]);
        const double due = is_held_back ? greatest(time + delay, debounce_end(time)) : time + delay;
        PendingEvent& added = insert(due);
        added.due = due;
        added.event = event;
        added.serial = events.queued++;
#ifdef CF_SAVES_STATE
        for (double& value : added.values) value = 0;  // or a saved state would hold what an earlier run has left
#endif
        if (has_flag(event, VALUES_FROM_TRIGGER_TIME)) model::evaluate(event, x, time, random, added.values);
        CF_WITH_TANGENTS(jumps->queue(added, by_time_alone);)
        return true;
    }

    // Sets `latest` to the index of the entry that `event` queued last. Returns false if it has none.
    CF_INLINE bool find_latest(u32 event, u32& latest) const {
        u32 least_age = ~0u;
        for (u32 index = 0; index < events.pending; ++index) {
            const u32 age = events.queued - entry(index).serial;
            if (entry(index).event == event && age < least_age) least_age = age, latest = index;
        }
        return least_age != ~0u;
    }

    // Cancels the pending executions of a non-persistent event whose trigger has turned false. If the last rising edge
    // was only flicker, the execution that it queued is cancelled even for a persistent event.
    CF_INLINE void on_falling_edge(u32 event, bool by_time_alone) {
        const double rise_time = events.rise_time[event], fall_time = events.fall_time[event];
        const bool flickered = by_time_alone && fall_time < rise_time && rise_time <= debounce_end(fall_time) &&
                               time <= debounce_end(rise_time);
        for (u32 index = 0; (flickered || !has_flag(event, PERSISTENT)) && find_latest(event, index);) {
            remove(index);
            events.rise_time[event] = -infinity();
            if (has_flag(event, PERSISTENT)) break;
        }
        if (!by_time_alone) events.rise_time[event] = -infinity();
        events.fall_time[event] = by_time_alone ? time : -infinity();
    }

    // Evaluates every trigger, and handles those that have changed.
    CF_INLINE bool poll() {
        const bool by_time_alone = only_time_passed && executed == 0;
        return events.triggers.poll(x, time, [&](u32 event, bool now) CF_LAMBDA {
            if (!now) on_falling_edge(event, by_time_alone);
            return !now || on_rising_edge(event, by_time_alone);
        });
    }

    // Sets `first` to the queue index of the event to execute next, or to the queue's length if none is due. The
    // highest priority wins, and ties are broken at random. Events without a priority come last, in the order they were
    // queued.
    CF_INLINE bool find_first(u32& first) {
#ifdef CF_MANY_PRIORITIES
        constexpr u32 MAX_UNRANKED = 32;
        if (ranked > 0 || (events.pending > MAX_UNRANKED && entry(MAX_UNRANKED).due <= time)) {
            return Ranking<EventExecutor>{*this}.find_first(first) ||
                   fail(FaultKind::BadPriority, entry(first).event, not_a_number());
        }
#endif
        first = events.pending;
        double highest = 0;
        u32 ties = 0;
        for (u32 index = 0; index < events.pending && entry(index).due <= time; ++index) {
            const u32 event = entry(index).event;
            if (!has_flag(event, HAS_PRIORITY)) {
                if (first == events.pending) first = index;
                if (model::HAS_PRIORITIES) continue;
                break;
            }
            const double priority = model::priority(event, x, time, random);
            if (priority != priority) return fail(FaultKind::BadPriority, event, priority);
            if (ties == 0 || priority > highest) {
                first = index;
                highest = priority;
                ties = 1;
            } else if (priority == highest && high_product(random.bits(), u64(++ties)) == 0) {
                first = index;
            }
        }
        return true;
    }

    // Executes every event that is due, including cascades. `update` makes the state consistent after each event.
    template <class Update> CF_INLINE bool run(Update update) {
        for (;; ++executed) {
            u32 first;
            if (!poll() || !find_first(first)) return false;
            if (first == events.pending) break;
            const u32 event = entry(first).event;
            if (executed == MAX_CASCADE) return fail(FaultKind::EndlessEvents, event, MAX_CASCADE);
            if (!has_flag(event, VALUES_FROM_TRIGGER_TIME)) {
                model::evaluate(event, x, time, random, entry(first).values);
            }
            CF_WITH_TANGENTS(jumps->enter(entry(first));)
            model::assign(event, x, time, entry(first).values);
            remove(first);
            if (!update()) return false;
            CF_WITH_TANGENTS(jumps->leave();)
        }
        events.next_due = events.pending > 0 ? entry(0).due : infinity();
        return true;
    }
};

}  // namespace cf
