// Layouts `thread` and `scalar`: a GPU or CPU thread for each run, which takes the next when it ends.
#pragma once
#include "ode/control.cuh"
#include "ode/stops.cuh"
#ifdef __CUDACC__
#include "common/warp.cuh"
#else
#include "common/clock.cuh"
#endif

namespace cf {

// A GPU thread's own memory is laid out so that a warp reads it in one piece, but there is little
// of it. A run that needs more works in its record.
constexpr bool IN_RECORD = sizeof(Core) + sizeof(Attempt) > 48 << 10;
constexpr u32 THREADS = 64;

template <bool PRESENT> struct Workbench {
    Attempt attempt;
};
template <> struct Workbench<false> {};

struct Record {
    Run run;
    Core core;
    Workbench<IN_RECORD> bench;
};

CF_KERNEL(describe, DescribeJob, 1, 1) {
#ifdef __CUDACC__
    constexpr u32 RUNS_A_BLOCK = THREADS;
#else
    constexpr u32 RUNS_A_BLOCK = 1;
#endif
    *job.description = describe_as({sizeof(Record), 0, 0, 1, RUNS_A_BLOCK}, model::DELAYS ? sizeof(Step) : 0);
}

// `keep_going` is told whether this thread has work left, and says whether the launch goes on.
template <class KeepGoing>
CF_INLINE void work(const Job& job, Run* run, u32 record, Core& core, Attempt& attempt, KeepGoing keep_going) {
    do {
        if (core.stage == Stage::Free || core.stage == Stage::Stopped) {
            if constexpr (CF_IN_REGISTERS && model::SLOW >= SLOTS) {
                // A copy, so that the core need not leave its registers.
                Core copy = core;
                settle(job, *run, copy, nullptr);
                core = copy;
            } else {
                settle(job, *run, core, &attempt);
            }
        }
        for (u32 step = 0; step < STEPS_AT_ONCE && core.stage == Stage::Stepping; ++step) {
            take_step(job, *run, record, core, attempt, step == 0);
        }
    } while (keep_going(core.stage != Stage::Idle));

    if (core.stage == Stage::Idle) return;
    if (core.stage != Stage::Free && is_cancelled(job, core.ticket)) core.stage = Stage::Free;
    list_parked(job, record, core.stage == Stage::Free ? 0 : core.time, core.ticket);
}

template <class KeepGoing> CF_INLINE void work_on(const Job& job, u32 entry, KeepGoing keep_going) {
    const bool present = entry < job.waiting_count;
    const u32 number = present ? record_of(job, entry) : 0;
    Record& record = static_cast<Record*>(job.records)[number];
    if (present && !job.waiting) {
        record.run.record = number;
        record.core.stage = Stage::Free;
    }
    [&](auto& bench) CF_LAMBDA {
        if constexpr (IN_RECORD && sizeof bench > 1) {
            if (present) return work(job, &record.run, number, record.core, bench.attempt, keep_going);
            while (keep_going(false)) {
            }
        } else {
            Core core{};
            Attempt attempt;
            core.stage = Stage::Idle;
            if (present) core = record.core;
            work(job, &record.run, number, core, attempt, keep_going);
            if (present) record.core = core;
        }
    }(record.bench);
}

#ifdef __CUDACC__

// The lanes of a warp meet after every few steps, so that they take their steps together.
CF_KERNEL(advance, Job, THREADS, 4) {
    const long long started = clock64();
    work_on(job, blockIdx.x * blockDim.x + threadIdx.x, [&](bool busy) {
        return __any_sync(ALL_LANES, busy && u64(clock64() - started) < job.ticks);
    });
}

#else

CF_KERNEL(advance, Job, 1, 1) {
    const u64 started = nanoseconds();
    work_on(job, block, [&](bool busy) { return busy && nanoseconds() - started < job.ticks; });
}

#endif

}  // namespace cf
