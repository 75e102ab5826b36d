// The Jacobian of the rates in model.cu, and its sparse LU factorisation, for implicit steps.
// Edits of fixed values in model.cu take effect here. Edits of its formulas do not.
// Made for the rates with the hash 3cd021fb87ac0752.
#pragma once

namespace cf::model {

// Entry i is the diagonal of row i. The off-diagonal entries follow, including the factorisation's fill-in.
constexpr u32 ENTRIES = 6;
constexpr u32 PARTIALS = 0;  // the partial derivatives that the entries are summed from, which are stored after them
constexpr u32 IMPLICIT_COST = 1;  // how many times dearer than usual an implicit step is, relative to an explicit one

template <class State, class Time, class Entries>
static CF_INLINE void jacobian(const State& __restrict__ x, Time time, Entries m) {
    m[0] = -ka;  // gut by gut
    m[3] = ka;  // central by gut
    m[1] = -(CL / V + Q / V);  // central by central
    m[4] = Q / Vp;  // central by peripheral
    m[5] = Q / V;  // peripheral by central
    m[2] = -(Q / Vp);  // peripheral by peripheral
}

template <class Entries> static CF_INLINE void factorise(Entries m) {
    m[0] = invert(m[0]);
    m[3] = m[3] * m[0];
    m[1] = invert(m[1]);
    m[5] = m[5] * m[1];
    m[2] = invert(fused(-m[5], m[4], m[2]));
}

template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array x) {
    auto gut = x[at::gut];
    auto central = x[at::central];
    auto peripheral = x[at::peripheral];
    central = fused(-m[3], gut, central);
    peripheral = fused(-m[5], central, peripheral);
    peripheral = peripheral * m[2];
    central = fused(-m[4], peripheral, central) * m[1];
    gut = gut * m[0];
    x[at::gut] = gut;
    x[at::central] = central;
    x[at::peripheral] = peripheral;
}

struct Sparse {
    static constexpr bool IS_INCOMPLETE = false;  // whether the fill-in is left out, and systems are solved by iteration
    static constexpr u32 TERM_COUNT = 0;
    static constexpr bool IN_TABLES = false;
    template <class Entries> static CF_INLINE void factorise(Entries m) { model::factorise(m); }
    template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array b) { model::solve(m, b); }
};

}  // namespace cf::model
