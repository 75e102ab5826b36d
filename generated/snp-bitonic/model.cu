// A spiking neural P system, for `simulate`. Written by Cytoforge. Line numbers refer to snp-bitonic.txt.
// Its initial spikes and input trains are in tables.bin, and so are its synapses.
// Its rules are code, as they are few.
//
// Layouts, which all give the same results; only the one in use is compiled:
//   grid     a run's neurons over all threads; chosen for few runs, as 104 neurons and 168 synapses lie in tables, not registers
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

namespace cf {

// Offers each rule that applies to `k` spikes, as rule<its number, consumed, sent, delay>.
// Neurons with the same rules are of one kind.
template <class Offer> CF_INLINE void each_rule(const Tables&, u32 kind, u64 k, const Offer& offer) {
    switch (kind) {
    case 0:  // `0`, `1`, `2`, `3`, `4`, `5` and 42 more
        if (k >= 1) offer(rule<0, 1, 1, 0>());  // a+/a -> a, first on line 109
        break;
    case 1:  // `8`, `10`, `12`, `14`, `24`, `25` and 18 more
        if (k == 1) offer(rule<2, 1, 0, 0>());  // a -> 0, first on line 118
        if (k == 2) offer(rule<1, 2, 1, 0>());  // a^2 -> a, first on line 117
        break;
    case 2:  // `9`, `11`, `13`, `15`, `26`, `27` and 18 more
        if (k == 1) offer(rule<4, 1, 1, 0>());  // a -> a, first on line 120
        if (k == 2) offer(rule<3, 2, 0, 0>());  // a^2 -> 0, first on line 119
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
