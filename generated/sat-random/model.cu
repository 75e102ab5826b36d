// A formula in conjunctive normal form, checked in all its membranes at once. Written by Cytoforge.
// After an edit, `cytoforge run` on this folder compiles and runs it as it stands.
//
// Method: hybrid. One bit is one membrane, and so one assignment.
#include "common/target.cuh"

namespace cf::model {
// The variables in the order of the search, which closes clauses as early as it can.
enum : u32 {
    x18, x9, x20, x2, x6, x10, x3, x1, x8, x12,
    x16, x4, x11, x5, x7, x19, x15, x14, x13, x17,
    VARIABLES
};
}  // namespace cf::model

#include "hybrid/word.cuh"

namespace cf::model {
// Each drops the membranes that fail a clause whose last variable has just been given its value.

CF_INLINE Word check(Index<0>, const Values& v, const Word& alive) {  // x18, x9, x20, x2, x6, x10, x3, x1, x8, x12
    return alive &
           (no<x9>(v) | is<x20>(v) | no<x12>(v)) &  // clause 1
           (no<x18>(v) | no<x9>(v) | no<x6>(v)) &  // clause 2
           (no<x6>(v) | is<x8>(v) | no<x12>(v)) &  // clause 6
           (no<x20>(v) | no<x2>(v) | is<x8>(v)) &  // clause 16
           (no<x20>(v) | is<x10>(v) | no<x1>(v)) &  // clause 18
           (is<x9>(v) | no<x3>(v) | no<x12>(v)) &  // clause 20
           (is<x2>(v) | no<x1>(v) | no<x8>(v)) &  // clause 23
           (is<x18>(v) | is<x9>(v) | is<x8>(v)) &  // clause 28
           (is<x2>(v) | is<x3>(v) | is<x8>(v)) &  // clause 33
           (no<x9>(v) | is<x20>(v) | is<x2>(v)) &  // clause 34
           (no<x20>(v) | no<x10>(v) | no<x3>(v)) &  // clause 40
           (is<x20>(v) | no<x10>(v) | is<x3>(v)) &  // clause 42
           (is<x2>(v) | no<x6>(v) | is<x10>(v)) &  // clause 47
           (no<x9>(v) | no<x20>(v) | is<x2>(v)) &  // clause 53
           (no<x2>(v) | is<x10>(v) | is<x8>(v)) &  // clause 55
           (is<x18>(v) | no<x20>(v) | is<x6>(v)) &  // clause 58
           (is<x18>(v) | is<x9>(v) | no<x20>(v)) &  // clause 59
           (no<x9>(v) | is<x10>(v) | is<x1>(v)) &  // clause 64
           (is<x9>(v) | is<x6>(v) | no<x12>(v)) &  // clause 66
           (no<x18>(v) | is<x2>(v) | is<x3>(v)) &  // clause 68
           (no<x20>(v) | is<x3>(v) | is<x1>(v));  // clause 69
}

CF_INLINE Word check(Index<1>, const Values& v, const Word& alive) {  // x16
    return alive &
           (is<x16>(v) | no<x9>(v) | is<x12>(v)) &  // clause 60
           (is<x16>(v) | no<x6>(v) | no<x1>(v)) &  // clause 61
           (no<x16>(v) | is<x9>(v) | is<x3>(v)) &  // clause 62
           (is<x16>(v) | is<x18>(v) | no<x9>(v));  // clause 67
}

CF_INLINE Word check(Index<2>, const Values& v, const Word& alive) {  // x4
    return alive &
           (no<x4>(v) | no<x18>(v) | no<x2>(v)) &  // clause 10
           (is<x16>(v) | is<x4>(v) | is<x6>(v)) &  // clause 48
           (is<x16>(v) | is<x4>(v) | no<x12>(v));  // clause 70
}

CF_INLINE Word check(Index<3>, const Values& v, const Word& alive) {  // x11
    return alive &
           (no<x11>(v) | is<x6>(v) | no<x1>(v)) &  // clause 5
           (no<x11>(v) | no<x2>(v) | is<x6>(v)) &  // clause 11
           (is<x4>(v) | is<x11>(v) | is<x1>(v)) &  // clause 44
           (no<x11>(v) | no<x10>(v) | is<x12>(v));  // clause 50
}

CF_INLINE Word check(Index<4>, const Values& v, const Word& alive) {  // x5
    return alive &
           (is<x5>(v) | no<x18>(v) | no<x3>(v)) &  // clause 14
           (no<x11>(v) | no<x5>(v) | is<x6>(v)) &  // clause 25
           (no<x4>(v) | is<x5>(v) | is<x18>(v)) &  // clause 26
           (no<x11>(v) | no<x5>(v) | is<x9>(v));  // clause 41
}

CF_INLINE Word check(Index<5>, const Values& v, const Word& alive) {  // x7
    return alive &
           (no<x5>(v) | is<x7>(v) | no<x18>(v)) &  // clause 8
           (no<x11>(v) | is<x7>(v) | is<x8>(v)) &  // clause 22
           (is<x7>(v) | is<x3>(v) | no<x1>(v)) &  // clause 29
           (no<x4>(v) | no<x7>(v) | is<x18>(v));  // clause 32
}

CF_INLINE Word check(Index<6>, const Values& v, const Word& alive) {  // x19
    return alive &
           (is<x7>(v) | is<x19>(v) | no<x18>(v)) &  // clause 9
           (is<x19>(v) | no<x3>(v) | is<x12>(v)) &  // clause 19
           (is<x7>(v) | no<x19>(v) | is<x3>(v)) &  // clause 30
           (no<x16>(v) | is<x19>(v) | no<x2>(v)) &  // clause 51
           (is<x4>(v) | is<x11>(v) | no<x19>(v)) &  // clause 56
           (no<x5>(v) | no<x19>(v) | no<x3>(v));  // clause 57
}

CF_INLINE Word check(Index<7>, const Values& v, const Word& alive) {  // x15
    return alive &
           (no<x19>(v) | no<x15>(v) | is<x3>(v)) &  // clause 15
           (is<x4>(v) | no<x15>(v) | is<x10>(v)) &  // clause 21
           (no<x11>(v) | no<x5>(v) | no<x15>(v)) &  // clause 24
           (no<x15>(v) | is<x6>(v) | is<x1>(v)) &  // clause 27
           (no<x15>(v) | no<x2>(v) | no<x1>(v)) &  // clause 36
           (no<x7>(v) | is<x15>(v) | is<x8>(v));  // clause 38
}

CF_INLINE Word check(Index<8>, const Values& v, const Word& alive) {  // x14
    return alive &
           (no<x14>(v) | is<x2>(v) | is<x10>(v)) &  // clause 4
           (no<x14>(v) | no<x18>(v) | no<x10>(v)) &  // clause 13
           (is<x15>(v) | no<x14>(v) | no<x6>(v)) &  // clause 46
           (no<x7>(v) | is<x15>(v) | is<x14>(v)) &  // clause 52
           (no<x16>(v) | no<x4>(v) | no<x14>(v)) &  // clause 54
           (is<x14>(v) | no<x18>(v) | is<x2>(v));  // clause 65
}

CF_INLINE Word check(Index<9>, const Values& v, const Word& alive) {  // x13
    return alive &
           (no<x13>(v) | is<x9>(v) | no<x10>(v)) &  // clause 3
           (is<x4>(v) | no<x5>(v) | is<x13>(v)) &  // clause 35
           (is<x7>(v) | is<x19>(v) | no<x13>(v)) &  // clause 37
           (is<x4>(v) | is<x7>(v) | is<x13>(v)) &  // clause 39
           (is<x5>(v) | no<x7>(v) | is<x13>(v)) &  // clause 45
           (is<x19>(v) | is<x13>(v) | no<x9>(v));  // clause 49
}

CF_INLINE Word check(Index<10>, const Values& v, const Word& alive) {  // x17
    return alive &
           (no<x11>(v) | no<x17>(v) | no<x18>(v)) &  // clause 7
           (no<x17>(v) | is<x3>(v) | no<x1>(v)) &  // clause 12
           (no<x7>(v) | is<x17>(v) | no<x12>(v)) &  // clause 17
           (is<x14>(v) | no<x17>(v) | is<x6>(v)) &  // clause 31
           (is<x4>(v) | no<x17>(v) | is<x2>(v)) &  // clause 43
           (no<x17>(v) | is<x18>(v) | is<x10>(v));  // clause 63
}

}  // namespace cf::model

#include "hybrid/search.cuh"
