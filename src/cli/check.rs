//! `cytoforge check`

use std::path::PathBuf;

use serde_json::json;

use super::console::{Console, as_flag, print};
use super::options::ProgramArguments;
use crate::diagnostic::located::Located;
use crate::diagnostic::numbers::rounded;
use crate::diagnostic::{Failure, Result, aligned};
use crate::engine::{CheckRequest, Description, Model, NamedValue, spell};

/// The version of the format of `--json`. Keys may be added without a new number.
const FORMAT: u32 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// Print what it holds and all errors and warnings as one JSON object, for an editor
    #[arg(long)]
    json: bool,
    /// List the names that `--set` and `--select` take, with their values and units
    #[arg(long)]
    list: bool,
    /// Show every warning about units, not only the first few
    #[arg(long)]
    all_units: bool,
    /// P-Lingua: the seed that `random()` follows [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    program: ProgramArguments,
}

pub fn run(arguments: &Arguments, console: &mut Console) -> Result<()> {
    if arguments.json {
        *console = Console::keeping();
        let (found, outcome) = examine(arguments, console);
        console.show(outcome.as_ref().err().map_or(&[], Failure::diagnostics));
        let printed = print(&as_json(outcome.is_ok(), found, console.take_kept()));
        if let Err(Failure::Faults(faults)) = &printed {
            Console::default().show(faults);
        }
        return outcome.and(printed);
    }
    let (found, outcome) = examine(arguments, console);
    let found = found.filter(|_| !matches!(outcome, Err(Failure::Usage(_))));
    let Some(Description { family, language, title, contents, names, .. }) = found else { return outcome };
    if let Some(names) = names {
        return outcome.and(print(&table(&names).join("\n")));
    }
    let lines =
        title.into_iter().chain(contents).map(|line| format!("  {}", line.replace(char::is_control, "")));
    let head = format!("{}: {language}, {family}", arguments.model.display());
    outcome.and(std::iter::once(head).chain(lines).try_for_each(|line| print(&line)))
}

/// A line for each name, under a heading. A column that would be empty is left out.
fn table(names: &[NamedValue]) -> Vec<String> {
    let cells = |listed: &NamedValue| {
        let options =
            [("--set", listed.set), ("--select", listed.select)].into_iter().filter(|option| option.1);
        [
            listed.name.clone(),
            listed.kind.to_owned(),
            if listed.value.is_nan() { "-".to_owned() } else { rounded(listed.value) },
            listed.unit.clone().unwrap_or_default(),
            Vec::from_iter(options.map(|option| option.0)).join(" "),
            listed.display_name.clone().unwrap_or_default(),
        ]
    };
    let heading = ["name", "kind", "value", "unit", "taken by", "display name"].map(String::from);
    let rows = Vec::from_iter(std::iter::once(heading).chain(names.iter().map(cells)));
    let is_filled = |&column: &usize| names.is_empty() || rows[1..].iter().any(|row| !row[column].is_empty());
    let columns = Vec::from_iter((0..rows[0].len()).filter(is_filled));
    let shown = |row: &[String; 6]| {
        Vec::from_iter(columns.iter().map(|&column| row[column].replace(char::is_control, " ")))
    };
    aligned(&Vec::from_iter(rows.iter().map(shown)))
}

pub fn as_json(ok: bool, model: Option<Description>, diagnostics: Vec<Located>) -> String {
    json!({"format": FORMAT, "ok": ok, "model": model, "diagnostics": diagnostics}).to_string()
}

fn examine(arguments: &Arguments, console: &Console) -> (Option<Description>, Result<()>) {
    let request = CheckRequest {
        compile: arguments.program.options(arguments.seed),
        all_units: arguments.all_units,
        is_brief: false,
    };
    let (mut found, outcome) = match Model::open_file(&arguments.model, &request.compile.include, console) {
        Ok(model) => match model.check(&request, console) {
            (Some(found), Ok(())) if arguments.list => match model.names(&request.compile, console) {
                Ok(names) => (Some(Description { names: Some(names), ..found }), Ok(())),
                Err(failure) => (Some(found), Err(failure)),
            },
            checked => checked,
        },
        Err(failure) => (None, Err(failure)),
    };
    found.iter_mut().flat_map(|found| &mut found.contents).for_each(|line| *line = spell(line, as_flag));
    (found, outcome)
}
