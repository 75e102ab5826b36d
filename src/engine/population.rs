//! Virtual populations: the options that draw parameter sets, and those that describe many runs or sets together.

use super::request::{RunRequest, Streams};
use super::task::Task;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::membranes;
use crate::emit::program::{Interface, Method};
use crate::read::infix;
use crate::results::labels::Labels;
use crate::results::moments::MAX_RUNS;
use crate::results::population::{Pooling, SobolDesign};
pub use crate::simulate::draws::Design;
use crate::simulate::draws::{Distribution, Draw, Draws};
use crate::simulate::sweep::Sweep;

const DEFAULT_SETS: u32 = 1000;
const DEFAULT_SOBOL_POINTS: u32 = 4096;

#[derive(Clone, Default)]
pub struct PopulationRequest {
    /// Lists of `NAME=DISTRIBUTION(...)`.
    pub draw: Vec<String>,
    /// How many sets are drawn or, for Sobol indices, how many points.
    pub sets: Option<u32>,
    pub design: Option<Design>,
    /// In percent.
    pub quantiles: Vec<f64>,
    pub over_sets: bool,
    pub sobol: bool,
}

/// What a job's table says of many runs or sets together.
#[derive(Clone, Default)]
pub(super) struct Population {
    pub pooling: Option<Pooling>,
    pub sobol: Option<SobolDesign>,
}

impl PopulationRequest {
    fn points(&self) -> u64 {
        self.sets.unwrap_or(if self.sobol { DEFAULT_SOBOL_POINTS } else { DEFAULT_SETS }).into()
    }

    pub(super) fn draws_name(&self, name: &str) -> bool {
        let items = self.draw.iter().flat_map(|list| infix::split(list));
        items.filter_map(|item| infix::Text::new(item, 0).definition()).any(|sides| sides.0.text == name)
    }
}

/// Adds the drawn sets to a sweep, as the axis that changes fastest.
pub(super) fn add_draws(sweep: &mut Sweep, request: &RunRequest, seed: u64) -> Result<()> {
    let own = &request.population;
    if own.draw.is_empty() {
        let idle =
            [("‹sobol›", own.sobol), ("‹sets›", own.sets.is_some()), ("‹design›", own.design.is_some())];
        let Some((option, _)) = idle.into_iter().find(|option| option.1) else { return Ok(()) };
        let error = Diagnostic::error(format!("{option} needs ‹draw›"));
        return Err(error
            .help("give each uncertain value a distribution, as in `‹draw k=uniform(0,1)›`")
            .misuse());
    }
    let (known, mut draws) = (Vec::from_iter(Distribution::names()), Vec::<Draw>::new());
    for list in &own.draw {
        infix::option("‹draw›", list, |text| {
            text.list().into_iter().try_for_each(|item| {
                let call = infix::draws::read(item, &known)?;
                if draws.iter().map(|draw| &draw.name).chain(&sweep.names).any(|name| name == call.name) {
                    let error = Diagnostic::error(format!("`{}` is already drawn or swept", call.name));
                    return Err(error.at(item.span()));
                }
                let distribution = Distribution::new(call.distribution, &call.arguments)
                    .map_err(|problem| Diagnostic::error(problem).at(call.text.span()))?;
                draws.push(Draw { name: call.name.to_owned(), distribution });
                Ok(())
            })
        })?;
    }
    let design = own.design.unwrap_or(if own.sobol { Design::Sobol } else { Design::Random });
    sweep.streams = request.streams.unwrap_or(Streams::Independent);
    sweep.add_draws(Draws::new(draws, design, own.points(), seed, own.sobol)?)
}

/// Decides what the table says of the population. If it is made from tallies, the family is asked for every run.
pub(super) fn settle(task: &mut Task) -> Result<()> {
    check(task)?;
    let (request, sweep) = (&task.request, &task.sweep);
    let own = &request.population;
    let drawn = if own.sobol { sweep.drawn() } else { sweep.population() };
    let (sets, names) = drawn.unwrap_or((sweep.sets(), sweep.names.len()));
    let (sets, names) = if own.over_sets || own.sobol { (sets, names) } else { (1, 0) };
    // The summary and the report show the distribution of one set's measures.
    let has_histograms = !request.measure.is_empty() && task.runs() > 1 && !request.each && sweep.is_empty();
    if own.sobol {
        task.population.sobol = Some(SobolDesign { names, points: own.points() });
    } else if own.over_sets || !own.quantiles.is_empty() || has_histograms {
        if sets.saturating_mul(task.runs().into()) > MAX_RUNS.into() {
            return Err(Failure::usage(format!("‹over-sets› takes at most {MAX_RUNS} runs together")));
        }
        task.population.pooling = Some(Pooling { quantiles: own.quantiles.clone(), sets, names });
        (task.request.each, task.request.agents.keeps_final_states) = (true, false);
    }
    if names == task.sweep.names.len() {
        task.labels = Labels::default();
    }
    Ok(())
}

fn check(task: &Task) -> Result<()> {
    let (request, interface) = (&task.request, &task.program().interface);
    let own = &request.population;
    let given =
        [("‹sobol›", own.sobol), ("‹over-sets›", own.over_sets), ("‹quantiles›", !own.quantiles.is_empty())];
    let Some((option, _)) = given.into_iter().find(|option| option.1) else { return Ok(()) };
    let is_search = match interface {
        Interface::Membranes(interface) => !matches!(interface, membranes::Interface::System(_)),
        _ => interface.method() == Method::Explore,
    };
    let lists_objects = request.select.is_empty()
        && request.measure.is_empty()
        && matches!(interface, Interface::Pdp(_) | Interface::Spiking(_) | Interface::Membranes(_));
    let repeated =
        own.quantiles.iter().enumerate().any(|(at, percent)| own.quantiles[..at].contains(percent));
    let faults = [
        (is_search, "describes many runs, and this job is one search", "leave it out"),
        (request.each, "cannot go with ‹each›", "‹each› reports every run in place of statistics"),
        (
            own.sobol && (own.over_sets || !own.quantiles.is_empty()),
            "cannot go with ‹over-sets› or ‹quantiles›",
            "its table holds only the indices",
        ),
        (
            own.sobol && request.measure.is_empty(),
            "needs ‹measure›",
            "name the outputs, as in `‹measure peak=max(X)›`",
        ),
        (own.sobol && own.points() < 2, "needs at least 2 of ‹sets›", "thousands are usual"),
        (own.over_sets && task.sweep.is_empty(), "needs parameter sets", "give ‹draw›, ‹sweep› or ‹params›"),
        (
            own.over_sets && lists_objects,
            "needs ‹select› or ‹measure› for a P system",
            "its parameter sets may have different objects",
        ),
        (
            !own.sobol && !own.over_sets && task.runs() == 1,
            "needs several runs of each parameter set",
            "give ‹runs›, or take them across the sets with ‹over-sets›",
        ),
    ];
    if let Some((_, fault, help)) = faults.into_iter().find(|fault| fault.0) {
        return Err(Diagnostic::error(format!("{option} {fault}")).help(help).misuse());
    } else if repeated {
        return Err(Failure::usage("‹quantiles› has one of its values twice"));
    }
    if own.quantiles.iter().all(|&percent| percent < 1.0)
        && own.quantiles.iter().any(|&percent| percent > 0.0)
    {
        task.call.warn(&[Diagnostic::warning("‹quantiles› are in percent, and all of these are below 1%")
            .help("the median is 50")]);
    }
    Ok(())
}
