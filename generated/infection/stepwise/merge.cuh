// Merges a tile's entries of the same kind. A membrane's multiplicity is the sum over all those entries that
// include it.
#pragma once
#include "stepwise/entries.cuh"

namespace cf {

// A linked list of the entries of one kind.
struct Chain {
    const Entries& entries;
    u32 first;

    // Calls body(entry, its place in the chain).
    template <class Body> CF_INLINE u32 each(const Body& body) const {
        u32 place = 0;
        for (u32 i = first; i != NONE; i = entries.links[i]) body(i, place++);
        return place;
    }
};

// A chain is rewritten in binary: entry d gets the count 2^d, and the lanes whose multiplicity has bit d set. These two
// functions do that for SLICE words of the lanes, from word `first`. A GPU thread has room for only a few.
constexpr u32 SLICE = GROUP > 1 ? least(2u, WORDS) : WORDS, FEW_DIGITS = 3;

// The usual case, whose sums stay in registers.
CF_INLINE void add_few_digits(const Chain& chain, u32 digits, u32 first) {
    const Entries& entries = chain.entries;
    u64 sum[FEW_DIGITS][SLICE] = {};
    chain.each([&](u32 i, u32) CF_LAMBDA {
        const u64 count = entries.counts[i];
        each_word<SLICE>([&](u32 w) CF_LAMBDA {
            const u64 lanes = entries.lanes[i].words[first + w];
            u64 carry = 0;
            each_word<FEW_DIGITS>([&](u32 digit) CF_LAMBDA {
                const u64 before = sum[digit][w], added = count >> digit & 1 ? lanes : 0;
                sum[digit][w] = before ^ added ^ carry;
                carry = (before & added) | (carry & (before | added));
            });
        });
    });
    u32 i = chain.first;
    each_word<FEW_DIGITS>([&](u32 digit) CF_LAMBDA {
        if (digit >= digits) return;
        each_word<SLICE>([&](u32 w) CF_LAMBDA { entries.lanes[i].words[first + w] = sum[digit][w]; });
        i = entries.links[i];
    });
}

// Returns false if a multiplicity overflows 64 bits.
CF_COLD inline bool add_digits(const Entries entries, u32 head, u32 digits, u32 first) {
    const Chain chain{entries, head};
    u64 sum[64][SLICE], carry[SLICE], lost = 0;
    for (u32 digit = 0; digit < digits; ++digit) each_word<SLICE>([&](u32 w) CF_LAMBDA { sum[digit][w] = 0; });
    chain.each([&](u32 i, u32) CF_LAMBDA {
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
    });
    chain.each([&](u32 i, u32 digit) CF_LAMBDA {
        if (digit < digits) each_word<SLICE>([&](u32 w) CF_LAMBDA { entries.lanes[i].words[first + w] = sum[digit][w]; });
    });
    return lost == 0;
}

// If all entries of a chain have the same lanes, merges them into one. Otherwise rewrites the chain in binary, if that
// needs no more entries than it has.
CF_COLD inline void merge_chain(const Job& job, const Entries entries, u32 first) {
    const Chain chain{entries, first};
    const Lanes lanes = entries.lanes[first];
    u64 total = 0;
    bool alike = true, fits = true;
    const u32 length = chain.each([&](u32 i, u32) CF_LAMBDA {
        fits &= (total += entries.counts[i]) >= entries.counts[i];
        alike = alike && !any((entries.lanes[i] - lanes) | (lanes - entries.lanes[i]));
    });
    const u32 kept = alike ? 1 : fits ? bit_length(total) : 64;
    if (kept > length) return;
    bool overflows = alike && !fits;
    for (u32 word = 0; word < WORDS && !alike; word += SLICE) {
        if (kept <= FEW_DIGITS) {
            add_few_digits(chain, kept, word);
        } else {
            overflows |= !add_digits(entries, first, kept, word);
        }
    }
    if (overflows) report_overflow(job, entries.kinds[first]);
    chain.each([&](u32 i, u32 place) CF_LAMBDA {
        if (place < kept) entries.counts[i] = alike ? total : u64(1) << place;
        if (place >= kept) entries.kinds[i] = UNUSED;
    });
}

// Chains the entries by a hash of their kinds, and merges those of each kind.
CF_COLD inline void merge(const Job& job, Tile& tile) {
    const Entries entries = tile.entries();
    constexpr u32 FIRST = 1u << 31;  // marks the link of a chain's first entry, if more follow
    const u32 length = tile.length;
    parallel_for(0, length, [&](u32 i) CF_LAMBDA { entries.heads[i] = NONE; });
    parallel_for(0, length, [&](u32 i) CF_LAMBDA {
        const u32 kind = entries.kinds[i];
        entries.links[i] = kind == UNUSED ? NONE : exchange(&entries.heads[high_product(kind * 0x9E3779B1u, length)], i);
    });
    parallel_for(0, length, [&](u32 bucket) CF_LAMBDA {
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
            if (entries.links[same] != NONE) entries.links[same] |= FIRST;
            chain = others;
        }
    });
    // The chains are listed, so that every thread gets one.
    u32 chains = 0;
    for (u32 base = 0; base < length; base += GROUP) {
        const u32 i = base + rank(), link = i < length ? entries.links[i] : NONE;
        const u32 firsts = ballot(link != NONE && link & FIRST);
        if (firsts >> rank() & 1) {
            entries.links[i] = link & ~FIRST;
            entries.heads[chains + count_ones(firsts & ((1u << rank()) - 1))] = i;
        }
        chains += count_ones(firsts);
    }
    parallel_for(0, chains, [&](u32 chain) CF_LAMBDA { merge_chain(job, entries, entries.heads[chain]); });
    compact(tile, entries);
    on_leader([&]() CF_LAMBDA { tile.merge_at = next_merge(tile.length); });
}

// Merges once the list has grown by half, or once about a quarter of it is unused. A merge takes several times as long as
// the rest of a step, and a pass as long as its slowest tile. So tiles merge in the same steps, unless they are long overdue.
CF_INLINE void merge_if_due(const Job& job, Tile& tile) {
    constexpr u64 MERGING_PERIOD = 8, OVERDUE = 3;
    if (tile.length <= tile.merge_at && tile.unused <= tile.length / 4 + 4) return;
    // Random evolution depends on the order of the entries, and so on when they are merged.
    const bool may_wait = !CF_RANDOM_EVOLUTION && !tile.has_children && tile.length <= OVERDUE * tile.merge_at;
    if (!may_wait || job.control->step % MERGING_PERIOD == 0) merge(job, tile);
}

}  // namespace cf
