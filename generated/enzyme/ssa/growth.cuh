// Tells whether a run fires so fast, or ever faster, that it would never end.
#pragma once
#include "common/math.cuh"

namespace cf {

// From this much work on, growth is measured each time that the work doubles.
constexpr u64 FIRST_GROWTH_CHECK = 1 << 22;
// An explosive run is one that would pass this much work, about 10^12, before its end.
constexpr u64 EXPLOSIVE_WORK = u64(1) << 40;

// Measurements from the last time that a run's work doubled.
struct Growth {
    double time;
    double span;            // the model time that the doubling took
    double ratio;           // that span divided by the previous one
    double scarcest_count;  // the smallest count that the channel with the largest propensity consumes
    u32 accelerations;      // doublings in a row in which the firing rate rose
};

// Records that the work has doubled to `work`, and returns whether the run is explosive. At a steady firing rate each
// doubling takes twice as much model time as the one before. In exponential growth it takes the same time. More work is
// allowed if the growth `may_be_ended` by an event or by time.
CF_INLINE bool is_explosive(Growth& growth, u64 work, double time, double end, double scarcest_count,
                            bool may_be_ended) {
    constexpr double STEADY_RATIO = 1.9;  // a lower ratio of spans means that the firing rate is rising
    constexpr double RATIO_NOISE = 1e-3;  // a larger rise of the ratio means that growth is levelling off
    constexpr u32 SUSTAINED = 4;          // doublings in a row in which the firing rate must rise
    const u64 min_explosive_work = may_be_ended ? 1 << 30 : 1 << 28;
    const Growth before = growth;
    const double span = time - before.time, ratio = before.span > 0 ? span / before.span : infinity();
    growth = {time, span, ratio, scarcest_count, ratio < STEADY_RATIO ? before.accelerations + 1 : 0};
    const bool is_levelling_off = ratio > before.ratio + RATIO_NOISE || scarcest_count < before.scarcest_count;
    if (work < min_explosive_work || growth.accelerations < SUSTAINED || is_levelling_off) return false;
    for (double next_span = span; work < EXPLOSIVE_WORK; work *= 2) {
        next_span *= greatest(ratio, before.ratio);
        time += next_span;
    }
    return time < end;
}

// Whether a run whose latest `draws` took the model time `elapsed` would need over 2^64 draws to last until `end`.
CF_INLINE bool is_too_fast(double draws, double elapsed, double end) { return elapsed < end * (draws * 0x1p-64); }

}  // namespace cf
