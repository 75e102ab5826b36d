// Gives runs their experiments, and carries steady states from pre-equilibrations to the experiments that share them.
#pragma once
#include "ode/run.cuh"

namespace cf::experiments {

// The end of a pre-equilibration. Each copy of a run has its own.
struct Equilibrium {
    CF_WITH_TANGENTS(Tangents dx[GROUPS];)
    State x;
    Triggers triggers;
    u64 draws;
};

struct DescribeEquilibrium {
    u64* bytes;  // of one run's, and of the spare room that their array needs
};
CF_KERNEL(describe_equilibrium, DescribeEquilibrium, 1, 1) {
    job.bytes[0] = COPIES * sizeof(Equilibrium);
    job.bytes[1] = SPARE_BYTES<Equilibrium>;
}

// Gives a Free record the next run of the batch, and `job` its experiment. Makes the record Idle if no run is left.
CF_INLINE void take_experiment(const Batch& batch, Run& run, StepControl& solver, Job& job) {
    if (!take_run_for_copies(batch, solver.id)) return void(solver.phase = Phase::Idle);
    Assignment& assignment = run.assignment;
    const Experiment& experiment = *(assignment.experiment = batch.experiments + solver.id.number);
    const double* vector = inputs_of(batch, solver.id);
    for (u32 input = 0; input != model::INPUTS; ++input) {
        const Binding binding = experiment.bindings[input];
        assignment.inputs[input] = binding.entry == NONE ? binding.number : vector[binding.entry];
    }
    assignment.equilibrium = nullptr;
    if (experiment.equilibrium != NONE) {
        const u64 index = solver.id.set * batch.equilibria_per_vector + experiment.equilibrium;
        assignment.equilibrium = aligned_array<Equilibrium>(batch.equilibria) + index * COPIES + own_copy();
    }
    focus(batch, assignment, solver.id, job);
}

#ifdef CF_STEADY
CF_INLINE void save_equilibrium(const Run& run, const Solver& solver) {
    Equilibrium& saved = *run.assignment.equilibrium;
    CF_WITH_TANGENTS(for (u32 group = 0; group != group_count(solver); ++group) saved.dx[group] = solver.groups[group].dx;)
    saved.x = solver.x;
    saved.triggers = run.events.triggers;
    saved.draws = run.draws;
}

// For a run that has its initial values. Unless it is a pre-equilibration, starts its clock, and moves it to the end of its
// pre-equilibration if it has one. That leaves alone the tangents by parameters which the steady state does not depend on.
CF_INLINE void leave_equilibrium(const Job& job, Run& run, Solver& solver) {
    if (steady::CLOCK_SLOT == SLOTS || is_preequilibration(job)) return;
    if (const Equilibrium* saved = run.assignment.equilibrium) {
        for (u32 slot = 0; slot != SLOTS; ++slot) solver.x[slot] = saved->x[slot];
        run.events.triggers = saved->triggers;
        run.draws = saved->draws;
#ifdef CF_SENSITIVITIES
        const u32 inherited = run.assignment.experiment->inherited;
        CF_ROLLED for (u32 group = 0; parameter_in(group, 0) < inherited; ++group) {
            Tangent is_inherited{};
            for (u32 lane = 0; lane != TANGENT_LANES; ++lane) set_lane(lane, is_inherited, parameter_in(group, lane) < inherited);
            Tangents& dx = solver.groups[group].dx;
            CF_ROLLED for (u32 slot = 0; slot != model::FIRST_LAYER; ++slot) {
                dx[slot] = is_inherited != 0 ? saved->dx[group][slot] : dx[slot];
            }
        }
#endif
    }
    if constexpr (steady::CLOCK_SLOT < SLOTS) solver.x[steady::CLOCK_SLOT] = 1;
}
#else
CF_INLINE void leave_equilibrium(const Job&, Run&, Solver&) {}
#endif

}  // namespace cf::experiments
