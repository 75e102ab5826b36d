// Phases 1 and 2 of DCBA: how often each block is applied. They take the objects out of the state.
#pragma once
#include "dcba/environment.cuh"

namespace cf {

// A block whose probabilities are all 0 is not there.
CF_INLINE bool has_chance(Environment& here, u32 slot) {
    const Block* block = here.block_at(slot);
    double total = 0;
    for (u32 rule = block->rules; rule < block[1].rules; ++rule) {
        total += probability(*here.chances(rule), here.step, here.inputs());
    }
    if (total == 0 || abs(total - 1) <= TOTAL_TOLERANCE) return total != 0;
    if (total > 0 && !here.job.strict) {
        atomic_max(here.job.log + SCALED_BLOCK, here.index_of(slot) + 1);
        return true;
    }
    here.fail(here.number, total > 0 ? Fault::TOTAL : Fault::PROBABILITY, here.index_of(slot));
    return false;
}

// Filters 1 and 2: lists the blocks that find their charge and their objects.
CF_INLINE u32 filter(Environment& here) {
    u32 noted = NONE;
    return here.team.keep(here.slots(), here.work.lists.applicable, [&](u32 slot) CF_LAMBDA {
        const Block* at = here.block_at(slot);
        const Block block = fetch(at);
        if (here.counts[block.gate] == 0) return NONE;
        if (HAS_CHARGES && here.counts[PLACES + block.region()] != block.before()) return NONE;
        if (!here.has_objects(at)) return NONE;
        if (HAS_FORMULAS && block.traits & VARIES && !has_chance(here, slot)) return NONE;
        if (HAS_CONFLICTS && block.traits & CONFLICTS && block.traits != noted) {
            team_or(here.work.sums.wanted + block.region(), 1u << block.after());
            noted = block.traits;
        }
        return slot;
    });
}

// Leaves one wanted charge for each membrane: a random one if the user allows that. Else it is a
// fault, which names the first block that wants each of two charges.
CF_INLINE void settle_charges(Environment& here, u32 applicable) {
    each(REGIONS, [&](u32 region) CF_LAMBDA {
        u32& wanted = here.work.sums.wanted[region];
        if (count_ones(wanted) < 2) return;
        if (here.job.resolves_conflicts) {
            Dice dice = here.dice(SLOTS);
            dice.position += 1 + region;
            for (u64 skipped = high_product(dice().first, u64(count_ones(wanted))); skipped > 0; --skipped) {
                wanted &= wanted - 1;
            }
        } else {
            const u32 charge = wanted & 1 ? 0 : 1;
            u32 first = NONE, second = NONE;
            CF_ROLLED for (u32 i = 0; i < applicable; ++i) {
                const u32 index = here.index_of(here.work.lists.applicable[i]);
                const Block block = here.tables.blocks[index];
                if (block.region() == region && block.after() == charge) first = least(first, index);
                if (block.region() == region && block.after() != charge) second = least(second, index);
            }
            here.fail(here.number, Fault::CONFLICT, first, second);
        }
        wanted &= 0 - wanted;
    });
}

CF_INLINE bool is_wide(Term need) { return WIDE_PLACES > 0 && need.place < WIDE_PLACES; }

CF_INLINE void add_weights(const Environment& here, const Block* block) {
    here.each_need(block, [&](Term need) CF_LAMBDA {
        if (need.weight == 0) return;
        team_add(here.work.sums.sums + (is_wide(need) ? need.weight : need.place), is_wide(need) ? 1u : need.weight);
    });
}

// With this many rivals, clearing all the sums takes less than finding theirs.
CF_INLINE bool are_many(u32 rivals) { return rivals > SUMS / 8; }
CF_INLINE void clear_sums(Sums& sums) {
    each(SUMS, [&](u32 i) CF_LAMBDA { sums.sums[i] = 0; });
}

// Applies the blocks that compete with nothing, and lists the rest with their weights added up.
CF_INLINE u32 find_rivals(Environment& here, u32 applicable) {
    const auto rival = [&](u32 i) CF_LAMBDA {
        const u32 slot = here.work.lists.applicable[i];
        const Block* block = here.block_at(slot);
        const bool is_out = HAS_CONFLICTS && block->traits & CONFLICTS &&
                            here.work.sums.wanted[block->region()] != 1u << block->after();
        const bool competes = RIVALS > 0 && block->traits & COMPETES;
        here.work.amounts.times[slot] = is_out || competes ? 0 : here.exhaust(block);
        if (is_out || !competes) return NONE;
        add_weights(here, block);
        return slot;
    };
    if constexpr (RIVALS > 0) return here.team.keep(applicable, here.work.lists.rivals[0], rival);
    // NVRTC up to 12.4 crashes on making a list that is always empty.
    each(applicable, rival);
    return 0;
}

CF_INLINE u64 share_of(const Environment& here, Term need) {
    const u64 count = here.counts[need.place];
    const u32* sums = here.work.sums.sums;
    if (need.weight == 0) return quotient(count, need.copies);
    if (!is_wide(need)) return narrow_share(count, u32(need.copies), need.weight, sums[need.place]);
    const u32 first = here.tables.wide_sums[need.place], kinds = here.tables.wide_sums[need.place + 1] - first;
    return wide_share(count, sums + CONTESTED_PLACES + first, here.tables.wide_copies + first,
                      here.tables.wide_weights + u64(first) * LIMBS, kinds, need.weight - CONTESTED_PLACES - first);
}

// The competing blocks that can still be applied. Each round moves them to the other list.
struct Rivals {
    u32 count, list;

    CF_INLINE Slot* slots(const Environment& here) const { return here.work.lists.rivals[list]; }

    // `visit` is told of each block, and whether it stays.
    template <class Visit> CF_INLINE void filter(Environment& here, const Visit& visit) {
        const Slot* before = slots(here);
        list ^= 1;
        count = here.team.keep(count, slots(here), [&](u32 i) CF_LAMBDA {
            const u32 slot = before[i];
            const bool stays = here.has_objects(here.block_at(slot));
            visit(here.block_at(slot), stays);
            return stays ? slot : NONE;
        });
    }
};

// Phase 1: rounds of proportional distribution.
template <bool IN_SHARED> CF_INLINE void distribute(Environment& here, Rivals& rivals) {
    u64* shares = here.work.amounts.shares;
    for (u32 rounds = here.job.accuracy; rounds > 0 && rivals.count > 0;) {
        const Slot* slots = rivals.slots(here);
        bool moved = false;
        each(rivals.count, [&](u32 i) CF_LAMBDA {
            u64 share = ~u64(0);
            here.each_need(here.block_at(slots[i]), [&](Term need) CF_LAMBDA {
                if (share != 0) share = least(share, share_of(here, need));
            });
            shares[i] = share;
            moved |= share != 0;
        });
        const bool many = are_many(rivals.count);
        if (many) clear_sums(here.work.sums);
        each(rivals.count, [&](u32 i) CF_LAMBDA {
            const u64 share = shares[i];
            if (share == 0 && many) return;
            if (share != 0) here.work.amounts.times[slots[i]] += share;
            here.each_need(here.block_at(slots[i]), [&](Term need) CF_LAMBDA {
                if (share != 0) take_count<IN_SHARED>(here.counts + need.place, share * need.copies);
                if (need.weight != 0 && !many) team_clear(here.work.sums.sums + (is_wide(need) ? need.weight : need.place));
            });
        });
        if (!Team::any(moved)) return;
        --rounds;
        rivals.filter(here, [&](const Block* block, bool stays) CF_LAMBDA {
            if (stays && rounds > 0) add_weights(here, block);
        });
    }
}

// A random order of the slots: a keyed permutation of 32 bits, so no two blocks tie.
struct Order {
    RandomBits keys;

    CF_INLINE u32 priority(u32 slot) const {
        const auto mix = [](u32 bits, u64 key, u32 odd) CF_LAMBDA {
            bits = (bits ^ u32(key)) * odd;
            return bits ^ bits >> 16;
        };
        slot = mix(mix(slot, keys.first, 0x9E3779B1u), keys.first >> 32, 0x85EBCA6Bu);
        return mix(mix(slot, keys.second, 0xC2B2AE35u), keys.second >> 32, 0x27D4EB2Fu);
    }
};

// Sorts the rivals with a bitonic network, and has one thread take them in turn.
CF_INLINE void take_turns(Environment& here, const Rivals& rivals, const Order& order) {
    Slot* slots = rivals.slots(here);
    for (u32 width = 1; width < rivals.count; width *= 2) {
        for (u32 distance = width; distance > 0; distance /= 2) {
            each(rivals.count, [&](u32 i) CF_LAMBDA {
                const u32 other = i ^ (distance == width ? 2 * width - 1 : distance);
                if (other < i || other >= rivals.count) return;
                const Slot first = slots[i], second = slots[other];
                if (order.priority(first) > order.priority(second)) return;
                slots[i] = second;
                slots[other] = first;
            });
        }
    }
    each(1, [&](u32) CF_LAMBDA {
        CF_ROLLED for (u32 i = 0; i < rivals.count; ++i) {
            here.work.amounts.times[slots[i]] += here.exhaust(here.block_at(slots[i]));
        }
    });
}

// Phase 2: the rivals take what they can, in a random order. In each round, every block that
// outranks all its competitors goes ahead, which gives what taking turns would.
CF_INLINE void maximise(Environment& here, Rivals& rivals) {
    const Order order{here.dice(SLOTS)()};
    u32* claims = here.work.sums.sums;
    while (rivals.count > 0) {
        const Slot* slots = rivals.slots(here);
        const u32 before = rivals.count;
        each(before, [&](u32 i) CF_LAMBDA {
            const u32 priority = order.priority(slots[i]);
            here.each_need(here.block_at(slots[i]), [&](Term need) CF_LAMBDA {
                if (need.weight != 0) team_max(claims + need.place, priority);
            });
        });
        each(before, [&](u32 i) CF_LAMBDA {
            const u32 slot = slots[i], priority = order.priority(slot);
            bool wins = true;
            here.each_need(here.block_at(slot), [&](Term need) CF_LAMBDA {
                wins &= need.weight == 0 || claims[need.place] == priority;
            });
            if (wins) here.work.amounts.times[slot] += here.exhaust(here.block_at(slot));
        });
        const bool many = are_many(before);
        if (many) clear_sums(here.work.sums);
        rivals.filter(here, [&](const Block* block, bool) CF_LAMBDA {
            if (many) return;
            here.each_need(block, [&](Term need) CF_LAMBDA {
                if (need.weight != 0) team_clear(claims + need.place);
            });
        });
        // Where all compete for one plentiful object, a round settles only one.
        const u32 settled = before - rivals.count;
        if (settled == 0 || (settled < before / 8 && settled < 8 + before / Team::SIZE * 4)) {
            return take_turns(here, rivals, order);
        }
    }
}

}  // namespace cf
