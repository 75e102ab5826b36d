// The kernel that turns the simulations of each parameter vector into its negative log-likelihood and derivatives.
//
// A team takes the vector's tiles in order. So no sum depends on the other vectors, or on the number of threads.
#pragma once
#include "likelihood/products.cuh"
#include "likelihood/row.cuh"

namespace cf {

struct Workspace {
    // The tile's block of derivatives of the values, and then that of the noise levels.
    double blocks[TILE_WORDS];
    // Sums over the tiles, for each row of a tile.
    double nllh[TILE_ROWS], chi2[TILE_ROWS];
};

CF_INLINE double* cleared(double* row, const Block& shape) {
    CF_SIDE_BY_SIDE
    for (u32 k = 0; k < shape.stride; ++k) row[k] = 0;
    return row + 1;
}

CF_INLINE void weigh(double* derivatives, const Block& shape, const Influence& influence) {
    derivatives[-1] = influence.weight;
    CF_SIDE_BY_SIDE
    for (u32 k = 0; k < shape.columns; ++k) derivatives[k] *= influence.scale;
}

CF_INLINE void add_tile(const Job& job, u32 vector, const Tile& tile, Workspace& space, double* gradient, double* matrix) {
    const u32 cell_words = gradient ? 1 + tile.run_parameters : 1;
    const double* cells = job.cells + vector * job.vector_words + (gradient ? tile.differentiated_start : tile.start);
    double *of_values = space.blocks, *of_sigmas = space.blocks + tile.rows * tile.of_value.stride;
    share(tile.rows, [&](u32 index) CF_LAMBDA {
        const Measurement& measured = job.measurements[tile.first_row + index];
        const Row row{measured.time,
                      cells + u64(measured.time_index) * job.output_count * cell_words,
                      cell_words,
                      job.arguments + measured.first_argument,
                      job.vectors + u64(vector) * job.parameter_count,
                      gradient ? cleared(of_values + index * tile.of_value.stride, tile.of_value) : nullptr,
                      gradient ? cleared(of_sigmas + index * tile.of_sigma.stride, tile.of_sigma) : nullptr,
                      tile.of_value.run_columns,
                      tile.of_sigma.run_columns};
        const Prediction prediction = observables::predict(measured.formula, row);
        const Term term = compare(prediction, measured);
        space.nllh[index] += term.nllh;
        space.chi2[index] += term.residual * term.residual;
        if (gradient) {
            weigh(row.of_value, tile.of_value, term.of_value);
            weigh(row.of_sigma, tile.of_sigma, term.of_sigma);
        }
        if (job.simulated) {
            job.simulated[u64(vector) * job.measurement_count + measured.number] = {prediction.value, prediction.sigma,
                                                                                    term.residual};
        }
    });
    if (!gradient) return;
    wait_for_team();
    add_products(of_values, tile.of_value, tile.rows, job, gradient, matrix);
    wait_for_team();
    add_products(of_sigmas, tile.of_sigma, tile.rows, job, gradient, matrix);
    wait_for_team();
}

// Turns derivatives by the parameters into derivatives by their scaled values, and fills in the matrix's upper triangle.
CF_INLINE void change_scales(const Job& job, u32 vector, double* gradient, double* matrix) {
    const u32 n = job.parameter_count;
    const double* parameters = job.vectors + u64(vector) * n;
    const auto slope = [&](u32 k) CF_LAMBDA { return job.log_bases[k] == 0 ? 1 : job.log_bases[k] * parameters[k]; };
    share(n, [&](u32 k) CF_LAMBDA { gradient[k] *= slope(k); });
    if (!matrix) return;
    for (u32 a = 0; a < n; ++a) {
        share(a + 1, [&](u32 b) CF_LAMBDA {
            const double entry = matrix[u64(a) * n + b] * slope(a) * slope(b);
            matrix[u64(a) * n + b] = entry;
            matrix[u64(b) * n + a] = entry;
        });
    }
}

CF_INLINE void evaluate(const Job& job, u32 vector, Workspace& space) {
    if (job.statuses[u64(vector) * job.status_words] != 0) {
        if (member() == 0) job.totals[vector] = {infinity(), infinity()};
        return;
    }
    const u32 n = job.parameter_count, rows = least(job.measurement_count, TILE_ROWS);
    double* gradient = job.gradients ? job.gradients + u64(vector) * n : nullptr;
    double* matrix = job.matrices ? job.matrices + u64(vector) * n * n : nullptr;
    share(rows, [&](u32 index) CF_LAMBDA { space.nllh[index] = space.chi2[index] = 0; });
    share(gradient ? n : 0, [&](u32 k) CF_LAMBDA { gradient[k] = 0; });
    share(matrix ? n * n : 0, [&](u32 k) CF_LAMBDA { matrix[k] = 0; });
    for (u32 tile = 0; tile < job.tile_count; ++tile) add_tile(job, vector, job.tiles[tile], space, gradient, matrix);
    wait_for_team();
    if (gradient) change_scales(job, vector, gradient, matrix);
    if (member() != 0) return;
    Totals totals{0, 0};
    for (u32 index = 0; index < rows; ++index) totals = {totals.nllh + space.nllh[index], totals.chi2 + space.chi2[index]};
    job.totals[vector] = totals;
}

// On the GPU each vector has a block of its own.
CF_KERNEL(likelihood, Job, TEAM, 1) {
    CF_OF_TEAM Workspace space;
#ifdef __CUDACC__
    evaluate(job, blockIdx.x, space);
#else
    for (u32 vector = block; vector < job.vector_count; vector += blocks) evaluate(job, vector, space);
#endif
}

}  // namespace cf
