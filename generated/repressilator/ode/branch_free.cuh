// Division without branches. A GPU's own division has a branch, which keeps one warp from working on several divisions at once.
#pragma once
#include "ode/step.cuh"

namespace cf {

// A GPU has one instruction for 1 / x to six digits. It needs both x and 1 / x to be normal numbers.
template <class Real> CF_INLINE Real rough_inverse(Real x) {
#ifdef __CUDACC_RTC__
    double guess = 0;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    return guess;
#else
    return 1 / x;
#endif
}

CF_INLINE double refine_inverse(double b, double guess) {
    const double error = fused(-b, guess, 1.0);
    return fused(guess, fused(error, error, error), guess);
}

// a / b, given 1 / b.
CF_INLINE double divide_with_inverse(double a, double b, double inverse) {
    const double quotient = a * inverse;
    return fused(fused(-b, quotient, a), inverse, quotient);
}

// a / b.
CF_INLINE double divide(double a, double b) {
#ifdef __CUDACC_RTC__
    const double scale = abs(b) < 0x1p-900 ? 0x1p128 : abs(b) > 0x1p900 ? 0x1p-128 : 1;  // for `rough_inverse`
    a *= scale;
    b *= scale;
    const double guess = rough_inverse(b), corrected = divide_with_inverse(a, b, refine_inverse(b, guess));
    // The corrections give NaN if `b` is 0 or anything is infinite, where the guess is already right.
    return corrected == corrected ? corrected : a * guess;
#else
    return a / b;
#endif
}

#if defined(__CUDACC__) && defined(CF_LAYOUT_thread) && CF_IN_REGISTERS && !defined(CF_IN_LOOPS) && \
    !defined(CF_SENSITIVITIES) && !defined(CF_EXPERIMENTS) && !defined(CF_HYBRID)

// The same for a divisor that is constant through many steps, so that the compiler inverts it only once.
CF_INLINE double divide_by_constant(double a, double b) {
    const double scale = abs(b) < 0x1p-900 ? 0x1p128 : 1;  // lest the inverse overflow
    a *= scale;
    b *= scale;
    const double inverse = 1 / b, corrected = divide_with_inverse(a, b, inverse);
    return corrected == corrected ? corrected : a * inverse;
}

// A number for the model's formulas, whose `/` is one of the functions above. For anything else it converts to a double.
struct BranchFree {
    double value;
    bool is_constant;  // whether it depends on no state variable, which the compiler knows
    // Whether its divisions skip their guards, which are most of their work. A quotient is then NaN if anything is infinite or
    // the divisor is 0 or subnormal, and 0 if a varying divisor is above 2^1022. So the caller must have a check of its own.
    bool is_unguarded = false;
    CF_INLINE operator double() const { return value; }
};

CF_INLINE BranchFree operator-(BranchFree a) { return {-a.value, a.is_constant, a.is_unguarded}; }
CF_INLINE BranchFree operator/(BranchFree a, BranchFree b) {
    if ((a.is_unguarded || b.is_unguarded) && !(a.is_constant && b.is_constant)) {
        return {divide_with_inverse(a, b, b.is_constant ? 1 / b.value : refine_inverse(b, rough_inverse(b.value))), false, true};
    }
    if (!b.is_constant) return {divide(a, b), false};
    return {a.is_constant ? a.value / b.value : divide_by_constant(a, b), a.is_constant};
}
template <class T> CF_INLINE BranchFree operator/(T a, BranchFree b) { return BranchFree{double(a), true} / b; }
template <class T> CF_INLINE BranchFree operator/(BranchFree a, T b) {
    const bool is_power_of_2 = bits_of(double(b)) << 12 == 0;  // by which the compiler itself divides well
    return is_power_of_2 ? BranchFree{a.value / b, a.is_constant, a.is_unguarded} : a / BranchFree{double(b), true};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name, and a formula of the doubles `x` and `y`.
#define CF_BINARY(name, formula)                                                                        \
    CF_INLINE BranchFree name(BranchFree a, BranchFree b) {                                             \
        const double x = a, y = b;                                                                      \
        return {formula, a.is_constant && b.is_constant, a.is_unguarded || b.is_unguarded};             \
    }                                                                                                   \
    template <class T> CF_INLINE BranchFree name(T a, BranchFree b) { return name(BranchFree{double(a), true}, b); } \
    template <class T> CF_INLINE BranchFree name(BranchFree a, T b) { return name(a, BranchFree{double(b), true}); }
#define CF_UNARY(name) \
    CF_INLINE BranchFree name(BranchFree a) { return {name(a.value), a.is_constant, a.is_unguarded}; }
// NOLINTEND(bugprone-macro-parentheses)
CF_BINARY(operator+, x + y)
CF_BINARY(operator-, x - y)
CF_BINARY(operator*, x * y)
CF_BINARY(power, power(x, y))
CF_BINARY(clip_noise, clip_noise(x, y))
CF_UNARY(exp)
CF_UNARY(ln)
CF_UNARY(sqrt)
CF_UNARY(abs)
#undef CF_BINARY
#undef CF_UNARY

template <class X, bool UNGUARDED> struct BranchFreeState {
    const X& x;
    CF_INLINE BranchFree operator[](u32 slot) const { return {x[slot], slot >= N, UNGUARDED}; }
};

// The state `x`, for formulas that every step evaluates.
template <bool UNGUARDED = false, class X> CF_INLINE decltype(auto) branch_free(const X& x) {
    if constexpr (model::HAS_DELAYS) return x;
    else return BranchFreeState<X, UNGUARDED>{x};
}

#else

template <bool UNGUARDED = false, class X> CF_INLINE const X& branch_free(const X& x) { return x; }

#endif

}  // namespace cf
