// Runs CUDA kernels on one CPU thread, for tests. Each GPU thread is a coroutine that runs until
// it meets a barrier. Threads take turns in alternating order, so that a missing barrier shows.
// Blocks run one after another, the last one first.
#pragma once
#undef _FORTIFY_SOURCE  // which forbids a jump to another stack
#define _XOPEN_SOURCE 700
#include <setjmp.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __CUDACC__
#define CUDA_VERSION 13000
#define __host__
#define __device__
#define __constant__
#define __shared__ static
#define __global__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

alignas(16) unsigned char cf_shared_memory[227 << 10];

static struct {
    unsigned x;
} threadIdx, blockIdx, blockDim, gridDim;

namespace emulation {

constexpr unsigned LANES = 32, MOST_THREADS = 1024, STACK_BYTES = 1 << 18;

struct Barrier {
    unsigned arrived, generation;
};

static jmp_buf scheduler, threads[MOST_THREADS];
static bool started[MOST_THREADS], finished[MOST_THREADS];
static Barrier block_barrier, warp_barriers[MOST_THREADS / LANES];
static unsigned long long offered[MOST_THREADS], moves;
static void (*body)();

__attribute__((noinline)) static void yield() {
    if (!_setjmp(threads[threadIdx.x])) _longjmp(scheduler, 1);
}

static void wait(Barrier& barrier, unsigned members) {
    const unsigned generation = barrier.generation;
    ++moves;
    if (++barrier.arrived == members) barrier = {0, generation + 1};
    while (barrier.generation == generation) yield();
}

static void serve() {
    for (;;) {
        body();
        finished[threadIdx.x] = true;
        ++moves;
        yield();
    }
}

__attribute__((noinline)) static void resume() {
    alignas(64) static char stacks[MOST_THREADS][STACK_BYTES];
    static ucontext_t context;
    if (_setjmp(scheduler)) return;
    if (started[threadIdx.x]) _longjmp(threads[threadIdx.x], 1);
    started[threadIdx.x] = true;
    getcontext(&context);
    context.uc_stack.ss_sp = stacks[threadIdx.x];
    context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context, serve, 0);
    setcontext(&context);
}

static void run_block() {
    memset(cf_shared_memory, 0xff, sizeof cf_shared_memory);
    memset(finished, 0, sizeof finished);
    for (unsigned round = blockIdx.x, idle = 0, left = blockDim.x; left > 0; ++round) {
        const unsigned long long before = moves;
        for (unsigned i = 0; i < blockDim.x; ++i) {
            threadIdx.x = round % 2 ? blockDim.x - 1 - i : i;
            if (finished[threadIdx.x]) continue;
            resume();
            left -= finished[threadIdx.x];
        }
        idle = moves == before ? idle + 1 : 0;
        if (idle == 2) {
            fputs("deadlock: not every thread reaches the barrier\n", stderr);
            abort();
        }
    }
}

template <class Job>
void launch(void (*kernel)(Job), const void* job, unsigned blocks, unsigned threads_a_block, unsigned bound) {
    static void (*the_kernel)(Job);
    static const Job* the_job;
    if (threads_a_block > bound) {
        fputs("a block has more threads than its kernel allows\n", stderr);
        abort();
    }
    the_kernel = kernel;
    the_job = static_cast<const Job*>(job);
    body = [] { the_kernel(*the_job); };
    blockDim.x = threads_a_block;
    gridDim.x = blocks;
    for (blockIdx.x = blocks; blockIdx.x-- > 0;) run_block();
}

inline unsigned lane() { return threadIdx.x % LANES; }

}  // namespace emulation

#define CF_KERNEL(name, Job, bound, resident)                                                              \
    static void name(Job job);                                                                             \
    extern "C" __attribute__((visibility("default"))) void emulate_##name(const void* job, unsigned blocks, \
                                                                          unsigned threads) {              \
        emulation::launch<Job>(name, job, blocks, threads, bound);                                         \
    }                                                                                                      \
    static void name(const Job job)

inline void __threadfence() {}
inline void __syncthreads() { emulation::wait(emulation::block_barrier, blockDim.x); }
inline void __barrier_sync(unsigned) { __syncthreads(); }
// Masks of only some lanes must not overlap. Of the functions below, only the shuffles heed their masks.
inline void __syncwarp(unsigned mask = ~0u) {
    static emulation::Barrier partial[emulation::MOST_THREADS];
    const unsigned first = threadIdx.x - emulation::lane();
    emulation::wait(~mask ? partial[first + __builtin_ctz(mask)] : emulation::warp_barriers[first / emulation::LANES],
                    __builtin_popcount(mask));
}

inline int __syncthreads_count(bool vote) {
    static int votes;
    __syncthreads();
    votes = 0;
    __syncthreads();
    votes += vote;
    __syncthreads();
    return votes;
}
inline int __syncthreads_or(bool vote) { return __syncthreads_count(vote) != 0; }

// The lanes that come here without meeting a barrier on the way.
inline unsigned __activemask() {
    static struct {
        unsigned gathered, generation, mask;
    } warps[emulation::MOST_THREADS / emulation::LANES];
    auto& warp = warps[threadIdx.x / emulation::LANES];
    const unsigned generation = warp.generation;
    warp.gathered |= 1u << emulation::lane();
    for (unsigned round = 0; round < 4 && warp.generation == generation; ++round) ++emulation::moves, emulation::yield();
    if (warp.generation == generation) warp = {0, generation + 1, warp.gathered};
    return warp.mask;
}

template <class T> T __shfl_sync(unsigned mask, T value, unsigned lane) {
    const unsigned first = threadIdx.x - emulation::lane();
    memcpy(&emulation::offered[threadIdx.x], &value, sizeof value);
    __syncwarp(mask);
    memcpy(&value, &emulation::offered[first + lane % emulation::LANES], sizeof value);
    __syncwarp(mask);
    return value;
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, unsigned distance) {
    return __shfl_sync(mask, value, emulation::lane() ^ distance);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned distance) {
    return __shfl_sync(mask, value, emulation::lane() - (emulation::lane() >= distance ? distance : 0));
}
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned distance) {
    return __shfl_sync(mask, value, emulation::lane() + (emulation::lane() + distance < emulation::LANES ? distance : 0));
}

inline unsigned __ballot_sync(unsigned, bool vote) {
    emulation::offered[threadIdx.x] = vote;
    __syncwarp();
    unsigned votes = 0;
    for (unsigned lane = 0; lane < emulation::LANES; ++lane) {
        votes |= unsigned(emulation::offered[threadIdx.x - emulation::lane() + lane]) << lane;
    }
    __syncwarp();
    return votes;
}
inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
inline bool __all_sync(unsigned mask, bool vote) { return __ballot_sync(mask, !vote) == 0; }

// Time passes only when it is read.
inline long long clock64() {
    static long long ticks;
    return ++ticks;
}

template <class To, class From> To emulated_cast(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}
inline long long __double_as_longlong(double x) { return emulated_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return emulated_cast<double>(x); }
inline unsigned __float_as_uint(float x) { return emulated_cast<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return emulated_cast<float>(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(unsigned x) { return __builtin_ffs(int(x)); }
inline int __ffsll(unsigned long long x) { return __builtin_ffsll((long long)x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(unsigned long long x) { return x ? __builtin_clzll(x) : 64; }
template <class T> T __ldg(const T* at) { return *at; }

template <class T, class U> T atomicExch(T* at, U value) {
    const T old = *at;
    *at = T(value);
    return old;
}
template <class T, class U> T atomicAdd(T* at, U value) { return atomicExch(at, *at + T(value)); }
template <class T, class U> T atomicOr(T* at, U bits) { return atomicExch(at, *at | T(bits)); }
template <class T, class U> T atomicAnd(T* at, U bits) { return atomicExch(at, *at & T(bits)); }
template <class T, class U> T atomicMax(T* at, U value) { return atomicExch(at, T(value) > *at ? T(value) : *at); }
template <class T, class U> T atomicMin(T* at, U value) { return atomicExch(at, T(value) < *at ? T(value) : *at); }
template <class T> T atomicCAS(T* at, T expected, T value) { return atomicExch(at, *at == expected ? value : *at); }
