// The decisions about one run. For the runs in the lanes, warp 0 makes them, with a thread for each.
#pragma once
#include "ode/block/lane.cuh"
#include "ode/control.cuh"
#include "ode/stops.cuh"

namespace cf::block {

// The lanes make every attempt at a step. If the step is not an ordinary one, the solver for single runs plans it, and a
// lane *hands* the attempt *over* to that solver to be finished. If something rare happens in an ordinary attempt, the
// lane makes it again for that, as the checks have changed the first and dropped its errors.
enum class Handover : u8 { None, Due, Done };

// A run that is in no lane, and working memory for the solver for single runs.
struct Record {
    Run run;
    Solver solver;
    Attempt attempt;
    Handover handover;
    StepPlan plan;  // of the attempt that is handed over
    double error;
};

CF_INLINE Record& record_at(const Job& job, u32 number) { return static_cast<Record*>(job.records)[number]; }

CF_INLINE double sum_over_warps(const double (&parts)[WARPS]) {
    double sum = parts[0];
    for (u32 warp = 1; warp != WARPS; ++warp) sum += parts[warp];
    return sum;
}

CF_INLINE double mean_square_error(const LaneFields& lane) {
    return ErrorSums<double>{sum_over_warps(lane.sums[0]), 0, 0}.mean_square_error();
}

CF_INLINE double stiffness_of(const LaneFields& lane) {
    if (lane.task == Task::Explicit) {
        return ErrorSums<double>{0, sum_over_warps(lane.sums[1]), sum_over_warps(lane.sums[2])}.stiffness();
    }
    double largest = 0;
    for (const double part : lane.sums[1]) largest = greatest(largest, part);
    return largest;
}

CF_INLINE Task method_of(const StepControl& solver) { return solver.implicit ? Task::Implicit : Task::Explicit; }

// Finds what a run needs next, and plans its step if that is an ordinary one.
CF_INLINE Task next_task(const Job& job, const Run& run, const StepControl& solver, OrdinaryStep& step) {
    if (solver.phase != Phase::Stepping) return solver.phase == Phase::Idle ? Task::None : Task::Stop;
    return step.plan(job, run, solver) ? method_of(solver) : Task::Unusual;
}

CF_INLINE Task next_task(const Job& job, const Record& record) {
    if (record.solver.phase == Phase::Stepping && record.handover != Handover::None) {
        return record.handover == Handover::Done ? Task::Unusual : method_of(record.solver);
    }
    OrdinaryStep step{};
    return next_task(job, record.run, record.solver, step);
}

// The state at a fraction of the lane's step. A formula interpolates only the variables that it reads.
struct RowState {
    LaneFields& lane;
    double fraction;
    NoPast history;
    CF_INLINE double operator[](u32 slot) const {
        return slot < N ? lane.dense_output().value(slot, fraction) : lane.x[slot];
    }
};

static CF_COLD void write_rows(const Job& job, u32 address) {
    LaneFields& lane = lane_at(address);
    do {
        const RowState x{lane, (lane.solver.row_time - lane.solver.time) / lane.step.h, {}};
        write_next_row(job, record_at(job, lane.record).run, lane.record, lane.solver, x);
    } while (lane.step.passes_row(lane.solver));
}

// The lane's dense output, to which the other threads have given all but its times.
CF_INLINE const Step& timed_step(LaneFields& lane) {
    Step& step = lane.dense_output();
    step.start = lane.solver.time;
    step.h = lane.step.h;
    return step;
}

[[maybe_unused]] static CF_COLD void measure_lane(const Job& job, u32 address) {
    LaneFields& lane = lane_at(address);
    measure_whole_step(job, lane.solver, timed_step(lane), lane.x, lane.step.until);
}

[[maybe_unused]] static CF_COLD bool may_jump(const Run& run, u32 address) {
    LaneFields& lane = lane_at(address);
    const Step& step = timed_step(lane);
    const double until = lane.step.until;
#ifndef CF_IN_LOOPS
    // This test saves a search, but a large model's long formulas would make it dear for the steps without a jump.
    if (!is_unchanged(run.events, step.x0, lane.x, until)) return true;
#endif
    return find_jump(run.events, step, until, run.recent_cuts) <= until;
}

// Accepts or rejects the lane's attempt and writes its rows, or hands the step over.
CF_INLINE void judge(const Job& job, LaneFields& lane) {
    Record& record = record_at(job, lane.record);
    Run& run = record.run;
    StepControl& solver = lane.solver;
    OrdinaryStep& step = lane.step;
    const double error = mean_square_error(lane), allowed = from_bits(lane.allowed);
    const double stiffness = model::METHOD == Method::Switching ? stiffness_of(lane) : 0;
    if (lane.hands_over) {
        record.handover = Handover::Done;
        record.error = error;
        record.attempt.stiffness = stiffness;
        return void(lane.task = Task::Unusual);
    }
    const u32 findings = lane.findings;
    bool may_pass_pole = false;
    for (u32 warp = 0; warp != WARPS && model::HAS_POLES; ++warp) may_pass_pole |= lane.changed_signs[warp];
    // A neighbour's negative slot makes all lanes compare their signs, which must not change this run.
    if (model::POLES_NEED_NEGATIVE_SLOT && !(findings & HAS_NEGATIVE)) may_pass_pole = false;
    bool is_unusual = findings & IS_UNUSUAL || !OrdinaryStep::is_ordinary_error(run, solver, error);
    if (error <= 1 && allowed == 1 && !is_unusual) {
        is_unusual = may_pass_pole;
        if constexpr (model::HAS_STATE_JUMPS) is_unusual = is_unusual || may_jump(run, lane_address());
    }
    if (findings & OVERSHOT_ZERO && !is_unusual) {
        DomainState domain = lane.domain;
        is_unusual = count_overshoot(job, domain, solver.time);
        if (!is_unusual) lane.domain = domain;
    }
    if (is_unusual) {
        record.handover = Handover::Due;
        record.plan = {step.h_asked, step.h, step.until, false};
        return void(lane.hands_over = true);
    }

    const bool is_accepted = step.judge(job, run, solver, error, allowed, stiffness, !(findings & HAS_TIGHT_TOLERANCE));
    if (is_accepted) {
        if constexpr (model::CONDITIONS > 0) run.recent_cuts = 0;
        if constexpr (MEASURES_STEPS) measure_lane(job, lane_address());
        if (step.passes_row(solver)) write_rows(job, lane_address());
        step.complete(solver);
    }
    lane.task = next_task(job, run, solver, step);
    lane.is_accepted = is_accepted;
}

// Lets the solver for single runs do all that a run needs before its next attempt, and returns the run's next task.
static CF_COLD Task serve(const Job& job, u32 number) {
    Record& record = record_at(job, number);
    Solver& solver = record.solver;
    Attempt& attempt = record.attempt;
    solver.abs_tol.all_at_ceiling = false;  // the lanes do not keep this flag in the record up to date
    if (record.handover == Handover::Done && solver.phase == Phase::Stepping) {
        begin_attempt(solver, attempt, record.plan);
        if (model::STATE_SWITCHES > 0 && attempt.unlocked) follow_switches(attempt.x1, attempt.time_at(1), true);
        finish_step(job, record.run, number, solver, attempt, record.plan, record.error, true);
    }
    record.handover = Handover::None;
    if (solver.phase != Phase::Stepping) handle_stop(job, record.run, solver, &attempt);
    const Task task = next_task(job, record);
    if (task != Task::Unusual) return task;
    if (!plan_step(job, record.run, solver, true, record.plan)) return Task::Stop;
    if constexpr (model::FORCINGS > 0) {
        // Most steps that needed a search for pulses are ordinary after it.
        solver.h = least(solver.h, record.plan.h_asked);
        if (next_task(job, record) != Task::Unusual) return method_of(solver);
    }
    record.handover = Handover::Due;
    return method_of(solver);
}

// Copies the scalars of a run that needs a step from its record into a lane, and plans the step.
CF_INLINE void enter_lane(const Job& job, LaneFields& lane, u32 number) {
    const Record& record = record_at(job, number);
    const State& x = record.solver.x;
    lane.record = number;
    lane.hands_over = record.handover == Handover::Due;
    lane.solver = record.solver;
    lane.domain = record.run.domain;
    lane.stopped_at = record.run.stopped_at - record.run.uncounted_time;
    lane.tolerance_floor = record.run.tolerance_floor;
    if (lane.hands_over) lane.step = {record.plan.h_asked, record.plan.h, record.plan.until, false};
    else lane.step.plan(job, record.run, lane.solver);
    if constexpr (model::HAS_POLES) {
        u64 signs = 0;
        for (u32 slot = N; slot != SLOTS; ++slot) signs |= bits_of(x[slot]);
        lane.has_negative_constant = signs >> 63;
    }
}

CF_INLINE void leave_lane(const Job& job, const LaneFields& lane) {
    Record& record = record_at(job, lane.record);
    static_cast<StepControl&>(record.solver) = lane.solver;
    record.run.domain = lane.domain;
}

}  // namespace cf::block
