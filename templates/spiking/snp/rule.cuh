// What a rule does once it is chosen.
#pragma once
#include "snp/tables.cuh"

namespace cf {

struct Rule {
    u32 number, delay;
    u64 consume;
    Spikes produce;
};

template <u32 NUMBER, u64 CONSUME, u64 PRODUCE, u32 DELAY> CF_INLINE Rule rule() {
    static_assert(DELAYS || DELAY == 0, "a rule with a delay needs DELAYS");
    static_assert(Spikes(PRODUCE) == PRODUCE, "the rule sends more than Spikes holds");
    return {NUMBER, DELAY, CONSUME, Spikes(PRODUCE)};
}

}  // namespace cf
