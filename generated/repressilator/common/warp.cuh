// Warps and shared memory, for the GPU layouts.
#pragma once
#include "common/target.cuh"

#ifdef __CUDACC_RTC__
extern __shared__ __align__(16) unsigned char cf_shared_memory[];
#endif

namespace cf {

constexpr u32 LANES = 32, ALL_LANES = 0xffffffffu;

CF_INLINE void* shared_memory() { return cf_shared_memory; }

// The minimum of `value` over all lanes.
CF_INLINE u32 warp_min(u32 value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(ALL_LANES, value);
#else
    for (u32 distance = 1; distance < LANES; distance *= 2) {
        value = least(value, __shfl_xor_sync(ALL_LANES, value, distance));
    }
    return value;
#endif
}

// The sum of `value` over all lanes. common/block.cuh has `warp_sum` for wider numbers.
CF_INLINE u32 warp_sum(u32 value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, value);
#else
    for (u32 distance = 1; distance < LANES; distance *= 2) value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
#endif
}

}  // namespace cf
