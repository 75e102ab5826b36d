// Evaluates a formula for each agent of a list. The model's own kernel `cf_reduce` then adds the values up.
#pragma once
#include "record/job.cuh"

namespace cf {

CF_KERNEL(evaluate_agents, Job, THREADS, 1) {
    const Moment now{job, 0, 0, job.steps[0]};
    CF_EACH(job.agent_count, [&](u64 number) CF_LAMBDA {
        job.out[number] = bits_of(formulas::agent_term(job.formula, now, {job.agents, number}));
    });
}

}  // namespace cf
