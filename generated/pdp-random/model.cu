// A population dynamics P system, simulated by DCBA. Written by Cytoforge.
// Line numbers refer to pdp-random.xml. The tables' rows are described in dcba/types.cuh.
//
// Layouts, which give the same results; only the one in use is compiled:
//   run          a warp or a CPU thread a run; chosen, as a run's 864 bytes fit shared memory
//   environment  a block or a CPU thread an environment; only if asked for
#include "dcba/types.cuh"

namespace cf {

constexpr u32 ENVIRONMENTS = 2;  // each with the same regions
constexpr u32 REGIONS = 3;  // the environment itself, and its membranes
constexpr u32 PLACES = 24;  // objects in regions
constexpr u32 CONTESTED_PLACES = 6;  // the first, for which blocks compete
constexpr u32 WIDE_PLACES = 0;  // the first of those, whose weights need more than 32 bits
constexpr u32 LIMBS = 1;  // 32-bit words in such a weight
constexpr u32 SUMS = 6;  // one for each contested place, and one for each wide weight
constexpr u32 ARRIVALS = 4;  // places that other environments send to
constexpr u32 SHARED_BLOCKS = 12;  // those that hold in every environment
constexpr u32 SLOTS = 14;  // the most blocks of one environment
constexpr u32 RIVALS = 11;  // the most of them that compete
constexpr u32 LOCAL_RULES = 15;  // the first, whose chances differ between environments
constexpr u32 INPUTS = 0;  // values given when it is run
constexpr bool HAS_CHARGES = false;  // a membrane can be other than neutral
constexpr bool HAS_CONFLICTS = false;  // blocks may disagree about a new charge
constexpr bool HAS_FORMULAS = false;  // a probability is worked out as the run goes

using Slot = u16;
using Term = TermOf<u16, u16>;
using Tables = TablesOf<Term>;

// The probabilities that vary with the step t, which counts from 1, or with an input.
CF_INLINE double formula(u32, double, const double*) { return 0; }

CF_TABLE Block BLOCKS[] = {
    {4, 0, 0, 0x210},  // line 6: [o4*4, o8*5]'2
    {13, 2, 2, 0x210},  // line 11: o8*2 [o2*4]'2
    {17, 4, 4, 0x110},  // line 17: [o4, o8]'1
    {14, 6, 6, 0x100},  // line 7: [o1*3]'1
    {22, 7, 9, 0x210},  // line 10: [o1*2, o6*3]'2
    {16, 9, 12, 0x110},  // line 14: [o8, o3*2]'1
    {1, 11, 15, 0x110},  // line 8: [o8*2]'1
    {3, 12, 16, 0x210},  // line 9: [o1, o2*3]'2
    {0, 14, 17, 0x110},  // line 12: [o5*3]'1
    {11, 15, 18, 0x110},  // line 13: o6*3 [o5*5]'1
    {4, 17, 19, 0x210},  // line 15: [o4*4, o1*3]'2
    {5, 19, 20, 0x210},  // line 16: [o8]'2
    {7, 20, 21, 0x0},  // line 18: [o2]'e1
    {12, 21, 23, 0x0},  // line 19: [o7]'e1
    {10, 22, 25, 0x0},  // line 20: [o5]'e2
    {0, 23, 28, 0x0},  // the end
};

CF_TABLE u32 OWN_BLOCKS[] = {
    12, 14, 15,
};

CF_TABLE Term NEEDS[] = {
    {4, 1, 4},  // o4 in 2
    {5, 1, 5},  // o8 in 2
    {13, 0, 2},  // o8 in the environment
    {3, 3, 4},  // o2 in 2
    {17, 0, 1},  // o4 in 1
    {1, 2, 1},  // o8 in 1
    {14, 0, 3},  // o1 in 1
    {22, 0, 3},  // o6 in 2
    {2, 3, 2},  // o1 in 2
    {16, 0, 2},  // o3 in 1
    {1, 2, 1},  // o8 in 1
    {1, 1, 2},  // o8 in 1
    {3, 4, 3},  // o2 in 2
    {2, 6, 1},  // o1 in 2
    {0, 5, 3},  // o5 in 1
    {11, 0, 3},  // o6 in the environment
    {0, 3, 5},  // o5 in 1
    {4, 1, 4},  // o4 in 2
    {2, 2, 3},  // o1 in 2
    {5, 5, 1},  // o8 in 2
    {7, 0, 1},  // o2 in the environment
    {12, 0, 1},  // o7 in the environment
    {10, 0, 1},  // o5 in the environment
};

CF_TABLE u32 RULES[] = {
    0,  // line 6: [o4*4, o8*5]'2 --> o4*3 [o4]'2
    2,  // line 6: [o4*4, o8*5]'2 --> [o8, o5]'2
    4,  // line 11: o8*2 [o2*4]'2 --> [o4*4, o5*4]'2
    6,  // line 11: o8*2 [o2*4]'2 --> [o8*2, o2]'2
    8,  // line 17: [o4, o8]'1 --> [o8*5, o6]'1
    10,  // line 17: [o4, o8]'1 --> o3 [o5*3]'1
    12,  // line 7: [o1*3]'1 --> [o4*3, o3*2]'1
    14,  // line 7: [o1*3]'1 --> [o6*2, o7*4]'1
    16,  // line 7: [o1*3]'1 --> [o3*5, o2*5]'1
    18,  // line 10: [o1*2, o6*3]'2 --> [o6*2, o2*4]'2
    20,  // line 10: [o1*2, o6*3]'2 --> [o6, o7*2]'2
    22,  // line 10: [o1*2, o6*3]'2 --> [o4*3, o5*5]'2
    24,  // line 14: [o8, o3*2]'1 --> [o8*3, o3*5]'1
    26,  // line 14: [o8, o3*2]'1 --> [o1*5]'1
    27,  // line 14: [o8, o3*2]'1 --> [o1*2]'1
    28,  // line 8: [o8*2]'1 --> [o8, o7*3]'1
    30,  // line 9: [o1, o2*3]'2 --> o8*4 [o5*3]'2
    32,  // line 12: [o5*3]'1 --> [o6]'1
    33,  // line 13: o6*3 [o5*5]'1 --> [o3*2, o6*3]'1
    35,  // line 15: [o4*4, o1*3]'2 --> [o1*2, o3*4]'2
    37,  // line 16: [o8]'2 --> [o2*3]'2
    38,  // line 18: [o2]'e1 --> []'e1 [o1, o2]'e2
    40,  // line 18: [o2]'e1 --> [o2]'e1
    41,  // line 19: [o7]'e1 --> [o8]'e1 [o5]'e2
    43,  // line 19: [o7]'e1 --> [o5]'e1
    44,  // line 20: [o5]'e2 --> [o8]'e2
    45,  // line 20: [o5]'e2 --> [o2]'e2
    46,  // line 20: [o5]'e2 --> []'e2 [o4]'e1
    47,  // the end
};

CF_TABLE double CHANCES[] = {
    0.15,  // in e1, line 6: [o4*4, o8*5]'2 --> o4*3 [o4]'2
    -0.0,  // in e1, line 6: [o4*4, o8*5]'2 --> [o8, o5]'2
    0.1,  // in e1, line 11: o8*2 [o2*4]'2 --> [o4*4, o5*4]'2
    -0.0,  // in e1, line 11: o8*2 [o2*4]'2 --> [o8*2, o2]'2
    0.11,  // in e1, line 17: [o4, o8]'1 --> [o8*5, o6]'1
    -0.0,  // in e1, line 17: [o4, o8]'1 --> o3 [o5*3]'1
    0.02,  // in e1, line 7: [o1*3]'1 --> [o4*3, o3*2]'1
    0.1836734693877551,  // in e1, line 7: [o1*3]'1 --> [o6*2, o7*4]'1
    -0.0,  // in e1, line 7: [o1*3]'1 --> [o3*5, o2*5]'1
    0.23,  // in e1, line 10: [o1*2, o6*3]'2 --> [o6*2, o2*4]'2
    0.051948051948051945,  // in e1, line 10: [o1*2, o6*3]'2 --> [o6, o7*2]'2
    -0.0,  // in e1, line 10: [o1*2, o6*3]'2 --> [o4*3, o5*5]'2
    0.01,  // in e1, line 14: [o8, o3*2]'1 --> [o8*3, o3*5]'1
    0.13131313131313133,  // in e1, line 14: [o8, o3*2]'1 --> [o1*5]'1
    -0.0,  // in e1, line 14: [o8, o3*2]'1 --> [o1*2]'1
    0.4,  // in e2, line 6: [o4*4, o8*5]'2 --> o4*3 [o4]'2
    -0.0,  // in e2, line 6: [o4*4, o8*5]'2 --> [o8, o5]'2
    0.06,  // in e2, line 11: o8*2 [o2*4]'2 --> [o4*4, o5*4]'2
    -0.0,  // in e2, line 11: o8*2 [o2*4]'2 --> [o8*2, o2]'2
    0.36,  // in e2, line 17: [o4, o8]'1 --> [o8*5, o6]'1
    -0.0,  // in e2, line 17: [o4, o8]'1 --> o3 [o5*3]'1
    0.33,  // in e2, line 7: [o1*3]'1 --> [o4*3, o3*2]'1
    0.373134328358209,  // in e2, line 7: [o1*3]'1 --> [o6*2, o7*4]'1
    -0.0,  // in e2, line 7: [o1*3]'1 --> [o3*5, o2*5]'1
    0.32,  // in e2, line 10: [o1*2, o6*3]'2 --> [o6*2, o2*4]'2
    0.4705882352941177,  // in e2, line 10: [o1*2, o6*3]'2 --> [o6, o7*2]'2
    -0.0,  // in e2, line 10: [o1*2, o6*3]'2 --> [o4*3, o5*5]'2
    0.06,  // in e2, line 14: [o8, o3*2]'1 --> [o8*3, o3*5]'1
    0.031914893617021274,  // in e2, line 14: [o8, o3*2]'1 --> [o1*5]'1
    -0.0,  // in e2, line 14: [o8, o3*2]'1 --> [o1*2]'1
    -0.0,  // line 8: [o8*2]'1 --> [o8, o7*3]'1
    -0.0,  // line 9: [o1, o2*3]'2 --> o8*4 [o5*3]'2
    -0.0,  // line 12: [o5*3]'1 --> [o6]'1
    -0.0,  // line 13: o6*3 [o5*5]'1 --> [o3*2, o6*3]'1
    -0.0,  // line 15: [o4*4, o1*3]'2 --> [o1*2, o3*4]'2
    -0.0,  // line 16: [o8]'2 --> [o2*3]'2
    0.18,  // line 18: [o2]'e1 --> []'e1 [o1, o2]'e2
    -0.0,  // line 18: [o2]'e1 --> [o2]'e1
    0.24,  // line 19: [o7]'e1 --> [o8]'e1 [o5]'e2
    -0.0,  // line 19: [o7]'e1 --> [o5]'e1
    0.15,  // line 20: [o5]'e2 --> [o8]'e2
    0.08235294117647059,  // line 20: [o5]'e2 --> [o2]'e2
    -0.0,  // line 20: [o5]'e2 --> []'e2 [o4]'e1
};

CF_TABLE Term PRODUCTS[] = {
    {9, 0, 3},  // o4 in the environment
    {4, 0, 1},  // o4 in 2
    {5, 0, 1},  // o8 in 2
    {21, 0, 1},  // o5 in 2
    {4, 0, 4},  // o4 in 2
    {21, 0, 4},  // o5 in 2
    {5, 0, 2},  // o8 in 2
    {3, 0, 1},  // o2 in 2
    {1, 0, 5},  // o8 in 1
    {18, 0, 1},  // o6 in 1
    {8, 0, 1},  // o3 in the environment
    {0, 0, 3},  // o5 in 1
    {17, 0, 3},  // o4 in 1
    {16, 0, 2},  // o3 in 1
    {18, 0, 2},  // o6 in 1
    {19, 0, 4},  // o7 in 1
    {16, 0, 5},  // o3 in 1
    {15, 0, 5},  // o2 in 1
    {22, 0, 2},  // o6 in 2
    {3, 0, 4},  // o2 in 2
    {22, 0, 1},  // o6 in 2
    {23, 0, 2},  // o7 in 2
    {4, 0, 3},  // o4 in 2
    {21, 0, 5},  // o5 in 2
    {1, 0, 3},  // o8 in 1
    {16, 0, 5},  // o3 in 1
    {14, 0, 5},  // o1 in 1
    {14, 0, 2},  // o1 in 1
    {1, 0, 1},  // o8 in 1
    {19, 0, 3},  // o7 in 1
    {13, 0, 4},  // o8 in the environment
    {21, 0, 3},  // o5 in 2
    {18, 0, 1},  // o6 in 1
    {16, 0, 2},  // o3 in 1
    {18, 0, 3},  // o6 in 1
    {2, 0, 2},  // o1 in 2
    {20, 0, 4},  // o3 in 2
    {3, 0, 3},  // o2 in 2
    {31, 0, 1},  // o1 to e2
    {32, 0, 1},  // o2 to e2
    {7, 0, 1},  // o2 in the environment
    {13, 0, 1},  // o8 in the environment
    {34, 0, 1},  // o5 to e2
    {10, 0, 1},  // o5 in the environment
    {13, 0, 1},  // o8 in the environment
    {7, 0, 1},  // o2 in the environment
    {29, 0, 1},  // o4 to e1
};

CF_TABLE u32 ARRIVAL_PLACES[] = {
    6, 7, 9, 10,
};

CF_TABLE u32 OWN_STARTS[] = {
    0, 23, 47,
};

CF_TABLE Start STARTS[] = {
    {6, NONE, 82},  // o1 in the environment
    {7, NONE, 73},  // o2 in the environment
    {8, NONE, 18},  // o3 in the environment
    {9, NONE, 43},  // o4 in the environment
    {10, NONE, 52},  // o5 in the environment
    {11, NONE, 33},  // o6 in the environment
    {13, NONE, 2},  // o8 in the environment
    {14, NONE, 19},  // o1 in 1
    {15, NONE, 26},  // o2 in 1
    {16, NONE, 64},  // o3 in 1
    {17, NONE, 49},  // o4 in 1
    {0, NONE, 22},  // o5 in 1
    {18, NONE, 32},  // o6 in 1
    {19, NONE, 30},  // o7 in 1
    {1, NONE, 78},  // o8 in 1
    {2, NONE, 25},  // o1 in 2
    {3, NONE, 76},  // o2 in 2
    {20, NONE, 66},  // o3 in 2
    {4, NONE, 59},  // o4 in 2
    {21, NONE, 71},  // o5 in 2
    {22, NONE, 46},  // o6 in 2
    {23, NONE, 29},  // o7 in 2
    {5, NONE, 53},  // o8 in 2
    {6, NONE, 6},  // o1 in the environment
    {7, NONE, 34},  // o2 in the environment
    {8, NONE, 45},  // o3 in the environment
    {9, NONE, 43},  // o4 in the environment
    {10, NONE, 76},  // o5 in the environment
    {11, NONE, 14},  // o6 in the environment
    {12, NONE, 17},  // o7 in the environment
    {13, NONE, 7},  // o8 in the environment
    {14, NONE, 25},  // o1 in 1
    {15, NONE, 45},  // o2 in 1
    {16, NONE, 61},  // o3 in 1
    {17, NONE, 31},  // o4 in 1
    {0, NONE, 42},  // o5 in 1
    {18, NONE, 96},  // o6 in 1
    {19, NONE, 90},  // o7 in 1
    {1, NONE, 37},  // o8 in 1
    {2, NONE, 46},  // o1 in 2
    {3, NONE, 71},  // o2 in 2
    {20, NONE, 48},  // o3 in 2
    {4, NONE, 51},  // o4 in 2
    {21, NONE, 84},  // o5 in 2
    {22, NONE, 48},  // o6 in 2
    {23, NONE, 59},  // o7 in 2
    {5, NONE, 37},  // o8 in 2
};

CF_TABLE u32 WIDE_SUMS[] = {
    0,
};

CF_TABLE u64 WIDE_COPIES[] = {
    {},  // unused
};

CF_TABLE u32 WIDE_WEIGHTS[] = {
    {},  // unused
};

CF_INLINE Tables tables(const u8*) {
    return {
        BLOCKS,
        OWN_BLOCKS,
        NEEDS,
        RULES,
        CHANCES,
        PRODUCTS,
        ARRIVAL_PLACES,
        OWN_STARTS,
        STARTS,
        WIDE_SUMS,
        WIDE_COPIES,
        WIDE_WEIGHTS,
    };
}

}  // namespace cf

#ifdef CF_LAYOUT_run
#include "dcba/by_run.cuh"
#else
#include "dcba/by_environment.cuh"
#endif
