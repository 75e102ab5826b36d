// The functions that stand in the rates for jumps, corners and roots, for numbers and for ranges.
// A `regime` is read from a switch's slot, and so keeps its value through a step.
#pragma once
#include "common/range.cuh"

namespace cf {

// Flags of a switch on the solution.
enum : u32 {
    ROUNDS = 1,      // the switch is a floor, ceiling or quotient
    MAY_UNLOCK = 2,  // the solver may leave small jumps of the switch to the error control
    IS_TIE = 4,      // the switch is an equality at another switch's threshold, and a step may pass through it unnoticed
};

// `pick` for a condition that may hold in part, while the solution slides along it.
CF_INLINE double blend(double weight, double then, double otherwise) {
    return weight == 1 ? then : weight == 0 ? otherwise : otherwise + weight * (then - otherwise);
}
CF_INLINE Range blend(Range weight, Range then, Range otherwise) {
    if (is_point(weight) && (weight.lo == 1 || weight.lo == 0)) return weight.lo == 1 ? then : otherwise;
    return otherwise + weight * (then - otherwise);
}

CF_INLINE bool is_in_layer(double regime) { return regime - floor(regime) == 0.5; }

// A switch's value. In its boundary layer that rises by 1 as `depth` goes from 0 to `width`.
CF_INLINE double ramp(double regime, double depth, double width) {
    return width > 0 && is_in_layer(regime) ? regime - 0.5 + depth / width : regime;
}
CF_INLINE Range ramp(Range regime, Range depth, Range width) {
    if (!is_point(regime)) return {floor(regime.lo), ceil(regime.hi)};
    return width.lo > 0 && is_in_layer(regime.lo) ? regime - 0.5 + depth / width : regime;
}

// `max` and `min`, held to the side that was in force when the step began.
CF_INLINE double locked_max(double regime, double a, double b) { return regime == 1 ? a : regime == 0 ? b : max(a, b); }
CF_INLINE double locked_min(double regime, double a, double b) { return regime == 1 ? a : regime == 0 ? b : min(a, b); }
CF_INLINE Range locked_max(Range regime, Range a, Range b) { return regime.lo == 1 ? a : regime.hi == 0 ? b : max(a, b); }
CF_INLINE Range locked_min(Range regime, Range a, Range b) { return regime.lo == 1 ? a : regime.hi == 0 ? b : min(a, b); }

// 0 for a value that is negative by no more than `noise`. A noise of NaN comes from an infinite slope.
CF_INLINE double clip_noise(double value, double noise) { return value < 0 && !(value < -noise) ? 0 : value; }
CF_INLINE Range clip_noise(Range value, Range noise) { return {clip_noise(value.lo, noise.lo), clip_noise(value.hi, noise.hi)}; }

}  // namespace cf
