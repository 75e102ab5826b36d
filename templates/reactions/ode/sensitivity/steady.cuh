// The sensitivities of a steady state.
//
// The tangents have been integrated on the way to rest, but need not have come to rest themselves. Their equations are now
// linear, with the state's Jacobian, so one Newton step solves them. It keeps the integrated part of each conserved total,
// and of the place on a line of steady states.
#pragma once
#include "ode/sensitivity/steps.cuh"
#include "ode/steady/newton.cuh"
#include "ode/steady/rows.cuh"

namespace cf::steady {

// The dependent variable of a law whose total one parameter moves for ever, as a rate constant of 0 does, or else N. `dx`
// holds the parameter's tangents, `rates` their rates, and `max_scale` is 1 over its size.
CF_INLINE u32 find_drift(const Linearisation& linear, const double* dx, const double* rates, double max_scale) {
    constexpr double NOISE = 1e-11;  // relative to the terms of a rate
    Vector terms;
    for (u32 i = 0; i != N; ++i) terms[i] = abs(rates[i]) + max_scale * linear.flux[i];
    for (u32 e = 0; e != model::ENTRIES; ++e) {
        terms[model::ENTRY_ROWS[e]] += abs(linear.sparse.entries[e] * dx[model::ENTRY_COLUMNS[e]]);
    }
    for (u32 law = linear.lasting_laws; law != linear.law_count; ++law) {
        double drift = 0, size = 0;
        for (u32 i = 0; i != N; ++i) drift += linear.laws[law][i] * rates[i], size += abs(linear.laws[law][i]) * terms[i];
        if (abs(drift) > NOISE * size) return linear.dependent[law];
    }
    return N;
}

// Brings the tangents to rest at `solver.x`, which `newton` has polished. Returns false after a fault, which has `time`.
static CF_COLD bool settle_tangents(const Job& job, Solver& solver, Newton& newton, double time) {
    if (group_count(solver) == 0) return true;
    Linearisation& linear = newton.linear;
    linear.linearise(solver.x, HORIZON, newton.abs_tol, 0);
    Stage stage;
    stage.set(solver.x);
    u32 restless = 0;  // 1 plus a variable whose tangent has no limit
    CF_ROLLED for (Group& group : used_groups(solver)) {
        double kept[KEEPS_PARTIALS ? greatest(model::RATE_PARTIALS, 1u) : 1];
        KeptPartials partials{kept, false};
        StageTangents dx;
        dx.partials = &partials;
        dx.at_start = &group.dx;
        dx.x = {&solver.x, &stage};
        CF_ALL(i) dx[i] = group.dx[i];
        VectorOf<Tangent> rates;
        evaluate_rates(dx, for_all_parameters(HORIZON), rates);
        CF_ROLLED for (u32 lane = 0; lane != TANGENT_LANES; ++lane) {
            Vector own, change;
            for (u32 i = 0; i != N; ++i) own[i] = in_lane(lane, dx[i]), change[i] = in_lane(lane, rates[i]);
            const u32 drifting = find_drift(linear, own, change, in_lane(lane, group.max_scale));
            if (drifting != N) restless = greatest(restless, drifting + 1);
            linear.solve(change);
            for (u32 i = 0; i != N; ++i) {
                if (!is_finite(change[i])) restless = greatest(restless, i + 1);
                set_lane(lane, group.dx[i], own[i] + change[i]);
            }
        }
    }
    restless = greatest_of_copies(restless);
    if (restless) fail(job, solver, {FaultKind::BadSensitivity, restless - 1, 0, time});
    return !restless;
}

static CF_COLD void write_steady_tangents(const Job& job, u32 record, const Solver& solver) {
#ifdef CF_EXPERIMENTS
    write_tangents(job, record, solver, solver.x, HORIZON, 0);
#else
    const auto value_of = [&](u32 source) { return limit_of(job, source, solver.x, solver.x); };
    write_tangents(job, record, solver, solver.x, HORIZON, 0, value_columns(job, fact_columns(job)), value_of);
#endif
}

}  // namespace cf::steady
