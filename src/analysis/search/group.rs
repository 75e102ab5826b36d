//! Starts that learn from one another. Some of them are under way at a time, and each that ends makes room for the next.

use std::io::{self, Read, Write};
use std::ops::Range;

use super::offspring::{self, Beginning, Parent};
use super::{Outcome, Plan, Size, read_outcomes, write_outcomes};
use crate::analysis::optimiser::{Descent, Start, Stop};
use crate::results::shards::records;

/// A start has failed once this many first points have.
const MOST_ATTEMPTS: u32 = 32;
/// The tolerance of a group's best start, and that of the others.
const TOLERANCES: [f64; 2] = [1e-9, 1e-5];
/// A start's pace is the decrease of its objective over this many iterations.
const WINDOW: u32 = 20;
/// A start has converged if its pace is below so many times its tolerance.
const CREEP: f64 = 100.0;
/// A start is abandoned if it would need more windows than this to reach the group's best value.
const PATIENCE: f64 = 20.0;

pub(super) struct Group {
    number: u32,
    /// The starts that have not begun.
    waiting: Range<u32>,
    runners: Vec<Runner>,
    pub outcomes: Vec<Outcome>,
}

/// A start that is under way.
struct Runner {
    start: u32,
    parent: Option<u32>,
    /// How many first points have failed.
    failures: u32,
    /// The value at the start of the present window.
    mark: f64,
    descent: Descent,
}

/// How many of a group's starts are under way at a time. More generations find better optima, but on a GPU each takes
/// about as long however few starts it has.
pub(super) fn width(starts: u32) -> usize {
    let generations = (starts / 30).clamp(4, 8);
    starts.div_ceil(generations) as usize
}

impl Runner {
    /// `elite` has the points from which the start may descend.
    fn new(start: u32, failures: u32, elite: &[Parent], plan: &Plan, bounds: &[[f64; 2]]) -> Self {
        let Beginning { parent, point, tether } = match &plan.first_point {
            Some(point) if start == 0 && failures == 0 => Beginning::at(point),
            _ => Beginning::draw(elite, bounds.len(), plan, &mut plan.stream(start, failures)),
        };
        let mut descent = Descent::new(Start { point, fixed: None }, bounds, TOLERANCES[0]);
        descent.tether = tether;
        Self { start, parent, failures, mark: f64::INFINITY, descent }
    }

    /// Ends a start that has all but stopped, or that is too slow to catch up with `best`.
    fn review(&mut self, best: f64) {
        let (value, iterations) = (self.descent.value(), self.descent.iterations());
        let tolerance = TOLERANCES[usize::from(value > best)];
        self.descent.set_tolerance(tolerance);
        if iterations.is_multiple_of(WINDOW) && !self.descent.has_ended() && !self.descent.tether.holds() {
            let pace = std::mem::replace(&mut self.mark, value) - value;
            if pace < CREEP * tolerance {
                self.descent.end(Stop::Converged);
            } else if pace * PATIENCE < value - best {
                self.descent.end(Stop::Abandoned);
            }
        }
    }
}

impl Group {
    pub fn new(number: u32, plan: &Plan, bounds: &[[f64; 2]]) -> Self {
        let mut waiting = plan.size.first_start(number)..plan.size.first_start(number + 1);
        let first = width(waiting.len() as u32);
        let runners =
            waiting.by_ref().take(first).map(|start| Runner::new(start, 0, &[], plan, bounds)).collect();
        Self { number, waiting, runners, outcomes: Vec::new() }
    }

    pub fn active(&self) -> usize {
        self.runners.len()
    }

    pub fn descents(&mut self) -> impl Iterator<Item = &mut Descent> {
        self.runners.iter_mut().map(|runner| &mut runner.descent)
    }

    pub fn progress(&self) -> f64 {
        /// A start counts as half done after this many iterations.
        const HALFWAY: f64 = 100.0;
        let part = |runner: &Runner| 1.0 - HALFWAY / (HALFWAY + f64::from(runner.descent.iterations()));
        self.outcomes.len() as f64 + self.runners.iter().map(part).sum::<f64>()
    }

    /// The best point so far of each start that has one.
    fn parents(&self) -> impl Iterator<Item = Parent<'_>> {
        let ended = self
            .outcomes
            .iter()
            .map(|outcome| (outcome.start, outcome.optimum.value, &outcome.optimum.point[..]));
        let running =
            self.runners.iter().map(|runner| (runner.start, runner.descent.value(), runner.descent.point()));
        ended.chain(running).filter(|known| known.1.is_finite()).map(|(start, value, point)| Parent {
            start,
            value,
            point,
        })
    }

    /// After a step: ends the starts that should end, and begins others in their places.
    pub fn review(&mut self, plan: &Plan, bounds: &[[f64; 2]]) {
        // The value of a start that is still tethered may rise again.
        let free =
            self.runners.iter().map(|runner| &runner.descent).filter(|descent| !descent.tether.holds());
        let values =
            free.map(Descent::value).chain(self.outcomes.iter().map(|outcome| outcome.optimum.value));
        let best = values.fold(f64::INFINITY, f64::min);
        self.runners.iter_mut().for_each(|runner| runner.review(best));
        // The starts that need a first point, each with the number that have failed.
        let mut beginning = Vec::new();
        for Runner { start, parent, failures, descent, .. } in
            self.runners.extract_if(.., |runner| runner.descent.has_ended())
        {
            let optimum = descent.optimum().expect("the descent has ended");
            if optimum.stop == Stop::Failed && failures + 1 < MOST_ATTEMPTS {
                beginning.push((start, failures + 1));
            } else {
                self.outcomes.push(Outcome { start, group: self.number, parent, optimum });
                beginning.extend(self.waiting.next().map(|start| (start, 0)));
            }
        }
        if beginning.is_empty() {
            return;
        }
        let elite = offspring::elite(self.parents().collect());
        // A group's first starts are all drawn anew, also after a failure.
        let first = plan.size.first_start(self.number);
        let first_child = first + width(self.waiting.end - first) as u32;
        let runner = |(start, failures)| {
            Runner::new(start, failures, if start < first_child { &[] } else { &elite }, plan, bounds)
        };
        let begun = Vec::from_iter(beginning.into_iter().map(runner));
        self.runners.extend(begun);
    }

    /// Whether all the group's starts are among those that `size` gives it. A group from a file may have others.
    pub fn fits(&self, size: Size) -> bool {
        let starts = size.first_start(self.number)..size.first_start(self.number.saturating_add(1));
        let is_own =
            |runner: &Runner| [runner.start].iter().chain(&runner.parent).all(|start| starts.contains(start));
        self.number < size.groups
            && self.waiting.end == starts.end
            && (starts.start..=starts.end).contains(&self.waiting.start)
            && self.runners.iter().all(|runner| is_own(runner) && runner.failures < MOST_ATTEMPTS)
            && self.outcomes.iter().all(|outcome| outcome.fits(size))
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let numbers = [self.number, self.waiting.start, self.waiting.end, self.runners.len() as u32];
        records::put(out, b'G', &numbers.map(u64::from), &[])?;
        for &Runner { start, parent, failures, mark, ref descent } in &self.runners {
            let numbers = [start.into(), parent.unwrap_or(start).into(), failures.into(), mark.to_bits()];
            records::put(out, b'R', &numbers, &[])?;
            descent.write(out)?;
        }
        write_outcomes(out, &self.outcomes)
    }

    pub fn read(source: &mut impl Read, bounds: &[[f64; 2]]) -> io::Result<Self> {
        let [number, first, end, runners] = records::numbers(source, b'G')?.map(|number| number as u32);
        let runner = |_| {
            let [start, parent, failures, mark] = records::numbers(source, b'R')?;
            let (parent, mark) = ((parent != start).then_some(parent as u32), f64::from_bits(mark));
            let descent = Descent::read(source, bounds)?;
            Ok(Runner { start: start as u32, parent, failures: failures as u32, mark, descent })
        };
        let runners = (0..runners).map(runner).collect::<io::Result<_>>()?;
        Ok(Self { number, waiting: first..end, runners, outcomes: read_outcomes(source, bounds)? })
    }
}
