//! Agent models, against plain simulators written from the format's description.

mod cases;
mod dropped;
mod ensembles;
mod examples;
mod function_files;
mod legacy;
mod lists;
mod messages;
mod names;
mod questions;
mod reading;
pub mod tissue;
mod tumour;
pub mod xmml;

use std::collections::BTreeMap;

use crate::support::{Output, Scratch};

type Agent = BTreeMap<String, String>;

/// The rows of a CSV snapshot that are of one type.
fn agents(scratch: &Scratch, file: &str, kind: &str) -> Vec<Agent> {
    let text = scratch.read(file);
    let mut lines = text.lines().map(|line| line.split(',').map(str::to_owned));
    let header: Vec<_> = lines.next().unwrap().collect();
    lines
        .map(|cells| header.iter().cloned().zip(cells).collect::<Agent>())
        .filter(|agent| agent["agent.type"] == kind)
        .collect()
}

fn column<T: std::str::FromStr<Err: std::fmt::Debug>>(agents: &[Agent], name: &str) -> Vec<T> {
    agents.iter().map(|agent| agent[name].parse().unwrap()).collect()
}

/// Runs with CSV snapshots into the folders `cpu` and `gpu`.
fn with_snapshots(scratch: &Scratch, arguments: &str) -> [Output; 2] {
    let arguments = format!("run {arguments} --seed 1 --snapshot-format csv --snapshots");
    let outputs =
        [scratch.run(&format!("{arguments} cpu --device cpu")), scratch.on_gpu(&format!("{arguments} gpu"))];
    outputs.iter().for_each(|output| _ = output.ok());
    outputs
}

/// The hash by which the test models make their choices, and fold what they read.
const MIX: &str = "__FLAME_GPU_FUNC__ unsigned mix(unsigned a, unsigned b) { a = (a ^ b) * 2654435761u + 12345u; return a ^ a >> 15; }";

fn mix(a: u32, b: u32) -> u32 {
    let a = (a ^ b).wrapping_mul(2_654_435_761).wrapping_add(12345);
    a ^ a >> 15
}
