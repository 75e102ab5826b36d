// The kernels with which a run that is made alone divides a membrane that holds others. `take_census` tells the host
// what each site holds, and the host lays out the new sites. `copy_tiles` fills those, and the pass ends with `gather`
// and `choose_rules`. NestedJob is mirrored in simulate/membranes/nested.rs.
#pragma once
#include "stepwise/copies.cuh"
#include "stepwise/kernels.cuh"

namespace cf {

struct NestedJob {
    Job run;
    Census* census;         // by former site
    const u64* first_copy;  // by former site, where its copies start; then where the last ones end
    const Copy* copies;
    u64 former_sites;
};

CF_KERNEL(take_census, NestedJob, THREADS, RESIDENT) {
    const Control& control = *job.run.control;
    for (u64 number = CF_WORKER; number < control.tiles; number += CF_WORKERS) {
        Tile& tile = *control.directory[number];
        add_to_census(job.run, tile, job.census[tile.site]);
    }
}

// Copies the tiles of the former directory into the new sites.
CF_KERNEL(copy_tiles, NestedJob, THREADS, RESIDENT) {
    Control& control = *job.run.control;
    for (u64 number = CF_WORKER; number < control.tiles_before; number += CF_WORKERS) {
        const Tile& tile = *control.former_directory[number];
        if (is_dead(control.former_directory, tile)) continue;
        const u64 first = job.first_copy[tile.site], end = job.first_copy[tile.site + 1];
        for (u64 i = first; i < end; ++i) copy_tile(job.run, tile, job.copies[i], i - first, number < job.former_sites);
    }
}

}  // namespace cf
