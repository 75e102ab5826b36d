// Writes the row of a steady state.
#pragma once
#include "ode/steady/future.cuh"

namespace cf::steady {

// The limit of a formula that has these values at HORIZON and at BEFORE_HORIZON, or NaN if it has none.
CF_INLINE double limit_from(const Job& job, double late, double early) {
    return late == early || abs(late - early) <= CANCELLATION * abs(late) + job.atol ? late : not_a_number();
}

#ifdef CF_EXPERIMENTS
static CF_COLD void write_steady_row(const Job& job, u32 /*record*/, const RunId&, u32 row, const State& x,
                                     double /*residual*/, double /*stable*/) {
    double early[greatest(model::OUTPUTS, 1u)];
    model::outputs(x, BEFORE_HORIZON, early);
    experiments::write_outputs(job, row, x, HORIZON);
    for (u32 output = 0; output != model::OUTPUTS; ++output) {
        double& value = *experiments::cell_of(job, row, output);
        value = limit_from(job, value, early[output]);
    }
}
#else
// The value of a column at a steady state. A formula that reads time gives its limit. `early` and `late` are the state at
// BEFORE_HORIZON and at HORIZON.
template <class X> CF_INLINE double limit_of(const Job& job, u32 source, const X& early, const X& late) {
    double values[2] = {};
    CF_ROLLED for (u32 which = 0; which != 2; ++which) {
        values[which] = model::observe(source, which == 0 ? late : early, which == 0 ? HORIZON : BEFORE_HORIZON);
    }
    return limit_from(job, values[0], values[1]);
}

// The table of `steady` ends with the columns `residual` and `stable`.
CF_INLINE u32 fact_columns(const Job& job) {
    return job.column_count > 0 && job.columns[job.column_count - 1].source == STABLE_COLUMN ? 2 : 0;
}

static CF_COLD void write_steady_row(const Job& job, u32 record, const RunId& id, u32 row, const State& x, double residual,
                                     double stable) {
#ifdef CF_IN_LOOPS
    const model::Observed<State> early(x, BEFORE_HORIZON), late(x, HORIZON);
#else
    const State &early = x, &late = x;
#endif
    const RowWriter writer = row_of(job, record, id, row);
    for (u32 i = 0; i != value_columns(job, fact_columns(job)); ++i) {
        writer.put(i, job.columns[i], limit_of(job, job.columns[i].source, early, late));
    }
    for (u32 i = job.column_count - fact_columns(job); i != job.column_count; ++i) {
        writer.put(i, job.columns[i], job.columns[i].source == RESIDUAL_COLUMN ? residual : stable);
    }
}
#endif

}  // namespace cf::steady
