// Reductions of an agent variable over a list: its sum, minimum and maximum, and the count of a given value. The
// order of the additions depends only on the list's length. The host combines the partial results.
#pragma once
#include "step/blocks.cuh"

namespace cf {

// The values of one run in a batch, and the blocks that reduce them.
struct RunValues {
    const u8* first;
    u64 count, blocks;
};

struct ReduceJob {
    const u8* first;
    u64 stride, count;
    u64 type;  // a `Scalar` of model/agents/values.rs
    u64 wanted;
    u64* parts;
    const RunValues* runs;  // for a batch, in the place of `first` and `count`
    u64 blocks_per_run;
};

// T is double, long long or u64.
template <class T> struct Part {
    T sum, low, high;
    u64 matches;

    CF_INLINE void take(const Part& other) {
        sum += other.sum;
        low = least(low, other.low);
        high = greatest(high, other.high);
        matches += other.matches;
    }
};

#ifdef __CUDACC__
constexpr u32 PARTS_PER_BLOCK = SCAN_THREADS / LANES;
#else
constexpr u32 PARTS_PER_BLOCK = 1;
#endif

template <class Stored, class T> CF_INLINE void reduce_as(ReduceJob job, BlockRange range) {
    u32 first_block = 0;
    if (job.runs) {
        const u32 run = range.block / u32(job.blocks_per_run);
        first_block = run * u32(job.blocks_per_run);
        range = {range.block - first_block, u32(job.runs[run].blocks)};
        if (range.block >= range.blocks) return;
        job.first = job.runs[run].first;
        job.count = job.runs[run].count;
    }
    const auto value = [&](u32 i) CF_LAMBDA { return T(*reinterpret_cast<const Stored*>(job.first + i * job.stride)); };
    Part<T> part{0, value(0), value(0), 0};
    each(range, u32(job.count), [&](u32 i) CF_LAMBDA {
        const T own = value(i);
        part.take({own, own, own, own == T(job.wanted)});
    });
    auto* parts = reinterpret_cast<Part<T>*>(job.parts) + first_block * PARTS_PER_BLOCK;
#ifdef __CUDACC__
    for (u32 distance = 1; distance < LANES; distance *= 2) {
        part.take({__shfl_xor_sync(ALL_LANES, part.sum, distance), __shfl_xor_sync(ALL_LANES, part.low, distance),
                   __shfl_xor_sync(ALL_LANES, part.high, distance), __shfl_xor_sync(ALL_LANES, part.matches, distance)});
    }
    if (threadIdx.x % LANES == 0) parts[(range.block * blockDim.x + threadIdx.x) / LANES] = part;
#else
    parts[range.block] = part;
#endif
}

CF_INLINE void reduce(const ReduceJob& job, BlockRange range) {
    switch (job.type) {
        case 0:
        case 2: return reduce_as<u8, u64>(job, range);
        case 1: return reduce_as<signed char, long long>(job, range);
        case 3: return reduce_as<short, long long>(job, range);
        case 4: return reduce_as<u16, u64>(job, range);
        case 5: return reduce_as<int, long long>(job, range);
        case 6: return reduce_as<u32, u64>(job, range);
        case 7: return reduce_as<long long, long long>(job, range);
        case 8: return reduce_as<u64, u64>(job, range);
        case 9: return reduce_as<float, double>(job, range);
        default: return reduce_as<double, double>(job, range);
    }
}

}  // namespace cf
