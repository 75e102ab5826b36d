// Sums and prefix sums of whole numbers over a warp or a block. Every thread must take part, and
// a block must be whole warps.
#pragma once
#include "common/warp.cuh"

namespace cf {

template <class T> CF_INLINE T warp_sum(T value) {
    for (u32 distance = 1; distance < LANES; distance *= 2) value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

// The sum over this lane and those below it.
template <class T> CF_INLINE T warp_scan(T value) {
    for (u32 distance = 1; distance < LANES; distance *= 2) {
        const T below = __shfl_up_sync(ALL_LANES, value, distance);
        if (threadIdx.x % LANES >= distance) value += below;
    }
    return value;
}

template <class T> struct Scanned {
    T before, total;
};

// The exclusive prefix sum at this thread, and the block's total.
template <class T> CF_INLINE Scanned<T> block_scan(T value) {
    __shared__ T of_warps[LANES];
    const u32 warp = threadIdx.x / LANES;
    const T within = warp_scan(value);
    __syncthreads();
    if (threadIdx.x % LANES == LANES - 1) of_warps[warp] = within;
    __syncthreads();
    Scanned<T> sums{within - value, 0};
    for (u32 other = 0; other < blockDim.x / LANES; ++other) {
        if (other < warp) sums.before += of_warps[other];
        sums.total += of_warps[other];
    }
    return sums;
}

template <class T> CF_INLINE T block_sum(T value) { return block_scan(value).total; }

}  // namespace cf
