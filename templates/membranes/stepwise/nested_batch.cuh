// How a run of a batch divides membranes that hold others. Its team lays out the new sites, in the same order as
// simulate/membranes/nested.rs does for a run that is made alone. The step is two tasks: CENSUS applies the rules and
// takes the census, and MOVE copies the tiles.
#pragma once
#include "stepwise/batch.cuh"
#include "stepwise/copies.cuh"
#include "stepwise/team.cuh"

namespace cf {

// A site before the move. Its copies lie side by side among the new sites, and so do their mailboxes.
struct FormerSite {
    Census census;
    u64 inner;        // the membranes inside each of its copies
    SiteTotals before;  // of the copies of all earlier sites
    u32 parent;       // the nearest site around it that has not dissolved
    u32 label, copies;
    u32 daughters;  // 2 if its membrane has divided and still holds others, or else 1
};

CF_INLINE FormerSite* former_sites(const Run& run) { return reinterpret_cast<FormerSite*>(run.of_former_sites.start); }

// Returns false if the pool is exhausted.
CF_INLINE bool make_room_for_census(const Batch& batch, Run& run) {
    const u64 bytes = run.job.site_count * sizeof(FormerSite);
    return provide(batch, run, run.of_former_sites, bytes, 2 * bytes);
}

CF_INLINE void take_census(const Team& team, const Run& run) {
    const Control& c = run.control;
    FormerSite* sites = former_sites(run);
    team.by_threads(run.job.site_count, [&](u64 i) CF_LAMBDA { sites[i].census = {}; });
    team.by_groups(c.tiles, [&](u32 i) CF_LAMBDA {
        Tile& tile = *c.directory[i];
        add_to_census(run.job, tile, sites[tile.site].census);
    });
}

// Finds each site's parent and daughters. Returns whether any site has two.
CF_INLINE bool find_daughters(const Job& job, FormerSite* sites) {
    bool has_split = false;
    for (u32 i = 0; i < job.site_count; ++i) {
        FormerSite& site = sites[i];
        const u32 outer = job.sites[i].parent;
        site.parent = sites[outer].census.membranes == 0 ? sites[outer].parent : outer;
        site.label = job.sites[i].label;
        site.daughters = 1;
        site.inner = 0;
        if (i == 0 || site.census.membranes == 0 || sites[site.parent].census.membranes == 1) continue;
        sites[site.parent].daughters = 2;
        has_split = true;
    }
    return has_split;
}

// What `sites` copies of a site need. Only a site with membranes inside has a mailbox.
CF_INLINE SiteTotals totals_of(const Job& job, const FormerSite& site, u64 sites) {
    const u32* range = tables(job).labels[site.label].kinds;
    const u64 mailboxes = site.inner > 0 ? sites : 0, kinds = range[1] - range[0];
    return {sites, mailboxes, mailboxes * kinds, mailboxes * ((kinds + 63) / 64)};
}

// The leader plans the rest of the step. It may be asked again, if the pool is exhausted.
CF_COLD inline Task plan_move(const Batch& batch, Run& run, RunStatus& status) {
    Job& job = run.job;
    FormerSite* sites = former_sites(run);
    if (!find_daughters(job, sites)) {
        run.is_dividing = false;
        return SELECT;
    }
    // A deep structure can double many times in one step, so the limit is checked before anything can overflow.
    u64 tiles = 0, bytes = 0;
    for (u32 i = 0; i < job.site_count; ++i) {
        FormerSite& site = sites[i];
        site.copies = i == 0 ? 1 : site.census.membranes == 0 ? 0 : sites[site.parent].copies * site.daughters;
        tiles += site.copies * site.census.tiles;
        bytes += site.copies * site.census.bytes;
        if (tiles > batch.most_tiles || bytes > batch.most_bytes) return leave_to_host(batch, status, OUTGROWN);
    }
    for (u32 i = u32(job.site_count) - 1; i > 0; --i) {
        sites[sites[i].parent].inner += sites[i].census.membranes + sites[i].daughters * sites[i].inner;
    }
    SiteTotals totals = {};
    for (u32 i = 0; i < job.site_count; ++i) {
        sites[i].before = totals;
        totals = totals + totals_of(job, sites[i], sites[i].copies);
    }
    if (!make_room_for_sites(batch, run, totals) || !open_arena(batch, run, bytes)) return leave_unfinished(batch);
    run.former_site_count = u32(job.site_count);
    run.is_dividing = false;
    place_sites(run, totals);
    run.control.tiles_before = run.control.tiles;
    run.control.tiles = totals.sites;
    return MOVE;
}

CF_INLINE void write_copies(const Job& job, const FormerSite* sites, const FormerSite& site) {
    for (u32 i = 0; i < site.copies; ++i) {
        const SiteTotals at = site.before + totals_of(job, site, i);
        const u32 parent = u32(sites[site.parent].before.sites) + i / site.daughters;
        const u32 mailbox = site.inner > 0 ? u32(at.mailboxes) : NONE;
        job.sites[at.sites] = {site.inner, at.arrival_words, at.mark_words, parent, site.label, 0, mailbox, {0, 0}, 0, 0};
        if (mailbox != NONE) const_cast<u32*>(job.mailboxes)[mailbox] = u32(at.sites);
    }
}

// Writes the new sites, and copies the tiles there.
CF_INLINE void move_to_copies(const Team& team, const Run& run) {
    const Job& job = run.job;
    const Control& c = run.control;
    const FormerSite* sites = former_sites(run);
    team.by_threads(run.former_site_count, [&](u64 i) CF_LAMBDA { write_copies(job, sites, sites[i]); });
    team.by_threads(mailbox_words(job), [&](u64 i) CF_LAMBDA { job.arrivals[i] = 0; });
    team.by_groups(c.tiles_before, [&](u32 number) CF_LAMBDA {
        const Tile& tile = *c.former_directory[number];
        if (is_dead(c.former_directory, tile)) return;
        const FormerSite& site = sites[tile.site];
        for (u32 i = 0; i < site.copies; ++i) {
            const Copy copy{u32(site.before.sites) + i, site.daughters == 2 ? i % 2 : NONE};
            copy_tile(job, tile, copy, i, number < run.former_site_count);
        }
    });
}

}  // namespace cf
