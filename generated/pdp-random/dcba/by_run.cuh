// The layout `run`: one kernel takes whole runs through their steps. On the GPU a run is a warp,
// and all of it stays in shared memory; on the CPU it is a thread.
#pragma once
#include "dcba/report.cuh"
#include "dcba/step.cuh"

namespace cf {

constexpr u32 RUN_WORDS = ENVIRONMENTS * STATE_WORDS, INBOX_WORDS = ENVIRONMENTS * ARRIVALS;

struct RunMemory {
    alignas(16) u64 states[RUN_WORDS];
    alignas(16) u64 inboxes[INBOX_WORDS + 1];
    Sums sums;
    Lists lists;
    Amounts amounts;
};
#ifdef CF_TEAM_BYTES
static_assert(sizeof(RunMemory) == CF_TEAM_BYTES, "the sizes in model.cu differ from those in program.json");
#endif

CF_INLINE void advance_run(const Job& job, u32 slot, RunMemory& memory) {
    constexpr bool IN_SHARED = Team::SIZE > 1;
    if (failed_before(faults_of(job, slot), job.first_step)) return;
    Team team;
    u64* parked = job.states + (job.keeps_states ? u64(slot) * RUN_WORDS : 0);
    clear(memory.sums);
    each(INBOX_WORDS, [&](u32 word) CF_LAMBDA { memory.inboxes[word] = 0; });
    if (job.first_step > 0) copy_words(memory.states, parked, RUN_WORDS);

    for (u32 step = job.first_step; step <= job.last_step; ++step) {
        bool failed = false;
        for (u32 number = 0; number < ENVIRONMENTS; ++number) {
            Environment here{job, team, tables(job.data), {memory.sums, memory.lists, memory.amounts},
                             memory.states + u64(number) * STATE_WORDS, memory.inboxes, slot, number, step};
            if (step == 0) {
                set_up<IN_SHARED>(here);
            } else {
                take_step<IN_SHARED>(here);
            }
            failed |= here.failed;
        }
        if constexpr (ARRIVALS > 0) {
            each(INBOX_WORDS, [&](u32 word) CF_LAMBDA {
                failed |= !deliver_word(job, slot, step, memory.states, memory.inboxes, word);
            });
        }
        if (Team::any(failed)) return;
        if (step % job.every != 0) continue;
        each(job.column_count, [&](u32 column) CF_LAMBDA {
            Total total;
            total.add(job, memory.states, column);
            record(job, slot, step, column, total.checked(job, slot, step, column));
        });
    }
    if (job.keeps_states) copy_words(parked, memory.states, RUN_WORDS);
}

CF_KERNEL(advance, Job, 128, 6) {
    const u32 slots = job.sets * job.runs;
#ifdef __CUDACC__
    const u32 warp = threadIdx.x / LANES, slot = blockIdx.x * (blockDim.x / LANES) + warp;
    if (slot < slots) advance_run(job, slot, static_cast<RunMemory*>(shared_memory())[warp]);
#else
    for (u32 slot = block; slot < slots; slot += blocks) advance_run(job, slot, reinterpret_cast<RunMemory*>(job.scratch)[block]);
#endif
}

}  // namespace cf
