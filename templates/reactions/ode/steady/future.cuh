// Looks ahead from a run that seems to be at rest, for anything that could disturb it before the HORIZON.
#pragma once
#include "ode/jumps.cuh"
#include "ode/pulses.cuh"
#include "ode/steady/legs.cuh"

namespace cf::steady {

// A state that stays as it is. Over a range of times it may lie anywhere within `radii` of `x`.
template <class Time> struct Resting {
    const State& x;
    const double* radii;
    NoPast history;

    CF_INLINE Time operator[](u32 slot) const {
        if constexpr (IS_RANGE<Time>) {
            if (radii && slot < N) return Range{x[slot] - radii[slot], x[slot] + radii[slot]};
        }
        return x[slot];
    }
};

// Whether no trigger or switch that reads the state can change at `times`, within `radii` of `x`.
[[maybe_unused]] static CF_COLD bool keeps_regime(const EventQueue& events, const State& x, const double* radii, Range times) {
    return is_unchanged(events, x, Resting<Range>{x, radii, {}}, times);
}

// Whether no event is waiting, and no trigger or switch would ever change if the run stayed at `x`.
CF_INLINE bool is_undisturbed(const EventQueue& events, const State& x, double now) {
    if (events.next_due < infinity()) return false;
    if constexpr (model::EVENTS + TIME_SWITCHES > 0) {
        u32 culprit = 0;
        if (next_timed_jump(events, x, now, HORIZON, culprit) != infinity()) return false;
    }
    if constexpr (model::HAS_STATE_JUMPS) {
        return next_change(now, HORIZON, [&](auto time) { return keeps_regime(events, x, nullptr, time); }) == infinity();
    }
    return true;
}

// For rates that read time. Whether from `now` on they stay so near their limit that they would move the state which
// `newton` has polished by no more than `allowed`. Their shape is resolved as the solver's steps would resolve it.
[[maybe_unused]] static CF_COLD bool stays_near_limit(Job job, Newton& newton, const AbsoluteTolerances& abs_tol,
                                                      const double* allowed, double now) {
    constexpr u32 MAX_STRIDES = 2048, SAMPLES = 4;
    Linearisation& linear = newton.linear;
    Vector still, drifted;
    for (u32 i = 0; i != N; ++i) still[i] = drifted[i] = 0;
    for (u32 stride = 0; now < HORIZON; ++stride) {
        if (stride == MAX_STRIDES) return false;
        job.end = 2 * now;
        double until = job.end;
        if constexpr (model::FORCINGS > 0) until = find_horizon(job, newton.x, still, abs_tol, now, now, until);
        for (u32 sample = 0; sample != SAMPLES; ++sample) {
            rates_at(newton.x, now + (until - now) * sample / SAMPLES, newton.change);
            // Nothing brings back the total of a law, so its changes add up.
            for (u32 law = FIRST_FOUND_LAW; law != linear.law_count; ++law) {
                drifted[law] += abs(newton.drift(law, newton.change)) * (until - now) / SAMPLES;
                if (!(drifted[law] <= newton.tolerance(linear.dependent[law]))) return false;
            }
            linear.solve(newton.change);
            for (u32 i = 0; i != N; ++i) {
                if (!(abs(newton.change[i]) <= allowed[i])) return false;
            }
        }
        now = until;
    }
    return true;
}

// Another late time, by which a formula that has a limit must have reached it.
constexpr double BEFORE_HORIZON = 0.618 * HORIZON;

// Whether the Jacobian at the polished state has a limit. It has none where a periodic rate acts on a species that has
// died out, and its eigenvalues then say nothing about stability.
CF_INLINE bool jacobian_has_limit(Newton& newton) {
    const auto weighted_sum = [&](double time) {
        newton.linear.evaluate(newton.x, time);
        double sum = 0;
        for (u32 e = 0; e != model::ENTRIES; ++e) sum += abs(newton.linear.sparse.entries[e]) * (1 + 1.0 / (e + 1));
        return sum;
    };
    const double earlier = weighted_sum(BEFORE_HORIZON), last = weighted_sum(HORIZON);
    return abs(earlier - last) <= CANCELLATION * last + NOISE_IN_TOLERANCES / HORIZON;
}

}  // namespace cf::steady
