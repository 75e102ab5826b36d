// Decides when a run cannot go on, or would never end.
#pragma once
#include "ode/run.cuh"

namespace cf {

// Steps too short to change the time pass a very fast transient. This much work at one time is a fault.
// Such a step counts 1, and more if it ends in NaN or at a switch, which no shorter step would mend.
constexpr u32 MOST_STALLED = 1 << 17, STALL_OF_NAN = 1 << 10, STALL_OF_SWITCH = 1 << 5;
constexpr double SHORTEST_STEP = 1e-290;

// A run that covers less than PACE_SPAN of its span in PACE_STEPS steps would need 10^12 steps. It may
// be in a fast transient, so it fails only after MOST_SLOW_PACES such measures in a row.
constexpr u32 PACE_STEPS = 1 << 20, MOST_SLOW_PACES = 32;
constexpr double PACE_SPAN = 1e-6;

// A setback is a step whose error is too large even at the second attempt. Smooth rates cause few, and
// rounding errors in the rates cause many. So the run stops for a review of its tolerances after SETBACKS,
// and whenever their number doubles. A review cannot see the rounding in `1 - exp(-x)` for tiny `x`. So
// if setbacks come at a pace that would never end, the tolerances that cause them are raised as well.
CF_INLINE void count_setback(const Job& job, Run& run, Core& core, const Attempt& attempt) {
    constexpr u32 SETBACKS = 16;
    constexpr double RELIEF = 64, HOPELESS_SPAN = 1e-5;
    if (++run.setbacks % SETBACKS != 0) return;
    if ((run.setbacks & (run.setbacks - 1)) == 0) core.under_review = true;
    const bool is_hopeless = run.setbacks > 2 * SETBACKS && core.time - run.time_at_setbacks < end_time(job) * HOPELESS_SPAN;
    run.time_at_setbacks = core.time;
    CF_EACH(i) {
        const double tolerance = attempt.tolerance(i, job.rtol, core.absolute);
        if (is_hopeless && abs(attempt.k[7][i]) > tolerance) core.absolute.give_way(job, i, RELIEF * tolerance);
    }
}

// The unknown that holds the steps back.
CF_INLINE u32 worst_unknown(const Job& job, const Core& core, const Attempt& attempt) {
    u32 worst = 0;
    double largest = -1;
    CF_EACH(i) {
        const double error = attempt.error_of(i, reciprocal(attempt.tolerance(i, job.rtol, core.absolute)));
        if (error <= largest || largest != largest) continue;
        worst = i;
        largest = error;
    }
    return worst;
}

CF_INLINE bool is_crawling(const Job& job, Run& run, const Core& core, Attempt& attempt) {
    const double covered = core.time - run.time_at_pace;
    run.time_at_pace = core.time;
    run.slow_paces = covered < end_time(job) * PACE_SPAN ? run.slow_paces + 1 : 0;
    if (run.slow_paces == 0 || job.max_work != NO_WORK_LIMIT) return false;
    // A transient ends; stiffness does not, nor does a pace that is slow even beside the time so far.
    bool is_lasting = covered < core.time * PACE_SPAN;
    if constexpr (model::METHOD == Method::RungeKutta) {
        attempt.mean_square_error<true>(job.rtol, core.absolute);
        is_lasting |= attempt.stiffness > 1;
    }
    return is_lasting || run.slow_paces >= MOST_SLOW_PACES;
}

// Counts an attempt at a step, whose error was `error`. Returns false after a fault.
CF_INLINE bool count_step(const Job& job, Run& run, Core& core, Attempt& attempt, double error) {
    constexpr bool FIXED = model::METHOD == Method::Euler;
    const bool is_stuck = FIXED ? !(error <= 1) : core.stalled > MOST_STALLED || core.width < SHORTEST_STEP;
    const bool is_over_limit = ++core.steps > job.max_work;
    if (!is_stuck && !is_over_limit && (FIXED || core.steps % PACE_STEPS != 0 || !is_crawling(job, run, core, attempt))) return true;
    if (!check_history(job, run, core)) return false;
    const FaultKind kind = error != error ? FaultKind::Diverged : is_stuck ? FaultKind::Stuck : FaultKind::Crawling;
    if (is_over_limit && !is_stuck) fail(job, core, {FaultKind::WorkLimit, 0, double(job.max_work), core.time});
    else fail(job, core, {kind, worst_unknown(job, core, attempt), attempt.step.width, core.time});
    return false;
}

}  // namespace cf
