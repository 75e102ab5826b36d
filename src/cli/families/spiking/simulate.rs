//! `run --method simulate`: its options, and its results in words and in the summary.

use serde_json::{Map, Value, json};

use crate::cli::console::say;
use crate::cli::task::{Report, Task};
use crate::device::Wish;
use crate::diagnostic::{Diagnostic, Failure, Result, count, list_names};
use crate::emit::program::spelling;
use crate::emit::spiking::{Interface, Layout};
use crate::results::summary::timed;
use crate::simulate::spiking::runs::{self, Distribution, Outcome, Output, Request, Simulation};
use crate::simulate::spiking::{Columns, Loaded};

/// With more neurons than this, the table shows every step only if it is asked to.
const NEURONS_AT_EVERY_STEP: u32 = 1000;
/// How many outputs, steps of a train and values of a distribution are put into words.
const OUTPUTS_SHOWN: usize = 8;
const STEPS_SHOWN: usize = 48;
const VALUES_SHOWN: usize = 6;

pub fn run(task: &mut Task, interface: &Interface, limit: u32) -> Result<Report> {
    let arguments = task.arguments;
    if arguments.trace && arguments.runs > 1 {
        return Err(Failure::usage("--trace follows one run, so it cannot go with --runs"));
    }
    let layout = task.layout::<Layout>()?;
    if let Some(layout) = layout.filter(|layout| !interface.layouts.contains(layout)) {
        let error = Diagnostic::error(format!("the layout `{}` does not suit this system", spelling(layout)));
        return Err(error
            .help(format!("it has {}", list_names(interface.layouts.iter().copied().map(spelling))))
            .into());
    }
    let implied = (layout == Some(Layout::Changes)).then_some(Wish::Cpu);
    if implied.is_some() && arguments.device == Wish::Gpu {
        return Err(Failure::usage("the layout `changes` is for the CPU"));
    }
    let selection = task.selection();
    let only_ends =
        selection.is_none() && !task.given.has("every") && interface.names.count() > NEURONS_AT_EVERY_STEP;
    let columns = Columns::select(interface, selection)?;
    let device = task.open_device(implied, runs::suits_gpu(interface, arguments.runs, task.threads()))?;
    let request = Request {
        columns,
        layout: layout
            .unwrap_or_else(|| runs::best_layout(interface, arguments.runs, device.is_gpu(), task.threads())),
        runs: arguments.runs,
        seed: task.seed,
        limit,
        every: if only_ends { u32::MAX } else { arguments.every.try_into().unwrap_or(u32::MAX) },
        ends_at_limit: only_ends,
        each: arguments.each,
        trace: arguments.trace,
    };
    let loaded =
        timed(&mut task.seconds.compile, || Loaded::new(&*device, task.program, interface, request.layout))?;
    let simulation = Simulation { loaded: &loaded, request: &request, trace: &say };
    let outcome = task.write_table(|table, progress, seconds| simulation.run(table, progress, seconds))?;

    let halted: u64 = outcome.halting_steps.values().sum();
    let (runs, steps) = (u64::from(request.runs), count(outcome.steps as usize, "step"));
    let ending = match runs {
        1 if halted == 1 => format!("halted after {steps}"),
        1 => format!("not halted after {steps}"),
        _ => format!("{halted} of {runs} runs halted within {steps}"),
    };
    say(&format!("{ending}, in {:.3} s", task.seconds.simulate));
    if runs > 1 && halted > 0 {
        say(&format!("steps to halt: {}", shares(&outcome.halting_steps, runs)));
    }
    for ((_, name), output) in interface.outputs.iter().zip(&outcome.outputs).take(OUTPUTS_SHOWN) {
        say(&format!("output `{}`: {}", name.replace(char::is_control, ""), in_words(output, runs)));
    }
    if outcome.outputs.len() > OUTPUTS_SHOWN {
        say(&format!("--summary has all {} outputs", outcome.outputs.len()));
    }
    if let Some(kept) = outcome
        .outputs
        .first()
        .map(|output| output.train.len())
        .filter(|&kept| runs == 1 && kept < outcome.steps as usize)
    {
        let warning =
            Diagnostic::warning(format!("the trains hold only their first {}", count(kept, "step")));
        task.console.show(&[warning.help("totals, gaps and the table cover all steps")]);
    }
    if only_ends {
        say("the table has the first and the last step; --every or --select gives more");
    }
    if halted < runs && arguments.steps.is_none() {
        let warning =
            Diagnostic::warning(format!("the system did not halt within the default limit of {steps}"));
        task.console.show(&[warning.help("--steps sets another limit")]);
    }
    Ok(Report {
        layouts: vec![spelling(request.layout)],
        result: summary(interface, &outcome, runs),
        verdict: Ok(()),
    })
}

fn in_words(output: &Output, runs: u64) -> String {
    if runs > 1 {
        let gaps = format!("; gap between the first two: {}", shares(&output.first_gap, runs));
        return format!(
            "spikes: {}{}",
            shares(&output.totals, runs),
            if output.first_gap.is_empty() { "" } else { &gaps }
        );
    }
    let train: Vec<_> = output.train.iter().take(STEPS_SHOWN).map(u64::to_string).collect();
    let more = if output.train.len() > STEPS_SHOWN { ",..." } else { "" };
    let gap =
        output.first_gap.keys().map(|&gap| format!(", the first two {} apart", count(gap as usize, "step")));
    let total = count(output.totals.keys().sum::<u64>() as usize, "spike");
    format!("{}{more} ({total}{})", train.join(","), gap.collect::<String>())
}

/// The lowest values, each with its share of the runs.
fn shares(distribution: &Distribution, runs: u64) -> String {
    let share = |(value, &n): (&u64, &u64)| format!("{value} ({:.1}%)", 100.0 * n as f64 / runs as f64);
    let shown: Vec<_> = distribution.iter().take(VALUES_SHOWN).map(share).collect();
    shown.join(", ") + if distribution.len() > VALUES_SHOWN { ", ..." } else { "" }
}

fn summary(interface: &Interface, outcome: &Outcome, runs: u64) -> Value {
    let by_output = |value: fn(&Output) -> Value| {
        let outputs = interface.outputs.iter().zip(&outcome.outputs);
        outputs.map(|((_, name), output)| (name.clone(), value(output))).collect::<Map<_, _>>()
    };
    let mut result = json!({
        "halted": outcome.halting_steps.values().sum::<u64>() == runs,
        "steps": outcome.steps,
        "halting_steps": outcome.halting_steps,
        "first_gap": outcome.outputs.first().map_or(json!({}), |output| json!(output.first_gap)),
        "first_gaps": by_output(|output| json!(output.first_gap)),
        "totals": by_output(|output| json!(output.totals)),
    });
    if runs == 1 {
        let held = (0..)
            .zip(&outcome.counts)
            .zip(interface.regular())
            .filter(|&((_, &count), regular)| regular && count > 0);
        result["spikes"] =
            held.map(|((neuron, count), _)| (interface.names.of(neuron), json!(count))).collect();
        result["outputs"] = by_output(|output| json!(output.train)).into();
    }
    result
}
