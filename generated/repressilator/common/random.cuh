// Counter-based random numbers. A draw depends only on the seed, the run's number and the draw's
// number, so it does not matter which thread makes it, or when.
#pragma once
#include "common/target.cuh"

namespace cf {

struct RandomBits {
    u64 first, second;
};

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
constexpr u32 PHILOX_ROUNDS = 10;

// The round keys, which the host derives from the seed in simulate/random.rs.
struct Key {
    u32 words[PHILOX_ROUNDS][2];
};

CF_INLINE void philox_round(u32& a, u32& b, u32& c, u32& d, u32 left_key, u32 right_key) {
    constexpr u32 LEFT = 0xD2511F53u, RIGHT = 0xCD9E8D57u;
    const u32 left_high = high_product(a, LEFT), left_low = a * LEFT;
    a = high_product(c, RIGHT) ^ b ^ left_key;
    b = c * RIGHT;
    c = left_high ^ d ^ right_key;
    d = left_low;
}

// Draw number `draw` of a run. Each use of random numbers within a run has its own `stream`.
CF_INLINE RandomBits philox(const Key& key, u32 run, u32 stream, u64 draw) {
    u32 a = u32(draw), b = u32(draw >> 32), c = run, d = stream;
    unroll<0, PHILOX_ROUNDS>([&](auto round) CF_LAMBDA {
        constexpr u32 n = decltype(round)::value;
        philox_round(a, b, c, d, key.words[n][0], key.words[n][1]);
    });
    return {u64(b) << 32 | a, u64(d) << 32 | c};
}

// The logarithm and the reciprocal below use no library call and no branch. So they vectorise,
// overlap with other work, and give the same bits on the CPU and the GPU.
template <class T> struct Format;
template <> struct Format<double> {
    using Bits = u64;
    static constexpr u32 FRACTION = 52, BIAS = 1023, SERIES = 10;
    static constexpr Bits HALF_ROOT_TWO = 0x3fe6a09e00000000, RECIPROCAL = 0x7fde623800000000;
};
template <> struct Format<float> {
    using Bits = u32;
    static constexpr u32 FRACTION = 23, BIAS = 127, SERIES = 5;
    static constexpr Bits HALF_ROOT_TWO = 0x3f3504f3, RECIPROCAL = 0x7ef311c7;
};

// Uniform on the open interval (0, 1).
template <class T> CF_INLINE T uniform(u64 random) {
    using F = Format<T>;
    using Bits = typename F::Bits;
    constexpr Bits unit = Bits(1) << F::FRACTION;
    return from_bits(Bits(Bits(random) & (unit - 1)) | F::BIAS * unit) - (T(1) - T(0.5) / unit);
}

// 1 / x to about the last bit, for x well inside the positive normal numbers. The first guess,
// made from the bits, is within 5.1%; each step cubes or squares the error.
template <class T> CF_INLINE T reciprocal(T x) {
    T guess = from_bits(Format<T>::RECIPROCAL - bits_of(x));
    unroll<0, 2>([&](auto) CF_LAMBDA {
        const T error = fused(-x, guess, T(1));
        guess = fused(guess, fused(error, error, error), guess);
    });
    if constexpr (sizeof(T) == 8) guess = fused(guess, fused(-x, guess, T(1)), guess);
    return guess;
}

// The coefficients of the series of 2 atanh(s) / s, in powers of s^2.
CF_OPERANDS double ATANH_SERIES[] = {2.0,      2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                                     2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
template <class T> CF_INLINE T series_coefficient(u32 n) {
    return sizeof(T) == 8 ? T(ATANH_SERIES[n]) : T(2) / (2 * n + 1);
}

// Exponential with mean 1, and never 0: minus the logarithm of a uniform number u. With
// u = m / 2^halvings and m near 1, ln m is 2 atanh s, where s = (m - 1) / (m + 1).
template <class T> CF_INLINE T exponential(u64 random) {
    using F = Format<T>;
    using Bits = typename F::Bits;
    constexpr Bits unit = Bits(1) << F::FRACTION;
    const Bits bits = bits_of(uniform<T>(random));
    const Bits halvings = (F::HALF_ROOT_TWO + (unit - 1) - bits) >> F::FRACTION;
    const T m = from_bits(Bits(bits + halvings * unit));
    const T s = (m - 1) * reciprocal(m + 1), square = s * s;
    T series = series_coefficient<T>(F::SERIES - 1);
    unroll<1, F::SERIES>([&](auto term) CF_LAMBDA {
        series = fused(series, square, series_coefficient<T>(F::SERIES - 1 - decltype(term)::value));
    });
    const T count = from_bits(Bits((F::BIAS + F::FRACTION) * unit | halvings)) - T(unit);
    return fused(count, T(0.6931471805599453), -s * series);
}

}  // namespace cf
