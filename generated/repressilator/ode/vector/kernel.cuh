// Layout `vector`: a CPU thread steps several runs at once, one in each lane of its vector registers.
//
// A run changes between explicit and implicit steps by itself. So that no lane pays for both, a thread has a bundle for
// each method, and enough runs that one of the two bundles is always full.
#pragma once
#include "common/clock.cuh"
#include "ode/stops.cuh"
#include "ode/vector/bundle.cuh"

namespace cf {

static_assert(!HAS_FIXED_STEPS && !model::HAS_DELAYS && model::SLOW_FACTOR_SLOT >= SLOTS,
              "the layout `vector` takes only adaptive steps, without delays, algebraic rules or fast reactions");

constexpr bool HAS_EXPLICIT_STEPS = model::METHOD != Method::Rosenbrock;
constexpr bool HAS_IMPLICIT_STEPS = model::METHOD != Method::RungeKutta;
constexpr u32 RUNS_PER_BLOCK = HAS_EXPLICIT_STEPS && HAS_IMPLICIT_STEPS ? 2 * LANES - 1 : LANES;

// The runs of one thread that use one method: those in its bundle, and those that wait for a lane there.
struct MethodGroup {
    Bundle bundle;
    Record* waiting[RUNS_PER_BLOCK];
    u32 waiting_count = 0;

    CF_INLINE void fill_lanes() {
        u32 entered = 0;
        while (entered < waiting_count && bundle.occupied != ALL_LANES) bundle.enter(*waiting[entered++]);
        waiting_count -= entered;
        for (u32 i = 0; entered > 0 && i < waiting_count; ++i) waiting[i] = waiting[i + entered];
    }
};

struct Scheduler {
    MethodGroup explicit_runs, implicit_runs;
    // The runs that are to start, or to pass a stop.
    Record* stopped[RUNS_PER_BLOCK];
    u32 stopped_count = 0;
    u32 turns = 0;

    CF_INLINE void add(Record& record) {
        MethodGroup& group = record.solver.implicit ? implicit_runs : explicit_runs;
        if (record.solver.phase == Phase::Stepping) group.waiting[group.waiting_count++] = &record;
        else if (record.solver.phase != Phase::Idle) stopped[stopped_count++] = &record;
    }

    // Passes each stop, and takes a step in one of the bundles. Returns whether any run is left.
    CF_INLINE bool take_turn(const Job& job) {
        if (stopped_count > 0) pass_stops(job);
        explicit_runs.fill_lanes();
        implicit_runs.fill_lanes();
        const LaneSet explicit_lanes = explicit_runs.bundle.occupied, implicit_lanes = implicit_runs.bundle.occupied;
        if ((explicit_lanes | implicit_lanes) == 0) return stopped_count > 0;
        // When neither bundle is full, explicit steps come first, as those runs may yet fill the other bundle. The
        // bundle that is passed over gets an occasional turn, so that no run waits for the whole job.
        constexpr u32 TURNS_PER_EXCEPTION = 256;
        const bool prefers_implicit = (implicit_lanes == ALL_LANES) != (++turns % TURNS_PER_EXCEPTION == 0);
        const bool is_implicit = implicit_lanes != 0 && (prefers_implicit || explicit_lanes == 0);
        Bundle& bundle = (is_implicit ? implicit_runs : explicit_runs).bundle;
        LaneSet vacated = 0;
        if constexpr (HAS_IMPLICIT_STEPS) vacated |= is_implicit ? bundle.take_step<true>(job) : 0;
        if constexpr (HAS_EXPLICIT_STEPS) vacated |= is_implicit ? 0 : bundle.take_step<false>(job);
        CF_LANES_IN(vacated, lane) add(*bundle.records[lane]);
        return true;
    }

    CF_COLD void pass_stops(const Job& job) {
        Attempt working_memory;
        const u32 count = stopped_count;
        stopped_count = 0;
        for (u32 i = 0; i < count; ++i) {
            handle_stop(job, stopped[i]->run, stopped[i]->solver, &working_memory);
            add(*stopped[i]);
        }
    }

    CF_INLINE void save_lanes() const {
        CF_LANES_IN(explicit_runs.bundle.occupied, lane) explicit_runs.bundle.save(lane);
        CF_LANES_IN(implicit_runs.bundle.occupied, lane) implicit_runs.bundle.save(lane);
    }
};

static_assert(sizeof(Scheduler) <= 16 << 20, "the matrices of this model are too large for the layout `vector`");

CF_KERNEL(describe, DescribeJob, 1, 1) { *job.description = describe_as({sizeof(Record), 0, 0, 1, RUNS_PER_BLOCK}, 0); }

CF_KERNEL(advance, Job, 1, 1) {
    constexpr u32 TURNS_PER_CLOCK_READING = 16;
    const u64 started = nanoseconds();
    Record* records = static_cast<Record*>(job.records);
    Scheduler scheduler;
    for (u32 entry = block; entry < job.waiting_count; entry += blocks) {
        Record& record = records[record_of(job, entry)];
        if (!job.waiting) {
            record.run.record = entry;
            record.solver.phase = Phase::Free;
        }
        scheduler.add(record);
    }
    for (u32 turn = 1; scheduler.take_turn(job); ++turn) {
        if (turn % TURNS_PER_CLOCK_READING == 0 && nanoseconds() - started >= job.ticks) break;
    }
    scheduler.save_lanes();
    for (u32 entry = block; entry < job.waiting_count; entry += blocks) {
        suspend(job, record_of(job, entry), records[record_of(job, entry)].solver);
    }
}

}  // namespace cf
