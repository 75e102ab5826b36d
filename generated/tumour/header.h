// tumour: the types and functions that FLAME GPU gives a function file.
#pragma once
#include "flame/prelude.cuh"
#include "flame/glm.cuh"

using glm::vec2, glm::vec3, glm::vec4, glm::ivec2, glm::ivec3, glm::ivec4;
using glm::uvec2, glm::uvec3, glm::uvec4, glm::dvec2, glm::dvec3, glm::dvec4;
typedef vec2 fvec2;
typedef vec3 fvec3;
typedef vec4 fvec4;

namespace cf::model {
constexpr u32 AGENT_TYPES = 2, LISTS = 2, MESSAGES = 3, FUNCTIONS = 6;
// The agent types for which agent functions generate ids, each with its largest possible id.
constexpr u32 ID_TYPES = 0;
struct IdType {
    u32 kind;
    u64 largest;
};
CF_TABLE IdType ID_TYPE_TABLE[] = { {} };
}  // namespace cf::model

#include "step/context.cuh"

#define buffer_size_MAX 8192

CF_INLINE int cf_count(cf::u32 list) { return int(cf::context().control->lists[list].count); }

struct RNG_rand48 {
    cf::Stream cf_stream;
};
template <int = CONTINUOUS> CF_INLINE float rnd(RNG_rand48* rand48) { return rand48->cf_stream.next(); }

// Environment constants. The host sets them, so a new value needs no recompiling. On the GPU each block has those of
// its own run in shared memory.
CF_RUN_CONSTANT(int, CELLS)
CF_RUN_CONSTANT(float, DIFFUSION)
CF_RUN_CONSTANT(float, SUPPLY)
CF_RUN_CONSTANT(float, UPTAKE)
CF_RUN_CONSTANT(float, HYPOXIC)
CF_RUN_CONSTANT(float, LETHAL)
CF_RUN_CONSTANT(float, DIVISION)
CF_RUN_CONSTANT(float, CLEARANCE)
CF_RUN_CONSTANT(float, STIFFNESS)

// The agent `cell`.
#define xmachine_memory_cell_MAX 8192
#define d_xmachine_memory_cell_count cf_count(cf::context().list)
#define d_xmachine_memory_cell_default_count cf_count(0)

struct xmachine_memory_cell {
    float x;
    float y;
    int type;
};

struct alignas(16) cf_cell_record {
    float x;
    float y;
    int type;
};

// In an agent function, this stages the agent that the function outputs. On the host it has an array for each
// variable.
struct xmachine_memory_cell_list {
    cf::Staged<cf_cell_record>* cf_staged;
#ifdef CF_HOST
    float x[8192];
    float y[8192];
    int type[8192];
#endif
};

struct cf_cell_agent {
    using Memory = xmachine_memory_cell;
    using Record = cf_cell_record;
    using ListHandle = xmachine_memory_cell_list;
    static constexpr cf::u32 TYPE = 0, CAPACITY = 8192, WIDTH = 0, SHORTEST_ARRAY = 0;

    struct Buffer {
        Record records[CAPACITY];
    };
    static_assert(sizeof(Buffer) == 131072ull, "sizes are set in the model file");

    static CF_INLINE Memory load(const Record& record, Buffer& buffer, cf::u32 index) {
        return {record.x, record.y, record.type};
    }

    static CF_INLINE void store(const Memory& agent, const Record& before, Record& record) {
        if (cf::differs(agent.x, before.x) | cf::differs(agent.y, before.y) | cf::differs(agent.type, before.type)) {
            record.x = agent.x;
            record.y = agent.y;
            record.type = agent.type;
        }
    }

    static CF_INLINE void copy_arrays(const Buffer& from, cf::u32 index, Buffer& into, cf::u32 place) {
    }

    static CF_INLINE void reset_arrays(Buffer& buffer, cf::u32 place) {
    }
};

template <int = CONTINUOUS>
CF_INLINE void add_cell_agent(xmachine_memory_cell_list* cf_list, float x, float y, int type) {
    *cf_list->cf_staged = { {x, y, type}, true, cf_list->cf_staged->is_set};
}

// The agent `site`.
#define xmachine_memory_site_MAX 4096
#define d_xmachine_memory_site_count cf_count(cf::context().list)
#define d_xmachine_memory_site_default_count cf_count(1)

struct xmachine_memory_site {
    int x;
    int y;
    float oxygen;
    int has_vessel;
};

struct alignas(16) cf_site_record {
    int x;
    int y;
    float oxygen;
    int has_vessel;
};

// In an agent function, this stages the agent that the function outputs. On the host it has an array for each
// variable.
struct xmachine_memory_site_list {
    cf::Staged<cf_site_record>* cf_staged;
#ifdef CF_HOST
    int x[4096];
    int y[4096];
    float oxygen[4096];
    int has_vessel[4096];
#endif
};

struct cf_site_agent {
    using Memory = xmachine_memory_site;
    using Record = cf_site_record;
    using ListHandle = xmachine_memory_site_list;
    static constexpr cf::u32 TYPE = 1, CAPACITY = 4096, WIDTH = 64, SHORTEST_ARRAY = 0;

    struct Buffer {
        Record records[CAPACITY];
    };
    static_assert(sizeof(Buffer) == 65536ull, "sizes are set in the model file");

    static CF_INLINE Memory load(const Record& record, Buffer& buffer, cf::u32 index) {
        return {record.x, record.y, record.oxygen, record.has_vessel};
    }

    static CF_INLINE void store(const Memory& agent, const Record& before, Record& record) {
        if (cf::differs(agent.x, before.x) | cf::differs(agent.y, before.y) | cf::differs(agent.oxygen, before.oxygen) | cf::differs(agent.has_vessel, before.has_vessel)) {
            record.x = agent.x;
            record.y = agent.y;
            record.oxygen = agent.oxygen;
            record.has_vessel = agent.has_vessel;
        }
    }

    static CF_INLINE void copy_arrays(const Buffer& from, cf::u32 index, Buffer& into, cf::u32 place) {
    }

    static CF_INLINE void reset_arrays(Buffer& buffer, cf::u32 place) {
    }
};

// The message `position`: sorted into 64 x 64 x 1 bins.
#define xmachine_message_position_MAX 8192
#define xmachine_message_position_partitioningSpatial
#define d_message_position_count int(cf::context().control->message_counts[0])
#define d_message_position_radius 1.0f
#define d_message_position_min_bounds glm::vec3(0.0f, 0.0f, 0.0f)
#define d_message_position_max_bounds glm::vec3(64.0f, 64.0f, 1.0f)
#define d_message_position_partitionDim glm::ivec3(64, 64, 1)
#define xmachine_message_position_grid_size 4096

struct alignas(16) xmachine_message_position {
    float x;
    float y;
    float z;
    int type;
};
struct xmachine_message_position_list;

struct cf_position_message {
    using Message = xmachine_message_position;
    using ListHandle = xmachine_message_position_list;
    using Reader = cf::SpatialReader<cf_position_message>;
    static constexpr cf::u32 MESSAGE_LIST = 0, CAPACITY = 8192;
    static constexpr float X_LOW = 0.0f, X_HIGH = 64.0f;
    static constexpr int X_BINS = 64;
    static constexpr float Y_LOW = 0.0f, Y_HIGH = 64.0f;
    static constexpr int Y_BINS = 64;
    static constexpr float Z_LOW = 0.0f, Z_HIGH = 1.0f;
    static constexpr int Z_BINS = 1;
    static constexpr cf::u32 BINS = 4096;
    static_assert(sizeof(Message) == 16, "sizes are set in the model file");
};

struct xmachine_message_position_list : cf::ListHandle<xmachine_message_position, cf_position_message::Reader> {};
struct xmachine_message_position_PBM;

CF_INLINE void add_position_message(xmachine_message_position_list* cf_list, float x, float y, float z, int type) {
    *cf_list->cf_staged = { {x, y, z, type}, true, cf_list->cf_staged->is_set};
}
CF_INLINE xmachine_message_position* get_first_position_message(xmachine_message_position_list* list, xmachine_message_position_PBM*, float x, float y, float z) {
    list->cf_reader.start(x, y, z);
    return list->cf_next();
}
CF_INLINE xmachine_message_position* get_next_position_message(xmachine_message_position*, xmachine_message_position_list* list, xmachine_message_position_PBM*) {
    return list->cf_next();
}

// The message `level`: one for each cell of 64 x 64.
#define xmachine_message_level_MAX 4096
#define xmachine_message_level_partitioningDiscrete
#define d_message_level_count int(cf::context().control->message_counts[1])
#define d_message_level_width 64
#define d_message_level_range 1

struct alignas(4) xmachine_message_level {
    float oxygen;
};
struct xmachine_message_level_list;

struct cf_level_message {
    using Message = xmachine_message_level;
    using ListHandle = xmachine_message_level_list;
    using Reader = cf::DiscreteReader<cf_level_message>;
    static constexpr cf::u32 MESSAGE_LIST = 1, CAPACITY = 4096;
    static constexpr int WIDTH = 64, RADIUS = 1;
    static_assert(sizeof(Message) == 4, "sizes are set in the model file");
};

struct xmachine_message_level_list : cf::ListHandle<xmachine_message_level, cf_level_message::Reader> {};

template <int READER = DISCRETE_2D>
CF_INLINE void add_level_message(xmachine_message_level_list* cf_list, float oxygen) {
    *cf_list->cf_staged = { {oxygen}, true, cf_list->cf_staged->is_set};
}
template <int READER = DISCRETE_2D>
CF_INLINE xmachine_message_level* get_first_level_message(xmachine_message_level_list* list, int x, int y) {
    list->cf_reader.start(READER == DISCRETE_2D, x, y);
    return list->cf_next();
}
template <int READER = DISCRETE_2D>
CF_INLINE xmachine_message_level* get_next_level_message(xmachine_message_level*, xmachine_message_level_list* list) {
    return list->cf_next();
}

// The message `offer`: one for each cell of 64 x 64.
#define xmachine_message_offer_MAX 4096
#define xmachine_message_offer_partitioningDiscrete
#define d_message_offer_count int(cf::context().control->message_counts[2])
#define d_message_offer_width 64
#define d_message_offer_range 0

struct alignas(4) xmachine_message_offer {
    float oxygen;
};
struct xmachine_message_offer_list;

struct cf_offer_message {
    using Message = xmachine_message_offer;
    using ListHandle = xmachine_message_offer_list;
    using Reader = cf::DiscreteReader<cf_offer_message>;
    static constexpr cf::u32 MESSAGE_LIST = 2, CAPACITY = 4096;
    static constexpr int WIDTH = 64, RADIUS = 0;
    static_assert(sizeof(Message) == 4, "sizes are set in the model file");
};

struct xmachine_message_offer_list : cf::ListHandle<xmachine_message_offer, cf_offer_message::Reader> {};

template <int READER = DISCRETE_2D>
CF_INLINE void add_offer_message(xmachine_message_offer_list* cf_list, float oxygen) {
    *cf_list->cf_staged = { {oxygen}, true, cf_list->cf_staged->is_set};
}
template <int READER = DISCRETE_2D>
CF_INLINE xmachine_message_offer* get_first_offer_message(xmachine_message_offer_list* list, int x, int y) {
    list->cf_reader.start(READER == DISCRETE_2D, x, y);
    return list->cf_next();
}
template <int READER = DISCRETE_2D>
CF_INLINE xmachine_message_offer* get_next_offer_message(xmachine_message_offer*, xmachine_message_offer_list* list) {
    return list->cf_next();
}

// The agent functions.
CF_INLINE int announce(xmachine_memory_cell*, xmachine_message_position_list*);
CF_INLINE int push(xmachine_memory_cell*, xmachine_message_position_list*, xmachine_message_position_PBM*);
CF_INLINE int live(xmachine_memory_cell*, xmachine_memory_cell_list*, xmachine_message_offer_list*, RNG_rand48*);
CF_INLINE int share(xmachine_memory_site*, xmachine_message_level_list*);
CF_INLINE int diffuse(xmachine_memory_site*, xmachine_message_level_list*);
CF_INLINE int exchange(xmachine_memory_site*, xmachine_message_position_list*, xmachine_message_position_PBM*, xmachine_message_offer_list*);
