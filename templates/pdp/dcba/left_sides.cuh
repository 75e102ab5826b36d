// The left-hand sides of rule blocks, and the reader that loads those of a list.
#pragma once
#include "dcba/environment.cuh"

namespace cf {

// A block's needs are those from `first` to `end` of the table. There is at least one.
struct NeedRange {
    u32 slot, first, end;
};

CF_INLINE NeedRange need_range(const Environment& env, u32 slot) {
    const Block* block = env.block_at(slot);
    return {slot, fetch(&block->needs), fetch(&block[1].needs)};
}

struct LeftSide : NeedRange {
    Term first_need;

    template <class Body> CF_INLINE void each_need(const Environment& env, const Body& body) const {
        body(first_need);
        CF_ROLLED for (u32 at = first + 1; at < end; ++at) body(fetch(env.tables.needs + at));
    }

    CF_INLINE bool is_present(const Environment& env) const {
        bool enough = true;
        each_need(env, [&](Term need) CF_LAMBDA { enough &= env.counts[need.place] >= need.copies; });
        return enough;
    }

    // Consumes the objects as often as possible, and returns how often. No other thread may use their places meanwhile.
    CF_INLINE u64 apply_maximally(const Environment& env) const {
        u64 times = ~u64(0);
        each_need(env, [&](Term need) CF_LAMBDA { times = least(times, quotient(env.counts[need.place], need.copies)); });
        each_need(env, [&](Term need) CF_LAMBDA { env.counts[need.place] -= times * need.copies; });
        return times;
    }
};

CF_INLINE LeftSide left_side(const Environment& env, const NeedRange& range) {
    return {range, fetch(env.tables.needs + range.first)};
}

// Gives a thread the left-hand sides of its entries in a list of slots, as `each` and `compact` deal them out. A slot, its
// block and its first need are three loads that depend on each other. In a block of GPU threads they come from the L2
// cache, so each is begun one entry before its value is needed.
struct LeftSides {
    static constexpr bool READS_AHEAD = ThreadGroup::IS_BLOCK;
    const Environment& env;
    const Slot* slots;
    u32 count;
    LeftSide first = {};
    NeedRange second = {};
    u32 third = 0;

    CF_INLINE LeftSides(const Environment& env, const Slot* slots, u32 count) : env(env), slots(slots), count(count) {
        const u32 i = ThreadGroup::rank();
        if (!READS_AHEAD || i >= count) return;
        third = slot_at(i + 2 * ThreadGroup::SIZE);
        second = need_range(env, slot_at(i + ThreadGroup::SIZE));
        first = left_side(env, need_range(env, slots[i]));
    }

    CF_INLINE u32 slot_at(u32 i) const { return slots[least(i, count - 1)]; }

    // A thread must take each of its entries, in order.
    CF_INLINE LeftSide take(u32 i) {
        if constexpr (!READS_AHEAD) return left_side(env, need_range(env, slots[i]));
        const LeftSide taken = first;
        first = left_side(env, second);
        second = need_range(env, third);
        third = slot_at(i + 3 * ThreadGroup::SIZE);
        return taken;
    }
};

}  // namespace cf
