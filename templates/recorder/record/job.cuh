// The recorder works on the samples that a model's own kernels leave on the device: the value of each selector, in
// each run of a batch, at each step of a window. The host's side of this file is simulate/recorder/abi.rs.
#pragma once
#include "common/math.cuh"
#include "common/random.cuh"

namespace cf {

constexpr u32 THREADS = 128;

// A selector is the sum of some cells. If `starts` is null, each selector is the cell of its own number.
struct Samples {
    u64* words;
    const u32* starts;  // [selector]: the index of its first entry in `cells`
    const u32* cells;
    u64 run_stride, row_stride, cell_stride;
};

// From NOT_FINITE on, a change has failed.
enum Cause : u32 { GOING, HALTED, STOPPED, NOT_FINITE, NOT_A_COUNT, RAISES_SEVERAL };

struct Ending {
    u64 step;
    double value;  // what a failed change would have assigned
    u32 cause, change;
    u32 window, row;  // where the samples of that step are
};

struct Counters {
    u64 ended;     // the runs of the batch that have ended
    u64 overflow;  // whether the sum of a selector has overflowed
};

// A selector or a formula. A real one is kept as the bits of a double, and any other as a count.
struct Column {
    u32 first_word;  // of its sums, within a row of statistics
    u32 index, is_formula, is_real;
};

enum Target : u32 { COUNT, REAL, PARAMETER };

struct Reduced;

struct AgentList {
    const u8* buffer;
    u64 count;
};

struct Job {
    Key key;
    Samples samples;
    const u64* steps;     // [row of the window]
    const u64* reported;  // the rows of the window that the table has
    const double* numbers;
    const Column* columns;
    double* parameters;  // [run][parameter]
    Ending* endings;     // [run]
    Counters* counters;
    Reduced* reduced;  // [run][reduction]
    u64* out;          // see table.cuh
    u64* finals;       // [run][column]: the last row of a run that has ended, if the table has each run
    // The model's own memory, where a family has it.
    u32* active_steps;  // [run]: a spiking or membrane system has halted if this is no more than the step
    u64* faults;        // [run][fault_words]: the log of a PDP system
    double* inputs;     // [run][input_count]: the inputs of a PDP system
    const u32* target_cells;  // [run]: if not null, a change's target has only this many of its cells
    const AgentList* lists;  // [run]
    u64 longest_list;
    const u64* halting_steps;  // [run], once the host knows of a run that halts
    u32 runs, runs_per_set, first_stream, streams;
    u32 window, rows, reported_rows, column_count, row_words;
    u32 tallies, may_end, may_halt;
    u32 parameter_count, fault_words, input_count;
    u32 formula;  // the change or the agents' term to evaluate
    u32 target, target_index, input;
    u32 unused;
};

// One run at one step.
struct Moment {
    const Job& job;
    u32 run, row;
    u64 step;

    CF_INLINE u32 first_cell(u32 selector) const { return job.samples.starts ? job.samples.starts[selector] : selector; }

    CF_INLINE u64& cell(u32 at) const {
        const Samples& samples = job.samples;
        const u32 number = samples.starts ? samples.cells[at] : at;
        return samples.words[run * samples.run_stride + row * samples.row_stride + number * samples.cell_stride];
    }

    CF_INLINE u64 word(u32 selector) const {
        u64 sum = 0;
        for (u32 at = first_cell(selector), end = first_cell(selector + 1); at < end; ++at) {
            const u64 more = cell(at);
            sum += more;
            if (sum < more) atomic_max(&job.counters->overflow, 1);
        }
        return sum;
    }

    CF_INLINE double count(u32 selector) const { return double(word(selector)); }
    CF_INLINE double real(u32 selector) const { return from_bits(word(selector)); }
    CF_INLINE double& parameter(u32 index) const { return job.parameters[u64(run) * job.parameter_count + index]; }
    CF_INLINE double time() const { return double(step); }
};

struct Agent {
    const u8* list;
    u64 number;

    template <class T> CF_INLINE double variable(u64 start, u64 stride) const {
        return double(*reinterpret_cast<const T*>(list + start + number * stride));
    }
};

// Calls body(i) for each i below n, spread over the launch.
#ifdef __CUDACC__
#define CF_EACH(n, ...) \
    for (u64 i = u64(blockIdx.x) * blockDim.x + threadIdx.x; i < (n); i += u64(gridDim.x) * blockDim.x) (__VA_ARGS__)(i)
#else
#define CF_EACH(n, ...) \
    for (u64 i = u64(n) * block / blocks, end = u64(n) * (block + 1) / blocks; i < end; ++i) (__VA_ARGS__)(i)
#endif

}  // namespace cf
