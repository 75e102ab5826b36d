// Interval arithmetic. Evaluated on a range of times, a formula gives bounds on its value at every time in that range.
// Rounding is monotonic, so the bounds hold for the rounded values as well. Bounds of NaN mean that the formula is NaN
// throughout. A formula that is NaN in only a part of the range has infinite bounds.
#pragma once
#include "common/math.cuh"

namespace cf {

struct Range {
    double lo, hi;
    Range() = default;
    CF_CONSTEXPR Range(double x) : lo(x), hi(x) {}
    CF_CONSTEXPR Range(double lo, double hi) : lo(lo), hi(hi) {}
};

template <class T> constexpr bool IS_RANGE = false;
template <> constexpr bool IS_RANGE<Range> = true;

// Bounds on a condition: whether it holds everywhere in a range, and whether it may hold anywhere.
struct Truth {
    bool always, ever;
    CF_CONSTEXPR Truth(bool truth) : always(truth), ever(truth) {}
    CF_CONSTEXPR Truth(bool always, bool ever) : always(always), ever(ever) {}
};

template <class Time> struct TruthOver {
    using type = bool;
};
template <> struct TruthOver<Range> {
    using type = Truth;
};
template <class Time> using Condition = typename TruthOver<Time>::type;

CF_INLINE Range unbounded() { return {-infinity(), infinity()}; }
CF_INLINE bool is_point(Range x) { return !(x.lo < x.hi); }

// The range between two values. It is unbounded if either is NaN.
CF_INLINE Range between(double a, double b) {
    return a != a || b != b ? unbounded() : Range{least(a, b), greatest(a, b)};
}

CF_INLINE Range hull(Range a, Range b) {
    return a.lo != a.lo || b.lo != b.lo ? unbounded() : Range{least(a.lo, b.lo), greatest(a.hi, b.hi)};
}

// A program with much interval arithmetic compiles much faster if that is not inlined.
#if defined(CF_MANY_RANGES) || defined(CF_DRAFT)
#define CF_CORNERS CF_COLD
#else
#define CF_CORNERS CF_INLINE
#endif

// Bounds on a function that is monotonic in each argument, from its values at the four corners.
template <class F> CF_CORNERS Range corners(Range a, Range b, F f) {
    if ((is_point(a) && is_point(b)) || a.lo != a.lo || b.lo != b.lo) return f(a.lo, b.lo);
    if (is_point(b)) return between(f(a.lo, b.lo), f(a.hi, b.lo));
    return hull(between(f(a.lo, b.lo), f(a.lo, b.hi)), between(f(a.hi, b.lo), f(a.hi, b.hi)));
}

CF_INLINE Range operator-(Range x) { return {-x.hi, -x.lo}; }
CF_INLINE Range operator+(Range a, Range b) {
    if ((is_point(a) && is_point(b)) || a.lo != a.lo || b.lo != b.lo) return a.lo + b.lo;
    return between(a.lo + b.lo, a.hi + b.hi);
}
CF_INLINE Range operator-(Range a, Range b) { return a + -b; }
CF_INLINE Range operator*(Range a, Range b) {
    return corners(a, b, [](double x, double y) { return x * y; });
}
CF_INLINE Range operator/(Range a, Range b) {
    if (b.lo < 0 && b.hi >= 0) return unbounded();
    return corners(a, b, [](double x, double y) { return x / y; });
}

CF_INLINE Truth operator!(Truth a) { return {!a.ever, !a.always}; }
CF_INLINE Truth operator&&(Truth a, Truth b) { return {a.always && b.always, a.ever && b.ever}; }
CF_INLINE Truth operator||(Truth a, Truth b) { return {a.always || b.always, a.ever || b.ever}; }
CF_INLINE Truth operator<(Range a, Range b) { return {a.hi < b.lo, a.lo < b.hi}; }
CF_INLINE Truth operator<=(Range a, Range b) { return {a.hi <= b.lo, a.lo <= b.hi}; }
CF_INLINE Truth operator>(Range a, Range b) { return b < a; }
CF_INLINE Truth operator>=(Range a, Range b) { return b <= a; }
CF_INLINE Truth operator==(Range a, Range b) { return a <= b && b <= a; }
CF_INLINE Truth operator!=(Range a, Range b) { return !(a == b); }

CF_INLINE Range number(Truth truth) { return {double(truth.always), double(truth.ever)}; }
CF_INLINE Range pick(Truth condition, Range then, Range otherwise) {
    return condition.always ? then : condition.ever ? hull(then, otherwise) : otherwise;
}

// A monotonic function whose domain runs from `from` to `to`.
#define CF_MONOTONIC(name, from, to)                                        \
    static CF_COLD Range name(Range x) {                                    \
        if (is_point(x) || x.hi < (from) || x.lo > (to)) return name(x.lo); \
        return between(name(x.lo), name(x.hi));                             \
    }
CF_MONOTONIC(floor, -infinity(), infinity())
CF_MONOTONIC(ceil, -infinity(), infinity())
CF_MONOTONIC(trunc, -infinity(), infinity())
CF_MONOTONIC(exp, -infinity(), infinity())
CF_MONOTONIC(atan, -infinity(), infinity())
CF_MONOTONIC(sinh, -infinity(), infinity())
CF_MONOTONIC(tanh, -infinity(), infinity())
CF_MONOTONIC(asinh, -infinity(), infinity())
CF_MONOTONIC(sqrt, 0, infinity())
CF_MONOTONIC(ln, 0, infinity())
CF_MONOTONIC(log10, 0, infinity())
CF_MONOTONIC(acosh, 1, infinity())
CF_MONOTONIC(asin, -1, 1)
CF_MONOTONIC(acos, -1, 1)
CF_MONOTONIC(atanh, -1, 1)
#undef CF_MONOTONIC

CF_INLINE Range abs(Range x) {
    if (x.lo < 0 && x.hi > 0) return {0, greatest(-x.lo, x.hi)};
    return x.lo < 0 ? Range{-x.hi + 0.0, -x.lo} : x;
}
CF_INLINE Range cosh(Range x) { return {cosh(abs(x).lo), cosh(abs(x).hi)}; }
CF_INLINE Range min(Range a, Range b) { return {min(a.lo, b.lo), min(a.hi, b.hi)}; }
CF_INLINE Range max(Range a, Range b) { return {max(a.lo, b.lo), max(a.hi, b.hi)}; }

// Bounds on a sine or cosine, from its values and derivatives at the ends of `x`. Over less than half a period, it has
// an extremum inside only if its derivative changes sign.
CF_INLINE Range sinusoid(Range x, double first, double last, double first_derivative, double last_derivative) {
    if (!(x.hi - x.lo < 3)) return {-1, 1};
    return {first_derivative < 0 && last_derivative > 0 ? -1 : least(first, last),
            first_derivative > 0 && last_derivative < 0 ? 1 : greatest(first, last)};
}
static CF_COLD Range sin(Range x) {
    return is_point(x) ? Range(sin(x.lo)) : sinusoid(x, sin(x.lo), sin(x.hi), cos(x.lo), cos(x.hi));
}
static CF_COLD Range cos(Range x) {
    return is_point(x) ? Range(cos(x.lo)) : sinusoid(x, cos(x.lo), cos(x.hi), -sin(x.lo), -sin(x.hi));
}
static CF_COLD Range tan(Range x) {
    if (is_point(x)) return tan(x.lo);
    const bool pole = !(x.hi - x.lo < 3) || (cos(x.lo) < 0) != (cos(x.hi) < 0);
    return pole ? unbounded() : between(tan(x.lo), tan(x.hi));
}

static CF_COLD Range power(Range x, Range n) {
    const auto of_numbers = [](double base, double exponent) { return power(base, exponent); };
    if (!(x.lo < 0) || (is_point(x) && is_point(n))) return corners(x, n, of_numbers);
    if (!is_point(n)) return unbounded();
    if (n.lo != floor(n.lo)) return x.hi < 0 ? Range(not_a_number()) : unbounded();
    if (rem(n.lo, 2.0) == 0) return corners(abs(x), n, of_numbers);
    return n.lo < 0 && x.hi >= 0 ? unbounded() : corners(x, n, of_numbers);
}

static CF_COLD Range rem(Range a, Range b) {
    if (is_point(a) && is_point(b)) return rem(a.lo, b.lo);
    if (!(abs(b).lo > 0)) return unbounded();
    if (is_point(b)) {
        // Within one period, the remainder rises with the dividend.
        const double first = rem(a.lo, b.lo), last = rem(a.hi, b.lo);
        if (a.hi - a.lo < abs(b.lo) / 2 && first <= last) return {first, last};
    } else {
        const Range quotient = trunc(a / b);
        if (is_point(quotient)) {
            // Widened, because the product is rounded and the true remainder is not.
            const double slack = abs(a).hi * 0x1p-51;
            return a - quotient * b + Range{-slack, slack};
        }
    }
    const double size = abs(b).hi;
    return {a.lo < 0 ? -size : 0, a.hi > 0 ? size : 0};
}

static CF_COLD Range factorial(Range x) {
    if (is_point(x)) return factorial(x.lo);
    if (x.lo <= -1) return unbounded();
    // The function falls to its minimum, 0.8856 at 0.4616, and then rises.
    const Range ends = between(factorial(x.lo), factorial(x.hi));
    return x.lo < 0.4617 && x.hi > 0.4616 ? Range{0.8856031944, ends.hi} : ends;
}

}  // namespace cf
