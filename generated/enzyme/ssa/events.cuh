// Events in a stochastic run.
#pragma once
#include "network/search.cuh"
#include "ssa/run.cuh"

namespace cf {

// Re-evaluates the formulas that `x` caches, and returns whether the run must stop. Each method defines this.
template <class X> CF_COLD bool refresh_state(X x, Range window);

#ifdef CF_REJECTION
// Re-evaluates the parts of triggers that read a slot.
template <class X> CF_COLD void refresh_readers(X x, u32 slot);
#endif

// Sets `run.trigger_time` to the first time at which a trigger changes if no reaction fires. Returns false after a
// fault.
template <class X> CF_INLINE bool find_trigger_time(const Job& job, Run& run, const Cursor& cursor, X x) {
    u32 culprit = 0;
    run.trigger_time = run.events.triggers.next_timed_change(x, cursor.time, end_time(job), culprit,
                                                             [](u32 event) { return has_flag(event, TIMED_TRIGGER); });
    return run.trigger_time == run.trigger_time || fail(run, cursor, FaultKind::UndecidedTrigger, culprit);
}

// The view of a run's state that event assignments write to.
template <class X> struct EventState {
    X x;
    Control* control;

    CF_INLINE real& operator[](u32 slot) const { return x[slot]; }
#ifdef CF_REJECTION
    // A large network refreshes only what reads the slots that assignments have touched, if those are few.
    static constexpr u32 MAX_TOUCHED = 8;
    u32 touched[MAX_TOUCHED] = {}, touched_count = 0;

    CF_INLINE real& operator[](u32 slot) { return touched[touched_count++ % MAX_TOUCHED] = slot, x[slot]; }
    CF_INLINE void refresh(double time) {
        if (touched_count > MAX_TOUCHED) refresh_state(x, time);
        for (u32 i = 0; touched_count <= MAX_TOUCHED && i != touched_count; ++i) refresh_readers(x, touched[i]);
        touched_count = 0;
    }
#else
    CF_INLINE void refresh(double time) { refresh_state(x, time); }
#endif
    // Rounds to whole molecules, and reports to the host if that changes the value.
    CF_INLINE void set_count(u32 slot, double count) {
        (*this)[slot] = real(whole(count));
        if (is_fractional(count) && atomic_load(&control->rounded_by_event) < slot) {
            atomic_max(&control->rounded_by_event, slot);
        }
    }
};

// Executes the events and changes that are due. `state_changed` says that something which a trigger reads may
// have changed since the last call. Returns false after a fault.
template <class X> CF_INLINE bool run_events(const Job& job, Run& run, Cursor& cursor, X x, bool state_changed) {
    PendingEvent* queue = queue_of(job, record_of(job, run));
    const Random random{job.key, cursor.number, run.event_draws};
    EventState<X> state{x, job.control};
    EventExecutor<EventState<X>> executor{
        run.events, queue, job.queue_length, state, cursor.time, random, run.fault, !state_changed};
    const auto update = [&] { return state.refresh(cursor.time), true; };
    if constexpr (model::EVENTS > 0) {
        if (!executor.run(update)) return false;
    }
    if (!make_changes(job, executor, update)) return false;
    if constexpr (model::EVENTS == 0) return true;
    state_changed |= executor.executed > 0;
    return (!state_changed && cursor.time < run.trigger_time) || find_trigger_time(job, run, cursor, x);
}

}  // namespace cf
