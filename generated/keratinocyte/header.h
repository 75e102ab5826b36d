// keratinocyte: the types and functions that FLAME GPU gives a function file.
#pragma once
#include "flame/prelude.cuh"
#include "flame/glm.cuh"

using glm::vec2, glm::vec3, glm::vec4, glm::ivec2, glm::ivec3, glm::ivec4;
using glm::uvec2, glm::uvec3, glm::uvec4, glm::dvec2, glm::dvec3, glm::dvec4;
typedef vec2 fvec2;
typedef vec3 fvec3;
typedef vec4 fvec4;

namespace cf::model {
constexpr u32 AGENT_TYPES = 1, LISTS = 2, MESSAGES = 2, FUNCTIONS = 7;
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
CF_RUN_CONSTANT(int, CELLS)
CF_RUN_CONSTANT(float, WOUND)
CF_RUN_CONSTANT(float, PLATE)
CF_RUN_CONSTANT(int, LAST_TICK)
CF_RUN_CONSTANT(int, CYCLE_LENGTH, [5])
CF_RUN_CONSTANT(float, SUBSTRATE_FORCE, [5])
CF_RUN_CONSTANT(float, DOWNWARD_FORCE, [5])
CF_RUN_CONSTANT(float, ADHESION, [25])
CF_RUN_CONSTANT(float, REPULSION)
CF_RUN_CONSTANT(float, DAMPING)
CF_RUN_CONSTANT(int, tick)
CF_RUN_CONSTANT(int, stem)
CF_RUN_CONSTANT(int, amplifying)
CF_RUN_CONSTANT(int, committed)
CF_RUN_CONSTANT(int, corneocytes)

// The agent `cell`.
#define xmachine_memory_cell_MAX 10000
#define d_xmachine_memory_cell_count cf_count(cf::context().list)
#define d_xmachine_memory_cell_settling_count cf_count(0)
#define d_xmachine_memory_cell_living_count cf_count(1)

struct xmachine_memory_cell {
    int type;
    float x;
    float y;
    float z;
    float movement;
    int flat_bonds;
    int upper_bonds;
    int stem_bonds;
    int phase;
    int inhibited_ticks;
    int dying_ticks;
    int clock;
    float reach;
    float direction;
    float motility;
};

struct alignas(16) cf_cell_record {
    int type;
    float x;
    float y;
    float z;
    float movement;
    int flat_bonds;
    int upper_bonds;
    int stem_bonds;
    int phase;
    int inhibited_ticks;
    int dying_ticks;
    int clock;
    float reach;
    float direction;
    float motility;
};

// In an agent function, this stages the agent that the function outputs. On the host it has an array for each
// variable.
struct xmachine_memory_cell_list {
    cf::Staged<cf_cell_record>* cf_staged;
#ifdef CF_HOST
    int type[10000];
    float x[10000];
    float y[10000];
    float z[10000];
    float movement[10000];
    int flat_bonds[10000];
    int upper_bonds[10000];
    int stem_bonds[10000];
    int phase[10000];
    int inhibited_ticks[10000];
    int dying_ticks[10000];
    int clock[10000];
    float reach[10000];
    float direction[10000];
    float motility[10000];
#endif
};

struct cf_cell_agent {
    using Memory = xmachine_memory_cell;
    using Record = cf_cell_record;
    using ListHandle = xmachine_memory_cell_list;
    static constexpr cf::u32 TYPE = 0, CAPACITY = 10000, WIDTH = 0, SHORTEST_ARRAY = 0;

    struct Buffer {
        Record records[CAPACITY];
    };
    static_assert(sizeof(Buffer) == 640000ull, "sizes are set in the model file");

    static CF_INLINE Memory load(const Record& record, Buffer& buffer, cf::u32 index) {
        return {record.type, record.x, record.y, record.z, record.movement, record.flat_bonds, record.upper_bonds, record.stem_bonds, record.phase, record.inhibited_ticks, record.dying_ticks, record.clock, record.reach, record.direction, record.motility};
    }

    static CF_INLINE void store(const Memory& agent, const Record& before, Record& record) {
        if (cf::differs(agent.type, before.type) | cf::differs(agent.x, before.x) | cf::differs(agent.y, before.y) | cf::differs(agent.z, before.z)) {
            record.type = agent.type;
            record.x = agent.x;
            record.y = agent.y;
            record.z = agent.z;
        }
        if (cf::differs(agent.movement, before.movement) | cf::differs(agent.flat_bonds, before.flat_bonds) | cf::differs(agent.upper_bonds, before.upper_bonds) | cf::differs(agent.stem_bonds, before.stem_bonds)) {
            record.movement = agent.movement;
            record.flat_bonds = agent.flat_bonds;
            record.upper_bonds = agent.upper_bonds;
            record.stem_bonds = agent.stem_bonds;
        }
        if (cf::differs(agent.phase, before.phase) | cf::differs(agent.inhibited_ticks, before.inhibited_ticks) | cf::differs(agent.dying_ticks, before.dying_ticks) | cf::differs(agent.clock, before.clock)) {
            record.phase = agent.phase;
            record.inhibited_ticks = agent.inhibited_ticks;
            record.dying_ticks = agent.dying_ticks;
            record.clock = agent.clock;
        }
        if (cf::differs(agent.reach, before.reach) | cf::differs(agent.direction, before.direction) | cf::differs(agent.motility, before.motility)) {
            record.reach = agent.reach;
            record.direction = agent.direction;
            record.motility = agent.motility;
        }
    }

    static CF_INLINE void copy_arrays(const Buffer& from, cf::u32 index, Buffer& into, cf::u32 place) {
    }

    static CF_INLINE void reset_arrays(Buffer& buffer, cf::u32 place) {
    }
};

template <int = CONTINUOUS>
CF_INLINE void add_cell_agent(xmachine_memory_cell_list* cf_list, int type, float x, float y, float z, float movement, int flat_bonds, int upper_bonds, int stem_bonds, int phase, int inhibited_ticks, int dying_ticks, int clock, float reach, float direction, float motility) {
    *cf_list->cf_staged = { {type, x, y, z, movement, flat_bonds, upper_bonds, stem_bonds, phase, inhibited_ticks, dying_ticks, clock, reach, direction, motility}, true, cf_list->cf_staged->is_set};
}

// The message `location`: sorted into 7 x 7 x 5 bins.
#define xmachine_message_location_MAX 10000
#define xmachine_message_location_partitioningSpatial
#define d_message_location_count int(cf::context().control->message_counts[0])
#define d_message_location_radius 125.0f
#define d_message_location_min_bounds glm::vec3(-125.0f, -125.0f, -125.0f)
#define d_message_location_max_bounds glm::vec3(750.0f, 750.0f, 500.0f)
#define d_message_location_partitionDim glm::ivec3(7, 7, 5)
#define xmachine_message_location_grid_size 245

struct alignas(16) xmachine_message_location {
    int type;
    float x;
    float y;
    float z;
    float motility;
};
struct xmachine_message_location_list;

struct cf_location_message {
    using Message = xmachine_message_location;
    using ListHandle = xmachine_message_location_list;
    using Reader = cf::SpatialReader<cf_location_message>;
    static constexpr cf::u32 MESSAGE_LIST = 0, CAPACITY = 10000;
    static constexpr float X_LOW = -125.0f, X_HIGH = 750.0f;
    static constexpr int X_BINS = 7;
    static constexpr float Y_LOW = -125.0f, Y_HIGH = 750.0f;
    static constexpr int Y_BINS = 7;
    static constexpr float Z_LOW = -125.0f, Z_HIGH = 500.0f;
    static constexpr int Z_BINS = 5;
    static constexpr cf::u32 BINS = 245;
    static_assert(sizeof(Message) == 32, "sizes are set in the model file");
};

struct xmachine_message_location_list : cf::ListHandle<xmachine_message_location, cf_location_message::Reader> {};
struct xmachine_message_location_PBM;

CF_INLINE void add_location_message(xmachine_message_location_list* cf_list, int type, float x, float y, float z, float motility) {
    *cf_list->cf_staged = { {type, x, y, z, motility}, true, cf_list->cf_staged->is_set};
}
CF_INLINE xmachine_message_location* get_first_location_message(xmachine_message_location_list* list, xmachine_message_location_PBM*, float x, float y, float z) {
    list->cf_reader.start(x, y, z);
    return list->cf_next();
}
CF_INLINE xmachine_message_location* get_next_location_message(xmachine_message_location*, xmachine_message_location_list* list, xmachine_message_location_PBM*) {
    return list->cf_next();
}

// The message `contact`: sorted into 56 x 56 x 21 bins.
#define xmachine_message_contact_MAX 10000
#define xmachine_message_contact_partitioningSpatial
#define d_message_contact_count int(cf::context().control->message_counts[1])
#define d_message_contact_radius 15.625f
#define d_message_contact_min_bounds glm::vec3(-125.0f, -125.0f, -15.625f)
#define d_message_contact_max_bounds glm::vec3(750.0f, 750.0f, 312.5f)
#define d_message_contact_partitionDim glm::ivec3(56, 56, 21)
#define xmachine_message_contact_grid_size 65856

struct alignas(16) xmachine_message_contact {
    int type;
    float x;
    float y;
    float z;
};
struct xmachine_message_contact_list;

struct cf_contact_message {
    using Message = xmachine_message_contact;
    using ListHandle = xmachine_message_contact_list;
    using Reader = cf::SpatialReader<cf_contact_message>;
    static constexpr cf::u32 MESSAGE_LIST = 1, CAPACITY = 10000;
    static constexpr float X_LOW = -125.0f, X_HIGH = 750.0f;
    static constexpr int X_BINS = 56;
    static constexpr float Y_LOW = -125.0f, Y_HIGH = 750.0f;
    static constexpr int Y_BINS = 56;
    static constexpr float Z_LOW = -15.625f, Z_HIGH = 312.5f;
    static constexpr int Z_BINS = 21;
    static constexpr cf::u32 BINS = 65856;
    static_assert(sizeof(Message) == 16, "sizes are set in the model file");
};

struct xmachine_message_contact_list : cf::ListHandle<xmachine_message_contact, cf_contact_message::Reader> {};
struct xmachine_message_contact_PBM;

CF_INLINE void add_contact_message(xmachine_message_contact_list* cf_list, int type, float x, float y, float z) {
    *cf_list->cf_staged = { {type, x, y, z}, true, cf_list->cf_staged->is_set};
}
CF_INLINE xmachine_message_contact* get_first_contact_message(xmachine_message_contact_list* list, xmachine_message_contact_PBM*, float x, float y, float z) {
    list->cf_reader.start(x, y, z);
    return list->cf_next();
}
CF_INLINE xmachine_message_contact* get_next_contact_message(xmachine_message_contact*, xmachine_message_contact_list* list, xmachine_message_contact_PBM*) {
    return list->cf_next();
}

// The agent functions.
CF_INLINE int publish(xmachine_memory_cell*, xmachine_message_location_list*);
CF_INLINE int grow(xmachine_memory_cell*, xmachine_memory_cell_list*, RNG_rand48*);
CF_INLINE int differentiate(xmachine_memory_cell*, xmachine_message_location_list*, xmachine_message_location_PBM*);
CF_INLINE int sense_death(xmachine_memory_cell*, xmachine_message_location_list*, xmachine_message_location_PBM*, RNG_rand48*);
CF_INLINE int migrate(xmachine_memory_cell*, xmachine_message_location_list*, xmachine_message_location_PBM*, RNG_rand48*);
CF_INLINE int publish_contact(xmachine_memory_cell*, xmachine_message_contact_list*);
CF_INLINE int settle(xmachine_memory_cell*, xmachine_message_contact_list*, xmachine_message_contact_PBM*);
