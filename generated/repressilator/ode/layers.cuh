// Sliding modes: boundary layers for the state-dependent switches.
//
// A switch that changes back before the solution has left its threshold is chattering: the derivatives on both sides
// point at the threshold, and the solution slides along it. The switch then gets a boundary layer narrower than the
// tolerances, across which the rates change linearly from one side's values to the other's. The result is a stiff
// equation, which implicit steps solve efficiently.
#pragma once
#include "network/search.cuh"
#include "ode/history.cuh"
#include "ode/methods.cuh"

namespace cf {

// The box of states within the tolerances of a step's solution at `time`.
struct ToleranceBox {
    const Step& step;
    double time;
    const AbsoluteTolerances& abs_tol;
    double rtol;
    NoPast history;
    CF_INLINE Range operator[](u32 slot) const {
        const double value = step.at(slot, time), radius = slot < N ? rtol * abs(value) + abs_tol[slot] : 0;
        return {value - radius, value + radius};
    }
};

// A switch's gap, compiled once for all its uses.
template <class X> CF_COLD double gap_of(u32 which, X x, double time) { return model::gap(which, x, time); }

// `x` is the state at `time`, where `step` is cut. Of the switches that change there, those that have stayed near their
// threshold since they last changed get a boundary layer, and the others lose theirs. Staying near it during the step
// alone is no sign of chattering, as an event, an echo or another switch may have stopped the run just short of it.
[[maybe_unused]] static CF_COLD void fit_layers(const Step& step, double time, State& x, double* crossing_times,
                                                const AbsoluteTolerances& abs_tol, double rtol) {
    constexpr double FRACTION_OF_TOLERANCE = 1.0 / 16;  // a layer's width, relative to the gap's uncertainty
    constexpr double MAX_ROUNDING_WIDTH = 0.25;         // for a floor or ceiling, whose thresholds are 1 apart
    constexpr double MIN_CROSSING_TIME = 0x1p-44;       // relative to the time
    for (u32 which = 0; which != model::STATE_SWITCHES; ++which) {
        if (is_constant_over(model::jump(TIME_SWITCHES + which, Interpolated<double>(step, time), time),
                             step.x0[FIRST_STATE_SWITCH + which])) {
            continue;
        }
        const auto gap_at = [&](double when) { return gap_of(which, Interpolated<double>(step, when), when); };
        // The width is estimated at two times, because a gap that reads an unlocked `floor` may jump at one of them.
        double width = model::SWITCH_FLAGS[which] & IS_ROUNDING ? MAX_ROUNDING_WIDTH : infinity();
        for (u32 third = 1; third <= 2; ++third) {
            const double when = step.start + (time - step.start) * third / 3;
            const Range bounds = model::gap(which, ToleranceBox{step, when, abs_tol, rtol, {}}, Range(when));
            // Crossing a layer must also take longer than the rounding error of the time.
            const double travel = abs(gap_at(when) - gap_at(when - time * MIN_CROSSING_TIME));
            width = least(width, finite((bounds.hi - bounds.lo) / 2 * FRACTION_OF_TOLERANCE + travel));
        }
        double& layer = x[model::FIRST_LAYER + which];
        const auto was_near = [&](double since) { return abs(gap_at((since + time) / 2)) <= 2 * greatest(width, layer); };
        // The dense output is extrapolated back towards the last crossing, unless the solution is leaving the layer.
        const bool is_leaving = layer > 0 && is_in_layer(step.x0[FIRST_STATE_SWITCH + which]);
        const double crossed = is_leaving ? step.start : crossing_times[which];
        // `x` may lie a fraction of a rounding error before `time`, where only another switch has changed.
        const double regime = model::jump(TIME_SWITCHES + which, CurrentState{x, {}}, time);
        if (regime != step.x0[FIRST_STATE_SWITCH + which]) crossing_times[which] = time;
        if (!(crossed <= time && was_near(crossed) && was_near(step.start))) layer = 0;
        else if (width > 2 * layer) layer = width;
    }
}

// Takes the layer and the last crossing from each switch whose gap differs between `before` and `x`. An event may put the
// solution exactly on a threshold, and the switch must then have the model's own value, and not that of a ramp.
[[maybe_unused]] static CF_COLD void drop_moved_layers(const State& before, State& x, double time, double* crossing_times) {
    for (u32 which = 0; which != model::STATE_SWITCHES; ++which) {
        double& layer = x[model::FIRST_LAYER + which];
        if (layer <= 0 && crossing_times[which] == infinity()) continue;
        if (gap_of(which, CurrentState{x, {}}, time) == gap_of(which, CurrentState{before, {}}, time)) continue;
        layer = least(layer, 0.0);
        crossing_times[which] = infinity();
    }
}

CF_INLINE bool any_layer(const State& x) {
    bool any = false;
    for (u32 which = 0; which != model::STATE_SWITCHES; ++which) any |= x[model::FIRST_LAYER + which] > 0;
    return any;
}

// A `floor` of a large value changes too often to stop at every change, and each change hardly matters. If a change at
// `x` moves no rate by more than the fraction SMALL, the switch is unlocked, which a negative layer width marks. Its
// jumps are then left to the error control until the run next stops.
CF_INLINE void unlock_fine_roundings(State& x, double time) {
    constexpr double SMALL = 1.0 / 256;
    for (u32 which = 0; which != model::STATE_SWITCHES; ++which) {
        double &slot = x[FIRST_STATE_SWITCH + which], &layer = x[model::FIRST_LAYER + which];
        const bool is_large = model::SWITCH_FLAGS[which] & MAY_UNLOCK && layer == 0 && abs(slot) * SMALL >= 1;
        layer = greatest(layer, 0.0);
        if (!is_large) continue;
        const double regime = model::jump(TIME_SWITCHES + which, CurrentState{x, {}}, time);
        if (regime == slot) continue;
        Vector before, after;
        model::rates(x, time, before);
        slot = regime;
        model::rates(x, time, after);
        bool is_fine = true;
        for (u32 i = 0; i != DIFFERENTIAL; ++i) is_fine &= abs(after[i] - before[i]) <= SMALL * abs(before[i]);
        if (is_fine) layer = -1;
    }
}

}  // namespace cf
