// What the steppers of methods.cuh need for vectors of lanes, and the checks that make a lane's step unusual.
#pragma once
#include "ode/control.cuh"

namespace cf {

using LaneState = StateOf<Lanes>;
using LaneAttempt = AttemptOf<Lanes>;
using LaneTolerances = TolerancesOf<Lanes>;

// Copies one lane of `count` vectors to doubles, and back.
static CF_COLD void get_lane(u32 lane, u32 count, const Lanes* from, double* to) {
    _Pragma("GCC unroll 4") for (u32 i = 0; i != count; ++i) to[i] = from[i][lane];
}
static CF_COLD void set_lane(u32 lane, u32 count, const double* from, Lanes* to) {
    _Pragma("GCC unroll 4") for (u32 i = 0; i != count; ++i) to[i][lane] = from[i];
}

CF_INLINE State state_in(u32 lane, const LaneState& states) {
    State x;
    get_lane(lane, SLOTS, states.slots, x.slots);
    x.history = nullptr;
    return x;
}

// All stages share one compiled copy of the rates.
static CF_COLD void evaluate_rates(const LaneState& x, Lanes time, Lanes* into) {
    model::rates(x, time, as_output(into));
}

// For `review_tolerances`, which is rare. This saves compiling the Jacobian for doubles too.
[[maybe_unused]] static CF_COLD void jacobian_diagonal(const State& x, double time, Matrix&, double* diagonal) {
    LaneState states;
    for (u32 slot = 0; slot != SLOTS; ++slot) states[slot] = in_all_lanes(x[slot]);
    MatrixOf<Lanes> matrix;
    matrix.set_to_jacobian(states, in_all_lanes(time));
    get_lane(0, N, matrix.entries, diagonal);
}

[[maybe_unused]] static CF_COLD void follow_switches(LaneState& states, Lanes times, LaneSet unlocked) {
    CF_LANES_IN(unlocked, lane) {
        State x = state_in(lane, states);
        follow_switches(x, times[lane], true);
        set_lane(lane, SLOTS, x.slots, states.slots);
    }
}

CF_INLINE bool any_sign_bit(const LaneState& x, u32 slots = N) {
    LaneWords bits{};
    for (u32 slot = 0; slot != slots; ++slot) bits |= bits_of(x[slot]);
    return lanes_where(bits >> 63 != 0) != 0;
}

// The tenth root is found to six digits, by Newton's method from a guess that divides the error's exponent by -10.
CF_INLINE Lanes step_factor(Lanes mean_square_errors, bool implicit) {
    using lane_math::ROUNDER;
    constexpr double MIN_SQUARE = 1e-12, MAX_SQUARE = 1e12;
    constexpr double GUESS_AT_ZERO = 1.1 * (1023 - 0.05) * 0x1p20;  // as the high word of a double
    const Lanes squares = least(greatest(mean_square_errors, MIN_SQUARE), MAX_SQUARE);
    const Lanes high_words = from_bits(bits_of(squares) >> 32 | bits_of(ROUNDER)) - ROUNDER;
    Lanes root = from_bits(bits_of(fused(high_words, -0.1, GUESS_AT_ZERO + ROUNDER)) << 32);
    for (u32 iteration = 0; iteration < 3; ++iteration) root *= fused(-0.1 * squares, power(root, 10), 1.1);
    return step_factor(1.0, implicit) * root;
}

// The lanes whose step `check_domain` must examine, because a variable has turned negative or a denominator has changed
// its sign.
CF_INLINE LaneSet lanes_leaving_domain(const LaneAttempt& attempt) {
    const LaneState &x0 = attempt.step.x0, &x1 = attempt.x1;
    const bool ends_negative = any_sign_bit(x1);
    LaneTruth leaves{};
    if (ends_negative) {
        CF_EACH(i) leaves |= x1[i] < 0 && x0[i] >= 0;
    }
    if (model::HAS_POLES && (!model::POLES_NEED_NEGATIVE_SLOT || ends_negative || any_sign_bit(x0, SLOTS))) {
        LaneTruth may_change = true_in(ALL_LANES);
        if constexpr (model::POLES_NEED_NEGATIVE_SLOT) {
            LaneWords bits{};
            for (u32 slot = 0; slot != SLOTS; ++slot) bits |= bits_of(x0[slot]) | bits_of(x1[slot]);
            may_change = bits >> 63 != 0;
        }
        leaves |= may_change &&
                  model::denominator_signs(x0, attempt.step.start) != model::denominator_signs(x1, attempt.time_at(1));
    }
    return lanes_where(leaves);
}

// Bounds on one lane's slots from a fraction of its step to the end, for the model's formulas.
struct LaneBounds {
    const LaneAttempt& attempt;
    const LaneTolerances& abs_tol;
    double rtol;
    u32 lane;
    double first_fraction;
    NoPast history;

    CF_COLD Range operator[](u32 slot) const {
        const StepOf<Lanes>& step = attempt.step;
        if (slot >= N) return step.x0.slots[slot][lane];
        Quartic<double> quartic{step.x0.slots[slot][lane], {}};
        for (u32 term = 0; term < 4; ++term) quartic.dense[term] = step.dense[term][slot][lane];
        return quartic.over(first_fraction, 1, attempt.undershoot(slot, rtol, abs_tol)[lane]);
    }
};

// Whether interval arithmetic proves that no trigger, switch or condition changes in a lane's step, which ends at
// `until`. `switches` is any state of that run since it last stopped.
[[maybe_unused]] static CF_COLD bool is_free_of_jumps(const EventQueue& events, const State& switches,
                                                      LaneBounds x, double until) {
    const double start = x.attempt.step.start[x.lane], from = first_after(start);
    for (u32 c = 0; c != model::CONDITIONS; ++c) {
        if (!is_point(model::jump(SWITCHES + c, x, Range{start, until}))) return false;
    }
    x.first_fraction = (from - start) / x.attempt.step.h[x.lane];
    return is_unchanged(events, switches, x, Range{from, until});
}

CF_INLINE void get_step(u32 lane, const StepOf<Lanes>& from, Step& to) {
    to.start = from.start[lane];
    to.h = from.h[lane];
    to.x0 = state_in(lane, from.x0);
    for (u32 term = 0; term < 4; ++term) get_lane(lane, N, from.dense[term], to.dense[term]);
}

// Copies a lane's finished attempt for `finish_step`.
CF_INLINE void get_attempt(u32 lane, const LaneAttempt& from, Attempt& to) {
    get_step(lane, from.step, to.step);
    to.stiffness = from.stiffness[lane];
    to.unlocked = from.unlocked >> lane & 1;
    to.is_time_frozen = false;
    to.x1 = state_in(lane, from.x1);
    get_lane(lane, N, from.dxdt1, to.dxdt1);
    get_lane(lane, N, from.k[7], to.k[7]);
    // `is_too_slow` estimates the stiffness from these.
    if constexpr (model::METHOD == Method::RungeKutta) {
        for (u32 stage = 1; stage <= 2; ++stage) get_lane(lane, N, from.k[stage], to.k[stage]);
    }
}

}  // namespace cf
