// Checks the common headers against known answers and the C library. Prints each failure.
#include "common/poisson.cuh"
#include "common/random.cuh"
#include "common/range.cuh"

#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

using cf::Range;
using cf::u32;
using cf::u64;

static int failures;
static std::mt19937_64 source(1);

static void expect(bool holds, const char* what, double a = 0, double b = 0) {
    if (!holds && ++failures < 20) std::printf("%s: %.17g %.17g\n", what, a, b);
}

// The test vectors published with Random123.
static void philox_gives_the_known_answers() {
    const u32 cases[3][10] = {
        {0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
        {~0u, ~0u, ~0u, ~0u, ~0u, ~0u, 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
        {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0, 0xd16cfe09, 0x94fdcceb, 0x5001e420,
         0x24126ea1},
    };
    for (const auto& c : cases) {
        cf::Key key;
        for (u32 round = 0; round < cf::PHILOX_ROUNDS; ++round) {
            key.words[round][0] = c[4] + round * 0x9E3779B9u;
            key.words[round][1] = c[5] + round * 0xBB67AE85u;
        }
        const cf::RandomBits bits = cf::philox(key, c[2], c[3], u64(c[1]) << 32 | c[0]);
        expect(bits.first == (u64(c[7]) << 32 | c[6]) && bits.second == (u64(c[9]) << 32 | c[8]), "philox");
    }
}

template <class T> static void draws_are_accurate(double tolerance, int widest_exponent) {
    for (int i = 0; i < 200000; ++i) {
        // Runs of zeros and of ones reach both ends of the interval.
        const u64 some = source() >> i % 64, bits = i == 0 ? 0 : i == 1 ? ~u64(0) : i % 2 ? some : ~some;
        const double u = cf::uniform<T>(bits), wait = cf::exponential<T>(bits);
        expect(u > 0 && u < 1, "uniform", u);
        expect(std::fabs(wait / -std::log(u) - 1) < tolerance, "exponential", u, wait);
        const T x = std::ldexp(1 + cf::uniform<T>(source()), i % (2 * widest_exponent) - widest_exponent);
        expect(std::fabs(double(cf::reciprocal(x)) * x - 1) < tolerance / 2, "reciprocal", x);
    }
}

// Pearson's test in bins a quarter of a deviation wide, with five deviations of room.
static void poisson_draws_have_their_distribution(double mean) {
    constexpr int DRAWS = 1000000, BINS = 40;
    const double sd = std::sqrt(mean), width = std::ceil(sd / 4), lowest = std::fmax(0, std::floor(mean - 5 * sd));
    const auto bin = [&](double count) { return int(std::fmin(BINS - 1, std::fmax(0, (count - lowest) / width))); };
    std::vector<double> expected(BINS), found(BINS);
    if (mean < 1e9) {
        for (u64 whole = u64(std::fmax(0, mean - 8 * sd)); double(whole) < mean + 8 * sd + 20; ++whole) {
            const double k = double(whole);
            const double log_p = double(k * logl(mean) - mean - lgammal(k + 1));
            expect(std::fabs(cf::log_poisson(k, mean) - log_p) < 1e-10, "log_poisson", k, mean);
            expected[bin(k)] += DRAWS * std::exp(log_p);
        }
    } else {
        const auto above = [&](int i) { return std::erfc((lowest + i * width - mean) / sd / std::sqrt(2.0)) / 2; };
        for (int i = 0; i < BINS; ++i) expected[i] = DRAWS * (above(i) - above(i + 1));
    }
    auto next = [] { return cf::RandomBits{source(), source()}; };
    for (int i = 0; i < DRAWS; ++i) ++found[bin(cf::poisson(mean, next))];
    double statistic = 0, terms = 0;
    for (int i = 0; i < BINS; ++i) {
        if (expected[i] < 10) continue;
        statistic += (found[i] - expected[i]) * (found[i] - expected[i]) / expected[i];
        ++terms;
    }
    expect(statistic < terms + 5 * std::sqrt(2 * terms), "poisson", mean, statistic);
}

static double between(double lo, double hi) { return std::uniform_real_distribution<double>(lo, hi)(source); }

// Often a single number, often with whole ends, and from tiny to wide.
static Range some_range() {
    const double lo = source() % 3 ? between(-7, 7) : std::floor(between(-4, 5));
    return source() % 4 ? Range{lo, lo + std::exp(between(-12, 3))} : Range{lo, lo + double(source() % 2)};
}

template <class F> static void bounds_hold(const char* name, F f) {
    for (int i = 0; i < 20000; ++i) {
        const Range a = some_range(), b = some_range(), bound = f(a, b);
        for (int k = 0; k < 8; ++k) {
            const double x = k == 0 ? a.lo : k == 1 ? a.hi : between(a.lo, a.hi);
            const double y = k == 1 ? b.lo : k == 2 ? b.hi : between(b.lo, b.hi);
            const double value = f(x, y), slack = std::isfinite(value) ? 1e-15 * std::fabs(value) : 0;
            const bool inside = bound.lo - slack <= value && value <= bound.hi + slack;
            const bool admits_nan = std::isnan(bound.lo) || (std::isinf(bound.lo) && std::isinf(bound.hi));
            expect(std::isnan(value) ? admits_nan : inside, name, x, y);
        }
    }
}

#define BOUNDS(formula) bounds_hold(#formula, []([[maybe_unused]] auto a, [[maybe_unused]] auto b) { return formula; })

static void ranges_bound_their_functions() {
    BOUNDS(a + b);
    BOUNDS(a - b);
    BOUNDS(a * b);
    BOUNDS(a / b);
    BOUNDS(cf::power(a, b));
    BOUNDS(cf::rem(a, b));
    BOUNDS(cf::min(a, b));
    BOUNDS(cf::max(a, b));
    BOUNDS(cf::abs(a));
    BOUNDS(cf::floor(a));
    BOUNDS(cf::ceil(a));
    BOUNDS(cf::trunc(a));
    BOUNDS(cf::sqrt(a));
    BOUNDS(cf::exp(a));
    BOUNDS(cf::ln(a));
    BOUNDS(cf::log10(a));
    BOUNDS(cf::factorial(a));
    BOUNDS(cf::sin(a));
    BOUNDS(cf::cos(a));
    BOUNDS(cf::tan(a));
    BOUNDS(cf::asin(a));
    BOUNDS(cf::acos(a));
    BOUNDS(cf::atan(a));
    BOUNDS(cf::sinh(a));
    BOUNDS(cf::cosh(a));
    BOUNDS(cf::tanh(a));
    BOUNDS(cf::asinh(a));
    BOUNDS(cf::acosh(a));
    BOUNDS(cf::atanh(a));
    BOUNDS(cf::pick(a < b || a == 2.0, a, -b));
    BOUNDS(cf::number(!(a >= b) && a != 1.0));
}

int main() {
    philox_gives_the_known_answers();
    draws_are_accurate<double>(1e-15, 990);
    draws_are_accurate<float>(6e-7, 118);
    ranges_bound_their_functions();
    for (double mean : {0.01, 0.9, 9.99, 10.0, 17.3, 250.5, 1e6, 1e15}) poisson_draws_have_their_distribution(mean);
    return failures != 0;
}
