// One environment of one run at one step, with the memory that a team needs to work on it.
// The blocks that hold in the environment are numbered from 0, by slot.
#pragma once
#include "dcba/job.cuh"
#include "dcba/shares.cuh"
#include "dcba/team.cuh"

namespace cf {

constexpr u32 STATE_WORDS = PLACES + REGIONS;

// The sizes of these four are mirrored in simulate/pdp/plan.rs.
struct alignas(16) State {
    u64 words[STATE_WORDS];
};

// All zero between uses.
struct alignas(16) Sums {
    u32 sums[SUMS + 1];    // of weights in phase 1, and the best claim in phase 2
    u32 wanted[REGIONS];  // a bit for each charge
};

struct alignas(16) Lists {
    Slot applicable[SLOTS + 1];
    Slot rivals[2][RIVALS + 1];
};

struct alignas(16) Amounts {
    u64 times[SLOTS + 1];    // by slot: how often the block is applied
    u64 shares[RIVALS + 1];  // by place in the list of rivals
};

struct Workspace {
    Sums& sums;
    Lists& lists;
    Amounts& amounts;
};

// A run's random numbers at one step and site.
struct Dice {
    const Key& key;
    u32 run, step;
    u64 position;
    CF_INLINE RandomBits operator()() { return philox(key, run, step, position++); }
};

struct Environment {
    const Job& job;
    Team& team;
    Tables tables;
    Workspace work;
    u64* counts;   // its state
    u64* inboxes;  // those of the whole run
    u32 slot_of_run, number, step;
    bool failed = false;  // as far as this thread knows
    u32 first_own = tables.own_blocks[number];

    CF_INLINE u32 slots() const { return SHARED_BLOCKS + tables.own_blocks[number + 1] - first_own; }
    CF_INLINE u32 index_of(u32 slot) const { return slot < SHARED_BLOCKS ? slot : slot - SHARED_BLOCKS + first_own; }
    CF_INLINE const Block* block_at(u32 slot) const { return tables.blocks + index_of(slot); }
    CF_INLINE const double* inputs() const { return job.inputs + u64(slot_of_run / job.runs) * INPUTS; }

    // The first rules have a chance for each environment.
    CF_INLINE const double* chances(u32 rule) const {
        return tables.chances + rule + u64(rule < LOCAL_RULES ? number : ENVIRONMENTS - 1) * LOCAL_RULES;
    }

    // A site is a slot, or SLOTS for the environment as a whole.
    CF_INLINE Dice dice(u32 site) const {
        return {job.key, job.first_stream + slot_of_run % job.streams, step, (u64(number) * (SLOTS + 1) + site) << 26};
    }

    CF_INLINE void fail(u32 environment, Fault kind, u32 culprit, u32 other = 0) {
        log_fault(job.log, faults_of(job, slot_of_run), step, environment, kind, culprit, other);
        failed = true;
    }

    template <class Body> CF_INLINE void each_need(const Block* block, const Body& body) const {
        u32 need = fetch(&block->needs);
        const u32 end = fetch(&block[1].needs);
        CF_ROLLED for (; need < end; ++need) body(fetch(tables.needs + need));
    }

    CF_INLINE bool has_objects(const Block* block) const {
        bool enough = true;
        each_need(block, [&](Term need) CF_LAMBDA { enough &= counts[need.place] >= need.copies; });
        return enough;
    }

    // Applies a block as often as it can be. No other thread may use its places meanwhile.
    CF_INLINE u64 exhaust(const Block* block) const {
        u64 times = ~u64(0);
        each_need(block, [&](Term need) CF_LAMBDA { times = least(times, quotient(counts[need.place], need.copies)); });
        each_need(block, [&](Term need) CF_LAMBDA { counts[need.place] -= times * need.copies; });
        return times;
    }
};

// How far the probabilities of a block may be from totalling 1, and one from lying in 0 to 1.
constexpr double TOTAL_TOLERANCE = 1e-4, RANGE_TOLERANCE = 1e-6;

// A rule's entry in a block that varies. What is no probability is NaN.
CF_INLINE double probability(double entry, u32 step, const double* inputs) {
    if (entry >= 0) return entry;
    const double value = formula(u32(-entry) - 1, step, inputs);
    return value >= -RANGE_TOLERANCE && value <= 1 + RANGE_TOLERANCE ? max(value, 0) : not_a_number();
}

}  // namespace cf
