// One step of Gillespie's direct method, in pieces that every layout shares.
//
// A channel is one direction of a reaction. The channels form GROUPS groups of GROUP_SIZE. Propensities are summed in
// order within each group, and then the groups' sums in order. A draw picks a group, and then a channel within it.
// Every layout adds in exactly this order, so all layouts give the same bits and a run can change layout at any time.
#pragma once
#include "ssa/draws.cuh"

namespace cf {

using model::GROUP_SIZE;
using model::GROUPS;
using model::ORDER;
using model::Term;
using model::MAX_CHANGES;

constexpr u32 CHANNELS = GROUPS * GROUP_SIZE;
// No channel. Rounding selects this about once in 2^52 draws, and then nothing fires.
constexpr u32 NONE = CHANNELS;

using Draw = DrawOf<real>;

// Returns `sum` plus the term's propensity.
template <class X> CF_INLINE real add_term(real sum, const Term& term, const X& x) {
    real product = term.constant;
    if constexpr (ORDER > 1) product = fused(product, x[term.factors[0]], term.shift);
    unroll<1, ORDER - 1>([&](auto i) CF_LAMBDA { product *= x[term.factors[decltype(i)::value]]; });
    return fused(product, x[term.factors[ORDER - 1]], sum);
}

// With more channels, straight-line code takes too long to compile and overflows the instruction cache.
constexpr bool STRAIGHT_LINE = CHANNELS <= 1024;

struct RateConstants {
    real of[STRAIGHT_LINE ? CHANNELS : 1];
};
CF_CONSTEXPR RateConstants rate_constants() {
    RateConstants all{};
    for (u32 i = 0; STRAIGHT_LINE && i < CHANNELS; ++i) all.of[i] = model::REACTIONS[i].propensity.constant;
    return all;
}
CF_OPERANDS RateConstants RATE_CONSTANTS = rate_constants();

// `add_term` for a channel known at compile time, whose table row is folded into the code.
template <u32 CHANNEL, class X> CF_INLINE real add_channel(real sum, const X& x) {
    constexpr real constant = model::REACTIONS[CHANNEL].propensity.constant;
    constexpr bool paired = model::REACTIONS[CHANNEL].propensity.shift != 0;
    real product = constant == 1 ? 1 : RATE_CONSTANTS.of[CHANNEL];
    unroll<0, constant != 0 ? ORDER : 0>([&](auto index) CF_LAMBDA {
        constexpr u32 i = decltype(index)::value;
        constexpr u32 slot = model::REACTIONS[CHANNEL].propensity.factors[i];
        real factor = 1;
        if constexpr (slot != ONE) factor = x[slot];
        if constexpr (i == 0 && paired) product = fused(product, factor, -product);
        else if constexpr (i + 1 < ORDER) product *= factor;
        else sum = fused(product, factor, sum);
    });
    return sum;
}

struct Sums {
    real before[GROUPS + 1];                    // the sum of the groups before each; the last is the total
    real within[STRAIGHT_LINE ? CHANNELS : 1];  // running sums inside each group
    CF_INLINE real total() const { return before[GROUPS]; }
};

template <class X> CF_INLINE void sum_propensities(Sums& sums, const X& x) {
    sums.before[0] = 0;
    unroll<0, GROUPS>([&](auto group) CF_LAMBDA {
        constexpr u32 g = decltype(group)::value;
        real sum = 0;
        if constexpr (STRAIGHT_LINE) {
            unroll<g * GROUP_SIZE, (g + 1) * GROUP_SIZE>([&](auto channel) CF_LAMBDA {
                sums.within[decltype(channel)::value] = sum = add_channel<decltype(channel)::value>(sum, x);
            });
        } else {
            for (u32 j = 0; j < GROUP_SIZE; ++j) {
                sum = add_term(sum, model::REACTIONS[g * GROUP_SIZE + j].propensity, x);
            }
        }
        sums.before[g + 1] = g == 0 ? sum : sums.before[g] + sum;
    });
}

// Picks the channel by comparing with every running sum, which needs no variable index.
// `Number` is the type that is cheapest to select: an integer on the GPU, `real` in vector lanes.
template <class Number> CF_INLINE Number choose_among_all(const Sums& sums, real pick) {
    const real target = pick * sums.total();
    Number chosen = 0;
    unroll<0, GROUPS>([&](auto group) CF_LAMBDA {
        constexpr u32 g = decltype(group)::value;
        const real remainder = target - sums.before[g];
        if constexpr (g > 0) chosen = remainder >= 0 ? Number(g * GROUP_SIZE) : chosen;
        unroll<g * GROUP_SIZE, (g + 1) * GROUP_SIZE>([&](auto channel) CF_LAMBDA {
            constexpr u32 j = decltype(channel)::value;
            chosen = sums.within[j] <= remainder ? Number((j + 1) % GROUP_SIZE ? j + 1 : NONE) : chosen;
        });
    });
    return chosen;
}

// Picks the group, and sets `remainder` to the part of the target that falls within it.
template <class Number> CF_INLINE Number choose_group(const Sums& sums, real pick, real& remainder) {
    const real target = pick * sums.total();
    Number chosen = 0;
    real before = 0;
    unroll<1, GROUPS>([&](auto group) CF_LAMBDA {
        constexpr u32 g = decltype(group)::value;
        const bool reached = sums.before[g] <= target;
        chosen = reached ? Number(g) : chosen;
        before = reached ? sums.before[g] : before;
    });
    remainder = target - before;
    return chosen;
}

// Picks the channel within a group by recomputing the group's running sums. `term(j)` gives the group's j-th
// propensity.
template <class Terms, class X> CF_INLINE u32 choose_within(u32 group, real remainder, Terms term, const X& x) {
    real sum = 0;
    u32 passed = 0;
    const auto next = [&](u32 j) CF_LAMBDA {
        sum = add_term(sum, term(j), x);
        passed += sum <= remainder;
    };
    if constexpr (STRAIGHT_LINE) unroll<0, GROUP_SIZE>([&](auto j) CF_LAMBDA { next(decltype(j)::value); });
    else for (u32 j = 0; j < GROUP_SIZE; ++j) next(j);
    return passed < GROUP_SIZE ? group * GROUP_SIZE + passed : NONE;
}

// Whether the chosen channel fires. A time-dependent channel was chosen by an upper bound on its propensity, and fires
// with probability propensity / bound. This thinning is exact.
template <class X> CF_INLINE bool accept(const Job& job, Cursor& cursor, u32 channel, const X& x) {
    bool fires = channel != NONE;
    if constexpr (model::FIRST_BOUND < SLOTS) {
        const u32 slot = fires ? model::REACTIONS[channel].propensity.factors[ORDER - 1] : ONE;
        if (slot >= model::FIRST_BOUND) {
            const double u = uniform<double>(philox(job.key, cursor.number, THINNING_STREAM, cursor.draws).first);
            unroll<model::FIRST_BOUND, SLOTS>([&](auto bound) CF_LAMBDA {
                constexpr u32 s = decltype(bound)::value;
                if (slot == s) fires = u * x[s] < model::timed_rate(s, x, cursor.time);
            });
        }
    }
    fires = fires && measure_until(job, cursor, x, cursor.time);
    if (!fires) cursor.status = Status::Rejected;
    return fires;
}

// The state as `model::refresh` sees it. With ALL, every formula is re-evaluated, and otherwise only those that read a
// slot in `touched`.
template <class X, bool ALL> struct Refresher {
    X& x;
    Range window;
    u64 touched;
    bool must_stop;  // a propensity is negative, or something that a trigger reads has changed

    CF_INLINE double operator[](u32 slot) const { return x[slot]; }
    template <class... Slots> CF_INLINE bool changed(Slots... slots) const {
        return ALL || (touched & (slot_bit(slots) | ... | 0));
    }
    CF_INLINE void set_rate(u32 slot, double rate) {
        must_stop |= rate < 0;
        x[slot] = real(rate);
    }
    CF_INLINE void set_bound(u32 slot, Range rate) { set_rate(slot, rate.hi); }
    CF_INLINE void set_watch(u32 slot, double value) {
        must_stop |= bits_of(x[slot]) != bits_of(real(value));
        x[slot] = real(value);
    }
};

// Collects the slots that any formula reads. The compiler reduces this to a constant.
struct InputCollector {
    Range window;
    u64 inputs;

    CF_INLINE double operator[](u32) const { return 0; }
    template <class... Slots> CF_INLINE bool changed(Slots... slots) {
        inputs |= (slot_bit(slots) | ... | 0);
        return false;
    }
    CF_INLINE void set_rate(u32, double) {}
    CF_INLINE void set_bound(u32, Range) {}
    CF_INLINE void set_watch(u32, double) {}
};

CF_INLINE u64 formula_inputs() {
    InputCollector collector{0.0, 0};
    model::refresh(collector);
    return collector.inputs;
}

// This and `refresh_touched` return whether the run must stop.
template <class X> CF_INLINE bool refresh_all(X& x, Range window) {
    Refresher<X, true> refresher{x, window, 0, false};
    model::refresh(refresher);
    return refresher.must_stop;
}

template <class X> CF_INLINE bool refresh_touched(X& x, Range window, u64 touched) {
    Refresher<X, false> refresher{x, window, touched, false};
    if (touched & formula_inputs()) model::refresh(refresher);
    return refresher.must_stop;
}

// Applies a channel's changes to a state in memory, several at a time so that their loads overlap.
template <class Changes, class X> CF_INLINE void fire(Cursor& cursor, Changes change, u64 touched, X& x) {
    u32 largest = 0;
    constexpr u32 N = MAX_CHANGES % 4 ? MAX_CHANGES : 4;
    for (u32 first = 0; first < MAX_CHANGES; first += N) {
        u32 slots[N];
        real counts[N];
        bool more = false;
        unroll<0, N>([&](auto index) CF_LAMBDA {
            constexpr u32 i = decltype(index)::value;
            const auto one = change(first + i);
            slots[i] = one.slot;
            counts[i] = x[one.slot] + real(one.delta);
            more = one.slot != ONE;
        });
        unroll<0, N>([&](auto index) CF_LAMBDA {
            constexpr u32 i = decltype(index)::value;
            x[slots[i]] = counts[i];
            largest = greatest(largest, high_bits(counts[i]));
        });
        if (!more) break;
    }
    if (refresh_touched(x, cursor.window, touched) | !in_range(largest)) cursor.status = Status::Fired;
    measure_change(cursor, x, cursor.time);
}

}  // namespace cf
