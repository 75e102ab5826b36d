// Consistent initialisation, at the start of a run and after events: solves the algebraic rules and brings fast
// reactions to equilibrium, while the slow processes are paused.
#pragma once
#include "ode/domain.cuh"

namespace cf {

// Newton's method for the algebraic variables of `x`. Returns false unless it converges quickly and stays on one
// solution branch, which the sign hashes `root` and `denominators` identify.
CF_INLINE bool newton_on_branch(State& x, double time, Attempt& attempt, const AbsoluteTolerances& abs_tol, u32 root,
                                u32 denominators) {
    constexpr double ACCURACY = 1e-6;    // the relative tolerance of the iteration
    constexpr double CONTRACTION = 0.3;  // each correction must be below this fraction of the previous one
    double *change = attempt.k[0], *weights = attempt.k[1];
    for (u32 i = DIFFERENTIAL; i != N; ++i) weights[i] = 1 / (ACCURACY * abs(x[i]) + abs_tol[i]);
    for (double previous = infinity();;) {
        if (attempt.matrix.factorise_algebraic(x, time) != root || model::denominator_signs(x, time) != denominators) {
            return false;
        }
        if (previous <= 1) return true;
        model::rates(x, time, change);
        attempt.matrix.solve(change);
        double norm = 0;
        for (u32 i = DIFFERENTIAL; i != N; ++i) {
            x[i] -= change[i];
            norm += abs(change[i]) * weights[i];
        }
        if (!(norm <= 1 || norm < CONTRACTION * previous)) return false;
        previous = norm;
    }
}

// Homotopy continuation. An event or a switch has changed the consistent state `from` into `x`. This applies the change
// in small strides and tracks the root of the algebraic rules along the way. If the root vanishes, `x` is left as it
// is.
[[maybe_unused]] static CF_COLD void follow_root(const State& from, State& x, double time, Attempt& attempt,
                                                 const AbsoluteTolerances& abs_tol) {
    constexpr u32 MAX_STRIDES = 1000;
    State& trial = attempt.x1;
    double* reached = attempt.k[2];
    trial = from;
    const u32 root = attempt.matrix.factorise_algebraic(from, time);
    const u32 denominators = model::denominator_signs(from, time);
    for (u32 i = DIFFERENTIAL; i != N; ++i) reached[i] = from[i];
    // The remaining fraction of the change counts down to 0, where doubles are densest: a value may fall by many
    // decades.
    double remaining = 1, stride = 1;
    for (u32 strides = 0; remaining > 0; ++strides) {
        const double next = greatest(remaining - stride, 0.0);
        if (strides == MAX_STRIDES || next == remaining) return;
        for (u32 slot = 0; slot != SLOTS; ++slot) {
            trial[slot] = next == 0 || x[slot] == from[slot] ? x[slot] : fused(next, from[slot] - x[slot], x[slot]);
        }
        for (u32 i = DIFFERENTIAL; i != N; ++i) trial[i] = reached[i];
        stride = remaining - next;
        if (newton_on_branch(trial, time, attempt, abs_tol, root, denominators)) {
            for (u32 i = DIFFERENTIAL; i != N; ++i) reached[i] = trial[i];
            remaining = next;
            stride *= 2;
        } else {
            stride /= 2;
        }
    }
    for (u32 i = DIFFERENTIAL; i != N; ++i) x[i] = reached[i];
}

// Newton's method for the algebraic variables. If `damped`, a correction that would change the sign of a denominator is
// halved until it does not. Returns N on success, or else a variable that did not converge.
CF_INLINE u32 solve_algebraic(const Job& job, State& x, double time, Attempt& attempt, bool damped) {
    constexpr u32 MAX_ITERATIONS = 400, MAX_HALVINGS = 60;
    // A variable whose value is only rounding error never meets `rtol`. So this many iterations in a row within `atol`
    // also count as convergence.
    constexpr u32 ITERATIONS_WITHIN_ATOL = 40;
    // Newton's relative tolerance is this fraction of `rtol`, where `rtol` counts as at least MIN_RTOL.
    constexpr double RTOL_FRACTION = 1e-3, MIN_RTOL = 1e-9;
    double *change = attempt.k[0], *previous = attempt.k[1];
    u32 unconverged = DIFFERENTIAL, iterations_within_atol = 0;
    for (u32 iteration = 0; iteration < MAX_ITERATIONS; ++iteration) {
        set_switches(x, time, FIRST_STATE_SWITCH);
        attempt.matrix.factorise_algebraic(x, time);
        model::rates(x, time, change);
        attempt.matrix.solve(change);
        const u32 denominators = model::denominator_signs(x, time);
        for (u32 i = DIFFERENTIAL; i != N; ++i) previous[i] = x[i];
        for (u32 halvings = 0; halvings <= MAX_HALVINGS; ++halvings) {
            for (u32 i = DIFFERENTIAL; i != N; ++i) x[i] = previous[i] - change[i] / double(u64(1) << halvings);
            if (!damped || model::denominator_signs(x, time) == denominators) break;
        }
        bool within_rtol = true, within_atol = true;
        for (u32 i = DIFFERENTIAL; i != N; ++i) {
            const double excess = abs(change[i]) - RTOL_FRACTION * greatest(job.rtol, MIN_RTOL) * abs(x[i]);
            within_rtol &= excess <= 0;
            if (excess <= AbsoluteTolerances::ceiling(job, i)) continue;
            within_atol = false;
            unconverged = i;
        }
        iterations_within_atol = within_atol ? iterations_within_atol + 1 : 0;
        if (within_rtol || iterations_within_atol >= ITERATIONS_WITHIN_ATOL) return N;
    }
    return unconverged;
}

// Integrates the fast reactions alone, with time frozen, until they reach equilibrium. Solving for the equilibrium
// directly would not do, because the path matters where reactions compete. Returns N on success, or else a variable
// that is still changing.
CF_INLINE u32 equilibrate(const Job& job, State& x, double time, Attempt& attempt, AbsoluteTolerances& abs_tol) {
    constexpr u32 MAX_STEPS = 20000, STEPS_AT_LONGEST = 64;
    // Step sizes, in relaxation times of the fastest reaction. With longer steps, rounding would change conserved
    // totals.
    constexpr double FIRST_STEP = 1e-3, LONGEST_STEP = 1e7;
    constexpr double AT_REST = 1e-3;        // a step that moves no variable by more than this many tolerances
    constexpr double RUNAWAY_STEP = 1e100;  // the step size at which to give up
    Step& step = attempt.step;
    Vector dxdt;
    DomainState domain{};
    u32 at_longest = 0, unconverged = 0;
    double fastest = attempt.matrix.factorise(x, time, 1);
    if constexpr (model::ALGEBRAIC > 0) domain.root = attempt.matrix.factorise_algebraic(x, time);
    attempt.unlocked = attempt.is_time_frozen = true;
    step.start = time;
    step.h = FIRST_STEP / (fastest > 0 && fastest < infinity() ? fastest : 1);
    for (u32 steps = 0; steps < MAX_STEPS && step.h > 0; ++steps) {
        set_switches(x, time, FIRST_STATE_SWITCH);
        step.x0 = attempt.x1 = x;
        model::rates(x, time, dxdt);
        attempt.rosenbrock(dxdt, false);
        const double error = attempt.mean_square_error<false>(job.rtol, abs_tol);
        const double allowed = error <= 1 ? check_domain(job, attempt, abs_tol, domain) : MIN_STEP_FACTOR;
        if (allowed < 1) {
            step.h *= allowed;
            continue;
        }
        double movement = 0;
        for (u32 i = 0; i != N; ++i) {
            const double moved = abs(attempt.x1[i] - x[i]) / attempt.tolerance(i, job.rtol, abs_tol);
            if (moved > movement) movement = moved, unconverged = i;
            x[i] = attempt.x1[i];
        }
        for (u32 i = 0; i != N; ++i) abs_tol.note_assigned_value(job, i, abs(x[i]) > abs_tol[i] ? x[i] : 0);
        const bool is_longest = attempt.stiffness > LONGEST_STEP / 2;
        // Whatever still changes after many of the longest steps is far slower, and is left to the main integration.
        if (is_longest && (movement <= AT_REST || ++at_longest == STEPS_AT_LONGEST)) return N;
        if (step.h > RUNAWAY_STEP) return movement <= AT_REST ? N : unconverged;
        step.h *=
            least(least(step_factor(error, true), double(MAX_IMPLICIT_STEP_FACTOR)), LONGEST_STEP / attempt.stiffness);
    }
    return unconverged;
}

// Solves the algebraic rules, first without crossing a pole and then without that restriction. Then equilibrates the
// fast reactions, unless `keep_lag`. Returns false if it has set `fault`.
[[maybe_unused]] static CF_COLD bool make_consistent(const Job& job, State& x, double time, Attempt& attempt,
                                                     AbsoluteTolerances& abs_tol, bool keep_lag, Fault& fault) {
    x[model::SLOW_FACTOR_SLOT] = 0;
    u32 unconverged = N;
    if constexpr (model::ALGEBRAIC > 0) {
        attempt.x1 = x;
        for (bool damped = model::HAS_POLES;; damped = false) {
            unconverged = solve_algebraic(job, x, time, attempt, damped);
            if (unconverged == N || !damped) break;
            x = attempt.x1;
        }
    }
    if constexpr (model::HAS_FAST_REACTIONS) {
        unconverged = unconverged == N && !keep_lag ? equilibrate(job, x, time, attempt, abs_tol) : unconverged;
    }
    if (unconverged != N) return fault = {FaultKind::NoConsistentState, unconverged, x[unconverged], time}, false;
    x[model::SLOW_FACTOR_SLOT] = 1;
    set_switches(x, time, FIRST_STATE_SWITCH);
    return true;
}

}  // namespace cf
