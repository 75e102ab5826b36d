// The types in which model.cu states what limits a leap.
#pragma once
#include "ssa/tables.cuh"

#define CF_LEAPS

namespace cf {

enum : u32 {
    RATE = 0,   // a propensity, which a leap may change by a part of itself
    GAP = 1,    // the difference between the sides of a comparison, which a leap must not close
    TIMED = 2,
};

// A case of `model::sensitive`. The counts that it reads are a stretch of `model::PROBED`.
struct Probe {
    u32 flags, first, count;
};

// What a leap works out. Arrays over counts go by slot.
template <u32 SLOTS, u32 CHANNELS> struct LeapNotes {
    double reach[SLOTS];                            // how far the count may move
    double drift[SLOTS], flux[SLOTS], noise[SLOTS]; // its net change, gross change and variance in unit time
    double before[SLOTS], after[SLOTS];
    double rate[CHANNELS];                          // at the start
    bool critical[CHANNELS];
};

// What a run keeps of its leaps. Notes too large for a thread's stack are kept with it.
template <u32 SLOTS, u32 CHANNELS> struct Leaps {
    using Notes = LeapNotes<SLOTS, CHANNELS>;
    static constexpr bool ON_STACK = sizeof(Notes) <= 4096;
    u64 taken, firings, draws;
    LeapNotes<ON_STACK ? 1 : SLOTS, ON_STACK ? 1 : CHANNELS> notes;
};

}  // namespace cf
