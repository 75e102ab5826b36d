//! The contents of `block.cuh`, as its template takes them.

use serde::Serialize;

use super::graph::{Finish, Graph};
use super::rounds;
use super::size::{Sections, Size};
use crate::emit::reactions::ode::listing::{Table, table};

/// `ROUNDS_AHEAD` in `ode/block/rounds.cuh`.
const ROUNDS_AHEAD: usize = 4;

#[derive(Serialize)]
pub struct Listing {
    /// Identifies the rates in `model.cu` that the file was made for.
    pub hash_line: String,
    pub(super) size: Size,
    pub(super) sections: Sections,
    pub(super) constants: Vec<String>,
    pub(super) tables: Vec<Table>,
    pub(super) functions: Vec<Function>,
}

/// A function's `lines` are for all threads. Its phases come after them.
#[derive(Serialize)]
pub struct Function {
    about: &'static str,
    head: String,
    pub lines: Vec<String>,
    phases: Vec<Vec<Case>>,
    /// Whether a barrier follows each phase.
    pub synchronises: bool,
}

#[derive(Serialize)]
struct Case {
    warp: usize,
    lines: Vec<String>,
}

impl Function {
    pub fn new(about: &'static str, head: String) -> Self {
        Self { about, head, lines: Vec::new(), phases: Vec::new(), synchronises: true }
    }

    /// A function of the state and the time, with these further parameters.
    pub fn of_state(about: &'static str, name: &str, parameters: &str) -> Self {
        let parameters = format!("Worker worker, const State& x, double time, {parameters}");
        Self::new(about, format!("template <class State> CF_INLINE void {name}({parameters})"))
    }

    /// Takes the lines of each warp in each phase.
    pub fn set_phases(&mut self, phases: Vec<Vec<Vec<String>>>) {
        for lines_of_warps in phases {
            let cases = lines_of_warps.into_iter().enumerate().map(|(warp, lines)| Case { warp, lines });
            self.phases.push(cases.filter(|case| !case.lines.is_empty()).collect());
        }
    }
}

impl Listing {
    /// Adds a graph as a table of rounds, and returns the statement that computes it. Its partial sums leave the first
    /// `reserved` places of the scratch section alone.
    pub(super) fn add_table(&mut self, name: &str, graph: Graph, reserved: usize) -> String {
        let (workers, Sections { scratch, matrix, .. }) = (self.size.workers(), self.sections);
        let inverts = graph.values.iter().any(|value| value.finish == Finish::Invert);
        let rounds = rounds::schedule(graph, workers, scratch + reserved..matrix);
        let (mut bounds, mut updates) = (vec!["0".to_owned()], Vec::new());
        for round in 0..=rounds.len() + ROUNDS_AHEAD {
            updates.extend(rounds.get(round).into_iter().flatten().map(rounds::indices));
            updates.push(Default::default());
            bounds.push(updates.len().to_string());
        }
        let name = format!("CF_{name}");
        self.tables.push(table(&format!("u32 {name}_ROUNDS[]"), &bounds, 16));
        self.tables.push(Table::packed(&format!("{name}_UPDATES"), updates.as_flattened()));
        format!("run_rounds<{inverts}>({name}_ROUNDS, {name}_UPDATES, worker.number, v);")
    }
}
