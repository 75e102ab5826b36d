// Runs an agent function on the agents of its state. Each is changed where it lies; move.cuh then
// sends it where it belongs.
#pragma once
#include "step/ports.cuh"

namespace cf {

// What became of an agent: 0 is death.
enum Fate : u8 { STAYS = 1, SURVIVES = 2, GIVES_BIRTH = 4, POSTS = 8 };

// What a function is unless its own description says otherwise.
struct PlainFunction {
    // A message list that stands in for none.
    struct NoMessage {
        struct Message {};
        struct Reader {
            CF_INLINE void attach(const Board&, u32, u32) {}
        };
        using Port = cf::Port<Message, Reader>;
        static constexpr u32 BOARD = model::MESSAGES, CAPACITY = NONE;
    };
    using Input = NoMessage;
    using Output = NoMessage;
    // Messages go straight to their list, to the agent's own cell, or by way of drafts.
    enum Posting { SILENT, DIRECT, TO_CELL, DRAFTED };
    static constexpr Posting POSTING = SILENT;
    static constexpr bool HAS_CONDITION = false, HAS_GATE = false, GATE_WANTS = true, IS_OPTIONAL = false;
    static constexpr bool DIES = false, TAKES_IDS = false, HAS_FATES = false, FOLLOWS_BINS = false;
    static constexpr u32 BIRTHS = NONE;
    static constexpr u64 MOST_SKIPS = 0;
};

template <class F> struct Act {
    using A = typename F::Agent;
    using Buffer = typename A::Buffer;
    using Input = typename F::Input;
    using Output = typename F::Output;

    static CF_INLINE bool is_blocked(const Control& control) {
        return F::HAS_GATE && (control.gates[F::NUMBER].failing != 0) == F::GATE_WANTS;
    }

    // How many agents the function is for, in this call.
    static CF_INLINE u32 size(const Control& control) {
        const bool is_skipped = is_blocked(control) && control.gates[F::NUMBER].skips < F::MOST_SKIPS;
        return control.fault || is_skipped ? 0 : u32(control.lists[F::CURRENT].count);
    }

    static CF_INLINE Buffer& buffer(const Control& control) { return *in_global<Buffer>(control.lists[F::CURRENT].buffer); }

    static CF_INLINE void enter(const Job& job, const Buffer& buffer, u32 index, bool is_rehearsal) {
        Context& own = context();
        own.control = job.control;
        own.buffer = &buffer;
        own.function = F::NUMBER;
        own.list = F::CURRENT;
        own.index = index;
        own.width = A::WIDTH;
        own.is_rehearsal = is_rehearsal;
        for (u32 kind = 0; kind != model::NUMBERED; ++kind) {
            const bool is_counted = F::TAKES_IDS && !is_rehearsal;
            own.ids_taken[kind] = is_counted ? ids(job, kind)[index] : 0;
            own.ids_end[kind] = is_counted ? ids(job, kind)[index + 1] : 0;
        }
    }

    // Finds whether any agent fails the global condition.
    static CF_INLINE void gate(const Job& job, Share share) {
        Control& control = *job.control;
        Buffer& agents = buffer(control);
        u64* failing = &control.gates[F::NUMBER].failing;
        each(share, u32(control.lists[F::CURRENT].count), [&](u32 index) CF_LAMBDA {
            enter(job, agents, index, false);
            if (!F::condition(A::load(agents.records[index], agents, index)) && !atomic_load(failing)) atomic_max(failing, 1);
        });
    }

    static CF_INLINE void run(const Job& job, Share share) {
        const Control& control = *job.control;
        const u32 agents = size(control), posted = u32(control.posted[Input::BOARD]);
        if (agents == 0) return;
        if (F::POSTING == F::DIRECT && control.posted[Output::BOARD] + agents > Output::CAPACITY) return;
        // Agents that posted the messages run in the order of the bins, so that neighbours read together.
        const u32 ordered = F::FOLLOWS_BINS ? posted : 0;
        each(share, greatest(agents, ordered), [&](u32 slot) CF_LAMBDA {
            const u32 index = slot < ordered ? job.input.order[slot] : slot;
            if (index < agents) act<false>(job, index);
        });
    }

    template <bool IS_REHEARSAL> static CF_INLINE void act(const Job& job, u32 index) {
        const Control& control = *job.control;
        Buffer& agents = buffer(control);
        // A rehearsal writes to a copy of the agent's arrays.
        Buffer& arrays = IS_REHEARSAL && A::SHORTEST_ARRAY ? *in_global<Buffer>(control.kinds[A::KIND].spare) : agents;
        if (IS_REHEARSAL) A::copy_arrays(agents, index, arrays, index);
        const typename A::Record before = agents.records[index];
        typename A::Memory agent = A::load(before, arrays, index);
        enter(job, arrays, index, IS_REHEARSAL);
        if constexpr (F::HAS_CONDITION) {
            if (!F::condition(agent)) {
                job.fates[index] = STAYS;
                return;
            }
        }

        typename Input::Message current;
        Draft<typename Input::Message> unsent;
        typename Input::Port input;
        input.cf_reader.attach(job.input, u32(control.posted[Input::BOARD]), A::WIDTH ? index : NONE);
        input.cf_current = &current;
        input.cf_draft = &unsent;
        Draft<typename Output::Message> message{};
        typename Output::Port output{};
        output.cf_draft = &message;
        Draft<typename F::Child::Record> child{};
        typename F::Child::Port births{};
        births.cf_draft = &child;
        RNG_rand48 random{{&job.key, index, u32(job.call), control.iteration << 32, {}}};

        const bool dies = F::call(&agent, &births, &input, &output, &random) != 0 && F::DIES;
        if (IS_REHEARSAL) return;
        A::store(agent, before, agents.records[index]);

        auto* board = static_cast<typename Output::Message*>(job.output.posted);
        const bool posts = F::POSTING == F::DRAFTED && (message.is_made || !F::IS_OPTIONAL);
        if (F::POSTING == F::DIRECT) board[control.posted[Output::BOARD] + index] = message.record;
        if (F::POSTING == F::TO_CELL && message.is_made) board[index] = message.record;
        if (posts) static_cast<typename Output::Message*>(job.drafts)[index] = message.record;
        if (child.is_made) static_cast<typename F::Child::Record*>(job.nursery)[index] = child.record;
        if (F::HAS_FATES) job.fates[index] = (dies ? 0 : SURVIVES) | (child.is_made ? GIVES_BIRTH : 0) | (posts ? POSTS : 0);
    }

    // For each agent and then for all, first how many ids it takes, and then how many come before it.
    static CF_INLINE u32* ids(const Job& job, u32 numbered) { return job.ids + u64(numbered) * (A::CAPACITY + 1); }

    static CF_INLINE void rehearse(const Job& job, Share share) {
        each(share, size(*job.control), [&](u32 index) CF_LAMBDA {
            act<true>(job, index);
            for (u32 kind = 0; kind != model::NUMBERED; ++kind) ids(job, kind)[index] = context().ids_taken[kind];
        });
    }

    template <bool IS_SCAN> static CF_INLINE void number(const Job& job, Share share) {
        const u32 agents = size(*job.control);
        for (u32 kind = 0; kind != model::NUMBERED; ++kind) {
            u32* partials = reinterpret_cast<u32*>(job.partials) + kind * share.blocks;
            const auto value = [&](u32 index) CF_LAMBDA { return index < agents ? ids(job, kind)[index] : 0; };
            const auto keep = [&](u32 index, u32 before) CF_LAMBDA { ids(job, kind)[index] = before; };
            if (IS_SCAN) scan_stretch(share, agents + 1, partials, value, keep);
            else sum_stretch(share, agents + 1, partials, value);
        }
    }
};

}  // namespace cf
