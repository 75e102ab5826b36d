//! Reports and plots. A [`Recording`] keeps a result table in bounded memory and chooses its figures, which `page` puts
//! in an HTML report and `plot` draws as SVG or PNG.

pub mod clock;
mod courses;
pub mod figure;
mod figures;
pub mod filters;
mod final_values;
pub mod fit;
mod layout;
mod measures;
pub mod page;
pub mod plot;
mod recording;
pub mod saved;
mod steady;
pub mod tissue;

pub use recording::{MAX_PAGE_POINTS, Recorder, Recording, Tee};
