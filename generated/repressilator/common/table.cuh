// Look-ups in the tables that replace a long piecewise formula, at one point or over a range.
#pragma once
#include "common/range.cuh"

namespace cf {

// The position of `key` among the ascending `edges`. The position's floor is the row that applies, and its fraction
// lets the ODE solver see how near a jump is. The outermost edges only give the first and the last row a width. NaN has
// a row of its own, after the others.
template <u32 N> CF_COLD double table_search(const double (&edges)[N], double key) {
    if (key != key) return N - 1;
    u32 row = 0, next = N - 1;
    while (next - row > 1) {
        const u32 middle = (row + next) / 2;
        if (edges[middle] <= key) row = middle;
        else next = middle;
    }
    const double position = row + (key - edges[row]) / (edges[next] - edges[row]);
    return max(0.5, min(min(position, just_before(next)), N - 1.5));
}

// The value in `row`, counted from 0 and clamped to the table. While a solution slides along a jump, `row` is
// fractional and the value is interpolated between two rows.
template <u32 N> CF_INLINE double table_entry(const double (&values)[N], double row) {
    row = row >= N - 1 ? N - 1 : row > 0 ? row : 0;
    const u32 below = u32(row);
    return row == below ? values[below] : values[below] + (row - below) * (values[below + 1] - values[below]);
}

// A range with infinite bounds may hold NaN as well.
template <u32 N> CF_INLINE Range table_search(const double (&edges)[N], Range key) {
    const bool may_be_nan = !is_point(key) && key.hi == infinity();
    return {table_search(edges, key.lo), may_be_nan ? N - 1 : table_search(edges, key.hi)};
}

// A range of many rows is reported as unbounded without being scanned, which makes the caller bisect it.
template <u32 N> CF_COLD Range table_entry(const double (&values)[N], Range rows) {
    constexpr double MAX_ROWS = 64;
    if (!(rows.hi - rows.lo <= MAX_ROWS)) return unbounded();
    Range bounds = between(table_entry(values, rows.lo), table_entry(values, rows.hi));
    for (double row = floor(rows.lo) + 1; row < rows.hi; ++row) bounds = hull(bounds, table_entry(values, row));
    return bounds;
}

}  // namespace cf
