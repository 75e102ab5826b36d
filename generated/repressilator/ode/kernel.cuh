// Layouts `thread` and `scalar`: one GPU or CPU thread per run. A thread whose run ends takes the next run.
// In the layout `warp`, each copy of a run is such a thread, with its own part of the run's record and event queue.
#pragma once
#include "ode/control.cuh"
#include "ode/stops.cuh"
#ifdef __CUDACC__
#include "common/warp.cuh"
#else
#include "common/clock.cuh"
#endif
#if defined(__CUDACC__) && CF_IN_REGISTERS && !defined(CF_SENSITIVITIES) && !defined(CF_EXPERIMENTS) && \
    !defined(CF_STEADY) && !defined(CF_HYBRID)
#define CF_WARP_STEPS
#include "ode/warp_steps.cuh"
#endif

namespace cf {

// A GPU thread's local memory gives coalesced access, but it is small. A run that needs more than this works directly
// in its record, in global memory.
constexpr u64 MAX_LOCAL_BYTES = 48 << 10;
constexpr bool IN_RECORD = sizeof(Solver) + sizeof(Attempt) > MAX_LOCAL_BYTES;

template <bool PRESENT> struct AttemptStorage {
    Attempt attempt;
};
template <> struct AttemptStorage<false> {};

struct Record {
    Run run;
    Solver solver;
    AttemptStorage<IN_RECORD> storage;
#ifdef CF_STEADY
    steady::Progress progress;
#endif
#ifdef CF_WARP_STEPS
    u32 steps_in_batch;
#endif
};

CF_KERNEL(describe, DescribeJob, 1, 1) {
#ifdef __CUDACC__
    constexpr u32 RUNS_PER_BLOCK = THREADS / COPIES;
#else
    constexpr u32 RUNS_PER_BLOCK = 1;
#endif
    constexpr u64 BYTES = COPIES * sizeof(Record) + SPARE_BYTES<Record>;
    *job.description = describe_as({BYTES, 0, 0, COPIES, RUNS_PER_BLOCK}, model::HAS_DELAYS ? sizeof(Step) : 0);
    job.description->pending_bytes *= COPIES;
}

// Advances one record until the launch ends. `keep_going` takes whether this thread has work left, and returns whether
// to continue.
template <class KeepGoing>
CF_INLINE void advance_record(const Job& job, Run* run, u32 record, Solver& solver, Attempt& attempt,
                              KeepGoing keep_going) {
#ifdef CF_WARP_STEPS
    if constexpr (HAS_WARP_STEPS) {
        u32& kept_steps = aligned_array<Record>(job.records)[record].steps_in_batch;
        u32 steps = solver.phase == Phase::Stepping ? kept_steps : 0;
        advance_warp(job, *run, record, solver, steps, keep_going);
        if (solver.phase == Phase::Stepping) kept_steps = steps;
        return suspend(job, record, solver);
    }
#endif
#ifdef CF_STEADY
    steady::Progress& progress = aligned_array<Record>(job.records)[record * COPIES + own_copy()].progress;
    steady::advance(job, *run, record, solver, attempt, progress, keep_going);
#else
    do {
        if (solver.phase == Phase::Free || solver.phase == Phase::Stopped) {
            if constexpr (CF_IN_REGISTERS && model::SLOW_FACTOR_SLOT >= SLOTS) {
                // Passing a copy to a function that is not inlined lets `solver` stay in registers.
                Solver copy = solver;
                handle_stop(job, *run, copy, nullptr);
                solver = copy;
            } else {
                handle_stop(job, *run, solver, &attempt);
            }
        }
        for (u32 step = 0; step < STEPS_PER_BATCH && solver.phase == Phase::Stepping; ++step) {
            take_step(job, *run, record, solver, attempt, step == 0);
        }
    } while (keep_going(solver.phase != Phase::Idle));
    suspend(job, record, solver);
#endif
}

#ifdef CF_EXPERIMENTS
using KernelJob = experiments::Batch;

// Each experiment is advanced as the only run of its own job.
template <class KeepGoing>
CF_INLINE void advance_record(const KernelJob& batch, Run* run, u32 record, Solver& solver, Attempt& attempt,
                              KeepGoing keep_going) {
    Job job = batch;
    if (solver.phase == Phase::Free) experiments::take_experiment(batch, *run, solver, job);
    else if (solver.phase != Phase::Idle) experiments::focus(batch, run->assignment, solver.id, job);
    advance_record(job, run, record, solver, attempt, [&](bool busy) CF_LAMBDA {
        if (!keep_going(busy)) return false;
        if (solver.phase == Phase::Free) experiments::take_experiment(batch, *run, solver, job);
        return true;
    });
}
#else
using KernelJob = Job;
#endif

template <class KeepGoing> CF_INLINE void advance_entry(const KernelJob& job, u32 entry, KeepGoing keep_going) {
    const bool present = entry < job.waiting_count;
    const u32 number = present ? record_of(job, entry) : 0;
    Record& record = aligned_array<Record>(job.records)[number * COPIES + own_copy()];
    if (present && !job.waiting) {
        record.run.record = number * COPIES + own_copy();
        record.solver.phase = Phase::Free;
    }
    [&](auto& storage) CF_LAMBDA {
        if constexpr (IN_RECORD && sizeof storage > 1) {
            if (present) return advance_record(job, &record.run, number, record.solver, storage.attempt, keep_going);
            while (keep_going(false)) {
            }
        } else {
            Solver solver{};
            Attempt attempt;
            solver.phase = Phase::Idle;
            if (present) solver = record.solver;
            advance_record(job, &record.run, number, solver, attempt, keep_going);
            if (present) record.solver = solver;
        }
    }(record.storage);
}

#ifdef __CUDACC__

// The smallest models gain more from further warps than they lose by having fewer registers.
constexpr u32 RESIDENT = N <= 6 ? 6 : 4;

// This thread's entry in the list of waiting records. Copied runs are dealt out among the warps in turn, so that a launch
// with more threads than it needs gives each run a warp to itself, in which it waits for no other.
CF_INLINE u32 own_entry() {
    const u32 thread = blockIdx.x * blockDim.x + threadIdx.x, warps = gridDim.x * (blockDim.x / LANES);
    return COPIES == 1 ? thread : thread % LANES / COPIES * warps + thread / LANES;
}

// The lanes of a warp reconverge after every batch of steps.
CF_KERNEL(advance, KernelJob, THREADS, RESIDENT) {
    const long long started = clock64();
    advance_entry(job, own_entry(), [&](bool busy) {
        return __any_sync(ALL_LANES, busy && u64(clock64() - started) < job.ticks);
    });
}

#else

CF_KERNEL(advance, KernelJob, 1, 1) {
    const u64 started = nanoseconds();
    advance_entry(job, block, [&](bool busy) { return busy && nanoseconds() - started < job.ticks; });
}

#endif

}  // namespace cf
