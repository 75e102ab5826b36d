// One neuron's part in a step: it acts, and then it receives.
#pragma once
#include "snp/rule.cuh"

namespace cf {

struct Neuron {
    u64 count;       // of an output: all that it has received
    u64 owed;        // consumed when it opens, under WEBSNAPSE_V2
    u32 wait;        // 0 when it is open
    Spikes pending;  // sent when it opens
};

struct Deed {
    Spikes sent;
    bool active;  // a step in which no neuron is active is not taken
    u32 rule;
};

CF_INLINE bool is_regular(u32 kind) { return kind < INPUT; }

CF_INLINE bool train_goes_on(const Tables& tables, u32 kind, u32 step) {
    return (kind & INPUT) && step < tables.train_starts[kind - INPUT + 1] - tables.train_starts[kind - INPUT];
}

// How many rules it can choose from.
CF_INLINE u32 options(const Tables& tables, u32 kind, const Neuron& neuron) {
    u32 found = 0;
    if (is_regular(kind) && neuron.count && !(DELAYS && neuron.wait)) {
        each_rule(tables, kind, neuron.count, [&](const Rule&) CF_LAMBDA { ++found; });
    }
    return found;
}

// `pick(n)` says which of n applicable rules to use, for n above 1.
template <class Pick>
CF_INLINE Deed act(const Tables& tables, u32 kind, Neuron& neuron, u32 step, bool may_fire, const Pick& pick) {
    const Deed idle{0, false, NONE};
    if (!is_regular(kind)) {
        if (!train_goes_on(tables, kind, step)) return idle;
        return {Spikes(tables.trains[tables.train_starts[kind - INPUT] + step]), true, NONE};
    }
    if (DELAYS && neuron.wait) {
        if (--neuron.wait) return {0, true, NONE};
        const Spikes sent = neuron.pending;
        neuron = {WEBSNAPSE_V2 ? neuron.count - neuron.owed : neuron.count, 0, 0, 0};
        return {sent, true, NONE};
    }
    if (!may_fire || neuron.count == 0) return idle;
    Rule chosen{};
    u32 found = 0;
    each_rule(tables, kind, neuron.count, [&](const Rule& rule) CF_LAMBDA { chosen = rule, ++found; });
    if (found == 0) return idle;
    if (CHOICES && found > 1) {
        u32 before = pick(found);
        each_rule(tables, kind, neuron.count, [&](const Rule& rule) CF_LAMBDA {
            if (before-- == 0) chosen = rule;
        });
    }
    if (DELAYS && chosen.delay) {
        const u64 owed = WEBSNAPSE_V2 ? chosen.consume : 0;
        neuron = {neuron.count - chosen.consume + owed, owed, chosen.delay, chosen.produce};
        return {0, true, chosen.number};
    }
    neuron.count -= chosen.consume;
    return {chosen.produce, true, chosen.number};
}

// False if the count overflows.
CF_INLINE bool receive(Neuron& neuron, u64 arrived) {
    if (DELAYS && !WEBSNAPSE_V2 && neuron.wait) return true;
    const bool fits = arrived <= MAX_SPIKES - neuron.count;
    neuron.count = fits ? neuron.count + arrived : MAX_SPIKES;
    return fits;
}

}  // namespace cf
