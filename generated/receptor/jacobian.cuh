// The Jacobian of the rates in model.cu, and its sparse LU factorisation, for implicit steps.
// Edits of fixed values in model.cu take effect here. Edits of its formulas do not.
// Made for the rates with the hash 442a530610de7e8c.
#pragma once

namespace cf::model {

// Entry i is the diagonal of row i. The off-diagonal entries follow, including the factorisation's fill-in.
constexpr u32 ENTRIES = 13;
constexpr u32 PARTIALS = 0;  // the partial derivatives that the entries are summed from, which are stored after them
constexpr u32 IMPLICIT_COST = 1;  // how many times dearer than usual an implicit step is, relative to an explicit one

template <class State, class Time, class Entries>
static CF_INLINE void jacobian(const State& __restrict__ x, Time time, Entries m) {
    const auto d_binding_d_free = x[at::k_bind] * x[at::ligand];  // line 40 of model.xml
    const auto d_phosphorylation_d_active = x[at::k_phos] * x[at::kinase];  // line 79 of model.xml
    const auto d_phosphorylation_d_kinase = x[at::k_phos] * x[at::active];  // line 79 of model.xml
    m[8] = 0;
    m[0] = -d_binding_d_free;  // free by free
    m[5] = x[at::k_recycle];  // free by internal
    m[7] = d_binding_d_free;  // active by free
    m[1] = -x[at::k_internalise];  // active by active
    m[6] = x[at::k_internalise];  // internal by active
    m[2] = -x[at::k_recycle];  // internal by internal
    m[9] = -d_phosphorylation_d_active;  // kinase by active
    m[3] = -d_phosphorylation_d_kinase;  // kinase by kinase
    m[10] = x[at::k_dephos];  // kinase by pKinase
    m[11] = d_phosphorylation_d_active;  // pKinase by active
    m[12] = d_phosphorylation_d_kinase;  // pKinase by kinase
    m[4] = -x[at::k_dephos];  // pKinase by pKinase
}

template <class Entries> static CF_INLINE void factorise(Entries m) {
    m[0] = invert(m[0]);
    m[2] = invert(m[2]);
    m[7] = m[7] * m[0];
    m[8] = fused(-m[7], m[5], m[8]) * m[2];
    m[1] = invert(fused(-m[8], m[6], m[1]));
    m[9] = m[9] * m[1];
    m[3] = invert(m[3]);
    m[11] = m[11] * m[1];
    m[12] = m[12] * m[3];
    m[4] = invert(fused(-m[12], m[10], m[4]));
}

template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array x) {
    auto free = x[at::free];
    auto active = x[at::active];
    auto internal = x[at::internal];
    auto kinase = x[at::kinase];
    auto pKinase = x[at::pKinase];
    active = fused(-m[8], internal, fused(-m[7], free, active));
    kinase = fused(-m[9], active, kinase);
    pKinase = fused(-m[12], kinase, fused(-m[11], active, pKinase));
    pKinase = pKinase * m[4];
    kinase = fused(-m[10], pKinase, kinase) * m[3];
    active = active * m[1];
    internal = fused(-m[6], active, internal) * m[2];
    free = fused(-m[5], internal, free) * m[0];
    x[at::free] = free;
    x[at::active] = active;
    x[at::internal] = internal;
    x[at::kinase] = kinase;
    x[at::pKinase] = pKinase;
}

struct Sparse {
    static constexpr bool IS_INCOMPLETE = false;  // whether the fill-in is left out, and systems are solved by iteration
    static constexpr u32 TERM_COUNT = 0;
    static constexpr bool IN_TABLES = false;
    template <class Entries> static CF_INLINE void factorise(Entries m) { model::factorise(m); }
    template <class Entries, class Array> static CF_INLINE void solve(Entries m, Array b) { model::solve(m, b); }
};

}  // namespace cf::model
