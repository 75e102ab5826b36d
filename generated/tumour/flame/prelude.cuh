// What a FLAME GPU function file may use without including anything.
#pragma once
#include "common/target.cuh"
#ifdef __CUDACC_RTC__
#include "flame/device_library.cuh"
#else
#include "flame/host_library.cuh"
#endif
#include "flame/cuda_vectors.cuh"

// Function files may write `inline` before __FLAME_GPU_FUNC__, so that macro cannot force inlining.
#define __FLAME_GPU_FUNC__ __device__
#define __FLAME_GPU_HOST_FUNC__
#define __FLAME_GPU_INIT_FUNC__
#define __FLAME_GPU_STEP_FUNC__
#define __FLAME_GPU_EXIT_FUNC__

#define FLAME_GPU_MAJOR_VERSION 1
#define FLAME_GPU_MINOR_VERSION 5
#define FLAME_GPU_PATCH_VERSION 0
#define THREADS_PER_TILE 64
#define MAX_FILEPATH_LENGTH 4096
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

// From CUDA's math_constants.h.
#define CUDART_PI M_PI
#define CUDART_PI_F float(M_PI)
#define CUDART_PIO2_F float(M_PI_2)
#define CUDART_PIO4_F float(M_PI_4)
#define CUDART_SQRT_TWO_F float(M_SQRT2)
#define CUDART_INF HUGE_VAL
#define CUDART_INF_F HUGE_VALF
#define CUDART_NAN double(NAN)
#define CUDART_NAN_F NAN

typedef unsigned int uint;
enum AGENT_TYPE { CONTINUOUS, DISCRETE_2D };
