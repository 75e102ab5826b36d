// A stable counting sort of a message list into its bins. Within a bin, messages keep the order in which they were
// output, whatever order the atomics took.
#pragma once
#include "step/readers.cuh"

namespace cf {

struct alignas(16) FourBins {
    u32 bins[4];
};

// A bin with more messages than this is crowded.
constexpr u32 CROWDED = 2 * SCAN_THREADS;
constexpr u32 DIGIT_BITS = 4, DIGITS = 1 << DIGIT_BITS;

// A stable sort of n numbers by the digit that starts at `bit`. Each thread of the block takes a stretch of them.
CF_INLINE void sort_by_digit(const u32* from, u32* into, u32 n, u32 bit) {
    const u32 stretch = (n + threads_in_block() - 1) / threads_in_block();
    const u32 first = thread_in_block() * stretch;
    u32 places[DIGITS] = {}, placed = 0;
#pragma unroll 2
    for (u32 i = first; i < first + stretch; ++i) {
        if (i < n) ++places[(from[i] >> bit) % DIGITS];
    }
#pragma unroll 1
    for (u32& place : places) {
        const Scanned<u32> scanned = block_scan(place);
        place = placed + scanned.before;
        placed += scanned.total;
    }
#pragma unroll 2
    for (u32 i = first; i < first + stretch; ++i) {
        if (i < n) into[places[(from[i] >> bit) % DIGITS]++] = from[i];
    }
    wait_for_block();
}

template <class M> struct Sort {
    using Message = typename M::Message;
    using Reader = typename M::Reader;
    // Bins are summed in groups of four. `starts` has one more entry than there are bins.
    static constexpr u32 GROUPS = M::BINS / 4 + 1;

    static CF_INLINE u32 size(const Job& job) {
        return job.control->fault ? 0 : u32(job.control->message_counts[M::MESSAGE_LIST]);
    }
    static CF_INLINE const Message* messages(const Job& job) { return static_cast<const Message*>(job.input.messages); }
    static CF_INLINE FourBins& four(u32* values, u32 group) { return reinterpret_cast<FourBins*>(values)[group]; }

    static CF_INLINE u32 group_size(const Job& job, u32 group) {
        const FourBins sizes = four(job.input.sizes, group);
        return sizes.bins[0] + sizes.bins[1] + sizes.bins[2] + sizes.bins[3];
    }

    static CF_INLINE void count(const Job& job, BlockRange range) {
        each(range, size(job), [&](u32 i) CF_LAMBDA {
            const Message message = messages(job)[i];
            const u32 bin = Reader::bin_of(message);
            if (bin >= M::BINS) return raise(*job.control, NO_SUCH_EDGE, NONE, M::MESSAGE_LIST, bin);
            job.input.ranks[i] = atomic_add(job.input.sizes + bin, 1u);
        });
    }

    static CF_INLINE void sum(const Job& job, BlockRange range) {
        if (size(job) == 0) return;
        sum_stretch(range, GROUPS, reinterpret_cast<u32*>(job.partials),
                    [&](u32 group) CF_LAMBDA { return group_size(job, group); });
    }

    // Also clears the sizes, for the next sort.
    static CF_INLINE void scan(const Job& job, BlockRange range) {
        if (size(job) == 0) return;
        const auto value = [&](u32 group) CF_LAMBDA { return group_size(job, group); };
        scan_stretch(range, GROUPS, reinterpret_cast<u32*>(job.partials), value, [&](u32 group, u32 start) CF_LAMBDA {
            const FourBins sizes = four(job.input.sizes, group);
            const u32 second = start + sizes.bins[0], third = second + sizes.bins[1];
            four(job.input.starts, group) = {{start, second, third, third + sizes.bins[2]}};
            if (third + sizes.bins[2] + sizes.bins[3] != start) four(job.input.sizes, group) = {};
        });
    }

    static CF_INLINE void place(const Job& job, BlockRange range) {
        each(range, size(job), [&](u32 i) CF_LAMBDA {
            const Message message = messages(job)[i];
            job.input.unsorted[job.input.starts[Reader::bin_of(message)] + job.input.ranks[i]] = i;
        });
    }

    // Copies each message to its final position, restoring the original order within its bin. A message in a small
    // bin counts the earlier ones there. A crowded bin is sorted by one block, in time proportional to its size.
    static CF_INLINE void order(const Job& job, BlockRange range) {
        const MessageList& list = job.input;
        const u32 count = size(job);
        [[maybe_unused]] bool has_met_crowded = false;
        each(range, count, [&](u32 slot) CF_LAMBDA {
            const u32 i = list.unsorted[slot];
            const Message message = messages(job)[i];
            const u32 bin = Reader::bin_of(message), end = list.starts[bin + 1];
            u32 place = list.starts[bin];
            if (end - place > CROWDED) return void(has_met_crowded = true);
            for (u32 other = place; other < end; ++other) place += list.unsorted[other] < i;
            static_cast<Message*>(list.sorted)[place] = message;
            list.order[place] = i;
        });
        // Every crowded bin has a slot that is a multiple of SCAN_THREADS. The block that looks at the first one sorts it.
#ifdef __CUDACC__
        // On the GPU, those are the slots that the block's first thread has just visited.
        if (!__syncthreads_or(has_met_crowded)) return;
#endif
        for (u32 slot = range.block * SCAN_THREADS; slot < count; slot += range.blocks * SCAN_THREADS) {
            const Message message = messages(job)[list.unsorted[slot]];
            const u32 bin = Reader::bin_of(message), first = list.starts[bin], end = list.starts[bin + 1];
            if (end - first > CROWDED && slot - first < SCAN_THREADS) order_crowded(job, first, end, count);
        }
    }

    // A radix sort of a bin's indexes, which are below `count`. It moves them to and fro between `ranks` and `order`,
    // as other blocks still read `unsorted`.
    static CF_INLINE void order_crowded(const Job& job, u32 first, u32 end, u32 count) {
        const MessageList& list = job.input;
        const u32* from = list.unsorted;
        for (u32 bit = 0; bit < 32 && (count - 1) >> bit; bit += DIGIT_BITS) {
            u32* const into = from == list.ranks ? list.order : list.ranks;
            sort_by_digit(from + first, into + first, end - first, bit);
            from = into;
        }
#pragma unroll 1
        for (u32 place = first + thread_in_block(); place < end; place += threads_in_block()) {
            const u32 i = from[place];
            static_cast<Message*>(list.sorted)[place] = messages(job)[i];
            list.order[place] = i;
        }
    }
};

}  // namespace cf
