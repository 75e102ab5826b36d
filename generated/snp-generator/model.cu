// A spiking neural P system, for `simulate`. Written by Cytoforge. Line numbers refer to snp-generator.json.
// Its initial spikes and input trains are in tables.bin.
// Its rules are compiled below.
//
// Layouts, which all give the same results; only the one in use is compiled:
//   thread   one thread per run; the only layout, as 4 neurons and 5 synapses are code, and fit registers
#include "snp/tables.cuh"

namespace cf {

using Spikes = u16;  // holds what a neuron sends in one step
constexpr bool DELAYS = false;
constexpr bool CHOICES = true;  // can two rules of a neuron apply at once?
constexpr bool WEBSNAPSE_V2 = false;  // a closed neuron keeps arriving spikes, and consumes its own only when it opens
constexpr Eligible ELIGIBLE = Eligible::ALL;  // which neurons with an applicable rule may fire
constexpr bool ONE_NEURON = false;  // does only one of those fire in a step?

}  // namespace cf

#include "snp/rule.cuh"

namespace cf {

// Calls `applies` with each rule that is applicable to `k` spikes, as rule<number, spikes consumed, spikes sent, delay>.
// Neurons with the same rules are of one kind.
template <class Apply> CF_INLINE void each_rule(const Tables&, u32 kind, u64 k, const Apply& applies) {
    switch (kind) {
    case 0:  // `n1`
        if (k == 2) applies(rule<0, 1, 1, 0>());  // a^2/a -> a, first on line 4
        if (k == 2) applies(rule<1, 2, 1, 0>());  // a^2 -> a, first on line 4
        break;
    case 1:  // `n2`
        if (k == 1) applies(rule<2, 1, 1, 0>());  // a -> a, first on line 6
        break;
    case 2:  // `n3`
        if (k == 1) applies(rule<2, 1, 1, 0>());  // a -> a, first on line 6
        if (k == 2) applies(rule<3, 2, 0, 0>());  // a^2 -> 0, first on line 8
        break;
    default:
        break;
    }
}

}  // namespace cf

namespace cf {

#define CF_FEW_NEURONS 4

// Calls visit(number, kind) for each neuron.
template <class Visit> CF_INLINE void each_neuron(const Tables&, const Visit& visit) {
    visit(0, 0);  // n1
    visit(1, 1);  // n2
    visit(2, 2);  // n3
    visit(3, OUTPUT + 0);  // out
}

// Calls visit(number, kind, spikes that arrive) for each neuron. sent(i) is the number of spikes that neuron i
// sent.
template <class Sent, class Visit> CF_INLINE void each_arrival(const Tables&, const Sent& sent, const Visit& visit) {
    visit(0, 0, sent(1));  // n1
    visit(1, 1, sent(0));  // n2
    visit(2, 2, sent(0) + sent(1));  // n3
    visit(3, OUTPUT + 0, sent(2));  // out
}

}  // namespace cf

#include "snp/thread.cuh"
#ifdef CF_PAUSES
#include "snp/pause.cuh"
#endif
