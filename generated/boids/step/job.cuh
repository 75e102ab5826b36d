// The arguments of an agent model's kernels, and the state that they keep on the device between launches. The
// host's side is simulate/agents/abi.rs.
#pragma once
#include "common/random.cuh"

namespace cf {

constexpr u32 NONE = 0xffffffffu;
// The threads in a block of a kernel that runs agent functions, and of one that counts, sorts or scatters.
constexpr u32 AGENT_THREADS = 128, SCAN_THREADS = 256;
// The log is a ring buffer of the population counts of this many steps.
constexpr u32 LOG_STEPS = 1024;

enum Fault : u64 { NO_FAULT, LIST_FULL, MESSAGE_LIST_FULL, NO_SUCH_EDGE, NO_SUCH_ELEMENT, UNCOUNTED_ID, IDS_EXHAUSTED };

// The agents of one type in one state.
struct List {
    u64 count;
    void* buffer;
};

// An agent type.
struct AgentType {
    void* spare;  // a buffer that no list is using
    u64 next_id;
};

// The state of a function's global condition: whether an agent fails it, how often in a row it has blocked the
// function, and how often the function ran only because maxItterations was reached.
struct GlobalCondition {
    u64 failing, skips, forced;
};

// Flags that say that an agent has output two of something in one call, so that the first was lost.
enum Overwritten : u64 { SECOND_CHILD = 1, SECOND_MESSAGE = 2 };

struct Control {
    u64 fault, function, subject, needed;
    u64 iteration;
    u64 steps;  // the steps finished in this run
    List lists[model::LISTS];
    AgentType agent_types[model::AGENT_TYPES];
    GlobalCondition global_conditions[model::FUNCTIONS + 1];
    u64 message_counts[model::MESSAGES + 1];
    u64 overwritten[model::FUNCTIONS + 1];  // for each function, the flags of Overwritten
    u64 seed;
};

// A message list. The arrays after the first exist only if the messages are sorted into bins.
struct MessageList {
    void* messages;
    void* sorted;
    u32* order;  // [sorted message]: its index before sorting
    u32* starts;  // [bin]: the index of its first sorted message
    u32* sizes;  // [bin]: its number of messages, while they are counted
    u32* ranks;  // [message]: its index within its bin, in the order of the atomics
    u32* unsorted;  // the messages' indexes, grouped by bin but in that arbitrary order
};

constexpr u32 RECIPROCAL_BITS = 40;

// The runs that a launch serves. batch.cuh gives each its own part of the Job.
struct Batch {
    u32 runs, blocks_per_run;
    u64 reciprocal;       // 2^RECIPROCAL_BITS / blocks_per_run, rounded up
    const u8* constants;  // [run][constant_bytes], on the GPU
    u32 constant_bytes;
    u32 stride;  // the bytes from one run's working arrays and messages to the next run's
};

struct Job {
    Control* control;  // [run]
    u64* log;          // [step][run][list]
    u64* partials;  // a sum for each block
    u8* outcomes;   // this and the next three have an entry for each agent of the function's list
    u32* ids;
    void* new_agents;
    void* staged_messages;
    MessageList input, output;
    u64 call;    // the function's position in the layers
    u64 blocks;  // the blocks that each run had in the launch that made the partial sums
    Batch batch;
};

// Records the first fault. After it, no kernel does anything for that run.
CF_INLINE void raise(Control& control, Fault fault, u32 function, u32 subject, u64 needed) {
    if (atomic_swap_if(&control.fault, u64(NO_FAULT), u64(fault)) != NO_FAULT) return;
    control.function = function;
    control.subject = subject;
    control.needed = needed;
}

}  // namespace cf
