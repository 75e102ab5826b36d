// Chooses where each step ends, and the size and method of the next one. All layouts share these decisions.
#pragma once
#include "ode/run.cuh"

namespace cf {

// The runs of a fit are short, and each has a thread to itself. So they pay less for changing their method, and more for
// needless steps.
#ifdef CF_EXPERIMENTS
constexpr bool IS_FIT = true;
#else
constexpr bool IS_FIT = false;
#endif

// A step below this fraction of the time is "subresolution": adding it to the time would lose most of it to rounding.
// See `Run::uncounted_time`.
constexpr double TIME_ROUNDING = 0x1p-48;

CF_INLINE bool takes_implicit_steps(const StepControl& solver) {
    return model::METHOD == Method::Rosenbrock || (model::METHOD == Method::Switching && solver.implicit);
}

// The time at which the run next stops for an event or a switch that is already known, or infinity.
CF_INLINE double next_stop_time(const StepControl& solver) { return least(solver.event_time, solver.jump_time); }

// The time that no step may pass. It lies just before `jump_time`, because the switches have their new values at that
// time itself.
CF_INLINE double integration_end(const Job& job, const StepControl& solver) {
    return least(least(solver.event_time, just_before(solver.jump_time)), end_time(job));
}

// Whether a step of size `h` from `time` ends before `stop`. If not, it is cut or slightly stretched to end there.
CF_INLINE bool ends_before(double stop, double time, double h) {
    constexpr double MAX_STRETCH = 1.000001;
    return h * MAX_STRETCH < stop - time;
}

// Whether the next output row is interpolated within an accepted step that ends at `until`.
CF_INLINE bool passes_row(const StepControl& solver, double until, double next_stop) {
    return solver.row_time <= until && solver.row_time < next_stop &&
           row_precedes_event(solver.row_time, solver.event_time);
}

// The step size that the error control asks for, within the limits that hold throughout the run.
CF_INLINE double capped_step_size(const Job& job, const StepControl& solver) {
    double h = least(solver.h, job.max_step);
    // If the rates depend on time, a steady state now does not mean a steady state later, so the step size is capped.
    constexpr double MIN_STEPS_IF_RATES_READ_TIME = IS_FIT ? 16 : 128;
    if constexpr (model::RATES_READ_TIME) h = least(h, end_time(job) / MIN_STEPS_IF_RATES_READ_TIME);
    return h;
}

// Sets the next step size after an attempt of size `h_taken`, which may have been cut from `h_asked`. `error` is its
// mean square error, `factor` the `step_factor` of that, and `allowed` the result of the checks in domain.cuh. Returns
// whether the step is accepted.
CF_INLINE bool adapt_step_size(StepControl& solver, double h_asked, double h_taken, double error, double factor,
                               double allowed) {
    const bool accepted = error <= 1 && allowed == 1;
    const double max_factor = allowed < 1             ? allowed
                              : solver.rejections > 0 ? 1
                              : model::HAS_DELAYS     ? MAX_DELAY_STEP_FACTOR
                              : solver.implicit       ? MAX_IMPLICIT_STEP_FACTOR
                                                      : MAX_EXPLICIT_STEP_FACTOR;
    const double h_next =
        h_taken * (error == error ? least(greatest(factor, MIN_STEP_FACTOR), max_factor) : MIN_STEP_FACTOR);
    // A step that was cut short to end at a stop is no reason to reduce the step size.
    constexpr double CUT_SHORT = 0.99;  // as a fraction of the size asked for
    solver.h = accepted && h_taken < CUT_SHORT * h_asked ? greatest(h_next, solver.h) : h_next;
    solver.rejections = accepted ? 0 : least(solver.rejections + 1, MAX_COUNTED_REJECTIONS);
    return accepted;
}

// Stiffness detection: switches between explicit and implicit steps. `stiffness` is h times the fastest rate of the
// system. Where that is above about 1, an explicit step is limited by stability and not by accuracy.
CF_INLINE void choose_method(const Job& job, Run& run, StepControl& solver, double stiffness) {
    // A step that favours the other method adds a vote, and any other step removes one.
    // Where implicit steps are dear, a run tries them only once it has spent as much on stiff explicit ones.
    constexpr u32 VOTES_TO_CHANGE = IS_FIT ? 5 : 15;
#ifdef CF_LAYOUT_block
    constexpr u32 COST = 1;  // a whole block shares the linear algebra
#else
    constexpr u32 COST = model::IMPLICIT_COST;
#endif
    // An explicit step votes for the implicit method if its stiffness is above this.
    constexpr double STIFF = 1.5;
    // After this many explicit steps in a row, a lower stiffness is enough.
    constexpr u32 LONG_EXPLICIT_STRETCH = 3000;
    constexpr double STIFF_IN_LONG_STRETCH = 0.3;
    // Changing to the implicit method does not pay with fewer steps than this left in the run.
    constexpr u32 MIN_STEPS_LEFT = (IS_FIT ? 20 : 200) * COST;
    // An implicit step votes for the explicit method if its stiffness is below this.
    constexpr double NOT_STIFF = 0.25 + 3 * (COST - 1);
    const bool is_long = ++solver.steps_with_method > LONG_EXPLICIT_STRETCH;
    const bool steps_remain = end_time(job) - solver.time > MIN_STEPS_LEFT * solver.h;
    const bool vote = solver.implicit ? stiffness < NOT_STIFF && solver.steps_with_method > run.min_implicit_steps
                                      : stiffness > (is_long ? STIFF_IN_LONG_STRETCH : STIFF) && steps_remain;
    solver.method_votes = vote ? solver.method_votes + 1 : solver.method_votes - (solver.method_votes > 0);
    if (solver.method_votes < (solver.implicit ? VOTES_TO_CHANGE : COST * VOTES_TO_CHANGE)) return;
    solver.implicit = !solver.implicit;
    // Near their stability limit, explicit steps sustain a fast oscillation that should have died out. Implicit steps
    // damp it only slowly, and its frequency does not show on the Jacobian's diagonal. So the implicit method is then
    // kept for a minimum number of steps, in proportion to the steps taken so far.
    constexpr double UNSTABLE_IN_OSCILLATION = 0.9;  // the stiffness from which such an oscillation is possible
    constexpr u64 STEPS_PER_DAMPING_STEP = 8, MAX_DAMPING_STEPS = 1 << 20;
    const bool may_oscillate = is_long && stiffness > UNSTABLE_IN_OSCILLATION;
    run.min_implicit_steps = may_oscillate ? u32(least(solver.steps / STEPS_PER_DAMPING_STEP, MAX_DAMPING_STEPS)) : 0;
    solver.method_votes = solver.steps_with_method = 0;
}

// Lets an attempted step vote on the method. An explicit step that overshoots a pole or zero counts as stiff, although
// the estimate from its stages does not show it.
CF_INLINE void vote_on_method(const Job& job, Run& run, StepControl& solver, bool accepted, double allowed,
                              const double& stiffness) {
    if (model::METHOD == Method::Switching && (accepted || allowed < 1)) {
        choose_method(job, run, solver, accepted ? stiffness : infinity());
    }
}

}  // namespace cf
