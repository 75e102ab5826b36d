// The group of threads that simulates one environment: a single thread on the CPU, and a warp or a block on the
// GPU. Every loop over a list ends at a barrier, and within a loop threads interact only through commutative
// atomics. So the result does not depend on the size of the group.
#pragma once
#ifdef __CUDACC__
#include "common/block.cuh"
#endif
#include "dcba/types.cuh"

namespace cf {

#ifndef __CUDACC__

struct ThreadGroup {
    static constexpr u32 SIZE = 1;
    static constexpr bool IS_BLOCK = false;
    static u32 rank() { return 0; }
    static void sync() {}
    static bool any(bool vote) { return vote; }
    static bool any_in_warp(bool vote) { return vote; }
    static void reconverge() {}

    // Stream compaction: stores each choose(i) that is not NONE, for i below n and in any order. Returns their
    // number.
    template <class Slot, class Choose> CF_INLINE u32 compact(u32 n, Slot* kept, const Choose& choose) {
        u32 total = 0;
        for (u32 i = 0; i < n; ++i) {
            const u32 chosen = choose(i);
            if (chosen != NONE) kept[total++] = Slot(chosen);
        }
        return total;
    }
};

template <class T> CF_INLINE T group_add(T* at, T value) { return (*at += value) - value; }
CF_INLINE void group_or(u32* at, u32 bits) { *at |= bits; }
CF_INLINE void group_max(u32* at, u32 value) { *at = greatest(*at, value); }
CF_INLINE void group_clear(u32* at) { *at = 0; }

#else

struct ThreadGroup {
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
    // The number of entries in all lists so far. It is never reset; `listed` holds its value before the current
    // list.
    static CF_INLINE u32& counter() {
        __shared__ u32 entries;
        return entries;
    }
    CF_INLINE ThreadGroup() {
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
    static constexpr bool IS_BLOCK = SIZE > LANES;
    u32 listed = 0;

    static CF_INLINE u32 rank() { return threadIdx.x % SIZE; }
    // All lanes of a warp must call these two. They make lanes that have diverged run together again.
    static CF_INLINE bool any_in_warp(bool vote) { return __any_sync(ALL_LANES, vote); }
    static CF_INLINE void reconverge() { __syncwarp(); }

    template <class Slot, class Choose> CF_INLINE u32 compact(u32 n, Slot* kept, const Choose& choose) {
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

template <class T> CF_INLINE T group_add(T* at, T value) { return atomic_add(at, value); }
CF_INLINE void group_or(u32* at, u32 bits) { atomic_or(at, bits); }
CF_INLINE void group_max(u32* at, u32 value) { atomicMax(at, value); }
CF_INLINE void group_clear(u32* at) { atomicExch(at, 0u); }

#endif

// Calls body(i) for each i below n. All lanes of a warp make each call, and lanes beyond n are given NONE.
template <class Body> CF_INLINE void each_in_lockstep(u32 n, const Body& body) {
    CF_ROLLED for (u32 i = ThreadGroup::rank(); i - ThreadGroup::rank() % 32 < n; i += ThreadGroup::SIZE) {
        body(i < n ? i : NONE);
        ThreadGroup::reconverge();
    }
    ThreadGroup::sync();
}

template <class Body> CF_INLINE void each(u32 n, const Body& body) {
    each_in_lockstep(n, [&](u32 i) CF_LAMBDA {
        if (i != NONE) body(i);
    });
}

// Unlike `each`, this loop may be unrolled, so that its loads overlap.
CF_INLINE void copy_words(u64* to, const u64* from, u32 n) {
    for (u32 i = ThreadGroup::rank(); i < n; i += ThreadGroup::SIZE) to[i] = from[i];
    ThreadGroup::sync();
}

// Adds to a multiplicity atomically, and returns whether it overflowed. Shared memory has only 32-bit atomic
// addition, so there the two halves are updated separately, and the value is valid only after the next barrier.
template <bool IN_SHARED> CF_INLINE bool add_count(u64* count, u64 more) {
    if constexpr (IN_SHARED) {
        u32* halves = reinterpret_cast<u32*>(count);
        const u64 carried = (more >> 32) + (group_add(halves, u32(more)) > ~u32(more));
        return carried != 0 && (group_add(halves + 1, u32(carried)) + carried) >> 32 != 0;
    } else {
        return group_add(count, more) > ~more;
    }
}

template <bool IN_SHARED> CF_INLINE void take_count(u64* count, u64 fewer) {
    if constexpr (IN_SHARED) {
        u32* halves = reinterpret_cast<u32*>(count);
        const u32 borrowed = u32(fewer >> 32) + (group_add(halves, 0 - u32(fewer)) < u32(fewer));
        if (borrowed != 0) group_add(halves + 1, 0 - borrowed);
    } else {
        group_add(count, 0 - fewer);
    }
}

}  // namespace cf
