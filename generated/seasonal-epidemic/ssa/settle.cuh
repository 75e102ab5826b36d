// All that happens outside the fast loop: starting and ending runs, rows, events and faults.
#pragma once
#include "ssa/events.cuh"
#include "ssa/work.cuh"

namespace cf {

// Chooses the window over which time-dependent rates are bounded. A wide one wastes draws and a
// narrow one ends soon; both stop the run, so the width aims at one wasted draw a window.
template <class X> CF_INLINE double choose_window(const Job& job, Run& run, Cursor& cursor, X x) {
    const double end = end_time(job);
    for (double width = least(4 * run.window_width, 2 * end);; width /= 2) {
        const double until = greatest(cursor.time + width, just_after(cursor.time));
        cursor.window = {cursor.time, just_before(until)};
        double slack = 0;
        bool maybe_negative = false;
        for (u32 slot = model::FIRST_BOUND; slot < SLOTS; ++slot) {
            const Range rate = model::timed_rate(slot, x, cursor.window);
            if (!is_steady(rate, job.epsilon)) slack += rate.hi - rate.lo;
            maybe_negative |= rate.lo < 0;
        }
        // Where a rate may turn negative, windows are short enough for that to be seen.
        const bool good = slack * width <= 2 && !(maybe_negative && width > end / 4096);
        if (good || is_point(cursor.window)) {
            run.window_width = until - cursor.time;
            return until;
        }
    }
}

template <class X> CF_INLINE bool check_counts(Run& run, const Cursor& cursor, X x) {
    for (u32 slot = 1; slot <= model::COUNTS; ++slot) {
        if (!in_range(magnitude(x[slot]))) return fail(run, cursor, FaultKind::BadCount, slot, x[slot]);
    }
    return true;
}

// Brings a stopped run to where the fast loop can go on. False means a fault.
template <class X> CF_COLD bool prepare(const Job& job, Run& run, Cursor& cursor, X x) {
    if (!check_counts(run, cursor, x)) return false;
    if constexpr (model::EVENTS > 0) {
        const bool stirred = cursor.why == Stop::Start || cursor.why == Stop::Fired;
        if (!run_events(job, run, cursor, x, stirred) || !check_counts(run, cursor, x)) return false;
    }
    run.alarm = least(run.agenda.due, run.flip);
    if constexpr (model::FIRST_BOUND < SLOTS) {
        run.alarm = least(run.alarm, choose_window(job, run, cursor, x));
        refresh_state(x, cursor.window);
    }
    u32 channel;
    double propensity;
    return find_busiest(x, cursor.time, channel, propensity) ||
           fail(run, cursor, FaultKind::BadPropensity, channel, propensity);
}

template <class X> CF_COLD void start(const Job& job, Run& run, X x) {
    run.flip = run.window_width = infinity();
    run.marked_time = 0;
    run.marked_draws = run.unfired = run.event_draws = 0;
    run.row = 0;
#ifdef CF_LEAPS
    run.leaps.taken = run.leaps.firings = run.leaps.draws = 0;
#endif
    run.growth_check = FIRST_GROWTH_CHECK;
    run.growth = {};
    reset(run.agenda);
    for (u32 slot = 0; slot < SLOTS; ++slot) x[slot] = slot == ONE;
    const Random random{job.key, run.ticket.number, run.event_draws};
    if (const u32 slot = model::initialise(x, inputs_of(job, run.ticket), random)) atomic_max(&job.control->rounded, slot);
    refresh_state(x, 0.0);
}

template <class X> CF_INLINE bool write_counts(const Job& job, Run& run, const Cursor& cursor, X x, u32 row) {
    const Row place = row_of(job, record_of(job, run), run.ticket, row);
    for (u32 i = 0; i < job.column_count; ++i) {
        const Column column = job.columns[i];
#ifdef CF_OBSERVABLES
        if (column.source >= SLOTS) {
            place.put(i, column, model::observe(column.source - SLOTS, x, job.times[row]));
            continue;
        }
#endif
        const real count = x[column.source];
        if (!place.sums) place.cells[i] = count;
        else if (count == 0) continue;
        else if (real(u64(count)) == count) tally_count(place.sums + column.cell, u64(count));
        else return fail(run, cursor, FaultKind::BadCount, column.source, count);
    }
    return true;
}

CF_INLINE bool precedes_alarm(const Run& run, double row_time) {
    return row_time < run.alarm && precedes(row_time, run.agenda.due);
}

// Deals with whatever stopped a run. Afterwards its record is Running or Idle, unless this returns
// false for a fault.
template <class X> CF_INLINE bool try_settle(const Job& job, Run& run, Cursor& cursor, X x) {
    constexpr u32 ROWS_AT_ONCE = 64;
    bool ready = false;
#ifdef CF_LEAPS
    if (cursor.why == Stop::Review) {
        Cursor copy = cursor;
        review(job, run, run.leaps, copy, x);
        cursor = copy;
    }
#endif
    const bool is_check_due = cursor.why != Stop::Start && work_of(run, cursor) >= next_check(job, run);
    if (is_check_due && !check_work(job, run, cursor.time, x)) return false;
    if (LEAPS && cursor.why == Stop::Running) return true;
    if (cursor.why == Stop::Rejected) ++run.unfired;
    if (cursor.why == Stop::Waited) {
        u32 row = run.row;
        const u32 last = least(row + ROWS_AT_ONCE, job.rows);
        for (; row < last && job.times[row] <= cursor.next && precedes_alarm(run, job.times[row]); ++row) {
            if (!write_counts(job, run, cursor, x, row)) return false;
        }
        run.row = row;
        if (row == job.rows) {
#ifdef CF_LEAPS
            add_firings(job, run.leaps.firings);
            atomic_add(&job.control->steps, run.leaps.taken + cursor.draws - run.unfired);
#endif
            finish_run(job, cursor.draws - run.unfired);
            cursor.why = Stop::Start;
        } else if (cursor.next < run.alarm || precedes_alarm(run, job.times[row])) {
            ready = true;
        } else {
            // Waiting times have no memory, so the run may start afresh from the alarm.
            cursor.time = run.alarm;
            if (!is_review(cursor.draws)) {
                ++cursor.draws;
                ++run.unfired;
            }
        }
    }
    if (cursor.why == Stop::Start) {
        Ticket ticket{};
        const bool taken = take_run(job, ticket);
        cursor = {0, 0, 0, 0.0, 0, ticket.number, taken ? Stop::Start : Stop::Idle};
        if (!taken) return true;
        run.ticket = ticket;
        start(job, run, x);
    }
    if (!ready) {
        // A copy, so that the caller's cursor need not leave its registers.
        Cursor copy = cursor;
        const bool sound = prepare(job, run, copy, x);
        cursor = copy;
        if (!sound) return false;
    }
    const double row_time = job.times[run.row];
    cursor.stop = precedes_alarm(run, row_time) ? row_time : run.alarm;
    if (!LEAPS && cursor.draws + CHECK_MARGIN >= next_check(job, run)) {
        // One firing at a time. Unless `ready`, its time is not known until the next step has stopped short of it.
        cursor.stop = ready ? least(cursor.stop, just_after(cursor.next)) : 0;
    }
    cursor.why = Stop::Running;
    return true;
}

template <class X> CF_INLINE void settle(const Job& job, Run& run, Cursor& cursor, X x) {
    while (!try_settle(job, run, cursor, x)) {
        report_fault(job, run.ticket, run.fault);
        cursor.why = Stop::Start;
    }
}

// Takes up the entry-th waiting record at the start of a launch.
template <class X> CF_INLINE Run& resume(const Job& job, u32 entry, Cursor& cursor, X x) {
    Run& run = static_cast<Run*>(job.records)[record_of(job, entry)];
    cursor = job.waiting ? run.cursor : Cursor{0, 0, 0, 0.0, 0, 0, Stop::Start};
    if (job.waiting) {
        for (u32 slot = 0; slot < SLOTS; ++slot) x[slot] = run.slots[slot];
    }
    return run;
}

// Puts a run away at the end of a launch, or frees its record if it is not to go on.
template <class X> CF_INLINE void park(const Job& job, Run& run, Cursor& cursor, X x) {
    if (cursor.why != Stop::Running) return;
    if (is_cancelled(job, run.ticket) || !check_pace(job, run, cursor, x)) {
        if (!runs_are_left(job)) return;
        cursor.why = Stop::Start;
    }
    run.cursor = cursor;
    for (u32 slot = 0; slot < SLOTS; ++slot) run.slots[slot] = x[slot];
    if (cursor.why == Stop::Start) list_parked(job, record_of(job, run), 0);
    else list_parked(job, record_of(job, run), cursor.time, run.ticket);
}

}  // namespace cf
