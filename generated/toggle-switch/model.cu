// Genetic toggle switch
// Differential equations, written by Cytoforge. Line numbers refer to toggle-switch.xml.
// After an edit, `cytoforge run` on this folder compiles and runs the edited program.
//
// Method: explicit Runge-Kutta steps, and implicit Rosenbrock steps while a run is stiff.
// Layouts:
//   thread  GPU, one thread per run; chosen, as the model has only 2 state variables
//   block   GPU, the warps of a block share each run; only if asked for
//   vector  CPU, runs in vector lanes; chosen for many runs
//   scalar  CPU, one run per thread
#define CF_IN_REGISTERS 1  // 1 if the state variables are few enough to stay in registers
#include "ode/types.cuh"

namespace cf::model {
constexpr Method METHOD = Method::Switching;

// Fixed values.
constexpr double cell = 1.0;  // line 18
constexpr double k_make = 40.0;  // line 25
constexpr double K = 40.0;  // line 26
constexpr double n = 2.0;  // line 27
constexpr double k_decay = 0.2;  // line 28
constexpr double dose = 50.0;  // line 30

// A run's state is an array `x`. These are its indices, called slots.
namespace at {
enum : u32 {
    // state variables, which are integrated; a species is stored as its amount
    A,
    B,
    // values that events or inputs set
    inducer,
};
}
// The last ALGEBRAIC state variables follow algebraic rules. The switches fill the slots from FIRST_SWITCH on.
constexpr u32 STATE_VARIABLES = 2, ALGEBRAIC = 0, FIRST_SWITCH = 3, SLOTS = 3;
constexpr u32 SLOW_FACTOR_SLOT = SLOTS;  // the slot of a factor that pauses slow processes, or SLOTS if there is none
constexpr bool HAS_FAST_REACTIONS = false;

// A state variable's absolute tolerance is `atol` times its largest value so far, counted up to the scale given here.
CF_TABLE double ATOL_SCALES[STATE_VARIABLES + 1] = {
    1.0, 1.0,
};
constexpr u32 NOISE_SLOT = SLOTS;  // the first of two slots that bound the solver's error under roots, or SLOTS

// Sets the initial state. `inputs` holds the values that are given to each run.
template <class State, class Random>
CF_INLINE void initialise(State& x, const double* inputs, Random random, double time) {
    const double A = 200.0;  // line 21
    const double B = 0.0;  // line 22
    const double inducer = 0.0;  // line 29
    x[at::A] = A;
    x[at::B] = B;
    x[at::inducer] = inducer;
}

constexpr bool RATES_READ_TIME = false, HAS_DELAYS = false;

// The time derivative of each state variable.
// Its numbers are doubles, or vectors that hold a double for each of several runs.
template <class State, class Time, class Array>
CF_INLINE void rates(const State& __restrict__ x, Time time, Array rate) {
    const auto B = x[at::B];
    const auto A = x[at::A];
    const auto inducer = x[at::inducer];

    const auto make_A = k_make / (1.0 + power(B / K, n));  // line 40
    const auto decay_A = k_decay * A;  // line 95
    const auto make_B = k_make / (1.0 + power(A / (K * (1.0 + inducer)), n));  // line 65
    const auto decay_B = k_decay * B;  // line 105

    rate[at::A] = make_A - decay_A;  // line 21
    rate[at::B] = make_B - decay_B;  // line 22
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
CF_INLINE Condition<Time> trigger(u32 which, const State& x, Time time) {
    switch (which) {
    case 0: return time >= 80.0;  // add_inducer, line 113
    case 1: return time >= 120.0;  // wash_out, line 131
    }
    return false;
}

// An event's delay.
template <class State, class Random>
CF_INLINE double delay(u32, const State&, double, Random&) { return 0.0; }

// An event's priority.
template <class State, class Random>
CF_INLINE double priority(u32, const State&, double, Random&) { return 0.0; }

// Evaluates all of an event's values, before any is assigned.
template <class State, class Random>
CF_INLINE void evaluate(u32 which, const State& x, double time, Random& random, double* values) {
    switch (which) {
    case 0: {  // add_inducer, line 113
        values[0] = dose;
        break;
    }
    case 1: {  // wash_out, line 131
        values[0] = 0.0;
        break;
    }
    }
}

// Assigns the values that `evaluate` gave.
template <class State>
CF_INLINE void assign(u32 which, State& x, double time, const double* values) {
    switch (which) {
    case 0: {  // add_inducer, line 113
        x[at::inducer] = values[0];
        break;
    }
    case 1: {  // wash_out, line 131
        x[at::inducer] = values[0];
        break;
    }
    }
}

// Formulas and fixed values that can be selected as columns. Compiled only if one is selected.
template <class State>
CF_COLD double observe_rule(u32 which, const State& x, double time) {
    switch (which) {
    case 0: return cell;
    case 1: return k_make;
    case 2: return K;
    case 3: return n;
    case 4: return k_decay;
    case 6: return dose;
    case 11: return k_make / (1.0 + power(x[at::B] / K, n));  // make_A
    case 12: return k_make / (1.0 + power(x[at::A] / (K * (1.0 + x[at::inducer])), n));  // make_B
    }
    return 0.0;
}

// The other values that can be selected as columns. Formulas here and in `observe_rule` are copies: edit them too.
template <class State>
CF_COLD double observe(u32 which, const State& x, double time) {
    switch (which) {
    case 5: return x[at::inducer];  // inducer
    case 7: return x[at::A];  // A
    case 8: return x[at::A] / cell;  // [A]
    case 9: return x[at::B];  // B
    case 10: return x[at::B] / cell;  // [B]
    case 13: return k_decay * x[at::A];  // decay_A
    case 14: return k_decay * x[at::B];  // decay_B
    }
    return CF_IF_RULES(observe_rule(which, x, time));
}

constexpr u32 EVENTS = 2, ASSIGNMENTS = 1;  // the number of events, and the most assignments in one
constexpr bool HAS_PRIORITIES = false;
CF_TABLE u32 EVENT_FLAGS[EVENTS + 1] = {
    INITIALLY_TRUE | PERSISTENT | VALUES_FROM_TRIGGER_TIME | TIMED_TRIGGER,  // add_inducer
    INITIALLY_TRUE | PERSISTENT | VALUES_FROM_TRIGGER_TIME | TIMED_TRIGGER,  // wash_out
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
CF_TABLE bool TRIGGER_READS_STATE[EVENTS + 1] = { false, false };

}  // namespace cf::model

#include "jacobian.cuh"
#ifdef CF_LAYOUT_block
#include "ode/block/kernel.cuh"
#else
#include "ode/layout.cuh"
#endif
