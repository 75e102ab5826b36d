// The parts of the C and C++ libraries that device code uses, as NVRTC has no standard headers.
#pragma once

#undef __host__
#define __host__
#ifndef NULL
#define NULL 0
#endif
#ifndef CUDA_VERSION
#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000)
#endif

#define CHAR_BIT 8
#define CHAR_MIN (-128)
#define CHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define LONG_MAX 9223372036854775807l
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 18446744073709551615ul
#define LLONG_MAX 9223372036854775807ll
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ull
#define INT8_MAX CHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX
#define RAND_MAX INT_MAX
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define FLT_EPSILON 0x1p-23f
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#endif
#define HUGE_VAL double(INFINITY)
#define HUGE_VALF INFINITY
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.3183098861837907
#define M_2_PI (2 * M_1_PI)
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 (M_SQRT2 / 2)

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
typedef unsigned short ushort;
typedef unsigned long ulong;

namespace cf {
template <bool, class T> struct OnlyIf {};
template <class T> struct OnlyIf<true, T> {
    using Type = T;
};
template <class T> constexpr bool IS_WHOLE = false;
template <> constexpr bool IS_WHOLE<bool> = true;
template <> constexpr bool IS_WHOLE<char> = true;
template <class T> struct Limits;
#define CF_WHOLE(T, Unsigned, SIGNED)                                                 \
    template <> constexpr bool IS_WHOLE<T> = true;                                    \
    template <> struct Limits<T> {                                                    \
        using Positive = Unsigned;                                                    \
        static constexpr bool is_iec559 = false, is_integer = true, is_signed = SIGNED; \
        static constexpr T max() { return Positive(-1) >> SIGNED; }                   \
        static constexpr T min() { return -SIGNED * max() - SIGNED; }                 \
        static constexpr T lowest() { return min(); }                                 \
        static constexpr T epsilon() { return 0; }                                    \
    };
#define CF_BOTH_SIGNS(T) CF_WHOLE(signed T, unsigned T, 1) CF_WHOLE(unsigned T, unsigned T, 0)
CF_BOTH_SIGNS(char) CF_BOTH_SIGNS(short) CF_BOTH_SIGNS(int) CF_BOTH_SIGNS(long) CF_BOTH_SIGNS(long long)
#define CF_REAL(T, PREFIX)                                                            \
    template <> struct Limits<T> {                                                    \
        static constexpr bool is_iec559 = true, is_integer = false, is_signed = true; \
        static constexpr T max() { return PREFIX##_MAX; }                             \
        static constexpr T min() { return PREFIX##_MIN; }                             \
        static constexpr T lowest() { return -max(); }                                \
        static constexpr T epsilon() { return PREFIX##_EPSILON; }                     \
        static T infinity() { return INFINITY; }                                      \
        static T quiet_NaN() { return NAN; }                                          \
    };
CF_REAL(float, FLT) CF_REAL(double, DBL)
template <> struct Limits<bool> : Limits<unsigned char> {};
}  // namespace cf

// As in <cmath>, whole numbers and mixed arguments are taken as doubles.
#define CF_WIDEN(f) \
    template <class T> typename cf::OnlyIf<cf::IS_WHOLE<T>, double>::Type f(T x) { return f(double(x)); } \
    namespace std { using ::f; }
CF_WIDEN(sqrt) CF_WIDEN(cbrt) CF_WIDEN(exp) CF_WIDEN(exp2) CF_WIDEN(log) CF_WIDEN(log2) CF_WIDEN(log10)
CF_WIDEN(sin) CF_WIDEN(cos) CF_WIDEN(tan) CF_WIDEN(asin) CF_WIDEN(acos) CF_WIDEN(atan) CF_WIDEN(sinh)
CF_WIDEN(cosh) CF_WIDEN(tanh) CF_WIDEN(asinh) CF_WIDEN(acosh) CF_WIDEN(atanh) CF_WIDEN(floor) CF_WIDEN(ceil)
CF_WIDEN(round) CF_WIDEN(trunc) CF_WIDEN(fabs) CF_WIDEN(erf) CF_WIDEN(erfc) CF_WIDEN(log1p) CF_WIDEN(expm1)
CF_WIDEN(tgamma) CF_WIDEN(lgamma) CF_WIDEN(rint) CF_WIDEN(nearbyint)
// In these versions `pow` with a whole exponent calls a function that does not exist.
#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 2
inline float cf_pow(float x, float y) { return powf(x, y); }
inline float cf_pow(float x, int n) { return powf(x, float(n)); }
inline double cf_pow(double x, double y) { return pow(x, y); }
#define pow cf_pow
#endif
#define CF_WIDEN_BOTH(f) \
    template <class T, class U> auto f(T x, U y) -> decltype(double(x) + double(y)) { return f(double(x), double(y)); } \
    namespace std { using ::f; }
CF_WIDEN_BOTH(pow) CF_WIDEN_BOTH(atan2) CF_WIDEN_BOTH(fmod) CF_WIDEN_BOTH(fmin) CF_WIDEN_BOTH(fmax) CF_WIDEN_BOTH(hypot)

namespace std {
using ::abs, ::copysign, ::fma, ::frexp, ::isfinite, ::isinf, ::isnan, ::ldexp, ::modf, ::printf, ::memcpy;
using ::lround, ::llround, ::lrint, ::signbit, ::remainder, ::fdim, ::nextafter, ::memset;
using ::size_t, ::ptrdiff_t, ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
template <class T> struct numeric_limits : cf::Limits<T> {};
template <class T> struct make_unsigned {
    using type = typename cf::Limits<T>::Positive;
};
template <class T> constexpr const T& min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> constexpr const T& max(const T& a, const T& b) { return a < b ? b : a; }
template <class T> constexpr const T& clamp(const T& a, const T& low, const T& high) { return std::min(std::max(a, low), high); }
template <class T> constexpr void swap(T& a, T& b) {
    const T was = a;
    a = b;
    b = was;
}
}  // namespace std
