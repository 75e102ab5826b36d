// Detects runs that cannot continue, or that would never end.
#pragma once
#include "ode/run.cuh"

namespace cf {

// Steps too short to change the time are allowed, to get through a very fast transient, but only up to MAX_STALL_WORK
// at one time. Such a step counts 1. It counts more if it ends in NaN or at a switch, where a shorter step would not
// help.
constexpr u32 MAX_STALL_WORK = 1 << 17, STALL_WORK_OF_NAN = 1 << 10, STALL_WORK_OF_SWITCH = 1 << 5;
constexpr double MIN_STEP_SIZE = 1e-290;

// A run that covers less than MIN_PROGRESS of its length between two progress checks would need 10^12 steps. It may be
// in a fast transient, so it fails only after MAX_SLOW_CHECKS such checks in a row.
constexpr u32 STEPS_PER_PROGRESS_CHECK = 1 << 20, MAX_SLOW_CHECKS = 32;
constexpr double MIN_PROGRESS = 1e-6;

constexpr u32 REJECTIONS_PER_CHECK = 16;

// Whether tolerances below their ceilings, or the model's roundings, may be why steps are rejected twice in a row.
CF_INLINE bool counts_double_rejections(const Job& job, bool all_at_ceiling) {
    return !all_at_ceiling || job.atol < AbsoluteTolerances::DEFAULT_ATOL || model::HAS_ROUNDING_SWITCHES;
}

// Counts a step whose error was too large at the second attempt too. That is rare with smooth rates, and common when
// rounding errors dominate the rates. So the run stops to review its tolerances after REJECTIONS_PER_CHECK of them, and
// whenever their number doubles. A review cannot detect the rounding in `1 - exp(-x)` for tiny `x`. So if double
// rejections are so frequent that the run would never end, the tolerances that fail are also raised directly.
CF_INLINE void count_double_rejection(const Job& job, Run& run, Solver& solver, const Attempt& attempt) {
    constexpr double TOLERANCE_FACTOR = 64;          // by which a failing tolerance is raised
    constexpr double MIN_PROGRESS_PER_CHECK = 1e-5;  // as a fraction of the run
    if (++run.double_rejections % REJECTIONS_PER_CHECK != 0) return;
    if ((run.double_rejections & (run.double_rejections - 1)) == 0) solver.needs_review = true;
    const bool is_too_slow = run.double_rejections > 2 * REJECTIONS_PER_CHECK &&
                             solver.time - run.time_at_rejection_check < end_time(job) * MIN_PROGRESS_PER_CHECK;
    run.time_at_rejection_check = solver.time;
    CF_EACH(i) {
        const double tolerance = attempt.tolerance(i, job.rtol, solver.abs_tol);
        if (is_too_slow && abs(attempt.k[7][i]) > tolerance) {
            solver.abs_tol.raise_for_rounding(job, i, TOLERANCE_FACTOR * tolerance);
        }
    }
}

// The state variable with the largest error relative to its tolerance, for a fault to name.
CF_INLINE u32 worst_variable(const Job& job, const Solver& solver, const Attempt& attempt) {
    u32 worst = 0;
    double largest = -1;
    CF_EACH(i) {
        const double error = attempt.squared_error(i, reciprocal(attempt.tolerance(i, job.rtol, solver.abs_tol)));
        if (error <= largest || largest != largest) continue;
        worst = i;
        largest = error;
    }
    return worst;
}

CF_INLINE bool is_too_slow(const Job& job, Run& run, const Solver& solver, Attempt& attempt) {
    const double covered = solver.time - run.time_at_progress_check;
    run.time_at_progress_check = solver.time;
    run.slow_checks = covered < end_time(job) * MIN_PROGRESS ? run.slow_checks + 1 : 0;
    if (run.slow_checks == 0 || job.max_work != NO_WORK_LIMIT) return false;
    // A transient passes. Stiffness under an explicit method does not, nor does progress that is slow even relative to
    // the time reached.
    bool is_persistent = covered < solver.time * MIN_PROGRESS;
    if constexpr (model::METHOD == Method::RungeKutta) {
        attempt.mean_square_error<true>(job.rtol, solver.abs_tol);
        is_persistent |= attempt.stiffness > 1;
    }
    return is_persistent || run.slow_checks >= MAX_SLOW_CHECKS;
}

// Counts an attempt at a step, whose error was `error`. Returns false after a fault.
CF_INLINE bool count_step(const Job& job, Run& run, Solver& solver, Attempt& attempt, double error) {
    constexpr bool FIXED = model::METHOD == Method::Euler;
    const bool is_stuck = FIXED ? !(error <= 1) : solver.stall_work > MAX_STALL_WORK || solver.h < MIN_STEP_SIZE;
    const bool is_over_limit = ++solver.steps > job.max_work;
    if (!is_stuck && !is_over_limit &&
        (FIXED || solver.steps % STEPS_PER_PROGRESS_CHECK != 0 || !is_too_slow(job, run, solver, attempt))) {
        return true;
    }
    if (!check_history(job, run, solver)) return false;
    const FaultKind kind = error != error ? FaultKind::Diverged
                           : is_stuck     ? FaultKind::StepTooSmall
                                          : FaultKind::TooSlow;
    if (is_over_limit && !is_stuck) fail(job, solver, {FaultKind::WorkLimit, 0, double(job.max_work), solver.time});
    else fail(job, solver, {kind, worst_variable(job, solver, attempt), attempt.step.h, solver.time});
    return false;
}

}  // namespace cf
