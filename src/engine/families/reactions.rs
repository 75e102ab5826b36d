//! Reaction networks.

pub mod measuring;
mod protocol;
mod steady;

use crate::device::{DevicePreference, OptLevel};
use crate::diagnostic::{Failure, Result, Severity, Source, count};
use crate::emit::program::{self, Method, Options, Precision, Program};
use crate::emit::reactions::{Interface, Layout};
use crate::engine::description::Description;
use crate::engine::execution::{Execution, Outcome, Plan};
use crate::engine::request::ReactionsRequest;
use crate::engine::sharing::JobShape;
use crate::engine::task::Task;
use crate::keyword::spelling;
use crate::model::Model;
use crate::model::expr::Var;
use crate::model::reactions::{Law, Network, Role};
use crate::results::parts::{self, Axis};
use crate::results::summary::timed;
use crate::simulate::ensemble::{self, Accuracy, Effort, Kernels, Request, Simulation};
use crate::{emit, read};

impl ReactionsRequest {
    /// Refuses the options of other methods.
    pub(in crate::engine) fn accuracy(&self, interface: &Interface) -> Result<Accuracy> {
        let method = interface.method;
        let own = [("‹step-size›", self.step_size, Method::Euler), ("‹epsilon›", self.epsilon, Method::Tau)];
        if let Some((option, _, owner)) = own.iter().find(|own| own.1.is_some() && own.2 != method) {
            return Err(Failure::usage(format!("{option} is for `{owner}`, and the method is `{method}`")));
        }
        let adaptive = [("‹rtol›", self.rtol), ("‹atol›", self.atol), ("‹max-step›", self.max_step)];
        let given = adaptive.into_iter().find(|own| own.1.is_some());
        if let Some((option, _)) = given.filter(|_| !interface.is_integrated() || method == Method::Euler) {
            let but = if matches!(method, Method::Ssa | Method::Direct) {
                " on a model without rate rules"
            } else {
                ""
            };
            return Err(Failure::usage(format!(
                "{option} is for `ode`, `rk45` and `rosenbrock`, and the method is `{method}`{but}"
            )));
        }
        let default = Accuracy::DEFAULT;
        Ok(Accuracy {
            rtol: self.rtol.unwrap_or(default.rtol),
            atol: self.atol.unwrap_or(default.atol),
            step: self.step_size,
            max_step: self.max_step,
            epsilon: self.epsilon.unwrap_or(default.epsilon),
        })
    }
}

fn of_program(program: &Program) -> &Interface {
    let program::Interface::Reactions(interface) = &program.interface else {
        unreachable!("the model keeps its family")
    };
    interface
}

pub(super) fn plan(task: &Task) -> Result<Plan> {
    let (interface, own) = (of_program(task.program()), &task.request.reactions);
    measuring::check(task)?;
    let times = steady::row_times(task)?.map_or_else(|| protocol::row_times(task), Ok)?;
    let (columns, times) = measuring::table(task, interface, times)?;
    let mut request = Request {
        protocol: protocol::protocol(task, interface, times[times.len() - 1])?,
        times,
        columns: columns.with_sensitivities(&task.program().options.to),
        inputs: task.input_values(&interface.inputs)?,
        sweep: task.sweep.clone(),
        accuracy: own.accuracy(interface)?,
        max_work: own.max_work,
        runs: task.runs(),
        seed: task.stream_seed(),
        each: task.request.each,
        layout: task.layout::<Layout>()?,
    };
    steady::adapt(task, interface, &mut request)?;
    request.refuse_endless_steps()?;
    review(task, interface, &request.columns.names)?;
    warn_of_untuned_values(task, interface, &request);
    let implied = request
        .layout
        .map(|layout| if layout.needs_gpu() { DevicePreference::Gpu } else { DevicePreference::Cpu });
    let needed = ensemble::gpu_speed_needed(interface, request.total_runs(), task.threads());
    let needed = if steady::suits_only_cpu(interface) { f64::INFINITY } else { needed };
    let is_double = task.program().options.precision == Precision::Double;
    let plan = Plan::new(implied, needed < 1.0, move |execution| simulate(execution, &request));
    Ok(Plan { double_speed_needed: if is_double { needed } else { 0.0 }, ..plan })
}

fn simulate(execution: &mut Execution, request: &Request) -> Result<Outcome> {
    let (task, mut loader) = (execution.task, execution.loader());
    // A library's caller who gives values is likely to come back with many others.
    if execution.is_in_memory() && !request.inputs.is_empty() {
        loader.control.opt_level = OptLevel::Full;
    }
    let (device, program, interface) = (loader.device, task.program(), of_program(task.program()));
    let kernels =
        timed(&mut execution.seconds.compile, || Kernels::compile(loader, program, interface, request))?;
    let layout = kernels.0[0].layout;
    if request.layout.is_some_and(|asked| asked != layout) {
        task.warn_of_other_layout("the rejection method", &spelling(layout));
    }
    let batch_bytes = ensemble::batch_bytes(device)?;
    let simulation =
        Simulation { device, interface, kernels: &kernels, request, batch_bytes, format: program.format };
    let (axis, columns) = (
        steady::axis(request)
            .or(request.columns.measures_start.map(|_| Axis::Measures))
            .unwrap_or_else(|| Axis::Times(request.times.clone())),
        parts::Columns::Reals(request.columns.quantities()),
    );
    let shape = JobShape::new(axis, columns, Effort::default().totals(interface.method).listing_failures());
    let layout = interface.is_integrated().then(|| spelling(layout));
    let shape = JobShape { layout, final_states: protocol::final_states(task, interface, request), ..shape };
    let report = execution.run_parts(shape, |part, seconds| {
        let (earlier, outcome) = (kernels.time_compiling(), simulation.run(part, seconds));
        let compiling = (kernels.time_compiling() - earlier).as_secs_f64();
        (seconds.compile, seconds.simulate) = (seconds.compile + compiling, seconds.simulate - compiling);
        outcome
    })?;

    let [events, steps, solves] =
        [("events", "reaction event"), ("steps", "step"), ("solves", "solve")].map(|(key, noun)| {
            let total = report.result.get(key)?;
            Some(
                total
                    .as_u64()
                    .map_or_else(|| format!("{total} {noun}s"), |total| count(total as usize, noun)),
            )
        });
    let steps = steps.map_or(String::new(), |steps| format!(" ({steps})"));
    task.call.status(&format!(
        "{}{steps} in {:.3} s",
        events.or(solves).unwrap_or_default(),
        execution.seconds.simulate
    ));
    Ok(report)
}

/// Checks a folder's model strictly if that is asked for, and warns if a table of these columns could mislead.
fn review(task: &Task, interface: &Interface, columns: &[String]) -> Result<()> {
    let (request, cautions) = (&task.request, &interface.cautions);
    super::check_folder_strictly(task)?;
    let set = request.compile.set.iter().map(|(name, _)| ("‹set›", name));
    let swept = task.sweep.names.iter().map(|name| (request.sweeping_option(name), name));
    let changed = protocol::changed_names(task);
    let changed = changed.iter().map(|name| ("‹at›", name));
    task.call
        .warn(cautions.amounts_shown_as_concentrations(set.chain(swept).chain(changed), columns).as_slice());
    task.call.warn(
        cautions
            .omitted_states(columns)
            .filter(|_| task.selection().is_none() && !task.program().options.formulas.chooses_columns())
            .as_slice(),
    );
    Ok(())
}

fn warn_of_untuned_values(task: &Task, interface: &Interface, request: &Request) {
    /// A larger sweep is sampled at about this many sets.
    const MAX_SETS: u64 = 1 << 20;
    let (sweep, sets) = (&request.sweep, request.sweep.sets());
    for (input, &given) in interface.inputs.iter().zip(&request.inputs) {
        let values = || {
            let column = sweep.names.iter().position(|name| *name == input.0);
            let sample = (0..sets).step_by(sets.div_ceil(MAX_SETS) as usize).chain([sets - 1]);
            sample.map(move |set| column.map_or(given, |column| sweep.values(set..set + 1)[column]))
        };
        task.call.warn(interface.cautions.far_from_tuning(input, values).as_slice());
    }
}

/// What the network holds and, with `judges_methods`, which methods can simulate it.
pub fn describe(network: &Network, source: &Source, judges_methods: bool) -> Description {
    let methods = [Method::Ode, Method::Ssa].into_iter().filter(|_| judges_methods);
    let mut contents = contents(network);
    contents.extend(methods.map(|method| fitness(method, Model::Reactions(network.clone()), source)));
    Description::new(&network.format, "reactions", &network.title, contents)
}

fn contents(network: &Network) -> Vec<String> {
    let with_role = |role| network.variables.iter().filter(|variable| variable.role == role).count();
    // A species' amount and concentration define each other, which is no rule of the model's.
    let ruled =
        network.species.iter().filter(|s| !matches!(network[s.amount].law, Law::Held)).map(|s| s.symbol());
    let others = network.vars().filter(|&var| {
        matches!(network[var].role, Role::Compartment | Role::Parameter | Role::Stoichiometry)
    });
    let laws: Vec<&Law> = ruled.chain(others).map(|var: Var| &network[var].law).collect();
    let counts = [
        (with_role(Role::Compartment), "compartment"),
        (network.species.len(), "species"),
        (with_role(Role::Parameter), "parameter"),
        (with_role(Role::LocalParameter), "local parameter"),
        (network.reactions.len(), "reaction"),
        (laws.iter().filter(|law| matches!(law, Law::Assigned(_))).count(), "assignment rule"),
        (laws.iter().filter(|law| matches!(law, Law::Rate(_))).count(), "rate rule"),
        (network.algebraic_rules.len(), "algebraic rule"),
        (network.triggered_events().len(), "event"),
    ];
    counts.into_iter().filter(|&(n, _)| n > 0).map(|(n, noun)| count(n, noun)).collect()
}

/// A line that says whether a method can simulate the model.
fn fitness(method: Method, model: Model, source: &Source) -> String {
    let option = format!("‹method {method}›");
    let verdict = match emit::program(
        model,
        source,
        &Options { method: Some(method), ..Options::default() },
        read::model,
    ) {
        Ok((_, warnings)) => match warnings.first() {
            None => return format!("`{option}` can simulate it"),
            Some(first) => format!("can simulate it, but {}", first.message),
        },
        Err(Failure::Faults(faults)) => {
            let first = faults.iter().find(|fault| fault.severity == Severity::Error);
            format!("refuses it: {}", first.map_or("", |fault| &fault.message))
        }
        Err(_) => "refuses it".to_owned(),
    };
    format!("`{option}` {verdict}; `check {option}` says more")
}
