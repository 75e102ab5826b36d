// Lets the steppers of methods.cuh work on one thread's slice of a run. The thread keeps its slice of every stage in
// registers. The rates and the linear systems go through shared memory, and all threads of the block must call them.
#pragma once
#include "ode/block/lane.cuh"

namespace cf {

struct OwnVariables {
    static constexpr u32 N = block::OWN, SLOTS = block::OWN;
};
using StateSlice = StateOf<double, OwnVariables>;

namespace block {

// Copies this thread's slice to or from an array that has all the PLACES.
template <class From> CF_INLINE void put(const From& own, double* all) {
    double* first = all + variable(0);
    unroll<0, OWN>([&](auto i) CF_LAMBDA { first[i.value * WORKERS_A_WARP] = own[i.value]; });
}
CF_INLINE void take(const double* all, double* own) {
    const double* first = all + variable(0);
    unroll<0, OWN>([&](auto i) CF_LAMBDA { own[i.value] = first[i.value * WORKERS_A_WARP]; });
}

// Copies this thread's slice to an array of just the N state variables.
template <class From> CF_INLINE void put_held(const From& own, double* all) {
    double* first = all + variable(0);
    unroll<0, OWN>([&](auto i) CF_LAMBDA {
        if (holds(i.value)) first[i.value * WORKERS_A_WARP] = own[i.value];
    });
}

// This thread's part in the functions of block.cuh.
CF_INLINE Worker my_part() {
    const bool takes_part = my_lane().takes_part;
    return {u32(worker_in_warp() == 0 && takes_part) << my_warp(), takes_part ? my_worker() : NO_WORK};
}

// The `shared_` functions are not inlined, so that all stages of a step use one copy of the model's code.
static CF_COLD void shared_rates(u32 address, Worker worker, double time) {
    LaneFields& lane = lane_at(address);
    __syncthreads();
    model::block::rates(worker, lane.x, time, lane.values);
}

[[maybe_unused]] static CF_COLD u32 shared_signs(u32 address, Worker worker, double time) {
    LaneFields& lane = lane_at(address);
    u32 signs = 0;
    model::block::denominator_signs(worker, lane.x, time, lane.values, &signs);
    return signs;
}

[[maybe_unused]] static CF_COLD void shared_solve(u32 address, Worker worker) {
    __syncthreads();
    model::block::solve(worker, lane_at(address).values);
}

[[maybe_unused]] static CF_COLD void shared_factorise(u32 address, Worker worker) {
    __syncthreads();
    model::block::factorise(worker, lane_at(address).values);
}

CF_INLINE bool is_unlocked(const LaneFields& lane) { return lane.takes_part && lane.solver.unlocked; }

[[maybe_unused]] static CF_COLD void shared_switches(u32 address, double time) {
    LaneFields& lane = lane_at(address);
    __syncthreads();
    if (my_worker() == 0 && is_unlocked(lane)) {
        for (u32 slot = FIRST_STATE_SWITCH; slot != SLOTS; ++slot) {
            lane.x[slot] = model::jump(slot - model::FIRST_SWITCH, lane.x, time);
        }
    }
    __syncthreads();
}

}  // namespace block

CF_INLINE void evaluate_rates(const StateSlice& x, double time, double* into) {
    block::put(x, block::my_lane().x.slots);
    block::shared_rates(block::lane_address(), block::my_part(), time);
    block::take(block::my_lane().values + block::RIGHT_SIDE, into);
}

CF_INLINE void follow_switches(StateSlice& x, double time, u32 /*unlocked*/) {
    block::put(x, block::my_lane().x.slots);
    block::shared_switches(block::lane_address(), time);
}

template <> struct MatrixOf<double, OwnVariables> {
    // Returns the largest magnitude on the Jacobian's diagonal among this thread's variables.
    static CF_INLINE double factorise(const StateSlice& x, double time, double shift) {
        using namespace block;
        LaneFields& lane = my_lane();
        double* diagonal = lane.values + MATRIX;
        put(x, lane.x.slots);
        __syncthreads();
        model::block::jacobian(my_part(), lane.x, time, lane.values);
        double fastest = 0, own[OWN];
        unroll<0, OWN>([&](auto i) CF_LAMBDA {
            const double entry = holds(i.value) ? diagonal[variable(i.value)] : 0;
            fastest = greatest(fastest, abs(entry));
            own[i.value] = entry - shift;
        });
        put_held(own, diagonal);
        shared_factorise(lane_address(), my_part());
        return fastest;
    }

    static CF_INLINE void solve(double* b) {
        using namespace block;
        put(b, my_lane().values + RIGHT_SIDE);
        shared_solve(lane_address(), my_part());
        take(my_lane().values + FLUXES, b);
    }
};

}  // namespace cf
