//! Jobs in parts. The truth is the same job in one part, which the families' own tests hold to theirs.

mod families;
mod files;
#[cfg(debug_assertions)]
mod gpus;
#[cfg(unix)]
mod resuming;

use serde_json::Value;

use crate::support::{Model, Output, Scratch};

const ENZYME: &str = "run enzyme.xml --method ssa --seed 1 --device cpu";

pub fn with_examples(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in names {
        scratch.run(&format!("example {name}")).ok();
    }
    scratch
}

/// A run fails if `A` passes `most`.
pub fn fragile() -> Scratch {
    let model = Model::default().species("A", 0.0).parameter("most", 0.0);
    Scratch::with(model.reaction("make", "-> A", "(times 10 (minus 0.5 (gt A most)))").xml())
}

/// The summary, without what depends on timing or on how much a process had to do.
fn account(scratch: &Scratch) -> Value {
    let mut summary = scratch.summary();
    for key in ["seconds", "layouts", "command", "membranes_by_step"] {
        summary[key].take();
    }
    if summary["result"]["failed_count"].as_u64() > Some(0) {
        summary["result"]
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key.starts_with("failed") || key == "solves");
    }
    summary
}

/// Cuts the job into each number of shards, and holds the merged table, summary and status to those
/// of the whole, which it gives. Every other shard makes all the marks that it can.
#[track_caller]
pub fn assert_merges(
    scratch: &Scratch,
    run: fn(&Scratch, &str) -> Output,
    command: &str,
    counts: &[u32],
) -> Output {
    let whole = run(scratch, &format!("{command} --summary summary.json"));
    assert!(!whole.stdout.is_empty(), "{}", whole.stderr);
    let expected = account(scratch);
    for count in counts {
        let mut parts = String::new();
        for index in (1..=*count).rev() {
            let marks = if index % 2 == 1 { "--checkpoint 0" } else { "" };
            let shard = run(scratch, &format!("{command} --shard {index}/{count} -o part{index} {marks}"));
            assert!(
                shard.stdout.is_empty() && [Some(0), whole.status].contains(&shard.status),
                "{}",
                shard.stderr
            );
            parts += &format!(" part{index}");
        }
        let merged = scratch.run(&format!("merge {parts} --summary summary.json"));
        assert_eq!(merged.status, whole.status, "{command} in {count}: {}", merged.stderr);
        assert!(
            merged.stdout == whole.stdout,
            "{command} in {count}:\n{:.900}\n{:.900}",
            merged.stdout,
            whole.stdout
        );
        assert_eq!(account(scratch), expected, "{command} in {count}");
    }
    assert!(scratch.files("").iter().all(|file| !file.contains("checkpoint")));
    whole
}
