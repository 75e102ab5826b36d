// A configuration. Membranes that descend from one initial membrane, a site, lie side by side in
// tiles. A tile keeps one list of entries, each of which says that some of its membranes hold so
// many copies of one kind. All but Tile are mirrored in simulate/membranes/abi.rs.
#pragma once
#include "common/random.cuh"
#include "stepwise/lanes.cuh"
#include "stepwise/rules.cuh"
#include "stepwise/team.cuh"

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
    u64 name;                // seeds its random numbers, as its place in the directory varies
    unsigned char* storage;
    u32 length, capacity;
    u32 unused;    // entries that are, at least
    u32 merge_at;  // the length beyond which entries are merged
    u32 site;
    u32 charges;   // a bit for each that occurs
    // Of the first `surveyed` entries, only those from `awake` to `awake_end` can start a rule.
    u32 surveyed, awake, awake_end;

    // What was chosen for the coming step.
    bool busy, evolves;
    bool holds;       // its one membrane has others inside
    bool spawns;      // a new tile, for the second daughters or for both
    u32 rule;         // of all the engaged membranes, NONE, or VARIED for those in `rules`
    u32 distance;     // in lanes between sisters, or 0 if they lie in two tiles
    u64 need;         // the most entries that it can have after the step
    Lanes engaged;    // in a rule other than evolution
    Lanes dividing;
    Lanes open;       // still choosing
    Lanes forced;     // must be engaged, for the choice to be maximal
    Lanes wishing;    // for an object that others may want too
    Lanes bidding;    // those of them that ask in this round
    u32 rules[model::TILE];

    CF_INLINE void wake() { surveyed = awake = awake_end = 0; }
    CF_INLINE u32 scan_end() const { return length > surveyed ? length : awake_end; }
    CF_INLINE Lanes live() const { return charged[0] | charged[1] | charged[2]; }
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

// Site 0 is the environment. Tile i is the first of site i, and its only one while it holds others.
struct Site {
    u64 inner;            // membranes inside, at any depth
    u64 arrivals, marks;  // where its desk's start
    u32 parent, label, charge;
    u32 desk;         // its place among the sites that start with others inside, or NONE
    u32 contents[2];  // first and end, in Job::contents
    u32 dissolving, dissolved;
};

// One object in a membrane, for which the membranes inside compete.
struct Offer {
    u64 left, taken;
    u64 wishes, bids;  // in this round
    u64 crowd;         // wishes that the last round did not meet
    u32 granted;       // whether the last round's bids were
    u32 evolves;
};

enum Beat : u64 { WAIT, CONTEST, STEP };

struct Control {
    u64 run, step, stop;
    u64 beats, round, beat;
    Tile** directory;
    u64 directory_size, tiles, tiles_before;
    unsigned char* arena;
    u64 arena_bytes, arena_used;
    u64 kept_bytes, dead_tiles;  // what `relocate` would copy, and what it would drop
    Tile** former_directory;

    // What the choice for the coming step has found.
    u64 active, contested, wanted_bytes, wanted_tiles;
    u64 nested_division;  // 1 + the rule

    u64 overflow;  // the kind
    u64 listed;
};

// Some copies of a kind in one membrane. Kind UNUSED stands for the membrane itself.
struct Listing {
    u64 count;
    u32 tile, lane, site, charge, kind, padding;
};

struct Job {
    Control* control;
    Site* sites;
    const Product* contents;
    u64 site_count;

    // For each desk: its site, what has arrived of each kind of its label with a bit to say so, and its offers.
    const u32* desks;
    u64 *arrivals, *marks;
    Offer* offers;
    u64 desk_count, offered;

    const u32* counted;  // by kind, whether `census` counts it
    u64* totals;         // by shard and kind
    u64 shards, kinds;
    u64* applied;  // by rule, or null
    Listing* listings;
    u64 most_listings;

    Tables tables;  // where they come from a file
    Key key;
};

CF_INLINE void raise(u64* flag) {
    if (!atomic_load(flag)) atomic_max(flag, 1);
}

CF_COLD inline void report_overflow(const Job& job, u32 kind) { atomic_max(&job.control->overflow, kind); }

// Adds count * times. False if that passes 64 bits.
CF_INLINE bool add_to(u64* total, u64 count, u64 times) {
    const u64 amount = count * times;
    return !high_product(count, times) && atomic_add(total, amount) + amount >= amount;
}

CF_INLINE void note_applied(const Job& job, u32 rule, u32 kind, u64 count, u64 times) {
    if (job.applied && !add_to(job.applied + rule, count, times)) report_overflow(job, kind);
}

enum Purpose : u32 { RANK, BID, NAME, EVOLUTION };

// A tile's random numbers in this beat.
struct Dice {
    const Job& job;
    u64 base;

    CF_INLINE Dice(const Job& job, const Tile& tile) : job(job), base(0) {
        const Control& control = *job.control;
        base = philox(job.key, u32(control.run), u32(control.beats), tile.name + (control.beats >> 32)).first;
    }

    CF_COLD RandomBits throw_for(Purpose purpose, u32 lane, u64 number) const {
        return philox(job.key, u32(job.control->run), purpose << 16 | lane, base + number);
    }
};

}  // namespace cf
