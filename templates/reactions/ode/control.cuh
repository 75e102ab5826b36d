// Takes one step: chooses its length and its method, and writes the rows that it passes.
// Rows are read from the dense output and never shorten a step, so they do not change the solution.
#pragma once
#include "ode/run.cuh"

namespace cf {

// So few steps in so little of the span are a fault: the run would need 10^12 of them.
constexpr u32 PACE_STEPS = 1 << 20;
constexpr double PACE_SPAN = 1e-6;
constexpr u32 MOST_FORCED = 64;
constexpr u32 EULER_STEPS = 10000;

// How much longer the next step may be. Single precision is ample for that. Implicit steps are
// seldom rejected, so they keep a narrower margin.
CF_INLINE double growth(double mean_square_error, bool implicit) {
    const float square = float(least(greatest(mean_square_error, 1e-12), 1e12));
    return (implicit ? 0.96f : 0.9f) * CF_LIBM(exp2f)(CF_LIBM(log2f)(square) * -0.1f);
}

// An explicit step much longer than 1 / (fastest rate) is held back by stability, not accuracy.
CF_INLINE void choose_method(const Job& job, Core& core, double stiffness) {
    const double enough = ++core.since_change > 3000 ? 0.3 : 1.5;
    const bool steps_remain = end_time(job) - core.time > 200 * core.width;
    const bool vote = core.implicit ? stiffness < 0.25 : stiffness > enough && steps_remain;
    core.votes = vote ? core.votes + 1 : core.votes - (core.votes > 0);
    if (core.votes < 15) return;
    core.implicit = !core.implicit;
    core.votes = core.since_change = 0;
}

// The unknown that holds the steps back.
CF_INLINE u32 worst_unknown(const Job& job, const Attempt& attempt) {
    u32 worst = 0;
    double largest = -1;
    CF_EACH(i) {
        const double error = attempt.error_of(i, attempt.weight(i, job.rtol, job.atol));
        if (error <= largest || largest != largest) continue;
        worst = i;
        largest = error;
    }
    return worst;
}

// What decays like a root of itself reaches 0 in finite time, and has no rate beyond. Returns
// whether any unknown was that near to 0.
CF_INLINE bool exhaust(const Job& job, Core& core) {
    bool any = false;
    CF_EACH(i) {
        const bool spent = core.x[i] != 0 && abs(core.x[i]) < atol_of(job, core.x) * model::SIZES[i];
        core.x[i] = spent ? 0 : core.x[i];
        any |= spent;
    }
    return any;
}

// Returns whether the step stands. It ends at `until`, which is `stop` or earlier.
CF_INLINE bool try_step(const Job& job, Run& run, Core& core, Attempt& attempt, double stop, double& until) {
    const double end = end_time(job);
    // A few units in the last place of the time. No jump can be found more closely than that.
    const double shortest = greatest(core.time * 0x1p-49, 1e-290);
    double width = N > 0 ? core.width : infinity();
    if constexpr (model::METHOD == Method::Euler && N > 0) {
        // Whole multiples of the step, so that rounding does not build up.
        const double fixed = job.step > 0 ? job.step : end / EULER_STEPS;
        width = (floor(core.time / fixed + 1e-6) + 1) * fixed - core.time;
    } else if constexpr (N > 0) {
        // Where time drives the rates, a state at rest says nothing of what is to come.
        if constexpr (model::TIMED) width = least(width, end / 128);
        if constexpr (model::DELAYS) width = least(width, greatest(run.history.shortest_delay, end * 1e-5));
    }
    width = greatest(width, shortest);
    Step& step = attempt.step;
    step.start = core.time;
    until = width * 1.000001 < stop - core.time ? core.time + width : stop;
    step.width = until - core.time;
    step.first = core.x;
    for (u32 slot = N; slot != SLOTS; ++slot) attempt.last[slot] = core.x[slot];
    attempt.last.history = core.x.history;
    if constexpr (model::DELAYS) run.history.shortest_delay = infinity();

    // A step that cannot be shortened may cross a jump in a rate, at a looser tolerance.
    const bool forced = width <= shortest;
    const double atol = forced ? greatest(atol_of(job, core.x), 1e-6) : atol_of(job, core.x);
    constexpr bool SWITCHING = model::METHOD == Method::Switching;
    double error;
    if constexpr (model::METHOD == Method::Euler || N == 0) {
        attempt.euler(core.slope);
        error = attempt.mean_square_error<false>(job.rtol, atol);
    } else if (model::METHOD == Method::Rosenbrock || (SWITCHING && core.implicit)) {
        attempt.rosenbrock(core.slope, model::DELAYS || model::ANY_MOVES || core.row_time <= until);
        error = attempt.mean_square_error<false>(job.rtol, atol);
    } else {
        attempt.runge_kutta(core.slope);
        error = attempt.mean_square_error<SWITCHING>(job.rtol, atol);
    }
    const bool stands = error <= 1;
    const double most = core.rejected ? 1 : model::DELAYS ? 2 : core.implicit ? 6 : 10;
    const double next = step.width * (error == error ? least(greatest(growth(error, core.implicit), 0.2), most) : 0.2);
    // A step that was cut short says nothing against a longer one.
    core.width = stands && step.width < 0.99 * width ? greatest(next, core.width) : next;
    core.rejected = !stands;
    core.forced = forced ? core.forced + 1 : 0;

    const bool is_stuck = (model::METHOD == Method::Euler || forced) && (!stands || core.forced > MOST_FORCED);
    const bool is_due = ++core.steps % PACE_STEPS == 0 && model::METHOD != Method::Euler;
    const bool is_crawling = is_due && core.time - core.marked_time < end * PACE_SPAN;
    if (is_due) core.marked_time = core.time;
    if (is_stuck && SWITCHING && !core.implicit) {
        core.implicit = true;
        core.width = 1024 * shortest;
        return false;
    }
    if (is_stuck && !is_crawling && model::METHOD != Method::Euler && error != error && exhaust(job, core)) {
        core.stage = Stage::Stopped;
        return false;
    }
    if (is_stuck || is_crawling) {
        const FaultKind kind = error != error ? FaultKind::Diverged : is_stuck ? FaultKind::Stuck : FaultKind::Crawling;
        if (check_history(job, run, core)) fail(job, core, {kind, worst_unknown(job, attempt), step.width, core.time});
        return false;
    }
    if (SWITCHING && stands) choose_method(job, core, attempt.stiffness);
    return check_history(job, run, core) && stands;
}

CF_INLINE void take_step(const Job& job, Run& run, u32 record, Core& core, Attempt& attempt) {
    // What happens at `flip` lies beyond the stretch, where the switches have their old values.
    const double stop = least(least(core.due, just_before(core.flip)), end_time(job));
    double instant = least(core.due, core.flip);
    if (core.time < stop) {
        double until;
        if (!try_step(job, run, core, attempt, stop, until)) return;
        const Step& step = attempt.step;
        // Reading the past for a trigger or a row must not change the next step.
        const double shortest_delay = model::DELAYS ? run.history.shortest_delay : 0;
        double jump = infinity();
        if constexpr (model::DELAYS) run.history.add(step);
        if constexpr (model::ANY_MOVES) jump = first_jump_within(run.agenda, step, until, run.cut_lately);
        instant = least(instant, jump);

        while (core.row_time <= until && core.row_time < instant && precedes(core.row_time, core.due)) {
            Point x = step.first;
            step.fill(x, core.row_time);
            write_next_row(job, run, record, core, x);
            if (core.stage != Stage::Stepping) return;
        }
        if constexpr (model::DELAYS) run.history.shortest_delay = shortest_delay;
        core.time = least(until, jump);
        if (model::ANY_MOVES && jump <= until) {
            step.fill(core.x, jump);
        } else {
            CF_EACH(i) {
                core.x[i] = attempt.last[i];
                core.slope[i] = attempt.ending[i];
            }
            if (until < stop) return;
        }
    }
    core.time = instant;
    core.stage = Stage::Stopped;
}

}  // namespace cf
