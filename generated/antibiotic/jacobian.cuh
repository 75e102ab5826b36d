// The Jacobian of the rates in model.cu, and its sparse LU factorisation, for implicit steps.
// Edits of fixed values in model.cu take effect here. Edits of its formulas do not.
// Made for the rates with the hash 0143dd6629a3594d.
#pragma once

namespace cf::model {

// Entry i is the diagonal of row i. The off-diagonal entries follow, including the factorisation's fill-in.
constexpr u32 ENTRIES = 1;
constexpr u32 PARTIALS = 0;  // the partial derivatives that the entries are summed from, which are stored after them
constexpr u32 IMPLICIT_COST = 1;  // how many times dearer than usual an implicit step is, relative to an explicit one

template <class State, class Time, class Entries>
static CF_INLINE void jacobian(const State& __restrict__ x, Time time, Entries m) {
    m[0] = -k_clear;  // drug by drug
}

template <class Entries> static CF_INLINE void factorise(Entries m) {
    m[0] = invert(m[0]);
}

template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array x) {
    auto drug = x[at::drug];
    drug = drug * m[0];
    x[at::drug] = drug;
}

struct Sparse {
    static constexpr bool IS_INCOMPLETE = false;  // whether the fill-in is left out, and systems are solved by iteration
    static constexpr u32 TERM_COUNT = 0;
    static constexpr bool IN_TABLES = false;
    template <class Entries> static CF_INLINE void factorise(Entries m) { model::factorise(m); }
    template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array b) { model::solve(m, b); }
};

}  // namespace cf::model
