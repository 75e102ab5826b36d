// The kernels. A beat is `gate`, `apply_rules`, `gather` and `choose_rules`. It makes one step, or
// one round of a contest for objects, or nothing if the host is needed. No block waits for another.
#pragma once
#include "stepwise/apply.cuh"

namespace cf {

constexpr u32 THREADS = 128, RESIDENT = 4;

#ifdef __CUDACC__
#define CF_WORKER ((blockIdx.x * blockDim.x + threadIdx.x) / TEAM)
#define CF_WORKERS (gridDim.x * blockDim.x / TEAM)
#else
#define CF_WORKER block
#define CF_WORKERS blocks
#endif

struct Description {
    u64 threads, resident;
    u64 tile_bytes, entry_bytes;  // a new tile takes no more than the first, and the second for each entry
};

struct DescribeJob {
    Description* description;
};

CF_KERNEL(describe, DescribeJob, 1, 1) {
    *job.description = {THREADS, RESIDENT, tile_bytes(0) + 4 * ENTRY_BYTES, ENTRY_BYTES + ENTRY_BYTES / 8 + 1};
}

CF_KERNEL(start, Job, THREADS, RESIDENT) {
    for (u32 number = CF_WORKER; number < job.site_count; number += CF_WORKERS) {
        const Site& site = job.sites[number];
        const u32 length = site.contents[1] - site.contents[0];
        Tile& tile = new_tile(job, number, length);
        share(0, length, [&](u32 i) CF_LAMBDA {
            const Product held = job.contents[site.contents[0] + i];
            put(tile.entries(), i, u32(held.what), held.count, first_lane());
        });
        alone([&]() CF_LAMBDA {
            recharge(tile, first_lane(), site.charge);
            tile.name = number;
            tile.length = length;
            tile.holds = site.inner > 0;
            job.control->directory[number] = &tile;
        });
    }
}

CF_KERNEL(gate, Job, 1, 1) {
    Control& c = *job.control;
    c.beat = WAIT;
    if (!c.active || c.step == c.stop || c.overflow || c.nested_division) return;
    if (c.contested) {
        c.beat = CONTEST;
        ++c.round;
    } else {
        if (c.wanted_bytes > c.arena_bytes - c.arena_used || c.tiles + c.wanted_tiles > c.directory_size) return;
        c.beat = STEP;
        c.round = 0;
        c.tiles_before = c.tiles;
        ++c.step;
    }
    ++c.beats;
    c.active = c.contested = c.wanted_bytes = c.wanted_tiles = 0;
}

CF_KERNEL(apply_rules, Job, THREADS, RESIDENT) {
    const Control& control = *job.control;
    if (control.beat != STEP) return;
    for (u64 i = CF_WORKER; i < control.tiles_before; i += CF_WORKERS) apply(job, *control.directory[i]);
}

CF_KERNEL(gather, Job, THREADS, RESIDENT) {
    const Control& control = *job.control;
    if (control.beat == WAIT) return;
    for (u32 desk = CF_WORKER; desk < job.desk_count; desk += CF_WORKERS) {
        Site& site = job.sites[job.desks[desk]];
        Tile& tile = *control.directory[job.desks[desk]];
        if (tile.charges == 0) {
            if (member() == 0) site.dissolved = 1;
        } else if (tile.holds && control.beat == CONTEST) {
            judge_bids(job, tile.site);
        } else if (tile.holds) {
            receive(job, tile);
            merge_if_due(job, tile);
            if (model::SEND_INS) make_offers(job, tile);
        }
    }
}

CF_KERNEL(choose_rules, Job, THREADS, RESIDENT) {
    const Control& control = *job.control;
    if (control.beat == WAIT) return;
    for (u64 i = CF_WORKER; i < control.tiles; i += CF_WORKERS) choose(job, *control.directory[i]);
}

// Copies the tiles of the former directory, all but the dead, to a new arena and directory.
CF_KERNEL(relocate, Job, THREADS, RESIDENT) {
    Control& control = *job.control;
    for (u64 number = CF_WORKER; number < control.tiles_before; number += CF_WORKERS) {
        const Tile& tile = *control.former_directory[number];
        if (is_dead(control.former_directory, tile)) continue;
        Tile& moved = *reinterpret_cast<Tile*>(allocate(job, tile.bytes()));
        alone([&]() CF_LAMBDA {
            moved = tile;
            moved.storage = reinterpret_cast<unsigned char*>(&moved + 1);
            control.directory[number < job.site_count ? number : atomic_add(&control.tiles, 1)] = &moved;
        });
        const Entries from = tile.entries(), to = moved.entries();
        share(0, tile.length, [&](u32 i) CF_LAMBDA { put(to, i, from.kinds[i], from.counts[i], from.lanes[i]); });
    }
}

// Adds up each kind over all membranes.
CF_KERNEL(census, Job, THREADS, RESIDENT) {
    const Control& control = *job.control;
    u64* totals = job.totals + CF_WORKER % job.shards * job.kinds;
    for (u64 number = CF_WORKER; number < control.tiles; number += CF_WORKERS) {
        const Tile& tile = *control.directory[number];
        const Entries entries = tile.entries();
        for (u32 i = member(); i < tile.length; i += TEAM) {
            const u32 kind = entries.kinds[i];
            if (job.counted[kind] && !add_to(totals + kind, entries.counts[i], size(entries.lanes[i]))) {
                report_overflow(job, kind);
            }
        }
    }
}

// Lists every membrane and what it holds, for a trace.
CF_KERNEL(list, Job, THREADS, RESIDENT) {
    Control& control = *job.control;
    for (u32 number = CF_WORKER; number < control.tiles; number += CF_WORKERS) {
        const Tile& tile = *control.directory[number];
        const Entries entries = tile.entries();
        for (u32 i = member(); i < tile.length + CHARGES; i += TEAM) {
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
}

}  // namespace cf
