// Boids: each keeps its distance from the nearest, and steers towards and along with the rest.
#include "header.h"

#define SIGHT 0.05f

// The model file decides whether messages are spatial or brute force.
#ifdef xmachine_message_location_grid_size
#define WITH_BINS(...) , __VA_ARGS__
#else
#define WITH_BINS(...)
#endif

static float between(float low, float high) { return low + (high - low) * (float)drand48(); }

__FLAME_GPU_INIT_FUNC__ void populate() {
    const float wall = *get_WALL();
    xmachine_memory_boid* boid = h_allocate_agent_boid();
    for (int i = get_agent_boid_default_count(); i < xmachine_memory_boid_MAX; ++i) {
        boid->id = generate_boid_id();
        boid->x = between(-wall, wall);
        boid->y = between(-wall, wall);
        boid->z = between(-wall, wall);
        const glm::vec3 heading{between(-1, 1), between(-1, 1), between(-1, 1)};
        const glm::vec3 velocity = glm::normalize(heading) * between(0.1f, 1);
        boid->vx = velocity.x;
        boid->vy = velocity.y;
        boid->vz = velocity.z;
        h_add_agent_boid_default(boid);
    }
    h_free_agent_boid(&boid);
}

__FLAME_GPU_FUNC__ int publish(xmachine_memory_boid* self, xmachine_message_location_list* locations) {
    add_location_message(locations, self->id, self->x, self->y, self->z, self->vx, self->vy, self->vz);
    return 0;
}

// Along one axis: turns from a wall that is near, and moves.
__FLAME_GPU_FUNC__ void fly(float* position, float* velocity) {
    if (*position < 0.1f - WALL) *velocity += 0.05f;
    if (*position > WALL - 0.1f) *velocity -= 0.05f;
    *position = glm::clamp(*position + TIME_STEP * *velocity, -WALL, WALL);
}

__FLAME_GPU_FUNC__ int steer(xmachine_memory_boid* self,
                             xmachine_message_location_list* locations WITH_BINS(xmachine_message_location_PBM* bins)) {
    const glm::vec3 here(self->x, self->y, self->z);
    glm::vec3 velocity(self->vx, self->vy, self->vz), change(0.0f), offsets(0.0f), velocities(0.0f);
    int neighbours = 0;
    for (xmachine_message_location* other = get_first_location_message(locations WITH_BINS(bins, here.x, here.y, here.z));
         other; other = get_next_location_message(other, locations WITH_BINS(bins))) {
        const glm::vec3 towards = glm::vec3(other->x, other->y, other->z) - here;
        const float square = glm::dot(towards, towards);
        if (square < SIGHT * SIGHT && other->id != self->id) {
            offsets += towards;
            velocities += glm::vec3(other->vx, other->vy, other->vz);
            ++neighbours;
            if (square < PERSONAL_SPACE * PERSONAL_SPACE) {
                const float crowding = 1 - sqrtf(square) / PERSONAL_SPACE;
                change -= towards * (SEPARATION * crowding * crowding);
            }
        }
    }
    if (neighbours > 0) change += (COHESION * offsets + ALIGNMENT * velocities) * (1.0f / (float)neighbours) - velocity;
    velocity += AGILITY * change;
    const float speed = glm::length(velocity);
    if (speed > 0) velocity *= glm::clamp(speed, 0.5f, 1.0f) / speed;

    self->vx = velocity.x;
    self->vy = velocity.y;
    self->vz = velocity.z;
    fly(&self->x, &self->vx);
    fly(&self->y, &self->vy);
    fly(&self->z, &self->vz);
    return 0;
}
