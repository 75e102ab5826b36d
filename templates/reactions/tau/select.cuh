// Chooses the length of a leap, after Cao, Gillespie and Petzold (2006).
//
// Each count has a reach: how far it may move before a propensity changes by the part `epsilon`.
// A channel is critical, and fires one at a time, if one firing would pass a reach or a few would
// use up a reactant. The others are leapt over, for as long as they keep within every reach.
#pragma once
#include "ssa/events.cuh"

namespace cf {

using Notes = decltype(Run::leaps)::Notes;

// Firings that would use up a reactant of a critical channel.
constexpr double CRITICAL_FIRINGS = 10;
// The part of a gap that the mean and the deviation of a leap may each close. So leaps shorten
// as a trigger comes near, and the firing that sets it off is an exact one.
constexpr double GAP_PART = 0.125;

// Calls body(slot, delta) for each count that a channel changes.
template <class Body> CF_INLINE void for_changes(u32 channel, Body body) {
    const auto& changes = model::REACTIONS[channel].changes;
    for (u32 i = 0; i < WIDTH && changes[i].slot != ONE; ++i) body(changes[i].slot, double(changes[i].delta));
}

// The slot of a channel's bound, or 0 if its propensity does not depend on time.
CF_INLINE u32 bound_of(u32 channel) {
    const u32 slot = model::REACTIONS[channel].propensity.factors[ORDER - 1];
    return model::FIRST_BOUND < SLOTS && slot >= model::FIRST_BOUND ? slot : ONE;
}

template <class X> CF_INLINE double propensity(u32 channel, X x, double time) {
    const u32 slot = bound_of(channel);
    return slot != ONE ? model::timed_rate(slot, x, time) : add_term(0, model::REACTIONS[channel].propensity, x);
}

template <class X> CF_COLD Range sensitive_over(u32 which, X x, Range times) { return model::sensitive(which, x, times); }

// A rate that depends on time is judged by its bound, as it may be 0 just now.
template <class X> CF_COLD double probe(u32 which, X x, double time, Range window) {
    if constexpr (model::FIRST_BOUND < SLOTS) {
        if (model::PROBES[which].flags == (RATE | TIMED)) return sensitive_over(which, x, window).hi;
    }
    return model::sensitive(which, x, time);
}

// Mass action gives a reach by its order. Other formulas are tried at both ends of the reach,
// which shrinks until they change little enough.
template <class X> CF_INLINE void find_reaches(Notes& notes, double epsilon, const Cursor& cursor, X x) {
    for (u32 slot = 1; slot <= model::COUNTS; ++slot) {
        notes.reach[slot] = model::ORDERS[slot] ? epsilon * x[slot] / model::ORDERS[slot] : infinity();
    }
    for (u32 which = 0; which != model::FORMULAS; ++which) {
        const Probe formula = model::PROBES[which];
        const double now = probe(which, x, cursor.time, cursor.window);
        // A formula of the first order in each count passes at once.
        const double allowed = (formula.flags & GAP ? GAP_PART : 1.125 * epsilon) * abs(now) / formula.count;
        for (u32 i = 0; i < formula.count; ++i) {
            const u32 slot = model::PROBED[formula.first + i];
            const real count = x[slot];
            double& reach = notes.reach[slot];
            for (;;) {
                double change = 0;
                for (double sign = -1; sign <= 1; sign += 2) {
                    x[slot] = real(count + sign * reach);
                    const double moved = probe(which, x, cursor.time, cursor.window);
                    if (moved != now) change = greatest(abs(moved - now), change);
                    if (change != change) change = infinity();
                }
                if (change <= allowed) break;
                reach *= max(0.875 * allowed / change, 0.25);
                if (reach < 1) {
                    reach = 0;
                    break;
                }
            }
            x[slot] = count;
        }
    }
}

struct Choice {
    double length;    // may be infinite
    double leapt;     // the total propensity of the channels that are not critical
    double critical;  // that of the others, at most, while the state stays as it is
    u32 active;       // channels that need a Poisson draw
};

// False if a propensity is faulty.
template <class X> CF_INLINE bool choose_leap(Notes& notes, double epsilon, const Cursor& cursor, X x, Choice& choice) {
    find_reaches(notes, epsilon, cursor, x);
    for (u32 slot = 1; slot <= model::COUNTS; ++slot) notes.drift[slot] = notes.flux[slot] = notes.noise[slot] = 0;
    choice = {infinity(), 0, 0, 0};
    for (u32 j = 0; j < CHANNELS; ++j) {
        const double rate = notes.rate[j] = propensity(j, x, cursor.time);
        if (!(rate >= 0)) return false;
        bool critical = false;
        double most = rate;
        if (const u32 slot = bound_of(j); slot != ONE) {
            const Range range = model::timed_rate(slot, x, cursor.window);
            critical = !is_steady(range, epsilon);
            most = range.hi;
        }
        for_changes(j, [&](u32 slot, double delta) CF_LAMBDA {
            critical |= abs(delta) > notes.reach[slot] || x[slot] < -delta * CRITICAL_FIRINGS;
        });
        notes.critical[j] = critical;
        if (critical) choice.critical += most;
        if (critical || rate == 0) continue;
        choice.leapt += rate;
        ++choice.active;
        for_changes(j, [&](u32 slot, double delta) CF_LAMBDA {
            notes.drift[slot] += delta * rate;
            notes.flux[slot] += abs(delta) * rate;
            notes.noise[slot] += delta * delta * rate;
        });
    }
    // In a balance the net change is small, but a leap that outlasts the time in which a count
    // relaxes would blow up its variance. The bound on the flux keeps to sqrt(epsilon) of that time.
    const double turnover = sqrt(epsilon) / 2;
    double pace = 0x1p-50 * choice.leapt;
    for (u32 slot = 1; slot <= model::COUNTS; ++slot) {
        if (notes.flux[slot] == 0) continue;
        const double per_reach = 1 / notes.reach[slot];
        const double moves = greatest(abs(notes.drift[slot]), turnover * notes.flux[slot]);
        pace = greatest(pace, greatest(moves, notes.noise[slot] * per_reach) * per_reach);
    }
    choice.length = 1 / pace;
    return true;
}

// Shortens a leap until time alone closes little of any gap. Gives up, with 0, below `shortest`.
template <class X> CF_INLINE double heed_timed_gaps(double time, double length, double shortest, X x) {
    for (u32 which = 0; which != model::FORMULAS; ++which) {
        if (model::PROBES[which].flags != (GAP | TIMED)) continue;
        const double allowed = GAP_PART * abs(probe(which, x, time, time));
        for (;; length /= 2) {
            const Range gap = sensitive_over(which, x, {time, time + length});
            if (is_point(gap) || gap.hi - gap.lo <= allowed) break;
            if (length < shortest) return 0;
        }
    }
    return length;
}

}  // namespace cf
