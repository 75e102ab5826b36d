// The calls of CUDA's runtime with which host functions read and write whole lists of agents.
#pragma once
#include "flame/calls.cuh"

namespace cf::host {

// A list "on the device" has an address that no memory has, and that only cudaMemcpy understands. It says which list
// is meant, and which byte of it.
constexpr u64 FIRST_LIST_ADDRESS = u64(1) << 62 | u64(1) << 55, LIST_SPACING = u64(1) << 41;

template <class A> typename A::ListHandle* device_list(u32 list) {
    list_states[list].shape = &A::SHAPE;
    return reinterpret_cast<typename A::ListHandle*>(FIRST_LIST_ADDRESS + list * LIST_SPACING);  // NOLINT(performance-no-int-to-ptr)
}

// The list in which an address lies, or NONE.
inline u32 list_at(const void* address) {
    const u64 list = (u64(address) - FIRST_LIST_ADDRESS) / LIST_SPACING;
    return list < model::LISTS && list_states[list].shape ? u32(list) : NONE;
}

[[noreturn]] inline void refuse_copy(const char* problem) {
    fprintf(stderr, "cudaMemcpy: %s\n", problem);
    leave(1);
}

// Copies between host memory and the part of a list that starts at `address`.
inline void copy_at(const void* address, char* memory, u64 bytes, Direction direction) {
    const u32 list = list_at(address);
    const u64 start = u64(address) % LIST_SPACING, size = list_states[list].shape->list_bytes;
    if (start > size || bytes > size - start) refuse_copy("the copy reaches beyond the end of the list of agents");
    if (direction == FROM_AGENTS) memset(memory, 0, bytes);
    copy_columns(list, memory, start, start + bytes, direction);
    list_states[list].is_edited |= direction == TO_AGENTS;
}

}  // namespace cf::host

typedef int cudaError_t;
typedef int cudaError;
enum { cudaSuccess };
enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };

// A copy that CUDA would reject ends the run, so no call returns an error.
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    using namespace cf::host;
    const bool to_list = list_at(to) != cf::NONE, from_list = list_at(from) != cf::NONE;
    if (kind != cudaMemcpyDefault && kind != to_list + 2 * from_list) {
        refuse_copy("its direction does not fit its addresses; only the lists of get_device_..._agents() are on the device");
    }
    if (to_list && from_list) {
        char* between = static_cast<char*>(malloc(bytes));
        if (bytes && !between) refuse_copy("the copy is too large");
        copy_at(from, between, bytes, FROM_AGENTS);
        copy_at(to, between, bytes, TO_AGENTS);
        free(between);
    } else if (to_list) {
        copy_at(to, static_cast<char*>(const_cast<void*>(from)), bytes, TO_AGENTS);
    } else if (from_list) {
        copy_at(from, static_cast<char*>(to), bytes, FROM_AGENTS);
    } else {
        memmove(to, from, bytes);
    }
    return cudaSuccess;
}

template <class T> cudaError_t cudaMallocHost(T** memory, size_t bytes) {
    *memory = static_cast<T*>(calloc(bytes, 1));
    return *memory || !bytes ? cudaSuccess : 2;
}
inline cudaError_t cudaFreeHost(void* memory) { return free(memory), cudaSuccess; }
inline cudaError_t cudaThreadSynchronize() { return cudaSuccess; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t error) { return error == cudaSuccess ? "no error" : "out of memory"; }

// From the samples' helper_cuda.h, unless the function file has its own.
#ifdef CF_CHECKS_CUDA_ERRORS
inline void checkCudaErrors(cudaError_t error) {
    if (error != cudaSuccess) cf::host::leave(1);
}
#endif
