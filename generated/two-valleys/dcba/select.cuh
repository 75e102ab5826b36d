// Phases 1 and 2 of DCBA's selection stage, which decide how often each rule block is applied. They also remove
// the consumed objects from the state.
#pragma once
#include "dcba/left_sides.cuh"

namespace cf {

// Evaluates and checks the probabilities of a block that VARIES. If they are all 0, the block is not applicable.
CF_INLINE bool has_probability(Environment& env, u32 slot) {
    const Block* block = env.block_at(slot);
    double total = 0;
    for (u32 rule = block->rules; rule < block[1].rules; ++rule) {
        total += probability(*env.probabilities(rule), env.step, env.inputs());
    }
    if (total == 0 || abs(total - 1) <= TOTAL_TOLERANCE) return total != 0;
    if (total > 0 && !env.job.strict) {
        atomic_max(env.job.log + SCALED_BLOCK, env.index_of(slot) + 1);
        return true;
    }
    env.fail(env.number, total > 0 ? Fault::TOTAL : Fault::PROBABILITY, env.index_of(slot));
    return false;
}

// Filters 1 and 2: lists the blocks whose membrane has the right charge and whose left-hand side is present.
CF_INLINE u32 filter(Environment& env) {
    u32 last_flags = NONE;
    return env.group.compact(env.slots(), env.work.lists.applicable, [&](u32 slot) CF_LAMBDA {
        const Block block = fetch(env.block_at(slot));
        if (env.counts[block.first_place] == 0) return NONE;
        if (HAS_CHARGES && env.counts[PLACES + block.region()] != block.before()) return NONE;
        if (!left_side(env, {slot, block.needs, fetch(&env.block_at(slot)[1].needs)}).is_present(env)) return NONE;
        if (HAS_FORMULAS && block.flags & VARIES && !has_probability(env, slot)) return NONE;
        if (HAS_CONFLICTS && block.flags & CONFLICTS && block.flags != last_flags) {
            group_or(env.work.sums.new_charges + block.region(), 1u << block.after());
            last_flags = block.flags;
        }
        return slot;
    });
}

// The check of mutual consistency, which leaves one new charge for each membrane. If applicable blocks disagree,
// it picks a charge at random where the user allows that. Otherwise it logs a fault that names two such blocks.
CF_INLINE void check_consistency(Environment& env, u32 applicable) {
    each(REGIONS, [&](u32 region) CF_LAMBDA {
        u32& new_charges = env.work.sums.new_charges[region];
        if (count_ones(new_charges) < 2) return;
        if (env.job.resolves_conflicts) {
            RandomStream random = env.random_stream(SLOTS);
            random.position += 1 + region;
            for (u64 skipped = high_product(random().first, u64(count_ones(new_charges))); skipped > 0; --skipped) {
                new_charges &= new_charges - 1;
            }
        } else {
            const u32 charge = new_charges & 1 ? 0 : 1;
            u32 first = NONE, second = NONE;
            CF_ROLLED for (u32 i = 0; i < applicable; ++i) {
                const u32 index = env.index_of(env.work.lists.applicable[i]);
                const Block block = env.tables.blocks[index];
                if (block.region() == region && block.after() == charge) first = least(first, index);
                if (block.region() == region && block.after() != charge) second = least(second, index);
            }
            env.fail(env.number, Fault::CONFLICT, first, second);
        }
        new_charges &= 0 - new_charges;
    });
}

CF_INLINE bool is_wide(Term need) { return WIDE_PLACES > 0 && need.place < WIDE_PLACES; }

// Adds a block's weights to the sums of the places that it competes for.
CF_INLINE void add_weights(const Environment& env, const LeftSide& left) {
    left.each_need(env, [&](Term need) CF_LAMBDA {
        if (need.weight == 0) return;
        group_add(env.work.sums.sums + (is_wide(need) ? need.weight : need.place), is_wide(need) ? 1u : need.weight);
    });
}

// Whether clearing all the sums is quicker than clearing only those that so many competitors use. A GPU thread clears
// some dozens of words in the time that it waits for one block's needs.
CF_INLINE bool should_clear_all(u32 competitors) {
    return competitors > SUMS / 8 || (ThreadGroup::SIZE > 1 && SUMS <= 32 * ThreadGroup::SIZE);
}

CF_INLINE void clear_sums(Sums& sums) {
    for (u32 i = ThreadGroup::rank(); i < SUMS; i += ThreadGroup::SIZE) sums.sums[i] = 0;
    ThreadGroup::sync();
}

// Applies each consistent block that has no competitor maximally. Lists the other blocks, and sums their weights.
CF_INLINE u32 find_competitors(Environment& env, u32 applicable) {
    LeftSides lefts(env, env.work.lists.applicable, applicable);
    const auto competitor = [&](u32 i) CF_LAMBDA {
        const LeftSide left = lefts.take(i);
        const u32 slot = left.slot;
        const Block* block = env.block_at(slot);
        const bool is_inconsistent = HAS_CONFLICTS && block->flags & CONFLICTS &&
                            env.work.sums.new_charges[block->region()] != 1u << block->after();
        const bool competes = COMPETITORS > 0 && block->flags & COMPETES;
        env.work.applications.times[slot] = is_inconsistent || competes ? 0 : left.apply_maximally(env);
        if (is_inconsistent || !competes) return NONE;
        add_weights(env, left);
        return slot;
    };
    if constexpr (COMPETITORS > 0) return env.group.compact(applicable, env.work.lists.competitors[0], competitor);
    // NVRTC up to 12.4 crashes when it compiles a compaction whose result is always empty.
    each(applicable, competitor);
    return 0;
}

// The most applications that one need allows its block in a round of phase 1.
CF_INLINE u64 share_of(const Environment& env, Term need) {
    const u64 count = env.counts[need.place];
    const u32* sums = env.work.sums.sums;
    if (need.weight == 0) return quotient(count, need.copies);
    if (!is_wide(need)) return narrow_share(count, u32(need.copies), need.weight, sums[need.place]);
    const u32 first = env.tables.wide_sums[need.place], kinds = env.tables.wide_sums[need.place + 1] - first;
    return wide_share(count, sums + CONTESTED_PLACES + first, env.tables.wide_copies + first,
                      env.tables.wide_weights + u64(first) * LIMBS, kinds, need.weight - CONTESTED_PLACES - first);
}

// A block of GPU threads mostly has these counts in global memory, where an atomic addition spares it a load.
CF_INLINE void add_applications(const Environment& env, u32 slot, u64 more) {
    if constexpr (ThreadGroup::IS_BLOCK) {
        group_add(env.work.applications.times + slot, more);
    } else {
        env.work.applications.times[slot] += more;
    }
}

// The competing blocks that are still applicable. Two lists alternate: each round compacts one into the other.
struct Competitors {
    u32 count, list;

    CF_INLINE Slot* slots(const Environment& env) const { return env.work.lists.competitors[list]; }

    // Drops the blocks whose left-hand side is no longer present, and calls visit(left-hand side, whether it stays)
    // for each block.
    template <class Visit> CF_INLINE void filter(Environment& env, const Visit& visit) {
        LeftSides lefts(env, slots(env), count);
        list ^= 1;
        count = env.group.compact(count, slots(env), [&](u32 i) CF_LAMBDA {
            const LeftSide left = lefts.take(i);
            const bool stays = left.is_present(env);
            visit(left, stays);
            return stays ? left.slot : NONE;
        });
    }

    // Calls body(position in the list, left-hand side) for each block.
    template <class Body> CF_INLINE void each_block(const Environment& env, const Body& body) const {
        LeftSides lefts(env, slots(env), count);
        each(count, [&](u32 i) CF_LAMBDA { body(i, lefts.take(i)); });
    }
};

// A random order of the slots: a keyed permutation of 32 bits, so no two blocks tie.
struct RandomOrder {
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

// For phase 2: each contested place keeps the highest priority of the blocks that need it.
CF_INLINE void claim_places(const Environment& env, const LeftSide& left, const RandomOrder& order) {
    const u32 priority = order.priority(left.slot);
    left.each_need(env, [&](Term need) CF_LAMBDA {
        if (need.weight != 0) group_max(env.work.sums.sums + need.place, priority);
    });
}

CF_INLINE void clear_claims(const Environment& env, const Competitors& competitors) {
    if (should_clear_all(competitors.count)) return clear_sums(env.work.sums);
    competitors.each_block(env, [&](u32, const LeftSide& left) CF_LAMBDA {
        left.each_need(env, [&](Term need) CF_LAMBDA {
            if (need.weight != 0) group_clear(env.work.sums.sums + need.place);
        });
    });
}

// Phase 1, distribution: in each round, objects are shared proportionally among the blocks that compete for them.
// The blocks that are still applicable afterwards have claimed their places.
template <bool IN_SHARED> CF_INLINE void distribute(Environment& env, Competitors& competitors, const RandomOrder& order) {
    u64* shares = env.work.applications.shares;
    for (u32 rounds = env.job.accuracy; rounds > 0 && competitors.count > 0;) {
        bool moved = false;
        competitors.each_block(env, [&](u32 i, const LeftSide& left) CF_LAMBDA {
            u64 share = ~u64(0);
            left.each_need(env, [&](Term need) CF_LAMBDA {
                if (share != 0) share = least(share, share_of(env, need));
            });
            shares[i] = share;
            moved |= share != 0;
        });
        const bool clears_all = should_clear_all(competitors.count);
        if (clears_all) clear_sums(env.work.sums);
        competitors.each_block(env, [&](u32 i, const LeftSide& left) CF_LAMBDA {
            const u64 share = shares[i];
            if (share == 0 && clears_all) return;
            if (share != 0) add_applications(env, left.slot, share);
            left.each_need(env, [&](Term need) CF_LAMBDA {
                if (share != 0) take_count<IN_SHARED>(env.counts + need.place, share * need.copies);
                if (need.weight != 0 && !clears_all) {
                    group_clear(env.work.sums.sums + (is_wide(need) ? need.weight : need.place));
                }
            });
        });
        rounds = ThreadGroup::any(moved) ? rounds - 1 : 0;
        competitors.filter(env, [&](const LeftSide& left, bool stays) CF_LAMBDA {
            if (stays && rounds > 0) add_weights(env, left);
            if (stays && rounds == 0) claim_places(env, left, order);
        });
    }
}

// Sorts the competitors by priority with a bitonic network. One thread then applies each maximally, in that order.
CF_INLINE void apply_in_order(Environment& env, const Competitors& competitors, const RandomOrder& order) {
    Slot* slots = competitors.slots(env);
    for (u32 width = 1; width < competitors.count; width *= 2) {
        for (u32 distance = width; distance > 0; distance /= 2) {
            each(competitors.count, [&](u32 i) CF_LAMBDA {
                const u32 other = i ^ (distance == width ? 2 * width - 1 : distance);
                if (other < i || other >= competitors.count) return;
                const Slot first = slots[i], second = slots[other];
                if (order.priority(first) > order.priority(second)) return;
                slots[i] = second;
                slots[other] = first;
            });
        }
    }
    each(1, [&](u32) CF_LAMBDA {
        CF_ROLLED for (u32 i = 0; i < competitors.count; ++i) {
            env.work.applications.times[slots[i]] += left_side(env, need_range(env, slots[i])).apply_maximally(env);
        }
    });
}

// Phase 2, maximality: the competitors are applied maximally, in a random order. Each round applies in parallel
// every block that has the highest priority for all its objects, which gives the same result as applying them one
// by one.
CF_INLINE void maximise(Environment& env, Competitors& competitors, const RandomOrder& order) {
    // A round is slow if it settles under one block in SLOW_ROUND. A round costs about as much as
    // applying ROUND_COST blocks one by one, plus PASS_COST for each pass of the threads over the list.
    constexpr u32 SLOW_ROUND = 8, ROUND_COST = 8, PASS_COST = 4;
    const u32* claims = env.work.sums.sums;
    while (competitors.count > 0) {
        const u32 before = competitors.count;
        competitors.each_block(env, [&](u32, const LeftSide& left) CF_LAMBDA {
            const u32 priority = order.priority(left.slot);
            bool wins = true;
            left.each_need(env, [&](Term need) CF_LAMBDA {
                wins &= need.weight == 0 || claims[need.place] == priority;
            });
            if (wins) add_applications(env, left.slot, left.apply_maximally(env));
        });
        clear_claims(env, competitors);
        competitors.filter(env, [&](const LeftSide& left, bool stays) CF_LAMBDA {
            if (stays) claim_places(env, left, order);
        });
        // If all blocks compete for one plentiful object, a round removes only one block, and sorting is quicker.
        const u32 settled = before - competitors.count;
        if (settled == 0 ||
            (settled < before / SLOW_ROUND && settled < ROUND_COST + before / ThreadGroup::SIZE * PASS_COST)) {
            clear_claims(env, competitors);
            return apply_in_order(env, competitors, order);
        }
    }
}

}  // namespace cf
