// The solution at one time, and across one step.
#pragma once
#include "ode/types.cuh"

// Loops over the unknowns: CF_EACH in order, CF_ALL in any order, CF_SUMMING in any order but for
// the sums named. Short ones are unrolled, to keep the vectors in registers. A CPU does long ones
// in vector lanes.
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is a name to declare.
#define CF_PRAGMA(...) _Pragma(#__VA_ARGS__)
#if defined(__CUDACC_RTC__) && CF_IN_REGISTERS
#define CF_EACH(i) CF_PRAGMA(unroll) for (u32 i = 0; i != N; ++i)
#elif defined(__CUDACC_RTC__)
#define CF_EACH(i) CF_PRAGMA(unroll 8) for (u32 i = 0; i != N; ++i)
#elif CF_IN_REGISTERS
#define CF_EACH(i) CF_PRAGMA(GCC unroll 16) for (u32 i = 0; i != N; ++i)
#else
#define CF_EACH(i) for (u32 i = 0; i != N; ++i)
#endif
#if defined(__CUDACC_RTC__) || CF_IN_REGISTERS
#define CF_ALL(i) CF_EACH(i)
#define CF_SUMMING(i, ...) CF_EACH(i)
#else
#define CF_ALL(i) CF_PRAGMA(omp simd) for (u32 i = 0; i < N; ++i)
#define CF_SUMMING(i, ...) CF_PRAGMA(omp simd reduction(+ : __VA_ARGS__)) for (u32 i = 0; i < N; ++i)
#endif
// Goes before a loop that is seldom run and has a long body.
#ifdef __CUDACC_RTC__
#define CF_ROLLED CF_PRAGMA(unroll 1)
#else
#define CF_ROLLED CF_PRAGMA(GCC unroll 1)
#endif

// NOLINTEND(bugprone-macro-parentheses)

namespace cf {

using model::SLOTS;
constexpr u32 N = model::UNKNOWNS, DIFFERENTIAL = N - model::ALGEBRAIC;
using Vector = double[greatest(N, 1u)];

struct History;

// The unknowns come first. The other slots keep their values through a step.
struct Point {
    double slots[greatest(SLOTS, 1u)];
    History* history;
    CF_INLINE double& operator[](u32 slot) { return slots[slot]; }
    CF_INLINE double operator[](u32 slot) const { return slots[slot]; }
};

// A step's dense output: a quartic in the fraction f of the step that has passed.
struct Step {
    double start, width;
    Point first;
    Vector shape[4];
    Vector dip;  // how far below 0 the quartic may stray by interpolation error alone, and count as 0; set only if it is searched

    CF_INLINE double fraction(double time) const { return (time - start) / width; }

    CF_INLINE double undipped(u32 i, double value) const { return clip_noise(value, dip[i]); }

    CF_INLINE double quartic(u32 i, double f) const {
        const double bend = fused(f, fused(1 - f, shape[3][i], shape[2][i]), shape[1][i]);
        return fused(f, fused(1 - f, bend, shape[0][i]), first[i]);
    }

    CF_INLINE double unknown(u32 i, double f) const { return undipped(i, quartic(i, f)); }

    CF_INLINE void fill(Point& x, double f) const {
        CF_ALL(i) x[i] = unknown(i, f);
    }

    CF_COLD double at(u32 slot, double time) const { return slot < N ? unknown(slot, fraction(time)) : first[slot]; }

    // Bounds from the expansion about the middle of the range, or from its ends where that is monotonic.
    CF_COLD Range at(u32 slot, Range time) const {
        if (slot >= N) return first[slot];
        const double lo = fraction(time.lo), hi = fraction(time.hi), f = (lo + hi) / 2, radius = (hi - lo) / 2;
        const double a4 = shape[3][slot], a3 = -shape[2][slot] - 2 * a4, a2 = shape[2][slot] + a4 - shape[1][slot];
        const double b1 = abs(shape[0][slot] + shape[1][slot] + f * (2 * a2 + f * (3 * a3 + f * 4 * a4)));
        const double b2 = abs(a2 + f * (3 * a3 + f * 6 * a4)), b3 = abs(a3 + 4 * f * a4), b4 = abs(a4);
        if (b1 >= radius * (2 * b2 + radius * (3 * b3 + radius * 4 * b4))) return between(unknown(slot, lo), unknown(slot, hi));
        const double reach = radius * (b1 + radius * (b2 + radius * (b3 + radius * b4)));
        return {undipped(slot, quartic(slot, f) - reach), undipped(slot, quartic(slot, f) + reach)};
    }
};

// The state within a step, at one time or over a range, for the model's formulas.
template <class Time> struct Within {
    const Step& step;
    Time time;
    History* history;
    CF_INLINE Within(const Step& step, Time time) : step(step), time(time), history(step.first.history) {}
    CF_INLINE Time operator[](u32 slot) const { return step.at(slot, time); }
};

// A state without a past, which no switch reads. With one, the history and the switches would call
// each other, and a GPU's stack is sized only for code that cannot recur.
struct NoPast {};
template <class Time> struct Forgotten {
    NoPast history;
    CF_INLINE Time operator[](u32) const { return not_a_number(); }
};
template <class Time> CF_INLINE Forgotten<Time> recall(NoPast, Time, Time) { return {}; }

struct Present {
    const Point& x;
    NoPast history;
    CF_INLINE double operator[](u32 slot) const { return x[slot]; }
};

// The switches on time alone come first, and those on the solution fill the last slots.
constexpr u32 SWITCHES = SLOTS - model::FIRST_SWITCH, TIME_SWITCHES = SWITCHES - model::STATE_SWITCHES;
constexpr u32 FIRST_STATE_SWITCH = model::FIRST_SWITCH + TIME_SWITCHES;

// Gives the switches from slot `first` on the regimes that hold at `x` and `time`.
CF_INLINE void set_switches(Point& x, double time, u32 first = model::FIRST_SWITCH) {
    for (u32 slot = first; slot != SLOTS; ++slot) {
        x[slot] = model::jump(slot - model::FIRST_SWITCH, Present{x, {}}, time);
    }
}

}  // namespace cf
