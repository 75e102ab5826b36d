// boids: the types and functions that FLAME GPU gives a function file.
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

#define buffer_size_MAX 4000

CF_INLINE int cf_count(cf::u32 list) { return int(cf::context().control->lists[list].count); }

struct RNG_rand48 {
    cf::Stream cf_stream;
};
template <int = CONTINUOUS> CF_INLINE float rnd(RNG_rand48* rand48) { return rand48->cf_stream.next(); }

// Environment constants. The host sets them, so a new value needs no recompiling. On the GPU each block has those of
// its own run in shared memory.
CF_RUN_CONSTANT(float, WALL)
CF_RUN_CONSTANT(float, PERSONAL_SPACE)
CF_RUN_CONSTANT(float, SEPARATION)
CF_RUN_CONSTANT(float, COHESION)
CF_RUN_CONSTANT(float, ALIGNMENT)
CF_RUN_CONSTANT(float, AGILITY)
CF_RUN_CONSTANT(float, TIME_STEP)

// The agent `boid`.
#define xmachine_memory_boid_MAX 4000
#define d_xmachine_memory_boid_count cf_count(cf::context().list)
#define d_xmachine_memory_boid_default_count cf_count(0)

struct xmachine_memory_boid {
    int id;
    float x;
    float y;
    float z;
    float vx;
    float vy;
    float vz;
};

struct alignas(16) cf_boid_record {
    int id;
    float x;
    float y;
    float z;
    float vx;
    float vy;
    float vz;
};

// In an agent function, this stages the agent that the function outputs. On the host it has an array for each
// variable.
struct xmachine_memory_boid_list {
    cf::Staged<cf_boid_record>* cf_staged;
#ifdef CF_HOST
    int id[4000];
    float x[4000];
    float y[4000];
    float z[4000];
    float vx[4000];
    float vy[4000];
    float vz[4000];
#endif
};

struct cf_boid_agent {
    using Memory = xmachine_memory_boid;
    using Record = cf_boid_record;
    using ListHandle = xmachine_memory_boid_list;
    static constexpr cf::u32 TYPE = 0, CAPACITY = 4000, WIDTH = 0, SHORTEST_ARRAY = 0;

    struct Buffer {
        Record records[CAPACITY];
    };
    static_assert(sizeof(Buffer) == 128000ull, "sizes are set in the model file");

    static CF_INLINE Memory load(const Record& record, Buffer& buffer, cf::u32 index) {
        return {record.id, record.x, record.y, record.z, record.vx, record.vy, record.vz};
    }

    static CF_INLINE void store(const Memory& agent, const Record& before, Record& record) {
        if (cf::differs(agent.id, before.id) | cf::differs(agent.x, before.x) | cf::differs(agent.y, before.y) | cf::differs(agent.z, before.z)) {
            record.id = agent.id;
            record.x = agent.x;
            record.y = agent.y;
            record.z = agent.z;
        }
        if (cf::differs(agent.vx, before.vx) | cf::differs(agent.vy, before.vy) | cf::differs(agent.vz, before.vz)) {
            record.vx = agent.vx;
            record.vy = agent.vy;
            record.vz = agent.vz;
        }
    }

    static CF_INLINE void copy_arrays(const Buffer& from, cf::u32 index, Buffer& into, cf::u32 place) {
    }

    static CF_INLINE void reset_arrays(Buffer& buffer, cf::u32 place) {
    }
};

template <int = CONTINUOUS>
CF_INLINE void add_boid_agent(xmachine_memory_boid_list* cf_list, int id, float x, float y, float z, float vx, float vy, float vz) {
    *cf_list->cf_staged = { {id, x, y, z, vx, vy, vz}, true, cf_list->cf_staged->is_set};
}

// The message `location`: sorted into 24 x 24 x 24 bins.
#define xmachine_message_location_MAX 4000
#define xmachine_message_location_partitioningSpatial
#define d_message_location_count int(cf::context().control->message_counts[0])
#define d_message_location_radius 0.05f
#define d_message_location_min_bounds glm::vec3(-0.6f, -0.6f, -0.6f)
#define d_message_location_max_bounds glm::vec3(0.6f, 0.6f, 0.6f)
#define d_message_location_partitionDim glm::ivec3(24, 24, 24)
#define xmachine_message_location_grid_size 13824

struct alignas(16) xmachine_message_location {
    int id;
    float x;
    float y;
    float z;
    float vx;
    float vy;
    float vz;
};
struct xmachine_message_location_list;

struct cf_location_message {
    using Message = xmachine_message_location;
    using ListHandle = xmachine_message_location_list;
    using Reader = cf::SpatialReader<cf_location_message>;
    static constexpr cf::u32 MESSAGE_LIST = 0, CAPACITY = 4000;
    static constexpr float X_LOW = -0.6f, X_HIGH = 0.6f;
    static constexpr int X_BINS = 24;
    static constexpr float Y_LOW = -0.6f, Y_HIGH = 0.6f;
    static constexpr int Y_BINS = 24;
    static constexpr float Z_LOW = -0.6f, Z_HIGH = 0.6f;
    static constexpr int Z_BINS = 24;
    static constexpr cf::u32 BINS = 13824;
    static_assert(sizeof(Message) == 32, "sizes are set in the model file");
};

struct xmachine_message_location_list : cf::ListHandle<xmachine_message_location, cf_location_message::Reader> {};
struct xmachine_message_location_PBM;

CF_INLINE void add_location_message(xmachine_message_location_list* cf_list, int id, float x, float y, float z, float vx, float vy, float vz) {
    *cf_list->cf_staged = { {id, x, y, z, vx, vy, vz}, true, cf_list->cf_staged->is_set};
}
CF_INLINE xmachine_message_location* get_first_location_message(xmachine_message_location_list* list, xmachine_message_location_PBM*, float x, float y, float z) {
    list->cf_reader.start(x, y, z);
    return list->cf_next();
}
CF_INLINE xmachine_message_location* get_next_location_message(xmachine_message_location*, xmachine_message_location_list* list, xmachine_message_location_PBM*) {
    return list->cf_next();
}

// The agent functions.
CF_INLINE int publish(xmachine_memory_boid*, xmachine_message_location_list*);
CF_INLINE int steer(xmachine_memory_boid*, xmachine_message_location_list*, xmachine_message_location_PBM*);
