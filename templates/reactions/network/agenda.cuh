// SBML events, for every method: triggers, delays, priorities and persistence.
#pragma once
#include "common/distributions.cuh"
#include "network/flags.cuh"

namespace cf {

// Why a run failed. The host's side is in simulate/ensemble/faults.rs.
enum class FaultKind : u32 {
    None,
    BadPropensity,  // culprit: a channel
    TooFast,        // culprit: a channel
    BadCount,       // culprit: a slot
    BadDelay,       // culprit, from here on: an event
    BadPriority,
    QueueFull,
    EndlessEvents,
    UndecidedTrigger,
    WorkspaceFull,  // no culprit; the value is the length that was too short
    NegativeDelay,  // no culprit
    BadValue,       // culprit, from here on: an unknown of the differential equations
    BadRate,
    NoBalance,
    Diverged,       // the value, from here on, is the length of the step
    Stuck,
    Crawling,
    WorkLimit,      // no culprit; the value is `Job::max_work`
    Explosive,      // culprit: a channel; the value is its propensity
};

struct Fault {
    FaultKind kind;
    u32 culprit;
    double value, time;
};

// An event that has been triggered and has not happened yet.
struct Pending {
    double due;
    u64 event;
    double values[greatest(model::ASSIGNMENTS, 1u)];
};

// What a run remembers of its events.
struct Agenda {
    double due;  // of the first pending event
    // When each trigger last turned true and false by drifting, or minus infinity.
    double rose[greatest(model::EVENTS, 1u)], fell[greatest(model::EVENTS, 1u)];
    u32 pending;
    bool triggered[greatest(model::EVENTS, 1u)];
};

CF_INLINE bool has(u64 event, u32 flag) { return model::EVENT_FLAGS[event] & flag; }

CF_INLINE void reset(Agenda& agenda) {
    agenda.due = infinity();
    agenda.pending = 0;
    for (u32 event = 0; event != model::EVENTS; ++event) {
        agenda.triggered[event] = has(event, STARTS_TRUE);
        agenda.rose[event] = agenda.fell[event] = -infinity();
    }
}

// A row at the time of an event shows what follows the event. That includes an event whose delay
// has carried it a rounding error past the row, as 0.1 + 0.2 passes 0.3.
CF_INLINE bool precedes(double row_time, double due) { return row_time * (1 + 0x1p-50) < due; }

// Rounding makes a trigger flicker while its sides drift past each other. That is over by this time.
CF_INLINE double steadied(double time) { return time * (1 + 0x1p-36); }

// The events of one run at one instant. Functions that return false have set `fault`.
template <class State> struct Instant {
    // This many events at one instant are taken to be setting one another off for ever.
    static constexpr u32 CASCADE_LIMIT = 100000;

    Agenda& agenda;
    Pending* queue;
    u32 queue_length;
    State& x;
    double time;
    Random random;
    Fault& fault;
    bool drifted;  // whether only the passing of time has led here, and no firing
    u32 happened = 0;

    CF_INLINE bool fail(FaultKind kind, u32 event, double value = 0) {
        fault = {kind, event, value, time};
        return false;
    }

    CF_INLINE void remove(u32 place) {
        for (--agenda.pending; place < agenda.pending; ++place) queue[place] = queue[place + 1];
    }

    // A trigger that drifts up twice in a moment counts once. One that drifts up just after drifting
    // down waits for a moment, to see if it stays.
    CF_INLINE bool rise(u32 event, bool drifting) {
        if (drifting && time <= steadied(agenda.rose[event])) return true;
        agenda.rose[event] = drifting ? time : -infinity();
        const double delay = model::delay(event, x, time, random);
        if (!(delay >= 0)) return fail(FaultKind::BadDelay, event, delay);
        if (agenda.pending == queue_length) return fail(FaultKind::QueueFull, event, queue_length);
        Pending& added = queue[agenda.pending++];
        added.due = time + delay;
        if (drifting && time <= steadied(agenda.fell[event])) added.due = greatest(added.due, steadied(time));
        added.event = event;
        if (has(event, EARLY_VALUES)) model::evaluate(event, x, time, random, added.values);
        return true;
    }

    CF_INLINE void fall(u32 event, bool drifting) {
        const double rose = agenda.rose[event], fell = agenda.fell[event];
        bool flickered = drifting && fell < rose && rose <= steadied(fell) && time <= steadied(rose);
        for (u32 place = agenda.pending; place-- > 0 && (flickered || !has(event, PERSISTENT));) {
            if (queue[place].event != event) continue;
            remove(place);
            agenda.rose[event] = -infinity();
            flickered = false;
        }
        if (!drifting) agenda.rose[event] = -infinity();
        agenda.fell[event] = drifting ? time : -infinity();
    }

    // Queues the events whose triggers have turned true, and drops those that have lapsed.
    CF_INLINE bool poll() {
        const bool drifting = drifted && happened == 0;
        for (u32 event = 0; event != model::EVENTS; ++event) {
            const bool now = model::trigger(event, x, time);
            if (now == agenda.triggered[event]) continue;
            agenda.triggered[event] = now;
            if (!now) fall(event, drifting);
            else if (!rise(event, drifting)) return false;
        }
        return true;
    }

    // Finds the due event to happen first, or leaves `first` past the queue's end. The highest
    // priority wins, and a tie is settled at random. Events with none come last, as they were queued.
    CF_INLINE bool find_first(u32& first) {
        first = agenda.pending;
        double highest = 0;
        u32 ties = 0;
        for (u32 place = 0; place < agenda.pending; ++place) {
            const u32 event = u32(queue[place].event);
            if (queue[place].due > time) continue;
            if (!has(event, HAS_PRIORITY)) {
                if (first == agenda.pending) first = place;
                continue;
            }
            const double priority = model::priority(event, x, time, random);
            if (priority != priority) return fail(FaultKind::BadPriority, event, priority);
            if (ties == 0 || priority > highest) {
                first = place;
                highest = priority;
                ties = 1;
            } else if (priority == highest && high_product(random.bits(), u64(++ties)) == 0) {
                first = place;
            }
        }
        return true;
    }

    // Lets everything happen that is due. `update` makes the state consistent after each event.
    template <class Update> CF_INLINE bool run(Update update) {
        for (;; ++happened) {
            u32 first;
            if (!poll() || !find_first(first)) return false;
            if (first == agenda.pending) break;
            const u32 event = u32(queue[first].event);
            if (happened == CASCADE_LIMIT) return fail(FaultKind::EndlessEvents, event, CASCADE_LIMIT);
            if (!has(event, EARLY_VALUES)) model::evaluate(event, x, time, random, queue[first].values);
            model::assign(event, x, time, queue[first].values);
            remove(first);
            if (!update()) return false;
        }
        agenda.due = infinity();
        for (u32 place = 0; place < agenda.pending; ++place) agenda.due = least(agenda.due, queue[place].due);
        return true;
    }
};

}  // namespace cf
