// Steps of the sensitivities, and their rows.
//
// Once the state's own attempt has met its tolerances, the same stepper takes the tangents through the same stages, which
// it reads from the tape. That differentiates the whole step, its Jacobian included. So the result is the method's step
// on the state and the sensitivity equations together, and has the method's order. All parameters share the factorisation.
#pragma once
#include "ode/sensitivity/errors.cuh"
#ifdef CF_COPIES
#include "ode/sensitivity/team.cuh"
#endif
#ifdef CF_EXPERIMENTS
#include "ode/experiments/tangents.cuh"
#endif

namespace cf {

// In the place of `AllVariables`, makes the stepper work on tangents.
struct Linearised {
    static constexpr u32 N = cf::N, SLOTS = cf::N;
};

// The partial derivatives of a step are the same for all groups. So on a CPU the first group keeps them, in the order in
// which it needs them, and the others read them. The compiler then leaves out their formulas.
#ifdef __CUDACC__
constexpr bool KEEPS_PARTIALS = false;
#else
constexpr bool KEEPS_PARTIALS = GROUPS > 1;
#endif
constexpr u32 STEP_PARTIALS = (Tape::LENGTH + 2) * model::RATE_PARTIALS + model::JACOBIAN_PARTIALS;  // 2 for df/dt

struct KeptPartials {
    double* next;
    bool are_known;

    // Calls `tangents` with the `partial` that a function of sensitivities.cuh takes, which has `count` numbers.
    template <class Function> CF_INLINE void lend(u32 count, Function tangents) {
        if constexpr (KEEPS_PARTIALS) {
            double* __restrict__ kept = next;
            next += count;
            if (are_known) tangents([kept](u32 number, double) CF_LAMBDA { return kept[number]; });
            else tangents([kept](u32 number, double value) CF_LAMBDA { return kept[number] = value; });
        } else {
            tangents([](u32, double value) CF_LAMBDA { return value; });
        }
    }
};

template <> struct StateOf<Tangent, Linearised> {
    VectorOf<Tangent> slots;
    const Tangents* at_start;
    StageState x;  // the state whose tangents these are; its stage is null beyond the tape's end
    KeptPartials* partials;
    CF_INLINE Tangent& operator[](u32 i) { return slots[i]; }
    CF_INLINE Tangent operator[](u32 slot) const { return slot < N ? slots[slot] : (*at_start)[slot]; }
};
using StageTangents = StateOf<Tangent, Linearised>;

template <> struct TapeOf<Linearised> {
    const Tape* recorded;
    u32 next;

    CF_INLINE void pass_stage(StageTangents& dx) { dx.x.stage = next < Tape::LENGTH ? recorded->stages + next++ : nullptr; }
    CF_INLINE void pass_solution(u32, const Tangent*) {}
};

// Differentiating (J - shift) k = b gives (J - shift) dk = db - dJ k.
template <> struct MatrixOf<Tangent, Linearised> {
    Attempt* attempt;
    u32 solved;
    Tangent d_jacobian[greatest(model::JACOBIAN_TANGENTS, 1u)];

    CF_INLINE Tangent factorise(const StageTangents& dx, Tangent time, Tangent /*shift*/) {
        dx.partials->lend(model::JACOBIAN_PARTIALS, [&](auto partial) CF_LAMBDA {
            model::jacobian_tangents(dx.x, dx, in_lane(0, time), partial, d_jacobian);
        });
        solved = 0;
        return Tangent{};
    }
    CF_TANGENT_STAGE void solve(Tangent* b) {
        model::subtract_jacobian_tangents(d_jacobian, attempt->tape.solutions[solved++], b);
        attempt->matrix.solve(b);
    }
};

static CF_TANGENT_STAGE void evaluate_rates(const StageTangents& dx, Tangent time, Tangent* into) {
    if (!dx.x.stage) return;
    dx.partials->lend(model::RATE_PARTIALS, [&](auto partial) CF_LAMBDA {
        model::rate_tangents(dx.x, dx, in_lane(0, time), partial, into);
    });
}

// The tape holds the regimes that the switches had.
CF_INLINE void follow_switches(StageTangents&, Tangent, u32) {}

using TangentAttempt = AttemptOf<Tangent, Linearised>;

// Takes one group's tangents through the step that `of_state` has attempted.
CF_INLINE void attempt_group(const Job& job, Group& group, Attempt& of_state, KeptPartials partials,
                             const double* resolutions, bool is_implicit, bool needs_dense, TangentVerdict& verdict) {
    TangentAttempt attempt;
    auto& step = attempt.step;
    step.start = for_all_parameters(of_state.step.start);
    step.h = for_all_parameters(of_state.step.h);
    CF_ALL(i) step.x0[i] = group.dx[i];
    step.x0.at_start = attempt.x1.at_start = &group.dx;
    step.x0.x = attempt.x1.x = {&of_state.step.x0, of_state.tape.stages};
    step.x0.partials = attempt.x1.partials = &partials;
    attempt.tape = {&of_state.tape, 1};
    attempt.matrix.attempt = &of_state;
    attempt.unlocked = attempt.is_time_frozen = false;

    VectorOf<Tangent> rates;
    evaluate_rates(step.x0, step.start, rates);
    if (is_implicit) attempt.rosenbrock(rates, needs_dense);
    else attempt.dormand_prince(rates);

    CF_ALL(i) group.end[i] = attempt.x1[i];
    judge_group(job, group, attempt.k, rates, resolutions, is_implicit, verdict);
    if (!needs_dense) return;
    for (u32 term = 0; term != 4; ++term) {
        CF_ALL(i) group.dense[term][i] = step.dense[term][i];
    }
}

CF_INLINE void attempt_groups(const Job& job, Solver& solver, Attempt& attempt, const double* resolutions, bool is_implicit,
                              bool needs_dense, TangentVerdict& verdict) {
#ifdef CF_COPIES
    if constexpr (team::IS_USED) {
        const Step& step = attempt.step;
        team::find_partials(step, solver.groups[0].dx, is_implicit);
        CF_ROLLED for (Group& group : used_groups(solver)) {
            team::attempt_group(job, group, step.start, step.h, resolutions, is_implicit, needs_dense, verdict);
        }
        return;
    }
#endif
    double kept[KEEPS_PARTIALS ? greatest(STEP_PARTIALS, 1u) : 1];
    CF_ROLLED for (Group& group : used_groups(solver)) {
        attempt_group(job, group, attempt, {kept, &group != solver.groups}, resolutions, is_implicit, needs_dense, verdict);
    }
}

// Attempts the step of the tangents, and raises `error`, which is that of the state's attempt, to theirs. Returns false
// after a fault.
static CF_COLD bool attempt_tangents(const Job& job, Solver& solver, Attempt& attempt, bool needs_dense, double& error) {
    if (N == 0 || group_count(solver) == 0 || !(error <= 1)) return true;
    const bool is_implicit = takes_implicit_steps(solver);
    Vector resolutions;
    CF_ALL(i) resolutions[i] = attempt.tolerance(i, relative_resolution(job), solver.abs_tol);
    const bool votes = model::METHOD == Method::Switching && !is_implicit;
    TangentVerdict verdict{error, votes ? attempt.stiffness : 0, 0};
    attempt_groups(job, solver, attempt, resolutions, is_implicit, needs_dense, verdict);
    error = greatest_of_copies(verdict.error);
    if (votes) attempt.stiffness = greatest_of_copies(finite(verdict.stiffness));
    const u32 undefined = error == infinity() ? greatest_of_copies(verdict.undefined) : 0;
    if (undefined) fail(job, solver, {FaultKind::BadSensitivity, undefined - 1, 0, solver.time});
    return !undefined;
}

// Moves the tangents to the end of the accepted step.
CF_INLINE void accept_tangents(Solver& solver) {
    CF_ROLLED for (Group& group : used_groups(solver)) {
        CF_UNROLLED(i) group.dx[i] = group.end[i];
        group.scale = greatest(group.scale, group.end_scale);
        group.error = Tangent{};
    }
}

// Moves the tangents to the `fraction` of the accepted step at which it is cut, where `solver.x` already is. Also sets
// `solver.dxdt`, from which the stop finds how its time moves.
static CF_COLD void cut_tangents(Solver& solver, const Attempt& attempt, double fraction) {
    CF_ROLLED for (Group& group : used_groups(solver)) {
        CF_ALL(i) group.end[i] = group.interpolated(i, fraction);
    }
    accept_tangents(solver);
    // In a stiff step, the rates would magnify the error of the interpolated state, so the interpolant's slope is taken.
    constexpr double STIFF = 10;
    const Step& step = attempt.step;
    if (!solver.implicit || !(attempt.stiffness > STIFF)) {
        return model::rates(solver.x, fused(fraction, step.h, step.start), solver.dxdt);
    }
    constexpr double SPREAD = 0x1p-12;  // of a central difference, as a fraction of the step
    CF_ALL(i) {
        Quartic<double> change = step.quartic(i);
        change.x0 = 0;
        solver.dxdt[i] = (change.at(fraction + SPREAD) - change.at(fraction - SPREAD)) / (2 * SPREAD * step.h);
    }
}

#ifndef CF_EXPERIMENTS
// Writes the sensitivities of the next row, whose state is `x`. They follow its `columns` values, column by column. The row
// lies at `fraction` of the accepted step, or at the run's own time if that is 0. `value_of` gives the value of a column's
// source, and where that is not finite its sensitivities are NaN.
template <class ValueOf>
CF_INLINE void write_tangents(const Job& job, u32 record, const Solver& solver, const State& x, double time,
                              double fraction, u32 columns, ValueOf value_of) {
    const RowWriter writer = row_of(job, record, solver.id, solver.row);
    CF_ROLLED for (u32 group = 0; group != GROUPS; ++group) {
        Tangents dx = solver.groups[group].dx;
        if (fraction != 0) {
            CF_ALL(i) dx[i] = solver.groups[group].interpolated(i, fraction);
        }
        CF_ROLLED for (u32 column = 0; column != columns; ++column) {
            const u32 source = job.columns[column].source;
            // Adding 0 also turns minus zero into zero.
            const double zero = is_finite(value_of(source)) ? 0 : not_a_number();
            const Tangent tangent = model::observe_tangent(source, x, dx, time, Tangent{}) + zero;
            for (u32 lane = 0; lane != TANGENT_LANES && parameter_in(group, lane) < PARAMETERS; ++lane) {
                const u32 index = columns + column * PARAMETERS + parameter_in(group, lane);
                writer.put(index, job.columns[index], in_lane(lane, tangent));
            }
        }
    }
}

static CF_COLD void write_tangents(const Job& job, u32 record, const Solver& solver, const State& x, double time,
                                   double fraction) {
    const auto value_of = [&](u32 source) { return model::observe(source, x, time); };
    write_tangents(job, record, solver, x, time, fraction, value_columns(job), value_of);
}
#endif

}  // namespace cf
