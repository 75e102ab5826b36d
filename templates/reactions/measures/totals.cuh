// A run's totals: what its measures have gathered so far. This header takes in single instants, and writes the measures.
#pragma once
#include "network/job.cuh"

namespace cf::measures {

using namespace model::measures;

// Two more places in the totals. BEGINS_AT is the time from which the measures count, and infinity once that has come.
// ENDED_AT is infinity until the condition of `stop-when` holds, and then that time.
constexpr u32 BEGINS_AT = TOTALS, ENDED_AT = TOTALS + 1, PLACES = TOTALS + 2;
constexpr double UNRESOLVED = -1;  // as ENDED_AT: a formula changes too often to be followed

template <class Real> struct TotalsOf {
    Real values[PLACES];
    CF_INLINE Real& operator[](u32 place) { return values[place]; }
    CF_INLINE Real operator[](u32 place) const { return values[place]; }
};
using Totals = TotalsOf<double>;

CF_INLINE bool has_ended(const Totals& totals) { return (STOP != UNUSED || CURVES > 0) && totals[ENDED_AT] < infinity(); }

// Calls body(which, track) for the tracks from FIRST to before END. Both are constants, so totals can stay in registers.
template <u32 FIRST, u32 END, class Body> CF_INLINE void for_tracks(Body body) {
    unroll<FIRST, END>([&](auto index) CF_LAMBDA {
        constexpr Track track = TRACKS[decltype(index)::value];
        body(index, track);
    });
}

// These join conditions without a branch, for one run or for all lanes.
template <class First, class... Rest> CF_INLINE First all_of(First first, Rest... rest) { return (first & ... & rest); }
template <class First, class... Rest> CF_INLINE First any_of(First first, Rest... rest) { return (first | ... | rest); }

// -1, 0, 1 or NaN.
CF_INLINE double sign_of(double gap) { return gap > 0 ? 1 : gap < 0 ? -1 : gap + 0.0; }

// An extreme that has become NaN stays so. SIGN is 1 for a maximum, and -1 for a minimum.
template <int SIGN, class Places, class Real>
CF_INLINE void note_extreme(Places& totals, u32 extreme, u32 when, Real value, Real time) {
    if (extreme == UNUSED) return;
    const auto is_new = any_of(SIGN > 0 ? value > totals[extreme] : value < totals[extreme], value != value);
    totals[extreme] = is_new ? value : totals[extreme];
    if (when != UNUSED) totals[when] = is_new ? (value == value ? time : value) : totals[when];
}

template <class Places, class Real> CF_INLINE void note_extremes(Places& totals, const Track& track, Real value, Real time) {
    note_extreme<1>(totals, track.max, track.argmax, value, time);
    note_extreme<-1>(totals, track.min, track.argmin, value, time);
}

template <class Places> CF_INLINE void note_level(Places& totals, const Track& track, double value, double when) {
    note_extremes(totals, track, value, when);
    if (track.first != UNUSED) totals[track.first] = any_of(totals[track.first] >= 0, value == 0) ? totals[track.first] : when;
}

// Takes in the flat formulas, which all conditions are, at `time`. `when` is the time that measures report for it.
template <class X> CF_INLINE void note_levels(Totals& totals, const X& x, double time, double when) {
    for_tracks<CURVES, FORMULAS>([&](auto which, const Track& track) CF_LAMBDA {
        const double value = level(which.value, x, time, totals.values);
        if (track.level != UNUSED) totals[track.level] = value;
        note_level(totals, track, value, when);
        if (which.value == STOP && value != 0) totals[ENDED_AT] = least(totals[ENDED_AT], time);
    });
}

template <class X> CF_INLINE void note_curves(Totals& totals, const X& x, double time, double when) {
    for_tracks<GAPS, CURVES>([&](auto which, const Track& track) CF_LAMBDA {
        note_extremes(totals, track, curve(which.value, x, time, totals.values), when);
    });
}

// Takes in the state at one instant, which may have jumped since the last.
template <class X> CF_INLINE void observe(Totals& totals, const X& x, double time, double when) {
    for_tracks<0, GAPS>([&](auto which, const Track& gap) CF_LAMBDA {
        totals[gap.level] = sign_of(curve(which.value, x, time, totals.values));
    });
    note_curves(totals, x, time, when);
    note_levels(totals, x, time, when);
}

// Comes before `observe` if the state has moved continuously. A gap that has gone from one side to the other has then
// been 0 in between, so an equality holds even if no floating-point time meets it.
template <class X> CF_INLINE void pass_zeros(Totals& totals, const X& x, double time) {
    bool has_crossed[GAPS + 1] = {}, any_has_crossed = false;
    for_tracks<0, GAPS>([&](auto which, const Track& gap) CF_LAMBDA {
        has_crossed[which.value] = totals[gap.level] * curve(which.value, x, time, totals.values) < 0;
        any_has_crossed |= has_crossed[which.value];
    });
    if (!any_has_crossed) return;
    for_tracks<0, GAPS>([&](auto which, const Track& gap) CF_LAMBDA {
        if (has_crossed[which.value]) totals[gap.level] = 0;
    });
    note_levels(totals, x, time, time);
}

CF_INLINE void clear(Totals& totals, double time) {
    const auto set = [&](u32 place, double value) CF_LAMBDA {
        if (place != UNUSED) totals[place] = value;
    };
    for_tracks<GAPS, FORMULAS>([&](auto, const Track& track) CF_LAMBDA {
        set(track.max, -infinity());
        set(track.min, infinity());
        set(track.argmax, time);
        set(track.argmin, time);
        set(track.auc, 0);
        set(track.first, not_a_number());
    });
}

CF_INLINE void start(const Job& job, Totals& totals) {
    totals = {};
    clear(totals, 0);
    totals[BEGINS_AT] = job.measures_start;
    totals[ENDED_AT] = infinity();
}

// `observe` for the state from which the run goes on, after any events at that time. The measures may begin there.
template <class X> CF_INLINE void depart(Totals& totals, const X& x, double time, double when) {
    if (time >= totals[BEGINS_AT]) {
        clear(totals, when = time);
        totals[BEGINS_AT] = infinity();
    }
    observe(totals, x, time, when);
}

template <class Real> CF_INLINE void add_flat_areas(TotalsOf<Real>& totals, Real duration) {
    for_tracks<CURVES, FORMULAS>([&](auto, const Track& track) CF_LAMBDA {
        if (track.auc != UNUSED) totals[track.auc] = fused(totals[track.level], duration, totals[track.auc]);
    });
}

// Writes the one row of a run that ends in the state `x`.
template <class X> CF_COLD void write(const Job& job, u32 record, RunId id, Totals totals, const X& x, double time) {
    if (!has_ended(totals)) {
        pass_zeros(totals, x, time);
        depart(totals, x, time, time);
    }
    const bool has_begun = totals[BEGINS_AT] == infinity();
    for (u32 place = 0; place != TOTALS && !has_begun; ++place) totals[place] = not_a_number();
    const RowWriter writer = row_of(job, record, id, 0);
    for (u32 i = 0; i != job.column_count; ++i) writer.put(i, job.columns[i], result(i, x, time, totals.values));
}

}  // namespace cf::measures
