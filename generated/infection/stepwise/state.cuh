// The configuration. A site is an initial membrane with all its descendants by division. A site's membranes are
// stored in tiles, each membrane in one lane. A tile has a single list of entries, and an entry says that a set of
// its lanes each hold some copies of one kind. Site, Control, Listing and Job are mirrored in
// simulate/membranes/abi.rs.
#pragma once
#include "common/random.cuh"
#include "stepwise/lanes.cuh"
#include "stepwise/rules.cuh"
#include "stepwise/group.cuh"

namespace cf {

// The arrays of a tile's entries. The last two are scratch for merging.
struct Entries {
    Lanes* lanes;
    u64* counts;
    u32 *kinds, *heads, *links;
};

constexpr u64 ENTRY_BYTES = sizeof(Lanes) + sizeof(u64) + 3 * sizeof(u32);

struct alignas(16) Tile {
    Lanes charged[CHARGES];  // the membranes of each charge; other lanes are free
    u64 stream;              // seeds its random numbers, as its index in the directory depends on timing
    unsigned char* storage;
    u32 length, capacity;
    u32 unused;    // a lower bound on the number of unused entries
    u32 merge_at;  // the length beyond which entries are merged
    u32 site;
    u32 charges;   // a bit for each charge that one of its membranes has
    // Among the first `scanned` entries, only those from `reactive_first` to `reactive_end` have an applicable
    // rule.
    u32 scanned, reactive_first, reactive_end;

    // The rules selected for the coming step.
    bool busy, evolves;  // whether the step has any work here, and whether an object evolves
    bool is_dormant;     // no rule applies, and nothing can enter it, so it will never change again
    bool has_children;       // it has one membrane, which contains other membranes
    bool needs_new_tile;      // division needs a new tile, for the second daughters or for both
    u32 rule;         // the blocking rule of all engaged membranes, or NONE, or VARIED if `rules` has one for each lane
    u32 distance;     // the lanes between two daughters, or 0 if they lie in different tiles
    u64 need;         // the most entries that it can have after the step
    Lanes engaged;    // the membranes that have selected a blocking rule
    Lanes dividing;
    Lanes open;       // the membranes whose selection is not yet final
    Lanes forced;     // the membranes that must apply a blocking rule, by maximal parallelism
    Lanes requesting;    // the membranes whose rule needs an object that other membranes may need too
    Lanes bidding;    // the requesting membranes that bid for their object in this round
    u32 rules[model::TILE];
#ifdef CF_SIDE_EFFECTS
    Lanes recharged[CHARGES];  // the membranes to which this step's evolution rules give each charge
#endif

    CF_INLINE void reset_scan() { scanned = reactive_first = reactive_end = 0; }
    CF_INLINE u32 scan_end() const { return length > scanned ? length : reactive_end; }
    CF_INLINE Lanes live() const { return charged[0] | charged[1] | charged[2]; }
    // The charges, out of the bit set `among`, that some of these membranes have.
    CF_INLINE u32 charges_of(const Lanes& lanes, u32 among) const {
        u32 found = 0;
        each_word<CHARGES>([&](u32 charge) CF_LAMBDA {
            if (among >> charge & 1) found |= u32(any(lanes & charged[charge])) << charge;
        });
        return found;
    }
    CF_INLINE Lanes with_charges(u32 among) const {
        Lanes lanes = {};
        for (; among; among &= among - 1) lanes = lanes | charged[lowest_one(among)];
        return lanes;
    }
    CF_INLINE u32 rule_of(u32 lane) const { return rule == VARIED ? rules[lane] : rule; }
    CF_INLINE u64 bytes() const { return sizeof(Tile) + capacity * ENTRY_BYTES; }
    CF_INLINE Entries entries() const {
        Lanes* lanes = reinterpret_cast<Lanes*>(storage);
        u64* counts = reinterpret_cast<u64*>(lanes + capacity);
        u32* kinds = reinterpret_cast<u32*>(counts + capacity);
        return {lanes, counts, kinds, kinds + capacity, kinds + 2 * u64(capacity)};
    }

    static constexpr u32 VARIED = NONE - 1;
};

// Site 0 is the environment. Tile i is the first tile of site i, and the only one while the site contains
// membranes.
struct Site {
    u64 inner;            // the number of membranes inside, at any depth
    u64 arrivals, marks;  // where its mailbox starts in Job::arrivals and Job::marks
    u32 parent, label, charge;
    u32 mailbox;         // the index of its mailbox, or NONE if it starts with no membranes inside
    u32 contents[2];  // the range of its initial multiset in Job::contents
    u32 dissolving, dissolved;
};

// The copies of one object in a membrane, for which the send-in rules of the membranes inside compete.
struct Offer {
    u64 left, taken;  // the copies that are still free, and those granted in earlier rounds
    u64 requests, bids;  // in this round
    u64 unmet;         // the requests that the last round did not grant
    u32 granted;       // whether the last round's bids were granted
    u32 evolves;  // whether the object has an evolution rule where it is
};

// What a pass of the kernels does: nothing, a round of competition for objects, or a step.
enum Pass : u64 { WAIT, COMPETE, STEP };

struct Control {
    u64 run, step, stop;
    u64 passes, round, pass;
    Tile** directory;
    u64 directory_size, tiles, tiles_before;
    unsigned char* arena;
    u64 arena_bytes, arena_used;
    u64 kept_bytes, dead_tiles;  // what `relocate` would copy, and what it would drop
    Tile** former_directory;

    // The results of selecting rules for the coming step.
    u64 active, contested, wanted_bytes, wanted_tiles;
    u64 nested_division;  // 1 + a selected rule that divides a membrane which holds others, or 0

    u64 overflow;  // the kind whose multiplicity has overflowed, or 0
    u64 listed;
};

// For a trace: some copies of a kind in one membrane. A listing of kind UNUSED gives the membrane's charge.
struct Listing {
    u64 count;
    u32 tile, lane, site, charge, kind, padding;
};

struct Job {
    Control* control;
    Site* sites;
    const Product* contents;
    u64 site_count;

    // For each mailbox: its site; the arrived copies of each kind of the site's label, with a bit for each kind
    // that has any; and its offers.
    const u32* mailboxes;
    u64 *arrivals, *marks;
    Offer* offers;
    u64 mailbox_count, offered;

    const u32* counted;  // by kind, whether `count_objects` counts it
    u64* totals;         // by shard and kind
    u64 shards, kinds;
    u64* applied;  // by rule: its number of applications; null unless the run is traced
    Listing* listings;
    u64 most_listings;

    Tables tables;  // used only if the rules are too many to compile
    Key key;
};

CF_INLINE void set_flag(u64* flag) {
    if (!atomic_load(flag)) atomic_max(flag, 1);
}

CF_COLD inline void report_overflow(const Job& job, u32 kind) { atomic_max(&job.control->overflow, kind); }

// Adds count * times to a total. Returns false if that overflows 64 bits.
CF_INLINE bool add_to(u64* total, u64 count, u64 times) {
    const u64 amount = count * times;
    return !high_product(count, times) && atomic_add(total, amount) + amount >= amount;
}

CF_INLINE void count_applied(const Job& job, u32 rule, u32 kind, u64 count, u64 times) {
    if (job.applied && !add_to(job.applied + rule, count, times)) report_overflow(job, kind);
}

enum DrawKind : u32 { RANK, BID, NEW_STREAM, EVOLUTION, NEW_CHARGE };

// A tile's random numbers in this pass of the kernels.
struct RandomStream {
    const Job& job;
    u64 base;

    CF_INLINE RandomStream(const Job& job, const Tile& tile) : job(job), base(0) {
        const Control& control = *job.control;
        base = philox(job.key, u32(control.run), u32(control.passes), tile.stream + (control.passes >> 32)).first;
    }

    CF_COLD RandomBits draw(DrawKind kind_of_draw, u32 lane, u64 number) const {
        return philox(job.key, u32(job.control->run), kind_of_draw << 16 | lane, base + number);
    }
};

}  // namespace cf
