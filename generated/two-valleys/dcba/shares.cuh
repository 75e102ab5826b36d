// A block's share of an object, exactly: floor(count / (k^2 * the sum of 1/k' over the blocks
// that compete for it)), where it needs k copies and the others k'.
#pragma once
#include "dcba/types.cuh"

namespace cf {

// Division is slow on 64 bits, and most counts have 32.
CF_INLINE u64 quotient(u64 above, u64 below) {
    if (below == 1) return above;
    return (above | below) >> 32 == 0 ? u32(above) / u32(below) : above / below;
}

// `total` is the sum of the competitors' weights, this block's among them.
CF_INLINE u64 narrow_share(u64 count, u32 copies, u32 weight, u32 total) {
    if (count >> 32 == 0) return quotient(count * weight, u64(copies) * total);
    return (count / total * weight + count % total * weight / total) / copies;
}

// Room for a weight times two 64-bit numbers and the number of blocks.
struct Long {
    static constexpr u32 LENGTH = LIMBS + 5;
    u32 limbs[LENGTH] = {};

    CF_INLINE void add_product(const u32* other, u32 length, u64 factor) {
        for (u32 half = 0; half < 2; ++half) {
            u64 carry = 0;
            for (u32 at = half; at < LENGTH; ++at) {
                carry += limbs[at] + (at - half < length ? u64(other[at - half]) * u32(factor >> 32 * half) : 0);
                limbs[at] = u32(carry);
                carry >>= 32;
            }
        }
    }

    CF_INLINE bool exceeds(const Long& other) const {
        u32 at = LENGTH - 1;
        while (at > 0 && limbs[at] == other.limbs[at]) --at;
        return limbs[at] > other.limbs[at];
    }
};

// There are blocks[i] competitors that need copies[i], for i below `kinds`, and this is one of
// kind `own`. Doubles bracket the share, and long numbers settle it when they leave a doubt.
static CF_COLD u64 wide_share(u64 count, const u32* blocks, const u64* copies, const u32* weights, u32 kinds, u32 own) {
    double sum = 0;
    for (u32 kind = 0; kind < kinds; ++kind) sum += blocks[kind] / double(copies[kind]);
    const u64 most = count / copies[own];
    const double estimate = double(count) / (double(copies[own]) * double(copies[own]) * sum);
    const double doubt = estimate * (kinds + 16.0) * 0x1p-51;
    u64 low = u64(estimate - doubt), high = estimate + doubt < 0x1p64 ? least(most, u64(estimate + doubt)) : most;
    if (low == high) return low;
    Long total, unit, supply;
    for (u32 kind = 0; kind < kinds; ++kind) total.add_product(weights + u64(kind) * LIMBS, LIMBS, blocks[kind]);
    unit.add_product(total.limbs, Long::LENGTH, copies[own]);
    supply.add_product(weights + u64(own) * LIMBS, LIMBS, count);
    while (low < high) {
        const u64 middle = high - (high - low) / 2;
        Long demand;
        demand.add_product(unit.limbs, Long::LENGTH, middle);
        if (demand.exceeds(supply)) {
            high = middle - 1;
        } else {
            low = middle;
        }
    }
    return low;
}

}  // namespace cf
