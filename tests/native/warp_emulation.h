// Runs CUDA kernels on one CPU thread, for tests. Each GPU thread is a coroutine that runs until
// it meets a barrier. Threads take turns in alternating order, so that a missing barrier shows.
#pragma once
#define _XOPEN_SOURCE 700
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __CUDACC__
#define __host__
#define __device__
#define __constant__
#define __shared__
#define __global__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes)

alignas(16) unsigned char cf_shared_memory[1 << 20];

static struct {
    unsigned x;
} threadIdx, blockIdx, blockDim;

namespace emulation {

constexpr unsigned LANES = 32, MOST_THREADS = 64, STACK_BYTES = 1 << 18;

struct Barrier {
    unsigned arrived, generation;
};

static ucontext_t scheduler, threads[MOST_THREADS];
static bool finished[MOST_THREADS];
static Barrier block_barrier, warp_barriers[MOST_THREADS / LANES];
static unsigned long long offered[MOST_THREADS], moves;
static void (*body)();

static void wait(Barrier& barrier, unsigned members) {
    const unsigned generation = barrier.generation;
    ++moves;
    if (++barrier.arrived == members) barrier = {0, generation + 1};
    while (barrier.generation == generation) swapcontext(&threads[threadIdx.x], &scheduler);
}

static void run_block() {
    alignas(64) static char stacks[MOST_THREADS][STACK_BYTES];
    memset(cf_shared_memory, 0xff, sizeof cf_shared_memory);
    for (unsigned i = 0; i < blockDim.x; ++i) {
        getcontext(&threads[i]);
        threads[i].uc_stack.ss_sp = stacks[i];
        threads[i].uc_stack.ss_size = STACK_BYTES;
        threads[i].uc_link = &scheduler;
        finished[i] = false;
        makecontext(&threads[i], +[] { body(), finished[threadIdx.x] = true, ++moves; }, 0);
    }
    for (unsigned round = 0, idle = 0, left = blockDim.x; left > 0; ++round) {
        const unsigned long long before = moves;
        for (unsigned i = 0; i < blockDim.x; ++i) {
            threadIdx.x = round % 2 ? blockDim.x - 1 - i : i;
            if (finished[threadIdx.x]) continue;
            swapcontext(&scheduler, &threads[threadIdx.x]);
            left -= finished[threadIdx.x];
        }
        idle = moves == before ? idle + 1 : 0;
        if (idle == 2) {
            fputs("deadlock: not every thread reaches the barrier\n", stderr);
            abort();
        }
    }
}

template <class Job> void launch(void (*kernel)(Job), const void* job, unsigned blocks, unsigned threads_a_block) {
    static void (*the_kernel)(Job);
    static const Job* the_job;
    the_kernel = kernel;
    the_job = static_cast<const Job*>(job);
    body = [] { the_kernel(*the_job); };
    blockDim.x = threads_a_block;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) run_block();
}

}  // namespace emulation

#define EMULATE(kernel)                                                                         \
    extern "C" __attribute__((visibility("default"))) void emulate_##kernel(                    \
        const void* job, unsigned blocks, unsigned threads) {                                   \
        emulation::launch(cf::kernel, job, blocks, threads);                                    \
    }

inline void __syncthreads() { emulation::wait(emulation::block_barrier, blockDim.x); }
inline void __syncwarp() { emulation::wait(emulation::warp_barriers[threadIdx.x / emulation::LANES], emulation::LANES); }

template <class T> T __shfl_sync(unsigned, T value, unsigned lane) {
    memcpy(&emulation::offered[threadIdx.x], &value, sizeof value);
    __syncwarp();
    memcpy(&value, &emulation::offered[threadIdx.x / emulation::LANES * emulation::LANES + lane], sizeof value);
    __syncwarp();
    return value;
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, unsigned distance) {
    return __shfl_sync(mask, value, (threadIdx.x % emulation::LANES) ^ distance);
}

inline bool __any_sync(unsigned, bool vote) {
    emulation::offered[threadIdx.x] = vote;
    __syncwarp();
    for (unsigned lane = 0; lane < emulation::LANES; ++lane) {
        vote |= emulation::offered[threadIdx.x / emulation::LANES * emulation::LANES + lane] != 0;
    }
    __syncwarp();
    return vote;
}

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
inline unsigned long long atomicAdd(unsigned long long* at, unsigned long long value) {
    return (*at += value) - value;
}
inline void atomicMax(unsigned long long* at, unsigned long long value) { *at = value > *at ? value : *at; }
