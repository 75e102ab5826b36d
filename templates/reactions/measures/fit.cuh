// A formula's course over a span of time, as a quartic in the fraction f of that span.
#pragma once
#include "measures/totals.cuh"

namespace cf::measures {

// The terms are those of the solver's dense output: start + f (d0 + (1 - f) (d1 + f (d2 + (1 - f) d3))).
template <class Real> struct Fit {
    Real start, d[4];

    CF_INLINE Real mean() const {
        return fused(0.5, d[0], fused(1.0 / 6, d[1], fused(1.0 / 12, d[2], fused(1.0 / 30, d[3], start))));
    }

    // The Bernstein coefficient number i, from 1 to 4, less `start`. The quartic lies between its coefficients.
    CF_INLINE Real rise(u32 i) const {
        if (i == 1) return 0.25 * (d[0] + d[1]);
        if (i == 2) return fused(0.5, d[0], fused(1.0 / 3, d[1], 1.0 / 6 * (d[2] + d[3])));
        return i == 3 ? fused(0.75, d[0], 0.25 * (d[1] + d[2])) : d[0];
    }

    // The same coefficient, times `side`.
    CF_INLINE Real on_side(Real side, u32 i) const { return fused(side, rise(i), side * start); }

    // Whether the quartic surely has the sign `side` throughout, which is 1 or -1.
    CF_INLINE auto stays_on(Real side) const {
        return all_of(side * start > 0, on_side(side, 1) > 0, on_side(side, 2) > 0, on_side(side, 3) > 0, on_side(side, 4) > 0);
    }

    // A quicker test of the same, which fails near 0. The factors of d1 to d3 are at most 1/4.
    CF_INLINE auto stays_far_on(Real side) const {
        const Real bulge = 0.25 * (abs(d[1]) + abs(d[2]) + abs(d[3]));
        return all_of(side * start > bulge, side * (start + d[0]) > bulge);
    }

    CF_INLINE auto is_zero() const { return all_of(start == 0, d[0] == 0, d[1] == 0, d[2] == 0, d[3] == 0); }

    // Whether the quartic surely goes from `side` to the other, and crosses 0 only once. Its coefficients then do so too.
    CF_INLINE bool crosses_once(double side) const {
        const bool second = on_side(side, 1) > 0, third = on_side(side, 2) > 0, fourth = on_side(side, 3) > 0;
        return all_of(side * start > 0, second >= third, third >= fourth, on_side(side, 4) < 0);
    }

    // Whether the quartic may pass both the extreme so far and its own end, by more than rounding.
    template <int SIGN> CF_INLINE auto may_pass(Real extreme) const {
        constexpr double ROUNDING = 0x1p-46, S = SIGN;
        const Real bar = fused(ROUNDING, abs(start), greatest(S * (extreme - start), S * d[0]));
        return any_of(S * rise(1) > bar, S * rise(2) > bar, S * rise(3) > bar);
    }

    // Whether the quartic rises and then falls, or with SIGN -1 the reverse, and turns only once.
    template <int SIGN> CF_INLINE auto has_one_peak() const {
        constexpr double S = SIGN;
        const Real a = S * rise(1), b = S * rise(2), c = S * rise(3);
        return all_of(a > 0, c > S * d[0], any_of(b >= a, c <= b));
    }

    CF_INLINE Real value(Real f) const { return fused(f, fused(1 - f, fused(f, fused(1 - f, d[3], d[2]), d[1]), d[0]), start); }
    CF_INLINE Real slope(Real f) const {
        return fused(f, fused(f, fused(f, 4 * d[3], -3 * (d[2] + 2 * d[3])), 2 * (d[2] + d[3] - d[1])), d[0] + d[1]);
    }
    CF_INLINE Real bend(Real f) const {
        return fused(f, fused(f, 12 * d[3], -6 * (d[2] + 2 * d[3])), 2 * (d[2] + d[3] - d[1]));
    }
};

// The turning point between the fractions `lo` and `hi`, whose slopes have opposite signs. Newton's method finds it, and
// bisection takes over where that would leave the interval.
CF_INLINE double turning_point(const Fit<double>& fit, double lo, double hi) {
    constexpr double LAST_CORRECTION = 1e-5;  // the error after it is about its square
    constexpr u32 MAX_ITERATIONS = 40;
    const double first_slope = fit.slope(lo);
    double f = lo + (hi - lo) * (first_slope / (first_slope - fit.slope(hi)));
    for (u32 iteration = 0; iteration != MAX_ITERATIONS; ++iteration) {
        const double slope = fit.slope(f), correction = slope / fit.bend(f), next = f - correction;
        if ((slope > 0) == (first_slope > 0)) lo = f;
        else hi = f;
        const bool is_inside = next >= lo && next <= hi;
        f = is_inside ? next : (lo + hi) / 2;
        if (is_inside && abs(correction) < LAST_CORRECTION) break;
    }
    return f;
}

// The fractions at which a quartic turns, in order.
struct TurningPoints {
    double at[3];
    u32 count;
};

[[maybe_unused]] static CF_COLD TurningPoints turning_points(Fit<double> fit) {
    // The slope is monotonic between the roots of `bend`, a f^2 + b f + c. A root that is NaN does not exist.
    const double a = 12 * fit.d[3], b = -6 * (fit.d[2] + 2 * fit.d[3]), c = fit.bend(0);
    const double root = sqrt(b * b - 4 * a * c), q = -(b + (b < 0 ? -root : root)) / 2;
    const double edges[3] = {min(q / a, c / q), max(q / a, c / q), 1};
    TurningPoints found{};
    double lo = 0;
    for (const double hi : edges) {
        if (!(hi > lo && hi <= 1)) continue;
        if ((fit.slope(lo) > 0) != (fit.slope(hi) > 0)) found.at[found.count++] = turning_point(fit, lo, hi);
        lo = hi;
    }
    return found;
}

// The quartic through a formula's values at the five points of Lobatto's rule, whose mean is then exact to degree 7.
template <class Real> struct Sampled : Fit<Real> {
    Real middle, end;

    template <class ValueAt> CF_INLINE void sample(ValueAt value_at) {
        constexpr double NODE = 0.17267316464601143, SPREAD = 1.5275252316519468;  // (1 - sqrt(3/7)) / 2, and sqrt(7/3)
        const Real start = this->start = value_at(0.0), change = this->d[0] = (end = value_at(1.0)) - start;
        const Real early = 7 * fused(-NODE, change, value_at(NODE) - start);
        const Real late = 7 * fused(NODE - 1, change, value_at(1 - NODE) - start);
        const Real centre = 4 * fused(-0.5, change, (middle = value_at(0.5)) - start);
        this->d[2] = SPREAD * (late - early);
        this->d[3] = 28.0 / 3 * fused(-0.5, early + late, centre);
        this->d[1] = fused(-0.25, this->d[3], fused(-0.5, this->d[2], centre));
    }

    // How far the quartic is from the formula, at a further point.
    template <class ValueAt> CF_INLINE Real error(ValueAt value_at) const {
        constexpr double F = 0.3183098861837907;  // near the largest error, and unrelated to any round period
        const Real* d = this->d;
        const Real rise = F * fused(1 - F, fused(F, fused(1 - F, d[3], d[2]), d[1]), d[0]);
        return abs(value_at(F) - this->start - rise);
    }

    CF_INLINE Real size() const { return greatest(greatest(abs(this->start), abs(middle)), abs(end)); }
};

constexpr double FIT_RTOLS = 16;

// The error that a fit may have, if its formula has this size. Areas come out much better, and extremes and crossings are
// taken from the formula itself. No error counts that is small beside all the totals that it could change.
template <class Real> CF_INLINE Real tolerance(const Job& job, const TotalsOf<Real>& totals, const Track& track, Real size) {
    Real smallest = Real{} + infinity();
    if (track.max != UNUSED) smallest = least(smallest, abs(totals[track.max]));
    if (track.min != UNUSED) smallest = least(smallest, abs(totals[track.min]));
    if (track.auc != UNUSED) smallest = least(smallest, abs(totals[track.auc]) * (1 / end_time(job)));
    return FIT_RTOLS * job.rtol * greatest(size, smallest < infinity() ? smallest : Real{});
}

// No step resolves a formula's own dependence on time, so one fit covers no more than this.
CF_INLINE double longest_fit(const Job& job) {
    constexpr double MIN_FITS = 128;
    return HAS_TIMED_CURVES ? least(end_time(job) / MIN_FITS, job.max_step) : infinity();
}

}  // namespace cf::measures
