// The types in which model.cu states its reactions.
#pragma once
#include "network/flags.cuh"

namespace cf {

// A run's state is an array of slots. Slot 0 always holds 1, and pads the unused factors and changes in the table.
constexpr u32 ONE = 0;

// A concentration times a size may miss a whole number by rounding alone.
CF_INLINE bool is_fractional(double count) {
    constexpr double ROUNDING = 1e-12;  // relative
    return abs(count - whole(count)) > ROUNDING * abs(count);
}

// A law such as S * I / (S + I) is 0 / 0 once its reactants are gone, and the propensity is then 0. If the reactants
// are present, an undefined rate stays NaN and the run fails.
CF_INLINE double zero_if_undefined(double rate, bool lacks_reactants) {
    return rate != rate && lacks_reactants ? 0 : rate;
}
CF_INLINE Range zero_if_undefined(Range rate, bool lacks_reactants) {
    return rate.lo != rate.lo && lacks_reactants ? Range(0.0) : rate;
}

// A propensity: (constant * first slot + shift) * the other slots.
template <class Real, u32 ORDER> struct alignas(2 * sizeof(Real)) Product {
    Real constant, shift;
    u16 factors[ORDER];
};

// Not constexpr, so that a hand edit which makes a rate constant negative fails to compile.
#ifdef __CUDACC__
__host__ __device__
#endif
void a_rate_constant_is_negative();

// constant times the given slots. The padding factors come first, so that they do not change the rounding.
template <class Term, class... Slots> CF_CONSTEXPR Term product_of(double constant, Slots... slots) {
    if (constant < 0) a_rate_constant_is_negative();
    Term term{};
    term.constant = constant;
    u32 index = sizeof term.factors / sizeof(u16) - sizeof...(slots);
    ((term.factors[index++] = slots), ...);
    return term;
}

// constant * X * (X - 1).
template <class Term> CF_CONSTEXPR Term pairs_of(double constant, u32 slot) {
    Term term = product_of<Term>(constant, slot);
    term.shift = -term.constant;
    term.factors[0] = slot;
    return term;
}

template <class Delta> struct alignas(2 * sizeof(Delta)) Change {
    Delta delta;
    u32 slot;
};

// A set of slots in one word. Slots 64 apart share a bit, which only costs needless updates.
CF_CONSTEXPR u64 slot_bit(u32 slot) { return u64(1) << slot % 64; }

// One direction of one reaction.
template <class Term, class Delta, u32 MAX_CHANGES> struct ChannelOf {
    Term propensity;
    Change<Delta> changes[MAX_CHANGES];
    u64 touched;

    CF_CONSTEXPR ChannelOf() : propensity{}, changes{}, touched(0) {}
    CF_CONSTEXPR ChannelOf(Term term, const Change<Delta> (&given)[MAX_CHANGES])
        : propensity(term), changes{}, touched(0) {
        for (u32 i = 0; i < MAX_CHANGES; ++i) {
            changes[i] = given[i];
            if (given[i].slot != ONE) touched |= slot_bit(given[i].slot);
        }
    }
};

}  // namespace cf
