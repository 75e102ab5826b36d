//! The search for the best optimum, from many starts.
//!
//! The starts are divided into groups. A group's starts learn from one another, and all take their steps in the same
//! call of the objective. Groups share nothing but those calls, so the results do not depend on batches or shards.

mod group;
mod offspring;
#[cfg(test)]
mod tests;

use std::io::{self, Read, Write};
use std::ops::Range;

use bytemuck::cast_slice;

use super::optimiser::{Optimum, Stepper, Stop, is_within};
use super::random::Stream;
use crate::diagnostic::Result;
use crate::engine::{Objective, Order, SearchRequest};
use crate::results::shards::{Shard, records};
use group::Group;

const DEFAULT_STARTS: u32 = 100;
const DEFAULT_MAX_ITERATIONS: u32 = 1000;

/// All that decides a search's results, apart from the objective.
pub struct Plan<'a> {
    pub size: Size,
    pub seed: u64,
    pub max_iterations: u32,
    /// The point of the first start, if that is not drawn.
    pub first_point: Option<Vec<f64>>,
    /// Gives the quantile of a parameter's distribution of starts, on its scale.
    pub quantile: &'a (dyn Fn(usize, f64) -> f64 + Sync),
}

#[derive(Clone, Copy)]
pub struct Size {
    pub starts: u32,
    pub groups: u32,
}

impl Size {
    pub fn of(request: &SearchRequest) -> Self {
        let starts = request.starts.unwrap_or(DEFAULT_STARTS);
        // A larger group finds better optima in as many steps, while more groups confirm one another.
        let group = request.group.unwrap_or((10 * starts.isqrt()).clamp(100, 1000));
        Self { starts, groups: starts.div_ceil(group) }
    }

    /// The number of a group's first start. Both count from 0.
    fn first_start(self, group: u32) -> u32 {
        (u64::from(self.starts) * u64::from(group)).div_ceil(self.groups.max(1).into()) as u32
    }

    fn groups_of(self, shard: Shard) -> Range<u32> {
        let groups = shard.of(self.groups.into());
        groups.start as u32..groups.end as u32
    }

    /// The number of starts that fall to a shard.
    pub fn share(self, shard: Shard) -> u32 {
        let groups = self.groups_of(shard);
        self.first_start(groups.end) - self.first_start(groups.start)
    }

    /// The most starts that are under way at once.
    pub fn width(self) -> usize {
        self.groups as usize * group::width(self.first_start(1))
    }
}

impl<'a> Plan<'a> {
    pub fn new(request: &SearchRequest, seed: u64, quantile: &'a (dyn Fn(usize, f64) -> f64 + Sync)) -> Self {
        let max_iterations = request.max_iterations.unwrap_or(DEFAULT_MAX_ITERATIONS);
        Self { size: Size::of(request), seed, max_iterations, first_point: None, quantile }
    }

    /// The random numbers of one of a start's attempts at a first point.
    fn stream(&self, start: u32, attempt: u32) -> Stream {
        Stream::new(self.seed, &[u64::from_le_bytes(*b"starting"), start.into(), attempt.into()])
    }
}

/// How one start has ended. All numbers count from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub start: u32,
    pub group: u32,
    /// The start near whose best point this one began, unless it was drawn anew.
    pub parent: Option<u32>,
    pub optimum: Optimum,
}

impl Outcome {
    fn fits(&self, size: Size) -> bool {
        self.group < size.groups && self.start.max(self.parent.unwrap_or(0)) < size.starts
    }
}

pub struct Search {
    /// The groups that have not begun.
    waiting: Range<u32>,
    open: Vec<Group>,
    /// The starts of the groups that have ended.
    outcomes: Vec<Outcome>,
}

impl Search {
    pub fn new(size: Size, shard: Shard) -> Self {
        Self { waiting: size.groups_of(shard), open: Vec::new(), outcomes: Vec::new() }
    }

    /// Goes on to the end, and calls `after_step` after each batch. If either that or the objective fails, the search can
    /// be run again, and ends as it would have.
    pub fn run(
        &mut self,
        objective: &dyn Objective,
        plan: &Plan,
        after_step: &mut dyn FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        let batch = objective.batch_size(Order::GaussNewton).max(1);
        let mut stepper = Stepper::new(objective, plan.max_iterations);
        while !self.waiting.is_empty() || !self.open.is_empty() {
            let mut active: usize = self.open.iter().map(Group::active).sum();
            while active < batch
                && let Some(number) = self.waiting.next()
            {
                let group = Group::new(number, plan, objective.bounds());
                active += group.active();
                self.open.push(group);
            }
            stepper.advance(self.open.iter_mut().flat_map(Group::descents).collect())?;
            self.open.iter_mut().for_each(|group| group.review(plan, objective.bounds()));
            for group in self.open.extract_if(.., |group| group.active() == 0) {
                self.outcomes.extend(group.outcomes);
            }
            after_step(self)?;
        }
        Ok(())
    }

    /// The number of starts that have ended.
    pub fn ended(&self) -> usize {
        self.outcomes.len() + self.open.iter().map(|group| group.outcomes.len()).sum::<usize>()
    }

    /// The number of starts that have ended, with a part for each that is under way.
    pub fn progress(&self) -> f64 {
        self.outcomes.len() as f64 + self.open.iter().map(Group::progress).sum::<f64>()
    }

    /// The starts of a search that has ended, the best first.
    pub fn outcomes(&self) -> Vec<Outcome> {
        let keys = self.outcomes.iter().map(|outcome| (outcome.optimum.value, outcome.start.into()));
        ranking(keys).map(|place| self.outcomes[place].clone()).collect()
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let numbers = [self.waiting.start.into(), self.waiting.end.into(), self.open.len() as u64];
        records::put(out, b'S', &numbers, &[])?;
        self.open.iter().try_for_each(|group| group.write(out))?;
        write_outcomes(out, &self.outcomes)
    }

    /// Refuses a search that has starts or groups beyond `size`, or points beyond the bounds.
    pub fn read(source: &mut impl Read, size: Size, bounds: &[[f64; 2]]) -> io::Result<Self> {
        let [first, end, open] = records::numbers(source, b'S')?;
        let open: Vec<_> = (0..open).map(|_| Group::read(source, bounds)).collect::<io::Result<_>>()?;
        let outcomes = read_outcomes(source, bounds)?;
        let fits = first <= end
            && end <= size.groups.into()
            && open.iter().all(|group| group.fits(size))
            && outcomes.iter().all(|outcome| outcome.fits(size));
        let search = Self { waiting: first as u32..end as u32, open, outcomes };
        fits.then_some(search).ok_or(io::ErrorKind::InvalidData.into())
    }
}

/// The places of some starts by rising objective, and by number where that is equal. Each key has the two.
pub fn ranking(keys: impl Iterator<Item = (f64, u64)>) -> impl Iterator<Item = usize> {
    let mut keys = Vec::from_iter(keys.enumerate());
    tiny_sort::stable::sort_by(&mut keys, |(_, a), (_, b)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    keys.into_iter().map(|key| key.0)
}

fn write_outcomes(out: &mut impl Write, outcomes: &[Outcome]) -> io::Result<()> {
    records::put(out, b'L', &[outcomes.len() as u64], &[])?;
    outcomes.iter().try_for_each(|&Outcome { start, group, parent, ref optimum }| {
        let Optimum { value, initial_value, iterations, stop, .. } = *optimum;
        let wholes = [start, group, parent.unwrap_or(start), iterations, stop as u32].map(u64::from);
        let numbers = [&wholes[..], &[value.to_bits(), initial_value.to_bits()]].concat();
        records::put(out, b'O', &numbers, &[cast_slice(&optimum.point)])
    })
}

fn read_outcomes(source: &mut impl Read, bounds: &[[f64; 2]]) -> io::Result<Vec<Outcome>> {
    let [count] = records::numbers(source, b'L')?;
    let read = |_| {
        let [start, group, parent, iterations, stop, value, initial_value] = records::numbers(source, b'O')?;
        let point: Vec<f64> = records::list(source)?;
        let stop = Stop::ALL.get(stop as usize).filter(|_| is_within(&point, bounds));
        let (value, initial_value) = (f64::from_bits(value), f64::from_bits(initial_value));
        let stop = *stop.ok_or(io::ErrorKind::InvalidData)?;
        let optimum = Optimum { point, value, initial_value, iterations: iterations as u32, stop };
        let parent = (parent != start).then_some(parent as u32);
        Ok(Outcome { start: start as u32, group: group as u32, parent, optimum })
    };
    (0..count).map(read).collect()
}
