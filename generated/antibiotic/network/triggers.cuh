// Finds the triggers that have changed, or that may change within an interval.
//
// A model with many events has a tree of them. The triggers below a node differ only in their constants, so one
// evaluation on the ranges of those constants can show that none has changed. A query then costs about the logarithm of
// the number of events.
#pragma once
#include "common/bits.cuh"
#include "network/flags.cuh"
#include "network/search.cuh"

namespace cf {

#ifdef CF_TRIGGER_TREE
constexpr u32 TRIGGER_NODES = sizeof model::TRIGGER_TREE / sizeof(TriggerNode);

// The value that all triggers below a node are known to have had when they were last polled.
enum class Known : u8 { False, True, Nothing };

CF_INLINE Known known_from(Truth bounds) { return bounds.always ? Known::True : bounds.ever ? Known::Nothing : Known::False; }

struct Triggers {
    Known nodes[TRIGGER_NODES];
    u64 changed[model::EVENTS / 64 + 1];  // a bit for each event; all are 0 between polls
    bool values[model::EVENTS];           // each trigger's value when it was last polled

    CF_INLINE void reset() {
        for (Known& node : nodes) node = Known::Nothing;
        for (u64& word : changed) word = 0;
        for (u32 event = 0; event != model::EVENTS; ++event) values[event] = model::EVENT_FLAGS[event] & INITIALLY_TRUE;
    }

    template <class X, class Time, class IsWatched>
    CF_INLINE u32 find_changing(const X& x, Time time, IsWatched is_watched) const {
        for (u32 index = 0; index != TRIGGER_NODES;) {
            const TriggerNode node = model::TRIGGER_TREE[index];
            const bool is_leaf = node.next == index + 1;
            if (!is_watched(node.event)) {
                index = node.next;
            } else if (is_leaf) {
                if (!is_constant_over(model::trigger(node.event, x, time), values[node.event])) return node.event;
                ++index;
            } else {
                const Known was = nodes[index];
                const bool is_same = was != Known::Nothing && was == known_from(model::trigger_bounds(index, x, time));
                index = is_same ? node.next : index + 1;
            }
        }
        return model::EVENTS;
    }

    template <class X, class OnEdge> CF_INLINE bool poll(const X& x, double time, OnEdge on_edge) {
        u32 first_word = ~0u, last_word = 0;
        for (u32 index = 0; index != TRIGGER_NODES;) {
            const TriggerNode node = model::TRIGGER_TREE[index];
            if (node.next != index + 1) {
                const Known was = nodes[index];
                nodes[index] = known_from(model::trigger_bounds(index, x, time));
                index = was != Known::Nothing && was == nodes[index] ? node.next : index + 1;
                continue;
            }
            if (model::trigger(node.event, x, time) != values[node.event]) {
                changed[node.event / 64] |= u64(1) << node.event % 64;
                first_word = least(first_word, node.event / 64);
                last_word = greatest(last_word, node.event / 64);
            }
            ++index;
        }
        for (u32 word = first_word; word <= last_word; ++word) {
            for (; changed[word]; changed[word] &= changed[word] - 1) {
                const u32 event = 64 * word + lowest_one(changed[word]);
                if (!on_edge(event, values[event] = !values[event])) return false;
            }
        }
        return true;
    }
};

#else

struct Triggers {
    bool values[greatest(model::EVENTS, 1u)];  // each trigger's value when it was last polled

    CF_INLINE void reset() {
        for (u32 event = 0; event != model::EVENTS; ++event) values[event] = model::EVENT_FLAGS[event] & INITIALLY_TRUE;
    }

    // An event whose trigger may differ from its polled value at `time`, which may be a range, or else EVENTS.
    // `is_watched` picks the events by what their triggers read.
    template <class X, class Time, class IsWatched>
    CF_INLINE u32 find_changing(const X& x, Time time, IsWatched is_watched) const {
        for (u32 event = 0; event != model::EVENTS; ++event) {
            if (is_watched(event) && !is_constant_over(model::trigger(event, x, time), values[event])) return event;
        }
        return model::EVENTS;
    }

    // Calls `on_edge(event, value)` for each trigger that has changed, in the model's order, while it returns true.
    template <class X, class OnEdge> CF_INLINE bool poll(const X& x, double time, OnEdge on_edge) {
        for (u32 event = 0; event != model::EVENTS; ++event) {
            const bool now = model::trigger(event, x, time);
            if (now != values[event] && !on_edge(event, values[event] = now)) return false;
        }
        return true;
    }
};

#endif

}  // namespace cf
