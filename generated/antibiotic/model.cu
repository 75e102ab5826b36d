// Antibiotic and dormant bacteria
// Exact stochastic simulation with rate rules, written by Cytoforge. Line numbers refer to antibiotic.xml.
// After an edit, `cytoforge run` on this folder compiles and runs the edited program.
//
// Method: explicit Runge-Kutta steps, and implicit Rosenbrock steps while a run is stiff.
// Layouts:
//   thread  GPU, one thread per run; chosen, as runs cannot step side by side
//   scalar  CPU, one run per thread
#define CF_IN_REGISTERS 1  // 1 if the state variables are few enough to stay in registers
#include "ode/types.cuh"
#include "hybrid/types.cuh"

namespace cf::model {
constexpr Method METHOD = Method::Switching;

// Fixed values.
constexpr double site = 1.0;  // line 18
constexpr double k_clear = 0.2;  // line 26
constexpr double k_divide = 0.2;  // line 27
constexpr double capacity = 1000.0;  // line 28
constexpr double k_kill = 1.0;  // line 29
constexpr double EC50 = 1.0;  // line 30
constexpr double k_sleep = 0.003;  // line 31
constexpr double k_wake = 0.08;  // line 32

// A run's state is an array `x`. These are its indices, called slots.
namespace at {
enum : u32 {
    // state variables, which are integrated; a species is stored as its amount
    drug,
    // molecule counts, and values that events or inputs set
    growing,
    dormant,
};
}
// The last ALGEBRAIC state variables follow algebraic rules. The switches fill the slots from FIRST_SWITCH on.
constexpr u32 STATE_VARIABLES = 1, ALGEBRAIC = 0, FIRST_SWITCH = 3, SLOTS = 3;
constexpr u32 SLOW_FACTOR_SLOT = SLOTS;  // the slot of a factor that pauses slow processes, or SLOTS if there is none
constexpr bool HAS_FAST_REACTIONS = false;

// A state variable's absolute tolerance is `atol` times its largest value so far, counted up to the scale given here.
CF_TABLE double ATOL_SCALES[STATE_VARIABLES + 1] = {
    1.0,
};
constexpr u32 NOISE_SLOT = SLOTS;  // the first of two slots that bound the solver's error under roots, or SLOTS

// Sets the initial state. `inputs` holds the values that are given to each run.
template <class State, class Random>
CF_INLINE void initialise(State& x, const double* inputs, Random random, double time) {
    const double drug = 8.0;  // line 21
    const double growing = 200.0;  // line 22
    const double dormant = 5.0;  // line 23
    x[at::drug] = drug;
    x[at::growing] = growing;
    x[at::dormant] = dormant;
}

constexpr bool RATES_READ_TIME = false, HAS_DELAYS = false;

// The time derivative of each state variable.
// Its numbers are doubles, or vectors that hold a double for each of several runs.
template <class State, class Time, class Array>
CF_INLINE void rates(const State& __restrict__ x, Time time, Array rate) {
    const auto drug = x[at::drug];

    rate[at::drug] = -k_clear * drug;  // line 35
}

// A hash of the signs of the denominators in the rates. A step that changes it may have passed a pole.
template <class State, class Time> CF_INLINE auto denominator_signs(const State&, Time time) { return no_signs(time); }
// POLES_NEED_NEGATIVE_SLOT means that no denominator can change sign unless some slot is negative.
constexpr bool HAS_POLES = false, POLES_NEED_NEGATIVE_SLOT = true;

// The reactions fire at random. A channel is one direction of a reaction.
constexpr u32 COUNTS = 2, CHANNELS = 5, DRIVERS = 1, WATCHES = 0;

// The slots that hold molecule counts.
CF_TABLE Count COUNT_SLOTS[COUNTS + 1] = {
    { at::growing, IS_WHOLE },
    { at::dormant, IS_WHOLE },
};

// What one firing adds to the counts. After an edit, CHANGES_RATES must mark each row that changes what `rates` reads.
CF_TABLE HybridChannel<2> REACTIONS[CHANNELS + 1] = {
    // division, line 42: growing -> 2 growing
    { 0, { {+1, at::growing} } },
    // crowding, line 55: growing -> nothing
    { 0, { {-1, at::growing} } },
    // killing, line 69: growing -> nothing
    { 0, { {-1, at::growing} } },
    // sleeping, line 86: growing -> dormant
    { 0, { {-1, at::growing}, {+1, at::dormant} } },
    // waking, line 99: dormant -> growing
    { 0, { {+1, at::growing}, {-1, at::dormant} } },
};

// The drivers: the parts of the propensities that change between firings, and that no firing changes. `moving` has the
// state variables at one time or over a range, and `x` the other slots.
template <class State, class Moving, class Time>
CF_INLINE void evaluate_drivers([[maybe_unused]] const State& x, [[maybe_unused]] const Moving& moving,
                                [[maybe_unused]] Time time, [[maybe_unused]] Time* drivers) {
    const Time drug = moving[at::drug];
    const auto killing_driver = drug / (EC50 + drug);  // line 76
    drivers[0] = killing_driver;
}

// Each channel's propensity, or its bounds if the drivers and the time are ranges.
template <class State, class Time>
CF_INLINE void propensities([[maybe_unused]] const State& x, [[maybe_unused]] const Time* drivers,
                            [[maybe_unused]] Time time, [[maybe_unused]] Time* propensity) {
    const Time killing_driver = drivers[0];
    const double growing = x[at::growing];
    const double dormant = x[at::dormant];
    propensity[0] = k_divide * growing;  // division
    propensity[1] = k_divide / capacity * growing * growing;  // crowding
    propensity[2] = killing_driver * (k_kill * growing);  // killing
    propensity[3] = k_sleep * growing;  // sleeping
    propensity[4] = k_wake * dormant;  // waking
}

// Copies of the parts of triggers and switches that only firings change. The run stops when one of them changes.
template <class State> CF_INLINE void watch([[maybe_unused]] const State& x, [[maybe_unused]] double* values) {
}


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
    case 0: return site;
    case 1: return k_clear;
    case 2: return k_divide;
    case 3: return capacity;
    case 4: return k_kill;
    case 5: return EC50;
    case 6: return k_sleep;
    case 7: return k_wake;
    }
    return 0.0;
}

// The other values that can be selected as columns. Formulas here and in `observe_rule` are copies: edit them too.
template <class State>
CF_COLD double observe(u32 which, const State& x, double time) {
    switch (which) {
    case 8: return x[at::drug];  // drug
    case 9: return x[at::drug] / site;  // [drug]
    case 10: return x[at::growing];  // growing
    case 11: return x[at::growing] / site;  // [growing]
    case 12: return x[at::dormant];  // dormant
    case 13: return x[at::dormant] / site;  // [dormant]
    case 14: return k_divide * x[at::growing];  // division
    case 15: return k_divide * x[at::growing] * x[at::growing] / capacity;  // crowding
    case 16: return k_kill * x[at::growing] * x[at::drug] / (EC50 + x[at::drug]);  // killing
    case 17: return k_sleep * x[at::growing];  // sleeping
    case 18: return k_wake * x[at::dormant];  // waking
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
constexpr bool HAS_STATE_JUMPS = true;  // whether any trigger, switch or condition depends on the state, or reactions fire
CF_TABLE bool TRIGGER_READS_STATE[EVENTS + 1] = {  };

}  // namespace cf::model

#include "jacobian.cuh"
#include "ode/layout.cuh"
#include "hybrid/fire.cuh"
