// A spiking neural P system, for `simulate`. Written by Cytoforge. Line numbers refer to snp-bitonic.txt.
// Its initial spikes and input trains are in tables.bin, and so are its synapses.
// Its rules are compiled below.
//
// Layouts, which all give the same results; only the one in use is compiled:
//   grid     a run's neurons spread over all threads; chosen for few runs, as 104 neurons and 168 synapses lie in tables, not registers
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

namespace cf {

// Calls `applies` with each rule that is applicable to `k` spikes, as rule<number, spikes consumed, spikes sent, delay>.
// Neurons with the same rules are of one kind.
template <class Apply> CF_INLINE void each_rule(const Tables&, u32 kind, u64 k, const Apply& applies) {
    switch (kind) {
    case 0:  // `0`, `1`, `2`, `3`, `4`, `5` and 42 more
        if (k >= 1) applies(rule<0, 1, 1, 0>());  // a+/a -> a, first on line 109
        break;
    case 1:  // `8`, `10`, `12`, `14`, `24`, `25` and 18 more
        if (k == 1) applies(rule<2, 1, 0, 0>());  // a -> 0, first on line 118
        if (k == 2) applies(rule<1, 2, 1, 0>());  // a^2 -> a, first on line 117
        break;
    case 2:  // `9`, `11`, `13`, `15`, `26`, `27` and 18 more
        if (k == 1) applies(rule<4, 1, 1, 0>());  // a -> a, first on line 120
        if (k == 2) applies(rule<3, 2, 0, 0>());  // a^2 -> 0, first on line 119
        break;
    default:
        break;
    }
}

}  // namespace cf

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
