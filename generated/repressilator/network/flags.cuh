// The definitions that model.cu uses to state its events and formulas.
#pragma once
#include "common/table.cuh"

// The host defines CF_RULE_COLUMNS if a selected column needs `observe_rule`, which is otherwise not compiled.
#ifdef CF_RULE_COLUMNS
#define CF_IF_RULES(value) value
#else
#define CF_IF_RULES(value) not_a_number()
#endif

// Code that only a program with sensitivities has; see ode/sensitivity/.
#ifdef CF_SENSITIVITIES
#define CF_WITH_TANGENTS(...) __VA_ARGS__
#else
#define CF_WITH_TANGENTS(...)
#endif

namespace cf {

// Flags of an event, with the meanings that SBML gives them.
enum : u32 {
    INITIALLY_TRUE = 1,            // the trigger counts as true before time 0
    PERSISTENT = 2,                // the event is executed even if its trigger turns false during the delay
    VALUES_FROM_TRIGGER_TIME = 4,  // assignments are evaluated when the event is triggered
    HAS_PRIORITY = 8,
    TIMED_TRIGGER = 16,            // the trigger can change with time alone
    FIXED_PRIORITY = 32,           // no event can change the priority; only a model with many events says so
};

// Where a formula of a model with many events is found: its case in a `switch`, and its row in that case's table.
struct TablePlace {
    u32 shape, row;
};

// A node in the tree of triggers; see triggers.cuh. Each is followed by those below it, and a leaf is one trigger.
struct TriggerNode {
    u32 event;  // the event of the first leaf
    u32 next;   // the first node that is not below this one
    u32 row;    // an inner node's row in the table of bounds
};

// A slot that the triggers of a group read; see triggers.cuh.
struct TriggerInput {
    u32 slot, group;
};

}  // namespace cf
