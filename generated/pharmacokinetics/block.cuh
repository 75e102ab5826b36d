// The rates of model.cu, their Jacobian and its LU factorisation, dealt out among warps for the layout `block`.
// Edits of fixed values in model.cu take effect here. After an edit of its rates, that layout is not used.
// Made for the rates with the hash 3cd021fb87ac0752.
#pragma once
#include "ode/block/rounds.cuh"
#include "ode/block/tail.cuh"

namespace cf::model::block {

// A block of WARPS warps holds RUNS runs, and RESIDENT blocks should fit on a multiprocessor.
constexpr u32 WARPS = 3, RUNS = 32, RESIDENT = 7;
constexpr u32 WORKERS_A_WARP = LANES / RUNS;  // the threads of a warp that work on one run
constexpr u32 OWN = 1;  // the state variables that one thread holds

// A run's working values form one array, `v`. It starts with these constants, and goes on with the sections below.
CF_TABLE double CONSTANTS[] = {0.0, 1.0, -1.0};
constexpr u32 RIGHT_SIDE = 3;  // the derivatives, and then the right-hand side of a linear system
constexpr u32 FLUXES = 6;  // the terms of the derivatives, and then the solution of a linear system
constexpr u32 SCRATCH = 9;  // the partial sums of tables
constexpr u32 MATRIX = 9;  // the diagonal, the Jacobian's other entries, and the fill-in
constexpr u32 FILL_IN = 15, VALUES = 15;

// Each warp's derivatives.
template <class State> CF_INLINE void derivatives(Worker worker, const State& x, double time, double* rate) {
    if (worker.leads_no_warp()) {
        // These threads skip the tests below.
    } else if (worker.leads(0)) {
        const double absorption = ka * x[at::gut];  // line 50
        const double redistribution = Q / Vp * x[at::peripheral];  // line 86
        const double clearance = CL / V * x[at::central];  // line 60
        const double distribution = Q / V * x[at::central];  // line 73
        rate[at::central] = absorption + redistribution - (clearance + distribution);
    } else if (worker.leads(1)) {
        const double distribution = Q / V * x[at::central];  // line 73
        const double redistribution = Q / Vp * x[at::peripheral];  // line 86
        rate[at::peripheral] = distribution - redistribution;
    } else if (worker.leads(2)) {
        const double absorption = ka * x[at::gut];  // line 50
        rate[at::gut] = -absorption;
    }
    __syncthreads();
}

// Puts the derivatives into RIGHT_SIDE.
template <class State> CF_INLINE void rates(Worker worker, const State& x, double time, double* v) {
    derivatives(worker, x, time, v + RIGHT_SIDE);
}

// The Jacobian's entries, by columns.
template <class State> CF_INLINE void entries(Worker worker, const State& x, double time, double* m) {
    if (worker.leads_no_warp()) {
        // These threads skip the tests below.
    } else if (worker.leads(0)) {
        m[0] = -ka;  // gut by gut
        m[3] = ka;  // central by gut
    } else if (worker.leads(1)) {
        m[1] = -(CL / V + Q / V);  // central by central
        m[5] = Q / V;  // peripheral by central
    } else if (worker.leads(2)) {
        m[2] = -(Q / Vp);  // peripheral by peripheral
        m[4] = Q / Vp;  // central by peripheral
    }
    __syncthreads();
}

// Puts the Jacobian into MATRIX.
template <class State> CF_INLINE void jacobian(Worker worker, const State& x, double time, double* v) {
    entries(worker, x, time, v + MATRIX);
}

// A hash of the signs of each warp's denominators.
template <class State> CF_INLINE void denominator_signs(Worker worker, const State& x, double time, double*, u32* signs) {
}

// Factorises the matrix in place. The diagonal is left inverted.
CF_INLINE void factorise(Worker worker, double* v) {
    if (worker.leads(0)) {
        v[MATRIX + 1] = invert(v[MATRIX + 1]);
        v[MATRIX + 0] = invert(v[MATRIX + 0]);
        v[MATRIX + 5] = v[MATRIX + 5] * v[MATRIX + 1];
        v[MATRIX + 3] = v[MATRIX + 3] * v[MATRIX + 0];
        v[MATRIX + 2] = invert(fused(-v[MATRIX + 5], v[MATRIX + 4], v[MATRIX + 2]));
    }
    __syncthreads();
}

// Forward and back substitution, from the right-hand side into the solution.
CF_INLINE void solve(Worker worker, double* v) {
    if (worker.leads(0)) {
        v[RIGHT_SIDE + at::central] = fused(-v[MATRIX + 3], v[RIGHT_SIDE + at::gut], v[RIGHT_SIDE + at::central]);
        v[RIGHT_SIDE + at::peripheral] = fused(-v[MATRIX + 5], v[RIGHT_SIDE + at::central], v[RIGHT_SIDE + at::peripheral]);
        v[FLUXES + at::peripheral] = v[RIGHT_SIDE + at::peripheral] * v[MATRIX + 2];
        v[FLUXES + at::central] = fused(-v[MATRIX + 4], v[FLUXES + at::peripheral], v[RIGHT_SIDE + at::central]) * v[MATRIX + 1];
        v[FLUXES + at::gut] = v[RIGHT_SIDE + at::gut] * v[MATRIX + 0];
    }
    __syncthreads();
}

}  // namespace cf::model::block
