//! Profile likelihoods: the least objective as a function of one parameter.
//!
//! Paths lead from the optimum to both sides of every parameter, all in one batch. A path can stay in a valley that is
//! not the lowest, which would make its interval too short. So each end is challenged from other starts, and every point
//! below the threshold that no path covers becomes the origin of further paths. Paths learn of one another only between
//! rounds, so no result depends on the order in which they advance.

mod path;
mod queue;
#[cfg(test)]
mod tests;
mod verdict;

pub use path::{End, Threshold};
pub use verdict::{Profile, Verdict};

use super::curvature::Curvature;
use super::{Journal, Space};
use crate::analysis::algebra::{add_multiple, cholesky, dot};
use crate::analysis::optimiser::{Optimum, Settings, Start};
use crate::analysis::random::Stream;
use crate::diagnostic::Result;
use crate::engine::Objective;
use path::Path;
use queue::Queue;

/// The most times that the profiles begin again from a better optimum.
const MAX_RESTARTS: u32 = 8;
const MAX_ROUNDS: u32 = 8;
/// The starts with which an end is challenged: at other optima, and at random points around the end.
const RIVAL_OPTIMA: usize = 3;
const RIVAL_DRAWS: u64 = 3;
const STREAM: u64 = u64::from_le_bytes(*b"profiles");

pub struct Job<'a> {
    pub objective: &'a dyn Objective,
    pub space: &'a Space,
    /// The places in a vector of the parameters to profile.
    pub parameters: &'a [usize],
    /// The rise of the objective at an interval's ends.
    pub rise: f64,
    pub settings: Settings,
    pub seed: u64,
}

pub struct Profiles {
    pub each: Vec<Profile>,
    /// The optimum from which the profiles rise: the fit's, or a better point if the profiles have found one.
    pub best: Optimum,
    /// Whether the last profiles have again found lower values than `best`.
    pub is_still_falling: bool,
}

/// Starts that all have one value of a parameter. If any ends below the threshold, the interval holds that value.
struct Trial {
    parameter: usize,
    starts: Vec<Vec<f64>>,
}

/// `optima` are the fit's, best first.
pub fn profiles(job: &Job, optima: &[Optimum], journal: &mut dyn Journal) -> Result<Profiles> {
    let mut queue = Queue::new(job.objective, job.settings, journal);
    let (mut best, mut known, mut restarts) = (optima[0].clone(), optima.to_vec(), 0);
    loop {
        let may_restart = restarts < MAX_RESTARTS;
        let mut survey = Survey::new(job, &best, &known)?;
        survey.complete(&mut queue, may_restart)?;
        let better = survey.better_point().cloned();
        let Some(better) = better.clone().filter(|_| may_restart) else {
            let each = verdict::judge(job, survey.threshold, &best, &survey.paths)?;
            return Ok(Profiles { each, best, is_still_falling: better.is_some() });
        };
        queue.add(0, Start { point: better.point, fixed: None });
        while !queue.is_idle() {
            queue.journal.progress(0.0)?;
            if let Some((_, released)) = queue.step()?.pop() {
                known.insert(0, released.clone());
                best = released;
            }
        }
        restarts += 1;
    }
}

/// The paths around one optimum.
struct Survey<'a> {
    job: &'a Job<'a>,
    best: Optimum,
    threshold: Threshold,
    covariance: Vec<f64>,
    /// The fit's optima that are below the threshold.
    optima: Vec<Optimum>,
    paths: Vec<Path>,
}

impl<'a> Survey<'a> {
    fn new(job: &'a Job, best: &Optimum, optima: &[Optimum]) -> Result<Self> {
        let threshold = Threshold { optimum: best.value, rise: job.rise };
        let covariance = Curvature::at(job.objective, &[&best.point])?[0].covariance(1.0, &job.space.widths);
        let optima =
            optima.iter().filter(|optimum| threshold.is_well_inside(optimum.value)).cloned().collect();
        let mut survey = Self { job, best: best.clone(), threshold, covariance, optima, paths: Vec::new() };
        job.parameters.iter().for_each(|&parameter| survey.add_paths(parameter, best));
        Ok(survey)
    }

    /// Adds a path to each side of `origin`.
    fn add_paths(&mut self, parameter: usize, origin: &Optimum) {
        let both = [-1.0, 1.0].map(|direction| Path::new(self, origin.clone(), parameter, direction));
        self.paths.extend(both);
    }

    /// Follows and challenges paths until no new ones arise, or until they have passed a better point than the optimum.
    fn complete(&mut self, queue: &mut Queue, stops_at_better: bool) -> Result<()> {
        let mut followed = 0;
        for round in 0..MAX_ROUNDS {
            // Later rounds are rare and small.
            let share = 0.1f64.powi(round as i32);
            self.follow(queue, followed, &|done| 1.0 - share + 0.4 * share * done)?;
            if stops_at_better && self.better_point().is_some() {
                return Ok(());
            }
            let trials = self.trials(followed);
            followed = self.paths.len();
            self.try_all(queue, trials, &|done| 1.0 - 0.6 * share + 0.5 * share * done)?;
            if self.paths.len() == followed {
                return Ok(());
            }
        }
        self.paths[followed..].iter_mut().for_each(|path| path.end = path.end.or(Some(End::Unfinished)));
        Ok(())
    }

    /// Takes the paths from number `first` on to their ends.
    fn follow(&mut self, queue: &mut Queue, first: usize, overall: &dyn Fn(f64) -> f64) -> Result<()> {
        let paths = &mut self.paths[first..];
        let mut ready = Vec::from_iter(0..paths.len());
        loop {
            for id in ready.drain(..) {
                paths[id].next_start().into_iter().for_each(|start| queue.add(id, start));
            }
            if queue.is_idle() {
                return Ok(());
            }
            let done: f64 = paths.iter().map(Path::fraction_done).sum();
            queue.journal.progress(overall(done / paths.len() as f64))?;
            for (id, found) in queue.step()? {
                paths[id].take(found);
                ready.push(id);
            }
        }
    }

    /// Adds paths from the lowest result of each trial, if that is below the threshold.
    fn try_all(&mut self, queue: &mut Queue, trials: Vec<Trial>, overall: &dyn Fn(f64) -> f64) -> Result<()> {
        let mut results = Vec::new();
        for trial in &trials {
            for point in &trial.starts {
                queue.add(results.len(), Start { point: point.clone(), fixed: Some(trial.parameter) });
                results.push(None);
            }
        }
        while !queue.is_idle() {
            queue
                .journal
                .progress(overall(results.iter().flatten().count() as f64 / results.len() as f64))?;
            queue.step()?.into_iter().for_each(|(id, found)| results[id] = Some(found));
        }
        let mut results = results.into_iter().flatten();
        for Trial { parameter, starts } in trials {
            let lowest = results.by_ref().take(starts.len()).min_by(|a, b| a.value.total_cmp(&b.value));
            if let Some(lowest) = lowest.filter(|lowest| self.threshold.is_well_inside(lowest.value)) {
                self.add_paths(parameter, &lowest);
            }
        }
        Ok(())
    }

    /// Every known point below the threshold.
    fn points(&self) -> impl Iterator<Item = &Optimum> {
        self.optima.iter().chain(self.paths.iter().flat_map(|path| &path.inside))
    }

    /// The lowest known point, if it is so far below the optimum that the intervals would change.
    fn better_point(&self) -> Option<&Optimum> {
        let lowest = self.points().min_by(|a, b| a.value.total_cmp(&b.value));
        lowest.filter(|lowest| lowest.value < self.best.value - 2.0 * self.threshold.tolerance())
    }

    /// The trials that could widen an interval. The ends of the paths before number `first` have had theirs.
    fn trials(&self, first: usize) -> Vec<Trial> {
        let n = self.best.point.len();
        let mut factor = self.covariance.clone();
        if !cholesky(&mut factor, n) {
            factor.fill(0.0);
        }
        let (rivals, mut trials) = (self.rivals(), Vec::new());
        for &parameter in self.job.parameters {
            let ranges = verdict::ranges(&self.paths, parameter);
            let is_covered = |value: f64| ranges.iter().any(|range| (range[0]..=range[1]).contains(&value));
            for direction in [-1.0, 1.0] {
                let is_stray = |known: &&Optimum| {
                    let value = known.point[parameter];
                    let is_on_side = (value - self.best.point[parameter]) * direction > 0.0;
                    is_on_side && self.threshold.is_well_inside(known.value) && !is_covered(value)
                };
                let stray = self.points().filter(is_stray).min_by(|a, b| a.value.total_cmp(&b.value));
                trials.extend(stray.map(|stray| Trial { parameter, starts: vec![stray.point.clone()] }));
                let (number, path) = verdict::outermost(&self.paths, parameter, direction);
                if let Some(beyond) = path.beyond.as_ref().filter(|_| number >= first && n > 1) {
                    let mut end = path.last().point.clone();
                    if !path.is_at_threshold() {
                        end[parameter] = beyond.point[parameter];
                    }
                    let stream = |draw| Stream::new(self.job.seed, &[STREAM, end[parameter].to_bits(), draw]);
                    let drawn =
                        (0..RIVAL_DRAWS).map(|draw| self.near(&end, parameter, &factor, stream(draw)));
                    let mut starts = Vec::from_iter(rivals.iter().map(|rival| rival.to_vec()).chain(drawn));
                    starts.iter_mut().for_each(|start| start[parameter] = end[parameter]);
                    trials.push(Trial { parameter, starts });
                }
            }
        }
        trials
    }

    /// A few optima below the threshold that lie apart from the best and from one another.
    fn rivals(&self) -> Vec<&[f64]> {
        let widths = &self.job.space.widths;
        let is_apart = |a: &[f64], b: &[f64]| (0..a.len()).any(|i| (a[i] - b[i]).abs() > 0.05 * widths[i]);
        let mut chosen = vec![&self.best.point[..]];
        for optimum in &self.optima {
            if chosen.len() <= RIVAL_OPTIMA && chosen.iter().all(|other| is_apart(other, &optimum.point)) {
                chosen.push(&optimum.point);
            }
        }
        chosen.split_off(1)
    }

    /// A random point around `centre` with the same value of `parameter`. It lies furthest off where the data say least,
    /// as that is where the optimiser overlooks a better value. `factor` is the covariance's.
    fn near(&self, centre: &[f64], parameter: usize, factor: &[f64], mut random: Stream) -> Vec<f64> {
        const SPREAD: f64 = 1.5;
        let n = centre.len();
        let normals = Vec::from_iter((0..n).map(|_| SPREAD * random.normal()));
        let mut point = Vec::from_iter((0..n).map(|i| centre[i] + dot(&normals[..=i], &factor[i * n..])));
        let (covariances, shift) =
            (&self.covariance[parameter * n..][..n], centre[parameter] - point[parameter]);
        add_multiple(&mut point, shift / covariances[parameter], covariances);
        point
    }
}
