// The solution at one time, and its dense output across one step.
#pragma once
#include "ode/types.cuh"

// Loops over the state variables. CF_EACH runs in order. CF_ALL may run in any order, and so may CF_SUMMING, which
// names the sums that it accumulates. Those must be exact, as the order depends on how far the compiler optimises.
// Short loops are unrolled, to keep the vectors in registers. On a CPU, long loops
// are vectorised, unless their numbers are vectors already.
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is a name to declare.
#define CF_PRAGMA(...) _Pragma(#__VA_ARGS__)
#if defined(__CUDACC_RTC__) && defined(CF_LAYOUT_block)
// Only a thread's slice is kept in registers. The loops over whole runs are seldom run.
#define CF_EACH(i) CF_PRAGMA(unroll(N <= 12 ? 12 : 2)) for (u32 i = 0; i != N; ++i)
#elif defined(__CUDACC_RTC__) && CF_IN_REGISTERS
#define CF_EACH(i) CF_PRAGMA(unroll) for (u32 i = 0; i != N; ++i)
#elif defined(__CUDACC_RTC__)
#define CF_EACH(i) CF_PRAGMA(unroll 8) for (u32 i = 0; i != N; ++i)
#elif CF_IN_REGISTERS && !defined(CF_DRAFT)
#define CF_EACH(i) CF_PRAGMA(GCC unroll 16) for (u32 i = 0; i != N; ++i)
#else
#define CF_EACH(i) for (u32 i = 0; i != N; ++i)
#endif
#if defined(__CUDACC_RTC__) || CF_IN_REGISTERS || defined(CF_LAYOUT_vector)
#define CF_ALL(i) CF_EACH(i)
#define CF_SUMMING(i, ...) CF_EACH(i)
#else
#define CF_ALL(i) CF_PRAGMA(omp simd) for (u32 i = 0; i < N; ++i)
#define CF_SUMMING(i, ...) CF_PRAGMA(omp simd reduction(+ : __VA_ARGS__)) for (u32 i = 0; i < N; ++i)
#endif
// CF_EACH for the loops of every step. The layout `warp` unrolls them at any length, so that their vectors can stay in
// registers, and their loads need not wait for their stores.
#if defined(__CUDACC_RTC__) && defined(CF_COPIES)
#define CF_UNROLLED(i) CF_PRAGMA(unroll) for (u32 i = 0; i != N; ++i)
#else
#define CF_UNROLLED(i) CF_EACH(i)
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
constexpr u32 N = model::STATE_VARIABLES, DIFFERENTIAL = N - model::ALGEBRAIC;

// `Real` is `double` for one run, and `Lanes` (common/lanes.cuh) for several runs side by side.
template <class Real, u32 LENGTH = N> using VectorOf = Real[greatest(LENGTH, 1u)];
using Vector = VectorOf<double>;

// Says how many state variables and slots one thread holds of a run. Only the layout `block` holds fewer than all.
struct AllVariables {
    static constexpr u32 N = cf::N, SLOTS = cf::SLOTS;
};

struct History;

// All the slots of a run at one time. The N state variables come first, and the other slots are constant through a
// step.
template <class Real, class Held = AllVariables> struct StateOf {
    Real slots[greatest(Held::SLOTS, 1u)];
    History* history;
    CF_INLINE Real& operator[](u32 slot) { return slots[slot]; }
    CF_INLINE Real operator[](u32 slot) const { return slots[slot]; }
};
using State = StateOf<double>;

// One variable's dense output: a quartic in the fraction f of the step that has passed.
template <class Real> struct Quartic {
    Real x0, dense[4];

    CF_INLINE Real at(Real f) const {
        const Real bend = fused(f, fused(1 - f, dense[3], dense[2]), dense[1]);
        return fused(f, fused(1 - f, bend, dense[0]), x0);
    }

    // Bounds from the fraction `lo` to `hi`: the values at the ends if the quartic is monotonic there, and otherwise
    // from the Taylor expansion about the middle. A value that is negative by at most `undershoot` counts as 0.
    CF_INLINE Range over(double lo, double hi, double undershoot) const {
        const double f = (lo + hi) / 2, radius = (hi - lo) / 2;
        const double a4 = dense[3], a3 = -dense[2] - 2 * a4, a2 = dense[2] + a4 - dense[1];
        const double b1 = abs(dense[0] + dense[1] + f * (2 * a2 + f * (3 * a3 + f * 4 * a4)));
        const double b2 = abs(a2 + f * (3 * a3 + f * 6 * a4)), b3 = abs(a3 + 4 * f * a4), b4 = abs(a4);
        if (b1 >= radius * (2 * b2 + radius * (3 * b3 + radius * 4 * b4))) {
            return between(clip_noise(at(lo), undershoot), clip_noise(at(hi), undershoot));
        }
        const double reach = radius * (b1 + radius * (b2 + radius * (b3 + radius * b4)));
        return {clip_noise(at(f) - reach, undershoot), clip_noise(at(f) + reach, undershoot)};
    }
};

// A step's dense output.
template <class Real, class Held = AllVariables> struct StepOf {
    static constexpr u32 N = Held::N;

    Real start, h;               // the start time and the step size
    StateOf<Real, Held> x0;      // the state at `start`
    VectorOf<Real, N> dense[4];  // the coefficients of each variable's `Quartic`
    // How far below 0 interpolation error alone may take each variable, which then counts as 0. Only `value` and
    // `at` read it, so it is set only where they are called.
    VectorOf<Real, N> undershoot;

    CF_INLINE Real fraction(Real time) const { return (time - start) / h; }

    CF_INLINE Quartic<Real> quartic(u32 i) const {
        return {x0[i], {dense[0][i], dense[1][i], dense[2][i], dense[3][i]}};
    }
    CF_INLINE Real quartic(u32 i, Real f) const { return quartic(i).at(f); }

    CF_INLINE Real value(u32 i, Real f) const { return clip_noise(quartic(i, f), undershoot[i]); }

    CF_INLINE void interpolate(StateOf<Real>& x, Real f) const {
        CF_ALL(i) x[i] = value(i, f);
    }

    CF_COLD double at(u32 slot, double time) const { return slot < N ? value(slot, fraction(time)) : x0[slot]; }

    // Bounds on a slot over a range of times.
    CF_COLD Range at(u32 slot, Range time) const {
        if (slot >= N) return x0[slot];
        return quartic(slot).over(fraction(time.lo), fraction(time.hi), undershoot[slot]);
    }
};
using Step = StepOf<double>;

// The state within a step, at one time or over a range, for the model's formulas.
template <class Time> struct Interpolated {
    const Step& step;
    Time time;
    History* history;
    CF_INLINE Interpolated(const Step& step, Time time) : step(step), time(time), history(step.x0.history) {}
    CF_INLINE Time operator[](u32 slot) const { return step.at(slot, time); }
};

// A placeholder for the history, in the states that switches are evaluated on. No switch reads the past. With a real
// history, `History::at` and `set_switches` would call each other, and a GPU's stack is not sized for recursion.
struct NoPast {};
template <class Time> struct NoPastState {
    NoPast history;
    CF_INLINE Time operator[](u32) const { return not_a_number(); }
};
template <class Time> CF_INLINE NoPastState<Time> past_state(NoPast, Time, Time) { return {}; }

struct CurrentState {
    const State& x;
    NoPast history;
    CF_INLINE double operator[](u32 slot) const { return x[slot]; }
};

// The switches fill the last slots: first those that depend only on time, then those that depend on the state.
constexpr u32 SWITCHES = SLOTS - model::FIRST_SWITCH, TIME_SWITCHES = SWITCHES - model::STATE_SWITCHES;
constexpr u32 FIRST_STATE_SWITCH = model::FIRST_SWITCH + TIME_SWITCHES;

// Sets each switch, from `first_slot` on, to the regime that holds at `x` and `time`.
CF_INLINE void set_switches(State& x, double time, u32 first_slot = model::FIRST_SWITCH) {
    for (u32 slot = first_slot; slot != SLOTS; ++slot) {
        x[slot] = model::jump(slot - model::FIRST_SWITCH, CurrentState{x, {}}, time);
    }
}

}  // namespace cf
