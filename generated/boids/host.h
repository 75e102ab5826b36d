// boids: what FLAME GPU gives its init, step and exit functions.
#pragma once
#include "header.h"
#include "flame/calls.cuh"

inline void set_WALL(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 0, cf::u64(cf_value)); }
inline const float* get_WALL() { return &WALL; }
inline auto& h_env_WALL = WALL;
inline void set_PERSONAL_SPACE(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 1, cf::u64(cf_value)); }
inline const float* get_PERSONAL_SPACE() { return &PERSONAL_SPACE; }
inline auto& h_env_PERSONAL_SPACE = PERSONAL_SPACE;
inline void set_SEPARATION(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 2, cf::u64(cf_value)); }
inline const float* get_SEPARATION() { return &SEPARATION; }
inline auto& h_env_SEPARATION = SEPARATION;
inline void set_COHESION(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 3, cf::u64(cf_value)); }
inline const float* get_COHESION() { return &COHESION; }
inline auto& h_env_COHESION = COHESION;
inline void set_ALIGNMENT(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 4, cf::u64(cf_value)); }
inline const float* get_ALIGNMENT() { return &ALIGNMENT; }
inline auto& h_env_ALIGNMENT = ALIGNMENT;
inline void set_AGILITY(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 5, cf::u64(cf_value)); }
inline const float* get_AGILITY() { return &AGILITY; }
inline auto& h_env_AGILITY = AGILITY;
inline void set_TIME_STEP(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 6, cf::u64(cf_value)); }
inline const float* get_TIME_STEP() { return &TIME_STEP; }
inline auto& h_env_TIME_STEP = TIME_STEP;

// The agent `boid` as the host holds it, with its arrays in one piece.
struct cf_boid_host : cf_boid_agent {
    struct Row {
        Record record;
    };
    static_assert(sizeof(Row) == 32, "sizes are set in the model file");

    static void reset_row(Row& row) {
        row.record.id = 0;
        row.record.x = 0.0f;
        row.record.y = 0.0f;
        row.record.z = 0.0f;
        row.record.vx = 0.0f;
        row.record.vy = 0.0f;
        row.record.vz = 0.0f;
    }

    static Memory view(Row& row) { return {row.record.id, row.record.x, row.record.y, row.record.z, row.record.vx, row.record.vy, row.record.vz}; }

    static void pack(const Memory& agent, Row& row) {
        row.record.id = agent.id;
        row.record.x = agent.x;
        row.record.y = agent.y;
        row.record.z = agent.z;
        row.record.vx = agent.vx;
        row.record.vy = agent.vy;
        row.record.vz = agent.vz;
    }

    static constexpr cf::host::Column COLUMNS[] = {
        {offsetof(ListHandle, id), offsetof(Row, record.id), sizeof(int), 1},
        {offsetof(ListHandle, x), offsetof(Row, record.x), sizeof(float), 1},
        {offsetof(ListHandle, y), offsetof(Row, record.y), sizeof(float), 1},
        {offsetof(ListHandle, z), offsetof(Row, record.z), sizeof(float), 1},
        {offsetof(ListHandle, vx), offsetof(Row, record.vx), sizeof(float), 1},
        {offsetof(ListHandle, vy), offsetof(Row, record.vy), sizeof(float), 1},
        {offsetof(ListHandle, vz), offsetof(Row, record.vz), sizeof(float), 1},
        {}};
    static constexpr cf::host::Shape SHAPE{COLUMNS, CAPACITY, sizeof(Row), sizeof(ListHandle)};
};

inline int get_agent_boid_MAX_count() { return 4000; }
inline int generate_boid_id() { return static_cast<int>(cf::host::ask(cf::host::TAKE_ID, 0)); }
inline void set_initial_boid_id(int first) { cf::host::ask(cf::host::SET_ID, 0, first); }
inline xmachine_memory_boid* h_allocate_agent_boid() { return cf::host::allocate<cf_boid_host>(); }
inline xmachine_memory_boid** h_allocate_agent_boid_array(unsigned int count) { return cf::host::allocate_many<cf_boid_host>(count); }
inline void h_free_agent_boid(xmachine_memory_boid** agent) { cf::host::release<cf_boid_host>(agent); }
inline void h_free_agent_boid_array(xmachine_memory_boid*** agents, unsigned int count) { cf::host::release_many<cf_boid_host>(agents, count); }

inline int get_agent_boid_default_count() { return int(cf::host::ask(cf::host::COUNT, 0)); }
inline void reset_boid_default_count() { cf::host::ask(cf::host::CLEAR, 0); }
inline void h_add_agent_boid_default(xmachine_memory_boid* agent) { cf::host::add<cf_boid_host>(0, &agent, 1); }
inline void h_add_agents_boid_default(xmachine_memory_boid** agents, unsigned int count) { cf::host::add<cf_boid_host>(0, agents, count); }
inline xmachine_memory_boid_list* get_host_boid_default_agents() { return cf::host::host_list<cf_boid_host>(0); }
inline void sort_boids_default(void (*kernel)(unsigned int*, unsigned int*, xmachine_memory_boid_list*)) { cf::host::sort<cf_boid_host, 0>(kernel); }
inline int get_boid_default_variable_id(unsigned int index) { return cf::host::row<cf_boid_host>(0, index, __func__).record.id; }
inline int reduce_boid_default_id_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::SUM); }
inline int min_boid_default_id_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::LEAST); }
inline int max_boid_default_id_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::GREATEST); }
inline unsigned int count_boid_default_id_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 0, cf::host::MATCHES, value); }
inline float get_boid_default_variable_x(unsigned int index) { return cf::host::row<cf_boid_host>(0, index, __func__).record.x; }
inline float reduce_boid_default_x_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::SUM); }
inline float min_boid_default_x_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::LEAST); }
inline float max_boid_default_x_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::GREATEST); }
inline float get_boid_default_variable_y(unsigned int index) { return cf::host::row<cf_boid_host>(0, index, __func__).record.y; }
inline float reduce_boid_default_y_variable() { return cf::host::reduce<float, float>(0, 2, cf::host::SUM); }
inline float min_boid_default_y_variable() { return cf::host::reduce<float, float>(0, 2, cf::host::LEAST); }
inline float max_boid_default_y_variable() { return cf::host::reduce<float, float>(0, 2, cf::host::GREATEST); }
inline float get_boid_default_variable_z(unsigned int index) { return cf::host::row<cf_boid_host>(0, index, __func__).record.z; }
inline float reduce_boid_default_z_variable() { return cf::host::reduce<float, float>(0, 3, cf::host::SUM); }
inline float min_boid_default_z_variable() { return cf::host::reduce<float, float>(0, 3, cf::host::LEAST); }
inline float max_boid_default_z_variable() { return cf::host::reduce<float, float>(0, 3, cf::host::GREATEST); }
inline float get_boid_default_variable_vx(unsigned int index) { return cf::host::row<cf_boid_host>(0, index, __func__).record.vx; }
inline float reduce_boid_default_vx_variable() { return cf::host::reduce<float, float>(0, 4, cf::host::SUM); }
inline float min_boid_default_vx_variable() { return cf::host::reduce<float, float>(0, 4, cf::host::LEAST); }
inline float max_boid_default_vx_variable() { return cf::host::reduce<float, float>(0, 4, cf::host::GREATEST); }
inline float get_boid_default_variable_vy(unsigned int index) { return cf::host::row<cf_boid_host>(0, index, __func__).record.vy; }
inline float reduce_boid_default_vy_variable() { return cf::host::reduce<float, float>(0, 5, cf::host::SUM); }
inline float min_boid_default_vy_variable() { return cf::host::reduce<float, float>(0, 5, cf::host::LEAST); }
inline float max_boid_default_vy_variable() { return cf::host::reduce<float, float>(0, 5, cf::host::GREATEST); }
inline float get_boid_default_variable_vz(unsigned int index) { return cf::host::row<cf_boid_host>(0, index, __func__).record.vz; }
inline float reduce_boid_default_vz_variable() { return cf::host::reduce<float, float>(0, 6, cf::host::SUM); }
inline float min_boid_default_vz_variable() { return cf::host::reduce<float, float>(0, 6, cf::host::LEAST); }
inline float max_boid_default_vz_variable() { return cf::host::reduce<float, float>(0, 6, cf::host::GREATEST); }
