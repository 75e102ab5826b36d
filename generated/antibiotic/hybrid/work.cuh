// Fails a run whose firings are so frequent that it would never end. ode/progress.cuh watches its steps.
#pragma once
#include "hybrid/bounds.cuh"
#include "ode/progress.cuh"

namespace cf {

// Every draw may cut a step, and this check must come before the solver's own, which would blame the steps.
constexpr u64 DRAWS_PER_PACE_CHECK = STEPS_PER_PROGRESS_CHECK / 16;

CF_INLINE bool is_work_check_due(const Firings& firings) {
    return firings.draws - firings.draws_at_pace_check >= DRAWS_PER_PACE_CHECK;
}

// Checks the firings up to the start of `step`. Returns no fault if the run may go on.
static CF_COLD Fault check_work(const Job& job, Firings& firings, const Step& step) {
    const double time = step.start, elapsed = time - firings.time_at_pace_check;
    Fault fault = blame_busiest(FaultKind::TooFast, step, time);
    if (is_too_fast(double(firings.draws - firings.draws_at_pace_check), elapsed, end_time(job))) return fault;
    firings.time_at_pace_check = time;
    // The checks stay on multiples of their interval, so that one falls on each doubling of the draws.
    firings.draws_at_pace_check = firings.draws - firings.draws % DRAWS_PER_PACE_CHECK;
    if (job.max_work != NO_WORK_LIMIT || firings.draws < firings.growth_check) return {};
    double scarcest = infinity();
    for (const auto& change : model::REACTIONS[fault.culprit].changes) {
        if (change.delta < 0) scarcest = least(scarcest, step.x0[change.slot]);
    }
    const u64 work = firings.growth_check;
    firings.growth_check *= 2;
    fault.kind = FaultKind::Explosive;
    return is_explosive(firings.growth, work, time, end_time(job), scarcest, true) ? fault : Fault{};
}

}  // namespace cf
