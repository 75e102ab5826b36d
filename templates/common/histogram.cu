// Reduces a table of runs on the GPU, so that only its sums and histograms go to the host. It is the same for every
// model. results/population/histogram.rs defines the bins, and simulate/ensemble/reduction.rs launches these kernels.
#include "common/tally.cuh"

namespace cf {

// All zeros stand for no values, and each field only grows.
struct Extremes {
    u64 least;  // the complement of the least key
    u64 greatest;
    u64 has_fractions;
};

struct Bin {
    u64 key;
    u32 cell, count;
};

struct Outcome {
    u64 listed;    // the bins in `ReduceJob::list`
    u64 overflow;  // 1 if a value found no slot
};

struct ReduceJob {
    const double* table;  // [run][stride], of which the first `cells` are reduced
    u64* sums;            // [copy][cell][REAL_WORDS]
    Extremes* extremes;   // [cell]
    const u32* shifts;    // [cell]: the bits of a key that its bin leaves out
    Bin* slots;           // [cell][slot_count]: a hash table for each cell, in which the key 0 marks a free slot
    Bin* list;            // as long as `slots`
    Outcome* outcome;
    u64 stride;
    u32 runs, cells;
    u32 copies;
    u32 slot_count;  // a power of 2
};

constexpr u32 REAL_WORDS = 201;
constexpr u32 REDUCE_THREADS = 256;
constexpr u32 MAX_PROBES = 64;

// Keys sort as their values do.
CF_INLINE u64 key_of(double value) { return value < 0 ? ~bits_of(value) : bits_of(value) | u64(1) << 63; }

// Zeros are inferred from the number of runs, and the sums count NaNs.
CF_INLINE bool has_bin(double value) { return value < 0 || value > 0; }

// A thread's share of the table: one cell, in every `step`-th run. Neighbouring threads read neighbouring cells.
struct Stripe {
    u32 cell, first, step;
};

CF_INLINE Stripe stripe_of(const ReduceJob& job) {
    const u32 thread = blockIdx.x * blockDim.x + threadIdx.x, step = gridDim.x * blockDim.x / job.cells;
    return {thread % job.cells, thread / job.cells < step ? thread / job.cells : job.runs, step};
}

CF_INLINE void raise_to(u64* at, u64 value) {
    if (value > atomic_load(at)) atomic_max(at, value);
}

CF_INLINE void count_in_slot(const ReduceJob& job, u32 cell, u64 key, u32 count) {
    Bin* const slots = job.slots + u64(cell) * job.slot_count;
    const u32 start = u32((key ^ key >> 32) * 0x9e3779b97f4a7c15 >> 32);
    for (u32 probe = 0; probe < MAX_PROBES; ++probe) {
        Bin* const slot = slots + ((start + probe * (probe + 1) / 2) & (job.slot_count - 1));
        u64 held = atomic_load(&slot->key);
        if (held == 0) held = atomic_swap_if(&slot->key, u64(0), key);
        if (held == 0 || held == key) {
            atomic_add(&slot->count, count);
            return;
        }
    }
    raise_to(&job.outcome->overflow, 1);
}

}  // namespace cf

// Adds the values to the exact sums and to the extremes.
CF_KERNEL(add_up, cf::ReduceJob, cf::REDUCE_THREADS, 1) {
    using namespace cf;
    const Stripe stripe = stripe_of(job);
    u64* const sums = job.sums + (u64(stripe.first % job.copies) * job.cells + stripe.cell) * REAL_WORDS;
    Extremes own{0, 0, 0};
    for (u32 run = stripe.first; run < job.runs; run += stripe.step) {
        const double value = job.table[run * job.stride + stripe.cell];
        if (value != 0) tally_real(sums, value);
        if (!has_bin(value)) continue;
        own.least = greatest(own.least, ~key_of(value));
        own.greatest = greatest(own.greatest, key_of(value));
        if (value > -0x1p52 && value < 0x1p52 && double((long long)value) != value) own.has_fractions = 1;
    }
    Extremes& all = job.extremes[stripe.cell];
    raise_to(&all.least, own.least);
    raise_to(&all.greatest, own.greatest);
    raise_to(&all.has_fractions, own.has_fractions);
}

// Counts the values in their cells' hash tables. Consecutive values of one bin are counted together.
CF_KERNEL(count_bins, cf::ReduceJob, cf::REDUCE_THREADS, 1) {
    using namespace cf;
    const Stripe stripe = stripe_of(job);
    const u32 shift = job.shifts[stripe.cell];
    u64 bin = 0;
    u32 count = 0;
    for (u32 run = stripe.first; run < job.runs; run += stripe.step) {
        const double value = job.table[run * job.stride + stripe.cell];
        if (!has_bin(value)) continue;
        const u64 next = key_of(value) >> shift;
        if (count > 0 && next != bin) {
            count_in_slot(job, stripe.cell, bin, count);
            count = 0;
        }
        bin = next;
        ++count;
    }
    if (count > 0) count_in_slot(job, stripe.cell, bin, count);
}

// Moves the occupied slots to the list, in any order, and leaves the hash tables empty.
CF_KERNEL(list_bins, cf::ReduceJob, cf::REDUCE_THREADS, 1) {
    using namespace cf;
    const u64 slots = u64(job.cells) * job.slot_count, threads = u64(gridDim.x) * blockDim.x;
    for (u64 index = u64(blockIdx.x) * blockDim.x + threadIdx.x; index < slots; index += threads) {
        const Bin slot = job.slots[index];
        if (slot.key == 0) continue;
        job.list[atomic_add(&job.outcome->listed, u64(1))] = {slot.key, u32(index / job.slot_count), slot.count};
        job.slots[index] = {0, 0, 0};
    }
}
