// What the GPU's compiler is told about loops.
#pragma once

// Before a loop that is short, and whose length differs from thread to thread.
#ifdef __CUDACC_RTC__
#define CF_ROLLED _Pragma("unroll 1")
#else
#define CF_ROLLED
#endif
