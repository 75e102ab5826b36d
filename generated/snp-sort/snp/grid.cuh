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

// A run's first blocks give a warp to each hub, and the others a thread to each other neuron.
CF_KERNEL(advance, Job, TILE, 4) {
    constexpr u32 WARPS = TILE / LANES, IN_FLIGHT = 8;
    const Tables& tables = job.tables;
    const u32 hub_tiles = (tables.hub_count + WARPS - 1) / WARPS, tiles = gridDim.x / job.runs;
    const u32 run = blockIdx.x / tiles, tile = blockIdx.x % tiles, lane = threadIdx.x % LANES;
    const bool has_hubs = tile < hub_tiles;
    const u32 hub = tile * WARPS + threadIdx.x / LANES;
    const u32 i = !has_hubs ? (tile - hub_tiles) * TILE + threadIdx.x : hub < tables.hub_count ? tables.hubs[hub] : NONE;
    const Stored state = stored(job.arrays, tables.neurons, run, job.runs);

    // A step of a small system takes little more than its launch and its chain of loads. So what
    // never changes is loaded while the step before is still under way, and the rest together.
    const u32 first = job.clock->first, last = job.clock->last;
    const Wires wires = i < tables.neurons ? tables.wires[i] : Wires{};
    const bool is_mine = i < tables.neurons && (has_hubs ? lane == 0 : wires.end - wires.first <= HUB_SYNAPSES);
    await_launch_ahead();
    const u32 steps = job.steps[run];
    const Neuron neuron = i < tables.neurons && (!has_hubs || lane == 0) ? state.load(i) : Neuron{};
    if (job.offset > last - first) return;
    const Visit visit(job, run, first, job.offset);
    // Other blocks change `steps` only if the run goes on, so all agree on this.
    if (steps < visit.step) {
        if (is_mine && visit.row != NONE) visit.sample(i, neuron.count);
        return;
    }

    const auto sent = [&](u32 source) CF_LAMBDA { return u64(state.sent(source, visit.step % 2)); };
    u64 arrived = 0;
    if (has_hubs) {
        for (u32 start = wires.first + lane; start < wires.end; start += IN_FLIGHT * LANES) {
            unroll<0, IN_FLIGHT>([&](auto turn) CF_LAMBDA {
                const u32 synapse = start + decltype(turn)::value * LANES;
                const u64 spikes = carried(tables, least(synapse, wires.end - 1), sent);
                arrived = combine(arrived, synapse < wires.end ? spikes : 0);
            });
        }
        for (u32 distance = 1; distance < LANES; distance *= 2) {
            arrived = combine(arrived, __shfl_xor_sync(ALL_LANES, arrived, distance));
        }
    } else if (is_mine) {
        for (u32 synapse = wires.first; synapse < wires.end; synapse += 2) {
            const u64 one = carried(tables, synapse, sent), two = carried(tables, least(synapse + 1, wires.end - 1), sent);
            arrived = combine(combine(arrived, one), synapse + 1 < wires.end ? two : 0);
        }
    }
    const bool active = is_mine && visit_neuron(visit, state, i, wires.kind, neuron, arrived);
    if (__syncthreads_or(active) && threadIdx.x == 0 && steps == visit.step) {
        job.clock->latest = job.steps[run] = visit.step + 1;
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
