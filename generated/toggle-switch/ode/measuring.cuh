// What the solver calls in a program with measures or a condition that ends the run; see measures/. In other programs these
// functions do nothing. Measures never change a step.
//
// A run ends early by having all its rows fall due at that time, so the layouts need no other way to end one.
#pragma once
#include "ode/run.cuh"

namespace cf {

#ifdef CF_MEASURES

// Whether every step needs its dense output.
constexpr bool MEASURES_STEPS = measures::FORMULAS > 0;

CF_INLINE bool has_ended(const StepControl& solver) { return measures::has_ended(solver.totals); }

// The measures rest during pre-equilibration, when no row is ahead.
CF_INLINE bool is_measured(const StepControl& solver) { return solver.row_time < infinity() && !has_ended(solver); }

CF_INLINE void start_measures(const Job& job, StepControl& solver) { measures::start(job, solver.totals); }

// Takes in the state with which the run has reached a stop. Returns false if the run ends there, before any event.
CF_INLINE bool measure_arrival(Solver& solver) {
    if (!is_measured(solver) || solver.steps == 0) return !has_ended(solver);
    if (solver.time < least(solver.event_time, solver.jump_time)) {
        measures::pass_zeros(solver.totals, solver.x, solver.time);
        measures::observe(solver.totals, solver.x, solver.time, solver.time);
    } else {
        // A stop that was known beforehand belongs to the state after it, so this state counts only as a limit.
        measures::note_curves(solver.totals, solver.x, just_before(solver.time), solver.time);
    }
    bring_row_forward(solver);
    return !has_ended(solver);
}

// Takes in the state with which the run leaves a stop.
CF_INLINE void measure_departure(Solver& solver) {
    if (is_measured(solver)) measures::depart(solver.totals, solver.x, solver.time, solver.time);
    bring_row_forward(solver);
}

// Takes in the state after a firing within a step. Returns false if the run ends there.
CF_INLINE bool measure_firing(StepControl& solver, const Step& step, double time) {
    measures::observe(solver.totals, measures::StepPath{step}.at(time, 0), time, time);
    bring_row_forward(solver);
    return !has_ended(solver);
}

// Takes in a part of an accepted step, before its rows are written. Returns false if the run has failed.
CF_INLINE bool measure_part(const Job& job, StepControl& solver, const Step& step, double from, double until) {
    if (!is_measured(solver)) return true;
    if constexpr (CF_IN_REGISTERS) {
        // Passing a copy to a function that is not inlined lets the step stay in registers.
        const Step copy = step;
        measures::follow(job, solver.totals, measures::StepPath{copy}, from, until);
    } else {
        measures::follow(job, solver.totals, measures::StepPath{step}, from, until);
    }
    if (solver.totals[measures::ENDED_AT] == measures::UNRESOLVED) {
        return fail(job, solver, {FaultKind::UnresolvedMeasure, 0, 0, from}), false;
    }
    bring_row_forward(solver);
    return true;
}

// The same for an accepted step up to `until`. Returns false if the run has failed, or has stopped at the step's start.
CF_INLINE bool measure_step(const Job& job, StepControl& solver, const Step& step, double until, bool is_whole) {
#ifndef CF_HYBRID  // there `fire_within` has measured each part between two firings
    if constexpr (MEASURES_STEPS) {
        measures::Totals totals = solver.totals;
        if (is_whole && measures::follow_whole_step(job, totals, step)) return solver.totals = totals, true;
        if (!measure_part(job, solver, step, solver.time, until)) return false;
    }
#endif
    // A step that is too short to change the time writes no rows.
    if (has_ended(solver) && !(until > solver.time)) solver.phase = Phase::Stopped;
    return solver.phase == Phase::Stepping;
}

#else

constexpr bool MEASURES_STEPS = false;
CF_INLINE bool has_ended(const StepControl&) { return false; }
CF_INLINE void start_measures(const Job&, StepControl&) {}
CF_INLINE bool measure_arrival(Solver&) { return true; }
CF_INLINE void measure_departure(Solver&) {}
CF_INLINE bool measure_firing(StepControl&, const Step&, double) { return true; }
CF_INLINE bool measure_part(const Job&, StepControl&, const Step&, double, double) { return true; }
CF_INLINE bool measure_step(const Job&, StepControl&, const Step&, double, bool) { return true; }

#endif

}  // namespace cf
