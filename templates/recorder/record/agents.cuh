// Evaluates a formula for each agent of a list, in each run. The model's own kernel `cf_reduce` then adds the values up.
#pragma once
#include "record/job.cuh"

namespace cf {

CF_KERNEL(evaluate_agents, Job, THREADS, 1) {
    CF_EACH(job.runs * job.longest_list, [&](u64 item) CF_LAMBDA {
        const Moment now{job, u32(item / job.longest_list), 0, job.steps[0]};
        const Agent agent{job.lists[now.run].buffer, item % job.longest_list};
        if (agent.number < job.lists[now.run].count) job.out[item] = bits_of(formulas::agent_term(job.formula, now, agent));
    });
}

}  // namespace cf
