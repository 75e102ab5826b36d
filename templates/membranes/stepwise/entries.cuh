// A tile's list of entries: making room, adding, and merging.
#pragma once
#include "stepwise/state.cuh"

namespace cf {

// Multiples of 4 keep the arrays aligned.
CF_INLINE u64 first_capacity(u64 need) { return (need + need / 8 + 11) / 4 * 4; }
CF_INLINE u64 larger_capacity(u64 need) { return (need + need / 2 + 11) / 4 * 4; }
CF_INLINE u64 tile_bytes(u64 need) { return sizeof(Tile) + first_capacity(need) * ENTRY_BYTES; }
CF_INLINE u32 next_merge(u32 length) { return length + length / 2 + 8; }

// A step starts only once the arena has all that its tiles asked for.
CF_INLINE unsigned char* allocate(const Job& job, u64 bytes) {
    if (member() == 0) atomic_add(&job.control->kept_bytes, bytes);
    const u64 offset = team_sum(member() == 0 ? atomic_add(&job.control->arena_used, bytes) : 0);
    return job.control->arena + offset;
}

// With no membranes and no entries.
CF_INLINE Tile& new_tile(const Job& job, u32 site, u64 need) {
    Tile& tile = *reinterpret_cast<Tile*>(allocate(job, tile_bytes(need)));
    alone([&]() CF_LAMBDA {
        for (Lanes& lanes : tile.charged) lanes = {};
        tile.storage = reinterpret_cast<unsigned char*>(&tile + 1);
        tile.capacity = u32(first_capacity(need));
        tile.length = tile.unused = tile.charges = 0;
        tile.merge_at = next_merge(u32(need));
        tile.site = site;
        tile.busy = tile.holds = false;
        tile.wake();
    });
    return tile;
}

CF_INLINE void put(const Entries& entries, u32 i, u32 kind, u64 count, const Lanes& lanes) {
    entries.kinds[i] = kind;
    entries.counts[i] = count;
    entries.lanes[i] = lanes;
}

CF_INLINE void append(Tile& tile, u32 kind, u64 count, const Lanes& lanes) {
    put(tile.entries(), claim(&tile.length), kind, count, lanes);
}

// Copies what the membranes `among` hold, without gaps, and gives the number of entries. The two
// lists may be one.
CF_COLD inline u32 copy_entries(const Entries from, u32 length, const Lanes among, const Entries to) {
    u32 copied = 0;
    for (u32 base = 0; base < length; base += TEAM) {
        const u32 i = base + member(), kind = i < length ? from.kinds[i] : UNUSED;
        const Lanes lanes = kind != UNUSED ? from.lanes[i] & among : Lanes{};
        const u64 count = kind != UNUSED ? from.counts[i] : 0;
        const u32 kept = votes(any(lanes));
        meet();
        if (kept >> member() & 1) put(to, copied + count_ones(kept & ((1u << member()) - 1)), kind, count, lanes);
        copied += count_ones(kept);
    }
    meet();
    return copied;
}

// Makes `from` the tile's entries, without gaps and without lanes that are free.
CF_INLINE void compact(Tile& tile, const Entries& from) {
    const u32 length = copy_entries(from, tile.length, tile.live(), tile.entries());
    alone([&]() CF_LAMBDA {
        tile.length = length;
        tile.unused = 0;
        tile.wake();
    });
}

CF_INLINE void enlarge(const Job& job, Tile& tile) {
    const Entries before = tile.entries();
    const u64 capacity = larger_capacity(tile.need);
    unsigned char* storage = allocate(job, capacity * ENTRY_BYTES);
    alone([&]() CF_LAMBDA {
        atomic_add(&job.control->kept_bytes, -(tile.capacity * ENTRY_BYTES));
        tile.storage = storage;
        tile.capacity = u32(capacity);
    });
    compact(tile, before);
}

// Rewrites a chain of entries of one kind as the binary digits of each membrane's count.
CF_INLINE bool add_digits(const Entries& entries, u32 chain, u32 digits) {
    // The words taken together. A GPU thread has little stack.
    constexpr u32 SLICE = TEAM > 1 ? 1 : WORDS;
    u64 lost = 0;
    for (u32 first = 0; first < WORDS; first += SLICE) {
        u64 sum[64][SLICE], carry[SLICE];
        for (u32 digit = 0; digit < digits; ++digit) each_word<SLICE>([&](u32 w) CF_LAMBDA { sum[digit][w] = 0; });
        for (u32 i = chain; i != NONE; i = entries.links[i]) {
            for (u64 count = entries.counts[i]; count; count &= count - 1) {
                each_word<SLICE>([&](u32 w) CF_LAMBDA { carry[w] = entries.lanes[i].words[first + w]; });
                for (u32 digit = lowest_one(count); digit < digits; ++digit) {
                    each_word<SLICE>([&](u32 w) CF_LAMBDA {
                        const u64 before = sum[digit][w];
                        sum[digit][w] = before ^ carry[w];
                        carry[w] &= before;
                    });
                }
                each_word<SLICE>([&](u32 w) CF_LAMBDA { lost |= carry[w]; });
            }
        }
        for (u32 i = chain, digit = 0; digit < digits; i = entries.links[i], ++digit) {
            each_word<SLICE>([&](u32 w) CF_LAMBDA { entries.lanes[i].words[first + w] = sum[digit][w]; });
        }
    }
    for (u32 i = chain, digit = 0; i != NONE; i = entries.links[i], ++digit) {
        if (digit < digits) entries.counts[i] = u64(1) << digit;
        if (digit >= digits) entries.kinds[i] = UNUSED;
    }
    return lost == 0;
}

// Leaves a chain of entries of one kind no longer than it was, and no longer than 64.
CF_COLD inline void merge_chain(const Job& job, const Entries entries, u32 chain) {
    const u32 kind = entries.kinds[chain];
    const Lanes first = entries.lanes[chain];
    u64 total = 0;
    u32 length = 0;
    bool alike = true, fits = true;
    for (u32 i = chain; i != NONE; i = entries.links[i], ++length) {
        total += entries.counts[i];
        fits &= total >= entries.counts[i];
        alike &= !any((entries.lanes[i] - first) | (first - entries.lanes[i]));
    }
    if (alike) {
        entries.counts[chain] = total;
        for (u32 i = entries.links[chain]; i != NONE; i = entries.links[i]) entries.kinds[i] = UNUSED;
    } else {
        const u32 digits = fits ? bit_length(total) : 64;
        fits = digits > length || add_digits(entries, chain, digits);
    }
    if (!fits) report_overflow(job, kind);
}

// Chains the entries by a hash of their kinds, and merges those of each kind.
CF_COLD inline void merge(const Job& job, Tile& tile) {
    const Entries entries = tile.entries();
    const u32 length = tile.length;
    share(0, length, [&](u32 i) CF_LAMBDA { entries.heads[i] = NONE; });
    share(0, length, [&](u32 i) CF_LAMBDA {
        const u32 kind = entries.kinds[i];
        if (kind != UNUSED) entries.links[i] = exchange(&entries.heads[high_product(kind * 0x9E3779B1u, length)], i);
    });
    share(0, length, [&](u32 bucket) CF_LAMBDA {
        for (u32 chain = entries.heads[bucket]; chain != NONE;) {
            const u32 kind = entries.kinds[chain];
            u32 same = NONE, others = NONE;
            while (chain != NONE) {
                const u32 i = chain;
                chain = entries.links[i];
                const bool matches = entries.kinds[i] == kind;
                entries.links[i] = matches ? same : others;
                same = matches ? i : same;
                others = matches ? others : i;
            }
            if (entries.links[same] != NONE) merge_chain(job, entries, same);
            chain = others;
        }
    });
    compact(tile, entries);
    alone([&]() CF_LAMBDA { tile.merge_at = next_merge(tile.length); });
}

// Entries of one kind add up, so merging can wait until the list has grown by half.
CF_INLINE void merge_if_due(const Job& job, Tile& tile) {
    if (tile.length > tile.merge_at || tile.unused > tile.length / 4 + 4) merge(job, tile);
}

}  // namespace cf
