// The tables that describe a system. The host's side of them is in emit/spiking/tables.rs.
#pragma once
#include "common/target.cuh"

namespace cf {

constexpr u32 NONE = 0xffffffffu;
constexpr u64 MAX_SPIKES = 0x7fffffffffffffff, SATURATED = ~u64(0);

enum class Among { ALL, FULLEST, EMPTIEST };

// The kind of an input or output neuron is one of these plus its number among them.
constexpr u32 INPUT = 1u << 30, OUTPUT = 1u << 31;

// A neuron's incoming synapses are `first` to `end`. Those before `fresh` repeat the whole list of
// the neuron before it, as in a fully connected layer.
struct alignas(16) Wires {
    u32 kind, first, fresh, end;
};

// At a count k below `reach`, options index[`index` + k] to index[`index` + k + 1] apply.
// Options `tested` to `end` apply if they pass one of their tests.
struct alignas(16) Kind {
    u32 index, reach, tested, end;
};

struct alignas(16) Entry {
    u64 consume, produce;
    u32 delay, first_test, end_test;
};

struct Test {
    u64 first, last, period;
};

struct Tables {
    const u64* spikes;
    const u32* train_starts;
    const u64* trains;
    const Wires* wires;
    const u32* sources;
    const u64* weights;
    const u32* hubs;  // the neurons with more than HUB_SYNAPSES incoming synapses
    const Kind* kinds;
    const u32* index;
    const u32* options;
    const Entry* rules;
    const Test* tests;
    const u32* target_starts;  // the synapses again, by their sources, for the layout `changes`
    const u32* targets;
    const u64* target_weights;
    u32 neurons, hub_count;
    u64 outputs;
};

constexpr u32 HUB_SYNAPSES = 16;

CF_INLINE u64 saturating_sum(u64 a, u64 b) { return a + b < a ? SATURATED : a + b; }
CF_INLINE u64 saturating_product(u64 a, u64 b) { return high_product(a, b) ? SATURATED : a * b; }

}  // namespace cf
