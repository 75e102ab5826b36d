// The definitions that sensitivities.cuh uses. CF_SENSITIVITIES is the number of parameters.
//
// A value's tangent is its derivative by a parameter. The parameters are taken in groups, and a thread works through the
// groups in turn. On a CPU a `Tangent` is a vector with a lane for each parameter of a group. On a GPU it is one number.
// There the layout `warp` gives each parameter of a group its own thread; see ode/copies.cuh.
#pragma once
#include "common/math.cuh"
#include "ode/copies.cuh"
#ifndef __CUDACC__
#include "common/lanes.cuh"
#endif

// As CF_IF_RULES, for the tangent of a column.
#ifdef CF_RULE_COLUMNS
#define CF_IF_RULE_TANGENTS(tangent) tangent
#else
#define CF_IF_RULE_TANGENTS(tangent) Tangent{}
#endif

namespace cf {

constexpr u32 PARAMETERS = CF_SENSITIVITIES;

// The largest `value` among the copies of a run. No value may be NaN.
template <class T> CF_INLINE T greatest_of_copies(T value) {
    for (u32 distance = 1; distance < COPIES; distance *= 2) {
        value = greatest(value, from_copy(own_copy() ^ distance, value));
    }
    return value;
}

#ifdef __CUDACC__
using Tangent = double;
constexpr u32 TANGENT_LANES = 1;
CF_INLINE double in_lane(u32, Tangent tangent) { return tangent; }
CF_INLINE void set_lane(u32, Tangent& tangent, double value) { tangent = value; }
#else
using Tangent = Lanes;
constexpr u32 TANGENT_LANES = LANES;
CF_INLINE double in_lane(u32 lane, Tangent tangent) { return tangent[lane]; }
CF_INLINE void set_lane(u32 lane, Tangent& tangent, double value) { tangent[lane] = value; }
CF_INLINE Tangent finite(Tangent tangent) { return abs(tangent) < infinity() ? tangent : 0; }
#endif

constexpr u32 GROUP_SIZE = COPIES * TANGENT_LANES, GROUPS = (PARAMETERS + GROUP_SIZE - 1) / GROUP_SIZE;

// The parameter of a lane of this thread's tangents. The last group may have lanes beyond PARAMETERS, which hold zeros.
CF_INLINE u32 parameter_in(u32 group, u32 lane) { return group * GROUP_SIZE + own_copy() * TANGENT_LANES + lane; }

CF_INLINE Tangent for_all_parameters(double value) { return value - Tangent{}; }

// The tangent of a parameter itself.
CF_INLINE Tangent unit_tangent(u32 group, u32 parameter) {
    Tangent unit{};
    if (const u32 lane = parameter - parameter_in(group, 0); lane < TANGENT_LANES) set_lane(lane, unit, 1);
    return unit;
}

// One term of the chain rule, whose `partial` derivative by a variable may not be finite. That matters only where the
// variable's own `value` is 0 and moves, as in `sqrt(x)`. Elsewhere the formula is flat, as `x^n` is in `n` at x = 0.
CF_INLINE Tangent chain(double partial, double value, Tangent tangent) {
    if (abs(partial) < infinity()) return partial * tangent;
    return value == 0 ? (tangent == 0 ? tangent : partial * tangent) : Tangent{};
}

// The same in two steps, of which the first is common to all parameters.
CF_INLINE double chain_factor(double partial, double value) { return abs(partial) < infinity() || value == 0 ? partial : 0; }
CF_INLINE Tangent chain(double factor, Tangent tangent) { return tangent == 0 ? tangent : factor * tangent; }

// The distance from a threshold at which a trigger or a switch may change, and its tangent.
struct Gap {
    double value;
    Tangent tangent;
};

// The tangents of an event that waits for its delay to pass.
template <u32 ASSIGNMENTS> struct PendingTangents {
    Tangent due;
    Tangent values[greatest(ASSIGNMENTS, 1u)];
};

}  // namespace cf
