// A step of a whole system, by one thread.
#pragma once
#include "snp/state.cuh"

namespace cf {

// The count that a neuron must have to fire, unless all may.
CF_INLINE u64 level_to_fire(const Tables& tables, const State& state) {
    u64 level = AMONG == Among::EMPTIEST ? SATURATED : 0;
    if constexpr (AMONG != Among::ALL) {
        each_neuron(tables, [&](u32 i, u32 kind) CF_LAMBDA {
            const Neuron neuron = state.load(i);
            if (options(tables, kind, neuron) == 0) return;
            level = AMONG == Among::EMPTIEST ? least(level, neuron.count) : greatest(level, neuron.count);
        });
    }
    return level;
}

// Visits each neuron that can fire and may, with the number of rules that it can choose from.
template <class Visit>
CF_INLINE void each_candidate(const Tables& tables, const State& state, u64 level, const Visit& visit) {
    each_neuron(tables, [&](u32 i, u32 kind) CF_LAMBDA {
        const Neuron neuron = state.load(i);
        const u32 rules = AMONG == Among::ALL || neuron.count == level ? options(tables, kind, neuron) : 0;
        if (rules) visit(i, rules);
    });
}

// Has every neuron act. `choice` settles which fires if only one may, and each one's rule.
// `done(i, before, after, deed)` stores the outcome.
template <class Choice, class Done>
CF_INLINE void act_all(const Tables& tables, const State& state, u32 step, Choice& choice, const Done& done) {
    const u64 level = level_to_fire(tables, state);
    u32 alone = NONE;
    if constexpr (ALONE) {
        alone = choice.neuron([&](const auto& visit) CF_LAMBDA { each_candidate(tables, state, level, visit); });
    }
    each_neuron(tables, [&](u32 i, u32 kind) CF_LAMBDA {
        const Neuron before = state.load(i);
        Neuron after = before;
        const bool may_fire = ALONE ? i == alone : AMONG == Among::ALL || before.count == level;
        const auto pick = [&](u32 rules) CF_LAMBDA { return choice.rule(i, rules); };
        const Deed deed = act(tables, kind, after, step, may_fire, pick);
        done(i, before, after, deed);
    });
}

}  // namespace cf
