// The threads that work on one environment together: one on the CPU, and on the GPU a warp or a
// block. Every loop over a list ends at a barrier, and within a loop threads meet only in atomics
// whose order cannot matter. So all teams give the same result.
#pragma once
#ifdef __CUDACC__
#include "common/block.cuh"
#endif
#include "dcba/types.cuh"

namespace cf {

#ifndef __CUDACC__

struct Team {
    static constexpr u32 SIZE = 1;
    static u32 rank() { return 0; }
    static void sync() {}
    static bool any(bool vote) { return vote; }
    static bool any_beside(bool vote) { return vote; }
    static void regroup() {}

    // Lists each choose(i) that is not NONE, in any order, and says how many there are.
    template <class Slot, class Choose> CF_INLINE u32 keep(u32 n, Slot* kept, const Choose& choose) {
        u32 total = 0;
        for (u32 i = 0; i < n; ++i) {
            const u32 chosen = choose(i);
            if (chosen != NONE) kept[total++] = Slot(chosen);
        }
        return total;
    }
};

template <class T> CF_INLINE T team_add(T* at, T value) { return (*at += value) - value; }
CF_INLINE void team_or(u32* at, u32 bits) { *at |= bits; }
CF_INLINE void team_max(u32* at, u32 value) { *at = greatest(*at, value); }
CF_INLINE void team_clear(u32* at) { *at = 0; }

#else

struct Team {
#ifdef CF_LAYOUT_run
    static constexpr u32 SIZE = LANES;
    static CF_INLINE void sync() { __syncwarp(); }
    static CF_INLINE bool any(bool vote) { return __any_sync(ALL_LANES, vote); }
    CF_INLINE u32 reserve(u32 count) { return (listed += count) - count; }
    CF_INLINE u32 close() {
        const u32 total = listed;
        listed = 0;
        sync();
        return total;
    }
#else
    static constexpr u32 SIZE = CF_THREADS;
    static CF_INLINE void sync() { __syncthreads(); }
    static CF_INLINE bool any(bool vote) { return __syncthreads_or(vote); }
    // It counts the entries of all lists so far, so it is never reset.
    static CF_INLINE u32& counter() {
        __shared__ u32 entries;
        return entries;
    }
    CF_INLINE Team() {
        if (rank() == 0) counter() = 0;
        sync();
    }
    CF_INLINE u32 reserve(u32 count) const {
        const u32 first = threadIdx.x % LANES == 0 ? atomic_add(&counter(), count) : 0;
        return __shfl_sync(ALL_LANES, first, 0) - listed;
    }
    CF_INLINE u32 close() {
        sync();
        const u32 total = counter() - listed;
        listed += total;
        sync();
        return total;
    }
#endif
    u32 listed = 0;

    static CF_INLINE u32 rank() { return threadIdx.x % SIZE; }
    // Both are for a whole warp. Lanes that have gone different ways would stay apart without them.
    static CF_INLINE bool any_beside(bool vote) { return __any_sync(ALL_LANES, vote); }
    static CF_INLINE void regroup() { __syncwarp(); }

    template <class Slot, class Choose> CF_INLINE u32 keep(u32 n, Slot* kept, const Choose& choose) {
        const u32 lane = threadIdx.x % LANES;
        CF_ROLLED for (u32 i = rank(); i - lane < n; i += SIZE) {
            const u32 chosen = i < n ? choose(i) : NONE;
            const u32 votes = __ballot_sync(ALL_LANES, chosen != NONE);
            if (votes == 0) continue;
            const u32 at = reserve(count_ones(votes)) + count_ones(votes & ((1u << lane) - 1));
            if (chosen != NONE) kept[at] = Slot(chosen);
        }
        return close();
    }
};

template <class T> CF_INLINE T team_add(T* at, T value) { return atomic_add(at, value); }
CF_INLINE void team_or(u32* at, u32 bits) { atomic_or(at, bits); }
CF_INLINE void team_max(u32* at, u32 value) { atomicMax(at, value); }
CF_INLINE void team_clear(u32* at) { atomicExch(at, 0u); }

#endif

// All lanes of a warp call `body`, and the last ones with NONE.
template <class Body> CF_INLINE void each_abreast(u32 n, const Body& body) {
    CF_ROLLED for (u32 i = Team::rank(); i - Team::rank() % 32 < n; i += Team::SIZE) {
        body(i < n ? i : NONE);
        Team::regroup();
    }
    Team::sync();
}

template <class Body> CF_INLINE void each(u32 n, const Body& body) {
    each_abreast(n, [&](u32 i) CF_LAMBDA {
        if (i != NONE) body(i);
    });
}

// With several loads in flight.
CF_INLINE void copy_words(u64* to, const u64* from, u32 n) {
    for (u32 i = Team::rank(); i < n; i += Team::SIZE) to[i] = from[i];
    Team::sync();
}

// Shared memory adds only 32 bits at once, so there a count changes half by half. It is whole
// again at the next barrier. This says whether it overflowed.
template <bool IN_SHARED> CF_INLINE bool add_count(u64* count, u64 more) {
    if constexpr (IN_SHARED) {
        u32* halves = reinterpret_cast<u32*>(count);
        const u64 carried = (more >> 32) + (team_add(halves, u32(more)) > ~u32(more));
        return carried != 0 && (team_add(halves + 1, u32(carried)) + carried) >> 32 != 0;
    } else {
        return team_add(count, more) > ~more;
    }
}

template <bool IN_SHARED> CF_INLINE void take_count(u64* count, u64 fewer) {
    if constexpr (IN_SHARED) {
        u32* halves = reinterpret_cast<u32*>(count);
        const u32 borrowed = u32(fewer >> 32) + (team_add(halves, 0 - u32(fewer)) < u32(fewer));
        if (borrowed != 0) team_add(halves + 1, 0 - borrowed);
    } else {
        team_add(count, 0 - fewer);
    }
}

}  // namespace cf
