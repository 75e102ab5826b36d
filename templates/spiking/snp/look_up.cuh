// Rules in tables. Those for one exact count are looked up by it, however many there are.
#pragma once
#include "snp/rule.cuh"

namespace cf {

CF_INLINE bool passes(const Test& test, u64 k) {
    return k >= test.first && k <= test.last && (test.period == 1 || (k - test.first) % test.period == 0);
}

// Offers each rule that applies to `k` spikes.
template <class Offer> CF_INLINE void each_rule(const Tables& tables, u32 kind, u64 k, const Offer& offer) {
    const Kind rules = tables.kinds[kind];
    const auto offer_entry = [&](u32 number) CF_LAMBDA {
        const Entry& entry = tables.rules[number];
        offer(Rule{number, entry.delay, entry.consume, Spikes(entry.produce)});
    };
    if (k < rules.reach) {
        const u32* bounds = tables.index + rules.index + k;
        for (u32 option = bounds[0]; option < bounds[1]; ++option) offer_entry(tables.options[option]);
    }
    for (u32 option = rules.tested; option < rules.end; ++option) {
        const u32 number = tables.options[option], end = tables.rules[number].end_test;
        u32 test = tables.rules[number].first_test;
        while (test < end && !passes(tables.tests[test], k)) ++test;
        if (test < end) offer_entry(number);
    }
}

}  // namespace cf
