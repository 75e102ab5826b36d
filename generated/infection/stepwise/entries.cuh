// Allocates tiles, and grows and compacts their lists of entries.
#pragma once
#include "stepwise/state.cuh"

namespace cf {

// A new tile gets an eighth more entries than it needs, and one that grows gets half more. Each also gets at least
// 8 spare entries. Capacities are multiples of 4, which keeps the arrays aligned.
CF_INLINE u64 first_capacity(u64 need) { return (need + need / 8 + 11) / 4 * 4; }
CF_INLINE u64 larger_capacity(u64 need) { return (need + need / 2 + 11) / 4 * 4; }
CF_INLINE u64 tile_bytes(u64 need) { return sizeof(Tile) + first_capacity(need) * ENTRY_BYTES; }
CF_INLINE u32 next_merge(u32 length) { return length + length / 2 + 8; }

// This cannot fail: a step starts only once the arena has room for all that its tiles asked for.
CF_INLINE unsigned char* allocate(const Job& job, u64 bytes) {
    if (rank() == 0) atomic_add(&job.control->kept_bytes, bytes);
    const u64 offset = group_sum(rank() == 0 ? atomic_add(&job.control->arena_used, bytes) : 0);
    return job.control->arena + offset;
}

// A tile with room for `need` entries, and as yet no membranes and no entries.
CF_INLINE Tile& new_tile(const Job& job, u32 site, u64 need) {
    Tile& tile = *reinterpret_cast<Tile*>(allocate(job, tile_bytes(need)));
    on_leader([&]() CF_LAMBDA {
        for (Lanes& lanes : tile.charged) lanes = {};
        tile.storage = reinterpret_cast<unsigned char*>(&tile + 1);
        tile.capacity = u32(first_capacity(need));
        tile.length = tile.unused = tile.charges = 0;
        tile.merge_at = next_merge(u32(need));
        tile.site = site;
        tile.busy = tile.is_dormant = tile.has_children = false;
        tile.reset_scan();
    });
    return tile;
}

CF_INLINE void put(const Entries& entries, u32 i, u32 kind, u64 count, const Lanes& lanes) {
    entries.kinds[i] = kind;
    entries.counts[i] = count;
    entries.lanes[i] = lanes;
}

CF_INLINE void append(Tile& tile, u32 kind, u64 count, const Lanes& lanes) {
    put(tile.entries(), next_index(&tile.length), kind, count, lanes);
}

// Copies the entries of the membranes `among`, leaving out unused entries, and returns how many it copied. `from`
// and `to` may be the same list.
CF_COLD inline u32 copy_entries(const Entries from, u32 length, const Lanes among, const Entries to) {
    u32 copied = 0;
    for (u32 base = 0; base < length; base += GROUP) {
        const u32 i = base + rank(), kind = i < length ? from.kinds[i] : UNUSED;
        const Lanes lanes = i < length ? from.lanes[i] & among : Lanes{};
        const u64 count = i < length ? from.counts[i] : 0;
        const u32 kept = ballot(kind != UNUSED && any(lanes));
        sync_group();
        if (kept >> rank() & 1) put(to, copied + count_ones(kept & ((1u << rank()) - 1)), kind, count, lanes);
        copied += count_ones(kept);
    }
    sync_group();
    return copied;
}

// Fills the tile's list from `from`, leaving out unused entries and free lanes.
CF_INLINE void compact(Tile& tile, const Entries& from) {
    const u32 length = copy_entries(from, tile.length, tile.live(), tile.entries());
    on_leader([&]() CF_LAMBDA {
        tile.length = length;
        tile.unused = 0;
        tile.reset_scan();
    });
}

CF_INLINE void enlarge(const Job& job, Tile& tile) {
    const Entries before = tile.entries();
    const u64 capacity = larger_capacity(tile.need);
    unsigned char* storage = allocate(job, capacity * ENTRY_BYTES);
    on_leader([&]() CF_LAMBDA {
        atomic_add(&job.control->kept_bytes, -(tile.capacity * ENTRY_BYTES));
        tile.storage = storage;
        tile.capacity = u32(capacity);
    });
    compact(tile, before);
}

}  // namespace cf
