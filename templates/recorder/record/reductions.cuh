// The reductions of a formula over the steps of a run. Once the formula has been NaN, an extreme or an area stays NaN.
#pragma once
#include "common/math.cuh"

namespace cf {

struct Reduced {
    double value;
    double held;  // the extreme so far, or the formula at the step before

    CF_INLINE void take_max(double x, double, bool is_first) {
        if (is_first || x > value || x != x) value = x;
    }

    CF_INLINE void take_min(double x, double, bool is_first) {
        if (is_first || x < value || x != x) value = x;
    }

    CF_INLINE void take_argmax(double x, double step, bool is_first) {
        if (is_first || x > held || x != x) *this = {x == x ? step : x, x};
    }

    CF_INLINE void take_argmin(double x, double step, bool is_first) { take_argmax(-x, step, is_first); }

    // Each value holds until the next step.
    CF_INLINE void take_auc(double x, double, bool is_first) { *this = {x != x ? x : is_first ? 0 : value + held, x}; }

    CF_INLINE void take_final(double x, double, bool) { value = x; }

    CF_INLINE void take_first(double holds, double step, bool is_first) {
        if (is_first || value != value) value = holds != 0 ? step : not_a_number();
    }
};

}  // namespace cf
