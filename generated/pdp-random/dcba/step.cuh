// A whole step of DCBA in one environment, and what comes before and after it.
#pragma once
#include "common/binomial.cuh"
#include "dcba/select.cuh"
#if defined(CF_PHASES) && !defined(__CUDACC__)
#include "common/clock.cuh"
#endif

namespace cf {

// Phase 3: deals a block's applications out among its rules, multinomially. A whole warp comes here.
template <class Apply> CF_INLINE void deal(const Environment& here, u32 slot, u64 times, const Apply& apply) {
    const Block* block = here.block_at(slot);
    const u32 first = fetch(&block->rules);
    u32 last = fetch(&block[1].rules) - 1;
    const bool varies = HAS_FORMULAS && block->traits & VARIES;
    double rest = 0;
    if (varies) {
        const u32 end = last + 1;
        for (u32 rule = first; rule < end; ++rule) {
            const double weight = probability(*here.chances(rule), here.step, here.inputs());
            rest += weight;
            if (weight > 0) last = rule;
        }
    }
    Dice dice = here.dice(slot);
    for (u32 rule = first; Team::any_beside(times > 0); ++rule) {
        double chance = rule >= last || times == 0 ? -0.0 : fetch(here.chances(rule));
        if (varies && rule < last && times > 0) {
            const double weight = probability(chance, here.step, here.inputs()), others = max(rest - weight, 0);
            chance = weight == 0 ? 0 : weight <= others ? weight / rest : -others / (others + weight);
            rest = others;
        }
        const u64 drawn = chance == 0 ? 0 : binomial(times, abs(chance), dice);
        const u64 taken = bits_of(chance) >> 63 ? times - drawn : drawn;
        Team::regroup();
        if (taken != 0) apply(rule, taken);
        times -= taken;
    }
}

// Phase 4: adds what a rule makes.
template <bool IN_SHARED> CF_INLINE void produce(Environment& here, u32 rule, u64 times) {
    const u32 end = fetch(here.tables.rules + rule + 1);
    CF_ROLLED for (u32 at = fetch(here.tables.rules + rule); at < end; ++at) {
        const Term product = fetch(here.tables.products + at);
        const u64 made = times * product.copies;
        const bool too_many = (times | product.copies) >> 32 != 0 && high_product(times, u64(product.copies)) != 0;
        if (ARRIVALS == 0 || product.place < STATE_WORDS) {
            if (too_many || add_count<IN_SHARED>(here.counts + product.place, made)) {
                here.fail(here.number, Fault::OVERFLOWS, product.place);
            }
        } else {
            constexpr u32 INBOX = greatest(ARRIVALS, 1u);
            const u32 word = product.place - STATE_WORDS;
            if (too_many || atomic_add(here.inboxes + word, made) > ~made) {
                here.fail(word / INBOX, Fault::OVERFLOWS, here.tables.arrivals[word % INBOX]);
            }
        }
    }
}

// Adds the time since its last reading to that of a phase.
struct Stopwatch {
#ifdef CF_PHASES
#ifdef __CUDACC__
    static CF_INLINE u64 now() { return clock64(); }
#else
    static u64 now() { return nanoseconds(); }
#endif
    u64 last = now();
    CF_INLINE void lap(const Job& job, u32 phase) {
        if (Team::rank() == 0) atomic_add(job.log + PHASES + phase, now() - last);
        last = now();
    }
#else
    CF_INLINE void lap(const Job&, u32) {}
#endif
};

// IN_SHARED says where the state is.
template <bool IN_SHARED> CF_INLINE void take_step(Environment& here) {
    Stopwatch stopwatch;
    const Slot* slots = here.work.lists.applicable;
    const u64* times = here.work.amounts.times;
    u32* wanted = here.work.sums.wanted;
    u32 applicable = filter(here);
    if constexpr (HAS_CONFLICTS) settle_charges(here, applicable);
    Rivals rivals{find_rivals(here, applicable), 0};
    if constexpr (RIVALS > 0) distribute<IN_SHARED>(here, rivals);
    stopwatch.lap(here.job, 0);
    if (RIVALS > 0 && rivals.count > 0) maximise(here, rivals);
    stopwatch.lap(here.job, 1);
    // Where most blocks compete, many have got nothing, and would leave a warp's lanes idle.
    if constexpr (Team::SIZE > 1 && 2 * RIVALS >= SLOTS) {
        Slot* applied = reinterpret_cast<Slot*>(here.work.lists.rivals);
        applicable = here.team.keep(applicable, applied, [&](u32 i) CF_LAMBDA { return times[slots[i]] ? slots[i] : NONE; });
        slots = applied;
    }
#ifdef CF_PHASES
    // Phases 3 and 4 are one loop, so phase 3 is timed by doing it alone as well.
    u64 sink = 0;
    each_abreast(applicable, [&](u32 i) CF_LAMBDA {
        const u32 slot = slots[i == NONE ? 0 : i];
        deal(here, slot, i == NONE ? 0 : times[slot], [&](u32 rule, u64 taken) CF_LAMBDA { sink += rule * taken; });
    });
    if (sink == ~u64(0)) atomic_add(here.job.log + PHASES + 4, 1);
    stopwatch.lap(here.job, 2);
#endif

    constexpr u32 APPLIED = 8;
    u32 noted = NONE;
    each_abreast(applicable, [&](u32 i) CF_LAMBDA {
        const u32 slot = slots[i == NONE ? 0 : i];
        const u64 applied = i == NONE ? 0 : times[slot];
        const Block block = *here.block_at(slot);
        if (HAS_CHARGES && applied > 0 && block.after() != block.before() && block.traits != noted) {
            team_or(wanted + block.region(), APPLIED << block.after());
            noted = block.traits;
        }
        deal(here, slot, applied, [&](u32 rule, u64 taken) CF_LAMBDA { produce<IN_SHARED>(here, rule, taken); });
    });
    if constexpr (HAS_CHARGES) {
        each(REGIONS, [&](u32 region) CF_LAMBDA {
            if (wanted[region] >= APPLIED) here.counts[PLACES + region] = wanted[region] / APPLIED / 2;
            wanted[region] = 0;
        });
    }
    stopwatch.lap(here.job, 3);
}

// Step 0.
template <bool IN_SHARED> CF_INLINE void set_up(Environment& here) {
    each(STATE_WORDS, [&](u32 word) CF_LAMBDA { here.counts[word] = 0; });
    const u32* own = here.tables.own_starts;
    each(own[0] + own[here.number + 1] - own[here.number], [&](u32 i) CF_LAMBDA {
        Start start = here.tables.starts[i < own[0] ? i : i - own[0] + own[here.number]];
        if (INPUTS > 0 && start.input != NONE) {
            const double value = here.inputs()[start.input];
            if (!(value >= 0 && value < 0x1p63)) return here.fail(here.number, Fault::START, start.input);
            start.count = u64(value);
        }
        if (add_count<IN_SHARED>(here.counts + start.word, start.count)) here.fail(here.number, Fault::OVERFLOWS, start.word);
    });
}

// Empties one word of a run's inboxes into its states, once every environment has taken its step.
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
    each(REGIONS, [&](u32 region) CF_LAMBDA { sums.wanted[region] = 0; });
}

}  // namespace cf
