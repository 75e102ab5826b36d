// The state of one run, and how it writes rows and reports faults.
#pragma once
#include "network/states.cuh"
#include "ode/copies.cuh"
#include "ode/domain.cuh"
#include "ode/history.cuh"
#include "ode/jumps.cuh"
#ifdef CF_EXPERIMENTS
#include "ode/experiments/job.cuh"
#endif

namespace cf {

enum class Phase : u32 {
    Free,     // the record is ready for a new run
    Stepping,
    Stopped,  // at the start, an event, a switch or a review; see stops.cuh
    Idle,     // no runs are left for this record
};

constexpr int MAX_COUNTED_REJECTIONS = 3;

// The scalars that every step of a run uses.
struct StepControl {
    double time;
    double h;           // the step size to try next
    double jump_time;   // the next time at which a trigger or a switch changes with time alone
    double event_time;  // when the earliest pending event is due
    double row_time;    // the time of the next output row
    u64 steps;          // attempted steps, accepted or not
    RunId id;
    u32 row;            // the index of the next output row
    u32 stall_work;     // work done since the time last advanced; see progress.cuh
    u32 method_votes;   // for changing between explicit and implicit steps; see choose_method
    u32 steps_with_method;
    u8 early_steps;     // counts down the first steps after a stop, which all update the tolerances
    u8 rejections;      // rejected steps in a row, up to MAX_COUNTED_REJECTIONS
    bool implicit;
    bool unlocked;      // whether switches follow the solution within a step, as after a step that gave NaN
    bool needs_review;  // whether the run must stop to review its tolerances or solve its algebraic rules again
    Phase phase;
#ifdef CF_MEASURES
    measures::Totals totals;
#endif
};

// The part of a run's state that every step uses. Small models keep it in registers.
struct Solver : StepControl {
    State x;
    Vector dxdt;
    AbsoluteTolerances abs_tol;
    CF_WITH_TANGENTS(Group groups[GROUPS];)
#if defined(CF_SENSITIVITIES) && defined(CF_EXPERIMENTS)
    u32 group_count;
#endif
};

// The groups that a run uses. Each experiment of a fitting problem has only as many as its own parameters fill.
#if defined(CF_SENSITIVITIES) && defined(CF_EXPERIMENTS)
struct UsedGroups {
    Group *first, *last;
    CF_INLINE Group* begin() const { return first; }
    CF_INLINE Group* end() const { return last; }
};
CF_INLINE u32 group_count(const Solver& solver) { return solver.group_count; }
CF_INLINE UsedGroups used_groups(Solver& solver) { return {solver.groups, solver.groups + solver.group_count}; }
#elif defined(CF_SENSITIVITIES)
CF_INLINE u32 group_count(const Solver&) { return GROUPS; }
CF_INLINE auto& used_groups(Solver& solver) { return solver.groups; }
#endif

// The part of a run's state that is seldom used, and stays in global memory.
struct Run {
    EventQueue events;
    History history;
    u64 draws;                // the position in the random stream for events and initial values
    u64 recent_cuts;          // see find_jump
    double stopped_at;        // the time of the last stop, other than for a review
    double uncounted_time;    // time that has passed in steps too short to change Solver::time
    double horizon;           // the time up to which no step can miss a smooth pulse; see pulses.cuh
    double horizon_distance;  // how far ahead the horizon was when it was found
    double tolerance_floor;   // the smallest provisional absolute tolerance; see tolerances.cuh
    double crossing_times[greatest(model::STATE_SWITCHES, 1u)];  // when each switch last changed, or infinity
    DomainState domain;
    // For detecting runs that would never end; see progress.cuh.
    double time_at_progress_check, time_at_rejection_check;
    u32 slow_checks, double_rejections;
    u32 min_implicit_steps;  // see choose_method
    u32 record;
#ifdef CF_HYBRID
    Firings firings;
#endif
#ifdef CF_EXPERIMENTS
    experiments::Assignment assignment;
#endif
    CF_WITH_TANGENTS(bool is_new;)  // whether the first stop is still to come
};

// As `take_run`, for all copies of a run together.
CF_INLINE bool take_run_for_copies(const Job& job, RunId& id) {
    const bool is_taken = from_copy(0, is_first_copy() && take_run(job, id));
    if (COPIES > 1 && is_taken) id = {from_copy(0, id.index), from_copy(0, id.set), from_copy(0, id.number)};
    return is_taken;
}

CF_INLINE void fail(const Job& job, StepControl& solver, Fault fault) {
#ifdef CF_STEADY
    if (job.held_fault) return *job.held_fault = fault, void(solver.phase = Phase::Free);
    if (job.is_clock_held) fault.time = -fault.time;
#endif
    const RunId id = solver.id;
    if (is_first_copy()) report_fault(job, id, fault);
    solver.phase = Phase::Free;
}

// Leaves a record for the next launch, unless it is Idle.
CF_INLINE void suspend(const Job& job, u32 record, StepControl& solver) {
    if (solver.phase == Phase::Idle) return;
    if (solver.phase != Phase::Free && from_copy(0, is_cancelled(job, solver.id))) solver.phase = Phase::Free;
    if (is_first_copy()) list_suspended(job, record, solver.phase == Phase::Free ? 0 : solver.time, solver.id);
}

// Fails the run, and returns false, if a delay was negative or reached back beyond the history buffer.
CF_INLINE bool check_history(const Job& job, const Run& run, StepControl& solver) {
    if (!model::HAS_DELAYS || !(run.history.too_old || run.history.in_future)) return true;
    const FaultKind kind = run.history.in_future ? FaultKind::NegativeDelay : FaultKind::WorkspaceFull;
    fail(job, solver, {kind, 0, double(job.workspace_length), solver.time});
    return false;
}

// All the rows of a run that `stop-when` has ended fall due at that time.
CF_INLINE void bring_row_forward([[maybe_unused]] StepControl& solver) {
#ifdef CF_MEASURES
    if (measures::has_ended(solver.totals)) solver.row_time = least(solver.row_time, solver.totals[measures::ENDED_AT]);
#endif
}

template <class X> CF_INLINE void write_due_row(const Job& job, u32 record, const StepControl& solver, const X& x) {
#ifdef CF_MEASURES
    if constexpr (measures::MEASURES > 0) return measures::write<X>(job, record, solver.id, solver.totals, x, solver.row_time);
#endif
#ifdef CF_EXPERIMENTS
    experiments::write_outputs(job, solver.row, x, solver.row_time);
#else
    write_row<const X&>(job, record, solver.id, solver.row, x, solver.row_time);
#endif
}

// Writes the next row from `x`, and ends the run if that was the last.
template <class X>
CF_INLINE void write_next_row(const Job& job, const Run& run, u32 record, StepControl& solver, const X& x) {
    if (is_first_copy()) write_due_row(job, record, solver, x);
    if (!check_history(job, run, solver)) return;
    if (++solver.row < job.rows) {
        solver.row_time = job.times[solver.row];
        bring_row_forward(solver);
    } else {
#ifdef CF_HYBRID
        add_firings(job, run.firings.fired);
#endif
        if constexpr (SAVES_STATE) save_state(job, record, solver.id, x, run.events);
        if (is_first_copy()) finish_run(job);
        solver.phase = Phase::Free;
    }
}

}  // namespace cf
