//! How a message spells an option for a Python programmer.

use cytoforge::engine::{self, Spelling};

/// The options that take no value.
const FLAGS: [&str; 9] =
    ["each", "first", "force", "nominal", "phases", "profile", "resume", "strict", "trace"];

/// The text with each marked option as a keyword, set in backticks so that `set` or `end` is not read as a plain word.
pub fn spell(text: &str) -> String {
    // Every second part already lies between backticks.
    let spellings: [Spelling; 2] = [|option, value| format!("`{}`", as_keyword(option, value)), as_keyword];
    let parts = text.split('`').zip(spellings.into_iter().cycle());
    Vec::from_iter(parts.map(|(part, spelling)| engine::spell(part, spelling))).join("`")
}

/// `max_step`, `method="ssa"`, `strict=True` or `set={"k": 2}`.
fn as_keyword(option: &str, value: Option<&str>) -> String {
    let keyword = match option {
        "output" => "folder".to_owned(),
        "from" => "from_".to_owned(),
        "summary" => "Result.summary".to_owned(),
        _ => option.replace('-', "_"),
    };
    let Some(value) = value.map(|value| value.trim_matches('\'')) else {
        return if FLAGS.contains(&option) { keyword + "=True" } else { keyword };
    };
    // A word in capitals, such as N or DIR, stands for a value that the reader has to choose.
    let is_bare = value.parse::<f64>().is_ok() || value.bytes().all(|c| c.is_ascii_uppercase());
    match (option, value.split_once('=')) {
        ("set", Some((name, number))) => format!("set={{{name:?}: {number}}}"),
        ("select", _) => format!("select=[{value:?}]"),
        _ if is_bare && !value.is_empty() => format!("{keyword}={value}"),
        _ => format!("{keyword}={value:?}"),
    }
}
