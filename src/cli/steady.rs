//! `cytoforge steady`, which is `run --steady`.

use clap::Command;

use super::given::Given;
use super::run;
use crate::diagnostic::Result;

/// The options of `run` that the command refuses, or has no use for.
const HIDDEN: &[&str] = &[
    "steady",
    "start",
    "end",
    "dt",
    "steps",
    "every",
    "times",
    "trace",
    "memory",
    "step_size",
    "epsilon",
    "precision",
    "scale",
    "semantics",
    "parameters",
    "dialect",
    "include",
    "snapshots",
    "snapshot_format",
    "continue_steps",
    "value_names",
    "last_row",
    "accuracy",
    "inconsistent",
    "phases",
    "first",
    "hours",
    "measure",
    "stop_when",
    "save_state",
    "to",
    "sobol",
];

pub fn declare(command: Command) -> Command {
    command.mut_arg("steady", |option| option.default_value("true")).mut_args(|option| {
        let is_for_agents = option.get_long().is_some_and(|name| run::TISSUE_OPTIONS.contains(&name));
        if is_for_agents || HIDDEN.contains(&option.get_id().as_str()) { option.hide(true) } else { option }
    })
}

pub fn run(arguments: &run::Arguments, given: &Given) -> Result<()> {
    run::run(arguments, &given.with_flag("steady"))
}
