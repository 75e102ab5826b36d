// A run's state, its rows and its faults.
#pragma once
#include "network/job.cuh"
#include "ode/domain.cuh"
#include "ode/history.cuh"
#include "ode/jumps.cuh"

namespace cf {

enum class Stage : u32 { Free, Stepping, Stopped, Idle };

// The part of a run that every step needs.
struct Core {
    Point x;
    Vector slope;
    Tolerances absolute;
    double time;
    double width;        // to try next
    double flip;         // the next time at which a trigger or a switch changes with time alone
    double due;          // of the first pending event
    double row_time;     // of the next row
    u64 steps;           // attempted steps, accepted or not
    Ticket ticket;
    u32 row;
    u32 stalled;         // a measure of the work done since the time last moved on
    u32 votes;           // for changing between explicit and implicit steps
    u32 since_change;
    u8 early_steps;      // left of the first few after a stop, which each show how steeply the unknowns rise
    u8 rejections;       // in a row, up to 3
    bool implicit;
    bool unlocked;       // whether switches follow the solution within a step, as after a step that gave NaN
    bool under_review;   // whether the run must stop to review its tolerances or solve its algebraic rules again
    Stage stage;
};

// What is left of a run between launches, besides its core.
struct Run {
    Agenda agenda;
    History history;
    u64 draws;
    u64 cut_lately;  // see find_jump
    double stopped_at;       // the time of the last stop, other than for a review
    double lag;              // time that has passed in steps too short to change Core::time
    double horizon;          // up to which no step can pass over a smooth pulse
    double horizon_reach;    // how far ahead that lay when it was found
    double tolerance_floor;  // the least provisional absolute tolerance; see tolerances.cuh
    DomainRecord domain;
    // Measures of a run's progress, which few steps need. See progress.cuh.
    double time_at_pace, time_at_setbacks;
    u32 slow_paces, setbacks;
    u32 least_implicit_steps;  // see choose_method
    u32 record;
};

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

}  // namespace cf
