// Layout `warp`: 32 GPU threads for each run, which makes a single run as fast as it can be.
// Each lane sums one group of channels, applies one change, and draws for one of the next 32 steps.
#pragma once
#include "common/warp.cuh"
#include "ssa/settle.cuh"

namespace cf {

constexpr u32 WARPS = 4;
static_assert(GROUPS <= LANES, "each group needs a lane");

struct alignas(16) WarpMemory {
    real group_sums[LANES];
    Draw draws[LANES];
    Cursor cursor;
    real slots[SLOTS];
};

// A lane's group. Its terms stay in registers unless there are too many.
struct LaneGroup {
    static constexpr bool HELD = GROUP <= 20;
    u32 first;
    Term terms[HELD ? GROUP : 1];
    real within[HELD ? GROUP : 1];

    CF_INLINE explicit LaneGroup(u32 group) : first(group * GROUP) {
        unroll<0, HELD ? GROUP : 0>([&](auto index) {
            terms[decltype(index)::value] = term(decltype(index)::value);
        });
    }

    CF_INLINE const Term& term(u32 j) const { return model::REACTIONS[first + j].propensity; }

    CF_INLINE real add_up(State<1> x) {
        real sum = 0;
        unroll<0, HELD ? GROUP : 0>([&](auto index) {
            constexpr u32 j = decltype(index)::value;
            within[j] = sum = add_term(sum, terms[j], x);
        });
        for (u32 j = HELD ? GROUP : 0; j < GROUP; ++j) sum = add_term(sum, term(j), x);
        return sum;
    }

    CF_INLINE u32 choose(real rest, State<1> x) const {
        if constexpr (!HELD) return choose_within(first / GROUP, rest, [&](u32 j) { return term(j); }, x);
        u32 passed = 0;
        unroll<0, HELD ? GROUP : 0>([&](auto j) { passed += within[decltype(j)::value] <= rest; });
        return passed < GROUP ? first + passed : NONE;
    }
};

// Every lane holds the same cursor and takes the same branches.
CF_INLINE void step(const Job& job, Cursor& cursor, WarpMemory& memory, LaneGroup& group, u32 lane, Draw random) {
    State<1> x{memory.slots};
    const real own = group.add_up(x);
    memory.group_sums[lane] = own;
    __syncwarp();
    real total = memory.group_sums[0], before = 0;
    unroll<1, GROUPS>([&](auto index) {
        constexpr u32 g = decltype(index)::value;
        before = g <= lane ? total : before;
        total += memory.group_sums[g];
    });
    const real target = random.pick * total;
    const u32 candidate = group.choose(target - before, x);
    const u32 channel = warp_min(before <= target && target < before + own ? candidate : NONE);

    // Fetched ahead of the branches, so that the loads overlap with the waiting time.
    const auto& row = model::REACTIONS[least(channel, NONE - 1)];
    const u64 touched = row.touched;
    const auto change = row.changes[least(lane, WIDTH - 1)];
    real count = x[change.slot] + real(change.delta);

    if (!reach_firing(cursor, total, waiting_time(random.wait, total))) return;
    if (!accept(job, cursor, channel, x)) return;
    __syncwarp();
    if (lane < WIDTH && change.slot != ONE) x[change.slot] = count;
    bool alert = !in_range(magnitude(count));
    for (u32 i = LANES + lane; WIDTH > LANES && i < WIDTH && row.changes[i].slot != ONE; i += LANES) {
        count = x[row.changes[i].slot] += real(row.changes[i].delta);
        alert |= !in_range(magnitude(count));
    }
    __syncwarp();
    if (touched & formula_inputs()) {
        if (lane == 0) alert |= refresh_touched(x, cursor.window, touched);
        __syncwarp();
    }
    if (__any_sync(ALL_LANES, alert)) cursor.why = Stop::Fired;
}

CF_INLINE Shape shape() { return {sizeof(Run), 0, sizeof(WarpMemory), LANES, WARPS}; }

CF_KERNEL(advance, Job, WARPS * LANES) {
    const long long started = clock64();
    const u32 lane = threadIdx.x % LANES;
    const u32 entry = (blockIdx.x * blockDim.x + threadIdx.x) / LANES;
    if (entry >= job.waiting_count) return;
    WarpMemory& memory = reinterpret_cast<WarpMemory*>(shared_memory())[threadIdx.x / LANES];
    const State<1> x{memory.slots};
    // Spare lanes repeat the last group's work.
    LaneGroup group(least(lane, GROUPS - 1));

    Run* run = nullptr;
    if (lane == 0) run = &resume(job, entry, memory.cursor, x);
    __syncwarp();
    Cursor cursor = memory.cursor;
    do {
        memory.draws[lane] = draw(job.seed, cursor.number, cursor.draws + lane);
        __syncwarp();
        for (u32 i = 0; i < LANES && cursor.why == Stop::Running; ++i) {
            step(job, cursor, memory, group, lane, memory.draws[i]);
        }
        __syncwarp();
        if (cursor.why != Stop::Running) {
            if (lane == 0) {
                settle(job, *run, cursor, x);
                memory.cursor = cursor;
            }
            __syncwarp();
            cursor = memory.cursor;
        }
    } while (__any_sync(ALL_LANES, cursor.why == Stop::Running && u64(clock64() - started) < job.ticks));
    if (lane == 0) park(job, *run, cursor, x);
}

}  // namespace cf
