// Everything outside the fast loop of firings: starting and ending runs, output rows, events and faults.
#pragma once
#include "ssa/events.cuh"
#include "ssa/measuring.cuh"
#include "ssa/window.cuh"
#include "ssa/work.cuh"

namespace cf {

// Chooses the time window over which time-dependent propensities are bounded for thinning, and interrupts the run at
// its end. `rate_over(slot)` bounds a propensity over `cursor.window`.
template <class Rate> CF_INLINE void choose_window(const Job& job, Run& run, Cursor& cursor, Rate rate_over) {
    const double end = end_time(job), widest = least(MAX_WINDOW_GROWTH * run.window_width, 2 * end);
    const double until = fit_window(cursor.window, cursor.time, widest, end, [&]() CF_LAMBDA {
        team::Sum sum;
        bool maybe_negative = false;
        team::share(model::FIRST_BOUND, SLOTS, [&](u32 slot) CF_LAMBDA {
            const Range rate = rate_over(slot);
            if (!is_steady(rate, job.epsilon)) sum.add(slot - model::FIRST_BOUND, rate.hi - rate.lo);
            maybe_negative |= rate.lo < 0;
        });
        return Looseness{sum.total(), team::any(maybe_negative)};
    });
    team::once([&]() CF_LAMBDA {
        run.window_width = until - cursor.time;
        run.interrupt_time = least(run.interrupt_time, until);
    });
}

// Fails the run if any member of the team has found a `bad` slot, which is otherwise SLOTS. Returns false if it does.
template <class X> CF_INLINE bool report_bad_count(Run& run, const Cursor& cursor, X x, u32 bad) {
    const u32 slot = team::minimum(bad);
    if (slot == SLOTS) return true;
    return team::ask_once([&]() CF_LAMBDA { return fail(run, cursor, FaultKind::BadCount, slot, x[slot]); });
}

template <class X> CF_INLINE bool check_counts(Run& run, const Cursor& cursor, X x) {
    u32 bad = SLOTS;
    team::share(1, model::COUNTS + 1, [&](u32 slot) CF_LAMBDA {
        if (!in_range(high_bits(x[slot]))) bad = least(bad, slot);
    });
    return report_bad_count(run, cursor, x, bad);
}

// Prepares a stopped run for the fast loop: executes events, bounds the propensities and validates the state. Returns
// false after a fault. Each method defines this.
template <class X> CF_COLD bool prepare(const Job& job, Run& run, Cursor& cursor, X x);

// Validates the counts and executes events, which is how each method's `prepare` begins. Returns false after a fault.
template <class X> CF_INLINE bool settle_events(const Job& job, Run& run, Cursor& cursor, X x) {
    if (!check_counts(run, cursor, x)) return false;
    if constexpr (model::EVENTS > 0 || HAS_CHANGES) {
        const bool state_changed = cursor.status == Status::Start || cursor.status == Status::Fired;
        const auto execute = [&]() CF_LAMBDA { return run_events(job, run, cursor, x, state_changed); };
        if (!team::ask_once(execute) || !check_counts(run, cursor, x)) return false;
    }
    team::once([&]() CF_LAMBDA { run.interrupt_time = least(run.events.next_due, run.trigger_time); });
    return true;
}

template <class X> CF_COLD void start(const Job& job, Run& run, X x) {
    team::share(0, SLOTS, [&](u32 slot) CF_LAMBDA {
        x[slot] = slot == ONE;
#ifdef CF_REJECTION
        if (slot <= model::COUNTS) x[slot] = real(whole(model::INITIAL_COUNTS[slot]));
#endif
    });
    team::once([&]() CF_LAMBDA {
        run.trigger_time = run.window_width = infinity();
        run.time_at_pace_check = 0;
        run.draws_at_pace_check = run.unfired = run.event_draws = 0;
        run.row = 0;
#ifdef CF_LEAPS
        run.leaps.taken = run.leaps.firings = run.leaps.draws = 0;
#endif
        run.growth_check = FIRST_GROWTH_CHECK;
        run.growth = {};
        reset(run.events);
        const Random random{job.key, run.id.number, run.event_draws};
        const u32 rounded = model::initialise(x, inputs_of(job, run.id), random);
        if (rounded) atomic_max(&job.control->rounded, rounded);
        refresh_state(x, 0.0);
    });
}

// Moves a run that has just started to its saved state. Returns false after a fault.
template <class X> CF_INLINE bool continue_from_state(const Job& job, Run& run, Cursor& cursor, X x) {
    cursor.time = start_time(job);
    return team::ask_once([&]() CF_LAMBDA {
        run.time_at_pace_check = run.growth.time = cursor.time;
        if (!load_state(job, record_of(job, run), run.id, x, run.events, run.fault)) return false;
        return refresh_state(x, cursor.time), true;
    });
}

template <class X> CF_INLINE bool write_counts(const Job& job, Run& run, const Cursor& cursor, X x, u32 row) {
#ifdef CF_MEASURES
    if constexpr (measures::MEASURES > 0) return write_measures(job, run, cursor, x), true;
#endif
    const RowWriter writer = row_of(job, record_of(job, run), run.id, row);
    u32 bad = SLOTS;
    team::share(0, job.column_count, [&](u32 i) CF_LAMBDA {
        const Column column = job.columns[i];
#ifdef CF_OBSERVABLES
        if (column.source >= SLOTS) {
#ifdef CF_REJECTION
            return writer.put(i, column, model::column(column.source - SLOTS, x, time_of_row(job, cursor, row)));
#else
            return writer.put(i, column, model::observe(column.source - SLOTS, x, time_of_row(job, cursor, row)));
#endif
        }
#endif
        const real count = x[column.source];
        if (!writer.sums) writer.cells[i] = count;
        else if (count == 0) return;
        else if (real(u64(count)) == count) tally_count(writer.sums + column.cell, u64(count));
        else bad = least(bad, column.source);
    });
    return report_bad_count(run, cursor, x, bad);
}

CF_INLINE bool precedes_interrupt(const Run& run, double row_time) {
    return row_time < run.interrupt_time && row_precedes_event(row_time, run.events.next_due);
}

CF_INLINE void finish(const Job& job, const Run& run, const Cursor& cursor) {
#ifdef CF_LEAPS
    add_firings(job, run.leaps.firings);
    atomic_add(&job.control->steps, run.leaps.taken + cursor.draws - run.unfired);
#endif
    finish_run(job, cursor.draws - run.unfired);
}

#ifdef CF_MEASURES
// Writes the remaining rows of a run that `stop-when` has ended, and frees its record. Returns false after a fault.
template <class X> CF_INLINE bool end_early(const Job& job, Run& run, Cursor& cursor, X x) {
    if (cursor.totals[measures::ENDED_AT] == measures::UNRESOLVED) {
        return team::ask_once([&]() CF_LAMBDA { return fail(run, cursor, FaultKind::UnresolvedMeasure, 0); });
    }
    if (!check_counts(run, cursor, x)) return false;
    for (u32 row = run.row; row < job.rows; ++row) {
        if (!write_counts(job, run, cursor, x, row)) return false;
    }
    team::once([&]() CF_LAMBDA { finish(job, run, cursor); });
    cursor.status = Status::Start;
    return true;
}
#endif

// Handles whatever stopped a run, and leaves its record Running or Idle. Returns false after a fault.
template <class X> CF_INLINE bool try_handle_stop(const Job& job, Run& run, Cursor& cursor, X x) {
    constexpr u32 MAX_ROWS_PER_STOP = 64;
    bool ready = false;
#ifdef CF_LEAPS
    if (cursor.status == Status::LeapCheck) {
        Cursor copy = cursor;
        try_leaps(job, run, run.leaps, copy, x);
        cursor = copy;
    }
#endif
    const bool is_check_due = cursor.status != Status::Start && work_of(run, cursor) >= next_check(job, run);
    if (is_check_due && !team::ask_once([&]() CF_LAMBDA { return check_work(job, run, cursor.time, x); })) return false;
    if (LEAPS && cursor.status == Status::Running) return true;
    if (cursor.status == Status::Rejected) team::once([&]() CF_LAMBDA { ++run.unfired; });
#ifdef CF_MEASURES
    const bool is_over = cursor.status != Status::Start && !measure_arrival(job, run, cursor, x);
    if (is_over && !end_early(job, run, cursor, x)) return false;
#endif
    if (cursor.status == Status::ReachedStop) {
        u32 row = run.row;
        const u32 last = least(row + MAX_ROWS_PER_STOP, job.rows);
        for (; row < last && job.times[row] <= cursor.next && precedes_interrupt(run, job.times[row]); ++row) {
            if (!write_counts(job, run, cursor, x, row)) return false;
        }
        team::once([&]() CF_LAMBDA { run.row = row; });
        if (row == job.rows) {
            if constexpr (SAVES_STATE) {
                team::once([&]() CF_LAMBDA { save_state(job, record_of(job, run), run.id, x, run.events); });
            }
            team::once([&]() CF_LAMBDA { finish(job, run, cursor); });
            cursor.status = Status::Start;
        } else if (cursor.next < run.interrupt_time || precedes_interrupt(run, job.times[row])) {
            ready = true;
        } else {
            // Waiting times are memoryless, so the run can discard this draw and restart from the interrupt time.
            cursor.time = run.interrupt_time;
            if (!is_leap_check(cursor.draws)) {
                ++cursor.draws;
                team::once([&]() CF_LAMBDA { ++run.unfired; });
            }
        }
    }
    if (cursor.status == Status::Start) {
        const bool taken = team::ask_once([&]() CF_LAMBDA { return take_run(job, run.id); });
        cursor = {0, 0, 0, 0.0, 0, run.id.number, taken ? Status::Start : Status::Idle};
        if (!taken) return true;
        start(job, run, x);
        if constexpr (CONTINUES) {
            if (!continue_from_state(job, run, cursor, x)) return false;
        }
    }
    if (!ready) {
        // Passing a copy to a function that is not inlined lets the caller's cursor stay in registers.
        Cursor copy = cursor;
        const bool valid = prepare(job, run, copy, x);
        cursor = copy;
        if (!valid) return false;
        measure_departure(job, cursor, x);
    }
    const double row_time = job.times[run.row];
    cursor.stop = precedes_interrupt(run, row_time) ? row_time : run.interrupt_time;
    if (!LEAPS && cursor.draws + CHECK_MARGIN >= next_check(job, run)) {
        // Near a work check, allow one firing at a time. Unless `ready`, the next firing's time is not known yet, so a
        // stop at 0 makes the next step compute it without firing.
        cursor.stop = ready ? least(cursor.stop, just_after(cursor.next)) : 0;
    }
    heed_end(cursor);
    cursor.status = Status::Running;
    return true;
}

template <class X> CF_INLINE void handle_stop(const Job& job, Run& run, Cursor& cursor, X x) {
    while (!try_handle_stop(job, run, cursor, x)) {
        team::once([&]() CF_LAMBDA { report_fault(job, run.id, run.fault); });
        cursor.status = Status::Start;
    }
}

// Loads the record of worker number `entry` at the start of a launch.
template <class X> CF_INLINE Run& resume(const Job& job, u32 entry, Cursor& cursor, X x) {
    Run& run = static_cast<Run*>(job.records)[record_of(job, entry)];
    cursor = job.waiting ? run.cursor : Cursor{0, 0, 0, 0.0, 0, 0, Status::Start};
    if (job.waiting) team::share(0, SLOTS, [&](u32 slot) CF_LAMBDA { x[slot] = run.slots[slot]; });
    return run;
}

// Saves a run in its record at the end of a launch. If the run is cancelled or too fast to finish, the record is freed
// instead.
template <class X> CF_INLINE void suspend(const Job& job, Run& run, Cursor& cursor, X x) {
    if (cursor.status != Status::Running) return;
    team::share(0, SLOTS, [&](u32 slot) CF_LAMBDA { run.slots[slot] = x[slot]; });
    if (team::rank() != 0) return;
    if (is_cancelled(job, run.id) || !check_pace(job, run, cursor, x)) {
        if (!runs_are_left(job)) return;
        cursor.status = Status::Start;
    }
    run.cursor = cursor;
    if (cursor.status == Status::Start) list_suspended(job, record_of(job, run), 0);
    else list_suspended(job, record_of(job, run), cursor.time, run.id);
}

}  // namespace cf
