// The rates of model.cu, their Jacobian and its LU factorisation, dealt out among warps for the layout `block`.
// Edits of fixed values in model.cu take effect here. After an edit of its rates, that layout is not used.
// Made for the rates with the hash 116274bd268b75b6.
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
        const double make_B = divide(k_make, 1.0 + power(divide(x[at::A], K * (1.0 + x[at::inducer])), n));  // line 65
        const double decay_B = k_decay * x[at::B];  // line 105
        rate[at::B] = make_B - decay_B;
    } else if (worker.leads(1)) {
        const double make_A = divide(k_make, 1.0 + power(x[at::B] * (1.0 / K), n));  // line 40
        const double decay_A = k_decay * x[at::A];  // line 95
        rate[at::A] = make_A - decay_A;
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
        const double make_B_part = divide(k_make, 1.0 + power(divide(x[at::A], K * (1.0 + x[at::inducer])), n));  // line 58
        const double d_make_B_d_A = finite(divide(-(make_B_part * (n * power(divide(x[at::A], K * (1.0 + x[at::inducer])), n - 1.0) * divide(1.0, K * (1.0 + x[at::inducer])))), 1.0 + power(divide(x[at::A], K * (1.0 + x[at::inducer])), n)));  // line 58
        m[0] = -k_decay;  // A by A
        m[3] = d_make_B_d_A;  // B by A
    } else if (worker.leads(1)) {
        const double d_make_A_d_B = finite(divide(-(divide(k_make, 1.0 + power(x[at::B] * (1.0 / K), n)) * (n * power(x[at::B] * (1.0 / K), n - 1.0) * (1.0 / K))), 1.0 + power(x[at::B] * (1.0 / K), n)));  // line 33
        m[1] = -k_decay;  // B by B
        m[2] = d_make_A_d_B;  // A by B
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
        v[MATRIX + 0] = invert(v[MATRIX + 0]);
        v[MATRIX + 3] = v[MATRIX + 3] * v[MATRIX + 0];
        v[MATRIX + 1] = invert(fused(-v[MATRIX + 3], v[MATRIX + 2], v[MATRIX + 1]));
    }
    __syncthreads();
}

// Forward and back substitution, from the right-hand side into the solution.
CF_INLINE void solve(Worker worker, double* v) {
    if (worker.leads(0)) {
        v[RIGHT_SIDE + at::B] = fused(-v[MATRIX + 3], v[RIGHT_SIDE + at::A], v[RIGHT_SIDE + at::B]);
        v[FLUXES + at::B] = v[RIGHT_SIDE + at::B] * v[MATRIX + 1];
        v[FLUXES + at::A] = fused(-v[MATRIX + 2], v[FLUXES + at::B], v[RIGHT_SIDE + at::A]) * v[MATRIX + 0];
    }
    __syncthreads();
}

}  // namespace cf::model::block
