// A population dynamics P system, simulated by DCBA. Written by Cytoforge from two-valleys.pli.
// Layouts: run, environment. The tables' rows are described in dcba/types.cuh.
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
    {15, 0, 0, 0x224},  // Clock{2} []'2
    {16, 1, 1, 0x209},  // Clock{3} +[]'2
    {17, 2, 2, 0x202},  // Clock{4} -[]'2
    {56, 3, 3, 0x202},  // -[HungryHare{0}]'2
    {57, 4, 4, 0x202},  // -[HungryHare{1}]'2
    {58, 5, 5, 0x202},  // -[HungryHare{2}]'2
    {59, 6, 6, 0x202},  // -[HungryHare{3}]'2
    {60, 7, 7, 0x202},  // -[HungryLynx{0}]'2
    {61, 8, 8, 0x202},  // -[HungryLynx{1}]'2
    {62, 9, 9, 0x202},  // -[HungryLynx{2}]'2
    {63, 10, 10, 0x202},  // -[HungryLynx{3}]'2
    {64, 11, 11, 0x202},  // -[HungryLynx{4}]'2
    {65, 12, 12, 0x202},  // -[HungryLynx{5}]'2
    {66, 13, 13, 0x202},  // -[HungryLynx{6}]'2
    {48, 14, 14, 0x202},  // -[FedHare{3}]'2
    {55, 15, 15, 0x202},  // -[FedLynx{6}]'2
    {18, 16, 16, 0x100},  // [Clock{5}]'1
    {19, 17, 17, 0x100},  // [Clock{6}]'1
    {20, 18, 18, 0x100},  // [Clock{7}]'1
    {30, 19, 19, 0x100},  // [Roaming{1}]'1
    {8, 20, 20, 0x100},  // Settling{1} []'1
    {31, 21, 21, 0x100},  // [Roaming{2}]'1
    {9, 22, 22, 0x100},  // Settling{2} []'1
    {32, 23, 23, 0x100},  // [Roaming{3}]'1
    {10, 24, 24, 0x100},  // Settling{3} []'1
    {33, 25, 25, 0x100},  // [Roaming{4}]'1
    {11, 26, 26, 0x100},  // Settling{4} []'1
    {34, 27, 27, 0x100},  // [Roaming{5}]'1
    {12, 28, 28, 0x100},  // Settling{5} []'1
    {35, 29, 29, 0x100},  // [Roaming{6}]'1
    {13, 30, 30, 0x100},  // Settling{6} []'1
    {42, 31, 31, 0x100},  // [WinterHare{1}]'1
    {39, 32, 32, 0x100},  // [ThawHare{1}]'1
    {36, 33, 33, 0x100},  // [SpringHare{1}]'1
    {43, 34, 34, 0x100},  // [WinterHare{2}]'1
    {40, 35, 35, 0x100},  // [ThawHare{2}]'1
    {37, 36, 36, 0x100},  // [SpringHare{2}]'1
    {44, 37, 37, 0x100},  // [WinterHare{3}]'1
    {41, 38, 38, 0x100},  // [ThawHare{3}]'1
    {38, 39, 39, 0x100},  // [SpringHare{3}]'1
    {60, 40, 40, 0x219},  // +[HungryLynx{0}, Prey*25]'2
    {61, 42, 41, 0x219},  // +[HungryLynx{1}, Prey*25]'2
    {62, 44, 42, 0x219},  // +[HungryLynx{2}, Prey*25]'2
    {63, 46, 43, 0x219},  // +[HungryLynx{3}, Prey*25]'2
    {64, 48, 44, 0x219},  // +[HungryLynx{4}, Prey*25]'2
    {65, 50, 45, 0x219},  // +[HungryLynx{5}, Prey*25]'2
    {66, 52, 46, 0x219},  // +[HungryLynx{6}, Prey*25]'2
    {0, 54, 47, 0x212},  // -[Grass]'2
    {1, 55, 48, 0x212},  // -[Prey]'2
    {21, 56, 49, 0x220},  // Hare{1} []'2
    {22, 57, 51, 0x220},  // Hare{2} []'2
    {23, 58, 53, 0x220},  // Hare{3} []'2
    {24, 59, 55, 0x220},  // Lynx{1} []'2
    {25, 60, 57, 0x220},  // Lynx{2} []'2
    {26, 61, 59, 0x220},  // Lynx{3} []'2
    {27, 62, 61, 0x220},  // Lynx{4} []'2
    {28, 63, 63, 0x220},  // Lynx{5} []'2
    {29, 64, 65, 0x220},  // Lynx{6} []'2
    {45, 65, 67, 0x202},  // -[FedHare{0}]'2
    {46, 66, 69, 0x202},  // -[FedHare{1}]'2
    {47, 67, 71, 0x202},  // -[FedHare{2}]'2
    {49, 68, 73, 0x202},  // -[FedLynx{0}]'2
    {50, 69, 75, 0x202},  // -[FedLynx{1}]'2
    {51, 70, 77, 0x202},  // -[FedLynx{2}]'2
    {52, 71, 79, 0x202},  // -[FedLynx{3}]'2
    {53, 72, 81, 0x202},  // -[FedLynx{4}]'2
    {54, 73, 83, 0x202},  // -[FedLynx{5}]'2
    {56, 74, 85, 0x234},  // [Grass*10, HungryHare{0}]'2
    {57, 76, 87, 0x234},  // [Grass*10, HungryHare{1}]'2
    {58, 78, 89, 0x234},  // [Grass*10, HungryHare{2}]'2
    {59, 80, 91, 0x234},  // [Grass*10, HungryHare{3}]'2
    {14, 82, 93, 0x220},  // Clock{1} []'2,101
    {2, 83, 94, 0x0},  // [Roaming{1}]'101
    {3, 84, 96, 0x0},  // [Roaming{2}]'101
    {4, 85, 98, 0x0},  // [Roaming{3}]'101
    {5, 86, 100, 0x0},  // [Roaming{4}]'101
    {6, 87, 102, 0x0},  // [Roaming{5}]'101
    {7, 88, 104, 0x0},  // [Roaming{6}]'101
    {14, 89, 106, 0x220},  // Clock{1} []'2,102
    {2, 90, 107, 0x0},  // [Roaming{1}]'102
    {3, 91, 109, 0x0},  // [Roaming{2}]'102
    {4, 92, 111, 0x0},  // [Roaming{3}]'102
    {5, 93, 113, 0x0},  // [Roaming{4}]'102
    {6, 94, 115, 0x0},  // [Roaming{5}]'102
    {7, 95, 117, 0x0},  // [Roaming{6}]'102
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
    0,  // Clock{2} []'2 --> Clock{3} +[]'2 (line 26)
    1,  // Clock{3} +[]'2 --> Clock{4} -[]'2 (line 31)
    2,  // Clock{4} -[]'2 --> Clock{5} []'2 (line 35)
    3,  // -[HungryHare{0}]'2 --> []'2 (line 38)
    3,  // -[HungryHare{1}]'2 --> []'2 (line 38)
    3,  // -[HungryHare{2}]'2 --> []'2 (line 38)
    3,  // -[HungryHare{3}]'2 --> []'2 (line 38)
    3,  // -[HungryLynx{0}]'2 --> []'2 (line 39)
    3,  // -[HungryLynx{1}]'2 --> []'2 (line 39)
    3,  // -[HungryLynx{2}]'2 --> []'2 (line 39)
    3,  // -[HungryLynx{3}]'2 --> []'2 (line 39)
    3,  // -[HungryLynx{4}]'2 --> []'2 (line 39)
    3,  // -[HungryLynx{5}]'2 --> []'2 (line 39)
    3,  // -[HungryLynx{6}]'2 --> []'2 (line 39)
    3,  // -[FedHare{3}]'2 --> []'2 (line 40)
    3,  // -[FedLynx{6}]'2 --> []'2 (line 41)
    3,  // [Clock{5}]'1 --> [Clock{6}]'1 (line 52)
    4,  // [Clock{6}]'1 --> [Clock{7}]'1 (line 52)
    5,  // [Clock{7}]'1 --> [Clock{1}]'1 (line 53)
    6,  // [Roaming{1}]'1 --> Roaming{1} []'1 (line 55)
    7,  // Settling{1} []'1 --> [Lynx{1}]'1 (line 58)
    8,  // [Roaming{2}]'1 --> Roaming{2} []'1 (line 55)
    9,  // Settling{2} []'1 --> [Lynx{2}]'1 (line 58)
    10,  // [Roaming{3}]'1 --> Roaming{3} []'1 (line 55)
    11,  // Settling{3} []'1 --> [Lynx{3}]'1 (line 58)
    12,  // [Roaming{4}]'1 --> Roaming{4} []'1 (line 55)
    13,  // Settling{4} []'1 --> [Lynx{4}]'1 (line 58)
    14,  // [Roaming{5}]'1 --> Roaming{5} []'1 (line 55)
    15,  // Settling{5} []'1 --> [Lynx{5}]'1 (line 58)
    16,  // [Roaming{6}]'1 --> Roaming{6} []'1 (line 55)
    17,  // Settling{6} []'1 --> [Lynx{6}]'1 (line 58)
    18,  // [WinterHare{1}]'1 --> [ThawHare{1}]'1 (line 61)
    19,  // [ThawHare{1}]'1 --> [SpringHare{1}]'1 (line 62)
    20,  // [SpringHare{1}]'1 --> [Hare{1}]'1 (line 63)
    21,  // [WinterHare{2}]'1 --> [ThawHare{2}]'1 (line 61)
    22,  // [ThawHare{2}]'1 --> [SpringHare{2}]'1 (line 62)
    23,  // [SpringHare{2}]'1 --> [Hare{2}]'1 (line 63)
    24,  // [WinterHare{3}]'1 --> [ThawHare{3}]'1 (line 61)
    25,  // [ThawHare{3}]'1 --> [SpringHare{3}]'1 (line 62)
    26,  // [SpringHare{3}]'1 --> [Hare{3}]'1 (line 63)
    27,  // +[HungryLynx{0}, Prey*25]'2 --> -[FedLynx{0}]'2 (line 32)
    28,  // +[HungryLynx{1}, Prey*25]'2 --> -[FedLynx{1}]'2 (line 32)
    29,  // +[HungryLynx{2}, Prey*25]'2 --> -[FedLynx{2}]'2 (line 32)
    30,  // +[HungryLynx{3}, Prey*25]'2 --> -[FedLynx{3}]'2 (line 32)
    31,  // +[HungryLynx{4}, Prey*25]'2 --> -[FedLynx{4}]'2 (line 32)
    32,  // +[HungryLynx{5}, Prey*25]'2 --> -[FedLynx{5}]'2 (line 32)
    33,  // +[HungryLynx{6}, Prey*25]'2 --> -[FedLynx{6}]'2 (line 32)
    34,  // -[Grass]'2 --> []'2 (line 36)
    34,  // -[Prey]'2 --> []'2 (line 37)
    34,  // Hare{1} []'2 --> [HungryHare{1}, HungryHare{0}*4]'2 (line 20)
    36,  // Hare{1} []'2 --> [HungryHare{1}]'2 (line 21)
    37,  // Hare{2} []'2 --> [HungryHare{0}*4, HungryHare{2}]'2 (line 20)
    39,  // Hare{2} []'2 --> [HungryHare{2}]'2 (line 21)
    40,  // Hare{3} []'2 --> [HungryHare{0}*4, HungryHare{3}]'2 (line 20)
    42,  // Hare{3} []'2 --> [HungryHare{3}]'2 (line 21)
    43,  // Lynx{1} []'2 --> [HungryLynx{1}, HungryLynx{0}]'2 (line 22)
    45,  // Lynx{1} []'2 --> [HungryLynx{1}]'2 (line 23)
    46,  // Lynx{2} []'2 --> [HungryLynx{0}, HungryLynx{2}]'2 (line 22)
    48,  // Lynx{2} []'2 --> [HungryLynx{2}]'2 (line 23)
    49,  // Lynx{3} []'2 --> [HungryLynx{0}, HungryLynx{3}]'2 (line 22)
    51,  // Lynx{3} []'2 --> [HungryLynx{3}]'2 (line 23)
    52,  // Lynx{4} []'2 --> [HungryLynx{0}, HungryLynx{4}]'2 (line 22)
    54,  // Lynx{4} []'2 --> [HungryLynx{4}]'2 (line 23)
    55,  // Lynx{5} []'2 --> [HungryLynx{0}, HungryLynx{5}]'2 (line 22)
    57,  // Lynx{5} []'2 --> [HungryLynx{5}]'2 (line 23)
    58,  // Lynx{6} []'2 --> [HungryLynx{0}, HungryLynx{6}]'2 (line 22)
    60,  // Lynx{6} []'2 --> [HungryLynx{6}]'2 (line 23)
    61,  // -[FedHare{0}]'2 --> WinterHare{1} []'2 (line 43)
    62,  // -[FedHare{0}]'2 --> []'2 (line 44)
    62,  // -[FedHare{1}]'2 --> WinterHare{2} []'2 (line 43)
    63,  // -[FedHare{1}]'2 --> []'2 (line 44)
    63,  // -[FedHare{2}]'2 --> WinterHare{3} []'2 (line 43)
    64,  // -[FedHare{2}]'2 --> []'2 (line 44)
    64,  // -[FedLynx{0}]'2 --> Roaming{1} []'2 (line 47)
    65,  // -[FedLynx{0}]'2 --> []'2 (line 48)
    65,  // -[FedLynx{1}]'2 --> Roaming{2} []'2 (line 47)
    66,  // -[FedLynx{1}]'2 --> []'2 (line 48)
    66,  // -[FedLynx{2}]'2 --> Roaming{3} []'2 (line 47)
    67,  // -[FedLynx{2}]'2 --> []'2 (line 48)
    67,  // -[FedLynx{3}]'2 --> Roaming{4} []'2 (line 47)
    68,  // -[FedLynx{3}]'2 --> []'2 (line 48)
    68,  // -[FedLynx{4}]'2 --> Roaming{5} []'2 (line 47)
    69,  // -[FedLynx{4}]'2 --> []'2 (line 48)
    69,  // -[FedLynx{5}]'2 --> Roaming{6} []'2 (line 47)
    70,  // -[FedLynx{5}]'2 --> []'2 (line 48)
    70,  // [Grass*10, HungryHare{0}]'2 --> +[FedHare{0}]'2 (line 27)
    71,  // [Grass*10, HungryHare{0}]'2 --> +[Prey]'2 (line 28)
    72,  // [Grass*10, HungryHare{1}]'2 --> +[FedHare{1}]'2 (line 27)
    73,  // [Grass*10, HungryHare{1}]'2 --> +[Prey]'2 (line 28)
    74,  // [Grass*10, HungryHare{2}]'2 --> +[FedHare{2}]'2 (line 27)
    75,  // [Grass*10, HungryHare{2}]'2 --> +[Prey]'2 (line 28)
    76,  // [Grass*10, HungryHare{3}]'2 --> +[FedHare{3}]'2 (line 27)
    77,  // [Grass*10, HungryHare{3}]'2 --> +[Prey]'2 (line 28)
    78,  // Clock{1} []'2,101 --> Clock{2} [Grass*90000]'2,101 (line 19)
    80,  // [Roaming{1}]'101 --> []'101 [Settling{1}]'102 (line 56)
    81,  // [Roaming{1}]'101 --> [Settling{1}]'101 (line 57)
    82,  // [Roaming{2}]'101 --> []'101 [Settling{2}]'102 (line 56)
    83,  // [Roaming{2}]'101 --> [Settling{2}]'101 (line 57)
    84,  // [Roaming{3}]'101 --> []'101 [Settling{3}]'102 (line 56)
    85,  // [Roaming{3}]'101 --> [Settling{3}]'101 (line 57)
    86,  // [Roaming{4}]'101 --> []'101 [Settling{4}]'102 (line 56)
    87,  // [Roaming{4}]'101 --> [Settling{4}]'101 (line 57)
    88,  // [Roaming{5}]'101 --> []'101 [Settling{5}]'102 (line 56)
    89,  // [Roaming{5}]'101 --> [Settling{5}]'101 (line 57)
    90,  // [Roaming{6}]'101 --> []'101 [Settling{6}]'102 (line 56)
    91,  // [Roaming{6}]'101 --> [Settling{6}]'101 (line 57)
    92,  // Clock{1} []'2,102 --> Clock{2} [Grass*45000]'2,102 (line 19)
    94,  // [Roaming{1}]'102 --> []'102 [Settling{1}]'101 (line 56)
    95,  // [Roaming{1}]'102 --> [Settling{1}]'102 (line 57)
    96,  // [Roaming{2}]'102 --> []'102 [Settling{2}]'101 (line 56)
    97,  // [Roaming{2}]'102 --> [Settling{2}]'102 (line 57)
    98,  // [Roaming{3}]'102 --> []'102 [Settling{3}]'101 (line 56)
    99,  // [Roaming{3}]'102 --> [Settling{3}]'102 (line 57)
    100,  // [Roaming{4}]'102 --> []'102 [Settling{4}]'101 (line 56)
    101,  // [Roaming{4}]'102 --> [Settling{4}]'102 (line 57)
    102,  // [Roaming{5}]'102 --> []'102 [Settling{5}]'101 (line 56)
    103,  // [Roaming{5}]'102 --> [Settling{5}]'102 (line 57)
    104,  // [Roaming{6}]'102 --> []'102 [Settling{6}]'101 (line 56)
    105,  // [Roaming{6}]'102 --> [Settling{6}]'102 (line 57)
    106,  // the end
};

CF_TABLE double CHANCES[] = {
    -0.0,  // rule 0
    -0.0,  // rule 1
    -0.0,  // rule 2
    -0.0,  // rule 3
    -0.0,  // rule 4
    -0.0,  // rule 5
    -0.0,  // rule 6
    -0.0,  // rule 7
    -0.0,  // rule 8
    -0.0,  // rule 9
    -0.0,  // rule 10
    -0.0,  // rule 11
    -0.0,  // rule 12
    -0.0,  // rule 13
    -0.0,  // rule 14
    -0.0,  // rule 15
    -0.0,  // rule 16
    -0.0,  // rule 17
    -0.0,  // rule 18
    -0.0,  // rule 19
    -0.0,  // rule 20
    -0.0,  // rule 21
    -0.0,  // rule 22
    -0.0,  // rule 23
    -0.0,  // rule 24
    -0.0,  // rule 25
    -0.0,  // rule 26
    -0.0,  // rule 27
    -0.0,  // rule 28
    -0.0,  // rule 29
    -0.0,  // rule 30
    -0.0,  // rule 31
    -0.0,  // rule 32
    -0.0,  // rule 33
    -0.0,  // rule 34
    -0.0,  // rule 35
    -0.0,  // rule 36
    -0.0,  // rule 37
    -0.0,  // rule 38
    -0.0,  // rule 39
    -0.0,  // rule 40
    -0.0,  // rule 41
    -0.0,  // rule 42
    -0.0,  // rule 43
    -0.0,  // rule 44
    -0.0,  // rule 45
    -0.0,  // rule 46
    -0.0,  // rule 47
    -0.0,  // rule 48
    0.5,  // rule 49
    -0.0,  // rule 50
    0.5,  // rule 51
    -0.0,  // rule 52
    0.5,  // rule 53
    -0.0,  // rule 54
    0.44999998807907104,  // rule 55
    -0.0,  // rule 56
    0.44999998807907104,  // rule 57
    -0.0,  // rule 58
    0.44999998807907104,  // rule 59
    -0.0,  // rule 60
    0.44999998807907104,  // rule 61
    -0.0,  // rule 62
    0.44999998807907104,  // rule 63
    -0.0,  // rule 64
    0.44999998807907104,  // rule 65
    -0.0,  // rule 66
    -0.3999999761581421,  // rule 67
    -0.0,  // rule 68
    -0.3999999761581421,  // rule 69
    -0.0,  // rule 70
    -0.3999999761581421,  // rule 71
    -0.0,  // rule 72
    -0.10000002384185791,  // rule 73
    -0.0,  // rule 74
    -0.10000002384185791,  // rule 75
    -0.0,  // rule 76
    -0.10000002384185791,  // rule 77
    -0.0,  // rule 78
    -0.10000002384185791,  // rule 79
    -0.0,  // rule 80
    -0.10000002384185791,  // rule 81
    -0.0,  // rule 82
    -0.10000002384185791,  // rule 83
    -0.0,  // rule 84
    -0.25,  // rule 85
    -0.0,  // rule 86
    -0.25,  // rule 87
    -0.0,  // rule 88
    -0.25,  // rule 89
    -0.0,  // rule 90
    -0.25,  // rule 91
    -0.0,  // rule 92
    -0.0,  // rule 93
    0.10000000372529039,  // rule 94
    -0.0,  // rule 95
    0.10000000372529039,  // rule 96
    -0.0,  // rule 97
    0.10000000372529039,  // rule 98
    -0.0,  // rule 99
    0.10000000372529039,  // rule 100
    -0.0,  // rule 101
    0.10000000372529039,  // rule 102
    -0.0,  // rule 103
    0.10000000372529039,  // rule 104
    -0.0,  // rule 105
    -0.0,  // rule 106
    0.10000000372529039,  // rule 107
    -0.0,  // rule 108
    0.10000000372529039,  // rule 109
    -0.0,  // rule 110
    0.10000000372529039,  // rule 111
    -0.0,  // rule 112
    0.10000000372529039,  // rule 113
    -0.0,  // rule 114
    0.10000000372529039,  // rule 115
    -0.0,  // rule 116
    0.10000000372529039,  // rule 117
    -0.0,  // rule 118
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
