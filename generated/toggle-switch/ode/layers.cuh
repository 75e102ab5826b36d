// The boundary layers of the switches on the solution.
//
// A switch that changes back before the solution has left its threshold is chattering: the rates on
// both sides point at the threshold, and the solution slides along it. The switch then gets a layer
// narrower than the tolerances, across which the rates pass from one side's to the other's. That is a
// stiff equation, which implicit steps follow at ease.
#pragma once
#include "network/search.cuh"
#include "ode/methods.cuh"

namespace cf {

// Every state within the tolerances of a step's solution at `time`.
struct Blurred {
    const Step& step;
    double time;
    const Tolerances& absolute;
    double rtol;
    NoPast history;
    CF_INLINE Range operator[](u32 slot) const {
        const double value = step.at(slot, time), radius = slot < N ? rtol * abs(value) + absolute[slot] : 0;
        return {value - radius, value + radius};
    }
};

// `x` is the state where `step` is cut, at `time`. Gives a layer to each switch that changes there and has
// stayed at its threshold, and takes it from those that have come from afar.
[[maybe_unused]] static CF_COLD void fit_layers(const Step& step, double time, Point& x, const Tolerances& absolute, double rtol) {
    constexpr double SHARE_OF_TOLERANCE = 1.0 / 16;
    for (u32 which = 0; which != model::STATE_SWITCHES; ++which) {
        if (stays(model::jump(TIME_SWITCHES + which, Within<double>(step, time), time), step.first[FIRST_STATE_SWITCH + which])) continue;
        const auto gap_at = [&](double when) { return model::gap(which, Within<double>(step, when), when); };
        // The width is judged at two times, because a gap that reads an unlocked `floor` may jump at one.
        double width = model::SWITCH_FLAGS[which] & ROUNDS ? 0.25 : infinity();
        for (u32 third = 1; third <= 2; ++third) {
            const double when = step.start + (time - step.start) * third / 3;
            const Range blurred = model::gap(which, Blurred{step, when, absolute, rtol, {}}, Range(when));
            // A layer must also be too wide to be crossed within the rounding of the time.
            const double travel = abs(gap_at(when) - gap_at(when - time * 0x1p-44));
            width = least(width, finite((blurred.hi - blurred.lo) / 2 * SHARE_OF_TOLERANCE + travel));
        }
        double& layer = x[model::FIRST_LAYER + which];
        if (!(abs(gap_at((step.start + time) / 2)) <= 2 * greatest(width, layer))) layer = 0;
        else if (width > 2 * layer) layer = width;
    }
}

CF_INLINE bool any_layer(const Point& x) {
    bool any = false;
    for (u32 which = 0; which != model::STATE_SWITCHES; ++which) any |= x[model::FIRST_LAYER + which] > 0;
    return any;
}

// A `floor` of a large value changes far too often to stop for, and each change hardly matters. So one
// whose change at `x` moves no rate by more than a small fraction is unlocked, and left to the error
// control until the run next stops.
CF_INLINE void unlock_fine_roundings(Point& x, double time) {
    constexpr double SMALL = 1.0 / 256;
    for (u32 which = 0; which != model::STATE_SWITCHES; ++which) {
        double &slot = x[FIRST_STATE_SWITCH + which], &layer = x[model::FIRST_LAYER + which];
        const bool is_large = model::SWITCH_FLAGS[which] & MAY_UNLOCK && layer == 0 && abs(slot) * SMALL >= 1;
        layer = greatest(layer, 0.0);
        if (!is_large) continue;
        const double regime = model::jump(TIME_SWITCHES + which, Present{x, {}}, time);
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
