// The measures of the runs in a CPU thread's lanes. A firing only notes its time, and all lanes then take it in together,
// with the same bits as `measure_until` and `measure_change` give. That spares each firing some branches that no CPU can
// predict. It serves only flat formulas, and no condition that ends the run.
#pragma once
#include "ssa/measuring.cuh"

namespace cf {

template <u32 LANES, bool IS_USED> struct LaneTotals {
    static CF_INLINE State<LANES> for_firing(State<LANES> x) { return x; }
    CF_INLINE void note_firing(const Job&, u32, Cursor&, State<LANES>) {}
    CF_INLINE void take_firing(u32, State<LANES>) {}
    CF_INLINE void load(u32, const Cursor&) {}
    CF_INLINE void store(u32, Cursor&, State<LANES>) {}
};

#ifdef CF_MEASURES

constexpr bool CAN_MEASURE_IN_LANES = measures::FORMULAS > 0 && measures::CURVES == 0 && measures::STOP == UNUSED;

// A state whose firings are measured later.
template <u32 LANES> struct UnmeasuredState : State<LANES> {};
template <u32 LANES> CF_INLINE bool measure_until(const Job&, Cursor&, UnmeasuredState<LANES>, double) { return true; }
template <u32 LANES> CF_INLINE bool measure_change(Cursor&, UnmeasuredState<LANES>, double) { return true; }

template <u32 LANES> struct LaneTotals<LANES, true> {
    double totals[measures::TOTALS][LANES], measured_time[LANES], fired_at[LANES];

    static CF_INLINE UnmeasuredState<LANES> for_firing(State<LANES> x) { return {x}; }

    // Comes before the firing changes `x`.
    CF_INLINE void note_firing(const Job& job, u32 l, Cursor& cursor, State<LANES> x) {
        if (__builtin_expect(cursor.time > cursor.totals[measures::BEGINS_AT], false)) begin(job, l, cursor, x);
        fired_at[l] = cursor.time;
    }

    // Taking a firing in twice changes nothing.
    CF_INLINE void take_firing(u32 l, State<LANES> x) {
        const double time = fired_at[l], duration = time - measured_time[l];
        measures::for_tracks<0, measures::FORMULAS>([&](auto which, const Track& track) CF_LAMBDA {
            const double value = measures::level(which.value, CountsPath<LANES>{x}, time, nullptr);
            if (track.auc != UNUSED) {
                const double area = totals[track.auc][l], more = fused(totals[track.level][l], duration, area);
                totals[track.auc][l] = duration > 0 ? more : area;
                totals[track.level][l] = value;
            }
            Column own{totals, l};
            measures::note_level(own, track, value, time);
        });
        measured_time[l] = duration > 0 ? time : measured_time[l];
    }

    CF_INLINE void load(u32 l, const Cursor& cursor) {
        for (u32 i = 0; i != measures::TOTALS; ++i) totals[i][l] = cursor.totals[i];
        measured_time[l] = fired_at[l] = cursor.measured_time;
    }

    // Brings the cursor's totals up to date.
    CF_INLINE void store(u32 l, Cursor& cursor, State<LANES> x) {
        take_firing(l, x);
        for (u32 i = 0; i != measures::TOTALS; ++i) cursor.totals[i] = totals[i][l];
        cursor.measured_time = measured_time[l];
    }

  private:
    struct Column {
        double (*totals)[LANES];
        u32 lane;
        CF_INLINE double& operator[](u32 place) const { return totals[place][lane]; }
    };

    CF_COLD void begin(const Job& job, u32 l, Cursor& cursor, State<LANES> x) {
        store(l, cursor, x);
        measure_until(job, cursor, x, cursor.time);
        load(l, cursor);
    }
};

#else

constexpr bool CAN_MEASURE_IN_LANES = false;

#endif

}  // namespace cf
