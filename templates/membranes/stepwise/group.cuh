// The group of threads that works on one tile: a warp or a single thread. Unless noted, all threads of a group
// must call a function here together. If objects evolve at random, the order of entries matters, and the group is
// a single thread on the GPU too.
#pragma once
#include "common/bits.cuh"
#ifdef __CUDACC__
#include "common/block.cuh"
#endif

namespace cf {

#if defined(__CUDACC__) && !CF_RANDOM_EVOLUTION

constexpr u32 GROUP = LANES;

CF_INLINE u32 rank() { return threadIdx.x % GROUP; }
// A barrier, which also makes each thread's writes visible to the others.
CF_INLINE void sync_group() { __syncwarp(); }
CF_INLINE u32 ballot(bool vote) { return __ballot_sync(ALL_LANES, vote); }
CF_INLINE u64 group_sum(u64 value) { return warp_sum(value); }
CF_INLINE u32 group_min(u32 value) { return warp_min(value); }

// A single thread may call these two.
CF_INLINE u32 next_index(u32* counter) { return atomicAdd(counter, 1u); }
CF_INLINE u32 exchange(u32* at, u32 value) { return atomicExch(at, value); }

#else

constexpr u32 GROUP = 1;

CF_INLINE u32 rank() { return 0; }
CF_INLINE void sync_group() {}
CF_INLINE u32 ballot(bool vote) { return vote; }
CF_INLINE u64 group_sum(u64 value) { return value; }
CF_INLINE u32 group_min(u32 value) { return value; }

CF_INLINE u32 next_index(u32* counter) { return (*counter)++; }
CF_INLINE u32 exchange(u32* at, u32 value) {
    const u32 before = *at;
    *at = value;
    return before;
}

#endif

// The first thread runs `body`, between two barriers.
template <class Body> CF_INLINE void on_leader(const Body& body) {
    sync_group();
    if (rank() == 0) body();
    sync_group();
}

// Calls body(i) for each index, spread over the group, between two barriers.
template <class Body> CF_INLINE void parallel_for(u32 first, u32 end, const Body& body) {
    sync_group();
    for (u32 i = first + rank(); i < end; i += GROUP) body(i);
    sync_group();
}

// Evaluates look(i) for the indices in parallel. The first thread calls handle(i), in order, wherever that is
// true.
template <class Look, class Handle>
CF_INLINE void for_selected(u32 first, u32 end, const Look& look, const Handle& handle) {
    for (u32 base = first; base < end; base += GROUP) {
        const u32 i = base + rank(), picked = ballot(i < end && look(i));
        if (!picked) continue;
        on_leader([&]() CF_LAMBDA {
            for (u32 rest = picked; rest; rest &= rest - 1) handle(base + lowest_one(rest));
        });
    }
}

}  // namespace cf
