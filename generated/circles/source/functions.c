// Circles: each point is pushed from those within half the radius, and pulled towards those beyond.
#include "header.h"

#define RADIUS 2.0f

// The model file decides whether messages are spatial or brute force.
#ifdef xmachine_message_location_grid_size
#define WITH_BINS(...) , __VA_ARGS__
#else
#define WITH_BINS(...)
#endif

// One point for each unit of volume, in a cube.
__FLAME_GPU_INIT_FUNC__ void populate() {
    const double side = cbrt(xmachine_memory_circle_MAX);
    xmachine_memory_circle* circle = h_allocate_agent_circle();
    for (int i = get_agent_circle_default_count(); i < xmachine_memory_circle_MAX; ++i) {
        circle->id = generate_circle_id();
        circle->x = (float)(side * drand48());
        circle->y = (float)(side * drand48());
        circle->z = (float)(side * drand48());
        h_add_agent_circle_default(circle);
    }
    h_free_agent_circle(&circle);
}

__FLAME_GPU_FUNC__ int publish(xmachine_memory_circle* self, xmachine_message_location_list* locations) {
    add_location_message(locations, self->id, self->x, self->y, self->z);
    return 0;
}

__FLAME_GPU_FUNC__ int move(xmachine_memory_circle* self,
                            xmachine_message_location_list* locations WITH_BINS(xmachine_message_location_PBM* bins)) {
    const glm::vec3 here(self->x, self->y, self->z);
    glm::vec3 force(0.0f);
    int neighbours = 0;
    for (xmachine_message_location* other = get_first_location_message(locations WITH_BINS(bins, here.x, here.y, here.z));
         other; other = get_next_location_message(other, locations WITH_BINS(bins))) {
        const glm::vec3 towards = glm::vec3(other->x, other->y, other->z) - here;
        const float square = glm::dot(towards, towards);
        if (square > 0 && square < RADIUS * RADIUS) {
            const float nearness = rsqrtf(square), distance = square * nearness;
            force += towards * (sinf(distance * (-2 * 3.141f / RADIUS)) * nearness);
            ++neighbours;
        }
    }
    const glm::vec3 step = force * (REPULSION / (float)max(neighbours, 1));
    self->x += step.x;
    self->y += step.y;
    self->z += step.z;
    self->drift = glm::length(step);
    return 0;
}
