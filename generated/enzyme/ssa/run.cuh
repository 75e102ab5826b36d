// What the host and the kernels exchange, and what a run consists of.
// The host's side of these structs is in simulate/ssa/abi.rs.
#pragma once
#include "network/agenda.cuh"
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
    Agenda agenda;
    u32 row;
    real slots[model::SLOTS];
};

struct Control {
    u64 taken;     // runs of this batch that have been started
    u64 finished;
    u64 firings;   // of the finished runs
    u64 failure;   // ~(run << 32 | record) of the lowest run that failed, or 0
    u64 parked;    // records that the next launch must continue
    u64 progress;  // the first PROGRESS_SAMPLE of those, in 65536ths of a run
};
constexpr u32 PROGRESS_SAMPLE = 256;

struct Column {
    u32 source;  // a slot with a count, or SLOTS plus the number of an observable
    u32 cell;    // where its sums start within a row
};

struct Job {
    Control* control;
    Run* records;
    Pending* queues;      // `queue_length` for each record
    const u32* waiting;   // the records to continue, or null for the first `waiting_count`
    u32* parked;
    const double* times;  // of the rows
    const Column* columns;
    const double* inputs;
    u64* sums;            // [copy][row][word], or null
    double* table;        // [run][row][column], or null
    Key key;
    u64 ticks;            // how long the launch may last
    u64 row_words;
    u32 first_run, runs;
    u32 waiting_count, queue_length;
    u32 rows, column_count;
    u32 copies;           // of the sums, to spread the traffic
    u32 unused;
};

// A run's slots in memory, STRIDE apart where runs are interleaved.
template <u32 STRIDE> struct State {
    real* first;
    CF_INLINE real& operator[](u32 slot) const { return first[slot * STRIDE]; }
};

// Random streams of a run, beside that of Random.
constexpr u32 FIRING_STREAM = 0, THINNING_STREAM = 1;

// Counts stay below this, where `real` still holds every whole number.
constexpr real COUNT_LIMIT = sizeof(real) == 8 ? 0x1p53 : 0x1p24;
// A total propensity above this has overflowed. One below its inverse is as good as 0.
constexpr real PROPENSITY_LIMIT = real(sizeof(real) == 8 ? 1e300 : 1e36);

// Returns false, to be passed up by callers.
CF_INLINE bool fail(Run& run, const Cursor& cursor, FaultKind kind, u32 culprit, double value = 0) {
    run.fault = {kind, culprit, value, cursor.time};
    return false;
}

CF_INLINE double end_time(const Job& job) { return job.times[job.rows - 1]; }

// Says how to launch `advance`. Each layout defines both.
CF_INLINE Shape shape();

struct Description {
    Shape shape;
    u64 pending_bytes, slots;
};
struct DescribeJob {
    Description* description;
};

CF_KERNEL(describe, DescribeJob, 1, 1) { *job.description = {shape(), sizeof(Pending), model::SLOTS}; }

}  // namespace cf
