// A receptor that adapts to its ligand
// The experiments of a fitting problem, as differential equations. Written by Cytoforge.
// Line numbers refer to the problem's files, whose copies are in source/.
//
// A run is one experiment with one vector of parameters. This file simulates it, and likelihood.cu compares its outputs with
// the measurements. What cannot change an output is left out, or held at its initial value.
// After an edit, `cytoforge fit` on this folder compiles and runs the edited program.
//
// Method: explicit Runge-Kutta steps, and implicit Rosenbrock steps while a run is stiff.
// Layouts:
//   warp    GPU, a thread for each parameter of a run; chosen
//   thread  GPU, one thread per run; only if asked for
//   scalar  CPU, one run per thread
#define CF_IN_REGISTERS 1  // 1 if the state variables are few enough to stay in registers
#define CF_EXPERIMENTS  // the runs are the experiments of a fitting problem
#ifndef CF_VALUES_ONLY
#define CF_SENSITIVITIES 5  // the most parameters by which sensitivities.cuh differentiates one experiment
#include "ode/sensitivity/types.cuh"
#endif
#include "ode/experiments/types.cuh"
#include "ode/types.cuh"

namespace cf::model {
constexpr Method METHOD = Method::Switching;

// A run's state is an array `x`. These are its indices, called slots.
namespace at {
enum : u32 {
    // state variables, which are integrated; a species is stored as its amount
    free,
    active,
    internal,
    kinase,
    pKinase,
    // values that events or inputs set
    ligand,
    k_bind,
    k_internalise,
    k_recycle,
    k_phos,
    k_dephos,
};
}
// The last ALGEBRAIC state variables follow algebraic rules. The switches fill the slots from FIRST_SWITCH on.
constexpr u32 STATE_VARIABLES = 5, ALGEBRAIC = 0, FIRST_SWITCH = 11, SLOTS = 11;
constexpr u32 SLOW_FACTOR_SLOT = SLOTS;  // the slot of a factor that pauses slow processes, or SLOTS if there is none
constexpr bool HAS_FAST_REACTIONS = false;

// A state variable's absolute tolerance is `atol` times its largest value so far, counted up to the scale given here.
CF_TABLE double ATOL_SCALES[STATE_VARIABLES + 1] = {
    1.0, 1.0, 1.0, 1.0, 1.0,
};
constexpr u32 NOISE_SLOT = SLOTS;  // the first of two slots that bound the solver's error under roots, or SLOTS

// Sets the initial state. `inputs` holds the estimated parameters, unscaled, and what the experiment's first conditions set.
template <class State, class Random>
CF_INLINE void initialise(State& x, const double* inputs, Random random, double time) {
    const double free = 1.0;  // line 25 of model.xml
    const double active = 0.0;  // line 26 of model.xml
    const double internal = 0.0;  // line 27 of model.xml
    const double kinase = 1.0;  // line 28 of model.xml
    const double pKinase = 0.0;  // line 29 of model.xml
    const double ligand = inputs[5];  // line 2 of conditions.tsv
    const double k_bind = inputs[0];  // line 2 of parameters.tsv
    const double k_internalise = inputs[1];  // line 3 of parameters.tsv
    const double k_recycle = inputs[2];  // line 4 of parameters.tsv
    const double k_phos = inputs[3];  // line 5 of parameters.tsv
    const double k_dephos = inputs[4];  // line 6 of parameters.tsv
    x[at::free] = free;
    x[at::active] = active;
    x[at::internal] = internal;
    x[at::kinase] = kinase;
    x[at::pKinase] = pKinase;
    x[at::ligand] = ligand;
    x[at::k_bind] = k_bind;
    x[at::k_internalise] = k_internalise;
    x[at::k_recycle] = k_recycle;
    x[at::k_phos] = k_phos;
    x[at::k_dephos] = k_dephos;
}

constexpr bool RATES_READ_TIME = false, HAS_DELAYS = false;

// The time derivative of each state variable.
// Its numbers are doubles, or vectors that hold a double for each of several runs.
template <class State, class Time, class Array>
CF_INLINE void rates(const State& __restrict__ x, Time time, Array rate) {
    const auto k_recycle = x[at::k_recycle];
    const auto internal = x[at::internal];
    const auto k_bind = x[at::k_bind];
    const auto ligand = x[at::ligand];
    const auto free = x[at::free];
    const auto k_internalise = x[at::k_internalise];
    const auto active = x[at::active];
    const auto k_dephos = x[at::k_dephos];
    const auto pKinase = x[at::pKinase];
    const auto k_phos = x[at::k_phos];
    const auto kinase = x[at::kinase];

    const auto recycling = k_recycle * internal;  // line 73 of model.xml
    const auto binding = k_bind * ligand * free;  // line 47 of model.xml
    const auto internalisation = k_internalise * active;  // line 60 of model.xml
    const auto dephosphorylation = k_dephos * pKinase;  // line 102 of model.xml
    const auto phosphorylation = k_phos * active * kinase;  // line 89 of model.xml

    rate[at::free] = recycling - binding;  // line 25 of model.xml
    rate[at::active] = binding - internalisation;  // line 26 of model.xml
    rate[at::internal] = internalisation - recycling;  // line 27 of model.xml
    rate[at::kinase] = dephosphorylation - phosphorylation;  // line 28 of model.xml
    rate[at::pKinase] = phosphorylation - dephosphorylation;  // line 29 of model.xml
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
CF_COLD double observe_rule(u32, const State&, double) { return 0.0; }

// The other values that can be selected as columns. Formulas here and in `observe_rule` are copies: edit them too.
template <class State>
CF_COLD double observe(u32 which, const State& x, double time) {
    return CF_IF_RULES(observe_rule(which, x, time));
}

constexpr u32 EVENTS = 0, ASSIGNMENTS = 0;  // the number of events, and the most assignments in one
constexpr bool HAS_PRIORITIES = false;
CF_TABLE u32 EVENT_FLAGS[EVENTS + 1] = {
};

// What each experiment reports at its times of measurement.
constexpr u32 INPUTS = 6, OUTPUTS = 2;
template <class State> CF_COLD void outputs(const State& x, double time, double* values) {
    values[0] = x[at::active];
    values[1] = x[at::pKinase];
}

// What the solver needs to know of the functions above, to locate events, jumps and pulses.
constexpr u32 STATE_SWITCHES = 0, FIRST_LAYER = 11;  // state-dependent switches, and their first width's slot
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
#ifdef CF_SENSITIVITIES
#include "sensitivities.cuh"
#endif
#include "ode/layout.cuh"
