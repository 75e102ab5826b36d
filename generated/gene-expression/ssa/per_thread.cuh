// The kernel of the layouts that give each run a GPU thread. They supply a Stepper.
//
// The lanes of a warp step together for a while. Those that have stopped then settle together,
// which includes taking a new run, so no lane waits for the longest run of its warp.
#pragma once

namespace cf {

constexpr u32 STEPS_AT_ONCE = 32;

CF_INLINE Shape shape() {
    return {sizeof(Run), sizeof(Stepper::Tables), Stepper::SHARED_BYTES, 1, Stepper::THREADS};
}

CF_KERNEL(advance, Job, Stepper::THREADS, 512 / Stepper::THREADS) {
    const long long started = clock64();
    auto& tables = *reinterpret_cast<Stepper::Tables*>(shared_memory());
    tables.fill();
    __syncthreads();

    Stepper::Home home(reinterpret_cast<real*>(&tables + 1));
    Stepper stepper{tables, home.state()};
    const u32 entry = blockIdx.x * blockDim.x + threadIdx.x;
    Cursor cursor{0, 0, 0, 0.0, 0, 0, Stop::Idle};
    Run* run = entry < job.waiting_count ? &resume(job, entry, cursor, home.state()) : nullptr;
    if (cursor.why == Stop::Running) stepper.load();

    do {
        for (u32 step = 0; step < STEPS_AT_ONCE && cursor.why == Stop::Running; ++step) {
            stepper.step(job, cursor);
        }
        slow_near_check(job, cursor);
        __syncwarp();
        if (cursor.why != Stop::Running && cursor.why != Stop::Idle) {
            if (cursor.why != Stop::Start) stepper.store();
            settle(job, *run, cursor, home.state());
            if (cursor.why == Stop::Running) stepper.load();
        }
    } while (__any_sync(ALL_LANES, cursor.why == Stop::Running && u64(clock64() - started) < job.ticks));

    if (cursor.why == Stop::Running) {
        stepper.store();
        park(job, *run, cursor, home.state());
    }
}

}  // namespace cf
