// Includes the layout that is being compiled, which the macro CF_LAYOUT_<name> selects.
#pragma once
#include "ode/draft.cuh"

#if defined(CF_LAYOUT_vector)
#include "ode/vector/kernel.cuh"
#else
#include "ode/kernel.cuh"
#endif
