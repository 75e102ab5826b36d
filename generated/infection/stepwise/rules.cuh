// The shape of the rule tables. Mirrored in emit/membranes/tables.rs.
#pragma once
#include "common/target.cuh"

namespace cf {

constexpr u32 CHARGES = 3;  // neutral, positive, negative
constexpr u32 NONE = 0xffffffffu;

// A kind is an object within a label. Only those that can occur exist. Kind 0 marks an unused entry.
constexpr u32 UNUSED = 0;
constexpr u32 SEVERAL = NONE;  // what a kind becomes if that is not one object or none

// Traits. The first two are shifted left by a charge.
constexpr u32 EVOLVES = 1;
constexpr u32 ENGAGES = 8;   // it starts a rule that takes up the whole membrane
constexpr u32 OFFERED = 64;  // inner membranes may take it in

struct alignas(16) Kind {
    u32 becomes[CHARGES];
    u32 traits;
};

struct KindRules {
    u32 object, offer;
    // Under charge c, evolution rules start at first[2c] and the others at first[2c + 1].
    u32 first[2 * CHARGES + 1];
};

enum Action : u32 { EVOLVE, SEND_IN, SEND_OUT, DISSOLVE, DIVIDE };

struct Rule {
    u32 action;
    u32 kind;         // that it consumes, unless that lies outside
    u32 offer;        // of the object that it consumes, or NONE
    u32 charges[2];   // afterwards, for each daughter
    u32 products[3];  // where each daughter's start, and where they end
};

struct Product {
    u64 count;
    u64 what;  // a kind, or an object if it leaves the membrane
};

struct Label {
    u32 kinds[2];               // first and end, in the order of their objects
    u32 send_ins[CHARGES + 1];  // where the rules of each charge start
};

struct Tables {
    const Kind* kinds;
    const KindRules* kind_rules;
    const Rule* rules;
    const Product* products;
    const Label* labels;
};

// What a kind becomes under all the `charges`, which has a bit for each; SEVERAL if they differ.
CF_INLINE u32 outcome(const Kind& kind, u32 charges) {
    const u32 first = charges & 1 ? kind.becomes[0] : charges & 2 ? kind.becomes[1] : kind.becomes[2];
    const bool differ = (charges & 2 && kind.becomes[1] != first) || (charges & 4 && kind.becomes[2] != first);
    return differ ? SEVERAL : first;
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
