// Newton's method for a steady state, in the conservation class of a given state.
#pragma once
#include "ode/methods.cuh"
#include "ode/steady/reduced.cuh"

namespace cf::steady {

// Stands in for an infinite time. No run is followed beyond it.
constexpr double HORIZON = 1e20;

static CF_COLD void rates_at(const State& x, double time, double* rate) { model::rates(x, time, rate); }

struct Newton {
    Linearisation linear;
    State x;        // the iterate
    Vector rate;    // at `x`
    Vector change;  // the next correction of `x`
    Vector anchor;  // a state with the totals that the conservation laws must have
    Vector abs_tol;
    double rtol;

    CF_INLINE double tolerance(u32 i) const { return rtol * abs(x[i]) + abs_tol[i]; }

    // Sets `rate` and `change`. With a `shift`, the change is that of an implicit Euler step of size 1 / shift. Returns
    // false if it is not finite.
    CF_COLD bool find_change(double shift = 0) {
        rates_at(x, HORIZON, rate);
        if (!linear.linearise(x, HORIZON, abs_tol, shift)) return false;
        for (u32 law = model::ALGEBRAIC; law != linear.lasting_laws; ++law) {
            for (u32 j = 0; j != N; ++j) linear.defects[law] += linear.laws[law][j] * (anchor[j] - x[j]);
        }
        for (u32 i = 0; i != N; ++i) change[i] = rate[i];
        linear.solve(change);
        double sum = 0;
        for (u32 i = 0; i != N; ++i) sum += abs(rate[i]) + abs(change[i]), linear.defects[i] = 0;
        return is_finite(sum);
    }

    // After `find_change`, iterates until rounding ends the progress. Returns whether `x` is then a steady state, at which
    // `rate` and `linear` are evaluated.
    CF_COLD bool polish() {
        constexpr u32 MAX_ITERATIONS = 200;  // at a multiple root the convergence is only linear
        constexpr double CONTRACTION = 0.9, LAST_BITS = 0x1p-51;
        Vector weights;
        for (u32 i = 0; i != N; ++i) weights[i] = 1 / tolerance(i);
        double previous = infinity();
        for (u32 iteration = 0; iteration != MAX_ITERATIONS; ++iteration) {
            double size = 0;
            bool is_exact = true, is_within_tolerance = true, is_rounding = true;
            for (u32 i = 0; i != N; ++i) {
                size = greatest(size, abs(change[i]) * weights[i]);
                is_exact &= abs(change[i]) <= LAST_BITS * (abs(x[i]) + abs_tol[i]);
                is_within_tolerance &= abs(change[i]) <= tolerance(i);
                is_rounding &= abs(rate[i]) <= CANCELLATION * linear.flux[i];
            }
            if ((is_exact && iteration > 0) || (iteration > 1 && size > CONTRACTION * previous)) {
                return (is_within_tolerance || (is_rounding && !model::HAS_FAST_REACTIONS)) && !any_law_drifts();
            }
            previous = size;
            for (u32 i = 0; i != N; ++i) x[i] = x[i] >= 0 ? greatest(x[i] + change[i], 0.0) : x[i] + change[i];
            round_to_zero();
            if (!find_change()) return false;
        }
        return false;
    }

    // The rate at which a law's total changes under the rates `rates`, or 0 if rounding explains that or it could never
    // matter. `linear.flux` must belong to the same state.
    CF_COLD double drift(u32 law, const double* rates) const {
        // The laws of steady.cuh are checked only against hand edits. Fast reactions are summed without rounding errors.
        constexpr double LOOSE = 1e-6, FAST_SHARE = 1e-9;
        const double share =
            law < FIRST_FOUND_LAW ? LOOSE : CANCELLATION / 2 * (model::HAS_FAST_REACTIONS ? FAST_SHARE : 1);
        double sum = 0, noise = tolerance(linear.dependent[law]) / HORIZON;
        for (u32 j = 0; j != N; ++j) {
            sum += linear.laws[law][j] * rates[j];
            noise += abs(linear.laws[law][j]) * (share * linear.flux[j] + 1e-10 * abs(rates[j]));
        }
        return abs(sum) <= noise ? 0 : sum;
    }

    // The largest rate of change at `x`.
    CF_INLINE double residual() const {
        double largest = 0;
        for (u32 i = 0; i != N; ++i) largest = greatest(largest, abs(rate[i]));
        return largest;
    }

  private:
    // Newton's method has left out one equation for each law, so those are checked here.
    CF_INLINE bool any_law_drifts() const {
        bool drifts = false;
        for (u32 law = model::ALGEBRAIC; law != linear.law_count; ++law) drifts |= drift(law, rate) != 0;
        return drifts;
    }

    // Sets to 0 the variables that are within their absolute tolerance of it, and that would stay there.
    CF_INLINE void round_to_zero() {
        double* before = change;
        bool any_rounded = false;
        for (u32 i = 0; i != N; ++i) {
            before[i] = x[i];
            if (abs(x[i]) <= abs_tol[i]) x[i] = 0;
            any_rounded |= x[i] != before[i];
        }
        for (bool any_restored = any_rounded; any_restored;) {
            rates_at(x, HORIZON, rate);
            bool are_finite = true;
            for (u32 i = 0; i != N; ++i) are_finite &= is_finite(rate[i]);
            any_restored = false;
            for (u32 i = 0; i != N; ++i) {
                if (x[i] != before[i] && !(are_finite && rate[i] == 0)) x[i] = before[i], any_restored = true;
            }
        }
    }
};

}  // namespace cf::steady
