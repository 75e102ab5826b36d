// When a stochastic run's events happen.
#pragma once
#include "network/search.cuh"
#include "ssa/step.cuh"

namespace cf {

template <class X> CF_COLD bool refresh_state(X x, Range window) { return refresh_all(x, window); }

// Sets run.flip to the first time at which a trigger changes if the state does not.
template <class X> CF_INLINE bool find_flip(const Job& job, Run& run, const Cursor& cursor, X x) {
    u32 restless = 0;
    const auto unchanged = [&](auto time) {
        for (u32 event = 0; event != model::EVENTS; ++event) {
            if (!has(event, TIMED_TRIGGER) || stays(model::trigger(event, x, time), run.agenda.triggered[event])) continue;
            restless = event;
            return false;
        }
        return true;
    };
    run.flip = next_change(cursor.time, end_time(job), unchanged);
    return run.flip == run.flip || fail(run, cursor, FaultKind::UndecidedTrigger, restless);
}

// A run's state as events see it.
template <class X> struct EventState {
    X x;
    Control* control;

    CF_INLINE real& operator[](u32 slot) const { return x[slot]; }
    // Rounds to whole molecules, and tells the host if that changes the value.
    CF_INLINE void set_count(u32 slot, double count) const {
        x[slot] = real(whole(count));
        if (is_fractional(count) && atomic_load(&control->rounded_by_event) < slot) atomic_max(&control->rounded_by_event, slot);
    }
};

// Lets everything happen that is due now. `stirred` says that the state has changed what
// triggers read since the last call.
template <class X> CF_INLINE bool run_events(const Job& job, Run& run, Cursor& cursor, X x, bool stirred) {
    Pending* queue = queue_of(job, record_of(job, run));
    const Random random{job.key, cursor.number, run.event_draws};
    EventState<X> state{x, job.control};
    Instant<EventState<X>> instant{run.agenda, queue, job.queue_length, state, cursor.time, random, run.fault, !stirred};
    if (!instant.run([&] { return refresh_state(x, cursor.time), true; })) return false;
    stirred |= instant.happened > 0;
    return (!stirred && cursor.time < run.flip) || find_flip(job, run, cursor, x);
}

}  // namespace cf
