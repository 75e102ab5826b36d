// Tau-leaping. A run takes exact steps, and stops at regular intervals to check whether leaps would be faster. It then
// leaps for as long as they are. So it shares the layouts, rows and events of the exact method.
//
// A leap has two halves, and the second corrects for how the propensities changed in the first (the weak trapezoidal
// rule; Hu, Li and Min, 2011). Means and variances are then accurate to second order. A leap ends early where a
// critical channel may fire, which is decided by thinning.
//
// The work over all channels is in tau/fire.cuh or rssa/leaps.cuh, which include this file at their end.
#pragma once
#include "common/loops.cuh"
#include "tau/rules.cuh"

namespace cf {

// Few leaps are taken between two looks at the clock, so that launches stay short.
constexpr u32 MAX_LEAPS_PER_BATCH = 16, CHANNEL_DRAWS_PER_BATCH = 128;
constexpr u32 LEAPS_PER_BATCH = greatest(1u, least(MAX_LEAPS_PER_BATCH, CHANNEL_DRAWS_PER_BATCH / CHANNELS));

template <class X>
CF_INLINE Leap leap(const Job& job, Run& run, Scratch& scratch, Cursor& cursor, X x, LeapStream& stream) {
    LeapPlan plan;
    if (!choose_leap(scratch, job.epsilon, cursor, x, plan)) return Leap::MustStop;
    // Thinning needs a bound on the critical propensities. They change by about epsilon in a leap, and almost never by
    // this many times epsilon.
    constexpr double BOUND_MARGIN = 8;
    const double bound = plan.critical * (1 + BOUND_MARGIN * job.epsilon);
    // The cost of a leap, in exact steps. A leap must replace more firings than that to be worth taking.
    constexpr u32 FIXED_COST = 16 + COST_OF_SCANS, COST_PER_CHANNEL = 4;
    const double min_tau = (FIXED_COST + COST_PER_CHANNEL * plan.active) / plan.noncritical;
    if (!(plan.tau > min_tau && bound * min_tau < 1)) return Leap::Declined;
    const double time_left = cursor.stop - cursor.time;
    const double max_tau = limit_by_timed_gaps(cursor.time, least(plan.tau, time_left), min_tau, x);
    double until = max_tau == time_left ? cursor.stop : least(cursor.time + max_tau, cursor.stop);
    if (until == cursor.time) return Leap::Declined;

    const RandomBits bits = bound > 0 ? stream() : RandomBits{};
    const double candidate = bound > 0 ? cursor.time + exponential<double>(bits.first) / bound : infinity();
    const bool interrupted = candidate < until;
    if (interrupted) until = candidate;

    // For the measures, a leap is one jump at its middle. They keep nothing of a leap that is declined.
    Cursor measured = cursor;
    const double middle = (cursor.time + until) / 2;
    if (!measure_until(job, measured, x, middle)) return cursor = measured, Leap::MustStop;

    double firings = 0;
    Leap outcome = fire_many(scratch, cursor, x, until - cursor.time, stream, firings);
    if (outcome == Leap::Declined) return outcome;
    const bool goes_on = measure_change(measured, x, middle) && measure_until(job, measured, x, until);
    cursor = measured;
    cursor.time = until;
    team::once([&]() CF_LAMBDA {
        ++run.leaps.taken;
        // Moves the firings to the job's total before the run's own counter can overflow.
        if ((run.leaps.firings += u64(firings)) >> 62) {
            add_firings(job, run.leaps.firings);
            run.leaps.firings = 0;
        }
    });
    if (!interrupted || !goes_on) return outcome;

    const u32 channel = choose_critical(scratch, x, until, bound, uniform<double>(bits.second));
    // A rejected draw may mean that the window has become too wide for the state, so a new one is chosen.
    if (channel == NONE) return model::FIRST_BOUND < SLOTS ? Leap::MustStop : outcome;
    team::once([&]() CF_LAMBDA { ++run.leaps.firings; });
    const bool must_stop = fire_one(channel, cursor, x);
    measure_change(cursor, x, until);
    return must_stop ? Leap::MustStop : outcome;
}

// Handles Status::LeapCheck. Leaves the run Running, Fired or ReachedStop.
template <class X, class LeapState>
CF_COLD void try_leaps(const Job& job, Run& run, LeapState& state, Cursor& cursor, X x) {
    LeapStream stream{job.key, cursor.number, LEAP_STREAM, state.draws};
    Leap outcome = Leap::Taken;
    const auto leap_on = [&](Scratch& scratch) CF_LAMBDA {
        // Unrolled, this loop takes NVRTC 13.5 a minute for sm_120.
        CF_ROLLED
        for (u32 i = 0; i < LEAPS_PER_BATCH && outcome == Leap::Taken && cursor.time < cursor.stop; ++i) {
            outcome = leap(job, run, scratch, cursor, x, stream);
        }
    };
    if constexpr (LeapState::ON_STACK) {
        Scratch scratch;
        leap_on(scratch);
    } else {
        leap_on(state.kept.scratch);
    }
    team::once([&]() CF_LAMBDA {
        state.draws = stream.position;
        run.unfired += outcome == Leap::Declined;
    });
    cursor.next = cursor.time;
    cursor.status = outcome == Leap::MustStop   ? Status::Fired
                    : cursor.time < cursor.stop ? Status::Running
                                                : Status::ReachedStop;
    if (outcome == Leap::Declined) {
        ++cursor.draws;
        resume_exact_steps(run, cursor, x);
    }
}

}  // namespace cf
