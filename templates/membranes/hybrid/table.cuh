// Clauses from a file, for a formula too long to compile. It starts with the place at which each
// level's clauses start, and at which the last ends. A clause is three numbers: the bits of the path
// that satisfy it when set, those that do when clear, and the same two for the word variables, 32 bits each.
#pragma once
#include "hybrid/word.cuh"

namespace cf::model {

CF_COLD inline Word sieve(const u64* clause, const u64* end, const Values& v, Word alive) {
    for (; clause < end; clause += 3) {
        if ((v.path & clause[0]) | (~v.path & clause[1])) continue;
        Word holds = {};
        unroll<0, WORD_VARIABLES>([&](auto index) CF_LAMBDA {
            constexpr u32 variable = decltype(index)::value;
            if (clause[2] >> variable & 1) holds |= v.word[variable];
            if (clause[2] >> (32 + variable) & 1) holds |= ~v.word[variable];
        });
        alive &= holds;
    }
    return alive;
}

template <u32 LEVEL> CF_INLINE Word check(Index<LEVEL>, const Values& v, const Word& alive) {
    return sieve(v.clauses + v.clauses[LEVEL], v.clauses + v.clauses[LEVEL + 1], v, alive);
}

}  // namespace cf::model
