//! Starts that learn from one another. Some of them are under way at a time, and each that ends makes room for the next.

use std::io::{self, Read, Write};
use std::ops::Range;

use super::offspring::{self, Parent};
use super::{Outcome, Plan, read_outcomes, write_outcomes};
use crate::analysis::optimiser::{Descent, Start, Stop};
use crate::diagnostic::Result;
use crate::engine::{Evaluations, Objective, Order};
use crate::results::shards::records;

/// One in so many of a group's starts is under way at a time.
const GENERATIONS: u32 = 4;
/// Each of a group's first starts is the best of so many draws, of which only the value is computed.
const SCREENED: u32 = 8;
/// A start has failed once this many first points have.
const MOST_ATTEMPTS: u32 = 32;
/// The tolerance of a group's best start, and that of the others.
const TOLERANCES: [f64; 2] = [1e-9, 1e-5];
/// A start's pace is its gain over this many iterations.
const WINDOW: u32 = 20;
/// A start has converged if its pace is below so many times its tolerance.
const CREEP: f64 = 100.0;
/// A start is abandoned if it would need more windows than this to reach the group's best value.
const PATIENCE: f64 = 50.0;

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

/// How many of a group's starts are under way at a time.
pub(super) fn width(starts: u32) -> usize {
    starts.div_ceil(GENERATIONS) as usize
}

/// Begins some groups. One call of the objective screens the draws for all their first starts.
pub(super) fn begin(numbers: Range<u32>, objective: &dyn Objective, plan: &Plan) -> Result<Vec<Group>> {
    let (bounds, n) = (objective.bounds(), objective.bounds().len());
    let starts_of = |group: u32| plan.size.first_start(group)..plan.size.first_start(group + 1);
    let first_of = |group: u32| starts_of(group).take(width(starts_of(group).len() as u32));
    let mut points = Vec::new();
    for start in numbers.clone().flat_map(first_of) {
        let mut stream = plan.stream(start, 0);
        (0..SCREENED).for_each(|_| points.extend(plan.draw(&mut stream, n)));
    }
    let mut results = Evaluations::default();
    objective.evaluate(&points, Order::Value, &mut results)?;

    let mut draws = results.values.iter().zip(points.chunks_exact(n));
    let mut runner = |start| {
        let own = draws.by_ref().take(SCREENED as usize);
        let best = own.min_by(|a, b| a.0.total_cmp(b.0)).map(|draw| draw.1.to_vec());
        let point = plan.first_point.clone().filter(|_| start == 0).or(best).expect("each start has draws");
        Runner::new(start, None, 0, point, bounds)
    };
    let group = |number| {
        let (runners, starts) = (Vec::from_iter(first_of(number).map(&mut runner)), starts_of(number));
        Group {
            number,
            waiting: starts.start + runners.len() as u32..starts.end,
            runners,
            outcomes: Vec::new(),
        }
    };
    Ok(numbers.map(group).collect())
}

impl Runner {
    fn new(start: u32, parent: Option<u32>, failures: u32, point: Vec<f64>, bounds: &[[f64; 2]]) -> Self {
        let descent = Descent::new(Start { point, fixed: None }, bounds, TOLERANCES[0]);
        Self { start, parent, failures, mark: f64::INFINITY, descent }
    }

    /// Ends a start that has all but stopped, or that is too slow to catch up with `best`.
    fn review(&mut self, best: f64) {
        let (value, iterations) = (self.descent.value(), self.descent.iterations());
        let tolerance = TOLERANCES[usize::from(value > best)];
        self.descent.set_tolerance(tolerance);
        if iterations.is_multiple_of(WINDOW) && !self.descent.has_ended() {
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
        let best = self.parents().map(|parent| parent.value).fold(f64::INFINITY, f64::min);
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
        let first = plan.size.first_start(self.number);
        let first_generation = first..first + width(self.waiting.end - first) as u32;
        let elite = offspring::elite(self.parents().collect());
        let runner = |(start, failures)| {
            let mut stream = plan.stream(start, failures);
            let elite = if first_generation.contains(&start) { &[] } else { &elite[..] };
            let (parent, point) = offspring::first_point(elite, bounds, plan, &mut stream);
            Runner::new(start, parent, failures, point, bounds)
        };
        let begun = Vec::from_iter(beginning.into_iter().map(runner));
        self.runners.extend(begun);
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

    pub fn read(source: &mut impl Read, parameters: usize) -> io::Result<Self> {
        let [number, first, end, runners] = records::numbers(source, b'G')?.map(|number| number as u32);
        let runner = |_| {
            let [start, parent, failures, mark] = records::numbers(source, b'R')?;
            let (parent, mark) = ((parent != start).then_some(parent as u32), f64::from_bits(mark));
            let descent = Descent::read(source, parameters)?;
            Ok(Runner { start: start as u32, parent, failures: failures as u32, mark, descent })
        };
        let runners = (0..runners).map(runner).collect::<io::Result<_>>()?;
        Ok(Self { number, waiting: first..end, runners, outcomes: read_outcomes(source, parameters)? })
    }
}
