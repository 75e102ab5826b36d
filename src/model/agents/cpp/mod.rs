//! A shallow parse of a modeller's C++: just enough to find its declarations, and to separate device code from
//! host code.

mod code;
mod constants;
mod effects;
mod includes;
mod members;
mod naming;
mod outline;
mod reachable;
mod tokens;
mod vectors;

pub use code::{Code, RUNTIME_CALLS};
pub use includes::{IMPORTED, find, includes, is_standard, is_supplied, join};
pub use naming::value_names;
pub use outline::{Kind, Outline};
pub use tokens::{Token, tokens};
