// What a stochastic run consists of.
#pragma once
#include "network/job.cuh"
#include "ssa/tables.cuh"

namespace cf {

using model::real;

// Why a run has left its fast loop.
enum class Stop : u32 {
    Start,     // the record is free for the next run
    Running,
    Waited,    // the next firing would come after `stop`
    Invalid,   // the total propensity is not a usable number
    Rejected,  // time moved on but nothing fired
    Fired,     // a firing changed a trigger, or left a rate or a count out of range
    Review,    // it is time to see whether leaps would pay
    Idle,      // no run is left for this record
};

// The part of a run that the fast loop keeps in registers.
struct Cursor {
    double time;
    double stop;   // the next row or alarm
    double next;   // when the latest draw would fire
    Range window;  // the times for which the bounds on time-dependent rates hold
    u64 draws;
    u32 number;
    Stop why;
};

// What a run noted when its work last doubled.
struct Growth {
    double time;
    double span;        // of model time that the doubling took
    double ratio;       // of that span to the one before
    double supply;      // the scarcest count that the busiest channel uses up
    u32 accelerations;  // doublings in a row in which the pace rose
};

// A run between launches. All zeros is a free record.
struct Run {
    Fault fault;
    Cursor cursor;
    double flip;         // no trigger changes with time alone before this
    double alarm;        // the first of `agenda.due`, `flip` and the end of the window
    double window_width;
    double marked_time;  // with `marked_draws`, measures the run's pace
    u64 marked_draws;
    u64 unfired;         // draws that fired no reaction
    u64 event_draws;     // of the stream for events and initial values
    u64 growth_check;    // the work at which growth is next measured
    Growth growth;
    Agenda agenda;
    Ticket ticket;
    u32 row;
#ifdef CF_LEAPS
    Leaps<model::COUNTS + 1, model::GROUPS * model::GROUP> leaps;
#endif
    real slots[model::SLOTS];
};

CF_INLINE u32 record_of(const Job& job, const Run& run) { return u32(&run - static_cast<Run*>(job.records)); }

// A run's slots in memory, STRIDE apart where runs are interleaved.
template <u32 STRIDE> struct State {
    real* first;
    CF_INLINE real& operator[](u32 slot) const { return first[slot * STRIDE]; }
};

// Random streams of a run, beside that of Random.
constexpr u32 FIRING_STREAM = 0, THINNING_STREAM = 1, LEAP_STREAM = 3;

#ifdef CF_LEAPS
constexpr bool LEAPS = true;
#else
constexpr bool LEAPS = false;
#endif

// A run that may leap stops before every 256th draw, and stays at that draw while it leaps.
CF_INLINE bool is_review(u64 draws) { return LEAPS && u32(draws) % 256 == 255; }

// Whether a rate changes so little over a window that it can be leapt over. A leap samples it at one
// time only, so the margin is tighter than that for counts.
CF_INLINE bool is_steady(Range rate, double epsilon) { return LEAPS && rate.hi - rate.lo <= epsilon / 4 * rate.lo; }

// Counts stay below this, where `real` still holds every whole number.
constexpr real COUNT_LIMIT = sizeof(real) == 8 ? 0x1p53 : 0x1p24;
// A total propensity above this has overflowed. One below its inverse is as good as 0.
constexpr real PROPENSITY_LIMIT = real(sizeof(real) == 8 ? 1e300 : 1e36);

// Returns false, to be passed up by callers.
CF_INLINE bool fail(Run& run, const Cursor& cursor, FaultKind kind, u32 culprit, double value = 0) {
    run.fault = {kind, culprit, value, cursor.time};
    return false;
}

// Says how to launch `advance`. Each layout defines both.
CF_INLINE Shape shape();

CF_KERNEL(describe, DescribeJob, 1, 1) { *job.description = describe_as(shape(), 0, model::SLOTS); }

}  // namespace cf
