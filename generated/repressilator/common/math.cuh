// The functions that formulas call.
#pragma once
#include "common/target.cuh"

#ifdef __CUDACC__
#define CF_LIBM(name) ::name
#else
#define CF_LIBM(name) __builtin_##name
#endif

namespace cf {

CF_INLINE double infinity() { return from_bits(u64(0x7ff) << 52); }
CF_INLINE double not_a_number() { return from_bits(u64(0xfff) << 51); }

// The neighbouring floating-point numbers above and below a time, which must not be negative.
CF_INLINE double just_after(double time) { return from_bits(bits_of(time) + 1); }
CF_INLINE double just_before(double time) { return from_bits(bits_of(time) - 1); }

// A program with thousands of calls compiles much faster if they are not inlined.
#ifdef CF_LARGE
#define CF_MATH static CF_COLD
#else
#define CF_MATH CF_INLINE
#endif

// A host compiler evaluates a call whose argument it knows, and may round otherwise than the maths library. How many
// arguments it knows depends on how hard it optimises. So only those that are plainly constant are left to it, and other
// calls go to the library under a name that it does not recognise.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists of parameters.
#ifdef __CUDACC__
#define CF_IN_LIBRARY(name, ...)
#define CF_CALL(name, is_known, ...) ::name(__VA_ARGS__)
#else
#define CF_QUOTED(text) #text
#define CF_SYMBOL(prefix, name) CF_QUOTED(prefix) #name
#define CF_IN_LIBRARY(name, ...) \
    extern "C" __attribute__((const)) double cf_##name(__VA_ARGS__) __asm__(CF_SYMBOL(__USER_LABEL_PREFIX__, name));
#ifdef CF_LARGE
#define CF_CALL(name, is_known, ...) cf_##name(__VA_ARGS__)
#else
#define CF_CALL(name, is_known, ...) ((is_known) ? __builtin_##name(__VA_ARGS__) : cf_##name(__VA_ARGS__))
#endif
#endif
#define CF_FUNCTION(name, in_libm)   \
    CF_IN_LIBRARY(in_libm, double) \
    CF_MATH double name(double x) { return CF_CALL(in_libm, __builtin_constant_p(x), x); }
// NOLINTEND(bugprone-macro-parentheses)
CF_FUNCTION(exp, exp)
CF_FUNCTION(ln, log)
CF_FUNCTION(log10, log10)
CF_FUNCTION(sin, sin)
CF_FUNCTION(cos, cos)
CF_FUNCTION(tan, tan)
CF_FUNCTION(asin, asin)
CF_FUNCTION(acos, acos)
CF_FUNCTION(atan, atan)
CF_FUNCTION(sinh, sinh)
CF_FUNCTION(cosh, cosh)
CF_FUNCTION(tanh, tanh)
CF_FUNCTION(asinh, asinh)
CF_FUNCTION(acosh, acosh)
CF_FUNCTION(atanh, atanh)
#undef CF_FUNCTION

CF_INLINE double abs(double x) { return CF_LIBM(fabs)(x); }
CF_INLINE double floor(double x) { return CF_LIBM(floor)(x); }
CF_INLINE double ceil(double x) { return CF_LIBM(ceil)(x); }
CF_INLINE double trunc(double x) { return CF_LIBM(trunc)(x); }
CF_MATH double sqrt(double x) { return CF_LIBM(sqrt)(x); }
CF_INLINE double min(double a, double b) { return CF_LIBM(fmin)(a, b); }
CF_INLINE double max(double a, double b) { return CF_LIBM(fmax)(a, b); }
CF_INLINE double rem(double a, double b) { return CF_LIBM(fmod)(a, b); }

CF_IN_LIBRARY(pow, double, double)
#if defined(__CUDACC__) && defined(CF_EXPERIMENTS)
// A fit takes fractional powers as exp(n log x). A GPU's `pow` is slower, and gains only a last digit or two.
static CF_COLD double any_power(double x, double n) {
    return x > 0 && abs(n) < infinity() && n != trunc(n) ? ::exp(n * ::log(x)) : ::pow(x, n);
}
#else
CF_MATH double any_power(double x, double n) {
    return CF_CALL(pow, __builtin_constant_p(n) && (__builtin_constant_p(x) || n == -1), x, n);
}
#endif

// Whole powers up to 16 are products, which are faster and the same on every device.
CF_INLINE double power(double x, double n) {
    if (!(n >= 1 && n <= 16 && n == int(n))) return any_power(x, n);
    const int bits = int(n);
    const double x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return bits == 16 ? x8 * x8 : (bits & 1 ? x : 1) * (bits & 2 ? x2 : 1) * (bits & 4 ? x4 : 1) * (bits & 8 ? x8 : 1);
}

CF_INLINE double factorial(double x) {
    if (x != floor(x) || x < 0 || x > 170) return CF_LIBM(tgamma)(x + 1);
    double product = 1;
    for (u32 factor = 2; factor <= u32(x); ++factor) product *= factor;
    return product;
}

// `?:` and the conversion of a truth value, as functions so that ranges can overload them.
CF_INLINE double pick(bool condition, double then, double otherwise) { return condition ? then : otherwise; }
CF_INLINE double number(bool truth) { return truth; }

// The nearest whole number, and never minus zero.
CF_INLINE double whole(double x) { return CF_LIBM(round)(x) + 0.0; }

}  // namespace cf
