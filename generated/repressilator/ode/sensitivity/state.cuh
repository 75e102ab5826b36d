// What a run keeps of its sensitivities, and what an attempted step records for them.
#pragma once
#include "ode/step.cuh"

namespace cf {

// The tangents of a run's slots. Boundary layers and switches have none.
struct Tangents {
    Tangent slots[greatest(model::FIRST_LAYER, 1u)];
    CF_INLINE Tangent& operator[](u32 slot) { return slots[slot]; }
    CF_INLINE Tangent operator[](u32 slot) const { return slots[slot]; }
};

// The sensitivities to one group of parameters.
struct Group {
    Tangents dx;
    // The factor on the state's absolute tolerances that gives those of `dx`, and its limit; see steps.cuh.
    Tangent scale, max_scale;

    // The last attempt at a step.
    Tangent end[greatest(N, 1u)], dense[4][greatest(N, 1u)];
    Tangent end_scale;
    Tangent error;  // its mean square error, or 0 once it is accepted

    CF_INLINE Tangent interpolated(u32 i, double fraction) const {
        const Quartic<Tangent> quartic{dx[i], {dense[0][i], dense[1][i], dense[2][i], dense[3][i]}};
        return quartic.at(for_all_parameters(fraction));
    }
};

// The slots that change within a step, at one of its stages.
struct Stage {
    double variables[greatest(N, 1u)], regimes[greatest(model::STATE_SWITCHES, 1u)];

    CF_INLINE void set(const State& x) {
        CF_ALL(i) variables[i] = x[i];
        set_regimes(x);
    }
    CF_INLINE void set_regimes(const State& x) {
        for (u32 which = 0; which != model::STATE_SWITCHES; ++which) regimes[which] = x[FIRST_STATE_SWITCH + which];
    }
};

// The state at a stage, for the model's formulas.
struct StageState {
    const State* x0;
    const Stage* stage;
    CF_INLINE double operator[](u32 slot) const {
        if (slot < N) return stage->variables[slot];
        return slot >= FIRST_STATE_SWITCH ? stage->regimes[slot - FIRST_STATE_SWITCH] : (*x0)[slot];
    }
};

// An attempted step's states at which the rates were evaluated, from its start on, and the solutions of its linear
// systems. The tape is full before the end of a Rosenbrock step, whose rates the tangents do not need.
template <class Held> struct TapeOf {
    static constexpr u32 LENGTH = 8;

    Stage stages[LENGTH];
    Vector solutions[LENGTH];
    u32 stage_count = LENGTH;

    CF_INLINE void start(const State& x0) {
        stage_count = 0;
        pass_stage(x0);
    }
    CF_INLINE void pass_stage(const State& x) {
        if (stage_count < LENGTH) stages[stage_count++].set(x);
    }
    CF_INLINE void pass_solution(u32 stage, const double* k) {
        CF_ALL(i) solutions[stage][i] = k[i];
    }
};
using Tape = TapeOf<AllVariables>;

}  // namespace cf
