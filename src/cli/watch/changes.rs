//! What a save has changed in the emitted source.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use clap::builder::styling::{AnsiColor, Style};
use similar::{Algorithm, DiffTag};

use crate::diagnostic::count;
use crate::emit::program::{MAIN_FILE, Program};
use crate::files::hash;

const MOST_LINES: usize = 30;
const LONGEST_LINE: usize = 160;
/// After this the changes that are found may be more than the fewest.
const PATIENCE: Duration = Duration::from_millis(50);

/// Text by path. A table of data stands as its hash.
pub fn source(program: &Program) -> BTreeMap<String, String> {
    let data = program.data.iter().map(|(path, bytes)| (path.clone(), hash(&[bytes])));
    program.files.clone().into_iter().chain(data).collect()
}

pub fn describe(
    before: &BTreeMap<String, String>,
    after: &BTreeMap<String, String>,
    program: &Program,
) -> String {
    let paths: BTreeSet<_> =
        before.keys().chain(after.keys()).map(|path| (path != MAIN_FILE, path)).collect();
    let mut lines = Vec::new();
    for (_, path) in paths {
        match (before.get(path), after.get(path)) {
            (old, new) if old == new => {}
            (Some(old), Some(new)) if !program.data.contains_key(path) => lines.extend(hunks(path, old, new)),
            (Some(_), Some(_)) => lines.push(format!("{path} has other data")),
            (None, _) => lines.push(format!("{path} is new")),
            (_, None) => lines.push(format!("{path} is gone")),
        }
    }
    if lines.is_empty() {
        return "the emitted code is the same".to_owned();
    }
    if lines.len() > MOST_LINES + 1 {
        let more = lines.split_off(MOST_LINES).len();
        lines.push(format!("and {}", count(more, "more line")));
    }
    lines.join("\n")
}

fn hunks(path: &str, old: &str, new: &str) -> Vec<String> {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let [old_gist, new_gist] =
        [&old, &new].map(|lines| lines.iter().map(|line| gist(line)).collect::<Vec<_>>());
    let deadline = Some(Instant::now() + PATIENCE);
    let mut lines = Vec::new();
    for change in similar::capture_diff_slices_deadline(Algorithm::Myers, &old_gist, &new_gist, deadline) {
        let (tag, gone, come) = change.as_tag_tuple();
        if tag != DiffTag::Equal {
            lines.push(painted(Style::new().bold(), &format!("{path}:{}", come.start + 1)));
            lines.extend(
                old[gone].iter().map(|line| painted(AnsiColor::Red.on_default(), &format!("- {line}"))),
            );
            lines.extend(
                new[come].iter().map(|line| painted(AnsiColor::Green.on_default(), &format!("+ {line}"))),
            );
        }
    }
    lines
}

/// A line without the model's line numbers, all of which move when a line is added to the model.
fn gist(line: &str) -> String {
    let (code, comment) =
        line.split_once("//").unwrap_or((if line.starts_with("#line ") { "" } else { line }, ""));
    let mut parts = comment.split("line ");
    let first = parts.next().unwrap_or_default();
    [code, first]
        .into_iter()
        .chain(parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())))
        .collect()
}

fn painted(style: Style, line: &str) -> String {
    let shown: String =
        line.chars().take(LONGEST_LINE).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("{style}{shown}{}{style:#}", if line.chars().nth(LONGEST_LINE).is_some() { " ..." } else { "" })
}
