// After an agent function has run, scatters the agents, the new agents and the messages to their lists, keeping
// their order. A prefix sum over the outcomes gives the positions. `commit` then updates the lists' counts.
#pragma once
#include "step/run.cuh"

namespace cf {

template <class F> struct Scatter {
    using A = typename F::Agent;
    using Child = typename F::Child;
    using Output = typename F::Output;
    static constexpr bool KEEPS_STATE = F::NEXT == F::CURRENT, HAS_BIRTHS = F::BIRTHS != NONE;
    static constexpr u32 BIRTHS = HAS_BIRTHS ? F::BIRTHS : 0;

    // The totals of a call, and where each group starts in its list. A list that gets several groups holds them in
    // this order: agents that stayed, new agents, survivors.
    struct Destinations {
        u64 stayed, survived, born, output;
        u64 first_child, first_survivor;
        bool is_unchanged;  // the current list needs no copying
        bool moves_whole;      // the whole list goes to a state that was empty, so the buffers are swapped
        u32 full_list;  // a list that would overflow, or NONE
        u64 needed;
    };

    // An agent's outcome as four counts of 0 or 1: stays, survives, gives birth, outputs a message.
    static CF_INLINE Sums outcome(const Job& job, u32 index) {
        const u64 outcome = F::HAS_OUTCOMES ? job.outcomes[index] : SURVIVES;
        return {(outcome & STAYS) | (outcome & SURVIVES) << 31,
                (outcome & GIVES_BIRTH) >> 2 | (outcome & OUTPUTS_MESSAGE) << 29};
    }

    static CF_INLINE Sums* partials(const Job& job) { return reinterpret_cast<Sums*>(job.partials); }

    static CF_INLINE void count_outcomes(const Job& job, BlockRange range) {
        const u32 agents = Runner<F>::size(*job.control);
        if (agents) sum_stretch(range, agents, partials(job), [&](u32 index) CF_LAMBDA { return outcome(job, index); });
    }

    static CF_INLINE Destinations destinations(const Job& job, u32 agents) {
        const List* lists = job.control->lists;
        Sums all{u64(agents) << 32, 0};
        if (F::HAS_OUTCOMES) {
            all = sum_over<Sums>(0, u32(job.blocks), [&](u32 block) CF_LAMBDA { return partials(job)[block]; });
        }
        Destinations to{};
        to.stayed = u32(all.low);
        to.survived = all.low >> 32;
        to.born = u32(all.high);
        to.output = F::OUTPUT_MODE == F::DIRECT ? agents : all.high >> 32;
        to.first_child = F::BIRTHS == F::CURRENT ? to.stayed : lists[BIRTHS].count;
        to.first_survivor = (KEEPS_STATE ? to.stayed : lists[F::NEXT].count) + (F::BIRTHS == F::NEXT ? to.born : 0);
        const bool all_survive = to.survived == agents && (F::BIRTHS != F::CURRENT || to.born == 0);
        to.is_unchanged = to.stayed == agents || (KEEPS_STATE && all_survive);
        to.moves_whole = !KEEPS_STATE && all_survive && to.first_survivor == 0;
        to.full_list = NONE;
        if (to.first_survivor + to.survived > A::CAPACITY) {
            to.full_list = F::NEXT;
            to.needed = to.first_survivor + to.survived;
        } else if (HAS_BIRTHS && to.first_child + to.born > Child::CAPACITY) {
            to.full_list = BIRTHS;
            to.needed = to.first_child + to.born;
        }
        return to;
    }

    static CF_INLINE u64 messages_after(const Control& control, const Destinations& to) {
        return control.message_counts[Output::MESSAGE_LIST] + to.output;
    }

    static CF_INLINE void scatter(const Job& job, BlockRange range) {
        const Control& control = *job.control;
        const u32 agents = Runner<F>::size(control);
        if (range.first(agents) == agents) return;
        const Destinations to = destinations(job, agents);
        if (to.full_list != NONE || messages_after(control, to) > Output::CAPACITY) return;
        const bool copies = !to.is_unchanged && !to.moves_whole;
        if (!copies && to.born == 0 && (F::OUTPUT_MODE != F::COMPACTED || to.output == 0)) return;

        // The current list is rebuilt in the spare buffer.
        const auto buffer = [&](u32 list) CF_LAMBDA {
            return list == F::CURRENT ? control.agent_types[A::TYPE].spare : control.lists[list].buffer;
        };
        const auto send = [&](u32 index, Sums before) CF_LAMBDA {
            const u32 outcome = F::HAS_OUTCOMES ? job.outcomes[index] : SURVIVES;
            if (copies && outcome & (STAYS | SURVIVES)) {
                const typename A::Buffer& from = Runner<F>::buffer(control);
                auto& into = *in_global<typename A::Buffer>(buffer(outcome & STAYS ? F::CURRENT : F::NEXT));
                const u32 place = u32(outcome & STAYS ? before.low : to.first_survivor + (before.low >> 32));
                into.records[place] = from.records[index];
                A::copy_arrays(from, index, into, place);
            }
            if (HAS_BIRTHS && outcome & GIVES_BIRTH) {
                auto& into = *in_global<typename Child::Buffer>(buffer(BIRTHS));
                const u32 place = u32(to.first_child + before.high);
                into.records[place] = static_cast<const typename Child::Record*>(job.new_agents)[index];
                Child::reset_arrays(into, place);
            }
            if (F::OUTPUT_MODE == F::COMPACTED && outcome & OUTPUTS_MESSAGE) {
                using Message = typename Output::Message;
                const u64 place = control.message_counts[Output::MESSAGE_LIST] + (before.high >> 32);
                static_cast<Message*>(job.output.messages)[place] = static_cast<const Message*>(job.staged_messages)[index];
            }
        };
        if (F::HAS_OUTCOMES) {
            scan_stretch(range, agents, partials(job), [&](u32 index) CF_LAMBDA { return outcome(job, index); }, send);
        } else {
            const auto survivor = [](u32) CF_LAMBDA { return Sums{u64(1) << 32, 0}; };
            scan_over(range.first(agents), range.end(agents), Sums{u64(range.first(agents)) << 32, 0}, survivor, send);
        }
    }

    static CF_INLINE void exchange(void*& a, void*& b) {
        void* const was = a;
        a = b;
        b = was;
    }

    // Updates the counts and swaps the buffers, or raises a fault if a list is full. It runs in one block.
    static CF_INLINE void commit(const Job& job) {
        Control& control = *job.control;
        const u32 agents = Runner<F>::size(control);
        const Destinations to = agents ? destinations(job, agents) : Destinations{};
        wait_for_block();
        if (!is_first_thread() || control.fault) return;
        if (F::HAS_GLOBAL_CONDITION && control.lists[F::CURRENT].count > 0) {
            GlobalCondition& condition = control.global_conditions[F::NUMBER];
            condition.forced += agents && Runner<F>::is_blocked(control);
            condition.skips = agents ? 0 : condition.skips + 1;
            condition.failing = 0;
        }
        if (agents == 0) return;
        const u64 messages = messages_after(control, to);
        if (messages > Output::CAPACITY) {
            return raise(control, MESSAGE_LIST_FULL, F::NUMBER, Output::MESSAGE_LIST, messages);
        }
        if (to.full_list != NONE) return raise(control, LIST_FULL, F::NUMBER, to.full_list, to.needed);

        control.message_counts[Output::MESSAGE_LIST] = messages;
        List &current = control.lists[F::CURRENT], &next = control.lists[F::NEXT];
        if (to.moves_whole) exchange(current.buffer, next.buffer);
        else if (!to.is_unchanged) exchange(current.buffer, control.agent_types[A::TYPE].spare);
        current.count = to.stayed;
        if (HAS_BIRTHS) control.lists[BIRTHS].count = to.first_child + to.born;
        next.count = to.first_survivor + to.survived;
        for (u32 id_type = 0; F::TAKES_IDS && id_type != model::ID_TYPES; ++id_type) {
            const model::IdType type = model::ID_TYPE_TABLE[id_type];
            u64& next_id = control.agent_types[type.kind].next_id;
            const u32 taken = Runner<F>::ids(job, id_type)[agents];
            next_id += taken;
            if (taken && next_id - 1 > type.largest) raise(control, IDS_EXHAUSTED, F::NUMBER, type.kind, 0);
        }
    }
};

// Logs the population, and empties the message lists. It runs in one thread.
CF_INLINE void end_step(const Job& job) {
    Control& control = *job.control;
    if (control.fault) return;
    for (u32 list = 0; list < model::LISTS; ++list) {
        job.log[control.steps % LOG_STEPS * job.batch.runs * model::LISTS + list] = control.lists[list].count;
    }
    for (u64& count : control.message_counts) count = 0;
    ++control.steps;
    ++control.iteration;
}

}  // namespace cf
