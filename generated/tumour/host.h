// tumour: what FLAME GPU gives its init, step and exit functions.
#pragma once
#include "header.h"
#include "flame/calls.cuh"

inline void set_CELLS(const int* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 0, cf::u64(cf_value)); }
inline const int* get_CELLS() { return &CELLS; }
inline auto& h_env_CELLS = CELLS;
inline void set_DIFFUSION(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 1, cf::u64(cf_value)); }
inline const float* get_DIFFUSION() { return &DIFFUSION; }
inline auto& h_env_DIFFUSION = DIFFUSION;
inline void set_SUPPLY(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 2, cf::u64(cf_value)); }
inline const float* get_SUPPLY() { return &SUPPLY; }
inline auto& h_env_SUPPLY = SUPPLY;
inline void set_UPTAKE(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 3, cf::u64(cf_value)); }
inline const float* get_UPTAKE() { return &UPTAKE; }
inline auto& h_env_UPTAKE = UPTAKE;
inline void set_HYPOXIC(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 4, cf::u64(cf_value)); }
inline const float* get_HYPOXIC() { return &HYPOXIC; }
inline auto& h_env_HYPOXIC = HYPOXIC;
inline void set_LETHAL(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 5, cf::u64(cf_value)); }
inline const float* get_LETHAL() { return &LETHAL; }
inline auto& h_env_LETHAL = LETHAL;
inline void set_DIVISION(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 6, cf::u64(cf_value)); }
inline const float* get_DIVISION() { return &DIVISION; }
inline auto& h_env_DIVISION = DIVISION;
inline void set_CLEARANCE(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 7, cf::u64(cf_value)); }
inline const float* get_CLEARANCE() { return &CLEARANCE; }
inline auto& h_env_CLEARANCE = CLEARANCE;
inline void set_STIFFNESS(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 8, cf::u64(cf_value)); }
inline const float* get_STIFFNESS() { return &STIFFNESS; }
inline auto& h_env_STIFFNESS = STIFFNESS;

// The agent `cell` as the host holds it, with its arrays in one piece.
struct cf_cell_host : cf_cell_agent {
    struct Row {
        Record record;
    };
    static_assert(sizeof(Row) == 16, "sizes are set in the model file");

    static void reset_row(Row& row) {
        row.record.x = 0.0f;
        row.record.y = 0.0f;
        row.record.type = 0;
    }

    static Memory view(Row& row) { return {row.record.x, row.record.y, row.record.type}; }

    static void pack(const Memory& agent, Row& row) {
        row.record.x = agent.x;
        row.record.y = agent.y;
        row.record.type = agent.type;
    }

    static constexpr cf::host::Column COLUMNS[] = {
        {offsetof(ListHandle, x), offsetof(Row, record.x), sizeof(float), 1},
        {offsetof(ListHandle, y), offsetof(Row, record.y), sizeof(float), 1},
        {offsetof(ListHandle, type), offsetof(Row, record.type), sizeof(int), 1},
        {}};
    static constexpr cf::host::Shape SHAPE{COLUMNS, CAPACITY, sizeof(Row), sizeof(ListHandle)};
};

inline int get_agent_cell_MAX_count() { return 8192; }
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
inline float get_cell_default_variable_x(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.x; }
inline float reduce_cell_default_x_variable() { return cf::host::reduce<float, float>(0, 0, cf::host::SUM); }
inline float min_cell_default_x_variable() { return cf::host::reduce<float, float>(0, 0, cf::host::LEAST); }
inline float max_cell_default_x_variable() { return cf::host::reduce<float, float>(0, 0, cf::host::GREATEST); }
inline float get_cell_default_variable_y(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.y; }
inline float reduce_cell_default_y_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::SUM); }
inline float min_cell_default_y_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::LEAST); }
inline float max_cell_default_y_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::GREATEST); }
inline int get_cell_default_variable_type(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.type; }
inline int reduce_cell_default_type_variable() { return cf::host::reduce<int, int>(0, 2, cf::host::SUM); }
inline int min_cell_default_type_variable() { return cf::host::reduce<int, int>(0, 2, cf::host::LEAST); }
inline int max_cell_default_type_variable() { return cf::host::reduce<int, int>(0, 2, cf::host::GREATEST); }
inline unsigned int count_cell_default_type_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 2, cf::host::MATCHES, value); }

// The agent `site` as the host holds it, with its arrays in one piece.
struct cf_site_host : cf_site_agent {
    struct Row {
        Record record;
    };
    static_assert(sizeof(Row) == 16, "sizes are set in the model file");

    static void reset_row(Row& row) {
        row.record.x = 0;
        row.record.y = 0;
        row.record.oxygen = 1.0f;
        row.record.has_vessel = 1;
    }

    static Memory view(Row& row) { return {row.record.x, row.record.y, row.record.oxygen, row.record.has_vessel}; }

    static void pack(const Memory& agent, Row& row) {
        row.record.x = agent.x;
        row.record.y = agent.y;
        row.record.oxygen = agent.oxygen;
        row.record.has_vessel = agent.has_vessel;
    }

    static constexpr cf::host::Column COLUMNS[] = {
        {offsetof(ListHandle, x), offsetof(Row, record.x), sizeof(int), 1},
        {offsetof(ListHandle, y), offsetof(Row, record.y), sizeof(int), 1},
        {offsetof(ListHandle, oxygen), offsetof(Row, record.oxygen), sizeof(float), 1},
        {offsetof(ListHandle, has_vessel), offsetof(Row, record.has_vessel), sizeof(int), 1},
        {}};
    static constexpr cf::host::Shape SHAPE{COLUMNS, CAPACITY, sizeof(Row), sizeof(ListHandle)};
};

inline int get_agent_site_MAX_count() { return 4096; }
inline int get_site_population_width() { return 64; }
inline xmachine_memory_site* h_allocate_agent_site() { return cf::host::allocate<cf_site_host>(); }
inline xmachine_memory_site** h_allocate_agent_site_array(unsigned int count) { return cf::host::allocate_many<cf_site_host>(count); }
inline void h_free_agent_site(xmachine_memory_site** agent) { cf::host::release<cf_site_host>(agent); }
inline void h_free_agent_site_array(xmachine_memory_site*** agents, unsigned int count) { cf::host::release_many<cf_site_host>(agents, count); }

inline int get_agent_site_default_count() { return int(cf::host::ask(cf::host::COUNT, 1)); }
inline void reset_site_default_count() { cf::host::ask(cf::host::CLEAR, 1); }
inline void h_add_agent_site_default(xmachine_memory_site* agent) { cf::host::add<cf_site_host>(1, &agent, 1); }
inline void h_add_agents_site_default(xmachine_memory_site** agents, unsigned int count) { cf::host::add<cf_site_host>(1, agents, count); }
inline xmachine_memory_site_list* get_host_site_default_agents() { return cf::host::host_list<cf_site_host>(1); }
inline void sort_sites_default(void (*kernel)(unsigned int*, unsigned int*, xmachine_memory_site_list*)) { cf::host::sort<cf_site_host, 1>(kernel); }
inline int get_site_default_variable_x(unsigned int index) { return cf::host::row<cf_site_host>(1, index, __func__).record.x; }
inline int reduce_site_default_x_variable() { return cf::host::reduce<int, int>(1, 0, cf::host::SUM); }
inline int min_site_default_x_variable() { return cf::host::reduce<int, int>(1, 0, cf::host::LEAST); }
inline int max_site_default_x_variable() { return cf::host::reduce<int, int>(1, 0, cf::host::GREATEST); }
inline unsigned int count_site_default_x_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 0, cf::host::MATCHES, value); }
inline int get_site_default_variable_y(unsigned int index) { return cf::host::row<cf_site_host>(1, index, __func__).record.y; }
inline int reduce_site_default_y_variable() { return cf::host::reduce<int, int>(1, 1, cf::host::SUM); }
inline int min_site_default_y_variable() { return cf::host::reduce<int, int>(1, 1, cf::host::LEAST); }
inline int max_site_default_y_variable() { return cf::host::reduce<int, int>(1, 1, cf::host::GREATEST); }
inline unsigned int count_site_default_y_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 1, cf::host::MATCHES, value); }
inline float get_site_default_variable_oxygen(unsigned int index) { return cf::host::row<cf_site_host>(1, index, __func__).record.oxygen; }
inline float reduce_site_default_oxygen_variable() { return cf::host::reduce<float, float>(1, 2, cf::host::SUM); }
inline float min_site_default_oxygen_variable() { return cf::host::reduce<float, float>(1, 2, cf::host::LEAST); }
inline float max_site_default_oxygen_variable() { return cf::host::reduce<float, float>(1, 2, cf::host::GREATEST); }
inline int get_site_default_variable_has_vessel(unsigned int index) { return cf::host::row<cf_site_host>(1, index, __func__).record.has_vessel; }
inline int reduce_site_default_has_vessel_variable() { return cf::host::reduce<int, int>(1, 3, cf::host::SUM); }
inline int min_site_default_has_vessel_variable() { return cf::host::reduce<int, int>(1, 3, cf::host::LEAST); }
inline int max_site_default_has_vessel_variable() { return cf::host::reduce<int, int>(1, 3, cf::host::GREATEST); }
inline unsigned int count_site_default_has_vessel_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 3, cf::host::MATCHES, value); }
