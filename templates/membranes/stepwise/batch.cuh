// A batch of runs that advance together. Each run has its own Job, Control and memory, so the rules' code treats it as
// it treats a lone run. Origin, RunStatus, Counters and Batch are mirrored in simulate/membranes/ensemble/abi.rs.
#pragma once
#include "stepwise/passes.cuh"

namespace cf {

constexpr u32 NEVER = NONE;  // in place of a step

// What a run starts from: its system's tables, and a configuration. Runs may share an origin.
struct Origin {
    Job job;  // its sites and mailboxes are copied for each run
    u64 arrival_words, mark_words, entries;
    u64 step, passes;
    // A kind adds to the cells of a sample from cells[first_cells[kind]] up to cells[first_cells[kind + 1]].
    const u32 *first_cells, *cells;
};

// The host must make a run alone if it has FAILED, to say why, or if it has OUTGROWN the batch.
enum Stage : u32 { NEW, RESTARTED, GOING, FAILED, OUTGROWN };

// The part of a run that the host writes and reads.
struct RunStatus {
    const Origin* origin;  // read only while the run is NEW or RESTARTED
    u64 passes;
    u64 first_listing, listings;
    u32 stream, stage;
    u32 halted_at;  // the step since which no rule has applied, or NEVER
    u32 good_steps;  // once it has FAILED or OUTGROWN: its samples in this window hold for the steps below this
    u32 window, row;  // the next sample to take
};

struct Counters {
    u64 pool_used;   // it exceeds the pool's size by what runs are waiting for
    u64 unfinished;  // whether a run has more to do in this window
    u64 left_to_host;  // the runs that have FAILED or OUTGROWN
    u64 most_tiles, steps, halted;
    u64 listed;
};

struct Chunk {
    unsigned char* start;
    u64 bytes;
};

// What a run's team does next. The last three are parts of a step in which a membrane that holds others divides.
enum Task : u32 { LEAVE, BUILD, PASS, RELOCATE, SAMPLE, CENSUS, MOVE, SELECT };

struct alignas(64) Run {
    Control control;
    Job job;
    const u32 *first_cells, *cells;
    Chunk slot;                    // what is left of its slot
    Chunk of_sites, arena, spare;  // the tiles move back and forth between the last two
    u64 counted_step;              // the step up to which Counters::steps has this run's steps
    Chunk of_former_sites;         // see nested_batch.cuh
    u32 former_site_count;
    bool is_dividing;  // it has had a CENSUS, and the rest of that step is still to come
    Task task;
};

struct Batch {
    Run* runs;
    RunStatus* statuses;
    Counters* counters;
    // Each run first uses up its own slot. Only then does it take from the pool, whose counter all cores contend for.
    unsigned char *slots, *pool;
    u64 slot_bytes, pool_bytes;
    // A window is a list of steps. A sample has the selectors, maybe every kind, and last the number of membranes.
    const u64* steps;
    u64* samples;       // [run][row][cell]
    u32* ending_steps;  // [run]: the step at which it has halted or been stopped, or NEVER; the recorder shares these
    Listing* listings;
    u64 most_listings;
    u64 most_tiles, most_bytes;  // for one run
    u64 ticks;                   // the time after which a launch leaves its runs unfinished
    u32 count, window, rows, width;
    u32 may_halt;  // otherwise a run without applicable rules waits for a change
    u32 team_threads;
};

CF_COLD inline Task leave_to_host(const Batch& batch, RunStatus& status, Stage stage) {
    status.stage = stage;
    status.good_steps = status.row > 0 ? u32(batch.steps[status.row - 1]) + 1 : 0;
    atomic_add(&batch.counters->left_to_host, 1);
    return LEAVE;
}

CF_INLINE Task leave_unfinished(const Batch& batch) {
    set_flag(&batch.counters->unfinished);
    return LEAVE;
}

// Gives `chunk` at least `least_bytes`, and if it needs new memory for that, `bytes`. Returns false if the pool is
// exhausted. The pool takes nothing back, but a run's chunks grow by a factor, which bounds the waste.
CF_INLINE bool provide(const Batch& batch, Run& run, Chunk& chunk, u64 least_bytes, u64 bytes) {
    constexpr u64 CACHE_LINE = 128;
    if (chunk.bytes >= least_bytes) return true;
    bytes = (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    if (bytes <= run.slot.bytes) {
        chunk = {run.slot.start, bytes};
        run.slot = {run.slot.start + bytes, run.slot.bytes - bytes};
        return true;
    }
    const u64 offset = atomic_add(&batch.counters->pool_used, bytes);
    if (offset + bytes > batch.pool_bytes) return false;
    chunk = {batch.pool + offset, bytes};
    return true;
}

// Gives the run an empty arena for `bytes` of tiles, with room to grow. Its former tiles are then in the spare chunk.
CF_INLINE bool open_arena(const Batch& batch, Run& run, u64 bytes) {
    // A chunk ends with a directory that has room for as many tiles as the rest could hold.
    constexpr u64 SHARE = sizeof(Tile) + sizeof(void*);
    const u64 least_bytes = (bytes / sizeof(Tile) + 1) * SHARE;
    if (!provide(batch, run, run.spare, least_bytes + least_bytes / 2, 2 * least_bytes)) return false;
    const Chunk chunk = run.spare;
    run.spare = run.arena;
    run.arena = chunk;
    Control& c = run.control;
    c.former_directory = c.directory;
    c.directory_size = chunk.bytes / SHARE;
    c.arena = chunk.start;
    c.arena_bytes = c.directory_size * sizeof(Tile);
    c.directory = reinterpret_cast<Tile**>(chunk.start + c.arena_bytes);
    c.arena_used = c.kept_bytes = c.dead_tiles = 0;
    return true;
}

CF_INLINE u64 first_tiles_bytes(const Origin& origin) {
    return origin.job.site_count * first_tile_bytes() + origin.entries * FIRST_ENTRY_BYTES;
}

// The sizes of the arrays that a run has for its sites.
struct SiteTotals {
    u64 sites, mailboxes, arrival_words, mark_words;

    CF_INLINE SiteTotals operator+(const SiteTotals& more) const {
        return {sites + more.sites, mailboxes + more.mailboxes, arrival_words + more.arrival_words, mark_words + more.mark_words};
    }
};

// Returns false if the pool is exhausted.
CF_INLINE bool make_room_for_sites(const Batch& batch, Run& run, const SiteTotals& totals) {
    const u64 bytes = totals.sites * sizeof(Site) + (totals.arrival_words + totals.mark_words) * sizeof(u64) +
                      totals.mailboxes * (run.job.offered * sizeof(Offer) + sizeof(u32));
    return provide(batch, run, run.of_sites, bytes, greatest(bytes, 2 * run.of_sites.bytes));
}

CF_INLINE void place_sites(Run& run, const SiteTotals& totals) {
    Job& job = run.job;
    job.site_count = totals.sites;
    job.mailbox_count = totals.mailboxes;
    job.sites = reinterpret_cast<Site*>(run.of_sites.start);
    job.arrivals = reinterpret_cast<u64*>(job.sites + totals.sites);
    job.marks = job.arrivals + totals.arrival_words;
    job.offers = reinterpret_cast<Offer*>(job.marks + totals.mark_words);
    job.mailboxes = reinterpret_cast<u32*>(job.offers + totals.mailboxes * job.offered);
}

// The words of the arrivals and of the marks that follow them.
CF_INLINE u64 mailbox_words(const Job& job) { return reinterpret_cast<u64*>(job.offers) - job.arrivals; }

// Lays out a run's memory for its origin. Returns false if the pool is exhausted.
CF_INLINE bool open_run(const Batch& batch, Run& run, const RunStatus& status) {
    const Origin& origin = *status.origin;
    const SiteTotals totals{origin.job.site_count, origin.job.mailbox_count, origin.arrival_words, origin.mark_words};
    run.job = origin.job;
    if (!make_room_for_sites(batch, run, totals)) return false;
    run.control = {};
    if (!open_arena(batch, run, first_tiles_bytes(origin))) return false;
    Control& c = run.control;
    c.run = status.stream;
    c.step = run.counted_step = origin.step;
    c.passes = origin.passes;
    c.pass = STEP;
    c.tiles = totals.sites;
    run.job.control = &c;
    place_sites(run, totals);
    run.is_dividing = false;
    run.first_cells = origin.first_cells;
    run.cells = origin.cells;
    return true;
}

}  // namespace cf
