// The first half of a step: each membrane picks the rule, other than evolution, that it takes part
// in. It picks evenly among those that apply, and among them is "none" if all their objects could
// evolve instead. When more membranes want an object than there are copies, further rounds follow.
#pragma once
#include "stepwise/desk.cuh"
#include "stepwise/evolve.cuh"

namespace cf {

// Calls body(rule, lanes) for each rule that some of the membranes `among` have picked.
template <class Body> CF_INLINE void each_pick(const Tile& tile, Lanes among, const Body& body) {
    while (any(among)) {
        u32 rule = tile.rule;
        Lanes lanes = among;
        if (rule == Tile::VARIED) {
            lanes = {};
            each_lane(among, [&](u32 lane) CF_LAMBDA {
                if (rule == Tile::VARIED) rule = tile.rules[lane];
                if (rule == tile.rules[lane]) lanes.flip(lane);
            });
        }
        among = among - lanes;
        body(rule, lanes);
    }
}

// The offer on which a rule draws, or null if nothing competes for its object.
CF_INLINE Offer* offer_for(const Job& job, const Tile& tile, const Rule& rule) {
    if (!model::SEND_INS || rule.offer == NONE) return nullptr;
    if (rule.action == SEND_IN) return offers_of(job, outer_before(job, tile.site)) + rule.offer;
    return tile.holds ? offers_of(job, tile.site) + rule.offer : nullptr;
}

// Ranks make the pick independent of the order in which rules come up, and of their repeating.
CF_INLINE bool outranks(const Dice& dice, u32 lane, u32 rule, u32 other) {
    return rule != other && dice.throw_for(RANK, lane, rule).first > dice.throw_for(RANK, lane, other).first;
}

CF_COLD inline void reopen(const Job& job, Tile& tile) {
    tile.open = tile.wishing;
    each_pick(tile, tile.bidding, [&](u32 rule, const Lanes& lanes) CF_LAMBDA {
        if (offer_for(job, tile, tables(job).rules[rule])->granted) tile.open = tile.open - lanes;
    });
    tile.engaged = tile.engaged - tile.open;
    tile.forced = {};
}

CF_COLD inline void consider(const Job& job, Tile& tile, u32 number, const Lanes& able, bool can_evolve) {
    const Rule& rule = tables(job).rules[number];
    tile.need += rule.products[2] - rule.products[0];
    if (rule.action == DIVIDE && tile.holds) atomic_max(&job.control->nested_division, number + 1);
    const Offer* offer = offer_for(job, tile, rule);
    if (offer && offer->left == 0) return;
    if (tile.rule == NONE) {
        tile.rule = number;
        tile.open = tile.live();
        tile.engaged = tile.forced = {};
    }
    const Lanes lanes = able & tile.open;
    if (!can_evolve) tile.forced = tile.forced | lanes;
    if (tile.rule != number && any(lanes)) {
        if (tile.rule != Tile::VARIED) each_lane(tile.engaged, [&](u32 lane) CF_LAMBDA { tile.rules[lane] = tile.rule; });
        tile.rule = Tile::VARIED;
        const Dice dice(job, tile);
        each_lane(lanes, [&](u32 lane) CF_LAMBDA {
            if (!tile.engaged.has(lane) || outranks(dice, lane, number, tile.rules[lane])) tile.rules[lane] = number;
        });
    }
    tile.engaged = tile.engaged | lanes;
}

// After a round that asked for too much, each wish becomes a bid with the chance that would just do.
CF_COLD inline void bid(const Job& job, Tile& tile, Offer& offer, const Lanes& wishing) {
    Lanes bidding = wishing;
    if (offer.crowd > offer.left) {
        const Dice dice(job, tile);
        each_lane(wishing, [&](u32 lane) CF_LAMBDA {
            if (high_product(dice.throw_for(BID, lane, 0).first, offer.crowd) >= offer.left) bidding.flip(lane);
        });
    }
    tile.wishing = tile.wishing | wishing;
    tile.bidding = tile.bidding | bidding;
    const u64 wishes = size(wishing), bids = size(bidding);
    atomic_add(&offer.wishes, wishes);
    if (atomic_add(&offer.bids, bids) + bids > offer.left || bids < wishes) raise(&job.control->contested);
}

// The least distance at which every dividing membrane finds a lane that is not taken, or 0.
CF_COLD inline u32 room_for_sisters(const Lanes& dividing, const Lanes& taken) {
    if (size(taken) + size(dividing) > model::TILE) return 0;
    for (u32 distance = 1; distance < model::TILE; ++distance) {
        if (!any(rotated(dividing, distance) & taken)) return distance;
    }
    return 0;
}

CF_COLD inline void settle(const Job& job, Tile& tile) {
    const Lanes free = (tile.engaged & tile.open) - tile.forced;
    if (any(free)) {
        const Dice dice(job, tile);
        each_lane(free, [&](u32 lane) CF_LAMBDA {
            if (outranks(dice, lane, NONE, tile.rule_of(lane))) tile.engaged.flip(lane);
        });
    }
    tile.wishing = tile.bidding = tile.dividing = {};
    each_pick(tile, tile.engaged, [&](u32 number, const Lanes& lanes) CF_LAMBDA {
        const Rule& rule = tables(job).rules[number];
        Offer* offer = offer_for(job, tile, rule);
        if (offer && any(lanes & tile.open)) bid(job, tile, *offer, lanes & tile.open);
        if (rule.action == SEND_IN) tile.need += rule.products[2] - rule.products[0];
        if (rule.action == DIVIDE) tile.dividing = tile.dividing | lanes;
        if (rule.action == DISSOLVE && tile.holds) job.sites[tile.site].dissolving = 1;
    });
    if (model::DIVISION && any(tile.dividing)) {
        tile.distance = room_for_sisters(tile.dividing, tile.live());
        tile.spawns = tile.distance == 0;
        if (!tile.spawns) return;
        // Both daughters move if they can. A stem cell that stayed would need a new tile for each division.
        tile.distance = room_for_sisters(tile.dividing, tile.dividing);
        atomic_add(&job.control->wanted_tiles, 1);
        atomic_add(&job.control->wanted_bytes, tile_bytes(tile.need - tile.unused));
    }
}

struct Prospect {
    u64 growth;  // in entries, at most
    bool evolves, engages;
};

CF_COLD inline Prospect prospect_of(const Job& job, const Tile& tile, u32 i) {
    const Tables t = tables(job);
    const Entries entries = tile.entries();
    const u32* first = t.kind_rules[entries.kinds[i]].first;
    u64 after = 0, stays = 0, rules = 0;
    bool evolves = false;
    for (u32 charge = 0; charge < CHARGES; ++charge, first += 2) {
        if (!(tile.charges >> charge & 1)) continue;
        const Lanes lanes = entries.lanes[i] & tile.charged[charge];
        if (!any(lanes)) continue;
        rules += first[2] - first[1];
        evolves |= first[0] != first[1];
        stays |= first[0] == first[1];
        after += entries_made(t, first[0], first[1], entries.counts[i], lanes);
    }
    after = greatest<u64>(after + stays, 1);
    // Each rule that takes one copy of several splits the entry.
    return {(entries.counts[i] > 1 ? after * (1 + rules) : after) - 1, evolves, rules > 0};
}

CF_INLINE void survey(const Job& job, Tile& tile) {
    const Tables t = tables(job);
    const Entries entries = tile.entries();
    const u32 charges = tile.charges;
    u64 growth = 0;
    u32 unused = 0, first = tile.length, end = 0;
    bool evolves = false;
    const auto look = [&](u32 i) CF_LAMBDA {
        const Kind kind = t.kinds[entries.kinds[i]];
        const u32 traits = kind.traits & charges * (EVOLVES | ENGAGES);
        unused += entries.kinds[i] == UNUSED;
        if (traits == 0) return false;
        const bool is_renamed = traits == charges * EVOLVES && outcome(kind, charges) != SEVERAL;
        const Prospect prospect = is_renamed ? Prospect{0, true, false} : prospect_of(job, tile, i);
        if (prospect.evolves || prospect.engages) {
            first = least(first, i);
            end = i + 1;
        }
        growth += prospect.growth;
        evolves |= prospect.evolves;
        return prospect.engages;
    };
    sift(tile.awake, tile.scan_end(), look, [&](u32 i) CF_LAMBDA {
        const u32* rules = t.kind_rules[entries.kinds[i]].first;
        for (u32 charge = 0; charge < CHARGES; ++charge, rules += 2) {
            if (rules[1] == rules[2]) continue;
            const Lanes lanes = entries.lanes[i] & tile.charged[charge];
            for (u32 rule = rules[1]; rule < rules[2] && any(lanes); ++rule) {
                consider(job, tile, rule, lanes, rules[0] != rules[1]);
            }
        }
    });
    growth = team_sum(growth);
    unused = u32(team_sum(unused));
    evolves = votes(evolves);
    first = team_min(first);
    end = ~team_min(~end);
    alone([&]() CF_LAMBDA {
        tile.need += growth;
        tile.unused = greatest(tile.unused, unused);
        tile.evolves = evolves;
        tile.surveyed = tile.length;
        tile.awake = first;
        tile.awake_end = end;
    });
}

CF_INLINE void survey_offers(const Job& job, Tile& tile) {
    const Tables t = tables(job);
    const u32* first = t.labels[job.sites[tile.site].label].send_ins;
    if (first[0] == first[CHARGES]) return;
    const Offer* offers = offers_of(job, outer_before(job, tile.site));
    for (u32 charge = 0; charge < CHARGES; ++charge) {
        if (!(tile.charges >> charge & 1)) continue;
        const auto is_offered = [&](u32 rule) CF_LAMBDA { return offers[t.rules[rule].offer].left > 0; };
        sift(first[charge], first[charge + 1], is_offered, [&](u32 rule) CF_LAMBDA {
            consider(job, tile, rule, tile.charged[charge], offers[t.rules[rule].offer].evolves);
        });
    }
}

CF_INLINE void choose(const Job& job, Tile& tile) {
    constexpr u64 MOST_ENTRIES = 1 << 30, MORE_THAN_ANY_MEMORY = u64(1) << 60;
    if (tile.charges == 0) return;
    Control& control = *job.control;
    Site& site = job.sites[tile.site];
    alone([&]() CF_LAMBDA {
        tile.holds = site.inner > 0;
        tile.need = tile.length;
        tile.evolves = false;
        if (tile.holds) {
            const Label& label = tables(job).labels[site.label];
            tile.need += label.kinds[1] - label.kinds[0];
            site.dissolving = 0;
        }
        if (control.round == 0) tile.rule = NONE;
        if (model::SEND_INS && tile.rule != NONE) reopen(job, tile);
    });
    if (tile.awake < tile.scan_end()) survey(job, tile);
    if (model::SEND_INS) survey_offers(job, tile);
    alone([&]() CF_LAMBDA {
        if (tile.rule != NONE) settle(job, tile);
        const bool active = tile.evolves || (tile.rule != NONE && any(tile.engaged));
        if (active) raise(&control.active);
        tile.busy = active || tile.holds;
        if (!tile.busy || tile.need <= tile.capacity) return;
        atomic_add(&control.wanted_bytes, larger_capacity(tile.need) * ENTRY_BYTES);
        if (tile.need > MOST_ENTRIES) atomic_max(&control.wanted_bytes, MORE_THAN_ANY_MEMORY);
    });
}

}  // namespace cf
