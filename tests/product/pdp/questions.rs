//! Formula columns, measures, stops, listed steps, changes and saved states, against branching processes.

use super::{assert_fits, numbers};
use crate::support::{Output, Scratch, Table};

/// Each `a` has two young with probability `p`, and none otherwise. `X{i}` and `Y` only wait, and `Z` soon overflows.
fn branching() -> Scratch {
    Scratch::with(
        "<pdp><parameter name='p' value='0.6'/><parameter name='z' value='0'/>\
         <environment label='north'/><environment label='south'/><membrane label='1'/>\
         <initial environment='north' membrane='1' objects='a, X{1}*5, X{2}*30, X{3}*1000, Z*z'/>\
         <initial environment='south' membrane='1' objects='X{2}*15'/>\
         <block membrane='1' inside='a'><rule inside='a*2' probability='p'/><rule probability='1-p'/></block>\
         <block membrane='1' inside='Z'><rule inside='Z*65536' probability='1'/></block></pdp>",
    )
}

/// All runs have `p` and `z` as inputs, so that they share one program.
fn command(options: &str) -> String {
    let given = |name: &str| {
        options.contains(&format!("--set {name}=")) || options.contains(&format!("--sweep {name}="))
    };
    let [p, z] =
        [("p", "--set p=0.6"), ("z", "--set z=0")].map(|(name, usual)| if given(name) { "" } else { usual });
    format!("run model.xml --seed 1 --summary summary.json {z} {p} {options}")
}

fn on_cpu(scratch: &Scratch, options: &str) -> Output {
    scratch.run(&command(&format!("{options} --device cpu")))
}

/// The probability of extinction by each step from 0 on, where `p(t)` holds in step `t`.
fn extinct_by(steps: usize, p: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..=steps).map(|end| (1..=end).rev().fold(0.0, |q, t| 1.0 - p(t) + p(t) * q * q)).collect()
}

#[track_caller]
fn assert_share(found: f64, probability: f64, runs: f64) {
    let allowed = 4.5 * (probability * (1.0 - probability) / runs).sqrt();
    assert!((found - probability).abs() <= allowed, "{found}, expected {probability} within {allowed}");
}

const COLUMNS: &str = "--select a,extinct=a==0,alive=if(extinct,nan,a)";
const MEASURES: &str =
    "--measure peak=max(a),at=argmax(a),least=min(a),area=auc(a),last=final(a),gone=first(a==0),soon=gone<=3";

#[test]
fn the_mean_of_a_condition_is_the_probability_of_extinction() {
    let (scratch, runs) = (branching(), 20_000.0);
    let table = on_cpu(&scratch, &format!("--steps 12 --runs {runs} {COLUMNS}")).table();
    for (step, q) in extinct_by(12, |_| 0.6).into_iter().enumerate() {
        let cell = |name: &str| table.column(name)[step];
        assert_share(cell("extinct-mean"), q, runs);
        assert_eq!(cell("alive-n"), runs - (cell("extinct-mean") * runs).round());
        assert!((cell("alive-mean") * cell("alive-n") / runs - cell("a-mean")).abs() < 1e-12);
    }
    let plain = on_cpu(&scratch, &format!("--steps 12 --runs {runs} --select a")).table();
    assert_eq!(
        (plain.column("a-mean"), plain.column("a-sd")),
        (table.column("a-mean"), table.column("a-sd"))
    );

    // Listed steps are the same rows, in any layout and any batches.
    let listed = format!("--times 3,9,12 --runs 70 {COLUMNS}");
    let expected = on_cpu(&scratch, &format!("--steps 12 --runs 70 {COLUMNS}")).ok().stdout.clone();
    let expected = Vec::from_iter([0, 4, 10, 13].map(|line| expected.lines().nth(line).unwrap()));
    assert_eq!(Vec::from_iter(scratch.on_both(&command(&listed)).ok().stdout.lines()), expected);
    let mut small = scratch.command(&command(&format!("{listed} --device cpu --layout environment")));
    assert_eq!(
        Vec::from_iter(Output::of(small.env("CYTOFORGE_TEST_MEMORY", "3000")).ok().stdout.lines()),
        expected
    );
}

#[test]
fn measures_are_those_of_each_whole_trajectory() {
    let scratch = branching();
    let courses: Vec<Vec<f64>> = numbers(&on_cpu(&scratch, "--steps 40 --runs 50 --each --select a"));
    let each = scratch.on_both(&command(&format!("--steps 40 --runs 50 --each {MEASURES}"))).table();
    for (course, found) in courses.chunks(41).zip(&each.rows) {
        let counts = Vec::from_iter(course.iter().map(|row| row[2]));
        let first =
            |value: f64| counts.iter().position(|&count| count == value).map_or(f64::NAN, |step| step as f64);
        let [peak, least] = [f64::max, f64::min].map(|better| counts.iter().copied().reduce(better).unwrap());
        let (area, soon) = (counts[..40].iter().sum(), f64::from(first(0.0) <= 3.0));
        let expected = [course[0][0], peak, first(peak), least, area, counts[40], first(0.0), soon];
        assert_eq!(format!("{found:?}"), format!("{expected:?}"));
    }

    let never = on_cpu(&scratch, &format!("--steps 9 --runs 3 --set p=0.999 {MEASURES}")).table();
    assert!(never.last("gone-mean").is_nan() && never.last("gone-n") == 0.0);

    let runs = 20_000.0;
    let table = on_cpu(&scratch, &format!("--steps 40 --runs {runs} --sweep p=0.4:0.6:2 {MEASURES}")).table();
    for (row, p) in [0.4, 0.6].into_iter().enumerate() {
        let (q, cell) = (extinct_by(40, |_| p), |name: &str| table.column(name)[row]);
        assert_share(cell("soon-mean"), q[3], runs);
        assert_share(cell("gone-n") / runs, q[40], runs);
        let mean: f64 = (1..=40).map(|step| step as f64 * (q[step] - q[step - 1]) / q[40]).sum();
        assert!((cell("gone-mean") - mean).abs() < 4.5 * cell("gone-sd") / cell("gone-n").sqrt());
    }
}

#[test]
#[ignore = "slow"]
fn a_run_ends_where_it_stops_and_keeps_its_values_in_statistics() {
    let scratch = branching();
    let courses: Vec<Vec<f64>> = numbers(&on_cpu(&scratch, "--steps 70 --runs 40 --each --select a"));
    let stop = "--steps 70 --every 4 --runs 40 --stop-when a==0||a>=500 --select a,half=a/2";
    let each = scratch.on_both(&command(&format!("{stop} --each"))).table();
    let (mut expected, mut kept) = (Vec::new(), Vec::new());
    for course in courses.chunks(71) {
        let end = course.iter().position(|row| row[2] == 0.0 || row[2] >= 500.0).unwrap();
        let reported = course[..end].iter().step_by(4).chain([&course[end]]);
        expected.extend(reported.map(|row| vec![row[0], row[1], row[2], row[2] / 2.0]));
        kept.push(Vec::from_iter((0..=70).map(|step| course[step.min(end)][2])));
    }
    assert_eq!((each.rows, &scratch.summary()["result"]["stopped_runs"]), (expected.clone(), &40.into()));

    let statistics = scratch.on_both(&command(stop)).table();
    assert_eq!(statistics.last("step"), expected.iter().map(|row| row[1]).fold(0.0, f64::max));
    let assert_means = |table: &Table| {
        for (step, mean) in table.column("step").into_iter().zip(table.column("a-mean")) {
            assert_eq!(mean, kept.iter().map(|run| run[step as usize]).sum::<f64>() / 40.0, "at step {step}");
        }
    };
    assert_means(&statistics);
    let with_quantiles = on_cpu(&scratch, &format!("{stop} --quantiles 50")).table();
    assert_eq!(with_quantiles.column("step"), statistics.column("step"));
    assert_means(&with_quantiles);
    let listed = on_cpu(&scratch, &stop.replace("--steps 70 --every 4", "--times 1,33,70")).table();
    assert_eq!(listed.column("step"), [1.0, 33.0, 70.0]);
    assert_means(&listed);

    let whole = on_cpu(&scratch, stop).stdout;
    (1..=3)
        .for_each(|shard| _ = on_cpu(&scratch, &format!("{stop} --shard {shard}/3 -o {shard}.shard")).ok());
    assert_eq!(scratch.run("merge 1.shard 2.shard 3.shard").ok().stdout, whole);

    // `Z` overflows in step 4, which does not count once the run has stopped.
    let overflowing = |least: f64| {
        command(&format!("--steps 9 --set z=1 --stop-when Z==0||Z>={least} --select Z,half=Z/2"))
    };
    assert_eq!(scratch.on_both(&overflowing(1e14)).table().last("Z"), 2f64.powi(48));
    scratch.on_both(&overflowing(1e15)).fails(1, &["step 4", "`Z`", "overflows"]);
}

#[test]
#[ignore = "slow"]
fn a_cull_takes_individuals_at_random_from_all_that_its_target_names() {
    const RUNS: usize = 6000;
    let scratch = branching();
    let cull = "--times 2 --each --select X{1},X{2}@1@north,X{1..2},X{3} --at 1:X{1..2}=X{1..2}-30 --at 2:X{3}=binomial(X{3},0.004)";
    scratch.on_both(&command(&format!("{cull} --runs 40"))).ok();
    let rows: Vec<Vec<usize>> = numbers(&on_cpu(&scratch, &format!("{cull} --runs {RUNS}")));
    assert!(rows.iter().all(|row| row[4] == 20));
    let choose = |n: usize, k: usize| (0..k).map(|i| (n as f64 - i as f64) / (i + 1) as f64).product::<f64>();
    let hypergeometric = |own| move |k: usize| choose(own, k) * choose(50 - own, 20 - k) / choose(50, 20);
    let binomial = |k: usize| choose(1000, k) * 0.004f64.powi(k as i32) * 0.996f64.powi(1000 - k as i32);
    let laws: [(usize, &dyn Fn(usize) -> f64); 3] =
        [(2, &hypergeometric(5)), (3, &hypergeometric(30)), (5, &binomial)];
    for (column, law) in laws {
        let found = |k| rows.iter().filter(|row| row[column] == k).count() as f64;
        assert_fits((0..=20).map(|k| (found(k), law(k) * RUNS as f64)), &format!("column {column}"));
    }

    let refused = |less: &str| on_cpu(&scratch, &cull.replace("X{1..2}-30", less));
    refused("X{1..2}-51").fails(1, &["run 1, step 1", "would make `X{1..2}` -1", "max(0, ...)"]);
    refused("X{1..2}+1").fails(1, &["would raise `X{1..2}` to 51", "single count"]);
}

#[test]
#[ignore = "slow"]
fn changes_assign_to_parameters_and_take_swept_values_of_their_own() {
    let (scratch, runs) = (branching(), 20_000.0);
    let later = "--steps 8 --sweep later=0.3:0.9:2 --at 2:p=later --select extinct=a==0,p";
    on_cpu(&scratch, later).fails(2, &["no object `p`"]);
    let later = later.replace(",p", ",chance=p");
    scratch.on_both(&command(&format!("{later} --runs 20"))).ok();
    let table = on_cpu(&scratch, &format!("{later} --runs {runs}")).table();
    for (row, p) in [(8, 0.3), (17, 0.9)] {
        assert_share(
            table.column("extinct-mean")[row],
            extinct_by(8, |t| if t <= 2 { 0.6 } else { p })[8],
            runs,
        );
        assert_eq!(table.column("chance-mean")[row - 8..][..3], [0.6, 0.6, p]);
    }

    // A harvest of a tenth in every other step, whose yield adds up in a value of the user's own.
    let harvest = "--steps 5 --set yield=0 --at 0..4/2:yield=yield+rint(X{3}/10) --at 0..4/2:X{3}@1@north=X{3}-rint(X{3}/10)";
    let harvested = |changes: &str| {
        let options = format!("{changes} --measure left=final(X{{3}}),taken=final(yield) --device cpu");
        let table = Output::of(scratch.command(&command(&options)).env("CYTOFORGE_CACHE", "cache")).table();
        (table.rows, scratch.files("cache/compiled").len())
    };
    // The model and its formulas are a program each, whatever the steps and the numbers.
    assert_eq!(harvested(harvest), (vec![vec![729.0, 271.0]], 2));
    let other_numbers = harvest.replace("/10", "/5").replace("0..4/2", "1,2");
    assert_eq!(harvested(&other_numbers), (vec![vec![640.0, 360.0]], 2));
}

#[test]
fn runs_go_on_from_a_saved_state_as_if_they_had_not_paused() {
    let scratch = branching();
    let options = "--runs 30 --each --every 5 --at 3:p=0.55+a/100 --at 8:X{2}=X{2}/2";
    let whole = on_cpu(&scratch, &format!("{options} --steps 15")).ok().stdout.clone();
    on_cpu(&scratch, &format!("{options} --steps 5 --save-state five")).ok();
    let rest = "run model.xml --seed 1 --state five --each --every 5 --steps 10 --at 8:X{2}=X{2}/2";
    let from_five = whole.lines().filter(|line| line.split(',').nth(1) != Some("0"));
    assert_eq!(Vec::from_iter(scratch.on_both(rest).ok().stdout.lines()), Vec::from_iter(from_five));
}

#[test]
fn what_has_no_meaning_is_refused_by_name() {
    let scratch = branching();
    let cases: [(&str, &[&str]); 10] = [
        ("--select n=a+Xx{1}", &["no object `Xx{1}`", "X{1}", "^"]),
        ("--select a==0", &["needs a name"]),
        ("--select X{3..1}", &["`3..1` is no range"]),
        ("--times 1.5", &["--times", "1.5 is no step"]),
        ("--at 2.5:a=0", &["--at", "2.5 is no step"]),
        ("--measure m=max(a) --every 2", &["--every cannot go with --measure"]),
        ("--stop-when a==0 --save-state end", &["--save-state cannot go with --stop-when"]),
        ("--at 1:step=3", &["only a count or a parameter"]),
        ("--set X=3 --select X{*}", &["no parameter `X`"]),
        ("--set a=3 --select n=2*a", &["`a` is no parameter"]),
    ];
    for (options, words) in cases {
        on_cpu(&scratch, options).fails(2, words);
    }
    scratch.run("check model.xml --at 1:a=0").fails(2, &["--at is only for `run` and `generate`"]);
    scratch.run("generate model.xml --measure m=max(aa)").fails(2, &["max(aa)", "did you mean `a`"]);
}

#[test]
fn a_folder_keeps_its_formulas_as_defaults() {
    let (scratch, formulas) = (
        branching(),
        "--measure peak=max(a),end=final(step) --stop-when a>=most --at 2:a@1@north=a+more --at 3:p=0.9",
    );
    scratch.run(&format!("generate model.xml --vary z,most,more {formulas} -o folder")).ok();
    let options = "--set most=9 --sweep more=1:2:2 --steps 6 --runs 9 --each";
    let folder =
        |more: &str| scratch.run(&format!("run folder --seed 1 --device cpu {options} {more}")).table();
    assert_eq!(folder("").rows, on_cpu(&scratch, &format!("{options} {formulas}")).table().rows);
    assert_eq!(folder("--select a").header, ["more", "run", "step", "a"]);
}
