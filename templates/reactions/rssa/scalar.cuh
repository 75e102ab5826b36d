// Layout `scalar`: a CPU thread for each run, whose state stays in its record.
#pragma once
#include "common/clock.cuh"
#include "rssa/prepare.cuh"

namespace cf {

// One search is a long dependency chain, so several go down the tree side by side.
constexpr u32 MAX_SEARCHES = 16;
constexpr u32 STEPS_PER_BATCH = 64;

struct Stepper {
    DrawBuffer<double> draws;
    // This follows how many candidates have lately been used before the bounds changed. It affects only speed.
    u32 searches = 1;

    // Takes at least one step, unless the run stops. Returns the number of draws that fired nothing.
    CF_INLINE u32 step(const Job& job, Cursor& cursor, Bounds& bounds, Slots x) {
        draws.at(job.key, cursor);
        const u32 first = u32(cursor.draws - draws.first_draw), count = least(searches, draws.LENGTH - first);
        const double total = total_bound(bounds), mean_wait = waiting_time(1.0, total);
        Descent descents[MAX_SEARCHES];
        for (u32 i = 0; i < count; ++i) descents[i] = {0, draws.picks[first + i] * total, 1};
        unroll<0, DEPTH>([&](auto depth) CF_LAMBDA {
            for (u32 i = 0; i < count; ++i) descend<DEPTH - decltype(depth)::value>(bounds, descents[i]);
        });
        u32 unfired = 0;
        for (u32 i = 0; i < count; ++i) {
            if (!reach_firing(cursor, total, draws.waits[first + i] * mean_wait)) return unfired;
            const Candidate candidate = candidate_at(bounds, descents[i].node, descents[i].remainder);
            const bool is_seen = is_measured(firing_of(bounds, candidate.channel));
            if (is_seen && !measure_until(job, cursor, x, cursor.time)) return cursor.status = Status::Rejected, unfired;
            Outcome outcome = judge(candidate, bounds, x, cursor.time);
            if (outcome == Outcome::Fired) outcome = fire(firing_of(bounds, candidate.channel), bounds, x);
            if (is_seen) measure_change(cursor, x, cursor.time);
            if (needs_new_bounds(outcome)) {
                searches = (searches + 1) / 2;
                cursor.status = mend_bounds(bounds, x, cursor.window, outcome, candidate.leaf, candidate.channel);
                return unfired + is_unfired(outcome, cursor.status);
            }
            unfired += outcome == Outcome::Rejected;
        }
        searches = least(searches + 1, MAX_SEARCHES);
        return unfired;
    }
};

CF_INLINE Shape shape() { return {sizeof(Run), 0, 0, 1, 1}; }

static CF_COLD Cursor handle_run_stop(const Job& job, Run& run, Cursor cursor, Stepper& stepper) {
    const u32 number = cursor.number;
    const bool is_first = cursor.status == Status::Start;
    handle_stop(job, run, cursor, Slots{run.slots});
    if (is_first || cursor.number != number) stepper.draws.fill(job.key, cursor);
    return cursor;
}

CF_KERNEL(advance, Job, 1, 1) {
    const u64 started = nanoseconds();
    const Slots x{static_cast<Run*>(job.records)[record_of(job, block)].slots};
    Cursor cursor;
    Run& run = resume(job, block, cursor, x);
    Stepper stepper;
    stepper.draws.fill(job.key, cursor);
    do {
        for (const u64 end = cursor.draws + STEPS_PER_BATCH; cursor.status == Status::Running && cursor.draws < end;) {
            run.unfired += stepper.step(job, cursor, run.bounds, x);
        }
        if (cursor.status == Status::Running) stop_near_work_check(job, cursor);
        else cursor = handle_run_stop(job, run, cursor, stepper);
    } while (cursor.status == Status::Running && nanoseconds() - started < job.ticks);
    suspend(job, run, cursor, x);
}

}  // namespace cf
