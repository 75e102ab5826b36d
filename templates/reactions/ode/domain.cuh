// Checks that a step has not crossed where the solution cannot: zero, a pole, or to another root of an
// algebraic rule. The error estimate cannot tell, because the rates may be just as smooth on the far side.
// Each check returns 1 if the step may be accepted, or else the fraction of it to try instead.
#pragma once
#include "ode/methods.cuh"

namespace cf {

// What the checks for zero crossings and algebraic roots keep from one step of a run to the next.
struct DomainRecord {
    double time_at_overshoots;
    u64 are_signed;  // of the first 64 unknowns, those that have passed well below 0, and are no longer checked there
    u32 overshoots;  // steps in which an unknown that is being fed has passed 0
    u32 root;        // tells the root of the algebraic rules that the run follows from its neighbours
};

// Whether overshoots come at a pace that would never end. The rate then bends on a scale below the
// unknown's absolute tolerance, as `S / (S + 1e-20)` does, and that tolerance must be tightened.
CF_INLINE bool count_overshoot(const Job& job, DomainRecord& record, double time) {
    constexpr u32 OVERSHOOTS = 8;
    constexpr double HOPELESS_SPAN = 1e-6;
    if (++record.overshoots % OVERSHOOTS != 0) return false;
    const bool is_hopeless = time - record.time_at_overshoots < HOPELESS_SPAN * end_time(job);
    record.time_at_overshoots = time;
    return is_hopeless;
}

// One copy each of these two serves all the checks, which keeps compiling short.
static CF_COLD void rates_apart(Attempt& attempt, double fraction, double* into) { attempt.rates(fraction, into); }
[[maybe_unused]] static CF_COLD u32 signs_apart(const Point& x, double time) { return model::denominator_signs(x, time); }

// The fraction of a step to try, so that it ends short of what it met at `fraction`.
CF_INLINE double short_of(double fraction) { return greatest(0.9 * fraction, 0.1); }

// An unknown passes below 0 only if its rate is negative, or undefined, when it is 0. Any other that ends
// below 0 is set to 0, if that lies within the step's tolerance. One that is being fed keeps a small share
// of its former value instead, because a Hill function's Jacobian is 0 at 0 however stiff it is just above.
CF_INLINE double check_zeros(const Job& job, Attempt& attempt, Tolerances& absolute, DomainRecord& record) {
    constexpr double SHARE_KEPT = 0x1p-10, WELL_BELOW = 1e6;
    const Point& first = attempt.step.first;
    Point& last = attempt.last;
    double *computed = attempt.k[3], *rate = attempt.k[4];
    CF_ALL(i) {
        computed[i] = last[i];
        last[i] = i < DIFFERENTIAL && computed[i] < 0 && first[i] >= 0 ? 0 : computed[i];
    }
    // The error control bounds a mean over the unknowns, so one of them may use more than its own tolerance.
    const double slack = sqrt(double(N));
    // An unknown that really is negative may draw others below 0, so the rates are looked at until no
    // more is released. One more round then gives the rates at the step's end.
    for (bool is_decided = false;;) {
        rates_apart(attempt, 1, rate);
        if (is_decided) break;
        bool any_held = false, any_released = false;
        CF_EACH(i) {
            if (last[i] == computed[i]) continue;
            (rate[i] >= 0 ? any_held : any_released) = true;
            if (rate[i] >= 0) continue;
            last[i] = computed[i];
            const bool is_clear = rate[i] * attempt.step.width < computed[i] / 4 && -computed[i] > WELL_BELOW * absolute[i];
            if (is_clear && i < 64) record.are_signed |= u64(1) << i % 64;
        }
        if (!any_held) return 1;
        if (any_released) continue;
        bool any_fed = false;
        CF_EACH(i) any_fed |= last[i] != computed[i] && rate[i] > 0;
        const bool tightens = any_fed && count_overshoot(job, record, attempt.step.start);
        double fraction = 1;
        CF_EACH(i) {
            if (last[i] == computed[i]) continue;
            const bool is_far = -computed[i] > slack * attempt.tolerance(i, job.rtol, absolute);
            if (is_far) fraction = least(fraction, short_of(first[i] / (first[i] - computed[i])));
            if (rate[i] > 0) last[i] = SHARE_KEPT * first[i];
            if (rate[i] > 0 && tightens) absolute.tighten(job, i);
        }
        if (fraction < 1) return fraction;
        is_decided = true;
    }
    bool are_finite = true;
    CF_EACH(i) are_finite &= is_finite(rate[i]);
    // A rate such as x * y / (x + y) is undefined where both have fallen to 0, and not where they were computed.
    CF_ALL(i) {
        last[i] = are_finite ? last[i] : computed[i];
        attempt.ending[i] = are_finite ? rate[i] : attempt.ending[i];
    }
    return 1;
}

// Where a denominator changes sign between a step's ends, the rates on its two sides show whether it
// is a pole: their difference then grows as the sides come closer. That of `v / (1 - exp(-v))` does not.
CF_INLINE double check_poles(const Job& job, Attempt& attempt, const Tolerances& absolute) {
    const Point& first = attempt.step.first;
    Point& last = attempt.last;
    const u32 final_signs = signs_apart(last, attempt.time_at(1));
    u32 signs = signs_apart(first, attempt.step.start);
    if (signs == final_signs) return 1;

    double *end = attempt.k[3], *wide = attempt.k[4], *narrow = attempt.k[5], *rate = attempt.k[6];
    double relative_change = 1e-14;
    CF_EACH(i) {
        end[i] = last[i];
        relative_change = max(relative_change, abs(end[i] - first[i]) / greatest(abs(first[i]), abs(end[i])));
    }
    const auto move_to = [&](double f) CF_LAMBDA { CF_ALL(i) last[i] = fused(f, end[i] - first[i], first[i]); };
    // Any closer to a removable singularity, rounding errors would look like a pole.
    const double distance = greatest(0x1p-20, 1e-9 / relative_change);
    constexpr u32 MOST_CROSSINGS = 8, HALVINGS = 50;
    constexpr double WIDER = 8;
    double fraction = 1, before = 0;
    for (u32 crossing = 0; crossing < MOST_CROSSINGS && signs != final_signs && fraction == 1; ++crossing) {
        double after = 1;
        u32 signs_after = final_signs;
        CF_ROLLED for (u32 halving = 0; halving < HALVINGS; ++halving) {
            const double middle = (before + after) / 2;
            move_to(middle);
            const u32 found = signs_apart(last, attempt.time_at(middle));
            (found == signs ? before : after) = middle;
            if (found != signs) signs_after = found;
        }
        // The sides are unequally far, or the two sides of a double pole would cancel.
        CF_ROLLED for (u32 side = 0; side < 4; ++side) {
            const double f = after + distance * (side % 2 ? 2 : -1) * (side < 2 ? WIDER : 1);
            move_to(f);
            rates_apart(attempt, f, rate);
            CF_ALL(i) {
                narrow[i] = side % 2 ? abs(rate[i] - narrow[i]) : rate[i];
                wide[i] = side == 1 ? narrow[i] : wide[i];
            }
        }
        CF_EACH(i) {
            // Rounding errors grow towards a removable singularity too. But they are small, and seldom grow
            // just as a single or a double pole's values do.
            const double tolerance = attempt.tolerance(i, greatest(job.rtol, 1e-6), absolute), ratio = narrow[i] / wide[i];
            const bool is_large = i >= DIFFERENTIAL || narrow[i] * attempt.step.width > tolerance;
            const bool fits_a_pole = abs(ratio / WIDER - 1) < 0.1 || abs(ratio / (WIDER * WIDER) - 1) < 0.2;
            if (is_large ? ratio > 2 : fits_a_pole && narrow[i] > 1e-5 * abs(rate[i])) fraction = short_of(before);
        }
        // The solution cannot cross either where it comes to a halt, so that its rates there carry it over neither way.
        constexpr double SLOWEST_CROSSING = 1.0 / 256, ROUNDING = 1e-13;
        move_to(after);
        rates_apart(attempt, after, rate);
        bool halts = relative_change > ROUNDING;
        CF_ROLLED for (u32 way = 0; way < 2; ++way) {
            const double f = after - distance, reach = (way ? -distance : distance) / SLOWEST_CROSSING;
            move_to(f);
            CF_EACH(i) {
                last[i] += reach * (i < DIFFERENTIAL ? rate[i] * attempt.step.width : end[i] - first[i]);
                halts &= is_finite(last[i]);
            }
            halts &= signs_apart(last, attempt.time_at(f + reach)) == signs;
        }
        if (halts) fraction = short_of(before);
        before = after;
        signs = signs_after;
    }
    CF_ALL(i) last[i] = end[i];
    return fraction;
}

// The root may change only in a very short step, as it does where two roots cross.
CF_INLINE double check_root(const Job& job, Attempt& attempt, u32& root) {
    const u32 found = attempt.matrix.factorise_algebraic(attempt.last, attempt.time_at(1));
    if (found != root && attempt.step.width > end_time(job) * 0x1p-40) return 0.5;
    root = found;
    return 1;
}

static CF_COLD double check_crossings(const Job& job, Attempt& attempt, Tolerances& absolute, DomainRecord& record, bool turned_negative) {
    double fraction = turned_negative ? check_zeros(job, attempt, absolute, record) : 1;
    if constexpr (model::POLES) fraction = fraction == 1 ? check_poles(job, attempt, absolute) : fraction;
    if constexpr (model::ALGEBRAIC > 0) fraction = fraction == 1 ? check_root(job, attempt, record.root) : fraction;
    return fraction;
}

// Makes the checks that the signs at the step's ends call for. Most steps call for none.
CF_INLINE double check_domain(const Job& job, Attempt& attempt, Tolerances& absolute, DomainRecord& record) {
    const Point &first = attempt.step.first, &last = attempt.last;
    u64 any_negative = 0;
    CF_EACH(i) any_negative |= bits_of(first[i]) | bits_of(last[i]);
    for (u32 slot = N; slot != SLOTS && model::POLES; ++slot) any_negative |= bits_of(first[slot]);
    bool turned_negative = false, changed_denominator = false;
    if (any_negative >> 63) {
        const u64 are_signed = record.are_signed;
        CF_EACH(i) turned_negative |= i < DIFFERENTIAL && last[i] < 0 && first[i] >= 0 && !(i < 64 && are_signed >> i % 64 & 1);
    }
    if (model::POLES && (!model::POLES_NEED_NEGATIVE_SLOT || any_negative >> 63)) {
        changed_denominator = model::denominator_signs(first, attempt.step.start) != model::denominator_signs(last, attempt.time_at(1));
    }
    if (!turned_negative && !changed_denominator && model::ALGEBRAIC == 0) return 1;
    if constexpr (!CF_IN_REGISTERS || model::SLOW < SLOTS) return check_crossings(job, attempt, absolute, record, turned_negative);

    // Copies, so that the attempt and the tolerances need not leave their registers.
    Attempt copy;
    Tolerances tolerances = absolute;
    copy.step.start = attempt.step.start;
    copy.step.width = attempt.step.width;
    copy.step.first = first;
    copy.last = last;
    copy.unlocked = attempt.unlocked;
    CF_EACH(i) copy.ending[i] = attempt.ending[i];
    const double fraction = check_crossings(job, copy, tolerances, record, turned_negative);
    absolute = tolerances;
    CF_EACH(i) {
        attempt.last[i] = copy.last[i];
        attempt.ending[i] = copy.ending[i];
    }
    return fraction;
}

}  // namespace cf
