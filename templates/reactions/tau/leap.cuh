// Tau-leaping. A run takes exact steps, and every so many draws it stops to see if leaps would pay.
// It then leaps for as long as they do. So it shares the layouts, rows and events of the exact method.
//
// A leap has two halves, and the second makes up for how the propensities changed in the first
// (the weak trapezoidal rule; Hu, Li and Min, 2011). Means and variances are then right to second
// order. A leap ends early where a critical channel may fire, which is decided by thinning.
#pragma once
#include "common/poisson.cuh"
#include "tau/select.cuh"

namespace cf {

// Few, so that launches stay short.
constexpr u32 LEAPS_AT_ONCE = greatest(1u, least(16u, 128 / CHANNELS));

enum class Leap : u32 {
    Declined,  // nothing has changed, and exact steps follow
    Taken,
    Alert,     // the run must be prepared again: a trigger may have changed, or there is a fault
};

struct LeapStream {
    const Key& key;
    u32 run;
    u64 position;

    CF_INLINE RandomBits operator()() { return philox(key, run, LEAP_STREAM, position++); }
};

template <class X> CF_INLINE bool set_counts(X x, const double* counts, Range window) {
    for (u32 slot = 1; slot <= model::COUNTS; ++slot) x[slot] = real(counts[slot]);
    return refresh_state(x, window);
}

// Fires the channels that are not critical over `length`. One that would leave a count below 0
// is undone whole; the choice of length makes that too rare to bias the result.
template <class X>
CF_INLINE Leap fire_many(Notes& notes, const Cursor& cursor, X x, double length, LeapStream& stream, double& firings) {
    for (u32 slot = 1; slot <= model::COUNTS; ++slot) notes.before[slot] = notes.after[slot] = x[slot];
    bool sound = true, alert = false;
    for (u32 half = 0; half < 2 && sound; ++half) {
        for (u32 j = 0; j < CHANNELS && sound; ++j) {
            if (notes.critical[j]) continue;
            const double now = half ? propensity(j, x, cursor.time + length / 2) : notes.rate[j];
            const double mean = (2 * now - notes.rate[j]) * (length / 2);
            sound = now >= 0 && mean < 0x1p52;
            if (!sound || mean <= 0) continue;
            const double count = poisson(mean, stream);
            firings += count;
            for_changes(j, [&](u32 slot, double delta) CF_LAMBDA { notes.after[slot] += count * delta; });
        }
        for (u32 slot = 1; slot <= model::COUNTS; ++slot) {
            sound &= notes.after[slot] >= 0;
            // Too large a count is a fault, which is reported from here.
            if (sound && notes.after[slot] >= COUNT_LIMIT) return set_counts(x, notes.after, cursor.window), Leap::Alert;
        }
        alert |= set_counts(x, sound ? notes.after : notes.before, cursor.window);
    }
    return !sound ? Leap::Declined : alert ? Leap::Alert : Leap::Taken;
}

// Picks a critical channel by its present share of `bound`, or else NONE.
template <class X> CF_INLINE u32 choose_critical(Notes& notes, X x, double time, double bound, double pick) {
    double total = 0;
    for (u32 j = 0; j < CHANNELS; ++j) {
        if (notes.critical[j]) total += notes.rate[j] = max(propensity(j, x, time), 0.0);
    }
    double rest = pick * greatest(bound, total);
    for (u32 j = 0; j < CHANNELS; ++j) {
        if (notes.critical[j] && (rest -= notes.rate[j]) < 0) return j;
    }
    return NONE;
}

template <class X> CF_INLINE Leap leap(const Job& job, Run& run, Notes& notes, Cursor& cursor, X x, LeapStream& stream) {
    Choice choice;
    if (!choose_leap(notes, job.epsilon, cursor, x, choice)) return Leap::Alert;
    // Propensities move by about epsilon in a leap, so they all but never pass this.
    const double bound = choice.critical * (1 + 8 * job.epsilon);
    // A leap costs about as much as this many exact steps.
    const double shortest = (16 + 4 * choice.active) / choice.leapt;
    if (!(choice.length > shortest && bound * shortest < 1)) return Leap::Declined;
    const double room = cursor.stop - cursor.time;
    const double longest = heed_timed_gaps(cursor.time, least(choice.length, room), shortest, x);
    double until = longest == room ? cursor.stop : least(cursor.time + longest, cursor.stop);
    if (until == cursor.time) return Leap::Declined;

    const RandomBits bits = bound > 0 ? stream() : RandomBits{};
    const double candidate = bound > 0 ? cursor.time + exponential<double>(bits.first) / bound : infinity();
    const bool interrupted = candidate < until;
    if (interrupted) until = candidate;

    double firings = 0;
    Leap outcome = fire_many(notes, cursor, x, until - cursor.time, stream, firings);
    if (outcome == Leap::Declined) return outcome;
    cursor.time = until;
    ++run.leaps.taken;
    if ((run.leaps.firings += u64(firings)) >> 62) {
        add_firings(job, run.leaps.firings);
        run.leaps.firings = 0;
    }
    if (!interrupted) return outcome;

    const u32 channel = choose_critical(notes, x, until, bound, uniform<double>(bits.second));
    // A wasted draw may mean that the window has grown too wide for the state.
    if (channel == NONE) return model::FIRST_BOUND < SLOTS ? Leap::Alert : outcome;
    ++run.leaps.firings;
    for_changes(channel, [&](u32 slot, double delta) CF_LAMBDA {
        x[slot] += real(delta);
        if (!in_range(magnitude(x[slot]))) outcome = Leap::Alert;
    });
    return refresh_state(x, cursor.window) ? Leap::Alert : outcome;
}

// Deals with Stop::Review, and leaves the run Running, Fired or, at its `stop`, Waited.
template <class X, class Kept> CF_COLD void review(const Job& job, Run& run, Kept& kept, Cursor& cursor, X x) {
    LeapStream stream{job.key, cursor.number, kept.draws};
    Leap outcome = Leap::Taken;
    const auto leap_on = [&](Notes& notes) CF_LAMBDA {
        for (u32 i = 0; i < LEAPS_AT_ONCE && outcome == Leap::Taken && cursor.time < cursor.stop; ++i) {
            outcome = leap(job, run, notes, cursor, x, stream);
        }
    };
    if constexpr (Kept::ON_STACK) {
        Notes notes;
        leap_on(notes);
    } else {
        leap_on(kept.notes);
    }
    kept.draws = stream.position;
    cursor.next = cursor.time;
    cursor.why = outcome == Leap::Alert ? Stop::Fired : cursor.time < cursor.stop ? Stop::Running : Stop::Waited;
    if (outcome == Leap::Declined) {
        ++cursor.draws;
        ++run.unfired;
    }
}

}  // namespace cf
