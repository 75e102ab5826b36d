// What a FLAME GPU function file may use without including anything.
#pragma once
#include "common/target.cuh"
#ifdef __CUDACC_RTC__
#include "flame/device_library.cuh"
#else
#include "flame/host_library.cuh"
#endif
#include "flame/cuda_vectors.cuh"

// Files write `inline` before the first of these, so it cannot force inlining.
#define __FLAME_GPU_FUNC__ __device__
#define __FLAME_GPU_HOST_FUNC__
#define __FLAME_GPU_INIT_FUNC__
#define __FLAME_GPU_STEP_FUNC__
#define __FLAME_GPU_EXIT_FUNC__

#define FLAME_GPU_MAJOR_VERSION 1
#define FLAME_GPU_MINOR_VERSION 5
#define FLAME_GPU_PATCH_VERSION 0
#define PROFILE_SCOPED_RANGE(label)
#define PROFILE_PUSH_RANGE(label)
#define PROFILE_POP_RANGE()

#define FLAME_GPU_VISUALISATION_COLOUR_BLACK 0
#define FLAME_GPU_VISUALISATION_COLOUR_RED 1
#define FLAME_GPU_VISUALISATION_COLOUR_GREEN 2
#define FLAME_GPU_VISUALISATION_COLOUR_BLUE 3
#define FLAME_GPU_VISUALISATION_COLOUR_YELLOW 4
#define FLAME_GPU_VISUALISATION_COLOUR_CYAN 5
#define FLAME_GPU_VISUALISATION_COLOUR_MAGENTA 6
#define FLAME_GPU_VISUALISATION_COLOUR_WHITE 7
#define FLAME_GPU_VISUALISATION_COLOUR_BROWN 8

typedef unsigned int uint;
enum AGENT_TYPE { CONTINUOUS, DISCRETE_2D };
