// Layout `warp`: 32 GPU threads for each run.
// Each lane finds the candidate of one of the next 32 draws. The lanes then take turns to judge and fire theirs.
#pragma once
#include "common/warp.cuh"
#include "rssa/prepare.cuh"
#include "rssa/turn_totals.cuh"

namespace cf {

// The state is kept in shared memory if a multiprocessor then still holds as many runs as it can have blocks.
constexpr u32 RESIDENT_RUNS = 32, MAX_SHARED_STATE_BYTES = 4096;
constexpr bool STATE_IS_SHARED = SLOTS * sizeof(real) <= MAX_SHARED_STATE_BYTES;

struct WarpMemory {
    double waiting[2 * LANES];  // zeros, and then each lane's waiting time
    real slots[STATE_IS_SHARED ? SLOTS : 1];
    Rectangle rectangles[CAN_MEASURE_TURNS_TOGETHER ? LANES : 1];
};

CF_INLINE WarpMemory& warp_memory() { return *static_cast<WarpMemory*>(shared_memory()); }

// The time at which this lane's wait begins. Each lane adds up the `waiting` of the lanes before it, in the order in
// which a single thread would. No more than `count` lanes in a row may have a `waiting` other than 0.
CF_INLINE double start_of_wait(double time, double waiting, u32 count) {
    double* const own = warp_memory().waiting + LANES + threadIdx.x;
    *own = waiting;
    __syncwarp();
    for (u32 back = (count + 7) / 8 * 8; back > 0; back -= 8) {
        unroll<0, 8>([&](auto i) { time += (own - back)[decltype(i)::value]; });
    }
    __syncwarp();
    return time;
}

// The lanes from `first` to `end` - 1 judge and fire their candidates in turn, until one needs new bounds or the run
// ends. Returns the next lane in turn. The other lanes keep their `outcome`. All lanes take the measures, in `cursor`:
// of all turns TOGETHER, or of each in its turn.
template <bool TOGETHER>
CF_INLINE u32 take_turns(const Job& job, Cursor& cursor, Candidate candidate, const Bounds& bounds, Slots x, double time,
                         u32 first, u32 end, Outcome& outcome) {
    const Firing firing = firing_of(bounds, candidate.channel);
    if constexpr (!STATE_IS_SHARED) {
        // Adding 0 makes all lanes load their counts into the cache at once, so that no turn waits for the memory.
        for (const u32 slot : candidate.term.counts) candidate.threshold += 0 * x[slot];
        for (const u32 slot : firing.slots) candidate.threshold += 0 * x[slot];
        __syncwarp();
    }
    u32 turn = first, wait = threadIdx.x - first;
    const bool is_own_seen = is_measured(firing);
#ifdef CF_MEASURES
    const u32 seen = TOGETHER ? 0 : team::ballot(is_own_seen);
#else
    constexpr u32 seen = 0;
#endif
    TurnLevels<TOGETHER> levels;
    // This is `x`, at an address that the compiler cannot work out anew in each turn, and so keeps in a register.
    const Slots pinned_x{x.first + (firing.slots[0] >> 31)};
    for (bool must_leave = false; turn < end && !must_leave && (TOGETHER || !has_ended(cursor)); ++turn) {
        const bool is_seen = seen >> turn & 1;
        const double seen_at = is_seen ? team::from(turn, time) : 0;
        if (is_seen) {
            const bool goes_on = measure_until(job, cursor, x, seen_at);
            __syncwarp();
            if (!goes_on) break;
        }
        if (wait-- == 0) {
            outcome = judge(candidate, bounds, x, time);
            if (outcome == Outcome::Fired) outcome = fire(firing, bounds, x);
            levels.note(is_own_seen, pinned_x, time);
        }
        __syncwarp();
        if (is_seen) measure_change(cursor, x, seen_at), __syncwarp();
        must_leave = team::any(needs_new_bounds(outcome) || levels.ends_run());
    }
    levels.add_to(cursor, is_own_seen && first <= threadIdx.x && threadIdx.x < turn, time, warp_memory().rectangles);
    return turn;
}

// Takes the steps up to the next multiple of 32 draws, unless the run stops. `searches` follows how many candidates
// have lately been used before the bounds changed. It spares the memory needless searches, and affects only speed.
CF_INLINE void take_steps(const Job& job, Run& run, Cursor& cursor, Slots x, u32& searches) {
    const u32 lane = threadIdx.x;
    Bounds& bounds = run.bounds;
    const u64 own_draw = cursor.draws / LANES * LANES + lane;
    const DrawOf<double> random = draw<double>(job.key, cursor.number, own_draw);
    u32 unfired = 0;
    do {
        const u32 first = u32(cursor.draws) % LANES, end = least(first + searches, LANES);
        const bool is_searching = first <= lane && lane < end;
        const double total = total_bound(bounds), waiting = waiting_time(random.wait, total);
        Cursor own = cursor;
        own.draws = own_draw;
        own.time = start_of_wait(cursor.time, is_searching ? waiting : 0, end - first);
        const u32 stopped = team::ballot(is_searching && !reach_firing(own, total, waiting));
        const u32 reached = stopped != 0 ? lowest_one(stopped) : end;

        // Spare lanes repeat the first search, which loads nothing more.
        Descent descent{0, team::from(is_searching ? lane : first, random.pick) * total, 1};
        unroll<0, DEPTH>([&](auto depth) { descend<DEPTH - decltype(depth)::value>(bounds, descent); });
        const Candidate candidate = candidate_at(bounds, descent.node, descent.remainder);
        Outcome outcome = Outcome::Fired;
        const bool is_together = CAN_MEASURE_TURNS_TOGETHER && !team::any(passes_start_of_measures(cursor, own.time));
        const u32 turn =
            is_together ? take_turns<CAN_MEASURE_TURNS_TOGETHER>(job, cursor, candidate, bounds, x, own.time, first, reached, outcome)
                        : take_turns<false>(job, cursor, candidate, bounds, x, own.time, first, reached, outcome);
        const bool must_mend = team::any(needs_new_bounds(outcome));
        unfired += count_ones(team::ballot(outcome == Outcome::Rejected));
        searches = must_mend ? greatest(searches / 2, 4u) : least(2 * searches, LANES);

        const u32 last = must_mend || turn == end ? turn - 1 : turn;
        cursor.draws += turn - first;
        cursor.time = team::from(last, own.time);
        cursor.next = team::from(last, own.next);
        cursor.status = Status(team::from(last, u32(own.status)));
        if (must_mend) {
            outcome = Outcome(team::from(last, u32(outcome)));
            const u32 leaf = team::from(last, candidate.leaf), channel = team::from(last, candidate.channel);
            cursor.status = mend_bounds(bounds, x, cursor.window, outcome, leaf, channel);
            unfired += is_unfired(outcome, cursor.status);
            __syncwarp();
        }
    } while (team::any(cursor.status == Status::Running && cursor.draws % LANES != 0));
    team::once([&] { run.unfired += unfired; });
}

// A block is one warp, so that the compiler can see that all its lanes branch alike.
CF_INLINE Shape shape() { return {sizeof(Run), 0, sizeof(WarpMemory), LANES, 1}; }

static CF_COLD Cursor handle_run_stop(const Job& job, Run& run, Cursor cursor, Slots x) {
    handle_stop(job, run, cursor, x);
    return cursor;
}

CF_KERNEL(advance, Job, LANES, RESIDENT_RUNS) {
    const long long started = clock64();
    real* const in_record = static_cast<Run*>(job.records)[record_of(job, blockIdx.x)].slots;
    const Slots x{STATE_IS_SHARED ? warp_memory().slots : in_record};
    warp_memory().waiting[threadIdx.x] = 0;
    Cursor cursor{0, 0, 0, 0.0, 0, 0, Status::Idle};
    Run& run = resume(job, blockIdx.x, cursor, x);
    u32 searches = LANES;
    do {
        if (team::any(cursor.status == Status::Running)) take_steps(job, run, cursor, x, searches);
        if (team::any(cursor.status == Status::Running)) stop_near_work_check(job, cursor);
        else cursor = handle_run_stop(job, run, cursor, x);
    } while (team::any(cursor.status == Status::Running && u64(clock64() - started) < job.ticks));
    suspend(job, run, cursor, x);
}

}  // namespace cf
