// GLM's vector types and their common functions. If the model's include folders have the real GLM, that is used
// instead.
#pragma once
#include "flame/prelude.cuh"

namespace glm {

typedef int length_t;
typedef unsigned int uint;
template <int N, class T> struct vec;
template <class T> using tvec2 = vec<2, T>;
template <class T> using tvec3 = vec<3, T>;
template <class T> using tvec4 = vec<4, T>;

namespace detail {

template <bool, class T> struct OnlyIf {};
template <class T> struct OnlyIf<true, T> {
    using Type = T;
};
template <class T> constexpr bool IS_NUMBER = !__is_class(T) && !__is_union(T);
template <class T, class Result = T> using Number = typename OnlyIf<IS_NUMBER<T>, Result>::Type;

// Component i of the concatenation of some numbers and vectors. A single number stands for every component.
template <class T, class S> CF_CONSTEXPR Number<S, T> pick(int, S only) { return T(only); }
template <class T, int M, class S> CF_CONSTEXPR T pick(int i, const vec<M, S>& only) { return T(only[i]); }
template <class T, class S, class Next, class... Rest> CF_CONSTEXPR T pick(int i, S first, Next next, Rest... rest) {
    if constexpr (IS_NUMBER<S>) return i == 0 ? T(first) : pick<T>(i - 1, next, rest...);
    else return i < S::length() ? T(first[i]) : pick<T>(i - S::length(), next, rest...);
}

template <class T> struct Size {
    static constexpr int value = IS_NUMBER<T> ? 1 : 100;
};
template <int N, class T> struct Size<vec<N, T>> {
    static constexpr int value = N;
};

}  // namespace detail

#define CF_PART(i) detail::pick<T>(i, parts...)
#define CF_VEC(N, element, ...)                                                                       \
    typedef T value_type;                                                                             \
    vec() = default;                                                                                  \
    template <class... S, typename detail::OnlyIf<(sizeof...(S) > 1) && (0 + ... + detail::Size<S>::value) == N, int>::Type = 0> \
    CF_CONSTEXPR vec(S... parts) : __VA_ARGS__ {}                                                     \
    template <class S, detail::Number<S, int> = 0>                                                    \
    CF_CONSTEXPR explicit vec(S only) : vec(Spread{}, only) {}                                        \
    template <int M, class S, typename detail::OnlyIf<(M >= N), int>::Type = 0>                       \
    CF_CONSTEXPR vec(const vec<M, S>& other) : vec(Spread{}, other) {}                                \
    static CF_CONSTEXPR length_t length() { return N; }                                               \
    CF_CONSTEXPR T& operator[](int i) { return element; }                                             \
    CF_CONSTEXPR const T& operator[](int i) const { return element; }                                 \
                                                                                                      \
private:                                                                                              \
    struct Spread {};                                                                                 \
    template <class... S> CF_CONSTEXPR vec(Spread, S... parts) : __VA_ARGS__ {}

template <class T> struct vec<2, T> {
    union { T x, r, s; };
    union { T y, g, t; };
    CF_VEC(2, i == 0 ? x : y, x(CF_PART(0)), y(CF_PART(1)))
};
template <class T> struct vec<3, T> {
    union { T x, r, s; };
    union { T y, g, t; };
    union { T z, b, p; };
    CF_VEC(3, i == 0 ? x : i == 1 ? y : z, x(CF_PART(0)), y(CF_PART(1)), z(CF_PART(2)))
};
template <class T> struct vec<4, T> {
    union { T x, r, s; };
    union { T y, g, t; };
    union { T z, b, p; };
    union { T w, a, q; };
    CF_VEC(4, i == 0 ? x : i == 1 ? y : i == 2 ? z : w, x(CF_PART(0)), y(CF_PART(1)), z(CF_PART(2)), w(CF_PART(3)))
};

#define CF_NAMES(prefix, T) typedef vec<2, T> prefix##vec2; typedef vec<3, T> prefix##vec3; typedef vec<4, T> prefix##vec4;
CF_NAMES(, float) CF_NAMES(f, float) CF_NAMES(d, double) CF_NAMES(i, int) CF_NAMES(u, unsigned) CF_NAMES(b, bool)
CF_NAMES(highp_, float) CF_NAMES(highp_d, double) CF_NAMES(highp_i, int)

namespace detail {
// The vector of f's results on the components of its arguments, which may be numbers too.
template <int N, class T, class F, class... S> CF_CONSTEXPR auto map(F f, S... of) {
    using Result = vec<N, decltype(f(pick<T>(0, of)...))>;
    if constexpr (N == 2) return Result(f(pick<T>(0, of)...), f(pick<T>(1, of)...));
    else if constexpr (N == 3) return Result(f(pick<T>(0, of)...), f(pick<T>(1, of)...), f(pick<T>(2, of)...));
    else return Result(f(pick<T>(0, of)...), f(pick<T>(1, of)...), f(pick<T>(2, of)...), f(pick<T>(3, of)...));
}
template <class T> using Same = typename OnlyIf<true, T>::Type;
}  // namespace detail

#define CF_ANY template <int N, class T> CF_CONSTEXPR
#define CF_GLM_OPERATOR(op)                                                                             \
    CF_ANY vec<N, T> operator op(vec<N, T> a, vec<N, T> b) { return detail::map<N, T>([](T p, T q) { return T(p op q); }, a, b); } \
    CF_ANY vec<N, T> operator op(vec<N, T> a, detail::Same<T> b) { return a op vec<N, T>(b); }          \
    CF_ANY vec<N, T> operator op(detail::Same<T> a, vec<N, T> b) { return vec<N, T>(a) op b; }          \
    template <int N, class T, class S> CF_CONSTEXPR vec<N, T>& operator op##=(vec<N, T>& a, S b) { return a = a op vec<N, T>(b); }
CF_GLM_OPERATOR(+) CF_GLM_OPERATOR(-) CF_GLM_OPERATOR(*) CF_GLM_OPERATOR(/) CF_GLM_OPERATOR(%)
CF_ANY vec<N, T>& operator++(vec<N, T>& a) { return a += 1; }
CF_ANY vec<N, T>& operator--(vec<N, T>& a) { return a -= 1; }
CF_ANY vec<N, T> operator+(vec<N, T> a) { return a; }
CF_ANY vec<N, T> operator-(vec<N, T> a) { return detail::map<N, T>([](T p) { return T(-p); }, a); }

// A function of numbers, and the same for each component of a vector.
#define CF_FOR_VECTORS(name)                                                                            \
    template <int N, class T, class... S> CF_INLINE vec<N, T> (name)(vec<N, T> first, S... rest) {      \
        return detail::map<N, T>([](auto... parts) { return (glm::name)(parts...); }, first, rest...);  \
    }
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CF_EACH(name, parameters, result) template <class T> CF_INLINE detail::Number<T> (name) parameters { return result; } CF_FOR_VECTORS(name)
// For numbers these are the C library's own functions, so that `using namespace glm` makes no call ambiguous.
#define CF_LIBRARY(name) using ::name; CF_FOR_VECTORS(name)
CF_LIBRARY(floor) CF_LIBRARY(ceil) CF_LIBRARY(round) CF_LIBRARY(trunc) CF_LIBRARY(sqrt) CF_LIBRARY(exp)
CF_LIBRARY(exp2) CF_LIBRARY(log) CF_LIBRARY(log2) CF_LIBRARY(sin) CF_LIBRARY(cos) CF_LIBRARY(tan)
CF_LIBRARY(asin) CF_LIBRARY(acos) CF_LIBRARY(sinh) CF_LIBRARY(cosh) CF_LIBRARY(tanh)
template <class T> CF_INLINE detail::Number<T> atan(T y, T x) { return T(::atan2(y, x)); }
CF_LIBRARY(atan) CF_LIBRARY(pow)
template <class T> CF_CONSTEXPR T pi() { return T(M_PI); }
template <class T> CF_CONSTEXPR T two_pi() { return T(2 * M_PI); }
template <class T> CF_CONSTEXPR T half_pi() { return T(M_PI / 2); }
template <class T> CF_CONSTEXPR T epsilon() { return sizeof(T) == 4 ? T(FLT_EPSILON) : T(DBL_EPSILON); }
CF_EACH(abs, (T a), a < 0 ? T(-a) : a)
CF_EACH(sign, (T a), T((0 < a) - (a < 0)))
CF_EACH(fract, (T a), a - glm::floor(a))
CF_EACH(inversesqrt, (T a), 1 / glm::sqrt(a))
CF_EACH(radians, (T a), a * T(M_PI / 180))
CF_EACH(degrees, (T a), a * T(180 / M_PI))
CF_EACH(mod, (T a, detail::Same<T> b), a - b * glm::floor(a / b))
CF_EACH(min, (T a, detail::Same<T> b), b < a ? b : a)
CF_EACH(max, (T a, detail::Same<T> b), a < b ? b : a)
CF_EACH(clamp, (T a, detail::Same<T> low, detail::Same<T> high), (glm::min)((glm::max)(a, low), high))
template <class T, class S> CF_INLINE detail::Number<T> mix(T a, T b, S part) { return T(a * (1 - part) + b * part); }
template <int N, class T, class S> CF_INLINE vec<N, T> mix(vec<N, T> a, vec<N, T> b, S part) {
    return detail::map<N, decltype(T() * 1.0f)>([](auto p, auto q, auto t) { return glm::mix(p, q, t); }, a, b, part);
}
CF_EACH(step, (T edge, detail::Same<T> a), T(a < edge ? 0 : 1))
template <class T, class S> CF_INLINE T smoothstep(S low, S high, T a) {
    const T part = glm::clamp((a - low) / (high - low), T(0), T(1));
    return part * part * (T(3) - T(2) * part);
}

#define CF_RELATION(name, op) \
    CF_ANY vec<N, bool> name(vec<N, T> a, vec<N, T> b) { return detail::map<N, T>([](T p, T q) { return p op q; }, a, b); }
CF_RELATION(equal, ==) CF_RELATION(notEqual, !=) CF_RELATION(lessThan, <) CF_RELATION(lessThanEqual, <=)
CF_RELATION(greaterThan, >) CF_RELATION(greaterThanEqual, >=)
using ::isinf, ::isnan;
CF_ANY vec<N, bool> isnan(vec<N, T> a) { return glm::notEqual(a, a); }
template <int N, class T> CF_INLINE vec<N, bool> isinf(vec<N, T> a) { return glm::equal(glm::abs(a), vec<N, T>(INFINITY)); }
template <int N> CF_CONSTEXPR bool all(vec<N, bool> a) { return a.x && a.y && a[N - 2] && a[N - 1]; }
template <int N> CF_CONSTEXPR bool any(vec<N, bool> a) { return a.x || a.y || a[N - 2] || a[N - 1]; }
CF_ANY bool operator==(vec<N, T> a, vec<N, T> b) { return glm::all(glm::equal(a, b)); }
CF_ANY bool operator!=(vec<N, T> a, vec<N, T> b) { return !(a == b); }

CF_ANY T dot(vec<N, T> a, vec<N, T> b) {
    const vec<N, T> p = a * b;
    if constexpr (N == 2) return p.x + p.y;
    else if constexpr (N == 3) return p.x + p.y + p.z;
    else return (p.x + p.y) + (p.z + p.w);
}
template <class T> CF_CONSTEXPR vec<3, T> cross(vec<3, T> a, vec<3, T> b) {
    return {a.y * b.z - b.y * a.z, a.z * b.x - b.z * a.x, a.x * b.y - b.x * a.y};
}
#define CF_GEOMETRIC template <int N, class T> CF_INLINE
template <class T> CF_INLINE detail::Number<T> length(T a) { return glm::abs(a); }
template <class T> CF_INLINE detail::Number<T> distance(T a, T b) { return glm::abs(b - a); }
template <class T> CF_INLINE detail::Number<T> dot(T a, T b) { return a * b; }
CF_GEOMETRIC T length2(vec<N, T> a) { return glm::dot(a, a); }
CF_GEOMETRIC T length(vec<N, T> a) { return glm::sqrt(glm::dot(a, a)); }
CF_GEOMETRIC T distance2(vec<N, T> a, vec<N, T> b) { return glm::length2(b - a); }
CF_GEOMETRIC T distance(vec<N, T> a, vec<N, T> b) { return glm::length(b - a); }
CF_GEOMETRIC vec<N, T> normalize(vec<N, T> a) { return a * glm::inversesqrt(glm::dot(a, a)); }
CF_GEOMETRIC vec<N, T> reflect(vec<N, T> a, vec<N, T> normal) { return a - normal * glm::dot(normal, a) * T(2); }

}  // namespace glm
