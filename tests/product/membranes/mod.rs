//! P systems with active membranes, and formulas.

mod cases;
mod changes;
mod conformance;
mod definitions;
mod ensembles;
mod forms;
mod formulas;
mod plain;
mod random_systems;
mod reading;
mod systems;

use crate::support::Scratch;

/// A scratch folder whose `model.pli` has these statements as its main module.
fn system(statements: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("model.pli", format!("@model<membrane_division>\ndef main() {{\n{statements}\n}}\n"));
    scratch
}

/// Repeatable draws for making models.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}
