//! `--save-state` and `--state`. Each method and layout continues a state, makes changes and saves its own, in one program.

use super::{assert_binomials, assert_superposition, drug, in_blood, protocol};
use crate::support::{Event, Model, Output, Scratch, when};

fn on_cpu(scratch: &Scratch, options: &str) -> Output {
    scratch.run(&format!("run model.xml --device cpu {options}"))
}

fn unoptimised(scratch: &Scratch, options: &str) -> Output {
    scratch.quick(&format!("run model.xml --device cpu {options}"))
}

fn on_gpu(scratch: &Scratch, options: &str) -> Output {
    scratch.on_gpu(&format!("run model.xml {options}"))
}

fn bytes(scratch: &Scratch, name: &str) -> Vec<u8> {
    std::fs::read(scratch.path(name)).unwrap()
}

/// The second leg begins at a dose and ends at one, while an event waits.
#[test]
#[ignore = "slow"]
fn a_run_in_three_legs_is_the_whole_run_by_every_ode_method_and_layout() {
    let (scratch, protocol) = (drug(), protocol("100"));
    let first = on_cpu(&scratch, &format!("{protocol} --end 4 --save-state first"));
    assert_superposition(&first, 100.0, 1e-5);
    let ways = [
        (on_cpu as fn(&Scratch, &str) -> Output, "--layout scalar", 1e-5),
        (on_cpu, "--layout vector", 1e-5),
        (unoptimised, "--method rk45", 1e-5),
        (unoptimised, "--method rosenbrock", 1e-5),
        (unoptimised, "--method euler --step-size 1e-4", 1e-4),
        (on_gpu, "--layout thread", 1e-5),
        (on_gpu, "--layout block", 1e-5),
    ];
    for (run, way, tolerance) in ways {
        let second =
            run(&scratch, &format!("{protocol} {way} --state first --times 4..6/0.25 --save-state second"));
        assert_superposition(second.says(&["`A=A+100` at 4 is not repeated"]), 100.0, tolerance);
        let third = on_cpu(&scratch, &format!("{protocol} --state second --save-state third"));
        assert_eq!([third.table().column("time")[0], third.table().last("time")], [6.0, 16.0]);
        assert_superposition(&third, 100.0, tolerance);
    }
}

#[test]
fn stochastic_legs_have_the_distribution_of_the_whole_run() {
    let scratch = drug();
    for (method, dose, runs) in [("ssa", 6.0, 4000), ("rssa", 6.0, 4000), ("tau", 1e5, 400)] {
        let protocol = protocol(&dose.to_string());
        // The first leg is deterministic, and holds just the first dose. All runs branch from it.
        on_cpu(&scratch, &format!("{protocol} --times 0 --save-state 0")).ok();
        let leg =
            |options: &str| scratch.quick_stochastic(method, &format!("{protocol} --runs {runs} {options}"));
        assert_binomials(&leg("--state 0 --times 1..5/1 --save-state 5"), dose, runs);
        assert_binomials(&leg("--state 5 --times 5..9/0.5 --save-state 9"), dose, runs);
        if method != "ssa" {
            continue;
        }
        let mut exact = vec![1.0];
        for molecule in 0..30 {
            let p = in_blood(0.25, 9.0 - 2.0 * f64::from(molecule / 6));
            let at = |count: usize| exact.get(count).copied().unwrap_or(0.0);
            exact = (0..=exact.len())
                .map(|count| at(count) * (1.0 - p) + at(count.wrapping_sub(1)) * p)
                .collect();
        }
        let counts = leg("--state 5 --times 9 --each --save-state 9").table().column("B");
        let expected = exact.iter().map(|p| p * runs as f64).zip(0..).filter(|cell| cell.0 >= 10.0);
        let seen = |count: u32| counts.iter().filter(|&&found| found == f64::from(count)).count() as f64;
        let terms =
            Vec::from_iter(expected.map(|(expected, count)| (seen(count) - expected).powi(2) / expected));
        let (statistic, cells) = (terms.iter().sum::<f64>(), terms.len() as f64);
        assert!(statistic < cells + 5.0 * (2.0 * cells).sqrt(), "{statistic} over {cells} counts");
    }
}

/// Both legs start from the same counts with the same seed, so with the same streams they would be equal.
#[test]
#[ignore = "slow"]
fn a_continued_run_draws_new_numbers_and_is_the_same_in_shards_and_on_the_gpu() {
    let (scratch, protocol) = (drug(), protocol("0"));
    on_cpu(&scratch, &format!("{protocol} --times 0 --save-state empty")).ok();
    let common = "--method ssa --seed 1 --each --runs 500 --at 99:log=10*log+2 --select A,B,log,memo";
    let leg = |start: u32, state: &str, more: &str| {
        format!("--at {start}:A=A+200 {common} --times {} --state {state} {more}", start + 1)
    };
    let first = on_cpu(&scratch, &leg(0, "empty", "--save-state early")).table().column("A");
    on_cpu(&scratch, &format!("--at 0:A=A+0 {common} --state empty --times 0 --save-state later")).ok();
    let again = on_cpu(&scratch, &leg(0, "later", "--save-state late")).table().column("A");
    let (mean, variance) = (200.0 / 1f64.exp(), 200.0 / 1f64.exp() * (1.0 - 1.0 / 1f64.exp()));
    let covariance = first.iter().zip(&again).map(|(a, b)| (a - mean) * (b - mean)).sum::<f64>() / 500.0;
    assert!(
        (covariance / variance).abs() < 4.5 / 500f64.sqrt(),
        "a correlation of {}",
        covariance / variance
    );

    let whole = on_cpu(&scratch, &leg(3, "early", "--save-state whole"));
    for shard in 1..=3 {
        on_cpu(
            &scratch,
            &leg(3, "early", &format!("--save-state unused --checkpoint 0 --shard {shard}/3 -o part{shard}")),
        )
        .ok();
    }
    assert_eq!(scratch.run("merge part1 part2 part3 --save-state merged").ok().stdout, whole.ok().stdout);
    assert_eq!(
        on_gpu(&scratch, &leg(3, "early", "--layout warp --save-state gpu")).ok().stdout,
        whole.stdout
    );
    assert!(
        bytes(&scratch, "merged") == bytes(&scratch, "whole")
            && bytes(&scratch, "gpu") == bytes(&scratch, "whole")
    );
}

#[test]
fn sets_values_and_changed_parameters_go_on_and_a_failed_set_stays_failed() {
    let model =
        (Model::default().parameter("k", 1.0).parameter("j", 1.0).parameter("m", 1.0).parameter("n", 1.0))
            .parameter("twice", 0.0)
            .initially("twice", "(times 2 m)")
            .integrated("y", 0.0, "(times (ln k) j twice n)");
    let scratch = Scratch::with(model.xml());
    scratch.write("sets.csv", "who,k\nann,2\nbob,-1\ncy,3\n");
    let first = on_cpu(
        &scratch,
        "--params sets.csv --set m=5 --set n=3 --set new=7 --at 1:j=new --times 2 --select y --save-state s",
    );
    assert_eq!(first.status, Some(1));
    let second = on_cpu(&scratch, "--state s --sweep m=1:2:2 --times 3 --select y");
    second.says(&[
        "continuing 3 runs from 2, with `n=3` and `new=7`",
        "set 3 (k=-1, m=1) failed at time 2: it has no saved state",
    ]);
    let rows = Vec::from_iter(second.stdout.lines().map(|line| Vec::from_iter(line.split(','))));
    assert_eq!((&rows[0][..], rows.len()), (&["who", "k", "m", "time", "y"][..], 7));
    for (row, who) in rows[1..].iter().zip(["ann", "ann", "bob", "bob", "cy", "cy"]) {
        let [k, m, y] = [1, 2, 4].map(|column| row[column].parse::<f64>().unwrap());
        let truth = 3.0 * k.ln() * (10.0 * 8.0 + 2.0 * m * 7.0);
        assert!(row[0] == who && ((y - truth).abs() < 1e-9 || y.is_nan() && truth.is_nan()), "{row:?}");
    }

    let refusals: [(&str, i32, &[&str]); 6] = [
        ("--save-state end.csv", 2, &["cannot write end.csv as .csv"]),
        ("--state s --set j=1", 2, &["`j` starts from its value", "--at 2:j=1"]),
        ("--state s --sweep k=1:2:2", 2, &["already have values of `k`"]),
        ("--state s --end 1", 2, &["--end: 1 lies before 2"]),
        ("--state s --save-state s", 2, &["--save-state"]),
        ("--state sets.csv", 1, &["not a file that --save-state has written"]),
    ];
    refusals.into_iter().for_each(|(options, status, words)| on_cpu(&scratch, options).fails(status, words));
    let saved = bytes(&scratch, "s");
    scratch.write("short", &saved[..saved.len() - 1]);
    on_cpu(&scratch, "--state short").fails(1, &["short is damaged"]);
    scratch.write("later", [b"cytoforge state 2", &saved[17..]].concat());
    on_cpu(&scratch, "--state later").fails(1, &["format 2, from a later Cytoforge"]);
    scratch.run("generate model.xml --at 9:j=new --set new=1 --vary k,m,n,new -o same").ok();
    assert_eq!(
        scratch.run("run same --state s --sweep m=1:2:2 --times 3 --select y --device cpu").stdout,
        second.stdout
    );
    scratch.run("generate model.xml --at 9:y=new --set new=1 --vary k,m,n,new -o plain").ok();
    scratch.run("run plain --state s").fails(1, &["does not store: `j`", "--vary j"]);
}

/// Each molecule survives with the probability exp(-t^2 / 2), as its rate of decay grows by a rate rule.
#[test]
fn scaled_counts_go_on_beside_rate_rules_and_drawn_doses_stay_with_their_sets() {
    let model = Model::default().species("X", 0.0).integrated("k", 0.0, "1");
    let scratch = Scratch::with(model.reaction("decay", "X ->", "(times k X)").xml());
    let common = "--method ssa --scale 8 --seed 1 --select X";
    let draws = "--at 0:X=dose --draw dose=uniform(10,30) --sets 2000";
    let first = unoptimised(&scratch, &format!("{common} {draws} --times 1 --save-state s")).table();
    let second = unoptimised(&scratch, &format!("{common} --state s --times 1,2")).table();
    assert_eq!(first.rows, Vec::from_iter(second.rows.iter().step_by(2).cloned()));
    let given = first.column("dose").iter().map(|dose| (8.0 * dose).round()).sum::<f64>();
    let (left, p) = (8.0 * second.column("X").iter().skip(1).step_by(2).sum::<f64>(), (-2f64).exp());
    assert!((left - given * p).abs() < 4.5 * (given * p * (1.0 - p)).sqrt(), "{left} of {given}");
}

/// Each set ends with `y = a + 10 p + q + r`, where `p` and `r` are drawn in different legs.
#[test]
fn drawn_sets_stay_one_population_for_each_set_of_every_leg() {
    let model = ["a", "p", "q", "r"].into_iter().fold(Model::default(), |model, id| model.parameter(id, 0.0));
    let scratch = Scratch::with(model.integrated("y", 0.0, "0").xml());
    scratch.write("first.csv", "who,a\nann,100\nbob,200\n");
    scratch.write("second.csv", "arm,q\nlow,1000\nmid,2000\nhigh,3000\n");
    let run =
        |options: &str| unoptimised(&scratch, &format!("--select y --seed 1 {options}")).ok().stdout.clone();
    let cells = |text: &str, columns: &[usize]| {
        let pick =
            |line: &str| Vec::from_iter(columns.iter().map(|&at| line.split(',').nth(at).unwrap())).join(" ");
        Vec::from_iter(text.lines().map(pick))
    };
    let draw = "--design lhs --sets 4 --draw";
    run(&format!("--params first.csv {draw} p=bernoulli(0.5) --at 0:y=a+10*p --times 1 --save-state s"));
    let pooled = "--over-sets --quantiles 0,100";
    let alone = run(&format!("--state s --times 2 {pooled}"));
    assert_eq!(
        cells(&alone, &[0, 3, 5, 6]),
        ["who y-mean y-q0 y-q100", "ann 105 100 110", "bob 205 200 210"]
    );

    let more = format!("--params second.csv {draw} r=bernoulli(0.5) --at 2:y=y+q+r --save-state t");
    let arms = run(&format!("--state s {more} --times 2 {pooled}"));
    let mut expected = vec!["who arm y-q0 y-q100".to_owned()];
    for (arm, q) in [("low", 1000), ("mid", 2000), ("high", 3000)] {
        expected.extend(
            [("ann", 100), ("bob", 200)].map(|(who, a)| format!("{who} {arm} {} {}", q + a, q + a + 11)),
        );
    }
    assert_eq!(cells(&arms, &[0, 1, 7, 8]), expected);
    assert_eq!(cells(&run(&format!("--state t --times 3 {pooled}")), &[0, 1, 7, 8]), expected);
}

/// More events wait than a run's queue or the table of states has room for at first.
#[test]
fn many_waiting_events_keep_their_order_and_values() {
    let tick = when("tick", "(gt (sin (times 2 pi time)) 0.5)", &[("last", "(floor time)")]);
    let scratch =
        Scratch::with(Model::default().parameter("last", -1.0).event(Event { delay: "50", ..tick }).xml());
    scratch.ode("--times 40 --runs 3 --save-state s").ok();
    let table = scratch.ode("--state s --times 40.5..120/1").table();
    table.assert_follows("last-mean", 0.0, |time| (time - 50.0).floor().max(-1.0));
    on_cpu(&scratch, "--state s --runs 2").fails(2, &["holds 3 runs of each set"]);
    on_cpu(&drug(), &format!("--state {}", scratch.path("s").display())).fails(1, &["other events"]);
}

#[test]
fn a_folder_continues_a_state_without_the_names_that_only_its_formulas_read() {
    let scratch = Scratch::with(Model::default().integrated("y", 0.0, "1").xml());
    unoptimised(&scratch, "--sweep dose=1:2:2 --set extra=10 --at 1:y=y+dose+extra --times 2 --save-state s")
        .ok();
    scratch.run("generate model.xml -o folder").ok();
    let table = scratch.quick("run folder --device cpu --state s --times 3 --select y").table();
    assert_eq!(table.column("dose"), [1.0, 2.0]);
    assert!(
        table.column("y").iter().zip([14.0, 15.0]).all(|(found, expected)| (found - expected).abs() < 1e-9)
    );
}
