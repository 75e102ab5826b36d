// CUDA's vector types, for a compiler that lacks them.
#pragma once

#ifndef __CUDACC_RTC__
#define CF_CUDA_VECTORS(T, name)                                      \
    struct name##2 { T x, y; };                                       \
    struct name##3 { T x, y, z; };                                    \
    struct name##4 { T x, y, z, w; };                                 \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }        \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
CF_CUDA_VECTORS(float, float)
CF_CUDA_VECTORS(double, double)
CF_CUDA_VECTORS(int, int)
CF_CUDA_VECTORS(unsigned, uint)
CF_CUDA_VECTORS(signed char, char)
CF_CUDA_VECTORS(unsigned char, uchar)
CF_CUDA_VECTORS(short, short)
CF_CUDA_VECTORS(unsigned short, ushort)
CF_CUDA_VECTORS(long long, longlong)
CF_CUDA_VECTORS(unsigned long long, ulonglong)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 all) : dim3(all.x, all.y, all.z) {}
};
#endif
