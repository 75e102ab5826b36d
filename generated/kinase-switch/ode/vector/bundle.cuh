// A bundle: runs that take their steps together, one in each lane, all by the same method.
//
// Every attempt is made in the lanes. After an ordinary one (ordinary.cuh) the run stays there. After any other, the
// run leaves its lane with a copy of the attempt, and the code for single runs finishes the step.
#pragma once
#include "ode/ordinary.cuh"
#include "ode/vector/attempt.cuh"

namespace cf {

// While a run is in a lane, that lane holds its state variables, their derivatives and their tolerances.
struct Record {
    Run run;
    Solver solver;
};

static CF_COLD bool plan_unusual_step(const Job& job, Record& record, StepPlan& plan) {
    return plan_step(job, record.run, record.solver, true, plan);
}

static CF_COLD void finish_unusual_step(const Job& job, Record& record, const LaneAttempt& attempts, u32 lane,
                                        const StepPlan& plan, double error) {
    Attempt attempt;
    get_attempt(lane, attempts, attempt);
    finish_step(job, record.run, record.run.record, record.solver, attempt, plan, error, true);
}

struct Bundle {
    LaneAttempt attempt;  // `attempt.step.x0` is the runs' state between steps too
    VectorOf<Lanes> dxdt;
    LaneTolerances abs_tol;
    Lanes stopped_at, uncounted_time, tolerance_floor;  // see `Run`
#ifdef CF_MEASURES
    measures::TotalsOf<Lanes> totals;
#endif
    Record* records[LANES];
    OrdinaryStep ordinary_steps[LANES];
    StepPlan unusual_steps[LANES];
    LaneSet occupied = 0, below_ceiling = 0;  // the second has the runs whose tolerances may still rise
    bool is_fresh = true;

    // Puts a Stepping run into a free lane. The first one is copied to all lanes, because a lane without a run is
    // stepped too, and arbitrary numbers there could be slow.
    CF_COLD void enter(Record& record) {
        const Solver& solver = record.solver;
        const u32 free = lowest_one(~occupied);
        CF_LANES_IN(is_fresh ? ALL_LANES : 1u << free, lane) {
            set_lane(lane, SLOTS, solver.x.slots, attempt.step.x0.slots);
            set_lane(lane, SLOTS - N, solver.x.slots + N, attempt.x1.slots + N);
            set_lane(lane, N, solver.dxdt, dxdt);
            set_lane(lane, N, solver.abs_tol.values, abs_tol.values);
#ifdef CF_MEASURES
            set_lane(lane, measures::PLACES, solver.totals.values, totals.values);
#endif
            attempt.step.start[lane] = solver.time;
            attempt.step.h[lane] = solver.h;
            stopped_at[lane] = record.run.stopped_at;
            uncounted_time[lane] = record.run.uncounted_time;
            tolerance_floor[lane] = record.run.tolerance_floor;
        }
        is_fresh = attempt.is_time_frozen = false;
        records[free] = &record;
        occupied |= 1u << free;
        below_ceiling = (below_ceiling & ~(1u << free)) | LaneSet(!solver.abs_tol.all_at_ceiling) << free;
    }

    // Brings the vectors in a run's record up to date.
    CF_COLD void save(u32 lane) const {
        Solver& solver = records[lane]->solver;
        get_lane(lane, N, attempt.step.x0.slots, solver.x.slots);
        get_lane(lane, N, dxdt, solver.dxdt);
        get_lane(lane, N, abs_tol.values, solver.abs_tol.values);
        solver.abs_tol.all_at_ceiling = !(below_ceiling >> lane & 1);
        save_totals(lane);
    }

    // Attempts one step of each run. Returns the lanes that runs have left, whose records are up to date.
    template <bool IMPLICIT> CF_COLD LaneSet take_step(const Job& job) {
        const LaneSet before = occupied;
        bool needs_dense = model::HAS_STATE_JUMPS || MEASURES_STEPS;
        LaneSet unusual = plan(job, needs_dense);
        if (occupied == 0) return before;

        if constexpr (IMPLICIT) attempt.rosenbrock(dxdt, needs_dense);
        else attempt.dormand_prince(dxdt);
        constexpr bool ESTIMATES_STIFFNESS = !IMPLICIT && model::METHOD == Method::Switching;
        const Lanes errors = attempt.mean_square_error<ESTIMATES_STIFFNESS>(job.rtol, abs_tol);

        const LaneSet accepted = judge(job, errors, step_factor(errors, IMPLICIT), unusual);
        if constexpr (MEASURES_STEPS) measure(job, accepted);
        if (needs_dense) write_rows(job, accepted);
        advance_vectors(job, accepted);
        CF_LANES_IN(occupied, lane) {
            Solver& solver = records[lane]->solver;
            if (accepted >> lane & 1) ordinary_steps[lane].complete(solver);
            if (solver.phase == Phase::Stepping && solver.implicit == IMPLICIT) continue;
            if (solver.phase != Phase::Free) save(lane);
            occupied &= ~(1u << lane);
        }
        return before & ~occupied;
    }

  private:
    // Chooses each run's step, and returns the lanes where that step is unusual. A run with no step to take leaves.
    CF_INLINE LaneSet plan(const Job& job, bool& needs_dense) {
        LaneSet unusual = 0;
        attempt.unlocked = 0;
        CF_LANES_IN(occupied, lane) {
            Record& record = *records[lane];
            OrdinaryStep& step = ordinary_steps[lane];
            attempt.step.start[lane] = record.solver.time;
            if (__builtin_expect(step.plan(job, record.run, record.solver), true)) {
                attempt.step.h[lane] = step.h;
                needs_dense |= record.solver.row_time <= step.until;
                continue;
            }
            save(lane);
            if (plan_unusual_step(job, record, unusual_steps[lane])) {
                attempt.step.h[lane] = unusual_steps[lane].h;
                attempt.unlocked |= LaneSet(record.solver.unlocked) << lane;
                unusual |= 1u << lane;
                needs_dense = true;
            } else {
                occupied &= ~(1u << lane);
            }
        }
        return unusual;
    }

    // Judges the attempts, and returns the lanes with an accepted ordinary step. Any other run's step is finished here.
    CF_INLINE LaneSet judge(const Job& job, Lanes errors, Lanes factors, LaneSet planned_as_unusual) {
        const LaneSet accurate = lanes_where(errors <= 1);
        LaneSet unusual = planned_as_unusual | (accurate & lanes_leaving_domain(attempt));
        if constexpr (model::HAS_STATE_JUMPS) {
            CF_LANES_IN(occupied & accurate & ~unusual, lane) {
                Run& run = records[lane]->run;
                const LaneBounds bounds{attempt, abs_tol, job.rtol, lane, 0, {}};
                if (is_free_of_jumps(run.events, records[lane]->solver.x, bounds, ordinary_steps[lane].until)) {
                    run.recent_cuts = 0;
                } else {
                    unusual |= 1u << lane;
                }
            }
        }
        CF_LANES_IN(occupied, lane) {
            Record& record = *records[lane];
            const OrdinaryStep& step = ordinary_steps[lane];
            if (!(unusual >> lane & 1) && step.is_ordinary_error(record.run, record.solver, errors[lane])) {
                step.judge(job, record.run, record.solver, errors[lane], factors[lane], 1, attempt.stiffness[lane],
                           !(below_ceiling >> lane & 1));
                continue;
            }
            if (!(planned_as_unusual >> lane & 1)) {
                save(lane);
                unusual_steps[lane] = {step.h_asked, step.h, step.until, false};
            }
            finish_unusual_step(job, record, attempt, lane, unusual_steps[lane], errors[lane]);
            occupied &= ~(1u << lane);
        }
        return occupied & accurate;
    }

#ifdef CF_MEASURES
    CF_INLINE void save_totals(u32 lane) const {
        get_lane(lane, measures::PLACES, totals.values, records[lane]->solver.totals.values);
    }

    // Adds the accepted steps to their runs' totals. A step that needs a closer look gets it from a copy of its lane.
    CF_INLINE void measure(const Job& job, LaneSet accepted) {
        if constexpr (measures::HAS_CURVED) set_undershoot(job);
        measures::TotalsOf<Lanes> next = totals;
        const LaneSet done = accepted & lanes_where(measures::follow_whole_step(job, next, attempt.step, attempt.x1, [] {}));
        const LaneTruth is_done = true_in(done);
        unroll<0, measures::TOTALS>([&](auto i) CF_LAMBDA { totals[i.value] = is_done ? next[i.value] : totals[i.value]; });
        CF_LANES_IN(accepted & ~done, lane) measure_lane(job, lane);
    }

    CF_INLINE void set_undershoot(const Job& job) {
        CF_ALL(i) attempt.step.undershoot[i] = attempt.undershoot(i, job.rtol, abs_tol);
    }

    CF_COLD void measure_lane(const Job& job, u32 lane) {
        Solver& solver = records[lane]->solver;
        set_undershoot(job);
        Step step;
        get_step(lane, attempt.step, step);
        get_lane(lane, N, attempt.step.undershoot, step.undershoot);
        save_totals(lane);
        measure_whole_step(job, solver, step, state_in(lane, attempt.x1), ordinary_steps[lane].until);
        set_lane(lane, measures::PLACES, solver.totals.values, totals.values);
    }
#else
    CF_INLINE void save_totals(u32) const {}
    CF_INLINE void measure(const Job&, LaneSet) {}
#endif

    CF_COLD void write_rows(const Job& job, LaneSet lanes) {
        for (;;) {
            Lanes times = attempt.step.start;
            CF_LANES_IN(lanes, lane) {
                const Solver& solver = records[lane]->solver;
                if (ordinary_steps[lane].passes_row(solver)) times[lane] = solver.row_time;
                else lanes &= ~(1u << lane);
            }
            if (lanes == 0) return;
            const LaneState states = attempt.state_at(times, job.rtol, abs_tol);
            CF_LANES_IN(lanes, lane) {
                Record& record = *records[lane];
                save_totals(lane);
                write_next_row(job, record.run, record.run.record, record.solver, state_in(lane, states));
            }
        }
    }

    // Updates the tolerances, and moves the state to the end of the step, in the lanes of `accepted`.
    CF_INLINE void advance_vectors(const Job& job, LaneSet accepted) {
        LaneState& x = attempt.step.x0;
        if (const LaneSet updated = accepted & below_ceiling) {
            const Job options = job;  // the compiler knows that no store in the loop changes a copy
            const Lanes elapsed = attempt.step.start - stopped_at + uncounted_time, floor = tolerance_floor;
            const Lanes steep = LaneTolerances::steep_rise(attempt.step.h, elapsed);
            const LaneTruth is_updated = true_in(updated);
            LaneTruth is_below{};
            CF_ALL(i) {
                Lanes& value = abs_tol.values[i];
                const Lanes next = LaneTolerances::after_step(options, i, value, x[i], attempt.x1[i], steep, floor);
                value = is_updated ? next : value;
                is_below |= next < LaneTolerances::ceiling(options, i);
            }
            below_ceiling &= ~updated | lanes_where(is_below);
        }
        const LaneTruth is_accepted = true_in(accepted);
        CF_ALL(i) {
            x[i] = is_accepted ? attempt.x1[i] : x[i];
            dxdt[i] = is_accepted ? attempt.dxdt1[i] : dxdt[i];
        }
    }
};

}  // namespace cf
