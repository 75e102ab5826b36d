// A run, and what happens to it between stretches of integration: its start, events and faults.
#pragma once
#include "network/job.cuh"
#include "ode/history.cuh"
#include "ode/jumps.cuh"
#include "ode/methods.cuh"

namespace cf {

enum class Stage : u32 { Free, Stepping, Stopped, Idle };

// The part of a run that every step needs.
struct Core {
    Point x;
    Vector slope;
    double time;
    double width;        // to try next
    double flip;         // the next time at which a trigger or a switch changes with time alone
    double due;          // of the first pending event
    double row_time;     // of the next row
    double marked_time;  // with `steps`, measures the run's pace
    Ticket ticket;
    u32 row, steps;
    u32 forced;          // steps in a row too short to shorten
    u32 votes;           // for changing between explicit and implicit steps
    u32 since_change;
    bool implicit, rejected;
    Stage stage;
};

// What is left of a run between launches, besides its core.
struct Run {
    Agenda agenda;
    History history;
    u64 draws;
    u64 cut_lately;  // see find_jump
    u32 record;
};

CF_INLINE double atol_of(const Job& job, const Point& x) {
    if constexpr (model::SHRINKAGE < SLOTS) return job.atol * x[model::SHRINKAGE];
    else return job.atol;
}

CF_INLINE void fail(const Job& job, Core& core, Fault fault) {
    const Ticket ticket = core.ticket;
    report_fault(job, ticket, fault);
    core.stage = Stage::Free;
}

// Returns false after a fault.
CF_INLINE bool check_history(const Job& job, const Run& run, Core& core) {
    if (!model::DELAYS || !(run.history.too_old || run.history.in_future)) return true;
    const FaultKind kind = run.history.in_future ? FaultKind::NegativeDelay : FaultKind::WorkspaceFull;
    fail(job, core, {kind, 0, double(job.workspace_length), core.time});
    return false;
}

// Writes the next row from `x`, and ends the run if that was the last.
CF_INLINE void write_next_row(const Job& job, const Run& run, u32 record, Core& core, const Point& x) {
    write_row<const Point&>(job, record, core.ticket, core.row, x);
    if (!check_history(job, run, core)) return;
    if (++core.row < job.rows) {
        core.row_time = job.times[core.row];
    } else {
        finish_run(job);
        core.stage = Stage::Free;
    }
}

// With slow processes held still, brings fast reactions to equilibrium and solves the algebraic
// rules, by implicit Euler steps that lengthen until they are steps of Newton's method.
[[maybe_unused]] static CF_COLD bool balance(const Job& job, Point& x, double time, Attempt& attempt, Fault& fault) {
    constexpr u32 LENGTHENING = 110, MOST = 400;
    double* change = attempt.k[0];
    u32 unsettled = 0;
    x[model::SLOW] = 0;
    for (u32 round = 0; round < MOST; ++round) {
        attempt.matrix.factorise(x, time, 1e13 * power(0.8, double(least(round, LENGTHENING))));
        model::rates(x, time, change);
        attempt.matrix.solve(change);
        bool settled = true;
        for (u32 i = 0; i != N; ++i) {
            x[i] -= change[i];
            if (abs(change[i]) <= 1e-3 * greatest(job.rtol, 1e-9) * abs(x[i]) + atol_of(job, x) * model::SIZES[i]) continue;
            settled = false;
            unsettled = i;
        }
        if (settled && (round >= LENGTHENING || !model::FAST)) return x[model::SLOW] = 1, true;
    }
    fault = {FaultKind::NoBalance, unsettled, x[unsettled], time};
    return false;
}

// A first step small enough for the solution to change by about a hundredth.
CF_INLINE double first_width(const Job& job, const Core& core) {
    double size = 0, speed = 0;
    for (u32 i = 0; i != DIFFERENTIAL; ++i) {
        const double tolerance = atol_of(job, core.x) * model::SIZES[i] + job.rtol * abs(core.x[i]);
        size = max(size, abs(core.x[i]) / tolerance);
        speed = max(speed, abs(core.slope[i]) / tolerance);
    }
    const double cautious = 1e-4 * end_time(job);
    return greatest(speed > 0 ? least(0.01 * greatest(size, 1.0) / speed, cautious) : cautious, core.time * 0x1p-44);
}

CF_INLINE void start(const Job& job, Run& run, Core& core) {
    core.time = core.marked_time = 0;
    core.row = core.steps = core.forced = core.votes = core.since_change = 0;
    core.row_time = job.times[0];
    core.implicit = model::METHOD == Method::Rosenbrock;
    run.draws = run.cut_lately = 0;
    reset(run.agenda);
    const double* inputs = inputs_of(job, core.ticket);
    if constexpr (model::DELAYS) {
        Step* ring = reinterpret_cast<Step*>(workspace_of(job, run.record, sizeof(Step)));
        run.history = {ring, job.workspace_length, 0, inputs, job.key, core.ticket.number, infinity(), false, false};
    }
    core.x.history = &run.history;
    model::initialise(core.x, inputs, Random{job.key, core.ticket.number, run.draws}, 0.0);
    core.stage = Stage::Stopped;
}

// Lets all happen that is due at the run's time. False means `fault`.
CF_INLINE bool pass_instant(const Job& job, Run& run, Core& core, Attempt* attempt, Fault& fault) {
    const auto update = [&] {
        set_switches(core.x, core.time);
        if constexpr (model::SLOW < SLOTS) {
            if (!balance(job, core.x, core.time, *attempt, fault)) return false;
        }
        if constexpr (model::DELAYS) run.history.add(core.x, core.time);
        return true;
    };
    if (!update()) return false;
    if constexpr (model::EVENTS > 0) {
        const Random random{job.key, core.ticket.number, run.draws};
        Instant<Point> instant{run.agenda, queue_of(job, run.record), job.queue_length, core.x, core.time, random, fault, true};
        if (!instant.run(update)) return false;
    }
    core.due = run.agenda.due;
    core.flip = infinity();
    if constexpr (model::EVENTS + SWITCHES > 0) {
        u32 culprit = 0;
        core.flip = next_timed_jump(run.agenda, core.x, core.time, end_time(job), culprit);
        if (core.flip != core.flip) return fault = {FaultKind::UndecidedTrigger, culprit, 0, core.time}, false;
    }
    run.history.shortest_delay = infinity();
    model::rates(core.x, core.time, core.slope);
    for (u32 i = 0; i != N; ++i) {
        if (!is_finite(core.x[i])) return fault = {FaultKind::BadValue, i, core.x[i], core.time}, false;
    }
    for (u32 i = 0; i != N; ++i) {
        if (!is_finite(core.slope[i])) return fault = {FaultKind::BadRate, i, core.slope[i], core.time}, false;
    }
    core.width = first_width(job, core);
    core.rejected = false;
    return true;
}

// Takes a run that is Free or Stopped a stage further. `attempt` is needed only to find a balance.
static CF_COLD void settle(const Job& job, Run& run, Core& core, Attempt* attempt) {
    if (core.stage == Stage::Free) {
        if (take_run(job, core.ticket)) start(job, run, core);
        else return void(core.stage = Stage::Idle);
    }
    Fault fault;
    const bool passed = pass_instant(job, run, core, attempt, fault);
    if (!check_history(job, run, core)) return;
    if (!passed) return fail(job, core, fault);
    core.stage = Stage::Stepping;
    while (core.stage == Stage::Stepping && core.row_time <= core.time && precedes(core.row_time, core.due)) {
        write_next_row(job, run, run.record, core, core.x);
    }
}

}  // namespace cf
