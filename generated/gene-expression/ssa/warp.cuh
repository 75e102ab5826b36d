// Layout `warp`: 32 GPU threads for each run, which makes a single run as fast as it can be.
// Each lane sums one group of channels, applies one change, and draws for one of the next 32 steps.
#pragma once
#include "common/warp.cuh"
#include "ssa/direct.cuh"

namespace cf {

static_assert(GROUPS <= LANES, "each group needs a lane");

struct alignas(16) WarpMemory {
    real group_sums[LANES];
    Draw draws[LANES];
    Cursor cursor;
    real slots[SLOTS];
};

// The group of channels that one lane sums. Its terms stay in registers unless there are too many.
struct LaneGroup {
    static constexpr bool IN_REGISTERS = GROUP_SIZE <= 20;
    u32 first;
    Term terms[IN_REGISTERS ? GROUP_SIZE : 1];
    real within[IN_REGISTERS ? GROUP_SIZE : 1];

    CF_INLINE explicit LaneGroup(u32 group) : first(group * GROUP_SIZE) {
        unroll<0, IN_REGISTERS ? GROUP_SIZE : 0>([&](auto index) {
            terms[decltype(index)::value] = term(decltype(index)::value);
        });
    }

    CF_INLINE const Term& term(u32 j) const { return model::REACTIONS[first + j].propensity; }

    CF_INLINE real sum_propensities(State<1> x) {
        real sum = 0;
        unroll<0, IN_REGISTERS ? GROUP_SIZE : 0>([&](auto index) {
            constexpr u32 j = decltype(index)::value;
            within[j] = sum = add_term(sum, terms[j], x);
        });
        for (u32 j = IN_REGISTERS ? GROUP_SIZE : 0; j < GROUP_SIZE; ++j) sum = add_term(sum, term(j), x);
        return sum;
    }

    CF_INLINE u32 choose(real remainder, State<1> x) const {
        if constexpr (!IN_REGISTERS) {
            return choose_within(first / GROUP_SIZE, remainder, [&](u32 j) { return term(j); }, x);
        } else {
            return first_above<0, GROUP_SIZE>(remainder);
        }
    }

    // The first channel whose running sum exceeds `remainder`. A tree of comparisons has a lower latency than a chain.
    template <u32 FROM, u32 TO> CF_INLINE u32 first_above(real remainder) const {
        if constexpr (FROM + 1 == TO) return within[FROM] <= remainder ? NONE : first + FROM;
        else return least(first_above<FROM, (FROM + TO) / 2>(remainder), first_above<(FROM + TO) / 2, TO>(remainder));
    }
};

// One step of the direct method, with the same cursor in every lane. Returns whether the run continues. A step is
// limited by the latency of one dependency chain, so the common case has a single branch, and the waiting time is
// computed alongside the choice of channel.
CF_INLINE bool step(const Job& job, Cursor& cursor, WarpMemory& memory, LaneGroup& group, Draw random) {
    const u32 lane = threadIdx.x;
    State<1> x{memory.slots};
    const real own = group.sum_propensities(x);
    constexpr bool SHUFFLE = GROUPS <= 8;
    if constexpr (!SHUFFLE) {
        memory.group_sums[lane] = own;
        __syncwarp();
    }
    real total = 0, before = 0;
    unroll<0, GROUPS>([&](auto index) {
        constexpr u32 g = decltype(index)::value;
        const real sum = SHUFFLE ? __shfl_sync(ALL_LANES, own, g) : memory.group_sums[g];
        before = g <= lane ? total : before;
        total = g == 0 ? sum : total + sum;
    });
    const real target = random.pick * total;
    const u32 candidate = group.choose(target - before, x);
    const bool reached = reach_firing(cursor, total, waiting_time(random.wait, total));
    const u32 channel = warp_min((reached & (before <= target) & (target < before + own)) ? candidate : NONE);

    const auto& row = model::REACTIONS[least(channel, NONE - 1)];
    const auto change = row.changes[least(lane, MAX_CHANGES - 1)];
    const bool rare =
        (row.touched & formula_inputs()) || (MAX_CHANGES > LANES && change.slot != ONE && lane == LANES - 1);
    real count = x[change.slot] + real(change.delta);
    const bool fires = reached && accept(job, cursor, channel, x);
    __syncwarp();
    if (fires && lane < MAX_CHANGES && change.slot != ONE) x[change.slot] = count;
    __syncwarp();
    bool must_stop = !in_range(high_bits(count));
    if (!__any_sync(ALL_LANES, !fires | rare | must_stop)) return measure_change(cursor, x, cursor.time), true;

    if (!__any_sync(ALL_LANES, fires)) return false;
    for (u32 i = LANES + lane; MAX_CHANGES > LANES && i < MAX_CHANGES && row.changes[i].slot != ONE; i += LANES) {
        count = x[row.changes[i].slot] += real(row.changes[i].delta);
        must_stop |= !in_range(high_bits(count));
    }
    __syncwarp();
    if (lane == 0) must_stop |= refresh_touched(x, cursor.window, row.touched);
    __syncwarp();
    measure_change(cursor, x, cursor.time);
    if (!__any_sync(ALL_LANES, must_stop)) return true;
    cursor.status = Status::Fired;
    return false;
}

// A block is one warp, so that the compiler can see that all its lanes branch alike.
CF_INLINE Shape shape() { return {sizeof(Run), 0, sizeof(WarpMemory), LANES, 1}; }

CF_KERNEL(advance, Job, LANES, GROUP_SIZE <= 8 ? 16 : 8) {
    const long long started = clock64();
    const u32 lane = threadIdx.x;
    WarpMemory& memory = *reinterpret_cast<WarpMemory*>(shared_memory());
    const State<1> x{memory.slots};
    // Spare lanes repeat the last group's work.
    LaneGroup group(least(lane, GROUPS - 1));

    Run* run = nullptr;
    if (lane == 0) run = &resume(job, blockIdx.x, memory.cursor, x);
    __syncwarp();
    Cursor cursor = memory.cursor;
    do {
        memory.draws[lane] = draw<real>(job.key, cursor.number, cursor.draws + lane);
        __syncwarp();
        bool going = __any_sync(ALL_LANES, cursor.status == Status::Running);
        for (u32 i = 0; going && i < LANES; ++i) going = step(job, cursor, memory, group, memory.draws[i]);
        __syncwarp();
        if (going) {
            stop_near_work_check(job, cursor);
        } else {
            if (lane == 0) {
                handle_stop(job, *run, cursor, x);
                memory.cursor = cursor;
            }
            __syncwarp();
            cursor = memory.cursor;
        }
    } while (__any_sync(ALL_LANES, cursor.status == Status::Running && u64(clock64() - started) < job.ticks));
    if (lane == 0) suspend(job, *run, cursor, x);
}

}  // namespace cf
