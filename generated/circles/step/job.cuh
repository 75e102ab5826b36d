// What the kernels of an agent model are given, and what they keep on the device between launches.
// The host's side is in simulate/agents/abi.rs.
#pragma once
#include "common/random.cuh"

namespace cf {

constexpr u32 NONE = 0xffffffffu;
// Threads of a block that runs agents, and of one that counts or moves them.
constexpr u32 ACTING = 128, SORTING = 256;
// The log holds the counts of this many steps.
constexpr u32 LOG_STEPS = 1024;

enum Fault : u64 { NO_FAULT, LIST_FULL, BOARD_FULL, NO_SUCH_EDGE, NO_SUCH_ELEMENT, STRAY_ID, IDS_SPENT };

// The agents of one type in one state.
struct List {
    u64 count;
    void* buffer;
};

struct Kind {
    void* spare;  // a buffer that no list is using
    u64 next_id;
};

// A function's global condition.
struct Gate {
    u64 failing, skips, forced;
};

struct Control {
    u64 fault, function, culprit, needed;
    u64 iteration;
    u64 steps;  // finished in this run
    List lists[model::LISTS];
    Kind kinds[model::KINDS];
    Gate gates[model::FUNCTIONS + 1];
    u64 posted[model::MESSAGES + 1];
};

// A message list. The rest is for those that are read by bin.
struct Board {
    void* posted;
    void* sorted;
    u32* order;  // where each sorted message was posted
    u32* starts;
    u32* sizes;
    u32* ranks;
    u32* unsorted;
};

struct Job {
    Control* control;
    u64* log;
    u64* partials;  // a sum for each block
    u8* fates;      // these four have a place for each agent of a list
    u32* ids;
    void* nursery;
    void* drafts;
    Board input, output;
    u64 call;    // its place in the layers
    u64 blocks;  // of the launch that made the partial sums
    Key key;
};

// After the first fault every kernel does nothing.
CF_INLINE void raise(Control& control, Fault fault, u32 function, u32 culprit, u64 needed) {
    if (atomic_swap_if(&control.fault, u64(NO_FAULT), u64(fault)) != NO_FAULT) return;
    control.function = function;
    control.culprit = culprit;
    control.needed = needed;
}

}  // namespace cf
