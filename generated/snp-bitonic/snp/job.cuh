// What `simulate` is asked, and what it records, in any layout. The host's side is in
// simulate/spiking/batch.rs.
//
// Runs advance by visits. Visit t delivers what step t - 1 sent, which completes the
// configuration after t steps; reports that; and has the neurons act in step t.
#pragma once
#include "common/random.cuh"
#include "snp/state.cuh"

namespace cf {

struct Clock {
    u32 first, last;  // the visits to make, which the host sets before each stretch
    u64 latest;       // the greatest of `steps`
    u32 overflow, sum_overflow;  // in a neuron, and in a column
};

// What an output has received. `first` is the step of its first spike, counted from 1.
struct Heard {
    u64 total;
    u32 first, gap;
};

struct Traced {
    u64 count, sent;
    u32 rule, wait;
};

// For the layout `changes`: how many neurons are to be visited next, and how many are active.
struct Agenda {
    u32 listed, active;
};

struct Job {
    Tables tables;
    Arrays arrays;
    Key key;
    Clock* clock;
    u32* steps;        // [run]: one more than the last step in which a neuron was active
    u64* faults;       // [run]: the complement of the step and the neuron of its first overflow
    Heard* heard;      // [run][output]
    const u32* slots;  // [neuron]: its place among the samples, or NONE
    u64* samples;      // [row of this stretch][slot][run]
    u64* trains;       // [visit of this stretch][output], or null
    Traced* trace;     // [visit of this stretch][neuron], or null
    const u32* column_starts;
    const u32* column_slots;
    u64* cells;  // [row of this stretch][column], as in common/tally.cuh
    const u32* watched;  // [slot]: its neuron
    Agenda* agendas;     // [run]
    u32 first_run, runs;
    u32 limit, every;
    u32 slot_count, columns;
    u32 offset;  // from `clock->first`, in a layout with a launch for each visit
    u32 rows;    // of samples, for `tally`
};

struct Visit {
    const Job& job;
    u32 run, step;
    u32 place;  // in this stretch
    u32 row;    // in this stretch, or NONE

    CF_INLINE Visit(const Job& job, u32 run, u32 first, u32 place)
        : job(job), run(run), step(first + place), place(place), row(step % job.every ? NONE : place / job.every) {}

    // Uniform below `count`.
    CF_INLINE u32 draw(u32 stream, u32 count) const {
        return high_product(u32(philox(job.key, job.first_run + run, stream, step).first), count);
    }

    CF_INLINE u32 rule(u32 neuron, u32 rules) const { return draw(neuron, rules); }

    template <class Each> CF_INLINE u32 neuron(const Each& each_candidate) const {
        u32 candidates = 0, chosen = NONE;
        each_candidate([&](u32, u32) CF_LAMBDA { ++candidates; });
        u32 before = candidates > 1 ? draw(NONE, candidates) : 0;
        each_candidate([&](u32 i, u32) CF_LAMBDA { chosen = before-- == 0 ? i : chosen; });
        return chosen;
    }

    CF_INLINE void deliver(u32 i, u32 kind, Neuron& neuron, u64 arrived) const {
        if (!receive(neuron, arrived)) {
            atomic_max(job.faults + run, ~(u64(step) << 32 | i));
            atomic_or(&job.clock->overflow, 1u);
        }
        if (!(kind & OUTPUT)) return;
        if (job.trains) job.trains[u64(place) * job.tables.outputs + (kind - OUTPUT)] = arrived;
        if (arrived == 0) return;
        Heard& heard = job.heard[u64(run) * job.tables.outputs + (kind - OUTPUT)];
        heard.total = neuron.count;
        if (heard.first == 0) {
            heard.first = step;
        } else if (heard.gap == 0) {
            heard.gap = step - heard.first;
        }
    }

    CF_INLINE void sample(u32 i, u64 count) const {
        const u32 slot = job.slots[i];
        if (slot != NONE) job.samples[(u64(row) * job.slot_count + slot) * job.runs + run] = count;
    }

    // The last visit only finds out whether a further step would be taken.
    CF_INLINE const Neuron& outcome(u32 i, const Neuron& before, const Neuron& after, const Deed& deed) const {
        if (job.trace) {
            job.trace[u64(place) * job.tables.neurons + i] = {before.count, deed.sent, deed.rule, after.wait};
        }
        return step < job.limit ? after : before;
    }
};

template <class Body> CF_INLINE void each_cell(const Job& job, const Worker& worker, const Body& body) {
    const u32 neurons = job.tables.neurons;
    worker.share(u64(neurons) * job.runs, [&](u64 cell) CF_LAMBDA {
        const u32 run = u32(cell % job.runs), i = u32(cell / job.runs);
        body(stored(job.arrays, neurons, run, job.runs), run, i);
    });
}

// The arrays are zero before this.
CF_KERNEL(start, Job, THREADS, 1) {
    each_cell(job, CF_WORKER, [&](const Stored& state, u32, u32 i) CF_LAMBDA {
        state.store(i, {job.tables.spikes[i], 0, 0, 0});
    });
}

// Puts the present counts in the first row of samples.
CF_KERNEL(sample, Job, THREADS, 1) {
    each_cell(job, CF_WORKER, [&](const Stored& state, u32 run, u32 i) CF_LAMBDA {
        Visit(job, run, 0, 0).sample(i, state.load(i).count);
    });
}

// Adds up each column over the runs, and its squares, in limbs of 32 bits.
CF_KERNEL(tally, Job, THREADS, 1) {
    constexpr u32 LIMBS = 6;
    const Worker worker = CF_WORKER;
    const u64 cells = u64(job.rows) * job.columns;
    const u64 stripes = greatest<u64>(1, least<u64>(worker.count / greatest<u64>(cells, 1), job.runs / 16));
    worker.share(cells * stripes, [&](u64 item) CF_LAMBDA {
        const u64 cell = item / stripes, column = cell % job.columns;
        const u64* row = job.samples + cell / job.columns * job.slot_count * job.runs;
        const u32 first = job.column_starts[column], end = job.column_starts[column + 1];
        u64 limbs[LIMBS] = {};
        Worker{item % stripes, stripes}.share(job.runs, [&](u64 run) CF_LAMBDA {
            u64 value = 0;
            for (u32 part = first; part < end; ++part) {
                value = saturating_sum(value, row[u64(job.column_slots[part]) * job.runs + run]);
            }
            if (value > MAX_SPIKES) atomic_or(&job.clock->sum_overflow, 1u);
            const u64 words[LIMBS / 2] = {value, value * value, high_product(value, value)};
            unroll<0, LIMBS>([&](auto limb) CF_LAMBDA {
                constexpr u32 n = decltype(limb)::value;
                limbs[n] += u32(words[n / 2] >> n % 2 * 32);
            });
        });
        unroll<0, LIMBS>([&](auto limb) CF_LAMBDA {
            constexpr u32 n = decltype(limb)::value;
            if (limbs[n]) atomic_add(job.cells + cell * LIMBS + n, limbs[n]);
        });
    });
}

}  // namespace cf
