// The rates of model.cu, their Jacobian and its LU factorisation, dealt out among warps for the layout `block`.
// Edits of fixed values in model.cu take effect here. After an edit of its rates, that layout is not used.
// Made for the rates with the hash fa393ca05130e87a.
#pragma once
#include "ode/block/rounds.cuh"
#include "ode/block/tail.cuh"

namespace cf::model::block {

// A block of WARPS warps holds RUNS runs, and RESIDENT blocks should fit on a multiprocessor.
constexpr u32 WARPS = 2, RUNS = 32, RESIDENT = 11;
constexpr u32 WORKERS_A_WARP = LANES / RUNS;  // the threads of a warp that work on one run
constexpr u32 OWN = 1;  // the state variables that one thread holds

// A run's working values form one array, `v`. It starts with these constants, and goes on with the sections below.
CF_TABLE double CONSTANTS[] = {0.0, 1.0, -1.0};
constexpr u32 RIGHT_SIDE = 3;  // the derivatives, and then the right-hand side of a linear system
constexpr u32 FLUXES = 5;  // the terms of the derivatives, and then the solution of a linear system
constexpr u32 SCRATCH = 7;  // the partial sums of tables
constexpr u32 MATRIX = 7;  // the diagonal, the Jacobian's other entries, and the fill-in
constexpr u32 FILL_IN = 11, VALUES = 11;

// Each warp's derivatives.
template <class State> CF_INLINE void derivatives(Worker worker, const State& x, double time, double* rate) {
    if (worker.leads(0)) {
        const double dephosphorylation = divide(phosphatase * x[at::Rp], K + x[at::Rp]);  // line 54
        const double phosphorylation = divide((signal + feedback * x[at::Rp]) * x[at::R], K + x[at::R]);  // line 33
        rate[at::R] = dephosphorylation - phosphorylation;
        rate[at::Rp] = phosphorylation - dephosphorylation;
    }
    __syncthreads();
}

// Puts the derivatives into RIGHT_SIDE.
template <class State> CF_INLINE void rates(Worker worker, const State& x, double time, double* v) {
    derivatives(worker, x, time, v + RIGHT_SIDE);
}

// The Jacobian's entries, by columns.
template <class State> CF_INLINE void entries(Worker worker, const State& x, double time, double* m) {
    if (worker.leads(0)) {
        const double d_phosphorylation_d_Rp = divide(x[at::R] * feedback, K + x[at::R]);  // line 26
        const double d_dephosphorylation_d_Rp = divide(phosphatase - divide(phosphatase * x[at::Rp], K + x[at::Rp]), K + x[at::Rp]);  // line 47
        m[1] = d_phosphorylation_d_Rp - d_dephosphorylation_d_Rp;  // Rp by Rp
        m[2] = d_dephosphorylation_d_Rp - d_phosphorylation_d_Rp;  // R by Rp
    } else if (worker.leads(1)) {
        const double d_phosphorylation_d_R = divide(signal + feedback * x[at::Rp] - divide((signal + feedback * x[at::Rp]) * x[at::R], K + x[at::R]), K + x[at::R]);  // line 26
        m[0] = -d_phosphorylation_d_R;  // R by R
        m[3] = d_phosphorylation_d_R;  // Rp by R
    }
    __syncthreads();
}

// Puts the Jacobian into MATRIX.
template <class State> CF_INLINE void jacobian(Worker worker, const State& x, double time, double* v) {
    entries(worker, x, time, v + MATRIX);
}

// A hash of the signs of each warp's denominators.
template <class State> CF_INLINE void denominator_signs(Worker worker, const State& x, double time, double*, u32* signs) {
    if (worker.leads(0)) {
        *signs = with_sign(*signs, K + x[at::Rp]);  // line 54
    } else if (worker.leads(1)) {
        *signs = with_sign(*signs, K + x[at::R]);  // line 33
    }
}

// Factorises the matrix in place. The diagonal is left inverted.
CF_INLINE void factorise(Worker worker, double* v) {
    if (worker.leads(0)) {
        v[MATRIX + 0] = invert(v[MATRIX + 0]);
        v[MATRIX + 3] = v[MATRIX + 3] * v[MATRIX + 0];
        v[MATRIX + 1] = invert(fused(-v[MATRIX + 3], v[MATRIX + 2], v[MATRIX + 1]));
    }
    __syncthreads();
}

// Forward and back substitution, from the right-hand side into the solution.
CF_INLINE void solve(Worker worker, double* v) {
    if (worker.leads(0)) {
        v[RIGHT_SIDE + at::Rp] = fused(-v[MATRIX + 3], v[RIGHT_SIDE + at::R], v[RIGHT_SIDE + at::Rp]);
        v[FLUXES + at::Rp] = v[RIGHT_SIDE + at::Rp] * v[MATRIX + 1];
        v[FLUXES + at::R] = fused(-v[MATRIX + 2], v[FLUXES + at::Rp], v[RIGHT_SIDE + at::R]) * v[MATRIX + 0];
    }
    __syncthreads();
}

}  // namespace cf::model::block
