// Stands in for both the CUDA driver and NVRTC. It runs no kernel, and fails as its variables say:
//   STAND_IN_FAILS=FUNCTION:CODE   that function of the driver returns the code
//   STAND_IN_FAULT=CODE            what waiting for a kernel returns; by default 719
//   STAND_IN_SLOTS=N               a reaction network's `describe` works, and reports so many slots in shared memory
//   STAND_IN_FREE_MIB, STAND_IN_SHARED_KIB, STAND_IN_CAPABILITY, STAND_IN_WATCHDOG   the card
//   STAND_IN_CUDA, STAND_IN_NVRTC  the two versions, as in 12080 for 12.8
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

using Size = unsigned long long;
enum { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, LAUNCH_FAILED = 719 };

int setting(const char* name, int otherwise) {
    const char* value = getenv(name);
    return value ? atoi(value) : otherwise;
}

int status_of(const char* function) {
    const char* fails = getenv("STAND_IN_FAILS");
    const size_t length = strlen(function);
    return fails && !strncmp(fails, function, length) && fails[length] == ':' ? atoi(fails + length + 1) : SUCCESS;
}

Size free_bytes() { return Size(setting("STAND_IN_FREE_MIB", 8000)) << 20; }

char describe, other_kernel;
// Once a kernel has failed, so does all later work.
int fault = SUCCESS;

int launch_fails() { return fault = setting("STAND_IN_FAULT", LAUNCH_FAILED), SUCCESS; }

}  // namespace

#define FUNCTION(name, parameters, ...)                          \
    extern "C" int name parameters {                             \
        if (const int status = status_of(#name)) return status;  \
        __VA_ARGS__;                                             \
        return SUCCESS;                                          \
    }
#define IDLE(name) FUNCTION(name, (), )

// A stub of the toolkit has all the functions too, and none of them works.
#ifdef STUB
#define status_of(name) 34
#endif

IDLE(cuInit) IDLE(cuDeviceGet) IDLE(cuDevicePrimaryCtxRetain) IDLE(cuCtxSetCurrent) IDLE(cuCtxGetLimit)
IDLE(cuCtxSetLimit) IDLE(cuModuleLoadData) IDLE(cuModuleUnload) IDLE(cuModuleGetGlobal_v2) IDLE(cuFuncSetAttribute)
IDLE(cuMemHostAlloc) IDLE(cuMemFreeHost) IDLE(cuStreamCreate) IDLE(cuStreamDestroy_v2) IDLE(cuStreamBeginCapture_v2)
IDLE(cuStreamEndCapture) IDLE(cuGraphInstantiateWithFlags) IDLE(cuGraphDestroy) IDLE(cuGraphExecDestroy)
IDLE(cuEventCreate) IDLE(cuEventRecord) IDLE(cuEventElapsedTime) IDLE(cuEventDestroy_v2)

FUNCTION(cuDriverGetVersion, (int* version), *version = setting("STAND_IN_CUDA", 13000))
FUNCTION(cuGetErrorName, (int code, const char** name), if (code != 36) return INVALID_VALUE;
         *name = "CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER")
FUNCTION(cuDeviceGetCount, (int* count), *count = 1)
FUNCTION(cuDeviceGetName, (char* name, int length), snprintf(name, length, "stand-in card"))
FUNCTION(cuDeviceTotalMem_v2, (Size* bytes), *bytes = Size(8192) << 20)
FUNCTION(cuDevicePrimaryCtxRelease_v2, (), fputs("the context is released\n", stderr))

// The card is as fast as an H100.
FUNCTION(cuDeviceGetAttribute, (int* value, int attribute), switch (attribute) {
    case 13: *value = 1980000; break;
    case 16: *value = 132; break;
    case 17: *value = setting("STAND_IN_WATCHDOG", 0); break;
    case 39: *value = 2048; break;
    case 75: *value = setting("STAND_IN_CAPABILITY", 90) / 10; break;
    case 76: *value = setting("STAND_IN_CAPABILITY", 90) % 10; break;
    case 87: *value = 2; break;
    case 97: *value = setting("STAND_IN_SHARED_KIB", 227) << 10; break;
    default: return INVALID_VALUE;
})

FUNCTION(cuMemGetInfo_v2, (Size* free, Size* total), *free = free_bytes(); *total = Size(8192) << 20)
FUNCTION(cuMemAlloc_v2, (void** address, Size bytes), if (bytes > free_bytes()) return OUT_OF_MEMORY;
         *address = malloc(bytes))
FUNCTION(cuMemFree_v2, (void* address), free(address))
FUNCTION(cuMemsetD8_v2, (void* address, unsigned char value, Size bytes), memset(address, value, bytes))
FUNCTION(cuMemcpyHtoD_v2, (void* to, const void* from, Size bytes), memcpy(to, from, bytes))
FUNCTION(cuMemcpyDtoH_v2, (void* to, const void* from, Size bytes), if (fault) return fault; memcpy(to, from, bytes))
FUNCTION(cuMemcpyDtoHAsync_v2, (void* to, const void* from, Size bytes), memcpy(to, from, bytes))
FUNCTION(cuStreamSynchronize, (), if (fault) return fault)

FUNCTION(cuModuleGetFunction, (void** function, void*, const char* name),
         *function = strcmp(name, "describe") ? &other_kernel : &describe)
FUNCTION(cuFuncGetAttribute, (int* value, int attribute), *value = attribute == 3 ? 2048 : 0)  // a stack of 2 KiB
FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int* blocks), *blocks = 1)
FUNCTION(cuLaunchKernelEx, (), launch_fails())
FUNCTION(cuGraphLaunch, (), launch_fails())
FUNCTION(cuLaunchKernel, (void* function, int, int, int, int, int, int, int, void*, Size*** arguments), {
    const Size slots = setting("STAND_IN_SLOTS", 0);
    if (function != &describe || !slots) return launch_fails();
    // The `Description` of templates/reactions/network/job.cuh, for a warp for each run.
    const Size description[] = {64, 0, 8 * slots, 32, 1, 0, 0, slots};
    memcpy(**arguments, description, sizeof description);
})

IDLE(nvrtcCreateProgram) IDLE(nvrtcCompileProgram) IDLE(nvrtcDestroyProgram) IDLE(nvrtcGetProgramLogSize)
IDLE(nvrtcGetProgramLog) IDLE(nvrtcGetCUBINSize) IDLE(nvrtcGetCUBIN)
FUNCTION(nvrtcVersion, (int* major, int* minor), const int version = setting("STAND_IN_NVRTC", 13000);
         *major = version / 1000; *minor = version % 1000 / 10)
FUNCTION(nvrtcGetNumSupportedArchs, (int* count), *count = 1)
FUNCTION(nvrtcGetSupportedArchs, (int* all), *all = 90)
