// Division of a membrane that holds others. Only a system that may do that includes this file.
//
// Such a membrane is alone in its site. It divides like any other, which leaves the daughters in lanes 0 and 1 of
// the site's tile. `take_census` then tells the host, which lays out a new list of sites, in which each daughter has
// a site and a copy of all the sites inside. `copy_tiles` fills those, and the pass ends with `gather` and
// `choose_rules`. Census, Copy and NestedJob are mirrored in simulate/membranes/nested.rs.
#pragma once
#include "stepwise/kernels.cuh"

namespace cf {

// What a site holds, and the bytes that a copy of its tiles takes.
struct Census {
    u64 membranes, tiles, bytes;
};

// A new site, with the lane of the daughter that it takes from its former site, or NONE if it takes all membranes.
struct Copy {
    u32 site, daughter;
};

struct NestedJob {
    Job run;
    Census* census;         // by former site
    const u64* first_copy;  // by former site, where its copies start; then where the last ones end
    const Copy* copies;
    u64 former_sites;
};

// Objects that arrive from inside during the division go to both daughters.
CF_INLINE void receive_in_daughters(const Job& job, Tile& tile) {
    const u32 before = tile.length;
    receive(job, tile);
    parallel_for(before, tile.length, [&](u32 i) CF_LAMBDA { tile.entries().lanes[i] = tile.live(); });
}

CF_KERNEL(take_census, NestedJob, THREADS, RESIDENT) {
    const Control& control = *job.run.control;
    for (u64 number = CF_WORKER; number < control.tiles; number += CF_WORKERS) {
        Tile& tile = *control.directory[number];
        if (is_dead(control.directory, tile)) continue;
        if (tile.has_children && tile.charges != 0) receive_in_daughters(job.run, tile);
        on_leader([&]() CF_LAMBDA {
            Census& census = job.census[tile.site];
            atomic_add(&census.membranes, u64(size(tile.live())));
            atomic_add(&census.tiles, u64(1));
            atomic_add(&census.bytes, tile_bytes(tile.length));
        });
    }
}

// Makes the copy of a tile that has this ordinal among its copies.
CF_COLD inline Tile& copy_tile(const Job& job, const Tile& tile, const Copy copy, u64 ordinal) {
    const bool is_daughter = copy.daughter != NONE;
    Lanes taken = {};
    if (is_daughter) taken.words[0] = u64(1) << copy.daughter;
    if (!is_daughter) taken = tile.live();
    Tile& made = new_tile(job, copy.site, tile.length);
    const Entries entries = made.entries();
    const u32 length = copy_entries(tile.entries(), tile.length, taken, entries);
    if (is_daughter) parallel_for(0, length, [&](u32 i) CF_LAMBDA { entries.lanes[i] = first_lane(); });
    on_leader([&]() CF_LAMBDA {
        for (u32 charge = 0; charge < CHARGES; ++charge) {
            const Lanes lanes = tile.charged[charge] & taken;
            if (any(lanes)) set_charge(made, is_daughter ? first_lane() : lanes, charge);
        }
        made.length = length;
        made.merge_at = tile.merge_at;
        // Lane 0 of these draws seeds the tile that an ordinary division adds.
        made.stream = RandomStream(job, tile).draw(NEW_STREAM, 1, ordinal).first;
        made.has_children = job.sites[copy.site].inner > 0;
    });
    return made;
}

// Copies the tiles of the former directory into the new sites.
CF_KERNEL(copy_tiles, NestedJob, THREADS, RESIDENT) {
    Control& control = *job.run.control;
    for (u64 number = CF_WORKER; number < control.tiles_before; number += CF_WORKERS) {
        const Tile& tile = *control.former_directory[number];
        if (is_dead(control.former_directory, tile)) continue;
        const u64 first = job.first_copy[tile.site], end = job.first_copy[tile.site + 1];
        for (u64 i = first; i < end; ++i) {
            const Copy copy = job.copies[i];
            Tile& made = copy_tile(job.run, tile, copy, i - first);
            on_leader([&]() CF_LAMBDA {
                control.directory[number < job.former_sites ? copy.site : atomic_add(&control.tiles, 1)] = &made;
            });
        }
    }
}

}  // namespace cf
