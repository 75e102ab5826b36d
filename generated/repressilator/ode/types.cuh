// The definitions that model.cu uses to state its differential equations.
#pragma once
#include "network/flags.cuh"
#include "ode/nonsmooth.cuh"
#ifdef CF_LAYOUT_vector
#include "ode/vector/formulas.cuh"
#endif

namespace cf {

enum class Method { Euler, RungeKutta, Rosenbrock, Switching };

// Why the firings of a hybrid program have cut a step short; see hybrid/fire.cuh.
enum class Cut : u32 {
    None,
    Quiet,    // no trigger or switch has changed, so the integration only starts again
    Watched,  // a firing has changed something that a trigger or a switch reads
};

CF_INLINE bool is_finite(double x) { return abs(x) < infinity(); }
CF_INLINE double finite(double x) { return is_finite(x) ? x : 0; }

// Adds up the fluxes of fast reactions, with each addition's rounding error carried along (Knuth's two-sum).
// They nearly cancel and are then multiplied by a large factor, so plain rounding would make or destroy matter.
template <class... Terms> CF_INLINE auto exact_sum(Terms... terms) {
    if constexpr ((IS_RANGE<Terms> || ...)) {
        return (Range(terms) + ...);
    } else {
        double sum = 0, lost = 0;
        const auto add = [&](double term) {
            const double next = sum + term, kept = next - sum;
            lost += (sum - (next - kept)) + (term - kept);
            sum = next;
        };
        (add(terms), ...);
        return sum + lost;
    }
}

// A hash of signs starts as `no_signs` of any number, and `with_sign` adds the sign of `value` to it.
CF_INLINE u32 no_signs(double) { return 0; }
CF_INLINE u32 with_sign(u32 signs, double value) { return 3 * signs + (value < 0); }

// An array as `rates` and `jacobian` take it, to store their results.
CF_INLINE double* as_output(double* array) { return array; }

// 1 / pivot. A GPU's own division has branches for extremely small and large numbers, which pivots do not need.
CF_INLINE double invert(double pivot) {
#ifdef __CUDACC_RTC__
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(pivot));
    const double error = fused(-pivot, guess, 1.0);
    return fused(guess, fused(error, error, error), guess);
#else
    return 1 / pivot;
#endif
}

// One term of a large Jacobian: adds `factor` times a partial derivative to an entry.
struct JacobianTerm {
    double factor;
    u32 entry, partial;
};

// A row of a sparse matrix too large for straight-line code. Its entries left of the diagonal are
// [first, middle) and those right of it [middle, last), counted from the end of the diagonal.
struct SparseRow {
    u32 first, middle, last;
};

}  // namespace cf
