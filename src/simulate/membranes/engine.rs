//! Takes one run of a P system from step to step.

use std::collections::BTreeMap;

use bytemuck::Zeroable;

use super::abi::{Control, Listing, STEP, Site};
use super::arena::Arena;
use super::setup::{Buffers, Grid, MOST_LISTINGS, Setup, out_of_memory};
use crate::device::{Device, Memory, Module, Sequence};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::membranes::Outline;

/// With no more tiles than this, one CPU thread is fastest.
const FEW_TILES: u64 = 4;
/// Beats that are started together, while they are short.
const BATCH: u64 = 16;
const LONGEST_HISTORY: usize = 1 << 16;

pub struct Engine<'a> {
    pub outline: &'a Outline,
    device: &'a dyn Device,
    module: &'a dyn Module,
    grid: Grid,
    /// One beat and a batch, for few tiles and for many.
    beats: Vec<Box<dyn Sequence + 'a>>,
    initial_sites: Vec<Site>,
    /// Within its set, from 0.
    run: u32,
    /// As the device last had it.
    control: Control,
    arena: Arena<'a>,
    buffers: Buffers<'a>,
    /// The first run's membranes by step, wherever it has paused: at its ends, and where they have changed.
    pub history: BTreeMap<u64, u64>,
}

impl<'a> Engine<'a> {
    pub fn new(setup: Setup<'a, '_>) -> Result<Self> {
        let Setup { device, module, outline, .. } = setup;
        let (buffers, grid, arena, sites) = setup.allocate()?;
        let record = |(many, beats): (bool, u64)| {
            let beat =
                ["gate", "apply_rules", "gather", "choose_rules"].map(|kernel| grid.launch(kernel, many));
            module.record(&(0..beats).flat_map(|_| beat.clone()).collect::<Vec<_>>())
        };
        let beats = [(false, 1), (false, BATCH), (true, 1), (true, BATCH)].into_iter().map(record);
        Ok(Self {
            outline,
            device,
            module,
            beats: beats.collect::<Result<_>>()?,
            grid,
            initial_sites: sites,
            run: 0,
            control: Control::zeroed(),
            arena,
            buffers,
            history: BTreeMap::new(),
        })
    }

    /// Builds the initial configuration. Runs count from 0.
    pub fn start(&mut self, run: u32, stream: u32) -> Result<()> {
        self.run = run;
        self.control =
            Control { run: stream.into(), beat: STEP, tiles: self.grid.job.site_count, ..Control::zeroed() };
        self.arena.reset(&mut self.control);
        self.buffers.sites.write_bytes(bytemuck::cast_slice(&self.initial_sites))?;
        self.launch(&["start", "gather", "choose_rules"])?;
        self.remember()
    }

    fn remember(&mut self) -> Result<()> {
        if self.run == 0 && self.history.len() < LONGEST_HISTORY {
            let mut latest = self.history.values().rev();
            if latest.next().is_some_and(|last| latest.next() == Some(last)) {
                self.history.pop_last();
            }
            self.history.insert(self.step(), self.membranes()?);
        }
        Ok(())
    }

    pub fn step(&self) -> u64 {
        self.control.step
    }

    pub fn has_halted(&self) -> bool {
        self.control.active == 0 && self.control.nested_division == 0
    }

    /// The skin included.
    pub fn membranes(&self) -> Result<u64> {
        Ok(self.buffers.sites.read::<Site>(0)?.inner)
    }

    /// Goes on until step `stop`, or until it halts. `between` is told the step after each launch.
    pub fn advance(&mut self, stop: u64, between: &mut dyn FnMut(u64) -> Result<()>) -> Result<()> {
        self.control.stop = stop;
        while self.step() < stop && !self.has_halted() {
            self.drop_dead_tiles()?;
            let Control { step, tiles, contested, wanted_bytes, nested_division, .. } = self.control;
            if let Some(rule) =
                nested_division.checked_sub(1).and_then(|rule| self.outline.rules.get(rule as usize))
            {
                let message =
                    format!("at step {}, `{rule}` could divide a membrane that holds others", step + 1);
                return Err(Diagnostic::error(message)
                    .help("only the division of elementary membranes is supported")
                    .into());
            }
            if contested == 0 && !self.arena.provide(&mut self.control)? {
                return Err(out_of_memory(
                    step + 1,
                    self.membranes()?,
                    self.arena.taken() + wanted_bytes,
                    self.arena.limit,
                ));
            }
            let many = self.has_many_tiles();
            let is_short = !many || (self.device.is_gpu() && tiles < 1 << 17);
            let beats =
                &self.beats[2 * usize::from(many) + usize::from(is_short && stop - step >= BATCH / 2)];
            self.buffers.control.write_bytes(bytemuck::bytes_of(&self.control))?;
            // SAFETY: the job's memory lives as long as the engine, and the gate keeps steps within the arena.
            unsafe { beats.start() }?;
            self.look()?;
            between(self.step())?;
        }
        self.remember()
    }

    fn drop_dead_tiles(&mut self) -> Result<()> {
        self.arena.renew(&mut self.control, self.grid.job.site_count, |control| {
            self.buffers.control.write_bytes(bytemuck::bytes_of(control))?;
            // SAFETY: both directories and all their tiles are live, and the new arena holds those that are kept.
            unsafe { self.module.start(&self.grid.launch("relocate", true)) }?;
            *control = self.buffers.control.read(0)?;
            Ok(())
        })
    }

    /// Says which kinds a census counts.
    pub fn count_only(&mut self, is_counted: impl Fn(usize) -> bool) -> Result<()> {
        let flags: Vec<_> =
            (0..self.outline.kinds.len()).map(|kind| u32::from(kind > 0 && is_counted(kind))).collect();
        self.buffers.counted.write_bytes(bytemuck::cast_slice(&flags))
    }

    /// The kinds that are there, each with its copies in all membranes together.
    pub fn census(&mut self) -> Result<Vec<(usize, u64)>> {
        self.launch(&["census"])?;
        let kinds = self.outline.kinds.len();
        let shards = if self.has_many_tiles() { self.grid.job.shards as usize } else { 1 };
        let totals = take(&mut *self.buffers.totals, shards * kinds)?;
        let mut found = Vec::new();
        for kind in 1..kinds {
            let total =
                totals[kind..].iter().step_by(kinds).try_fold(0u64, |sum, &part| sum.checked_add(part));
            match total.ok_or_else(|| self.overflow(kind))? {
                0 => {}
                total => found.push((kind, total)),
            }
        }
        Ok(found)
    }

    /// How often each rule has applied since this was last asked.
    pub(super) fn applied(&mut self) -> Result<Vec<u64>> {
        take(&mut *self.buffers.applied, self.outline.rules.len())
    }

    /// Every membrane and all that it holds, unless that is too much.
    pub(super) fn listings(&mut self) -> Result<Option<Vec<Listing>>> {
        self.control.listed = 0;
        self.launch(&["list"])?;
        if self.control.listed > MOST_LISTINGS as u64 {
            return Ok(None);
        }
        let mut listings = vec![Listing::zeroed(); self.control.listed as usize];
        self.buffers.listings.read_bytes(0, bytemuck::cast_slice_mut(&mut listings))?;
        Ok(Some(listings))
    }

    fn has_many_tiles(&self) -> bool {
        self.control.tiles > FEW_TILES || (self.device.is_gpu() && self.outline.divides)
    }

    fn launch(&mut self, kernels: &[&str]) -> Result<()> {
        self.buffers.control.write_bytes(bytemuck::bytes_of(&self.control))?;
        for kernel in kernels {
            // SAFETY: the job's memory lives as long as the engine, and is of the sizes that the job gives.
            unsafe { self.module.start(&self.grid.launch(kernel, self.has_many_tiles())) }?;
        }
        self.look()
    }

    /// Waits for the device.
    fn look(&mut self) -> Result<()> {
        self.control = self.buffers.control.read(0)?;
        if self.control.overflow == 0 { Ok(()) } else { Err(self.overflow(self.control.overflow as usize)) }
    }

    pub(super) fn overflow(&self, kind: usize) -> Failure {
        let (label, object) = self.outline.names(kind.min(self.outline.kinds.len() - 1));
        let (run, step) = (self.run + 1, self.step());
        Failure::new(format!(
            "in run {run}, at step {step}, the copies of `{object}` in `{label}` no longer fit 64 bits"
        ))
    }
}

/// Reads some counters, and sets them to zero.
fn take(memory: &mut dyn Memory, counters: usize) -> Result<Vec<u64>> {
    let mut values = vec![0; counters];
    if counters > 0 {
        memory.read_bytes(0, bytemuck::cast_slice_mut(&mut values))?;
        memory.clear()?;
    }
    Ok(values)
}
