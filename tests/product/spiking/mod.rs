//! Spiking neural P systems.

mod conformance;
mod exploring;
mod plain;
mod questions;
mod random;
mod reading;
mod simulating;
mod web;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Output, Scratch};

/// A system as WebSnapse JSON. Each neuron is `id content rule...`, where an input's content is
/// `<train` and an output's is `>`. Each synapse is `from>to` or `from>to*weight`.
fn sketch(neurons: &[&str], synapses: &str) -> String {
    let neuron = |text: &&str| match &text.split_whitespace().collect::<Vec<_>>()[..] {
        [id, ">"] => json!({"id": id, "type": "output"}),
        [id, train] if train.starts_with('<') => json!({"id": id, "type": "input", "content": train[1..]}),
        [id, spikes, rules @ ..] => {
            json!({"id": id, "type": "regular", "content": spikes.parse::<u64>().unwrap(), "rules": rules})
        }
        _ => panic!("{text}"),
    };
    let synapse = |text: &str| {
        let (ends, weight) = text.split_once('*').unwrap_or((text, "1"));
        let (from, to) = ends.split_once('>').unwrap();
        json!({"from": from, "to": to, "weight": weight.parse::<u64>().unwrap()})
    };
    let (neurons, synapses): (Value, Value) =
        (neurons.iter().map(neuron).collect(), synapses.split_whitespace().map(synapse).collect());
    format!("{:#}", json!({"neurons": neurons, "synapses": synapses}))
}

/// Rules and synapses enough for a system to be all tables, on neurons that never get a spike.
/// Such systems share one program, which is compiled once.
fn in_tables(model: &str) -> String {
    let mut model: Value = serde_json::from_str(model).unwrap();
    let rules: Vec<_> =
        (1..=70).map(|count| format!("a^{count}/a->a;1")).chain(["a->a".to_owned()]).collect();
    model["neurons"].as_array_mut().unwrap().push(json!({"id": "idle", "content": 0, "rules": rules}));
    model["synapses"].as_array_mut().unwrap().push(json!({"from": "idle", "to": "idle", "weight": 2}));
    model.to_string()
}

/// With `text` as the file `model`.
fn system(text: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("model", text);
    scratch
}

/// With the example as the file `model`.
fn example(arguments: &str) -> Scratch {
    let scratch = Scratch::new();
    let written = scratch.run(&format!("example {arguments}"));
    std::fs::rename(scratch.path(written.ok().stdout.trim()), scratch.path("model")).unwrap();
    scratch
}

fn command(options: &str) -> String {
    format!(
        "run model --summary summary.json {options}{}",
        if options.contains("--seed") { "" } else { " --seed 1" }
    )
}

/// The output of a run that succeeds on the CPU, and the `result` of its summary.
#[track_caller]
fn on_cpu(scratch: &Scratch, options: &str) -> (Output, Value) {
    results(scratch, scratch.command(&command(options)))
}

/// The same for little work, with a program that is compiled sooner.
#[track_caller]
fn on_cpu_briefly(scratch: &Scratch, options: &str) -> (Output, Value) {
    results(scratch, scratch.quick_command(&command(options)))
}

#[track_caller]
fn results(scratch: &Scratch, mut command: Command) -> (Output, Value) {
    let output = Output::of(command.args(["--device", "cpu"]));
    output.ok();
    (output, scratch.summary()["result"].take())
}

/// The same, with the GPU held to both.
#[track_caller]
fn on_both(scratch: &Scratch, options: &str) -> (Output, Value) {
    let (output, result) = on_cpu(scratch, options);
    assert_eq!(scratch.on_gpu(&command(options)).ok().stdout, output.stdout, "the GPU's table differs");
    assert_eq!(scratch.summary()["result"], result, "the GPU's summary differs");
    (output, result)
}

/// The final counts of the last `n` neurons of a system whose ids are numbers.
fn last_counts(scratch: &Scratch, result: &Value, n: usize) -> Vec<u64> {
    let neurons: usize = scratch.read("model").split_whitespace().next().unwrap().parse().unwrap();
    (neurons - n..neurons).map(|neuron| result["spikes"][neuron.to_string()].as_u64().unwrap_or(0)).collect()
}

/// Holds the runs that gave a value to its probability, within 4.5 standard errors.
#[track_caller]
fn assert_share(distribution: &Value, value: impl ToString, runs: u32, probability: f64) {
    let (found, runs) = (distribution[value.to_string()].as_f64().unwrap_or(0.0), f64::from(runs));
    let allowed = 4.5 * (runs * probability * (1.0 - probability)).sqrt();
    assert!((found - runs * probability).abs() <= allowed, "{} in {distribution}", value.to_string());
}
