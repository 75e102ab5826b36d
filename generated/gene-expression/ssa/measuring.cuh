// What the stochastic methods call in a program with measures or a condition that ends the run; see measures/. In other
// programs these functions do nothing. All layouts call them at the same times, and so give the same bits.
#pragma once
#include "ssa/run.cuh"

namespace cf {

#ifdef CF_MEASURES

// The `Path` of measures/follow.cuh between two firings.
template <u32 STRIDE> struct CountsPath {
    State<STRIDE> x;
    CF_INLINE double operator[](u32 slot) const { return x[slot]; }
    CF_INLINE CountsPath at(double, double) const { return *this; }
};

CF_INLINE bool has_ended(const Cursor& cursor) { return measures::has_ended(cursor.totals); }

// Makes a run that has ended leave its fast loop before another firing. Returns whether the run goes on.
CF_INLINE bool heed_end(Cursor& cursor) {
    if (has_ended(cursor)) cursor.stop = 0;
    return !has_ended(cursor);
}

// The time at which a row shows the run. The rows after its end show it as it ended.
CF_INLINE double time_of_row(const Job& job, const Cursor& cursor, u32 row) {
    return least(job.times[row], cursor.totals[measures::ENDED_AT]);
}

// Takes in the time up to `until`, for which the state has been `x`. Returns false if the run has ended by then.
template <u32 STRIDE> CF_INLINE bool measure_until(const Job& job, Cursor& cursor, State<STRIDE> x, double until) {
    const bool advances = measures::FORMULAS > 0 && until > cursor.measured_time;
    // This is what `follow` comes to at most firings, in a form for which a GPU needs only one branch.
    if (measures::CURVES == 0 && !(until > cursor.totals[measures::BEGINS_AT])) {
        if (advances) measures::add_flat_areas(cursor.totals, until - cursor.measured_time);
        cursor.measured_time = advances ? until : cursor.measured_time;
        return true;
    }
    if (!advances) return true;
    measures::follow(job, cursor.totals, CountsPath<STRIDE>{x}, cursor.measured_time, until);
    cursor.measured_time = until;
    return measures::CURVES == 0 || heed_end(cursor);
}

// Takes in the state after a firing or a leap. Returns false if the run ends there.
template <u32 STRIDE> CF_INLINE bool measure_change(Cursor& cursor, State<STRIDE> x, double time) {
    measures::observe(cursor.totals, CountsPath<STRIDE>{x}, time, time);
    return heed_end(cursor);
}

// A state in registers stays there, as only this copy of it is given an address.
struct StateCopy {
    real slots[SLOTS];
    CF_INLINE explicit StateCopy(const real (&x)[SLOTS]) {
        unroll<0, SLOTS>([&](auto slot) CF_LAMBDA { slots[decltype(slot)::value] = x[decltype(slot)::value]; });
    }
};
CF_INLINE bool measure_until(const Job& job, Cursor& cursor, const real (&x)[SLOTS], double until) {
    StateCopy copy(x);
    return measure_until(job, cursor, State<1>{copy.slots}, until);
}
CF_INLINE bool measure_change(Cursor& cursor, const real (&x)[SLOTS], double time) {
    StateCopy copy(x);
    return measure_change(cursor, State<1>{copy.slots}, time);
}

// Takes in the time up to a stop: to the next firing if a row or an interrupt comes first, as the state is known until then.
// Returns false if the run has ended. A stop for a check of the work comes when a layout chooses, and so counts for nothing.
template <class X> CF_INLINE bool measure_arrival(const Job& job, const Run& run, Cursor& cursor, X x) {
    if (has_ended(cursor)) return false;
    if (cursor.status != Status::ReachedStop) return measure_until(job, cursor, x, cursor.time);
    if (cursor.next < least(job.times[run.row], run.interrupt_time)) return true;
    return measure_until(job, cursor, x, least(least(cursor.next, run.interrupt_time), end_time(job)));
}

// Takes in the state with which a run starts, or goes on after events.
template <u32 STRIDE> CF_INLINE void measure_departure(const Job& job, Cursor& cursor, State<STRIDE> x) {
    if (cursor.status == Status::Start) {
        measures::start(job, cursor.totals);
        cursor.measured_time = cursor.time;
    }
    measures::depart(cursor.totals, CountsPath<STRIDE>{x}, cursor.time, cursor.time);
}

template <u32 STRIDE> CF_INLINE void write_measures(const Job& job, const Run& run, const Cursor& cursor, State<STRIDE> x) {
    team::once([&]() CF_LAMBDA {
        measures::write(job, record_of(job, run), run.id, cursor.totals, CountsPath<STRIDE>{x}, time_of_row(job, cursor, 0));
    });
}

#else

CF_INLINE bool has_ended(const Cursor&) { return false; }
CF_INLINE bool heed_end(Cursor&) { return true; }
CF_INLINE double time_of_row(const Job& job, const Cursor&, u32 row) { return job.times[row]; }
template <class X> CF_INLINE bool measure_until(const Job&, Cursor&, const X&, double) { return true; }
template <class X> CF_INLINE bool measure_change(Cursor&, const X&, double) { return true; }
template <class X> CF_INLINE void measure_departure(const Job&, Cursor&, X) {}

#endif

}  // namespace cf
