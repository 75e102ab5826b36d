// Solves the algebraic rules and brings fast reactions to equilibrium, at the start and after events.
// Slow processes are held still meanwhile.
#pragma once
#include "ode/domain.cuh"

namespace cf {

// Newton's method for the algebraic unknowns of `x`, if it converges briskly and on the root that
// `root` and `denominators` tell from the others.
CF_INLINE bool converge(Point& x, double time, Attempt& attempt, const Tolerances& absolute, u32 root, u32 denominators) {
    constexpr double ACCURACY = 1e-6, CONTRACTION = 0.3;
    double *change = attempt.k[0], *weights = attempt.k[1];
    for (u32 i = DIFFERENTIAL; i != N; ++i) weights[i] = 1 / (ACCURACY * abs(x[i]) + absolute[i]);
    for (double previous = infinity();;) {
        if (attempt.matrix.factorise_algebraic(x, time) != root || model::denominator_signs(x, time) != denominators) return false;
        if (previous <= 1) return true;
        model::rates(x, time, change);
        attempt.matrix.solve(change);
        double size = 0;
        for (u32 i = DIFFERENTIAL; i != N; ++i) {
            x[i] -= change[i];
            size += abs(change[i]) * weights[i];
        }
        if (!(size <= 1 || size < CONTRACTION * previous)) return false;
        previous = size;
    }
}

// An event or a switch has turned `from`, which meets the algebraic rules, into `x`. Makes that change
// gradually and follows the rules' root through it. Leaves `x` as it is if the root ends on the way.
[[maybe_unused]] static CF_COLD void follow_root(const Point& from, Point& x, double time, Attempt& attempt, const Tolerances& absolute) {
    constexpr u32 MOST_STRIDES = 1000;
    Point& trial = attempt.last;
    double* reached = attempt.k[2];
    trial = from;
    const u32 root = attempt.matrix.factorise_algebraic(from, time), denominators = model::denominator_signs(from, time);
    for (u32 i = DIFFERENTIAL; i != N; ++i) reached[i] = from[i];
    // What remains of the change is counted down, which resolves its end: a value may fall by many decades.
    double remaining = 1, stride = 1;
    for (u32 strides = 0; remaining > 0; ++strides) {
        const double next = greatest(remaining - stride, 0.0);
        if (strides == MOST_STRIDES || next == remaining) return;
        for (u32 slot = 0; slot != SLOTS; ++slot) {
            trial[slot] = next == 0 || x[slot] == from[slot] ? x[slot] : fused(next, from[slot] - x[slot], x[slot]);
        }
        for (u32 i = DIFFERENTIAL; i != N; ++i) trial[i] = reached[i];
        stride = remaining - next;
        if (converge(trial, time, attempt, absolute, root, denominators)) {
            for (u32 i = DIFFERENTIAL; i != N; ++i) reached[i] = trial[i];
            remaining = next;
            stride *= 2;
        } else {
            stride /= 2;
        }
    }
    for (u32 i = DIFFERENTIAL; i != N; ++i) x[i] = reached[i];
}

// Newton's method for the algebraic unknowns. If `damped`, a step that would change the sign of a
// denominator is shortened. Returns N, or an unknown that did not settle.
CF_INLINE u32 solve_algebraic(const Job& job, Point& x, double time, Attempt& attempt, bool damped) {
    constexpr u32 MOST_ROUNDS = 400, MOST_HALVINGS = 60;
    // An unknown that is only rounding error never meets --rtol. So PATIENCE iterations in a row within --atol also count as converged.
    constexpr u32 PATIENCE = 40;
    double *change = attempt.k[0], *previous = attempt.k[1];
    u32 unsettled = DIFFERENTIAL, rounds_within_atol = 0;
    for (u32 round = 0; round < MOST_ROUNDS; ++round) {
        set_switches(x, time, FIRST_STATE_SWITCH);
        attempt.matrix.factorise_algebraic(x, time);
        model::rates(x, time, change);
        attempt.matrix.solve(change);
        const u32 denominators = model::denominator_signs(x, time);
        for (u32 i = DIFFERENTIAL; i != N; ++i) previous[i] = x[i];
        for (u32 halvings = 0; halvings <= MOST_HALVINGS; ++halvings) {
            for (u32 i = DIFFERENTIAL; i != N; ++i) x[i] = previous[i] - change[i] / double(u64(1) << halvings);
            if (!damped || model::denominator_signs(x, time) == denominators) break;
        }
        bool within_rtol = true, within_atol = true;
        for (u32 i = DIFFERENTIAL; i != N; ++i) {
            const double excess = abs(change[i]) - 1e-3 * greatest(job.rtol, 1e-9) * abs(x[i]);
            within_rtol &= excess <= 0;
            if (excess <= Tolerances::loosest(job, i)) continue;
            within_atol = false;
            unsettled = i;
        }
        rounds_within_atol = within_atol ? rounds_within_atol + 1 : 0;
        if (within_rtol || rounds_within_atol >= PATIENCE) return N;
    }
    return unsettled;
}

// Integrates the fast reactions alone, with the time held still, until they are at rest. The path
// matters where they compete. Returns N, or an unknown that did not settle.
CF_INLINE u32 equilibrate(const Job& job, Point& x, double time, Attempt& attempt, Tolerances& absolute) {
    constexpr u32 MOST_STEPS = 20000, STEPS_AT_LONGEST = 64;
    // In relaxation times of the fastest reaction. Rounding would let longer steps change conserved totals.
    constexpr double FIRST = 1e-3, LONGEST = 1e7;
    constexpr double AT_REST = 1e-3, RUNAWAY = 1e100;
    Step& step = attempt.step;
    Vector slope;
    DomainRecord record{};
    u32 at_longest = 0, unsettled = 0;
    double fastest = attempt.matrix.factorise(x, time, 1);
    if constexpr (model::ALGEBRAIC > 0) record.root = attempt.matrix.factorise_algebraic(x, time);
    attempt.unlocked = attempt.is_timeless = true;
    step.start = time;
    step.width = FIRST / (fastest > 0 && fastest < infinity() ? fastest : 1);
    for (u32 steps = 0; steps < MOST_STEPS && step.width > 0; ++steps) {
        set_switches(x, time, FIRST_STATE_SWITCH);
        step.first = attempt.last = x;
        model::rates(x, time, slope);
        attempt.rosenbrock(slope, false);
        const double error = attempt.mean_square_error<false>(job.rtol, absolute);
        const double allowed = error <= 1 ? check_domain(job, attempt, absolute, record) : 0.2;
        if (allowed < 1) {
            step.width *= allowed;
            continue;
        }
        double movement = 0;
        for (u32 i = 0; i != N; ++i) {
            const double moved = abs(attempt.last[i] - x[i]) / attempt.tolerance(i, job.rtol, absolute);
            if (moved > movement) movement = moved, unsettled = i;
            x[i] = attempt.last[i];
        }
        for (u32 i = 0; i != N; ++i) absolute.measure(job, i, abs(x[i]) > absolute[i] ? x[i] : 0);
        const bool is_longest = attempt.stiffness > LONGEST / 2;
        // What still moves after many of the longest steps is far slower, and is left to the run.
        if (is_longest && (movement <= AT_REST || ++at_longest == STEPS_AT_LONGEST)) return N;
        if (step.width > RUNAWAY) return movement <= AT_REST ? N : unsettled;
        step.width *= least(least(growth(error, true), 6.0), LONGEST / attempt.stiffness);
    }
    return unsettled;
}

// Looks for the roots of the algebraic rules on the near side of every pole, and then anywhere.
// Fast reactions are left as they are if they `keep_lag`. False means `fault`.
[[maybe_unused]] static CF_COLD bool balance(const Job& job, Point& x, double time, Attempt& attempt, Tolerances& absolute, bool keep_lag, Fault& fault) {
    x[model::SLOW] = 0;
    u32 unsettled = N;
    if constexpr (model::ALGEBRAIC > 0) {
        attempt.last = x;
        for (bool damped = model::POLES;; damped = false) {
            unsettled = solve_algebraic(job, x, time, attempt, damped);
            if (unsettled == N || !damped) break;
            x = attempt.last;
        }
    }
    if constexpr (model::FAST) unsettled = unsettled == N && !keep_lag ? equilibrate(job, x, time, attempt, absolute) : unsettled;
    if (unsettled != N) return fault = {FaultKind::NoBalance, unsettled, x[unsettled], time}, false;
    x[model::SLOW] = 1;
    set_switches(x, time, FIRST_STATE_SWITCH);
    return true;
}

}  // namespace cf
