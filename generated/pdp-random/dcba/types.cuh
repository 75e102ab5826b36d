// The rows of a model's tables, which emit/pdp/tables.rs writes.
//
// A place is an object in a region: the environment itself (region 0) or a membrane. One
// environment's state is the count of each place, and then the charge of each region.
#pragma once
#include "common/loops.cuh"
#include "common/math.cuh"

namespace cf {

constexpr u32 NONE = 0xffffffffu;

// A row of a table. The GPU takes it in one load, and knows that no store changes it.
template <class Row> CF_INLINE Row fetch(const Row* at) {
#ifdef __CUDACC_RTC__
    Row row;
    const auto load = [&](auto bits) {
        bits = __ldg(reinterpret_cast<const decltype(bits)*>(at));
        memcpy(&row, &bits, sizeof row);
    };
    if constexpr (sizeof row == 4) load(u32());
    if constexpr (sizeof row == 8) load(u64());
    if constexpr (sizeof row == 16) load(uint4());
    return row;
#else
    return *at;
#endif
}

// Bits of a block's traits. Below them are the charges before and after, and above them its region.
constexpr u32 COMPETES = 16;   // for an object, with a block that can apply in the same step
constexpr u32 CONFLICTS = 32;  // another block takes the same charge to a different one
constexpr u32 VARIES = 64;     // a probability is a formula

// Rules with one left side and one new charge. Its lists end where the next block's start.
struct alignas(16) Block {
    u32 gate;  // the first place that it needs
    u32 needs, rules;
    u32 traits;

    CF_INLINE u32 before() const { return traits & 3; }
    CF_INLINE u32 after() const { return traits >> 2 & 3; }
    CF_INLINE u32 region() const { return traits >> 8; }
};

// Copies of a place, needed or made. A need's weight is 0 if nothing competes for the place, and
// else the least common multiple of all that need it over its own copies. For a wide place, where
// that would not fit, it is the number of the sum that counts blocks with these copies.
// A product's place beyond the state is a place in the inbox of another environment.
template <class Weight, class Copies> struct alignas(4 + sizeof(Weight) + sizeof(Copies)) TermOf {
    u32 place;
    Weight weight;
    Copies copies;
};

// What a word of the state starts with: `count`, or the value of an input.
struct Start {
    u32 word, input;
    u64 count;
};

template <class Term> struct TablesOf {
    const Block* blocks;  // those of every environment, and then each environment's own
    const u32* own_blocks;
    const Term* needs;
    const u32* rules;  // the first product of each
    // The chance of a rule if no earlier one of its block was taken, or minus the chance against
    // if that is less. In a block that varies: its probability, or -1 minus its formula's number.
    const double* chances;
    const Term* products;
    const u32* arrivals;  // the place of each word of an inbox
    const u32* own_starts;
    const Start* starts;  // in the same order
    const u32* wide_sums;  // the first of each wide place
    const u64* wide_copies;
    const u32* wide_weights;  // in LIMBS words each
};

}  // namespace cf
