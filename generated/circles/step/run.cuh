// Runs an agent function on the agents in its current state. Each agent is updated in place; scatter.cuh then
// moves it to the list of its next state.
#pragma once
#include "step/context.cuh"

namespace cf {

// What happened to an agent in a function. STAYS: it failed the function's condition. SURVIVES: it goes on to the
// next state. With neither bit it has died.
enum Outcome : u8 { STAYS = 1, SURVIVES = 2, GIVES_BIRTH = 4, OUTPUTS_MESSAGE = 8 };

// The properties of an agent function. Each function's struct in model.cu overrides those in which it differs.
struct FunctionDefaults {
    // The Input or Output of a function that has none.
    struct NoMessage {
        struct Message {};
        struct Reader {
            CF_INLINE void attach(const MessageList&, u32, u32) {}
        };
        using ListHandle = cf::ListHandle<Message, Reader>;
        static constexpr u32 MESSAGE_LIST = model::MESSAGES, CAPACITY = NONE;
    };
    using Input = NoMessage;
    using Output = NoMessage;
    // How output messages reach their list. DIRECT: every agent outputs one, so its position is known. TO_CELL: it
    // goes to the agent's cell of a discrete list. COMPACTED: messages are staged, and a prefix sum finds their
    // positions.
    enum OutputMode { NO_OUTPUT, DIRECT, TO_CELL, COMPACTED };
    static constexpr OutputMode OUTPUT_MODE = NO_OUTPUT;
    static constexpr bool HAS_CONDITION = false, HAS_GLOBAL_CONDITION = false, MUST_EVALUATE_TO = true, IS_OPTIONAL = false;
    static constexpr bool DIES = false, TAKES_IDS = false, HAS_OUTCOMES = false, RUNS_IN_BIN_ORDER = false;
    static constexpr u32 BIRTHS = NONE;
    static constexpr u64 MAX_ITERATIONS = 0;
};

template <class F> struct Runner {
    using A = typename F::Agent;
    using Buffer = typename A::Buffer;
    using Input = typename F::Input;
    using Output = typename F::Output;

    // Whether the global condition differs from its mustEvaluateTo.
    static CF_INLINE bool is_blocked(const Control& control) {
        return F::HAS_GLOBAL_CONDITION && (control.global_conditions[F::NUMBER].failing != 0) == F::MUST_EVALUATE_TO;
    }

    // The number of agents that this call runs. It is 0 after a fault, and while the global condition blocks the
    // function.
    static CF_INLINE u32 size(const Control& control) {
        const bool is_skipped = is_blocked(control) && control.global_conditions[F::NUMBER].skips < F::MAX_ITERATIONS;
        return control.fault || is_skipped ? 0 : u32(control.lists[F::CURRENT].count);
    }

    static CF_INLINE Buffer& buffer(const Control& control) { return *in_global<Buffer>(control.lists[F::CURRENT].buffer); }

    // Sets this thread's Context to an agent.
    static CF_INLINE void enter(const Job& job, const Buffer& buffer, u32 index, bool is_dry_run) {
        Context& own = context();
        own.control = job.control;
        own.buffer = &buffer;
        own.function = F::NUMBER;
        own.list = F::CURRENT;
        own.index = index;
        own.width = A::WIDTH;
        own.is_dry_run = is_dry_run;
        for (u32 kind = 0; kind != model::ID_TYPES; ++kind) {
            const bool is_counted = F::TAKES_IDS && !is_dry_run;
            own.ids_taken[kind] = is_counted ? ids(job, kind)[index] : 0;
            own.ids_end[kind] = is_counted ? ids(job, kind)[index + 1] : 0;
        }
    }

    // Finds whether any agent fails the global condition.
    static CF_INLINE void check_global_condition(const Job& job, BlockRange range) {
        Control& control = *job.control;
        Buffer& agents = buffer(control);
        u64* failing = &control.global_conditions[F::NUMBER].failing;
        each(range, u32(control.lists[F::CURRENT].count), [&](u32 index) CF_LAMBDA {
            enter(job, agents, index, false);
            const bool holds = F::condition(A::load(agents.records[index], agents, index));
            if (!holds && !atomic_load(failing)) atomic_max(failing, 1);
        });
    }

    static CF_INLINE void run(const Job& job, BlockRange range) {
        const Control& control = *job.control;
        const u32 agents = size(control), message_count = u32(control.message_counts[Input::MESSAGE_LIST]);
        if (agents == 0) return;
        if (F::OUTPUT_MODE == F::DIRECT && control.message_counts[Output::MESSAGE_LIST] + agents > Output::CAPACITY) return;
        // Agents that output the messages run in the order of the bins, so that adjacent threads read the same
        // messages.
        const u32 ordered = F::RUNS_IN_BIN_ORDER ? message_count : 0;
        each(range, greatest(agents, ordered), [&](u32 slot) CF_LAMBDA {
            const u32 index = slot < ordered ? job.input.order[slot] : slot;
            if (index < agents) run_agent<false>(job, index);
        });
    }

    template <bool IS_DRY_RUN> static CF_INLINE void run_agent(const Job& job, u32 index) {
        const Control& control = *job.control;
        Buffer& agents = buffer(control);
        // A dry run writes to a copy of the agent's arrays.
        Buffer& arrays = IS_DRY_RUN && A::SHORTEST_ARRAY ? *in_global<Buffer>(control.agent_types[A::TYPE].spare) : agents;
        if (IS_DRY_RUN) A::copy_arrays(agents, index, arrays, index);
        const typename A::Record before = agents.records[index];
        typename A::Memory agent = A::load(before, arrays, index);
        enter(job, arrays, index, IS_DRY_RUN);
        if constexpr (F::HAS_CONDITION) {
            if (!F::condition(agent)) {
                job.outcomes[index] = STAYS;
                return;
            }
        }

        typename Input::Message current;
        Staged<typename Input::Message> unused_output{};
        typename Input::ListHandle input;
        input.cf_reader.attach(job.input, u32(control.message_counts[Input::MESSAGE_LIST]), A::WIDTH ? index : NONE);
        input.cf_current = &current;
        input.cf_staged = &unused_output;
        Staged<typename Output::Message> message{};
        typename Output::ListHandle output{};
        output.cf_staged = &message;
        Staged<typename F::Child::Record> child{};
        typename F::Child::ListHandle births{};
        births.cf_staged = &child;
        RNG_rand48 random{{control.seed, index, u32(job.call), control.iteration << 32, {}}};

        const bool dies = F::call(&agent, &births, &input, &output, &random) != 0 && F::DIES;
        if (IS_DRY_RUN) return;
        A::store(agent, before, agents.records[index]);
        if (child.is_second) atomic_or(&job.control->overwritten[F::NUMBER], u64(SECOND_CHILD));
        if (message.is_second) atomic_or(&job.control->overwritten[F::NUMBER], u64(SECOND_MESSAGE));

        auto* messages = static_cast<typename Output::Message*>(job.output.messages);
        const bool outputs_message = F::OUTPUT_MODE == F::COMPACTED && (message.is_set || !F::IS_OPTIONAL);
        if (F::OUTPUT_MODE == F::DIRECT) messages[control.message_counts[Output::MESSAGE_LIST] + index] = message.record;
        if (F::OUTPUT_MODE == F::TO_CELL && message.is_set) messages[index] = message.record;
        if (outputs_message) static_cast<typename Output::Message*>(job.staged_messages)[index] = message.record;
        if (child.is_set) static_cast<typename F::Child::Record*>(job.new_agents)[index] = child.record;
        if (F::HAS_OUTCOMES) {
            job.outcomes[index] =
                (dies ? 0 : SURVIVES) | (child.is_set ? GIVES_BIRTH : 0) | (outputs_message ? OUTPUTS_MESSAGE : 0);
        }
    }

    // The ids of one type: first the number that each agent takes, and after the prefix sum the number that
    // earlier agents take. One more entry holds the total.
    static CF_INLINE u32* ids(const Job& job, u32 id_type) { return job.ids + u64(id_type) * (A::CAPACITY + 1); }

    // Runs the function without effect, to count the ids that each agent takes.
    static CF_INLINE void dry_run(const Job& job, BlockRange range) {
        each(range, size(*job.control), [&](u32 index) CF_LAMBDA {
            run_agent<true>(job, index);
            for (u32 kind = 0; kind != model::ID_TYPES; ++kind) ids(job, kind)[index] = context().ids_taken[kind];
        });
    }

    // One of the two launches of the prefix sum over those counts.
    template <bool IS_SCAN> static CF_INLINE void sum_ids(const Job& job, BlockRange range) {
        const u32 agents = size(*job.control);
        for (u32 kind = 0; kind != model::ID_TYPES; ++kind) {
            u32* partials = reinterpret_cast<u32*>(job.partials) + kind * range.blocks;
            const auto value = [&](u32 index) CF_LAMBDA { return index < agents ? ids(job, kind)[index] : 0; };
            const auto keep = [&](u32 index, u32 before) CF_LAMBDA { ids(job, kind)[index] = before; };
            if (IS_SCAN) scan_stretch(range, agents + 1, partials, value, keep);
            else sum_stretch(range, agents + 1, partials, value);
        }
    }
};

}  // namespace cf
