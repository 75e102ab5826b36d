// The Jacobian of the rates in model.cu, and its sparse LU factorisation, for implicit steps.
// Edits of fixed values in model.cu take effect here. Edits of its formulas do not.
// Made for the rates with the hash 116274bd268b75b6.
#pragma once

namespace cf::model {

// Entry i is the diagonal of row i. The off-diagonal entries follow, including the factorisation's fill-in.
constexpr u32 ENTRIES = 4;
constexpr u32 PARTIALS = 0;  // the partial derivatives that the entries are summed from, which are stored after them
constexpr u32 IMPLICIT_COST = 1;  // how many times dearer than usual an implicit step is, relative to an explicit one

template <class State, class Time, class Entries>
static CF_INLINE void jacobian(const State& __restrict__ x, Time time, Entries m) {
    const auto d_make_A_d_B = finite(-(k_make / (1.0 + power(x[at::B] / K, n)) * (n * power(x[at::B] / K, n - 1.0) * (1.0 / K))) / (1.0 + power(x[at::B] / K, n)));  // line 33
    const auto make_B_part = k_make / (1.0 + power(x[at::A] / (K * (1.0 + x[at::inducer])), n));  // line 58
    const auto d_make_B_d_A = finite(-(make_B_part * (n * power(x[at::A] / (K * (1.0 + x[at::inducer])), n - 1.0) * (1.0 / (K * (1.0 + x[at::inducer]))))) / (1.0 + power(x[at::A] / (K * (1.0 + x[at::inducer])), n)));  // line 58
    m[0] = -k_decay;  // A by A
    m[2] = d_make_A_d_B;  // A by B
    m[3] = d_make_B_d_A;  // B by A
    m[1] = -k_decay;  // B by B
}

template <class Entries> static CF_INLINE void factorise(Entries m) {
    m[0] = invert(m[0]);
    m[3] = m[3] * m[0];
    m[1] = invert(fused(-m[3], m[2], m[1]));
}

template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array x) {
    auto A = x[at::A];
    auto B = x[at::B];
    B = fused(-m[3], A, B);
    B = B * m[1];
    A = fused(-m[2], B, A) * m[0];
    x[at::A] = A;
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
