// How the layout `thread` steps a small model, whose runs lie in registers.
//
// A warp executes all the code that any of its threads needs, and the whole solver is far larger than the instruction cache.
// So a warp takes a batch of steps by one method, in a short loop that finishes only ordinary steps (ordinary.cuh). A run that
// needs the other method or has reached a stop waits, until enough others need the same.
// Waiting changes no result, so a run does not depend on the others in its warp.
#pragma once
#include "common/warp.cuh"
#include "ode/control.cuh"
#include "ode/ordinary.cuh"
#include "ode/stops.cuh"

namespace cf {

// With more slots than this, runs do not stay in registers and the loops would only take longer to compile.
constexpr u32 MAX_SLOTS_IN_WARP_STEPS = 64;
constexpr bool HAS_WARP_STEPS =
    !HAS_FIXED_STEPS && !model::HAS_DELAYS && model::SLOW_FACTOR_SLOT >= SLOTS && SLOTS <= MAX_SLOTS_IN_WARP_STEPS;

// An attempt in which something rare has happened. It waits in memory for `finish_step`.
struct UnusualStep {
    Attempt attempt;
    StepPlan plan;
    double error;

    // Copies what `finish_step` reads of an attempt, besides its start.
    CF_INLINE void keep(const Attempt& made, const StepPlan& its_plan, double its_error) {
        CF_EACH(i) {
            attempt.x1[i] = made.x1[i];
            attempt.dxdt1[i] = made.dxdt1[i];
            attempt.k[7][i] = made.k[7][i];
            unroll<0, 4>([&](auto term) CF_LAMBDA { attempt.step.dense[term.value][i] = made.step.dense[term.value][i]; });
            // `is_too_slow` estimates the stiffness from these.
            if constexpr (model::METHOD == Method::RungeKutta) attempt.k[1][i] = made.k[1][i], attempt.k[2][i] = made.k[2][i];
        }
        if constexpr (model::METHOD == Method::Switching) attempt.stiffness = made.stiffness;
        plan = its_plan;
        error = its_error;
    }

    CF_COLD void finish(const Job& job, Run& run, Solver& solver, bool is_first_in_batch) {
        begin_attempt(solver, attempt, plan);
        if (model::STATE_SWITCHES > 0 && attempt.unlocked) follow_switches(attempt.x1, attempt.time_at(1), true);
        finish_step(job, run, run.record, solver, attempt, plan, error, is_first_in_batch);
    }
};

// Whether an accurate attempt crosses no jump, and is easy to measure. If so, it is added to the measures.
CF_INLINE bool is_smooth(const Job& job, Run& run, Solver& solver, Attempt& attempt, double until) {
    if constexpr (model::HAS_STATE_JUMPS) {
        CF_ALL(i) attempt.step.undershoot[i] = attempt.undershoot(i, job.rtol, solver.abs_tol);
        // Passing a copy to a function that is not inlined lets the attempt stay in registers.
        const Step copy = attempt.step;
        if (find_jump(run.events, copy, until, run.recent_cuts) <= until) return false;
    }
    return measure_easy_step(job, solver, attempt);
}

// Gives members the values that they must have already. The compiler then leaves out the code and the registers for them.
template <bool IMPLICIT> CF_INLINE void restate_constants(StepControl& solver) {
    solver.implicit = IMPLICIT;
    if constexpr (model::STATE_SWITCHES == 0) solver.unlocked = false;
    if constexpr (model::EVENTS + TIME_SWITCHES == 0) solver.jump_time = infinity();
    if constexpr (model::EVENTS == 0 && !HAS_CHANGES) solver.event_time = infinity();
}

// As `take_step`, for a run that uses this method. If the step is not ordinary, returns false and leaves it in `unusual`.
template <bool IMPLICIT>
CF_INLINE bool take_ordinary_step(const Job& job, Run& run, u32 record, Solver& solver, bool is_first_in_batch,
                                  UnusualStep& unusual) {
    StepPlan plan{};
    if (!plan_step(job, run, solver, is_first_in_batch, plan)) return true;
    Attempt attempt;
    begin_attempt(solver, attempt, plan);
    const double error = attempt_adaptive_step<IMPLICIT>(job, solver, attempt, plan);
    const OrdinaryStep step{plan.h_asked, plan.h, plan.until, false};
    bool is_ordinary = step.has_ordinary_plan(job, solver) && step.is_ordinary_error(run, solver, error);
    double allowed = 1;
    if (is_ordinary && error <= 1) {
        // In some models most steps need these checks. `finish_step` may repeat them, which does no harm.
        allowed = check_domain(job, attempt, solver.abs_tol, run.domain);
        is_ordinary = allowed < 1 || is_smooth(job, run, solver, attempt, plan.until);
    }
    if (!is_ordinary) return unusual.keep(attempt, plan, error), false;
    if (error <= 1 && allowed == 1 && step.passes_row(solver)) {
        do {
            write_next_row(job, run, record, solver, attempt.state_at(solver.row_time, job.rtol, solver.abs_tol));
        } while (step.passes_row(solver));
        if (solver.phase != Phase::Stepping) return true;
    }
    if (step.judge(job, run, solver, error, allowed, attempt.stiffness, solver.abs_tol.all_at_ceiling)) {
        if constexpr (model::CONDITIONS > 0) run.recent_cuts = 0;
        move_to_step_end(job, run, solver, attempt, plan, plan.until, is_first_in_batch);
    }
    return true;
}

// Takes the rest of a run's batch, of which it has taken `steps` steps, or as much as is ordinary and by this method. Returns
// false if the last step is left in `unusual`.
template <bool IMPLICIT>
CF_INLINE bool take_batch(const Job& job, Run& run, u32 record, Solver& solver, u32& steps, UnusualStep& unusual) {
    restate_constants<IMPLICIT>(solver);
    CF_ROLLED do {
        if (!take_ordinary_step<IMPLICIT>(job, run, record, solver, steps++ == 0, unusual)) return false;
    } while (steps != STEPS_PER_BATCH && solver.phase == Phase::Stepping && solver.implicit == IMPLICIT);
    return true;
}

CF_INLINE u32 lanes_with(bool holds) { return count_ones(__ballot_sync(ALL_LANES, holds)); }

// Counts the batches that runs miss while they wait for some work, summed over those runs. The work is due once that has
// cost as much as the work will cost the `others`, which must then wait for about COST batches each.
template <u32 COST> struct MissedBatches {
    u32 count = 0;

    CF_INLINE bool is_due(u32 waiting, u32 others) {
        count += waiting;
        const bool due = waiting > 0 && count >= COST * others;
        if (due) count = 0;
        return due;
    }
};
constexpr u32 COST_OF_STOPS = 3, COST_OF_OTHER_METHOD = 2;

// Whether the warp's next batch is implicit. It takes the method of most runs, unless the others have waited long enough.
CF_INLINE bool chooses_implicit(const StepControl& solver, MissedBatches<COST_OF_OTHER_METHOD>& missed) {
    if constexpr (model::METHOD != Method::Switching) return model::METHOD == Method::Rosenbrock;
    const bool is_stepping = solver.phase == Phase::Stepping;
    const u32 implicits = lanes_with(is_stepping && solver.implicit), explicits = lanes_with(is_stepping) - implicits;
    return (implicits > explicits) != missed.is_due(least(implicits, explicits), greatest(implicits, explicits));
}

// Advances the records of a warp until the launch ends. `steps` and `keep_going` are as for `take_batch` and `advance_record`.
template <class KeepGoing>
CF_INLINE void advance_warp(const Job& job, Run& run, u32 record, Solver& solver, u32& steps, KeepGoing keep_going) {
    UnusualStep unusual;
    Solver copy;  // passing it to the functions that are not inlined lets `solver` stay in registers
    MissedBatches<COST_OF_STOPS> at_stops;
    MissedBatches<COST_OF_OTHER_METHOD> by_method;
    do {
        const bool is_stopped = solver.phase == Phase::Free || solver.phase == Phase::Stopped;
        if (at_stops.is_due(lanes_with(is_stopped), lanes_with(solver.phase == Phase::Stepping)) && is_stopped) {
            copy = solver;
            handle_stop(job, run, copy, nullptr);
            solver = copy;
            steps = 0;
        }
        const bool is_implicit = chooses_implicit(solver, by_method);
        const bool takes_part = solver.phase == Phase::Stepping && solver.implicit == is_implicit;
        const bool is_done = !takes_part || (is_implicit ? take_batch<true>(job, run, record, solver, steps, unusual)
                                                         : take_batch<false>(job, run, record, solver, steps, unusual));
        // The vote brings the threads together, so that they finish their unusual steps at once.
        if (__any_sync(ALL_LANES, !is_done) && !is_done) {
            copy = solver;
            unusual.finish(job, run, copy, steps == 1);
            solver = copy;
        }
        steps %= STEPS_PER_BATCH;
    } while (keep_going(solver.phase != Phase::Idle));
}

}  // namespace cf
