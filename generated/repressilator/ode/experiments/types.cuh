// The definitions that model.cu uses in the program of a fitting problem, whose runs are its experiments.
#pragma once
#include "common/target.cuh"

namespace cf::experiments {

constexpr u32 NONE = ~0u;

// Where a run gets the value of one input.
struct Binding {
    double number;
    u32 entry;      // of the parameter vector, or NONE for the `number`
    u32 parameter;  // that entry's place among the parameters by which the run is differentiated, or NONE
    u64 is_logarithmic;  // whether that entry is estimated on a logarithmic scale
};

#ifdef CF_SENSITIVITIES
// A group of a run's parameters, and the inputs that they are.
struct Seeds {
    u32 group;
    const Binding* bindings;

    // Positive for the parameters that are estimated on a logarithmic scale.
    CF_INLINE Tangent logarithmic(u32 inputs) const {
        Tangent counts{};
        for (u32 input = 0; input != inputs; ++input) {
            if (bindings[input].is_logarithmic) counts += cf::unit_tangent(group, bindings[input].parameter);
        }
        return counts;
    }
};

CF_INLINE Tangent unit_tangent(const Seeds& seeds, u32 input) {
    return cf::unit_tangent(seeds.group, seeds.bindings[input].parameter);
}
#endif

}  // namespace cf::experiments
