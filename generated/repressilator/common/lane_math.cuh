// The functions that formulas call (math.cuh), for vectors of lanes.
//
// Exponentials, logarithms, powers, sines and cosines are computed in all lanes at once, to within two units in the
// last place. A lane whose argument is rare, such as a negative base, is left to the maths library. So are the other
// functions, and all of them on a processor without fused multiply-add, which the exact products here need.
#pragma once
#include "common/lanes.cuh"

// The result depends on the arguments alone, so the compiler merges equal calls, as in x^n / (K^n + x^n).
#define CF_PURE [[maybe_unused]] static __attribute__((noinline, const))

namespace cf {

#if defined(__FMA__) || defined(__FP_FAST_FMA) || defined(__aarch64__)
constexpr LaneSet LANES_WITHOUT_FMA = 0;
#else
constexpr LaneSet LANES_WITHOUT_FMA = ALL_LANES;
#endif

// Replaces `result` by the scalar `function` of the `arguments`, in the lanes of `set`.
template <class Function, class... Arguments>
static CF_COLD Lanes by_lane(LaneSet set, Lanes result, Function function, Arguments... arguments) {
    CF_LANES_IN(set, lane) result[lane] = function(arguments[lane]...);
    return result;
}

// Keeps `result` in the lanes where it `is_valid`, and calls the scalar `function` for the others.
template <class Function, class... Arguments>
CF_INLINE Lanes or_by_lane(Lanes result, LaneTruth is_valid, Function function, Arguments... arguments) {
    const LaneSet others = lanes_where(!is_valid) | LANES_WITHOUT_FMA;
    return __builtin_expect(others != 0, 0) ? by_lane(others, result, function, arguments...) : result;
}

namespace lane_math {

// Adding this to a number rounds it to a whole number, which is left in the low bits of the sum.
constexpr double ROUNDER = 0x1.8p52;
// ln 2 in two parts. The first has 40 bits, so that its product with an exponent is exact.
constexpr double LN2_HIGH = 0x1.62e42fefa2p-1, LN2_LOW = 0x1.9ef35793c7673p-41;

// A number as the sum of two doubles, of which `low` is much the smaller.
struct Sum {
    Lanes high, low;
};

// The exact sum of `a`, and a `b` that is no larger unless `a` is 0.
CF_INLINE Sum add(Lanes a, Lanes b) { return {a + b, (a - (a + b)) + b}; }

CF_INLINE Sum multiply(Sum a, Lanes b) { return {a.high * b, fused(a.low, b, fused(a.high, b, -(a.high * b)))}; }

// The sum of coefficient(n) x^n for n below TERMS. The even and the odd terms are two chains, which a core overlaps.
template <u32 TERMS, double (*coefficient)(u32)> CF_INLINE Lanes series(Lanes x) {
    const Lanes square = x * x;
    Lanes sums[2] = {};
    unroll<0, TERMS>([&](auto count) CF_LAMBDA {
        constexpr u32 n = TERMS - 1 - decltype(count)::value;
        constexpr double c = coefficient(n);
        sums[n % 2] = n + 2 >= TERMS ? in_all_lanes(c) : fused(sums[n % 2], square, c);
    });
    return fused(sums[1], x, sums[0]);
}

constexpr double whole_factorial(u32 n) { return n < 2 ? 1 : n * whole_factorial(n - 1); }
// The Taylor series of exp, sin, cos and 2 atanh, after their leading terms. The last three are in powers of x^2.
constexpr double exp_coefficient(u32 n) { return 1 / whole_factorial(n + 2); }
constexpr double sin_coefficient(u32 n) { return (n % 2 ? 1 : -1) / whole_factorial(2 * n + 3); }
constexpr double cos_coefficient(u32 n) { return (n % 2 ? -1 : 1) / whole_factorial(2 * n + 4); }
constexpr double atanh_coefficient(u32 n) { return 2.0 / (2 * n + 3); }

// e^x = 2^k e^r, where |r| <= ln 2 / 2. The power of two is applied in two halves, so that the result overflows or
// becomes subnormal by itself.
CF_INLINE Lanes exponential(Sum x) {
    constexpr double LOG2_E = 1.4426950408889634, LIMIT = 750, BIASED = ROUNDER + 1023;
    const Lanes high = least(greatest(x.high, -LIMIT), LIMIT), k = fused(high, LOG2_E, ROUNDER) - ROUNDER;
    const Lanes r = fused(k, -LN2_HIGH, high) + fused(k, -LN2_LOW, x.low);
    const Lanes first_half = fused(k, 0.5, BIASED), second_half = (k - (first_half - BIASED)) + BIASED;
    const Lanes of_r = 1 + fused(r * r, series<12, exp_coefficient>(r), r);
    return of_r * from_bits(bits_of(first_half) << 52) * from_bits(bits_of(second_half) << 52);
}

CF_INLINE LaneTruth is_positive_and_normal(Lanes x) { return x >= 0x1p-1022 && x < infinity(); }

// ln x to about 60 bits. A positive normal x is 2^k m with m near 1, so ln x = k ln 2 + 2 atanh((m - 1) / (m + 1)).
CF_INLINE Sum logarithm(Lanes x) {
    constexpr u64 FRACTION = (u64(1) << 52) - 1;
    const u64 smallest_m = bits_of(0.7071067811865476);
    const LaneWords shifted = bits_of(x) + (bits_of(1.0) - smallest_m);
    const Lanes k = from_bits(shifted >> 52 | bits_of(ROUNDER)) - (ROUNDER + 1023);
    const Lanes f = from_bits((shifted & FRACTION) + smallest_m) - 1, inverse = 1 / (f + 2);
    const Lanes s = f * inverse, square = s * s, error_of_s = fused(-s, f, f - 2 * s) * inverse;
    const Sum leading = add(k * LN2_HIGH, 2 * s);
    const Lanes corrections = fused(error_of_s, fused(square, 2.0, 2.0), fused(k, LN2_LOW, leading.low));
    return add(leading.high, fused(s * square, series<11, atanh_coefficient>(square), corrections));
}

// sin(x + quarter_turns * pi / 2), for an `x` that `is_moderate_angle`.
CF_INLINE Lanes sine(Lanes x, u64 quarter_turns) {
    constexpr double TWO_OVER_PI = 0.6366197723675814;
    constexpr double HALF_PI[] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
    const Lanes rounded = fused(x, TWO_OVER_PI, ROUNDER), k = rounded - ROUNDER;
    const Lanes r = fused(k, -HALF_PI[2], fused(k, -HALF_PI[1], fused(k, -HALF_PI[0], x))), square = r * r;
    const Lanes sin_r = fused(r * square, series<8, sin_coefficient>(square), r);
    const Lanes cos_r = fused(square, fused(square, series<7, cos_coefficient>(square), -0.5), 1.0);
    const LaneWords quadrant = bits_of(rounded) + quarter_turns;
    return from_bits(bits_of((quadrant & 1) != 0 ? cos_r : sin_r) ^ quadrant >> 1 << 63);
}

CF_INLINE LaneTruth is_moderate_angle(Lanes x) { return abs(x) < 0x1p30; }

}  // namespace lane_math

CF_PURE Lanes exp(Lanes x) {
    return or_by_lane(lane_math::exponential({x, Lanes{}}), true_in(ALL_LANES), [](double x) { return exp(x); }, x);
}

CF_PURE Lanes ln(Lanes x) {
    using namespace lane_math;
    return or_by_lane(logarithm(x).high, is_positive_and_normal(x), [](double x) { return ln(x); }, x);
}

CF_PURE Lanes log10(Lanes x) {
    using namespace lane_math;
    constexpr double LOG10_E_HIGH = 0x1.bcb7b1526e50ep-2, LOG10_E_LOW = 0x1.95355baaafad3p-57;
    const Sum natural = logarithm(x), product = multiply(natural, in_all_lanes(LOG10_E_HIGH));
    const Lanes result = product.high + fused(natural.high, LOG10_E_LOW, product.low);
    return or_by_lane(result, is_positive_and_normal(x), [](double x) { return log10(x); }, x);
}

CF_PURE Lanes sin(Lanes x) {
    using namespace lane_math;
    return or_by_lane(x == 0 ? x : sine(x, 0), is_moderate_angle(x), [](double x) { return sin(x); }, x);
}

CF_PURE Lanes cos(Lanes x) {
    using namespace lane_math;
    return or_by_lane(sine(x, 1), is_moderate_angle(x), [](double x) { return cos(x); }, x);
}

CF_PURE Lanes any_power(Lanes x, Lanes n) {
    using namespace lane_math;
    constexpr double MAX_EXPONENT = 48;  // a larger one would magnify the logarithm's error too much
    const LaneTruth is_zero = bits_of(x) == 0 && n > 0;
    const Lanes result = is_zero ? x : exponential(multiply(logarithm(x), n));
    const LaneTruth is_valid = is_zero || (is_positive_and_normal(x) && abs(n) <= MAX_EXPONENT);
    return or_by_lane(result, is_valid, [](double x, double n) { return any_power(x, n); }, x, n);
}

// Whole powers up to 16 are products, as for doubles. Forcing this inline would slow the compiler down.
static inline __attribute__((const)) Lanes power(Lanes x, double n) {
    if (!(n >= 1 && n <= 16 && n == int(n))) return any_power(x, in_all_lanes(n));
    const int bits = int(n);
    const Lanes x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    Lanes product = bits & 1 ? x : in_all_lanes(1);
    if (bits & 2) product *= x2;
    if (bits & 4) product *= x4;
    if (bits & 8) product *= x8;
    return bits == 16 ? x8 * x8 : product;
}

// An exponent that is an input is often a small whole number in every lane.
CF_PURE Lanes power(Lanes x, Lanes n) {
    const LaneTruth is_small = n == 1 || n == 2 || n == 3 || n == 4;
    const Lanes product = n == 1 ? x : x * x * (n == 2 ? 1 : n == 3 ? x : x * x);
    if (lanes_where(is_small) == ALL_LANES) return product;
    return is_small ? product : any_power(is_small ? 1 : x, n);
}
CF_INLINE Lanes power(double x, Lanes n) { return power(in_all_lanes(x), n); }

#define CF_FUNCTION(name) \
    CF_PURE Lanes name(Lanes x) { return by_lane(ALL_LANES, x, [](double x) { return name(x); }, x); }
CF_FUNCTION(tan)
CF_FUNCTION(asin)
CF_FUNCTION(acos)
CF_FUNCTION(atan)
CF_FUNCTION(sinh)
CF_FUNCTION(cosh)
CF_FUNCTION(tanh)
CF_FUNCTION(asinh)
CF_FUNCTION(acosh)
CF_FUNCTION(atanh)
CF_FUNCTION(factorial)
CF_FUNCTION(floor)
CF_FUNCTION(ceil)
CF_FUNCTION(trunc)
#undef CF_FUNCTION

CF_INLINE Lanes rem(Operand a, Operand b) {
    return by_lane(ALL_LANES, a.lanes, [](double a, double b) { return rem(a, b); }, a.lanes, b.lanes);
}

// If one argument is NaN, the result is the other.
CF_INLINE Lanes min(Operand a, Operand b) { return a.lanes == a.lanes ? least(a, b) : b.lanes; }
CF_INLINE Lanes max(Operand a, Operand b) { return a.lanes == a.lanes ? greatest(a, b) : b.lanes; }

CF_INLINE Lanes pick(LaneTruth condition, Operand then, Operand otherwise) {
    return condition ? then.lanes : otherwise.lanes;
}
CF_INLINE Lanes pick(bool condition, Operand then, Operand otherwise) {
    return condition ? then.lanes : otherwise.lanes;
}
CF_INLINE Lanes number(LaneTruth truth) { return pick(truth, 1.0, 0.0); }

}  // namespace cf
