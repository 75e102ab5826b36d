// Exact sums of values and of their squares, from which the host computes the mean and the standard deviation. A sum is
// a long integer in limbs of 32 bits, each kept in a 64-bit word so that 2^31 additions need no carry. Nothing is
// rounded, so the order in which runs finish cannot matter. The host reads this layout in results/moments.rs.
#pragma once
#include "common/target.cuh"

namespace cf {

// Adds or subtracts value * 2^shift.
CF_INLINE void add_limbs(u64* limbs, u64 value, u32 shift, bool negative) {
    const u32 bit = shift % 32;
    const u64 upper = value >> (32 - bit);
    const u64 parts[3] = {u32(value << bit), u32(upper), upper >> 32};
    unroll<0, 3>([&](auto index) CF_LAMBDA {
        constexpr u32 i = decltype(index)::value;
        if (parts[i]) atomic_add(limbs + shift / 32 + i, negative ? 0 - parts[i] : parts[i]);
    });
}

// Adds a count to a cell, which has 2 limbs for the sum and 4 for the sum of squares.
CF_INLINE void tally_count(u64* cell, u64 count) {
    if (count == 0) return;
    if (count < 65536) {
        atomic_add(cell, count);
        atomic_add(cell + 2, u32(count) * u32(count));
        return;
    }
    add_limbs(cell, count, 0, false);
    add_limbs(cell + 2, count * count, 0, false);
    add_limbs(cell + 2, high_product(count, count), 64, false);
}

// Adds a double to a cell. Every finite double is a whole multiple of 2^-1074, so the cell has 66 limbs for the sum and
// 132 for the sum of squares. Three more words count +inf, -inf and NaN.
static CF_COLD void tally_real(u64* cell, double value) {
    const u64 bits = bits_of(value), fraction = bits << 12 >> 12;
    const u32 exponent = u32(bits >> 52) & 0x7ff;
    const bool negative = bits >> 63;
    if (exponent == 0x7ff) {
        atomic_add(cell + 198 + (fraction ? 2 : negative), 1);
        return;
    }
    const u64 mantissa = exponent ? fraction | u64(1) << 52 : fraction;
    const u32 shift = exponent ? exponent - 1 : 0;
    add_limbs(cell, mantissa, shift, negative);
    add_limbs(cell + 66, mantissa * mantissa, 2 * shift, false);
    add_limbs(cell + 66, high_product(mantissa, mantissa), 2 * shift + 64, false);
}

}  // namespace cf
