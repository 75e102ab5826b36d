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
// Whether `fire_within` measures each part of a step between two firings.
#ifdef CF_HYBRID
constexpr bool MEASURES_FIRINGS = MEASURES_STEPS;
#else
constexpr bool MEASURES_FIRINGS = false;
#endif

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
    if constexpr (CF_IN_REGISTERS && MEASURES_FIRINGS) {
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

// Takes in a whole accepted step that ends in the state `x1`, if that is easy. Returns whether it has. `complete` gives the
// step its `undershoot`.
template <class X, class Complete>
CF_INLINE bool measure_at_once(const Job& job, StepControl& solver, const Step& step, const X& x1, Complete complete) {
    measures::Totals totals = solver.totals;
    return measures::follow_whole_step(job, totals, step, x1, complete) && (solver.totals = totals, true);
}

// The same by any means. The step must have its `undershoot`.
template <class X> CF_INLINE void measure_whole_step(const Job& job, StepControl& solver, const Step& step, const X& x1, double until) {
    if (!measure_at_once(job, solver, step, x1, [] {})) measure_part(job, solver, step, solver.time, until);
}

// `measure_part` from the step's start, for a run in registers. All that the solver still needs waits in memory meanwhile.
// Otherwise it would keep its registers through that call, which needs many, and every step would spill some.
CF_INLINE bool measure_from_memory(const Job& job, Solver& solver, Attempt& attempt, double until) {
    struct {
        Solver solver;
        Step step;
        Vector x1, dxdt1;
    } copy{solver, attempt.step, {}, {}};
    CF_EACH(i) copy.x1[i] = attempt.x1[i], copy.dxdt1[i] = attempt.dxdt1[i];
    const bool has_worked = measure_part(job, copy.solver, copy.step, solver.time, until);
    solver = copy.solver;
    attempt.step = copy.step;
    CF_EACH(i) attempt.x1[i] = copy.x1[i], attempt.dxdt1[i] = copy.dxdt1[i];
    return has_worked;
}

// `measure_at_once` for an attempt.
CF_INLINE bool measure_easy_step(const Job& job, Solver& solver, Attempt& attempt) {
    return !MEASURES_STEPS || measure_at_once(job, solver, attempt.step, attempt.x1, [&]() CF_LAMBDA {
        CF_ALL(i) attempt.step.undershoot[i] = attempt.undershoot(i, job.rtol, solver.abs_tol);
    });
}

// Takes in an accepted attempt up to `until`. Returns false if the run has failed, or has stopped at the step's start.
CF_INLINE bool measure_step(const Job& job, Solver& solver, Attempt& attempt, double until, bool is_whole) {
    if constexpr (MEASURES_STEPS && !MEASURES_FIRINGS) {
        // Most steps need no `undershoot` for linear formulas. With delays or jumps, the solver has set it.
        const auto complete = [&]() CF_LAMBDA {
            if constexpr (!model::HAS_DELAYS && !model::HAS_STATE_JUMPS) {
                CF_ALL(i) attempt.step.undershoot[i] = attempt.undershoot(i, job.rtol, solver.abs_tol);
            }
        };
        if (measures::HAS_CURVED) complete();
        if (is_whole && measure_at_once(job, solver, attempt.step, attempt.x1, [] {})) return true;
        if (!measures::HAS_CURVED) complete();
        const bool has_worked = CF_IN_REGISTERS ? measure_from_memory(job, solver, attempt, until)
                                                : measure_part(job, solver, attempt.step, solver.time, until);
        if (!has_worked) return false;
    }
    // A step that is too short to change the time writes no rows.
    if (has_ended(solver) && !(until > solver.time)) solver.phase = Phase::Stopped;
    return solver.phase == Phase::Stepping;
}

#else

constexpr bool MEASURES_STEPS = false, MEASURES_FIRINGS = false;
CF_INLINE bool has_ended(const StepControl&) { return false; }
CF_INLINE void start_measures(const Job&, StepControl&) {}
CF_INLINE bool measure_arrival(Solver&) { return true; }
CF_INLINE void measure_departure(Solver&) {}
CF_INLINE bool measure_firing(StepControl&, const Step&, double) { return true; }
CF_INLINE bool measure_part(const Job&, StepControl&, const Step&, double, double) { return true; }
template <class X> CF_INLINE void measure_whole_step(const Job&, StepControl&, const Step&, const X&, double) {}
CF_INLINE bool measure_easy_step(const Job&, Solver&, Attempt&) { return true; }
CF_INLINE bool measure_step(const Job&, Solver&, Attempt&, double, bool) { return true; }

#endif

}  // namespace cf
