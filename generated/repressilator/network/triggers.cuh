// Finds the triggers that have changed, or that may change within an interval.
//
// A model with many events has a tree of them. The triggers below a node differ only in their constants, so one
// evaluation on the ranges of those constants can show that none has changed. A query then costs about the logarithm of
// the number of events. The triggers below one root are a group. If the groups are many, each is evaluated again only
// when a slot that it reads has changed, or when the time has come at which it was found to change.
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

#ifdef CF_TRIGGER_GROUPS
constexpr u32 TRIGGER_GROUPS = sizeof model::TRIGGER_ROOTS / sizeof(u32) - 1;
constexpr u32 TRIGGER_INPUT_COUNT = sizeof model::TRIGGER_INPUTS / sizeof(TriggerInput);
CF_INLINE u32 first_node(u32 group) { return model::TRIGGER_ROOTS[group]; }
#else
constexpr u32 TRIGGER_GROUPS = 1;
CF_INLINE u32 first_node(u32 group) { return group * TRIGGER_NODES; }
#endif

struct Triggers {
#ifdef CF_TRIGGER_GROUPS
    double polled_at;
    double quiet_until[TRIGGER_GROUPS];  // before this time no trigger of a group changes, unless an input does
    u64 inputs[TRIGGER_INPUT_COUNT];     // the bits of each input when the triggers were last polled
#endif
    Known nodes[TRIGGER_NODES];
    u64 changed[model::EVENTS / 64 + 1];  // a bit for each event; all are 0 between polls
    bool values[model::EVENTS];           // each trigger's value when it was last polled

    CF_INLINE void reset() {
#ifdef CF_TRIGGER_GROUPS
        polled_at = infinity();
        for (u64& input : inputs) input = 0;
#endif
        for (Known& node : nodes) node = Known::Nothing;
        for (u64& word : changed) word = 0;
        for (u32 event = 0; event != model::EVENTS; ++event) values[event] = model::EVENT_FLAGS[event] & INITIALLY_TRUE;
    }

    template <class X, class Time, class IsWatched>
    CF_INLINE u32 find_changing(const X& x, Time time, IsWatched is_watched) const {
        return find_changing_among(0, TRIGGER_NODES, x, time, is_watched);
    }

    template <class X, class Time, class IsWatched>
    CF_INLINE u32 find_changing_in(u32 group, const X& x, Time time, IsWatched is_watched) const {
        return find_changing_among(first_node(group), first_node(group + 1), x, time, is_watched);
    }

    template <class X, class Time, class IsWatched>
    CF_INLINE u32 find_changing_among(u32 first, u32 end, const X& x, Time time, IsWatched is_watched) const {
        for (u32 index = first; index != end;) {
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

    template <class X, class IsWatched>
    CF_INLINE double next_timed_change(const X& x, double now, double end, u32& culprit, IsWatched is_watched) {
        const auto search = [&](u32 group) {
            return next_change(now, end, [&](auto time) {
                const u32 changing = find_changing_in(group, x, time, is_watched);
                if (changing != model::EVENTS) culprit = changing;
                return changing == model::EVENTS;
            });
        };
#ifdef CF_TRIGGER_GROUPS
        double earliest = infinity();
        for (u32 group = 0; group != TRIGGER_GROUPS; ++group) {
            double& quiet = quiet_until[group];
            if (quiet <= just_after(now)) {
                if (!is_watched(model::TRIGGER_TREE[first_node(group)].event)) continue;
                const double found = search(group);
                if (found != found) return found;
                quiet = least(found, just_after(end));
            }
            earliest = least(earliest, quiet);
        }
        return earliest <= end ? earliest : infinity();
#else
        return search(0);
#endif
    }

    // Sets the bits of a group's triggers that have changed, and widens the range of words to hold those.
    template <class X> CF_INLINE void mark_changed(u32 group, const X& x, double time, u32& first_word, u32& last_word) {
        for (u32 index = first_node(group); index != first_node(group + 1);) {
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
    }

    template <class X, class OnEdge> CF_INLINE bool poll(const X& x, double time, OnEdge on_edge) {
        u32 first_word = ~0u, last_word = 0;
#ifdef CF_TRIGGER_GROUPS
        // The clock is set back at the start of a run, and after pre-equilibration.
        for (u32 group = 0; time < polled_at && group != TRIGGER_GROUPS; ++group) quiet_until[group] = time;
        polled_at = time;
        for (u32 i = 0; i != TRIGGER_INPUT_COUNT; ++i) {
            const u64 bits = bits_of(double(x[model::TRIGGER_INPUTS[i].slot]));
            if (bits != inputs[i]) inputs[i] = bits, quiet_until[model::TRIGGER_INPUTS[i].group] = time;
        }
        for (u32 group = 0; group != TRIGGER_GROUPS; ++group) {
            if (time < quiet_until[group]) continue;
            mark_changed(group, x, time, first_word, last_word);
            const bool is_timed = model::EVENT_FLAGS[model::TRIGGER_TREE[first_node(group)].event] & TIMED_TRIGGER;
            quiet_until[group] = is_timed ? just_after(time) : infinity();
        }
#else
        mark_changed(0, x, time, first_word, last_word);
#endif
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

constexpr u32 TRIGGER_GROUPS = 1;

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

    // The same, among the triggers of one group.
    template <class X, class Time, class IsWatched>
    CF_INLINE u32 find_changing_in(u32, const X& x, Time time, IsWatched is_watched) const {
        return find_changing(x, time, is_watched);
    }

    // `next_change` of the watched triggers while `x` stays as it is. They must just have been polled at `x` and `now`.
    // If the result is NaN, `culprit` is the event at fault.
    template <class X, class IsWatched>
    CF_INLINE double next_timed_change(const X& x, double now, double end, u32& culprit, IsWatched is_watched) {
        return next_change(now, end, [&](auto time) {
            const u32 changing = find_changing(x, time, is_watched);
            if (changing != model::EVENTS) culprit = changing;
            return changing == model::EVENTS;
        });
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
