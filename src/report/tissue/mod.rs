//! Agents as points and cells with colours. The live view and the plots both draw a [`Scene`].

mod scene;
mod shading;
mod style;

pub use scene::{Bounds, Point, Scene, variable_names};
pub use shading::{MISSING, Shading};
pub use style::{Extent, Limited, Style};
