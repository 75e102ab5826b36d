// Makes one change in every run that is still going. The samples are the model's state itself.
#pragma once
#include "common/binomial.cuh"
#include "common/distributions.cuh"
#include "record/follow.cuh"

namespace cf {

// The random numbers that choose which individuals stay. The key is that of this change at this step.
struct Lots {
    const Key& key;
    u32 stream;
    u64 position;

    CF_INLINE RandomBits operator()() { return philox(key, stream, Random::STREAM + 1, position++); }
};

static CF_COLD u64 marked(u64 individuals, double p, Lots& lots) {
    const u64 rarer = binomial(individuals, least(p, 1 - p), lots);
    return p <= 0.5 ? rarer : individuals - rarer;
}

// How many of `own` are among `drawn` that are taken at random from `own + others`: an exact hypergeometric draw. Each
// round marks every individual with the same probability. If too many are marked, the draw goes on among those.
// Otherwise they are taken, and it goes on among the rest. What is left to settle shrinks like a square root.
CF_INLINE u64 hypergeometric(u64 own, u64 others, u64 drawn, Lots& lots) {
    u64 taken = 0;
    while (drawn > 0 && own > 0 && others > 0 && drawn < own + others) {
        const double p = double(drawn) / double(own + others);
        const u64 of_own = marked(own, p, lots), of_others = marked(others, p, lots);
        if (of_own + of_others > drawn) {
            own = of_own;
            others = of_others;
        } else {
            taken += of_own;
            drawn -= of_own + of_others;
            own -= of_own;
            others -= of_others;
        }
    }
    return taken + least(own, drawn);
}

// Gives a selector a new total. If it has several cells, all their individuals are equally likely to be removed.
CF_INLINE u32 assign_count(const Moment& now, u32 selector, double value, Lots& lots) {
    const double rounded = whole(value);
    if (!(rounded >= 0 && rounded < 0x1p53)) return NOT_A_COUNT;
    const u32 first = now.first_cell(selector);
    const u32 end = now.job.target_cells ? first + now.job.target_cells[now.run] : now.first_cell(selector + 1);
    u64 staying = u64(rounded), unvisited = now.word(selector);
    if (end - first == 1) {
        now.cell(first) = staying;
        return GOING;
    }
    if (staying > unvisited) return RAISES_SEVERAL;
    for (u32 at = first; at < end; ++at) {
        u64& count = now.cell(at);
        unvisited -= count;
        count = hypergeometric(count, unvisited, staying, lots);
        staying -= count;
    }
    return GOING;
}

CF_INLINE void fail_change(const Moment& now, u32 cause, double value) {
    end_run(now, cause, value);
    atomic_add(&now.job.counters->ended, u64(1));
}

CF_INLINE void change_run(const Job& job, u32 run) {
    if (job.endings[run].cause != GOING) return;
    const Moment now{job, run, 0, job.steps[0]};
    // A spiking system that had halted takes this step anew.
    if (job.active_steps) job.active_steps[run] = u32(now.step);
    Lots lots{job.key, job.first_stream + run % job.streams, 0};
    u64 position = 0;
    Random random{job.key, lots.stream, position};
    const double value = formulas::new_value(job.formula, now, random);
    if (!(abs(value) < infinity())) return fail_change(now, NOT_FINITE, value);
    if (job.target == COUNT) {
        const u32 cause = assign_count(now, job.target_index, value, lots);
        if (cause != GOING) fail_change(now, cause, value);
    } else if (job.target == REAL) {
        now.cell(job.target_index) = bits_of(value);
    } else {
        now.parameter(job.target_index) = value;
        if (job.input < job.input_count) job.inputs[u64(run) * job.input_count + job.input] = value;
    }
}

CF_KERNEL(change, Job, THREADS, 1) {
    CF_EACH(job.runs, [&](u64 run) CF_LAMBDA { change_run(job, u32(run)); });
}

}  // namespace cf
