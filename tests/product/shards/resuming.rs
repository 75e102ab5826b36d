//! Checkpoints and `--resume`.

use std::process::{Child, Stdio};

use super::{ENZYME, account, with_examples};
use crate::support::{Scratch, wait_until};

fn signal(child: &Child, name: &str) {
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

/// The ends of a checkpoint's whole frames. Each frame of a small job ends with a mark.
fn frame_ends(bytes: &[u8]) -> Vec<usize> {
    let next = |&at: &usize| Some(at + 36 + u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    std::iter::successors(next(&18), next).take_while(|&end| end <= bytes.len()).collect()
}

fn frames(scratch: &Scratch, name: &str) -> usize {
    frame_ends(&std::fs::read(scratch.path(name)).unwrap_or_default()).len()
}

/// Starts a command that writes `out`, and freezes it once it has made a further checkpoint. A job that
/// ends before that can be seen is started again.
fn frozen(scratch: &Scratch, command: &str) -> Child {
    frozen_after(scratch, command, 1)
}

/// As [`frozen`], once the checkpoint has grown by so many frames.
fn frozen_after(scratch: &Scratch, command: &str, further: usize) -> Child {
    let interval = if command.contains("--checkpoint") { "" } else { "--checkpoint 0" };
    for _ in 0..20 {
        let before = frames(scratch, "out.checkpoint");
        let mut start = scratch.quick_command(&format!("{command} -o out {interval}"));
        let mut child = start.stderr(Stdio::piped()).spawn().unwrap();
        let mut has_ended = false;
        wait_until("there is a checkpoint", || {
            has_ended = child.try_wait().unwrap().is_some();
            has_ended || frames(scratch, "out.checkpoint") >= before + further
        });
        if !has_ended {
            signal(&child, "STOP");
            if !scratch.path("out").exists() {
                return child;
            }
            killed(child);
        }
        std::fs::remove_file(scratch.path("out")).unwrap();
    }
    panic!("{command} is too short");
}

fn killed(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

/// Resumes, and holds the outcome to that of a job which was never stopped.
#[track_caller]
fn assert_resumes(scratch: &Scratch, command: &str) {
    scratch
        .quick(&format!("{command} -o out --resume --summary summary.json"))
        .ok()
        .says(&["resuming after"]);
    let resumed = account(scratch);
    let seed = if command.contains("--seed") { String::new() } else { format!("--seed {}", resumed["seed"]) };
    let whole = scratch.quick(&format!("{command} {seed} --summary summary.json"));
    assert!(scratch.read("out") == whole.ok().stdout, "{command}");
    assert_eq!(resumed, account(scratch));
    assert_eq!(
        scratch
            .files("")
            .into_iter()
            .filter(|file| file.contains("out") || file.starts_with('.'))
            .collect::<Vec<_>>(),
        ["out"]
    );
    std::fs::remove_file(scratch.path("out")).unwrap();
}

const LONG: &str =
    "run enzyme.xml --method ssa --device cpu --threads 1 --layout scalar --end 100 --steps 2 --runs 400";

#[test]
#[ignore = "slow"]
fn a_job_that_is_killed_twice_ends_with_the_same_bytes_and_its_drawn_seed() {
    let scratch = with_examples(&["enzyme"]);
    for command in [LONG.to_owned(), format!("{LONG} --each")] {
        killed(frozen(&scratch, &command));
        killed(frozen(&scratch, &format!("{command} --resume")));
        // As if the machine had gone down in the middle of a write.
        let mut bytes = std::fs::read(scratch.path("out.checkpoint")).unwrap();
        bytes.extend([200, 0, 0, 0, 1, 2, 3]);
        scratch.write("out.checkpoint", bytes);
        assert_resumes(&scratch, &command);
    }
}

#[test]
#[ignore = "slow"]
fn rows_that_were_written_before_their_batch_was_cut_short_are_in_the_checkpoint() {
    let scratch = with_examples(&["enzyme"]);
    let command = "run enzyme.xml --method ssa --device cpu --threads 1 --layout scalar --end 0.01 --steps 999 \
                   --select P --runs 4000 --each";
    // The rows fill about 30 frames, and only the last frame of each checkpoint ends with a mark.
    killed(frozen_after(&scratch, &format!("{command} --checkpoint 0.1"), 10));
    assert_resumes(&scratch, command);
}

#[test]
#[ignore = "slow"]
fn the_states_of_finished_runs_are_in_the_checkpoint() {
    let scratch = with_examples(&["enzyme"]);
    let command = format!("{LONG} --seed 1 --save-state end");
    killed(frozen(&scratch, &command));
    scratch.quick(&format!("{command} -o out --resume")).ok().says(&["resuming after"]);
    let resumed = std::fs::read(scratch.path("end")).unwrap();
    scratch.quick(&command).ok();
    assert!(std::fs::read(scratch.path("end")).unwrap() == resumed);
}

#[test]
#[ignore = "slow"]
fn other_families_resume() {
    let scratch = with_examples(&["infection", "sat-random variables=38 clauses=130"]);
    for command in ["run infection.pli --runs 12000 --every 4", "run sat-random.cnf"] {
        let command = format!("{command} --device cpu --threads 1");
        killed(frozen(&scratch, &command));
        assert_resumes(&scratch, &command);
    }
}

#[test]
#[ignore = "slow"]
fn a_shard_resumes_after_ctrl_c_and_only_as_itself() {
    let scratch = with_examples(&["enzyme"]);
    let command = format!("{LONG} --seed 1 --shard 1/2");
    let child = frozen(&scratch, &command);
    let resume = |command: &str| scratch.quick(&format!("{command} -o out --resume"));
    resume(&command).fails(1, &["out.checkpoint belongs to a run that is still going"]);
    signal(&child, "INT");
    signal(&child, "CONT");
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));

    let saved = std::fs::read(scratch.path("out.checkpoint")).unwrap();
    resume(&command.replace("1/2", "2/2"))
        .fails(1, &["out.checkpoint is the checkpoint of another job", "shard 1/2"]);
    resume(&command.replace("--seed 1", "--seed 2")).fails(1, &["the seed 1, and not the seed 2"]);
    resume(&format!("{command} --each")).fails(1, &["the default of --each, and not `--each`"]);
    resume(&format!("{command} --set k_cat=2")).fails(1, &["--set"]);
    scratch.run("merge out.checkpoint").fails(1, &["ends before its last run"]);
    assert!(saved == std::fs::read(scratch.path("out.checkpoint")).unwrap());

    resume(&command.replace("--threads 1", "--threads 2")).ok().says(&["resuming after"]);
    scratch.quick(&format!("{LONG} --seed 1 --shard 2/2 -o rest")).ok();
    assert_eq!(scratch.run("merge out rest").ok().stdout, scratch.quick(&format!("{LONG} --seed 1")).stdout);
    assert_eq!(scratch.files(""), ["enzyme.xml", "out", "rest"]);
}

#[test]
fn with_nothing_to_resume_it_just_runs_and_harms_no_other_file() {
    let scratch = with_examples(&["enzyme"]);
    let command = format!("{ENZYME} --layout scalar --runs 50 --end 100 --steps 2");
    let expected = scratch.quick(&command).stdout;
    for left in [None, Some(""), Some("cytoforge shard 1\n\x05")] {
        left.inspect(|bytes| scratch.write("out.checkpoint", bytes));
        let output = scratch.quick(&format!("{command} -o out --resume"));
        assert_eq!(output.ok().stderr.contains("out.checkpoint is damaged from its start"), left.is_some());
        assert_eq!((&scratch.read("out"), scratch.files("").len()), (&expected, 2));
    }
    scratch.write("out.checkpoint", "my notes");
    scratch.quick(&format!("{command} -o out --resume")).fails(1, &["out.checkpoint is not a checkpoint"]);
    scratch.quick(&format!("{command} -o out --checkpoint 0")).ok();
    assert_eq!((scratch.read("out"), &scratch.read("out.checkpoint")[..]), (expected, "my notes"));
}

#[test]
#[ignore = "slow"]
fn damage_to_a_checkpoint_is_named_and_costs_only_the_runs_after_it() {
    let scratch = with_examples(&["infection"]);
    let command = "run infection.pli --runs 12000 --every 4 --device cpu --threads 1 --seed 1";
    killed(frozen(&scratch, command));
    killed(frozen(&scratch, &format!("{command} --resume")));
    let (intact, expected) =
        (std::fs::read(scratch.path("out.checkpoint")).unwrap(), scratch.quick(command).stdout);
    let ends = frame_ends(&intact);
    let (start, end) = (ends[ends.len() - 2], ends[ends.len() - 1]);
    let flipped = |place: usize| {
        let mut bytes = intact[..end].to_vec();
        bytes[place] ^= 1;
        bytes
    };
    let partly = format!("out.checkpoint is damaged after byte {start}");
    for (bytes, warning) in [
        (intact[..end].to_vec(), None),
        (flipped(30), Some("out.checkpoint is damaged from its start")),
        (flipped(start + 2), Some(&partly[..])),
        (flipped(end - 40), Some(&partly)),
        (intact[..end - 1].to_vec(), Some(&partly)),
    ] {
        scratch.write("out.checkpoint", bytes);
        let output = scratch.quick(&format!("{command} -o out --resume"));
        assert_eq!(output.ok().says(warning.as_slice()).stderr.contains("warning"), warning.is_some());
        assert_eq!(scratch.read("out"), expected);
    }
}
