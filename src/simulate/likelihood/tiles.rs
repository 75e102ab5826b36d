//! Sorts a problem's measurements into tiles: groups from one run that depend on few parameters between them.

use super::abi::{Argument, Block, Measurement, NONE, TILE_ROWS, TILE_WORDS, Tile};
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::likelihood::Likelihood;
use crate::emit::reactions::experiments::{Binding, Experiments};
use crate::model::problem::{Problem, Scale};

/// Each row of a tile pays for all of the tile's columns, so a tile has at most about this many columns beyond its run's.
const MAX_OWN_COLUMNS: usize = 24;

/// The kernel's constant data.
#[derive(Default)]
pub struct Tiles {
    pub(super) tiles: Vec<Tile>,
    pub(super) measurements: Vec<Measurement>,
    pub(super) arguments: Vec<Argument>,
    pub(super) column_parameters: Vec<u32>,
    pub(super) log_bases: Vec<f64>,
    pub(super) outputs: usize,
    /// The doubles of one vector's cells, without and with sensitivities.
    pub(super) vector_words: [usize; 2],
}

/// The parameters that a tile's simulated values depend on, or its sigmas.
#[derive(Clone, Default)]
struct Columns {
    has_run: bool,
    of_arguments: Vec<usize>,
}

impl Columns {
    fn parameters(&self, of_run: &[usize]) -> Vec<usize> {
        let of_run = if self.has_run { of_run } else { &[] };
        of_run.iter().chain(self.of_arguments.iter().filter(|one| !of_run.contains(one))).copied().collect()
    }

    fn most(&self, of_run: &[usize]) -> usize {
        self.of_arguments.len() + if self.has_run { of_run.len() } else { 0 }
    }
}

/// A row holds a weight and its columns, padded to a multiple of 4. One more double spreads a GPU's rows over its banks.
fn stride(columns: usize) -> usize {
    (columns + 1).next_multiple_of(4) + 1
}

impl Tiles {
    /// If the runs have no sensitivities, the tiles serve only for values.
    pub fn new(problem: &Problem, likelihood: &Likelihood, experiments: &Experiments) -> Result<Self> {
        let starts = [false, true].map(|sensitivities| experiments.starts(sensitivities));
        let log_base = |scale: Scale| if scale == Scale::Linear { 0.0 } else { scale.derivative(1.0) };
        let mut all = Self {
            log_bases: problem.estimated().map(|parameter| log_base(parameter.scale)).collect(),
            outputs: likelihood.outputs.len(),
            vector_words: [0, 1].map(|kind| starts[kind][experiments.runs.len()]),
            ..Self::default()
        };
        let mut order = Vec::from_iter(
            problem
                .measurements
                .iter()
                .enumerate()
                .map(|(row, measurement)| (experiments.places[row].0, measurement.observable, row)),
        );
        order.sort_unstable();
        for of_run in order.chunk_by(|a, b| a.0 == b.0) {
            let (run, rows) = (of_run[0].0, Vec::from_iter(of_run.iter().map(|key| key.2)));
            let (parameters, mut rest) = (&experiments.runs[run].parameters[..], &rows[..]);
            while !rest.is_empty() {
                let (count, columns) = fitting(rest, likelihood, parameters);
                if count == 0 {
                    let message = format!(
                        "this measurement depends on too many estimated parameters; the most is {}",
                        TILE_WORDS / 2 - 8
                    );
                    return Err(Diagnostic::error(message).at(problem.measurements[rest[0]].span).into());
                }
                let lists = columns.each_ref().map(|columns| columns.parameters(parameters));
                let blocks = [0, 1].map(|kind| {
                    all.block(&lists[kind], if columns[kind].has_run { parameters.len() } else { 0 })
                });
                all.tiles.push(Tile {
                    starts: [0, 1].map(|kind| starts[kind][run] as u64),
                    first_row: all.measurements.len() as u32,
                    rows: count as u32,
                    run_parameters: parameters.len() as u32,
                    padding: 0,
                    blocks,
                });
                for &row in rest.split_off(..count).unwrap_or_default() {
                    let ((formula, bindings), measured) = (&likelihood.rows[row], &problem.measurements[row]);
                    let first_argument = all.add_arguments(bindings, &lists);
                    all.measurements.push(Measurement {
                        value: measured.value,
                        log_value: libm::log(measured.value),
                        time: measured.time,
                        time_index: experiments.places[row].1 as u32,
                        formula: *formula as u32,
                        first_argument,
                        number: row as u32,
                    });
                }
            }
        }
        Ok(all)
    }

    fn block(&mut self, parameters: &[usize], run_columns: usize) -> Block {
        let first_parameter = self.column_parameters.len() as u32;
        self.column_parameters.extend(parameters.iter().map(|&parameter| parameter as u32));
        let (columns, stride) = (parameters.len() as u32, stride(parameters.len()) as u32);
        Block { first_parameter, columns, run_columns: run_columns as u32, stride }
    }

    /// Gives the index of the first. A measurement shares the arguments of the one before it if they are the same.
    fn add_arguments(&mut self, bindings: &[Binding], columns: &[Vec<usize>; 2]) -> u32 {
        let argument = |binding: &Binding| match *binding {
            Binding::Number(number) => Argument { number, parameter: NONE, columns: [NONE; 2], padding: 0 },
            Binding::Parameter(parameter) => {
                let column = |list: &Vec<usize>| {
                    list.iter().position(|&one| one == parameter).map_or(NONE, |at| at as u32)
                };
                Argument {
                    number: 0.0,
                    parameter: parameter as u32,
                    columns: columns.each_ref().map(column),
                    padding: 0,
                }
            }
        };
        let own: Vec<Argument> = bindings.iter().map(argument).collect();
        if !bytemuck::cast_slice::<_, u8>(&self.arguments).ends_with(bytemuck::cast_slice(&own)) {
            self.arguments.extend(&own);
        }
        (self.arguments.len() - own.len()) as u32
    }
}

/// How many of the first `rows` make one tile, and that tile's columns.
fn fitting(rows: &[usize], likelihood: &Likelihood, of_run: &[usize]) -> (usize, [Columns; 2]) {
    let mut kept = <[Columns; 2]>::default();
    for (count, &row) in rows.iter().take(TILE_ROWS as usize).enumerate() {
        let ((formula, bindings), mut wider) = (&likelihood.rows[row], kept.clone());
        for (columns, dependence) in wider.iter_mut().zip(&likelihood.formulas[*formula]) {
            columns.has_run |= dependence.on_outputs;
            for (binding, &is_used) in bindings.iter().zip(&dependence.on_arguments) {
                if let (&Binding::Parameter(parameter), true) = (binding, is_used)
                    && !columns.of_arguments.contains(&parameter)
                {
                    columns.of_arguments.push(parameter);
                }
            }
        }
        let own = |pair: &[Columns; 2]| pair[0].of_arguments.len() + pair[1].of_arguments.len();
        let words = (count + 1) * (stride(wider[0].most(of_run)) + stride(wider[1].most(of_run)));
        if words > TILE_WORDS as usize || count > 0 && own(&wider) > own(&kept).max(MAX_OWN_COLUMNS) {
            return (count, kept);
        }
        kept = wider;
    }
    (rows.len().min(TILE_ROWS as usize), kept)
}
