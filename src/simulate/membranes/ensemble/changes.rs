//! Changes the runs of a batch. As for a lone run, their membranes are listed on the host, and a run whose counts have
//! changed starts anew from them.

use bytemuck::cast_slice;

use super::super::abi::Listing;
use super::super::configuration::{Configuration, kinds_of_column};
use super::super::stepper::group_by_site;
use super::abi::{FAILED, NEVER, RESTARTED, RunStatus};
use super::running::{Attempt, RunningBatch, attempt};
use super::sizing::Setback;
use super::{MOST_HELD_WORDS, run_count};
use crate::emit::membranes::Site;
use crate::model::step_formulas::Symbol;
use crate::simulate::part::Part;
use crate::simulate::recorder::Samples;

/// The `tile` of a listing that describes a site. `list_runs` in `stepwise/ensemble.cuh` writes those first.
const NO_TILE: u32 = u32::MAX;

impl RunningBatch<'_, '_> {
    /// Takes the runs to `step`, and makes one change there.
    pub(super) fn change(&mut self, step: u64, index: usize, part: &mut Part) -> Attempt<()> {
        let samples = attempt!(self.sample(&[step], false, part));
        attempt!(self.check_runs());
        match self.ensemble.recorder.recording.formulas.changes[index].target {
            Symbol::Selector(target) => attempt!(self.change_counts((step, index), target)),
            _ => self.ensemble.recorder.change(samples, step, index)?,
        }
        // The recorder has set the ending step of every run that it has changed, which only a spiking system needs.
        let endings = self.ensemble.recorder.endings()?;
        let ending_steps = endings.iter().map(|ending| ending.ended_at().map_or(NEVER, |step| step as u32));
        self.ensemble.batch.write_ending_steps(&Vec::from_iter(ending_steps))?;
        let runs = Vec::from_iter((0..endings.len()).filter(|&run| endings[run].has_failed()));
        Ok(if runs.is_empty() { Ok(()) } else { Err(Setback::Alone { runs, outgrown: 0 }) })
    }

    /// The configuration of each run. A run that has failed after it had stopped has none.
    pub(super) fn configurations(&mut self) -> Attempt<Vec<Option<Configuration>>> {
        let Some(listings) = self.ensemble.batch.list()? else { return Ok(Err(Setback::TooLarge)) };
        let (mut configurations, mut runs) = (Vec::new(), Vec::new());
        for (run, status) in self.ensemble.batch.statuses()?.into_iter().enumerate() {
            if status.stage >= FAILED {
                configurations.push(None);
                continue;
            }
            let own = &listings[status.first_listing as usize..][..status.listings as usize];
            let (sites, own) = own.split_at(own.partition_point(|listing| listing.tile == NO_TILE));
            let site =
                |listing: &Listing| Site { parent: listing.site, region: listing.kind, ..Site::default() };
            let sites = Vec::from_iter(sites.iter().map(site));
            let configuration =
                Configuration::of_membranes(&sites, group_by_site(own, sites.len()), status.passes);
            let configuration = configuration.ok().filter(Configuration::is_within_limits);
            runs.extend(configuration.is_none().then_some(run));
            configurations.push(configuration);
        }
        Ok(if runs.is_empty() { Ok(configurations) } else { Err(Setback::Alone { runs, outgrown: 0 }) })
    }

    fn change_counts(&mut self, (step, index): (u64, usize), target: usize) -> Attempt<()> {
        let mut configurations = attempt!(self.configurations());
        let (request, systems, runs) = (self.ensemble.request, self.ensemble.systems, run_count(self.block));
        let (mut places, mut named) = (Vec::new(), (usize::MAX, Vec::new()));
        for (run, configuration) in configurations.iter().enumerate() {
            let (system, outline) = (self.system_of(run), systems[self.system_of(run)].outline);
            if named.0 != system {
                named = (system, kinds_of_column(&request.columns(outline), target));
            }
            places.push(configuration.as_ref().map_or(Vec::new(), |own| own.places(&named.1, outline)));
        }

        // A run's cells are its selectors, with the counts of its places instead of the target.
        let (selectors, most_places) =
            (request.patterns.len(), places.iter().map(Vec::len).max().unwrap_or(0));
        let width = selectors - 1 + most_places;
        if (runs * width) as u64 > MOST_HELD_WORDS {
            return Ok(Err(Setback::TooLarge));
        }
        let (batch, mut cells) = (&mut self.ensemble.batch, Vec::new());
        for (sample, places) in batch.samples(runs)?.chunks(batch.width()).zip(&places) {
            cells.extend(&sample[..target]);
            cells.extend((0..most_places).map(|at| places.get(at).map_or(0, |place| place.1)));
            cells.extend(&sample[target + 1..selectors]);
        }
        let start = |selector: usize| if selector > target { selector - 1 + most_places } else { selector };
        let tables = (0..=selectors).map(start).chain(0..width).chain(places.iter().map(Vec::len));
        let tables = Vec::from_iter(tables.map(|number| number as u32));
        let words = self.ensemble.cells.fill(&[cast_slice::<_, u8>(&cells), cast_slice(&tables)].concat())?;
        let table = |at: usize| words + (size_of_val(&cells[..]) + 4 * at) as u64;
        let (starts, run_stride) = (table(0), width as u64);
        let state =
            Samples { words, starts, cells: table(selectors + 1), run_stride, row_stride: 0, cell_stride: 1 };
        self.ensemble.recorder.change_cells(state, table(selectors + 1 + width), step, index)?;

        let (after, mut changed) = (self.ensemble.cells.read::<u64>(cells.len())?, Vec::new());
        for (run, places) in places.into_iter().enumerate() {
            let own = run * width + target..run * width + target + places.len();
            if let Some(mut configuration) =
                configurations[run].take().filter(|_| after[own.clone()] != cells[own.clone()])
            {
                configuration.set(places.into_iter().map(|place| place.0).zip(after[own].iter().copied()));
                changed.push((run, configuration));
            }
        }
        let starts = Vec::from_iter(changed.iter().map(|(run, own)| self.start_from(*run, own, step)));
        let (origins, mut statuses) =
            (self.ensemble.origins.upload(&starts)?, self.ensemble.batch.statuses()?);
        for (&(run, _), origin) in changed.iter().zip(origins) {
            statuses[run] = RunStatus { origin, stage: RESTARTED, ..statuses[run] };
        }
        self.ensemble.batch.write_statuses(&statuses).map(Ok)
    }
}
