// One thread's share of an ordinary step: everything that is done for each state variable.
#pragma once
#include "ode/block/control.cuh"
#include "ode/block/slice.cuh"

namespace cf::block {

CF_INLINE bool needs_dense_output(const LaneFields& lane) {
    return lane.takes_part & (model::HAS_STATE_JUMPS || MEASURES_STEPS || lane.solver.row_time <= lane.step.until);
}

using AttemptSlice = AttemptOf<double, OwnVariables>;

struct Share {
    static constexpr u32 N = OWN;  // for CF_EACH

    StateSlice x;
    double dxdt[N];
    TolerancesOf<double, OwnVariables> abs_tol;
    bool is_any_unlocked;  // whether the switches of any lane follow its stages

    // The same as `variable`, for code that seldom runs. The compiler would keep all that follows from `variable` in
    // registers throughout.
    static CF_INLINE u32 recomputed_variable(u32 i) {
        u32 first = variable(0);
        asm volatile("" : "+r"(first));
        return first + i * WORKERS_A_WARP;
    }

    // A place that holds no variable stands for the last one, with the value 0 and the loosest tolerance.
    static CF_INLINE u32 table_index(u32 i) { return least(recomputed_variable(i), cf::N - 1); }

    CF_INLINE void note_ceilings(const Job& job) {
        abs_tol.all_at_ceiling = true;
        CF_EACH(i) abs_tol.all_at_ceiling &= abs_tol.values[i] >= AbsoluteTolerances::ceiling(job, table_index(i));
    }

    // `solver` is null if the lane has no run that steps.
    CF_INLINE void load(const Job& job, const Solver* solver) {
        CF_EACH(i) {
            const bool is_held = solver && holds(i);
            x[i] = is_held ? solver->x[variable(i)] : 0;
            dxdt[i] = is_held ? solver->dxdt[variable(i)] : 0;
            abs_tol.values[i] =
                is_held ? solver->abs_tol.values[variable(i)] : AbsoluteTolerances::ceiling(job, table_index(i));
        }
        note_ceilings(job);
        for_own<cf::N, SLOTS, WORKERS>(my_worker(), [&](u32 slot) CF_LAMBDA {
            if (solver) my_lane().x[slot] = solver->x[slot];
        });
    }

    CF_INLINE void store(Solver& solver) const {
        put_held(x, solver.x.slots);
        put_held(dxdt, solver.dxdt);
        put_held(abs_tol.values, solver.abs_tol.values);
    }

    // Copies what `finish_step` reads of an attempt, besides its start.
    static CF_INLINE void hand_over(const AttemptSlice& from, Attempt& to) {
        put_held(from.x1, to.x1.slots);
        put_held(from.dxdt1, to.dxdt1);
        unroll<0, 4>([&](auto i) CF_LAMBDA { put_held(from.step.dense[i.value], to.step.dense[i.value]); });
        put_held(from.k[7], to.k[7]);
        // `is_too_slow` estimates the stiffness from these.
        if constexpr (model::METHOD == Method::RungeKutta) put_held(from.k[1], to.k[1]), put_held(from.k[2], to.k[2]);
    }

    // Makes an attempt, and leaves its errors in the lane, with its dense output if that is needed.
    template <bool IMPLICIT> CF_INLINE void try_step(const Job& job, AttemptSlice& attempt) const {
        LaneFields& lane = my_lane();
        attempt.step.start = lane.solver.time;
        attempt.step.h = lane.takes_part ? lane.step.h : 1;  // dividing by what an empty lane holds could be slow
        attempt.step.x0 = x;
        if constexpr (IMPLICIT) attempt.rosenbrock(dxdt, true);
        else attempt.dormand_prince(dxdt);
        if (needs_dense_output(lane)) {
            Step& step = lane.dense_output();
            unroll<0, 4>([&](auto i) CF_LAMBDA { put_held(attempt.step.dense[i.value], step.dense[i.value]); });
        }
        if (lane.takes_part && lane.hands_over) hand_over(attempt, record_at(job, lane.record).attempt);
        CF_EACH(i) {
            if (!holds(i)) attempt.x1[i] = attempt.dxdt1[i] = attempt.k[1][i] = attempt.k[2][i] = attempt.k[7][i] = 0;
        }

        constexpr bool ESTIMATES_STIFFNESS = !IMPLICIT && model::METHOD == Method::Switching;
        const auto own = attempt.template error_sums<ESTIMATES_STIFFNESS>(job.rtol, abs_tol);
        const auto publish = [&](u32 which, double value, auto combine) CF_LAMBDA {
            value = over_warp(value, combine);
            if (worker_in_warp() == 0) lane.sums[which][my_warp()] = value;
        };
        const auto add = [](double a, double b) { return a + b; };
        publish(0, own.squared_errors, add);
        if constexpr (IMPLICIT) publish(1, attempt.stiffness, [](double a, double b) { return greatest(a, b); });
        if constexpr (ESTIMATES_STIFFNESS) publish(1, own.rate_differences, add), publish(2, own.state_differences, add);
    }

    // Adds the findings of the attempt to the lane's, and returns them.
    CF_INLINE u32 report_findings(const AttemptSlice& attempt) const {
        LaneFields& lane = my_lane();
        const StateSlice &x0 = attempt.step.x0, &x1 = attempt.x1;
        u64 signs = 0;
        CF_EACH(i) signs |= bits_of(x0[i]) | bits_of(x1[i]);
        u32 found = abs_tol.all_at_ceiling ? 0 : HAS_TIGHT_TOLERANCE;
        if (signs >> 63) {
            found |= HAS_NEGATIVE;
            CF_EACH(i) {
                if (x1[i] < 0 && x0[i] >= 0 && !lane.domain.skips_zero_check(table_index(i))) found |= TURNED_NEGATIVE;
            }
        }
        if (model::HAS_POLES && lane.has_negative_constant) found |= HAS_NEGATIVE;
        if (!lane.takes_part || lane.hands_over) found = 0;
        if (found != 0) atomic_or(&lane.findings, found);
        return found;
    }

    // Does the work of `check_zeros` (domain.cuh) for the lanes with `is_checked`. It leaves the count of overshoots to
    // the lane's control.
    CF_INLINE void check_zeros(const Job& job, AttemptSlice& attempt, bool is_checked) const {
        LaneFields& lane = my_lane();
        const StateSlice& x0 = attempt.step.x0;
        StateSlice& x1 = attempt.x1;
        double computed[N], *rate = attempt.dxdt1;  // the lanes that are not checked get the same rates again
        CF_EACH(i) {
            computed[i] = x1[i];
            if (is_checked && computed[i] < 0 && x0[i] >= 0) x1[i] = 0;
        }
        const auto is_clamped = [&](u32 i) CF_LAMBDA { return is_checked && x1[i] != computed[i]; };
        for (bool any_released = true; any_released;) {
            attempt.rates(1, rate);
            bool releases = false;
            CF_EACH(i) {
                if (!is_clamped(i) || rate[i] >= 0) continue;
                x1[i] = computed[i];
                releases = true;
                if (is_clearly_negative(computed[i], rate[i] * attempt.step.h, abs_tol[i])) {
                    atomic_or(&lane.domain.may_be_negative, DomainState::bit_of(table_index(i)));
                }
            }
            any_released = __syncthreads_or(releases);
        }
        bool overshot = false;
        CF_EACH(i) {
            if (!is_clamped(i)) continue;
            const double fraction = fraction_before_zero(x0[i], computed[i], attempt.tolerance(i, job.rtol, abs_tol));
            if (fraction < 1) atomic_min(&lane.allowed, bits_of(fraction));
            if (rate[i] > 0) x1[i] = FRACTION_KEPT * x0[i];
            overshot |= rate[i] > 0;
        }
        if (__syncthreads_or(overshot)) attempt.rates(1, rate);
        u32 found = overshot ? OVERSHOT_ZERO : 0;
        CF_EACH(i) {
            if (!holds(i)) rate[i] = 0;
            if (is_checked && !is_finite(rate[i])) found |= IS_UNUSUAL;
        }
        if (found != 0) atomic_or(&lane.findings, found);
    }

    // Adds the step's start to the lane's dense output, and the undershoot, which `check_zeros` may change.
    CF_INLINE void complete_dense_output(const Job& job, const AttemptSlice& attempt) const {
        Step& step = my_lane().dense_output();
        put_held(x, step.x0.slots);
        if constexpr (model::HAS_STATE_JUMPS || MEASURES_STEPS) {
            for_own<cf::N, SLOTS, WORKERS>(my_worker(), [&](u32 slot) CF_LAMBDA { step.x0[slot] = my_lane().x[slot]; });
        }
        double undershoot[N];
        CF_EACH(i) undershoot[i] = attempt.undershoot(i, job.rtol, abs_tol);
        put_held(undershoot, step.undershoot);
    }

    // Moves the run to the end of an accepted step.
    CF_INLINE void accept(const Job& job, const AttemptSlice& attempt) {
        if (!abs_tol.all_at_ceiling) {
            const double steep = AbsoluteTolerances::steep_rise(attempt.step.h, attempt.step.start - my_lane().stopped_at);
            const double floor = my_lane().tolerance_floor;
            CF_EACH(i) {
                abs_tol.values[i] = AbsoluteTolerances::after_step(job, table_index(i), abs_tol.values[i],
                                                                   attempt.step.x0[i], attempt.x1[i], steep, floor);
            }
            note_ceilings(job);
        }
        CF_EACH(i) {
            x[i] = attempt.x1[i];
            dxdt[i] = attempt.dxdt1[i];
        }
    }
};

}  // namespace cf::block
