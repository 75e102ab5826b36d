// One step of Gillespie's direct method, in pieces that every layout shares.
//
// Channels stand in GROUPS groups of GROUP. Propensities are summed in order within each group,
// and the groups' sums in order; a draw picks a group and then a channel in it. Every layout
// rounds in just this order. So all layouts give the same bits, and a run can move from one to
// another at any moment.
#pragma once
#include "ssa/run.cuh"

namespace cf {

using model::GROUP;
using model::GROUPS;
using model::ORDER;
using model::SLOTS;
using model::Term;
using model::WIDTH;

constexpr u32 CHANNELS = GROUPS * GROUP;
// No channel. Rounding picks this about once in 2^52 draws, and then nothing fires.
constexpr u32 NONE = CHANNELS;

struct Draw {
    real wait;  // exponential
    real pick;  // uniform
};

CF_INLINE Draw draw(const Key& key, u32 run, u64 number) {
    const RandomBits bits = philox(key, run, FIRING_STREAM, number);
    return {exponential<real>(bits.first), uniform<real>(bits.second)};
}

// sum + the term's propensity.
template <class X> CF_INLINE real add_term(real sum, const Term& term, const X& x) {
    real product = term.constant;
    if constexpr (ORDER > 1) product = fused(product, x[term.factors[0]], term.shift);
    unroll<1, ORDER - 1>([&](auto i) CF_LAMBDA { product *= x[term.factors[decltype(i)::value]]; });
    return fused(product, x[term.factors[ORDER - 1]], sum);
}

// Beyond this, straight-line code takes too long to compile and no longer fits a cache.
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

// The same for a channel known when compiling, with the table dissolved.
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
    real before[GROUPS + 1];  // the sum of the groups before each; the last is the total
    real within[STRAIGHT_LINE ? CHANNELS : 1];  // running sums inside each group
    CF_INLINE real total() const { return before[GROUPS]; }
};

template <class X> CF_INLINE void add_up(Sums& sums, const X& x) {
    sums.before[0] = 0;
    unroll<0, GROUPS>([&](auto group) CF_LAMBDA {
        constexpr u32 g = decltype(group)::value;
        real sum = 0;
        if constexpr (STRAIGHT_LINE) {
            unroll<g * GROUP, (g + 1) * GROUP>([&](auto channel) CF_LAMBDA {
                sums.within[decltype(channel)::value] = sum = add_channel<decltype(channel)::value>(sum, x);
            });
        } else {
            for (u32 j = 0; j < GROUP; ++j) sum = add_term(sum, model::REACTIONS[g * GROUP + j].propensity, x);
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
        const real rest = target - sums.before[g];
        if constexpr (g > 0) chosen = rest >= 0 ? Number(g * GROUP) : chosen;
        unroll<g * GROUP, (g + 1) * GROUP>([&](auto channel) CF_LAMBDA {
            constexpr u32 j = decltype(channel)::value;
            chosen = sums.within[j] <= rest ? Number((j + 1) % GROUP ? j + 1 : NONE) : chosen;
        });
    });
    return chosen;
}

// Picks the group, and leaves in `rest` what is to be found within it.
template <class Number> CF_INLINE Number choose_group(const Sums& sums, real pick, real& rest) {
    const real target = pick * sums.total();
    Number chosen = 0;
    real before = 0;
    unroll<1, GROUPS>([&](auto group) CF_LAMBDA {
        constexpr u32 g = decltype(group)::value;
        const bool reached = sums.before[g] <= target;
        chosen = reached ? Number(g) : chosen;
        before = reached ? sums.before[g] : before;
    });
    rest = target - before;
    return chosen;
}

// Picks the channel in a group by working out its running sums again. `term(j)` is its j-th.
template <class Terms, class X> CF_INLINE u32 choose_within(u32 group, real rest, Terms term, const X& x) {
    real sum = 0;
    u32 passed = 0;
    const auto next = [&](u32 j) CF_LAMBDA {
        sum = add_term(sum, term(j), x);
        passed += sum <= rest;
    };
    if constexpr (STRAIGHT_LINE) unroll<0, GROUP>([&](auto j) CF_LAMBDA { next(decltype(j)::value); });
    else for (u32 j = 0; j < GROUP; ++j) next(j);
    return passed < GROUP ? group * GROUP + passed : NONE;
}

// The time until the next firing, which is very long when nothing can fire.
CF_INLINE real waiting_time(real wait, real total) { return wait * reciprocal(total + 1 / PROPENSITY_LIMIT); }

// Moves to the next firing, or stops the run. A draw that passes a row is not used up, so rows
// do not change the trajectory.
CF_INLINE bool reach_firing(Cursor& cursor, real total, real waiting) {
    cursor.next = cursor.time + waiting;
    const bool usable = total <= PROPENSITY_LIMIT, review = is_review(cursor.draws);
    const bool reached = usable & !review & (cursor.next < cursor.stop);
    cursor.time = reached ? cursor.next : cursor.time;
    cursor.draws += reached;
    cursor.why = reached ? Stop::Running : !usable ? Stop::Invalid : review ? Stop::Review : Stop::Waited;
    return reached;
}

// Whether the chosen channel fires. One whose rate depends on time was chosen by an upper bound,
// and fires with probability rate / bound. This thinning is exact.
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
    if (!fires) cursor.why = Stop::Rejected;
    return fires;
}

// The leading bits of a count. As unsigned numbers they put negative counts above the limit too.
CF_INLINE u32 magnitude(real count) { return u32(bits_of(count) >> (8 * sizeof(real) - 32)); }
CF_INLINE bool in_range(u32 count_magnitude) { return count_magnitude < magnitude(COUNT_LIMIT); }

// What model::refresh works on. With EVERY it redoes all formulas, else those that read a touched slot.
template <class X, bool EVERY> struct Refresher {
    X& x;
    Range window;
    u64 touched;
    bool alert;  // a rate is negative, or something that a trigger reads has changed

    CF_INLINE double operator[](u32 slot) const { return x[slot]; }
    template <class... Slots> CF_INLINE bool changed(Slots... slots) const {
        return EVERY || (touched & (slot_bit(slots) | ... | 0));
    }
    CF_INLINE void set_rate(u32 slot, double rate) {
        alert |= rate < 0;
        x[slot] = real(rate);
    }
    CF_INLINE void set_bound(u32 slot, Range rate) { set_rate(slot, rate.hi); }
    CF_INLINE void set_watch(u32 slot, double value) {
        alert |= bits_of(x[slot]) != bits_of(real(value));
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

// Both return whether the run must stop.
template <class X> CF_INLINE bool refresh_all(X& x, Range window) {
    Refresher<X, true> refresher{x, window, 0, false};
    model::refresh(refresher);
    return refresher.alert;
}

template <class X> CF_INLINE bool refresh_touched(X& x, Range window, u64 touched) {
    Refresher<X, false> refresher{x, window, touched, false};
    if (touched & formula_inputs()) model::refresh(refresher);
    return refresher.alert;
}

// Applies a channel's changes to a state in memory, several at a time so that their loads overlap.
template <class Changes, class X> CF_INLINE void fire(Cursor& cursor, Changes change, u64 touched, X& x) {
    u32 largest = 0;
    constexpr u32 N = WIDTH % 4 ? WIDTH : 4;
    for (u32 first = 0; first < WIDTH; first += N) {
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
            largest = greatest(largest, magnitude(counts[i]));
        });
        if (!more) break;
    }
    if (refresh_touched(x, cursor.window, touched) | !in_range(largest)) cursor.why = Stop::Fired;
}

}  // namespace cf
