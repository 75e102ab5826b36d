// Evolution rules. An object that becomes one other in all of a tile's membranes is just renamed.
#pragma once
#include "stepwise/entries.cuh"
#if CF_RANDOM_EVOLUTION
#include "stepwise/scatter.cuh"
#endif

namespace cf {

// The most entries that the evolution rules from `first` to `end` can produce from one entry.
CF_INLINE u64 entries_made(const Tables& t, u32 first, u32 end, u64 count, const Lanes& lanes) {
    if (first == end) return 0;
    const u64 products = t.rules[end - 1].products[1] - t.rules[first].products[0];
    return CF_RANDOM_EVOLUTION && end - first > 1 && size(lanes) > 1 ? products * bit_length(count) : products;
}

CF_COLD inline void evolve_entry(const Job& job, Tile& tile, u32 i) {
    const Tables t = tables(job);
    const Entries entries = tile.entries();
    const u32 kind = entries.kinds[i], evolving = t.kinds[kind].flags & tile.charges * EVOLVES;
    const u64 count = entries.counts[i];
    const Lanes lanes = entries.lanes[i];
    Lanes staying = lanes;
    for (u32 charge = 0; charge < CHARGES; ++charge) {
        if (evolving >> charge & 1) staying = staying - tile.charged[charge];
    }
    bool vacant = !any(staying);
    if (!vacant) entries.lanes[i] = staying;
    const auto apply = [&](u32 rule, u64 times, const Lanes& where) CF_LAMBDA {
        if (job.applied) count_applied(job, rule, kind, times, size(where));
#ifdef CF_SIDE_EFFECTS
        note_new_charge(tile, t.rules[rule].charges[0], where);
        if (t.rules[rule].action == SEND_OUT) return send_products(job, tile, t.rules[rule], times, where);
#endif
        for (u32 p = t.rules[rule].products[0]; p < t.rules[rule].products[1]; ++p) {
            const Product product = t.products[p];
            if (high_product(product.count, times)) report_overflow(job, u32(product.what));
            put(entries, vacant ? i : next_index(&tile.length), u32(product.what), product.count * times, where);
            vacant = false;
        }
    };
    for (u32 charge = 0; charge < CHARGES; ++charge) {
        if (!(evolving >> charge & 1)) continue;
        const Lanes where = lanes & tile.charged[charge];
        if (!any(where)) continue;
        const u32* first = t.kind_rules[kind].first + 2 * charge;
#if CF_RANDOM_EVOLUTION
        if (first[1] - first[0] > 1) {
            scatter(RandomStream(job, tile), i, first[0], first[1], count, where, apply);
            continue;
        }
#endif
        apply(first[0], count, where);
    }
    if (vacant) entries.kinds[i] = UNUSED;
}

// Does the same as `evolve_entry` for a kind that is renamed under some charges, without looking up any rule.
CF_INLINE void rename_by_charge(Tile& tile, const Entries& entries, u32 i, const Kind& kind, u32 charges) {
    const u32 evolving = kind.flags & charges * EVOLVES;
    const Lanes lanes = entries.lanes[i];
    const u32 present = tile.charges_of(lanes, charges);
    if (!(present & evolving)) return;
    bool vacant = !(present & ~evolving);
    if (!vacant) entries.lanes[i] = lanes & tile.with_charges(present & ~evolving);
    for (u32 rest = present & evolving; rest; rest &= rest - 1) {
        const u32 charge = lowest_one(rest), becomes = outcome(kind, 1u << charge);
        if (becomes == UNUSED) continue;
        if (present == 1u << charge) {
            entries.kinds[i] = becomes;
        } else {
            put(entries, vacant ? i : next_index(&tile.length), becomes, entries.counts[i], lanes & tile.charged[charge]);
        }
        vacant = false;
    }
    if (vacant) entries.kinds[i] = UNUSED;
}

CF_COLD inline void count_renaming(const Job& job, const Tile& tile, u32 i) {
    const Entries entries = tile.entries();
    const u32 kind = entries.kinds[i];
    for (u32 charge = 0; charge < CHARGES; ++charge) {
        const u32* first = tables(job).kind_rules[kind].first + 2 * charge;
        if (first[0] == first[1]) continue;
        count_applied(job, first[0], kind, entries.counts[i], size(entries.lanes[i] & tile.charged[charge]));
    }
}

CF_INLINE void evolve(const Job& job, Tile& tile) {
    const Kind* kinds = tables(job).kinds;
    const Entries entries = tile.entries();
    u32* held = entries.kinds;
    const u32 charges = tile.charges;
    const bool counts_rules = job.applied;
    parallel_for(tile.reactive_first, tile.scan_end(), [&](u32 i) CF_LAMBDA {
        const Kind kind = kinds[held[i]];
        const u32 becomes = outcome(kind, charges);
        if (becomes == SEVERAL && is_only_renamed(kind, charges) && !counts_rules) {
            return rename_by_charge(tile, entries, i, kind, charges);
        }
        if (becomes == SEVERAL) return evolve_entry(job, tile, i);
        if (counts_rules) count_renaming(job, tile, i);
        held[i] = becomes;
    });
}

}  // namespace cf
