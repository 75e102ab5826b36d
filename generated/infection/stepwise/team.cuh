// The threads that work on one tile: a warp, or a single thread. All of a team call each function
// here together. Where the order of entries matters, because objects evolve at random, it is one
// thread on the GPU too.
#pragma once
#include "common/bits.cuh"
#ifdef __CUDACC__
#include "common/block.cuh"
#endif

namespace cf {

#if defined(__CUDACC__) && !CF_RANDOM_EVOLUTION

constexpr u32 TEAM = LANES;

CF_INLINE u32 member() { return threadIdx.x % TEAM; }
// Also makes each member's writes visible to the others.
CF_INLINE void meet() { __syncwarp(); }
CF_INLINE u32 votes(bool vote) { return __ballot_sync(ALL_LANES, vote); }
CF_INLINE u64 team_sum(u64 value) { return warp_sum(value); }
CF_INLINE u32 team_min(u32 value) { return warp_min(value); }

// These two are for members on their own.
CF_INLINE u32 claim(u32* counter) { return atomicAdd(counter, 1u); }
CF_INLINE u32 exchange(u32* at, u32 value) { return atomicExch(at, value); }

#else

constexpr u32 TEAM = 1;

CF_INLINE u32 member() { return 0; }
CF_INLINE void meet() {}
CF_INLINE u32 votes(bool vote) { return vote; }
CF_INLINE u64 team_sum(u64 value) { return value; }
CF_INLINE u32 team_min(u32 value) { return value; }

CF_INLINE u32 claim(u32* counter) { return (*counter)++; }
CF_INLINE u32 exchange(u32* at, u32 value) {
    const u32 before = *at;
    *at = value;
    return before;
}

#endif

// One member does `body`, after all have finished reading and before any reads again.
template <class Body> CF_INLINE void alone(const Body& body) {
    meet();
    if (member() == 0) body();
    meet();
}

// Shares some indices among the members.
template <class Body> CF_INLINE void share(u32 first, u32 end, const Body& body) {
    meet();
    for (u32 i = first + member(); i < end; i += TEAM) body(i);
    meet();
}

// All members look at the indices, and one does `handle` for those that `look` picks.
template <class Look, class Handle> CF_INLINE void sift(u32 first, u32 end, const Look& look, const Handle& handle) {
    for (u32 base = first; base < end; base += TEAM) {
        const u32 i = base + member(), picked = votes(i < end && look(i));
        if (!picked) continue;
        alone([&]() CF_LAMBDA {
            for (u32 rest = picked; rest; rest &= rest - 1) handle(base + lowest_one(rest));
        });
    }
}

}  // namespace cf
