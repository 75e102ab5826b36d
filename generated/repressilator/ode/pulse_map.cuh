// Shares the search for smooth pulses among all runs of a job, if the forcing functions depend on nothing but time.
//
// The time from 0 to the end is halved again and again, which gives a binary tree of cells. Cell 1 is the whole, and the
// halves of cell c are 2c and 2c + 1. A step is safe if it is no longer than the cells that it touches, and each forcing
// is resolved in those cells or in cells that contain them. The first run to need a cell examines it, and stores what it
// finds in `Job::pulse_map`. Every run would find the same, so results do not depend on which one is first.
#pragma once
#include "common/bits.cuh"
#include "ode/pulses.cuh"

namespace cf {

// A level of the tree has 2^level cells. Those of the levels above the coarsest are not examined.
constexpr u32 COARSEST_LEVEL = 4, FINEST_LEVEL = 12;
static_assert(PULSE_MAP_CELLS == 2 << FINEST_LEVEL);

// A cell's entry is 0 until it has been examined. Then it holds EXAMINED, and the bit of each unresolved forcing.
constexpr u32 EXAMINED = 1u << 31;
CF_INLINE u32 bit_of_forcing(u32 which) { return 1u << which % 31; }

// Examines a cell, after the cells that contain it, and returns its entry.
[[maybe_unused]] static CF_COLD u32 examine_cell(const Job& job, u32 cell, u32 level) {
    u32 entry = ~0u;
    CF_ROLLED for (u32 outer_level = COARSEST_LEVEL; outer_level <= level; ++outer_level) {
        const u32 outer = cell >> (level - outer_level), unresolved = entry;
        if ((entry = atomic_load(job.pulse_map + outer))) continue;
        const double width = end_time(job) / (1u << outer_level), start = (outer - (1u << outer_level)) * width;
        entry = EXAMINED;
        CF_ROLLED for (u32 which = 0; which != model::FORCINGS; ++which) {
            if (!(unresolved & ~entry & bit_of_forcing(which))) continue;
            if (!is_resolved_for_all_runs(which, start, start + width, end_time(job))) entry |= bit_of_forcing(which);
        }
        atomic_or(job.pulse_map + outer, entry);
    }
    return entry;
}

CF_INLINE bool is_resolved_cell(const Job& job, u32 level, double time) {
    const u32 cells = 1u << level, cell = cells + least(u32(time / end_time(job) * cells), cells - 1);
    const u32 entry = atomic_load(job.pulse_map + cell);
    return (entry ? entry : examine_cell(job, cell, level)) == EXAMINED;
}

// A step size from `now` that cannot miss a pulse: `h`, or not much less. It is 0 if the map shows none, and the run must
// then call `find_horizon`, which also sees whether the forcings matter.
CF_INLINE double mapped_step_size(const Job& job, double now, double h) {
    constexpr u32 MAX_HALVINGS = 2;
#if defined(CF_STEADY) || defined(CF_EXPERIMENTS)
    if (!job.pulse_map) return 0;
#endif
    const u32 steps_in_run = u32(least(end_time(job) / h, double(1u << FINEST_LEVEL)));
    const u32 first_level = bit_length(greatest(steps_in_run, 1u << COARSEST_LEVEL)) - 1;
    CF_ROLLED for (u32 level = first_level; level <= least(first_level + MAX_HALVINGS, FINEST_LEVEL); ++level) {
        h = least(h, end_time(job) / (1u << level));
        if (is_resolved_cell(job, level, now) && is_resolved_cell(job, level, now + h)) return h;
    }
    return 0;
}

}  // namespace cf
