// Any step of one run: attempts it, accepts or rejects it, and writes the output rows that it passes.
// Rows are interpolated from the dense output and never shorten a step, so they do not change the solution.
#pragma once
#include "ode/echoes.cuh"
#include "ode/firings.cuh"
#include "ode/layers.cuh"
#include "ode/measuring.cuh"
#include "ode/progress.cuh"
#include "ode/pulse_map.cuh"
#include "ode/step_size.cuh"
#ifdef CF_SENSITIVITIES
#include "ode/sensitivity/steps.cuh"
#endif

namespace cf {

// Euler's method divides the run into this many steps if no step size is given.
constexpr u32 EULER_STEPS = 10000;
constexpr bool HAS_FIXED_STEPS = model::METHOD == Method::Euler || N == 0;
// Steps are taken in batches. Occasional work is done only in a batch's first step, so that the threads of a warp do it
// together. The CPU uses the same batches, and therefore takes the same steps.
constexpr u32 MAX_BATCHED_VARIABLES = 100;  // in a model with forcings, where a batch shares one search for pulses
constexpr u32 STEPS_PER_BATCH = CF_IN_REGISTERS || (model::FORCINGS > 0 && N <= MAX_BATCHED_VARIABLES) ? 8 : 1;

// The size of the next step, before it is cut to end at `stop`. Returns 0 if the step must wait for the next batch.
CF_INLINE double choose_step_size(const Job& job, Run& run, const Solver& solver, double stop, bool is_first_in_batch) {
    const double end = end_time(job);
    if constexpr (N == 0) return infinity();
    if constexpr (model::METHOD == Method::Euler) {
        // Steps end at whole multiples of the step size, so that rounding errors do not accumulate.
        constexpr double GRID_TOLERANCE = 1e-6;  // in steps: a time this near a multiple counts as on it
        const double fixed = job.step > 0 ? job.step : end / EULER_STEPS;
        return greatest((floor(solver.time / fixed + GRID_TOLERANCE) + 1) * fixed - solver.time,
                        solver.time * TIME_ROUNDING);
    }
    double h = capped_step_size(job, solver);
    // A step is no longer than the shortest delay, unless that delay is below this fraction of the run.
    constexpr double NEGLIGIBLE_DELAY = 1e-5;
    if constexpr (model::HAS_DELAYS) h = least(h, greatest(run.history.shortest_delay, end * NEGLIGIBLE_DELAY));
    if constexpr (model::FORCINGS > 0) {
        if (const double mapped = mapped_step_size(job, solver.time, h); mapped > 0) return mapped;
        if (!is_first_in_batch && least(solver.time + h, stop) > run.horizon) return 0;
        if (is_first_in_batch && least(solver.time + (STEPS_PER_BATCH + 1) * h / 2, stop) > run.horizon) {
            // The search looks this many steps ahead, or as far as the widest cell of pulse_map.cuh if that is further.
            constexpr double STEPS_AHEAD = 32;
            constexpr double STEP_MARGIN = 1.001;  // so that rounding does not make the next step look longer than `h`
            // Passing copies to a function that is not inlined lets `solver` stay in registers.
            const State x = solver.x;
            const AbsoluteTolerances abs_tol = solver.abs_tol;
            Vector dxdt;
            CF_ALL(i) dxdt[i] = solver.dxdt[i];
            const double furthest = greatest(STEPS_AHEAD * h, end / (1u << COARSEST_LEVEL));
            const double lookahead = least(furthest, greatest(2 * run.horizon_distance, h));
            run.horizon =
                find_horizon(job, x, dxdt, abs_tol, solver.time, h * STEP_MARGIN, least(solver.time + lookahead, stop));
            run.horizon_distance = run.horizon - solver.time;
        }
        if (run.horizon > solver.time) h = least(h, run.horizon - solver.time);
    }
    return h;
}

struct StepPlan {
    double h_asked;  // the step size before it was cut to end at a stop
    double h, until;
    bool is_subresolution;  // whether the step is too short to change the time
};

// Stops the run at `time`, for `handle_stop`.
CF_INLINE void stop_at(StepControl& solver, double time) {
    solver.time = time;
    solver.phase = Phase::Stopped;
}

// Plans the next step. Returns false if there is none to take now, as the run has Stopped or waits for the next batch.
CF_INLINE bool plan_step(const Job& job, Run& run, Solver& solver, bool is_first_in_batch, StepPlan& plan) {
    const double stop = integration_end(job, solver);
    if (!(solver.time < stop)) return stop_at(solver, next_stop_time(solver)), false;
    plan.h_asked = choose_step_size(job, run, solver, stop, is_first_in_batch);
    const bool ends_early = ends_before(stop, solver.time, plan.h_asked);
    plan.is_subresolution = ends_early && plan.h_asked < solver.time * TIME_ROUNDING;
    plan.until = ends_early ? solver.time + plan.h_asked : stop;
    plan.h = plan.is_subresolution ? plan.h_asked : plan.until - solver.time;
    return model::FORCINGS == 0 || plan.h_asked != 0;
}

CF_INLINE bool needs_dense_output(const Solver& solver, const StepPlan& plan) {
    return model::HAS_DELAYS || model::HAS_STATE_JUMPS || MEASURES_STEPS || solver.row_time <= plan.until ||
           plan.is_subresolution;
}

// Gives an attempt its start and its size.
CF_INLINE void begin_attempt(const Solver& solver, Attempt& attempt, const StepPlan& plan) {
    Step& step = attempt.step;
    step.start = solver.time;
    step.h = plan.h;
    step.x0 = solver.x;
    for (u32 slot = N; slot != SLOTS; ++slot) attempt.x1[slot] = solver.x[slot];
    attempt.x1.history = solver.x.history;
    attempt.unlocked = solver.unlocked;
    attempt.is_time_frozen = false;
    CF_WITH_TANGENTS(attempt.tape.start(solver.x);)
}

// Attempts the planned step by an adaptive method, and returns its mean square error.
template <bool IMPLICIT>
CF_INLINE double attempt_adaptive_step(const Job& job, const Solver& solver, Attempt& attempt, const StepPlan& plan) {
    if constexpr (IMPLICIT) {
        attempt.matrix.set_tolerances(solver.x, job.rtol, solver.abs_tol);
        attempt.rosenbrock(solver.dxdt, needs_dense_output(solver, plan));
    } else {
        attempt.dormand_prince(solver.dxdt);
    }
    return attempt.mean_square_error<!IMPLICIT && model::METHOD == Method::Switching>(job.rtol, solver.abs_tol);
}

// The same by the run's own method.
CF_INLINE double attempt_step(const Job& job, Run& run, const Solver& solver, Attempt& attempt, const StepPlan& plan) {
    begin_attempt(solver, attempt, plan);
    if constexpr (model::HAS_DELAYS) run.history.shortest_delay = infinity();

#ifdef CF_COPIES
    if constexpr (team::IS_USED) {
        const bool is_implicit = takes_implicit_steps(solver);
        team::attempt_state(attempt, solver.dxdt, is_implicit, needs_dense_output(solver, plan));
        return model::METHOD == Method::Switching && !is_implicit ? attempt.mean_square_error<true>(job.rtol, solver.abs_tol)
                                                                  : attempt.mean_square_error<false>(job.rtol, solver.abs_tol);
    }
#endif
    if constexpr (HAS_FIXED_STEPS) {
        attempt.euler(solver.dxdt);
        return attempt.mean_square_error<false>(job.rtol, solver.abs_tol);
    } else if (takes_implicit_steps(solver)) {
        return attempt_adaptive_step<true>(job, solver, attempt, plan);
    } else {
        return attempt_adaptive_step<false>(job, solver, attempt, plan);
    }
}

// Counts an attempt, chooses the next step's size and method, and returns whether the attempt is accepted.
CF_INLINE bool judge_attempt(const Job& job, Run& run, Solver& solver, Attempt& attempt, const StepPlan& plan,
                             double error) {
    const double allowed = !HAS_FIXED_STEPS && error <= 1 ? check_domain(job, attempt, solver.abs_tol, run.domain) : 1;
    const double factor = step_factor(error, solver.implicit);
    const bool accepted = adapt_step_size(solver, plan.h_asked, plan.h, error, factor, allowed);
    if (solver.rejections == 2 && error > 1 && counts_double_rejections(job, solver.abs_tol.all_at_ceiling)) {
        count_double_rejection(job, run, solver, attempt);
    }
    // A branch of a `piecewise` may be undefined beyond its threshold, where a locked switch still evaluates it. So
    // after a NaN, the switches follow the solution within the step.
    if constexpr (model::STATE_SWITCHES > 0) solver.unlocked |= error != error;
    if (plan.is_subresolution) solver.stall_work += error == error ? 1 : STALL_WORK_OF_NAN;

    if (!count_step(job, run, solver, attempt, error)) return false;
    // No step is accepted if it starts from a state that violates the algebraic rules, so the run stops to solve them
    // again.
    if (model::ALGEBRAIC > 0 && solver.rejections == MAX_COUNTED_REJECTIONS && !plan.is_subresolution) {
        solver.needs_review = true;
        solver.phase = Phase::Stopped;
    }
    vote_on_method(job, run, solver, accepted, allowed, attempt.stiffness);
    return check_history(job, run, solver) && accepted;
}

// Ends the accepted step at `jump`, where a trigger or a switch changes.
CF_INLINE void cut_step(const Job& job, Run& run, Solver& solver, Attempt& attempt, double jump) {
    const Step& step = attempt.step;
    double fraction = step.fraction(jump);
    // In a very short step, the solution moves by more than its tolerance between neighbouring floating-point times.
    if (step.h * job.rtol < jump * TIME_ROUNDING && jump > step.start) {
        fraction = least(fraction,
                         find_subresolution_jump(run.events, step, jump, step.fraction(just_before(jump)), fraction));
    }
    step.interpolate(solver.x, fraction);
    CF_WITH_TANGENTS(cut_tangents(solver, attempt, fraction);)
    if constexpr (model::STATE_SWITCHES > 0) {
        // Passing copies to a function that is not inlined lets `solver` stay in registers.
        State x = solver.x;
        const AbsoluteTolerances abs_tol = solver.abs_tol;
        fit_layers(step, jump, x, run.crossing_times, abs_tol, job.rtol);
        if (any_layer(x) && model::METHOD == Method::Switching) solver.implicit = true;
        solver.x = x;
    }
}

// Advances the run by the whole of an accepted step, to the time `until`. It is left Stopped if it has reached a stop.
CF_INLINE void move_to_step_end(const Job& job, const Run& run, Solver& solver, const Attempt& attempt, const StepPlan& plan,
                                double until, bool is_first_in_batch) {
    if (!plan.is_subresolution) solver.stall_work = 0;
    if ((is_first_in_batch || solver.early_steps > 0) && !solver.abs_tol.all_at_ceiling) {
        solver.early_steps -= solver.early_steps > 0;
        solver.abs_tol.update_after_step(job, attempt.step.x0, attempt.x1, plan.h,
                                         solver.time - run.stopped_at + run.uncounted_time, run.tolerance_floor);
    }
    CF_UNROLLED(i) {
        solver.x[i] = attempt.x1[i];
        solver.dxdt[i] = attempt.dxdt1[i];
    }
    CF_WITH_TANGENTS(accept_tangents(solver);)
    if (until < integration_end(job, solver)) {
        solver.time = until;
        if (solver.needs_review) solver.phase = Phase::Stopped;
        return;
    }
    solver.needs_review = false;
    stop_at(solver, next_stop_time(solver));
}

// Judges an attempt that had this mean square error. If it is accepted, locates events in it, writes its rows and
// advances the run, which is left Stopped if it has reached an event, a switch or its end.
CF_INLINE void finish_step(const Job& job, Run& run, u32 record, Solver& solver, Attempt& attempt, const StepPlan& plan,
                           double error, bool is_first_in_batch) {
    CF_WITH_TANGENTS(if (!attempt_tangents(job, solver, attempt, needs_dense_output(solver, plan), error)) return;)
    Step& step = attempt.step;
    Watch watch = Watch::All;
    if constexpr (model::HAS_DELAYS) {
        CF_ALL(i) step.undershoot[i] = attempt.undershoot(i, job.rtol, solver.abs_tol);
        if (model::CONDITIONS > 0 && !HAS_FIXED_STEPS && !plan.is_subresolution && is_finite(error)) {
            watch = aim_at_condition(job, run, solver, step, plan.until, error <= 1);
        }
    }
    if (!judge_attempt(job, run, solver, attempt, plan, error) || watch == Watch::Nothing) return;
    const double stop = integration_end(job, solver);
    double next_stop = next_stop_time(solver), until = plan.until;
    if constexpr (!model::HAS_DELAYS && (model::HAS_STATE_JUMPS || MEASURES_FIRINGS)) {
        CF_ALL(i) step.undershoot[i] = attempt.undershoot(i, job.rtol, solver.abs_tol);
    }
    if (plan.is_subresolution) {
        if constexpr (model::HAS_STATE_JUMPS) {
            if (const double fraction = find_subresolution_jump(run.events, step, solver.time, 0, 1); fraction <= 1) {
                step.interpolate(solver.x, fraction);
                CF_WITH_TANGENTS(cut_tangents(solver, attempt, fraction);)
                solver.stall_work += STALL_WORK_OF_SWITCH;
                solver.phase = Phase::Stopped;
                return;
            }
        }
        // Subresolution steps accumulate until they change the time. The last step then represents the whole sum.
        until = least(solver.time + (run.uncounted_time + step.h), stop);
        run.uncounted_time += step.h - (until - solver.time);
        step.h = until - solver.time;
    }
    // Evaluating a delay for a trigger or an output row must not affect the next step size.
    const double shortest_delay = model::HAS_DELAYS ? run.history.shortest_delay : 0;
    double jump = infinity();
    if (until > solver.time) {
        if constexpr (model::HAS_DELAYS) run.history.add(step);
        if constexpr (model::HAS_STATE_JUMPS) jump = first_jump_within(run.events, step, until, run.recent_cuts, watch);
    }
    next_stop = least(next_stop, jump);
    if (!fire_within(job, run, record, solver, attempt, least(until, jump))) return;
    if (!measure_step(job, solver, attempt, least(until, jump), !plan.is_subresolution && jump > until)) return;

    while (passes_row(solver, until, next_stop) && until > solver.time) {
        const State x = attempt.state_at(solver.row_time, job.rtol, solver.abs_tol);
        CF_WITH_TANGENTS(write_tangents(job, record, solver, x, solver.row_time, step.fraction(solver.row_time));)
        write_next_row(job, run, record, solver, x);
        if (solver.phase != Phase::Stepping) return;
    }
    if constexpr (model::HAS_DELAYS) run.history.shortest_delay = shortest_delay;
    if (model::HAS_STATE_JUMPS && jump <= until) {
        solver.stall_work = jump < debounce_end(solver.time)
                                ? solver.stall_work + (model::STATE_SWITCHES > 0 ? STALL_WORK_OF_SWITCH : 0)
                                : 0;
        cut_step(job, run, solver, attempt, jump);
        solver.needs_review = false;
        return stop_at(solver, next_stop);
    }
    move_to_step_end(job, run, solver, attempt, plan, until, is_first_in_batch);
}

CF_INLINE void take_step(const Job& job, Run& run, u32 record, Solver& solver, Attempt& attempt,
                         bool is_first_in_batch) {
    StepPlan plan{};
    if (!plan_step(job, run, solver, is_first_in_batch, plan)) return;
    const double error = attempt_step(job, run, solver, attempt, plan);
    finish_step(job, run, record, solver, attempt, plan, error, is_first_in_batch);
}

}  // namespace cf
