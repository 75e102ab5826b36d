// Follows each run through the steps of a window: updates its reductions, and finds the step at which it ends.
#pragma once
#include "record/job.cuh"
#include "record/reductions.cuh"

namespace cf {

// Also keeps the model's kernels from taking the run any further. The caller adds it to `Counters::ended`.
CF_INLINE void end_run(const Moment& now, u32 cause, double value = 0) {
    const Job& job = now.job;
    job.endings[now.run] = {now.step, value, cause, job.formula, job.window, now.row};
    if (job.active_steps) job.active_steps[now.run] = u32(now.step);
    if (!job.faults) return;
    // A PDP run is skipped after the step of its fault, so it gets one with no code. That replaces any fault in the
    // steps that the run has already taken beyond its end.
    u64* faults = job.faults + u64(now.run) * job.fault_words;
    if (faults[0] != 0 && faults[0] <= now.step + 1) return;
    for (u32 word = 1; word < job.fault_words; ++word) faults[word] = 0;
    faults[0] = now.step + 1;
}

// Returns whether the run ends in this window.
CF_INLINE bool follow_run(const Job& job, u32 run) {
    constexpr u32 COUNT = formulas::REDUCTIONS;
    if (job.endings[run].cause != GOING) return false;
    Reduced reduced[COUNT + 1] = {};
    Reduced* const saved = job.reduced + u64(run) * COUNT;
    unroll<0, COUNT>([&](auto i) CF_LAMBDA { reduced[i.value] = saved[i.value]; });
    const u64 known_to_host = job.halting_steps ? job.halting_steps[run] : ~u64(0);
    const u64 halting_step = job.active_steps && job.may_halt ? job.active_steps[run] : known_to_host;
    for (u32 row = 0; row < job.rows; ++row) {
        // A run that has halted between two samples has not changed since.
        const Moment now{job, run, row, least(job.steps[row], halting_step)};
        formulas::reduce(reduced, now, job.window == 0 && row == 0);
        const u32 cause = formulas::stops(now) ? STOPPED : now.step == halting_step ? HALTED : GOING;
        if (cause != GOING) {
            end_run(now, cause);
            break;
        }
    }
    unroll<0, COUNT>([&](auto i) CF_LAMBDA { saved[i.value] = reduced[i.value]; });
    return job.endings[run].cause != GOING;
}

CF_KERNEL(follow, Job, THREADS, 1) {
    u64 ended = 0;
    CF_EACH(job.runs, [&](u64 run) CF_LAMBDA { ended += follow_run(job, u32(run)); });
    // All threads contend for this counter, so each adds to it once.
    if (ended) atomic_add(&job.counters->ended, ended);
}

}  // namespace cf
