// life
// Written by Cytoforge from XMLModelFile.xml, to which line numbers refer.
// The agents' behaviour is in the function file, included at the end.
//
// Layouts, one for each device, as the agents of a function are independent:
//   thread   GPU, one thread per agent
//   stretch  CPU, a contiguous stretch of agents per thread
// Many runs share each launch on the GPU, and take a thread each on the CPU.
// A step is these launches, which the GPU takes as one graph:
//   cf_run_show
//   cf_run_update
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
        cf::load_constant(DENSITY, cf_values + 0);
    }
    __syncthreads();
#endif
}

// show: cell in state default (line 20).
// A message `presence` goes to the agent's own cell, as the list is a grid.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_show_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Output = cf_presence_message;
    static constexpr cf::u32 NUMBER = 0, CURRENT = 0, NEXT = 0;
    static constexpr OutputMode OUTPUT_MODE = TO_CELL;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::show(agent, output);
    }
};
CF_KERNEL(cf_run_show, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_show_function>::run(run.job, run.range);
}

// update: cell in state default (line 27).
// From `presence`, an agent reads the cells around it, as the list is a grid.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_update_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Input = cf_presence_message;
    static constexpr cf::u32 NUMBER = 1, CURRENT = 0, NEXT = 0;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::update(agent, input);
    }
};
CF_KERNEL(cf_run_update, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_update_function>::run(run.job, run.range);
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
