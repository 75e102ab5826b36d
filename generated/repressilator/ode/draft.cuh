// In a draft, which is compiled in haste, the solver's functions are not forced inline. The model's still are, so that
// the compiler finds the same constants in its formulas.
#pragma once

#ifdef CF_DRAFT
#undef CF_INLINE
#define CF_INLINE inline
#endif
