//! The recorder's kernels and memory, which follow one batch of runs at a time.

use std::sync::Arc;

use bytemuck::cast_slice;

use super::Recording;
use super::abi::{self, Column, Counters, Ending, Job, Samples};
use super::table::BatchTable;
use crate::abi::with_checks;
use crate::device::buffer::Buffer;
use crate::device::{Device, Launch, Loader, Module, Sources};
use crate::diagnostic::numbers::number;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::MAIN_FILE;
use crate::files::hash;
use crate::model::step_formulas::{Sampled, Symbol};
use crate::results::moments::Cell;
use crate::simulate::part::{Block, Part};
use crate::simulate::random;

/// The results of a launch take no more than this, unless one row does, and have no more rows than this.
const OUT_BYTES: usize = 32 << 20;
const MOST_ROWS: usize = 1 << 16;
const GPU_BLOCKS_PER_UNIT: u64 = 16;
/// A CPU block has about this many runs' steps to do, so that waking a thread pays.
const WORK_PER_CPU_BLOCK: u64 = 4096;

/// The parts of a model's own memory that the recorder uses. `record/job.cuh` describes them.
#[derive(Default)]
pub struct ModelMemory {
    pub active_steps: u64,
    pub faults: u64,
    pub fault_words: u32,
    pub inputs: u64,
    /// The name of each input.
    pub input_names: Vec<String>,
}

pub struct Recorder<'a> {
    pub recording: &'a Recording,
    /// Whether a batch may yet be given up, so that nothing of it is passed on before [`Self::report`].
    pub holds_results: bool,
    pub(super) device: &'a dyn Device,
    module: Arc<dyn Module>,
    job: Job,
    input_names: Vec<String>,
    table: BatchTable<'a>,
    /// How many runs of the batch have ended.
    ended: u64,
    /// How many had when their endings were last read.
    endings_read: u64,
    steps: Buffer<'a>,
    parameters: Buffer<'a>,
    endings: Buffer<'a>,
    counters: Buffer<'a>,
    reduced: Buffer<'a>,
    out: Buffer<'a>,
    finals: Buffer<'a>,
    _constants: [Buffer<'a>; 2],
}

impl<'a> Recorder<'a> {
    /// If the table lists all objects, the model's `objects` kinds follow the selectors in the samples.
    pub fn new(loader: Loader<'a>, recording: &'a Recording, objects: usize) -> Result<Self> {
        let (device, program) = (loader.device, &recording.program);
        let files = &|| with_checks(&program.files, abi::checks());
        // The loader tells the variants of one model apart by their macros.
        let variant = format!("CF_FORMULAS_{}", hash(&[&program.files[MAIN_FILE]]));
        let module = loader.module(Sources { part: "recorder", main: MAIN_FILE, files }, vec![variant])?;
        let (columns, row_words) = columns(recording, objects);
        let buffer = || Buffer::new(device);
        let mut constants = [buffer()?, buffer()?];
        let job = Job {
            numbers: constants[0].fill(cast_slice(&program.numbers))?,
            columns: constants[1].fill(cast_slice(&columns))?,
            column_count: columns.len() as u32,
            row_words,
            parameter_count: recording.parameters.len() as u32,
            may_end: recording.may_end().into(),
            ..Job::default()
        };
        Ok(Self {
            recording,
            holds_results: false,
            device,
            module,
            job,
            input_names: Vec::new(),
            table: BatchTable::new(recording, &columns, row_words),
            ended: 0,
            endings_read: 0,
            steps: buffer()?,
            parameters: buffer()?,
            endings: buffer()?,
            counters: buffer()?,
            reduced: buffer()?,
            out: buffer()?,
            finals: buffer()?,
            _constants: constants,
        })
    }

    /// Starts a batch. `parameters` are as [`Recording::starting_parameters`] gives them.
    pub fn begin(
        &mut self,
        block: &Block,
        parameters: &[f64],
        model: ModelMemory,
        part: &Part,
    ) -> Result<()> {
        let Block { sets, runs } = block;
        let count = (sets.end - sets.start) as usize * runs.len();
        let first_stream = part.stream(sets.start, runs.start);
        let (tallies, reductions) =
            (part.schema.has_statistics(), self.recording.formulas.measures.reduced.len());
        let finals = if self.keeps_finals(tallies) { count * self.job.column_count as usize } else { 0 };
        self.job = Job {
            parameters: self.parameters.fill(cast_slice(parameters))?,
            endings: self.endings.zeroed(count * size_of::<Ending>())?,
            counters: self.counters.zeroed(size_of::<Counters>())?,
            reduced: self.reduced.zeroed(count * reductions * abi::REDUCED_BYTES)?,
            finals: self.finals.reserve(8 * finals)?,
            active_steps: model.active_steps,
            faults: model.faults,
            fault_words: model.fault_words,
            inputs: model.inputs,
            input_count: model.input_names.len() as u32,
            halting_steps: 0,
            runs: count as u32,
            runs_per_set: runs.len() as u32,
            first_stream,
            streams: part.stream(sets.end - 1, runs.end) - first_stream,
            window: 0,
            tallies: tallies.into(),
            ..self.job
        };
        (self.input_names, self.ended, self.endings_read) = (model.input_names, 0, 0);
        self.table.begin(block, tallies);
        Ok(())
    }

    fn keeps_finals(&self, tallies: bool) -> bool {
        self.recording.may_end() && !tallies && !self.recording.formulas.has_measures()
    }

    pub fn have_all_ended(&self) -> bool {
        self.ended == u64::from(self.job.runs)
    }

    /// Gives the address of a step for each run, at which that run halts. A new one must be a step whose samples are
    /// still to be taken.
    pub(super) fn halt_at(&mut self, steps: u64) {
        self.job.halting_steps = steps;
    }

    /// Brings [`Self::ending`] up to date.
    pub(super) fn read_endings(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.endings_read, self.ended) != self.ended {
            self.table.endings = self.endings.read(self.job.runs as usize)?;
        }
        Ok(())
    }

    /// Takes the samples of the next window, which have a row for each of `steps`.
    pub fn take(&mut self, mut samples: Samples, mut steps: &[u64], part: &mut Part) -> Result<()> {
        let (recording, job) = (self.recording, self.job);
        let row_bytes = match job.tallies {
            0 => 8 * job.runs as usize * job.column_count as usize,
            _ => 16 * (job.runs / job.runs_per_set) as usize * job.row_words as usize,
        };
        let most = (OUT_BYTES / row_bytes.max(1)).clamp(1, MOST_ROWS);
        let is_reported =
            |step: u64| !recording.formulas.has_measures() && recording.reported.is_reported(step);
        while !steps.is_empty() && !self.have_all_ended() {
            let rows = (0..steps.len() as u64).filter(|&row| is_reported(steps[row as usize]));
            let mut reported = Vec::from_iter(rows.take(most + 1));
            let length = if reported.len() > most { reported.pop() } else { None };
            let (now, later) = steps.split_at(length.map_or(steps.len(), |length| length as usize));
            self.take_window(samples, now, &reported, part)?;
            (steps, samples.words) = (later, samples.words + 8 * samples.row_stride * now.len() as u64);
        }
        Ok(())
    }

    fn take_window(
        &mut self,
        samples: Samples,
        steps: &[u64],
        reported: &[u64],
        part: &mut Part,
    ) -> Result<()> {
        let (recording, last) = (self.recording, steps[steps.len() - 1]);
        let address = self.steps.fill(cast_slice(&[steps, reported].concat()))?;
        let mut job = Job {
            samples,
            steps: address,
            reported: address + 8 * steps.len() as u64,
            rows: steps.len() as u32,
            reported_rows: reported.len() as u32,
            // A change may set a halted run going again.
            may_halt: (recording.next_change(last.saturating_add(1)) == u64::MAX).into(),
            ..self.job
        };
        self.job.window =
            job.window.checked_add(1).ok_or_else(|| Failure::new("a run has too many steps to record"))?;
        let ended_before = self.ended;
        if recording.may_end() || recording.formulas.has_measures() {
            self.launch("follow", job.runs.into(), job.rows.into(), job)?;
        }
        if recording.formulas.has_measures() || (reported.is_empty() && self.ended == ended_before) {
            return Ok(());
        }
        let words = self.table.window_words(reported.len());
        job.out = self.out.zeroed(8 * words)?;
        self.launch("report", self.stripes(job.reported_rows + job.may_end), abi::STRIPE, job)?;
        self.table.take(recording.reported.rows_before(steps[0]), reported.len(), self.out.read(words)?)?;
        if self.holds_results {
            return Ok(());
        }
        if job.runs == 1 && job.tallies == 0 {
            self.table.endings = self.endings.read(job.may_end as usize)?;
            self.table.pass_on_rows(part)?;
        } else if part.is_awaited() && !self.have_all_ended() {
            self.table.pass_on_statistics(recording.reported.rows_before(last + 1), part)?;
        }
        Ok(())
    }

    fn stripes(&self, rows: u32) -> u64 {
        let Job { runs, runs_per_set, column_count, .. } = self.job;
        let per_cell = u64::from(runs / runs_per_set) * u64::from(runs_per_set).div_ceil(abi::STRIPE);
        per_cell * u64::from(rows) * u64::from(column_count)
    }

    /// Makes one change at `step`. `state` is the model's state, or a copy that the caller reads back.
    pub fn change(&mut self, state: Samples, step: u64, index: usize) -> Result<()> {
        let formulas = &self.recording.formulas;
        let symbol = formulas.changes[index].target;
        let (target, target_index) = match symbol {
            Symbol::Selector(at) if formulas.selectors[at].sampled == Sampled::Count => (abi::COUNT, at),
            Symbol::Selector(at) => (abi::REAL, at),
            Symbol::Parameter(at) | Symbol::AgentVariable(at) => (abi::PARAMETER, at),
        };
        let input = self.input_names.iter().position(|name| name == formulas.name(symbol));
        let job = Job {
            key: random::key(self.seed_of_change(step, index)),
            samples: state,
            steps: self.steps.fill(cast_slice(&[step]))?,
            formula: index as u32,
            target,
            target_index: target_index as u32,
            input: input.map_or(u32::MAX, |input| input as u32),
            ..self.job
        };
        self.launch("change", job.runs.into(), abi::STRIPE, job)
    }

    /// As `change`, for a target whose number of cells differs between runs. `target_cells` is the address of those
    /// numbers.
    pub fn change_cells(&mut self, state: Samples, target_cells: u64, step: u64, index: usize) -> Result<()> {
        self.job.target_cells = target_cells;
        let outcome = self.change(state, step, index);
        self.job.target_cells = 0;
        outcome
    }

    /// The seed depends on how many changes the step has already had, in this job or in the job that saved its state.
    pub fn seed_of_change(&self, step: u64, index: usize) -> u64 {
        let recording = self.recording;
        let saved = recording.saved.as_ref().filter(|_| step == recording.first_step);
        let earlier = recording.changes_at(step).take_while(|&other| other != index).count()
            + saved.map_or(0, |saved| saved.header.last_changes.len());
        [u64::MAX, step, earlier as u64].into_iter().fold(recording.seed, random::mix)
    }

    /// Evaluates a term for each agent of the runs' `lists`. Gives the address of the values, `longest_list` for each run.
    pub(super) fn evaluate_agents(
        &mut self,
        (samples, step): (Samples, u64),
        term: usize,
        (lists, longest_list): (u64, u64),
    ) -> Result<u64> {
        let count = u64::from(self.job.runs) * longest_list;
        let job = Job {
            samples,
            steps: self.steps.fill(cast_slice(&[step]))?,
            formula: term as u32,
            lists,
            longest_list,
            out: self.out.reserve(8 * count.next_power_of_two() as usize)?,
            ..self.job
        };
        self.launch("evaluate_agents", count, 1, job).map(|()| job.out)
    }

    /// Runs a kernel whose `items` each take about `work`, and waits for it.
    fn launch(&mut self, kernel: &str, items: u64, work: u64, job: Job) -> Result<()> {
        let units = self.device.units() as u64;
        let blocks = match self.device.is_gpu() {
            true => items.div_ceil(abi::THREADS.into()).min(GPU_BLOCKS_PER_UNIT * units),
            false => (items.saturating_mul(work) / WORK_PER_CPU_BLOCK).min(items).min(units),
        };
        let launch = Launch {
            kernel: kernel.to_owned(),
            blocks: blocks.max(1) as u32,
            threads: abi::THREADS,
            shared_bytes: 0,
            overlaps: false,
            job: cast_slice(&[job]).to_vec(),
        };
        // SAFETY: the recorder's memory was sized for this job, and the caller vouches for the samples and the model's
        // memory. Reading the counters waits for the launch.
        unsafe { self.module.start(&launch) }?;
        let Counters { ended, overflow } = self.counters.read(1)?[0];
        self.ended = ended;
        if overflow == 0 { Ok(()) } else { Err(Failure::new("the total of a selector overflows 64 bits")) }
    }

    /// The present values of the formulas' parameters in each run.
    pub fn parameters(&self) -> Result<Vec<f64>> {
        self.parameters.read(self.job.runs as usize * self.job.parameter_count as usize)
    }

    /// How each run has ended so far.
    pub fn endings(&self) -> Result<Vec<Ending>> {
        self.endings.read(self.job.runs as usize)
    }

    /// The values of the parameters in the batch's `run`-th run.
    pub(super) fn parameters_of(&self, run: usize) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.job.parameter_count as usize];
        if !values.is_empty() {
            self.parameters
                .memory()
                .read_bytes(run * size_of_val(&values[..]), bytemuck::cast_slice_mut(&mut values))?;
        }
        Ok(values)
    }

    /// Ends the batch, so that its sets can be asked for their faults and their results.
    pub fn end(&mut self) -> Result<()> {
        let runs = self.job.runs as usize;
        self.table.endings = self.endings.read(if self.ended > 0 { runs } else { 0 })?;
        if self.recording.formulas.has_measures() {
            let words = self.table.window_words(1);
            let job = Job { out: self.out.zeroed(8 * words)?, ..self.job };
            self.launch("measure", self.stripes(1), abi::STRIPE, job)?;
            self.table.take(0, 1, self.out.read(words)?)?;
        } else if self.ended > 0 && self.keeps_finals(self.job.tallies != 0) {
            self.table.finals = self.finals.read(runs * self.job.column_count as usize)?;
        }
        Ok(())
    }

    /// How the batch's `run`-th run has ended.
    pub fn ending(&self, run: usize) -> Ending {
        self.table.ending(run)
    }

    /// The first run of the batch's `set`-th set in which a change has failed: its number in the set, the step and why.
    pub fn fault(&self, set: usize) -> Option<(u32, u64, Diagnostic)> {
        let runs = self.table.block.runs.clone();
        let endings = self.table.endings.iter().skip(set * runs.len());
        let (run, ending) = runs.zip(endings).find(|(_, ending)| ending.has_failed())?;
        let (formulas, step) = (&self.recording.formulas, ending.step);
        let change = &formulas.changes[ending.change as usize];
        let (name, value) = (formulas.name(change.target), number(ending.value));
        let (problem, help) = match ending.cause {
            abi::NOT_A_COUNT if ending.value < 0.0 => {
                (format!("would make `{name}` {value}"), "`max(0, ...)` takes no more than there is")
            }
            abi::NOT_A_COUNT => (format!("would make `{name}` {value}"), "a new count must be below 2^53"),
            abi::RAISES_SEVERAL => (
                format!("would raise `{name}` to {value}, but does not say where the new ones go"),
                "only a single count can be raised, such as `X{1}@2@101`, or one neuron",
            ),
            _ => (format!("gives {value}"), "a change must give a finite number"),
        };
        let message = format!("run {}, step {step}: `{}` {problem}", run + 1, change.text);
        Some((run, step, Diagnostic::error(message).help(help)))
    }

    /// Passes on the results of the batch's `set`-th set.
    pub fn report(&mut self, set: usize, part: &mut Part) -> Result<()> {
        self.table.report(set, part)
    }
}

/// The table's columns, and the words in a row of their sums.
fn columns(recording: &Recording, objects: usize) -> (Vec<Column>, u32) {
    let (formulas, mut columns, mut words) = (&recording.formulas, Vec::new(), 0);
    let mut add = |index: usize, is_formula: bool, cell: Cell| {
        let (is_formula, is_real) = (is_formula.into(), (cell == Cell::Real).into());
        columns.push(Column { first_word: words, index: index as u32, is_formula, is_real });
        words += cell.words() as u32;
    };
    for (number, quantity) in recording.quantities().iter().enumerate() {
        match formulas.columns.get(number).and_then(|column| Symbol::alone(&column.1)) {
            Some(Symbol::Selector(selector)) => add(selector, false, quantity.cell),
            _ => add(number, true, quantity.cell),
        }
    }
    for object in (0..objects).filter(|_| formulas.lists_objects()) {
        add(formulas.selectors.len() + object, false, Cell::Count);
    }
    (columns, words)
}
