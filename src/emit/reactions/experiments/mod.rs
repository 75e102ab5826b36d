//! One ODE program for all the experiments of a fitting problem, whose conditions are data.
//!
//! `conditions.rs` rewrites the network so that a run's inputs and the numbers of its changes select its conditions.
//! `needs.rs` finds what the outputs depend on, in any run and in each run.

mod conditions;
mod needs;

use std::collections::HashMap;

use super::ode::{self, Outputs};
use super::{inputs, piecewise};
use crate::diagnostic::{Diagnostic, Failure, Result, Source, Span};
use crate::emit::program::{Method, Options, Program};
use crate::model::expr::{Expr, Var};
use crate::model::problem::{Problem, Scale};
use crate::model::reactions::{Formula, Law, Network, Role, Variable};
use conditions::Conditions;
use needs::Dependencies;

/// The simulations that one parameter vector takes.
#[derive(Clone, Debug)]
pub struct Experiments {
    /// Experiments that cannot differ in their outputs are one run.
    pub runs: Vec<Run>,
    /// The runs to the steady states from which others start. They have no times.
    pub preequilibrations: Vec<Run>,
    /// For each measurement, its run and the index of its time in that run.
    pub places: Vec<(usize, usize)>,
    /// The number of values that a run reports at each time.
    pub outputs: usize,
    /// The length of a parameter vector.
    pub estimated: usize,
    /// For each entry of a parameter vector, whether it is estimated on a logarithmic scale.
    pub is_logarithmic: Vec<bool>,
}

#[derive(Clone, Debug)]
pub struct Run {
    /// The id of the first experiment that the run serves.
    pub name: String,
    /// The time at which its clock starts.
    pub start: f64,
    /// The times of the run's rows, in ascending order. The last may be infinite.
    pub times: Vec<f64>,
    /// The entries of a parameter vector by which the run is differentiated. Its pre-equilibration's come first.
    pub parameters: Vec<usize>,
    /// The index of the pre-equilibration that the run starts from.
    pub preequilibration: Option<usize>,
    pub setup: Setup,
}

/// The data that make the program simulate one experiment.
#[derive(Clone, Debug)]
pub struct Setup {
    /// A value for each of the program's inputs.
    pub inputs: Vec<Binding>,
    /// The time of each later period, and the numbers for the program's one change.
    pub changes: Vec<(f64, Vec<f64>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    Number(f64),
    /// An entry of the parameter vector.
    Parameter(usize),
}

impl Experiments {
    /// Where each run's cells begin among the numbers of one vector, and then where they end.
    ///
    /// A run has a cell for each time and output. It holds the value, and then any derivatives by the run's parameters.
    pub fn starts(&self, sensitivities: bool) -> Vec<usize> {
        let mut starts = vec![0];
        for run in &self.runs {
            let width = 1 + if sensitivities { run.parameters.len() } else { 0 };
            starts.push(starts[starts.len() - 1] + run.times.len() * self.outputs * width);
        }
        starts
    }

    fn all_runs(&mut self) -> impl Iterator<Item = &mut Run> {
        self.preequilibrations.iter_mut().chain(&mut self.runs)
    }
}

/// The program that gives the `outputs` of a problem's experiments. With `sensitivities` it can also differentiate them.
pub fn program(
    problem: &Problem,
    outputs: &[Expr],
    sensitivities: bool,
    source: &Source,
    options: &Options,
) -> Result<(Program, Experiments, Vec<Diagnostic>)> {
    let options = &Options {
        steady: problem.measurements.iter().any(|measurement| measurement.time == f64::INFINITY),
        preequilibrate: problem.experiments.iter().any(|experiment| experiment.preequilibrates()),
        ..options.clone()
    };
    if let Some(method) = options.method.filter(|&m| m.is_stochastic() || m == Method::Euler) {
        return Err(Failure::usage(format!(
            "a likelihood needs `ode`, `rk45` or `rosenbrock`, and the method is `{method}`"
        )));
    }
    let mut network = problem.network.clone();
    super::refuse_continuous_draws(&network)?;
    if options.settles() {
        ode::steady::check(&network, options)?;
    }
    inputs::apply(&mut network, options)?;
    let outputs =
        Vec::from_iter(outputs.iter().enumerate().map(|(i, expr)| as_variable(&mut network, i, expr)));
    let Conditions { inputs, setups, is_timed, warnings } = conditions::make_data(&mut network, problem);

    let dependencies = Dependencies::new(&network, &inputs);
    let (mut experiments, carried_over) = plan_runs(problem, &dependencies, &outputs, setups);
    // A product that accumulates until a condition resets it has no steady state, and needs none.
    for var in if options.preequilibrate { dependencies.set_afresh(&carried_over) } else { Vec::new() } {
        conditions::scale_rate(&mut network, var, is_timed);
    }
    let needs = Dependencies::new(&network, &inputs).in_any_run(&outputs);
    needs.prune(&mut network);
    if !sensitivities {
        experiments.all_runs().for_each(|run| run.parameters.clear());
    }

    // The inputs with derivatives come first, so that one index serves for an input and for its seed.
    let mut is_seeded = vec![false; inputs.len()];
    for Run { setup, parameters, .. } in experiments.all_runs() {
        for (seeded, binding) in is_seeded.iter_mut().zip(&setup.inputs) {
            *seeded |= matches!(binding, Binding::Parameter(index) if parameters.contains(index));
        }
    }
    let needed = (0..inputs.len()).filter(|&place| needs.has_initial_value(inputs[place]));
    let (seeded, others): (Vec<usize>, Vec<usize>) = needed.partition(|&place| is_seeded[place]);
    let order = [&seeded[..], &others].concat();
    let has_changes = !network.scheduled_events().is_empty();
    for Run { setup, .. } in experiments.all_runs() {
        setup.inputs = order.iter().map(|&place| setup.inputs[place]).collect();
        setup.changes.retain(|_| has_changes);
    }
    let inputs = Vec::from_iter(order.iter().map(|&place| inputs[place]));

    // A formula may still name an estimated parameter that has become a constant, as where a fixed factor is 0.
    for parameter in problem.estimated().filter(|parameter| !inputs.contains(&parameter.var)) {
        network[parameter.var].name += "_without_effect";
    }

    network.default_columns.clone_from(&outputs);
    piecewise::tabulate(&mut network, &inputs, true);
    let parameters = experiments.all_runs().map(|run| run.parameters.len()).max().unwrap_or(0);
    let outputs = Outputs { vars: outputs, parameters };
    let (program, further) =
        ode::program_of_experiments(network, &inputs, seeded.len(), outputs, source, options)?;
    Ok((program, experiments, [warnings, further].concat()))
}

/// An output as a variable, so that whatever rewrites the network's formulas reaches it.
fn as_variable(network: &mut Network, index: usize, output: &Expr) -> Var {
    if let Expr::Var(var) = output {
        return *var;
    }
    add_rule(
        network,
        format!("output_{}", index + 1),
        Formula { expr: output.clone(), span: Span::default() },
    )
}

fn add_rule(network: &mut Network, name: String, formula: Formula) -> Var {
    let (span, law) = (formula.span, Law::Assigned(formula));
    network.add(Variable { name, role: Role::Parameter, span, constant: false, initial: None, law })
}

/// `setups` has an entry for each experiment. Also gives the variables whose steady values any run needs.
fn plan_runs(
    problem: &Problem,
    dependencies: &Dependencies,
    outputs: &[Var],
    setups: Vec<Setup>,
) -> (Experiments, Vec<Var>) {
    let mut times = vec![Vec::new(); setups.len()];
    problem.measurements.iter().for_each(|one| times[one.experiment].push(one.time));
    let (mut runs, mut preequilibrations) = (Vec::<Run>::new(), Vec::<Run>::new());
    // For each pre-equilibration, the variables whose steady values are needed.
    let mut carried_over: Vec<Vec<Var>> = Vec::new();
    let (mut run_of_system, mut run_of_experiment) = (HashMap::new(), Vec::new());
    for ((experiment, mut setup), times) in problem.experiments.iter().zip(setups).zip(times) {
        let end = times.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        setup.changes.retain(|change| change.0 <= end);
        let (needs, start) = (dependencies.in_run(&setup, outputs), experiment.start());
        let key = (needs.system.clone(), start.to_bits(), experiment.preequilibrates());
        let index = *run_of_system.entry(key).or_insert(runs.len());
        if index == runs.len() {
            let run = |setup, parameters, preequilibration| Run {
                name: experiment.id.clone(),
                start,
                times: Vec::new(),
                parameters,
                preequilibration,
                setup,
            };
            let preequilibration = experiment.preequilibrates().then(|| {
                let shared = preequilibrations.iter().position(|other| other.setup.inputs == setup.inputs);
                let index = shared.unwrap_or(preequilibrations.len());
                if shared.is_none() {
                    let setup = Setup { inputs: setup.inputs.clone(), changes: Vec::new() };
                    preequilibrations.push(run(setup, Vec::new(), None));
                    carried_over.push(Vec::new());
                }
                carried_over[index].extend(dependencies.carried_over(&setup, start, &needs));
                index
            });
            runs.push(run(setup, needs.parameters, preequilibration));
        }
        runs[index].times.extend(times);
        run_of_experiment.push(index);
    }
    for (run, roots) in preequilibrations.iter_mut().zip(&carried_over) {
        run.parameters = dependencies.in_run(&run.setup, roots).parameters;
    }
    for run in &mut runs {
        run.times.sort_by(f64::total_cmp);
        run.times.dedup();
        if let Some(inherited) = run.preequilibration.map(|index| &preequilibrations[index].parameters) {
            run.parameters.retain(|parameter| !inherited.contains(parameter));
            run.parameters = [&inherited[..], &run.parameters].concat();
        }
    }
    let places = problem.measurements.iter().map(|measurement| {
        let run = run_of_experiment[measurement.experiment];
        (run, runs[run].times.partition_point(|&time| time < measurement.time))
    });
    let places = places.collect();
    let experiments = Experiments {
        runs,
        preequilibrations,
        places,
        outputs: outputs.len(),
        estimated: problem.estimated().count(),
        is_logarithmic: problem.estimated().map(|parameter| parameter.scale != Scale::Linear).collect(),
    };
    (experiments, carried_over.concat())
}
