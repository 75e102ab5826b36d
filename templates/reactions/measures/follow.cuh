// Follows the measured formulas through any span of time in which the state moves continuously.
//
// The span is cut into pieces, in each of which no gap changes its sign and a quartic fits every formula. A `Path` gives
// the state: `path.at(time, nudge)`, in which `nudge` is a relative change of the state variables.
#pragma once
#include "measures/fit.cuh"

namespace cf::measures {

template <class Path> struct Follower {
    enum class Quality {
        Smooth,
        Rough,    // the formula jumps within a piece that cannot be split, or is nowhere finite
        TooLong,
    };

    const Job& job;
    Totals& totals;
    const Path& path;
    double shortest, coarsest;  // a piece this short is not split, and the most to which that length is raised
    double sizes[CURVES + 1];   // of each formula in the first piece that was tried, or -1
    // The present piece. `last` is its last time, and the next piece begins at `to`, just after that.
    double from, last, to;
    bool leaves_zero, is_smooth;  // whether a gap stops being 0 at `to`, and whether every gap is smooth

    CF_COLD double value(u32 which, double time, double nudge) const {
        return curve(which, path.at(time, nudge), time * (1 + nudge / 64), totals.values);
    }

    CF_INLINE double time_at(double fraction) const { return least(fused(fraction, last - from, from), last); }

    // How much of a formula may be rounding, as in the difference of two large numbers.
    CF_INLINE double noise(u32 which, const Sampled<double>& fit) const {
        constexpr double NUDGE = 0x1p-40;
        return least(abs(value(which, from, NUDGE) - fit.start), abs(value(which, last, NUDGE) - fit.end));
    }

    CF_COLD Quality fit_over_piece(u32 which, Sampled<double>& fit) {
        const auto value_at = [&](double f) CF_LAMBDA { return value(which, f == 1 ? last : time_at(f), 0); };
        const auto is_finite = [](double x) { return abs(x) < infinity(); };
        fit.sample(value_at);
        const double error = TRACKS[which].course == Course::Linear ? 0 * fit.mean() : fit.error(value_at);
        if (sizes[which] < 0) sizes[which] = is_finite(error) ? fit.size() : 0;
        if (is_finite(error)) {
            const double allowed = tolerance(job, totals, TRACKS[which], greatest(sizes[which], fit.size()));
            if (error <= allowed || error <= noise(which, fit)) return Quality::Smooth;
        }
        const bool is_anywhere_finite = is_finite(fit.start) || is_finite(fit.middle) || is_finite(fit.end);
        if (!is_anywhere_finite) return Quality::Rough;
        if (to - from > shortest) return Quality::TooLong;
        // Rounding can make a formula such as `ln(x)` flicker between finite and not, for many of the shortest pieces.
        if (!is_finite(error)) shortest = greatest(shortest, least(2 * shortest, coarsest));
        return Quality::Rough;
    }

    CF_INLINE bool is_on_its_side(u32 gap, double value) const {
        const double side = totals[TRACKS[gap].level];
        return side == side ? sign_of(value) == side : value != value;
    }

    // Ends the piece where the gap leaves its side, which it is on at `lo` and not at `hi`. This is regula falsi with the
    // Illinois rule. Its guesses keep a growing margin from both ends, so that the two meet in neighbouring times.
    CF_INLINE void locate(u32 gap, double lo, double at_lo, double hi, double at_hi) {
        constexpr u32 MAX_SECANTS = 24;
        constexpr double RESOLUTION = 0x1p-60, MARGIN_GROWTH = 8;
        const double finest = RESOLUTION * (hi - lo);
        double margin = 0;
        bool moved_lo = false;
        for (u32 guesses = 0;; ++guesses) {
            const double unit = greatest(just_after(hi) - hi, finest);
            if (!(hi - lo > unit)) break;
            margin = greatest(margin, unit);
            double guess = fused(hi - lo, at_lo / (at_lo - at_hi), lo);
            if (guess != guess || hi - lo <= 2 * margin || guesses >= MAX_SECANTS) {
                guess = lo + (hi - lo) / 2;
            } else if (guess < lo + margin || guess > hi - margin) {
                guess = guess < lo + margin ? lo + margin : hi - margin;
                margin *= MARGIN_GROWTH;
            }
            const double found = value(gap, guess, 0);
            const bool moves_lo = is_on_its_side(gap, found);
            const double kept = guesses > 0 && moves_lo == moved_lo ? 0.5 : 1;
            if (moves_lo) lo = guess, at_lo = found, at_hi *= kept;
            else hi = guess, at_hi = found, at_lo *= kept;
            moved_lo = moves_lo;
        }
        last = lo;
        to = hi;
        leaves_zero = totals[TRACKS[gap].level] == 0;
    }

    // Shortens the piece to where the gap first changes its sign. Returns false if the piece is too long to tell.
    CF_INLINE bool cut_at_crossing(u32 gap) {
        if (TRACKS[gap].first != UNUSED && totals[TRACKS[gap].first] >= 0) return true;
        Sampled<double> fit{};
        const Quality quality = fit_over_piece(gap, fit);
        if (quality == Quality::TooLong) return false;
        is_smooth &= quality == Quality::Smooth;
        const bool may_turn = quality == Quality::Smooth && !fit.stays_on(totals[TRACKS[gap].level]) && !fit.is_zero();
        const TurningPoints turns = may_turn ? turning_points(fit) : TurningPoints{};
        double lo = from, at_lo = fit.start;
        for (u32 i = 0; i <= turns.count; ++i) {
            const double hi = i < turns.count ? time_at(turns.at[i]) : last;
            const double at_hi = i < turns.count ? value(gap, hi, 0) : fit.end;
            if (!is_on_its_side(gap, at_hi)) return locate(gap, lo, at_lo, hi, at_hi), true;
            lo = hi;
            at_lo = at_hi;
        }
        return true;
    }

    CF_INLINE void add_curve(u32 which, const Sampled<double>& fit, Quality quality) {
        const Track track = TRACKS[which];
        const bool is_fitted = quality == Quality::Smooth;
        if (track.auc != UNUSED) totals[track.auc] = fused(to - from, is_fitted ? fit.mean() : fit.middle, totals[track.auc]);
        if (is_fitted && ((track.max != UNUSED && fit.may_pass<1>(totals[track.max])) ||
                          (track.min != UNUSED && fit.may_pass<-1>(totals[track.min])))) {
            const TurningPoints turns = turning_points(fit);
            for (u32 i = 0; i != turns.count; ++i) {
                note_extremes(totals, track, value(which, time_at(turns.at[i]), 0), time_at(turns.at[i]));
            }
        }
        note_extremes(totals, track, fit.end, to);
    }

    // Adds the piece to the totals, perhaps after shortening it. Returns false, and adds nothing, if it must be split.
    CF_INLINE bool add_piece() {
        last = just_before(to);
        leaves_zero = false;
        is_smooth = true;
        for (u32 gap = 0; gap != GAPS; ++gap) {
            if (!cut_at_crossing(gap)) return false;
        }
        Sampled<double> fits[CURVES - GAPS + 1] = {};
        Quality qualities[CURVES - GAPS + 1] = {};
        for (u32 i = 0; i != CURVES - GAPS; ++i) {
            if ((qualities[i] = fit_over_piece(GAPS + i, fits[i])) == Quality::TooLong) return false;
        }
        for (u32 i = 0; i != CURVES - GAPS; ++i) add_curve(GAPS + i, fits[i], qualities[i]);
        add_flat_areas(totals, to - from);
        return true;
    }

    CF_INLINE void follow(double until) {
        constexpr u32 MAX_PIECES = 1 << 18;
        for (double& size : sizes) size = -1;
        double width = until - from;
        for (u32 pieces = 0;;) {
            const auto x = path.at(from, 0);
            if (is_smooth) pass_zeros(totals, x, from);
            // A strict inequality is reported from the time at which its sides are still equal.
            depart(totals, x, from, leaves_zero ? last : from);
            if (has_ended(totals) || !(from < until)) return;
            for (;; width = (to - from) / 2) {
                if (++pieces == MAX_PIECES) return void(totals[ENDED_AT] = UNRESOLVED);
                width = least(width, longest_fit(job));
                to = least(least(greatest(from + width, just_after(from)), totals[BEGINS_AT]), until);
                if (add_piece()) break;
            }
            if (to == until) return;
            from = to;
            width *= 2;
        }
    }
};

template <class Path> CF_COLD void follow_curves(const Job& job, Totals& totals, Path path, double from, double until) {
    constexpr double SHORTEST_PIECE = 0x1p-44, COARSEST_PIECE = 0x1p-22;  // as fractions of the span
    constexpr double TIME_ROUNDING = 0x1p-49;                              // as a fraction of the time
    const double shortest = greatest(SHORTEST_PIECE * (until - from), TIME_ROUNDING * until);
    Follower<Path>{job, totals, path, shortest, COARSEST_PIECE * (until - from), {}, from, from, from, false, true}.follow(until);
}

// Adds the times from `from` to just before `until` to the totals, or only to where the run ends.
template <class Path> CF_INLINE void follow(const Job& job, Totals& totals, Path path, double from, double until) {
    if constexpr (CURVES > 0) {
        // Passing a copy to a function that is not inlined lets `totals` stay in registers.
        Totals copy = totals;
        follow_curves(job, copy, path, from, until);
        totals = copy;
    } else if constexpr (FORMULAS > 0) {
        if (until > totals[BEGINS_AT]) {
            from = greatest(from, totals[BEGINS_AT]);
            depart(totals, path.at(from, 0), from, from);
        }
        add_flat_areas(totals, until - from);
    }
}

}  // namespace cf::measures
