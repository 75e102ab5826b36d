// A tumour that outgrows its oxygen. Lengths are in cell diameters, which is also the side of a site. Oxygen is 1 in
// healthy tissue.
#include "header.h"

enum CellType { PROLIFERATING, QUIESCENT, NECROTIC };

const int WIDTH = 64;
const float TURN = 6.2831853f;

// Sites fill their grid row by row. Those that a state file gives are kept.
__FLAME_GPU_INIT_FUNC__ void populate() {
    xmachine_memory_site* site = h_allocate_agent_site();
    for (int i = get_agent_site_default_count(); i < WIDTH * WIDTH; ++i) {
        site->x = i % WIDTH;
        site->y = i / WIDTH;
        h_add_agent_site_default(site);
    }
    h_free_agent_site(&site);

    xmachine_memory_cell* cell = h_allocate_agent_cell();
    const int cells = *get_CELLS();
    for (int i = 0; i < cells; ++i) {
        const float distance = 0.5f * sqrtf(cells * drand48()), angle = TURN * drand48();
        cell->x = WIDTH / 2 + distance * cosf(angle);
        cell->y = WIDTH / 2 + distance * sinf(angle);
        h_add_agent_cell_default(cell);
    }
    h_free_agent_cell(&cell);
}

__FLAME_GPU_FUNC__ int announce(xmachine_memory_cell* self, xmachine_message_position_list* positions) {
    add_position_message(positions, self->x, self->y, 0, self->type);
    return 0;
}

__FLAME_GPU_FUNC__ int share(xmachine_memory_site* self, xmachine_message_level_list* levels) {
    add_level_message<DISCRETE_2D>(levels, self->oxygen);
    return 0;
}

// The differences from the eight neighbours add up to three times the Laplacian.
__FLAME_GPU_FUNC__ int diffuse(xmachine_memory_site* self, xmachine_message_level_list* levels) {
    float differences = 0;
    xmachine_message_level* other = get_first_level_message<DISCRETE_2D>(levels, self->x, self->y);
    while (other) {
        differences += other->oxygen - self->oxygen;
        other = get_next_level_message<DISCRETE_2D>(other, levels);
    }
    self->oxygen += DIFFUSION * differences / 3;
    return 0;
}

// A cell destroys the vessel of the site that it enters, and takes up oxygen there while it lives.
__FLAME_GPU_FUNC__ int exchange(xmachine_memory_site* self, xmachine_message_position_list* positions,
                                xmachine_message_position_PBM* bins, xmachine_message_offer_list* offers) {
    xmachine_message_position* cell = get_first_position_message(positions, bins, self->x + 0.5f, self->y + 0.5f, 0);
    while (cell) {
        if (int(cell->x) == self->x && int(cell->y) == self->y) {
            self->has_vessel = 0;
            if (cell->type != NECROTIC) self->oxygen *= 1 - UPTAKE;
        }
        cell = get_next_position_message(cell, positions, bins);
    }
    if (self->has_vessel) self->oxygen += SUPPLY * (1 - self->oxygen);
    add_offer_message<DISCRETE_2D>(offers, self->oxygen);
    return 0;
}

// Cells that overlap push each other apart. A cell also gets its own message, at a distance of 0.
__FLAME_GPU_FUNC__ int push(xmachine_memory_cell* self, xmachine_message_position_list* positions,
                            xmachine_message_position_PBM* bins) {
    float x = self->x, y = self->y;
    xmachine_message_position* other = get_first_position_message(positions, bins, self->x, self->y, 0);
    while (other) {
        const float dx = self->x - other->x, dy = self->y - other->y, distance = sqrtf(dx * dx + dy * dy);
        if (distance > 0 && distance < 1) {
            x += STIFFNESS * (1 - distance) * dx / distance;
            y += STIFFNESS * (1 - distance) * dy / distance;
        }
        other = get_next_position_message(other, positions, bins);
    }
    self->x = fminf(fmaxf(x, 0.5f), WIDTH - 0.5f);
    self->y = fminf(fmaxf(y, 0.5f), WIDTH - 0.5f);
    return 0;
}

// A cell that returns 1 is removed.
__FLAME_GPU_FUNC__ int live(xmachine_memory_cell* self, xmachine_memory_cell_list* children,
                            xmachine_message_offer_list* offers, RNG_rand48* random) {
    if (self->type == NECROTIC) return rnd(random) < CLEARANCE;
    const float oxygen = get_first_offer_message<CONTINUOUS>(offers, int(self->x), int(self->y))->oxygen;
    if (oxygen < LETHAL) {
        self->type = NECROTIC;
    } else if (oxygen < HYPOXIC) {
        self->type = QUIESCENT;
    } else {
        self->type = PROLIFERATING;
        if (rnd(random) < DIVISION) {
            const float angle = TURN * rnd(random);
            add_cell_agent(children, self->x + 0.4f * cosf(angle), self->y + 0.4f * sinf(angle), PROLIFERATING);
        }
    }
    return 0;
}
