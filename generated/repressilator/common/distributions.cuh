// Draws from the distributions of SBML's `distrib` package. Bad parameters give NaN.
// A lower truncation bound is inclusive. An upper bound is inclusive only for discrete distributions.
#pragma once
#include "common/math.cuh"
#include "common/random.cuh"

namespace cf {

// A run's random stream for events and initial values. `position` refers to a counter in the run's record.
struct Random {
    static constexpr u32 STREAM = 2;
    // A truncated distribution with no quantile function is sampled by rejection, at most this many times.
    static constexpr u32 MAX_ATTEMPTS = 1000000;
    static constexpr double PI = 3.141592653589793;

    const Key& key;
    u32 run;
    u64& position;

    CF_COLD u64 bits() { return philox(key, run, STREAM, position++).first; }
    CF_INLINE double unit() { return cf::uniform<double>(bits()); }

    CF_INLINE double uniform(double lo, double hi) { return lo <= hi ? lo + (hi - lo) * unit() : not_a_number(); }
    CF_INLINE double bernoulli(double p) { return p >= 0 && p <= 1 ? number(unit() < p) : not_a_number(); }

    // Samples between the bounds by inverting the survival function `tail` with bisection, so far tails cost no more.
    template <class Tail> CF_INLINE double invert(Tail tail, double lo, double hi) {
        const double above = tail(lo), below = tail(hi), target = below + (above - below) * unit();
        if (!(above > below)) return lo == hi ? lo : not_a_number();
        for (int i = 0; i < 80; ++i) {
            const double middle = (lo + hi) / 2;
            (tail(middle) > target ? lo : hi) = middle;
        }
        return lo;
    }

    CF_INLINE double normal(double mean, double sd) {
        const double radius = sqrt(-2 * ln(unit()));
        return sd >= 0 ? mean + sd * radius * cos(2 * PI * unit()) : not_a_number();
    }
    CF_INLINE double normal(double mean, double sd, double lo, double hi) {
        if (!(sd > 0)) return sd == 0 && lo <= mean && mean <= hi ? mean : not_a_number();
        // The interval is mirrored if it lies below the mean, because only the upper tail is accurate far out.
        const double sign = hi < mean ? -1 : 1, a = sign * (lo - mean) / sd, b = sign * (hi - mean) / sd;
        const auto tail = [](double z) { return CF_LIBM(erfc)(z / 1.4142135623730951); };
        const double z = invert(tail, max(least(a, b), -40.0), min(greatest(a, b), 40.0));
        return lo <= hi ? mean + sign * sd * z : not_a_number();
    }
    CF_INLINE double lognormal(double mean, double sd) { return exp(normal(mean, sd)); }
    CF_INLINE double lognormal(double mean, double sd, double lo, double hi) {
        return exp(normal(mean, sd, ln(max(lo, 0.0)), ln(hi)));
    }

    CF_INLINE double exponential(double rate, double lo = 0, double hi = infinity()) {
        lo = greatest(lo, 0.0);
        if (!(rate > 0 && lo <= hi)) return not_a_number();
        return lo - CF_LIBM(log1p)(unit() * CF_LIBM(expm1)(-rate * (hi - lo))) / rate;
    }
    CF_INLINE double rayleigh(double scale, double lo = 0, double hi = infinity()) {
        if (!(scale > 0 && hi >= 0)) return not_a_number();
        return sqrt(exponential(0.5 / (scale * scale), lo > 0 ? lo * lo : 0, hi * hi));
    }
    CF_INLINE double cauchy(double centre, double scale, double lo = -infinity(), double hi = infinity()) {
        const double angle = uniform(atan((lo - centre) / scale), atan((hi - centre) / scale));
        return scale > 0 ? centre + scale * tan(angle) : not_a_number();
    }
    CF_INLINE double laplace(double centre, double scale, double lo = -infinity(), double hi = infinity()) {
        if (!(scale > 0 && lo <= hi)) return not_a_number();
        // Each side is an exponential distribution. This is its mass between the centre and the distance `reach`.
        const auto weight = [&](double reach) { return reach > 0 ? -CF_LIBM(expm1)(-reach / scale) : 0.0; };
        const double left = weight(centre - lo), right = weight(hi - centre);
        if (lo >= centre || (hi > centre && unit() * (left + right) < right)) {
            return centre + exponential(1 / scale, lo - centre, hi - centre);
        }
        return centre - exponential(1 / scale, centre - hi, centre - lo);
    }

    // Marsaglia and Tsang, 2000.
    CF_COLD double gamma(double shape, double scale) {
        if (!(shape > 0 && shape < infinity() && scale > 0)) return not_a_number();
        if (shape < 1) {
            scale *= power(unit(), 1 / shape);
            shape += 1;
        }
        const double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
        for (;;) {
            const double z = normal(0, 1), v = power(1 + c * z, 3);
            if (v > 0 && ln(unit()) < z * z / 2 + d * (1 - v + ln(v))) return scale * d * v;
        }
    }
    CF_INLINE double chisquare(double degrees_of_freedom) { return gamma(degrees_of_freedom / 2, 2); }

    // This and `poisson` reduce large cases with a beta or gamma draw (Devroye, 1986, chapter X), which is exact.
    CF_COLD double binomial(double n, double p) {
        if (!(n >= 0 && n < 0x1p53 && n == floor(n) && p >= 0 && p <= 1)) return not_a_number();
        double count = 0;
        while (n > 16) {
            const double rank = floor((n + 1) / 2), left = gamma(rank, 1), cut = left / (left + gamma(n + 1 - rank, 1));
            if (cut < p) {
                count += rank;
                n -= rank;
                p = (p - cut) / (1 - cut);
            } else {
                n = rank - 1;
                p /= cut;
            }
        }
        for (u32 trial = 0; trial < u32(n); ++trial) count += number(unit() < p);
        return count;
    }
    CF_COLD double poisson(double mean) {
        if (!(mean >= 0 && mean < 0x1p52)) return not_a_number();
        double count = 0;
        while (mean > 16) {
            const double arrivals = floor(mean * 7 / 8), last = gamma(arrivals, 1);
            if (last > mean) return count + binomial(arrivals - 1, mean / last);
            count += arrivals;
            mean -= last;
        }
        while ((mean -= exponential(1)) > 0) ++count;
        return count;
    }

    template <class Draw> CF_INLINE double truncated(double lo, double hi, Draw draw) {
        for (u32 attempt = 0; attempt < MAX_ATTEMPTS && lo <= hi; ++attempt) {
            const double value = draw();
            if (!(value < lo || value > hi)) return value;
        }
        return not_a_number();
    }
    CF_INLINE double gamma(double shape, double scale, double lo, double hi) {
        return truncated(lo, hi, [&] { return gamma(shape, scale); });
    }
    CF_INLINE double chisquare(double degrees_of_freedom, double lo, double hi) {
        return gamma(degrees_of_freedom / 2, 2, lo, hi);
    }
    CF_INLINE double binomial(double n, double p, double lo, double hi) {
        return truncated(lo, hi, [&] { return binomial(n, p); });
    }
    CF_INLINE double poisson(double mean, double lo, double hi) {
        return truncated(lo, hi, [&] { return poisson(mean); });
    }
};

}  // namespace cf
