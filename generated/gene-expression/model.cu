// Bursty gene expression
// Exact stochastic simulation, written by Cytoforge. Line numbers refer to gene-expression.xml.
// After an edit, `cytoforge run` on this folder compiles and runs the edited program.
//
// Layouts, which all give the same results; only those in use are compiled:
//   thread  GPU, one thread per run; chosen for many runs, as 5 slots and 6 channels fit registers
//   shared  GPU, one thread per run in shared memory; only if asked for
//   warp    GPU, one warp per run; chosen for few runs, and for the last of many
//   vector  CPU, runs in vector lanes; chosen for many runs
//   scalar  CPU, one run per thread; chosen for few runs, and for the last of many
#include "ssa/tables.cuh"

namespace cf::model {
using real = double;  // the type of counts and propensities; time and formulas are always double

// Fixed values.
constexpr double cell = 1.0;  // line 19
constexpr double k_on = 0.05;  // line 28
constexpr double k_off = 0.2;  // line 29
constexpr double k_transcribe = 10.0;  // line 30
constexpr double k_translate = 2.0;  // line 31
constexpr double k_mRNA_decay = 0.2;  // line 32
constexpr double k_protein_decay = 0.05;  // line 33

// A run's state is an array `x`. These are its indices, called slots.
namespace at {
enum : u32 {
    CF_ONE,  // always holds 1
    // molecule counts
    gene_off,
    gene_on,
    mRNA,
    protein,
};
}
// Slots 1 to COUNTS hold molecule counts. Upper bounds of propensities fill the slots from FIRST_BOUND on.
constexpr u32 COUNTS = 4, FIRST_BOUND = 5, SLOTS = 5;

// Sets the initial state. Returns the slot of a count that inputs or random draws made fractional, or 0.
template <class State, class Random> CF_INLINE u32 initialise(State x, const double* inputs, Random random) {
    const double gene_off = 1.0;  // line 22
    const double gene_on = 0.0;  // line 23
    const double mRNA = 0.0;  // line 24
    const double protein = 0.0;  // line 25
    x[at::gene_off] = whole(gene_off);
    x[at::gene_on] = whole(gene_on);
    x[at::mRNA] = whole(mRNA);
    x[at::protein] = whole(protein);
    return 0;
}

// Each reaction's propensity, and what one firing adds to the counts.
constexpr u32 GROUPS = 1, GROUP_SIZE = 6;  // the rows of REACTIONS are searched in groups
constexpr u32 ORDER = 1, MAX_CHANGES = 2;  // the most factors, and the most changed counts, in any row
using Term = Product<real, ORDER>;
using Delta = float;
template <class... Slots> CF_CONSTEXPR Term product(double k, Slots... x) { return product_of<Term>(k, x...); }

CF_TABLE ChannelOf<Term, Delta, MAX_CHANGES> REACTIONS[GROUPS * GROUP_SIZE] = {
    // activation, line 36: gene_off -> gene_on
    { product(k_on, at::gene_off), { {-1, at::gene_off}, {+1, at::gene_on} } },
    // inactivation, line 49: gene_on -> gene_off
    { product(k_off, at::gene_on), { {+1, at::gene_off}, {-1, at::gene_on} } },
    // transcription, line 62: nothing -> mRNA
    { product(k_transcribe, at::gene_on), { {+1, at::mRNA} } },
    // translation, line 75: nothing -> protein
    { product(k_translate, at::mRNA), { {+1, at::protein} } },
    // mRNA_decay, line 88: mRNA -> nothing
    { product(k_mRNA_decay, at::mRNA), { {-1, at::mRNA} } },
    // protein_decay, line 98: protein -> nothing
    { product(k_protein_decay, at::protein), { {-1, at::protein} } },
};

// Re-evaluates the slots that cache a formula, after a firing has changed the formula's inputs.
template <class State> CF_INLINE void refresh([[maybe_unused]] State& x) {
}

// A propensity that depends on time: its value at one time, or its bounds over a range.
template <class State, class Time>
CF_INLINE Time timed_rate(u32, const State&, Time) { return 0.0; }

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
    case 0: return cell;
    case 1: return k_on;
    case 2: return k_off;
    case 3: return k_transcribe;
    case 4: return k_translate;
    case 5: return k_mRNA_decay;
    case 6: return k_protein_decay;
    }
    return 0.0;
}

// The other values that can be selected as columns. Formulas here and in `observe_rule` are copies: edit them too.
template <class State>
CF_COLD double observe(u32 which, const State& x, double time) {
    switch (which) {
    case 8: return x[at::gene_off] / cell;  // [gene_off]
    case 10: return x[at::gene_on] / cell;  // [gene_on]
    case 12: return x[at::mRNA] / cell;  // [mRNA]
    case 14: return x[at::protein] / cell;  // [protein]
    case 15: return k_on * x[at::gene_off];  // activation
    case 16: return k_off * x[at::gene_on];  // inactivation
    case 17: return k_transcribe * x[at::gene_on];  // transcription
    case 18: return k_translate * x[at::mRNA];  // translation
    case 19: return k_mRNA_decay * x[at::mRNA];  // mRNA_decay
    case 20: return k_protein_decay * x[at::protein];  // protein_decay
    }
    return CF_IF_RULES(observe_rule(which, x, time));
}

constexpr u32 EVENTS = 0, ASSIGNMENTS = 0;  // the number of events, and the most assignments in one
constexpr bool HAS_PRIORITIES = false;
CF_TABLE u32 EVENT_FLAGS[EVENTS + 1] = {
};

}  // namespace cf::model

#include "ssa/layout.cuh"
