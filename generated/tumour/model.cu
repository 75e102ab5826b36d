// tumour
// Written by Cytoforge from XMLModelFile.xml, to which line numbers refer.
// The agents' behaviour is in the function file, included at the end.
//
// Layouts, one for each device, as the agents of a function are independent:
//   thread   GPU, one thread per agent
//   stretch  CPU, a contiguous stretch of agents per thread
// Many runs share each launch on the GPU, and take a thread each on the CPU.
// A step is these launches, which the GPU takes as one graph:
//   cf_run_announce, cf_commit_announce
//   cf_run_share
//   cf_run_diffuse
//   cf_bins_count_position, cf_bins_sum_position, cf_bins_scan_position, cf_bins_place_position, cf_bins_order_position, cf_run_exchange
//   cf_run_push
//   cf_run_live, cf_count_live, cf_scatter_live, cf_commit_live
//   cf_end_step
//
// With CF_HOST this builds the init, step and exit functions. Without, it builds the kernels, and
// sees the function file with its host code left out.
#include "header.h"

#ifdef CF_HOST
#include "host.h"
#include "flame/held_output.cuh"
void cf_call_populate();
extern "C" __attribute__((visibility("default"))) int cf_host_populate(const cf::host::Link* cf_link) { return cf::host::call(cf_link, cf_call_populate); }
#else
#include "step/batch.cuh"
#include "step/scatter.cuh"
#include "step/reduce.cuh"
#include "step/sort.cuh"

// On the GPU, gives a block the constants of its run.
CF_INLINE void cf_load_constants([[maybe_unused]] const cf::u8* cf_values) {
#ifdef __CUDACC__
    if (threadIdx.x == 0) {
        cf::load_constant(CELLS, cf_values + 0);
        cf::load_constant(DIFFUSION, cf_values + 4);
        cf::load_constant(SUPPLY, cf_values + 8);
        cf::load_constant(UPTAKE, cf_values + 12);
        cf::load_constant(HYPOXIC, cf_values + 16);
        cf::load_constant(LETHAL, cf_values + 20);
        cf::load_constant(DIVISION, cf_values + 24);
        cf::load_constant(CLEARANCE, cf_values + 28);
        cf::load_constant(STIFFNESS, cf_values + 32);
    }
    __syncthreads();
#endif
}

// announce: cell in state default (line 30).
// A message `position` goes straight into the list, as every agent outputs one.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_announce_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Output = cf_position_message;
    static constexpr cf::u32 NUMBER = 0, CURRENT = 0, NEXT = 0;
    static constexpr OutputMode OUTPUT_MODE = DIRECT;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::announce(agent, output);
    }
};
CF_KERNEL(cf_run_announce, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_announce_function>::run(run.job, run.range);
}
CF_KERNEL(cf_commit_announce, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_announce_function>::commit(run.job);
}

// push: cell in state default (line 37).
// From `position`, an agent reads the bins around it; agents run in the order of the bins, as their type outputs these messages.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_push_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Input = cf_position_message;
    static constexpr cf::u32 NUMBER = 1, CURRENT = 0, NEXT = 0;
    static constexpr bool RUNS_IN_BIN_ORDER = true;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::push(agent, input, nullptr);
    }
};
CF_KERNEL(cf_run_push, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_push_function>::run(run.job, run.range);
}

// live: cell in state default (line 44).
// From `offer`, an agent reads the cells around it, as the list is a grid.
// A prefix sum then places agents and their output, as an agent may die, fail the condition, add an agent or output no message.
struct cf_live_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Input = cf_offer_message;
    static constexpr cf::u32 NUMBER = 2, CURRENT = 0, NEXT = 0, BIRTHS = 0;
    static constexpr bool DIES = true, HAS_OUTCOMES = true;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::live(agent, births, input, random);
    }
};
CF_KERNEL(cf_run_live, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_live_function>::run(run.job, run.range);
}
CF_KERNEL(cf_count_live, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_live_function>::count_outcomes(run.job, run.range);
}
CF_KERNEL(cf_scatter_live, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_live_function>::scatter(run.job, run.range);
}
CF_KERNEL(cf_commit_live, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_live_function>::commit(run.job);
}

// share: site in state default (line 70).
// A message `level` goes to the agent's own cell, as the list is a grid.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_share_function : cf::FunctionDefaults {
    using Agent = cf_site_agent;
    using Child = cf_site_agent;
    using Output = cf_level_message;
    static constexpr cf::u32 NUMBER = 3, CURRENT = 1, NEXT = 1;
    static constexpr OutputMode OUTPUT_MODE = TO_CELL;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::share(agent, output);
    }
};
CF_KERNEL(cf_run_share, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_share_function>::run(run.job, run.range);
}

// diffuse: site in state default (line 77).
// From `level`, an agent reads the cells around it, as the list is a grid.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_diffuse_function : cf::FunctionDefaults {
    using Agent = cf_site_agent;
    using Child = cf_site_agent;
    using Input = cf_level_message;
    static constexpr cf::u32 NUMBER = 4, CURRENT = 1, NEXT = 1;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::diffuse(agent, input);
    }
};
CF_KERNEL(cf_run_diffuse, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_diffuse_function>::run(run.job, run.range);
}

// exchange: site in state default (line 84).
// From `position`, an agent reads the bins around it, as the list is spatial.
// A message `offer` goes to the agent's own cell, as the list is a grid.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_exchange_function : cf::FunctionDefaults {
    using Agent = cf_site_agent;
    using Child = cf_site_agent;
    using Input = cf_position_message;
    using Output = cf_offer_message;
    static constexpr cf::u32 NUMBER = 5, CURRENT = 1, NEXT = 1;
    static constexpr OutputMode OUTPUT_MODE = TO_CELL;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::exchange(agent, input, nullptr, output);
    }
};
CF_KERNEL(cf_run_exchange, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_exchange_function>::run(run.job, run.range);
}

// Sorting `position` into its bins by counting, so that a reader visits only those that it needs.
CF_KERNEL(cf_bins_count_position, cf::Job, cf::SCAN_THREADS, 6) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_position_message>::count(run.job, run.range);
}
CF_KERNEL(cf_bins_sum_position, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_position_message>::sum(run.job, run.range);
}
CF_KERNEL(cf_bins_scan_position, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_position_message>::scan(run.job, run.range);
}
CF_KERNEL(cf_bins_place_position, cf::Job, cf::SCAN_THREADS, 6) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_position_message>::place(run.job, run.range);
}
CF_KERNEL(cf_bins_order_position, cf::Job, cf::SCAN_THREADS, 6) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_position_message>::order(run.job, run.range);
}

CF_KERNEL(cf_end_step, cf::Job, 1, 1) { cf::end_step(cf::OwnRun(job, CF_BLOCK_RANGE).job); }
CF_KERNEL(cf_reduce, cf::ReduceJob, cf::SCAN_THREADS, 1) { cf::reduce(job, CF_BLOCK_RANGE); }
#endif

#include "flame/as_launched.cuh"
#include "source/functions.c"

// A host function is called after its definition, as it may return anything.
#ifdef CF_HOST
void cf_call_populate() { populate(); }
#endif
