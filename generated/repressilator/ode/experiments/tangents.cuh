// Writes the derivatives of an experiment's outputs.
#pragma once
#include "ode/run.cuh"

namespace cf {

// A group's tangents at a `fraction` of the accepted step. Only those that the outputs read are interpolated.
struct RowTangents {
    const Group& group;
    double fraction;
    CF_INLINE Tangent operator[](u32 slot) const {
        return slot < N && fraction != 0 ? group.interpolated(slot, fraction) : group.dx[slot];
    }
};

// For the next row, whose state is `x`. It lies at `fraction` of the accepted step, or at the run's own time if that is 0.
static CF_COLD void write_tangents(const Job& job, u32 /*record*/, const Solver& solver, const State& x, double time,
                                   double fraction) {
    const u32 parameters = job.column_count - 1;
    CF_ROLLED for (u32 group = 0; group != group_count(solver); ++group) {
        const u32 first = parameter_in(group, 0);
        if (first >= parameters) break;
        Tangent tangents[greatest(model::OUTPUTS, 1u)];
        model::output_tangents(x, RowTangents{solver.groups[group], fraction}, time, tangents);
        const u32 lanes = least(parameters - first, TANGENT_LANES);
        CF_ROLLED for (u32 output = 0; output != model::OUTPUTS; ++output) {
            double* derivatives = experiments::cell_of(job, solver.row, output) + 1 + first;
            for (u32 lane = 0; lane != TANGENT_LANES; ++lane) {
                if (lane < lanes) derivatives[lane] = in_lane(lane, tangents[output]);
            }
        }
    }
}

}  // namespace cf
