//! Plans the layout `block`, and fills in `block.cuh`.

mod algebra;
mod elimination;
mod formulas;
mod graph;
mod listing;
mod looped;
mod phases;
mod rounds;
mod size;
mod written;

use super::jacobian::Gradient;
use super::layouts::has_ordinary_steps;
use super::loops::Loops;
use super::plan::Plan;
use super::sparse::Pattern;
use crate::emit::reactions::code::Code;
use elimination::Elimination;
pub use graph::{CONSTANTS, MINUS_ONE, ONE};
use listing::Listing;
use size::{Lengths, Size};
use written::Written;

pub const FILE: &str = "block.cuh";
/// The names that `block.cuh` uses beside the model's. Its tables have names that start with `CF_`.
pub const TEMPLATE_NAMES: &str =
    "block Worker WARPS RUNS RESIDENT OWN WORKERS_A_WARP RIGHT_SIDE FLUXES SCRATCH MATRIX FILL_IN VALUES CONSTANTS
    worker flux fluxes derivatives entries divide Tail PackedUpdate run_rounds";

/// The comment, name and last parameters of the functions that `Formulas` writes.
const RATES: (&str, &str, &str) = ("Puts the derivatives into RIGHT_SIDE.", "rates", "double* v");
const JACOBIAN: (&str, &str, &str) = ("Puts the Jacobian into MATRIX.", "jacobian", "double* v");
const SIGNS: (&str, &str, &str) =
    ("A hash of the signs of each warp's denominators.", "denominator_signs", "double* v, u32* signs");

/// A way to deal a model's rates and their Jacobian out among a block's threads.
trait Formulas {
    /// The C++ of the constants with which the working values start.
    fn constants(&self) -> Vec<String> {
        CONSTANTS.map(str::to_owned).to_vec()
    }

    /// The columns of the entries in each row of the Jacobian. An explicit method has no rows.
    fn jacobian_columns(&self) -> Vec<Vec<usize>>;

    /// Settles how many terms the rates store. `size_with` gives the block's size for a number of them.
    fn choose_fluxes(&mut self, size_with: &dyn Fn(usize) -> Option<Size>) -> usize;

    /// How many partial derivatives the Jacobian stores, if tables add them up.
    fn partial_count(&self) -> Option<usize> {
        None
    }

    /// Adds the functions `RATES`, `JACOBIAN` and `SIGNS`. `given` lists the entries in the matrix section.
    fn write(&self, listing: &mut Listing, given: &[(usize, usize)]);
}

/// Whether factors of about this size could lie on the chip. If not, planning a block would be a waste of time.
pub fn may_fit(pattern: &Pattern) -> bool {
    pattern.len() * size_of::<f64>() < size::SHARED_BYTES
}

/// None if the model does not take ordinary steps, or a run does not fit on the chip.
/// `rows` is the Jacobian, and empty for an explicit method or a model in loops.
pub fn context(plan: &Plan, code: &Code, rows: &[Gradient], loops: Option<&Loops>) -> Option<Listing> {
    let variables = plan.state_variables.len();
    if !has_ordinary_steps(plan) || variables > size::MAX_VARIABLES {
        return None;
    }
    let mut formulas: Box<dyn Formulas> = match loops {
        Some(loops) => Box::new(loops.gathering(plan, code)),
        None => Box::new(Written::new(plan, code, rows)),
    };
    let columns = formulas.jacobian_columns();
    let mut given: Vec<(usize, usize)> = (0..columns.len()).map(|i| (i, i)).collect();
    for (i, row) in columns.iter().enumerate() {
        given.extend(row.iter().filter(|&&j| j != i).map(|&j| (i, j)));
    }
    let sparsest = Pattern::new(columns.clone()).ok().filter(may_fit)?;
    let in_tables = algebra::solves_in_tables(&sparsest);
    let pattern = if in_tables { Pattern::shallow(&columns)? } else { sparsest };

    let (constants, partials) = (formulas.constants(), formulas.partial_count());
    let lengths = |fluxes: usize, matrix: usize| Lengths {
        constants: constants.len(),
        fluxes: fluxes.max(variables),
        scratch: if in_tables || partials.is_some() { variables } else { 0 },
        given: given.len(),
        matrix: matrix.max(given.len() + partials.unwrap_or(0)),
    };
    let fluxes = formulas.choose_fluxes(&|fluxes| Size::new(plan, lengths(fluxes, pattern.len())));
    let size = Size::new(plan, lengths(fluxes, pattern.len()))?;
    let fits = |elimination: &Elimination| Size::new(plan, lengths(fluxes, elimination.len())) == Some(size);
    let sections_with = |matrix| size.sections(lengths(fluxes, matrix));
    let elimination =
        algebra::choose(&pattern, &given, (size, &sections_with(pattern.len())), in_tables, &fits)?;

    let (sections, (hash_line, tables, functions)) = (sections_with(elimination.len()), Default::default());
    let mut listing = Listing { hash_line, size, sections, constants, tables, functions };
    formulas.write(&mut listing, &given);
    algebra::write(&mut listing, &elimination, in_tables, &|i| code.name(plan.state_variables[i]));
    Some(listing)
}
