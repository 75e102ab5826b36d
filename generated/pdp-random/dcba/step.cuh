// One step of DCBA in one environment, with the initial configuration and the delivery of objects between
// environments.
#pragma once
#include "common/binomial.cuh"
#include "dcba/select.cuh"
#if defined(CF_PHASES) && !defined(__CUDACC__)
#include "common/clock.cuh"
#endif

namespace cf {

// Phase 3, probability: splits a block's applications among its rules by a multinomial draw, and calls apply(rule,
// times) for each. All lanes of a warp must call it.
template <class Apply> CF_INLINE void choose_rules(const Environment& env, u32 slot, u64 times, const Apply& apply) {
    const Block* block = env.block_at(slot);
    const u32 first = fetch(&block->rules);
    u32 last = fetch(&block[1].rules) - 1;
    const bool varies = HAS_FORMULAS && block->flags & VARIES;
    double rest = 0;
    if (varies) {
        const u32 end = last + 1;
        for (u32 rule = first; rule < end; ++rule) {
            const double weight = probability(*env.probabilities(rule), env.step, env.inputs());
            rest += weight;
            if (weight > 0) last = rule;
        }
    }
    RandomStream random = env.random_stream(slot);
    for (u32 rule = first; ThreadGroup::any_in_warp(times > 0); ++rule) {
        double conditional = rule >= last || times == 0 ? -0.0 : fetch(env.probabilities(rule));
        if (varies && rule < last && times > 0) {
            const double weight = probability(conditional, env.step, env.inputs()), others = max(rest - weight, 0);
            conditional = weight == 0 ? 0 : weight <= others ? weight / rest : -others / (others + weight);
            rest = others;
        }
        const u64 drawn = conditional == 0 ? 0 : binomial(times, abs(conditional), random);
        const u64 taken = bits_of(conditional) >> 63 ? times - drawn : drawn;
        ThreadGroup::reconverge();
        if (taken != 0) apply(rule, taken);
        times -= taken;
    }
}

// Phase 4, execution: adds the right-hand side of a rule that is applied `times` times.
template <bool IN_SHARED> CF_INLINE void produce(Environment& env, u32 rule, u64 times) {
    const u32 end = fetch(env.tables.rules + rule + 1);
    CF_ROLLED for (u32 at = fetch(env.tables.rules + rule); at < end; ++at) {
        const Term product = fetch(env.tables.products + at);
        const u64 made = times * product.copies;
        const bool too_many = (times | product.copies) >> 32 != 0 && high_product(times, u64(product.copies)) != 0;
        if (ARRIVALS == 0 || product.place < STATE_WORDS) {
            if (too_many || add_count<IN_SHARED>(env.counts + product.place, made)) {
                env.fail(env.number, Fault::OVERFLOWS, product.place);
            }
        } else {
            constexpr u32 INBOX = greatest(ARRIVALS, 1u);
            const u32 word = product.place - STATE_WORDS;
            if (too_many || atomic_add(env.inboxes + word, made) > ~made) {
                env.fail(word / INBOX, Fault::OVERFLOWS, env.tables.arrivals[word % INBOX]);
            }
        }
    }
}

// Measures the time of each phase. `lap` adds the time since the previous lap to a phase's total.
struct Stopwatch {
#ifdef CF_PHASES
#ifdef __CUDACC__
    static CF_INLINE u64 now() { return clock64(); }
#else
    static u64 now() { return nanoseconds(); }
#endif
    u64 last = now();
    CF_INLINE void lap(const Job& job, u32 phase) {
        if (ThreadGroup::rank() == 0) atomic_add(job.log + PHASES + phase, now() - last);
        last = now();
    }
#else
    CF_INLINE void lap(const Job&, u32) {}
#endif
};

// IN_SHARED says whether the state is in shared memory.
template <bool IN_SHARED> CF_INLINE void take_step(Environment& env) {
    Stopwatch stopwatch;
    const Slot* slots = env.work.lists.applicable;
    const u64* times = env.work.applications.times;
    u32* new_charges = env.work.sums.new_charges;
    u32 applicable = filter(env);
    if constexpr (HAS_CONFLICTS) check_consistency(env, applicable);
    Competitors competitors{find_competitors(env, applicable), 0};
    if constexpr (COMPETITORS > 0) {
        if (competitors.count > 0) {
            const RandomOrder order{env.random_stream(SLOTS)()};
            distribute<IN_SHARED>(env, competitors, order);
            stopwatch.lap(env.job, 0);
            maximise(env, competitors, order);
            stopwatch.lap(env.job, 1);
        }
    }
    stopwatch.lap(env.job, 0);
    // If most blocks compete, many get no application. Dropping them keeps the lanes of a warp busy.
    if constexpr (ThreadGroup::SIZE > 1 && 2 * COMPETITORS >= SLOTS) {
        Slot* applied = reinterpret_cast<Slot*>(env.work.lists.competitors);
        applicable = env.group.compact(applicable, applied,
                                       [&](u32 i) CF_LAMBDA { return times[slots[i]] ? slots[i] : NONE; });
        slots = applied;
    }
#ifdef CF_PHASES
    // Phases 3 and 4 share one loop, so phase 3 is timed by running it once more on its own. `sink` keeps the
    // compiler from removing that run.
    u64 sink = 0;
    each_in_lockstep(applicable, [&](u32 i) CF_LAMBDA {
        const u32 slot = slots[i == NONE ? 0 : i];
        choose_rules(env, slot, i == NONE ? 0 : times[slot], [&](u32 rule, u64 taken) CF_LAMBDA { sink += rule * taken; });
    });
    if (sink == ~u64(0)) atomic_add(env.job.log + PHASES + 4, 1);
    stopwatch.lap(env.job, 2);
#endif

    // In `new_charges`, the bit APPLIED << c says that a block that was applied gives the membrane charge c.
    constexpr u32 APPLIED = 8;
    u32 last_flags = NONE;
    each_in_lockstep(applicable, [&](u32 i) CF_LAMBDA {
        const u32 slot = slots[i == NONE ? 0 : i];
        const u64 applied = i == NONE ? 0 : times[slot];
        const Block block = *env.block_at(slot);
        if (HAS_CHARGES && applied > 0 && block.after() != block.before() && block.flags != last_flags) {
            group_or(new_charges + block.region(), APPLIED << block.after());
            last_flags = block.flags;
        }
        choose_rules(env, slot, applied, [&](u32 rule, u64 taken) CF_LAMBDA { produce<IN_SHARED>(env, rule, taken); });
    });
    if constexpr (HAS_CHARGES) {
        each(REGIONS, [&](u32 region) CF_LAMBDA {
            if (new_charges[region] >= APPLIED) env.counts[PLACES + region] = new_charges[region] / APPLIED / 2;
            new_charges[region] = 0;
        });
    }
    stopwatch.lap(env.job, 3);
}

// Step 0: builds the environment's initial configuration.
template <bool IN_SHARED> CF_INLINE void set_up(Environment& env) {
    each(STATE_WORDS, [&](u32 word) CF_LAMBDA { env.counts[word] = 0; });
    const u32* own = env.tables.own_initial_counts;
    each(own[0] + own[env.number + 1] - own[env.number], [&](u32 i) CF_LAMBDA {
        InitialCount start = env.tables.initial_counts[i < own[0] ? i : i - own[0] + own[env.number]];
        if (INPUTS > 0 && start.input != NONE) {
            const double value = env.inputs()[start.input];
            if (!(value >= 0 && value < 0x1p63)) return env.fail(env.number, Fault::START, start.input);
            start.count = u64(value);
        }
        if (add_count<IN_SHARED>(env.counts + start.word, start.count)) env.fail(env.number, Fault::OVERFLOWS, start.word);
    });
}

// Moves one word of a run's inboxes into its state, after every environment has taken its step. Returns false on
// overflow.
CF_INLINE bool deliver_word(const Job& job, u32 slot, u32 step, u64* states, u64* inboxes, u32 word) {
    constexpr u32 INBOX = greatest(ARRIVALS, 1u);
    const u64 arrived = inboxes[word];
    if (arrived == 0) return true;
    inboxes[word] = 0;
    const u32 environment = word / INBOX, place = tables(job.data).arrivals[word % INBOX];
    if ((states[u64(environment) * STATE_WORDS + place] += arrived) >= arrived) return true;
    log_fault(job.log, faults_of(job, slot), step, environment, Fault::OVERFLOWS, place, 0);
    return false;
}

CF_INLINE void clear(Sums& sums) {
    clear_sums(sums);
    each(REGIONS, [&](u32 region) CF_LAMBDA { sums.new_charges[region] = 0; });
}

}  // namespace cf
