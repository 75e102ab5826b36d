// After a function has run: sends agents, children and messages to their lists by a prefix sum over
// the fates, keeping their order, and then brings the counts up to date.
#pragma once
#include "step/act.cuh"

namespace cf {

template <class F> struct Move {
    using A = typename F::Agent;
    using Child = typename F::Child;
    using Output = typename F::Output;
    static constexpr bool KEEPS_STATE = F::NEXT == F::CURRENT, HAS_BIRTHS = F::BIRTHS != NONE;
    static constexpr u32 BIRTHS = HAS_BIRTHS ? F::BIRTHS : 0;

    // A list that gains from several sides reads: those that stayed, children, survivors.
    struct Route {
        u64 stayed, survived, born, posted;
        u64 first_child, first_survivor;
        bool is_unchanged;  // the list is as it was
        bool is_whole;      // the list passes as it is to a state that was empty
        u32 full_list;
        u64 needed;
    };

    static CF_INLINE Sums fate(const Job& job, u32 index) {
        const u64 fate = F::HAS_FATES ? job.fates[index] : SURVIVES;
        return {(fate & STAYS) | (fate & SURVIVES) << 31, (fate & GIVES_BIRTH) >> 2 | (fate & POSTS) << 29};
    }

    static CF_INLINE Sums* partials(const Job& job) { return reinterpret_cast<Sums*>(job.partials); }

    static CF_INLINE void tally(const Job& job, Share share) {
        const u32 agents = Act<F>::size(*job.control);
        if (agents) sum_stretch(share, agents, partials(job), [&](u32 index) CF_LAMBDA { return fate(job, index); });
    }

    static CF_INLINE Route route(const Job& job, u32 agents) {
        const List* lists = job.control->lists;
        Sums all{u64(agents) << 32, 0};
        if (F::HAS_FATES) all = sum_over<Sums>(0, u32(job.blocks), [&](u32 block) CF_LAMBDA { return partials(job)[block]; });
        Route route{};
        route.stayed = u32(all.low);
        route.survived = all.low >> 32;
        route.born = u32(all.high);
        route.posted = F::POSTING == F::DIRECT ? agents : all.high >> 32;
        route.first_child = F::BIRTHS == F::CURRENT ? route.stayed : lists[BIRTHS].count;
        route.first_survivor = (KEEPS_STATE ? route.stayed : lists[F::NEXT].count) + (F::BIRTHS == F::NEXT ? route.born : 0);
        const bool all_go_on = route.survived == agents && (F::BIRTHS != F::CURRENT || route.born == 0);
        route.is_unchanged = route.stayed == agents || (KEEPS_STATE && all_go_on);
        route.is_whole = !KEEPS_STATE && all_go_on && route.first_survivor == 0;
        route.full_list = NONE;
        if (route.first_survivor + route.survived > A::CAPACITY) {
            route.full_list = F::NEXT;
            route.needed = route.first_survivor + route.survived;
        } else if (HAS_BIRTHS && route.first_child + route.born > Child::CAPACITY) {
            route.full_list = BIRTHS;
            route.needed = route.first_child + route.born;
        }
        return route;
    }

    static CF_INLINE u64 messages_after(const Control& control, const Route& route) {
        return control.posted[Output::BOARD] + route.posted;
    }

    static CF_INLINE void move(const Job& job, Share share) {
        const Control& control = *job.control;
        const u32 agents = Act<F>::size(control);
        if (share.first(agents) == agents) return;
        const Route to = route(job, agents);
        if (to.full_list != NONE || messages_after(control, to) > Output::CAPACITY) return;
        const bool copies = !to.is_unchanged && !to.is_whole;
        if (!copies && to.born == 0 && (F::POSTING != F::DRAFTED || to.posted == 0)) return;

        // The current list is rebuilt in the spare buffer.
        const auto buffer = [&](u32 list) CF_LAMBDA {
            return list == F::CURRENT ? control.kinds[A::KIND].spare : control.lists[list].buffer;
        };
        const auto send = [&](u32 index, Sums before) CF_LAMBDA {
            const u32 fate = F::HAS_FATES ? job.fates[index] : SURVIVES;
            if (copies && fate & (STAYS | SURVIVES)) {
                const typename A::Buffer& from = Act<F>::buffer(control);
                auto& into = *in_global<typename A::Buffer>(buffer(fate & STAYS ? F::CURRENT : F::NEXT));
                const u32 place = u32(fate & STAYS ? before.low : to.first_survivor + (before.low >> 32));
                into.records[place] = from.records[index];
                A::copy_arrays(from, index, into, place);
            }
            if (HAS_BIRTHS && fate & GIVES_BIRTH) {
                auto& into = *in_global<typename Child::Buffer>(buffer(BIRTHS));
                const u32 place = u32(to.first_child + before.high);
                into.records[place] = static_cast<const typename Child::Record*>(job.nursery)[index];
                Child::reset_arrays(into, place);
            }
            if (F::POSTING == F::DRAFTED && fate & POSTS) {
                using Message = typename Output::Message;
                const u64 place = control.posted[Output::BOARD] + (before.high >> 32);
                static_cast<Message*>(job.output.posted)[place] = static_cast<const Message*>(job.drafts)[index];
            }
        };
        if (F::HAS_FATES) {
            scan_stretch(share, agents, partials(job), [&](u32 index) CF_LAMBDA { return fate(job, index); }, send);
        } else {
            const auto survivor = [](u32) CF_LAMBDA { return Sums{u64(1) << 32, 0}; };
            scan_over(share.first(agents), share.end(agents), Sums{u64(share.first(agents)) << 32, 0}, survivor, send);
        }
    }

    static CF_INLINE void exchange(void*& a, void*& b) {
        void* const was = a;
        a = b;
        b = was;
    }

    // One block.
    static CF_INLINE void close(const Job& job) {
        Control& control = *job.control;
        const u32 agents = Act<F>::size(control);
        const Route to = agents ? route(job, agents) : Route{};
        wait_for_block();
        if (!is_first_thread() || control.fault) return;
        if (F::HAS_GATE && control.lists[F::CURRENT].count > 0) {
            Gate& gate = control.gates[F::NUMBER];
            gate.forced += agents && Act<F>::is_blocked(control);
            gate.skips = agents ? 0 : gate.skips + 1;
            gate.failing = 0;
        }
        if (agents == 0) return;
        const u64 messages = messages_after(control, to);
        if (messages > Output::CAPACITY) return raise(control, BOARD_FULL, F::NUMBER, Output::BOARD, messages);
        if (to.full_list != NONE) return raise(control, LIST_FULL, F::NUMBER, to.full_list, to.needed);

        control.posted[Output::BOARD] = messages;
        List &current = control.lists[F::CURRENT], &next = control.lists[F::NEXT];
        if (to.is_whole) exchange(current.buffer, next.buffer);
        else if (!to.is_unchanged) exchange(current.buffer, control.kinds[A::KIND].spare);
        current.count = to.stayed;
        if (HAS_BIRTHS) control.lists[BIRTHS].count = to.first_child + to.born;
        next.count = to.first_survivor + to.survived;
        for (u32 numbered = 0; F::TAKES_IDS && numbered != model::NUMBERED; ++numbered) {
            const model::Numbering numbering = model::NUMBERINGS[numbered];
            u64& next_id = control.kinds[numbering.kind].next_id;
            const u32 taken = Act<F>::ids(job, numbered)[agents];
            next_id += taken;
            if (taken && next_id - 1 > numbering.largest) raise(control, IDS_SPENT, F::NUMBER, numbering.kind, 0);
        }
    }
};

// One thread.
CF_INLINE void end_step(const Job& job) {
    Control& control = *job.control;
    if (control.fault) return;
    for (u32 list = 0; list < model::LISTS; ++list) {
        job.log[control.steps % LOG_STEPS * model::LISTS + list] = control.lists[list].count;
    }
    for (u64& posted : control.posted) posted = 0;
    ++control.steps;
    ++control.iteration;
}

}  // namespace cf
