// Adds a tile's derivatives to the gradient and the Gauss-Newton matrix.
//
// A row of a block holds its measurement's weight, and then its scaled derivatives. So the sums over the rows of the
// products of two entries give both: the gradient where one entry is the weight, and the matrix elsewhere. Each sum takes
// the rows in order, whichever thread makes it.
#pragma once
#include "likelihood/team.cuh"

namespace cf {

// One turn makes SIDE x SIDE sums, which fill the CPU's vector registers. Rows are padded to a multiple of 4.
constexpr u32 SIDE = TEAM == 1 ? 4 : 1;

// Only the matrix's lower triangle is added to, and `matrix` may be null.
CF_INLINE void add_products(const double* block, const Block& shape, u32 rows, const Job& job, double* gradient,
                            double* matrix) {
    if (shape.columns == 0) return;
    const u32* parameters = job.column_parameters + shape.first_parameter;
    const u32 squares = shape.columns / SIDE + 1, stride = shape.stride;
    share(matrix ? squares * squares : squares, [&](u32 turn) CF_LAMBDA {
        const u32 top = turn / squares * SIDE, left = turn % squares * SIDE;
        if (left < top) return;
        double sums[SIDE][SIDE] = {};
        for (const double *row = block, *end = block + rows * stride; row < end; row += stride) {
            unroll<0, SIDE>([&](auto i) CF_LAMBDA {
                unroll<0, SIDE>([&](auto j) CF_LAMBDA {
                    sums[i.value][j.value] = fused(row[top + i.value], row[left + j.value], sums[i.value][j.value]);
                });
            });
        }
        for (u32 i = top; i < top + SIDE; ++i) {
            for (u32 j = greatest(greatest(left, i), 1u); j < left + SIDE && j <= shape.columns; ++j) {
                const double sum = sums[i - top][j - left];
                const u32 b = parameters[j - 1];
                if (i == 0) {
                    gradient[b] += sum;
                } else if (matrix) {
                    const u32 a = parameters[i - 1];
                    matrix[u64(greatest(a, b)) * job.parameter_count + least(a, b)] += sum;
                }
            }
        }
    });
}

}  // namespace cf
