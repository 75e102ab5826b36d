// The team that makes one run of a batch: one group, or on the GPU a warp or a block of groups. The host chooses its
// size for each launch. All threads of a team must call a function here together.
#pragma once
#include "stepwise/group.cuh"
#ifndef __CUDACC__
#include "common/clock.cuh"
#endif

namespace cf {

struct Team {
    u32 threads, thread;
    u32 first_run, end_run, run_stride;  // the runs that it makes

#ifdef __CUDACC__
    // The lanes of a warp seldom take the same path through different runs. So teams of one thread fill the first lane
    // of every warp before the second.
    CF_INLINE Team(u32 threads, u32 runs) : threads(threads), thread(threadIdx.x % threads), end_run(runs) {
        const u32 all = gridDim.x * blockDim.x, own = blockIdx.x * blockDim.x + threadIdx.x;
        first_run = threads == 1 ? own % LANES * (all / LANES) + own / LANES : own / threads;
        run_stride = all / threads;
    }

    // The lanes of a warp take different paths through their tiles. Unlike __syncthreads, __barrier_sync lets them arrive
    // separately.
    CF_INLINE void sync() const {
        if (threads >= LANES) __syncwarp();
        if (threads > LANES) __barrier_sync(0);
    }

    static CF_INLINE u64 now() { return u64(clock64()); }
#else
    CF_INLINE Team(u32 block, u32 blocks, u32 runs)
        : threads(1), thread(0), first_run(u64(runs) * block / blocks), end_run(u64(runs) * (block + 1) / blocks), run_stride(1) {}

    CF_INLINE void sync() const {}

    static CF_INLINE u64 now() { return nanoseconds(); }
#endif

    // The first thread runs `body`, between two barriers.
    template <class Body> CF_INLINE void on_leader(const Body& body) const {
        sync();
        if (thread == 0) body();
        sync();
    }

    // Calls body(i) for each i below `end`, spread over the threads. A barrier follows.
    template <class Body> CF_INLINE void by_threads(u64 end, const Body& body) const {
        for (u64 base = 0; base < end; base += threads) {
            if (base + thread < end) body(base + thread);
        }
        sync();
    }

    // The same, where all threads of a group take each i together.
    template <class Body> CF_INLINE void by_groups(u64 end, const Body& body) const {
        for (u64 base = 0; base < end; base += threads / GROUP) {
            if (base + thread / GROUP < end) body(u32(base + thread / GROUP));
        }
        sync();
    }
};

// The time limit of a launch. It counts from the end of the first task, so that every launch gets something done.
struct Deadline {
    // Reading a CPU's clock takes about as long as a pass over a tile, so it is read only once in so many tiles.
    static constexpr u32 TILES_PER_READING = 64;
    u64 time = 0;
    u32 tiles = 0;  // since the last reading
    bool has_passed = false;

    CF_INLINE void note_task(u64 tiles_of_task, u64 ticks) {
        if (time == 0) time = Team::now() + ticks;
        tiles += u32(tiles_of_task);
#ifndef __CUDACC__
        if (tiles < TILES_PER_READING) return;
#endif
        tiles = 0;
        has_passed = Team::now() > time;
    }
};

#ifdef __CUDACC__
#define CF_TEAM(batch) Team((batch).team_threads, (batch).count)
#else
#define CF_TEAM(batch) Team(block, blocks, (batch).count)
#endif

}  // namespace cf
