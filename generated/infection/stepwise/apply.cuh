// The execution stage of a step. The selected blocking rules consume their objects, and the other objects evolve
// under the charges with which the step began. Then membranes divide, dissolve and change charge.
#pragma once
#include "stepwise/choose.cuh"

namespace cf {

// Takes one copy from entry i for each membrane whose rule consumes that kind. Here `open` holds the membranes
// that have not yet consumed their object.
CF_COLD inline void consume_from(const Job& job, Tile& tile, u32 i) {
    const Entries entries = tile.entries();
    const u32 kind = entries.kinds[i];
    Lanes consuming = {};
    each_pick(tile, tile.open & entries.lanes[i], [&](u32 number, const Lanes& lanes) CF_LAMBDA {
        const Rule& rule = tables(job).rules[number];
        if (rule.kind == kind && !offer_for(job, tile, rule)) consuming = consuming | lanes;
    });
    if (!any(consuming)) return;
    tile.open = tile.open - consuming;
    const Lanes others = entries.lanes[i] - consuming;
    if (any(others)) {
        entries.lanes[i] = others;
        if (entries.counts[i] > 1) append(tile, kind, entries.counts[i] - 1, consuming);
    } else if (--entries.counts[i] == 0) {
        entries.kinds[i] = UNUSED;
    }
}

CF_INLINE void consume(const Job& job, Tile& tile) {
    const Tables t = tables(job);
    if (tile.rule != Tile::VARIED && t.rules[tile.rule].action == SEND_IN) return;
    const u32* held = tile.entries().kinds;
    const u32 blocking = tile.charges * BLOCKING;
    on_leader([&]() CF_LAMBDA { tile.open = tile.engaged; });
    for_selected(
        tile.reactive_first, tile.scan_end(), [&](u32 i) CF_LAMBDA { return (t.kinds[held[i]].flags & blocking) != 0; },
        [&](u32 i) CF_LAMBDA { consume_from(job, tile, i); });
}

// A new tile with a copy of the dividing membranes' contents.
CF_COLD inline Tile& new_daughter_tile(const Job& job, const Tile& tile, u64 need) {
    Tile& daughters = new_tile(job, tile.site, need);
    const u32 length = copy_entries(tile.entries(), tile.length, tile.dividing, daughters.entries());
    on_leader([&]() CF_LAMBDA {
        daughters.length = length;
        daughters.stream = RandomStream(job, tile).draw(NEW_STREAM, 0, 0).first;
        job.control->directory[atomic_add(&job.control->tiles, 1)] = &daughters;
    });
    return daughters;
}

CF_COLD inline void copy_to_sisters(Tile& tile, const Lanes& dividing, u32 distance) {
    const Entries entries = tile.entries();
    parallel_for(0, tile.length, [&](u32 i) CF_LAMBDA {
        if (entries.kinds[i] == UNUSED) return;
        entries.lanes[i] = entries.lanes[i] | rotated(entries.lanes[i] & dividing, distance);
    });
}

// Gives membranes a charge, or frees their lanes if that is NONE.
CF_COLD inline void set_charge(Tile& tile, const Lanes& lanes, u32 to) {
    u32 charges = 0;
    for (u32 charge = 0; charge < CHARGES; ++charge) {
        const Lanes now = charge == to ? tile.charged[charge] | lanes : tile.charged[charge] - lanes;
        tile.charged[charge] = now;
        charges |= u32(any(now)) << charge;
    }
    tile.charges = charges;
    tile.reset_scan();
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
    set_charge(tile, lanes, rule.action == DISSOLVE ? NONE : rule.charges[daughter]);
}

// Adds the products of the blocking rules, and changes charges. Leaves in `open` the membranes that have
// dissolved.
CF_COLD inline void apply_blocking_rules(const Job& job, Tile& tile, Tile& daughters) {
    tile.open = {};
    each_pick(tile, tile.engaged, [&](u32 number, const Lanes& lanes) CF_LAMBDA {
        const Rule& rule = tables(job).rules[number];
        if (job.applied) atomic_add(job.applied + number, size(lanes));
        const bool divides = model::DIVISION && rule.action == DIVIDE;
        produce(job, divides && tile.distance != 0 ? daughters : tile, rule, 0, lanes);
        if (divides) {
            if (tile.needs_new_tile && tile.distance != 0) set_charge(tile, lanes, NONE);
            produce(job, daughters, rule, 1, rotated(lanes, tile.distance));
            change_membrane_count(job, tile.site, size(lanes));
        }
        if (model::DISSOLUTION && rule.action == DISSOLVE) {
            tile.open = tile.open | lanes;
            change_membrane_count(job, tile.site, -u64(size(lanes)));
        }
    });
}

// Sends the contents of the dissolved membranes to their parent.
CF_COLD inline void release_contents(const Job& job, Tile& tile) {
    const Entries entries = tile.entries();
    const u32 outer = outer_after(job, tile.site);
    parallel_for(0, tile.length, [&](u32 i) CF_LAMBDA {
        if (entries.kinds[i] == UNUSED) return;
        const u32 membranes = size(entries.lanes[i] & tile.open);
        if (membranes == 0) return;
        send(job, outer, tables(job).kind_rules[entries.kinds[i]].object, entries.counts[i], membranes);
        entries.lanes[i] = entries.lanes[i] - tile.open;
        if (!any(entries.lanes[i])) entries.kinds[i] = UNUSED;
    });
}

// A tile with no membranes is dead, unless it is the first tile of its site.
CF_INLINE bool is_dead(Tile* const* directory, const Tile& tile) {
    return tile.charges == 0 && directory[tile.site] != &tile;
}

CF_INLINE void execute_rules(const Job& job, Tile& tile) {
    if (!tile.busy) return;
    const u64 daughters_need = tile.need - tile.unused;
    const bool engaged = tile.rule != NONE;
    if (tile.need > tile.capacity) enlarge(job, tile);
    if (model::SEND_INS && tile.has_children) remove_granted(job, tile);
    if (engaged) consume(job, tile);
#ifdef CF_SIDE_EFFECTS
    forget_new_charges(tile);
#endif
    if (tile.evolves) evolve(job, tile);
#ifdef CF_SIDE_EFFECTS
    on_leader([&]() CF_LAMBDA {
        each_new_charge(job, tile, [&](const Lanes& lanes, u32 charge) CF_LAMBDA { set_charge(tile, lanes, charge); });
    });
#endif
    if (engaged) {
        const bool divides = model::DIVISION && any(tile.dividing);
        Tile& daughters = divides && tile.needs_new_tile ? new_daughter_tile(job, tile, daughters_need) : tile;
        if (divides && tile.distance != 0) copy_to_sisters(daughters, tile.dividing, tile.distance);
        on_leader([&]() CF_LAMBDA { apply_blocking_rules(job, tile, daughters); });
        if (model::DISSOLUTION && any(tile.open)) release_contents(job, tile);
        if (divides && tile.needs_new_tile && tile.distance != 0) compact(tile, tile.entries());
    }
    merge_if_due(job, tile);
    on_leader([&]() CF_LAMBDA {
        tile.busy = false;
        if (!is_dead(job.control->directory, tile)) return;
        atomic_add(&job.control->dead_tiles, 1);
        atomic_add(&job.control->kept_bytes, -tile.bytes());
    });
}

}  // namespace cf
