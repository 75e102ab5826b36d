//! `--at`, `--save-state` and `--state` for systems that divide and dissolve.

use super::systems::in_skin;
use crate::shards::assert_merges;
use crate::support::Scratch;

/// Each cell doubles in each of the first six steps. `sac` dissolves in step 4, and the skin's `drug` can then reach the
/// cells, in which it becomes `dead`. No rule makes any `drug`.
fn tumour() -> Scratch {
    in_skin(
        "[t{3}, [d{6}, pen]'cell]'sac",
        "[d{k}]'cell --> [d{k-1}] [d{k-1}] : 1 <= k <= 6; [t{k} --> t{k-1}]'sac : 1 <= k <= 3; [t{0}]'sac --> spilt;
         drug []'cell --> -[dead]; -[pen --> mark]'cell;",
    )
}

const RUN: &str = "run model.pli --seed 1";

#[test]
#[ignore = "slow"]
fn a_change_brings_objects_in_and_sets_a_halted_system_going() {
    let scratch = tumour();
    let options = "--set dose=40 --at 2,9:drug@skin=drug@skin+dose --select drug,dead,mark,pen";
    let table = scratch.on_both(&format!("{RUN} {options}")).table();
    // Until step 4 the sac is in the way. Later a cell either divides or takes up a copy, so none is lost or taken twice.
    let (drug, dead) = (table.column("drug"), table.column("dead"));
    assert_eq!((&drug[..5], dead[4]), (&[0.0, 0.0, 40.0, 40.0, 40.0][..], 0.0));
    assert_eq!(table.column("step"), Vec::from_iter((0..drug.len()).map(|step| step as f64)));
    for step in 2..drug.len() {
        assert_eq!(drug[step] + dead[step], if step < 9 { 40.0 } else { 80.0 });
    }
    assert!(drug.len() >= 10 && table.last("dead") > 0.0 && table.last("mark") == table.last("dead"));

    let late =
        scratch.run(&format!("{RUN} --device cpu --at 9:drug@skin=40 --select drug,dead,mark,pen")).table();
    assert_eq!(
        late.rows[8..],
        [
            [8.0, 0.0, 0.0, 0.0, 64.0],
            [9.0, 40.0, 0.0, 0.0, 64.0],
            [10.0, 0.0, 40.0, 0.0, 64.0],
            [11.0, 0.0, 40.0, 40.0, 24.0]
        ]
    );

    let run = |options: &str| scratch.run(&format!("{RUN} --device cpu {options}"));
    run("--at 1:drug=1").fails(2, &["can never hold `drug`", "a@2"]);
    run("--at 1:pen=3").fails(1, &["step 1", "does not say where"]);
    run("--at 1:pen=0 --trace").fails(2, &["--at cannot go with --trace"]);
}

#[test]
fn a_later_call_of_the_library_gets_room_for_what_its_changes_bring_in() {
    // A state without steps is refused after the targets have been checked, and before anything is compiled.
    let scratch = tumour();
    let model = cytoforge::Model::load(scratch.path("model.pli")).unwrap();
    for change in ["1:pen=0", "1:drug@skin=5"] {
        let error = model
            .run(&cytoforge::Options::new().with("at", change).with_path("save-state", scratch.path("saved")))
            .err()
            .unwrap();
        assert!(error.to_string().contains("must all be at one step"), "{error}");
    }
}

#[test]
#[ignore = "slow"]
fn a_cull_takes_every_copy_equally_likely() {
    // Four cells are left with a `d{4}` each and two with a `pen`, so each `pen` ends in 16 cells.
    let table = tumour().run(&format!("{RUN} --device cpu --at 2:pen=2 --select pen --times 2,6")).table();
    assert_eq!(table.column("pen"), [2.0, 32.0]);
    // The copies are 4 of `d{4}`, 4 of `pen` and 1 of `t{1}`, of which 3 stay.
    let options = "--at 2:\"*\"=3 --select pen --times 2 --runs 400";
    let table = tumour().run(&format!("{RUN} --device cpu {options}")).table();
    let variance = 3.0 * (4.0 / 9.0) * (5.0 / 9.0) * (6.0 / 8.0);
    assert!((table.last("pen-mean") - 4.0 / 3.0).abs() < 4.5 * (variance / 400f64).sqrt());
}

#[test]
#[ignore = "slow"]
fn a_run_in_three_legs_is_the_whole_run() {
    let (scratch, dose) = (tumour(), "--at 6:drug@skin=64");
    let lines = |options: &str| {
        Vec::from_iter(
            scratch.on_both(&format!("{RUN} {options}")).ok().stdout.lines().skip(1).map(str::to_owned),
        )
    };
    let whole = lines(&format!("{dose} --times 3,6,8"));
    let legs = [
        lines("--times 3 --save-state first"),
        lines(&format!("--state first {dose} --times 6 --save-state second")),
        lines("--state second --times 8"),
    ];
    assert_eq!(legs.concat(), whole);
    assert!(whole.contains(&"8,,cell,mark,64".to_owned()) && whole.contains(&"8,,skin,spilt,1".to_owned()));

    let on_cpu = |scratch: &Scratch, command: &str| scratch.run(&format!("{command} --device cpu"));
    let random =
        format!("{RUN} --state first --runs 6 --each --at 4:drug@skin=9 --steps 3 --select dead,pen");
    assert_merges(&scratch, on_cpu, &random, &[4]);
    on_cpu(&scratch, &format!("{RUN} --save-state third")).fails(2, &["needs --steps"]);
    scratch.run("generate model.pli -o folder").ok();
    on_cpu(&scratch, "run folder --state second").fails(1, &["`drug@skin`", "no room"]);
}
