// Searches a conservation class for all its steady states, by Newton's method from many starting points.
//
// The starts take turns at four tactics. They are the same for all sets but for their scale, and do not follow the seed.
#pragma once
#include "ode/steady/rows.cuh"
#include "ode/steady/settle.cuh"

namespace cf::steady {

enum class Tactic : u32 {
    Relax,    // implicit Euler steps of growing length, which lead to a stable state
    Plain,    // Newton's method
    Deflate,  // Newton's method, repelled by the known states (Farrell, Birkisson and Funke, 2015)
    Between,  // the same, from a point between two known states or beside one
};
constexpr u32 TACTICS = 4;

struct Found {
    State x;
    double residual, stable;
};

struct Search {
    Found states[MAX_STEADY_STATES];
    u32 count;
    u32 starts, starts_at_last_find;
    Vector typical;  // each variable's size
    bool is_full;

    // Takes over from the run that `settling` has followed, whose slots are `x`.
    CF_COLD void begin(const Job& job, Settling& settling, const State& x, bool is_at_rest) {
        Newton& newton = settling.newton;
        count = starts = starts_at_last_find = 0;
        is_full = false;
        if (is_at_rest) add(newton, settling.stability.stable);
        const FaultKind kind = settling.diagnosis.kind;
        const bool has_grown = !is_at_rest && kind != FaultKind::Oscillates && kind != FaultKind::DiedOut;
        double largest = 0;
        for (u32 i = 0; i != N; ++i) {
            typical[i] = has_grown ? abs(newton.anchor[i]) : settling.legs.extent.peak[i];
            largest = greatest(largest, typical[i] / model::ATOL_SCALES[i]);
        }
        for (u32 i = 0; i != N; ++i) {
            if (typical[i] == 0) typical[i] = (largest > 0 ? largest : 1) * model::ATOL_SCALES[i];
            settling.legs.extent.peak[i] = typical[i];
            newton.abs_tol[i] = AbsoluteTolerances::for_size(job, least(typical[i], model::ATOL_SCALES[i]));
        }
        newton.rtol = job.rtol;
        newton.x = x;
        for (u32 which = 0; which != model::STATE_SWITCHES; ++which) newton.x[model::FIRST_LAYER + which] = 0;
        find_further_laws(newton, settling.legs.extent);
    }

    // Where the flow points inward all around, there is one more stable state than there are saddles between them. Any
    // other count is a reason to go on for longer.
    CF_INLINE bool is_done(const Extent& extent) const {
        constexpr u32 MIN_STARTS = 96, STARTS_PER_FRUITFUL_START = 3, FACTOR_IN_DOUBT = 4;
        u32 stable = 0, unstable_inside = 0;
        for (u32 k = 0; k != count; ++k) {
            bool is_inside = true;
            for (u32 i = 0; i != N; ++i) is_inside &= extent.may_be_negative(i) || states[k].x[i] != 0 || is_always_zero(i);
            stable += states[k].stable == 1;
            unstable_inside += states[k].stable != 1 && is_inside;
        }
        const bool is_in_doubt = count == 0 || (count > 1 && unstable_inside + 1 != stable);
        const u32 enough = greatest(MIN_STARTS, STARTS_PER_FRUITFUL_START * starts_at_last_find);
        return is_full || starts >= enough * (is_in_doubt ? FACTOR_IN_DOUBT : 1);
    }

    // Tries one more start.
    CF_COLD void take_turn(Newton& newton, const Extent& extent) {
        const Tactic tactic = Tactic(starts % TACTICS);
        Draws draws{++starts};
        if (tactic == Tactic::Between && count > 0) start_between(newton.x, draws);
        else start_anywhere(newton.x, extent, draws);
        fit_to_laws(newton);
        if (tactic == Tactic::Relax && !relax(newton, extent)) return;
        if (!approach(newton, extent, tactic >= Tactic::Deflate) || !polish_in_own_regime(newton) || is_known(newton)) return;
        for (u32 i = 0; i != N; ++i) {
            if (newton.x[i] < 0 && !extent.may_be_negative(i)) return;
        }
        // A line of steady states cannot be listed. The run has given the point on it that matters.
        const Stability stability = find_stability(newton, extent);
        if (stability.is_isolated) add(newton, stability.stable);
    }

    // Writes the states in ascending order of their first variable that differs. A residual of -1 marks the row after them.
    CF_INLINE void write(const Job& job, u32 record, const RunId& id) const {
        for (u32 k = 0; k != count; ++k) {
            u32 row = 0;
            for (u32 other = 0; other != count; ++other) row += precedes(other, k);
            write_steady_row(job, record, id, row, states[k].x, states[k].residual, states[k].stable);
        }
        if (count < job.rows) write_steady_row(job, record, id, count, states[0].x, -1, 0);
    }

  private:
    // Numbers between 0 and 1 for one start.
    struct Draws {
        u32 start, position = 0;

        CF_COLD double next() {
            u32 a = start, b = position++, c = 0, d = 0;
            for (u32 round = 0; round != PHILOX_ROUNDS; ++round) philox_round(a, b, c, d, round, ~round);
            return uniform<double>(u64(a) << 32 | b);
        }
        CF_INLINE double decades(double lowest, double highest) { return exp(2.302585 * (lowest + (highest - lowest) * next())); }
    };

    // Two values that differ by less than this fraction belong to one state.
    static constexpr double SAME = 1e-4;

    CF_INLINE void add(const Newton& newton, double stable) {
        is_full = count == MAX_STEADY_STATES;
        if (!is_full) states[count++] = {newton.x, newton.residual(), stable};
        starts_at_last_find = starts;
    }

    CF_INLINE bool is_always_zero(u32 i) const {
        bool is_zero = true;
        for (u32 k = 0; k != count; ++k) is_zero &= states[k].x[i] == 0;
        return is_zero;
    }

    // Values are compared to about seven digits, so that rounding errors do not decide.
    CF_INLINE bool precedes(u32 a, u32 b) const {
        for (u32 i = 0; i != N; ++i) {
            if (float(states[a].x[i]) != float(states[b].x[i])) return states[a].x[i] < states[b].x[i];
        }
        return a < b;
    }

    CF_INLINE bool is_known(const Newton& newton) const {
        constexpr double ABSOLUTE_TOLERANCES = 1000;
        bool is_any = false;
        for (u32 k = 0; k != count; ++k) {
            bool is_same = true;
            for (u32 i = 0; i != N; ++i) {
                is_same &= abs(newton.x[i] - states[k].x[i]) <= SAME * abs(newton.x[i]) + ABSOLUTE_TOLERANCES * newton.abs_tol[i];
            }
            is_any |= is_same;
        }
        return is_any;
    }

    // All variables share a factor, and each has one of its own. The ranges of both vary from start to start.
    CF_INLINE void start_anywhere(State& x, const Extent& extent, Draws& draws) const {
        const double common = draws.next() < 0.5 ? draws.decades(-1, 2) : draws.decades(-3, 6);
        const double spread = 0.5 * draws.decades(0, 0.9);
        const bool is_in_model_units = draws.next() < 0.25;
        for (u32 i = 0; i != N; ++i) {
            x[i] = common * (is_in_model_units ? model::ATOL_SCALES[i] : typical[i]) * draws.decades(-spread, spread);
            if (extent.may_be_negative(i) && draws.next() < 0.3) x[i] = -x[i];
        }
    }

    CF_INLINE void start_between(State& x, Draws& draws) const {
        const u32 first = u32(draws.next() * count), second = (first + 1 + u32(draws.next() * (count - 1))) % count;
        const double fraction = draws.next(), spread = draws.decades(-2, count > 1 ? -1 : 0);
        const bool is_geometric = draws.next() < 0.5;
        for (u32 i = 0; i != N; ++i) {
            const double a = states[first].x[i], b = states[second].x[i];
            x[i] = is_geometric && a > 0 && b > 0 ? a * exp(fraction * ln(b / a)) : a + fraction * (b - a);
            x[i] = (x[i] == 0 ? spread * typical[i] : x[i]) * draws.decades(-spread, spread);
        }
    }

    // Scales the positive terms of each law up and its negative terms down, or the reverse, until it has its total.
    CF_COLD void fit_to_laws(Newton& newton) const {
        constexpr u32 SWEEPS = 8;
        Linearisation& linear = newton.linear;
        for (u32 law = model::ALGEBRAIC; law != FIRST_FOUND_LAW; ++law) linear.load(law);
        for (u32 turn = 0; turn != SWEEPS; ++turn) {
            for (u32 law = model::ALGEBRAIC; law != linear.lasting_laws; ++law) {
                const double* row = linear.laws[law];
                double total = 0, gains = 0, losses = 0;
                for (u32 j = 0; j != N; ++j) {
                    total += row[j] * newton.anchor[j];
                    (row[j] * newton.x[j] > 0 ? gains : losses) += abs(row[j] * newton.x[j]);
                }
                const double root = sqrt(total * total + 4 * gains * losses);
                for (u32 j = 0; j != N; ++j) {
                    if (row[j] * newton.x[j] > 0) newton.x[j] *= (root + total) / (2 * gains);
                    else if (row[j] * newton.x[j] < 0) newton.x[j] *= (root - total) / (2 * losses);
                }
            }
        }
    }

    // A set may conserve more than the model's structure shows, as when a rate constant is 0. Such laws are the null
    // vectors of the Jacobian at an arbitrary state that also hold at others.
    CF_INLINE void find_further_laws(Newton& newton, const Extent& extent) const {
        constexpr u32 MAX_ROUNDS = 4, TRIALS = 8;
        Linearisation& linear = newton.linear;
        for (u32 round = 0; round != MAX_ROUNDS; ++round) {
            Draws draws{0};
            for (u32 trial = 0; trial <= TRIALS; ++trial) {
                for (u32 i = 0; i != N; ++i) newton.x[i] = typical[i] * draws.decades(-0.5 * (trial + 1), 0.5 * trial);
                fit_to_laws(newton);
                set_switches(newton.x, HORIZON, FIRST_STATE_SWITCH);
                if (trial == 0 ? !newton.find_change() : !linear.evaluate(newton.x, HORIZON)) return;
                rates_at(newton.x, HORIZON, newton.rate);
                u32 kept = linear.lasting_laws;
                for (u32 law = kept; law != linear.law_count; ++law) {
                    if (newton.drift(law, newton.rate) != 0) continue;
                    for (u32 j = 0; j != N; ++j) linear.laws[kept][j] = linear.laws[law][j];
                    linear.dependent[kept++] = linear.dependent[law];
                }
                linear.law_count = kept;
                if (kept == linear.lasting_laws) return;
            }
            linear.lasting_laws = linear.law_count;
        }
    }

    // The largest relative change that `newton` proposes. Values below `floor` times the typical ones count as that.
    CF_INLINE double relative_change(const Newton& newton, double floor) const {
        double largest = 0;
        for (u32 i = 0; i != N; ++i) largest = greatest(largest, abs(newton.change[i]) / (abs(newton.x[i]) + floor * typical[i]));
        return largest;
    }

    // Makes `factor` times the proposed change, as far as each variable stays positive and of a like size.
    CF_INLINE void move(Newton& newton, const Extent& extent, double factor) const {
        constexpr double MAX_RATIO = 16;
        for (u32 i = 0; i != N; ++i) {
            const double x = newton.x[i], reach = MAX_RATIO * (abs(x) + typical[i]);
            const double lowest = extent.may_be_negative(i) ? x - reach : x / MAX_RATIO;
            newton.x[i] = least(greatest(x + factor * newton.change[i], lowest), x + reach);
        }
    }

    CF_INLINE static bool find_change_in_own_regime(Newton& newton, double shift) {
        set_switches(newton.x, HORIZON, FIRST_STATE_SWITCH);
        return newton.find_change(shift);
    }

    // Pseudo-transient continuation, whose steps each change the state by about half.
    CF_INLINE bool relax(Newton& newton, const Extent& extent) const {
        constexpr u32 MAX_STEPS = 48;
        constexpr double WANTED_CHANGE = 0.5, FLOOR = 1e-2, AT_REST = 1e-6;
        set_switches(newton.x, HORIZON, FIRST_STATE_SWITCH);
        rates_at(newton.x, HORIZON, newton.change);
        double shift = relative_change(newton, FLOOR) / WANTED_CHANGE;
        for (u32 step = 0; step != MAX_STEPS; ++step) {
            if (!find_change_in_own_regime(newton, shift)) return false;
            const double size = relative_change(newton, FLOOR);
            if (size < AT_REST) break;
            move(newton, extent, 1);
            shift *= least(greatest(size / WANTED_CHANGE, 1.0 / 16), 2.0);
        }
        return true;
    }

    // Newton's method from afar. Returns whether it has come near a state that is not yet known.
    CF_INLINE bool approach(Newton& newton, const Extent& extent, bool deflates) const {
        constexpr u32 MAX_ITERATIONS = 48;
        constexpr double FLOOR = 1e-6, CLOSE = SAME / 4;
        for (u32 iteration = 0; iteration != MAX_ITERATIONS; ++iteration) {
            if (!find_change_in_own_regime(newton, 0)) return false;
            if (relative_change(newton, FLOOR) < CLOSE) return !is_known(newton);
            move(newton, extent, deflates ? deflation(newton) : 1);
        }
        return false;
    }

    // The factor on Newton's step once the rates are multiplied by 1 + 1 / distance^2 for each known state.
    CF_INLINE double deflation(const Newton& newton) const {
        constexpr double FLOOR = 1e-2;
        double slope = 0;
        for (u32 k = 0; k != count; ++k) {
            double square = 0, product = 0;
            for (u32 i = 0; i != N; ++i) {
                const double weight = 1 / (abs(states[k].x[i]) + FLOOR * typical[i]);
                const double offset = (newton.x[i] - states[k].x[i]) * weight;
                square += offset * offset;
                product += offset * newton.change[i] * weight;
            }
            slope -= 2 * product / (square * (1 + square));
        }
        return finite(1 / (1 - slope));
    }

    // Polishing keeps each switch on its branch. A state counts only if it lies on the branches that it was solved for.
    CF_INLINE static bool polish_in_own_regime(Newton& newton) {
        for (u32 attempt = 0; attempt != 2; ++attempt) {
            if (!newton.polish()) return false;
            const State polished = newton.x;
            set_switches(newton.x, HORIZON, FIRST_STATE_SWITCH);
            bool is_same = true;
            for (u32 slot = FIRST_STATE_SWITCH; slot != SLOTS; ++slot) is_same &= newton.x[slot] == polished[slot];
            if (is_same) return true;
            if (!newton.find_change()) return false;
        }
        return false;
    }
};

}  // namespace cf::steady
