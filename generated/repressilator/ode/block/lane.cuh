// Where the runs of a block lie, and which part of which run a thread works on.
//
// Thread t works on the run in lane t % RUNS. So in a block of 32 runs each warp has one thread for each run, and the
// straight-line code of block.cuh never diverges. With fewer runs a warp has several threads for each, which share the
// warp's state variables; only the first of them runs the straight-line code.
#pragma once
#include "block.cuh"
#include "ode/ordinary.cuh"

namespace cf::block {

using namespace model::block;

constexpr u32 THREADS = WARPS * LANES, WORKERS = WARPS * WORKERS_A_WARP;
// The threads have room for this many state variables. Places from N on are padding, with meaningless values.
constexpr u32 PLACES = WORKERS * OWN;

// A run's slots, with room for all the places.
struct PaddedState {
    double slots[PLACES + SLOTS - N];
    NoPast history;
    CF_INLINE double& operator[](u32 slot) { return slots[slot < N ? slot : slot + (PLACES - N)]; }
    CF_INLINE double operator[](u32 slot) const { return slots[slot < N ? slot : slot + (PLACES - N)]; }
};

// What the threads of a run have found in an attempt.
enum Finding : u32 {
    HAS_NEGATIVE = 1,        // a slot is negative at either end of the step
    TURNED_NEGATIVE = 2,     // see check_zeros in domain.cuh
    HAS_TIGHT_TOLERANCE = 4, // an absolute tolerance is below its ceiling
    OVERSHOT_ZERO = 8,       // a variable was clamped although its derivative at 0 is positive
    IS_UNUSUAL = 16,         // the step is handed over
};

// What a run needs next, and what the whole block does next.
enum class Task : u8 {
    None,      // there is no run, and no more runs are left; for the block, its lanes must be refilled
    Explicit,  // an attempt by either method
    Implicit,
    Unusual,   // a step that the solver for single runs must plan or finish
    Stop,      // a new run, an event or a switch, by `handle_stop`; the block takes the unusual steps too
    Suspend,   // the launch ends, or has not begun
};

CF_INLINE bool is_step(Task task) { return task == Task::Explicit || task == Task::Implicit; }

// The part of a run that lies in shared memory.
struct LaneFields {
    PaddedState x;  // the state of the current stage
    // See block.cuh. After an attempt, its dense output takes the place of the matrix.
    double values[greatest(VALUES, MATRIX + u32(sizeof(Step) / sizeof(double)))];
    double sums[3][WARPS];  // each warp's part of the error and of the stiffness
    StepControl solver;
    OrdinaryStep step;
    DomainState domain;
    double stopped_at;                   // Run::stopped_at minus Run::uncounted_time
    double tolerance_floor;              // a copy of Run::tolerance_floor
    u64 allowed;                         // the bits of the fraction of the step that the domain allows
    u32 findings;
    u32 signs[WARPS];                    // of each warp's denominators, at the step's start
    bool changed_signs[WARPS];           // whether they differ at the attempt's end
    u32 record;
    u8 entry;                            // in the pool
    Task task;
    bool holds_run;
    bool takes_part;                     // in the block's current task
    bool hands_over;                     // its next attempt; see `Handover` in control.cuh
    bool is_accepted;
    bool has_negative_constant;          // in a slot that is not a state variable

    CF_INLINE Step& dense_output() { return *reinterpret_cast<Step*>(values + MATRIX); }
};

// Lanes are padded so that the 16 threads which shared memory serves together use different banks.
constexpr u32 BANKS = 16, LANE_OFFSET = greatest(BANKS / RUNS, 1u);
constexpr u32 LANE_WORDS =
    (sizeof(LaneFields) / sizeof(double) + LANE_OFFSET - 1) / (2 * LANE_OFFSET) * (2 * LANE_OFFSET) + LANE_OFFSET;
static_assert(LANE_WORDS * sizeof(double) >= sizeof(LaneFields));

// Functions that are not inlined take a lane's address within shared memory. Given a pointer, the compiler would not
// know that it points to shared memory, and would use slower loads.
#ifdef __CUDACC_RTC__
CF_INLINE u32 shared_memory_address() { return __cvta_generic_to_shared(shared_memory()); }
CF_INLINE LaneFields& lane_at(u32 address) { return *static_cast<LaneFields*>(__cvta_shared_to_generic(address)); }
#else
CF_INLINE u32 shared_memory_address() { return 0; }
CF_INLINE LaneFields& lane_at(u32 address) { return *reinterpret_cast<LaneFields*>(cf_shared_memory + address); }
#endif
CF_INLINE u32 address_of_lane(u32 lane) { return shared_memory_address() + lane * u32(LANE_WORDS * sizeof(double)); }
CF_INLINE u32 lane_address() { return address_of_lane(threadIdx.x % RUNS); }
CF_INLINE LaneFields& my_lane() { return lane_at(lane_address()); }

// Warp 0 has the most work. Numbering the warps differently in the blocks that share a multiprocessor gives those
// warps different schedulers.
CF_INLINE u32 my_warp() { return (threadIdx.x / LANES + blockIdx.x * RESIDENT / gridDim.x) % WARPS; }
CF_INLINE u32 worker_in_warp() { return threadIdx.x % LANES / RUNS; }
CF_INLINE u32 my_worker() { return my_warp() * WORKERS_A_WARP + worker_in_warp(); }

// The state variable that this thread holds at index i of its vectors, if `holds(i)`.
CF_INLINE u32 variable(u32 i) { return my_warp() * (WORKERS_A_WARP * OWN) + worker_in_warp() + i * WORKERS_A_WARP; }
CF_INLINE bool holds(u32 i) { return PLACES == N || variable(i) < N; }

// Combines a value over the threads that work on the same run in one warp.
template <class Combine> CF_INLINE double over_warp(double value, Combine combine) {
    for (u32 distance = RUNS; distance < LANES; distance *= 2) {
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, distance));
    }
    return value;
}

}  // namespace cf::block
