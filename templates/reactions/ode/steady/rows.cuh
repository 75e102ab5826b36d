// Writes the row of a steady state.
#pragma once
#include "ode/steady/future.cuh"

namespace cf::steady {

// A column whose formula reads time gets its limit, or NaN if it has none.
static CF_COLD void write_steady_row(const Job& job, u32 record, const RunId& id, u32 row, const State& x, double residual,
                                     double stable) {
#ifdef CF_IN_LOOPS
    const model::Observed<State> states[] = {{x, HORIZON}, {x, BEFORE_HORIZON}};
#endif
    const RowWriter writer = row_of(job, record, id, row);
    for (u32 i = 0; i < job.column_count; ++i) {
        const Column column = job.columns[i];
        if (column.source == RESIDUAL_COLUMN || column.source == STABLE_COLUMN) {
            writer.put(i, column, column.source == RESIDUAL_COLUMN ? residual : stable);
            continue;
        }
        double values[2] = {};
        CF_ROLLED for (u32 which = 0; which != 2; ++which) {
#ifdef CF_IN_LOOPS
            const auto& state = states[which];
#else
            const State& state = x;
#endif
            values[which] = model::observe(column.source, state, which == 0 ? HORIZON : BEFORE_HORIZON);
        }
        const bool agree = values[0] == values[1] || abs(values[0] - values[1]) <= CANCELLATION * abs(values[0]) + job.atol;
        writer.put(i, column, agree ? values[0] : not_a_number());
    }
}

}  // namespace cf::steady
