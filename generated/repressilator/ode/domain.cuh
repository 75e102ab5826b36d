// Checks that a step has not crossed a boundary that the true solution cannot cross: zero, a pole, or the divide
// between two roots of an algebraic rule. The error estimate misses these, because the rates may be just as smooth on
// the far side. Each check returns 1 if the step may be accepted, or else the fraction of the step size to retry with.
#pragma once
#include "ode/methods.cuh"

namespace cf {

// What the checks for zero crossings and algebraic roots keep from one step of a run to the next.
struct DomainState {
    double time_at_overshoots;  // the time at the last check of `overshoots`
    u64 may_be_negative;       // bits for the first 64 variables: set once one is clearly negative, to skip its check
    u32 overshoots;             // steps that took a variable below 0 although its derivative at 0 is positive
    u32 root;                   // a sign hash that identifies the root of the algebraic rules that the run follows

    static CF_INLINE u64 bit_of(u32 variable) { return variable < 64 ? u64(1) << variable % 64 : 0; }
    CF_INLINE bool skips_zero_check(u32 variable) const { return may_be_negative & bit_of(variable); }
};

// Counts an overshoot, and returns whether they are so frequent that the run would never end. That happens when a rate
// bends on a scale below the variable's absolute tolerance, as `S / (S + 1e-20)` does. The caller then tightens the
// tolerance.
CF_INLINE bool count_overshoot(const Job& job, DomainState& domain, double time) {
    constexpr u32 OVERSHOOTS_PER_CHECK = 8;
    constexpr double MIN_PROGRESS = 1e-6;  // between two checks, as a fraction of the run
    if (++domain.overshoots % OVERSHOOTS_PER_CHECK != 0) return false;
    const bool is_too_slow = time - domain.time_at_overshoots < MIN_PROGRESS * end_time(job);
    domain.time_at_overshoots = time;
    return is_too_slow;
}

// All the checks share one compiled copy of each of these functions, which shortens compilation.
static CF_COLD void rates_out_of_line(Attempt& attempt, double fraction, double* into) {
    attempt.rates(fraction, into);
}
[[maybe_unused]] static CF_COLD u32 signs_out_of_line(const State& x, double time) {
    return model::denominator_signs(x, time);
}

// The fraction of a step to retry with, so that it ends short of a boundary found at `fraction`.
CF_INLINE double short_of(double fraction) {
    constexpr double SAFETY = 0.9, MIN_FRACTION = 0.1;
    return greatest(SAFETY * fraction, MIN_FRACTION);
}

// Whether a variable that a step has taken to `value` is truly negative: far below 0, and largely because of its
// derivative at 0, which alone would have changed it by `change`.
CF_INLINE bool is_clearly_negative(double value, double change, double abs_tol) {
    constexpr double ABSOLUTE_TOLERANCES = 1e6, EXPLAINED_PARTS = 4;
    return change < value / EXPLAINED_PARTS && -value > ABSOLUTE_TOLERANCES * abs_tol;
}

// The fraction of a step to retry with after a variable has overshot from `x0` to `x1`, or 1 if that is within its
// tolerance. The error norm is a root mean square, so a single variable may have up to sqrt(N) times its own tolerance.
CF_INLINE double fraction_before_zero(double x0, double x1, double tolerance) {
    return -x1 > sqrt(double(N)) * tolerance ? short_of(x0 / (x0 - x1)) : 1;
}

constexpr double FRACTION_KEPT = 0x1p-10;  // see check_zeros

// A state variable may go negative only if its derivative at 0 is negative or undefined. Any other variable that ends
// below 0 is clamped to 0 if it is within the step's tolerance, and otherwise the step is retried. If its derivative at
// 0 is positive, it keeps a small fraction of its previous value instead, because a Hill function's Jacobian is 0 at 0
// however stiff it is just above.
CF_INLINE double check_zeros(const Job& job, Attempt& attempt, AbsoluteTolerances& abs_tol, DomainState& domain) {
    const State& x0 = attempt.step.x0;
    State& x1 = attempt.x1;
    double *computed = attempt.k[3], *rate = attempt.k[4];
    CF_ALL(i) {
        computed[i] = x1[i];
        x1[i] = i < DIFFERENTIAL && computed[i] < 0 && x0[i] >= 0 ? 0 : computed[i];
    }
    // A variable that is truly negative may pull others below 0. So the rates are evaluated again until no more
    // variables are released from the clamp. One more pass then gives the derivatives at the step's end.
    for (bool is_decided = false;;) {
        rates_out_of_line(attempt, 1, rate);
        if (is_decided) break;
        bool any_clamped = false, any_released = false;
        CF_EACH(i) {
            if (x1[i] == computed[i]) continue;
            (rate[i] >= 0 ? any_clamped : any_released) = true;
            if (rate[i] >= 0) continue;
            x1[i] = computed[i];
            if (is_clearly_negative(computed[i], rate[i] * attempt.step.h, abs_tol[i])) {
                domain.may_be_negative |= DomainState::bit_of(i);
            }
        }
        if (!any_clamped) return 1;
        if (any_released) continue;
        bool any_produced = false;
        CF_EACH(i) any_produced |= x1[i] != computed[i] && rate[i] > 0;
        const bool tightens = any_produced && count_overshoot(job, domain, attempt.step.start);
        double fraction = 1;
        CF_EACH(i) {
            if (x1[i] == computed[i]) continue;
            const double tolerance = attempt.tolerance(i, job.rtol, abs_tol);
            fraction = least(fraction, fraction_before_zero(x0[i], computed[i], tolerance));
            if (rate[i] > 0) x1[i] = FRACTION_KEPT * x0[i];
            if (rate[i] > 0 && tightens) abs_tol.tighten(job, i);
        }
        if (fraction < 1) return fraction;
        is_decided = true;
    }
    bool are_finite = true;
    CF_EACH(i) are_finite &= is_finite(rate[i]);
    // A rate such as x * y / (x + y) is undefined once both are clamped to 0. The unclamped values are then kept.
    CF_ALL(i) {
        x1[i] = are_finite ? x1[i] : computed[i];
        attempt.dxdt1[i] = are_finite ? rate[i] : attempt.dxdt1[i];
    }
    return 1;
}

// Where a denominator changes sign within a step, this locates the crossing and compares the rates on its two sides. At
// a pole their difference grows as the sides come closer. At a removable singularity, as in `v / (1 - exp(-v))`, it
// does not.
CF_INLINE double check_poles(const Job& job, Attempt& attempt, const AbsoluteTolerances& abs_tol) {
    const State& x0 = attempt.step.x0;
    State& x1 = attempt.x1;
    const u32 final_signs = signs_out_of_line(x1, attempt.time_at(1));
    u32 signs = signs_out_of_line(x0, attempt.step.start);
    if (signs == final_signs) return 1;

    double *end = attempt.k[3], *wide = attempt.k[4], *narrow = attempt.k[5], *rate = attempt.k[6];
    constexpr double MIN_RELATIVE_CHANGE = 1e-14;
    double relative_change = MIN_RELATIVE_CHANGE;
    CF_EACH(i) {
        end[i] = x1[i];
        relative_change = max(relative_change, abs(end[i] - x0[i]) / greatest(abs(x0[i]), abs(end[i])));
    }
    const auto move_to = [&](double f) CF_LAMBDA { CF_ALL(i) x1[i] = fused(f, end[i] - x0[i], x0[i]); };
    // The rates are sampled at least this far from the crossing, as a fraction of the step and as a relative change of
    // the state. Any closer to a removable singularity, rounding errors would look like a pole.
    constexpr double MIN_STEP_DISTANCE = 0x1p-20, MIN_STATE_DISTANCE = 1e-9;
    const double distance = greatest(MIN_STEP_DISTANCE, MIN_STATE_DISTANCE / relative_change);
    constexpr u32 MAX_CROSSINGS = 8, HALVINGS = 50;
    constexpr double WIDER = 8;  // the ratio of the wide pair of samples' distance to the narrow pair's
    double fraction = 1, before = 0;
    for (u32 crossing = 0; crossing < MAX_CROSSINGS && signs != final_signs && fraction == 1; ++crossing) {
        double after = 1;
        u32 signs_after = final_signs;
        CF_ROLLED for (u32 halving = 0; halving < HALVINGS; ++halving) {
            const double middle = (before + after) / 2;
            move_to(middle);
            const u32 found = signs_out_of_line(x1, attempt.time_at(middle));
            (found == signs ? before : after) = middle;
            if (found != signs) signs_after = found;
        }
        // The two samples of a pair are at unequal distances, or else they would cancel at a double pole.
        CF_ROLLED for (u32 side = 0; side < 4; ++side) {
            const double f = after + distance * (side % 2 ? 2 : -1) * (side < 2 ? WIDER : 1);
            move_to(f);
            rates_out_of_line(attempt, f, rate);
            CF_ALL(i) {
                narrow[i] = side % 2 ? abs(rate[i] - narrow[i]) : rate[i];
                wide[i] = side == 1 ? narrow[i] : wide[i];
            }
        }
        CF_EACH(i) {
            // Rounding errors also grow towards a removable singularity. But they are small, and seldom grow by just
            // the ratio of a simple pole (WIDER) or of a double pole (WIDER squared).
            constexpr double MIN_RTOL = 1e-6;        // for deciding whether a difference is large
            constexpr double MIN_POLE_GROWTH = 2;    // a large difference that grows by more than this is a pole
            constexpr double MIN_DIFFERENCE = 1e-5;  // relative to the rate; a smaller difference is rounding error
            constexpr double SIMPLE_POLE_MARGIN = 0.1, DOUBLE_POLE_MARGIN = 0.2;  // relative error allowed in the ratio
            const double tolerance = attempt.tolerance(i, greatest(job.rtol, MIN_RTOL), abs_tol);
            const double ratio = narrow[i] / wide[i];
            const bool is_large = i >= DIFFERENTIAL || narrow[i] * attempt.step.h > tolerance;
            const bool fits_a_pole =
                abs(ratio / WIDER - 1) < SIMPLE_POLE_MARGIN || abs(ratio / (WIDER * WIDER) - 1) < DOUBLE_POLE_MARGIN;
            if (is_large ? ratio > MIN_POLE_GROWTH : fits_a_pole && narrow[i] > MIN_DIFFERENCE * abs(rate[i])) {
                fraction = short_of(before);
            }
        }
        // Nor can the solution cross where it comes to a halt: where following the derivatives, forwards or backwards,
        // does not carry it over.
        constexpr double SLOWEST_CROSSING = 1.0 / 256;  // as a fraction of the step's mean speed
        constexpr double ROUNDING = 1e-13;              // a relative change of the state this small proves nothing
        move_to(after);
        rates_out_of_line(attempt, after, rate);
        bool halts = relative_change > ROUNDING;
        CF_ROLLED for (u32 way = 0; way < 2; ++way) {
            const double f = after - distance, reach = (way ? -distance : distance) / SLOWEST_CROSSING;
            move_to(f);
            CF_EACH(i) {
                x1[i] += reach * (i < DIFFERENTIAL ? rate[i] * attempt.step.h : end[i] - x0[i]);
                halts &= is_finite(x1[i]);
            }
            halts &= signs_out_of_line(x1, attempt.time_at(f + reach)) == signs;
        }
        if (halts) fraction = short_of(before);
        before = after;
        signs = signs_after;
    }
    CF_ALL(i) x1[i] = end[i];
    return fraction;
}

// The run may move to another root of the algebraic rules only in a very short step, as happens where two roots cross.
CF_INLINE double check_root(const Job& job, Attempt& attempt, u32& root) {
    constexpr double MAX_CROSSING_STEP = 0x1p-40;  // as a fraction of the run
    constexpr double RETRY_FRACTION = 0.5;
    const u32 found = attempt.matrix.factorise_algebraic(attempt.x1, attempt.time_at(1));
    if (found != root && attempt.step.h > end_time(job) * MAX_CROSSING_STEP) return RETRY_FRACTION;
    root = found;
    return 1;
}

static CF_COLD double check_crossings(const Job& job, Attempt& attempt, AbsoluteTolerances& abs_tol,
                                      DomainState& domain, bool turned_negative) {
    double fraction = turned_negative ? check_zeros(job, attempt, abs_tol, domain) : 1;
    if constexpr (model::HAS_POLES) fraction = fraction == 1 ? check_poles(job, attempt, abs_tol) : fraction;
    if constexpr (model::ALGEBRAIC > 0) fraction = fraction == 1 ? check_root(job, attempt, domain.root) : fraction;
    return fraction;
}

// Compares signs at the two ends of the step, and runs the checks above only if a sign has changed or there are
// algebraic rules.
CF_INLINE double check_domain(const Job& job, Attempt& attempt, AbsoluteTolerances& abs_tol, DomainState& domain) {
    const State &x0 = attempt.step.x0, &x1 = attempt.x1;
    u64 any_negative = 0;
    CF_EACH(i) any_negative |= bits_of(x0[i]) | bits_of(x1[i]);
    for (u32 slot = N; slot != SLOTS && model::HAS_POLES; ++slot) any_negative |= bits_of(x0[slot]);
    bool turned_negative = false, changed_denominator = false;
    if (any_negative >> 63) {
        const u64 may_be_negative = domain.may_be_negative;
        CF_EACH(i) {
            turned_negative |= i < DIFFERENTIAL && x1[i] < 0 && x0[i] >= 0 && !(i < 64 && may_be_negative >> i % 64 & 1);
        }
    }
    if (model::HAS_POLES && (!model::POLES_NEED_NEGATIVE_SLOT || any_negative >> 63)) {
        changed_denominator =
            model::denominator_signs(x0, attempt.step.start) != model::denominator_signs(x1, attempt.time_at(1));
    }
    if (!turned_negative && !changed_denominator && model::ALGEBRAIC == 0) return 1;
    if constexpr (!CF_IN_REGISTERS || model::SLOW_FACTOR_SLOT < SLOTS) {
        return check_crossings(job, attempt, abs_tol, domain, turned_negative);
    }

    // Passing copies to a function that is not inlined lets the attempt and the tolerances stay in registers.
    Attempt copy;
    AbsoluteTolerances tolerances = abs_tol;
    copy.step.start = attempt.step.start;
    copy.step.h = attempt.step.h;
    copy.step.x0 = x0;
    copy.x1 = x1;
    copy.unlocked = attempt.unlocked;
    CF_EACH(i) copy.dxdt1[i] = attempt.dxdt1[i];
    const double fraction = check_crossings(job, copy, tolerances, domain, turned_negative);
    abs_tol = tolerances;
    CF_EACH(i) {
        attempt.x1[i] = copy.x1[i];
        attempt.dxdt1[i] = copy.dxdt1[i];
    }
    return fraction;
}

}  // namespace cf
