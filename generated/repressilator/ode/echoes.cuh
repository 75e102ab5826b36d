// Ends steps at the jumps that reach the rates through SBML's `delay`.
//
// Such a jump is a condition: no slot holds its side through a step. The stages of a step across it see both sides, which
// spoils the dense output and the error estimate alike. So that step is never cut, but taken again up to the jump.
#pragma once
#include "ode/step_size.cuh"

namespace cf {

// Records each generation of echoes in its slot, at a stop. The conditions that are not echoes count with the first.
CF_INLINE void record_echoes([[maybe_unused]] State& x, [[maybe_unused]] double time) {
#ifdef CF_ECHOES
    u32 c = 0;
    for (u32 generation = 0; generation != model::ECHO_SLOTS; ++generation) {
        constexpr double OFFSET = 3.141592653589793;  // gives weights with which simultaneous jumps do not cancel
        const u32 end = model::CONDITIONS - (model::ECHO_SLOTS - generation) * model::ECHOES_PER_GENERATION;
        double sum = 0;
        for (; c != end; ++c) sum += finite(model::jump(SWITCHES + c, x, time)) / (c + OFFSET);
        x[model::FIRST_ECHO + generation] = sum;
    }
#endif
}

// Whether some condition would have changed by `time` even if the state had stayed as at the step's start.
[[maybe_unused]] static CF_COLD bool changes_with_time_alone(const Step& step, double time) {
    for (u32 c = 0; c != model::CONDITIONS; ++c) {
        const double was = condition(c, step, step.start);
        if (was == was && model::jump(SWITCHES + c, step.x0, time) != was) return true;
    }
    return false;
}

// Searches an attempt that ends at `until` for a condition that changes. If one does, the run will stop there, and the
// attempt must be discarded. Returns what is left to search for if the attempt is kept.
//
// Where a condition reads the present state, the time found is an estimate, and the next attempts improve on it. If they
// do not settle, the solution is sliding along the condition, which is then left to `first_jump_within` for a while.
CF_INLINE Watch aim_at_condition(const Job& job, Run& run, StepControl& solver, const Step& step, double until,
                                 bool is_accurate) {
    constexpr u32 MAX_CORRECTIONS = 16, SLIDING_STEPS = 16;
    constexpr double NEAR_START = 0x1p-10;  // as a fraction of the step
    Aim& aim = run.history.aim;
    if (aim.sliding_steps > 0) {
        aim.sliding_steps = run.recent_cuts != 0 ? SLIDING_STEPS : aim.sliding_steps - is_accurate;
        return Watch::All;
    }
    // The search must not affect the step size, nor fail the run for a delay that an inaccurate state gives.
    const double shortest_delay = run.history.shortest_delay;
    const bool in_future = run.history.in_future;
    const double jump = find_jump(run.events, step, until, 0, Watch::Conditions);
    const bool is_correction = jump <= until && (step.fraction(jump) < NEAR_START || solver.jump_time == aim.time) &&
                               !changes_with_time_alone(step, jump);
    run.history.shortest_delay = shortest_delay;
    run.history.in_future = in_future;
    if (jump > until) {
        if (is_accurate && until < integration_end(job, solver)) aim.corrections = 0;
        return Watch::AllButConditions;
    }
    aim.corrections += is_correction;
    if (aim.corrections > MAX_CORRECTIONS) {
        aim.corrections = 0;
        aim.sliding_steps = SLIDING_STEPS;
        return Watch::All;
    }
    solver.jump_time = aim.time = jump;
    return Watch::Nothing;
}

}  // namespace cf
