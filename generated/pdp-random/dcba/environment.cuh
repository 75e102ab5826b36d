// One environment of one run at one step, and the working memory of the threads that simulate it. A block's slot
// is its index among the blocks that apply to this environment.
#pragma once
#include "dcba/job.cuh"
#include "dcba/shares.cuh"
#include "dcba/group.cuh"

namespace cf {

constexpr u32 STATE_WORDS = PLACES + REGIONS;

// The sizes of the next four structs are mirrored in emit/pdp/interface.rs.
struct alignas(16) State {
    u64 words[STATE_WORDS];
};

// All zero between uses.
struct alignas(16) Sums {
    u32 sums[SUMS + 1];    // by place: the sum of weights in phase 1, and the highest priority in phase 2
    u32 new_charges[REGIONS];  // by region: a bit for each charge that an applicable block would give it
};

struct alignas(16) Lists {
    Slot applicable[SLOTS + 1];
    Slot competitors[2][COMPETITORS + 1];
};

struct alignas(16) Applications {
    u64 times[SLOTS + 1];    // by slot: how often the block is applied
    u64 shares[COMPETITORS + 1];  // by position in the list of competitors: its applications in this round of phase 1
};

struct Workspace {
    Sums& sums;
    Lists& lists;
    Applications& applications;
};

// A stream of random numbers that depends only on the run, the step and its starting position.
struct RandomStream {
    const Key& key;
    u32 run, step;
    u64 position;
    CF_INLINE RandomBits operator()() { return philox(key, run, step, position++); }
};

struct Environment {
    const Job& job;
    ThreadGroup& group;
    Tables tables;
    Workspace work;
    u64* counts;   // this environment's state
    u64* inboxes;  // the inboxes of all the run's environments
    u32 run_slot, number, step;
    bool failed = false;  // whether this thread has logged a fault
    u32 first_own = tables.own_blocks[number];

    CF_INLINE u32 slots() const { return SHARED_BLOCKS + tables.own_blocks[number + 1] - first_own; }
    CF_INLINE u32 index_of(u32 slot) const { return slot < SHARED_BLOCKS ? slot : slot - SHARED_BLOCKS + first_own; }
    CF_INLINE const Block* block_at(u32 slot) const { return tables.blocks + index_of(slot); }
    CF_INLINE const double* inputs() const { return job.inputs + u64(run_slot / job.runs) * INPUTS; }

    // The first LOCAL_RULES rules have a probability for each environment.
    CF_INLINE const double* probabilities(u32 rule) const {
        return tables.probabilities + rule + u64(rule < LOCAL_RULES ? number : ENVIRONMENTS - 1) * LOCAL_RULES;
    }

    // `site` is a block's slot, or SLOTS for the draws of the environment as a whole. Each site has 2^26 numbers.
    CF_INLINE RandomStream random_stream(u32 site) const {
        return {job.key, job.first_stream + run_slot % job.streams, step, (u64(number) * (SLOTS + 1) + site) << 26};
    }

    CF_INLINE void fail(u32 environment, Fault kind, u32 subject, u32 other = 0) {
        log_fault(job.log, faults_of(job, run_slot), step, environment, kind, subject, other);
        failed = true;
    }
};

// How far the total of a block's probabilities may be from 1, and how far one probability may lie outside 0 to 1.
constexpr double TOTAL_TOLERANCE = 1e-4, RANGE_TOLERANCE = 1e-6;

// Evaluates a rule's table entry, in a block that VARIES. Returns NaN if the value is not between 0 and 1.
CF_INLINE double probability(double entry, u32 step, const double* inputs) {
    if (entry >= 0) return entry;
    const double value = formula(u32(-entry) - 1, step, inputs);
    return value >= -RANGE_TOLERANCE && value <= 1 + RANGE_TOLERANCE ? max(value, 0) : not_a_number();
}

}  // namespace cf
