// Genetic toggle switch
// Exact stochastic simulation, written by Cytoforge. Line numbers refer to toggle-switch.xml.
// After an edit, `cytoforge run` on this folder compiles and runs it as it stands.
//
// Layouts, which all give the same results; only those in use are compiled:
//   thread  GPU, a thread a run; chosen for many runs, as 6 slots and 4 channels fit registers
//   shared  GPU, a thread a run in shared memory; only if asked for
//   warp    GPU, a warp a run; chosen for few runs, and for the last of many
//   vector  CPU, runs in vector lanes; chosen for many runs
//   scalar  CPU, one run a thread; chosen for few runs, and for the last of many
#include "ssa/tables.cuh"

namespace cf::model {
using real = double;  // counts and propensities; time and formulas are always double

// Fixed values.
constexpr double cell = 1.0;
constexpr double k_make = 40.0;
constexpr double K = 40.0;
constexpr double n = 2.0;
constexpr double k_decay = 0.2;
constexpr double dose = 50.0;

// The slots of a run's state.
namespace at {
enum : u32 {
    CF_ONE,
    // molecule counts
    A,
    B,
    // values that events or inputs set
    inducer,
    // propensities that are not mass action
    make_A_rate,
    make_B_rate,
};
}
constexpr u32 COUNTS = 2, FIRST_BOUND = 6, SLOTS = 6;

template <class State, class Random> CF_INLINE void initialise(State x, const double* inputs, Random random) {
    const double A = 200.0;
    const double B = 0.0;
    const double inducer = 0.0;
    x[at::A] = whole(A);
    x[at::B] = whole(B);
    x[at::inducer] = inducer;
}

// Each reaction's propensity, and what one firing adds to the counts.
constexpr u32 GROUPS = 1, GROUP = 4;  // the table's rows, in groups for the search
constexpr u32 ORDER = 1, WIDTH = 1;  // the most factors and changes in a row
using Term = Product<real, ORDER>;
using Delta = float;
template <class... Slots> CF_CONSTEXPR Term product(double k, Slots... x) { return product_of<Term>(k, x...); }

CF_TABLE ChannelOf<Term, Delta, WIDTH> REACTIONS[GROUPS * GROUP] = {
    // make_A, line 26: nothing -> A
    { product(1.0, at::make_A_rate), { {+1, at::A} } },
    // make_B, line 51: nothing -> B
    { product(1.0, at::make_B_rate), { {+1, at::B} } },
    // decay_A, line 84: A -> nothing
    { product(k_decay, at::A), { {-1, at::A} } },
    // decay_B, line 94: B -> nothing
    { product(k_decay, at::B), { {-1, at::B} } },
};

// The propensity of nothing -> A, line 33.
CF_INLINE double make_A_rate(double B) {
    return k_make / (1.0 + power(B / K, n));
}

// The propensity of nothing -> B, line 58.
CF_INLINE double make_B_rate(double A, double inducer) {
    return k_make / (1.0 + power(A / (K * (1.0 + inducer)), n));
}

// Keeps the slots that hold formulas up to date after a firing.
template <class State> CF_INLINE void refresh([[maybe_unused]] State& x) {
    if (x.changed(at::B)) x.set_rate(at::make_A_rate, make_A_rate(x[at::B]));
    if (x.changed(at::A, at::inducer)) x.set_rate(at::make_B_rate, make_B_rate(x[at::A], x[at::inducer]));
}

// A rate that depends on time, at one time or over a range.
template <class State, class Time>
CF_INLINE Time timed_rate(u32, const State&, Time) { return 0.0; }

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
CF_INLINE void assign(u32 which, const State& x, double time, const double* values) {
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

// What --select can name besides the slots. It is reported, and never read by a run.
template <class State>
CF_COLD double observe(u32 which, const State& x, double time) {
    switch (which) {
    case 0: return cell;
    case 1: return k_make;
    case 2: return K;
    case 3: return n;
    case 4: return k_decay;
    case 5: return x[at::inducer];  // inducer
    case 6: return dose;
    case 8: return x[at::A] / cell;  // [A]
    case 10: return x[at::B] / cell;  // [B]
    case 11: return k_make / (1.0 + power(x[at::B] / K, n));  // make_A
    case 12: return k_make / (1.0 + power(x[at::A] / (K * (1.0 + x[at::inducer])), n));  // make_B
    case 13: return k_decay * x[at::A];  // decay_A
    case 14: return k_decay * x[at::B];  // decay_B
    }
    return 0.0;
}

constexpr u32 EVENTS = 2, ASSIGNMENTS = 1;  // the most that one event makes
CF_TABLE u32 EVENT_FLAGS[EVENTS + 1] = {
    STARTS_TRUE | PERSISTENT | EARLY_VALUES | TIMED_TRIGGER,  // add_inducer
    STARTS_TRUE | PERSISTENT | EARLY_VALUES | TIMED_TRIGGER,  // wash_out
};

}  // namespace cf::model

#include "ssa/layout.cuh"
