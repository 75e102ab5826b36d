// The layout `grid`: a launch makes one visit, with the neurons of each run spread over blocks.
// It reads what the launch before it sent, so no block waits for another.
#pragma once
#include "snp/job.cuh"
#include "snp/wiring.cuh"
#ifdef __CUDACC__
#include "common/warp.cuh"
#endif

namespace cf {

static_assert(AMONG == Among::ALL && !ALONE, "neurons that take turns need the layout `thread`");

constexpr u32 TILE = 256;

// Returns whether the neuron is active.
CF_INLINE bool visit_neuron(const Visit& visit, const Stored& state, u32 i, u32 kind, Neuron before, u64 arrived) {
    visit.deliver(i, kind, before, arrived);
    if (visit.row != NONE) visit.sample(i, before.count);
    Neuron after = before;
    const auto pick = [&](u32 rules) CF_LAMBDA { return visit.rule(i, rules); };
    const Deed deed = act(visit.job.tables, kind, after, visit.step, true, pick);
    if (deed.active || arrived || visit.job.trace) state.store(i, visit.outcome(i, before, after, deed));
    state.sent(i, ~visit.step % 2) = deed.sent;
    return deed.active;
}

#ifdef __CUDACC__

// Up to N synapses from `first`, STRIDE apart and before `end`, whose loads are in flight together.
template <u32 N, u32 STRIDE> struct Bundle {
    u32 first, end, sources[N];

    CF_INLINE Bundle(const Tables& tables, u32 first, u32 end) : first(first), end(end) {
        unroll<0, N>([&](auto turn) CF_LAMBDA {
            const u32 synapse = first + turn.value * STRIDE;
            sources[turn.value] = synapse < end ? tables.sources[synapse] : 0;
        });
    }

    CF_INLINE bool is_last() const { return first >= end || end - first <= N * STRIDE; }
    CF_INLINE Bundle next(const Tables& tables) const { return {tables, first + N * STRIDE, end}; }

    template <class Sent> CF_INLINE u64 carried(const Tables& tables, const Sent& sent) const {
        u64 sum = 0;
        unroll<0, N>([&](auto turn) CF_LAMBDA {
            const u32 synapse = first + turn.value * STRIDE;
            const u64 spikes = weighted(tables, synapse < end ? synapse : 0, sent(sources[turn.value]));
            sum = combine(sum, synapse < end ? spikes : 0);
        });
        return sum;
    }
};

// A team of threads collects the spikes of neuron `i`, which may be NONE, and its first thread visits it.
// A step of a small system takes little more than its launch and its chain of loads. So what never
// changes is loaded while the step before is still under way, and the rest together.
template <u32 TEAM, u32 IN_FLIGHT> CF_INLINE void advance_neuron(const Job& job, u32 run, u32 i) {
    const Tables& tables = job.tables;
    const u32 first = job.clock->first, last = job.clock->last, member = threadIdx.x % TEAM;
    const Wires wires = i < tables.neurons ? tables.wires[i] : Wires{};
    const bool is_ours = i < tables.neurons && (TEAM > 1 || wires.end - wires.first <= HUB_SYNAPSES);
    const bool is_mine = is_ours && member == 0;
    Bundle<IN_FLIGHT, TEAM> bundle(tables, wires.first + member, is_ours ? wires.end : 0);
    const Visit visit(job, run, first, job.offset);
    await_launch_ahead();
    if (job.offset > last - first) return;

    const Stored state = stored(job.arrays, tables.neurons, run, job.runs);
    const auto sent = [&](u32 source) CF_LAMBDA { return u64(state.sent(source, visit.step % 2)); };
    const u32 steps = job.steps[run];
    const Neuron neuron = is_mine ? state.load(i) : Neuron{};
    u64 arrived = bundle.carried(tables, sent);
    // Other blocks change `steps` only if the run goes on, so all agree on this.
    if (steps < visit.step) {
        if (is_mine && visit.row != NONE) visit.sample(i, neuron.count);
        return;
    }
    while (!bundle.is_last()) {
        bundle = bundle.next(tables);
        arrived = combine(arrived, bundle.carried(tables, sent));
    }
    for (u32 distance = 1; distance < TEAM; distance *= 2) {
        arrived = combine(arrived, __shfl_xor_sync(ALL_LANES, arrived, distance));
    }
    const bool active = is_mine && visit_neuron(visit, state, i, wires.kind, neuron, arrived);
    if (__syncthreads_or(active) && threadIdx.x == 0 && steps == visit.step) {
        job.clock->latest = job.steps[run] = visit.step + 1;
    }
}

// A run's first blocks give a warp to each hub, and the others a thread to each other neuron.
CF_KERNEL(advance, Job, TILE, 4) {
    constexpr u32 WARPS = TILE / LANES;
    const u32 hubs = job.tables.hub_count, hub_tiles = (hubs + WARPS - 1) / WARPS, tiles = gridDim.x / job.runs;
    const u32 run = blockIdx.x / tiles, tile = blockIdx.x % tiles, hub = tile * WARPS + threadIdx.x / LANES;
    if (tile < hub_tiles) {
        advance_neuron<LANES, 8>(job, run, hub < hubs ? job.tables.hubs[hub] : NONE);
    } else {
        advance_neuron<1, 2>(job, run, (tile - hub_tiles) * TILE + threadIdx.x);
    }
}

#else

CF_KERNEL(advance, Job, TILE, 4) {
    const u32 first = job.clock->first, tiles = blocks / job.runs, run = block / tiles;
    if (job.offset > job.clock->last - first) return;
    const Job own = job;
    const u64 neurons = own.tables.neurons, tile = block % tiles;
    const u32 start = u32(neurons * tile / tiles), end = u32(neurons * (tile + 1) / tiles);
    const Stored state = stored(own.arrays, own.tables.neurons, run, own.runs);
    const Visit visit(own, run, first, own.offset);
    if (atomic_load(own.steps + run) < visit.step) {
        for (u32 i = start; i < end && visit.row != NONE; ++i) visit.sample(i, state.load(i).count);
        return;
    }
    bool active = false;
    const auto sent = [&](u32 source) CF_LAMBDA { return u64(state.sent(source, visit.step % 2)); };
    each_arrival(own.tables, start, end, sent, [&](u32 i, u32 kind, u64 arrived) CF_LAMBDA {
        active |= visit_neuron(visit, state, i, kind, state.load(i), arrived);
    });
    if (!active) return;
    atomic_swap_if(own.steps + run, visit.step, visit.step + 1);
    atomic_max(&own.clock->latest, visit.step + 1);
}

#endif

}  // namespace cf
