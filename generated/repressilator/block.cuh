// The rates of model.cu, their Jacobian and its LU factorisation, dealt out among warps for the layout `block`.
// Edits of fixed values in model.cu take effect here. After an edit of its rates, that layout is not used.
// Made for the rates with the hash 90e9baa44f68d008.
#pragma once
#include "ode/block/rounds.cuh"
#include "ode/block/tail.cuh"

namespace cf::model::block {

// A block of WARPS warps holds RUNS runs, and RESIDENT blocks should fit on a multiprocessor.
constexpr u32 WARPS = 3, RUNS = 32, RESIDENT = 6;
constexpr u32 WORKERS_A_WARP = LANES / RUNS;  // the threads of a warp that work on one run
constexpr u32 OWN = 2;  // the state variables that one thread holds

// A run's working values form one array, `v`. It starts with these constants, and goes on with the sections below.
CF_TABLE double CONSTANTS[] = {0.0, 1.0, -1.0};
constexpr u32 RIGHT_SIDE = 3;  // the derivatives, and then the right-hand side of a linear system
constexpr u32 FLUXES = 9;  // the terms of the derivatives, and then the solution of a linear system
constexpr u32 SCRATCH = 15;  // the partial sums of tables
constexpr u32 MATRIX = 15;  // the diagonal, the Jacobian's other entries, and the fill-in
constexpr u32 FILL_IN = 27, VALUES = 31;

// Each warp's derivatives.
template <class State> CF_INLINE void derivatives(Worker worker, const State& x, double time, double* rate) {
    if (worker.leads_no_warp()) {
        // These threads skip the tests below.
    } else if (worker.leads(0)) {
        const double C_conc = x[at::C] / default_compartment;  // line 23
        const double transcribe_A = leak + divide(v_max, 1.0 + power(C_conc * (1.0 / K), n));  // line 4
        const double mA_conc = x[at::mA] / default_compartment;  // line 22
        const double J0 = k_mrna * mA_conc;  // line 14
        const double mC_conc = x[at::mC] / default_compartment;  // line 22
        const double translate_C = k_translate * mC_conc;  // line 11
        const double J5 = k_protein * C_conc;  // line 19
        rate[at::mA] = transcribe_A - J0;
        rate[at::C] = translate_C - J5;
    } else if (worker.leads(1)) {
        const double A_conc = x[at::A] / default_compartment;  // line 23
        const double transcribe_B = leak + divide(v_max, 1.0 + power(A_conc * (1.0 / K), n));  // line 5
        const double mB_conc = x[at::mB] / default_compartment;  // line 22
        const double J1 = k_mrna * mB_conc;  // line 15
        const double mA_conc = x[at::mA] / default_compartment;  // line 22
        const double translate_A = k_translate * mA_conc;  // line 9
        const double J3 = k_protein * A_conc;  // line 17
        rate[at::mB] = transcribe_B - J1;
        rate[at::A] = translate_A - J3;
    } else if (worker.leads(2)) {
        const double B_conc = x[at::B] / default_compartment;  // line 23
        const double transcribe_C = leak + divide(v_max, 1.0 + power(B_conc * (1.0 / K), n));  // line 6
        const double mC_conc = x[at::mC] / default_compartment;  // line 22
        const double J2 = k_mrna * mC_conc;  // line 16
        const double mB_conc = x[at::mB] / default_compartment;  // line 22
        const double translate_B = k_translate * mB_conc;  // line 10
        const double J4 = k_protein * B_conc;  // line 18
        rate[at::mC] = transcribe_C - J2;
        rate[at::B] = translate_B - J4;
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
        const double C_conc = x[at::C] / default_compartment;  // line 23
        const double d_transcribe_A_d_C = finite(divide(-(divide(v_max, 1.0 + power(C_conc * (1.0 / K), n)) * (n * power(C_conc * (1.0 / K), n - 1.0) * (1.0 / K))), 1.0 + power(C_conc * (1.0 / K), n))) * (1.0 / default_compartment);  // line 4
        m[0] = -(k_mrna * (1.0 / default_compartment));  // mA by mA
        m[9] = k_translate * (1.0 / default_compartment);  // A by mA
        m[1] = -(k_protein * (1.0 / default_compartment));  // C by C
        m[6] = d_transcribe_A_d_C;  // mA by C
    } else if (worker.leads(1)) {
        const double A_conc = x[at::A] / default_compartment;  // line 23
        const double d_transcribe_B_d_A = finite(divide(-(divide(v_max, 1.0 + power(A_conc * (1.0 / K), n)) * (n * power(A_conc * (1.0 / K), n - 1.0) * (1.0 / K))), 1.0 + power(A_conc * (1.0 / K), n))) * (1.0 / default_compartment);  // line 5
        m[2] = -(k_mrna * (1.0 / default_compartment));  // mB by mB
        m[11] = k_translate * (1.0 / default_compartment);  // B by mB
        m[3] = -(k_protein * (1.0 / default_compartment));  // A by A
        m[8] = d_transcribe_B_d_A;  // mB by A
    } else if (worker.leads(2)) {
        const double B_conc = x[at::B] / default_compartment;  // line 23
        const double d_transcribe_C_d_B = finite(divide(-(divide(v_max, 1.0 + power(B_conc * (1.0 / K), n)) * (n * power(B_conc * (1.0 / K), n - 1.0) * (1.0 / K))), 1.0 + power(B_conc * (1.0 / K), n))) * (1.0 / default_compartment);  // line 6
        m[4] = -(k_mrna * (1.0 / default_compartment));  // mC by mC
        m[7] = k_translate * (1.0 / default_compartment);  // C by mC
        m[5] = -(k_protein * (1.0 / default_compartment));  // B by B
        m[10] = d_transcribe_C_d_B;  // mC by B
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
    if (worker.leads_no_warp()) {
        // These threads skip the tests below.
    } else if (worker.leads(0)) {
        v[MATRIX + 0] = invert(v[MATRIX + 0]);
        v[MATRIX + 1] = invert(v[MATRIX + 1]);
    } else if (worker.leads(1)) {
        v[MATRIX + 2] = invert(v[MATRIX + 2]);
        v[MATRIX + 3] = invert(v[MATRIX + 3]);
    } else if (worker.leads(2)) {
        v[MATRIX + 4] = invert(v[MATRIX + 4]);
    }
    __syncthreads();
    if (worker.leads(0)) {
        v[MATRIX + 9] = v[MATRIX + 9] * v[MATRIX + 0];
        v[MATRIX + 12] = fused(-v[MATRIX + 9], v[MATRIX + 6], 0.0) * v[MATRIX + 1];
        v[MATRIX + 11] = v[MATRIX + 11] * v[MATRIX + 2];
        v[MATRIX + 13] = fused(-v[MATRIX + 12], v[MATRIX + 7], 0.0);
        v[MATRIX + 14] = fused(-v[MATRIX + 11], v[MATRIX + 8], 0.0) * v[MATRIX + 3];
        v[MATRIX + 15] = fused(-v[MATRIX + 14], v[MATRIX + 13], 0.0) * v[MATRIX + 4];
        v[MATRIX + 5] = invert(fused(-v[MATRIX + 15], v[MATRIX + 10], v[MATRIX + 5]));
    }
    __syncthreads();
}

// Forward and back substitution, from the right-hand side into the solution.
CF_INLINE void solve(Worker worker, double* v) {
    if (worker.leads(0)) {
        v[RIGHT_SIDE + at::A] = fused(-v[MATRIX + 12], v[RIGHT_SIDE + at::C], fused(-v[MATRIX + 9], v[RIGHT_SIDE + at::mA], v[RIGHT_SIDE + at::A]));
        v[RIGHT_SIDE + at::B] = fused(-v[MATRIX + 14], v[RIGHT_SIDE + at::A], fused(-v[MATRIX + 15], v[RIGHT_SIDE + at::mC], fused(-v[MATRIX + 11], v[RIGHT_SIDE + at::mB], v[RIGHT_SIDE + at::B])));
        v[FLUXES + at::B] = v[RIGHT_SIDE + at::B] * v[MATRIX + 5];
        v[FLUXES + at::mC] = fused(-v[MATRIX + 10], v[FLUXES + at::B], v[RIGHT_SIDE + at::mC]) * v[MATRIX + 4];
        v[FLUXES + at::A] = fused(-v[MATRIX + 13], v[FLUXES + at::mC], v[RIGHT_SIDE + at::A]) * v[MATRIX + 3];
        v[FLUXES + at::C] = fused(-v[MATRIX + 7], v[FLUXES + at::mC], v[RIGHT_SIDE + at::C]) * v[MATRIX + 1];
        v[FLUXES + at::mB] = fused(-v[MATRIX + 8], v[FLUXES + at::A], v[RIGHT_SIDE + at::mB]) * v[MATRIX + 2];
        v[FLUXES + at::mA] = fused(-v[MATRIX + 6], v[FLUXES + at::C], v[RIGHT_SIDE + at::mA]) * v[MATRIX + 0];
    }
    __syncthreads();
}

}  // namespace cf::model::block
