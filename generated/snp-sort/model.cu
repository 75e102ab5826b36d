// A spiking neural P system, for `simulate`. Written by Cytoforge. Line numbers refer to snp-sort.txt.
// Its initial spikes and input trains are in tables.bin, and so are its synapses.
// Its rules are in that file too, as they are too many to compile.
//
// Layouts, which all give the same results; only the one in use is compiled:
//   grid     a run's neurons spread over all threads; chosen for few runs, as 24 neurons and 100 synapses lie in tables, not registers
//   changes  CPU, one thread per run, event-driven; chosen for hundreds of neurons or more
//   thread   one thread per run; chosen otherwise
#include "snp/tables.cuh"

namespace cf {

using Spikes = u16;  // holds what a neuron sends in one step
constexpr bool DELAYS = false;
constexpr bool CHOICES = false;  // can two rules of a neuron apply at once?
constexpr bool WEBSNAPSE_V2 = false;  // a closed neuron keeps arriving spikes, and consumes its own only when it opens
constexpr Eligible ELIGIBLE = Eligible::ALL;  // which neurons with an applicable rule may fire
constexpr bool ONE_NEURON = false;  // does only one of those fire in a step?
constexpr bool WEIGHTS = false;  // has any synapse a weight other than 1?
constexpr bool SUMS_MAY_OVERFLOW = false;  // can the spikes that reach a neuron in one step overflow 63 bits?

}  // namespace cf

#include "snp/rule.cuh"
#include "snp/look_up.cuh"

#include "snp/wiring.cuh"

#if defined(CF_LAYOUT_thread)
#include "snp/thread.cuh"
#elif defined(CF_LAYOUT_grid)
#include "snp/grid.cuh"
#elif defined(CF_LAYOUT_changes)
#include "snp/changes.cuh"
#endif
#ifdef CF_PAUSES
#include "snp/pause.cuh"
#endif
