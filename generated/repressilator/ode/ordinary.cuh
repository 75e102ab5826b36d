// Step control for the layouts that step many runs side by side, each in a lane.
//
// Lanes control only ordinary steps: adaptive steps of a model without delays, algebraic rules or fast reactions, in which
// nothing rare happens. For any other step a lane only makes the attempt, and control.cuh plans and finishes it.
// Whether a step is ordinary depends on the run alone, so results do not depend on the runs in other lanes.
//
// A layout calls `plan`, makes the attempt, and calls `is_ordinary_error` and then `judge`. After an accepted step it
// takes the measures, writes the rows for which `passes_row` holds, updates the tolerances and the state, and calls
// `complete`. Before `judge`, it must also check the domain (domain.cuh) and look for state-dependent jumps (jumps.cuh),
// or give up the step.
#pragma once
#include "ode/measuring.cuh"
#include "ode/progress.cuh"
#include "ode/pulse_map.cuh"
#include "ode/step_size.cuh"

namespace cf {

struct OrdinaryStep {
    double h_asked;  // the step size before it was cut to end at a stop
    double h, until;
    bool reaches_stop;

    // Chooses the step's size. Returns false if the step is not ordinary.
    CF_INLINE bool plan(const Job& job, const Run& run, const StepControl& solver) {
        const double stop = integration_end(job, solver);
        h_asked = capped_step_size(job, solver);
        const double mapped = model::FORCINGS > 0 ? mapped_step_size(job, solver.time, h_asked) : h_asked;
        if (mapped > 0) h_asked = mapped;
        reaches_stop = !ends_before(stop, solver.time, h_asked);
        until = reaches_stop ? stop : solver.time + h_asked;
        h = until - solver.time;
        const bool passes_horizon = model::FORCINGS > 0 && mapped == 0 && until > run.horizon;
        return has_ordinary_plan(job, solver) && !passes_horizon;
    }

    // Whether the step's size is ordinary, and no check of the run's progress is due.
    CF_INLINE bool has_ordinary_plan(const Job& job, const StepControl& solver) const {
        const bool is_too_short = h_asked < solver.time * TIME_ROUNDING || h * MIN_STEP_FACTOR < MIN_STEP_SIZE;
        const bool is_check_due = solver.steps >= job.max_work || (solver.steps + 1) % STEPS_PER_PROGRESS_CHECK == 0 ||
                                  solver.stall_work > MAX_STALL_WORK;
        return !(is_too_short || is_check_due || solver.unlocked);
    }

    // Whether `judge` can deal with an attempt that has this mean square error.
    static CF_INLINE bool is_ordinary_error(const Run& run, const StepControl& solver, double error) {
        if (error <= 1) return true;
        return error == error && (solver.rejections != 1 || (run.double_rejections + 1) % REJECTIONS_PER_CHECK != 0);
    }

    // Counts the attempt, and chooses the next step's size and method. Returns whether the step is accepted. `allowed`
    // is the result of the checks in domain.cuh, or 1 if the error is too large.
    CF_INLINE bool judge(const Job& job, Run& run, StepControl& solver, double error, double allowed, double stiffness,
                         bool all_at_ceiling) const {
        return judge(job, run, solver, error, step_factor(error, solver.implicit), allowed, stiffness, all_at_ceiling);
    }

    // The same, for a caller that already has the error's `step_factor`.
    CF_INLINE bool judge(const Job& job, Run& run, StepControl& solver, double error, double factor, double allowed,
                         double stiffness, bool all_at_ceiling) const {
        const bool accepted = adapt_step_size(solver, h_asked, h, error, factor, allowed);
        if (solver.rejections == 2 && error > 1 && counts_double_rejections(job, all_at_ceiling)) {
            ++run.double_rejections;
        }
        ++solver.steps;
        vote_on_method(job, run, solver, accepted, allowed, stiffness);
        return accepted;
    }

    CF_INLINE bool passes_row(const StepControl& solver) const {
        return solver.phase == Phase::Stepping && cf::passes_row(solver, until, next_stop_time(solver));
    }

    // Moves the time to the end of the accepted step, unless its last row has ended the run. The run may be left
    // Stopped, for `handle_stop`.
    CF_INLINE void complete(StepControl& solver) const {
        if (solver.phase != Phase::Stepping) return;
        solver.stall_work = 0;
        solver.early_steps -= solver.early_steps > 0;
        solver.time = reaches_stop ? next_stop_time(solver) : until;
        if (reaches_stop) solver.needs_review = false;
        if (reaches_stop || solver.needs_review) solver.phase = Phase::Stopped;
    }
};

}  // namespace cf
