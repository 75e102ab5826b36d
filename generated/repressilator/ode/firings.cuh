// What the solver calls in a hybrid program, whose reactions fire at random between the rate rules' steps. hybrid/fire.cuh
// defines these functions. In other programs they do nothing.
#pragma once
#include "ode/run.cuh"

namespace cf {

#ifdef CF_HYBRID

CF_INLINE void start_firings(const Job& job, Run& run, const Solver& solver);

// Rounds the counts to whole molecules at a stop, and checks them. Returns false if it has set `fault`.
CF_INLINE bool settle_counts(const Job& job, Solver& solver, bool is_start, Fault& fault);

// Fires the reactions of an accepted step before `until`, and writes the rows before that time. Returns false if the run has
// stopped or ended earlier.
CF_INLINE bool fire_within(const Job& job, Run& run, u32 record, Solver& solver, Attempt& attempt, double until);

// Why the firings have stopped the run, if they have. Each cut is reported once.
CF_INLINE Cut take_cut(Run& run) {
    const Cut cut = run.firings.cut;
    run.firings.cut = Cut::None;
    return cut;
}

#else

CF_INLINE void start_firings(const Job&, Run&, const Solver&) {}
CF_INLINE bool settle_counts(const Job&, Solver&, bool, Fault&) { return true; }
CF_INLINE bool fire_within(const Job&, Run&, u32, Solver&, Attempt&, double) { return true; }
CF_INLINE Cut take_cut(Run&) { return Cut::None; }

#endif

}  // namespace cf
