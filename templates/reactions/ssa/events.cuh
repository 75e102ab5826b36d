// SBML events: triggers, delays, priorities and persistence.
#pragma once
#include "ssa/step.cuh"

namespace cf {

// This many events at one instant are taken to be setting one another off for ever.
constexpr u32 CASCADE_LIMIT = 100000;

template <class X> CF_COLD void refresh_state(X x, Range window) { refresh_all(x, window); }

CF_INLINE bool has(u64 event, u32 flag) { return model::EVENT_FLAGS[event] & flag; }

CF_INLINE void remove(Run& run, Pending* queue, u32 place) {
    for (--run.pending; place < run.pending; ++place) queue[place] = queue[place + 1];
}

// Queues the events whose triggers have turned true, and drops those that have lapsed.
template <class X> CF_INLINE bool poll(const Job& job, Run& run, Pending* queue, const Cursor& cursor, X x) {
    for (u32 event = 0; event < model::EVENTS; ++event) {
        const bool now = model::trigger(event, x, cursor.time);
        if (now == run.triggered[event]) continue;
        run.triggered[event] = now;
        if (now) {
            const double delay = model::delay(event, x, cursor.time);
            if (!(delay >= 0)) return fail(run, cursor, FaultKind::BadDelay, event, delay);
            if (run.pending == job.queue_length) return fail(run, cursor, FaultKind::QueueFull, event);
            Pending& added = queue[run.pending++];
            added.due = cursor.time + delay;
            added.event = event;
            if (has(event, EARLY_VALUES)) model::evaluate(event, x, cursor.time, added.values);
        } else if (!has(event, PERSISTENT)) {
            for (u32 place = run.pending; place-- > 0;) {
                if (queue[place].event == event) remove(run, queue, place);
            }
        }
    }
    return true;
}

// Finds the due event to happen first, or leaves `first` past the queue's end. The highest
// priority wins, and a tie is settled at random. Events with none come last, as they were queued.
template <class X>
CF_INLINE bool find_first(const Job& job, Run& run, const Pending* queue, Cursor& cursor, X x, u32& first) {
    first = run.pending;
    double highest = 0;
    u32 ties = 0;
    for (u32 place = 0; place < run.pending; ++place) {
        const u32 event = u32(queue[place].event);
        if (queue[place].due > cursor.time) continue;
        if (!has(event, HAS_PRIORITY)) {
            if (first == run.pending) first = place;
            continue;
        }
        const double priority = model::priority(event, x, cursor.time);
        if (priority != priority) return fail(run, cursor, FaultKind::BadPriority, event, priority);
        if (ties == 0 || priority > highest) {
            first = place;
            highest = priority;
            ties = 1;
        } else if (priority == highest) {
            ++run.unfired;
            const RandomBits bits = philox(job.key, cursor.number, PRIORITY_STREAM, cursor.draws++);
            if (high_product(bits.first, u64(++ties)) == 0) first = place;
        }
    }
    return true;
}

// Sets run.flip to the first time at which a trigger changes if the state does not. Stretches of
// time that interval arithmetic shows to be quiet are skipped; others are halved, down to single
// numbers. So a trigger that holds for one instant is found.
template <class X> CF_INLINE bool find_flip(const Job& job, Run& run, const Cursor& cursor, X x) {
    constexpr u32 STEPS = 4096;
    const double end = end_time(job);
    double from = just_after(cursor.time), width = end;
    u32 restless = 0;
    for (u32 step = 0; step < STEPS && from <= end; ++step) {
        const Range stretch{from, least(from + width, end)};
        bool quiet = true;
        for (u32 event = 0; event < model::EVENTS; ++event) {
            if (!has(event, TIMED_TRIGGER)) continue;
            const bool was = run.triggered[event];
            const Truth over = model::trigger(event, x, stretch);
            if (was ? over.always : !over.ever) continue;
            if (model::trigger(event, x, from) != was) return run.flip = from, true;
            quiet = false;
            restless = event;
        }
        if (quiet || is_point(stretch)) {
            from = just_after(stretch.hi);
            width *= 2;
        } else {
            width /= 2;
        }
    }
    // A search that has got somewhere goes on from there, so that launches stay short.
    run.flip = from <= end ? from : infinity();
    if (run.flip - cursor.time > end * 0x1p-30) return true;
    return end == 0 || fail(run, cursor, FaultKind::UndecidedTrigger, restless);
}

// Lets everything happen that is due now. `stirred` says that the state has changed what
// triggers read since the last call.
template <class X> CF_INLINE bool run_events(const Job& job, Run& run, Cursor& cursor, X x, bool stirred) {
    Pending* queue = job.queues + u64(&run - job.records) * job.queue_length;
    for (u32 happened = 0;; ++happened) {
        u32 first;
        if (!poll(job, run, queue, cursor, x) || !find_first(job, run, queue, cursor, x, first)) return false;
        if (first == run.pending) break;
        const u32 event = u32(queue[first].event);
        if (happened == CASCADE_LIMIT) return fail(run, cursor, FaultKind::EndlessEvents, event, CASCADE_LIMIT);
        if (!has(event, EARLY_VALUES)) model::evaluate(event, x, cursor.time, queue[first].values);
        model::assign(event, x, cursor.time, queue[first].values);
        remove(run, queue, first);
        refresh_state(x, cursor.time);
        stirred = true;
    }
    run.due = infinity();
    for (u32 place = 0; place < run.pending; ++place) run.due = least(run.due, queue[place].due);
    return (!stirred && cursor.time < run.flip) || find_flip(job, run, cursor, x);
}

}  // namespace cf
