// Seasonal epidemic
// Exact stochastic simulation, written by Cytoforge. Line numbers refer to seasonal-epidemic.xml.
// After an edit, `cytoforge run` on this folder compiles and runs the edited program.
//
// Layouts, which all give the same results; only those in use are compiled:
//   thread  GPU, one thread per run; chosen for many runs, as 8 slots and 4 channels fit registers
//   shared  GPU, one thread per run in shared memory; only if asked for
//   warp    GPU, one warp per run; chosen for few runs, and for the last of many
//   vector  CPU, runs in vector lanes; chosen for many runs
//   scalar  CPU, one run per thread; chosen for few runs, and for the last of many
#include "ssa/tables.cuh"

namespace cf::model {
using real = double;  // the type of counts and propensities; time and formulas are always double

// Fixed values.
constexpr double town = 1.0;  // line 18
constexpr double population = 5000.0;  // line 26
constexpr double beta_mean = 0.25;  // line 27
constexpr double seasonality = 0.3;  // line 28
constexpr double k_import = 2e-5;  // line 31
constexpr double k_recover = 0.14;  // line 32
constexpr double k_wane = 0.006;  // line 33

// A run's state is an array `x`. These are its indices, called slots.
namespace at {
enum : u32 {
    CF_ONE,  // always holds 1
    // molecule counts
    susceptible,
    infected,
    recovered,
    // values that events or inputs set
    contacts,
    // parts of triggers that firings can change
    lockdown_watch,
    reopening_watch,
    // upper bounds of propensities that depend on time
    infection_rate,
};
}
// Slots 1 to COUNTS hold molecule counts. Upper bounds of propensities fill the slots from FIRST_BOUND on.
constexpr u32 COUNTS = 3, FIRST_BOUND = 7, SLOTS = 8;

// Sets the initial state. Returns the slot of a count that inputs or random draws made fractional, or 0.
template <class State, class Random> CF_INLINE u32 initialise(State x, const double* inputs, Random random) {
    const double susceptible = 4995.0;  // line 21
    const double infected = 5.0;  // line 22
    const double recovered = 0.0;  // line 23
    const double contacts = 1.0;  // line 30
    x[at::susceptible] = whole(susceptible);
    x[at::infected] = whole(infected);
    x[at::recovered] = whole(recovered);
    x[at::contacts] = contacts;
    return 0;
}

// Each reaction's propensity, and what one firing adds to the counts.
constexpr u32 GROUPS = 1, GROUP_SIZE = 4;  // the rows of REACTIONS are searched in groups
constexpr u32 ORDER = 1, MAX_CHANGES = 2;  // the most factors, and the most changed counts, in any row
using Term = Product<real, ORDER>;
using Delta = float;
template <class... Slots> CF_CONSTEXPR Term product(double k, Slots... x) { return product_of<Term>(k, x...); }

CF_TABLE ChannelOf<Term, Delta, MAX_CHANGES> REACTIONS[GROUPS * GROUP_SIZE] = {
    // infection, line 67: susceptible + infected -> 2 infected
    { product(1.0, at::infection_rate), { {-1, at::susceptible}, {+1, at::infected} } },
    // imported_case, line 85: susceptible -> infected
    { product(k_import, at::susceptible), { {-1, at::susceptible}, {+1, at::infected} } },
    // recovery, line 98: infected -> recovered
    { product(k_recover, at::infected), { {-1, at::infected}, {+1, at::recovered} } },
    // waning, line 111: recovered -> susceptible
    { product(k_wane, at::recovered), { {+1, at::susceptible}, {-1, at::recovered} } },
};

// A part of the trigger of event lockdown, line 127.
CF_INLINE double lockdown_watch(double infected) {
    return number(infected > 150.0);
}

// A part of the trigger of event reopening, line 146.
CF_INLINE double reopening_watch(double infected) {
    return number(infected < 20.0);
}

// The propensity of susceptible + infected -> 2 infected, line 75.
template <class Time> CF_INLINE Time infection_rate(double contacts, double susceptible, double infected, Time time) {
    const auto beta = beta_mean * (1.0 + seasonality * cos(2.0 * 3.141592653589793 * time / 365.0));  // line 36
    return zero_if_undefined(contacts * beta * susceptible * infected / population, susceptible < 1.0 || infected < 1.0);
}

// Re-evaluates the slots that cache a formula, after a firing has changed the formula's inputs.
template <class State> CF_INLINE void refresh([[maybe_unused]] State& x) {
    if (x.changed(at::infected)) x.set_watch(at::lockdown_watch, lockdown_watch(x[at::infected]));
    if (x.changed(at::infected)) x.set_watch(at::reopening_watch, reopening_watch(x[at::infected]));
    if (x.changed(at::contacts, at::susceptible, at::infected)) x.set_bound(at::infection_rate, infection_rate(x[at::contacts], x[at::susceptible], x[at::infected], x.window));
}

// A propensity that depends on time: its value at one time, or its bounds over a range.
template <class State, class Time>
CF_INLINE Time timed_rate(u32 which, const State& x, Time time) {
    switch (which) {
    case at::infection_rate: return infection_rate(x[at::contacts], x[at::susceptible], x[at::infected], time);
    }
    return 0.0;
}

// An event's trigger, at one time or over a range.
template <class State, class Time>
CF_INLINE Condition<Time> trigger(u32 which, const State& x, Time time) {
    switch (which) {
    case 0: return x[at::lockdown_watch] != 0.0;  // lockdown, line 126
    case 1: return x[at::reopening_watch] != 0.0;  // reopening, line 145
    }
    return false;
}

// An event's delay.
template <class State, class Random>
CF_INLINE double delay(u32 which, const State& x, double time, Random& random) {
    switch (which) {
    case 0: return 7.0;  // lockdown, line 126
    }
    return 0.0;
}

// An event's priority.
template <class State, class Random>
CF_INLINE double priority(u32, const State&, double, Random&) { return 0.0; }

// Evaluates all of an event's values, before any is assigned.
template <class State, class Random>
CF_INLINE void evaluate(u32 which, const State& x, double time, Random& random, double* values) {
    switch (which) {
    case 0: {  // lockdown, line 126
        values[0] = 0.4;
        break;
    }
    case 1: {  // reopening, line 145
        values[0] = 1.0;
        break;
    }
    }
}

// Assigns the values that `evaluate` gave.
template <class State>
CF_INLINE void assign(u32 which, State& x, double time, const double* values) {
    switch (which) {
    case 0: {  // lockdown, line 126
        x[at::contacts] = values[0];
        break;
    }
    case 1: {  // reopening, line 145
        x[at::contacts] = values[0];
        break;
    }
    }
}

// Formulas and fixed values that can be selected as columns. Compiled only if one is selected.
template <class State>
CF_COLD double observe_rule(u32 which, const State& x, double time) {
    const auto beta = beta_mean * (1.0 + seasonality * cos(2.0 * 3.141592653589793 * time / 365.0));  // line 36
    switch (which) {
    case 0: return town;
    case 1: return population;
    case 2: return beta_mean;
    case 3: return seasonality;
    case 4: return beta;
    case 6: return k_import;
    case 7: return k_recover;
    case 8: return k_wane;
    case 15: return x[at::contacts] * beta * x[at::susceptible] * x[at::infected] / population;  // infection
    }
    return 0.0;
}

// The other values that can be selected as columns. Formulas here and in `observe_rule` are copies: edit them too.
template <class State>
CF_COLD double observe(u32 which, const State& x, double time) {
    switch (which) {
    case 5: return x[at::contacts];  // contacts
    case 10: return x[at::susceptible] / town;  // [susceptible]
    case 12: return x[at::infected] / town;  // [infected]
    case 14: return x[at::recovered] / town;  // [recovered]
    case 16: return k_import * x[at::susceptible];  // imported_case
    case 17: return k_recover * x[at::infected];  // recovery
    case 18: return k_wane * x[at::recovered];  // waning
    }
    return CF_IF_RULES(observe_rule(which, x, time));
}

constexpr u32 EVENTS = 2, ASSIGNMENTS = 1;  // the number of events, and the most assignments in one
constexpr bool HAS_PRIORITIES = false;
CF_TABLE u32 EVENT_FLAGS[EVENTS + 1] = {
    INITIALLY_TRUE | PERSISTENT | VALUES_FROM_TRIGGER_TIME,  // lockdown
    INITIALLY_TRUE | PERSISTENT | VALUES_FROM_TRIGGER_TIME,  // reopening
};

}  // namespace cf::model

#include "ssa/layout.cuh"
