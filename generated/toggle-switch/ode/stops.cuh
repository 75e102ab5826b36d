// What happens to a run between stretches of integration: its start, events and switches.
#pragma once
#include "ode/balance.cuh"
#include "ode/layers.cuh"
#include "ode/run.cuh"

namespace cf {

// A first step small enough for the solution to change by about a hundredth. In a boundary layer it
// changes by a hundredth of its tolerance, because the error control cannot see it leave so thin a layer.
CF_INLINE double first_width(const Job& job, const Core& core) {
    double size = 0, speed = 0;
    for (u32 i = 0; i != DIFFERENTIAL; ++i) {
        const double tolerance = core.absolute[i] + job.rtol * abs(core.x[i]);
        size = max(size, abs(core.x[i]) / tolerance);
        speed = max(speed, abs(core.slope[i]) / tolerance);
    }
    for (u32 slot = FIRST_STATE_SWITCH; slot != SLOTS; ++slot) {
        if (core.x[model::FIRST_LAYER + slot - FIRST_STATE_SWITCH] > 0 && is_in_layer(core.x[slot])) size = 1;
    }
    const double cautious = 1e-4 * end_time(job);
    return greatest(speed > 0 ? least(0.01 * greatest(size, 1.0) / speed, cautious) : cautious, core.time * 0x1p-44);
}

CF_INLINE void start(const Job& job, Run& run, Core& core) {
    core.time = run.time_at_pace = run.time_at_setbacks = 0;
    core.steps = core.row = core.stalled = core.votes = core.since_change = 0;
    run.slow_paces = run.setbacks = run.least_implicit_steps = 0;
    core.under_review = false;
    core.absolute.reset(job);
    run.tolerance_floor = Tolerances::for_size(job, Tolerances::PROVISIONAL_FLOOR);
    core.row_time = job.times[0];
    core.implicit = model::METHOD == Method::Rosenbrock;
    run.draws = run.cut_lately = 0;
    run.domain = {};
    reset(run.agenda);
    const double* inputs = inputs_of(job, core.ticket);
    if constexpr (model::DELAYS) {
        Step* ring = reinterpret_cast<Step*>(workspace_of(job, run.record, sizeof(Step)));
        run.history = {ring, job.workspace_length, 0, inputs, job.key, core.ticket.number, infinity(), false, false};
    }
    core.x.history = &run.history;
    model::initialise(core.x, inputs, Random{job.key, core.ticket.number, run.draws}, 0.0);
    if constexpr (model::NOISE < SLOTS) {
        // Errors build up over a run, and stages and rows are less accurate than the ends of steps.
        constexpr double NOISE_IN_TOLERANCES = 30;
        core.x[model::NOISE] = NOISE_IN_TOLERANCES * job.rtol;
        core.x[model::NOISE + 1] = NOISE_IN_TOLERANCES * job.atol;
    }
    core.stage = Stage::Stopped;
}

// Lets all happen that is due at the run's time, and gives the unknowns that this sets their
// tolerances. False means `fault`.
CF_INLINE bool pass_instant(const Job& job, Run& run, Core& core, Attempt* attempt, bool is_start, Fault& fault) {
    if (model::ANY_ROUNDS && !is_start) unlock_fine_roundings(core.x, core.time);
    // A fast reaction lags behind its equilibrium by more than a boundary layer is wide.
    bool keep_lag = model::FAST && any_layer(core.x);
    Point before = core.x;
    const auto update = [&] {
        set_switches(core.x, core.time);
        if constexpr (model::ALGEBRAIC > 0) {
            if (!is_start) follow_root(before, core.x, core.time, *attempt, core.absolute);
        }
        for (u32 i = 0; i != DIFFERENTIAL; ++i) {
            if (is_start || core.x[i] != before[i]) core.absolute.measure(job, i, core.x[i]);
        }
        if constexpr (model::SLOW < SLOTS) {
            if (!balance(job, core.x, core.time, *attempt, core.absolute, keep_lag, fault)) return false;
        }
        for (u32 i = DIFFERENTIAL; i != N; ++i) core.absolute.measure(job, i, core.x[i]);
        before = core.x;
        is_start = keep_lag = false;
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
    if constexpr (model::EVENTS + TIME_SWITCHES > 0) {
        u32 culprit = 0;
        core.flip = next_timed_jump(run.agenda, core.x, core.time, end_time(job), culprit);
        if (core.flip != core.flip) return fault = {FaultKind::UndecidedTrigger, culprit, 0, core.time}, false;
    }
    return true;
}

// Raises the tolerances that rounding errors make too tight to meet.
CF_INLINE void review_tolerances(const Job& job, Core& core, Matrix& matrix) {
    constexpr bool HAS_JACOBIAN = N > 0 && (model::METHOD == Method::Switching || model::METHOD == Method::Rosenbrock);
    if constexpr (HAS_JACOBIAN) matrix.set_to_jacobian(core.x, core.time);
    Vector decay;
    for (u32 i = 0; i != N; ++i) decay[i] = HAS_JACOBIAN ? abs(matrix.entries[i]) : 0;
    core.absolute.allow_for_rounding(job, core.x, core.time, core.slope, decay);
}

// Restarts the integration after a stop: the derivatives, the first step size and the tolerances. Returns false if it has set `fault`.
CF_INLINE bool restart(const Job& job, Run& run, Core& core, Attempt* attempt, Fault& fault) {
    run.history.shortest_delay = infinity();
    model::rates(core.x, core.time, core.slope);
    for (u32 i = 0; i != N; ++i) {
        if (!is_finite(core.x[i])) return fault = {FaultKind::BadValue, i, core.x[i], core.time}, false;
    }
    for (u32 i = 0; i != N; ++i) {
        if (!is_finite(core.slope[i])) return fault = {FaultKind::BadRate, i, core.slope[i], core.time}, false;
    }
    if (!core.under_review) {
        core.width = first_width(job, core);
        run.stopped_at = core.time;
        core.early_steps = 3;
    } else if constexpr (CF_IN_REGISTERS) {
        Matrix matrix;
        review_tolerances(job, core, matrix);
    } else {
        review_tolerances(job, core, attempt->matrix);
    }
    run.tolerance_floor = core.absolute.restart(job, core.x, core.slope, run.tolerance_floor);
    if constexpr (model::ALGEBRAIC > 0) run.domain.root = attempt->matrix.factorise_algebraic(core.x, core.time);
    run.lag = 0;
    run.horizon = core.time;
    run.horizon_reach = infinity();
    core.rejections = 0;
    core.unlocked = core.under_review = false;
    return true;
}

// Takes a run that is Free or Stopped a stage further. `attempt` is needed only to find a balance.
static CF_COLD void settle(const Job& job, Run& run, Core& core, Attempt* attempt) {
    const bool is_start = core.stage == Stage::Free;
    if (is_start) {
        if (take_run(job, core.ticket)) start(job, run, core);
        else return void(core.stage = Stage::Idle);
    }
    // ptxas 13.0 miscompiles a value that is unset on one path and loaded on another, so `fault` starts as zeros.
    Fault fault{};
    const bool passed = pass_instant(job, run, core, attempt, is_start, fault) && restart(job, run, core, attempt, fault);
    if (!check_history(job, run, core)) return;
    if (!passed) return fail(job, core, fault);
    core.stage = Stage::Stepping;
    while (core.stage == Stage::Stepping && core.row_time <= core.time && precedes(core.row_time, core.due)) {
        write_next_row(job, run, run.record, core, core.x);
    }
}

}  // namespace cf
