// A spiking neural P system, for `simulate`. Written by Cytoforge. Line numbers refer to snp-sort.txt.
// Its initial spikes and input trains are in tables.bin, and so are its synapses.
// Its rules are a table there, as they are too many for code.
//
// Layouts, which all give the same results; only the one in use is compiled:
//   grid     a run's neurons over all threads; chosen for few runs, as 24 neurons and 100 synapses lie in tables, not registers
//   changes  CPU, a thread a run that visits what changes; chosen for hundreds of neurons or more
//   thread   a thread a run; chosen otherwise
#include "snp/tables.cuh"

namespace cf {

using Spikes = u16;  // holds what a neuron sends in one step
constexpr bool DELAYS = false;
constexpr bool CHOICES = false;  // can two rules of a neuron apply at once?
constexpr bool WEBSNAPSE_V2 = false;  // a closed neuron keeps what it is sent, and pays as it opens
constexpr Among AMONG = Among::ALL;  // which of the neurons that can fire may do so
constexpr bool ALONE = false;  // only one of those
constexpr bool WEIGHTS = false;
constexpr bool HUGE_SUMS = false;  // can one step's delivery overflow by itself?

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
