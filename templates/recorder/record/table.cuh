// Writes the table's rows, or its measures, to `job.out`.
//
// If the table has each run, `out` is [run][reported row][column]. For statistics it is [set][row][word], and holds
// exact sums. A set's first `reported_rows` rows there are over the runs that are still going. If runs may end,
// `reported_rows + 1` more follow. Each of those is over the last values of the runs that have ended after the
// reported row before it, and by its own. The host carries these values into all later rows.
#pragma once
#include "common/bits.cuh"
#include "common/tally.cuh"
#include "record/job.cuh"
#include "record/reductions.cuh"

namespace cf {

constexpr u32 REAL_TALLY_WORDS = 201;  // in a cell of `tally_real`

// The runs and the columns that one thread takes together. Neighbouring GPU threads read neighbouring columns, whereas
// CPU threads do best with separate runs.
#ifdef __CUDACC__
constexpr u32 STRIPE_RUNS = 16, STRIPE_COLUMNS = 1;
#else
constexpr u32 STRIPE_RUNS = 64, STRIPE_COLUMNS = 256;
#endif

// Some runs of one set, and some columns of one row of the table.
struct Stripe {
    u32 set, first_run, row, first_column, end_column;
    u64 runs;  // bit i stands for the run first_run + i

    template <class Body> CF_INLINE void each_run(const Body& body) const {
        for (u64 rest = runs; rest; rest &= rest - 1) body(first_run + lowest_one(rest));
    }

    // The same stripe with only the runs that pass `test`.
    template <class Test> CF_INLINE Stripe where(const Test& test) const {
        u64 kept = 0;
        each_run([&](u32 run) CF_LAMBDA { kept |= u64(test(run)) << (run - first_run); });
        return {set, first_run, row, first_column, end_column, kept};
    }
};

CF_INLINE u32 stripes_per_set(const Job& job) { return (job.runs_per_set + STRIPE_RUNS - 1) / STRIPE_RUNS; }
CF_INLINE u32 stripes_per_row(const Job& job) { return (job.column_count + STRIPE_COLUMNS - 1) / STRIPE_COLUMNS; }

CF_INLINE u64 stripe_count(const Job& job, u32 rows) {
    return u64(job.runs / job.runs_per_set) * stripes_per_set(job) * rows * stripes_per_row(job);
}

// The stripes are ordered by their runs, then by row, and then by column.
CF_INLINE Stripe stripe_at(const Job& job, u32 rows, u64 item) {
    const u32 per_row = stripes_per_row(job), per_set = stripes_per_set(job);
    const u64 places = u64(rows) * per_row, place = item % places;
    const u32 number = u32(item / places), set = number / per_set, first = number % per_set * STRIPE_RUNS;
    const u32 column = u32(place % per_row) * STRIPE_COLUMNS, runs = least(STRIPE_RUNS, job.runs_per_set - first);
    return {set, set * job.runs_per_set + first, u32(place / per_row), column,
            least(column + STRIPE_COLUMNS, job.column_count), ~u64(0) >> (64 - runs)};
}

CF_INLINE u64 value_of(const Column& column, const Moment& now) {
    return column.is_formula ? formulas::column(column.index, now) : now.word(column.index);
}

CF_INLINE u64* sums_of(const Job& job, u32 set, u32 row, const Column& column) {
    const u64 rows = job.may_end ? 2 * u64(job.reported_rows) + 1 : job.reported_rows;
    return job.out + (set * rows + row) * job.row_words + column.first_word;
}

// Adds value(run) for a stripe's runs to the sums of a count. Small counts are summed locally first, which saves atomics.
template <class Value> CF_INLINE void tally_counts(u64* sums, const Stripe& stripe, const Value& value) {
    constexpr u64 SMALL_COUNT = 65536;  // its square fits 32 bits
    u64 sum = 0, squares = 0;
    stripe.each_run([&](u32 run) CF_LAMBDA {
        const u64 count = value(run);
        if (count >= SMALL_COUNT) return tally_count(sums, count);
        sum += count;
        squares += count * count;
    });
    if (sum == 0) return;
    atomic_add(sums, sum);
    atomic_add(sums + 2, squares);
}

// The same for the bits of doubles. A CPU thread sums those locally too, or all cores would contend for the same words.
template <class Value> CF_INLINE void tally_reals(u64* sums, const Stripe& stripe, const Value& value) {
#ifdef __CUDACC__
    stripe.each_run([&](u32 run) CF_LAMBDA { tally_real(sums, from_bits(value(run))); });
#else
    u64 own[REAL_TALLY_WORDS] = {};
    stripe.each_run([&](u32 run) CF_LAMBDA { tally_real(own, from_bits(value(run))); });
    for (u32 word = 0; word < REAL_TALLY_WORDS; ++word) {
        if (own[word]) atomic_add(sums + word, own[word]);
    }
#endif
}

// Reports the values of a stripe's runs at one step, which is this row of the samples. They are added to `summed_row`
// of the sums, or if the table has each run, written to out + run * run_stride.
CF_INLINE void report_stripe(const Job& job, const Stripe& stripe, u32 row, u64 step, u32 summed_row, u64* out, u64 run_stride) {
    for (u32 number = stripe.first_column; number < stripe.end_column; ++number) {
        const Column column = job.columns[number];
        const auto value = [&](u32 run) CF_LAMBDA { return value_of(column, {job, run, row, step}); };
        if (!job.tallies) {
            stripe.each_run([&](u32 run) CF_LAMBDA { out[run * run_stride + number] = value(run); });
        } else if (column.is_real) {
            tally_reals(sums_of(job, stripe.set, summed_row, column), stripe, value);
        } else {
            tally_counts(sums_of(job, stripe.set, summed_row, column), stripe, value);
        }
    }
}

CF_INLINE void report_going(const Job& job, const Stripe& stripe) {
    const u32 row = u32(job.reported[stripe.row]);
    const u64 step = job.steps[row], width = job.column_count;
    const Stripe going = stripe.where([&](u32 run) CF_LAMBDA {
        return !job.may_end || job.endings[run].cause == GOING || job.endings[run].step > step;
    });
    if (going.runs) report_stripe(job, going, row, step, stripe.row, job.out + stripe.row * width, job.reported_rows * width);
}

CF_INLINE u32 reported_before(const Job& job, u64 step) {
    u32 low = 0, high = job.reported_rows;
    while (low < high) {
        const u32 middle = (low + high) / 2;
        if (job.steps[job.reported[middle]] < step) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// The runs that have ended at the same step of this window are reported together.
CF_INLINE void report_ended(const Job& job, const Stripe& stripe) {
    const Ending* endings = job.endings;
    Stripe left = stripe.where([&](u32 run) CF_LAMBDA { return endings[run].cause != GOING && endings[run].window == job.window; });
    while (left.runs) {
        const Ending first = endings[left.first_run + lowest_one(left.runs)];
        const Stripe alike = left.where([&](u32 run) CF_LAMBDA { return endings[run].step == first.step && endings[run].row == first.row; });
        const u32 summed_row = job.reported_rows + reported_before(job, first.step);
        report_stripe(job, alike, first.row, first.step, summed_row, job.finals, job.column_count);
        left.runs -= alike.runs;
    }
}

CF_KERNEL(report, Job, THREADS, 1) {
    const u32 rows = job.reported_rows + job.may_end;
    CF_EACH(stripe_count(job, rows), [&](u64 item) CF_LAMBDA {
        const Stripe stripe = stripe_at(job, rows, item);
        if (stripe.row < job.reported_rows) {
            report_going(job, stripe);
        } else {
            report_ended(job, stripe);
        }
    });
}

// The measures are a table of one row.
CF_KERNEL(measure, Job, THREADS, 1) {
    CF_EACH(stripe_count(job, 1), [&](u64 item) CF_LAMBDA {
        const Stripe stripe = stripe_at(job, 1, item);
        for (u32 column = stripe.first_column; column < stripe.end_column; ++column) {
            const auto value = [&](u32 run) CF_LAMBDA {
                return bits_of(formulas::measure(column, job.reduced + u64(run) * formulas::REDUCTIONS, job.numbers));
            };
            if (job.tallies) {
                tally_reals(job.out + u64(stripe.set) * job.row_words + job.columns[column].first_word, stripe, value);
            } else {
                stripe.each_run([&](u32 run) CF_LAMBDA { job.out[u64(run) * job.column_count + column] = value(run); });
            }
        }
    });
}

}  // namespace cf
