//! A struct or a code that differs between the host and the kernels stops the build.

use crate::support::Scratch;

#[test]
#[ignore = "slow"]
fn an_edited_folder_of_any_family_is_held_to_the_hosts_layout_and_codes() {
    let edits = [
        ("enzyme", "network/job.cuh", "double rtol, atol;", "double atol, rtol;", "Job::rtol at byte"),
        ("enzyme", "network/job.cuh", "u64 row_words;", "double row_words;", "Job::row_words at byte"),
        (
            "enzyme",
            "network/event_queue.cuh",
            "    BadRate,",
            "    Mine, BadRate,",
            "FaultKind::BadRate to be",
        ),
        (
            "life",
            "step/job.cuh",
            "LIST_FULL, MESSAGE_LIST_FULL",
            "MESSAGE_LIST_FULL, LIST_FULL",
            "LIST_FULL to be 1",
        ),
        ("life", "step/job.cuh", "    Batch batch;", "    Batch batch; u64 mine;", "Job to have"),
        ("two-valleys", "dcba/job.cuh", "u32 sets, runs;", "u32 runs, sets;", "Job::sets at byte"),
        ("two-valleys", "dcba/job.cuh", "COLUMN = 1", "COLUMN = 2", "Fault::COLUMN to be 1"),
        (
            "infection",
            "stepwise/state.cuh",
            "u64 shards, kinds;",
            "u64 kinds, shards;",
            "Job::shards at byte",
        ),
        ("sat-random", "hybrid/search.cuh", "u64 from, to;", "u64 to, from;", "Job::from at byte"),
        ("snp-generator", "snp/job.cuh", "u32 limit, every;", "u32 every, limit;", "Job::limit at byte"),
    ];
    for (example, header, from, to, expected) in edits {
        let (scratch, model) = Scratch::example(example);
        scratch.run(&format!("generate {model} -o program")).ok();
        scratch.edit(&format!("program/{header}"), from, to);
        let steps = if example == "sat-random" { "" } else { "--steps 1" };
        let output = scratch.quick(&format!("run program --device cpu {steps}"));
        output.fails(1, &[&format!("Cytoforge expects {expected}"), header.split('/').next().unwrap()]);
    }
}

#[test]
fn an_override_is_held_to_them_on_both_devices() {
    let (scratch, model) = Scratch::example("enzyme");
    scratch.run("templates reactions/network/job.cuh -o mine").ok();
    scratch.edit("mine/reactions/network/job.cuh", "u32 sets, runs_per_set;", "u32 runs_per_set, sets;");
    let command = format!("run {model} --method ssa --templates mine");
    for output in [scratch.on_gpu(&command), scratch.run(&format!("{command} --device cpu"))] {
        output.fails(1, &["Cytoforge expects Job::sets at byte"]);
    }
}
