// The kernels that spread one run over the device. A pass is `begin_pass`, `apply_rules`, `gather` and `choose_rules`.
// It does nothing while the run waits for the host. No block waits for another.
#pragma once
#include "stepwise/passes.cuh"

namespace cf {

constexpr u32 RESIDENT = 5;

#ifdef __CUDACC__
#define CF_WORKER ((blockIdx.x * blockDim.x + threadIdx.x) / GROUP)
#define CF_WORKERS (gridDim.x * blockDim.x / GROUP)
#else
#define CF_WORKER block
#define CF_WORKERS blocks
#endif

struct Description {
    u64 threads, resident;        // the threads of a block, and the blocks for each multiprocessor
    u64 tile_bytes, entry_bytes;  // a new tile takes at most tile_bytes, plus entry_bytes for each entry
};

struct DescribeJob {
    Description* description;
};

// Tiles differ widely in their work. A launch has several times the blocks that fit on the GPU, which hands them out as
// others finish.
constexpr u32 WAVES = 4;

CF_KERNEL(describe, DescribeJob, 1, 1) {
    *job.description = {THREADS, WAVES * RESIDENT, first_tile_bytes(), FIRST_ENTRY_BYTES};
}

// Builds the initial configuration, with one tile for each site.
CF_KERNEL(start, Job, THREADS, RESIDENT) {
    for (u32 number = CF_WORKER; number < job.site_count; number += CF_WORKERS) build_first_tile(job, number);
}

CF_KERNEL(begin_pass, Job, 1, 1) { plan_pass(*job.control); }

CF_KERNEL(apply_rules, Job, THREADS, RESIDENT) {
    const Control& control = *job.control;
    if (control.pass != STEP) return;
    for (u64 i = CF_WORKER; i < control.tiles_before; i += CF_WORKERS) execute_rules(job, *control.directory[i]);
}

CF_KERNEL(gather, Job, THREADS, RESIDENT) {
    if (job.control->pass == WAIT) return;
    for (u32 mailbox = CF_WORKER; mailbox < job.mailbox_count; mailbox += CF_WORKERS) serve_mailbox(job, mailbox);
}

CF_KERNEL(choose_rules, Job, THREADS, RESIDENT) {
    const Control& control = *job.control;
    if (control.pass == WAIT) return;
    for (u64 i = CF_WORKER; i < control.tiles; i += CF_WORKERS) select_rules(job, *control.directory[i]);
}

CF_KERNEL(relocate, Job, THREADS, RESIDENT) {
    for (u64 number = CF_WORKER; number < job.control->tiles_before; number += CF_WORKERS) relocate_tile(job, number);
}

// Adds up each kind over all membranes.
CF_KERNEL(count_objects, Job, THREADS, RESIDENT) {
    const Control& control = *job.control;
    u64* totals = job.totals + CF_WORKER % job.shards * job.kinds;
    for (u64 number = CF_WORKER; number < control.tiles; number += CF_WORKERS) {
        const Tile& tile = *control.directory[number];
        const Entries entries = tile.entries();
        for (u32 i = rank(); i < tile.length; i += GROUP) {
            const u32 kind = entries.kinds[i];
            if (job.counted[kind] && !add_to(totals + kind, entries.counts[i], size(entries.lanes[i]))) {
                report_overflow(job, kind);
            }
        }
    }
}

CF_KERNEL(list, Job, THREADS, RESIDENT) {
    for (u32 number = CF_WORKER; number < job.control->tiles; number += CF_WORKERS) list_tile(job, number);
}

}  // namespace cf
