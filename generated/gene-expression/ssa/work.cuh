// Fails a run that exceeds the `max-work` option or, without that option, a run that grows explosively.
//
// A run's work is its number of draws and leaps. It is checked at exact counts, so that the outcome depends on neither
// the layout nor timing. This costs the fast loop nothing: between batches of steps a layout calls
// `stop_near_work_check`, and `try_handle_stop` then allows one firing at a time.
#pragma once
#include "ssa/run.cuh"

namespace cf {

// More than the steps that any layout takes between two calls of `stop_near_work_check`.
constexpr u64 CHECK_MARGIN = 128;
// Whether an event or time could still end a run's growth.
constexpr bool GROWTH_MAY_BE_ENDED = model::EVENTS > 0 || HAS_CHANGES || model::FIRST_BOUND < SLOTS;

CF_INLINE u64 work_of([[maybe_unused]] const Run& run, const Cursor& cursor) {
#ifdef CF_LEAPS
    return cursor.draws + run.leaps.taken;
#else
    return cursor.draws;
#endif
}

// The work at which `check_work` is due.
CF_INLINE u64 next_check(const Job& job, const Run& run) {
    return job.max_work == NO_WORK_LIMIT ? run.growth_check : job.max_work + 1;
}

// Stops a run at its next step if a work check is near. Under tau-leaping, runs stop often enough anyway.
CF_INLINE void stop_near_work_check(const Job& job, Cursor& cursor) {
    const u64 ahead = cursor.draws + CHECK_MARGIN;
    const bool nears_power_of_two = ahead >= FIRST_GROWTH_CHECK && (ahead ^ cursor.draws) > cursor.draws;
    if (!LEAPS && (ahead > job.max_work || nears_power_of_two)) cursor.stop = 0;
}

// Finds the channel with the largest propensity. Returns false if the total has overflowed, or if a propensity is
// negative or NaN, in which case `channel` is the first such channel. Each method defines this and the next.
template <class X> CF_COLD bool find_busiest(X x, double time, u32& channel, double& propensity);

// The smallest count that a channel consumes, or infinity if it consumes nothing.
template <class X> CF_INLINE double scarcest_reactant(u32 channel, X x);

// Called once the run's work has reached `next_check`. Returns false if it has set `run.fault`.
template <class X> CF_COLD bool check_work(const Job& job, Run& run, double time, X x) {
    if (job.max_work != NO_WORK_LIMIT) return run.fault = {FaultKind::WorkLimit, 0, double(job.max_work), time}, false;
    u32 channel;
    double propensity;
    find_busiest(x, time, channel, propensity);
    const u64 work = run.growth_check;
    run.growth_check *= 2;
    const double scarcest = scarcest_reactant(channel, x);
    if (!is_explosive(run.growth, work, time, end_time(job), scarcest, GROWTH_MAY_BE_ENDED)) return true;
    return run.fault = {FaultKind::Explosive, channel, propensity, time}, false;
}

// Fails a run that would need 2^64 draws to end, and then returns false.
template <class X> CF_INLINE bool check_pace(const Job& job, Run& run, const Cursor& cursor, X x) {
    constexpr u64 DRAWS_PER_CHECK = 1 << 24;
    u64 draws = cursor.draws;
#ifdef CF_LEAPS
    draws += run.leaps.draws;
#endif
    if (draws - run.draws_at_pace_check < DRAWS_PER_CHECK) return true;
    if (is_too_fast(DRAWS_PER_CHECK, cursor.time - run.time_at_pace_check, end_time(job))) {
        u32 channel;
        double propensity;
        find_busiest(x, cursor.time, channel, propensity);
        report_fault(job, run.id, {FaultKind::TooFast, channel, propensity, cursor.time});
        return false;
    }
    run.draws_at_pace_check = draws;
    run.time_at_pace_check = cursor.time;
    return true;
}

}  // namespace cf
