//! The shape of the source, as `docs/architecture.md` gives it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cytoforge::engine::{ByName, CheckRequest, FitRequest, GenerateRequest, RunRequest};

use crate::support::repository;

/// Each top-level module, and the others that it may use beside `diagnostic`, `files`, `keyword` and `abi`.
const LAYERS: [(&str, &str); 11] = [
    ("model", ""),
    ("read", "model"),
    ("emit", "model"),
    ("device", ""),
    ("results", "model"),
    ("simulate", "model emit device results"),
    ("engine", "model read emit device results simulate"),
    ("analysis", "model read results simulate engine"),
    ("api", "engine"),
    ("report", "model read emit results"),
    ("cli", "model read emit device results simulate engine analysis report"),
];
const CORE: [&str; 10] =
    ["model", "read", "emit", "device", "results", "simulate", "engine", "analysis", "files", "diagnostic"];

/// The path and the code of each file of a module, without its unit tests.
fn sources(module: &str) -> Vec<(PathBuf, String)> {
    let (mut found, root) = (Vec::new(), repository().join("src").join(module));
    let mut waiting = vec![root.with_extension("rs"), root];
    while let Some(path) = waiting.pop() {
        waiting.extend(std::fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        if let Some(text) = std::fs::read_to_string(&path).ok().filter(|_| !path.ends_with("tests.rs")) {
            found.push((path, text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()));
        }
    }
    assert!(!found.is_empty(), "there is no module {module}");
    found
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_lowercase() && !"_-".contains(c)).next().unwrap()
}

#[test]
fn modules_use_only_the_layers_below_them() {
    for (module, below) in LAYERS {
        let allowed = format!("{module} {below} diagnostic files keyword abi");
        for (path, code) in sources(module) {
            let paths = code.split("crate::").skip(1);
            let used = paths.flat_map(|rest| match rest.strip_prefix('{') {
                Some(list) => {
                    list.split('}').next().unwrap().split(',').map(|item| first_word(item.trim())).collect()
                }
                None => vec![first_word(rest)],
            });
            let above: BTreeSet<_> =
                used.filter(|name| !allowed.split(' ').any(|own| own == *name)).collect();
            assert!(above.is_empty(), "{} uses {above:?}", path.display());
        }
    }
}

#[test]
fn the_core_knows_nothing_of_the_command_or_the_process() {
    let forbidden = [
        "clap",
        "println!",
        "io::stdout",
        "io::stderr",
        "thread_local!",
        "process::exit",
        "static mut",
        "build_global",
    ];
    let names_other_programs =
        |path: &Path| ["nvrtc.rs", "compiler.rs", "xml.rs"].iter().any(|name| path.ends_with(name));
    for (path, code) in CORE.into_iter().flat_map(sources) {
        assert_eq!(forbidden.iter().find(|&word| code.contains(word)), None, "{}", path.display());
        let is_shared_state = |line: &&str| {
            line.trim().trim_start_matches("pub ").starts_with("static ") && !line.contains("include_")
        };
        assert_eq!(code.lines().find(is_shared_state), None, "{}", path.display());
        let has_flag =
            |line: &&str| line.split("--").skip(1).any(|rest| first_word(rest).trim_matches('-').len() > 1);
        assert_eq!(
            code.lines().find(has_flag).filter(|_| !names_other_programs(&path)),
            None,
            "{}",
            path.display()
        );
    }
}

#[test]
fn every_option_that_a_message_marks_exists() {
    let (run, check, generate) = (RunRequest::default(), CheckRequest::default(), GenerateRequest::default());
    let fit = FitRequest::default();
    let by_name = run.options().chain(check.options()).chain(generate.options()).chain(fit.options());
    let by_name = by_name.map(|option| option.0);
    let known: Vec<_> =
        by_name.chain(["output", "summary", "plot", "shard", "resume", "gpus", "target"]).collect();
    for (path, code) in CORE.into_iter().flat_map(sources) {
        let marked = code.split('‹').skip(1).map(first_word);
        let unknown: Vec<_> = marked.filter(|name| !name.is_empty() && !known.contains(name)).collect();
        assert!(unknown.is_empty(), "{} marks {unknown:?}", path.display());
    }
}
