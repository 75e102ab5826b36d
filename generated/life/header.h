// life: the types and functions that FLAME GPU gives a function file.
#pragma once
#include "flame/prelude.cuh"
#include "flame/glm.cuh"

using glm::vec2, glm::vec3, glm::vec4, glm::ivec2, glm::ivec3, glm::ivec4;
using glm::uvec2, glm::uvec3, glm::uvec4, glm::dvec2, glm::dvec3, glm::dvec4;
typedef vec2 fvec2;
typedef vec3 fvec3;
typedef vec4 fvec4;

namespace cf::model {
constexpr u32 AGENT_TYPES = 1, LISTS = 1, MESSAGES = 1, FUNCTIONS = 2;
// The agent types for which agent functions generate ids, each with its largest possible id.
constexpr u32 ID_TYPES = 0;
struct IdType {
    u32 kind;
    u64 largest;
};
CF_TABLE IdType ID_TYPE_TABLE[] = { {} };
}  // namespace cf::model

#include "step/context.cuh"

#define buffer_size_MAX 10000

CF_INLINE int cf_count(cf::u32 list) { return int(cf::context().control->lists[list].count); }

struct RNG_rand48 {
    cf::Stream cf_stream;
};
template <int = CONTINUOUS> CF_INLINE float rnd(RNG_rand48* rand48) { return rand48->cf_stream.next(); }

// Environment constants. The host sets them, so a new value needs no recompiling. On the GPU each block has those of
// its own run in shared memory.
CF_RUN_CONSTANT(float, DENSITY)

// The agent `cell`.
#define xmachine_memory_cell_MAX 10000
#define d_xmachine_memory_cell_count cf_count(cf::context().list)
#define d_xmachine_memory_cell_default_count cf_count(0)

struct xmachine_memory_cell {
    int alive;
};

struct alignas(4) cf_cell_record {
    int alive;
};

// In an agent function, this stages the agent that the function outputs. On the host it has an array for each
// variable.
struct xmachine_memory_cell_list {
    cf::Staged<cf_cell_record>* cf_staged;
#ifdef CF_HOST
    int alive[10000];
#endif
};

struct cf_cell_agent {
    using Memory = xmachine_memory_cell;
    using Record = cf_cell_record;
    using ListHandle = xmachine_memory_cell_list;
    static constexpr cf::u32 TYPE = 0, CAPACITY = 10000, WIDTH = 100, SHORTEST_ARRAY = 0;

    struct Buffer {
        Record records[CAPACITY];
    };
    static_assert(sizeof(Buffer) == 40000ull, "sizes are set in the model file");

    static CF_INLINE Memory load(const Record& record, Buffer& buffer, cf::u32 index) {
        return {record.alive};
    }

    static CF_INLINE void store(const Memory& agent, const Record& before, Record& record) {
        if (cf::differs(agent.alive, before.alive)) {
            record.alive = agent.alive;
        }
    }

    static CF_INLINE void copy_arrays(const Buffer& from, cf::u32 index, Buffer& into, cf::u32 place) {
    }

    static CF_INLINE void reset_arrays(Buffer& buffer, cf::u32 place) {
    }
};

// The message `presence`: one for each cell of 100 x 100.
#define xmachine_message_presence_MAX 10000
#define xmachine_message_presence_partitioningDiscrete
#define d_message_presence_count int(cf::context().control->message_counts[0])
#define d_message_presence_width 100
#define d_message_presence_range 1

struct alignas(4) xmachine_message_presence {
    int alive;
};
struct xmachine_message_presence_list;

struct cf_presence_message {
    using Message = xmachine_message_presence;
    using ListHandle = xmachine_message_presence_list;
    using Reader = cf::DiscreteReader<cf_presence_message>;
    static constexpr cf::u32 MESSAGE_LIST = 0, CAPACITY = 10000;
    static constexpr int WIDTH = 100, RADIUS = 1;
    static_assert(sizeof(Message) == 4, "sizes are set in the model file");
};

struct xmachine_message_presence_list : cf::ListHandle<xmachine_message_presence, cf_presence_message::Reader> {};

template <int READER = DISCRETE_2D>
CF_INLINE void add_presence_message(xmachine_message_presence_list* cf_list, int alive) {
    *cf_list->cf_staged = { {alive}, true, cf_list->cf_staged->is_set};
}
template <int READER = DISCRETE_2D>
CF_INLINE xmachine_message_presence* get_first_presence_message(xmachine_message_presence_list* list, int x, int y) {
    list->cf_reader.start(READER == DISCRETE_2D, x, y);
    return list->cf_next();
}
template <int READER = DISCRETE_2D>
CF_INLINE xmachine_message_presence* get_next_presence_message(xmachine_message_presence*, xmachine_message_presence_list* list) {
    return list->cf_next();
}

// The agent functions.
CF_INLINE int show(xmachine_memory_cell*, xmachine_message_presence_list*);
CF_INLINE int update(xmachine_memory_cell*, xmachine_message_presence_list*);
