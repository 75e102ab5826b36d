// A drug taken by mouth
// Differential equations, written by Cytoforge. Line numbers refer to pharmacokinetics.xml.
// After an edit, `cytoforge run` on this folder compiles and runs the edited program.
//
// Method: explicit Runge-Kutta steps, and implicit Rosenbrock steps while a run is stiff.
// Layouts:
//   thread  GPU, one thread per run; chosen, as the model has only 3 state variables
//   block   GPU, the warps of a block share each run; only if asked for
//   vector  CPU, runs in vector lanes; chosen for many runs
//   scalar  CPU, one run per thread
#define CF_IN_REGISTERS 1  // 1 if the state variables are few enough to stay in registers
#include "ode/types.cuh"

namespace cf::model {
constexpr Method METHOD = Method::Switching;

// Fixed values.
constexpr double body = 1.0;  // line 20
constexpr double ka = 1.0;  // line 28
constexpr double CL = 4.0;  // line 29
constexpr double V = 30.0;  // line 30
constexpr double Q = 6.0;  // line 31
constexpr double Vp = 50.0;  // line 32

// A run's state is an array `x`. These are its indices, called slots.
namespace at {
enum : u32 {
    // state variables, which are integrated; a species is stored as its amount
    gut,
    central,
    peripheral,
};
}
// The last ALGEBRAIC state variables follow algebraic rules. The switches fill the slots from FIRST_SWITCH on.
constexpr u32 STATE_VARIABLES = 3, ALGEBRAIC = 0, FIRST_SWITCH = 3, SLOTS = 3;
constexpr u32 SLOW_FACTOR_SLOT = SLOTS;  // the slot of a factor that pauses slow processes, or SLOTS if there is none
constexpr bool HAS_FAST_REACTIONS = false;

// A state variable's absolute tolerance is `atol` times its largest value so far, counted up to the scale given here.
CF_TABLE double ATOL_SCALES[STATE_VARIABLES + 1] = {
    1.0, 1.0, 1.0,
};
constexpr u32 NOISE_SLOT = SLOTS;  // the first of two slots that bound the solver's error under roots, or SLOTS

// Sets the initial state. `inputs` holds the values that are given to each run.
template <class State, class Random>
CF_INLINE void initialise(State& x, const double* inputs, Random random, double time) {
    const double gut = 0.0;  // line 23
    const double central = 0.0;  // line 24
    const double peripheral = 0.0;  // line 25
    x[at::gut] = gut;
    x[at::central] = central;
    x[at::peripheral] = peripheral;
}

constexpr bool RATES_READ_TIME = false, HAS_DELAYS = false;

// The time derivative of each state variable.
// Its numbers are doubles, or vectors that hold a double for each of several runs.
template <class State, class Time, class Array>
CF_INLINE void rates(const State& __restrict__ x, Time time, Array rate) {
    const auto gut = x[at::gut];
    const auto peripheral = x[at::peripheral];
    const auto central = x[at::central];

    const auto absorption = ka * gut;  // line 50
    const auto redistribution = Q / Vp * peripheral;  // line 86
    const auto clearance = CL / V * central;  // line 60
    const auto distribution = Q / V * central;  // line 73

    rate[at::gut] = -absorption;  // line 23
    rate[at::central] = absorption + redistribution - (clearance + distribution);  // line 24
    rate[at::peripheral] = distribution - redistribution;  // line 25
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
    switch (which) {
    case 0: return body;
    case 1: return ka;
    case 2: return CL;
    case 3: return V;
    case 4: return Q;
    case 5: return Vp;
    }
    return 0.0;
}

// The other values that can be selected as columns. Formulas here and in `observe_rule` are copies: edit them too.
template <class State>
CF_COLD double observe(u32 which, const State& x, double time) {
    switch (which) {
    case 6: return x[at::central] / V;  // C
    case 7: return x[at::gut];  // gut
    case 8: return x[at::gut] / body;  // [gut]
    case 9: return x[at::central];  // central
    case 10: return x[at::central] / body;  // [central]
    case 11: return x[at::peripheral];  // peripheral
    case 12: return x[at::peripheral] / body;  // [peripheral]
    case 13: return ka * x[at::gut];  // absorption
    case 14: return CL / V * x[at::central];  // clearance
    case 15: return Q / V * x[at::central];  // distribution
    case 16: return Q / Vp * x[at::peripheral];  // redistribution
    }
    return CF_IF_RULES(observe_rule(which, x, time));
}

constexpr u32 EVENTS = 0, ASSIGNMENTS = 0;  // the number of events, and the most assignments in one
constexpr bool HAS_PRIORITIES = false;
CF_TABLE u32 EVENT_FLAGS[EVENTS + 1] = {
};

// What the solver needs to know of the functions above, to locate events, jumps and pulses.
constexpr u32 STATE_SWITCHES = 0, FIRST_LAYER = 3;  // state-dependent switches, and their first width's slot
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
