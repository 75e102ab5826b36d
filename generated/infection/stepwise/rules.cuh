// The rows of the rule tables. Mirrored in emit/membranes/tables.rs.
#pragma once
#include "common/target.cuh"

namespace cf {

constexpr u32 NEUTRAL = 0, POSITIVE = 1, NEGATIVE = 2, CHARGES = 3;
constexpr u32 NONE = 0xffffffffu;

// A kind is a pair of a membrane label and an object. Only the pairs that can occur are numbered. Kind 0 marks an
// unused entry.
constexpr u32 UNUSED = 0;
constexpr u32 SEVERAL = NONE;  // in `Kind::becomes`: the evolution is no simple renaming or erasure

// The flags of a kind. The first two are shifted left by the membrane's charge. A membrane takes part in at most one
// blocking rule in a step. The other rules apply to every copy, and are called evolution rules here.
constexpr u32 EVOLVES = 1;  // the object has an evolution rule
constexpr u32 BLOCKING = 8;   // the object has a blocking rule
constexpr u32 OFFERED = 64;  // an inner membrane may take the object by a send-in rule

struct alignas(16) Kind {
    u32 becomes[CHARGES];  // the kind that it evolves into: itself, UNUSED for nothing, another kind, or SEVERAL
    u32 flags;
};

struct KindRules {
    u32 object, offer;  // `offer` is the object's index among those that send-in rules take, or NONE
    // Under charge c, the evolution rules start at first[2c], and the blocking rules at first[2c + 1].
    u32 first[2 * CHARGES + 1];
};

enum Action : u32 { EVOLVE, SEND_IN, SEND_OUT, DISSOLVE, DIVIDE };

struct Rule {
    u32 action;
    u32 kind;         // the kind that it consumes; UNUSED for a send-in rule
    u32 offer;        // the offer of the object that it consumes, or NONE
    u32 charges[2];   // the new charge of the membrane, or of each daughter
    u32 products[3];  // where the products of each daughter start, and where the last end
};

struct Product {
    u64 count;
    u64 what;  // a kind, or an object if it leaves the membrane
};

struct Label {
    u32 kinds[2];               // the range of its kinds, which are sorted by object
    u32 send_ins[CHARGES + 1];  // where its send-in rules start, by charge
};

struct Tables {
    const Kind* kinds;
    const KindRules* kind_rules;
    const Rule* rules;
    const Product* products;
    const Label* labels;
};

// What a kind evolves into under every charge in the bit set `charges`, or SEVERAL if that depends on the charge.
CF_INLINE u32 outcome(const Kind& kind, u32 charges) {
    const u32 first = charges & 1 ? kind.becomes[0] : charges & 2 ? kind.becomes[1] : kind.becomes[2];
    const bool differ = (charges & 2 && kind.becomes[1] != first) || (charges & 4 && kind.becomes[2] != first);
    return differ ? SEVERAL : first;
}

// Whether a kind is only renamed, erased or left as it is, under each charge in the bit set `charges`.
CF_INLINE bool is_only_renamed(const Kind& kind, u32 charges) {
    return !(charges & 1 && kind.becomes[0] == SEVERAL) && !(charges & 2 && kind.becomes[1] == SEVERAL) &&
           !(charges & 4 && kind.becomes[2] == SEVERAL);
}

CF_INLINE u32 kind_of(const Tables& tables, u32 label, u32 object) {
    u32 low = tables.labels[label].kinds[0], high = tables.labels[label].kinds[1];
    while (high - low > 1) {
        const u32 middle = low + (high - low) / 2;
        (tables.kind_rules[middle].object <= object ? low : high) = middle;
    }
    return low;
}

}  // namespace cf
