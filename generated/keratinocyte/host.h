// keratinocyte: what FLAME GPU gives its init, step and exit functions.
#pragma once
#include "header.h"
#include "flame/calls.cuh"

inline void set_CELLS(const int* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 0, cf::u64(cf_value)); }
inline const int* get_CELLS() { return &CELLS; }
inline auto& h_env_CELLS = CELLS;
inline void set_WOUND(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 1, cf::u64(cf_value)); }
inline const float* get_WOUND() { return &WOUND; }
inline auto& h_env_WOUND = WOUND;
inline void set_PLATE(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 2, cf::u64(cf_value)); }
inline const float* get_PLATE() { return &PLATE; }
inline auto& h_env_PLATE = PLATE;
inline void set_LAST_TICK(const int* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 3, cf::u64(cf_value)); }
inline const int* get_LAST_TICK() { return &LAST_TICK; }
inline auto& h_env_LAST_TICK = LAST_TICK;
inline void set_CYCLE_LENGTH(const int* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 4, cf::u64(cf_value)); }
inline const int* get_CYCLE_LENGTH() { return CYCLE_LENGTH; }
inline auto& h_env_CYCLE_LENGTH = CYCLE_LENGTH;
inline void set_SUBSTRATE_FORCE(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 5, cf::u64(cf_value)); }
inline const float* get_SUBSTRATE_FORCE() { return SUBSTRATE_FORCE; }
inline auto& h_env_SUBSTRATE_FORCE = SUBSTRATE_FORCE;
inline void set_DOWNWARD_FORCE(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 6, cf::u64(cf_value)); }
inline const float* get_DOWNWARD_FORCE() { return DOWNWARD_FORCE; }
inline auto& h_env_DOWNWARD_FORCE = DOWNWARD_FORCE;
inline void set_ADHESION(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 7, cf::u64(cf_value)); }
inline const float* get_ADHESION() { return ADHESION; }
inline auto& h_env_ADHESION = ADHESION;
inline void set_REPULSION(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 8, cf::u64(cf_value)); }
inline const float* get_REPULSION() { return &REPULSION; }
inline auto& h_env_REPULSION = REPULSION;
inline void set_DAMPING(const float* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 9, cf::u64(cf_value)); }
inline const float* get_DAMPING() { return &DAMPING; }
inline auto& h_env_DAMPING = DAMPING;
inline void set_tick(const int* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 10, cf::u64(cf_value)); }
inline const int* get_tick() { return &tick; }
inline auto& h_env_tick = tick;
inline void set_stem(const int* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 11, cf::u64(cf_value)); }
inline const int* get_stem() { return &stem; }
inline auto& h_env_stem = stem;
inline void set_amplifying(const int* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 12, cf::u64(cf_value)); }
inline const int* get_amplifying() { return &amplifying; }
inline auto& h_env_amplifying = amplifying;
inline void set_committed(const int* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 13, cf::u64(cf_value)); }
inline const int* get_committed() { return &committed; }
inline auto& h_env_committed = committed;
inline void set_corneocytes(const int* cf_value) { cf::host::ask(cf::host::SET_CONSTANT, 14, cf::u64(cf_value)); }
inline const int* get_corneocytes() { return &corneocytes; }
inline auto& h_env_corneocytes = corneocytes;

// The agent `cell` as the host holds it, with its arrays in one piece.
struct cf_cell_host : cf_cell_agent {
    struct Row {
        Record record;
    };
    static_assert(sizeof(Row) == 64, "sizes are set in the model file");

    static void reset_row(Row& row) {
        row.record.type = 0;
        row.record.x = 0.0f;
        row.record.y = 0.0f;
        row.record.z = 0.0f;
        row.record.movement = 0.0f;
        row.record.flat_bonds = 0;
        row.record.upper_bonds = 0;
        row.record.stem_bonds = 0;
        row.record.phase = 0;
        row.record.inhibited_ticks = 0;
        row.record.dying_ticks = 0;
        row.record.clock = 0;
        row.record.reach = 0.0f;
        row.record.direction = 0.0f;
        row.record.motility = 0.0f;
    }

    static Memory view(Row& row) { return {row.record.type, row.record.x, row.record.y, row.record.z, row.record.movement, row.record.flat_bonds, row.record.upper_bonds, row.record.stem_bonds, row.record.phase, row.record.inhibited_ticks, row.record.dying_ticks, row.record.clock, row.record.reach, row.record.direction, row.record.motility}; }

    static void pack(const Memory& agent, Row& row) {
        row.record.type = agent.type;
        row.record.x = agent.x;
        row.record.y = agent.y;
        row.record.z = agent.z;
        row.record.movement = agent.movement;
        row.record.flat_bonds = agent.flat_bonds;
        row.record.upper_bonds = agent.upper_bonds;
        row.record.stem_bonds = agent.stem_bonds;
        row.record.phase = agent.phase;
        row.record.inhibited_ticks = agent.inhibited_ticks;
        row.record.dying_ticks = agent.dying_ticks;
        row.record.clock = agent.clock;
        row.record.reach = agent.reach;
        row.record.direction = agent.direction;
        row.record.motility = agent.motility;
    }

    static constexpr cf::host::Column COLUMNS[] = {
        {offsetof(ListHandle, type), offsetof(Row, record.type), sizeof(int), 1},
        {offsetof(ListHandle, x), offsetof(Row, record.x), sizeof(float), 1},
        {offsetof(ListHandle, y), offsetof(Row, record.y), sizeof(float), 1},
        {offsetof(ListHandle, z), offsetof(Row, record.z), sizeof(float), 1},
        {offsetof(ListHandle, movement), offsetof(Row, record.movement), sizeof(float), 1},
        {offsetof(ListHandle, flat_bonds), offsetof(Row, record.flat_bonds), sizeof(int), 1},
        {offsetof(ListHandle, upper_bonds), offsetof(Row, record.upper_bonds), sizeof(int), 1},
        {offsetof(ListHandle, stem_bonds), offsetof(Row, record.stem_bonds), sizeof(int), 1},
        {offsetof(ListHandle, phase), offsetof(Row, record.phase), sizeof(int), 1},
        {offsetof(ListHandle, inhibited_ticks), offsetof(Row, record.inhibited_ticks), sizeof(int), 1},
        {offsetof(ListHandle, dying_ticks), offsetof(Row, record.dying_ticks), sizeof(int), 1},
        {offsetof(ListHandle, clock), offsetof(Row, record.clock), sizeof(int), 1},
        {offsetof(ListHandle, reach), offsetof(Row, record.reach), sizeof(float), 1},
        {offsetof(ListHandle, direction), offsetof(Row, record.direction), sizeof(float), 1},
        {offsetof(ListHandle, motility), offsetof(Row, record.motility), sizeof(float), 1},
        {}};
    static constexpr cf::host::Shape SHAPE{COLUMNS, CAPACITY, sizeof(Row), sizeof(ListHandle)};
};

inline int get_agent_cell_MAX_count() { return 10000; }
inline xmachine_memory_cell* h_allocate_agent_cell() { return cf::host::allocate<cf_cell_host>(); }
inline xmachine_memory_cell** h_allocate_agent_cell_array(unsigned int count) { return cf::host::allocate_many<cf_cell_host>(count); }
inline void h_free_agent_cell(xmachine_memory_cell** agent) { cf::host::release<cf_cell_host>(agent); }
inline void h_free_agent_cell_array(xmachine_memory_cell*** agents, unsigned int count) { cf::host::release_many<cf_cell_host>(agents, count); }

inline int get_agent_cell_settling_count() { return int(cf::host::ask(cf::host::COUNT, 0)); }
inline void reset_cell_settling_count() { cf::host::ask(cf::host::CLEAR, 0); }
inline void h_add_agent_cell_settling(xmachine_memory_cell* agent) { cf::host::add<cf_cell_host>(0, &agent, 1); }
inline void h_add_agents_cell_settling(xmachine_memory_cell** agents, unsigned int count) { cf::host::add<cf_cell_host>(0, agents, count); }
inline xmachine_memory_cell_list* get_host_cell_settling_agents() { return cf::host::host_list<cf_cell_host>(0); }
inline void sort_cells_settling(void (*kernel)(unsigned int*, unsigned int*, xmachine_memory_cell_list*)) { cf::host::sort<cf_cell_host, 0>(kernel); }
inline int get_cell_settling_variable_type(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.type; }
inline int reduce_cell_settling_type_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::SUM); }
inline int min_cell_settling_type_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::LEAST); }
inline int max_cell_settling_type_variable() { return cf::host::reduce<int, int>(0, 0, cf::host::GREATEST); }
inline unsigned int count_cell_settling_type_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 0, cf::host::MATCHES, value); }
inline float get_cell_settling_variable_x(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.x; }
inline float reduce_cell_settling_x_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::SUM); }
inline float min_cell_settling_x_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::LEAST); }
inline float max_cell_settling_x_variable() { return cf::host::reduce<float, float>(0, 1, cf::host::GREATEST); }
inline float get_cell_settling_variable_y(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.y; }
inline float reduce_cell_settling_y_variable() { return cf::host::reduce<float, float>(0, 2, cf::host::SUM); }
inline float min_cell_settling_y_variable() { return cf::host::reduce<float, float>(0, 2, cf::host::LEAST); }
inline float max_cell_settling_y_variable() { return cf::host::reduce<float, float>(0, 2, cf::host::GREATEST); }
inline float get_cell_settling_variable_z(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.z; }
inline float reduce_cell_settling_z_variable() { return cf::host::reduce<float, float>(0, 3, cf::host::SUM); }
inline float min_cell_settling_z_variable() { return cf::host::reduce<float, float>(0, 3, cf::host::LEAST); }
inline float max_cell_settling_z_variable() { return cf::host::reduce<float, float>(0, 3, cf::host::GREATEST); }
inline float get_cell_settling_variable_movement(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.movement; }
inline float reduce_cell_settling_movement_variable() { return cf::host::reduce<float, float>(0, 4, cf::host::SUM); }
inline float min_cell_settling_movement_variable() { return cf::host::reduce<float, float>(0, 4, cf::host::LEAST); }
inline float max_cell_settling_movement_variable() { return cf::host::reduce<float, float>(0, 4, cf::host::GREATEST); }
inline int get_cell_settling_variable_flat_bonds(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.flat_bonds; }
inline int reduce_cell_settling_flat_bonds_variable() { return cf::host::reduce<int, int>(0, 5, cf::host::SUM); }
inline int min_cell_settling_flat_bonds_variable() { return cf::host::reduce<int, int>(0, 5, cf::host::LEAST); }
inline int max_cell_settling_flat_bonds_variable() { return cf::host::reduce<int, int>(0, 5, cf::host::GREATEST); }
inline unsigned int count_cell_settling_flat_bonds_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 5, cf::host::MATCHES, value); }
inline int get_cell_settling_variable_upper_bonds(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.upper_bonds; }
inline int reduce_cell_settling_upper_bonds_variable() { return cf::host::reduce<int, int>(0, 6, cf::host::SUM); }
inline int min_cell_settling_upper_bonds_variable() { return cf::host::reduce<int, int>(0, 6, cf::host::LEAST); }
inline int max_cell_settling_upper_bonds_variable() { return cf::host::reduce<int, int>(0, 6, cf::host::GREATEST); }
inline unsigned int count_cell_settling_upper_bonds_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 6, cf::host::MATCHES, value); }
inline int get_cell_settling_variable_stem_bonds(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.stem_bonds; }
inline int reduce_cell_settling_stem_bonds_variable() { return cf::host::reduce<int, int>(0, 7, cf::host::SUM); }
inline int min_cell_settling_stem_bonds_variable() { return cf::host::reduce<int, int>(0, 7, cf::host::LEAST); }
inline int max_cell_settling_stem_bonds_variable() { return cf::host::reduce<int, int>(0, 7, cf::host::GREATEST); }
inline unsigned int count_cell_settling_stem_bonds_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 7, cf::host::MATCHES, value); }
inline int get_cell_settling_variable_phase(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.phase; }
inline int reduce_cell_settling_phase_variable() { return cf::host::reduce<int, int>(0, 8, cf::host::SUM); }
inline int min_cell_settling_phase_variable() { return cf::host::reduce<int, int>(0, 8, cf::host::LEAST); }
inline int max_cell_settling_phase_variable() { return cf::host::reduce<int, int>(0, 8, cf::host::GREATEST); }
inline unsigned int count_cell_settling_phase_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 8, cf::host::MATCHES, value); }
inline int get_cell_settling_variable_inhibited_ticks(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.inhibited_ticks; }
inline int reduce_cell_settling_inhibited_ticks_variable() { return cf::host::reduce<int, int>(0, 9, cf::host::SUM); }
inline int min_cell_settling_inhibited_ticks_variable() { return cf::host::reduce<int, int>(0, 9, cf::host::LEAST); }
inline int max_cell_settling_inhibited_ticks_variable() { return cf::host::reduce<int, int>(0, 9, cf::host::GREATEST); }
inline unsigned int count_cell_settling_inhibited_ticks_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 9, cf::host::MATCHES, value); }
inline int get_cell_settling_variable_dying_ticks(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.dying_ticks; }
inline int reduce_cell_settling_dying_ticks_variable() { return cf::host::reduce<int, int>(0, 10, cf::host::SUM); }
inline int min_cell_settling_dying_ticks_variable() { return cf::host::reduce<int, int>(0, 10, cf::host::LEAST); }
inline int max_cell_settling_dying_ticks_variable() { return cf::host::reduce<int, int>(0, 10, cf::host::GREATEST); }
inline unsigned int count_cell_settling_dying_ticks_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 10, cf::host::MATCHES, value); }
inline int get_cell_settling_variable_clock(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.clock; }
inline int reduce_cell_settling_clock_variable() { return cf::host::reduce<int, int>(0, 11, cf::host::SUM); }
inline int min_cell_settling_clock_variable() { return cf::host::reduce<int, int>(0, 11, cf::host::LEAST); }
inline int max_cell_settling_clock_variable() { return cf::host::reduce<int, int>(0, 11, cf::host::GREATEST); }
inline unsigned int count_cell_settling_clock_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(0, 11, cf::host::MATCHES, value); }
inline float get_cell_settling_variable_reach(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.reach; }
inline float reduce_cell_settling_reach_variable() { return cf::host::reduce<float, float>(0, 12, cf::host::SUM); }
inline float min_cell_settling_reach_variable() { return cf::host::reduce<float, float>(0, 12, cf::host::LEAST); }
inline float max_cell_settling_reach_variable() { return cf::host::reduce<float, float>(0, 12, cf::host::GREATEST); }
inline float get_cell_settling_variable_direction(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.direction; }
inline float reduce_cell_settling_direction_variable() { return cf::host::reduce<float, float>(0, 13, cf::host::SUM); }
inline float min_cell_settling_direction_variable() { return cf::host::reduce<float, float>(0, 13, cf::host::LEAST); }
inline float max_cell_settling_direction_variable() { return cf::host::reduce<float, float>(0, 13, cf::host::GREATEST); }
inline float get_cell_settling_variable_motility(unsigned int index) { return cf::host::row<cf_cell_host>(0, index, __func__).record.motility; }
inline float reduce_cell_settling_motility_variable() { return cf::host::reduce<float, float>(0, 14, cf::host::SUM); }
inline float min_cell_settling_motility_variable() { return cf::host::reduce<float, float>(0, 14, cf::host::LEAST); }
inline float max_cell_settling_motility_variable() { return cf::host::reduce<float, float>(0, 14, cf::host::GREATEST); }

inline int get_agent_cell_living_count() { return int(cf::host::ask(cf::host::COUNT, 1)); }
inline void reset_cell_living_count() { cf::host::ask(cf::host::CLEAR, 1); }
inline void h_add_agent_cell_living(xmachine_memory_cell* agent) { cf::host::add<cf_cell_host>(1, &agent, 1); }
inline void h_add_agents_cell_living(xmachine_memory_cell** agents, unsigned int count) { cf::host::add<cf_cell_host>(1, agents, count); }
inline xmachine_memory_cell_list* get_host_cell_living_agents() { return cf::host::host_list<cf_cell_host>(1); }
inline void sort_cells_living(void (*kernel)(unsigned int*, unsigned int*, xmachine_memory_cell_list*)) { cf::host::sort<cf_cell_host, 1>(kernel); }
inline int get_cell_living_variable_type(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.type; }
inline int reduce_cell_living_type_variable() { return cf::host::reduce<int, int>(1, 0, cf::host::SUM); }
inline int min_cell_living_type_variable() { return cf::host::reduce<int, int>(1, 0, cf::host::LEAST); }
inline int max_cell_living_type_variable() { return cf::host::reduce<int, int>(1, 0, cf::host::GREATEST); }
inline unsigned int count_cell_living_type_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 0, cf::host::MATCHES, value); }
inline float get_cell_living_variable_x(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.x; }
inline float reduce_cell_living_x_variable() { return cf::host::reduce<float, float>(1, 1, cf::host::SUM); }
inline float min_cell_living_x_variable() { return cf::host::reduce<float, float>(1, 1, cf::host::LEAST); }
inline float max_cell_living_x_variable() { return cf::host::reduce<float, float>(1, 1, cf::host::GREATEST); }
inline float get_cell_living_variable_y(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.y; }
inline float reduce_cell_living_y_variable() { return cf::host::reduce<float, float>(1, 2, cf::host::SUM); }
inline float min_cell_living_y_variable() { return cf::host::reduce<float, float>(1, 2, cf::host::LEAST); }
inline float max_cell_living_y_variable() { return cf::host::reduce<float, float>(1, 2, cf::host::GREATEST); }
inline float get_cell_living_variable_z(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.z; }
inline float reduce_cell_living_z_variable() { return cf::host::reduce<float, float>(1, 3, cf::host::SUM); }
inline float min_cell_living_z_variable() { return cf::host::reduce<float, float>(1, 3, cf::host::LEAST); }
inline float max_cell_living_z_variable() { return cf::host::reduce<float, float>(1, 3, cf::host::GREATEST); }
inline float get_cell_living_variable_movement(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.movement; }
inline float reduce_cell_living_movement_variable() { return cf::host::reduce<float, float>(1, 4, cf::host::SUM); }
inline float min_cell_living_movement_variable() { return cf::host::reduce<float, float>(1, 4, cf::host::LEAST); }
inline float max_cell_living_movement_variable() { return cf::host::reduce<float, float>(1, 4, cf::host::GREATEST); }
inline int get_cell_living_variable_flat_bonds(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.flat_bonds; }
inline int reduce_cell_living_flat_bonds_variable() { return cf::host::reduce<int, int>(1, 5, cf::host::SUM); }
inline int min_cell_living_flat_bonds_variable() { return cf::host::reduce<int, int>(1, 5, cf::host::LEAST); }
inline int max_cell_living_flat_bonds_variable() { return cf::host::reduce<int, int>(1, 5, cf::host::GREATEST); }
inline unsigned int count_cell_living_flat_bonds_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 5, cf::host::MATCHES, value); }
inline int get_cell_living_variable_upper_bonds(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.upper_bonds; }
inline int reduce_cell_living_upper_bonds_variable() { return cf::host::reduce<int, int>(1, 6, cf::host::SUM); }
inline int min_cell_living_upper_bonds_variable() { return cf::host::reduce<int, int>(1, 6, cf::host::LEAST); }
inline int max_cell_living_upper_bonds_variable() { return cf::host::reduce<int, int>(1, 6, cf::host::GREATEST); }
inline unsigned int count_cell_living_upper_bonds_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 6, cf::host::MATCHES, value); }
inline int get_cell_living_variable_stem_bonds(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.stem_bonds; }
inline int reduce_cell_living_stem_bonds_variable() { return cf::host::reduce<int, int>(1, 7, cf::host::SUM); }
inline int min_cell_living_stem_bonds_variable() { return cf::host::reduce<int, int>(1, 7, cf::host::LEAST); }
inline int max_cell_living_stem_bonds_variable() { return cf::host::reduce<int, int>(1, 7, cf::host::GREATEST); }
inline unsigned int count_cell_living_stem_bonds_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 7, cf::host::MATCHES, value); }
inline int get_cell_living_variable_phase(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.phase; }
inline int reduce_cell_living_phase_variable() { return cf::host::reduce<int, int>(1, 8, cf::host::SUM); }
inline int min_cell_living_phase_variable() { return cf::host::reduce<int, int>(1, 8, cf::host::LEAST); }
inline int max_cell_living_phase_variable() { return cf::host::reduce<int, int>(1, 8, cf::host::GREATEST); }
inline unsigned int count_cell_living_phase_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 8, cf::host::MATCHES, value); }
inline int get_cell_living_variable_inhibited_ticks(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.inhibited_ticks; }
inline int reduce_cell_living_inhibited_ticks_variable() { return cf::host::reduce<int, int>(1, 9, cf::host::SUM); }
inline int min_cell_living_inhibited_ticks_variable() { return cf::host::reduce<int, int>(1, 9, cf::host::LEAST); }
inline int max_cell_living_inhibited_ticks_variable() { return cf::host::reduce<int, int>(1, 9, cf::host::GREATEST); }
inline unsigned int count_cell_living_inhibited_ticks_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 9, cf::host::MATCHES, value); }
inline int get_cell_living_variable_dying_ticks(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.dying_ticks; }
inline int reduce_cell_living_dying_ticks_variable() { return cf::host::reduce<int, int>(1, 10, cf::host::SUM); }
inline int min_cell_living_dying_ticks_variable() { return cf::host::reduce<int, int>(1, 10, cf::host::LEAST); }
inline int max_cell_living_dying_ticks_variable() { return cf::host::reduce<int, int>(1, 10, cf::host::GREATEST); }
inline unsigned int count_cell_living_dying_ticks_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 10, cf::host::MATCHES, value); }
inline int get_cell_living_variable_clock(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.clock; }
inline int reduce_cell_living_clock_variable() { return cf::host::reduce<int, int>(1, 11, cf::host::SUM); }
inline int min_cell_living_clock_variable() { return cf::host::reduce<int, int>(1, 11, cf::host::LEAST); }
inline int max_cell_living_clock_variable() { return cf::host::reduce<int, int>(1, 11, cf::host::GREATEST); }
inline unsigned int count_cell_living_clock_variable(int value) { return cf::host::reduce<unsigned int, unsigned int>(1, 11, cf::host::MATCHES, value); }
inline float get_cell_living_variable_reach(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.reach; }
inline float reduce_cell_living_reach_variable() { return cf::host::reduce<float, float>(1, 12, cf::host::SUM); }
inline float min_cell_living_reach_variable() { return cf::host::reduce<float, float>(1, 12, cf::host::LEAST); }
inline float max_cell_living_reach_variable() { return cf::host::reduce<float, float>(1, 12, cf::host::GREATEST); }
inline float get_cell_living_variable_direction(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.direction; }
inline float reduce_cell_living_direction_variable() { return cf::host::reduce<float, float>(1, 13, cf::host::SUM); }
inline float min_cell_living_direction_variable() { return cf::host::reduce<float, float>(1, 13, cf::host::LEAST); }
inline float max_cell_living_direction_variable() { return cf::host::reduce<float, float>(1, 13, cf::host::GREATEST); }
inline float get_cell_living_variable_motility(unsigned int index) { return cf::host::row<cf_cell_host>(1, index, __func__).record.motility; }
inline float reduce_cell_living_motility_variable() { return cf::host::reduce<float, float>(1, 14, cf::host::SUM); }
inline float min_cell_living_motility_variable() { return cf::host::reduce<float, float>(1, 14, cf::host::LEAST); }
inline float max_cell_living_motility_variable() { return cf::host::reduce<float, float>(1, 14, cf::host::GREATEST); }
