// Writes the table's rows, or its measures, to `job.out`.
//
// If the table has each run, `out` is [run][reported row][column]. For statistics it is [set][row][word], and holds
// exact sums. A set's first `reported_rows` rows there are over the runs that are still going. If runs may end,
// `reported_rows + 1` more follow. Each of those is over the last values of the runs that have ended after the
// reported row before it, and by its own. The host carries these values into all later rows.
#pragma once
#include "common/tally.cuh"
#include "record/job.cuh"
#include "record/reductions.cuh"

namespace cf {

// The runs that one thread takes together.
constexpr u32 STRIPE = 16;

// Some runs of one set, in one cell of the table.
struct Stripe {
    u32 set, first_run, end_run, row, column;
};

CF_INLINE u32 stripes_per_set(const Job& job) { return (job.runs_per_set + STRIPE - 1) / STRIPE; }

CF_INLINE u64 stripe_count(const Job& job, u32 rows) {
    return u64(job.runs / job.runs_per_set) * stripes_per_set(job) * rows * job.column_count;
}

// The stripes are ordered so that threads which work at the same time seldom add to the same sums.
CF_INLINE Stripe stripe_at(const Job& job, u32 rows, u64 item) {
    const u64 cells = u64(rows) * job.column_count, per_set = stripes_per_set(job), within = item % (cells * per_set);
#ifdef __CUDACC__
    const u64 cell = within % cells, stripe = within / cells;
#else
    const u64 cell = within / per_set, stripe = within % per_set;
#endif
    const u32 set = u32(item / (cells * per_set)), first = u32(stripe) * STRIPE, start = set * job.runs_per_set;
    return {set, start + first, start + least(first + STRIPE, job.runs_per_set), u32(cell / job.column_count),
            u32(cell % job.column_count)};
}

CF_INLINE u64 value_of(const Column& column, const Moment& now) {
    return column.is_formula ? formulas::column(column.index, now) : now.word(column.index);
}

CF_INLINE u64* sums_of(const Job& job, u32 set, u32 row, const Column& column) {
    const u64 rows = job.may_end ? 2 * u64(job.reported_rows) + 1 : job.reported_rows;
    return job.out + (set * rows + row) * job.row_words + column.first_word;
}

CF_INLINE void tally(u64* sums, const Column& column, u64 value) {
    if (column.is_real) {
        tally_real(sums, from_bits(value));
    } else {
        tally_count(sums, value);
    }
}

// Small counts are summed locally first, which saves atomics.
CF_INLINE void report_going(const Job& job, const Stripe& stripe) {
    constexpr u64 SMALL_COUNT = 65536;  // its square fits 32 bits
    const Column column = job.columns[stripe.column];
    const u32 row = u32(job.reported[stripe.row]);
    const u64 step = job.steps[row];
    u64 sum = 0, squares = 0;
    for (u32 run = stripe.first_run; run < stripe.end_run; ++run) {
        if (job.may_end && job.endings[run].cause != GOING && job.endings[run].step <= step) continue;
        const u64 value = value_of(column, {job, run, row, step});
        if (!job.tallies) {
            job.out[(u64(run) * job.reported_rows + stripe.row) * job.column_count + stripe.column] = value;
        } else if (!column.is_real && value < SMALL_COUNT) {
            sum += value;
            squares += value * value;
        } else {
            tally(sums_of(job, stripe.set, stripe.row, column), column, value);
        }
    }
    if (sum == 0) return;
    u64* const sums = sums_of(job, stripe.set, stripe.row, column);
    atomic_add(sums, sum);
    atomic_add(sums + 2, squares);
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

CF_INLINE void report_ended(const Job& job, const Stripe& stripe) {
    const Column column = job.columns[stripe.column];
    for (u32 run = stripe.first_run; run < stripe.end_run; ++run) {
        const Ending ending = job.endings[run];
        if (ending.cause == GOING || ending.window != job.window) continue;
        const u64 value = value_of(column, {job, run, ending.row, ending.step});
        if (job.tallies) {
            tally(sums_of(job, stripe.set, job.reported_rows + reported_before(job, ending.step), column), column, value);
        } else {
            job.finals[u64(run) * job.column_count + stripe.column] = value;
        }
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
        for (u32 run = stripe.first_run; run < stripe.end_run; ++run) {
            const double value = formulas::measure(stripe.column, job.reduced + u64(run) * formulas::REDUCTIONS, job.numbers);
            if (job.tallies) {
                tally_real(job.out + u64(stripe.set) * job.row_words + job.columns[stripe.column].first_word, value);
            } else {
                job.out[u64(run) * job.column_count + stripe.column] = bits_of(value);
            }
        }
    });
}

}  // namespace cf
