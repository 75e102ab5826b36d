// Computes sums of products from a table, in rounds. In a round each thread of a run does one update, and a barrier
// follows. The code is short, so it stays in the instruction cache however large the model is.
#pragma once
#include "ode/block/types.cuh"

namespace cf {

// The element of `values` whose index is the low or the high half of `pair`.
template <bool HIGH> CF_INLINE double& element(double* values, u32 pair) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 610
    // A dot product picks the half, scales it and adds it to the address, all in one instruction.
    constexpr u32 SCALES = sizeof(double) << (HIGH ? 8 : 0);
    return *static_cast<double*>(__cvta_shared_to_generic(__dp2a_lo(pair, SCALES, u32(__cvta_generic_to_shared(values)))));
#else
    return values[HIGH ? pair >> 16 : u16(pair)];
#endif
}

// Eight 16-bit indices into a run's working values: target, source, a0, b0, a1, b1, a2, b2. The update sets the target
// to source - a0 b0 - a1 b1 - a2 b2, where index 0 holds the number 0.
struct alignas(16) Update {
    u32 pairs[4];

    static constexpr u32 SCALES = 0x8000;         // in the target: the result is multiplied by a2, and b2 is 0
    static constexpr u32 INVERTS = 0x8000 << 16;  // in the source: the result is inverted

    static CF_INLINE Update at(const char16_t* indices) {
#ifdef __CUDACC_RTC__
        return *reinterpret_cast<const Update*>(indices);
#else
        Update update;
        __builtin_memcpy(&update, indices, sizeof update);
        return update;
#endif
    }

    template <bool MAY_INVERT> CF_INLINE void apply(double* values) const {
        const u32 ends = pairs[0] & ~(SCALES | INVERTS);
        const double a0 = element<false>(values, pairs[1]), b0 = element<true>(values, pairs[1]);
        const double source = element<true>(values, ends);
        const double a1 = element<false>(values, pairs[2]), b1 = element<true>(values, pairs[2]);
        const double a2 = element<false>(values, pairs[3]), b2 = element<true>(values, pairs[3]);
        double value = fused(-a1, b1, fused(-a0, b0, source));
        value = pairs[0] & SCALES ? value * a2 : fused(-a2, b2, value);
        if (MAY_INVERT && pairs[0] & INVERTS) value = invert(value);
        element<false>(values, ends) = value;
    }
};

// Rounds are taken in groups of this size, and their updates are fetched one group ahead.
constexpr u32 ROUNDS_AHEAD = 4;

// Round r consists of the updates from rounds[r] to rounds[r + 1], one for each worker. The last group of rounds is
// empty. A barrier also comes before the first round.
template <bool MAY_INVERT, u32 BOUNDS>
CF_INLINE void run_rounds(const u32 (&rounds)[BOUNDS], const char16_t* updates, u32 worker, double* values) {
    const auto fetch = [&](u32 round) CF_LAMBDA {
        const u32 index = rounds[round] + worker;
        return index < rounds[round + 1] ? Update::at(updates + u64(index) * (sizeof(Update) / sizeof *updates)) : Update{};
    };
    Update next[ROUNDS_AHEAD];
    unroll<0, ROUNDS_AHEAD>([&](auto i) CF_LAMBDA { next[i.value] = fetch(i.value); });
    __syncthreads();
    CF_ROLLED for (u32 round = ROUNDS_AHEAD; round < BOUNDS - 1; round += ROUNDS_AHEAD) {
        Update current[ROUNDS_AHEAD];
        unroll<0, ROUNDS_AHEAD>([&](auto i) CF_LAMBDA { current[i.value] = next[i.value]; });
        unroll<0, ROUNDS_AHEAD>([&](auto i) CF_LAMBDA { next[i.value] = fetch(round + i.value); });
        unroll<0, ROUNDS_AHEAD>([&](auto i) CF_LAMBDA {
            if (current[i.value].pairs[0] != 0) current[i.value].template apply<MAY_INVERT>(values);
            __syncthreads();
        });
    }
}

}  // namespace cf
