// Takes a run through its stages: pre-equilibration, the rows at finite times, the way to rest, and the search.
//
// Steps and stops are those of any other run. They get a *view* of the job, whose end moves ahead from leg to leg.
#pragma once
#include "ode/control.cuh"
#include "ode/steady/rows.cuh"
#include "ode/steady/settle.cuh"
#include "ode/stops.cuh"
#ifdef CF_SENSITIVITIES
#include "ode/sensitivity/steady.cuh"
#endif
#ifdef CF_ALL_STEADY_STATES
#include "ode/steady/search.cuh"
#endif

namespace cf::steady {

constexpr bool PREEQUILIBRATES = CLOCK_SLOT < SLOTS;

// The experiments of a fitting problem share their pre-equilibrations, which are runs of their own.
#ifdef CF_EXPERIMENTS
CF_INLINE bool starts_by_preequilibrating(const Job& job) { return experiments::is_preequilibration(job); }
#else
CF_INLINE bool starts_by_preequilibrating(const Job&) { return PREEQUILIBRATES; }
#endif

enum class Stage : u32 { Preequilibrating, Rows, Settling, Searching };

// The part of a record that only these stages use.
struct Progress {
    Stage stage;
    bool has_begun;  // whether `settling` follows the run yet, which it does from the first stop of its stage
    bool is_bounded;
    double never;    // infinity, as the time of the next row during pre-equilibration
    Settling settling;
#ifdef CF_ALL_STEADY_STATES
    Search search;
#endif

    CF_INLINE bool is_settling() const { return stage == Stage::Preequilibrating || stage == Stage::Settling; }

    CF_INLINE void enter(Stage next, double time) {
        stage = next;
        has_begun = false;
        is_bounded = true;
        never = settling.max_step = infinity();
        settling.legs.end = greatest(2 * time, 1.0);
    }

    // Enters the stage in which the clock starts.
    CF_INLINE void enter_timed(const Job& job) {
        const bool has_rows = job.end > start_time(job) || job.times[job.rows - 1] < infinity();
        enter(has_rows ? Stage::Rows : Stage::Settling, start_time(job));
    }

    CF_INLINE void update_view(const Job& job, Job& view) {
        // The solver changes to implicit steps only if enough of the run is left.
        constexpr double LEGS_AHEAD = 16;
        view.end = is_settling() ? LEGS_AHEAD * settling.legs.end : job.end;
        view.max_step = is_settling() ? least(job.max_step, settling.max_step) : job.max_step;
        view.pulse_map = is_settling() ? nullptr : job.pulse_map;
        view.times = stage == Stage::Preequilibrating ? &never : job.times;
        view.is_clock_held = stage == Stage::Preequilibrating;
#ifdef CF_ALL_STEADY_STATES
        // A run that blows up leaves the search to do, so the fault of a step is reported only if that finds nothing.
        view.held_fault = stage == Stage::Settling ? &settling.step_fault : nullptr;
#endif
    }
};

#ifdef CF_EXPERIMENTS
// Ends a pre-equilibration, from whose state other runs will start.
CF_INLINE void end_preequilibration(const Job& job, Run& run, Solver& solver, Progress&) {
    experiments::save_equilibrium(run, solver);
    if (is_first_copy()) finish_run(job);
    solver.phase = Phase::Free;
}
#else
// Ends pre-equilibration. The run starts again at time 0 with the state and the triggers that it has now.
CF_INLINE void end_preequilibration(const Job& job, Run& run, Solver& solver, Progress& progress) {
    const State x = solver.x;
    const Triggers triggers = run.events.triggers;
    const u64 draws = run.draws;
    CF_WITH_TANGENTS(Tangents dx[GROUPS]; for (u32 group = 0; group != GROUPS; ++group) dx[group] = solver.groups[group].dx;)
    start(job, run, solver);
    CF_WITH_TANGENTS(for (u32 group = 0; group != GROUPS; ++group) solver.groups[group].dx = dx[group];)
    run.events.triggers = triggers;
    run.draws = draws;
    solver.x = x;
    if constexpr (PREEQUILIBRATES) solver.x[CLOCK_SLOT] = 1;
    for (u32 i = 0; i != N; ++i) solver.abs_tol.note_assigned_value(job, i, solver.x[i]);
    progress.enter_timed(job);
}
#endif

// Acts on the verdict on a run that has stopped moving, or never will.
CF_INLINE void conclude(const Job& job, Run& run, Solver& solver, Progress& progress, bool is_at_rest) {
    Settling& settling = progress.settling;
#ifdef CF_ALL_STEADY_STATES
    if (progress.stage == Stage::Settling && (is_at_rest || is_undisturbed(run.events, solver.x, solver.time))) {
        progress.search.begin(job, settling, solver.x, is_at_rest);
        progress.stage = Stage::Searching;
        return void(solver.phase = Phase::Stopped);
    }
#endif
    if (!is_at_rest) {
        Fault fault = settling.diagnosis;
        if (settling.is_clock_held) fault.time = -fault.time;
        return fail(job, solver, fault);
    }
    const double residual = settling.newton.residual();
    arrive(job, run, solver, settling);
    CF_WITH_TANGENTS(const double time = settling.is_clock_held ? -solver.time : solver.time;)
    CF_WITH_TANGENTS(if (!settle_tangents(job, solver, settling.newton, time)) return;)
    if (PREEQUILIBRATES && progress.stage == Stage::Preequilibrating) return end_preequilibration(job, run, solver, progress);
    CF_WITH_TANGENTS(write_steady_tangents(job, run.record, solver);)
    if (is_first_copy()) {
        write_steady_row(job, run.record, solver.id, solver.row, solver.x, residual, settling.stability.stable);
        finish_run(job);
    }
    solver.phase = Phase::Free;
}

#ifdef CF_ALL_STEADY_STATES
CF_INLINE void continue_search(const Job& job, const Run& run, Solver& solver, Progress& progress) {
    Search& search = progress.search;
    Settling& settling = progress.settling;
    if (job.max_work == 0) return fail(job, solver, {FaultKind::WorkLimit, 0, 0, solver.time});
    if (!search.is_done(settling.legs.extent)) return search.take_turn(settling.newton, settling.legs.extent);
    if (search.is_full) return fail(job, solver, {FaultKind::TooManySteadyStates, 0, MAX_STEADY_STATES, solver.time});
    if (search.count == 0) return fail(job, solver, settling.diagnosis);
    search.write(job, run.record, solver.id);
    finish_run(job);
    solver.phase = Phase::Free;
}
#endif

// Does for a Free or Stopped run what `handle_stop` does, and what its stage needs at a stop.
static CF_COLD void handle_stage(const Job& job, Job& view, Run& run, Solver& solver, Progress& progress, Attempt* attempt) {
    Settling& settling = progress.settling;
    if (solver.phase == Phase::Free) {
#ifdef CF_EXPERIMENTS
        view = job;
#endif
        if (starts_by_preequilibrating(job)) progress.enter(Stage::Preequilibrating, 0);
        else progress.enter_timed(job);
    } else if (progress.is_settling() && progress.has_begun) {
        const bool must_end = !progress.is_bounded || settling.is_out_of_steps(job, solver);
        if (must_end || solver.time >= settling.legs.end) {
            const Verdict verdict = settling.judge(job, run, solver, progress.is_bounded);
            // A review keeps the step size.
            solver.needs_review |= least(solver.jump_time, run.events.next_due) > solver.time;
            if (verdict != Verdict::Moving) conclude(job, run, solver, progress, verdict == Verdict::AtRest);
            if (solver.phase == Phase::Free) return;
        }
    }
#ifdef CF_ALL_STEADY_STATES
    if (progress.stage == Stage::Searching) return continue_search(job, run, solver, progress);
#endif

    progress.update_view(job, view);
    view.held_fault = nullptr;
    handle_stop(view, run, solver, attempt);
    if (solver.phase != Phase::Stepping) return;
    if (progress.stage == Stage::Rows) {
        if (solver.row_time == infinity()) {
            progress.enter(Stage::Settling, solver.time);
            solver.needs_review = true;
            solver.phase = Phase::Stopped;
        } else if (job.times[job.rows - 1] == infinity() && solver.time < job.end) {
            solver.event_time = least(solver.event_time, job.end);
        }
        return;
    }
    if (!progress.has_begun) settling.begin(solver, progress.stage == Stage::Preequilibrating);
    progress.has_begun = true;
    settling.follow_events(solver.x);
    solver.event_time = least(solver.event_time, settling.legs.end);
    progress.update_view(job, view);
}

// Advances one record until the launch ends, as `advance_record` does.
template <class KeepGoing>
CF_INLINE void advance(const Job& job, Run& run, u32 record, Solver& solver, Attempt& attempt, Progress& progress,
                       KeepGoing keep_going) {
    Job view = job;
    if (solver.phase == Phase::Stepping) progress.update_view(job, view);
    do {
        if (solver.phase == Phase::Free || solver.phase == Phase::Stopped) {
            if constexpr (CF_IN_REGISTERS && model::SLOW_FACTOR_SLOT >= SLOTS) {
                Solver copy = solver;
                handle_stage(job, view, run, copy, progress, nullptr);
                solver = copy;
            } else {
                handle_stage(job, view, run, solver, progress, &attempt);
            }
        }
        const bool is_settling = solver.phase == Phase::Stepping && progress.is_settling();
        for (u32 step = 0; step < STEPS_PER_BATCH && solver.phase == Phase::Stepping; ++step) {
            take_step(view, run, record, solver, attempt, step == 0);
            if (!is_settling) continue;
            if (solver.phase == Phase::Free && !view.held_fault) break;
            if (solver.phase == Phase::Free || !progress.settling.legs.follow(solver.x)) progress.is_bounded = false;
            else if (!progress.settling.is_out_of_steps(job, solver)) continue;
            solver.phase = Phase::Stopped;
        }
    } while (keep_going(solver.phase != Phase::Idle));
    // Nothing tells how much of a run is done before it has come to rest.
    view.end = solver.phase != Phase::Idle && progress.stage == Stage::Rows ? job.end : infinity();
    suspend(view, record, solver);
}

}  // namespace cf::steady
