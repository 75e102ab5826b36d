// What model.cu needs to state its events and formulas.
#pragma once
#include "common/table.cuh"

#ifdef CF_RULE_COLUMNS
#define CF_IF_RULES(value) value
#else
#define CF_IF_RULES(value) not_a_number()
#endif

namespace cf {

// Flags of an event, with the meanings that SBML gives them.
enum : u32 {
    STARTS_TRUE = 1,     // the trigger counts as true before time 0
    PERSISTENT = 2,      // it happens even if the trigger turns false while it waits
    EARLY_VALUES = 4,    // its values are those of the moment it was triggered
    HAS_PRIORITY = 8,
    TIMED_TRIGGER = 16,  // the trigger can change with time alone
};

}  // namespace cf
