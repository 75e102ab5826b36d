// One launch serves a batch of runs, each with blocks and memory of its own. A lone run is a batch of one. So a run
// is made by the same machine code, and gives the same bits, whatever other runs go with it.
#pragma once
#include "step/blocks.cuh"

namespace cf {

template <class T> CF_INLINE void shift(T*& address, u64 bytes) {
    address = static_cast<T*>(static_cast<void*>(static_cast<u8*>(static_cast<void*>(address)) + bytes));
}

CF_INLINE void shift(MessageList& list, u64 bytes) {
    shift(list.messages, bytes);
    shift(list.sorted, bytes);
    shift(list.order, bytes);
    shift(list.starts, bytes);
    shift(list.sizes, bytes);
    shift(list.ranks, bytes);
    shift(list.unsorted, bytes);
}

// The launch as the run of this block sees it.
struct OwnRun {
    Job job;
    BlockRange range;

    CF_INLINE OwnRun(const Job& launch, BlockRange blocks) : job(launch) {
        // A division would move all the addresses from the warp's uniform registers to those of each thread.
        const u32 run = u32(blocks.block * launch.batch.reciprocal >> RECIPROCAL_BITS);
        const u64 bytes = u64(run) * launch.batch.stride;
        range = {blocks.block - run * launch.batch.blocks_per_run, launch.batch.blocks_per_run};
        job.control += run;
        job.log += run * model::LISTS;
        job.batch.constants += run * launch.batch.constant_bytes;
        shift(job.partials, bytes);
        shift(job.outcomes, bytes);
        shift(job.ids, bytes);
        shift(job.new_agents, bytes);
        shift(job.staged_messages, bytes);
        shift(job.input, bytes);
        shift(job.output, bytes);
    }
};

#ifdef __CUDACC__

// These copy one of a run's constants into the block's shared memory. The first is for one thread, and the second
// for all.
template <class T> CF_INLINE void load_constant(T& constant, const u8* value) { constant = *reinterpret_cast<const T*>(value); }

template <class T, u32 N> CF_INLINE void load_array(T (&constant)[N], const u8* values) {
    for (u32 i = threadIdx.x; i < N; i += AGENT_THREADS) constant[i] = reinterpret_cast<const T*>(values)[i];
}

#endif

}  // namespace cf
