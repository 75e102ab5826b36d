// One measurement as its observable's formulas see it: their inputs, and the chain rule for their derivatives.
#pragma once
#include "likelihood/noise.cuh"

// Begins a loop whose turns are independent.
#ifdef __CUDACC__
#define CF_SIDE_BY_SIDE _Pragma("unroll 1")
#else
#define CF_SIDE_BY_SIDE _Pragma("omp simd")
#endif

namespace cf {

// A partial derivative such as that of sqrt(x) at 0 is infinite, which matters only to parameters that move x.
static CF_COLD void add_multiple(double* __restrict__ sums, double partial, const double* __restrict__ sensitivities,
                                 u32 count) {
    CF_SIDE_BY_SIDE
    for (u32 k = 0; k < count; ++k) sums[k] += sensitivities[k] == 0 ? 0 : partial * sensitivities[k];
}

struct Row {
    double time;
    const double* cells;  // those of this time
    u32 cell_words;
    const Argument* arguments;
    const double* parameters;
    // The measurement's rows of the tile's two blocks, or null if no derivatives are wanted.
    double *of_value, *of_sigma;
    u32 value_run_columns, sigma_run_columns;

    CF_INLINE double output(u32 index) const { return cells[u64(index) * cell_words]; }

    CF_INLINE double argument(u32 index) const {
        const Argument& own = arguments[index];
        return own.parameter == NONE ? own.number : parameters[own.parameter];
    }

    CF_INLINE bool wants_derivatives() const { return of_value != nullptr; }

    // Each of these four takes one partial derivative.
    CF_INLINE void value_by_output(u32 index, double partial) const {
        add_multiple(of_value, partial, cells + u64(index) * cell_words + 1, value_run_columns);
    }
    CF_INLINE void sigma_by_output(u32 index, double partial) const {
        add_multiple(of_sigma, partial, cells + u64(index) * cell_words + 1, sigma_run_columns);
    }
    CF_INLINE void value_by_argument(u32 index, double partial) const {
        if (arguments[index].value_column != NONE) of_value[arguments[index].value_column] += partial;
    }
    CF_INLINE void sigma_by_argument(u32 index, double partial) const {
        if (arguments[index].sigma_column != NONE) of_sigma[arguments[index].sigma_column] += partial;
    }
};

}  // namespace cf
