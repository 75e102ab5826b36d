// One step of the rejection method (after Thanh, Priami and Zunino, 2014), in pieces that both layouts share.
//
// Candidates arrive at the rate of the summed upper bounds. Each names a channel in proportion to its bound, and fires
// with probability propensity / bound. This thinning is exact. While the bounds stay as they are, candidates do not
// depend on the state, so a layout can find many at once. It drops those that follow a change of the bounds, and finds
// them again from the same draws.
#pragma once
#include "rssa/bounds.cuh"
#include "ssa/draws.cuh"

namespace cf {

using model::WIDTH;

struct Candidate {
    Term term;
    u32 leaf, channel;
    double constant;
    double threshold;  // uniform between 0 and the channel's bound; it fires if its propensity is above this
};

// Finds the channel within the leaf that a search has reached.
CF_INLINE Candidate candidate_at(const Bounds& bounds, u32 leaf, double remainder) {
    const Term& term = model::PRODUCTS[leaf];
    const double bound = bound_of(term, bounds);
    u32 channel = term.first_channel;
    double constant = model::REACTIONS[channel].constant;
    for (u32 left = term.channels; left > 1 && remainder >= constant * bound; --left) {
        remainder -= constant * bound;
        constant = model::REACTIONS[++channel].constant;
    }
    return {term, leaf, channel, constant, term.channels > 0 ? remainder : infinity()};
}

// The changes in a channel's own row, with the intervals of their counts.
struct Firing {
    u32 slots[WIDTH], more;
    real deltas[WIDTH];
    Range intervals[WIDTH];
};

CF_INLINE Firing firing_of(const Bounds& bounds, u32 channel) {
    Firing firing{};
    firing.more = model::REACTIONS[channel].more;
    unroll<0, WIDTH>([&](auto index) CF_LAMBDA {
        constexpr u32 i = decltype(index)::value;
        const auto change = model::REACTIONS[channel].changes[i];
        firing.slots[i] = change.slot;
        firing.deltas[i] = change.delta;
        firing.intervals[i] = {HAS_FORMULAS ? bounds.box[change.slot].lo : 0, bounds.box[change.slot].hi};
    });
    return firing;
}

#ifdef CF_MEASURES
struct SlotSet {
    u32 words[SLOTS / 32 + 1];
};
CF_CONSTEXPR SlotSet measured_slots() {
    SlotSet all{};
    for (u32 i = 0; measures::SLOTS_READ[i] != ONE; ++i) all.words[measures::SLOTS_READ[i] / 32] |= 1u << measures::SLOTS_READ[i] % 32;
    return all;
}
CF_TABLE SlotSet MEASURED_SLOTS = measured_slots();

// Whether the measures must see a candidate. In a large network, most firings change nothing that they read.
CF_INLINE bool is_measured(const Firing& firing) {
    u32 found = measures::CURVES > 0 || (model::HAS_LONG_ROWS && firing.more != 0);
    for (const u32 slot : firing.slots) found |= MEASURED_SLOTS.words[SLOTS < 32 ? 0 : slot / 32] >> slot % 32;
    return measures::FORMULAS > 0 && found & 1;
}
#else
CF_INLINE bool is_measured(const Firing&) { return false; }
#endif

enum class Outcome : u32 {
    Fired,
    Rejected,
    Escaped,   // it fired, and a count has left its interval
    Loose,     // it was rejected, and the ceiling of a count is much too high
    LooseLaw,  // it was rejected, and the ceiling of its law is much too high
};

CF_INLINE bool needs_new_bounds(Outcome outcome) { return outcome >= Outcome::Escaped; }

// Returns Fired if the candidate is to fire. A law is evaluated only if its lower bound does not decide that.
CF_INLINE Outcome judge(const Candidate& candidate, const Bounds& bounds, Slots x, double time) {
    const Term& term = candidate.term;
    const double mass_action = candidate.constant * product_of_counts(term, x);
    if (candidate.threshold < (HAS_LAWS ? mass_action * x[term.law] : mass_action)) return Outcome::Fired;
    if (HAS_LAWS && term.law != ONE && x[term.law] < bounds.ceiling[term.law]) {
        const double law = evaluate(term.law, {x}, time);
        if (candidate.threshold < mass_action * law) return Outcome::Fired;
        if (!(2 * law >= bounds.ceiling[term.law])) return Outcome::LooseLaw;
    }
    bool loose = false;
    for (const u32 slot : term.counts) loose |= is_loose(bounds.ceiling[slot], x[slot]);
    return loose ? Outcome::Loose : Outcome::Rejected;
}

CF_INLINE Outcome fire(const Firing& firing, const Bounds& bounds, Slots x) {
    real counts[WIDTH] = {};
    bool inside = true;
    unroll<0, WIDTH>([&](auto index) CF_LAMBDA {
        constexpr u32 i = decltype(index)::value;
        counts[i] = x[firing.slots[i]] + firing.deltas[i];
        inside &= holds(firing.intervals[i], counts[i]);
    });
    unroll<0, WIDTH>([&](auto i) CF_LAMBDA { x[firing.slots[decltype(i)::value]] = counts[decltype(i)::value]; });
    if (model::HAS_LONG_ROWS && firing.more != 0) {
        for_changes(firing.more, [&](u32 slot, double delta) CF_LAMBDA {
            inside &= holds(bounds.box[slot], x[slot] += real(delta));
        });
    }
    return inside ? Outcome::Fired : Outcome::Escaped;
}

// The team changes the bounds as an outcome requires. Returns the run's status.
static CF_COLD Status mend_bounds(Bounds& bounds, Slots x, Range window, Outcome outcome, u32 leaf, u32 channel) {
    const Term& term = model::PRODUCTS[leaf];
    bool must_stop = false;
    if (outcome == Outcome::Escaped) {
        for_changes(channel, [&](u32 slot, double) CF_LAMBDA {
            if (holds(bounds.box[slot], x[slot])) return;
            must_stop |= !in_range(high_bits(x[slot])) || renew(bounds, x, window, slot);
        });
    } else if (outcome == Outcome::Loose) {
        for (const u32 slot : term.counts) {
            if (is_loose(bounds.ceiling[slot], x[slot])) must_stop |= renew(bounds, x, window, slot);
        }
    } else if constexpr (HAS_LAWS) {
        team::once([&]() CF_LAMBDA { narrow(bounds, x, window, term.law); });
        publish_formulas(bounds, x, {nullptr, term.law, 1});
        // The time window may be what has become too wide, and a stop chooses a new one.
        if (term.law >= FIRST_BOUND) return Status::Rejected;
    }
    return must_stop ? Status::Fired : Status::Running;
}

// Whether a layout must count an outcome in `Run::unfired`. `handle_stop` counts those that stop the run as Rejected.
CF_INLINE bool is_unfired(Outcome outcome, Status status) {
    return outcome != Outcome::Fired && outcome != Outcome::Escaped && status != Status::Rejected;
}

}  // namespace cf
