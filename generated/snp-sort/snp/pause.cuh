// Lets a run pause between two steps, so that its neurons can be changed, saved or restored. It is for the layouts
// `thread` and `grid`.
//
// The host makes tick t the last one, which leaves the configuration after t steps. Once `resume` has dropped the spikes
// that were sent in that tick, the host runs the same tick again, and nothing is delivered twice.
#pragma once
#include "snp/job.cuh"

namespace cf {

CF_KERNEL(resume, Job, THREADS, 1) {
    each_cell(job, CF_WORKER, [&](const StoredState& state, u32, u32 i) CF_LAMBDA {
        // A closed neuron cannot consume the spikes that a change has taken from it.
        Neuron neuron = state.load(i);
        neuron.to_consume = least(neuron.to_consume, neuron.count);
        state.store(i, neuron);
        state.sent(i, 0) = state.sent(i, 1) = 0;
    });
}

// For the next two kernels `job.cells` is [run][neuron][word].
CF_INLINE u64* saved_neuron(const Job& job, u32 run, u32 i) {
    constexpr u32 WORDS = 4;
    return job.cells + (u64(run) * job.tables.neurons + i) * WORDS;
}

CF_KERNEL(save, Job, THREADS, 1) {
    each_cell(job, CF_WORKER, [&](const StoredState& state, u32 run, u32 i) CF_LAMBDA {
        const Neuron neuron = state.load(i);
        u64* const words = saved_neuron(job, run, i);
        words[0] = neuron.count, words[1] = neuron.to_consume, words[2] = neuron.wait, words[3] = neuron.pending;
    });
}

CF_KERNEL(restore, Job, THREADS, 1) {
    each_cell(job, CF_WORKER, [&](const StoredState& state, u32 run, u32 i) CF_LAMBDA {
        const u64* const words = saved_neuron(job, run, i);
        state.store(i, {words[0], words[1], u32(words[2]), Spikes(words[3])});
    });
}

}  // namespace cf
