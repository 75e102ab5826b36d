//! Runs an agent model's program: some runs for each parameter set, one after another.

mod abi;
mod columns;
mod faults;
mod host;
mod reduce;
mod run;
mod sums;
mod world;

use std::path::PathBuf;

pub use columns::Column;
pub use run::Ending;

use super::Progress;
use super::sweep::Sweep;
use crate::device::cache::Binary;
use crate::device::{Build, Device};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::agents::{self, Interface, Side, prepare};
use crate::emit::program::{MAIN_FILE, Program};
use crate::model::agents::State;
use crate::results::summary::{Seconds, timed};
use crate::results::{Table, csv, heading, snapshots};
use host::Pin;
use run::Run;
use sums::Sums;

/// Values of the table that wait to be written.
const MOST_HELD: usize = 1 << 16;

pub struct Request {
    pub state: State,
    pub state_file: Option<PathBuf>,
    /// The tables of each graph.
    pub graphs: Vec<Vec<u8>>,
    /// Parts of constants that the command line sets.
    pub set: Vec<(String, f64)>,
    pub sweep: Sweep,
    pub runs: u32,
    pub seed: u64,
    pub steps: u64,
    pub every: u64,
    pub each: bool,
    pub names: Vec<String>,
    pub columns: Vec<Column>,
    pub snapshots: Option<PathBuf>,
    pub format: snapshots::Format,
    /// What host functions take for their output folder when there are no snapshots.
    pub folder: PathBuf,
}

impl Request {
    fn is_single(&self) -> bool {
        self.runs == 1 && self.sweep.sets() == 1
    }

    fn wants_statistics(&self) -> bool {
        self.runs > 1 && !self.each
    }
}

pub struct Binaries {
    kernels: Binary,
    host: Option<Binary>,
}

impl Binaries {
    /// `host` is the CPU, if the model has host functions. `shown` names a file of the program in messages.
    pub fn compile(
        device: &dyn Device,
        host: Option<&dyn Device>,
        program: &Program,
        interface: &Interface,
        shown: &(dyn Fn(&str) -> String + Sync),
    ) -> Result<Self> {
        let compile = |device: &dyn Device, side| {
            let files = prepare(&program.files, interface, side, shown);
            let defines = if side == Side::Host { vec!["CF_HOST".to_owned()] } else { Vec::new() };
            Ok::<_, Failure>(
                device
                    .compile_all(&[Build { foreign: true, ..Build::new(&files, MAIN_FILE, defines) }])?
                    .remove(0),
            )
        };
        let (kernels, host) =
            rayon::join(|| compile(device, Side::Kernels), || host.map(|host| compile(host, Side::Host)));
        Ok(Self { kernels: kernels?, host: host.transpose()? })
    }
}

pub struct Simulation<'a> {
    pub device: &'a dyn Device,
    pub interface: &'a Interface,
    pub binaries: &'a Binaries,
    pub request: &'a Request,
}

#[derive(Default)]
pub struct Outcome {
    /// Of the first run that finished.
    pub first: Option<Ending>,
    pub steps: u64,
    /// The set and the run, from 0, and the cause.
    pub failed: Vec<(u64, u32, Diagnostic)>,
}

/// SplitMix64's finaliser, over `state` and `word`.
fn mix(state: u64, word: u64) -> u64 {
    let stirred = [(30, 0xBF58_476D_1CE4_E5B9u64), (27, 0x94D0_49BB_1331_11EB)].into_iter();
    let start = state.wrapping_add(word.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let bits = stirred.fold(start, |bits, (shift, factor)| (bits ^ bits >> shift).wrapping_mul(factor));
    bits ^ bits >> 31
}

impl Simulation<'_> {
    /// A fault is an error, unless there is a sweep: then it is part of the outcome.
    pub fn run(&self, table: &mut dyn Table, progress: Progress, seconds: &mut Seconds) -> Result<Outcome> {
        let request = self.request;
        let suffixes: &[_] = if request.wants_statistics() { &["-mean", "-sd"] } else { &[""] };
        let named =
            request.names.iter().flat_map(|name| suffixes.iter().map(|suffix| heading(name) + suffix));
        let own: Vec<_> = ["run", "step"]
            .into_iter()
            .skip(usize::from(!request.each))
            .map(str::to_owned)
            .chain(named)
            .collect();
        let swept = request
            .sweep
            .names
            .iter()
            .map(|name| heading(name) + if own.contains(&heading(name)) { "-set" } else { "" });
        let header: Vec<_> = swept.chain(own.iter().cloned()).collect();

        let (mut outcome, mut has_header) = (Outcome::default(), false);
        for set in 0..request.sweep.sets() {
            let values: Vec<_> = request.sweep.set(set).into_iter().map(|(_, value)| value).collect();
            let mut write = |rows: &[f64]| {
                (!std::mem::replace(&mut has_header, true)).then(|| table.header(&header)).transpose()?;
                let rows: Vec<_> =
                    rows.chunks(own.len()).flat_map(|row| values.iter().chain(row)).copied().collect();
                table.rows(&rows, header.len())
            };
            let rows = match self.run_set(set, &mut outcome, &mut write, progress, seconds) {
                Ok(rows) => rows,
                Err((run, Failure::Faults(mut faults)))
                    if !request.sweep.is_empty() && !faults.is_empty() =>
                {
                    let values = request
                        .sweep
                        .set(set)
                        .into_iter()
                        .map(|(name, value)| format!("{name}={}", csv::number(value)));
                    faults[0].message =
                        format!("with {}: {}", values.collect::<Vec<_>>().join(", "), faults[0].message);
                    outcome.failed.push((set, run, faults.swap_remove(0)));
                    self.rows_of_nan(own.len())
                }
                Err((_, failure)) => return Err(failure),
            };
            timed(&mut seconds.write, || write(&rows))?;
        }
        Ok(outcome)
    }

    fn rows_of_nan(&self, width: usize) -> Vec<f64> {
        // A run without a real limit of steps would have no end of them.
        const MOST_ROWS: usize = 1 << 20;
        let request = self.request;
        let runs = if request.each { request.runs } else { 1 };
        let steps = (0..=request.steps).step_by(request.every as usize).take(MOST_ROWS);
        let starts = (1..=runs).flat_map(|run| steps.clone().map(move |step| [f64::from(run), step as f64]));
        let row = |start: [f64; 2]| {
            start.into_iter().skip(usize::from(!request.each)).chain(std::iter::repeat(f64::NAN)).take(width)
        };
        starts.flat_map(row).collect()
    }

    fn pins(&self, set: u64) -> Result<Vec<Pin>> {
        let society = &self.interface.model;
        let swept = self.request.sweep.set(set);
        let pin = |(name, value): &(String, f64)| {
            let (number, part) = agents::constant(society, "--set", name)?;
            let scalar = society.constants[number].kind.scalar;
            let mut bytes = vec![0; scalar.bytes()];
            scalar
                .put(*value, &mut bytes)
                .map_err(|problem| Failure::new(format!("`{name}` cannot be set: {problem}")))?;
            Ok((number, part * scalar.bytes(), bytes))
        };
        self.request.set.iter().chain(&swept).map(pin).collect()
    }

    /// The rows of one set that `write` has not had, without its values, or else the run that failed and why.
    fn run_set(
        &self,
        set: u64,
        outcome: &mut Outcome,
        write: &mut dyn FnMut(&[f64]) -> Result<()>,
        progress: Progress,
        seconds: &mut Seconds,
    ) -> Result<Vec<f64>, (u32, Failure)> {
        let request = self.request;
        let pins = self.pins(set).map_err(|failure| (0, failure))?;
        let (mut rows, mut sums) = (Vec::new(), Sums::new(&request.columns));
        for run in 0..request.runs {
            let mut report = |step: u64, values: &[f64]| {
                if request.wants_statistics() {
                    sums.add((step / request.every) as usize, values);
                } else {
                    rows.extend(
                        request.each.then_some(f64::from(run + 1)).iter().chain(&[step as f64]).chain(values),
                    );
                }
                // A set of a sweep is held back, as it may yet fail.
                if rows.len() > MOST_HELD && request.sweep.is_empty() {
                    write(&std::mem::take(&mut rows))?;
                }
                Ok(())
            };
            let before = set as f64 * f64::from(request.runs) + f64::from(run);
            let all = request.sweep.sets() as f64 * f64::from(request.runs);
            let mut progress = |steps: u64| progress((before + steps as f64 / request.steps as f64) / all);
            let parts = [
                (!request.sweep.is_empty(), format!("set-{}", set + 1)),
                (request.runs > 1, format!("run-{}", run + 1)),
            ];
            let mut folder = request.snapshots.clone();
            folder
                .iter_mut()
                .for_each(|folder| folder.extend(parts.iter().filter(|part| part.0).map(|part| &part.1)));
            let seed = if run == 0 { request.seed } else { mix(request.seed, run.into()) };
            let this =
                Run { seed, pins: &pins, folder, report: &mut report, progress: &mut progress, seconds };
            let ending = this.simulate(self).map_err(|failure| match failure {
                Failure::Faults(mut faults) if request.runs > 1 => {
                    faults
                        .iter_mut()
                        .for_each(|fault| fault.message = format!("in run {}, {}", run + 1, fault.message));
                    (run, Failure::Faults(faults))
                }
                other => (run, other),
            })?;
            if request.wants_statistics() {
                sums.end((ending.steps / request.every) as usize + 1, &ending.values);
            }
            outcome.steps += ending.steps;
            outcome.first.get_or_insert(ending);
        }
        Ok(if request.wants_statistics() { sums.rows(request.runs, request.every) } else { rows })
    }
}
