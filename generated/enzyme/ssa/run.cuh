// The state of one stochastic run.
#pragma once
#include "network/changes.cuh"
#include "network/states.cuh"
#include "ssa/growth.cuh"
#include "ssa/streams.cuh"
#include "ssa/tables.cuh"
#include "ssa/team.cuh"

namespace cf {

using model::real;
using model::SLOTS;

// Whether a run is in its fast loop of firings, and if not, why it has left.
enum class Status : u32 {
    Start,        // the record is free for the next run
    Running,
    ReachedStop,  // the next firing would come at or after `Cursor::stop`
    Invalid,      // the total propensity is NaN or has overflowed
    Rejected,     // time advanced, but the draw fired no reaction
    Fired,        // a firing changed a trigger, or left a rate or a count out of range
    LeapCheck,    // it is time to check whether tau-leaping would be faster
    Idle,         // no run is left for this record
};

// The part of a run that the fast loop keeps in registers.
struct Cursor {
    double time;
    double stop;   // the fast loop ends at this time: the next row or `Run::interrupt_time`
    double next;   // the firing time that the latest draw gave
    Range window;  // the times for which the bounds on time-dependent propensities hold
    u64 draws;     // the position in the random stream for firings
    u32 number;    // a copy of `RunId::number`
    Status status;
#ifdef CF_MEASURES
    measures::Totals totals{};
    double measured_time = 0;  // the totals cover the time up to here
#endif
};

// The record that holds a run between launches. A record of all zeros is free.
struct Run {
    Fault fault;
    Cursor cursor;
    double trigger_time;        // no trigger changes with time alone before this
    double interrupt_time;      // the earliest of the next event, `trigger_time` and the end of the window
    double window_width;
    double time_at_pace_check;  // see check_pace
    u64 draws_at_pace_check;
    u64 unfired;                // draws that fired no reaction
    u64 event_draws;            // the position in the random stream for events and initial values
    u64 growth_check;           // the work at which growth is next measured
    Growth growth;
    EventQueue events;
    RunId id;
    u32 row;
#ifdef CF_REJECTION
    model::Bounds bounds;
#endif
#ifdef CF_LEAPS
    model::Leaps leaps;
#endif
    real slots[model::SLOTS];
};

CF_INLINE u32 record_of(const Job& job, const Run& run) { return u32(&run - static_cast<Run*>(job.records)); }

// A run's slots in memory, STRIDE apart where runs are interleaved.
template <u32 STRIDE> struct State {
    real* first;
    CF_INLINE real& operator[](u32 slot) const { return first[slot * STRIDE]; }
};

#ifdef CF_LEAPS
constexpr bool LEAPS = true;
#else
constexpr bool LEAPS = false;
#endif

// Under tau-leaping, a run stops once in this many draws to try leaps. Its draw counter stays put while it leaps.
#if defined(CF_REJECTION) && defined(CF_LEAPS)
using model::DRAWS_PER_LEAP_CHECK;
#else
constexpr u32 DRAWS_PER_LEAP_CHECK = 256;
#endif
CF_INLINE bool is_leap_check(u64 draws) {
    return LEAPS && u32(draws) % DRAWS_PER_LEAP_CHECK == DRAWS_PER_LEAP_CHECK - 1;
}

// Whether a time-dependent propensity changes little enough over a window for a leap to include it.
CF_INLINE bool is_steady(Range rate, double epsilon) {
    constexpr double EPSILON_DIVISOR = 4;  // tighter than for counts, because a leap samples the time so sparsely
    return LEAPS && rate.hi - rate.lo <= epsilon / EPSILON_DIVISOR * rate.lo;
}

// Counts stay below this, where `real` still holds every whole number.
constexpr real COUNT_LIMIT = sizeof(real) == 8 ? 0x1p53 : 0x1p24;
// A total propensity above this counts as overflow. A total below its reciprocal counts as 0.
constexpr real PROPENSITY_LIMIT = real(sizeof(real) == 8 ? 1e300 : 1e36);

// The high 32 bits of a count. Compared as unsigned numbers, negative counts are above the limit too, so one test finds
// both faults.
CF_INLINE u32 high_bits(real count) { return u32(bits_of(count) >> (8 * sizeof(real) - 32)); }
CF_INLINE bool in_range(u32 count_magnitude) { return count_magnitude < high_bits(COUNT_LIMIT); }

// Sets the run's fault. Returns false, for callers to pass up.
CF_INLINE bool fail(Run& run, const Cursor& cursor, FaultKind kind, u32 culprit, double value = 0) {
    run.fault = {kind, culprit, value, cursor.time};
    return false;
}

// The launch configuration of `advance`. Each layout defines this function and that kernel.
CF_INLINE Shape shape();

CF_KERNEL(describe, DescribeJob, 1, 1) { *job.description = describe_as(shape(), 0, model::SLOTS); }

}  // namespace cf
