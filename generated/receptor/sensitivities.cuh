// The derivatives of the formulas in model.cu, for forward sensitivities. `d_A` is the tangent of A: its derivative by
// each parameter of a group. `dx` holds the tangents of the slots in `x`, and `time_tangent` says how the time itself moves.
// `partial(i, value)` is `value`. The solver may keep it under the number `i`, and use it for further groups.
// Edits of fixed values in model.cu take effect here. Edits of its formulas do not.
// Made for the formulas with the hash 07c00cdd89e5b9b0.
#pragma once

// What each stage of a step calls is inlined only where that keeps the tangents in a GPU's registers.
#define CF_TANGENT_STAGE CF_COLD

namespace cf::model {

// The inputs that are estimated parameters in some run.
namespace by {
enum : u32 {
    k_bind,
    k_internalise,
    k_recycle,
    k_phos,
    k_dephos,
};
}

// Sets the tangents of the initial state, which are 0 on entry. Returns the value of each parameter of the group.
template <class Tangents>
CF_INLINE Tangent initialise_tangents(Tangents& dx, const double* inputs, experiments::Seeds group, double time) {
    const double k_bind = inputs[0];  // line 2 of parameters.tsv
    const double k_internalise = inputs[1];  // line 3 of parameters.tsv
    const double k_recycle = inputs[2];  // line 4 of parameters.tsv
    const double k_phos = inputs[3];  // line 5 of parameters.tsv
    const double k_dephos = inputs[4];  // line 6 of parameters.tsv
    const Tangent by_k_bind = unit_tangent(group, by::k_bind);
    const Tangent by_k_internalise = unit_tangent(group, by::k_internalise);
    const Tangent by_k_recycle = unit_tangent(group, by::k_recycle);
    const Tangent by_k_phos = unit_tangent(group, by::k_phos);
    const Tangent by_k_dephos = unit_tangent(group, by::k_dephos);
    dx[at::k_bind] = by_k_bind;
    dx[at::k_internalise] = by_k_internalise;
    dx[at::k_recycle] = by_k_recycle;
    dx[at::k_phos] = by_k_phos;
    dx[at::k_dephos] = by_k_dephos;
    return k_bind * by_k_bind + k_internalise * by_k_internalise + k_recycle * by_k_recycle + k_phos * by_k_phos + k_dephos * by_k_dephos;
}

// The sensitivity equations: the rate of change of each state variable's tangent.
template <class State, class Tangents, class Partial>
static CF_INLINE void rate_tangents(const State& x, const Tangents& dx, double time, Partial partial, Tangent* __restrict__ d_rate) {
    const double internal = x[at::internal];
    const Tangent d_k_recycle = dx[at::k_recycle];
    const double k_recycle = x[at::k_recycle];
    const Tangent d_internal = dx[at::internal];
    const double ligand = x[at::ligand];
    const double free = x[at::free];
    const Tangent d_k_bind = dx[at::k_bind];
    const double k_bind = x[at::k_bind];
    const Tangent d_free = dx[at::free];
    const double active = x[at::active];
    const Tangent d_k_internalise = dx[at::k_internalise];
    const double k_internalise = x[at::k_internalise];
    const Tangent d_active = dx[at::active];
    const double pKinase = x[at::pKinase];
    const Tangent d_k_dephos = dx[at::k_dephos];
    const double k_dephos = x[at::k_dephos];
    const Tangent d_pKinase = dx[at::pKinase];
    const double kinase = x[at::kinase];
    const Tangent d_k_phos = dx[at::k_phos];
    const double k_phos = x[at::k_phos];
    const Tangent d_kinase = dx[at::kinase];
    const auto d_recycling = internal * d_k_recycle + k_recycle * d_internal;  // line 73 of model.xml
    const auto d_binding = partial(0, ligand * free) * d_k_bind + partial(1, k_bind * ligand) * d_free;  // line 47 of model.xml
    const auto d_internalisation = active * d_k_internalise + k_internalise * d_active;  // line 60 of model.xml
    const auto d_dephosphorylation = pKinase * d_k_dephos + k_dephos * d_pKinase;  // line 102 of model.xml
    const auto d_phosphorylation = partial(2, active * kinase) * d_k_phos + partial(3, k_phos * kinase) * d_active + partial(4, k_phos * active) * d_kinase;  // line 89 of model.xml
    d_rate[at::free] = d_recycling - d_binding;
    d_rate[at::active] = d_binding - d_internalisation;
    d_rate[at::internal] = d_internalisation - d_recycling;
    d_rate[at::kinase] = d_dephosphorylation - d_phosphorylation;
    d_rate[at::pKinase] = d_phosphorylation - d_dephosphorylation;
}

// The tangents of the Jacobian's entries, without which implicit steps would lose their order.
template <class State, class Tangents, class Partial>
static CF_INLINE void jacobian_tangents(const State& x, const Tangents& dx, double time, Partial partial, Tangent* __restrict__ d_jacobian) {
    const double ligand = x[at::ligand];
    const Tangent d_k_bind = dx[at::k_bind];
    const Tangent d_k_recycle = dx[at::k_recycle];
    const Tangent d_k_internalise = dx[at::k_internalise];
    const double kinase = x[at::kinase];
    const Tangent d_k_phos = dx[at::k_phos];
    const double k_phos = x[at::k_phos];
    const Tangent d_kinase = dx[at::kinase];
    const double active = x[at::active];
    const Tangent d_active = dx[at::active];
    const Tangent d_k_dephos = dx[at::k_dephos];
    const auto d_d_binding_d_free = ligand * d_k_bind;  // line 40 of model.xml
    const auto d_d_phosphorylation_d_active = kinase * d_k_phos + k_phos * d_kinase;  // line 79 of model.xml
    const auto d_d_phosphorylation_d_kinase = active * d_k_phos + k_phos * d_active;  // line 79 of model.xml
    d_jacobian[0] = -d_d_binding_d_free;  // free by free
    d_jacobian[1] = d_k_recycle;  // free by internal
    d_jacobian[2] = d_d_binding_d_free;  // active by free
    d_jacobian[3] = -d_k_internalise;  // active by active
    d_jacobian[4] = d_k_internalise;  // internal by active
    d_jacobian[5] = -d_k_recycle;  // internal by internal
    d_jacobian[6] = -d_d_phosphorylation_d_active;  // kinase by active
    d_jacobian[7] = -d_d_phosphorylation_d_kinase;  // kinase by kinase
    d_jacobian[8] = d_k_dephos;  // kinase by pKinase
    d_jacobian[9] = d_d_phosphorylation_d_active;  // pKinase by active
    d_jacobian[10] = d_d_phosphorylation_d_kinase;  // pKinase by kinase
    d_jacobian[11] = -d_k_dephos;  // pKinase by pKinase
}

// Subtracts the product of those tangents and the vector of a stage.
static CF_INLINE void subtract_jacobian_tangents(const Tangent* d_jacobian, const double* of_stage, Tangent* __restrict__ d_rate) {
    d_rate[at::free] -= d_jacobian[0] * of_stage[at::free] + d_jacobian[1] * of_stage[at::internal];
    d_rate[at::active] -= d_jacobian[2] * of_stage[at::free] + d_jacobian[3] * of_stage[at::active];
    d_rate[at::internal] -= d_jacobian[4] * of_stage[at::active] + d_jacobian[5] * of_stage[at::internal];
    d_rate[at::kinase] -= d_jacobian[6] * of_stage[at::active] + d_jacobian[7] * of_stage[at::kinase] + d_jacobian[8] * of_stage[at::pKinase];
    d_rate[at::pKinase] -= d_jacobian[9] * of_stage[at::active] + d_jacobian[10] * of_stage[at::kinase] + d_jacobian[11] * of_stage[at::pKinase];
}

// The tangents of the outputs, at a time that does not move.
template <class State, class Tangents>
static CF_INLINE void output_tangents(const State& x, const Tangents& dx, double time, Tangent* __restrict__ d_output) {
    const Tangent d_active = dx[at::active];
    const Tangent d_pKinase = dx[at::pKinase];
    d_output[0] = d_active;
    d_output[1] = d_pKinase;
}
constexpr u32 JACOBIAN_TANGENTS = 12;
constexpr u32 RATE_PARTIALS = 5, JACOBIAN_PARTIALS = 0;  // the numbers that `partial` takes

// The tangent of an event's delay.
template <class State, class Tangents>
CF_INLINE Tangent delay_tangent(u32 which, const State& x, const Tangents& dx, double time, Tangent time_tangent) {
    return Tangent{};
}

// The tangents of an event's values.
template <class State, class Tangents>
CF_COLD void evaluate_tangents(u32, const State&, const Tangents&, double, Tangent, Tangent*) {  }

// Assigns those tangents, before the values themselves are assigned.
template <class State, class Tangents>
CF_COLD void assign_tangents(u32, State&, Tangents&, double, Tangent, const double*, const Tangent*) {  }

// The gap to each threshold at which a trigger or a switch may change, with its tangent.
template <class State, class Tangents>
CF_COLD Gap threshold(u32 which, const State& x, const Tangents& dx, double time, Tangent time_tangent) {
    return {0.0, Tangent{}};
}

// The thresholds of each event's trigger, and then of each switch, start at these entries of OWNED_THRESHOLDS. None is
// listed where no threshold moves with the parameters, nor for a corner such as that of `max`.
constexpr u32 THRESHOLDS = 0;
CF_TABLE u32 FIRST_THRESHOLD[] = {
    0,
};
CF_TABLE u32 OWNED_THRESHOLDS[] = {
    0,
};

}  // namespace cf::model
