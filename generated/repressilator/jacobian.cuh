// The Jacobian of the rates in model.cu, and its sparse LU factorisation, for implicit steps.
// Edits of fixed values in model.cu take effect here. Edits of its formulas do not.
// Made for the rates with the hash 90e9baa44f68d008.
#pragma once

namespace cf::model {

// Entry i is the diagonal of row i. The off-diagonal entries follow, including the factorisation's fill-in.
constexpr u32 ENTRIES = 16;
constexpr u32 PARTIALS = 0;  // the partial derivatives that the entries are summed from, which are stored after them
constexpr u32 IMPLICIT_COST = 1;  // how many times dearer than usual an implicit step is, relative to an explicit one

template <class State, class Time, class Entries>
static CF_INLINE void jacobian(const State& __restrict__ x, Time time, Entries m) {
    const auto C_conc = x[at::C] / default_compartment;  // line 23
    const auto d_transcribe_A_d_C = finite(-(v_max / (1.0 + power(C_conc / K, n)) * (n * power(C_conc / K, n - 1.0) * (1.0 / K))) / (1.0 + power(C_conc / K, n))) * (1.0 / default_compartment);  // line 4
    const auto A_conc = x[at::A] / default_compartment;  // line 23
    const auto d_transcribe_B_d_A = finite(-(v_max / (1.0 + power(A_conc / K, n)) * (n * power(A_conc / K, n - 1.0) * (1.0 / K))) / (1.0 + power(A_conc / K, n))) * (1.0 / default_compartment);  // line 5
    const auto B_conc = x[at::B] / default_compartment;  // line 23
    const auto d_transcribe_C_d_B = finite(-(v_max / (1.0 + power(B_conc / K, n)) * (n * power(B_conc / K, n - 1.0) * (1.0 / K))) / (1.0 + power(B_conc / K, n))) * (1.0 / default_compartment);  // line 6
    m[10] = 0;
    m[11] = 0;
    m[14] = 0;
    m[15] = 0;
    m[0] = -(k_mrna * (1.0 / default_compartment));  // mA by mA
    m[6] = d_transcribe_A_d_C;  // mA by C
    m[1] = -(k_protein * (1.0 / default_compartment));  // C by C
    m[7] = k_translate * (1.0 / default_compartment);  // C by mC
    m[2] = -(k_mrna * (1.0 / default_compartment));  // mB by mB
    m[8] = d_transcribe_B_d_A;  // mB by A
    m[9] = k_translate * (1.0 / default_compartment);  // A by mA
    m[3] = -(k_protein * (1.0 / default_compartment));  // A by A
    m[4] = -(k_mrna * (1.0 / default_compartment));  // mC by mC
    m[12] = d_transcribe_C_d_B;  // mC by B
    m[13] = k_translate * (1.0 / default_compartment);  // B by mB
    m[5] = -(k_protein * (1.0 / default_compartment));  // B by B
}

template <class Entries> static CF_INLINE void factorise(Entries m) {
    m[0] = invert(m[0]);
    m[1] = invert(m[1]);
    m[2] = invert(m[2]);
    m[9] = m[9] * m[0];
    m[10] = fused(-m[9], m[6], m[10]) * m[1];
    m[3] = invert(m[3]);
    m[11] = fused(-m[10], m[7], m[11]);
    m[4] = invert(m[4]);
    m[13] = m[13] * m[2];
    m[14] = fused(-m[13], m[8], m[14]) * m[3];
    m[15] = fused(-m[14], m[11], m[15]) * m[4];
    m[5] = invert(fused(-m[15], m[12], m[5]));
}

template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array x) {
    auto mA = x[at::mA];
    auto C = x[at::C];
    auto mB = x[at::mB];
    auto A = x[at::A];
    auto mC = x[at::mC];
    auto B = x[at::B];
    A = fused(-m[10], C, fused(-m[9], mA, A));
    B = fused(-m[15], mC, fused(-m[14], A, fused(-m[13], mB, B)));
    B = B * m[5];
    mC = fused(-m[12], B, mC) * m[4];
    A = fused(-m[11], mC, A) * m[3];
    mB = fused(-m[8], A, mB) * m[2];
    C = fused(-m[7], mC, C) * m[1];
    mA = fused(-m[6], C, mA) * m[0];
    x[at::mA] = mA;
    x[at::C] = C;
    x[at::mB] = mB;
    x[at::A] = A;
    x[at::mC] = mC;
    x[at::B] = B;
}

struct Sparse {
    static constexpr bool IS_INCOMPLETE = false;  // whether the fill-in is left out, and systems are solved by iteration
    static constexpr u32 TERM_COUNT = 0;
    static constexpr bool IN_TABLES = false;
    template <class Entries> static CF_INLINE void factorise(Entries m) { model::factorise(m); }
    template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array b) { model::solve(m, b); }
};

}  // namespace cf::model
