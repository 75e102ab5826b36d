// circles: what FLAME GPU gives its init, step and exit functions.
#pragma once
#include "header.h"
#include "flame/calls.cuh"

inline void set_REPULSION(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 0, cf::u64(cf_value)); }
inline const float* get_REPULSION() { return &REPULSION; }
inline auto& h_env_REPULSION = REPULSION;

// The agent `circle` as the host holds it, with its arrays in one piece.
struct cf_circle_host : cf_circle_agent {
    struct Row {
        Record record;
    };
    static_assert(sizeof(Row) == 32, "sizes are set in the model file");

    static void reset_row(Row& row) {
        row.record.id = 0;
        row.record.x = 0.0f;
        row.record.y = 0.0f;
        row.record.z = 0.0f;
        row.record.drift = 0.0f;
    }

    static Memory view(Row& row) { return {row.record.id, row.record.x, row.record.y, row.record.z, row.record.drift}; }

    static void pack(const Memory& agent, Row& row) {
        row.record.id = agent.id;
        row.record.x = agent.x;
        row.record.y = agent.y;
        row.record.z = agent.z;
        row.record.drift = agent.drift;
    }

    static constexpr cf::host::Column COLUMNS[] = {
        {offsetof(ListHandle, id), offsetof(Row, record.id), sizeof(int), 1},
        {offsetof(ListHandle, x), offsetof(Row, record.x), sizeof(float), 1},
        {offsetof(ListHandle, y), offsetof(Row, record.y), sizeof(float), 1},
        {offsetof(ListHandle, z), offsetof(Row, record.z), sizeof(float), 1},
        {offsetof(ListHandle, drift), offsetof(Row, record.drift), sizeof(float), 1},
        {}};
    static constexpr cf::host::Shape SHAPE{COLUMNS, CAPACITY, sizeof(Row), sizeof(ListHandle)};
};

inline int get_agent_circle_MAX_count() { return 4096; }
inline int generate_circle_id() { return static_cast<int>(cf::host::ask(cf::host::TAKE_ID, 0)); }
inline void set_initial_circle_id(int first) { cf::host::ask(cf::host::SET_ID, 0, first); }
inline xmachine_memory_circle* h_allocate_agent_circle() { return cf::host::allocate<cf_circle_host>(); }
inline xmachine_memory_circle** h_allocate_agent_circle_array(unsigned int count) { return cf::host::allocate_many<cf_circle_host>(count); }
inline void h_free_agent_circle(xmachine_memory_circle** agent) { cf::host::release<cf_circle_host>(agent); }
inline void h_free_agent_circle_array(xmachine_memory_circle*** agents, unsigned int count) { cf::host::release_many<cf_circle_host>(agents, count); }

inline int get_agent_circle_default_count() { return int(cf::host::ask(cf::host::COUNT, 0)); }
inline void reset_circle_default_count() { cf::host::ask(cf::host::CLEAR, 0); }
inline void h_add_agent_circle_default(xmachine_memory_circle* agent) { cf::host::add<cf_circle_host>(0, &agent, 1); }
inline void h_add_agents_circle_default(xmachine_memory_circle** agents, unsigned int count) { cf::host::add<cf_circle_host>(0, agents, count); }
inline xmachine_memory_circle_list* get_host_circle_default_agents() { return cf::host::host_list<cf_circle_host>(0); }
inline void sort_circles_default(void (*kernel)(unsigned int*, unsigned int*, xmachine_memory_circle_list*)) { cf::host::sort<cf_circle_host, 0>(kernel); }
inline int get_circle_default_variable_id(unsigned int index) { return cf::host::row<cf_circle_host>(0, index, __func__).record.id; }
inline int reduce_circle_default_id_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::SUM); }
inline int min_circle_default_id_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::LEAST); }
inline int max_circle_default_id_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::GREATEST); }
inline unsigned int count_circle_default_id_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 0, cf::host::MATCHES, value); }
inline float get_circle_default_variable_x(unsigned int index) { return cf::host::row<cf_circle_host>(0, index, __func__).record.x; }
inline float reduce_circle_default_x_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::SUM); }
inline float min_circle_default_x_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::LEAST); }
inline float max_circle_default_x_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::GREATEST); }
inline float get_circle_default_variable_y(unsigned int index) { return cf::host::row<cf_circle_host>(0, index, __func__).record.y; }
inline float reduce_circle_default_y_variable() { return cf::host::reduce<float, float>(0, 2, cf::host::SUM); }
inline float min_circle_default_y_variable() { return cf::host::reduce<float, float>(0, 2, cf::host::LEAST); }
inline float max_circle_default_y_variable() { return cf::host::reduce<float, float>(0, 2, cf::host::GREATEST); }
inline float get_circle_default_variable_z(unsigned int index) { return cf::host::row<cf_circle_host>(0, index, __func__).record.z; }
inline float reduce_circle_default_z_variable() { return cf::host::reduce<float, float>(0, 3, cf::host::SUM); }
inline float min_circle_default_z_variable() { return cf::host::reduce<float, float>(0, 3, cf::host::LEAST); }
inline float max_circle_default_z_variable() { return cf::host::reduce<float, float>(0, 3, cf::host::GREATEST); }
inline float get_circle_default_variable_drift(unsigned int index) { return cf::host::row<cf_circle_host>(0, index, __func__).record.drift; }
inline float reduce_circle_default_drift_variable() { return cf::host::reduce<float, float>(0, 4, cf::host::SUM); }
inline float min_circle_default_drift_variable() { return cf::host::reduce<float, float>(0, 4, cf::host::LEAST); }
inline float max_circle_default_drift_variable() { return cf::host::reduce<float, float>(0, 4, cf::host::GREATEST); }
