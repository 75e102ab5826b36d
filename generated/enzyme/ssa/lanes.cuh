// Layouts `vector` and `scalar`: a CPU thread steps CF_LANES runs together.
// Propensities are summed in vector lanes across the runs; then each run fires on its own.
// Random numbers are drawn ahead, in vector lanes along each run.
#pragma once
#include "common/clock.cuh"
#include "ssa/direct.cuh"
#include "ssa/lane_totals.cuh"

namespace cf {

constexpr u32 LANES = CF_LANES, STEPS_PER_BATCH = LEAPS ? 16 : 64;
// With few channels, comparing every running sum in vector lanes is faster than searching one group in each lane.
constexpr u32 MAX_COMPARED_CHANNELS = 48;
constexpr bool COMPARE_ALL = LANES > 1 && CHANNELS <= MAX_COMPARED_CHANNELS;

// One run, with a buffer of random numbers for its next steps.
struct Lane {
    DrawBuffer<real> draws;
    Cursor cursor;
    Run* run;
};

// The runs of one thread, as a structure of arrays.
struct alignas(64) Bundle {
    real slots[SLOTS][LANES];
    real wait[LANES], pick[LANES], total[LANES], waiting[LANES], choice[LANES], remainder[LANES];
    Lane lanes[LANES];
    LaneTotals<LANES, (LANES > 1 && CAN_MEASURE_IN_LANES)> totals;

    CF_INLINE State<LANES> state(u32 l) { return {&slots[0][l]}; }

    CF_INLINE void sum_and_choose(u32 l) {
        Sums sums;
        sum_propensities(sums, state(l));
        total[l] = sums.total();
        waiting[l] = waiting_time(wait[l], sums.total());
        if constexpr (COMPARE_ALL) choice[l] = choose_among_all<real>(sums, pick[l]);
        else choice[l] = choose_group<real>(sums, pick[l], remainder[l]);
    }

    CF_COLD void handle_lane_stop(const Job& job, u32 l) {
        Lane& lane = lanes[l];
        const u32 number = lane.cursor.number;
        const bool first = lane.cursor.status == Status::Start;
        totals.store(l, lane.cursor, state(l));
        handle_stop(job, *lane.run, lane.cursor, state(l));
        totals.load(l, lane.cursor);
        if (first || lane.cursor.number != number) lane.draws.fill(job.key, lane.cursor);
    }

    CF_INLINE void fetch_draw(const Job& job, u32 l) {
        const Draw random = lanes[l].draws.at(job.key, lanes[l].cursor);
        wait[l] = random.wait;
        pick[l] = random.pick;
    }

    CF_INLINE void fire_lane(const Job& job, u32 l) {
        Cursor& cursor = lanes[l].cursor;
        auto x = totals.for_firing(state(l));
        u32 channel = u32(int(choice[l]));
        if constexpr (!COMPARE_ALL) {
            const auto* group = model::REACTIONS + channel * GROUP_SIZE;
            const auto term = [&](u32 j) CF_LAMBDA -> const Term& { return group[j].propensity; };
            channel = choose_within(channel, remainder[l], term, x);
        }
        if (reach_firing(cursor, total[l], waiting[l]) && accept(job, cursor, channel, x)) {
            totals.note_firing(job, l, cursor, x);
            const auto& row = model::REACTIONS[channel];
            fire(cursor, [&](u32 i) CF_LAMBDA { return row.changes[i]; }, row.touched, x);
        }
        if (cursor.status != Status::Running) handle_lane_stop(job, l);
        fetch_draw(job, l);
    }

    // Returns whether any run is left.
    CF_INLINE bool step(const Job& job) {
#pragma omp simd
        for (u32 l = 0; l < LANES; ++l) sum_and_choose(l), totals.take_firing(l, state(l));
        bool running = false;
        for (u32 l = 0; l < LANES; ++l) {
            if (lanes[l].cursor.status != Status::Running) continue;
            fire_lane(job, l);
            running = true;
        }
        return running;
    }
};

CF_INLINE Shape shape() { return {sizeof(Run), 0, 0, 1, LANES}; }

CF_KERNEL(advance, Job, 1, 1) {
    const u64 started = nanoseconds();
    Bundle bundle{};
    for (u32 l = 0; l < LANES; ++l) {
        Lane& lane = bundle.lanes[l];
        const u32 entry = l * blocks + block;
        lane.cursor.status = Status::Idle;
        if (entry >= job.waiting_count) continue;
        lane.run = &resume(job, entry, lane.cursor, bundle.state(l));
        bundle.totals.load(l, lane.cursor);
        if (lane.cursor.status == Status::Start) bundle.handle_lane_stop(job, l);
        else lane.draws.fill(job.key, lane.cursor);
        bundle.fetch_draw(job, l);
    }
    bool running = true;
    do {
        for (Lane& lane : bundle.lanes) stop_near_work_check(job, lane.cursor);
        for (u32 step = 0; running && step < STEPS_PER_BATCH; ++step) running = bundle.step(job);
    } while (running && nanoseconds() - started < job.ticks);
    for (u32 l = 0; l < LANES; ++l) {
        Lane& lane = bundle.lanes[l];
        if (!lane.run) continue;
        bundle.totals.store(l, lane.cursor, bundle.state(l));
        suspend(job, *lane.run, lane.cursor, bundle.state(l));
    }
}

}  // namespace cf
