// The positions of set bits. No argument may be 0.
#pragma once
#include "common/target.cuh"

namespace cf {

#ifdef __CUDACC__
CF_INLINE u32 lowest_one(u32 bits) { return __ffs(int(bits)) - 1; }
CF_INLINE u32 lowest_one(u64 bits) { return __ffsll((long long)bits) - 1; }
CF_INLINE u32 bit_length(u64 bits) { return 64 - __clzll((long long)bits); }
#else
CF_INLINE u32 lowest_one(u32 bits) { return __builtin_ctz(bits); }
CF_INLINE u32 lowest_one(u64 bits) { return __builtin_ctzll(bits); }
CF_INLINE u32 bit_length(u64 bits) { return 64 - __builtin_clzll(bits); }
#endif

}  // namespace cf
