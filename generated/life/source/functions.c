// A cell lives with three living neighbours, and stays alive with two.
#include "header.h"

// Discrete agents fill their grid in the order in which they are added.
__FLAME_GPU_INIT_FUNC__ void populate() {
    xmachine_memory_cell* cell = h_allocate_agent_cell();
    for (int i = get_agent_cell_default_count(); i < xmachine_memory_cell_MAX; ++i) {
        cell->alive = drand48() < *get_DENSITY();
        h_add_agent_cell_default(cell);
    }
    h_free_agent_cell(&cell);
}

__FLAME_GPU_FUNC__ int show(xmachine_memory_cell* self, xmachine_message_presence_list* presences) {
    add_presence_message<DISCRETE_2D>(presences, self->alive);
    return 0;
}

__FLAME_GPU_FUNC__ int update(xmachine_memory_cell* self, xmachine_message_presence_list* presences) {
    int living = 0;
    for (xmachine_message_presence* other = get_first_presence_message<DISCRETE_2D>(presences, 0, 0); other;
         other = get_next_presence_message<DISCRETE_2D>(other, presences)) {
        living += other->alive;
    }
    self->alive = living == 3 || (living == 2 && self->alive);
    return 0;
}
