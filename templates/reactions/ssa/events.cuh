// When a stochastic run's events happen.
#pragma once
#include "ssa/step.cuh"

namespace cf {

template <class X> CF_COLD bool refresh_state(X x, Range window) { return refresh_all(x, window); }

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
            const bool was = run.agenda.triggered[event];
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
    Pending* queue = queue_of(job, record_of(job, run));
    const Random random{job.key, cursor.number, run.event_draws};
    Instant<X> instant{run.agenda, queue, job.queue_length, x, cursor.time, random, run.fault};
    if (!instant.run([&] { return refresh_state(x, cursor.time), true; })) return false;
    stirred |= instant.happened > 0;
    return (!stirred && cursor.time < run.flip) || find_flip(job, run, cursor, x);
}

}  // namespace cf
