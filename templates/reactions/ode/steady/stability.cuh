// Decides whether a steady state is stable.
#pragma once
#include "ode/steady/eigenvalues.cuh"
#include "ode/steady/newton.cuh"

namespace cf::steady {

// What a run has shown of each variable's values.
struct Extent {
    Vector peak;  // the largest magnitude
    bool has_been_negative[greatest(N, 1u)];

    CF_INLINE bool may_be_negative(u32 i) const { return !IS_SPECIES[i] || has_been_negative[i]; }
};

struct Stability {
    double stable;           // 1, 0, or NaN if it cannot be decided
    double growth, modulus;  // see `Spectrum`
    bool sustains_cycles;    // whether an oscillation about the state would not die out
    bool is_isolated;        // false if the state lies on a line or a surface of steady states
};

// An eigenvalue of 0 decides nothing. So this moves the state a little along the direction that a law has removed, lets
// the other directions relax, and sees whether the rates lead back, lead away, or vanish.
CF_INLINE void probe(Newton& newton, const Extent& extent, u32 law, double sign, Stability& stability) {
    constexpr double DISTANCE = 1e-4;  // relative to the variable's size
    constexpr u32 RELAXATIONS = 5;
    Linearisation& linear = newton.linear;
    const u32 moved = linear.dependent[law];
    const double peak = extent.peak[moved] > 0 ? extent.peak[moved] : model::ATOL_SCALES[moved];
    State there = newton.x;
    double* change = newton.change;
    for (u32 i = 0; i != N; ++i) change[i] = 0;
    linear.defects[law] = sign * DISTANCE * (newton.x[moved] != 0 ? abs(newton.x[moved]) : peak);
    for (u32 iteration = 0; iteration <= RELAXATIONS; ++iteration) {
        linear.solve(change);
        linear.defects[law] = 0;
        for (u32 i = 0; i != N; ++i) there[i] += change[i];
        rates_at(there, HORIZON, change);
    }
    bool is_possible = linear.evaluate(there, HORIZON);
    for (u32 i = 0; i != N; ++i) {
        is_possible &= is_finite(change[i]) && (extent.may_be_negative(i) || there[i] >= -newton.abs_tol[i]);
    }
    if (!is_possible) return;
    const double drift = newton.drift(law, change);
    if (drift == 0) stability.is_isolated = false;
    if (drift * sign > 0) stability.stable = 0;
}

// The eigenvalues of the reduced Jacobian. Those too small to be resolved are found as the large ones of its inverse.
// Returns false if the iteration fails.
CF_INLINE bool find_spectrum(Linearisation& linear, double* column, Spectrum& spectrum) {
    for (bool is_inverse = false;; is_inverse = true) {
        linear.reduce();
        if (is_inverse) linear.factorise(0);
        const u32 n = linear.free_count;
        for (u32 c = 0; c != n; ++c) {
            if (is_inverse) {
                for (u32 i = 0; i != N; ++i) column[i] = i == linear.free[c] ? -1 : 0;
                linear.solve(column);
            }
            for (u32 r = 0; r != n; ++r) {
                const u32 i = linear.free[r];
                linear.magnitudes[r][c] = is_inverse ? column[i] : linear.matrix[i][linear.free[c]];
            }
        }
        if (!Eigensolver{linear.magnitudes, n, is_inverse, spectrum}.solve()) return false;
        if (is_inverse || !spectrum.has_unresolved) return true;
    }
}

// For the state that `newton` has polished. Afterwards its `linear` can no longer `solve`.
static CF_COLD Stability find_stability(Newton& newton, const Extent& extent) {
    Linearisation& linear = newton.linear;
    Stability stability{1, 0, 0, false, true};
    for (u32 trial = 2 * linear.lasting_laws; trial != 2 * linear.law_count; ++trial) {
        probe(newton, extent, trial / 2, trial % 2 ? -1 : 1, stability);
    }
    linear.evaluate(newton.x, HORIZON);
    Spectrum spectrum{-infinity(), 0, false, false};
    const bool is_known = find_spectrum(linear, newton.change, spectrum);
    if (spectrum.growth > 0 || spectrum.has_undamped_pair) stability.stable = 0;
    else if (!is_known && stability.stable == 1) stability.stable = not_a_number();
    stability.growth = spectrum.growth;
    stability.modulus = spectrum.modulus;
    stability.sustains_cycles = spectrum.has_undamped_pair || (spectrum.growth > 0 && spectrum.modulus > spectrum.growth);
    return stability;
}

}  // namespace cf::steady
