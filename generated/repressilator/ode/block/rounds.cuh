// Computes sums of products from a table, in rounds. In a round each thread of a run does one update, and a barrier
// follows. The code is short, so it stays in the instruction cache however large the model is.
#pragma once
#include "ode/block/types.cuh"

namespace cf {

// The element of `values` whose index is the low or the high half of `pair`.
template <bool HIGH> CF_INLINE double* element(double* values, u32 pair) {
#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ >= 13
    // A dot product picks the half, scales it and adds it to the address, all in one instruction. NVRTC 12.0
    // lacks that function.
    constexpr u32 SCALES = sizeof(double) << (HIGH ? 8 : 0);
    return static_cast<double*>(__cvta_shared_to_generic(__dp2a_lo(pair, SCALES, u32(__cvta_generic_to_shared(values)))));
#else
    return values + (HIGH ? pair >> 16 : u16(pair));
#endif
}

// Eight 16-bit indices into a run's working values: target, source, a0, b0, a1, b1, a2, b2. Index 0 holds the number 0,
// and a target of 0 means no work.
struct alignas(16) PackedUpdate {
    u32 pairs[4];

    static constexpr u32 INVERTS = 0x8000;       // in the target: the result is inverted
    static constexpr u32 SCALES = 0x8000u << 16;  // in the source: the result is multiplied by a2, and b2 is 0

    static CF_INLINE PackedUpdate at(const char16_t* table, u32 index) {
#ifdef __CUDACC_RTC__
        return reinterpret_cast<const PackedUpdate*>(table)[index];
#else
        PackedUpdate update;
        __builtin_memcpy(&update, table + index * (sizeof update / sizeof *table), sizeof update);
        return update;
#endif
    }
};

// A load and a store without a branch. A branch would keep the GPU from overlapping one round with the next one's set-up.
CF_INLINE double load_or_zero(const double* place, bool loads) {
#ifdef __CUDACC_RTC__
    double value = 0;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.shared.f64 %0, [%1]; }"
                 : "+d"(value)
                 : "r"(u32(__cvta_generic_to_shared(place))), "r"(u32(loads))
                 : "memory");
    return value;
#else
    return loads ? *place : 0;
#endif
}

CF_INLINE void store_if(double* place, double value, bool stores) {
#ifdef __CUDACC_RTC__
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p st.shared.f64 [%1], %0; }"
                 :
                 : "d"(value), "r"(u32(__cvta_generic_to_shared(place))), "r"(u32(stores))
                 : "memory");
#else
    if (stores) *place = value;
#endif
}

// Sets the target to source - a0 b0 - a1 b1 - a2 b2.
struct Update {
    static constexpr u32 PRODUCTS = 3;

    double *target, *source, *a[PRODUCTS], *b[PRODUCTS];
    bool has_work, has_product[PRODUCTS], inverts, scales;

    static CF_INLINE Update unpack(PackedUpdate packed, double* values) {
        Update update{};
        const u32 first = packed.pairs[0], ends = first & ~(PackedUpdate::SCALES | PackedUpdate::INVERTS);
        update.has_work = first != 0;
        update.inverts = first & PackedUpdate::INVERTS;
        update.scales = first & PackedUpdate::SCALES;
        update.target = element<false>(values, ends);
        update.source = element<true>(values, ends);
        unroll<0, PRODUCTS>([&](auto i) CF_LAMBDA {
            const u32 pair = packed.pairs[1 + i.value];
            update.has_product[i.value] = pair != 0;
            update.a[i.value] = element<false>(values, pair);
            update.b[i.value] = element<true>(values, pair);
        });
        return update;
    }

    template <bool MAY_INVERT> CF_INLINE void apply() const {
        double value = load_or_zero(source, has_work), left[PRODUCTS], right[PRODUCTS];
        unroll<0, PRODUCTS>([&](auto i) CF_LAMBDA {
            left[i.value] = load_or_zero(a[i.value], has_product[i.value]);
            right[i.value] = load_or_zero(b[i.value], has_product[i.value]);
        });
        value = fused(-left[1], right[1], fused(-left[0], right[0], value));
        value = scales ? value * left[2] : fused(-left[2], right[2], value);
        store_if(target, MAY_INVERT && inverts ? invert(value) : value, has_work);
    }
};

// An update is unpacked one round ahead, and fetched this many rounds before that.
constexpr u32 ROUNDS_AHEAD = 4;

// Round r consists of the updates from rounds[r] to rounds[r + 1]: one for each worker that has work, and last an empty
// one for all others. The last ROUNDS_AHEAD + 1 rounds are only fetched. A barrier also comes before the first round.
template <bool MAY_INVERT, u32 BOUNDS>
CF_INLINE void run_rounds(const u32 (&rounds)[BOUNDS], const char16_t* updates, u32 worker, double* values) {
    constexpr u32 ROUNDS = BOUNDS - 2 - ROUNDS_AHEAD, IN_LOOP = ROUNDS / ROUNDS_AHEAD * ROUNDS_AHEAD;
    const auto fetch = [&](u32 round) CF_LAMBDA {
        return PackedUpdate::at(updates, least(rounds[round] + worker, rounds[round + 1] - 1));
    };
    const PackedUpdate first = fetch(0);
    PackedUpdate ahead[ROUNDS_AHEAD];
    unroll<0, ROUNDS_AHEAD>([&](auto i) CF_LAMBDA { ahead[i.value] = fetch(1 + i.value); });
    Update update = Update::unpack(first, values);
    __syncthreads();
    const auto take = [&](u32 round, PackedUpdate& packed) CF_LAMBDA {
        const Update next = Update::unpack(packed, values);
        packed = fetch(round + 1 + ROUNDS_AHEAD);
        update.apply<MAY_INVERT>();
        __syncthreads();
        update = next;
    };
    CF_ROLLED for (u32 round = 0; round != IN_LOOP; round += ROUNDS_AHEAD) {
        unroll<0, ROUNDS_AHEAD>([&](auto i) CF_LAMBDA { take(round + i.value, ahead[i.value]); });
    }
    unroll<0, ROUNDS - IN_LOOP>([&](auto i) CF_LAMBDA { take(IN_LOOP + i.value, ahead[i.value]); });
}

}  // namespace cf
