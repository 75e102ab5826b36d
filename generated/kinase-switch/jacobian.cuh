// The Jacobian of the rates in model.cu, and its sparse LU factorisation, for implicit steps.
// Edits of fixed values in model.cu take effect here. Edits of its formulas do not.
// Made for the rates with the hash fa393ca05130e87a.
#pragma once

namespace cf::model {

// Entry i is the diagonal of row i. The off-diagonal entries follow, including the factorisation's fill-in.
constexpr u32 ENTRIES = 4;
constexpr u32 PARTIALS = 0;  // the partial derivatives that the entries are summed from, which are stored after them
constexpr u32 IMPLICIT_COST = 1;  // how many times dearer than usual an implicit step is, relative to an explicit one

template <class State, class Time, class Entries>
static CF_INLINE void jacobian(const State& __restrict__ x, Time time, Entries m) {
    const auto d_phosphorylation_d_R = (signal + feedback * x[at::Rp] - (signal + feedback * x[at::Rp]) * x[at::R] / (K + x[at::R])) / (K + x[at::R]);  // line 26
    const auto d_dephosphorylation_d_Rp = (phosphatase - phosphatase * x[at::Rp] / (K + x[at::Rp])) / (K + x[at::Rp]);  // line 47
    const auto d_phosphorylation_d_Rp = x[at::R] * feedback / (K + x[at::R]);  // line 26
    m[0] = -d_phosphorylation_d_R;  // R by R
    m[2] = d_dephosphorylation_d_Rp - d_phosphorylation_d_Rp;  // R by Rp
    m[3] = d_phosphorylation_d_R;  // Rp by R
    m[1] = d_phosphorylation_d_Rp - d_dephosphorylation_d_Rp;  // Rp by Rp
}

template <class Entries> static CF_INLINE void factorise(Entries m) {
    m[0] = invert(m[0]);
    m[3] = m[3] * m[0];
    m[1] = invert(fused(-m[3], m[2], m[1]));
}

template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array x) {
    auto R = x[at::R];
    auto Rp = x[at::Rp];
    Rp = fused(-m[3], R, Rp);
    Rp = Rp * m[1];
    R = fused(-m[2], Rp, R) * m[0];
    x[at::R] = R;
    x[at::Rp] = Rp;
}

struct Sparse {
    static constexpr bool IS_INCOMPLETE = false;  // whether the fill-in is left out, and systems are solved by iteration
    static constexpr u32 TERM_COUNT = 0;
    static constexpr bool IN_TABLES = false;
    template <class Entries> static CF_INLINE void factorise(Entries m) { model::factorise(m); }
    template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array b) { model::solve(m, b); }
};

}  // namespace cf::model
