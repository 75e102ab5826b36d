// repressilator
// Differential equations, written by Cytoforge. Line numbers refer to repressilator.ant.
// After an edit, `cytoforge run` on this folder compiles and runs the edited program.
//
// Method: explicit Runge-Kutta steps, and implicit Rosenbrock steps while a run is stiff.
// Layouts:
//   thread  GPU, one thread per run; chosen, as the model has only 6 state variables
//   block   GPU, the warps of a block share each run; only if asked for
//   vector  CPU, runs in vector lanes; chosen for many runs
//   scalar  CPU, one run per thread
#define CF_IN_REGISTERS 1  // 1 if the state variables are few enough to stay in registers
#include "ode/types.cuh"

namespace cf::model {
constexpr Method METHOD = Method::Switching;

// Fixed values.
constexpr double default_compartment = 1.0;  // line 4
constexpr double leak = 0.03;  // line 27
constexpr double v_max = 30.0;  // line 26
constexpr double K = 40.0;  // line 28
constexpr double n = 2.0;  // line 29
constexpr double k_translate = 7.0;  // line 30
constexpr double k_mrna = 0.34657359027997264;  // line 31, worked out from ln(2.0) / 2.0
constexpr double k_protein = 0.06931471805599453;  // line 32, worked out from ln(2.0) / 10.0

// A run's state is an array `x`. These are its indices, called slots.
namespace at {
enum : u32 {
    // state variables, which are integrated; a species is stored as its amount
    mA,
    C,
    mB,
    A,
    mC,
    B,
};
}
// The last ALGEBRAIC state variables follow algebraic rules. The switches fill the slots from FIRST_SWITCH on.
constexpr u32 STATE_VARIABLES = 6, ALGEBRAIC = 0, FIRST_SWITCH = 6, SLOTS = 6;
constexpr u32 SLOW_FACTOR_SLOT = SLOTS;  // the slot of a factor that pauses slow processes, or SLOTS if there is none
constexpr bool HAS_FAST_REACTIONS = false;

// A state variable's absolute tolerance is `atol` times its largest value so far, counted up to the scale given here.
CF_TABLE double ATOL_SCALES[STATE_VARIABLES + 1] = {
    1.0, 1.0, 1.0, 1.0, 1.0, 1.0,
};
constexpr u32 NOISE_SLOT = SLOTS;  // the first of two slots that bound the solver's error under roots, or SLOTS

// Sets the initial state. `inputs` holds the values that are given to each run.
template <class State, class Random>
CF_INLINE void initialise(State& x, const double* inputs, Random random, double time) {
    const double mA_conc = 20.0;  // line 22
    const double mA = mA_conc * default_compartment;  // line 22
    const double C_conc = 0.0;  // line 23
    const double C = C_conc * default_compartment;  // line 23
    const double mB_conc = 0.0;  // line 22
    const double mB = mB_conc * default_compartment;  // line 22
    const double A_conc = 0.0;  // line 23
    const double A = A_conc * default_compartment;  // line 23
    const double mC_conc = 0.0;  // line 22
    const double mC = mC_conc * default_compartment;  // line 22
    const double B_conc = 0.0;  // line 23
    const double B = B_conc * default_compartment;  // line 23
    x[at::mA] = mA;
    x[at::C] = C;
    x[at::mB] = mB;
    x[at::A] = A;
    x[at::mC] = mC;
    x[at::B] = B;
}

constexpr bool RATES_READ_TIME = false, HAS_DELAYS = false;

// The time derivative of each state variable.
// Its numbers are doubles, or vectors that hold a double for each of several runs.
template <class State, class Time, class Array>
CF_INLINE void rates(const State& __restrict__ x, Time time, Array rate) {
    const auto C = x[at::C];
    const auto mA = x[at::mA];
    const auto mC = x[at::mC];
    const auto A = x[at::A];
    const auto mB = x[at::mB];
    const auto B = x[at::B];

    const auto C_conc = C / default_compartment;  // line 23
    const auto transcribe_A = leak + v_max / (1.0 + power(C_conc / K, n));  // line 4
    const auto mA_conc = mA / default_compartment;  // line 22
    const auto J0 = k_mrna * mA_conc;  // line 14
    const auto mC_conc = mC / default_compartment;  // line 22
    const auto translate_C = k_translate * mC_conc;  // line 11
    const auto J5 = k_protein * C_conc;  // line 19
    const auto A_conc = A / default_compartment;  // line 23
    const auto transcribe_B = leak + v_max / (1.0 + power(A_conc / K, n));  // line 5
    const auto mB_conc = mB / default_compartment;  // line 22
    const auto J1 = k_mrna * mB_conc;  // line 15
    const auto translate_A = k_translate * mA_conc;  // line 9
    const auto J3 = k_protein * A_conc;  // line 17
    const auto B_conc = B / default_compartment;  // line 23
    const auto transcribe_C = leak + v_max / (1.0 + power(B_conc / K, n));  // line 6
    const auto J2 = k_mrna * mC_conc;  // line 16
    const auto translate_B = k_translate * mB_conc;  // line 10
    const auto J4 = k_protein * B_conc;  // line 18

    rate[at::mA] = transcribe_A - J0;  // line 22
    rate[at::C] = translate_C - J5;  // line 23
    rate[at::mB] = transcribe_B - J1;  // line 22
    rate[at::A] = translate_A - J3;  // line 23
    rate[at::mC] = transcribe_C - J2;  // line 22
    rate[at::B] = translate_B - J4;  // line 23
}

// A hash of the signs of the denominators in the rates. A step that changes it may have passed a pole.
template <class State, class Time> CF_INLINE auto denominator_signs(const State&, Time time) { return no_signs(time); }
// POLES_NEED_NEGATIVE_SLOT means that no denominator can change sign unless some slot is negative.
constexpr bool HAS_POLES = false, POLES_NEED_NEGATIVE_SLOT = true;

// Which branch of each discontinuity is active, at one time or over a range. The switches come first.
template <class State, class Time>
CF_INLINE Time jump(u32, const State&, Time) { return 0.0; }

// The switching function of each state-dependent switch, which is 0 where its branch changes.
template <class State, class Time>
CF_INLINE Time gap(u32, const State&, Time) { return 0.0; }

// The nonlinear functions of time in the rates. Steps stay short enough to resolve each one.
template <class State, class Time>
CF_INLINE Time forcing(u32, const State&, Time) { return 0.0; }

// Copies of the derivatives that depend on time. `forcing` is ignored while their bounds are narrow.
template <class State, class Time>
CF_INLINE Time forced_rate(u32, const State&, Time) { return 0.0; }

// An event's trigger, at one time or over a range.
template <class State, class Time>
CF_INLINE Condition<Time> trigger(u32, const State&, Time) { return false; }

// An event's delay.
template <class State, class Random>
CF_INLINE double delay(u32, const State&, double, Random&) { return 0.0; }

// An event's priority.
template <class State, class Random>
CF_INLINE double priority(u32, const State&, double, Random&) { return 0.0; }

// Evaluates all of an event's values, before any is assigned.
template <class State, class Random>
CF_INLINE void evaluate(u32, const State&, double, Random&, double*) {  }

// Assigns the values that `evaluate` gave.
template <class State>
CF_INLINE void assign(u32, State&, double, const double*) {  }

// Formulas and fixed values that can be selected as columns. Compiled only if one is selected.
template <class State>
CF_COLD double observe_rule(u32 which, const State& x, double time) {
    const auto C_conc = x[at::C] / default_compartment;  // line 23
    const auto A_conc = x[at::A] / default_compartment;  // line 23
    const auto B_conc = x[at::B] / default_compartment;  // line 23
    const auto mA_conc = x[at::mA] / default_compartment;  // line 22
    const auto mB_conc = x[at::mB] / default_compartment;  // line 22
    const auto mC_conc = x[at::mC] / default_compartment;  // line 22
    switch (which) {
    case 0: return default_compartment;
    case 1: return leak;
    case 2: return v_max;
    case 3: return K;
    case 4: return n;
    case 5: return k_translate;
    case 6: return k_mrna;
    case 7: return k_protein;
    case 20: return leak + v_max / (1.0 + power(C_conc / K, n));  // transcribe_A
    case 21: return leak + v_max / (1.0 + power(A_conc / K, n));  // transcribe_B
    case 22: return leak + v_max / (1.0 + power(B_conc / K, n));  // transcribe_C
    case 23: return k_translate * mA_conc;  // translate_A
    case 24: return k_translate * mB_conc;  // translate_B
    case 25: return k_translate * mC_conc;  // translate_C
    case 26: return k_mrna * mA_conc;  // _J0
    case 27: return k_mrna * mB_conc;  // _J1
    case 28: return k_mrna * mC_conc;  // _J2
    case 29: return k_protein * A_conc;  // _J3
    case 30: return k_protein * B_conc;  // _J4
    case 31: return k_protein * C_conc;  // _J5
    }
    return 0.0;
}

// The other values that can be selected as columns. Formulas here and in `observe_rule` are copies: edit them too.
template <class State>
CF_COLD double observe(u32 which, const State& x, double time) {
    switch (which) {
    case 8: return x[at::mA];  // mA
    case 9: return x[at::mA] / default_compartment;  // [mA]
    case 10: return x[at::C];  // C
    case 11: return x[at::C] / default_compartment;  // [C]
    case 12: return x[at::mB];  // mB
    case 13: return x[at::mB] / default_compartment;  // [mB]
    case 14: return x[at::A];  // A
    case 15: return x[at::A] / default_compartment;  // [A]
    case 16: return x[at::mC];  // mC
    case 17: return x[at::mC] / default_compartment;  // [mC]
    case 18: return x[at::B];  // B
    case 19: return x[at::B] / default_compartment;  // [B]
    }
    return CF_IF_RULES(observe_rule(which, x, time));
}

constexpr u32 EVENTS = 0, ASSIGNMENTS = 0;  // the number of events, and the most assignments in one
constexpr bool HAS_PRIORITIES = false;
CF_TABLE u32 EVENT_FLAGS[EVENTS + 1] = {
};

// What the solver needs to know of the functions above, to locate events, jumps and pulses.
constexpr u32 STATE_SWITCHES = 0, FIRST_LAYER = 6;  // state-dependent switches, and their first width's slot
CF_TABLE u32 SWITCH_FLAGS[STATE_SWITCHES + 1] = {  };
constexpr bool HAS_ROUNDING_SWITCHES = false;  // whether any switch is a floor, ceiling or quotient
constexpr u32 CONDITIONS = 0;  // the cases of `jump` after the switches: discontinuities that have no slot
constexpr u32 FORCINGS = 0, FORCED_COUNT = 0;  // the cases of `forcing` and of `forced_rate`
CF_TABLE bool IS_MONOTONIC[FORCINGS + 1] = {  };  // true for a forcing that only rises or only falls
CF_TABLE bool HAS_TIGHT_BOUNDS[FORCINGS + 1] = {  };  // true for a forcing that reads time only once
CF_TABLE u32 FORCED[FORCED_COUNT + 1] = {  };  // the state variable of each case of `forced_rate`
CF_TABLE bool IS_CLOCK[STATE_VARIABLES + 1] = {  };  // true for a state variable with a constant derivative
constexpr bool HAS_STATE_JUMPS = false;  // whether any trigger, switch or condition depends on the state
CF_TABLE bool TRIGGER_READS_STATE[EVENTS + 1] = {  };

}  // namespace cf::model

#include "jacobian.cuh"
#ifdef CF_LAYOUT_block
#include "ode/block/kernel.cuh"
#else
#include "ode/layout.cuh"
#endif
