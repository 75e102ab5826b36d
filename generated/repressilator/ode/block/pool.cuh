// A block's pool of runs, and the choice of what the block does next. That choice affects only speed.
//
// All lanes of a block step by the same method, explicit or implicit. A block therefore has more runs than lanes, and
// fills the lanes with runs that need one method. When too few of the lanes still need that method, the block returns
// their runs to the pool and chooses again. To *serve* a run is to call the single-run solver (ode/control.cuh and
// ode/stops.cuh) for its start, an event or an unusual step. All waiting runs are served together, by a thread each.
#pragma once
#include "ode/block/control.cuh"

namespace cf::block {

constexpr u32 RUNS_A_LANE = 3, POOL_SIZE = RUNS_A_LANE * RUNS;
// The time that refilling the lanes takes, and that serving takes, in steps of the block. The block refills or serves
// once empty lanes have cost it that much time.
constexpr u32 REFILL_COST = 1, SERVING_COST = 4;

// How many runs need each task, in a byte for each.
struct Demand {
    u32 counts;

    static CF_INLINE Demand of_one(Task task) { return {task == Task::None ? 0 : 1u << 8 * (u32(task) - 1)}; }
    CF_INLINE u32 operator[](Task task) const { return counts >> 8 * (u32(task) - 1) & 0xff; }
    CF_INLINE u32 waiting() const { return (*this)[Task::Unusual] + (*this)[Task::Stop]; }
    CF_INLINE u32 usable_lanes() const {
        return least((*this)[Task::Explicit] + (*this)[Task::Implicit] + waiting(), RUNS);
    }

    // If neither method fills the lanes, explicit steps come first: they are cheaper, and runs start with them.
    CF_INLINE Task method() const {
        const u32 explicits = (*this)[Task::Explicit], implicits = (*this)[Task::Implicit];
        const bool fills_lanes = implicits > explicits && implicits >= RUNS - RUNS / 8;
        return explicits == 0 || fills_lanes ? Task::Implicit : Task::Explicit;
    }

    CF_INLINE u32 lanes_for(Task method) const { return least((*this)[method], RUNS); }

    // How many more lanes could be filled if runs were served.
    CF_INLINE u32 gain_of_serving() const { return least(waiting(), RUNS - lanes_for(method())); }
};

struct Pool {
    long long started;  // the clock at the launch's start
    Demand parked;      // by the runs that are in no lane
    u32 lost_since_refill, lost_since_serving;  // the steps that empty lanes have missed, summed over the lanes
    Task task;          // the block's
    u32 records[POOL_SIZE];
    Task tasks[POOL_SIZE];  // of a run in a lane, the task with which it entered

    CF_INLINE bool is_late(const Job& job) const {
        return __any_sync(ALL_LANES, u64(clock64() - started) >= job.ticks);
    }
};

constexpr u32 SHARED_BYTES = RUNS * LANE_WORDS * sizeof(double) + sizeof(Pool);

CF_INLINE Pool& pool() { return *reinterpret_cast<Pool*>(static_cast<double*>(shared_memory()) + RUNS * LANE_WORDS); }

// Calls `body` with some of the pool's entries, so that the block's threads together take each once.
template <class Body> CF_INLINE void for_own_entries(Body body) {
    for_own<0, POOL_SIZE, THREADS>(threadIdx.x % LANES * WARPS + threadIdx.x / LANES, body);
}

// Warp 0 calls this while the lanes are empty. It chooses the block's task. For a step, it puts runs into the lanes.
static CF_COLD void choose_task(const Job& job) {
    Pool& own = pool();
    const u32 thread = threadIdx.x % LANES;
    const auto task_at = [&](u32 entry) { return entry < POOL_SIZE ? own.tasks[entry] : Task::None; };
    Demand demand{};
    for (u32 first = 0; first < POOL_SIZE; first += LANES) {
        demand.counts += warp_sum(Demand::of_one(task_at(first + thread)).counts);
    }
    const u32 lanes = demand.usable_lanes(), gain = demand.gain_of_serving();
    const Task previous = own.task;
    Task task = demand.method();
    if (gain > 0 && (own.lost_since_serving >= SERVING_COST * lanes || SERVING_COST * gain >= lanes) &&
        (previous != Task::Stop || demand.lanes_for(task) == 0)) {
        task = Task::Stop;
    }
    // Every launch does at least one task.
    if ((own.is_late(job) && previous != Task::Suspend) || lanes == 0) task = Task::Suspend;

    u32 filled = 0;
    for (u32 first = 0; first < POOL_SIZE && is_step(task); first += LANES) {
        const bool is_wanted = task_at(first + thread) == task;
        const u32 wanted = __ballot_sync(ALL_LANES, is_wanted);
        const u32 lane = filled + count_ones(wanted & ((1u << thread) - 1));
        if (is_wanted && lane < RUNS) lane_at(address_of_lane(lane)).entry = first + thread;
        filled = least(filled + count_ones(wanted), RUNS);
    }
    demand.counts -= filled * Demand::of_one(is_step(task) ? task : Task::None).counts;
    __syncwarp();
    if (thread < RUNS) {
        LaneFields& lane = my_lane();
        lane.holds_run = lane.takes_part = thread < filled;
        lane.task = lane.holds_run ? task : Task::None;
        if (lane.holds_run) enter_lane(job, lane, own.records[lane.entry]);
    }
    if (thread == 0) {
        own.parked = demand;
        own.task = task;
        own.lost_since_refill = 0;
        if (task == Task::Stop) own.lost_since_serving = 0;
    }
}

// Warp 0 calls this after a step by `method`, with each lane's next task, or None. It sets the block's task to None if
// the lanes should be refilled.
CF_INLINE void review_lanes(const Job& job, Task method, Task mine) {
    Pool& own = pool();
    const Demand in_lanes{warp_sum(Demand::of_one(mine).counts)};
    const u32 stepping = in_lanes[method];
    bool refills = own.is_late(job) || stepping == 0;
    const Demand demand{own.parked.counts + in_lanes.counts};
    const bool all_step = demand.counts == stepping * Demand::of_one(method).counts;
    if (stepping < RUNS && !all_step) {
        const u32 lanes = demand.usable_lanes();
        // A change of method is due within a few steps, even if it fills no more lanes.
        const u32 better = demand.lanes_for(demand.method()), least_loss = demand.method() != method ? 1 + lanes / 8 : 0;
        const u32 since_refill = own.lost_since_refill + greatest(better, stepping + least_loss) - stepping;
        const u32 since_serving = own.lost_since_serving + demand.gain_of_serving();
        refills |= since_refill >= REFILL_COST * lanes || since_serving >= SERVING_COST * lanes;
        __syncwarp();
        if (threadIdx.x % LANES == 0) own.lost_since_refill = since_refill, own.lost_since_serving = since_serving;
    }
    if (refills && threadIdx.x % LANES == 0) own.task = Task::None;
}

}  // namespace cf::block
