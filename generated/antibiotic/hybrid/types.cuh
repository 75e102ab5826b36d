// Hybrid simulation: the ODE solver integrates the rate rules, and reactions fire at random within its steps.
// These are the types in which model.cu states the reactions, and what a run keeps of them from step to step.
#pragma once
#define CF_HYBRID
#include "ode/types.cuh"
#include "ssa/growth.cuh"
#include "ssa/streams.cuh"
#include "ssa/tables.cuh"

namespace cf {

// Flags of a count.
enum : u32 {
    IS_WHOLE = 1,        // firings change it by whole numbers, and other values are rounded
    STARTS_VARIED = 2,   // its initial value depends on inputs or random draws, so the run reports any rounding
};

struct Count {
    u32 slot, flags;
};

// Flags of a channel, which is one direction of a reaction.
enum : u32 {
    CHANGES_RATES = 1,  // it changes a count that the rate rules read
    IS_WATCHED = 2,     // it changes a count that `model::watch` reads
};

// Changes of 0 pad the row.
template <u32 MAX_CHANGES> struct HybridChannel {
    u32 flags;
    Change<double> changes[MAX_CHANGES];
};

CF_INLINE Range zero_if_undefined(Range rate, Truth lacks_reactants) {
    return zero_if_undefined(rate, lacks_reactants.always);
}

struct Firings {
    // The next draw. It happens once the integral of the propensities' upper bounds has used up `wait`.
    DrawOf<double> next;
    u64 draws;            // the position of `next` in the random stream
    u64 fired;
    double window_width;  // of the last window that was narrower than its step
    double first_h;       // the step size that the error control asked for after the last cut, or 0 until then
    Cut cut;              // until the solver has handled the stop
    // For detecting runs that would never end; see hybrid/work.cuh.
    u64 growth_check, draws_at_pace_check;
    double time_at_pace_check;
    Growth growth;
};

}  // namespace cf
