// Numbers in the lanes of a CPU's vector registers, one for each of several runs.
//
// These are the vector types of GCC and Clang. Their operators, `?:` included, work lane by lane, and take a double in
// the place of a vector. No function here lets one lane affect another. None shuffles lanes either, because GCC 12
// gets some shuffles of eight doubles wrong.
#pragma once
#include "common/bits.cuh"
#include "common/math.cuh"

#ifdef __has_builtin
#define CF_HAS_BUILTIN(name) __has_builtin(name)
#else
#define CF_HAS_BUILTIN(name) 0
#endif
#if defined(__AVX512F__)
#define CF_VECTOR_BYTES 64
#elif defined(__AVX__)
#define CF_VECTOR_BYTES 32
#else
#define CF_VECTOR_BYTES 16
#endif

namespace cf {

constexpr u32 LANES = CF_VECTOR_BYTES / sizeof(double);
typedef double Lanes __attribute__((vector_size(CF_VECTOR_BYTES)));
typedef u64 LaneWords __attribute__((vector_size(CF_VECTOR_BYTES)));
// The result of a comparison, which has all bits set in the lanes where it holds.
using LaneTruth = decltype(Lanes{} < Lanes{});
// Some of the lanes, with a bit for each.
using LaneSet = u32;
constexpr LaneSet ALL_LANES = (1u << LANES) - 1;

// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is a name to declare.
#define CF_EVERY_LANE(lane) _Pragma("GCC unroll 8") for (u32 lane = 0; lane < LANES; ++lane)
#define CF_LANES_IN(set, lane) \
    for (u32 lane, to_visit = (set); to_visit && (lane = lowest_one(to_visit), true); to_visit &= to_visit - 1)
// NOLINTEND(bugprone-macro-parentheses)

CF_INLINE Lanes in_all_lanes(double x) { return x - Lanes{}; }

// A function's argument that may be a vector, or one double for all lanes.
struct Operand {
    Lanes lanes;
    CF_INLINE Operand(Lanes x) : lanes(x) {}
    CF_INLINE Operand(double x) : lanes(in_all_lanes(x)) {}
};

CF_INLINE LaneWords bits_of(Lanes x) { return LaneWords(x); }
CF_INLINE Lanes from_bits(LaneWords bits) { return Lanes(bits); }

CF_INLINE LaneSet lanes_where(LaneTruth truth) {
#if defined(__AVX512F__) && CF_HAS_BUILTIN(__builtin_ia32_cmpq512_mask)
    typedef long long Words __attribute__((vector_size(CF_VECTOR_BYTES)));
    constexpr int NOT_EQUAL = 4;
    return __builtin_ia32_cmpq512_mask(Words(truth), Words{}, NOT_EQUAL, ALL_LANES);
#elif CF_VECTOR_BYTES == 32 && CF_HAS_BUILTIN(__builtin_ia32_movmskpd256)
    return __builtin_ia32_movmskpd256(Lanes(truth));
#else
    LaneSet set = 0;
    CF_EVERY_LANE(lane) set |= LaneSet(truth[lane] != 0) << lane;
    return set;
#endif
}

CF_INLINE LaneTruth true_in(LaneSet set) {
    LaneWords bits{};
    CF_EVERY_LANE(lane) bits[lane] = 1u << lane;
    return (bits & set) != 0;
}

CF_INLINE Lanes fused(Lanes a, Lanes b, Lanes c) {
#if defined(__FMA__) && CF_HAS_BUILTIN(__builtin_elementwise_fma)
    return __builtin_elementwise_fma(a, b, c);
#elif defined(__AVX512F__) && CF_HAS_BUILTIN(__builtin_ia32_vfmaddpd512_mask)
    constexpr int CURRENT_ROUNDING = 4;
    return __builtin_ia32_vfmaddpd512_mask(a, b, c, ALL_LANES, CURRENT_ROUNDING);
#elif defined(__FMA__) && CF_VECTOR_BYTES == 32 && CF_HAS_BUILTIN(__builtin_ia32_vfmaddpd256)
    return __builtin_ia32_vfmaddpd256(a, b, c);
#else
    CF_EVERY_LANE(lane) c[lane] = fused(a[lane], b[lane], c[lane]);
    return c;
#endif
}
CF_INLINE Lanes fused(Operand a, Operand b, Operand c) { return fused(a.lanes, b.lanes, c.lanes); }

CF_INLINE Lanes least(Operand a, Operand b) { return least(a.lanes, b.lanes); }
CF_INLINE Lanes greatest(Operand a, Operand b) { return greatest(a.lanes, b.lanes); }
CF_INLINE Lanes abs(Lanes x) { return from_bits(bits_of(x) & ~u64(0) >> 1); }

CF_INLINE Lanes sqrt(Lanes x) {
#if defined(__AVX512F__) && CF_HAS_BUILTIN(__builtin_ia32_sqrtpd512_mask)
    constexpr int CURRENT_ROUNDING = 4;
    return __builtin_ia32_sqrtpd512_mask(x, x, ALL_LANES, CURRENT_ROUNDING);
#else
    CF_EVERY_LANE(lane) x[lane] = CF_LIBM(sqrt)(x[lane]);
    return x;
#endif
}

}  // namespace cf
