// Handles a run whenever integration stops: at its start, at events and at switches.
#pragma once
#include "network/changes.cuh"
#include "ode/consistency.cuh"
#include "ode/echoes.cuh"
#include "ode/firings.cuh"
#include "ode/layers.cuh"
#include "ode/measuring.cuh"
#ifdef CF_SENSITIVITIES
#include "ode/sensitivity/stops.cuh"
#endif
#ifdef CF_EXPERIMENTS
#include "ode/experiments/runs.cuh"
#endif

namespace cf {

// The first step size after a stop, which changes the solution by about FIRST_CHANGE of its size. Inside a boundary
// layer the change is that fraction of the tolerance instead, because the error control would not notice the solution
// leaving so thin a layer.
CF_INLINE double initial_step_size(const Job& job, const Solver& solver) {
    constexpr double FIRST_CHANGE = 0.01;
    constexpr double MAX_FIRST_STEP = 1e-4;     // as a fraction of the run
    constexpr double MIN_FIRST_STEP = 0x1p-44;  // as a fraction of the time
    double size = 0, speed = 0;
    for (u32 i = 0; i != DIFFERENTIAL; ++i) {
        const double tolerance = solver.abs_tol[i] + job.rtol * abs(solver.x[i]);
        size = max(size, abs(solver.x[i]) / tolerance);
        speed = max(speed, abs(solver.dxdt[i]) / tolerance);
    }
    for (u32 slot = FIRST_STATE_SWITCH; slot != SLOTS; ++slot) {
        if (solver.x[model::FIRST_LAYER + slot - FIRST_STATE_SWITCH] > 0 && is_in_layer(solver.x[slot])) size = 1;
    }
    const double h_max = MAX_FIRST_STEP * end_time(job);
    return greatest(speed > 0 ? least(FIRST_CHANGE * greatest(size, 1.0) / speed, h_max) : h_max,
                    solver.time * MIN_FIRST_STEP);
}

CF_INLINE void start(const Job& job, Run& run, Solver& solver) {
    solver.time = run.time_at_progress_check = run.time_at_rejection_check = start_time(job);
    solver.steps = solver.row = solver.stall_work = solver.method_votes = solver.steps_with_method = 0;
    run.slow_checks = run.double_rejections = run.min_implicit_steps = 0;
    solver.needs_review = false;
    solver.abs_tol.reset(job);
    run.tolerance_floor = AbsoluteTolerances::for_size(job, AbsoluteTolerances::PROVISIONAL_FLOOR);
    solver.row_time = job.times[0];
    solver.implicit = model::METHOD == Method::Rosenbrock;
    run.draws = run.recent_cuts = 0;
    run.domain = {};
    for (u32 which = 0; which != model::STATE_SWITCHES; ++which) run.crossing_times[which] = infinity();
    reset(run.events);
    start_firings(job, run, solver);
    start_measures(job, solver);
    const double* inputs = inputs_of(job, solver.id);
    if constexpr (model::HAS_DELAYS) {
        Step* ring = reinterpret_cast<Step*>(workspace_of(job, run.record, sizeof(Step)));
        run.history = {ring, job.workspace_length, 0, inputs, job.key, solver.id.number, infinity(), false, false, {}};
    }
    solver.x.history = &run.history;
    model::initialise(solver.x, inputs, Random{job.key, solver.id.number, run.draws}, 0.0);
    CF_WITH_TANGENTS(start_tangents(job, run, solver);)
#ifdef CF_EXPERIMENTS
    experiments::leave_equilibrium(job, run, solver);
#endif
    if constexpr (model::NOISE_SLOT < SLOTS) {
        // Wider than the tolerances, because errors accumulate over a run, and stages and rows are less accurate than
        // the ends of steps.
        constexpr double NOISE_IN_TOLERANCES = 30;
        solver.x[model::NOISE_SLOT] = NOISE_IN_TOLERANCES * job.rtol;
        solver.x[model::NOISE_SLOT + 1] = NOISE_IN_TOLERANCES * job.atol;
    }
    solver.phase = Phase::Stopped;
}

// Updates the switches and executes the events that are due, keeping the state consistent and the tolerances in step
// with any assigned values. Then finds the next time at which to stop. Returns false if it has set `fault`.
CF_INLINE bool apply_discontinuities(const Job& job, Run& run, Solver& solver, Attempt* attempt, bool is_start,
                                     bool has_fired, Fault& fault) {
    if (model::HAS_ROUNDING_SWITCHES && !is_start) unlock_fine_roundings(solver.x, solver.time);
    // A fast reaction lags its equilibrium by more than a boundary layer's width, so equilibrating it would leave the
    // layer.
    bool keep_lag = model::HAS_FAST_REACTIONS && any_layer(solver.x);
    State before = solver.x;
    CF_WITH_TANGENTS(Jumps jumps(solver); jumps.pass_switches();)
    const auto update = [&] {
        if (!settle_counts(job, solver, is_start, fault)) return false;
        if constexpr (model::STATE_SWITCHES > 0 && (model::EVENTS > 0 || HAS_CHANGES)) {
            drop_moved_layers(before, solver.x, solver.time, run.crossing_times);
        }
        set_switches(solver.x, solver.time);
        if constexpr (model::ALGEBRAIC > 0) {
            if (!is_start) follow_root(before, solver.x, solver.time, *attempt, solver.abs_tol);
        }
        for (u32 i = 0; i != DIFFERENTIAL; ++i) {
            if (is_start || solver.x[i] != before[i]) solver.abs_tol.note_assigned_value(job, i, solver.x[i]);
        }
        if constexpr (model::SLOW_FACTOR_SLOT < SLOTS) {
            if (!make_consistent(job, solver.x, solver.time, *attempt, solver.abs_tol, keep_lag, fault)) return false;
        }
        for (u32 i = DIFFERENTIAL; i != N; ++i) solver.abs_tol.note_assigned_value(job, i, solver.x[i]);
        before = solver.x;
        is_start = keep_lag = false;
        if constexpr (model::HAS_DELAYS) {
            record_echoes(solver.x, solver.time);
            run.history.add(solver.x, solver.time);
        }
        return true;
    };
    if (!update()) return false;
    if constexpr (model::EVENTS > 0 || HAS_CHANGES) {
        const Random random{job.key, solver.id.number, run.draws};
        EventExecutor<State> executor{
            run.events, queue_of(job, run.record), job.queue_length, solver.x, solver.time, random, fault, !has_fired};
        CF_WITH_TANGENTS(executor.jumps = &jumps;)
        if constexpr (model::EVENTS > 0) {
            if (!changes_come_first(job, executor) && !executor.run(update)) return false;
        }
        if (!make_changes(job, executor, update, &keep_lag)) return false;
    }
    solver.event_time = run.events.next_due;
    solver.jump_time = infinity();
    if constexpr (model::EVENTS + TIME_SWITCHES > 0) {
        u32 culprit = 0;
        solver.jump_time = next_timed_stop(run.events, solver.x, solver.time, end_time(job), culprit);
        if (solver.jump_time != solver.jump_time) {
            return fault = {FaultKind::UndecidedTrigger, culprit, 0, solver.time}, false;
        }
    }
    return true;
}

#ifdef CF_LAYOUT_vector
static CF_COLD void jacobian_diagonal(const State& x, double time, Matrix&, double* diagonal);  // in vector/attempt.cuh
#else
CF_INLINE void jacobian_diagonal(const State& x, double time, Matrix& matrix, double* diagonal) {
    matrix.set_to_jacobian(x, time);
    for (u32 i = 0; i != N; ++i) diagonal[i] = matrix.entries[i];
}
#endif

// Raises the tolerances that rounding errors make too tight to meet.
CF_INLINE void review_tolerances(const Job& job, Solver& solver, Matrix& matrix) {
    constexpr bool HAS_JACOBIAN = N > 0 && (model::METHOD == Method::Switching || model::METHOD == Method::Rosenbrock);
    Vector decay;
    if constexpr (HAS_JACOBIAN) jacobian_diagonal(solver.x, solver.time, matrix, decay);
    for (u32 i = 0; i != N; ++i) decay[i] = HAS_JACOBIAN ? abs(decay[i]) : 0;
    solver.abs_tol.allow_for_rounding(job, solver.x, solver.time, solver.dxdt, decay);
}

// Restarts the integration after a stop, with new derivatives, updated tolerances and, unless it `keeps_step_size`, a
// first step size. Returns false if it has set `fault`.
CF_INLINE bool restart(const Job& job, Run& run, Solver& solver, Attempt* attempt, bool keeps_step_size, Fault& fault) {
    run.history.shortest_delay = infinity();
    model::rates(solver.x, solver.time, solver.dxdt);
    for (u32 i = 0; i != N; ++i) {
        if (!is_finite(solver.x[i])) return fault = {FaultKind::BadValue, i, solver.x[i], solver.time}, false;
    }
    for (u32 i = 0; i != N; ++i) {
        if (!is_finite(solver.dxdt[i])) return fault = {FaultKind::BadRate, i, solver.dxdt[i], solver.time}, false;
    }
    if (solver.needs_review) {
        if constexpr (CF_IN_REGISTERS) {
            Matrix matrix;
            review_tolerances(job, solver, matrix);
        } else {
            review_tolerances(job, solver, attempt->matrix);
        }
    } else if (!keeps_step_size) {
        solver.h = initial_step_size(job, solver);
        run.stopped_at = solver.time;
        constexpr u8 EARLY_STEPS = 3;  // see Solver::early_steps
        solver.early_steps = EARLY_STEPS;
    }
    run.tolerance_floor = solver.abs_tol.restart(job, solver.x, solver.dxdt, run.tolerance_floor);
    if constexpr (model::ALGEBRAIC > 0) run.domain.root = attempt->matrix.factorise_algebraic(solver.x, solver.time);
    run.uncounted_time = 0;
    run.horizon = solver.time;
    run.horizon_distance = infinity();
    solver.rejections = 0;
    solver.unlocked = solver.needs_review = false;
    return true;
}

// Starts a new run in a Free record, or takes a Stopped run past its stop. `attempt` is working memory, and may be null
// for a small model without algebraic rules or fast reactions.
static CF_COLD void handle_stop(const Job& job, Run& run, Solver& solver, Attempt* attempt) {
    const bool is_start = solver.phase == Phase::Free;
    if (is_start) {
#ifndef CF_EXPERIMENTS  // there the kernel has taken the run already, and `job` describes it
        if (!take_run_for_copies(job, solver.id)) return void(solver.phase = Phase::Idle);
#endif
        start(job, run, solver);
    }
    // ptxas 13.0 miscompiles a value that is unset on one path and loaded on another, so `fault` starts as zeros.
    Fault fault{};
    if constexpr (CONTINUES) {
        if (is_start && !load_state(job, run.record, solver.id, solver.x, run.events, fault)) return fail(job, solver, fault);
    }
    const Cut cut = take_cut(run);
    const bool passed =
        !measure_arrival(solver) ||
        ((cut == Cut::Quiet || apply_discontinuities(job, run, solver, attempt, is_start, cut == Cut::Watched, fault)) &&
         restart(job, run, solver, attempt, cut != Cut::None && !any_layer(solver.x), fault));
    if (!check_history(job, run, solver)) return;
    if (!passed) return fail(job, solver, fault);
    solver.phase = Phase::Stepping;
    measure_departure(solver);
    while (solver.phase == Phase::Stepping && solver.row_time <= solver.time &&
           (has_ended(solver) || row_precedes_event(solver.row_time, solver.event_time))) {
        CF_WITH_TANGENTS(write_tangents(job, run.record, solver, solver.x, solver.row_time, 0);)
        write_next_row(job, run, run.record, solver, solver.x);
    }
    CF_WITH_TANGENTS(pass_switches_at_start(run, solver);)
}

}  // namespace cf
