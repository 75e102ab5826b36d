// Takes one step: chooses its length and its method, and writes the rows that it passes.
// Rows are read from the dense output and never shorten a step, so they do not change the solution.
#pragma once
#include "ode/layers.cuh"
#include "ode/progress.cuh"
#include "ode/pulses.cuh"

namespace cf {

constexpr u32 EULER_STEPS = 10000;
// Steps come in batches. Work that few steps need is left to the step that leads a batch, where the
// threads of a warp do it together. A CPU keeps the same batches, and so takes the same steps.
constexpr u32 STEPS_AT_ONCE = CF_IN_REGISTERS || (model::FORCINGS > 0 && N <= 100) ? 8 : 1;
// Steps below this fraction of the time are too short for the time to measure. See Run::lag.
constexpr double TIME_ROUNDING = 0x1p-48;

// An explicit step much longer than 1 / (fastest rate) is held back by stability, not accuracy.
// `stiffness` is the step times that rate.
CF_INLINE void choose_method(const Job& job, Run& run, Core& core, double stiffness) {
    constexpr u32 VOTES_TO_CHANGE = 15, LONG_EXPLICIT_STRETCH = 3000, LEAST_STEPS_LEFT = 200;
    constexpr double STIFF = 1.5, STIFF_IN_LONG_STRETCH = 0.3, NOT_STIFF = 0.25, UNSTABLE_IN_OSCILLATION = 0.9;
    const bool is_long = ++core.since_change > LONG_EXPLICIT_STRETCH;
    const bool steps_remain = end_time(job) - core.time > LEAST_STEPS_LEFT * core.width;
    const bool vote = core.implicit ? stiffness < NOT_STIFF && core.since_change > run.least_implicit_steps
                                    : stiffness > (is_long ? STIFF_IN_LONG_STRETCH : STIFF) && steps_remain;
    core.votes = vote ? core.votes + 1 : core.votes - (core.votes > 0);
    if (core.votes < VOTES_TO_CHANGE) return;
    core.implicit = !core.implicit;
    // Explicit steps keep a fast oscillation alive that should have died out. Implicit steps damp it, but
    // slowly, and do not see its rate on the Jacobian's diagonal. So they get a share of the run's steps.
    const bool may_oscillate = is_long && stiffness > UNSTABLE_IN_OSCILLATION;
    run.least_implicit_steps = may_oscillate ? u32(least(core.steps / 8, u64(1) << 20)) : 0;
    core.votes = core.since_change = 0;
}

// The length of the next step, if it meets no `stop`. It is 0 if the step must wait for the next batch.
CF_INLINE double choose_width(const Job& job, Run& run, const Core& core, double stop, bool leads_batch) {
    const double end = end_time(job);
    if constexpr (N == 0) return infinity();
    if constexpr (model::METHOD == Method::Euler) {
        // Whole multiples of the step, so that rounding does not build up.
        const double fixed = job.step > 0 ? job.step : end / EULER_STEPS;
        return greatest((floor(core.time / fixed + 1e-6) + 1) * fixed - core.time, core.time * TIME_ROUNDING);
    }
    double width = least(core.width, job.max_step);
    // Where time drives the rates, a state at rest says nothing of what is to come.
    if constexpr (model::TIMED) width = least(width, end / 128);
    if constexpr (model::DELAYS) width = least(width, greatest(run.history.shortest_delay, end * 1e-5));
    if constexpr (model::FORCINGS > 0) {
        if (!leads_batch && least(core.time + width, stop) > run.horizon) return 0;
        if (leads_batch && least(core.time + (STEPS_AT_ONCE + 1) * width / 2, stop) > run.horizon) {
            constexpr double STEPS_AHEAD = 32;
            // Copies, so that the core need not leave its registers.
            const Point x = core.x;
            const Tolerances absolute = core.absolute;
            Vector slope;
            CF_ALL(i) slope[i] = core.slope[i];
            const double reach = least(STEPS_AHEAD * width, greatest(2 * run.horizon_reach, width));
            run.horizon = find_horizon(job, x, slope, absolute, core.time, width * 1.001, least(core.time + reach, stop));
            run.horizon_reach = run.horizon - core.time;
        }
        if (run.horizon > core.time) width = least(width, run.horizon - core.time);
    }
    return width;
}

// Returns whether the step is accepted. It ends at `until`, which is `stop` or earlier. If `is_instant`,
// the step is too short for the time to measure.
CF_INLINE bool try_step(const Job& job, Run& run, Core& core, Attempt& attempt, double width, double stop, double& until, bool& is_instant) {
    const bool ends_early = width * 1.000001 < stop - core.time;
    is_instant = ends_early && width < core.time * TIME_ROUNDING;
    Step& step = attempt.step;
    step.start = core.time;
    until = ends_early ? core.time + width : stop;
    step.width = is_instant ? width : until - core.time;
    step.first = core.x;
    for (u32 slot = N; slot != SLOTS; ++slot) attempt.last[slot] = core.x[slot];
    attempt.last.history = core.x.history;
    attempt.unlocked = core.unlocked;
    attempt.is_timeless = false;
    if constexpr (model::DELAYS) run.history.shortest_delay = infinity();

    constexpr bool SWITCHING = model::METHOD == Method::Switching, FIXED = model::METHOD == Method::Euler || N == 0;
    double error;
    if constexpr (FIXED) {
        attempt.euler(core.slope);
        error = attempt.mean_square_error<false>(job.rtol, core.absolute);
    } else if (model::METHOD == Method::Rosenbrock || (SWITCHING && core.implicit)) {
        attempt.rosenbrock(core.slope, model::DELAYS || model::ANY_MOVES || core.row_time <= until || is_instant);
        error = attempt.mean_square_error<false>(job.rtol, core.absolute);
    } else {
        attempt.runge_kutta(core.slope);
        error = attempt.mean_square_error<SWITCHING>(job.rtol, core.absolute);
    }
    const double allowed = !FIXED && error <= 1 ? check_domain(job, attempt, core.absolute, run.domain) : 1;
    const bool accepted = error <= 1 && allowed == 1;
    const double most = allowed < 1 ? allowed : core.rejections > 0 ? 1 : model::DELAYS ? 2 : core.implicit ? 6 : 10;
    const double next = step.width * (error == error ? least(greatest(growth(error, core.implicit), 0.2), most) : 0.2);
    // A step that was cut short says nothing against a longer one.
    core.width = accepted && step.width < 0.99 * width ? greatest(next, core.width) : next;
    core.rejections = accepted ? 0 : least(core.rejections + 1, 3);
    const bool may_be_too_tight = !core.absolute.are_loosest || job.atol < Tolerances::DEFAULT_ATOL;
    if (core.rejections == 2 && error > 1 && (may_be_too_tight || model::ANY_ROUNDS)) count_setback(job, run, core, attempt);
    // A piece of a `piecewise` may be undefined beyond its threshold, where a locked switch takes it.
    if constexpr (model::STATE_SWITCHES > 0) core.unlocked |= error != error;
    if (is_instant) core.stalled += error == error ? 1 : STALL_OF_NAN;

    if (!count_step(job, run, core, attempt, error)) return false;
    // No step is short enough if the algebraic rules are not met where it starts, so they are solved again.
    if (model::ALGEBRAIC > 0 && core.rejections == 3 && !is_instant) core.under_review = true, core.stage = Stage::Stopped;
    // Explicit steps that overshoot a pole or zero are held back by stiffness that their stages do not see.
    if (SWITCHING && (accepted || allowed < 1)) choose_method(job, run, core, accepted ? attempt.stiffness : infinity());
    return check_history(job, run, core) && accepted;
}

// The state at a time within the accepted step.
CF_INLINE Point state_at(const Job& job, const Core& core, const Attempt& attempt, double time) {
    const double fraction = attempt.step.fraction(time);
    Point x = attempt.step.first;
    CF_ALL(i) x[i] = attempt.step.quartic(i, fraction);
    u64 any_negative = 0;
    CF_EACH(i) any_negative |= bits_of(x[i]);
    if (any_negative >> 63) CF_ALL(i) x[i] = clip_noise(x[i], attempt.dip(i, job.rtol, core.absolute));
    return x;
}

// Ends the accepted step at `jump`, where a trigger or a switch changes.
CF_INLINE void cut_step(const Job& job, const Run& run, Core& core, Attempt& attempt, double jump) {
    const Step& step = attempt.step;
    double fraction = step.fraction(jump);
    // In so short a step the solution moves by more than its tolerance from one time to the next.
    if (step.width * job.rtol < jump * TIME_ROUNDING && jump > step.start) {
        fraction = least(fraction, find_jump_in_instant(run.agenda, step, jump, step.fraction(just_before(jump)), fraction));
    }
    step.fill(core.x, fraction);
    if constexpr (model::STATE_SWITCHES > 0) {
        // Copies, so that the core need not leave its registers.
        Point x = core.x;
        const Tolerances absolute = core.absolute;
        fit_layers(step, jump, x, absolute, job.rtol);
        if (any_layer(x) && model::METHOD == Method::Switching) core.implicit = true;
        core.x = x;
    }
}

CF_INLINE void take_step(const Job& job, Run& run, u32 record, Core& core, Attempt& attempt, bool leads_batch) {
    // What happens at `flip` lies beyond the stretch, where the switches have their old values.
    const double stop = least(least(core.due, just_before(core.flip)), end_time(job));
    double instant = least(core.due, core.flip);
    if (core.time < stop) {
        const double wanted = choose_width(job, run, core, stop, leads_batch);
        if (model::FORCINGS > 0 && wanted == 0) return;
        double until = stop;
        bool is_instant = false;
        if (!try_step(job, run, core, attempt, wanted, stop, until, is_instant)) return;
        Step& step = attempt.step;
        const double taken = step.width;
        if constexpr (model::DELAYS || model::ANY_MOVES) CF_ALL(i) step.dip[i] = attempt.dip(i, job.rtol, core.absolute);
        if (is_instant) {
            if constexpr (model::ANY_MOVES) {
                if (const double fraction = find_jump_in_instant(run.agenda, step, core.time, 0, 1); fraction <= 1) {
                    step.fill(core.x, fraction);
                    core.stalled += STALL_OF_SWITCH;
                    core.stage = Stage::Stopped;
                    return;
                }
            }
            // Once such steps add up to a change in the time, the last of them stands for them all.
            until = least(core.time + (run.lag + step.width), stop);
            run.lag += step.width - (until - core.time);
            step.width = until - core.time;
        }
        // Reading the past for a trigger or a row must not change the next step.
        const double shortest_delay = model::DELAYS ? run.history.shortest_delay : 0;
        double jump = infinity();
        if (until > core.time) {
            if constexpr (model::DELAYS) run.history.add(step);
            if constexpr (model::ANY_MOVES) jump = first_jump_within(run.agenda, step, until, run.cut_lately);
        }
        instant = least(instant, jump);

        while (core.row_time <= until && core.row_time < instant && precedes(core.row_time, core.due) && until > core.time) {
            write_next_row(job, run, record, core, state_at(job, core, attempt, core.row_time));
            if (core.stage != Stage::Stepping) return;
        }
        if constexpr (model::DELAYS) run.history.shortest_delay = shortest_delay;
        if (model::ANY_MOVES && jump <= until) {
            core.stalled = jump < steadied(core.time) ? core.stalled + (model::STATE_SWITCHES > 0 ? STALL_OF_SWITCH : 0) : 0;
            cut_step(job, run, core, attempt, jump);
        } else {
            if (!is_instant) core.stalled = 0;
            if ((leads_batch || core.early_steps > 0) && !core.absolute.are_loosest) {
                core.early_steps -= core.early_steps > 0;
                core.absolute.follow(job, step.first, attempt.last, taken, core.time - run.stopped_at + run.lag, run.tolerance_floor);
            }
            CF_EACH(i) {
                core.x[i] = attempt.last[i];
                core.slope[i] = attempt.ending[i];
            }
            if (until < stop) {
                core.time = until;
                if (core.under_review) core.stage = Stage::Stopped;
                return;
            }
        }
        core.under_review = false;
    }
    core.time = instant;
    core.stage = Stage::Stopped;
}

}  // namespace cf
