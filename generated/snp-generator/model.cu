// A spiking neural P system, for `simulate`. Written by Cytoforge. Line numbers refer to snp-generator.json.
// Its initial spikes and input trains are in tables.bin.
// Its rules are code, as they are few.
//
// Layouts, which all give the same results; only the one in use is compiled:
//   thread   a thread a run; the only one, as 4 neurons and 5 synapses are code, and fit registers
#include "snp/tables.cuh"

namespace cf {

using Spikes = u16;  // holds what a neuron sends in one step
constexpr bool DELAYS = false;
constexpr bool CHOICES = true;  // can two rules of a neuron apply at once?
constexpr bool WEBSNAPSE_V2 = false;  // a closed neuron keeps what it is sent, and pays as it opens
constexpr Among AMONG = Among::ALL;  // which of the neurons that can fire may do so
constexpr bool ALONE = false;  // only one of those

}  // namespace cf

#include "snp/rule.cuh"

namespace cf {

// Offers each rule that applies to `k` spikes, as rule<its number, consumed, sent, delay>.
// Neurons with the same rules are of one kind.
template <class Offer> CF_INLINE void each_rule(const Tables&, u32 kind, u64 k, const Offer& offer) {
    switch (kind) {
    case 0:  // `n1`
        if (k == 2) offer(rule<0, 1, 1, 0>());  // a^2/a -> a, first on line 4
        if (k == 2) offer(rule<1, 2, 1, 0>());  // a^2 -> a, first on line 4
        break;
    case 1:  // `n2`
        if (k == 1) offer(rule<2, 1, 1, 0>());  // a -> a, first on line 6
        break;
    case 2:  // `n3`
        if (k == 1) offer(rule<2, 1, 1, 0>());  // a -> a, first on line 6
        if (k == 2) offer(rule<3, 2, 0, 0>());  // a^2 -> 0, first on line 8
        break;
    default:
        break;
    }
}

}  // namespace cf

namespace cf {

#define CF_FEW_NEURONS 4

// Visits each neuron, with its number and kind.
template <class Visit> CF_INLINE void each_neuron(const Tables&, const Visit& visit) {
    visit(0, 0);  // n1
    visit(1, 1);  // n2
    visit(2, 2);  // n3
    visit(3, OUTPUT + 0);  // out
}

// The same, with the spikes that its synapses bring.
template <class Sent, class Visit> CF_INLINE void each_arrival(const Tables&, const Sent& sent, const Visit& visit) {
    visit(0, 0, sent(1));  // n1
    visit(1, 1, sent(0));  // n2
    visit(2, 2, sent(0) + sent(1));  // n3
    visit(3, OUTPUT + 0, sent(2));  // out
}

}  // namespace cf

#include "snp/thread.cuh"
