// A P system with active membranes. Written by Cytoforge. Line numbers refer to infection.pli.
// After an edit, `cytoforge run` on this folder compiles and runs it as it stands.
//
// Method: stepwise. The initial configuration is in program.json.
// Layout, on either device: membranes lie in tiles of 64, as objects evolve at random and leave them little in common.
// One thread takes a tile, as the order of random choices matters.
#include "stepwise/rules.cuh"

#define CF_RANDOM_EVOLUTION 1  // 1 if an object has a choice of evolution rules

namespace cf::model {
constexpr u32 TILE = 64;  // membranes that share a list of objects
constexpr bool SEND_INS = true, DISSOLUTION = true, DIVISION = true;

// {type, kind consumed, offer, {new charge of each daughter}, {range of each daughter's products}}
CF_TABLE Rule RULES[] = {
    {EVOLVE, 3, NONE, {NEUTRAL}, {0, 1, 1}},     // 0: [latent{3} --> latent{2}]'tissue, line 21
    {EVOLVE, 7, NONE, {NEUTRAL}, {1, 2, 2}},     // 1: [latent{1} --> latent{0}]'tissue, line 21
    {EVOLVE, 8, NONE, {NEUTRAL}, {2, 3, 3}},     // 2: [latent{0} --> virion]'tissue, line 22
    {EVOLVE, 9, NONE, {NEUTRAL}, {3, 4, 4}},     // 3: [latent{2} --> latent{1}]'tissue, line 21
    {SEND_OUT, 15, NONE, {NEUTRAL}, {4, 5, 5}},  // 4: [signal]'tissue --> signal []'tissue, line 32
    {DIVIDE, 16, NONE, {NEUTRAL, NEUTRAL}, {5, 6, 7}}, // 5: [young{3}]'cell --> [young{2}]'cell [young{2}]'cell, line 18
    {DIVIDE, 17, NONE, {NEUTRAL, NEUTRAL}, {7, 8, 9}}, // 6: [young{1}]'cell --> [young{0}]'cell [young{0}]'cell, line 18
    {EVOLVE, 18, NONE, {NEUTRAL}, {9, 10, 10}},  // 7: [young{0} --> protein*3]'cell, line 23
    {DIVIDE, 19, NONE, {NEUTRAL, NEUTRAL}, {10, 11, 12}}, // 8: [young{2}]'cell --> [young{1}]'cell [young{1}]'cell, line 18
    {EVOLVE, 21, NONE, {POSITIVE}, {12, 13, 13}}, // 9: +[genome --> cleared]'cell, line 24
    {EVOLVE, 21, NONE, {POSITIVE}, {13, 14, 14}}, // 10: +[genome --> copied]'cell, line 25
    {SEND_OUT, 22, NONE, {NEGATIVE}, {14, 15, 15}}, // 11: +[cleared]'cell --> signal -[]'cell, line 31
    {DISSOLVE, 23, NONE, {POSITIVE}, {15, 16, 16}}, // 12: +[copied]'cell --> virion*2, line 35
    {SEND_IN, 0, 0, {POSITIVE}, {16, 17, 17}},   // 13: virion []'cell --> +[genome]'cell, line 28
    {},
};

// {multiplicity, kind}, or {multiplicity, object} for a product that leaves the membrane. A kind is an object in a
// label.
CF_TABLE Product PRODUCTS[] = {
    {1u, 9},                                     // 0: latent{2} in tissue
    {1u, 8},                                     // 1: latent{0} in tissue
    {1u, 10},                                    // 2: virion in tissue
    {1u, 7},                                     // 3: latent{1} in tissue
    {1u, 13},                                    // 4: signal outside
    {1u, 19},                                    // 5: young{2} in cell
    {1u, 19},                                    // 6: young{2} in cell
    {1u, 18},                                    // 7: young{0} in cell
    {1u, 18},                                    // 8: young{0} in cell
    {3u, 20},                                    // 9: protein in cell
    {1u, 17},                                    // 10: young{1} in cell
    {1u, 17},                                    // 11: young{1} in cell
    {1u, 22},                                    // 12: cleared in cell
    {1u, 23},                                    // 13: copied in cell
    {1u, 13},                                    // 14: signal outside
    {2u, 8},                                     // 15: virion outside
    {1u, 21},                                    // 16: genome in cell
    {},
};

// For each kind: what it evolves into in a neutral, a positive and a negative membrane, and its flags.
CF_TABLE Kind KINDS[] = {
    {{0, 0, 0}, 0},                              // 0: nothing
    {{1, 1, 1}, 0},                              // 1: signal in environment
    {{2, 2, 2}, 0},                              // 2: young{3} in tissue
    {{9, 3, 3}, EVOLVES << NEUTRAL},             // 3: latent{3} in tissue
    {{4, 4, 4}, 0},                              // 4: young{1} in tissue
    {{5, 5, 5}, 0},                              // 5: young{0} in tissue
    {{6, 6, 6}, 0},                              // 6: young{2} in tissue
    {{8, 7, 7}, EVOLVES << NEUTRAL},             // 7: latent{1} in tissue
    {{10, 8, 8}, EVOLVES << NEUTRAL},            // 8: latent{0} in tissue
    {{7, 9, 9}, EVOLVES << NEUTRAL},             // 9: latent{2} in tissue
    {{10, 10, 10}, OFFERED},                     // 10: virion in tissue
    {{11, 11, 11}, 0},                           // 11: protein in tissue
    {{12, 12, 12}, 0},                           // 12: genome in tissue
    {{13, 13, 13}, 0},                           // 13: cleared in tissue
    {{14, 14, 14}, 0},                           // 14: copied in tissue
    {{15, 15, 15}, BLOCKING << NEUTRAL},         // 15: signal in tissue
    {{16, 16, 16}, BLOCKING << NEUTRAL},         // 16: young{3} in cell
    {{17, 17, 17}, BLOCKING << NEUTRAL},         // 17: young{1} in cell
    {{SEVERAL, 18, 18}, EVOLVES << NEUTRAL},     // 18: young{0} in cell
    {{19, 19, 19}, BLOCKING << NEUTRAL},         // 19: young{2} in cell
    {{20, 20, 20}, 0},                           // 20: protein in cell
    {{21, SEVERAL, 21}, EVOLVES << POSITIVE},    // 21: genome in cell
    {{22, 22, 22}, BLOCKING << POSITIVE},        // 22: cleared in cell
    {{23, 23, 23}, BLOCKING << POSITIVE},        // 23: copied in cell
};

// {object, offer, {where its evolution rules and its blocking rules start, for each charge}}
CF_TABLE KindRules KIND_RULES[] = {
    {0, 0, {0, 0, 0, 0, 0, 0, 0}},               // 0: nothing
    {13, NONE, {0, 0, 0, 0, 0, 0, 0}},           // 1: signal in environment
    {0, NONE, {0, 0, 0, 0, 0, 0, 0}},            // 2: young{3} in tissue
    {1, NONE, {0, 1, 1, 1, 1, 1, 1}},            // 3: latent{3} in tissue
    {2, NONE, {1, 1, 1, 1, 1, 1, 1}},            // 4: young{1} in tissue
    {3, NONE, {1, 1, 1, 1, 1, 1, 1}},            // 5: young{0} in tissue
    {4, NONE, {1, 1, 1, 1, 1, 1, 1}},            // 6: young{2} in tissue
    {5, NONE, {1, 2, 2, 2, 2, 2, 2}},            // 7: latent{1} in tissue
    {6, NONE, {2, 3, 3, 3, 3, 3, 3}},            // 8: latent{0} in tissue
    {7, NONE, {3, 4, 4, 4, 4, 4, 4}},            // 9: latent{2} in tissue
    {8, 0, {4, 4, 4, 4, 4, 4, 4}},               // 10: virion in tissue
    {9, NONE, {4, 4, 4, 4, 4, 4, 4}},            // 11: protein in tissue
    {10, NONE, {4, 4, 4, 4, 4, 4, 4}},           // 12: genome in tissue
    {11, NONE, {4, 4, 4, 4, 4, 4, 4}},           // 13: cleared in tissue
    {12, NONE, {4, 4, 4, 4, 4, 4, 4}},           // 14: copied in tissue
    {13, NONE, {4, 4, 5, 5, 5, 5, 5}},           // 15: signal in tissue
    {0, NONE, {5, 5, 6, 6, 6, 6, 6}},            // 16: young{3} in cell
    {2, NONE, {6, 6, 7, 7, 7, 7, 7}},            // 17: young{1} in cell
    {3, NONE, {7, 8, 8, 8, 8, 8, 8}},            // 18: young{0} in cell
    {4, NONE, {8, 8, 9, 9, 9, 9, 9}},            // 19: young{2} in cell
    {9, NONE, {9, 9, 9, 9, 9, 9, 9}},            // 20: protein in cell
    {10, NONE, {9, 9, 9, 11, 11, 11, 11}},       // 21: genome in cell
    {11, NONE, {11, 11, 11, 11, 12, 12, 12}},    // 22: cleared in cell
    {12, NONE, {12, 12, 12, 12, 13, 13, 13}},    // 23: copied in cell
};

// For each label: the range of its kinds, and where its send-in rules start for each charge.
CF_TABLE Label LABELS[] = {
    {{1, 2}, {13, 13, 13, 13}},                  // 0: environment
    {{2, 16}, {13, 13, 13, 13}},                 // 1: tissue
    {{16, 24}, {13, 14, 14, 14}},                // 2: cell
};
}  // namespace cf::model

#include "stepwise/state.cuh"

namespace cf {
CF_INLINE Tables tables(const Job&) { return {model::KINDS, model::KIND_RULES, model::RULES, model::PRODUCTS, model::LABELS}; }
}  // namespace cf

// Cytoforge defines CF_ENSEMBLE to make many runs at once.
#ifdef CF_ENSEMBLE
#include "stepwise/ensemble.cuh"
#else
#include "stepwise/kernels.cuh"
#endif
