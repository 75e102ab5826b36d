// The layout `warp`, for sensitivities on a GPU: several threads of a warp hold copies of one run, each for its own
// parameters. They execute the same instructions together, so the steps and the factorisation take the time of one. Only
// the first copy tells the host about the run. In all other layouts a run has one copy.
#pragma once
#include "common/target.cuh"

namespace cf {

#if defined(__CUDACC__) && defined(CF_LAYOUT_warp)
constexpr u32 MAX_COPIES = 32;  // the threads of a warp
CF_CONSTEXPR u32 copies_for(u32 parameters) {
    u32 copies = 1;
    while (copies < parameters && copies < MAX_COPIES) copies *= 2;
    return copies;
}
constexpr u32 COPIES = copies_for(CF_SENSITIVITIES);

CF_INLINE u32 own_copy() { return threadIdx.x % COPIES; }

// The `value` of another copy of this thread's run. All copies must call this together.
template <class T> CF_INLINE T from_copy(u32 copy, T value) {
    const u32 first = threadIdx.x % MAX_COPIES - own_copy();
    return __shfl_sync(~0u >> (MAX_COPIES - COPIES) << first, value, first + copy);
}
#else
constexpr u32 COPIES = 1;
CF_INLINE u32 own_copy() { return 0; }
template <class T> CF_INLINE T from_copy(u32, T value) { return value; }
#endif

CF_INLINE bool is_first_copy() { return own_copy() == 0; }

}  // namespace cf
