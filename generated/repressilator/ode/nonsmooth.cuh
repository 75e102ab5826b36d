// The functions that replace jumps, corners and roots in the rates, for numbers and for ranges. A `regime` says which
// branch of a switch is active. It is read from the switch's slot, and so is constant through a step.
#pragma once
#include "common/range.cuh"

namespace cf {

// Flags of a state-dependent switch.
enum : u32 {
    IS_ROUNDING = 1,  // the switch is a floor, ceiling or quotient
    MAY_UNLOCK = 2,   // the solver may leave small jumps of the switch to the error control
    IS_TIE = 4,       // the switch is an equality at another's threshold, which a step may pass through unnoticed
};

// `pick` for a condition whose weight may lie between 0 and 1, while the solution slides along its threshold.
CF_INLINE double blend(double weight, double then, double otherwise) {
    return weight == 1 ? then : weight == 0 ? otherwise : otherwise + weight * (then - otherwise);
}
CF_INLINE Range blend(Range weight, Range then, Range otherwise) {
    if (is_point(weight) && (weight.lo == 1 || weight.lo == 0)) return weight.lo == 1 ? then : otherwise;
    return otherwise + weight * (then - otherwise);
}

// A regime halfway between two whole numbers means that the solution is inside the switch's boundary layer.
CF_INLINE bool is_in_layer(double regime) { return regime - floor(regime) == 0.5; }

// A switch's value. Inside the boundary layer, the value rises by 1 as `depth` goes from 0 to `width`.
CF_INLINE double ramp(double regime, double depth, double width) {
    return width > 0 && is_in_layer(regime) ? regime - 0.5 + depth / width : regime;
}
CF_INLINE Range ramp(Range regime, Range depth, Range width) {
    if (!is_point(regime)) return {floor(regime.lo), ceil(regime.hi)};
    return width.lo > 0 && is_in_layer(regime.lo) ? regime - 0.5 + depth / width : regime;
}

// `max` and `min`, locked to the argument that was selected when the step began.
CF_INLINE double locked_max(double regime, double a, double b) { return regime == 1 ? a : regime == 0 ? b : max(a, b); }
CF_INLINE double locked_min(double regime, double a, double b) { return regime == 1 ? a : regime == 0 ? b : min(a, b); }
CF_INLINE Range locked_max(Range regime, Range a, Range b) {
    return regime.lo == 1 ? a : regime.hi == 0 ? b : max(a, b);
}
CF_INLINE Range locked_min(Range regime, Range a, Range b) {
    return regime.lo == 1 ? a : regime.hi == 0 ? b : min(a, b);
}

// Replaces a value by 0 if it is negative by no more than `noise`. A noise of NaN, from an infinite derivative, counts
// as unlimited.
CF_INLINE double clip_noise(double value, double noise) { return value < 0 && !(value < -noise) ? 0 : value; }
CF_INLINE Range clip_noise(Range value, Range noise) {
    return {clip_noise(value.lo, noise.lo), clip_noise(value.hi, noise.hi)};
}

}  // namespace cf
