// Loops and prefix sums over the blocks of a launch. On the GPU a block's threads take adjacent items. On the CPU
// a block is one thread, which takes a contiguous stretch of items.
#pragma once
#include "step/job.cuh"
#ifdef __CUDACC__
#include "common/block.cuh"
#define CF_BLOCK_RANGE cf::BlockRange{blockIdx.x, gridDim.x}
#else
#define CF_BLOCK_RANGE cf::BlockRange{block, blocks}
#endif

namespace cf {

struct BlockRange {
    u32 block, blocks;

    // This block's stretch of n items.
    CF_INLINE u32 first(u32 n) const { return u32(least(u64(n), u64(block) * stretch(n))); }
    CF_INLINE u32 end(u32 n) const { return u32(least(u64(n), u64(block + 1) * stretch(n))); }
    CF_INLINE u32 stretch(u32 n) const { return ((n + blocks - 1) / blocks + GRAIN - 1) / GRAIN * GRAIN; }
#ifdef __CUDACC__
    static constexpr u32 GRAIN = SCAN_THREADS;
#else
    static constexpr u32 GRAIN = 16;
#endif
};

// Four sums of 32 bits.
struct Sums {
    u64 low, high;
    CF_INLINE Sums operator+(Sums other) const { return {low + other.low, high + other.high}; }
};

#ifdef __CUDACC__

CF_INLINE bool is_first_thread() { return threadIdx.x == 0; }
CF_INLINE u32 thread_in_block() { return threadIdx.x; }
CF_INLINE u32 threads_in_block() { return blockDim.x; }
CF_INLINE void wait_for_block() { __syncthreads(); }

// Tells the compiler that an address read from memory is not one of shared memory.
template <class T> CF_INLINE T* in_global(void* address) {
#ifdef __CUDACC_RTC__
    __builtin_assume(__isGlobal(address));
#endif
    return static_cast<T*>(address);
}

CF_INLINE Scanned<Sums> block_scan(Sums value) {
    const Scanned<u64> low = block_scan(value.low), high = block_scan(value.high);
    return {{low.before, high.before}, {low.total, high.total}};
}

// Visits 0 ... n - 1, in any order.
template <class Body> CF_INLINE void each(BlockRange range, u32 n, const Body& body) {
#pragma unroll 1
    for (u32 i = range.block * blockDim.x + threadIdx.x; i < n; i += range.blocks * blockDim.x) body(i);
}

template <class T, class Value> CF_INLINE T sum_over(u32 first, u32 end, const Value& value) {
    T sum{};
    for (u32 i = first + threadIdx.x; i < end; i += blockDim.x) sum = sum + value(i);
    return block_scan(sum).total;
}

// Visits each item with `sum` plus the values of those before it.
template <class T, class Value, class Visit>
CF_INLINE void scan_over(u32 first, u32 end, T sum, const Value& value, const Visit& visit) {
    for (; first < end; first += blockDim.x) {
        const u32 i = first + threadIdx.x;
        const Scanned<T> scanned = block_scan(i < end ? value(i) : T{});
        if (i < end) visit(i, sum + scanned.before);
        sum = sum + scanned.total;
    }
}

#else

CF_INLINE bool is_first_thread() { return true; }
CF_INLINE u32 thread_in_block() { return 0; }
CF_INLINE u32 threads_in_block() { return 1; }
CF_INLINE void wait_for_block() {}

template <class T> CF_INLINE T* in_global(void* address) { return static_cast<T*>(address); }

template <class T> struct Scanned {
    T before, total;
};

template <class T> CF_INLINE Scanned<T> block_scan(T value) { return {T{}, value}; }

template <class Body> CF_INLINE void each(BlockRange range, u32 n, const Body& body) {
    for (u32 i = range.first(n), end = range.end(n); i < end; ++i) body(i);
}

template <class T, class Value> CF_INLINE T sum_over(u32 first, u32 end, const Value& value) {
    T sum{};
    for (u32 i = first; i < end; ++i) sum = sum + value(i);
    return sum;
}

template <class T, class Value, class Visit>
CF_INLINE void scan_over(u32 first, u32 end, T sum, const Value& value, const Visit& visit) {
    for (u32 i = first; i < end; ++i) {
        const T own = value(i);
        visit(i, sum);
        sum = sum + own;
    }
}

#endif

// A prefix sum takes two launches with the same number of blocks. The first launch adds up each block's stretch.
template <class T, class Value> CF_INLINE void sum_stretch(BlockRange range, u32 n, T* partials, const Value& value) {
    const T sum = sum_over<T>(range.first(n), range.end(n), value);
    if (is_first_thread()) partials[range.block] = sum;
}

// The second launch visits each item with the sum of all items before it.
template <class T, class Value, class Visit>
CF_INLINE void scan_stretch(BlockRange range, u32 n, const T* partials, const Value& value, const Visit& visit) {
    if (range.first(n) == n) return;
    const T before = sum_over<T>(0, range.block, [&](u32 block) CF_LAMBDA { return partials[block]; });
    scan_over(range.first(n), range.end(n), before, value, visit);
}

}  // namespace cf
