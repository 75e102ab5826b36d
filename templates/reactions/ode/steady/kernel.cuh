// The layouts `thread` and `scalar`, for a program that goes to steady states.
#pragma once
#include "ode/draft.cuh"
#include "ode/steady/advance.cuh"
// The next header needs those above.
#include "ode/kernel.cuh"
