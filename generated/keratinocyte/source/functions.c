// Keratinocytes on a plate with a scratch wound down its middle.
// A step of the simulation either is biological, or only lets the cells settle under their forces.
// The first five functions run once all cells have all but stopped; the last two run in every step.
#include "header.h"

enum Type { STEM, AMPLIFYING, COMMITTED, CORNEOCYTE, HACAT };

#define DIAMETER 20.0f
#define TOUCH 30.0f
#define PI 3.14159265f

typedef xmachine_memory_cell Cell;

// Visits the messages in the bins around a point.
#define FOR_EACH(name, other, list, bins, x, y, z)                                        \
    for (xmachine_message_##name* other = get_first_##name##_message(list, bins, x, y, z); other; \
         other = get_next_##name##_message(other, list, bins))

template <class Other> __FLAME_GPU_FUNC__ glm::vec3 towards(const Cell* self, const Other* other) {
    return glm::vec3(other->x - self->x, other->y - self->y, other->z - self->z);
}

__FLAME_GPU_FUNC__ bool is_on_substrate(float z) { return z < 5; }

__FLAME_GPU_INIT_FUNC__ void populate() {
    int cycles[5] = {120, 60, 0, 0, 120};
    float substrate[5] = {0.3f, 0.1f, 0.2f, 0.1f, 0.3f}, downward[5] = {0.1f, 0.6f, 0.3f, 0.6f, 0.1f}, adhesion[25];
    for (int pair = 0; pair < 25; ++pair) adhesion[pair] = pair % 5 == HACAT ? 0 : 0.01f;
    adhesion[STEM + 5 * STEM] = adhesion[COMMITTED + 5 * COMMITTED] = 0.06f;
    adhesion[CORNEOCYTE + 5 * CORNEOCYTE] = adhesion[CORNEOCYTE + 5 * HACAT] = 0.08f;
    set_CYCLE_LENGTH(cycles);
    set_SUBSTRATE_FORCE(substrate);
    set_DOWNWARD_FORCE(downward);
    set_ADHESION(adhesion);

    // Stem cells, scattered on both sides of the wound. They settle before they live.
    const float plate = *get_PLATE(), wound = *get_WOUND();
    Cell* cell = h_allocate_agent_cell();
    for (int i = get_agent_cell_settling_count(); i < *get_CELLS(); ++i) {
        const float across = (plate - wound) * (float)drand48();
        cell->x = across < (plate - wound) / 2 ? across : across + wound;
        cell->y = plate * (float)drand48();
        cell->movement = 500;
        cell->phase = rand() % cycles[STEM];
        cell->reach = 0.9f + 0.2f * (float)drand48();
        h_add_agent_cell_settling(cell);
    }
    h_free_agent_cell(&cell);
    const int cells = get_agent_cell_settling_count();
    set_stem(&cells);
}

__FLAME_GPU_STEP_FUNC__ void take_census() {
    const int now = max_cell_settling_clock_variable();
    if (now == *get_tick()) return;
    int counts[4];
    for (int type = STEM; type <= CORNEOCYTE; ++type) counts[type] = (int)count_cell_settling_type_variable(type);
    set_tick(&now);
    set_stem(counts + STEM);
    set_amplifying(counts + AMPLIFYING);
    set_committed(counts + COMMITTED);
    set_corneocytes(counts + CORNEOCYTE);
    if (now >= *get_LAST_TICK()) set_exit_early();
}

__FLAME_GPU_FUNC__ int publish(Cell* self, xmachine_message_location_list* locations) {
    add_location_message(locations, self->type, self->x, self->y, self->z, self->motility);
    ++self->clock;
    return 0;
}

__FLAME_GPU_FUNC__ int early_phase(int length, RNG_rand48* random) { return (int)roundf(rnd(random) * floorf((float)length / 4)); }

__FLAME_GPU_FUNC__ float sideways(RNG_rand48* random) {
    const float offset = 2 * rnd(random);
    return offset > 0.5f ? -offset : offset;
}

// A cell that is not hemmed in moves through its cycle, and divides at the end of it.
__FLAME_GPU_FUNC__ int grow(Cell* self, xmachine_memory_cell_list* daughters, RNG_rand48* random) {
    const int walls = (self->x == 0 || self->x == PLATE) + (self->y == 0 || self->y == PLATE);
    const bool has_room = self->flat_bonds + self->upper_bonds + 2 * walls <= 6;
    self->phase += has_room;
    self->inhibited_ticks = has_room ? 0 : self->inhibited_ticks + 1;

    const int length = CYCLE_LENGTH[self->type];
    if (self->type == COMMITTED || self->type == CORNEOCYTE || self->phase <= length) return 0;
    const int phase = early_phase(length, random);
    const float x = self->x + sideways(random), y = self->y + sideways(random);
    const float reach = 0.9f + 0.2f * rnd(random), direction = 2 * PI * rnd(random);
    const float motility = (0.5f + 0.5f * rnd(random)) * (self->type == AMPLIFYING ? 0.5f : 0);
    const float z = self->z + (self->flat_bonds >= 4 && self->type != HACAT ? 2 * rnd(random) : 0);
    add_cell_agent(daughters, self->type, x, y, z, 500, 0, 0, 0, phase, 0, 0, self->clock, reach, direction, motility);
    self->phase = early_phase(length, random);
    return 0;
}

// How far a stem cell's signal carries: 100 along the plate, and 30 at the least.
__FLAME_GPU_FUNC__ float signal_range(glm::vec3 offset) {
    const float a = 100, b = 30, angle = tanf(fabsf(offset.z) / hypotf(offset.x, offset.y));
    return a * b / hypotf(a * sinf(angle), b * cosf(angle));
}

__FLAME_GPU_FUNC__ int differentiate(Cell* self, xmachine_message_location_list* locations, xmachine_message_location_PBM* bins) {
    int colony = 0;
    glm::vec3 nearest(1e9f, 0, 0);
    if (self->type == STEM || self->type == AMPLIFYING) {
        FOR_EACH(location, other, locations, bins, self->x, self->y, self->z) {
            if (other->type != STEM) continue;
            const glm::vec3 offset = towards(self, other);
            colony += glm::dot(offset, offset) < 200 * 200;
            if (glm::dot(offset, offset) < glm::dot(nearest, nearest)) nearest = offset;
        }
    }
    const bool is_stalled = self->inhibited_ticks >= 300;
    if (self->type == STEM) {
        if (!is_on_substrate(self->z) || (self->stem_bonds <= 2 && colony > 20)) self->type = AMPLIFYING;
    } else if (self->type == AMPLIFYING) {
        if (is_stalled || glm::length(nearest) > self->reach * signal_range(nearest)) self->type = COMMITTED;
    } else if (self->type == COMMITTED) {
        if (++self->dying_ticks > 600) self->type = CORNEOCYTE;
    } else if (self->type == HACAT && is_stalled) {
        self->type = COMMITTED;
    }
    return 0;
}

// Corneocytes turn the cells that they touch.
__FLAME_GPU_FUNC__ int sense_death(Cell* self, xmachine_message_location_list* locations, xmachine_message_location_PBM* bins,
                                   RNG_rand48* random) {
    if (self->type == CORNEOCYTE) return 0;
    float touching = 0;
    FOR_EACH(location, other, locations, bins, self->x, self->y, self->z) {
        if (other->type != CORNEOCYTE) continue;
        const float distance = glm::length(towards(self, other));
        if (distance > 0 && distance <= TOUCH) ++touching;
    }
    if (rnd(random) < 0.01f * touching * touching && rnd(random) < 0.01f) self->type = CORNEOCYTE;
    return 0;
}

// Brings a cell that has left the plate back onto it, heading inwards.
__FLAME_GPU_FUNC__ void rebound(Cell* self, float* position, float inwards_from_far_edge, float inwards_from_near_edge, RNG_rand48* random) {
    if (*position >= 0 && *position <= PLATE) return;
    const bool is_far = *position > PLATE;
    const float depth = rnd(random) * self->motility;
    *position = is_far ? PLATE - depth : depth;
    self->direction = (is_far ? inwards_from_far_edge : inwards_from_near_edge) + (rnd(random) - 0.5f) * PI / 4;
}

__FLAME_GPU_FUNC__ int migrate(Cell* self, xmachine_message_location_list* locations, xmachine_message_location_PBM* bins,
                               RNG_rand48* random) {
    if (rnd(random) < 0.1f) self->direction += rnd(random) * PI / 4;
    const glm::vec2 from(self->x, self->y);
    glm::vec2 to = from + self->motility * glm::vec2(cosf(self->direction), sinf(self->direction));
    if (self->type == AMPLIFYING || self->type == HACAT) {
        // It turns back from each resting cell in its way.
        FOR_EACH(location, other, locations, bins, to.x, to.y, 0) {
            if (other->motility != 0 || !is_on_substrate(other->z)) continue;
            const float distance = glm::distance(to, glm::vec2(other->x, other->y));
            if (distance == 0 || distance >= DIAMETER) continue;
            self->direction = fmodf(self->direction + PI, 2 * PI);
            to = from + self->motility * glm::vec2(cosf(self->direction), sinf(self->direction));
        }
    }
    self->x = to.x;
    self->y = to.y;
    rebound(self, &self->x, PI, 0, random);
    rebound(self, &self->y, 3 * PI / 2, PI / 2, random);
    return 0;
}

__FLAME_GPU_FUNC__ int publish_contact(Cell* self, xmachine_message_contact_list* contacts) {
    add_contact_message(contacts, self->type, self->x, self->y, self->z);
    return 0;
}

// Overlapping cells push each other apart, touching ones cling, and the substrate pulls them down.
__FLAME_GPU_FUNC__ int settle(Cell* self, xmachine_message_contact_list* contacts, xmachine_message_contact_PBM* bins) {
    glm::vec3 force(0.0f);
    self->flat_bonds = self->upper_bonds = self->stem_bonds = 0;
    const float grip = DAMPING * (is_on_substrate(self->z) ? DOWNWARD_FORCE[self->type] : 1);
    FOR_EACH(contact, other, contacts, bins, self->x, self->y, self->z) {
        const glm::vec3 offset = towards(self, other);
        const float distance = glm::length(offset), gap = distance - DIAMETER;
        if (distance == 0 || distance > TOUCH) continue;
        self->upper_bonds += offset.z > DIAMETER / 2;
        self->flat_bonds += offset.z >= 0 && offset.z <= DIAMETER / 2;
        self->stem_bonds += other->type == STEM;
        force += offset * (grip * (gap > 0 ? ADHESION[self->type + 5 * other->type] : REPULSION) * gap / distance);
    }
    if (self->z <= TOUCH) force.z -= SUBSTRATE_FORCE[self->type];

    const glm::vec3 from(self->x, self->y, self->z);
    self->x = glm::clamp(from.x + force.x, 0.0f, PLATE);
    self->y = glm::clamp(from.y + force.y, 0.0f, PLATE);
    self->z = fmaxf(from.z + force.z, 0);
    self->movement = glm::distance(from, glm::vec3(self->x, self->y, self->z));
    return 0;
}
