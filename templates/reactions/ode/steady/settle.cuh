// Decides, at the end of each leg, whether a run has come to rest.
//
// Small rates prove nothing, as a slow drift has them too. So a run is at rest only if Newton's method converges from its
// state to one close by, and nothing later can disturb it. If that state is not stable, the run must lie on it to within
// the solver's error, and stay there for as long as any deviation would need to grow.
#pragma once
#include "ode/steady/future.cuh"

namespace cf::steady {

enum class Verdict { Moving, AtRest, Restless };

enum class Presence : u8 {
    Natural,
    Removed,  // an event has set the variable to 0
    Seeded,   // see `seed`
};

struct Settling {
    Newton newton;
    Legs legs;
    Stability stability;  // of `newton.x`, once the run is at rest
    Fault diagnosis;      // from the last whole leg
    Fault oscillation;    // the first diagnosis of one since the last event, if any
    Fault step_fault;     // see `Job::held_fault`
    double max_step;      // finite while the run is on trial at an unstable state
    u64 steps_before;
    bool is_clock_held;
    Presence presence[greatest(N, 1u)];

    CF_INLINE void begin(const Solver& solver, bool holds_clock) {
        legs.begin(solver);
        for (u32 i = 0; i != N; ++i) newton.anchor[i] = solver.x[i], presence[i] = Presence::Natural;
        newton.linear.lasting_laws = FIRST_FOUND_LAW;
        diagnosis = {FaultKind::Unsettled, N, 0, 0};
        oscillation = step_fault = {};
        max_step = infinity();
        steps_before = solver.steps;
        is_clock_held = holds_clock;
        // The first leg is no longer than any variable takes to change by its own size.
        legs.end = 1;
        for (u32 i = 0; i != DIFFERENTIAL; ++i) {
            constexpr double SHORTEST = 1e-15;
            if (solver.x[i] != 0) legs.end = least(legs.end, greatest(abs(solver.x[i] / solver.dxdt[i]), SHORTEST));
        }
        legs.end = greatest(legs.end, 2 * solver.time);
    }

    // Notes the state after a stop. What an event adds to a species, it adds to the conserved totals.
    CF_INLINE void follow_events(const State& x) {
        for (u32 i = 0; i != N; ++i) {
            if (x[i] == legs.latest[i]) continue;
            oscillation = {};
            newton.anchor[i] += x[i] - legs.latest[i];
            presence[i] = x[i] == 0 ? Presence::Removed : Presence::Natural;
        }
        legs.follow(x);
    }

    CF_INLINE bool rates_read_time() const { return model::RATES_READ_TIME && !is_clock_held; }

    // Whether a run must stop for `judge` before its leg has ended.
    CF_INLINE bool is_out_of_steps(const Job& job, const StepControl& solver) const {
        constexpr u64 DEFAULT_MAX_STEPS = 1000000;
        return solver.steps >= (job.max_work == NO_WORK_LIMIT ? steps_before + DEFAULT_MAX_STEPS : job.max_work);
    }

    // For a run that has stopped at the end of a leg, or has had to stop before it. One that is still Moving gets its next
    // leg. One that is Restless has its `diagnosis`.
    CF_COLD Verdict judge(const Job& job, const Run& run, Solver& solver, bool is_bounded) {
        legs.update_extent(solver);
        if (step_fault.kind != FaultKind::None) return diagnosis = step_fault, Verdict::Restless;
        if (const u32 i = revived(solver); i != N) {
            return diagnosis = {FaultKind::DiedOut, i, 0, solver.time}, Verdict::Restless;
        }
        // Where rounding errors have caught up with a growing run, they look like an oscillation.
        const bool is_noisy = diagnosis.kind == FaultKind::Unbounded && is_held_back_by_rounding(solver);
        const Fault latest = legs.diagnose(job, solver, is_noisy);
        // A part of a leg shows less than the whole one before it.
        if (solver.time >= legs.end || diagnosis.kind == FaultKind::Unsettled || !is_bounded) diagnosis = latest;
        if (!is_bounded || solver.time < legs.end) return diagnosis.time = solver.time, Verdict::Restless;

        if (diagnosis.kind == FaultKind::Oscillates && oscillation.kind == FaultKind::None) oscillation = diagnosis;
        const bool was_on_trial = max_step < infinity();
        const bool is_left_alone = solver.jump_time > solver.time && is_undisturbed(run.events, solver.x, solver.time);
        max_step = infinity();
        legs.end = 2 * solver.time;
        if (is_left_alone && legs.is_calm(solver) && is_at_steady_state(job, run, solver)) {
            // Only the solver's error can have damped such an oscillation.
            if (stability.sustains_cycles && oscillation.kind != FaultKind::None) return diagnosis = oscillation, Verdict::Restless;
            if (was_on_trial || !(stability.growth > 0)) return Verdict::AtRest;
            // Long implicit steps would damp a deviation that ought to grow.
            constexpr double E_FOLDINGS = 750, MAX_TRIAL_STEPS = 20000;  // the first makes any double large
            max_step = 1 / stability.modulus;
            legs.end = solver.time + least(E_FOLDINGS / stability.growth, MAX_TRIAL_STEPS * max_step);
            seed(solver);
        }
        const bool oscillates_for_good = legs.is_periodic(job, solver) && is_left_alone && !rates_read_time();
        const bool grows_for_good = is_noisy && diagnosis.kind == FaultKind::Unbounded;
#ifdef CF_EXPERIMENTS
        const bool is_patient = false;  // a fit always has a limit
#else
        const bool is_patient = job.max_work != NO_WORK_LIMIT;
#endif
        const bool gives_up = !is_patient && (oscillates_for_good || grows_for_good);
        if (gives_up || solver.time >= HORIZON || is_out_of_steps(job, solver)) return Verdict::Restless;
        legs.begin_leg(solver);
        return Verdict::Moving;
    }

  private:
    // The solver lets a value below its absolute tolerance become 0, though the true solution only comes near. So for a
    // trial such variables get a trace again. If one then grows, the run has lost the way that the true solution takes.
    CF_INLINE void seed(Solver& solver) {
        for (u32 i = 0; i != DIFFERENTIAL; ++i) {
            if (solver.x[i] != 0 || legs.extent.peak[i] == 0 || presence[i] == Presence::Removed) continue;
            constexpr double TRACE = 1e-3;  // relative to the tolerance
            solver.x[i] = legs.latest[i] = TRACE * solver.abs_tol[i];
            presence[i] = Presence::Seeded;
        }
    }

    // A variable that has grown from its seed in this leg, or N. Of several, the one that feeds itself most.
    CF_INLINE u32 revived(const Solver& solver) {
        const double* diagonal = newton.linear.sparse.entries;
        u32 found = N;
        for (u32 i = 0; i != N; ++i) {
            if (presence[i] != Presence::Seeded) continue;
            presence[i] = Presence::Natural;
            const bool has_grown = legs.size(i) > NOISE_IN_TOLERANCES * solver.abs_tol[i];
            if (has_grown && (found == N || diagonal[i] > diagonal[found])) found = i;
        }
        return found;
    }

    // Whether `newton` finds a steady state that the run has reached or is certain to reach. Sets `stability`.
    CF_INLINE bool is_at_steady_state(const Job& job, const Run& run, const Solver& solver) {
        // Newton's method is wrong by about the square of this distance, where the path decides the result.
        const double near = least(sqrt(job.rtol), 1e-3);
        const auto near_distance = [&](u32 i) {
            return near * abs(newton.x[i]) + greatest(NOISE_IN_TOLERANCES * newton.abs_tol[i], near * near * legs.extent.peak[i]);
        };
        newton.x = solver.x;
        newton.rtol = job.rtol;
        for (u32 i = 0; i != N; ++i) newton.abs_tol[i] = solver.abs_tol[i];
        if (!newton.find_change()) return false;
        for (u32 i = 0; i != N; ++i) {
            if (abs(newton.change[i]) > near_distance(i)) return false;
        }
        if (!newton.polish()) return false;

        Vector noise, radii;
        bool is_on_it = true, has_stayed_on_it = true, is_slowing = true;
        for (u32 i = 0; i != N; ++i) {
            const double steady = newton.x[i], distance = abs(solver.x[i] - steady);
            if (distance > near_distance(i)) return false;
            noise[i] = least(NOISE_IN_TOLERANCES * job.rtol, near) * abs(steady) + NOISE_IN_TOLERANCES * newton.abs_tol[i];
            radii[i] = 3 * distance;
            is_on_it &= distance <= noise[i];
            has_stayed_on_it &= greatest(legs.high[i] - steady, steady - legs.low[i]) <= noise[i];
            constexpr double SLOWING = 0.8;
            is_slowing &= legs.range(i) <= greatest(noise[i], SLOWING * legs.earlier_range(i));
        }
        // Along a line of steady states, a drift may outlast its cause, as the integral of 1 / t does.
        if (!is_slowing && newton.linear.law_count > newton.linear.lasting_laws) return false;
        // On a line of steady states, the tangents are wrong by the distance itself.
        CF_WITH_TANGENTS(if (!is_on_it && newton.linear.law_count > newton.linear.lasting_laws) return false;)
        if constexpr (model::HAS_STATE_JUMPS) {
            if (!is_on_it && !keeps_regime(run.events, solver.x, radii, {solver.time, HORIZON})) return false;
        }
        bool has_eigenvalues = true;
        if constexpr (model::RATES_READ_TIME) {
            if (!is_clock_held) {
                if (!is_on_it || !stays_near_limit(job, newton, solver.abs_tol, noise, solver.time)) return false;
                has_eigenvalues = jacobian_has_limit(newton);
            }
        }
        stability = has_eigenvalues ? find_stability(newton, legs.extent) : Stability{not_a_number(), 0, 0, false, true};
        return stability.stable == 1 || has_stayed_on_it;
    }

    // Rounding errors in conserved totals limit the length of a step. So beyond some time, each leg costs twice as much as
    // the last, though nothing but a drift is left.
    CF_INLINE bool is_held_back_by_rounding(const Solver& solver) {
        constexpr u64 MANY_STEPS = 1024;
        constexpr double MANY_RELAXATION_TIMES = model::HAS_FAST_REACTIONS ? 1e16 : 1e12;
        if (solver.steps - legs.steps_before < MANY_STEPS) return false;
        newton.linear.evaluate(solver.x, solver.time);
        double fastest = 0;
        for (u32 i = 0; i != DIFFERENTIAL; ++i) fastest = greatest(fastest, abs(newton.linear.sparse.entries[i]));
        return fastest * solver.time > MANY_RELAXATION_TIMES;
    }
};

// Moves a run that is at rest onto its polished state.
CF_INLINE void arrive(const Job&, Run&, Solver& solver, Settling& settling) { solver.x = settling.newton.x; }

}  // namespace cf::steady
