//! Runs that are made together give what they give in turn.

use serde_json::Value;

use super::systems::{SPARE_CHOICE, in_skin};
use crate::support::{Output, Scratch, repository};

/// Up to 2^`n` cells compete for `virus`. An infected cell dies and releases two more, or recovers. No rule makes `drug`.
const TISSUE: &str = "
    [d{k}]'cell --> [d{k-1}] [d{k-1}] : 1 <= k <= n; [age --> age, mark]'cell; [age]'cell --> old [];
    @ms(skin) = virus*v; virus []'cell --> +[rna]; +[rna]'cell --> virus*2; +[rna]'cell --> cured -[];
    drug -[]'cell --> [];";

/// With `--templates FOLDER`, a program lacks the kernels of `header`.
fn write_templates_without(scratch: &Scratch, folder: &str, header: &str) {
    let template =
        std::fs::read_to_string(repository().join("templates/membranes/stepwise.cu.tera")).unwrap();
    std::fs::create_dir_all(scratch.path(format!("{folder}/membranes"))).unwrap();
    let path = format!("{folder}/membranes/stepwise.cu.tera");
    scratch.write(&path, template);
    scratch.edit(&path, &format!("#include \"stepwise/{header}\""), "#error");
}

/// With `--templates plain`, a program lacks the kernels for ensembles, as those of the first release do.
fn with_plain_templates(scratch: Scratch) -> Scratch {
    write_templates_without(&scratch, "plain", "ensemble.cuh");
    scratch
}

fn tissue(more: &str) -> Scratch {
    let scratch = in_skin("[d{n}, age]'cell", &format!("{TISSUE} {more}"));
    scratch.edit("model.pli", "def main", "n = 3; v = 2;\ndef main");
    with_plain_templates(scratch)
}

/// The exit status, the table, the errors, what the summary says of the runs, and the saved state.
fn outcome(scratch: &Scratch, output: &Output) -> String {
    let errors = Vec::from_iter(output.stderr.lines().filter(|line| line.starts_with("error")));
    let summary = if scratch.path("summary.json").exists() { scratch.summary() } else { Value::Null };
    let state = std::fs::read(scratch.path("saved")).ok();
    for name in ["summary.json", "saved"] {
        let _ = std::fs::remove_file(scratch.path(name));
    }
    format!(
        "{}\n{errors:?}\n{}\n{}\n{state:?}",
        output.stdout, summary["result"], summary["membranes_by_step"]
    )
}

/// Gives the output of the ensemble on the CPU.
#[track_caller]
fn assert_as_in_turn(scratch: &Scratch, options: &str, on_gpu_too: bool) -> Output {
    let command = format!("run model.pli --seed 5 --summary summary.json {options}");
    let in_turn = outcome(scratch, &scratch.run(&format!("{command} --templates plain --device cpu")));
    let together = scratch.run(&format!("{command} --device cpu --threads 3"));
    assert_eq!(outcome(scratch, &together), in_turn, "{options}");
    if on_gpu_too {
        assert_eq!(outcome(scratch, &scratch.on_gpu(&command)), in_turn, "{options}");
    }
    together
}

#[test]
#[ignore = "slow"]
fn tables_of_runs_and_sets_are_those_of_runs_in_turn() {
    for more in ["", SPARE_CHOICE] {
        let scratch = tissue(more);
        for (options, on_gpu_too) in [
            ("--runs 70", true),
            ("--runs 5 --each --every 4 --steps 9 --select virus,*@cell", true),
            ("--runs 300 --every 1000 --select cured,mark --quantiles 10,90", false),
            ("--sweep v=0:3:4 --sweep n=1:4:4 --runs 3 --streams independent", false),
            ("--sweep n=2:13:2 --runs 2 --each --steps 14 --every 7", true),
        ] {
            assert_as_in_turn(&scratch, options, on_gpu_too).ok();
        }
    }
}

#[test]
#[ignore = "slow"]
fn measures_stops_changes_and_states_are_those_of_runs_in_turn() {
    let scratch = tissue(SPARE_CHOICE);
    let stop = "--sweep most=1:4:4 --stop-when cured>=most --measure peak=max(virus),end=final(step)";
    assert_as_in_turn(&scratch, &format!("--runs 9 {stop}"), true).says(&["stopped"]);
    // By step 7 some runs have one cell, whose count can rise, and by step 30 all have halted.
    let changes = "--at 2,7:mark@cell=mark@cell/2 --at 30:drug@skin=cured --at 30:virus@skin=1";
    assert_as_in_turn(&scratch, &format!("--runs 40 --each --set n=2 {changes}"), true).ok();
    assert_as_in_turn(&scratch, &format!("--runs 40 {changes} --steps 31 --save-state saved"), true).ok();
    scratch.run("run model.pli --seed 1 --runs 40 --steps 3 --save-state early --device cpu").ok();
    assert_as_in_turn(&scratch, "--runs 40 --state early --steps 5 --save-state saved", true).ok();
    // The first runs are left with one cell, and only later ones fail.
    let raise = "--runs 40 --set n=1 --set v=1 --at 5:mark@cell=9";
    assert_as_in_turn(&scratch, raise, false).fails(1, &["does not say where"]);
}

#[test]
fn the_lowest_run_that_fails_is_reported_unless_it_has_stopped_before() {
    // In a tenth of the runs, `a` grows until it overflows. That takes longer in some than in others.
    let rules = "@ms(skin) = seed*v; [seed --> idle{i}]'skin : 1 <= i <= 9; [seed --> wait]'skin;
                 [wait --> wait]'skin; [wait --> a]'skin; [a --> a*4096]'skin;";
    let scratch = with_plain_templates(in_skin("", &format!("{SPARE_CHOICE} {rules}")));
    scratch.edit("model.pli", "def main", "v = 1;\ndef main");
    let output = assert_as_in_turn(&scratch, "--runs 60 --select a", true);
    output.fails(1, &["`a` in `skin`", "64 bits"]);
    assert!(!output.stderr.contains("in run 1,"));
    let sets =
        assert_as_in_turn(&scratch, "--sweep v=1:12:12 --runs 2 --streams independent --select a", false);
    assert!(sets.stdout.contains("nan") && sets.stdout.contains(",0,0,0"));
    assert_as_in_turn(&scratch, "--runs 60 --select a --stop-when a>1e18", true).ok();
}

#[test]
#[ignore = "slow"]
fn runs_that_grow_or_leave_garbage_stay_within_their_memory() {
    // Each of 128 cells buds in every step, and a bud dissolves in the next.
    let rules = "[d{k}]'cell --> [d{k-1}] [d{k-1}] : 1 <= k <= 7; [d{0}]'cell --> [d{0}] [bud];
                 [bud]'cell --> dead; [bud]'cell --> shed;";
    let scratch = with_plain_templates(in_skin("[d{7}]'cell", &format!("{SPARE_CHOICE} {rules}")));
    for memory in [1, 3, 100] {
        let options =
            format!("--runs 20 --each --steps 200 --every 100 --memory {memory} --select dead,shed");
        let table = assert_as_in_turn(&scratch, &options, memory == 3).table();
        assert_eq!(table.last("dead") + table.last("shed"), 128.0 * 192.0);
    }
}

#[test]
#[ignore = "slow"]
fn runs_with_nested_division_are_made_together() {
    // At random, organs and sacs divide, sacs dissolve, and cells divide or compete for the `food` of their sac.
    let rules = "[d{k}]'organ --> [d{k-1}] [d{k-1}, second] : 1 <= k <= 2; [d{k}]'organ --> waste [] : 1 <= k <= 2;
                 [d{k}]'sac --> [d{k-1}] [d{k-1}, food] : 1 <= k <= 3; [d{k}]'sac --> d{k-1} : 1 <= k <= 2;
                 [food]'sac --> waste []; food []'cell --> [e]; [e]'cell --> [e] [old]; [e]'cell --> food [];";
    let inner = "[d{2} [d{3}, food*2 [e]'cell [e]'cell]'sac [d{1} [e]'cell]'sac]'organ";
    let scratch = with_plain_templates(super::forms::system(inner, rules));
    let each = "--runs 40 --steps 8 --each";
    let together = assert_as_in_turn(&scratch, each, false);
    assert_as_in_turn(&scratch, "--runs 3 --steps 5 --each", true).ok();
    assert_as_in_turn(&scratch, "--runs 40 --steps 6 --at 2,4:food=food/2 --save-state saved", false).ok();
    // No run is left to the kernels for a lone run.
    write_templates_without(&scratch, "together", "kernels.cuh");
    let options = format!("{each} --device cpu --threads 3 --templates together");
    assert_eq!(scratch.run(&format!("run model.pli --seed 5 {options}")).ok().stdout, together.ok().stdout);
}
