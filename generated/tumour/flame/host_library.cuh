// The standard library, and CUDA's qualifiers and intrinsics, for the host's compiler.
#pragma once
// GCC's <math.h> brings Bessel's and other special functions, which CUDA lacks and which are slow to read.
#if !defined(CF_HOST_USES_STD) && !defined(_GLIBCXX_BITS_SPECFUN_H)
#define _GLIBCXX_BITS_SPECFUN_H
#endif
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
// These headers are slow to compile, so they are included only if the function file mentions `std`.
#if defined(CF_DEVICE_USES_STD) || (defined(CF_HOST) && defined(CF_HOST_USES_STD))
#include <algorithm>
#include <cstdint>
#include <limits>
#endif
#if defined(CF_HOST) && defined(CF_HOST_USES_STD)
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>
#endif

#ifndef __CUDACC__
#define __host__
#define __device__
#define __global__
#define __constant__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)

template <class T, class Change> T cf_update(T* at, const Change& change) {
    T seen = *at, next = change(seen);
    while (!__atomic_compare_exchange(at, &seen, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) next = change(seen);
    return seen;
}
#define CF_ATOMIC(name, result)                                       \
    template <class T, class U> T name(T* at, U given) {              \
        return cf_update(at, [x = T(given)](T old) -> T { return result; }); \
    }
CF_ATOMIC(atomicAdd, old + x) CF_ATOMIC(atomicSub, old - x) CF_ATOMIC(atomicExch, (void(old), x))
CF_ATOMIC(atomicMin, x < old ? x : old) CF_ATOMIC(atomicMax, x > old ? x : old) CF_ATOMIC(atomicAnd, old & x)
CF_ATOMIC(atomicOr, old | x) CF_ATOMIC(atomicXor, old ^ x)
template <class T, class U, class V> T atomicCAS(T* at, U expected, V value) {
    return cf_update(at, [=](T old) { return old == T(expected) ? T(value) : old; });
}
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
template <class T> T __ldg(const T* at) { return *at; }
inline unsigned __float_as_uint(float x) { return cf::bits_of(x); }
inline float __uint_as_float(unsigned x) { return cf::from_bits(x); }
inline long long __double_as_longlong(double x) { return static_cast<long long>(cf::bits_of(x)); }
inline double __longlong_as_double(long long x) { return cf::from_bits(cf::u64(x)); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
#else
template <class T, class U> T atomicSub(T* at, U value) { return atomicAdd(at, -T(value)); }
#endif
inline unsigned atomicInc(unsigned* at, unsigned last) {
    for (unsigned old = *at;; old = *at) {
        if (atomicCAS(at, old, old >= last ? 0u : old + 1) == old) return old;
    }
}
inline unsigned atomicDec(unsigned* at, unsigned last) {
    for (unsigned old = *at;; old = *at) {
        if (atomicCAS(at, old, old == 0 || old > last ? last : old - 1) == old) return old;
    }
}

template <class T> T cf_min(T a, T b) { return b < a || a != a ? b : a; }
template <class T> T cf_max(T a, T b) { return a < b || a != a ? b : a; }
#define CF_EXTREMES(Result, A, B)                                \
    inline Result min(A a, B b) { return cf_min<Result>(a, b); } \
    inline Result max(A a, B b) { return cf_max<Result>(a, b); }
#define CF_MIXED(Narrow, Wide) \
    CF_EXTREMES(Narrow, Narrow, Narrow) CF_EXTREMES(Wide, Wide, Wide) CF_EXTREMES(Wide, Narrow, Wide) CF_EXTREMES(Wide, Wide, Narrow)
CF_MIXED(int, unsigned) CF_MIXED(long, unsigned long) CF_MIXED(long long, unsigned long long) CF_MIXED(float, double)

// Macros, because the C library declares some of these names without defining them.
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __exp10f(x) powf(10, x)
#define __powf powf
#define __fsqrt_rn sqrtf
#define rsqrtf(x) (1.0f / sqrtf(x))
#define rsqrt(x) (1 / sqrt(x))
#define sinpif(x) float(sin(M_PI * (x)))
#define cospif(x) float(cos(M_PI * (x)))
#define sinpi(x) sin(M_PI * (x))
#define cospi(x) cos(M_PI * (x))
inline float norm3df(float x, float y, float z) { return float(sqrt(double(x) * x + double(y) * y + double(z) * z)); }
inline float rnorm3df(float x, float y, float z) { return 1 / norm3df(x, y, z); }
inline float rhypotf(float x, float y) { return 1 / hypotf(x, y); }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdff(float x) { return float(normcdf(x)); }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline void sincos(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }
inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __saturatef(float x) { return min(max(x, 0.0f), 1.0f); }
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline int __mul24(int a, int b) { return a * b; }
inline unsigned __umul24(unsigned a, unsigned b) { return a * b; }
// As in CUDA, these conversions saturate, and turn NaN into 0.
template <class T> T cf_saturate(double x, T low, T high) { return x != x ? 0 : x < low ? low : x > high ? high : T(x); }
#define CF_ROUNDING(mode, f)                                                                        \
    inline int __float2int_##mode(float x) { return cf_saturate(f(x), INT_MIN, INT_MAX); }          \
    inline int __double2int_##mode(double x) { return cf_saturate(f(x), INT_MIN, INT_MAX); }        \
    inline unsigned __float2uint_##mode(float x) { return cf_saturate(f(x), 0u, UINT_MAX); }
CF_ROUNDING(rn, rint) CF_ROUNDING(rd, floor) CF_ROUNDING(ru, ceil) CF_ROUNDING(rz, trunc)
inline float __int2float_rn(int x) { return float(x); }
inline int __float_as_int(float x) { return int(cf::bits_of(x)); }
inline float __int_as_float(int x) { return cf::from_bits(unsigned(x)); }
inline int cudaDeviceSynchronize() { return 0; }
