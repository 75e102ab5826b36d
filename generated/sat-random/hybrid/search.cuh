// A depth-first search of all membranes, a word at a time. A clause is checked as soon as its last variable has a
// value, and a word in which every membrane has failed is not divided further. Mirrored in
// simulate/membranes/hybrid.rs.
#pragma once
#include "hybrid/word.cuh"

namespace cf {

// The last INNER levels are nested loops. The assignments of the OUTER levels are enumerated by a counter, in
// chunks that workers claim.
constexpr u32 MAX_INNER = 10, MAX_CHUNKS_LOG2 = 18;
constexpr u32 INNER = least(LEVELS, MAX_INNER), OUTER = LEVELS - INNER;
constexpr u32 CHUNK_BITS = OUTER - least(OUTER, MAX_CHUNKS_LOG2);
constexpr u32 THREADS = 128, RESIDENT = 4;

// The host divides a search into SLICES equal ranges of membranes. A chunk belongs to the slice in which it
// starts.
constexpr u64 SLICES = 1 << 30;
CF_INLINE u64 first_chunk(u64 slice) { return ((slice << (OUTER - CHUNK_BITS)) + SLICES - 1) / SLICES * PIECES; }

struct Tally {
    u64 solutions;
    u64 best;     // the complement of the first solution's number, or 0
    u64 claimed;  // the chunks that workers have claimed
    u64 before, chunks;  // the chunks before the job's first slice, and the chunks of the whole search
    u64 unfinished;  // how often a worker has ended a launch with work left
};

// What is left of a worker's chunk.
struct Cursor {
    u64 next, end, piece;
};

struct Job {
    Tally* tally;
    Cursor* cursors;
    const u64* clauses;
    u64 words;  // the most words that a worker may check in one launch
    u64 first_only;
    u64 from, to;  // the slices to search
};

// Hides a value from the optimiser, which would otherwise unroll the nested loops and double the code at each
// level.
CF_INLINE u32 opaque(u32 value) {
#ifndef __CUDACC_RTC__
    asm("" : "+r"(value));
#endif
    return value;
}

struct Search {
    Values values;
    u64 solutions, best;
    u32 words, piece;

    // Returns the membranes of the current piece that satisfy the clauses of level 0.
    CF_INLINE Word begin(const Word (&patterns)[PIECES][WORD_VARIABLES]) {
        unroll<0, WORD_VARIABLES>([&](auto variable) CF_LAMBDA {
            values.word[decltype(variable)::value] = patterns[PIECES > 1 ? piece : 0][decltype(variable)::value];
        });
        return model::check(Index<0>{}, values, ~Word{});
    }

    // Gives the variable of LEVEL a value, and drops the membranes that then fail.
    template <u32 LEVEL> CF_INLINE Word step(u32 value, const Word& alive) {
        constexpr u64 bit = u64(1) << (LEVELS - LEVEL);
        values.shared[LEVEL - 1] = 0u - value;
        values.path = value ? values.path | bit : values.path & ~bit;
        return model::check(Index<LEVEL>{}, values, alive);
    }

    template <u32 LEVEL> CF_INLINE void divide(const Word& alive) {
        if constexpr (LEVEL > LEVELS) {
            const u32 found = membranes_in(alive);
            solutions += found;
            if (values.path <= ~best >> WORD_VARIABLES && found != 0) {
                best = greatest(best, ~(values.path << WORD_VARIABLES | first_in(alive, piece)));
            }
        } else {
            words += 2;
#pragma unroll 1
            for (u32 value = 0; value < 2; value = opaque(value + 1)) {
                const Word left = step<LEVEL>(value, alive);
                if (LEVEL == LEVELS || any(left)) divide<LEVEL + 1>(left);
            }
        }
    }

    // Assigns the levels FIRST to LAST from the bits of `outer`. Returns the first level that leaves no membrane,
    // or 0.
    template <u32 FIRST, u32 LAST> CF_INLINE u32 follow(u64 outer, Word& alive) {
        if constexpr (FIRST == LAST) {
            alive = step<FIRST>(outer >> (OUTER - FIRST) & 1, alive);
            return any(alive) ? 0 : FIRST;
        } else if constexpr (FIRST < LAST) {
            const u32 failed = follow<FIRST, (FIRST + LAST) / 2>(outer, alive);
            return failed ? failed : follow<(FIRST + LAST) / 2 + 1, LAST>(outer, alive);
        } else {
            return 0;
        }
    }

    // Searches the subtree of the outer assignment `outer`. Returns the next outer assignment that may have a
    // solution.
    CF_INLINE u64 visit(u64 outer, Word alive) {
        const u32 failed = follow<1, OUTER>(outer, alive);
        words += failed ? failed : OUTER;
        if (failed) return ((outer >> (OUTER - failed)) + 1) << (OUTER - failed);
        divide<OUTER + 1>(alive);
        return outer + 1;
    }
};

CF_KERNEL(search, Job, THREADS, RESIDENT) {
#ifdef __CUDACC__
    Cursor& saved = job.cursors[(blockIdx.x * blockDim.x + threadIdx.x) / GROUP];
#else
    Cursor& saved = job.cursors[block];
#endif
    Tally& tally = *job.tally;
    const bool leads = rank() == 0;
    Cursor cursor = {from_leader(saved.next), from_leader(saved.end), from_leader(saved.piece)};
    Search search = {};
    search.values.clauses = job.clauses;
    Word patterns[PIECES][WORD_VARIABLES];
    for (u32 piece = 0; piece < PIECES; ++piece) {
        unroll<0, WORD_VARIABLES>([&](auto variable) CF_LAMBDA {
            patterns[piece][decltype(variable)::value] = word_variable(decltype(variable)::value, piece);
        });
    }
    // Membranes before the best solution are still searched, so that the first is always the same.
    const auto is_too_late = [&]() CF_LAMBDA {
        if (!job.first_only) return false;
        if (search.best > atomic_load(&tally.best)) atomic_max(&tally.best, search.best);
        return ~from_leader(atomic_load(&tally.best)) >> (WORD_VARIABLES + INNER) < cursor.next;
    };

    bool finished = false;
    while (search.words < job.words) {
        if (cursor.next >= cursor.end) {
            const u64 chunk = first_chunk(job.from) + from_leader(leads ? atomic_add(&tally.claimed, 1) : 0);
            const u64 range = chunk / PIECES;
            cursor = {range << CHUNK_BITS, (range + 1) << CHUNK_BITS, chunk % PIECES};
            finished = chunk >= first_chunk(job.to) || is_too_late();
            if (finished) break;
        }
        search.piece = u32(cursor.piece);
        const Word all = search.begin(patterns);
        do {
            cursor.next = is_too_late() ? cursor.end : search.visit(cursor.next, all);
        } while (++search.words < job.words && cursor.next < cursor.end);
    }
    if (search.solutions != 0) {
        atomic_add(&tally.solutions, search.solutions);
        atomic_max(&tally.best, search.best);
    }
    if (!leads) return;
    saved = finished ? Cursor{} : cursor;
    if (!finished) atomic_add(&tally.unfinished, 1);
    if (&saved == job.cursors) tally.before = first_chunk(job.from), tally.chunks = first_chunk(SLICES);
}

}  // namespace cf
