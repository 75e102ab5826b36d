// Genetic toggle switch
// Differential equations, written by Cytoforge. Line numbers refer to toggle-switch.xml.
// After an edit, `cytoforge run` on this folder compiles and runs it as it stands.
//
// Method: explicit Runge-Kutta steps, and implicit Rosenbrock steps while a run is stiff.
// Layouts: `thread` on the GPU and `scalar` on the CPU. Each gives a run one thread, because runs
// choose their own steps.
#define CF_IN_REGISTERS 1  // 1 if the unknowns are few enough to be kept there
#include "ode/types.cuh"

namespace cf::model {
constexpr Method METHOD = Method::Switching;

// Fixed values.
constexpr double cell = 1.0;  // line 11
constexpr double k_make = 40.0;  // line 18
constexpr double K = 40.0;  // line 19
constexpr double n = 2.0;  // line 20
constexpr double k_decay = 0.2;  // line 21
constexpr double dose = 50.0;  // line 23

// The slots of a run's state.
namespace at {
enum : u32 {
    // what is integrated; a species is its amount
    A,
    B,
    // values that events or inputs set
    inducer,
};
}
constexpr u32 UNKNOWNS = 2, ALGEBRAIC = 0, FIRST_SWITCH = 3, SLOTS = 3;
constexpr u32 SLOW = SLOTS;  // the slot that holds slow processes still while others find their balance
constexpr bool FAST = false;  // whether there are fast reactions

// --atol is multiplied by the largest value that an unknown has had, up to its unit here.
CF_TABLE double UNITS[UNKNOWNS + 1] = {
    1.0, 1.0,
};
constexpr u32 NOISE = SLOTS;  // the first of two slots that say how negative a root's base may be and count as 0

template <class State, class Random>
CF_INLINE void initialise(State& x, const double* inputs, Random random, double time) {
    const double A = 200.0;  // line 14
    const double B = 0.0;  // line 15
    const double inducer = 0.0;  // line 22
    x[at::A] = A;
    x[at::B] = B;
    x[at::inducer] = inducer;
}

constexpr bool TIMED = false, DELAYS = false;  // whether the rates read time, and anything the past

// The rate of change of each unknown.
template <class State> CF_INLINE void rates(const State& x, double time, double* __restrict__ rate) {
    const double B = x[at::B];
    const double A = x[at::A];
    const double inducer = x[at::inducer];

    const double make_A = k_make / (1.0 + power(B / K, n));  // line 33
    const double decay_A = k_decay * A;  // line 88
    const double make_B = k_make / (1.0 + power(A / (K * (1.0 + inducer)), n));  // line 58
    const double decay_B = k_decay * B;  // line 98

    rate[at::A] = make_A - decay_A;  // line 14
    rate[at::B] = make_B - decay_B;  // line 15
}

// A hash of the signs of the denominators in the rates. A step that changes it may have passed a pole.
template <class State> CF_INLINE u32 denominator_signs(const State&, double) { return 0; }
constexpr bool POLES = false, POLES_NEED_NEGATIVE_SLOT = true;

// The regime of a part of the rates that jumps, at one time or over a range. The switches come first.
template <class State, class Time>
CF_INLINE Time jump(u32, const State&, Time) { return 0.0; }

// For a switch on the solution, what is 0 where its regime changes.
template <class State, class Time>
CF_INLINE Time gap(u32, const State&, Time) { return 0.0; }

// A nonlinear function of time in the rates. Steps stay short enough to see its shape.
template <class State, class Time>
CF_INLINE Time forcing(u32, const State&, Time) { return 0.0; }

// A copy of a rate that changes with time. Forcings are ignored where its bounds are narrow.
template <class State, class Time>
CF_INLINE Time forced_rate(u32, const State&, Time) { return 0.0; }

// An event's trigger, at one time or over a range.
template <class State, class Time>
CF_INLINE Condition<Time> trigger(u32 which, const State& x, Time time) {
    switch (which) {
    case 0: return time >= 80.0;  // add_inducer, line 106
    case 1: return time >= 120.0;  // wash_out, line 124
    }
    return false;
}

// An event's delay.
template <class State, class Random>
CF_INLINE double delay(u32, const State&, double, Random&) { return 0.0; }

// An event's priority.
template <class State, class Random>
CF_INLINE double priority(u32, const State&, double, Random&) { return 0.0; }

// Works out all of an event's values, before any is assigned.
template <class State, class Random>
CF_INLINE void evaluate(u32 which, const State& x, double time, Random& random, double* values) {
    switch (which) {
    case 0: {  // add_inducer, line 106
        values[0] = dose;
        break;
    }
    case 1: {  // wash_out, line 124
        values[0] = 0.0;
        break;
    }
    }
}

// Assigns them.
template <class State>
CF_INLINE void assign(u32 which, State& x, double time, const double* values) {
    switch (which) {
    case 0: {  // add_inducer, line 106
        x[at::inducer] = values[0];
        break;
    }
    case 1: {  // wash_out, line 124
        x[at::inducer] = values[0];
        break;
    }
    }
}

// Formulas and fixed values that --select can name. They are compiled only if it does, and never read by a run.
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

// The other values that it can name. Here and above, formulas are copies: edit them too.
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

constexpr u32 EVENTS = 2, ASSIGNMENTS = 1;  // the most that one event makes
CF_TABLE u32 EVENT_FLAGS[EVENTS + 1] = {
    STARTS_TRUE | PERSISTENT | EARLY_VALUES | TIMED_TRIGGER,  // add_inducer
    STARTS_TRUE | PERSISTENT | EARLY_VALUES | TIMED_TRIGGER,  // wash_out
};
constexpr u32 STATE_SWITCHES = 0, FIRST_LAYER = 3;  // the switches on the solution
CF_TABLE u32 SWITCH_FLAGS[STATE_SWITCHES + 1] = {  };
constexpr bool ANY_ROUNDS = false;
constexpr u32 CONDITIONS = 0;  // the jumps that follow the switches
constexpr u32 FORCINGS = 0, FORCED_COUNT = 0;
CF_TABLE u32 FORCED[FORCED_COUNT + 1] = {  };  // the unknown of each forced rate
CF_TABLE bool IS_CLOCK[UNKNOWNS + 1] = {  };  // whether an unknown stands for time in forcings
constexpr bool ANY_MOVES = false;
CF_TABLE bool TRIGGER_MOVES[EVENTS + 1] = { false, false };  // whether it reads the solution

}  // namespace cf::model

#include "jacobian.cuh"
#include "ode/kernel.cuh"
