// What the host and the kernels of every method exchange.
// The host's side of these structs is in simulate/ensemble/abi.rs.
//
// A job is a batch of runs, `runs_a_set` for each set of inputs, and a pool of records. A record
// holds one run. When that ends, fails or is cancelled, the record takes the next.
#pragma once
#include "common/tally.cuh"
#include "network/agenda.cuh"

namespace cf {

struct Control {
    u64 taken;     // runs of this batch that have been started or passed over
    u64 finished;
    u64 firings;   // of the finished runs
    u64 carries;   // times that `firings` has passed 2^64
    u64 steps;     // leaps and exact firings of the finished runs, where a method leaps
    u64 faults;    // runs that failed
    u64 parked;    // records that the next launch must continue
    u64 progress;  // the first PROGRESS_SAMPLE of those, in 65536ths of a run
    u64 rounded;   // the last slot whose initial count some run has rounded, or 0
    u64 oldest;    // the parked run that started first, or 0: the complement of its place, above its time as a float
    u64 rounded_by_event;  // the last slot whose count an event has rounded, or 0
};
constexpr u32 PROGRESS_SAMPLE = 256;

struct Column {
    u32 source;  // a slot with a count, or `Description::slots` plus the number of an observable
    u32 cell;    // where its sums start within a row
};

// The fault of a set's lowest failed run, or all zeros. Each word holds 32 bits of the fault below
// the complement of the run's number, so the maxima of the words are the parts of one fault.
struct Verdict {
    u64 words[sizeof(Fault) / sizeof(u32)];
};

struct Job {
    Control* control;
    void* records;
    Pending* queues;       // `queue_length` for each record
    double* workspace;     // `workspace_length` entries for each record; left as the last run left it
    const u32* waiting;    // the records to continue, or null for the first `waiting_count`, all free
    u32* parked;
    const double* times;   // of the rows
    const Column* columns;
    const double* inputs;  // [set][input]
    Verdict* verdicts;     // [set]
    u64* sums;             // [copy][set][row][word], or null
    double* table;         // [run][row][column], or null
    Key key;
    u64 ticks;             // how long the launch may last
    u64 row_words;
    double rtol, atol;
    double step;           // fixed, or 0 if none is given
    double epsilon;        // how much a leap may change a propensity
    u32 first_run, runs;   // the number of the batch's first run, and how many it has in all
    u32 sets, runs_a_set;
    u32 waiting_count, input_count;
    u32 queue_length, workspace_length;
    u32 rows, column_count;
    u32 copies;            // of the sums, to spread the traffic
    u32 unused;
    double max_step;       // the longest step of an adaptive ODE method, or infinity
    u64 max_work;          // a run that needs more steps or firings than this fails; see NO_WORK_LIMIT
    u32 first_stream;      // of run 0 of the batch's first set
    u32 streams_a_set;     // 0 if all sets use the same streams
};

// `max_work` when the user has given none. Each method then decides which runs could never end.
constexpr u64 NO_WORK_LIMIT = ~u64(0);

struct Description {
    Shape shape;
    u64 pending_bytes;
    u64 workspace_bytes;  // of one entry
    u64 slots;            // that columns can read as counts
};
struct DescribeJob {
    Description* description;
};

// What a method's `describe` kernel stores.
CF_INLINE Description describe_as(Shape shape, u64 workspace_bytes, u64 slots = 0) {
    return {shape, sizeof(Pending), workspace_bytes, slots};
}

// Which run a record holds.
struct Ticket {
    u32 place;   // in the batch
    u32 set;     // in the batch
    u32 number;  // with the seed it gives the random streams; it rises with the runs of a set
};

CF_INLINE double end_time(const Job& job) { return job.times[job.rows - 1]; }

// The record that a launch's entry-th worker takes up.
CF_INLINE u32 record_of(const Job& job, u32 entry) { return job.waiting ? job.waiting[entry] : entry; }

CF_INLINE Pending* queue_of(const Job& job, u32 record) { return job.queues + u64(record) * job.queue_length; }

// `entry_bytes` is `Description::workspace_bytes`.
CF_INLINE double* workspace_of(const Job& job, u32 record, u64 entry_bytes) {
    return job.workspace + u64(record) * job.workspace_length * (entry_bytes / sizeof(double));
}

CF_INLINE const double* inputs_of(const Job& job, const Ticket& ticket) {
    return job.inputs + u64(ticket.set) * job.input_count;
}

// Runs below a failed one go on, so that the fault which a set reports does not depend on timing.
CF_INLINE bool is_cancelled(const Job& job, const Ticket& ticket) {
    return ticket.number >= ~atomic_load(job.verdicts[ticket.set].words) >> 32;
}

CF_INLINE bool runs_are_left(const Job& job) { return atomic_load(&job.control->taken) < job.runs; }

// False if no run is left. The rest of a set that has failed is passed over.
CF_INLINE bool take_run(const Job& job, Ticket& ticket) {
    for (;;) {
        const u64 taken = atomic_add(&job.control->taken, 1);
        if (taken >= job.runs) return false;
        const u32 index = job.first_run + u32(taken), set = index / job.runs_a_set;
        const u32 run = index - set * job.runs_a_set;
        ticket = {u32(taken), set, job.first_stream + set * job.streams_a_set + run};
        if (!is_cancelled(job, ticket)) return true;
        atomic_max(&job.control->taken, u64(set + 1) * job.runs_a_set - job.first_run);
    }
}

CF_INLINE void add_firings(const Job& job, u64 firings) {
    if (atomic_add(&job.control->firings, firings) + firings < firings) atomic_add(&job.control->carries, 1);
}

CF_INLINE void finish_run(const Job& job, u64 firings = 0) {
    if (firings) add_firings(job, firings);
    atomic_add(&job.control->finished, 1);
}

// Ends a run. Its record is then free for the next.
static CF_COLD void report_fault(const Job& job, const Ticket& ticket, const Fault& fault) {
    const u64 value = bits_of(fault.value), time = bits_of(fault.time);
    const u32 parts[] = {u32(fault.kind), fault.culprit, u32(value), u32(value >> 32), u32(time), u32(time >> 32)};
    for (u32 i = 0; i < sizeof(Fault) / sizeof(u32); ++i) {
        atomic_max(job.verdicts[ticket.set].words + i, u64(~ticket.number) << 32 | parts[i]);
    }
    atomic_add(&job.control->faults, 1);
}

// Lists a record for the next launch. `time` is how far its run has come.
CF_INLINE void list_parked(const Job& job, u32 record, double time) {
    const u64 place = atomic_add(&job.control->parked, 1);
    job.parked[place] = record;
    if (place < PROGRESS_SAMPLE && time > 0) atomic_add(&job.control->progress, u64(time / end_time(job) * 65536));
}

// The same, and lets the host name the run if it keeps the job waiting.
CF_INLINE void list_parked(const Job& job, u32 record, double time, const Ticket& ticket) {
    list_parked(job, record, time);
    const u64 entry = u64(~ticket.place) << 32 | bits_of(float(time));
    if (entry > atomic_load(&job.control->oldest)) atomic_max(&job.control->oldest, entry);
}

// Where one row of one run goes: into its set's sums, or else into the table.
struct Row {
    u64* sums;
    double* cells;

    CF_INLINE void put(u32 place, Column column, double value) const {
        if (sums) tally_real(sums + column.cell, value);
        else cells[place] = value;
    }
};

CF_INLINE Row row_of(const Job& job, u32 record, const Ticket& ticket, u32 row) {
    if (!job.sums) return {nullptr, job.table + (u64(ticket.place) * job.rows + row) * job.column_count};
    const u64 copy = record % job.copies;
    return {job.sums + ((copy * job.sets + ticket.set) * job.rows + row) * job.row_words, nullptr};
}

// For a method with no counts. `x` is the state at the row's time.
template <class X> CF_INLINE void write_row(const Job& job, u32 record, const Ticket& ticket, u32 row, X x) {
    const Row place = row_of(job, record, ticket, row);
    for (u32 i = 0; i < job.column_count; ++i) {
        const Column column = job.columns[i];
        place.put(i, column, model::observe(column.source, x, job.times[row]));
    }
}

}  // namespace cf
