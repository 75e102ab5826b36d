// Layout `block`: a block of several warps steps up to 32 runs side by side, and keeps them on the chip.
//
// Each thread holds a slice of one run's vectors in registers (share.cuh). The rates and the linear algebra are dealt
// out among the warps (block.cuh), and work in shared memory (lane.cuh). Warp 0 controls the runs (control.cuh), and
// chooses those that take the lanes (pool.cuh). The solver for single runs does the rest: starts, events and unusual steps.
#pragma once
#include "ode/block/pool.cuh"
#include "ode/block/share.cuh"

namespace cf::block {

static_assert(model::METHOD != Method::Euler, "this layout takes only adaptive steps");

// Whether this thread makes the decisions about its lane's run.
CF_INLINE bool is_controller() { return my_worker() == 0; }

// Notes whether this warp's denominators have other signs at the attempt's end than at its start.
CF_INLINE void compare_signs() {
    LaneFields& lane = my_lane();
    const u32 signs = shared_signs(lane_address(), my_part(), lane.step.until);
    if (worker_in_warp() == 0) lane.changed_signs[my_warp()] = signs != lane.signs[my_warp()];
}

// Looks for zeros and poles that the attempts have crossed, as domain.cuh does. It ends with a barrier.
CF_INLINE void check_domain(const Job& job, const Share& share, AttemptSlice& attempt) {
    LaneFields& lane = my_lane();
    constexpr bool POLES_NEED_NEGATIVE = model::HAS_POLES && model::POLES_NEED_NEGATIVE_SLOT;
    if constexpr (POLES_NEED_NEGATIVE) {
        if (worker_in_warp() == 0) lane.changed_signs[my_warp()] = false;
    } else if constexpr (model::HAS_POLES) {
        compare_signs();
    }
    const u32 findings = share.report_findings(attempt);
    if (!__syncthreads_or(findings & (POLES_NEED_NEGATIVE ? HAS_NEGATIVE : TURNED_NEGATIVE))) return;
    const bool is_checked = lane.findings & TURNED_NEGATIVE && mean_square_error(lane) <= 1;
    if (__syncthreads_or(is_checked)) {
        share.check_zeros(job, attempt, is_checked);
        if (needs_dense_output(lane)) share.complete_dense_output(job, attempt);
    }
    if constexpr (model::HAS_POLES) compare_signs();
    __syncthreads();
}

// Attempts a step for the lanes that need this method, and writes its rows.
CF_INLINE void step_lanes(const Job& job, Share& share, Task method) {
    LaneFields& lane = my_lane();
    AttemptSlice attempt{};
    attempt.unlocked = share.is_any_unlocked;
    if (model::METHOD == Method::Rosenbrock || (model::METHOD == Method::Switching && method == Task::Implicit)) {
        share.try_step<true>(job, attempt);
    } else {
        share.try_step<false>(job, attempt);
    }
    if (needs_dense_output(lane)) share.complete_dense_output(job, attempt);
    check_domain(job, share, attempt);
    if (my_warp() == 0) {
        if (is_controller()) {
            lane.is_accepted = false;
            if (lane.takes_part) judge(job, lane);
            lane.takes_part = lane.task == method;
            lane.findings = 0;
            lane.allowed = bits_of(1.0);
        }
        __syncwarp();
        review_lanes(job, method, is_controller() ? lane.task : Task::None);
    }
    __syncthreads();
    if (lane.is_accepted) share.accept(job, attempt);
}

// Steps the runs that have just entered the lanes, and then puts them back into the pool.
CF_INLINE void step_until_refill(const Job& job, Task method) {
    LaneFields& lane = my_lane();
    Share share{};
    share.load(job, lane.holds_run ? &record_at(job, lane.record).solver : nullptr);
    if constexpr (model::STATE_SWITCHES > 0) share.is_any_unlocked = __syncthreads_or(is_unlocked(lane));
    if constexpr (model::HAS_POLES) {
        put(share.x, lane.x.slots);
        __syncthreads();
        const u32 signs = shared_signs(lane_address(), my_part(), lane.solver.time);
        if (worker_in_warp() == 0) lane.signs[my_warp()] = signs;
        __syncthreads();
    }
    do {
        step_lanes(job, share, method);
    } while (pool().task != Task::None);
    if (!lane.holds_run) return;
    share.store(record_at(job, lane.record).solver);
    if (!is_controller()) return;
    leave_lane(job, lane);
    pool().tasks[lane.entry] = lane.task;
}

// The waiting records are dealt out evenly, so that a small job is spread over all the blocks.
CF_INLINE void fill_pool(const Job& job) {
    const u32 first = u64(job.waiting_count) * blockIdx.x / gridDim.x;
    const u32 end = u64(job.waiting_count) * (blockIdx.x + 1) / gridDim.x;
    for_own_entries([&](u32 entry) CF_LAMBDA {
        pool().tasks[entry] = Task::None;
        if (first + entry >= end) return;
        const u32 number = pool().records[entry] = record_of(job, first + entry);
        Record& record = record_at(job, number);
        if (!job.waiting) {
            record.run.record = number;
            record.solver.phase = Phase::Free;
            record.handover = Handover::None;
        }
        pool().tasks[entry] = next_task(job, record);
    });
    for_own<0, RIGHT_SIDE, WORKERS>(my_worker(), [&](u32 i) CF_LAMBDA { my_lane().values[i] = CONSTANTS[i]; });
    if (is_controller()) {
        LaneFields& lane = my_lane();
        lane.findings = 0;
        lane.allowed = bits_of(1.0);
    }
    if (threadIdx.x == 0) {
        pool().started = clock64();
        pool().lost_since_serving = 0;
        pool().task = Task::Suspend;
    }
}

CF_INLINE void advance_block(const Job& job) {
    fill_pool(job);
    for (;;) {
        __syncthreads();
        if (my_warp() == 0) choose_task(job);
        __syncthreads();
        const Task task = pool().task;
        if (task == Task::Suspend) break;
        if (is_step(task)) {
            step_until_refill(job, task);
            continue;
        }
        for_own_entries([&](u32 entry) CF_LAMBDA {
            Task& needed = pool().tasks[entry];
            if (needed == Task::Unusual || needed == Task::Stop) needed = serve(job, pool().records[entry]);
        });
    }
    for_own_entries([&](u32 entry) CF_LAMBDA {
        if (pool().tasks[entry] == Task::None) return;
        const u32 number = pool().records[entry];
        suspend(job, number, record_at(job, number).solver);
    });
}

}  // namespace cf::block

namespace cf {

CF_KERNEL(describe, DescribeJob, 1, 1) {
    // A block has all its threads, however few runs it is given.
    *job.description = describe_as({sizeof(block::Record), block::SHARED_BYTES, 0, block::THREADS, block::POOL_SIZE}, 0);
}

CF_KERNEL(advance, Job, block::THREADS, block::RESIDENT) { block::advance_block(job); }

}  // namespace cf
