// The kernels that make many runs at once. A team takes each run through the steps of a window, without the host, and
// leaves a sample of its counts at each. The recorder makes the table from those.
#pragma once
#include "stepwise/batch.cuh"
#include "stepwise/team.cuh"

namespace cf {

constexpr u32 RESIDENT = 4;

struct Description {
    u64 threads, resident, group, run_bytes;
};

struct DescribeJob {
    Description* description;
};

CF_KERNEL(describe, DescribeJob, 1, 1) { *job.description = {THREADS, RESIDENT, GROUP, sizeof(Run)}; }

CF_INLINE u64* sample_of(const Batch& batch, u32 number) {
    return batch.samples + (u64(number) * batch.rows + batch.statuses[number].row) * batch.width;
}

CF_INLINE bool has_halted(const Control& c) { return !c.active && !c.nested_division; }

CF_INLINE Task plan_start(const Batch& batch, u32 number) {
    Run& run = batch.runs[number];
    RunStatus& status = batch.statuses[number];
    if (status.stage == NEW) {
        run.of_sites = run.arena = run.spare = run.of_former_sites = {};
        run.slot = {batch.slots + number * batch.slot_bytes, batch.slot_bytes};
    }
    status.stage = RESTARTED;
    const Origin& origin = *status.origin;
    if (origin.job.site_count > batch.most_tiles || first_tiles_bytes(origin) > batch.most_bytes) {
        return leave_to_host(batch, status, OUTGROWN);
    }
    if (!open_run(batch, run, status)) return leave_unfinished(batch);
    status.stage = GOING;
    status.halted_at = NEVER;
    return BUILD;
}

// The tiles move to another arena if the coming step has no room, or once most of them are dead.
CF_INLINE Task plan_step(const Batch& batch, Run& run, RunStatus& status) {
    constexpr u64 LEAST_DEAD_TILES = 8;
    Control& c = run.control;
    if (!c.contested && (!has_room_for_step(c) || c.dead_tiles >= greatest(LEAST_DEAD_TILES, c.tiles / 2))) {
        const u64 bytes = c.kept_bytes + c.wanted_bytes;
        if (bytes > batch.most_bytes) return leave_to_host(batch, status, OUTGROWN);
        if (!open_arena(batch, run, bytes)) return leave_unfinished(batch);
        c.tiles_before = c.tiles;
        c.tiles = run.job.site_count;
        return RELOCATE;
    }
#ifdef CF_NESTED_DIVISION
    const bool divides_nested = c.nested_division && !c.contested;
    if (divides_nested && !make_room_for_census(batch, run)) return leave_unfinished(batch);
    run.is_dividing = divides_nested;
    // Each round of selection reports a nested division anew.
    c.nested_division = 0;
#endif
    plan_pass(c);
    if (c.pass == WAIT || c.tiles > batch.most_tiles) return leave_to_host(batch, status, OUTGROWN);
    return run.is_dividing ? CENSUS : PASS;
}

// The team's leader takes note of the task that has just been done, and chooses the next.
CF_INLINE Task next_task(const Batch& batch, u32 number, Task done, bool is_late) {
    Run& run = batch.runs[number];
    RunStatus& status = batch.statuses[number];
    Control& c = run.control;
    if (status.window != batch.window) {
        status.window = batch.window;
        status.row = batch.ending_steps[number] == NEVER ? 0 : batch.rows;
    }
    if (status.stage >= FAILED || status.row == batch.rows) return LEAVE;
    if (status.stage == GOING && c.overflow) return leave_to_host(batch, status, FAILED);
    if (done == SAMPLE && has_halted(c) && batch.may_halt) {
        batch.ending_steps[number] = u32(c.step);
        status.row = batch.rows;
    } else if (done == SAMPLE) {
        ++status.row;
    }
    if (status.row == batch.rows) return LEAVE;
    if (is_late) return leave_unfinished(batch);
    if (status.stage != GOING) return plan_start(batch, number);
#ifdef CF_NESTED_DIVISION
    if (run.is_dividing) return plan_move(batch, run, status);
#endif

    c.stop = batch.steps[status.row];
    if (has_halted(c)) {
        status.halted_at = least(status.halted_at, u32(c.step));
        if (!batch.may_halt) c.step = c.stop;
    }
    if (c.step >= NEVER) return leave_to_host(batch, status, OUTGROWN);
    return has_halted(c) || c.step == c.stop ? SAMPLE : plan_step(batch, run, status);
}

CF_INLINE void build(const Team& team, const Job& job, const Origin& origin) {
    u32* mailboxes = const_cast<u32*>(job.mailboxes);
    team.by_threads(job.site_count, [&](u64 i) CF_LAMBDA { job.sites[i] = origin.job.sites[i]; });
    team.by_threads(job.mailbox_count, [&](u64 i) CF_LAMBDA { mailboxes[i] = origin.job.mailboxes[i]; });
    team.by_threads(mailbox_words(job), [&](u64 i) CF_LAMBDA { job.arrivals[i] = 0; });
    team.by_groups(job.site_count, [&](u32 i) CF_LAMBDA { build_first_tile(job, i); });
}

// Like `add_to`. A thread that has a run to itself needs no atomic, which would cost more than the rest of a sample.
CF_INLINE bool add_to_cell(const Team& team, u64& cell, u64 count, u64 times) {
    if (team.threads > 1) return add_to(&cell, count, times);
    cell += count * times;
    return !high_product(count, times) && cell >= count * times;
}

CF_INLINE void take_sample(const Team& team, const Run& run, u64* sample, u32 width) {
    const Job& job = run.job;
    const u32 *first_cells = run.first_cells, *cells = run.cells;
    team.by_threads(width, [&](u64 cell) CF_LAMBDA { sample[cell] = 0; });
    if (team.thread == 0) sample[width - 1] = job.sites[0].inner;
    team.by_groups(run.control.tiles, [&](u32 number) CF_LAMBDA {
        const Tile& tile = *run.control.directory[number];
        const Entries entries = tile.entries();
        parallel_for(0, tile.length, [&](u32 i) CF_LAMBDA {
            const u32 kind = entries.kinds[i];
            for (u32 at = first_cells[kind], end = first_cells[kind + 1]; at < end; ++at) {
                if (!add_to_cell(team, sample[cells[at]], entries.counts[i], size(entries.lanes[i]))) report_overflow(job, kind);
            }
        });
    });
}

CF_INLINE void do_task(const Team& team, const Batch& batch, u32 number, Task task) {
    const Run& run = batch.runs[number];
    const Job& job = run.job;
    const Control& c = run.control;
    if (task == SAMPLE) return take_sample(team, run, sample_of(batch, number), batch.width);
    if (task == RELOCATE) return team.by_groups(c.tiles_before, [&](u32 i) CF_LAMBDA { relocate_tile(job, i); });
    if (task == BUILD) {
        build(team, job, *batch.statuses[number].origin);
    } else if (c.pass == STEP && task != MOVE && task != SELECT) {
        team.by_groups(c.tiles_before, [&](u32 i) CF_LAMBDA { execute_rules(job, *c.directory[i]); });
    }
#ifdef CF_NESTED_DIVISION
    if (task == CENSUS) return take_census(team, run);
    if (task == MOVE) move_to_copies(team, run);
#endif
    team.by_groups(job.mailbox_count, [&](u32 i) CF_LAMBDA { serve_mailbox(job, i); });
    team.by_groups(c.tiles, [&](u32 i) CF_LAMBDA { select_rules(job, *c.directory[i]); });
}

// Takes the runs to the end of the window, as far as time and the pool allow.
CF_KERNEL(advance_runs, Batch, THREADS, RESIDENT) {
    const Team team = CF_TEAM(job);
    Deadline deadline;
    u64 steps = 0, halted = 0, most_tiles = 0;
    for (u32 number = team.first_run; number < team.end_run; number += team.run_stride) {
        Run& run = job.runs[number];
        const bool has_ended = team.thread == 0 && job.ending_steps[number] != NEVER;
        for (Task task = LEAVE;;) {
            team.on_leader([&]() CF_LAMBDA { run.task = next_task(job, number, task, deadline.has_passed); });
            task = run.task;
            if (task == LEAVE) break;
            do_task(team, job, number, task);
            if (team.thread == 0) deadline.note_task(run.control.tiles, job.ticks);
        }
        if (team.thread == 0 && job.statuses[number].stage == GOING) {
            halted += !has_ended && job.ending_steps[number] != NEVER;
            steps += run.control.step - run.counted_step;
            run.counted_step = run.control.step;
            most_tiles = greatest(most_tiles, run.control.tiles);
        }
    }
    if (halted) atomic_add(&job.counters->halted, halted);
    if (steps) atomic_add(&job.counters->steps, steps);
    if (most_tiles > atomic_load(&job.counters->most_tiles)) atomic_max(&job.counters->most_tiles, most_tiles);
}

// Lists the membranes of the runs that are going, for a change or a saved state. Each run first counts its listings, and
// then writes them side by side if there is room. A listing for each site comes first: its `tile` is NONE, its `site`
// is the site's parent, and its `kind` is the site's label.
CF_KERNEL(list_runs, Batch, THREADS, RESIDENT) {
    const Team team = CF_TEAM(job);
    for (u32 number = team.first_run; number < team.end_run; number += team.run_stride) {
        Run& run = job.runs[number];
        RunStatus& status = job.statuses[number];
        if (status.stage != GOING) continue;
        const auto list = [&]() CF_LAMBDA {
            team.by_groups(run.control.tiles, [&](u32 i) CF_LAMBDA { list_tile(run.job, i); });
        };
        team.on_leader([&]() CF_LAMBDA {
            run.job.most_listings = 0;
            run.control.listed = run.job.site_count;
        });
        list();
        team.on_leader([&]() CF_LAMBDA {
            status.passes = run.control.passes;
            status.listings = run.job.most_listings = run.control.listed;
            status.first_listing = atomic_add(&job.counters->listed, status.listings);
            run.job.listings = job.listings + status.first_listing;
            run.control.listed = run.job.site_count;
        });
        if (status.first_listing + status.listings > job.most_listings) continue;
        team.by_threads(run.job.site_count, [&](u64 i) CF_LAMBDA {
            run.job.listings[i] = {0, NONE, 0, run.job.sites[i].parent, 0, run.job.sites[i].label, 0};
        });
        list();
    }
}

}  // namespace cf
