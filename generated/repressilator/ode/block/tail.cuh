// The block of a matrix whose rows are eliminated last. It is nearly dense, so a substitution would take its rows one
// by one, with a barrier for each. Its inverse is applied in one pass.
#pragma once
#include "ode/block/types.cuh"

namespace cf {

// The transposed block lies in `entries`, row by row. Each of its columns is shared by GROUPS threads, which take the
// rows in turn. All threads of the block must call the functions, and a barrier must come before them.
template <u32 ROWS, u32 GROUPS> struct Tail {
    static constexpr u32 OWN = (ROWS + GROUPS - 1) / GROUPS;  // the entries of one thread
    static constexpr u32 BATCH = 8;                           // the entries that are loaded before any is stored

    u32 worker;
    double* entries;

    CF_INLINE bool has_work() const { return worker < ROWS * GROUPS; }
    CF_INLINE u32 column() const { return worker % ROWS; }
    CF_INLINE u32 row(u32 own) const { return worker / ROWS + own * GROUPS; }
    CF_INLINE bool has(u32 own) const { return (own + 1) * GROUPS <= ROWS || (own < OWN && row(own) < ROWS); }

    // Subtracts `factor` times the pivot's column from this thread's entries, except in the pivot's row.
    CF_INLINE void eliminate(u32 pivot, double factor) const {
        double* mine = entries + worker;
        const double* pivots = entries + row(0) * ROWS + pivot;
        unroll<0, (OWN + BATCH - 1) / BATCH>([&](auto batch) CF_LAMBDA {
            double updated[BATCH] = {};
            unroll<0, BATCH>([&](auto i) CF_LAMBDA {
                const u32 own = batch.value * BATCH + i.value, offset = own * GROUPS * ROWS;
                if (has(own)) updated[i.value] = fused(-pivots[offset], factor, mine[offset]);
            });
            unroll<0, BATCH>([&](auto i) CF_LAMBDA {
                const u32 own = batch.value * BATCH + i.value;
                if (has(own) && row(own) != pivot) mine[own * GROUPS * ROWS] = updated[i.value];
            });
        });
    }

    // Gauss-Jordan elimination in place, with pivots on the diagonal. It ends with a barrier.
    CF_INLINE void invert() const {
        CF_ROLLED for (u32 pivot = 0; pivot != ROWS; ++pivot) {
            double inverse = 0, factor = 0;
            if (has_work()) {
                inverse = cf::invert(entries[pivot * ROWS + pivot]);
                factor = entries[pivot * ROWS + column()] * inverse;
                if (column() != pivot) eliminate(pivot, factor);
            }
            __syncthreads();
            if (worker < ROWS) {
                if (worker != pivot) entries[worker * ROWS + pivot] *= -inverse;
                entries[pivot * ROWS + worker] = worker == pivot ? inverse : factor;
            }
            __syncthreads();
        }
    }

    // Multiplies the vector at the start of `scratch` by the inverse. Each group's part of the result follows it.
    CF_INLINE void multiply(double* scratch) const {
        if (!has_work()) return;
        double sums[2] = {};
        unroll<0, OWN>([&](auto own) CF_LAMBDA {
            double& sum = sums[own.value % 2];
            if (has(own.value)) sum = fused(entries[worker + own.value * GROUPS * ROWS], scratch[row(own.value)], sum);
        });
        scratch[ROWS + worker] = sums[0] + sums[1];
    }
};

}  // namespace cf
