// The layout `environment`: a launch for each step, in which a block of threads (on the CPU one
// thread) takes one environment of one run at a time.
#pragma once
#include "dcba/report.cuh"
#include "dcba/step.cuh"

namespace cf {

#ifdef __CUDACC__
#define CF_BLOCK blockIdx.x
#define CF_BLOCKS gridDim.x
#else
#define CF_BLOCK block
#define CF_BLOCKS blocks
#endif

// The bits of CF_SHARED say which parts of a team's memory are shared memory. The others are in
// the job's scratch, but for the state, which then stays where it is.
template <u32 BIT, class Part> constexpr u32 SHARED_BYTES = (CF_SHARED & BIT) != 0 ? u32(sizeof(Part)) : 0;
constexpr u32 STATE_AT = SHARED_BYTES<1, Sums>, LISTS_AT = STATE_AT + SHARED_BYTES<2, State>,
              AMOUNTS_AT = LISTS_AT + SHARED_BYTES<4, Lists>;
constexpr bool STAGES = (CF_SHARED & 2) != 0;

struct Scratch {
    Sums sums;
    Lists lists;
    Amounts amounts;
};
#ifdef CF_TEAM_BYTES
static_assert(sizeof(Scratch) + sizeof(State) == CF_TEAM_BYTES, "the sizes in model.cu differ from those in program.json");
#endif

template <u32 BIT, class Part> CF_INLINE Part& part([[maybe_unused]] u32 offset, Part& otherwise) {
#ifdef __CUDACC__
    if constexpr ((CF_SHARED & BIT) != 0) return *reinterpret_cast<Part*>(static_cast<u8*>(shared_memory()) + offset);
#endif
    return otherwise;
}

CF_INLINE Environment environment_of(const Job& job, Team& team, const Workspace& work, u32 unit) {
    const u32 slot = unit / ENVIRONMENTS;
    return {job, team, tables(job.data), work, job.states + u64(unit) * STATE_WORDS,
            job.inboxes + u64(slot) * ENVIRONMENTS * ARRIVALS, slot, unit % ENVIRONMENTS, job.first_step};
}

CF_KERNEL(begin, Job, CF_THREADS, 1) {
    Team team;
    Scratch& scratch = reinterpret_cast<Scratch*>(job.scratch)[CF_BLOCK];
    for (u32 unit = CF_BLOCK; unit < job.sets * job.runs * ENVIRONMENTS; unit += CF_BLOCKS) {
        Environment here = environment_of(job, team, {scratch.sums, scratch.lists, scratch.amounts}, unit);
        set_up<false>(here);
    }
}

CF_KERNEL(advance, Job, CF_THREADS, 1024 / CF_THREADS) {
    Team team;
    Scratch& scratch = reinterpret_cast<Scratch*>(job.scratch)[CF_BLOCK];
    const Workspace work{part<1>(0, scratch.sums), part<4>(LISTS_AT, scratch.lists), part<8>(AMOUNTS_AT, scratch.amounts)};
    if constexpr ((CF_SHARED & 1) != 0) clear(work.sums);
    for (u32 unit = CF_BLOCK; unit < job.sets * job.runs * ENVIRONMENTS; unit += CF_BLOCKS) {
        Environment here = environment_of(job, team, work, unit);
        if (failed_before(faults_of(job, here.slot_of_run), here.step)) continue;
        [[maybe_unused]] u64* home = here.counts;
#ifdef __CUDACC__
        if constexpr (STAGES) {
            here.counts = reinterpret_cast<u64*>(static_cast<u8*>(shared_memory()) + STATE_AT);
            copy_words(here.counts, home, STATE_WORDS);
        }
#endif
        take_step<STAGES>(here);
        if constexpr (STAGES) copy_words(home, here.counts, STATE_WORDS);
    }
}

// Calls body(i) for each i below n, spread over the whole launch. On the GPU `width` threads side
// by side take the same i.
template <class Body> CF_INLINE void spread(u64 n, [[maybe_unused]] u32 width, u64 block, u64 blocks, const Body& body) {
#ifdef __CUDACC__
    for (u64 i = (block * blockDim.x + threadIdx.x) / width; i < n; i += blocks * blockDim.x / width) body(i);
#else
    for (u64 i = n * block / blocks, end = n * (block + 1) / blocks; i < end; ++i) body(i);
#endif
}

CF_KERNEL(deliver, Job, 256, 1) {
    constexpr u32 WORDS = greatest(ENVIRONMENTS * ARRIVALS, 1u);
    spread(u64(job.sets) * job.runs * ENVIRONMENTS * ARRIVALS, 1, CF_BLOCK, CF_BLOCKS, [&](u64 i) CF_LAMBDA {
        const u64 slot = i / WORDS;
        deliver_word(job, u32(slot), job.first_step, job.states + slot * ENVIRONMENTS * STATE_WORDS,
                     job.inboxes + slot * WORDS, u32(i % WORDS));
    });
}

// A thread takes a column through some runs of a set, and tallies their small counts at once.
CF_INLINE void report_short(const Job& job, u32 set, u32 first_run, u32 end_run, u32 column) {
    u64 sum = 0, squares = 0;
    for (u32 slot = set * job.runs + first_run; slot < set * job.runs + end_run; ++slot) {
        Total total;
        total.add(job, job.states + u64(slot) * ENVIRONMENTS * STATE_WORDS, column);
        const u64 count = total.checked(job, slot, job.first_step, column);
        if (job.tallies && count < 65536) {
            sum += count;
            squares += count * count;
        } else {
            record(job, slot, job.first_step, column, count);
        }
    }
    if (sum == 0) return;
    u64* tally = job.out + result_of(job, set, job.first_step, column) * TALLY_WORDS;
    atomic_add(tally, sum);
    atomic_add(tally + 2, squares);
}

CF_KERNEL(report, Job, 256, 1) {
#ifdef __CUDACC__
    // A warp adds up a long column of one run.
    if (job.long_columns) {
        return spread(u64(job.sets) * job.runs * job.column_count, LANES, CF_BLOCK, CF_BLOCKS, [&](u64 i) {
            const u32 slot = u32(i / job.column_count), column = u32(i % job.column_count), lane = threadIdx.x % LANES;
            Total total;
            total.add(job, job.states + u64(slot) * ENVIRONMENTS * STATE_WORDS, column, lane, LANES);
            total = {warp_sum(total.low), warp_sum(total.high)};
            if (lane == 0) record(job, slot, job.first_step, column, total.checked(job, slot, job.first_step, column));
        });
    }
#endif
    constexpr u32 RUNS_AT_ONCE = 16;
    const u32 parts = (job.runs + RUNS_AT_ONCE - 1) / RUNS_AT_ONCE;
    spread(u64(job.sets) * parts * job.column_count, 1, CF_BLOCK, CF_BLOCKS, [&](u64 i) CF_LAMBDA {
        const u32 group = u32(i / job.column_count), first_run = group % parts * RUNS_AT_ONCE;
        report_short(job, group / parts, first_run, least(first_run + RUNS_AT_ONCE, job.runs), u32(i % job.column_count));
    });
}

}  // namespace cf
