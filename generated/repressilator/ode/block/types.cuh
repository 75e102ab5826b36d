// The definitions that block.cuh uses.
#pragma once
#include "common/warp.cuh"
#include "ode/branch_free.cuh"

namespace cf {

// The number of a thread that only waits at the barriers.
constexpr u32 NO_WORK = 1 << 30;

// A thread's part in the work on its run. Of a run's threads in one warp, the first *leads* that warp: it runs the warp's
// straight-line code.
struct Worker {
    // A bit for the warp that the thread leads. Testing bits keeps the compiler from choosing among the warps' code by a
    // jump table, which is slower.
    u32 bits;
    u32 number;  // among the run's threads, or NO_WORK

    CF_INLINE bool leads_no_warp() const { return bits == 0; }
    CF_INLINE bool leads(u32 warp) const { return bits >> warp & 1; }
    CF_INLINE u32 warp(u32 workers_a_warp) const { return leads_no_warp() ? NO_WORK : number / workers_a_warp; }
};

// Calls `body` with some of the numbers from FIRST to before END, so that STRIDE threads together take each once. All
// threads go round the loop equally often: ptxas 13.0 can fail to reconverge a warp between a loop and a barrier.
template <u32 FIRST, u32 END, u32 STRIDE, class Body> CF_INLINE void for_own(u32 thread, Body body) {
    for (u32 first = FIRST; first < END; first += STRIDE) {
        if (first + thread < END) body(first + thread);
    }
}

// Calls `body` with some rows of a table and their indices. THREADS threads take the rows in turn, from thread FIRST on.
template <u32 THREADS, u32 FIRST, class Row, u32 ROWS, class Body>
CF_INLINE void for_rows(u32 thread, const Row (&table)[ROWS], Body body) {
    const u32 turn = thread >= FIRST ? thread - FIRST : thread + (THREADS - FIRST);
    CF_ROLLED for (u32 first = 0; first < ROWS; first += THREADS) {
        if (first + turn < ROWS) body(table[first + turn], first + turn);
    }
}

}  // namespace cf
