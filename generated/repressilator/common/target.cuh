// What differs between NVRTC and the host C++ compiler. NVRTC has no standard headers, so
// nothing here includes one.
#pragma once

#ifdef __CUDACC__
#define CF_INLINE __device__ __forceinline__
#define CF_COLD __device__ __noinline__
#define CF_CONSTEXPR __host__ __device__ constexpr
#define CF_TABLE __device__ constexpr
// For tables of doubles that an inner loop reads. An operand costs one instruction from constant memory and two as a
// literal. Leaving out `const` stops the compiler from turning them back into literals.
#define CF_OPERANDS __constant__
#define CF_LAMBDA
#if __CUDA_ARCH__ >= 700
#define CF_ARGUMENT const __grid_constant__
#else
#define CF_ARGUMENT const
#endif
// A kernel takes one struct, called `job`. Its blocks have at most `threads` threads, and its registers are limited so
// that `resident` blocks fit on a multiprocessor.
#ifndef CF_KERNEL
#define CF_KERNEL(name, Job, threads, resident) \
    extern "C" __global__ void __launch_bounds__(threads, resident) name(CF_ARGUMENT Job job)
#endif
#else
#define CF_INLINE inline __attribute__((always_inline))
#define CF_COLD __attribute__((noinline))
#define CF_CONSTEXPR constexpr
#define CF_TABLE constexpr
#define CF_OPERANDS constexpr
#define CF_LAMBDA __attribute__((always_inline))
// On the CPU a kernel is called once for each block, by a pool of threads.
#define CF_KERNEL(name, Job, threads, resident)                               \
    extern "C" __attribute__((visibility("default"))) void name(    \
        const Job& job, [[maybe_unused]] unsigned block, [[maybe_unused]] unsigned blocks)
#endif

// Lets the host set a variable of the global namespace.
#ifdef __CUDACC_RTC__
#define CF_EXPORT(name)
#else
#define CF_EXPORT(name)                                                                   \
    extern "C" __attribute__((visibility("default"))) const void* const cf_export_##name[2] = { \
        &(name), reinterpret_cast<const void*>(sizeof(name))};
#endif

namespace cf {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

#ifdef __CUDACC__

CF_INLINE u64 bits_of(double x) { return u64(__double_as_longlong(x)); }
CF_INLINE u32 bits_of(float x) { return __float_as_uint(x); }
CF_INLINE double from_bits(u64 bits) { return __longlong_as_double((long long)bits); }
CF_INLINE float from_bits(u32 bits) { return __uint_as_float(bits); }
CF_INLINE double fused(double a, double b, double c) { return ::fma(a, b, c); }
CF_INLINE float fused(float a, float b, float c) { return ::fmaf(a, b, c); }
CF_INLINE u32 high_product(u32 a, u32 b) { return __umulhi(a, b); }
CF_INLINE u64 high_product(u64 a, u64 b) { return __umul64hi(a, b); }
CF_INLINE u64 atomic_add(u64* at, u64 value) { return atomicAdd(at, value); }
CF_INLINE u32 atomic_add(u32* at, u32 value) { return atomicAdd(at, value); }
CF_INLINE void atomic_max(u64* at, u64 value) { atomicMax(at, value); }
CF_INLINE u64 atomic_load(const u64* at) { return *(const volatile u64*)at; }
CF_INLINE u32 atomic_load(const u32* at) { return *(const volatile u32*)at; }
// The next three return the previous value.
template <class T> CF_INLINE T atomic_or(T* at, T bits) { return atomicOr(at, bits); }
template <class T> CF_INLINE T atomic_min(T* at, T value) { return atomicMin(at, value); }
template <class T> CF_INLINE T atomic_swap_if(T* at, T expected, T value) { return atomicCAS(at, expected, value); }
CF_INLINE u32 count_ones(u32 bits) { return __popc(bits); }
CF_INLINE u32 count_ones(u64 bits) { return __popcll(bits); }

// Programmatic dependent launch: waits for the previous kernel, which the host has allowed this one to overlap, and
// lets the next kernel start its own preamble. Before this call a thread may read only memory that no kernel writes.
CF_INLINE void await_launch_ahead() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

#else

template <class To, class From> CF_INLINE To same_bits(From from) {
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}
CF_INLINE u64 bits_of(double x) { return same_bits<u64>(x); }
CF_INLINE u32 bits_of(float x) { return same_bits<u32>(x); }
CF_INLINE double from_bits(u64 bits) { return same_bits<double>(bits); }
CF_INLINE float from_bits(u32 bits) { return same_bits<float>(bits); }
#if defined(__FMA__) || defined(__FP_FAST_FMA) || defined(__aarch64__)
CF_INLINE double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }
CF_INLINE float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
#else
// A fused multiply-add in software would cost more than all the rest.
template <class T> CF_INLINE T fused(T a, T b, T c) { return a * b + c; }
#endif
CF_INLINE u32 high_product(u32 a, u32 b) { return u32(u64(a) * b >> 32); }
CF_INLINE u64 high_product(u64 a, u64 b) { return u64((unsigned __int128)a * b >> 64); }
CF_INLINE u64 atomic_add(u64* at, u64 value) { return __atomic_fetch_add(at, value, __ATOMIC_RELAXED); }
CF_INLINE u64 atomic_load(const u64* at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
CF_INLINE void atomic_max(u64* at, u64 value) {
    u64 seen = atomic_load(at);
    while (seen < value &&
           !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}
CF_INLINE u32 atomic_add(u32* at, u32 value) { return __atomic_fetch_add(at, value, __ATOMIC_RELAXED); }
CF_INLINE u32 atomic_load(const u32* at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
template <class T> CF_INLINE T atomic_or(T* at, T bits) { return __atomic_fetch_or(at, bits, __ATOMIC_RELAXED); }
template <class T> CF_INLINE T atomic_min(T* at, T value) {
    T seen = atomic_load(at);
    while (value < seen &&
           !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return seen;
}
template <class T> CF_INLINE T atomic_swap_if(T* at, T expected, T value) {
    __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
}
CF_INLINE u32 count_ones(u32 bits) { return __builtin_popcount(bits); }
CF_INLINE u32 count_ones(u64 bits) { return __builtin_popcountll(bits); }

#endif

template <u32 N> struct Index {
    static constexpr u32 value = N;
};

// Calls body(Index<FIRST>) ... body(Index<END - 1>). Each index is a constant, so constant tables are folded into the
// code and arrays can stay in registers.
template <u32 FIRST, u32 END, class Body> CF_INLINE void unroll(const Body& body) {
    if constexpr (FIRST + 1 == END) {
        body(Index<FIRST>{});
    } else if constexpr (FIRST < END) {
        unroll<FIRST, (FIRST + END) / 2>(body);
        unroll<(FIRST + END) / 2, END>(body);
    }
}

template <class T> CF_CONSTEXPR T least(T a, T b) { return b < a ? b : a; }
template <class T> CF_CONSTEXPR T greatest(T a, T b) { return a < b ? b : a; }

// A kernel's launch configuration. The program itself reports it to the host, so that edits to sizes take effect.
struct Shape {
    u64 record_bytes;        // device memory that holds one run between launches
    u64 shared_bytes;        // shared memory for a block
    u64 shared_bytes_a_run;  // further shared memory for each run in the block
    u64 threads_a_run;       // GPU threads that work on one run
    u64 runs_a_block;        // the most runs in one block
};

}  // namespace cf
