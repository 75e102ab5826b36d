// life: what FLAME GPU gives its init, step and exit functions.
#pragma once
#include "header.h"
#include "flame/calls.cuh"

inline void set_DENSITY(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 0, cf::u64(cf_value)); }
inline const float* get_DENSITY() { return &DENSITY; }
inline auto& h_env_DENSITY = DENSITY;

// The agent `cell` as the host holds it, with its arrays in one piece.
struct cf_cell_host : cf_cell_agent {
    struct Row {
        Record record;
    };
    static_assert(sizeof(Row) == 4, "sizes are set in the model file");

    static void reset_row(Row& row) {
        row.record.alive = 0;
    }

    static Memory view(Row& row) { return {row.record.alive}; }

    static void pack(const Memory& agent, Row& row) {
        row.record.alive = agent.alive;
    }

    static constexpr cf::host::Column COLUMNS[] = {
        {offsetof(ListHandle, alive), offsetof(Row, record.alive), sizeof(int), 1},
        {}};
    static constexpr cf::host::Shape SHAPE{COLUMNS, CAPACITY, sizeof(Row), sizeof(ListHandle)};
};

inline int get_agent_cell_MAX_count() { return 10000; }
inline int get_cell_population_width() { return 100; }
inline xmachine_memory_cell* h_allocate_agent_cell() { return cf::host::allocate<cf_cell_host>(); }
inline xmachine_memory_cell** h_allocate_agent_cell_array(unsigned int count) { return cf::host::allocate_many<cf_cell_host>(count); }
inline void h_free_agent_cell(xmachine_memory_cell** agent) { cf::host::release<cf_cell_host>(agent); }
inline void h_free_agent_cell_array(xmachine_memory_cell*** agents, unsigned int count) { cf::host::release_many<cf_cell_host>(agents, count); }

inline int get_agent_cell_default_count() { return int(cf::host::ask(cf::host::COUNT, 0)); }
inline void reset_cell_default_count() { cf::host::ask(cf::host::CLEAR, 0); }
inline void h_add_agent_cell_default(xmachine_memory_cell* agent) { cf::host::add<cf_cell_host>(0, &agent, 1); }
inline void h_add_agents_cell_default(xmachine_memory_cell** agents, unsigned int count) { cf::host::add<cf_cell_host>(0, agents, count); }
inline xmachine_memory_cell_list* get_host_cell_default_agents() { return cf::host::host_list<cf_cell_host>(0); }
inline void sort_cells_default(void (*kernel)(unsigned int*, unsigned int*, xmachine_memory_cell_list*)) { cf::host::sort<cf_cell_host, 0>(kernel); }
inline int get_cell_default_variable_alive(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.alive; }
inline int reduce_cell_default_alive_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::SUM); }
inline int min_cell_default_alive_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::LEAST); }
inline int max_cell_default_alive_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::GREATEST); }
inline unsigned int count_cell_default_alive_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 0, cf::host::MATCHES, value); }
