// The layout `thread`: one thread takes a run through a whole stretch of visits.
#pragma once
#include "snp/job.cuh"
#include "snp/step.cuh"

namespace cf {

template <class From, class To> CF_INLINE void copy_state(const Tables& tables, From& from, To& to) {
#ifdef CF_FEW_NEURONS
    each_neuron(tables, [&](u32 i, u32) CF_LAMBDA { to.store(i, from.load(i)), to.sent(i) = from.sent(i); });
#endif
}

CF_INLINE u32 advance_run(const Job& job, u32 run, u32 first, u32 last) {
    const Tables tables = job.tables;
    const Stored parked = stored(job.arrays, tables.neurons, run, job.runs);
    State state(parked);
    copy_state(tables, parked, state);
    u32 steps = job.steps[run];
    for (u32 place = 0; place <= last - first; ++place) {
        const Visit visit(job, run, first, place);
        const bool goes_on = steps == visit.step;
        if (goes_on) {
            const auto sent = [&](u32 i) CF_LAMBDA { return u64(state.sent(i)); };
            each_arrival(tables, sent, [&](u32 i, u32 kind, u64 arrived) CF_LAMBDA {
                Neuron neuron = state.load(i);
                visit.deliver(i, kind, neuron, arrived);
                state.store(i, neuron);
            });
        }
        if (visit.row != NONE) {
            each_neuron(tables, [&](u32 i, u32) CF_LAMBDA { visit.sample(i, state.load(i).count); });
        }
        if (!goes_on) continue;
        bool active = false;
        const auto done = [&](u32 i, const Neuron& before, const Neuron& after, const Deed& deed) CF_LAMBDA {
            state.store(i, visit.outcome(i, before, after, deed));
            state.sent(i) = deed.sent;
            active |= deed.active;
        };
        act_all(tables, state, visit.step, visit, done);
        steps += active;
    }
    copy_state(tables, state, parked);
    return job.steps[run] = steps;
}

CF_KERNEL(advance, Job, THREADS, 1) {
    const u32 first = job.clock->first, last = job.clock->last;
    u64 latest = 0;
    CF_WORKER.share(job.runs, [&](u64 run) CF_LAMBDA {
        latest = greatest<u64>(latest, advance_run(job, u32(run), first, last));
    });
    if (latest > atomic_load(&job.clock->latest)) atomic_max(&job.clock->latest, latest);
}

}  // namespace cf
