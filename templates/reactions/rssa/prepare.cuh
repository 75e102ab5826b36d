// The rejection method's part in a stop: making its bounds hold again, and the search of its tables for faults.
#pragma once
#include "rssa/step.cuh"
#include "ssa/stops.cuh"

namespace cf {

// Events need only the parts of triggers. The laws are bounded once all events are done.
template <class X> CF_COLD bool refresh_state(X x, Range) {
    for (u32 slot = FIRST_FORMULA; slot != FIRST_LAW; ++slot) x[slot] = real(evaluate(slot, {x}, 0));
    return false;
}

template <class X> CF_COLD void refresh_readers(X x, u32 slot) {
    const Dependents dependents = model::DEPENDENTS_OF[slot];
    for (u32 i = 0; i != dependents.formulas; ++i) {
        const u32 reader = model::DEPENDENTS[dependents.first + dependents.terms + i];
        if (reader < FIRST_LAW) x[reader] = real(evaluate(reader, {x}, 0));
    }
}

template <class X> CF_COLD bool find_busiest(X x, double time, u32& channel, double& propensity) {
    double total = 0;
    channel = 0;
    propensity = 0;
    for (const Term& term : model::PRODUCTS) {
        const double law = HAS_LAWS && term.law != ONE ? evaluate(term.law, {x}, time) : 1;
        for (u32 j = term.first_channel; j < term.first_channel + term.channels; ++j) {
            const double constant = model::REACTIONS[j].constant;
            double exact = constant * product_of_counts(term, x) * law;
            // A negative factor has no bound, even while a count is 0.
            if (exact >= 0 && least(constant, law) < 0) exact = least(constant, law);
            if (!(exact <= propensity) || exact < 0) {
                channel = j;
                propensity = exact;
            }
            if (!(exact >= 0)) return false;
            total += exact;
        }
    }
    return total <= PROPENSITY_LIMIT / 2;
}

template <class X> CF_INLINE double scarcest_reactant(u32 channel, X x) {
    double scarcest = infinity();
    for_changes(channel, [&](u32 slot, double delta) CF_LAMBDA {
        if (delta < 0) scarcest = least(scarcest, double(x[slot]));
    });
    return scarcest;
}

template <class X> CF_COLD bool prepare(const Job& job, Run& run, Cursor& cursor, X x) {
    if (!settle_events(job, run, cursor, x)) return false;
    bool is_invalid = false;
    if constexpr (HAS_TIMED_LAWS) {
        choose_window(job, run, cursor, [&](u32 slot) CF_LAMBDA { return enclose_in_time(slot, {x}, cursor.window); });
        team::share(FIRST_BOUND, SLOTS, [&](u32 slot) CF_LAMBDA {
            is_invalid |= !(evaluate(slot, {x}, cursor.time) >= 0);
        });
    }
    if (cursor.status == Status::Start) {
        rebuild(run.bounds, x, cursor.window);
    } else {
        catch_up(run.bounds, x, cursor.window);
        if constexpr (HAS_TIMED_LAWS) {
            const FormulaList timed{nullptr, FIRST_BOUND, SLOTS - FIRST_BOUND};
            bound_formulas(run.bounds, x, cursor.window, timed);
            publish_formulas(run.bounds, x, timed);
        }
    }
    if (!team::any(is_invalid) && total_bound(run.bounds) <= PROPENSITY_LIMIT / 2) return true;
    return team::ask_once([&]() CF_LAMBDA {
        u32 channel = 0;
        double propensity = 0;
        find_busiest(x, cursor.time, channel, propensity);
        return fail(run, cursor, FaultKind::BadPropensity, channel, propensity);
    });
}

}  // namespace cf
