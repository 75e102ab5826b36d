//! Sequential Monte Carlo. Each generation draws proposals about the last one's particles. A *pilot* sample of them sets
//! the scales of the distance, the thresholds and the summaries; then many more are simulated, and the best are kept.

use serde::{Deserialize, Serialize};

use super::distance::Distance;
use super::population::{self, Particle, Proposal};
use super::selection::{Candidate, Chosen, Selection, WIDEST_SHARE};
use super::simulator::{Call, Simulator};
use super::summaries::Summaries;
use super::{Purpose, order_by, work_limit};
use crate::analysis::random::Stream;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::engine::RunControl;

/// The first generation chooses its particles from this many times as many simulations.
const FIRST_CHOICE: u64 = 4;
/// A generation that leaves every standard deviation above this share of the last is followed by one with twice the choice.
const SLOW_NARROWING: f64 = 0.7;
/// The fit has converged when every standard deviation is above this share of the last generation's...
const SETTLED_NARROWING: f64 = 0.85;
/// ...and the tolerance adds at most this share to the posterior's variance.
pub const MAX_EXCESS_VARIANCE: f64 = 0.1;
/// The least and the most simulations of a pilot.
const PILOT: [u64; 2] = [400, 8000];
/// A pilot is smaller than that most if it would hold more numbers than this.
const MAX_PILOT_VALUES: u64 = 1 << 24;

/// What a finished generation did.
#[derive(Clone, Serialize, Deserialize)]
pub struct Generation {
    /// All the generation's simulations, including the pilot and the simulations that failed.
    pub simulations: u64,
    pub failed: u64,
    /// The simulations from which the particles were chosen.
    pub choice: u64,
    /// The greatest distance of a particle.
    pub threshold: f64,
    pub excess_variance: Option<f64>,
    /// The least ratio of a standard deviation to the last generation's, or 0 for the first.
    pub narrowing: f64,
    pub effective_size: f64,
    pub max_work: Option<u64>,
    /// See [`Summaries::unmatched`].
    pub unmatched: Vec<usize>,
}

impl Generation {
    pub fn has_converged(&self) -> bool {
        self.narrowing >= SETTLED_NARROWING
            && self.excess_variance.is_some_and(|excess| excess <= MAX_EXCESS_VARIANCE)
    }
}

/// How far a sequence of batches has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Tally {
    batches: u64,
    succeeded: u64,
    failed: u64,
}

impl Tally {
    fn simulations(self) -> u64 {
        self.succeeded + self.failed
    }
}

/// All that a fit needs to go on. The pilot of an unfinished generation is simulated again.
#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pub generations: Vec<Generation>,
    pub population: Vec<Particle>,
    /// The counts of the unfinished generation's simulations after its pilot. `candidates` has the simulations that may
    /// yet be chosen.
    tally: Tally,
    candidates: Vec<Candidate>,
}

impl State {
    /// The number of simulations in the finished generations.
    pub fn simulations(&self) -> u64 {
        self.generations.iter().map(|generation| generation.simulations).sum()
    }

    /// Whether a fit with this many estimated parameters, particles and simulations can have reached the state. A state
    /// from a file may be any other.
    pub fn fits(&self, dimensions: usize, particles: u64, budget: u64) -> bool {
        let is_share = |share: &f64| (0.0..=1.0).contains(share);
        let is_point = |point: &[f64]| point.len() == dimensions && point.iter().all(is_share);
        let counts = self.generations.iter().flat_map(|one| [one.simulations, one.failed, one.choice]);
        let Tally { batches, succeeded, failed } = self.tally;
        counts.chain([batches, succeeded, failed]).all(|count| count <= budget)
            && self.population.len() as u64 == if self.generations.is_empty() { 0 } else { particles }
            && self.population.iter().all(|one| is_point(&one.point) && is_share(&one.weight))
            && self.candidates.iter().all(|one| is_point(&one.point))
            && self.candidates.windows(2).all(|pair| pair[0].offsets.len() == pair[1].offsets.len())
    }
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub particles: u64,
    pub budget: u64,
    pub seed: u64,
    /// The user's limit on a run's work, or else the first that is tried. Models that take steps have none.
    pub max_work: Option<u64>,
    pub adapts_max_work: bool,
}

pub struct Sampler<'s, 'a> {
    pub simulator: &'s mut Simulator<'a>,
    pub settings: Settings,
    pub control: &'a dyn RunControl,
}

/// The parameters of a simulation that has succeeded, and its values.
type Simulated = (Vec<f64>, Vec<f64>);

/// The settings shared by all batches of a pilot, or by all batches after the pilot.
struct Phase<'p> {
    purpose: Purpose,
    generation: u64,
    proposal: &'p Proposal,
    max_work: Option<u64>,
    /// The simulations that must succeed.
    wanted: u64,
    /// The simulations of the fit before this phase.
    spent: u64,
}

/// The least budget, which allows one generation.
pub fn least_budget(particles: u64) -> u64 {
    FIRST_CHOICE * particles + (FIRST_CHOICE * particles / 2).clamp(PILOT[0], PILOT[1])
}

impl Sampler<'_, '_> {
    /// Goes on until the fit has converged or the budget allows no better generation. `keep` is called after each batch.
    pub fn run(&mut self, state: &mut State, keep: &mut dyn FnMut(&State) -> Result<()>) -> Result<()> {
        while let Some(choice) = self.next_choice(state) {
            if !self.generation(state, choice, keep)? {
                break;
            }
            let (number, last) = (state.generations.len(), &state.generations[state.generations.len() - 1]);
            let failed =
                if last.failed > 0 { format!(", of which {} failed", last.failed) } else { String::new() };
            self.control.status(&format!(
                "generation {number}: {} simulations{failed}; effective sample size {:.0}",
                last.simulations, last.effective_size
            ));
            keep(state)?;
        }
        if state.population.is_empty() { Err(self.too_many_failures()) } else { Ok(()) }
    }

    fn too_many_failures(&self) -> Failure {
        let error = Diagnostic::error("too few simulations have succeeded to give a sample");
        let help = match self.simulator.batches.first_failure {
            Some(_) => "narrow the bounds of ‹estimate› to values at which the model runs",
            None => "a measured column is `nan` or infinite in the others",
        };
        Failure::Faults(
            self.simulator.batches.first_failure.iter().cloned().chain([error.help(help)]).collect(),
        )
    }

    fn pilot_size(&self, choice: u64) -> u64 {
        let fitting = MAX_PILOT_VALUES / self.simulator.design.observations.len() as u64;
        (choice / 2).min(fitting).clamp(PILOT[0], PILOT[1])
    }

    /// How many simulations the next generation chooses from. None if there is to be none.
    fn next_choice(&self, state: &State) -> Option<u64> {
        let Some(last) = state.generations.last() else {
            return Some(FIRST_CHOICE * self.settings.particles);
        };
        let wanted = if last.narrowing > SLOW_NARROWING { 2 * last.choice } else { last.choice };
        let success = 1.0 - last.failed as f64 / last.simulations as f64;
        let left = (self.settings.budget.saturating_sub(state.simulations()) as f64 * success) as u64;
        let (cost, affordable) =
            (wanted + self.pilot_size(wanted), left.saturating_sub(self.pilot_size(left)));
        // The last generation that the budget allows takes all the remaining simulations.
        let choice = if 2 * cost > left { affordable } else { wanted };
        (!last.has_converged() && choice >= last.choice).then_some(choice)
    }

    /// Simulates the phase's next batch. None once it has enough, or the budget is spent.
    fn batch(&mut self, phase: &Phase, tally: &mut Tally) -> Result<Option<Vec<Simulated>>> {
        let (Settings { budget, seed, .. }, spent) = (self.settings, phase.spent + tally.simulations());
        let missing = phase.wanted.saturating_sub(tally.succeeded);
        let needed = missing.saturating_mul(tally.simulations() + 1).div_ceil(tally.succeeded + 1);
        let count = needed.min(budget.saturating_sub(spent)).min(self.simulator.batch_size as u64);
        let is_hopeless = tally.succeeded == 0 && tally.failed >= PILOT[0];
        if count == 0 || is_hopeless {
            return Ok(None);
        }
        let mut stream = Stream::new(seed, &[phase.purpose as u64, phase.generation, tally.batches]);
        let points = Vec::from_iter((0..count).map(|_| phase.proposal.draw(&mut stream)));
        let progress = [spent, spent + count].map(|done| self.fraction(done));
        let values = self
            .simulator
            .simulate(&points, Call { max_work: phase.max_work, progress }, &mut stream)?
            .values;
        let simulated =
            Vec::from_iter(points.into_iter().zip(values).filter_map(|(point, own)| Some((point, own?))));
        tally.batches += 1;
        tally.succeeded += simulated.len() as u64;
        tally.failed += count - simulated.len() as u64;
        Ok(Some(simulated))
    }

    /// The fit may end before its budget is spent, so this is a lower bound.
    fn fraction(&self, simulations: u64) -> f64 {
        0.99 * simulations as f64 / self.settings.budget as f64
    }

    /// Makes the next generation, or finishes it. Gives false if too few of its simulations succeed.
    fn generation(
        &mut self,
        state: &mut State,
        choice: u64,
        keep: &mut dyn FnMut(&State) -> Result<()>,
    ) -> Result<bool> {
        let (design, settings) = (self.simulator.design, self.settings);
        let (generation, spent) = (state.generations.len() as u64, state.simulations());
        let stream = |purpose: Purpose| Stream::new(settings.seed, &[purpose as u64, generation]);
        let dimensions = self.simulator.inputs.estimates.len();
        let proposal = &Proposal::around(&state.population, dimensions, &mut stream(Purpose::Centres));
        let mut max_work = state.generations.last().map_or(settings.max_work, |last| last.max_work);
        if settings.adapts_max_work {
            let call = Call { max_work, progress: [self.fraction(spent); 2] };
            let means = (stream(Purpose::WorkLimit), self.control);
            max_work = work_limit::raise(self.simulator, (proposal, generation == 0), call, means)?;
        }

        let wanted = self.pilot_size(choice);
        let phase = Phase { purpose: Purpose::Pilot, generation, proposal, max_work, wanted, spent };
        let (mut pilot, mut of_pilot) = (Vec::new(), Tally::default());
        while let Some(simulated) = self.batch(&phase, &mut of_pilot)? {
            pilot.extend(simulated);
        }
        if of_pilot.succeeded < wanted {
            return Ok(false);
        }
        let distance = Distance::new(design, &Vec::from_iter(pilot.iter().map(|one| &one.1[..])));
        let distances = Vec::from_iter(pilot.iter().map(|one| distance.of(&one.1)));
        let order = order_by(distances.clone());
        let closest = &order[..(WIDEST_SHARE * order.len() as f64) as usize];
        let (points, sample): (Vec<_>, Vec<_>) =
            closest.iter().map(|&at| (&pilot[at].0[..], &pilot[at].1[..])).unzip();
        let summaries = Summaries::new(design, &points, &sample);
        let selection = Selection::new(
            settings.particles as usize,
            &Vec::from_iter(order.iter().map(|&at| distances[at])),
        );

        // The pilot's own simulations are no candidates, as the summaries are fitted to their noise.
        let phase = Phase {
            purpose: Purpose::Candidates,
            wanted: choice,
            spent: spent + of_pilot.simulations(),
            ..phase
        };
        while let Some(simulated) = self.batch(&phase, &mut state.tally)? {
            state.candidates.extend(simulated.into_iter().map(|(point, values)| Candidate {
                point,
                distance: distance.of(&values),
                offsets: summaries.offsets(&values),
            }));
            selection.prune(&mut state.candidates);
            keep(state)?;
        }
        let Some(Chosen { mut population, excess_variance }) = selection.choose(&state.candidates) else {
            return Ok(false);
        };
        proposal.weigh(&mut population);
        let earlier = (generation > 0).then(|| population::moments(&state.population));
        state.generations.push(Generation {
            simulations: of_pilot.simulations() + state.tally.simulations(),
            failed: of_pilot.failed + state.tally.failed,
            choice,
            threshold: population.iter().map(|particle| particle.distance).fold(0.0, f64::max),
            excess_variance,
            narrowing: earlier.map_or(0.0, |earlier| population::moments(&population).width_over(&earlier)),
            effective_size: population::effective_size(&population),
            max_work,
            unmatched: summaries.unmatched,
        });
        (state.population, state.tally, state.candidates) = (population, Tally::default(), Vec::new());
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::State;

    #[test]
    fn a_saved_state_must_fit_the_parameters_the_particles_and_the_budget() {
        let saved = r#"{
            "generations": [{"simulations": 90, "failed": 0, "choice": 60, "threshold": 1, "narrowing": 0,
                "effective_size": 1, "unmatched": []}],
            "population": [{"point": [0.5, 0.25], "weight": 1, "distance": 1}],
            "tally": {"batches": 1, "succeeded": 2, "failed": 0},
            "candidates": [{"point": [0.1, 0.2], "distance": 1, "offsets": [3]},
                {"point": [0.3, 0.4], "distance": 1, "offsets": [4]}]}"#;
        let fits =
            |text: &str, particles| serde_json::from_str::<State>(text).unwrap().fits(2, particles, 100);
        assert!(fits(saved, 1) && !fits(saved, 2));
        let edits =
            [("0.5, ", ""), ("0.5", "64"), ("0.1, ", ""), ("[4]", "[]"), ("90", "101"), (": 2,", ": 101,")];
        for (from, to) in edits {
            assert!(!fits(&saved.replace(from, to), 1), "{from}");
        }
    }
}
