// The parts of a run's work, each for one tile or one mailbox. A pass takes one step, or runs one round of competition
// for objects: `plan_pass`, `execute_rules` if it is a step, `serve_mailbox` and `select_rules`. Each of those must be
// done everywhere before the next begins. kernels.cuh spreads one run over the device, and ensemble.cuh makes many.
#pragma once
#include "stepwise/apply.cuh"

namespace cf {

constexpr u32 THREADS = 128;

// A site's first tile takes at most this, plus FIRST_ENTRY_BYTES for each entry.
CF_INLINE u64 first_tile_bytes() { return tile_bytes(0) + 4 * ENTRY_BYTES; }
constexpr u64 FIRST_ENTRY_BYTES = ENTRY_BYTES + ENTRY_BYTES / 8 + 1;

CF_INLINE void build_first_tile(const Job& job, u32 number) {
    const Site& site = job.sites[number];
    const u32 length = site.contents[1] - site.contents[0];
    Tile& tile = new_tile(job, number, length);
    parallel_for(0, length, [&](u32 i) CF_LAMBDA {
        const Product held = job.contents[site.contents[0] + i];
        put(tile.entries(), i, u32(held.what), held.count, first_lane());
    });
    on_leader([&]() CF_LAMBDA {
        set_charge(tile, first_lane(), site.charge);
        tile.stream = number;
        tile.length = length;
        tile.has_children = site.inner > 0;
        job.control->directory[number] = &tile;
    });
}

CF_INLINE bool has_room_for_step(const Control& c) {
    return c.wanted_bytes <= c.arena_bytes - c.arena_used && c.tiles + c.wanted_tiles <= c.directory_size;
}

// Decides what the next pass does. It waits if the run has halted, failed or reached `stop`, or needs more memory.
CF_INLINE void plan_pass(Control& c) {
    c.pass = WAIT;
    if (!c.active || c.step == c.stop || c.overflow || c.nested_division) return;
    if (c.contested) {
        c.pass = COMPETE;
        ++c.round;
    } else {
        if (!has_room_for_step(c)) return;
        c.pass = STEP;
        c.round = 0;
        c.tiles_before = c.tiles;
        ++c.step;
    }
    ++c.passes;
    c.active = c.contested = c.wanted_bytes = c.wanted_tiles = 0;
}

// Ends a round of competition, or delivers a step's arrivals and makes the next step's offers.
CF_INLINE void serve_mailbox(const Job& job, u32 mailbox) {
    const Control& control = *job.control;
    Site& site = job.sites[job.mailboxes[mailbox]];
    Tile& tile = *control.directory[job.mailboxes[mailbox]];
    if (tile.charges == 0) {
        if (rank() == 0) site.dissolved = 1;
    } else if (tile.has_children && control.pass == COMPETE) {
        resolve_bids(job, tile.site);
    } else if (tile.has_children) {
        receive(job, tile);
        merge_if_due(job, tile);
        if (model::SEND_INS) make_offers(job, tile);
    }
}

// Garbage collection: copies a tile of the former directory to the present arena and directory, unless it is dead.
CF_INLINE void relocate_tile(const Job& job, u64 number) {
    Control& control = *job.control;
    const Tile& tile = *control.former_directory[number];
    if (is_dead(control.former_directory, tile)) return;
    Tile& moved = *reinterpret_cast<Tile*>(allocate(job, tile.bytes()));
    on_leader([&]() CF_LAMBDA {
        moved = tile;
        moved.storage = reinterpret_cast<unsigned char*>(&moved + 1);
        control.directory[number < job.site_count ? number : atomic_add(&control.tiles, 1)] = &moved;
    });
    const Entries from = tile.entries(), to = moved.entries();
    parallel_for(0, tile.length, [&](u32 i) CF_LAMBDA { put(to, i, from.kinds[i], from.counts[i], from.lanes[i]); });
}

// Lists a tile's membranes and what they hold. Listings for which there is no room are only counted.
CF_INLINE void list_tile(const Job& job, u32 number) {
    Control& control = *job.control;
    const Tile& tile = *control.directory[number];
    const Entries entries = tile.entries();
    for (u32 i = rank(); i < tile.length + CHARGES; i += GROUP) {
        const bool is_entry = i < tile.length;
        if (is_entry && entries.kinds[i] == UNUSED) continue;
        const Lanes lanes = is_entry ? entries.lanes[i] : tile.charged[i - tile.length];
        u64 place = atomic_add(&control.listed, size(lanes));
        if (place + size(lanes) > job.most_listings) continue;
        each_lane(lanes, [&](u32 lane) CF_LAMBDA {
            Listing& listing = job.listings[place++];
            listing = is_entry ? Listing{entries.counts[i], number, lane, tile.site, 0, entries.kinds[i], 0}
                               : Listing{0, number, lane, tile.site, i - tile.length, UNUSED, 0};
        });
    }
}

}  // namespace cf
