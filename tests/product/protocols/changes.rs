//! `--times` and `--at`.

use super::{assert_superposition, drug, in_blood, over_doses, protocol};
use crate::support::{Model, Output, Scratch};

#[test]
fn doses_add_up_and_new_numbers_need_no_compiling() {
    let scratch = drug();
    let run = |options: &str| {
        let mut command = scratch.command(&format!("run model.xml --device cpu {options}"));
        Output::of(command.env("CYTOFORGE_CACHE", "cache"))
    };
    assert_superposition(&run(&format!("{} --times 0..10/0.5", protocol("100"))), 100.0, 1e-5);
    assert_superposition(&run(&format!("{} --times 0", protocol("3e-12"))), 3e-12, 0.0);
    scratch.write("data.csv", "Time (h),B\n0.1,7\n1.9999,8\n8,9\n");
    let output = run(&format!("{} --times @data.csv", protocol("3e-12")));
    assert_eq!(output.table().column("time"), [0.1, 1.9999, 8.0]);
    assert_superposition(&output, 3e-12, 1e-5);

    // 3 * 0.1 is not the double 0.3, but the row at 0.3 shows the change.
    let output = run(
        "--at 0..0.3/0.1:A=A+1 --at 0.3:A=A+50 --at 99:log=2*log+1 --end 0.3 --dt 0.1 --select A,B,log,memo",
    );
    let truth = 50.0 + (0..4).map(|age| (-0.1 * f64::from(age)).exp()).sum::<f64>();
    assert!((output.table().last("A") - truth).abs() < 1e-5);
    output.says(&["`log=2*log+1` has no effect", "between 0 and 0.3"]);
    assert_eq!(scratch.files("cache/compiled").len(), 1);
}

#[test]
fn a_folder_keeps_its_protocol_and_takes_others_of_the_same_shapes() {
    let scratch = drug();
    let changes = "--at 0..8/2:[A]=[A]+dose/2 --at 5:k=0";
    scratch.run(&format!("generate model.xml {changes} --set dose=1 --vary dose -o dosed")).ok();
    let run = |options: &str| scratch.run(&format!("run dosed --device cpu --select B {options}"));
    // Without clearance from time 5 on, all that is left then ends in `B`.
    let left = over_doses(5.0, |age| in_blood(0.25, age) + (-age).exp());
    let table = run("--sweep dose=10:30:3 --times 60").table();
    for (dose, found) in table.column("dose").into_iter().zip(table.column("B")) {
        assert!((found / dose - (left + 2.0)).abs() < 1e-5, "{found} from doses of {dose}");
    }
    run("--at 1:[A]=[A]+dose/0.25")
        .table()
        .assert_follows("B", 1e-4, |time| 8.0 * in_blood(0.25, time - 1.0));
    run("--at 1:A=0").fails(2, &["dosed has no code for `A=0`"]);
}

#[test]
fn a_change_reaches_the_rates_through_a_delay() {
    let model = Model::default().parameter("u", 0.0).integrated("y", 0.0, "(delay u 1.5)");
    let scratch = Scratch::with(model.xml());
    let table = scratch.ode("--at 1:u=2 --select y").table();
    table.assert_follows("y", 1e-9, |time| 2.0 * (time - 2.5).max(0.0));
    scratch.run("run model.xml --save-state end").fails(2, &["--save-state", "`delay`"]);
}

#[test]
fn a_change_can_draw_random_numbers() {
    let scratch =
        Scratch::with(Model::default().species("X", 400.0).reaction("die", "X ->", "(times 0.1 X)").xml());
    let table = scratch.ssa("--at 1,2:X=binomial(X,0.5) --times 0.5..3/0.5 --runs 2000").table();
    table.assert_mean("X", 2000, |time| {
        let alive = (-0.1 * time).exp() * 0.5f64.powf(time.floor().min(2.0));
        (400.0 * alive, 400.0 * alive * (1.0 - alive))
    });
}

#[test]
fn wrong_times_and_changes_are_refused() {
    let (scratch, model) = Scratch::example("pharmacokinetics");
    scratch.write("back.txt", "1\n3\n2\n");
    let cases: [(&str, i32, &[&str]); 12] = [
        ("--times 1,3,2", 2, &["2 follows 3"]),
        ("--times -1,2", 2, &["-1 lies before 0"]),
        ("--times 0..9", 2, &["0..9/1"]),
        ("--times 1 --end 2", 2, &["--times cannot go with --end"]),
        ("--times @back.txt", 1, &["back.txt", "2 follows 3"]),
        ("--at gut=1", 2, &["WHEN:NAME=FORMULA"]),
        ("--at inf:gut=1", 2, &["finite time"]),
        ("--at 1:gutt=1", 2, &["no `gutt`", "did you mean `gut`"]),
        ("--at 1:gut=gut+dose", 2, &["no `dose`", "gut=gut+dose", "^^^^", "--sweep"]),
        ("--at 1:gut=gut+", 2, &["expected a number"]),
        ("--at 1:C=0", 2, &["`C` is set by an assignment rule"]),
        ("--at 1:clearance=0", 2, &["`clearance` is a reaction"]),
    ];
    for (options, status, words) in cases {
        scratch.run(&format!("run {model} {options}")).fails(status, words);
    }
}

#[test]
fn the_unknown_of_an_algebraic_rule_cannot_be_changed() {
    let model = crate::support::repository().join("tests/cases/algebraic-root-jump/model.xml");
    let scratch = Scratch::with(std::fs::read(model).unwrap());
    scratch
        .run("run model.xml --at 1:F=2")
        .fails(1, &["`F` cannot be changed, as this algebraic rule determines it"]);
}
