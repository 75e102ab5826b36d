// Rules that apply to every copy of their object, and also change the membrane's charge or send objects out. They
// are listed with the evolution rules. Only a system that has such rules includes this file.
#pragma once
#include "stepwise/mailbox.cuh"

namespace cf {

CF_INLINE void forget_new_charges(Tile& tile) {
    on_leader([&]() CF_LAMBDA {
        for (Lanes& lanes : tile.recharged) lanes = {};
    });
}

// Notes that the membranes `lanes` have applied a rule which gives them this charge. A single thread may call it.
CF_INLINE void note_new_charge(Tile& tile, u32 charge, const Lanes& lanes) {
    const Lanes changing = lanes - tile.charged[charge];
    each_word([&](u32 w) CF_LAMBDA {
        if (changing.words[w]) atomic_or(&tile.recharged[charge].words[w], changing.words[w]);
    });
}

// Sends out the products of a rule that each of the membranes `lanes` applies `times` times.
CF_COLD inline void send_products(const Job& job, const Tile& tile, const Rule& rule, u64 times, const Lanes& lanes) {
    const Tables t = tables(job);
    const u32 outer = outer_after(job, tile.site);
    for (u32 p = rule.products[0]; p < rule.products[1]; ++p) {
        const u32 object = u32(t.products[p].what);
        const u64 count = t.products[p].count;
        if (high_product(count, times)) report_overflow(job, kind_of(t, job.sites[outer].label, object));
        send(job, outer, object, count * times, size(lanes));
    }
}

// Calls body(lanes, charge) for the membranes that take each noted charge. A membrane with a blocking rule takes
// that rule's charge instead. One for which two charges are noted picks evenly between them.
template <class Body> CF_INLINE void each_new_charge(const Job& job, const Tile& tile, const Body& body) {
    Lanes decided = {};
    if (tile.rule != NONE) decided = tile.engaged;
    for (u32 charge = 0; charge < CHARGES; ++charge) {
        Lanes lanes = tile.recharged[charge] - decided, torn = {};
        for (u32 other = charge + 1; other < CHARGES; ++other) torn = torn | (lanes & tile.recharged[other]);
        if (any(torn)) {
            const RandomStream random(job, tile);
            each_lane(torn, [&](u32 lane) CF_LAMBDA {
                if (random.draw(NEW_CHARGE, lane, 0).first >> 63) lanes.flip(lane);
            });
        }
        decided = decided | lanes;
        if (any(lanes)) body(lanes, charge);
    }
}

}  // namespace cf
