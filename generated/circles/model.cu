// circles
// Written by Cytoforge from XMLModelFile.xml, to which line numbers refer.
// The agents' behaviour is in the function file, included at the end.
//
// Layouts, one for each device, as the agents of a function are independent:
//   thread   GPU, one thread per agent
//   stretch  CPU, a contiguous stretch of agents per thread
// Many runs share each launch on the GPU, and take a thread each on the CPU.
// A step is these launches, which the GPU takes as one graph:
//   cf_run_publish, cf_commit_publish
//   cf_bins_count_location, cf_bins_sum_location, cf_bins_scan_location, cf_bins_place_location, cf_bins_order_location, cf_run_move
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
        cf::load_constant(REPULSION, cf_values + 0);
    }
    __syncthreads();
#endif
}

// publish: circle in state default (line 24).
// A message `location` goes straight into the list, as every agent outputs one.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_publish_function : cf::FunctionDefaults {
    using Agent = cf_circle_agent;
    using Child = cf_circle_agent;
    using Output = cf_location_message;
    static constexpr cf::u32 NUMBER = 0, CURRENT = 0, NEXT = 0;
    static constexpr OutputMode OUTPUT_MODE = DIRECT;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::publish(agent, output);
    }
};
CF_KERNEL(cf_run_publish, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_publish_function>::run(run.job, run.range);
}
CF_KERNEL(cf_commit_publish, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_publish_function>::commit(run.job);
}

// move: circle in state default (line 31).
// From `location`, an agent reads the bins around it; agents run in the order of the bins, as their type outputs these messages.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_move_function : cf::FunctionDefaults {
    using Agent = cf_circle_agent;
    using Child = cf_circle_agent;
    using Input = cf_location_message;
    static constexpr cf::u32 NUMBER = 1, CURRENT = 0, NEXT = 0;
    static constexpr bool RUNS_IN_BIN_ORDER = true;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::move(agent, input, nullptr);
    }
};
CF_KERNEL(cf_run_move, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_move_function>::run(run.job, run.range);
}

// Sorting `location` into its bins by counting, so that a reader visits only those that it needs.
CF_KERNEL(cf_bins_count_location, cf::Job, cf::SCAN_THREADS, 6) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_location_message>::count(run.job, run.range);
}
CF_KERNEL(cf_bins_sum_location, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_location_message>::sum(run.job, run.range);
}
CF_KERNEL(cf_bins_scan_location, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_location_message>::scan(run.job, run.range);
}
CF_KERNEL(cf_bins_place_location, cf::Job, cf::SCAN_THREADS, 6) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_location_message>::place(run.job, run.range);
}
CF_KERNEL(cf_bins_order_location, cf::Job, cf::SCAN_THREADS, 6) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_location_message>::order(run.job, run.range);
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
