// Fires reactions within an accepted step. This defines the functions that ode/firings.cuh declares.
//
// While the counts that the rate rules read stay the same, the step's dense output makes each propensity a known function
// of time. Firings are drawn from those by thinning: candidates come at the rate of the propensities' upper bounds, and each
// fires with the probability propensity / bound. So firing times are as accurate as the dense output. A firing that changes
// the rate rules cuts the step short. After any other, the same step goes on with the new counts.
#pragma once
#include "hybrid/work.cuh"

namespace cf {

// Counts stay below this, where a double still holds every whole number.
CF_INLINE bool is_valid_count(double count) { return count >= 0 && count < 0x1p53; }

CF_INLINE void start_firings(const Job& job, Run& run, const Solver& solver) {
    Firings& firings = run.firings = {};
    firings.next = draw<double>(job.key, solver.id.number, 0);
    firings.window_width = firings.first_h = infinity();
    firings.growth_check = FIRST_GROWTH_CHECK;
}

CF_INLINE bool settle_counts(const Job& job, Solver& solver, bool is_start, Fault& fault) {
    for (u32 index = 0; index != model::COUNTS; ++index) {
        const Count count = model::COUNT_SLOTS[index];
        double& value = solver.x[count.slot];
        if (count.flags & IS_WHOLE) {
            u64* rounded = is_start ? &job.control->rounded : &job.control->rounded_by_event;
            const bool is_reported = is_fractional(value) && (!is_start || count.flags & STARTS_VARIED);
            if (is_reported && atomic_load(rounded) <= index) atomic_max(rounded, index + 1);
            value = whole(value);
        }
        if (!is_valid_count(value)) return fault = {FaultKind::BadCount, index + 1, value, solver.time}, false;
    }
    return true;
}

// Adds a channel's changes to the counts in `x`. Returns how the step must be cut.
CF_INLINE Cut fire(u32 channel, State& x) {
    const auto& row = model::REACTIONS[channel];
    const bool is_watched = model::WATCHES > 0 && row.flags & IS_WATCHED;
    double before[greatest(model::WATCHES, 1u)] = {}, after[greatest(model::WATCHES, 1u)] = {};
    if (is_watched) model::watch(x, before);
    bool must_stop = false;
    for (const auto& change : row.changes) {
        if (change.delta == 0) break;
        must_stop |= !is_valid_count(x[change.slot] += change.delta);
    }
    if (is_watched) {
        model::watch(x, after);
        for (u32 i = 0; i != model::WATCHES; ++i) must_stop |= bits_of(before[i]) != bits_of(after[i]);
    }
    return must_stop ? Cut::Watched : row.flags & CHANGES_RATES ? Cut::Quiet : Cut::None;
}

// The search for a step's firings, with copies of the parts of `Firings` that change at every draw.
struct FiringSearch {
    // A step is cut after this many draws and windows, so that a launch can end. Larger steps are dearer to take again.
    static constexpr u32 MAX_TRIALS = least(256 * (1 + N / 8), 4096u);

    const Job& job;
    const Step& step;
    const AbsoluteTolerances& abs_tol;
    Window& window;
    Fault& fault;
    double& window_width;
    double time, until;
    DrawOf<double> next;
    u64 draws, max_draws;
    u32 stream;
    u32 trials = 0;
    u32 checked_negatives = 0;  // the propensities that the window found to be negative through the solver's error alone

    // Advances `time` to the next firing and returns its channel. Returns CHANNELS at `until`, after MAX_TRIALS, or if it
    // has set `fault`.
    CF_INLINE u32 find_firing() {
        for (; time < until && trials < MAX_TRIALS; ++trials) {
            const bool is_new_window = !(time < window.end);
            if (is_new_window && !open_window(job, step, abs_tol, time, until, window_width, window, fault)) break;
            const Bounds bounds(step.x0, window);
            if (is_new_window) {
                checked_negatives = bounds.negatives;
            } else if (bounds.negatives > checked_negatives || !bounds.are_finite()) {
                window.end = time;
                continue;
            }
            if (const double hazard = bounds.total() * (window.end - time); !(next.wait < hazard)) {
                next.wait -= hazard;
                time = window.end;
                continue;
            }
            time = least(time + next.wait / bounds.total(), just_before(window.end));
            const double target = next.pick * bounds.total();
            next = draw<double>(job.key, stream, ++draws);
            if (draws > max_draws) {
                fault = {FaultKind::WorkLimit, 0, double(job.max_work), time};
                break;
            }
            // The target's place within the channel's share is uniform, and so decides whether the channel fires.
            const u32 channel = bounds.choose(target);
            if (channel == CHANNELS) continue;
            const double place = target - bounds.before[channel];
            if (place < bounds.of[channel].lo || place < exact_propensity(channel)) return ++trials, channel;
            window.end = time;
        }
        return CHANNELS;
    }

    CF_INLINE double exact_propensity(u32 channel) const {
        ForChannels<double> exact{};
        evaluate_propensities(step, time, exact);
        return exact[channel];
    }
};

// Ends the step at `time`, and chooses the size of the next.
CF_INLINE void cut_at_firing(const Job& job, Run& run, Solver& solver, const Step& step, double time) {
    // Steps far longer than the time between cuts gain nothing, and would make the run look stiff.
    constexpr double STEP_IN_CUTS = 8, MIN_FACTOR = 0.5;
    const double covered = time - step.start;
    step.interpolate(solver.x, step.fraction(time));
    if (!solver.abs_tol.all_at_ceiling) {
        solver.abs_tol.update_after_step(job, step.x0, solver.x, covered, step.start - run.stopped_at,
                                         run.tolerance_floor);
    }
    // A firing may start a fast transient, as the last one did.
    solver.h = least(least(solver.h, run.firings.first_h), greatest(MIN_FACTOR * step.h, STEP_IN_CUTS * covered));
    run.firings.first_h = 0;
    if (covered > 0) solver.stall_work = 0;
    stop_at(solver, time);
}

CF_INLINE bool fire_within(const Job& job, Run& run, u32 record, Solver& solver, Attempt& attempt, double until) {
    Firings& firings = run.firings;
    Step& step = attempt.step;
    if (firings.first_h == 0) firings.first_h = solver.h;
    Fault fault{};
    if (is_work_check_due(firings)) fault = check_work(job, firings, step);
    if (fault.kind != FaultKind::None) return fail(job, solver, fault), false;

    // Passing copies to functions that are not inlined lets `solver` stay in registers.
    const AbsoluteTolerances abs_tol = solver.abs_tol;
    Window window{};
    const u64 max_draws = job.max_work - solver.steps;
    FiringSearch search{job, step, abs_tol, window, fault, firings.window_width, solver.time, until,
                        firings.next, firings.draws, max_draws, solver.id.number};
    Cut cut = Cut::None;
    u32 fired = 0;
    for (bool is_searching = true; is_searching;) {
        const double from = search.time;
        const u32 channel = search.find_firing();
        if (!measure_part(job, solver, step, from, search.time)) return false;
        while (solver.row_time < search.time && passes_row(solver, search.time, next_stop_time(solver))) {
            firings.fired += fired;
            fired = 0;
            write_next_row(job, run, record, solver, attempt.state_at(solver.row_time, job.rtol, abs_tol));
            if (solver.phase != Phase::Stepping) return false;
        }
        if (channel != CHANNELS) cut = fire(channel, step.x0), ++fired;
        else if (search.time < until) cut = Cut::Quiet;
        if (channel != CHANNELS && !measure_firing(solver, step, search.time)) cut = Cut::Quiet;
        is_searching = cut == Cut::None && channel != CHANNELS;
    }
    if (fault.kind != FaultKind::None) return fail(job, solver, fault), false;
    firings.next = search.next;
    firings.draws = search.draws;
    firings.fired += fired;
    firings.cut = cut;
    for (u32 slot = N; slot != SLOTS; ++slot) solver.x[slot] = step.x0[slot];
    if (cut != Cut::None) cut_at_firing(job, run, solver, step, search.time);
    return cut == Cut::None;
}

}  // namespace cf
