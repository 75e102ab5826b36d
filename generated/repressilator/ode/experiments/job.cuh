// The structs that the host and the kernels exchange for a fitting problem, mirrored in simulate/ensemble/experiments/abi.rs.
//
// A job's sets are parameter vectors, and the runs of a set are experiments. So a vector has one fault, and its later
// experiments are skipped once one has failed. The pre-equilibrations of all vectors are a job of their own, which comes first.
#pragma once
#include "network/job.cuh"
#include "ode/experiments/types.cuh"

namespace cf::experiments {

// Its times count from its start.
struct Experiment {
    Protocol protocol;        // the changes of conditions
    const Binding* bindings;  // [input]
    const double* times;      // of its rows; a pre-equilibration has no rows, and infinity here
    double end;               // the last finite time of a row, or 0
    u64 first_cell;           // in its vector's part of the table
    u32 rows;
    u32 parameters;   // how many it is differentiated by
    u32 equilibrium;  // the steady state that it starts from, or that it finds if it has no rows; or NONE
    u32 inherited;    // how many of its parameters, from the first on, that steady state is differentiated by
};

// `inputs` holds the parameter vectors. `table` is [vector][experiment][row][output], and each of its cells is a value
// followed by its derivatives.
struct Batch : Job {
    const Experiment* experiments;  // by `RunId::number`
    void* equilibria;               // [vector][equilibrium][copy]
    u64 equilibria_per_vector, cells_per_vector;
};

struct Equilibrium;

// The part of a run's state that says which experiment it is.
struct Assignment {
    const Experiment* experiment;
    Equilibrium* equilibrium;
    double inputs[greatest(model::INPUTS, 1u)];
};

// The solver is given a copy of the job that describes one run alone. In it, `column_count` is the length of a cell.
CF_INLINE void focus(const Batch& batch, const Assignment& assignment, const RunId& id, Job& job) {
    const Experiment& experiment = *assignment.experiment;
    job.times = experiment.times;
    job.rows = experiment.rows;
    job.end = experiment.end;
    job.protocol = &experiment.protocol;
    job.inputs = assignment.inputs;
    job.input_count = 0;
    job.table = batch.table + id.set * batch.cells_per_vector + experiment.first_cell;
    job.column_count = 1 + experiment.parameters;
}

CF_INLINE bool is_preequilibration(const Job& job) { return job.rows == 0; }

CF_INLINE double* cell_of(const Job& job, u32 row, u32 output) {
    return job.table + (u64(row) * model::OUTPUTS + output) * job.column_count;
}

template <class X> CF_INLINE void write_outputs(const Job& job, u32 row, const X& x, double time) {
    double values[greatest(model::OUTPUTS, 1u)];
    model::outputs(x, time, values);
    for (u32 output = 0; output != model::OUTPUTS; ++output) *cell_of(job, row, output) = values[output];
}

}  // namespace cf::experiments
