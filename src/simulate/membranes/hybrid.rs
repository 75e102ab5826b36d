//! Searches all the membranes of a formula, in launches of bounded length.

use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};

use crate::device::{Device, Launch, Module};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::membranes::{Search, WORD_VARIABLES};
use crate::model::membranes::Literal;
use crate::results::summary::timed;
use crate::simulate::Progress;

/// `THREADS` and `RESIDENT` in `hybrid/search.cuh`.
const THREADS: u32 = 128;
const RESIDENT: u32 = 4;
/// Of one CPU thread, and about as many of one multiprocessor.
const OPERATIONS_A_SECOND: f64 = 1.5e9;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tally {
    solutions: u64,
    best: u64,
    claimed: u64,
    chunks: u64,
    unfinished: u64,
}

pub struct Answer {
    /// A literal for each variable, checked against the formula.
    pub assignment: Option<Vec<Literal>>,
    /// Unknown if the search stopped at the first.
    pub solutions: Option<u64>,
}

/// About how many seconds the whole search takes on so many threads or multiprocessors.
pub fn estimate(search: &Search, units: usize) -> f64 {
    search.operations / OPERATIONS_A_SECOND / units as f64
}

pub struct Solver<'a> {
    pub device: &'a dyn Device,
    pub module: &'a dyn Module,
    pub search: &'a Search,
    /// Empty if they are compiled.
    pub clauses: &'a [u8],
}

impl Solver<'_> {
    pub fn solve(&self, first_only: bool, progress: Progress, seconds: &mut f64) -> Result<Answer> {
        const LAUNCH: Duration = Duration::from_millis(20);
        const CURSOR_BYTES: usize = 24;
        let device = self.device;
        let blocks = device.units() as u32 * if device.is_gpu() { RESIDENT } else { 1 };
        let cursors = device.allocate((blocks * THREADS / 32) as usize * CURSOR_BYTES)?;
        let (tallies, clauses) = (device.allocate(size_of::<Tally>())?, device.upload(self.clauses)?);
        let launch = |words: u64| Launch {
            kernel: "search".to_owned(),
            blocks,
            threads: THREADS,
            shared_bytes: 0,
            job: vec![tallies.address(), cursors.address(), clauses.address(), words, first_only.into()],
        };
        let mut words = if self.clauses.is_empty() { 1 << 13 } else { 1 << 4 };
        // SAFETY: the memory is live, and has a cursor for each warp. With no words it only loads the kernel.
        unsafe { self.module.start(&launch(0)) }?;
        let mut tally: Tally = tallies.read(0)?;
        timed(seconds, || -> Result<()> {
            loop {
                let (started, unfinished) = (Instant::now(), tally.unfinished);
                // SAFETY: as above.
                unsafe { self.module.start(&launch(words)) }?;
                tally = tallies.read(0)?;
                if tally.unfinished == unfinished {
                    return Ok(());
                }
                progress((tally.claimed as f64 / tally.chunks as f64).min(0.999))?;
                words =
                    if started.elapsed() < LAUNCH { (2 * words).min(1 << 24) } else { (words / 2).max(2) };
            }
        })?;
        progress(1.0)?;
        self.answer(tally, first_only)
    }

    fn answer(&self, tally: Tally, first_only: bool) -> Result<Answer> {
        let Search { formula, order, .. } = self.search;
        let spare = order.iter().filter(|&&variable| variable == 0).count() as u32;
        let unused = (formula.variables + spare).checked_sub(order.len() as u32);
        let is_sound =
            formula.variables < 64 && order.len() < 64 && order.iter().all(|&v| v <= formula.variables);
        let Some(unused) = unused.filter(|_| is_sound) else {
            return Err(Failure::new("program.json is damaged: its variables do not fit its formula"));
        };
        if tally.best == 0 {
            return Ok(Answer { assignment: None, solutions: Some(0) });
        }
        let mut assignment: Vec<Literal> =
            (1..=formula.variables as Literal).map(|variable| -variable).collect();
        for (place, &variable) in order.iter().enumerate().filter(|entry| *entry.1 != 0) {
            let bit = if place < WORD_VARIABLES { place } else { WORD_VARIABLES + order.len() - 1 - place };
            if !tally.best >> bit & 1 == 1 {
                assignment[variable as usize - 1] = variable as Literal;
            }
        }
        if !formula.is_satisfied_by(&assignment) {
            let error = Diagnostic::error("the assignment that was found does not satisfy the formula");
            return Err(error.help("if the source was edited, edit the formula instead").into());
        }
        let solutions = (!first_only).then_some(tally.solutions >> spare << unused);
        Ok(Answer { assignment: Some(assignment), solutions })
    }
}
