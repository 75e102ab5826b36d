// The second half of a step: the chosen rules take their objects, the rest evolve under the charges
// that the step began with, and then membranes divide, dissolve and change charge.
#pragma once
#include "stepwise/choose.cuh"

namespace cf {

// The membranes in `open` still owe the object that their rule consumes. Takes it from entry i.
CF_COLD inline void consume_from(const Job& job, Tile& tile, u32 i) {
    const Entries entries = tile.entries();
    const u32 kind = entries.kinds[i];
    Lanes paying = {};
    each_pick(tile, tile.open & entries.lanes[i], [&](u32 number, const Lanes& lanes) CF_LAMBDA {
        const Rule& rule = tables(job).rules[number];
        if (rule.kind == kind && !offer_for(job, tile, rule)) paying = paying | lanes;
    });
    if (!any(paying)) return;
    tile.open = tile.open - paying;
    const Lanes others = entries.lanes[i] - paying;
    if (any(others)) {
        entries.lanes[i] = others;
        if (entries.counts[i] > 1) append(tile, kind, entries.counts[i] - 1, paying);
    } else if (--entries.counts[i] == 0) {
        entries.kinds[i] = UNUSED;
    }
}

CF_INLINE void consume(const Job& job, Tile& tile) {
    const Tables t = tables(job);
    if (tile.rule != Tile::VARIED && t.rules[tile.rule].action == SEND_IN) return;
    const u32* held = tile.entries().kinds;
    const u32 engaging = tile.charges * ENGAGES;
    alone([&]() CF_LAMBDA { tile.open = tile.engaged; });
    sift(
        tile.awake, tile.scan_end(), [&](u32 i) CF_LAMBDA { return (t.kinds[held[i]].traits & engaging) != 0; },
        [&](u32 i) CF_LAMBDA { consume_from(job, tile, i); });
}

// A new tile with what the dividing membranes hold.
CF_COLD inline Tile& spawn(const Job& job, const Tile& tile, u64 need) {
    Tile& twin = new_tile(job, tile.site, need);
    const u32 length = copy_entries(tile.entries(), tile.length, tile.dividing, twin.entries());
    alone([&]() CF_LAMBDA {
        twin.length = length;
        twin.name = Dice(job, tile).throw_for(NAME, 0, 0).first;
        job.control->directory[atomic_add(&job.control->tiles, 1)] = &twin;
    });
    return twin;
}

CF_COLD inline void copy_to_sisters(Tile& tile, const Lanes& dividing, u32 distance) {
    const Entries entries = tile.entries();
    share(0, tile.length, [&](u32 i) CF_LAMBDA {
        if (entries.kinds[i] == UNUSED) return;
        entries.lanes[i] = entries.lanes[i] | rotated(entries.lanes[i] & dividing, distance);
    });
}

// Gives membranes a charge, or frees their lanes if that is NONE.
CF_COLD inline void recharge(Tile& tile, const Lanes& lanes, u32 to) {
    u32 charges = 0;
    for (u32 charge = 0; charge < CHARGES; ++charge) {
        const Lanes now = charge == to ? tile.charged[charge] | lanes : tile.charged[charge] - lanes;
        tile.charged[charge] = now;
        charges |= u32(any(now)) << charge;
    }
    tile.charges = charges;
    tile.wake();
}

CF_COLD inline void produce(const Job& job, Tile& tile, const Rule& rule, u32 daughter, const Lanes& lanes) {
    for (u32 p = rule.products[daughter]; p < rule.products[daughter + 1]; ++p) {
        const Product product = tables(job).products[p];
        if (rule.action == SEND_OUT || rule.action == DISSOLVE) {
            send(job, outer_after(job, tile.site), u32(product.what), product.count, size(lanes));
        } else {
            append(tile, u32(product.what), product.count, lanes);
        }
    }
    recharge(tile, lanes, rule.action == DISSOLVE ? NONE : rule.charges[daughter]);
}

// Leaves in `open` the membranes that have dissolved.
CF_COLD inline void conclude(const Job& job, Tile& tile, Tile& twin) {
    tile.open = {};
    each_pick(tile, tile.engaged, [&](u32 number, const Lanes& lanes) CF_LAMBDA {
        const Rule& rule = tables(job).rules[number];
        if (job.applied) atomic_add(job.applied + number, size(lanes));
        const bool divides = model::DIVISION && rule.action == DIVIDE;
        produce(job, divides && tile.distance != 0 ? twin : tile, rule, 0, lanes);
        if (divides) {
            if (tile.spawns && tile.distance != 0) recharge(tile, lanes, NONE);
            produce(job, twin, rule, 1, rotated(lanes, tile.distance));
            change_population(job, tile.site, size(lanes));
        }
        if (model::DISSOLUTION && rule.action == DISSOLVE) {
            tile.open = tile.open | lanes;
            change_population(job, tile.site, -u64(size(lanes)));
        }
    });
}

CF_COLD inline void spill(const Job& job, Tile& tile) {
    const Entries entries = tile.entries();
    const u32 outer = outer_after(job, tile.site);
    share(0, tile.length, [&](u32 i) CF_LAMBDA {
        if (entries.kinds[i] == UNUSED) return;
        const u32 membranes = size(entries.lanes[i] & tile.open);
        if (membranes == 0) return;
        send(job, outer, tables(job).kind_rules[entries.kinds[i]].object, entries.counts[i], membranes);
        entries.lanes[i] = entries.lanes[i] - tile.open;
        if (!any(entries.lanes[i])) entries.kinds[i] = UNUSED;
    });
}

// The first tile of a site is kept even with no membranes.
CF_INLINE bool is_dead(Tile* const* directory, const Tile& tile) { return tile.charges == 0 && directory[tile.site] != &tile; }

CF_INLINE void apply(const Job& job, Tile& tile) {
    if (!tile.busy) return;
    const u64 twin_need = tile.need - tile.unused;
    const bool engaged = tile.rule != NONE;
    if (tile.need > tile.capacity) enlarge(job, tile);
    if (model::SEND_INS && tile.holds) hand_over(job, tile);
    if (engaged) consume(job, tile);
    if (tile.evolves) evolve(job, tile);
    if (engaged) {
        const bool divides = model::DIVISION && any(tile.dividing);
        Tile& twin = divides && tile.spawns ? spawn(job, tile, twin_need) : tile;
        if (divides && tile.distance != 0) copy_to_sisters(twin, tile.dividing, tile.distance);
        alone([&]() CF_LAMBDA { conclude(job, tile, twin); });
        if (model::DISSOLUTION && any(tile.open)) spill(job, tile);
        if (divides && tile.spawns && tile.distance != 0) compact(tile, tile.entries());
    }
    merge_if_due(job, tile);
    alone([&]() CF_LAMBDA {
        tile.busy = false;
        if (!is_dead(job.control->directory, tile)) return;
        atomic_add(&job.control->dead_tiles, 1);
        atomic_add(&job.control->kept_bytes, -tile.bytes());
    });
}

}  // namespace cf
