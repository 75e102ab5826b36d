//! A modeller's C++, read only as far as is needed to tell its parts apart.

mod includes;
mod members;
mod outline;
mod tokens;

pub use includes::{find, import, includes, is_supplied, join};
pub use outline::{Kind, Outline};
pub use tokens::{Token, tokens};
