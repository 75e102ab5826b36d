// keratinocyte
// Written by Cytoforge from XMLModelFile.xml, to which line numbers refer.
// The agents' behaviour is in the function file, included at the end.
//
// Layouts, one for each device, as the agents of a function are independent:
//   thread   GPU, one thread per agent
//   stretch  CPU, a contiguous stretch of agents per thread
// Many runs share each launch on the GPU, and take a thread each on the CPU.
// A step is these launches, which the GPU takes as one graph:
//   cf_global_publish, cf_run_publish, cf_scatter_publish, cf_commit_publish
//   cf_run_grow, cf_count_grow, cf_scatter_grow, cf_commit_grow
//   cf_bins_count_location, cf_bins_sum_location, cf_bins_scan_location, cf_bins_place_location, cf_bins_order_location, cf_run_differentiate
//   cf_run_sense_death
//   cf_run_migrate, cf_scatter_migrate, cf_commit_migrate
//   cf_run_publish_contact, cf_commit_publish_contact
//   cf_bins_count_contact, cf_bins_sum_contact, cf_bins_scan_contact, cf_bins_place_contact, cf_bins_order_contact, cf_run_settle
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
void cf_call_take_census();
extern "C" __attribute__((visibility("default"))) int cf_host_take_census(const cf::host::Link* cf_link) { return cf::host::call(cf_link, cf_call_take_census); }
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
        cf::load_constant(WOUND, cf_values + 4);
        cf::load_constant(PLATE, cf_values + 8);
        cf::load_constant(LAST_TICK, cf_values + 12);
        cf::load_constant(REPULSION, cf_values + 16);
        cf::load_constant(DAMPING, cf_values + 20);
        cf::load_constant(tick, cf_values + 24);
        cf::load_constant(stem, cf_values + 28);
        cf::load_constant(amplifying, cf_values + 32);
        cf::load_constant(committed, cf_values + 36);
        cf::load_constant(corneocytes, cf_values + 40);
    }
    cf::load_array(CYCLE_LENGTH, cf_values + 44);
    cf::load_array(SUBSTRATE_FORCE, cf_values + 64);
    cf::load_array(DOWNWARD_FORCE, cf_values + 84);
    cf::load_array(ADHESION, cf_values + 104);
    __syncthreads();
#endif
}

// publish: cell from state settling to living (line 49).
// A message `location` goes straight into the list, as every agent outputs one.
// No prefix sum is needed, as all agents have the same outcome.
CF_INLINE bool cf_publish_condition(const xmachine_memory_cell& cf_agent);
struct cf_publish_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Output = cf_location_message;
    static constexpr cf::u32 NUMBER = 0, CURRENT = 0, NEXT = 1;
    static constexpr OutputMode OUTPUT_MODE = DIRECT;
    static constexpr bool HAS_GLOBAL_CONDITION = true, MUST_EVALUATE_TO = true;
    static constexpr cf::u64 MAX_ITERATIONS = 200ull;
    static CF_INLINE bool condition(const Agent::Memory& agent) { return cf_publish_condition(agent); }
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::publish(agent, output);
    }
};
CF_KERNEL(cf_global_publish, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_publish_function>::check_global_condition(run.job, run.range);
}
CF_KERNEL(cf_run_publish, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_publish_function>::run(run.job, run.range);
}
CF_KERNEL(cf_scatter_publish, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_publish_function>::scatter(run.job, run.range);
}
CF_KERNEL(cf_commit_publish, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_publish_function>::commit(run.job);
}

// grow: cell in state living (line 61).
// A prefix sum then places agents and their output, as an agent may die, fail the condition, add an agent or output no message.
struct cf_grow_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    static constexpr cf::u32 NUMBER = 1, CURRENT = 1, NEXT = 1, BIRTHS = 1;
    static constexpr bool HAS_OUTCOMES = true;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::grow(agent, births, random);
    }
};
CF_KERNEL(cf_run_grow, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_grow_function>::run(run.job, run.range);
}
CF_KERNEL(cf_count_grow, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_grow_function>::count_outcomes(run.job, run.range);
}
CF_KERNEL(cf_scatter_grow, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_grow_function>::scatter(run.job, run.range);
}
CF_KERNEL(cf_commit_grow, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_grow_function>::commit(run.job);
}

// differentiate: cell in state living (line 69).
// From `location`, an agent reads the bins around it; agents run in the order of the bins, as their type outputs these messages.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_differentiate_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Input = cf_location_message;
    static constexpr cf::u32 NUMBER = 2, CURRENT = 1, NEXT = 1;
    static constexpr bool RUNS_IN_BIN_ORDER = true;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::differentiate(agent, input, nullptr);
    }
};
CF_KERNEL(cf_run_differentiate, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_differentiate_function>::run(run.job, run.range);
}

// sense_death: cell in state living (line 76).
// From `location`, an agent reads the bins around it; agents run in the order of the bins, as their type outputs these messages.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_sense_death_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Input = cf_location_message;
    static constexpr cf::u32 NUMBER = 3, CURRENT = 1, NEXT = 1;
    static constexpr bool RUNS_IN_BIN_ORDER = true;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::sense_death(agent, input, nullptr, random);
    }
};
CF_KERNEL(cf_run_sense_death, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_sense_death_function>::run(run.job, run.range);
}

// migrate: cell from state living to settling (line 84).
// From `location`, an agent reads the bins around it; agents run in the order of the bins, as their type outputs these messages.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_migrate_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Input = cf_location_message;
    static constexpr cf::u32 NUMBER = 4, CURRENT = 1, NEXT = 0;
    static constexpr bool RUNS_IN_BIN_ORDER = true;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::migrate(agent, input, nullptr, random);
    }
};
CF_KERNEL(cf_run_migrate, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_migrate_function>::run(run.job, run.range);
}
CF_KERNEL(cf_scatter_migrate, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_migrate_function>::scatter(run.job, run.range);
}
CF_KERNEL(cf_commit_migrate, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_migrate_function>::commit(run.job);
}

// publish_contact: cell in state settling (line 92).
// A message `contact` goes straight into the list, as every agent outputs one.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_publish_contact_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Output = cf_contact_message;
    static constexpr cf::u32 NUMBER = 5, CURRENT = 0, NEXT = 0;
    static constexpr OutputMode OUTPUT_MODE = DIRECT;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::publish_contact(agent, output);
    }
};
CF_KERNEL(cf_run_publish_contact, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_publish_contact_function>::run(run.job, run.range);
}
CF_KERNEL(cf_commit_publish_contact, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Scatter<cf_publish_contact_function>::commit(run.job);
}

// settle: cell in state settling (line 99).
// From `contact`, an agent reads the bins around it; agents run in the order of the bins, as their type outputs these messages.
// No prefix sum is needed, as all agents have the same outcome.
struct cf_settle_function : cf::FunctionDefaults {
    using Agent = cf_cell_agent;
    using Child = cf_cell_agent;
    using Input = cf_contact_message;
    static constexpr cf::u32 NUMBER = 6, CURRENT = 0, NEXT = 0;
    static constexpr bool RUNS_IN_BIN_ORDER = true;
    static CF_INLINE int call(Agent::Memory* agent, Child::ListHandle* births, Input::ListHandle* input, Output::ListHandle* output, RNG_rand48* random) {
        return ::settle(agent, input, nullptr);
    }
};
CF_KERNEL(cf_run_settle, cf::Job, cf::AGENT_THREADS, 4) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf_load_constants(run.job.batch.constants);
    cf::Runner<cf_settle_function>::run(run.job, run.range);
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

// Sorting `contact` into its bins by counting, so that a reader visits only those that it needs.
CF_KERNEL(cf_bins_count_contact, cf::Job, cf::SCAN_THREADS, 6) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_contact_message>::count(run.job, run.range);
}
CF_KERNEL(cf_bins_sum_contact, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_contact_message>::sum(run.job, run.range);
}
CF_KERNEL(cf_bins_scan_contact, cf::Job, cf::SCAN_THREADS, 3) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_contact_message>::scan(run.job, run.range);
}
CF_KERNEL(cf_bins_place_contact, cf::Job, cf::SCAN_THREADS, 6) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_contact_message>::place(run.job, run.range);
}
CF_KERNEL(cf_bins_order_contact, cf::Job, cf::SCAN_THREADS, 6) {
    const cf::OwnRun run(job, CF_BLOCK_RANGE);
    cf::Sort<cf_contact_message>::order(run.job, run.range);
}

CF_KERNEL(cf_end_step, cf::Job, 1, 1) { cf::end_step(cf::OwnRun(job, CF_BLOCK_RANGE).job); }
CF_KERNEL(cf_reduce, cf::ReduceJob, cf::SCAN_THREADS, 1) { cf::reduce(job, CF_BLOCK_RANGE); }
#endif

#include "flame/as_launched.cuh"
#include "source/functions.c"

// A host function is called after its definition, as it may return anything.
#ifdef CF_HOST
void cf_call_populate() { populate(); }
void cf_call_take_census() { take_census(); }
#endif

// Conditions come last, as they may use the function file's macros.
#ifndef CF_HOST
#line 53 "XMLModelFile.xml"
CF_INLINE bool cf_publish_condition(const xmachine_memory_cell& cf_agent) { return (cf_agent.movement < 0.25f); }
#endif
