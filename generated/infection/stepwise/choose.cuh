// The selection stage of a step: each membrane selects its blocking rule (send-in, send-out, dissolution or
// division). It picks uniformly among the applicable ones. Picking none is one more option if all their objects
// could evolve instead. If more membranes need an object than there are copies, further rounds decide among them.
#pragma once
#include "stepwise/mailbox.cuh"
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

// The offer from which a rule takes its object, or null if no other membrane can compete for that object.
CF_INLINE Offer* offer_for(const Job& job, const Tile& tile, const Rule& rule) {
    if (!model::SEND_INS || rule.offer == NONE) return nullptr;
    if (rule.action == SEND_IN) return offers_of(job, outer_before(job, tile.site)) + rule.offer;
    return tile.has_children ? offers_of(job, tile.site) + rule.offer : nullptr;
}

// Each rule has a random rank in each membrane, and the highest wins. So the pick is uniform, in whatever order
// and however often the rules are considered.
CF_INLINE bool outranks(const RandomStream& random, u32 lane, u32 rule, u32 other) {
    return rule != other && random.draw(RANK, lane, rule).first > random.draw(RANK, lane, other).first;
}

// Starts a further round, in which the membranes whose request was not granted select again.
CF_COLD inline void reopen_losers(const Job& job, Tile& tile) {
    tile.open = tile.requesting;
    each_pick(tile, tile.bidding, [&](u32 rule, const Lanes& lanes) CF_LAMBDA {
        if (offer_for(job, tile, tables(job).rules[rule])->granted) tile.open = tile.open - lanes;
    });
    tile.engaged = tile.engaged - tile.open;
    tile.forced = {};
}

// Offers an applicable blocking rule to the membranes `able`. `can_evolve` says whether its object could evolve
// instead.
CF_COLD inline void consider_rule(const Job& job, Tile& tile, u32 number, const Lanes& able, bool can_evolve) {
    const Rule& rule = tables(job).rules[number];
    tile.need += rule.products[2] - rule.products[0];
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
        const RandomStream random(job, tile);
        each_lane(lanes, [&](u32 lane) CF_LAMBDA {
            if (!tile.engaged.has(lane) || outranks(random, lane, number, tile.rules[lane])) tile.rules[lane] = number;
        });
    }
    tile.engaged = tile.engaged | lanes;
}

// Bids for an object. If the last round's unmet requests exceed the copies left, each request becomes a bid with
// probability left / unmet.
CF_COLD inline void bid(const Job& job, Tile& tile, Offer& offer, const Lanes& requesting) {
    Lanes bidding = requesting;
    if (offer.unmet > offer.left) {
        const RandomStream random(job, tile);
        each_lane(requesting, [&](u32 lane) CF_LAMBDA {
            if (high_product(random.draw(BID, lane, 0).first, offer.unmet) >= offer.left) bidding.flip(lane);
        });
    }
    tile.requesting = tile.requesting | requesting;
    tile.bidding = tile.bidding | bidding;
    const u64 requests = size(requesting), bids = size(bidding);
    atomic_add(&offer.requests, requests);
    if (atomic_add(&offer.bids, bids) + bids > offer.left || bids < requests) set_flag(&job.control->contested);
}

// The smallest rotation that moves every dividing membrane to a lane that is not taken, or 0 if there is none.
CF_COLD inline u32 room_for_sisters(const Lanes& dividing, const Lanes& taken) {
    if (size(taken) + size(dividing) > model::TILE) return 0;
    u32 word = 0;
    while (dividing.words[word] == 0) ++word;
    const u32 first = 64 * word + lowest_one(dividing.words[word]);
    for (u32 distance = 1; distance < model::TILE; ++distance) {
        if (!taken.has((first + distance) % model::TILE) && !any(rotated(dividing, distance) & taken)) return distance;
    }
    return 0;
}

// Lets membranes that need no blocking rule pick none, bids for objects, and finds lanes for the daughters of
// divisions.
CF_COLD inline void finish_selection(const Job& job, Tile& tile) {
    const Lanes free = (tile.engaged & tile.open) - tile.forced;
    if (any(free)) {
        const RandomStream random(job, tile);
        each_lane(free, [&](u32 lane) CF_LAMBDA {
            if (outranks(random, lane, NONE, tile.rule_of(lane))) tile.engaged.flip(lane);
        });
    }
    tile.requesting = tile.bidding = tile.dividing = {};
    each_pick(tile, tile.engaged, [&](u32 number, const Lanes& lanes) CF_LAMBDA {
        const Rule& rule = tables(job).rules[number];
        Offer* offer = offer_for(job, tile, rule);
        if (offer && any(lanes & tile.open)) bid(job, tile, *offer, lanes & tile.open);
        if (rule.action == SEND_IN) tile.need += rule.products[2] - rule.products[0];
        if (rule.action == DIVIDE) tile.dividing = tile.dividing | lanes;
        if (rule.action == DIVIDE && tile.has_children) atomic_max(&job.control->nested_division, number + 1);
        if (rule.action == DISSOLVE && tile.has_children) job.sites[tile.site].dissolving = 1;
    });
    if (model::DIVISION && any(tile.dividing)) {
        tile.distance = room_for_sisters(tile.dividing, tile.live());
        tile.needs_new_tile = tile.distance == 0;
        if (!tile.needs_new_tile) return;
        // Both daughters go to the new tile if they fit. Otherwise a membrane that keeps dividing in a full tile
        // would need a new tile for each division.
        tile.distance = room_for_sisters(tile.dividing, tile.dividing);
        atomic_add(&job.control->wanted_tiles, 1);
        atomic_add(&job.control->wanted_bytes, tile_bytes(tile.need - tile.unused));
    }
}

// What the coming step can do to an entry.
struct Forecast {
    u64 growth;  // the most entries that it can add
    bool evolves, has_blocking_rule;
};

CF_COLD inline Forecast forecast_of(const Job& job, const Tile& tile, u32 i) {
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

// The same for a kind that is only renamed, and has no blocking rule.
CF_INLINE Forecast forecast_of_renaming(const Kind& kind, u32 present) {
    const u32 evolving = kind.flags & present * EVOLVES;
    u32 after = evolving != present;
    each_word<CHARGES>([&](u32 charge) CF_LAMBDA { after += evolving >> charge & 1 && kind.becomes[charge] != UNUSED; });
    return {greatest(after, 1u) - 1, evolving != 0, false};
}

// Finds the rules that the tile's objects make applicable, and bounds the entries that the step needs.
CF_INLINE void scan_entries(const Job& job, Tile& tile) {
    const Tables t = tables(job);
    const Entries entries = tile.entries();
    const u32 charges = tile.charges;
    u64 growth = 0;
    u32 unused = 0, first = tile.length, end = 0;
    bool evolves = false;
    const auto look = [&](u32 i) CF_LAMBDA {
        const Kind kind = t.kinds[entries.kinds[i]];
        const u32 flags = kind.flags & charges * (EVOLVES | BLOCKING);
        unused += entries.kinds[i] == UNUSED;
        if (flags == 0) return false;
        Forecast forecast{0, true, false};
        if (flags != charges * EVOLVES || outcome(kind, charges) == SEVERAL) {
            forecast = flags < BLOCKING && is_only_renamed(kind, charges)
                           ? forecast_of_renaming(kind, tile.charges_of(entries.lanes[i], charges))
                           : forecast_of(job, tile, i);
        }
        if (forecast.evolves || forecast.has_blocking_rule) {
            first = least(first, i);
            end = i + 1;
        }
        growth += forecast.growth;
        evolves |= forecast.evolves;
        return forecast.has_blocking_rule;
    };
    for_selected(tile.reactive_first, tile.scan_end(), look, [&](u32 i) CF_LAMBDA {
        const u32* rules = t.kind_rules[entries.kinds[i]].first;
        for (u32 charge = 0; charge < CHARGES; ++charge, rules += 2) {
            if (rules[1] == rules[2]) continue;
            const Lanes lanes = entries.lanes[i] & tile.charged[charge];
            for (u32 rule = rules[1]; rule < rules[2] && any(lanes); ++rule) {
                consider_rule(job, tile, rule, lanes, rules[0] != rules[1]);
            }
        }
    });
    growth = group_sum(growth);
    unused = u32(group_sum(unused));
    evolves = ballot(evolves);
    first = group_min(first);
    end = ~group_min(~end);
    on_leader([&]() CF_LAMBDA {
        tile.need += growth;
        tile.unused = greatest(tile.unused, unused);
        tile.evolves = evolves;
        tile.scanned = tile.length;
        tile.reactive_first = first;
        tile.reactive_end = end;
    });
}

// Finds the send-in rules whose objects the parent membrane offers. Returns whether the tile's charges have any send-in
// rule at all.
CF_INLINE bool scan_send_ins(const Job& job, Tile& tile) {
    const Tables t = tables(job);
    const u32* first = t.labels[job.sites[tile.site].label].send_ins;
    u32 charges = 0;
    each_word<CHARGES>([&](u32 charge) CF_LAMBDA { charges |= u32(first[charge] != first[charge + 1]) << charge; });
    charges &= tile.charges;
    if (charges == 0) return false;
    const Offer* offers = offers_of(job, outer_before(job, tile.site));
    for (u32 charge = 0; charge < CHARGES; ++charge) {
        if (!(charges >> charge & 1)) continue;
        const auto is_offered = [&](u32 rule) CF_LAMBDA { return offers[t.rules[rule].offer].left > 0; };
        for_selected(first[charge], first[charge + 1], is_offered, [&](u32 rule) CF_LAMBDA {
            consider_rule(job, tile, rule, tile.charged[charge], offers[t.rules[rule].offer].evolves);
        });
    }
    return true;
}

CF_INLINE void select_rules(const Job& job, Tile& tile) {
    constexpr u64 MOST_ENTRIES = 1 << 30, MORE_THAN_ANY_MEMORY = u64(1) << 60;
    if (tile.charges == 0 || tile.is_dormant) return;
    Control& control = *job.control;
    Site& site = job.sites[tile.site];
    on_leader([&]() CF_LAMBDA {
        tile.has_children = site.inner > 0;
        tile.need = tile.length;
        tile.evolves = false;
        if (tile.has_children) {
            const Label& label = tables(job).labels[site.label];
            tile.need += label.kinds[1] - label.kinds[0];
            site.dissolving = 0;
        }
        if (control.round == 0) tile.rule = NONE;
        if (model::SEND_INS && tile.rule != NONE) reopen_losers(job, tile);
    });
    if (tile.reactive_first < tile.scan_end()) scan_entries(job, tile);
    const bool has_send_ins = model::SEND_INS && scan_send_ins(job, tile);
    on_leader([&]() CF_LAMBDA {
        if (tile.rule != NONE) finish_selection(job, tile);
        const bool active = tile.evolves || (tile.rule != NONE && any(tile.engaged));
        if (active) set_flag(&control.active);
        tile.busy = active || tile.has_children;
        tile.is_dormant = !tile.busy && !has_send_ins;
        if (!tile.busy || tile.need <= tile.capacity) return;
        atomic_add(&control.wanted_bytes, larger_capacity(tile.need) * ENTRY_BYTES);
        if (tile.need > MOST_ENTRIES) atomic_max(&control.wanted_bytes, MORE_THAN_ANY_MEMORY);
    });
}

}  // namespace cf
