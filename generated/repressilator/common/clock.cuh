// The CPU's clock, for a launch's time limit.
#pragma once
#include "common/target.cuh"

#include <time.h>

namespace cf {

inline u64 nanoseconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return u64(now.tv_sec) * 1000000000 + u64(now.tv_nsec);
}

}  // namespace cf
