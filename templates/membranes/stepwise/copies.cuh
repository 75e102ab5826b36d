// Division of a membrane that holds others. Only a system that may do that includes this file.
//
// Such a membrane is alone in its site. It divides like any other, which leaves the daughters in lanes 0 and 1 of
// the site's tile. A census of the sites follows. From that a new list of sites is laid out, in which each daughter has
// a site and a copy of all the sites inside, and the tiles are copied there. nested.cuh does this for a run that is
// made alone, and nested_batch.cuh for a run of a batch. Census and Copy are mirrored in simulate/membranes/nested.rs.
#pragma once
#include "stepwise/apply.cuh"

namespace cf {

// What a site holds, and the bytes that a copy of its tiles takes.
struct Census {
    u64 membranes, tiles, bytes;
};

// A new site, with the lane of the daughter that it takes from its former site, or NONE if it takes all membranes.
struct Copy {
    u32 site, daughter;
};

// Objects that arrive from inside during the division go to both daughters.
CF_INLINE void receive_in_daughters(const Job& job, Tile& tile) {
    const u32 before = tile.length;
    receive(job, tile);
    parallel_for(before, tile.length, [&](u32 i) CF_LAMBDA { tile.entries().lanes[i] = tile.live(); });
}

// Adds a tile to the census of its site, once the step's rules have been applied.
CF_INLINE void add_to_census(const Job& job, Tile& tile, Census& census) {
    if (is_dead(job.control->directory, tile)) return;
    if (tile.has_children && tile.charges != 0) receive_in_daughters(job, tile);
    on_leader([&]() CF_LAMBDA {
        atomic_add(&census.membranes, u64(size(tile.live())));
        atomic_add(&census.tiles, u64(1));
        atomic_add(&census.bytes, tile_bytes(tile.length));
    });
}

// Makes the copy of a tile that has this ordinal among its copies. `is_first` says whether the tile is the first of its
// site.
CF_COLD inline void copy_tile(const Job& job, const Tile& tile, const Copy copy, u64 ordinal, bool is_first) {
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
        job.control->directory[is_first ? copy.site : atomic_add(&job.control->tiles, 1)] = &made;
    });
}

}  // namespace cf
