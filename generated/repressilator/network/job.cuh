// The structs that the host and the kernels of every method exchange, mirrored in simulate/ensemble/abi.rs.
//
// A job is a batch of runs: `runs_per_set` runs for each set of input values. A pool of records holds the runs in
// progress, one each. When a run finishes, fails or is cancelled, its record takes the next run. A kernel launch has a
// time limit, after which unfinished runs are suspended in their records until the next launch.
#pragma once
#include "common/tally.cuh"
#include "network/event_queue.cuh"

namespace cf {

// Counters that the kernels update atomically, and that the host reads after each launch.
struct Control {
    u64 taken;             // runs of this batch that have been started or skipped
    u64 finished;
    u64 firings;           // reaction firings in the finished runs
    u64 carries;           // times that `firings` has overflowed
    u64 steps;             // leaps plus exact firings in the finished runs; tau-leaping only
    u64 faults;            // runs that failed
    u64 suspended;         // records that the next launch must continue
    u64 progress;          // summed over the first PROGRESS_SAMPLE suspended runs, in 65536ths of a run
    u64 rounded;           // the highest slot whose initial count some run has rounded, or 0
    u64 oldest;            // the earliest-started suspended run, or 0: ~index in the high word, float time in the low
    u64 rounded_by_event;  // the highest slot whose count an event has rounded, or 0
};
constexpr u32 PROGRESS_SAMPLE = 256;

struct Column {
    u32 source;  // a slot with a count, or `Description::slots` plus the number of an observable
    u32 cell;    // offset of the column's sums within a row, in words
};
// The sources of two columns of a table of steady states, and the most rows that it has for one set.
constexpr u32 RESIDUAL_COLUMN = ~0u, STABLE_COLUMN = ~1u, MAX_STEADY_STATES = 64;

// The fault of the lowest-numbered failed run in a set, or all zeros. Each word holds the complement of the run's
// number in its high half and 32 bits of the `Fault` in its low half, so an atomic maximum on each word keeps the parts
// of one fault together.
struct FirstFault {
    u64 words[sizeof(Fault) / sizeof(u32)];
};

// One execution of a change; see changes.cuh.
struct ScheduledChange {
    double time;
    u32 shape;         // the case of `model::assign_change`
    u32 first_number;  // in `Protocol::numbers`
};

// A record for each run of a batch; see states.cuh.
struct StateTable {
    u64* places;  // [run][2]: where its record begins and ends among the words
    u64* words;
    const u32* slots;
    u64 slot_count;
    u64 capacity, used;  // in words
};

// The data of the options `at`, `state` and `save-state`.
struct Protocol {
    const ScheduledChange* schedule;  // in order, up to an entry at infinity
    const double* numbers;
    const StateTable* start_states;
    StateTable* final_states;
    double start_time;
};

struct Job {
    Control* control;
    void* records;
    PendingEvent* queues;      // `queue_length` for each record
    double* workspace;         // `workspace_length` entries for each record; not cleared between runs
    const u32* waiting;        // the records to resume; if null, records 0 to `waiting_count` - 1 start empty
    u32* suspended;            // filled with the records that the next launch must resume
    const double* times;       // the output time of each row
    const Column* columns;
    const double* inputs;      // [set][input]
    FirstFault* first_faults;  // [set]
    u64* sums;                 // [copy][set][row][word], or null
    double* table;             // [run][row][column], or null
    Key key;
    u64 ticks;                 // the launch's time limit: clock cycles on a GPU, nanoseconds on a CPU
    u64 row_words;             // words of `sums` in one row
    double rtol, atol;
    double step;               // Euler's fixed step size, or 0 for the default
    double epsilon;            // the relative change of a propensity that a leap may cause
    u32 first_run, runs;       // the batch's first run, counted from the start of its first set, and its size
    u32 sets, runs_per_set;
    u32 waiting_count, input_count;
    u32 queue_length, workspace_length;
    u32 rows, column_count;
    u32 copies;                // copies of `sums`, which spread the atomic additions
    u32 unused;
    double max_step;           // the longest step of an adaptive ODE method, or infinity
    u64 max_work;              // a run that needs more steps or firings than this fails; see NO_WORK_LIMIT
    u32 first_stream;          // the random stream of run 0 in the batch's first set
    u32 streams_per_set;       // 0 if all sets use the same streams
    u32* pulse_map;            // PULSE_MAP_CELLS entries, zero when the job starts; see ode/pulse_map.cuh
    const Protocol* protocol;  // null in a job without one
    double end;                // the last finite time of a row, or 0
    // The next two are 0, except in the copies of the job that ode/steady/advance.cuh makes.
    u64 is_clock_held;         // during pre-equilibration
    Fault* held_fault;         // where the fault of a step goes in place of `first_faults`
    double measures_start;     // the time from which measures count
};
constexpr u32 PULSE_MAP_CELLS = 8192;

// `max_work` when the user has given none. Each method then decides which runs could never end.
constexpr u64 NO_WORK_LIMIT = ~u64(0);

// The sizes that the host needs to allocate memory and launch `advance`.
struct Description {
    Shape shape;
    u64 pending_bytes;
    u64 workspace_bytes;  // bytes in one entry of `Job::workspace`
    u64 slots;            // state slots that columns can read directly as counts
};
struct DescribeJob {
    Description* description;
};

// The host aligns memory to 16 bytes. An array of entries that hold wider vectors asks for spare bytes, and starts later.
template <class T> constexpr u64 SPARE_BYTES = alignof(T) > 16 ? alignof(T) : 0;
template <class T> CF_INLINE T* aligned_array(void* memory) {
    return reinterpret_cast<T*>(static_cast<char*>(memory) + (SPARE_BYTES<T> ? -u64(memory) % alignof(T) : 0));
}

// What a method's `describe` kernel stores.
CF_INLINE Description describe_as(Shape shape, u64 workspace_bytes, u64 slots = 0) {
    return {shape, sizeof(PendingEvent) + SPARE_BYTES<PendingEvent>, workspace_bytes, slots};
}

// Identifies the run that a record holds.
struct RunId {
    u32 index;   // the run's index in the batch
    u32 set;     // the set's index in the batch
    u32 number;  // selects the run's random streams; increases with the runs of a set
};

CF_INLINE double end_time(const Job& job) { return job.end; }

// The record that worker number `entry` of this launch works on.
CF_INLINE u32 record_of(const Job& job, u32 entry) { return job.waiting ? job.waiting[entry] : entry; }

CF_INLINE PendingEvent* queue_of(const Job& job, u32 record) {
    return aligned_array<PendingEvent>(job.queues) + u64(record) * job.queue_length;
}

// `entry_bytes` is `Description::workspace_bytes`.
CF_INLINE double* workspace_of(const Job& job, u32 record, u64 entry_bytes) {
    return job.workspace + u64(record) * job.workspace_length * (entry_bytes / sizeof(double));
}

CF_INLINE const double* inputs_of(const Job& job, const RunId& id) {
    return job.inputs + u64(id.set) * job.input_count;
}

// Whether a run with the same or a lower number has failed in this run's set. Runs numbered below a failed run
// continue, so that the fault which a set reports does not depend on timing.
CF_INLINE bool is_cancelled(const Job& job, const RunId& id) {
    return id.number >= ~atomic_load(job.first_faults[id.set].words) >> 32;
}

CF_INLINE bool runs_are_left(const Job& job) { return atomic_load(&job.control->taken) < job.runs; }

// Claims the next run of the batch, skipping cancelled runs. Returns false if none is left.
CF_INLINE bool take_run(const Job& job, RunId& id) {
    for (;;) {
        const u64 taken = atomic_add(&job.control->taken, 1);
        if (taken >= job.runs) return false;
        const u32 index = job.first_run + u32(taken), set = index / job.runs_per_set;
        const u32 run = index - set * job.runs_per_set;
        id = {u32(taken), set, job.first_stream + set * job.streams_per_set + run};
        if (!is_cancelled(job, id)) return true;
        atomic_max(&job.control->taken, u64(set + 1) * job.runs_per_set - job.first_run);
    }
}

CF_INLINE void add_firings(const Job& job, u64 firings) {
    if (atomic_add(&job.control->firings, firings) + firings < firings) atomic_add(&job.control->carries, 1);
}

CF_INLINE void finish_run(const Job& job, u64 firings = 0) {
    if (firings) add_firings(job, firings);
    atomic_add(&job.control->finished, 1);
}

// Records that a run has failed. The caller then frees its record.
static CF_COLD void report_fault(const Job& job, const RunId& id, const Fault& fault) {
    const u64 value = bits_of(fault.value), time = bits_of(fault.time);
    const u32 parts[] = {u32(fault.kind), fault.culprit, u32(value), u32(value >> 32), u32(time), u32(time >> 32)};
    for (u32 i = 0; i < sizeof(Fault) / sizeof(u32); ++i) {
        atomic_max(job.first_faults[id.set].words + i, u64(~id.number) << 32 | parts[i]);
    }
    atomic_add(&job.control->faults, 1);
}

// Adds a record to the list that the next launch resumes. `time` is the model time that its run has reached.
CF_INLINE void list_suspended(const Job& job, u32 record, double time) {
    const u64 index = atomic_add(&job.control->suspended, 1);
    job.suspended[index] = record;
    if (index < PROGRESS_SAMPLE && time > 0) atomic_add(&job.control->progress, u64(time / end_time(job) * 65536));
}

// For a record that holds a run. Also updates `Control::oldest`: the host takes the rows of all earlier runs as final,
// and names a run that holds up the job.
CF_INLINE void list_suspended(const Job& job, u32 record, double time, const RunId& id) {
    list_suspended(job, record, time);
    const u64 entry = u64(~id.index) << 32 | bits_of(float(time));
    if (entry > atomic_load(&job.control->oldest)) atomic_max(&job.control->oldest, entry);
}

// Writes one output row of one run: adds it to the set's sums if there are any, and otherwise stores it in the table.
struct RowWriter {
    u64* sums;
    double* cells;

    CF_INLINE void put(u32 index, Column column, double value) const {
        if (sums) tally_real(sums + column.cell, value);
        else cells[index] = value;
    }
};

CF_INLINE RowWriter row_of(const Job& job, u32 record, const RunId& id, u32 row) {
    if (!job.sums) return {nullptr, job.table + (u64(id.index) * job.rows + row) * job.column_count};
    const u64 copy = record % job.copies;
    return {job.sums + ((copy * job.sets + id.set) * job.rows + row) * job.row_words, nullptr};
}

// The columns that hold values. Their sensitivities, if there are any, lie between them and some `last_columns`.
CF_INLINE u32 value_columns(const Job& job, u32 last_columns = 0) {
    return (job.column_count - last_columns) CF_WITH_TANGENTS(/ (PARAMETERS + 1));
}

// Writes a row for the ODE methods, whose columns all come from `model::observe`. `x` is the state at `time`.
template <class X> CF_INLINE void write_row(const Job& job, u32 record, const RunId& id, u32 row, X x, double time) {
#ifdef CF_IN_LOOPS
    const model::Observed values(x, time);
#else
    const auto& values = x;
#endif
    const RowWriter writer = row_of(job, record, id, row);
    for (u32 i = 0; i < value_columns(job); ++i) {
        const Column column = job.columns[i];
        writer.put(i, column, model::observe(column.source, values, time));
    }
}

}  // namespace cf
