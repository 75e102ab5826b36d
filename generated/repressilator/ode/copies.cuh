// The layout `warp`, for sensitivities on a GPU: several threads of a warp hold copies of one run, each for its own
// parameters. They execute the same instructions together, so the steps and the factorisation take the time of one. Only
// the first copy tells the host about the run. In all other layouts a run has one copy.
#pragma once
#include "common/target.cuh"

namespace cf {

constexpr u32 THREADS = 64;  // of a block in the layouts `thread` and `warp`

#if defined(__CUDACC__) && defined(CF_LAYOUT_warp)
#define CF_COPIES
constexpr u32 MAX_COPIES = 32;  // the threads of a warp
CF_CONSTEXPR u32 copies_for(u32 parameters) {
    u32 copies = 1;
    while (copies < parameters && copies < MAX_COPIES) copies *= 2;
    return copies;
}
constexpr u32 COPIES = copies_for(CF_SENSITIVITIES);

CF_INLINE u32 own_copy() { return threadIdx.x % COPIES; }

CF_INLINE u32 first_lane_of_copies() { return threadIdx.x % MAX_COPIES - own_copy(); }
CF_INLINE u32 lanes_of_copies() { return ~0u >> (MAX_COPIES - COPIES) << first_lane_of_copies(); }

// The `value` of another copy of this thread's run. All copies must call this together.
template <class T> CF_INLINE T from_copy(u32 copy, T value) {
    return __shfl_sync(lanes_of_copies(), value, first_lane_of_copies() + copy);
}
CF_INLINE void wait_for_copies() { __syncwarp(lanes_of_copies()); }
#else
constexpr u32 COPIES = 1;
CF_INLINE u32 own_copy() { return 0; }
template <class T> CF_INLINE T from_copy(u32, T value) { return value; }
#endif

CF_INLINE bool is_first_copy() { return own_copy() == 0; }

}  // namespace cf
