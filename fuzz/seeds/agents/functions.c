// Café: a little of each kind of declaration.
#ifndef FUNCTIONS
#define FUNCTIONS
#include "header.h"
#include <vector>

#define FAR \
    100.0f
#define TWICE(x) ((x) * 2)
namespace colony { enum Task { FORAGE = 1, NURSE }; }
using namespace colony;
typedef struct { float a, b[2]; } Pair;
struct Trail : Pair {
    __device__ Trail() : length{1} {}
    void show() const { printf("%d {\n", length); }
    int length;
};
static std::vector<int> counts;
__device__ const float weights[] = {0.5f, 1e-3f};
#if 0
don't
#endif
template <typename T> __device__ T larger(T a, T b) { return a > b ? a : b; }
extern "C" { int helper(char c = '}'); }

__FLAME_GPU_INIT_FUNC__ void begin() { counts.push_back(sizeof R"x(")x"); }

__FLAME_GPU_FUNC__ int call(xmachine_memory_ant* ant, xmachine_message_near_list* near) {
    add_near_message(near, ant->x, 0, 0); /* on a line */
    return 0;
}

__FLAME_GPU_FUNC__ int look(xmachine_memory_ant* ant, xmachine_message_near_list* near, xmachine_message_near_PBM* bins,
                            xmachine_message_traffic_list* traffic) {
    add_traffic_message(traffic, Trail().length);
    return 0;
}

__FLAME_GPU_FUNC__ int breed(xmachine_memory_ant* ant, xmachine_memory_ant_list* young, RNG_rand48* random) {
    ant->x = larger(TWICE(weights[FORAGE]), rnd(random)) * SPEED;
    ant->v.x += get_staticGraph_roads_vertex_place(1).x + get_staticGraph_roads_edge_destination(0);
    return ant->x > FAR;
}

__FLAME_GPU_FUNC__ int smell(xmachine_memory_patch* patch, xmachine_message_scent_list* scent) {
    add_scent_message<DISCRETE_2D>(scent, patch->food);
    return 0;
}
#endif
