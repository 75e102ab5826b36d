// The sensitivities at a run's start, and their jumps at events and switches.
//
// A discontinuity at the time T moves with a parameter at the rate dT. It finds the state changed by dx + f dT, where f
// holds the rates before it. The new state, less its own rates times dT, gives the new tangents. Discontinuities at one
// instant are passed in turn, each with its own dT. Where their order matters there is no derivative, and the result is
// that for the order in which the run takes them.
#pragma once
#include "ode/sensitivity/steps.cuh"

namespace cf {

static CF_COLD void start_tangents(const Job& job, Run& run, Solver& solver) {
    run.is_new = true;
#ifdef CF_EXPERIMENTS
    solver.group_count = (run.assignment.experiment->parameters + GROUP_SIZE - 1) / GROUP_SIZE;
    const auto seeds = [&](u32 group) { return experiments::Seeds{group, run.assignment.experiment->bindings}; };
#else
    const auto seeds = [](u32 group) { return group; };
#endif
    CF_ROLLED for (u32 number = 0; number != group_count(solver); ++number) {
        Group& group = solver.groups[number];
        group.dx = {};
        const Tangent size = abs(model::initialise_tangents(group.dx, inputs_of(job, solver.id), seeds(number), 0.0));
        group.max_scale = 1 / (size > 0 ? size : 1);
        group.scale = group.error = Tangent{};
#ifdef CF_EXPERIMENTS
        // A search in logarithms changes a parameter by fractions of its size, so a faint effect needs no closer control.
        const Tangent counts = seeds(number).logarithmic(model::INPUTS);
        group.scale = counts > 0 ? group.max_scale : group.scale;
#endif
    }
}

// Takes the tangents through one stop.
template <> struct JumpsOf<State> {
    Solver& solver;
    const bool is_start;  // of the run, or of its clock after pre-equilibration
    // The run as it reached the stop.
    State x_before;
    Tangents dx_before[GROUPS], velocity_before;
    // The rates at the present state, unless `is_stale`.
    Vector rates;
    bool is_stale;
    Tangent d_time[GROUPS];  // the dT of the latest discontinuity, which the events that it sets off share

    CF_COLD explicit JumpsOf(Solver& solver)
        : solver(solver), is_start(solver.time == 0), x_before(solver.x), is_stale(is_start) {
        velocity_before = {};
        CF_ALL(i) velocity_before[i] = for_all_parameters(rates[i] = is_start ? 0 : solver.dxdt[i]);
        CF_ROLLED for (u32 group = 0; group != group_count(solver); ++group) {
            dx_before[group] = solver.groups[group].dx;
            d_time[group] = Tangent{};
        }
    }

    // Sets `d_time` for a trigger or a switch that has changed as time passed. `owner` is the event's number, or EVENTS
    // plus the switch's. Of its thresholds, the one that was crossed is the nearest in time.
    CF_COLD void find_d_time(u32 owner) {
        u32 crossed = model::THRESHOLDS;
        constexpr double MAX_DISTANCE = 0x1p-10;  // relative to the time
        // A threshold at time 0 is crossed at the start, or at the first time that a search examines.
        double nearest = greatest(MAX_DISTANCE * solver.time, 2 * MIN_SEARCH_TIME), speed = 0;
        const u32 first = model::FIRST_THRESHOLD[owner], end = model::FIRST_THRESHOLD[owner + 1];
        CF_ROLLED for (u32 entry = first; entry != end; ++entry) {
            const u32 which = model::OWNED_THRESHOLDS[entry];
            const Gap gap = model::threshold(which, x_before, velocity_before, solver.time, for_all_parameters(1));
            const double distance = abs(gap.value / in_lane(0, gap.tangent));
            if (distance < nearest) nearest = distance, crossed = which, speed = in_lane(0, gap.tangent);
        }
        CF_ROLLED for (u32 group = 0; group != group_count(solver); ++group) {
            d_time[group] = Tangent{};
            if (crossed == model::THRESHOLDS) continue;
            d_time[group] = -model::threshold(crossed, x_before, dx_before[group], solver.time, Tangent{}).tangent / speed;
        }
    }

    CF_INLINE bool time_moves() const {
        bool moves = false;
        for (u32 group = 0; group != group_count(solver); ++group) {
            for (u32 lane = 0; lane != TANGENT_LANES; ++lane) moves |= in_lane(lane, d_time[group]) != 0;
        }
        return moves;
    }

    CF_COLD void set_rates(const State& x) {
        model::rates(x, solver.time, rates);
        is_stale = false;
    }

    // Puts the time switches that move with the parameters into their regimes just before time 0.
    CF_COLD State before_start() const {
        State x = solver.x;
        CF_ROLLED for (u32 which = 0; which != TIME_SWITCHES; ++which) {
            if (model::FIRST_THRESHOLD[model::EVENTS + which] == model::FIRST_THRESHOLD[model::EVENTS + which + 1]) continue;
            x[model::FIRST_SWITCH + which] = model::jump(which, CurrentState{solver.x, {}}, -MIN_SEARCH_TIME);
        }
        return x;
    }

    CF_INLINE void set_own_rates() { set_rates(is_start ? before_start() : solver.x); }

    // Adds `velocity` times `sign` times dT to a group's tangents.
    CF_COLD void shift(Tangents& dx, u32 group, const double* velocity, double sign) const {
        const Tangent by = sign * d_time[group];
        CF_ALL(i) dx[i] += by == 0 ? by : velocity[i] * by;
    }

    CF_INLINE void pass_switches() {
        if (!is_start) pass_switches(solver.x, SWITCHES);
    }

    // Passes those of the first `count` switches whose regimes in `x` are out of date. The rates are continuous at a corner
    // and within a boundary layer.
    CF_COLD void pass_switches(State x, u32 count) {
        CF_ROLLED for (u32 which = 0; which != count; ++which) {
            double& slot = x[model::FIRST_SWITCH + which];
            const double regime = model::jump(which, CurrentState{x, {}}, solver.time);
            if (regime == slot) continue;
            find_d_time(model::EVENTS + which);
            const bool jumps = time_moves() && !is_in_layer(slot);
            Vector change;
            if (jumps) set_rates(x);
            CF_ALL(i) change[i] = rates[i];
            slot = regime;
            is_stale = true;
            if (!jumps) continue;
            set_rates(x);
            CF_ALL(i) change[i] -= rates[i];
            CF_ROLLED for (u32 group = 0; group != group_count(solver); ++group) shift(solver.groups[group].dx, group, change, 1);
            is_stale = true;
        }
    }

    // Finds the tangents of an event's time and values, as it is queued.
    CF_COLD void queue(PendingEvent& pending, bool by_time_alone) {
        const u32 event = pending.event;
        if (by_time_alone) find_d_time(event);
        // A trigger that held just before time 0 fires at the start, wherever its threshold moves.
        if (is_start && by_time_alone && model::trigger(event, before_start(), -MIN_SEARCH_TIME)) {
            for (Tangent& moved : d_time) moved = Tangent{};
        }
        if (is_stale && time_moves()) set_own_rates();
        CF_ROLLED for (u32 group = 0; group != group_count(solver); ++group) {
            Tangents dx = solver.groups[group].dx;
            shift(dx, group, rates, 1);
            auto& own = pending.tangents[group];
            own.due = d_time[group] + model::delay_tangent(event, solver.x, dx, solver.time, d_time[group]);
            if (!has_flag(event, VALUES_FROM_TRIGGER_TIME)) continue;
            model::evaluate_tangents(event, solver.x, dx, solver.time, d_time[group], own.values);
        }
    }

    // Executes an event on the tangents, before the state is assigned. They then include the motion of its time.
    CF_COLD void enter(PendingEvent& pending) {
        const u32 event = pending.event;
        for (u32 group = 0; group != group_count(solver); ++group) d_time[group] = pending.tangents[group].due;
        if (is_stale && time_moves()) set_own_rates();
        CF_ROLLED for (u32 group = 0; group != group_count(solver); ++group) {
            Tangents& dx = solver.groups[group].dx;
            Tangent* d_values = pending.tangents[group].values;
            shift(dx, group, rates, 1);
            if (!has_flag(event, VALUES_FROM_TRIGGER_TIME)) {
                model::evaluate_tangents(event, solver.x, dx, solver.time, d_time[group], d_values);
            }
            model::assign_tangents(event, solver.x, dx, solver.time, d_time[group], pending.values, d_values);
        }
    }

#ifdef CF_CHANGES
    // Makes a change of the `at` option, whose time does not move.
    CF_COLD void change(u32 shape, const double* numbers) {
        CF_ROLLED for (u32 group = 0; group != group_count(solver); ++group) {
            d_time[group] = Tangent{};
            model::change_tangents(shape, solver.x, solver.groups[group].dx, solver.time, Tangent{}, numbers);
        }
        is_stale = true;
    }
#endif

    // Takes the motion of the event's time out of the tangents again, once the state and its switches are new.
    CF_COLD void leave() {
        is_stale = true;
        if (!time_moves()) return;
        set_own_rates();
        CF_ROLLED for (u32 group = 0; group != group_count(solver); ++group) shift(solver.groups[group].dx, group, rates, -1);
    }
};
using Jumps = JumpsOf<State>;

// A switch whose time is exactly 0 has happened before the first step, but acts on the run as soon as that time grows. So the
// first stop passes it after any row at time 0, from the regime just before that time. That gives the derivative towards later times.
CF_INLINE void pass_switches_at_start(Run& run, Solver& solver) {
    if (model::THRESHOLDS == 0 || TIME_SWITCHES == 0 || !run.is_new) return;
    run.is_new = false;
    Jumps jumps(solver);
    jumps.pass_switches(jumps.before_start(), TIME_SWITCHES);
}

}  // namespace cf
