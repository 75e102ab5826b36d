// The threads that work on one parameter vector: a block of the GPU, or one thread of the CPU.
#pragma once
#include "likelihood/job.cuh"

namespace cf {

#ifdef __CUDACC__
#define CF_OF_TEAM __shared__
constexpr u32 TEAM = TILE_ROWS;
CF_INLINE u32 member() { return threadIdx.x; }
CF_INLINE void wait_for_team() { __syncthreads(); }
#else
#define CF_OF_TEAM
constexpr u32 TEAM = 1;
CF_INLINE u32 member() { return 0; }
CF_INLINE void wait_for_team() {}
#endif

// Calls body(i) for each i below `count`. The same i always goes to the same member.
template <class Body> CF_INLINE void share(u32 count, const Body& body) {
    for (u32 first = 0; first < count; first += TEAM) {
        if (first + member() < count) body(first + member());
    }
}

}  // namespace cf
