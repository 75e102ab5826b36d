// The layout `warp`: the copies of a run attempt a step as a team.
//
// They take the state through its stages once, in shared memory, and divide the stages among them to find the partial
// derivatives there. Each copy then takes its own parameter through the stages with multiplications and additions alone.
// The stages are loops, which stay in the instruction cache, and which runs share whether their steps are explicit or implicit.
#pragma once
#include "ode/sensitivity/errors.cuh"
#include "ode/sensitivity/schemes.cuh"

namespace cf::team {

// If the rates depend on time, an implicit step finds df/dt by evaluating them with its initial state at two later times.
constexpr u32 LATER_TIMES = model::RATES_READ_TIME ? 2 : 0, EVALUATIONS = LATER_TIMES + Scheme::MAX_STAGES;

// What the copies of a run share during an attempt.
struct Shared {
    State x;  // at the current stage, and finally at the step's end
    Vector rates, h_dfdt, k[Scheme::MAX_STAGES + 1], results[RESULTS];
    Stage stages[Scheme::MAX_STAGES + 1];
    Matrix matrix;
    double stiffness;
    double partials[EVALUATIONS][model::RATE_PARTIALS | 1];  // an odd length spreads the copies over the memory's banks
};

// Where the runs of a block do not fit its shared memory, each copy makes the whole attempt by itself.
constexpr u32 MAX_SHARED_BYTES = 48 << 10, RUNS_PER_BLOCK = THREADS / COPIES;
constexpr bool IS_USED = N > 0 && COPIES > 1 && model::METHOD != Method::Euler && !model::Sparse::IS_INCOMPLETE &&
                         RUNS_PER_BLOCK * sizeof(Shared) <= MAX_SHARED_BYTES;

CF_INLINE Shared& shared() {
    __shared__ double memory[IS_USED ? RUNS_PER_BLOCK * sizeof(Shared) / sizeof(double) : 1];
    return reinterpret_cast<Shared*>(memory)[threadIdx.x / COPIES];
}

// The times at which a step evaluates the rates. The LATER_TIMES for df/dt are numbered before the stages.
struct Times {
    const Scheme& scheme;
    double start, h;

    CF_INLINE double difference() const { return fused(DIFFERENCE_STEP, h, start) - start; }
    CF_INLINE double of_stage(u32 stage) const { return fused(scheme.c[stage], h, start); }
    CF_INLINE double of(u32 evaluation) const {
        return evaluation + 1 <= LATER_TIMES ? start + (evaluation + 1) * difference() : of_stage(evaluation - LATER_TIMES);
    }
};
CF_INLINE u32 stage_of(u32 evaluation) { return greatest(evaluation, LATER_TIMES) - LATER_TIMES; }

// Sets this copy's share of the state at stage s. Leaves in k[s] what an implicit stage adds to the rates there.
CF_INLINE void begin_stage(Shared& own, const Scheme& scheme, u32 s, double inverse_h) {
    CF_ROLLED for (u32 i = own_copy(); i < N; i += COPIES) {
        double change = 0, coupling = 0;
        CF_ROLLED for (u32 j = 0; j != s; ++j) {
            change = fused(scheme.a[s][j], own.k[j][i], change);
            coupling = fused(scheme.coupling[s][j], own.k[j][i], coupling);
        }
        own.x[i] = own.stages[s].variables[i] = own.stages[0].variables[i] + change;
        coupling *= i < DIFFERENTIAL ? inverse_h : 0;
        own.k[s][i] = model::RATES_READ_TIME ? fused(scheme.gamma[s], own.h_dfdt[i], coupling) : coupling;
    }
}

// The first copy evaluates the rates at stage s, and solves for the stage.
CF_INLINE void finish_stage(Shared& own, const Times& times, u32 s, bool is_implicit, bool unlocked) {
    if (s > 0) {
        if (model::STATE_SWITCHES > 0 && unlocked) follow_switches(own.x, times.of_stage(s), 1);
        evaluate_rates(own.x, times.of_stage(s), own.rates);
    }
    own.stages[s].set_regimes(own.x);
    if (!is_implicit || s == Scheme::MAX_STAGES) return;
    Vector k;
    CF_UNROLLED(i) k[i] = -(own.rates[i] + own.k[s][i]);
    own.matrix.solve(k);
    CF_UNROLLED(i) own.k[s][i] = k[i];
}

// The first copy factorises the matrix of an implicit step, and finds df/dt.
CF_INLINE void prepare_implicit_step(Shared& own, const Times& times) {
    own.stiffness = times.h * own.matrix.factorise(own.x, times.start, 1 / times.h / rodas::GAMMA[0]);
    if constexpr (model::RATES_READ_TIME) {
        CF_ROLLED for (u32 later = 0; later != LATER_TIMES; ++later) evaluate_rates(own.x, times.of(later), own.k[later]);
        const double scale = difference_scale(times.h, times.difference());
        CF_ALL(i) own.h_dfdt[i] = one_sided_difference(own.rates[i], own.k[0][i], own.k[1][i]) * scale;
    }
}

// Takes the state through the step, and fills in each copy's `attempt` as the methods in methods.cuh would. `dxdt` holds the
// rates at the step's start.
static CF_COLD void attempt_state(Attempt& __restrict__ attempt, const double* __restrict__ dxdt, bool is_implicit,
                                  bool needs_dense) {
    Shared& own = shared();
    const Times times{SCHEMES[is_implicit], attempt.step.start, attempt.step.h};
    wait_for_copies();
    CF_ROLLED for (u32 slot = own_copy(); slot < SLOTS; slot += COPIES) {
        own.x[slot] = attempt.step.x0[slot];
        if (slot < N) own.stages[0].variables[slot] = own.x[slot], own.rates[slot] = dxdt[slot], own.h_dfdt[slot] = 0;
    }
    wait_for_copies();
    if (is_implicit && is_first_copy()) prepare_implicit_step(own, times);
    wait_for_copies();
    const double inverse_h = 1 / times.h;
    CF_ROLLED for (u32 s = 0; s <= times.scheme.last_state; ++s) {
        begin_stage(own, times.scheme, s, inverse_h);
        wait_for_copies();
        if (is_first_copy()) finish_stage(own, times, s, is_implicit, attempt.unlocked);
        wait_for_copies();
        if (is_implicit) continue;
        CF_ROLLED for (u32 i = own_copy(); i < N; i += COPIES) own.k[s][i] = times.h * own.rates[i];
    }
    CF_ROLLED for (u32 i = own_copy(); i < N; i += COPIES) {
        double results[RESULTS];
        sum_stages(is_implicit, own.k, i, results);
        results[CHANGE] = own.x[i] - own.stages[0].variables[i];
        for (u32 result = 0; result != RESULTS; ++result) own.results[result][i] = results[result];
    }
    wait_for_copies();

    CF_ALL(i) attempt.x1[i] = own.x[i], attempt.dxdt1[i] = own.rates[i], attempt.k[ERRORS][i] = own.results[ERROR][i];
    for (u32 slot = FIRST_STATE_SWITCH; slot != SLOTS; ++slot) attempt.x1[slot] = own.x[slot];
    if (is_implicit) {
        attempt.stiffness = own.stiffness;
    } else {
        CF_ALL(i) attempt.k[RATE_DIFFERENCES][i] = own.results[RATE_DIFFERENCE][i];
        CF_ALL(i) attempt.k[STATE_DIFFERENCES][i] = own.results[STATE_DIFFERENCE][i];
    }
    CF_ROLLED for (u32 term = 0; term != 4 && needs_dense; ++term) {
        CF_ALL(i) attempt.step.dense[term][i] = own.results[CHANGE + term][i];
    }
}

// The tangents at a stage, for the model's formulas.
struct TangentsAt {
    const Tangent* variables;
    const Tangents& at_start;
    CF_INLINE Tangent operator[](u32 slot) const { return slot < N ? variables[slot] : at_start[slot]; }
};

// Finds the partial derivatives at all evaluations of the attempt. The compiler leaves out the tangents' own arithmetic.
CF_INLINE void find_partials(const Step& step, const Tangents& any_tangents, bool is_implicit) {
    Shared& own = shared();
    const Times times{SCHEMES[is_implicit], step.start, step.h};
    const u32 first = is_implicit ? 0 : LATER_TIMES;
    CF_ROLLED for (u32 e = first + own_copy(); e < LATER_TIMES + times.scheme.stages; e += COPIES) {
        double* __restrict__ partials = own.partials[e];
        const auto keep = [partials](u32 number, double value) CF_LAMBDA { return partials[number] = value; };
        Vector unused;
        model::rate_tangents(StageState{&own.x, own.stages + stage_of(e)}, any_tangents, times.of(e), keep, unused);
    }
    wait_for_copies();
}

// Differentiating (J - shift) k = b gives (J - shift) dk = db - dJ k. Sets each stage of `dk` to that last term.
CF_INLINE void differentiate_jacobian(const Shared& own, const Tangents& dx, double time, Vector* __restrict__ dk) {
    Tangent d_jacobian[greatest(model::JACOBIAN_TANGENTS, 1u)];
    const auto as_it_is = [](u32, double value) CF_LAMBDA { return value; };
    model::jacobian_tangents(StageState{&own.x, own.stages}, dx, time, as_it_is, d_jacobian);
    CF_ROLLED for (u32 s = 0; s != Scheme::MAX_STAGES; ++s) {
        Vector product = {};
        model::subtract_jacobian_tangents(d_jacobian, own.k[s], product);
        CF_UNROLLED(i) dk[s][i] = product[i];
    }
}

// Sums a group's stages into the end of its attempt, and leaves its errors and differences in `dk` as the methods do. Several
// variables are loaded before any is stored, so that they wait for the memory together.
CF_INLINE void finish_group(Group& __restrict__ group, Vector* dk, bool is_implicit, bool needs_dense) {
    constexpr u32 PASSES = (N + 4) / 5, AT_ONCE = (N + PASSES - 1) / greatest(PASSES, 1u);
    CF_ROLLED for (u32 first = 0; first < N; first += AT_ONCE) {
        double results[AT_ONCE + 1][RESULTS], start[AT_ONCE + 1];
        CF_PRAGMA(unroll) for (u32 n = 0; n != AT_ONCE; ++n) {
            const u32 i = least(first + n, N - 1);
            sum_stages(is_implicit, dk, i, results[n]);
            start[n] = group.dx[i];
        }
        CF_PRAGMA(unroll) for (u32 n = 0; n != AT_ONCE; ++n) {
            const u32 i = least(first + n, N - 1);
            group.end[i] = start[n] + results[n][CHANGE];
            for (u32 term = 0; term != 4 && needs_dense; ++term) group.dense[term][i] = results[n][CHANGE + term];
            dk[ERRORS][i] = results[n][ERROR];
            dk[RATE_DIFFERENCES][i] = results[n][RATE_DIFFERENCE];
            dk[STATE_DIFFERENCES][i] = results[n][STATE_DIFFERENCE];
        }
    }
}

// Takes one group's tangents through the step, and adds their errors to the verdict.
static CF_COLD void attempt_group(const Job& job, Group& __restrict__ group, double start, double h,
                                  const double* __restrict__ resolutions, bool is_implicit, bool needs_dense,
                                  TangentVerdict& verdict) {
    Shared& own = shared();
    const Scheme& scheme = SCHEMES[is_implicit];
    const Times times{scheme, start, h};
    Vector dk[Scheme::MAX_STAGES], first_rates, later_rates[greatest(LATER_TIMES, 1u)];
    Tangent* h_dfdt = later_rates[0];
    if (is_implicit) differentiate_jacobian(own, group.dx, start, dk);
    const double inverse_h = 1 / h;
    CF_ROLLED for (u32 e = is_implicit ? 0 : LATER_TIMES; e != LATER_TIMES + scheme.stages; ++e) {
        const u32 s = stage_of(e);
        Vector dx, rates;
        CF_UNROLLED(i) dx[i] = group.dx[i];
        CF_ROLLED for (u32 j = 0; j != s; ++j) {
            CF_UNROLLED(i) dx[i] = fused(scheme.a[s][j], dk[j][i], dx[i]);
        }
        const auto kept = [partials = own.partials[e]](u32 number, double) CF_LAMBDA { return partials[number]; };
        model::rate_tangents(StageState{&own.x, own.stages + s}, TangentsAt{dx, group.dx}, times.of(e), kept, rates);
        if (e + 1 <= LATER_TIMES) {
            CF_UNROLLED(i) later_rates[e][i] = rates[i];
            continue;
        }
        if (s == 0) {
            CF_UNROLLED(i) first_rates[i] = rates[i];
        }
        if (!is_implicit) {
            CF_UNROLLED(i) dk[s][i] = h * rates[i];
            continue;
        }
        if constexpr (model::RATES_READ_TIME) {
            if (s == 0) {
                const double scale = difference_scale(h, times.difference());
                CF_UNROLLED(i) h_dfdt[i] = one_sided_difference(rates[i], later_rates[0][i], later_rates[LATER_TIMES - 1][i]) * scale;
            }
            CF_UNROLLED(i) rates[i] = fused(scheme.gamma[s], h_dfdt[i], rates[i]);
        }
        // The last term of this sum is the one that `differentiate_jacobian` has left in the stage.
        CF_ROLLED for (u32 j = 0; j <= s; ++j) {
            const double weight = j < s ? scheme.coupling[s][j] * inverse_h : -1;
            CF_UNROLLED(i) rates[i] = fused(i < DIFFERENTIAL || j == s ? weight : 0, dk[j][i], rates[i]);
        }
        own.matrix.solve(rates);
        CF_UNROLLED(i) dk[s][i] = -rates[i];
    }
    finish_group(group, dk, is_implicit, needs_dense);
    judge_group(job, group, dk, first_rates, resolutions, is_implicit, verdict);
}

}  // namespace cf::team
