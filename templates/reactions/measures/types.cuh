// The types in which model.cu states its measures, and the condition that ends a run.
#pragma once
#define CF_MEASURES
#include "common/math.cuh"

namespace cf {

// How a formula moves between two events or firings, while none of its comparisons changes.
enum class Course : u32 {
    Flat,    // not at all
    Linear,  // as a sum of state variables and time with fixed weights, so the dense output gives it exactly
    Curved,
};

constexpr u32 UNUSED = ~0u;

// A formula that is followed through a run. The numbers are places in the run's totals, or UNUSED.
//
// A *gap* is the difference between the two sides of a comparison. Its `level` is its sign, which other formulas read in
// the place of that comparison. So they are smooth until a gap changes its sign. A gap that serves a first passage has
// that passage as its `first`, and is followed only until then.
struct Track {
    Course course;
    u32 level;  // the latest value of a flat formula
    u32 max, argmax, min, argmin, auc, first;
    bool is_simple;  // whether this is a linear gap of the state alone, whose sign only flat formulas read
};

}  // namespace cf
