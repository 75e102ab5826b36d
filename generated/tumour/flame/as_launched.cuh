// Defines threadIdx, blockIdx and the like as a function file sees them: each agent is a block of one thread,
// numbered by its index in the list or by its cell. This must be included just before the function file, as it
// redefines names that the kernels use.
#pragma once
#include "step/context.cuh"

CF_INLINE uint3 cf_block_index() {
    const cf::Context& own = cf::context();
    return own.width ? make_uint3(own.index % own.width, own.index / own.width, 0) : make_uint3(own.index, 0, 0);
}

CF_INLINE uint3 cf_grid_size() {
    const cf::Context& own = cf::context();
    if (own.width) return make_uint3(own.width, own.width, 1);
    return make_uint3(own.control ? unsigned(own.control->lists[own.list].count) : cf::NONE, 1, 1);
}

#define threadIdx make_uint3(0, 0, 0)
#define blockDim make_uint3(1, 1, 1)
#define blockIdx cf_block_index()
#define gridDim cf_grid_size()

#undef __shared__
#define __shared__ static_assert(false, "agents share no memory in Cytoforge; use messages");
#define __syncthreads() static_assert(false, "agents cannot wait for each other in Cytoforge; use layers")

#ifndef __CUDACC__
#define __CUDACC__ 1
#endif
#ifndef CF_HOST
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 900
#endif
#ifdef CF_HAS_DRY_RUNS
CF_INLINE const char* cf_format(const char* format) { return cf::context().is_dry_run ? "" : format; }
#define printf(format, ...) printf(cf_format(format), ##__VA_ARGS__)
#endif
#endif
