//! Advances one run of a P system step by step.

use std::collections::BTreeMap;

use bytemuck::Zeroable;

use super::abi::{Control, Listing, STEP, Site};
use super::arena::Arena;
use super::configuration::Configuration;
use super::setup::{Buffers, Demand, Launcher, Setup, out_of_memory};
use crate::device::{Memory, Sequence};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::membranes::{Outline, Site as InitialSite};

/// With no more tiles than this, one CPU thread is fastest.
const FEW_TILES: u64 = 4;
/// While passes are short, this many are started together.
const PASSES_PER_BATCH: u64 = 16;
/// On a GPU, a pass over fewer tiles than this counts as short.
const SHORT_PASS_TILES: u64 = 1 << 17;
const LONGEST_HISTORY: usize = 1 << 16;

/// The membranes that descend from one site: how many there are with each charge and multiplicity of each kind.
pub(super) type Membranes = BTreeMap<(u32, BTreeMap<u32, u128>), u64>;

/// The number of membranes in a run, at the steps where it was sampled or paused. Of a stretch of equal values, only the
/// first and the last are kept.
pub type History = BTreeMap<u64, u64>;

pub struct Stepper<'a> {
    pub outline: &'a Outline,
    pub(super) setup: Setup<'a>,
    /// The run's sites, unless they are the outline's.
    own_sites: Option<Vec<InitialSite>>,
    /// For each kind, whether it is counted.
    counted: Vec<u32>,
    pub(super) launcher: Launcher,
    /// The recorded launches of one pass and of a batch of passes, first for few tiles and then for many.
    passes: Vec<Box<dyn Sequence + 'a>>,
    pub(super) initial_sites: Vec<Site>,
    /// The run's index within its parameter set, from 0.
    run: u32,
    /// The host's copy of the device's control block.
    pub(super) control: Control,
    pub(super) arena: Arena<'a>,
    pub(super) buffers: Buffers<'a>,
    /// The history of the first run that this stepper makes, if that run is the first of its set.
    pub history: History,
    keeps_history: bool,
}

impl<'a> Stepper<'a> {
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        Self::for_sites(setup, None, None)
    }

    pub(super) fn for_sites(
        setup: Setup<'a>,
        own_sites: Option<Vec<InitialSite>>,
        demand: Option<Demand>,
    ) -> Result<Self> {
        let Setup { module, outline, .. } = setup;
        let (buffers, launcher, arena, sites) =
            setup.allocate(own_sites.as_ref().unwrap_or(&outline.sites), demand)?;
        let record = |(many, passes): (bool, u64)| {
            let pass = ["begin_pass", "apply_rules", "gather", "choose_rules"]
                .map(|kernel| launcher.launch(kernel, many));
            module.record(&(0..passes).flat_map(|_| pass.clone()).collect::<Vec<_>>())
        };
        let passes = [(false, 1), (false, PASSES_PER_BATCH), (true, 1), (true, PASSES_PER_BATCH)]
            .into_iter()
            .map(record);
        Ok(Self {
            outline,
            setup,
            own_sites,
            counted: Vec::new(),
            passes: passes.collect::<Result<_>>()?,
            launcher,
            initial_sites: sites,
            run: 0,
            control: Control::zeroed(),
            arena,
            buffers,
            history: History::new(),
            keeps_history: false,
        })
    }

    /// Builds the initial configuration. Runs count from 0.
    pub fn start(&mut self, run: u32, stream: u32) -> Result<()> {
        if self.own_sites.is_some() {
            self.replace_sites(None)?;
        }
        (self.run, self.keeps_history) = (run, run == 0 && self.history.is_empty());
        self.begin(Control { run: stream.into(), ..Control::zeroed() })
    }

    /// Lets the run go on from another configuration, at `step`. Its rules are chosen anew.
    pub(super) fn start_from(
        &mut self,
        Configuration { sites, passes }: Configuration,
        step: u64,
    ) -> Result<()> {
        let control = Control { run: self.control.run, step, passes: passes + 1, ..Control::zeroed() };
        self.replace_sites(Some(sites))?;
        if self.keeps_history && self.history.last_key_value().is_some_and(|last| *last.0 == 0 && step > 0) {
            self.history.clear();
        }
        self.begin(control)
    }

    fn replace_sites(&mut self, sites: Option<Vec<InitialSite>>) -> Result<()> {
        self.replace_by(Self::for_sites(self.setup, sites, None)?)
    }

    /// Goes on with the same run in the memory of `fresh`.
    pub(super) fn replace_by(&mut self, fresh: Self) -> Result<()> {
        let Self { run, history, keeps_history, counted, .. } = std::mem::replace(self, fresh);
        (self.run, self.history, self.keeps_history) = (run, history, keeps_history);
        self.count_only(|kind| counted[kind] != 0)
    }

    fn begin(&mut self, control: Control) -> Result<()> {
        self.control = Control { pass: STEP, tiles: self.launcher.job.site_count, ..control };
        self.arena.reset(&mut self.control);
        self.buffers.sites.write_bytes(bytemuck::cast_slice(&self.initial_sites))?;
        self.launch(&["start", "gather", "choose_rules"])?;
        self.record_history()
    }

    fn record_history(&mut self) -> Result<()> {
        if self.keeps_history {
            let (step, membranes) = (self.step(), self.membranes()?);
            record_history(&mut self.history, step, membranes);
        }
        Ok(())
    }

    pub fn step(&self) -> u64 {
        self.control.step
    }

    pub(super) fn passes(&self) -> u64 {
        self.control.passes
    }

    /// The run's sites. They change when it starts from another configuration, and when a membrane that holds others
    /// divides.
    pub(super) fn sites(&self) -> &[InitialSite] {
        self.own_sites.as_ref().unwrap_or(&self.outline.sites)
    }

    /// Lets the steps pass in a system that has halted.
    pub(super) fn wait_until(&mut self, step: u64) {
        self.control.step = step;
    }

    pub fn has_halted(&self) -> bool {
        self.control.active == 0 && self.control.nested_division == 0
    }

    /// The number of membranes, including the skin.
    pub fn membranes(&self) -> Result<u64> {
        Ok(self.buffers.sites.read::<Site>(0)?.inner)
    }

    /// Runs until step `stop`, or until the system halts. After each launch, `between` is called with the step.
    pub fn advance(&mut self, stop: u64, between: &mut dyn FnMut(u64) -> Result<()>) -> Result<()> {
        self.control.stop = stop;
        while self.step() < stop && !self.has_halted() {
            self.drop_dead_tiles()?;
            let Control { step, tiles, contested, wanted_bytes, nested_division, .. } = self.control;
            let rule = nested_division.checked_sub(1).and_then(|rule| self.outline.rules.get(rule as usize));
            if let Some(rule) = rule.filter(|_| !self.outline.divides_nested) {
                let message =
                    format!("at step {}, `{rule}` could divide a membrane that holds others", step + 1);
                return Err(Diagnostic::error(message)
                    .help("this program has no code for that; run a model file in which that membrane starts with others inside")
                    .into());
            }
            if contested == 0 && !self.arena.reserve(&mut self.control)? {
                return Err(out_of_memory(
                    step + 1,
                    self.membranes()?,
                    self.arena.taken() + wanted_bytes,
                    self.arena.limit,
                ));
            }
            // Each round of selection reports a nested division anew.
            self.control.nested_division = 0;
            if nested_division != 0 && contested == 0 {
                self.step_with_nested_division()?;
                between(self.step())?;
                continue;
            }
            let many = self.has_many_tiles();
            let is_short = !many || (self.setup.device.is_gpu() && tiles < SHORT_PASS_TILES);
            let passes = &self.passes
                [2 * usize::from(many) + usize::from(is_short && stop - step >= PASSES_PER_BATCH / 2)];
            self.buffers.control.write_bytes(bytemuck::bytes_of(&self.control))?;
            // SAFETY: the job's memory lives as long as `self`, and `begin_pass` keeps steps within the arena.
            unsafe { passes.start() }?;
            self.read_control()?;
            between(self.step())?;
        }
        self.record_history()
    }

    fn drop_dead_tiles(&mut self) -> Result<()> {
        self.arena.collect_garbage(&mut self.control, self.launcher.job.site_count, |control| {
            self.buffers.control.write_bytes(bytemuck::bytes_of(control))?;
            // SAFETY: both directories and all their tiles are live, and the new arena holds those that are kept.
            unsafe { self.setup.module.start(&self.launcher.launch("relocate", true)) }?;
            *control = self.buffers.control.read(0)?;
            Ok(())
        })
    }

    /// Chooses the kinds that [`Self::count_objects`] counts.
    pub fn count_only(&mut self, is_counted: impl Fn(usize) -> bool) -> Result<()> {
        let flags: Vec<_> =
            (0..self.outline.kinds.len()).map(|kind| u32::from(kind > 0 && is_counted(kind))).collect();
        self.counted = flags;
        self.buffers.counted.write_bytes(bytemuck::cast_slice(&self.counted))
    }

    /// The counted kinds that are present, each with its multiplicity over all membranes.
    pub fn count_objects(&mut self) -> Result<Vec<(usize, u64)>> {
        self.launch(&["count_objects"])?;
        let kinds = self.outline.kinds.len();
        let shards = if self.has_many_tiles() { self.launcher.job.shards as usize } else { 1 };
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

    /// How often each rule was applied since the last call.
    pub(super) fn applied(&mut self) -> Result<Vec<u64>> {
        take(&mut *self.buffers.applied, self.outline.rules.len())
    }

    /// The membranes of each of [`Self::sites`]. None if they and their entries are more than `most`.
    pub(super) fn membranes_by_site(&mut self, most: u64) -> Result<Option<Vec<Membranes>>> {
        let count = self.list(0, 0)?;
        if count > most {
            return Ok(None);
        }
        let mut listings = vec![Listing::zeroed(); count as usize];
        let memory = self.setup.device.allocate(size_of_val(&listings[..]))?;
        self.list(memory.address(), count)?;
        memory.read_bytes(0, bytemuck::cast_slice_mut(&mut listings))?;
        Ok(Some(group_by_site(&listings, self.sites().len())))
    }

    /// Writes as many listings as there is room for, and returns how many there are.
    fn list(&mut self, address: u64, room: u64) -> Result<u64> {
        (self.launcher.job.listings, self.launcher.job.most_listings, self.control.listed) =
            (address, room, 0);
        self.launch(&["list"]).map(|()| self.control.listed)
    }

    pub(super) fn has_many_tiles(&self) -> bool {
        self.control.tiles > FEW_TILES || (self.setup.device.is_gpu() && self.outline.divides)
    }

    pub(super) fn launch(&mut self, kernels: &[&str]) -> Result<()> {
        self.buffers.control.write_bytes(bytemuck::bytes_of(&self.control))?;
        for kernel in kernels {
            // SAFETY: the job's memory lives as long as `self`, and is of the sizes that the job gives.
            unsafe { self.setup.module.start(&self.launcher.launch(kernel, self.has_many_tiles())) }?;
        }
        self.read_control()
    }

    /// Waits for the device, and reads its control block. An overflow is an error.
    pub(super) fn read_control(&mut self) -> Result<()> {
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

/// The membranes of each of a run's `sites` sites.
pub(super) fn group_by_site(listings: &[Listing], sites: usize) -> Vec<Membranes> {
    let mut membranes = BTreeMap::<_, (u32, BTreeMap<u32, u128>)>::new();
    for listing in listings {
        let (charge, contents) = membranes.entry((listing.site, listing.tile, listing.lane)).or_default();
        match listing.kind {
            0 => *charge = listing.charge,
            kind => *contents.entry(kind).or_default() += u128::from(listing.count),
        }
    }
    let mut by_site = vec![Membranes::new(); sites];
    for ((site, ..), membrane) in membranes {
        *by_site[site as usize].entry(membrane).or_default() += 1;
    }
    by_site
}

pub(super) fn record_history(history: &mut History, step: u64, membranes: u64) {
    if history.len() < LONGEST_HISTORY {
        let mut latest = history.values().rev();
        if latest.next().is_some_and(|last| latest.next() == Some(last)) {
            history.pop_last();
        }
        history.insert(step, membranes);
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
