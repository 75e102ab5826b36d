// The measures of the turns in which a warp's lanes fire. Each lane notes the flat formulas after its own turn, and the warp
// then takes in all turns together, with the same bits as `measure_until` and `measure_change` give one by one.
#pragma once
#include "common/bits.cuh"
#include "common/warp.cuh"
#include "ssa/measuring.cuh"

namespace cf {

// A formula's value between two firings, and for how long it has that value.
struct alignas(16) Rectangle {
    double height, width;
};

// What one lane notes of its turn, if the warp takes in its turns TOGETHER.
template <bool TOGETHER> struct TurnLevels {
    template <class X> CF_INLINE void note(bool, X, double) {}
    CF_INLINE bool ends_run() const { return false; }
    CF_INLINE void add_to(Cursor&, bool, double, Rectangle*) const {}
};

#ifdef CF_MEASURES

constexpr bool CAN_MEASURE_TURNS_TOGETHER = measures::FORMULAS > 0 && measures::CURVES == 0;

// The turns among which the measures begin are taken in one by one.
CF_INLINE bool passes_start_of_measures(const Cursor& cursor, double time) { return time > cursor.totals[measures::BEGINS_AT]; }

template <> struct TurnLevels<true> {
    double values[measures::FORMULAS + 1] = {};

    template <class X> CF_INLINE void note(bool is_seen, X x, double time) {
        // Formulas of so few slots cost less than asking whether they are needed.
        constexpr u32 FEW_SLOTS = 4;
        if (sizeof measures::SLOTS_READ > FEW_SLOTS * sizeof(u32) && !is_seen) return;
        measures::for_tracks<0, measures::FORMULAS>([&](auto which, const Track&) CF_LAMBDA {
            values[which.value] = measures::level(which.value, CountsPath<1>{x}, time, nullptr);
        });
    }

    CF_INLINE bool ends_run() const { return values[least(u32(measures::STOP), u32(measures::FORMULAS))] != 0; }

    // Takes in the turns of the lanes with `has_noted`, each at its `time`. `rectangles` has room for each lane.
    CF_INLINE void add_to(Cursor& cursor, bool has_noted, double time, Rectangle* rectangles) const {
        const u32 noted = team::ballot(has_noted), earlier = noted & ((1u << threadIdx.x) - 1);
        if (noted == 0) return;
        const u32 count = count_ones(noted), last = bit_length(noted) - 1, previous = bit_length(earlier | 1) - 1;
        const double previous_time = team::from(previous, time);
        const double width = time - (earlier != 0 ? greatest(cursor.measured_time, previous_time) : cursor.measured_time);
        // The other lanes put empty rectangles behind those that count.
        const u32 place = has_noted ? count_ones(earlier) : count + threadIdx.x - count_ones(earlier);
        measures::Totals& totals = cursor.totals;
        measures::for_tracks<0, measures::FORMULAS>([&](auto which, const Track& track) CF_LAMBDA {
            const double value = values[which.value];
            if (track.auc != UNUSED) {
                const double previous_value = team::from(previous, value);
                const double height = earlier != 0 ? previous_value : totals[track.level];
                rectangles[place] = has_noted && width > 0 ? Rectangle{height, width} : Rectangle{0, 0};
                add_areas(totals[track.auc], rectangles, count);
                totals[track.level] = team::from(last, value);
            }
            // Few turns bring a new extreme or a first passage.
            for (u32 news = team::ballot(has_noted && is_news(totals, track, value)); news != 0; news &= news - 1) {
                measures::note_level(totals, track, team::from(lowest_one(news), value), team::from(lowest_one(news), time));
            }
        });
        const double last_time = team::from(last, time);
        cursor.measured_time = greatest(cursor.measured_time, last_time);
        if (measures::STOP != UNUSED && team::any(ends_run())) totals[measures::ENDED_AT] = last_time, heed_end(cursor);
    }

  private:
    // Every lane adds up the first `count` rectangles, in the order in which a single thread would.
    static CF_INLINE void add_areas(double& area, const Rectangle* rectangles, u32 count) {
        __syncwarp();
        for (u32 first = 0; first < count; first += 8) {
            unroll<0, 8>([&](auto i) CF_LAMBDA {
                const Rectangle one = rectangles[first + i.value];
                area = fused(one.height, one.width, area);
            });
        }
        __syncwarp();
    }

    // Whether `note_level` may change the totals.
    static CF_INLINE bool is_news(const measures::Totals& totals, const Track& track, double value) {
        return (track.max != UNUSED && !(value <= totals[track.max])) || (track.min != UNUSED && !(value >= totals[track.min])) ||
               (track.first != UNUSED && value != 0 && !(totals[track.first] >= 0));
    }
};

#else

constexpr bool CAN_MEASURE_TURNS_TOGETHER = false;
CF_INLINE bool passes_start_of_measures(const Cursor&, double) { return false; }

#endif

}  // namespace cf
