// Starts a run from a saved state, and saves the state in which it ends. The host defines CF_CONTINUES and
// CF_SAVES_STATE for the options `state` and `save-state`.
//
// A run's record is a list of words: the number of pending events, the slots that its `StateTable` names, each
// trigger's value, the next serial, and each `PendingEvent`. Without events it ends after the slots.
#pragma once
#include "network/job.cuh"

namespace cf {

constexpr u32 EVENT_WORDS = model::EVENTS > 0 ? model::EVENTS + 1 : 0;
constexpr u32 PENDING_WORDS = sizeof(PendingEvent) / sizeof(u64);

#ifdef CF_CONTINUES
constexpr bool CONTINUES = true;
#else
constexpr bool CONTINUES = false;
#endif
#ifdef CF_SAVES_STATE
constexpr bool SAVES_STATE = true;
#else
constexpr bool SAVES_STATE = false;
#endif

CF_INLINE double start_time(const Job& job) { return CONTINUES ? job.protocol->start_time : 0; }

// Overwrites the initial values and the freshly reset `events`. Returns false if it has set `fault`.
template <class X>
CF_INLINE bool load_state(const Job& job, u32 record, const RunId& id, X& x, EventQueue& events, Fault& fault) {
    const StateTable& table = *job.protocol->start_states;
    const u64 *word = table.words + table.places[2 * u64(id.index)], *end = table.words + table.places[2 * u64(id.index) + 1];
    if (word == end) return fault = {FaultKind::NoSavedState, 0, 0, start_time(job)}, false;
    ++word;
    for (u32 i = 0; i != table.slot_count; ++i) x[table.slots[i]] = from_bits(*word++);
    if constexpr (model::EVENTS > 0) {
        for (u32 event = 0; event != model::EVENTS; ++event) events.triggers.values[event] = *word++;
        events.queued = u32(*word++);
        for (; word != end; word += PENDING_WORDS) {
            const u32 event = u32(word[1]);
            if (events.pending == job.queue_length) {
                return fault = {FaultKind::QueueFull, event, double(job.queue_length), start_time(job)}, false;
            }
            PendingEvent& entry = queue_of(job, record)[events.pending++];
            entry.due = from_bits(word[0]);
            entry.event = event;
            entry.serial = u32(word[1] >> 32);
            for (u32 i = 2; i != PENDING_WORDS; ++i) entry.values[i - 2] = from_bits(word[i]);
        }
    }
    return true;
}

// If the table's words are too few, the host sees that from `used`, and runs the batch again.
template <class X>
CF_INLINE void save_state(const Job& job, u32 record, const RunId& id, const X& x, const EventQueue& events) {
    StateTable& table = *job.protocol->final_states;
    const u32 pending = model::EVENTS > 0 ? events.pending : 0;
    const u64 length = 1 + table.slot_count + EVENT_WORDS + u64(pending) * PENDING_WORDS;
    const u64 first = atomic_add(&table.used, length);
    if (first + length > table.capacity) return;
    table.places[2 * u64(id.index)] = first;
    table.places[2 * u64(id.index) + 1] = first + length;
    u64* word = table.words + first;
    *word++ = pending;
    for (u32 i = 0; i != table.slot_count; ++i) *word++ = bits_of(double(x[table.slots[i]]));
    if constexpr (model::EVENTS > 0) {
        for (u32 event = 0; event != model::EVENTS; ++event) *word++ = events.triggers.values[event];
        *word++ = events.queued;
        for (u32 index = 0; index != pending; ++index) {
            const PendingEvent& entry = queue_of(job, record)[(events.first + index) % job.queue_length];
            *word++ = bits_of(entry.due);
            *word++ = u64(entry.serial) << 32 | entry.event;
            for (const double value : entry.values) *word++ = bits_of(value);
        }
    }
}

}  // namespace cf
