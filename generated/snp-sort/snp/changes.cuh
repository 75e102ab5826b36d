// The layout `changes`, for the CPU: a thread takes a run, and visits only the neurons at which
// something changes. A neuron that ends a step as it ended the last, with no choice made, will
// repeat itself for as long as the same spikes arrive. So will an idle one.
#pragma once
#include "snp/job.cuh"

namespace cf {

static_assert(AMONG == Among::ALL && !ALONE && !HUGE_SUMS, "this system needs the layout `thread`");

// Beside each neuron's state, whose count is that before it acts.
struct Track {
    u64 left;      // its count after it acts
    u64 arriving;  // what its synapses bring at each step
    u32 is_listed, is_active;
};
static_assert(sizeof(Track) + 2 * sizeof(u32) == LAYOUT_BYTES);

struct Changes {
    const Job& job;
    Stored state;
    Agenda agenda;

    CF_INLINE Track& track(u32 i) const { return state.field<Track>(LAYOUT, i); }

    // The neurons to visit at a step.
    CF_INLINE u32& list(u32 step, u32 place) const { return state.field<u32>(LAYOUT + sizeof(Track) + step % 2 * 4, place); }

    CF_INLINE void enlist(u32 step, u32 i) {
        if (!track(i).is_listed) list(step, agenda.listed++) = i;
        track(i).is_listed = true;
    }

    // What it sends goes to the second side of `sent`, until all have acted.
    CF_INLINE void visit_neuron(const Visit& visit, u32 i) {
        const u32 kind = job.tables.wires[i].kind;
        Track& own = track(i);
        Neuron before = state.load(i);
        before.count = own.left;
        visit.deliver(i, kind, before, own.arriving);
        Neuron after = before;
        bool chose = false;
        const auto pick = [&](u32 rules) CF_LAMBDA { return chose = true, visit.rule(i, rules); };
        const Deed deed = act(job.tables, kind, after, visit.step, true, pick);
        visit.outcome(i, before, after, deed);
        const bool repeats = after.count == own.left && !before.wait && !after.wait && !chose && !job.trace &&
                             (is_regular(kind) || ((kind & INPUT) && !deed.active));
        agenda.active += deed.active - own.is_active;
        own = {after.count, own.arriving, false, deed.active};
        state.store(i, {before.count, after.owed, after.wait, after.pending});
        state.sent(i, 1) = deed.sent;
        if (!repeats) enlist(visit.step + 1, i);
    }

    CF_INLINE void pass_on(u32 step, u32 i) {
        const Tables& tables = job.tables;
        const u64 change = u64(state.sent(i, 1)) - state.sent(i);
        if (change == 0) return;
        state.sent(i) = state.sent(i, 1);
        for (u32 synapse = tables.target_starts[i]; synapse < tables.target_starts[i + 1]; ++synapse) {
            track(tables.targets[synapse]).arriving += WEIGHTS ? change * tables.target_weights[synapse] : change;
            enlist(step + 1, tables.targets[synapse]);
        }
    }

    // Returns whether any neuron is active.
    CF_INLINE bool make(const Visit& visit) {
        for (u32 i = 0; visit.step == 0 && i < job.tables.neurons; ++i) track(i).left = state.load(i).count, enlist(0, i);
        const u32 listed = agenda.listed;
        agenda.listed = 0;
        for (u32 place = 0; place < listed; ++place) visit_neuron(visit, list(visit.step, place));
        for (u32 place = 0; place < listed; ++place) pass_on(visit.step, list(visit.step, place));
        return agenda.active > 0;
    }
};

CF_KERNEL(advance, Job, THREADS, 1) {
    const Job own = job;
    const u32 first = own.clock->first, last = own.clock->last;
    u64 latest = 0;
    CF_WORKER.share(own.runs, [&](u64 run) CF_LAMBDA {
        Changes changes{own, stored(own.arrays, own.tables.neurons, run, own.runs), own.agendas[run]};
        u32 steps = own.steps[run];
        for (u32 place = 0; place <= last - first; ++place) {
            const Visit visit(own, u32(run), first, place);
            if (steps == visit.step) steps += changes.make(visit);
            for (u32 slot = 0; visit.row != NONE && slot < own.slot_count; ++slot) {
                visit.sample(own.watched[slot], changes.state.load(own.watched[slot]).count);
            }
        }
        own.agendas[run] = changes.agenda;
        latest = greatest<u64>(latest, own.steps[run] = steps);
    });
    atomic_max(&own.clock->latest, latest);
}

}  // namespace cf
