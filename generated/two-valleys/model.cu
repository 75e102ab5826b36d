// A population dynamics P system, simulated by DCBA. Written by Cytoforge.
// Line numbers refer to two-valleys.pli. The tables' rows are described in dcba/types.cuh.
//
// Layouts, which give the same results; only the one in use is compiled:
//   run          a warp or a CPU thread a run; chosen, as a run's 2240 bytes fit shared memory
//   environment  a block or a CPU thread an environment; only if asked for
#include "dcba/types.cuh"

namespace cf {

constexpr u32 ENVIRONMENTS = 2;  // each with the same regions
constexpr u32 REGIONS = 3;  // the environment itself, and its membranes
constexpr u32 PLACES = 67;  // objects in regions
constexpr u32 CONTESTED_PLACES = 2;  // the first, for which blocks compete
constexpr u32 WIDE_PLACES = 0;  // the first of those, whose weights need more than 32 bits
constexpr u32 LIMBS = 1;  // 32-bit words in such a weight
constexpr u32 SUMS = 2;  // one for each contested place, and one for each wide weight
constexpr u32 ARRIVALS = 6;  // places that other environments send to
constexpr u32 SHARED_BLOCKS = 71;  // those that hold in every environment
constexpr u32 SLOTS = 78;  // the most blocks of one environment
constexpr u32 RIVALS = 13;  // the most of them that compete
constexpr u32 LOCAL_RULES = 0;  // the first, whose chances differ between environments
constexpr u32 INPUTS = 0;  // values given when it is run
constexpr bool HAS_CHARGES = true;  // a membrane can be other than neutral
constexpr bool HAS_CONFLICTS = true;  // blocks may disagree about a new charge
constexpr bool HAS_FORMULAS = false;  // a probability is worked out as the run goes

using Slot = u16;
using Term = TermOf<u32, u64>;
using Tables = TablesOf<Term>;

// The probabilities that vary with the step t, which counts from 1, or with an input.
CF_INLINE double formula(u32, double, const double*) { return 0; }

CF_TABLE Block BLOCKS[] = {
    {15, 0, 0, 0x224},  // line 26: Clock{2} []'2
    {16, 1, 1, 0x209},  // line 31: Clock{3} +[]'2
    {17, 2, 2, 0x202},  // line 35: Clock{4} -[]'2
    {56, 3, 3, 0x202},  // line 38: -[HungryHare{0}]'2
    {57, 4, 4, 0x202},  // line 38: -[HungryHare{1}]'2
    {58, 5, 5, 0x202},  // line 38: -[HungryHare{2}]'2
    {59, 6, 6, 0x202},  // line 38: -[HungryHare{3}]'2
    {60, 7, 7, 0x202},  // line 39: -[HungryLynx{0}]'2
    {61, 8, 8, 0x202},  // line 39: -[HungryLynx{1}]'2
    {62, 9, 9, 0x202},  // line 39: -[HungryLynx{2}]'2
    {63, 10, 10, 0x202},  // line 39: -[HungryLynx{3}]'2
    {64, 11, 11, 0x202},  // line 39: -[HungryLynx{4}]'2
    {65, 12, 12, 0x202},  // line 39: -[HungryLynx{5}]'2
    {66, 13, 13, 0x202},  // line 39: -[HungryLynx{6}]'2
    {48, 14, 14, 0x202},  // line 40: -[FedHare{3}]'2
    {55, 15, 15, 0x202},  // line 41: -[FedLynx{6}]'2
    {18, 16, 16, 0x100},  // line 52: [Clock{5}]'1
    {19, 17, 17, 0x100},  // line 52: [Clock{6}]'1
    {20, 18, 18, 0x100},  // line 53: [Clock{7}]'1
    {30, 19, 19, 0x100},  // line 55: [Roaming{1}]'1
    {8, 20, 20, 0x100},  // line 58: Settling{1} []'1
    {31, 21, 21, 0x100},  // line 55: [Roaming{2}]'1
    {9, 22, 22, 0x100},  // line 58: Settling{2} []'1
    {32, 23, 23, 0x100},  // line 55: [Roaming{3}]'1
    {10, 24, 24, 0x100},  // line 58: Settling{3} []'1
    {33, 25, 25, 0x100},  // line 55: [Roaming{4}]'1
    {11, 26, 26, 0x100},  // line 58: Settling{4} []'1
    {34, 27, 27, 0x100},  // line 55: [Roaming{5}]'1
    {12, 28, 28, 0x100},  // line 58: Settling{5} []'1
    {35, 29, 29, 0x100},  // line 55: [Roaming{6}]'1
    {13, 30, 30, 0x100},  // line 58: Settling{6} []'1
    {42, 31, 31, 0x100},  // line 61: [WinterHare{1}]'1
    {39, 32, 32, 0x100},  // line 62: [ThawHare{1}]'1
    {36, 33, 33, 0x100},  // line 63: [SpringHare{1}]'1
    {43, 34, 34, 0x100},  // line 61: [WinterHare{2}]'1
    {40, 35, 35, 0x100},  // line 62: [ThawHare{2}]'1
    {37, 36, 36, 0x100},  // line 63: [SpringHare{2}]'1
    {44, 37, 37, 0x100},  // line 61: [WinterHare{3}]'1
    {41, 38, 38, 0x100},  // line 62: [ThawHare{3}]'1
    {38, 39, 39, 0x100},  // line 63: [SpringHare{3}]'1
    {60, 40, 40, 0x219},  // line 32: +[HungryLynx{0}, Prey*25]'2
    {61, 42, 41, 0x219},  // line 32: +[HungryLynx{1}, Prey*25]'2
    {62, 44, 42, 0x219},  // line 32: +[HungryLynx{2}, Prey*25]'2
    {63, 46, 43, 0x219},  // line 32: +[HungryLynx{3}, Prey*25]'2
    {64, 48, 44, 0x219},  // line 32: +[HungryLynx{4}, Prey*25]'2
    {65, 50, 45, 0x219},  // line 32: +[HungryLynx{5}, Prey*25]'2
    {66, 52, 46, 0x219},  // line 32: +[HungryLynx{6}, Prey*25]'2
    {0, 54, 47, 0x212},  // line 36: -[Grass]'2
    {1, 55, 48, 0x212},  // line 37: -[Prey]'2
    {21, 56, 49, 0x220},  // line 20: Hare{1} []'2
    {22, 57, 51, 0x220},  // line 20: Hare{2} []'2
    {23, 58, 53, 0x220},  // line 20: Hare{3} []'2
    {24, 59, 55, 0x220},  // line 22: Lynx{1} []'2
    {25, 60, 57, 0x220},  // line 22: Lynx{2} []'2
    {26, 61, 59, 0x220},  // line 22: Lynx{3} []'2
    {27, 62, 61, 0x220},  // line 22: Lynx{4} []'2
    {28, 63, 63, 0x220},  // line 22: Lynx{5} []'2
    {29, 64, 65, 0x220},  // line 22: Lynx{6} []'2
    {45, 65, 67, 0x202},  // line 43: -[FedHare{0}]'2
    {46, 66, 69, 0x202},  // line 43: -[FedHare{1}]'2
    {47, 67, 71, 0x202},  // line 43: -[FedHare{2}]'2
    {49, 68, 73, 0x202},  // line 47: -[FedLynx{0}]'2
    {50, 69, 75, 0x202},  // line 47: -[FedLynx{1}]'2
    {51, 70, 77, 0x202},  // line 47: -[FedLynx{2}]'2
    {52, 71, 79, 0x202},  // line 47: -[FedLynx{3}]'2
    {53, 72, 81, 0x202},  // line 47: -[FedLynx{4}]'2
    {54, 73, 83, 0x202},  // line 47: -[FedLynx{5}]'2
    {56, 74, 85, 0x234},  // line 27: [Grass*10, HungryHare{0}]'2
    {57, 76, 87, 0x234},  // line 27: [Grass*10, HungryHare{1}]'2
    {58, 78, 89, 0x234},  // line 27: [Grass*10, HungryHare{2}]'2
    {59, 80, 91, 0x234},  // line 27: [Grass*10, HungryHare{3}]'2
    {14, 82, 93, 0x220},  // line 19: Clock{1} []'2,101
    {2, 83, 94, 0x0},  // line 56: [Roaming{1}]'101
    {3, 84, 96, 0x0},  // line 56: [Roaming{2}]'101
    {4, 85, 98, 0x0},  // line 56: [Roaming{3}]'101
    {5, 86, 100, 0x0},  // line 56: [Roaming{4}]'101
    {6, 87, 102, 0x0},  // line 56: [Roaming{5}]'101
    {7, 88, 104, 0x0},  // line 56: [Roaming{6}]'101
    {14, 89, 106, 0x220},  // line 19: Clock{1} []'2,102
    {2, 90, 107, 0x0},  // line 56: [Roaming{1}]'102
    {3, 91, 109, 0x0},  // line 56: [Roaming{2}]'102
    {4, 92, 111, 0x0},  // line 56: [Roaming{3}]'102
    {5, 93, 113, 0x0},  // line 56: [Roaming{4}]'102
    {6, 94, 115, 0x0},  // line 56: [Roaming{5}]'102
    {7, 95, 117, 0x0},  // line 56: [Roaming{6}]'102
    {0, 96, 119, 0x0},  // the end
};

CF_TABLE u32 OWN_BLOCKS[] = {
    71, 78, 85,
};

CF_TABLE Term NEEDS[] = {
    {15, 0, 1},  // Clock{2} in 1
    {16, 0, 1},  // Clock{3} in 1
    {17, 0, 1},  // Clock{4} in 1
    {56, 0, 1},  // HungryHare{0} in 2
    {57, 0, 1},  // HungryHare{1} in 2
    {58, 0, 1},  // HungryHare{2} in 2
    {59, 0, 1},  // HungryHare{3} in 2
    {60, 0, 1},  // HungryLynx{0} in 2
    {61, 0, 1},  // HungryLynx{1} in 2
    {62, 0, 1},  // HungryLynx{2} in 2
    {63, 0, 1},  // HungryLynx{3} in 2
    {64, 0, 1},  // HungryLynx{4} in 2
    {65, 0, 1},  // HungryLynx{5} in 2
    {66, 0, 1},  // HungryLynx{6} in 2
    {48, 0, 1},  // FedHare{3} in 2
    {55, 0, 1},  // FedLynx{6} in 2
    {18, 0, 1},  // Clock{5} in 1
    {19, 0, 1},  // Clock{6} in 1
    {20, 0, 1},  // Clock{7} in 1
    {30, 0, 1},  // Roaming{1} in 1
    {8, 0, 1},  // Settling{1} in the environment
    {31, 0, 1},  // Roaming{2} in 1
    {9, 0, 1},  // Settling{2} in the environment
    {32, 0, 1},  // Roaming{3} in 1
    {10, 0, 1},  // Settling{3} in the environment
    {33, 0, 1},  // Roaming{4} in 1
    {11, 0, 1},  // Settling{4} in the environment
    {34, 0, 1},  // Roaming{5} in 1
    {12, 0, 1},  // Settling{5} in the environment
    {35, 0, 1},  // Roaming{6} in 1
    {13, 0, 1},  // Settling{6} in the environment
    {42, 0, 1},  // WinterHare{1} in 1
    {39, 0, 1},  // ThawHare{1} in 1
    {36, 0, 1},  // SpringHare{1} in 1
    {43, 0, 1},  // WinterHare{2} in 1
    {40, 0, 1},  // ThawHare{2} in 1
    {37, 0, 1},  // SpringHare{2} in 1
    {44, 0, 1},  // WinterHare{3} in 1
    {41, 0, 1},  // ThawHare{3} in 1
    {38, 0, 1},  // SpringHare{3} in 1
    {60, 0, 1},  // HungryLynx{0} in 2
    {1, 1, 25},  // Prey in 2
    {61, 0, 1},  // HungryLynx{1} in 2
    {1, 1, 25},  // Prey in 2
    {62, 0, 1},  // HungryLynx{2} in 2
    {1, 1, 25},  // Prey in 2
    {63, 0, 1},  // HungryLynx{3} in 2
    {1, 1, 25},  // Prey in 2
    {64, 0, 1},  // HungryLynx{4} in 2
    {1, 1, 25},  // Prey in 2
    {65, 0, 1},  // HungryLynx{5} in 2
    {1, 1, 25},  // Prey in 2
    {66, 0, 1},  // HungryLynx{6} in 2
    {1, 1, 25},  // Prey in 2
    {0, 10, 1},  // Grass in 2
    {1, 25, 1},  // Prey in 2
    {21, 0, 1},  // Hare{1} in 1
    {22, 0, 1},  // Hare{2} in 1
    {23, 0, 1},  // Hare{3} in 1
    {24, 0, 1},  // Lynx{1} in 1
    {25, 0, 1},  // Lynx{2} in 1
    {26, 0, 1},  // Lynx{3} in 1
    {27, 0, 1},  // Lynx{4} in 1
    {28, 0, 1},  // Lynx{5} in 1
    {29, 0, 1},  // Lynx{6} in 1
    {45, 0, 1},  // FedHare{0} in 2
    {46, 0, 1},  // FedHare{1} in 2
    {47, 0, 1},  // FedHare{2} in 2
    {49, 0, 1},  // FedLynx{0} in 2
    {50, 0, 1},  // FedLynx{1} in 2
    {51, 0, 1},  // FedLynx{2} in 2
    {52, 0, 1},  // FedLynx{3} in 2
    {53, 0, 1},  // FedLynx{4} in 2
    {54, 0, 1},  // FedLynx{5} in 2
    {56, 0, 1},  // HungryHare{0} in 2
    {0, 1, 10},  // Grass in 2
    {57, 0, 1},  // HungryHare{1} in 2
    {0, 1, 10},  // Grass in 2
    {58, 0, 1},  // HungryHare{2} in 2
    {0, 1, 10},  // Grass in 2
    {59, 0, 1},  // HungryHare{3} in 2
    {0, 1, 10},  // Grass in 2
    {14, 0, 1},  // Clock{1} in 1
    {2, 0, 1},  // Roaming{1} in the environment
    {3, 0, 1},  // Roaming{2} in the environment
    {4, 0, 1},  // Roaming{3} in the environment
    {5, 0, 1},  // Roaming{4} in the environment
    {6, 0, 1},  // Roaming{5} in the environment
    {7, 0, 1},  // Roaming{6} in the environment
    {14, 0, 1},  // Clock{1} in 1
    {2, 0, 1},  // Roaming{1} in the environment
    {3, 0, 1},  // Roaming{2} in the environment
    {4, 0, 1},  // Roaming{3} in the environment
    {5, 0, 1},  // Roaming{4} in the environment
    {6, 0, 1},  // Roaming{5} in the environment
    {7, 0, 1},  // Roaming{6} in the environment
};

CF_TABLE u32 RULES[] = {
    0,  // line 26: Clock{2} []'2 --> Clock{3} +[]'2
    1,  // line 31: Clock{3} +[]'2 --> Clock{4} -[]'2
    2,  // line 35: Clock{4} -[]'2 --> Clock{5} []'2
    3,  // line 38: -[HungryHare{0}]'2 --> []'2
    3,  // line 38: -[HungryHare{1}]'2 --> []'2
    3,  // line 38: -[HungryHare{2}]'2 --> []'2
    3,  // line 38: -[HungryHare{3}]'2 --> []'2
    3,  // line 39: -[HungryLynx{0}]'2 --> []'2
    3,  // line 39: -[HungryLynx{1}]'2 --> []'2
    3,  // line 39: -[HungryLynx{2}]'2 --> []'2
    3,  // line 39: -[HungryLynx{3}]'2 --> []'2
    3,  // line 39: -[HungryLynx{4}]'2 --> []'2
    3,  // line 39: -[HungryLynx{5}]'2 --> []'2
    3,  // line 39: -[HungryLynx{6}]'2 --> []'2
    3,  // line 40: -[FedHare{3}]'2 --> []'2
    3,  // line 41: -[FedLynx{6}]'2 --> []'2
    3,  // line 52: [Clock{5}]'1 --> [Clock{6}]'1
    4,  // line 52: [Clock{6}]'1 --> [Clock{7}]'1
    5,  // line 53: [Clock{7}]'1 --> [Clock{1}]'1
    6,  // line 55: [Roaming{1}]'1 --> Roaming{1} []'1
    7,  // line 58: Settling{1} []'1 --> [Lynx{1}]'1
    8,  // line 55: [Roaming{2}]'1 --> Roaming{2} []'1
    9,  // line 58: Settling{2} []'1 --> [Lynx{2}]'1
    10,  // line 55: [Roaming{3}]'1 --> Roaming{3} []'1
    11,  // line 58: Settling{3} []'1 --> [Lynx{3}]'1
    12,  // line 55: [Roaming{4}]'1 --> Roaming{4} []'1
    13,  // line 58: Settling{4} []'1 --> [Lynx{4}]'1
    14,  // line 55: [Roaming{5}]'1 --> Roaming{5} []'1
    15,  // line 58: Settling{5} []'1 --> [Lynx{5}]'1
    16,  // line 55: [Roaming{6}]'1 --> Roaming{6} []'1
    17,  // line 58: Settling{6} []'1 --> [Lynx{6}]'1
    18,  // line 61: [WinterHare{1}]'1 --> [ThawHare{1}]'1
    19,  // line 62: [ThawHare{1}]'1 --> [SpringHare{1}]'1
    20,  // line 63: [SpringHare{1}]'1 --> [Hare{1}]'1
    21,  // line 61: [WinterHare{2}]'1 --> [ThawHare{2}]'1
    22,  // line 62: [ThawHare{2}]'1 --> [SpringHare{2}]'1
    23,  // line 63: [SpringHare{2}]'1 --> [Hare{2}]'1
    24,  // line 61: [WinterHare{3}]'1 --> [ThawHare{3}]'1
    25,  // line 62: [ThawHare{3}]'1 --> [SpringHare{3}]'1
    26,  // line 63: [SpringHare{3}]'1 --> [Hare{3}]'1
    27,  // line 32: +[HungryLynx{0}, Prey*25]'2 --> -[FedLynx{0}]'2
    28,  // line 32: +[HungryLynx{1}, Prey*25]'2 --> -[FedLynx{1}]'2
    29,  // line 32: +[HungryLynx{2}, Prey*25]'2 --> -[FedLynx{2}]'2
    30,  // line 32: +[HungryLynx{3}, Prey*25]'2 --> -[FedLynx{3}]'2
    31,  // line 32: +[HungryLynx{4}, Prey*25]'2 --> -[FedLynx{4}]'2
    32,  // line 32: +[HungryLynx{5}, Prey*25]'2 --> -[FedLynx{5}]'2
    33,  // line 32: +[HungryLynx{6}, Prey*25]'2 --> -[FedLynx{6}]'2
    34,  // line 36: -[Grass]'2 --> []'2
    34,  // line 37: -[Prey]'2 --> []'2
    34,  // line 20: Hare{1} []'2 --> [HungryHare{1}, HungryHare{0}*4]'2
    36,  // line 21: Hare{1} []'2 --> [HungryHare{1}]'2
    37,  // line 20: Hare{2} []'2 --> [HungryHare{0}*4, HungryHare{2}]'2
    39,  // line 21: Hare{2} []'2 --> [HungryHare{2}]'2
    40,  // line 20: Hare{3} []'2 --> [HungryHare{0}*4, HungryHare{3}]'2
    42,  // line 21: Hare{3} []'2 --> [HungryHare{3}]'2
    43,  // line 22: Lynx{1} []'2 --> [HungryLynx{1}, HungryLynx{0}]'2
    45,  // line 23: Lynx{1} []'2 --> [HungryLynx{1}]'2
    46,  // line 22: Lynx{2} []'2 --> [HungryLynx{0}, HungryLynx{2}]'2
    48,  // line 23: Lynx{2} []'2 --> [HungryLynx{2}]'2
    49,  // line 22: Lynx{3} []'2 --> [HungryLynx{0}, HungryLynx{3}]'2
    51,  // line 23: Lynx{3} []'2 --> [HungryLynx{3}]'2
    52,  // line 22: Lynx{4} []'2 --> [HungryLynx{0}, HungryLynx{4}]'2
    54,  // line 23: Lynx{4} []'2 --> [HungryLynx{4}]'2
    55,  // line 22: Lynx{5} []'2 --> [HungryLynx{0}, HungryLynx{5}]'2
    57,  // line 23: Lynx{5} []'2 --> [HungryLynx{5}]'2
    58,  // line 22: Lynx{6} []'2 --> [HungryLynx{0}, HungryLynx{6}]'2
    60,  // line 23: Lynx{6} []'2 --> [HungryLynx{6}]'2
    61,  // line 43: -[FedHare{0}]'2 --> WinterHare{1} []'2
    62,  // line 44: -[FedHare{0}]'2 --> []'2
    62,  // line 43: -[FedHare{1}]'2 --> WinterHare{2} []'2
    63,  // line 44: -[FedHare{1}]'2 --> []'2
    63,  // line 43: -[FedHare{2}]'2 --> WinterHare{3} []'2
    64,  // line 44: -[FedHare{2}]'2 --> []'2
    64,  // line 47: -[FedLynx{0}]'2 --> Roaming{1} []'2
    65,  // line 48: -[FedLynx{0}]'2 --> []'2
    65,  // line 47: -[FedLynx{1}]'2 --> Roaming{2} []'2
    66,  // line 48: -[FedLynx{1}]'2 --> []'2
    66,  // line 47: -[FedLynx{2}]'2 --> Roaming{3} []'2
    67,  // line 48: -[FedLynx{2}]'2 --> []'2
    67,  // line 47: -[FedLynx{3}]'2 --> Roaming{4} []'2
    68,  // line 48: -[FedLynx{3}]'2 --> []'2
    68,  // line 47: -[FedLynx{4}]'2 --> Roaming{5} []'2
    69,  // line 48: -[FedLynx{4}]'2 --> []'2
    69,  // line 47: -[FedLynx{5}]'2 --> Roaming{6} []'2
    70,  // line 48: -[FedLynx{5}]'2 --> []'2
    70,  // line 27: [Grass*10, HungryHare{0}]'2 --> +[FedHare{0}]'2
    71,  // line 28: [Grass*10, HungryHare{0}]'2 --> +[Prey]'2
    72,  // line 27: [Grass*10, HungryHare{1}]'2 --> +[FedHare{1}]'2
    73,  // line 28: [Grass*10, HungryHare{1}]'2 --> +[Prey]'2
    74,  // line 27: [Grass*10, HungryHare{2}]'2 --> +[FedHare{2}]'2
    75,  // line 28: [Grass*10, HungryHare{2}]'2 --> +[Prey]'2
    76,  // line 27: [Grass*10, HungryHare{3}]'2 --> +[FedHare{3}]'2
    77,  // line 28: [Grass*10, HungryHare{3}]'2 --> +[Prey]'2
    78,  // line 19: Clock{1} []'2,101 --> Clock{2} [Grass*90000]'2,101
    80,  // line 56: [Roaming{1}]'101 --> []'101 [Settling{1}]'102
    81,  // line 57: [Roaming{1}]'101 --> [Settling{1}]'101
    82,  // line 56: [Roaming{2}]'101 --> []'101 [Settling{2}]'102
    83,  // line 57: [Roaming{2}]'101 --> [Settling{2}]'101
    84,  // line 56: [Roaming{3}]'101 --> []'101 [Settling{3}]'102
    85,  // line 57: [Roaming{3}]'101 --> [Settling{3}]'101
    86,  // line 56: [Roaming{4}]'101 --> []'101 [Settling{4}]'102
    87,  // line 57: [Roaming{4}]'101 --> [Settling{4}]'101
    88,  // line 56: [Roaming{5}]'101 --> []'101 [Settling{5}]'102
    89,  // line 57: [Roaming{5}]'101 --> [Settling{5}]'101
    90,  // line 56: [Roaming{6}]'101 --> []'101 [Settling{6}]'102
    91,  // line 57: [Roaming{6}]'101 --> [Settling{6}]'101
    92,  // line 19: Clock{1} []'2,102 --> Clock{2} [Grass*45000]'2,102
    94,  // line 56: [Roaming{1}]'102 --> []'102 [Settling{1}]'101
    95,  // line 57: [Roaming{1}]'102 --> [Settling{1}]'102
    96,  // line 56: [Roaming{2}]'102 --> []'102 [Settling{2}]'101
    97,  // line 57: [Roaming{2}]'102 --> [Settling{2}]'102
    98,  // line 56: [Roaming{3}]'102 --> []'102 [Settling{3}]'101
    99,  // line 57: [Roaming{3}]'102 --> [Settling{3}]'102
    100,  // line 56: [Roaming{4}]'102 --> []'102 [Settling{4}]'101
    101,  // line 57: [Roaming{4}]'102 --> [Settling{4}]'102
    102,  // line 56: [Roaming{5}]'102 --> []'102 [Settling{5}]'101
    103,  // line 57: [Roaming{5}]'102 --> [Settling{5}]'102
    104,  // line 56: [Roaming{6}]'102 --> []'102 [Settling{6}]'101
    105,  // line 57: [Roaming{6}]'102 --> [Settling{6}]'102
    106,  // the end
};

CF_TABLE double CHANCES[] = {
    -0.0,  // line 26: Clock{2} []'2 --> Clock{3} +[]'2
    -0.0,  // line 31: Clock{3} +[]'2 --> Clock{4} -[]'2
    -0.0,  // line 35: Clock{4} -[]'2 --> Clock{5} []'2
    -0.0,  // line 38: -[HungryHare{0}]'2 --> []'2
    -0.0,  // line 38: -[HungryHare{1}]'2 --> []'2
    -0.0,  // line 38: -[HungryHare{2}]'2 --> []'2
    -0.0,  // line 38: -[HungryHare{3}]'2 --> []'2
    -0.0,  // line 39: -[HungryLynx{0}]'2 --> []'2
    -0.0,  // line 39: -[HungryLynx{1}]'2 --> []'2
    -0.0,  // line 39: -[HungryLynx{2}]'2 --> []'2
    -0.0,  // line 39: -[HungryLynx{3}]'2 --> []'2
    -0.0,  // line 39: -[HungryLynx{4}]'2 --> []'2
    -0.0,  // line 39: -[HungryLynx{5}]'2 --> []'2
    -0.0,  // line 39: -[HungryLynx{6}]'2 --> []'2
    -0.0,  // line 40: -[FedHare{3}]'2 --> []'2
    -0.0,  // line 41: -[FedLynx{6}]'2 --> []'2
    -0.0,  // line 52: [Clock{5}]'1 --> [Clock{6}]'1
    -0.0,  // line 52: [Clock{6}]'1 --> [Clock{7}]'1
    -0.0,  // line 53: [Clock{7}]'1 --> [Clock{1}]'1
    -0.0,  // line 55: [Roaming{1}]'1 --> Roaming{1} []'1
    -0.0,  // line 58: Settling{1} []'1 --> [Lynx{1}]'1
    -0.0,  // line 55: [Roaming{2}]'1 --> Roaming{2} []'1
    -0.0,  // line 58: Settling{2} []'1 --> [Lynx{2}]'1
    -0.0,  // line 55: [Roaming{3}]'1 --> Roaming{3} []'1
    -0.0,  // line 58: Settling{3} []'1 --> [Lynx{3}]'1
    -0.0,  // line 55: [Roaming{4}]'1 --> Roaming{4} []'1
    -0.0,  // line 58: Settling{4} []'1 --> [Lynx{4}]'1
    -0.0,  // line 55: [Roaming{5}]'1 --> Roaming{5} []'1
    -0.0,  // line 58: Settling{5} []'1 --> [Lynx{5}]'1
    -0.0,  // line 55: [Roaming{6}]'1 --> Roaming{6} []'1
    -0.0,  // line 58: Settling{6} []'1 --> [Lynx{6}]'1
    -0.0,  // line 61: [WinterHare{1}]'1 --> [ThawHare{1}]'1
    -0.0,  // line 62: [ThawHare{1}]'1 --> [SpringHare{1}]'1
    -0.0,  // line 63: [SpringHare{1}]'1 --> [Hare{1}]'1
    -0.0,  // line 61: [WinterHare{2}]'1 --> [ThawHare{2}]'1
    -0.0,  // line 62: [ThawHare{2}]'1 --> [SpringHare{2}]'1
    -0.0,  // line 63: [SpringHare{2}]'1 --> [Hare{2}]'1
    -0.0,  // line 61: [WinterHare{3}]'1 --> [ThawHare{3}]'1
    -0.0,  // line 62: [ThawHare{3}]'1 --> [SpringHare{3}]'1
    -0.0,  // line 63: [SpringHare{3}]'1 --> [Hare{3}]'1
    -0.0,  // line 32: +[HungryLynx{0}, Prey*25]'2 --> -[FedLynx{0}]'2
    -0.0,  // line 32: +[HungryLynx{1}, Prey*25]'2 --> -[FedLynx{1}]'2
    -0.0,  // line 32: +[HungryLynx{2}, Prey*25]'2 --> -[FedLynx{2}]'2
    -0.0,  // line 32: +[HungryLynx{3}, Prey*25]'2 --> -[FedLynx{3}]'2
    -0.0,  // line 32: +[HungryLynx{4}, Prey*25]'2 --> -[FedLynx{4}]'2
    -0.0,  // line 32: +[HungryLynx{5}, Prey*25]'2 --> -[FedLynx{5}]'2
    -0.0,  // line 32: +[HungryLynx{6}, Prey*25]'2 --> -[FedLynx{6}]'2
    -0.0,  // line 36: -[Grass]'2 --> []'2
    -0.0,  // line 37: -[Prey]'2 --> []'2
    0.5,  // line 20: Hare{1} []'2 --> [HungryHare{1}, HungryHare{0}*4]'2
    -0.0,  // line 21: Hare{1} []'2 --> [HungryHare{1}]'2
    0.5,  // line 20: Hare{2} []'2 --> [HungryHare{0}*4, HungryHare{2}]'2
    -0.0,  // line 21: Hare{2} []'2 --> [HungryHare{2}]'2
    0.5,  // line 20: Hare{3} []'2 --> [HungryHare{0}*4, HungryHare{3}]'2
    -0.0,  // line 21: Hare{3} []'2 --> [HungryHare{3}]'2
    0.44999998807907104,  // line 22: Lynx{1} []'2 --> [HungryLynx{1}, HungryLynx{0}]'2
    -0.0,  // line 23: Lynx{1} []'2 --> [HungryLynx{1}]'2
    0.44999998807907104,  // line 22: Lynx{2} []'2 --> [HungryLynx{0}, HungryLynx{2}]'2
    -0.0,  // line 23: Lynx{2} []'2 --> [HungryLynx{2}]'2
    0.44999998807907104,  // line 22: Lynx{3} []'2 --> [HungryLynx{0}, HungryLynx{3}]'2
    -0.0,  // line 23: Lynx{3} []'2 --> [HungryLynx{3}]'2
    0.44999998807907104,  // line 22: Lynx{4} []'2 --> [HungryLynx{0}, HungryLynx{4}]'2
    -0.0,  // line 23: Lynx{4} []'2 --> [HungryLynx{4}]'2
    0.44999998807907104,  // line 22: Lynx{5} []'2 --> [HungryLynx{0}, HungryLynx{5}]'2
    -0.0,  // line 23: Lynx{5} []'2 --> [HungryLynx{5}]'2
    0.44999998807907104,  // line 22: Lynx{6} []'2 --> [HungryLynx{0}, HungryLynx{6}]'2
    -0.0,  // line 23: Lynx{6} []'2 --> [HungryLynx{6}]'2
    -0.3999999761581421,  // line 43: -[FedHare{0}]'2 --> WinterHare{1} []'2
    -0.0,  // line 44: -[FedHare{0}]'2 --> []'2
    -0.3999999761581421,  // line 43: -[FedHare{1}]'2 --> WinterHare{2} []'2
    -0.0,  // line 44: -[FedHare{1}]'2 --> []'2
    -0.3999999761581421,  // line 43: -[FedHare{2}]'2 --> WinterHare{3} []'2
    -0.0,  // line 44: -[FedHare{2}]'2 --> []'2
    -0.10000002384185791,  // line 47: -[FedLynx{0}]'2 --> Roaming{1} []'2
    -0.0,  // line 48: -[FedLynx{0}]'2 --> []'2
    -0.10000002384185791,  // line 47: -[FedLynx{1}]'2 --> Roaming{2} []'2
    -0.0,  // line 48: -[FedLynx{1}]'2 --> []'2
    -0.10000002384185791,  // line 47: -[FedLynx{2}]'2 --> Roaming{3} []'2
    -0.0,  // line 48: -[FedLynx{2}]'2 --> []'2
    -0.10000002384185791,  // line 47: -[FedLynx{3}]'2 --> Roaming{4} []'2
    -0.0,  // line 48: -[FedLynx{3}]'2 --> []'2
    -0.10000002384185791,  // line 47: -[FedLynx{4}]'2 --> Roaming{5} []'2
    -0.0,  // line 48: -[FedLynx{4}]'2 --> []'2
    -0.10000002384185791,  // line 47: -[FedLynx{5}]'2 --> Roaming{6} []'2
    -0.0,  // line 48: -[FedLynx{5}]'2 --> []'2
    -0.25,  // line 27: [Grass*10, HungryHare{0}]'2 --> +[FedHare{0}]'2
    -0.0,  // line 28: [Grass*10, HungryHare{0}]'2 --> +[Prey]'2
    -0.25,  // line 27: [Grass*10, HungryHare{1}]'2 --> +[FedHare{1}]'2
    -0.0,  // line 28: [Grass*10, HungryHare{1}]'2 --> +[Prey]'2
    -0.25,  // line 27: [Grass*10, HungryHare{2}]'2 --> +[FedHare{2}]'2
    -0.0,  // line 28: [Grass*10, HungryHare{2}]'2 --> +[Prey]'2
    -0.25,  // line 27: [Grass*10, HungryHare{3}]'2 --> +[FedHare{3}]'2
    -0.0,  // line 28: [Grass*10, HungryHare{3}]'2 --> +[Prey]'2
    -0.0,  // line 19: Clock{1} []'2,101 --> Clock{2} [Grass*90000]'2,101
    0.10000000372529039,  // line 56: [Roaming{1}]'101 --> []'101 [Settling{1}]'102
    -0.0,  // line 57: [Roaming{1}]'101 --> [Settling{1}]'101
    0.10000000372529039,  // line 56: [Roaming{2}]'101 --> []'101 [Settling{2}]'102
    -0.0,  // line 57: [Roaming{2}]'101 --> [Settling{2}]'101
    0.10000000372529039,  // line 56: [Roaming{3}]'101 --> []'101 [Settling{3}]'102
    -0.0,  // line 57: [Roaming{3}]'101 --> [Settling{3}]'101
    0.10000000372529039,  // line 56: [Roaming{4}]'101 --> []'101 [Settling{4}]'102
    -0.0,  // line 57: [Roaming{4}]'101 --> [Settling{4}]'101
    0.10000000372529039,  // line 56: [Roaming{5}]'101 --> []'101 [Settling{5}]'102
    -0.0,  // line 57: [Roaming{5}]'101 --> [Settling{5}]'101
    0.10000000372529039,  // line 56: [Roaming{6}]'101 --> []'101 [Settling{6}]'102
    -0.0,  // line 57: [Roaming{6}]'101 --> [Settling{6}]'101
    -0.0,  // line 19: Clock{1} []'2,102 --> Clock{2} [Grass*45000]'2,102
    0.10000000372529039,  // line 56: [Roaming{1}]'102 --> []'102 [Settling{1}]'101
    -0.0,  // line 57: [Roaming{1}]'102 --> [Settling{1}]'102
    0.10000000372529039,  // line 56: [Roaming{2}]'102 --> []'102 [Settling{2}]'101
    -0.0,  // line 57: [Roaming{2}]'102 --> [Settling{2}]'102
    0.10000000372529039,  // line 56: [Roaming{3}]'102 --> []'102 [Settling{3}]'101
    -0.0,  // line 57: [Roaming{3}]'102 --> [Settling{3}]'102
    0.10000000372529039,  // line 56: [Roaming{4}]'102 --> []'102 [Settling{4}]'101
    -0.0,  // line 57: [Roaming{4}]'102 --> [Settling{4}]'102
    0.10000000372529039,  // line 56: [Roaming{5}]'102 --> []'102 [Settling{5}]'101
    -0.0,  // line 57: [Roaming{5}]'102 --> [Settling{5}]'102
    0.10000000372529039,  // line 56: [Roaming{6}]'102 --> []'102 [Settling{6}]'101
    -0.0,  // line 57: [Roaming{6}]'102 --> [Settling{6}]'102
};

CF_TABLE Term PRODUCTS[] = {
    {16, 0, 1},  // Clock{3} in 1
    {17, 0, 1},  // Clock{4} in 1
    {18, 0, 1},  // Clock{5} in 1
    {19, 0, 1},  // Clock{6} in 1
    {20, 0, 1},  // Clock{7} in 1
    {14, 0, 1},  // Clock{1} in 1
    {2, 0, 1},  // Roaming{1} in the environment
    {24, 0, 1},  // Lynx{1} in 1
    {3, 0, 1},  // Roaming{2} in the environment
    {25, 0, 1},  // Lynx{2} in 1
    {4, 0, 1},  // Roaming{3} in the environment
    {26, 0, 1},  // Lynx{3} in 1
    {5, 0, 1},  // Roaming{4} in the environment
    {27, 0, 1},  // Lynx{4} in 1
    {6, 0, 1},  // Roaming{5} in the environment
    {28, 0, 1},  // Lynx{5} in 1
    {7, 0, 1},  // Roaming{6} in the environment
    {29, 0, 1},  // Lynx{6} in 1
    {39, 0, 1},  // ThawHare{1} in 1
    {36, 0, 1},  // SpringHare{1} in 1
    {21, 0, 1},  // Hare{1} in 1
    {40, 0, 1},  // ThawHare{2} in 1
    {37, 0, 1},  // SpringHare{2} in 1
    {22, 0, 1},  // Hare{2} in 1
    {41, 0, 1},  // ThawHare{3} in 1
    {38, 0, 1},  // SpringHare{3} in 1
    {23, 0, 1},  // Hare{3} in 1
    {49, 0, 1},  // FedLynx{0} in 2
    {50, 0, 1},  // FedLynx{1} in 2
    {51, 0, 1},  // FedLynx{2} in 2
    {52, 0, 1},  // FedLynx{3} in 2
    {53, 0, 1},  // FedLynx{4} in 2
    {54, 0, 1},  // FedLynx{5} in 2
    {55, 0, 1},  // FedLynx{6} in 2
    {57, 0, 1},  // HungryHare{1} in 2
    {56, 0, 4},  // HungryHare{0} in 2
    {57, 0, 1},  // HungryHare{1} in 2
    {56, 0, 4},  // HungryHare{0} in 2
    {58, 0, 1},  // HungryHare{2} in 2
    {58, 0, 1},  // HungryHare{2} in 2
    {56, 0, 4},  // HungryHare{0} in 2
    {59, 0, 1},  // HungryHare{3} in 2
    {59, 0, 1},  // HungryHare{3} in 2
    {61, 0, 1},  // HungryLynx{1} in 2
    {60, 0, 1},  // HungryLynx{0} in 2
    {61, 0, 1},  // HungryLynx{1} in 2
    {60, 0, 1},  // HungryLynx{0} in 2
    {62, 0, 1},  // HungryLynx{2} in 2
    {62, 0, 1},  // HungryLynx{2} in 2
    {60, 0, 1},  // HungryLynx{0} in 2
    {63, 0, 1},  // HungryLynx{3} in 2
    {63, 0, 1},  // HungryLynx{3} in 2
    {60, 0, 1},  // HungryLynx{0} in 2
    {64, 0, 1},  // HungryLynx{4} in 2
    {64, 0, 1},  // HungryLynx{4} in 2
    {60, 0, 1},  // HungryLynx{0} in 2
    {65, 0, 1},  // HungryLynx{5} in 2
    {65, 0, 1},  // HungryLynx{5} in 2
    {60, 0, 1},  // HungryLynx{0} in 2
    {66, 0, 1},  // HungryLynx{6} in 2
    {66, 0, 1},  // HungryLynx{6} in 2
    {42, 0, 1},  // WinterHare{1} in 1
    {43, 0, 1},  // WinterHare{2} in 1
    {44, 0, 1},  // WinterHare{3} in 1
    {30, 0, 1},  // Roaming{1} in 1
    {31, 0, 1},  // Roaming{2} in 1
    {32, 0, 1},  // Roaming{3} in 1
    {33, 0, 1},  // Roaming{4} in 1
    {34, 0, 1},  // Roaming{5} in 1
    {35, 0, 1},  // Roaming{6} in 1
    {45, 0, 1},  // FedHare{0} in 2
    {1, 0, 1},  // Prey in 2
    {46, 0, 1},  // FedHare{1} in 2
    {1, 0, 1},  // Prey in 2
    {47, 0, 1},  // FedHare{2} in 2
    {1, 0, 1},  // Prey in 2
    {48, 0, 1},  // FedHare{3} in 2
    {1, 0, 1},  // Prey in 2
    {15, 0, 1},  // Clock{2} in 1
    {0, 0, 90000},  // Grass in 2
    {76, 0, 1},  // Settling{1} to 102
    {8, 0, 1},  // Settling{1} in the environment
    {77, 0, 1},  // Settling{2} to 102
    {9, 0, 1},  // Settling{2} in the environment
    {78, 0, 1},  // Settling{3} to 102
    {10, 0, 1},  // Settling{3} in the environment
    {79, 0, 1},  // Settling{4} to 102
    {11, 0, 1},  // Settling{4} in the environment
    {80, 0, 1},  // Settling{5} to 102
    {12, 0, 1},  // Settling{5} in the environment
    {81, 0, 1},  // Settling{6} to 102
    {13, 0, 1},  // Settling{6} in the environment
    {15, 0, 1},  // Clock{2} in 1
    {0, 0, 45000},  // Grass in 2
    {70, 0, 1},  // Settling{1} to 101
    {8, 0, 1},  // Settling{1} in the environment
    {71, 0, 1},  // Settling{2} to 101
    {9, 0, 1},  // Settling{2} in the environment
    {72, 0, 1},  // Settling{3} to 101
    {10, 0, 1},  // Settling{3} in the environment
    {73, 0, 1},  // Settling{4} to 101
    {11, 0, 1},  // Settling{4} in the environment
    {74, 0, 1},  // Settling{5} to 101
    {12, 0, 1},  // Settling{5} in the environment
    {75, 0, 1},  // Settling{6} to 101
    {13, 0, 1},  // Settling{6} in the environment
};

CF_TABLE u32 ARRIVAL_PLACES[] = {
    8, 9, 10, 11, 12, 13,
};

CF_TABLE u32 OWN_STARTS[] = {
    1, 3, 4,
};

CF_TABLE Start STARTS[] = {
    {14, NONE, 1},  // Clock{1} in 1
    {21, NONE, 2000},  // Hare{1} in 1
    {24, NONE, 30},  // Lynx{1} in 1
    {21, NONE, 500},  // Hare{1} in 1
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
