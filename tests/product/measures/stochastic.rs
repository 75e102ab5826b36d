//! Measures of stochastic runs, against identities that hold in every run and against closed forms.

use super::{affordable, assert_near, measure};
use crate::support::{Model, Scratch, Table};

/// Three molecules of `X` decay, and `Y` is made at the rate 5.
fn model() -> Model {
    (Model::default().parameter("limit", 1e9).species("X", 3.0).species("Y", 0.0))
        .reaction("decay", "X ->", "X")
        .reaction("birth", "-> Y", "5")
}

const MEASURES: &str =
    "t1=first(X<=2), t2=first(X<=1), t3=first(X==0), area=auc(X), low=min(X), tlow=argmin(X),
    gone=final(X==0), made=final(Y), most=max(Y), end=final(time)";
const TIMED: &str = "moment=auc(2*time*X), fourth=auc(5*time^4*X), both=first(X<3&&time>=0.3)";

/// Every measure of `X` follows from the times of its three decays.
fn assert_identities(table: &Table, is_timed: bool) {
    for row in &table.rows {
        let value = |name: &str| row[table.header.iter().position(|known| known == name).unwrap()];
        let check = |name, expected: f64| {
            let found = value(name);
            assert!(
                (found - expected).abs() < 1e-9 || (found.is_nan() && expected.is_nan()),
                "{name}: {row:?}"
            );
        };
        let (decays, end) = (["t1", "t2", "t3"].map(value), value("end"));
        let lives = decays.map(|time| time.min(end));
        check("area", lives.iter().sum());
        check("low", decays.iter().filter(|time| time.is_nan()).count() as f64);
        check("tlow", decays.into_iter().fold(0.0, f64::max));
        check("gone", f64::from(decays[2] > 0.0));
        check("most", value("made"));
        if is_timed {
            check("moment", lives.iter().map(|life| life.powi(2)).sum());
            check("fourth", lives.iter().map(|life| life.powi(5)).sum());
            check("both", if decays[0].is_nan() || end < 0.3 { f64::NAN } else { decays[0].max(0.3) });
        }
    }
}

#[test]
#[ignore = "slow"]
fn measures_see_every_firing_and_their_means_are_probabilities() {
    let scratch = Scratch::with(model().xml());
    let list = measure(&format!("{MEASURES}, {TIMED}"));
    scratch
        .run(&format!("generate model.xml --method direct --vary limit {list} --stop-when Y>=limit -o out"))
        .ok();
    let run = "run out --seed 1 --end 2 --runs 40 --each --sweep limit=4:100:2";
    let each = scratch.run(&format!("{run} --layout vector"));
    assert_identities(&each.table(), true);
    for layout in affordable(["thread", "warp"]) {
        assert_eq!(scratch.on_gpu(&format!("{run} --layout {layout}")).ok().stdout, each.stdout, "{layout}");
    }

    const RUNS: f64 = 20_000.0;
    let many = "run out --seed 1 --end 2 --runs 20000 --layout vector --sweep limit=4:100:2";
    let statistics = scratch.run(many).table();
    let near = |name: &str, set: usize, mean: f64, deviation: f64| {
        let found = statistics.column(name)[set];
        assert!((found - mean).abs() < 4.5 * deviation / RUNS.sqrt(), "{name}: {found}, expected {mean}");
    };
    let decayed = 1.0 - (-2f64).exp();
    let extinct = decayed.powi(3);
    near("gone-mean", 1, extinct, 0.5);
    near("area-mean", 1, 3.0 * decayed, 1.2);
    assert_eq!(statistics.column("t3-n")[1], (statistics.column("gone-mean")[1] * RUNS).round());
    assert_eq!(statistics.column("area-n"), [RUNS; 2]);
    // The mean time of extinction, given that it comes by 2, is 2 less the integral of its distribution function.
    let integral = 2.0 - 3.0 * decayed + 1.5 * (1.0 - (-4f64).exp()) - (1.0 - (-6f64).exp()) / 3.0;
    near("t3-mean", 1, 2.0 - integral / extinct, 0.6);
    // `Y - 5 time` is a martingale, so its mean is 0 at the stop too.
    near("made-mean", 0, 5.0 * statistics.column("end-mean")[0], 2.0);
    near("made-mean", 0, 4.0 - (4.0 + 30.0 + 100.0 + 1000.0 / 6.0) * (-10f64).exp(), 0.2);

    for shard in 1..=3 {
        scratch.run(&format!("{many} --shard {shard}/3 -o part{shard}")).ok();
    }
    assert_eq!(scratch.run("merge part1 part2 part3").table().rows, statistics.rows);
}

/// The lanes of a CPU thread take in their firings together, if no formula reads the time and no run stops early.
#[test]
fn lanes_measure_as_single_runs_do() {
    let scratch = Scratch::with(model().xml());
    let run = |options: &str| {
        let options =
            format!("--seed 1 --end 2 --runs 30 --each --at 1:Y=Y+9 {options} {}", measure(MEASURES));
        scratch.run(&format!("run model.xml --method direct {options}"))
    };
    assert_identities(&run("--layout vector").table(), false);
    for start in ["0", "0.7"] {
        let [lanes, single] =
            ["vector", "scalar"].map(|layout| run(&format!("--start {start} --layout {layout}")));
        assert_eq!(lanes.ok().stdout, single.ok().stdout);
    }
}

#[test]
fn the_rejection_method_measures_alike_on_both_devices() {
    let scratch = Scratch::with(model().xml());
    let run = |options: &str| {
        let measures = format!("--stop-when Y>=limit {}", measure(&format!("{MEASURES}, stock=auc(Y)")));
        scratch.on_both(&format!("run model.xml --method rssa --seed 1 --each {measures} {options}")).table()
    };
    // The measures begin among the first turns of a warp's lanes, which then take many rounds of turns.
    let long = run("--start 0.7 --end 40 --runs 5 --sweep limit=100:1000:2");
    assert_eq!(long.column("most")[..5], [100.0; 5]);
    assert_eq!(long.column("end")[5..], [40.0; 5]);
    let table = run("--end 2 --runs 30 --sweep limit=9:9:1");
    assert_identities(&table, false);
    let ends = table.column("made").into_iter().zip(table.column("end"));
    assert!(
        ends.clone().all(|(made, end)| (made == 9.0) == (end < 2.0)) && ends.clone().any(|end| end.1 < 2.0)
    );
}

#[test]
fn reactions_beside_rate_rules_are_measured_between_their_firings() {
    let list = measure(&format!("{MEASURES}, {TIMED}, lived=max(Z)"));
    let table = model()
        .integrated("Z", 0.0, "X")
        .ode(&format!("--method ssa --end 2 --runs 30 --each --stop-when Y>=9 {list}"))
        .table();
    assert_identities(&table, true);
    assert!(
        table
            .column("lived")
            .iter()
            .zip(table.column("area"))
            .all(|(lived, area)| (lived - area).abs() < 1e-9)
    );
    assert!(
        table.column("made").iter().zip(table.column("end")).all(|(&made, end)| (made == 9.0) == (end < 2.0))
    );
}

#[test]
fn leaps_give_areas_and_passages_without_bias() {
    let decay = Model::default().species("X", 1e6).reaction("decay", "X ->", "X");
    let options = format!(
        "--end 3 --runs 200 --stop-when X<=1e5 {}",
        measure("area=auc(X), half=first(X<=5e5), end=final(time)")
    );
    let table = Scratch::with(decay.xml()).stochastic("tau", &options).table();
    for (name, expected) in [("area-mean", 9e5), ("half-mean", 2f64.ln()), ("end-mean", 10f64.ln())] {
        assert_near(&table, name, 7e-4, name, |_| expected);
    }
}

#[test]
fn a_stopped_run_is_the_start_of_the_plain_one() {
    let scratch = Scratch::with(model().xml());
    let run = |options: &str| {
        scratch.ssa(&format!("--end 4 --steps 8 --runs 20 --select X,Y,sum=X+Y {options}")).table()
    };
    let (plain, stopped) = (run("--each"), run("--each --stop-when X==0"));
    for number in 1..=20 {
        let of_run = |table: &Table| {
            Vec::from_iter(table.rows.iter().filter(|row| row[0] == f64::from(number)).cloned())
        };
        let (all, mut rows) = (of_run(&plain), of_run(&stopped));
        let last = rows.pop().unwrap();
        assert_eq!(rows, all[..rows.len()]);
        assert!(rows.iter().all(|row| row[2] > 0.0) && last[4] == last[2] + last[3]);
        assert!(last == all[8] || (last[2] == 0.0 && all[rows.len()][2] == 0.0), "{last:?}");
    }
    // In statistics a run keeps the values with which it has ended.
    let last_rows = stopped.rows.chunk_by(|a, b| a[0] == b[0]).map(|rows| rows[rows.len() - 1][3]);
    assert_eq!(run("--stop-when X==0").last("Y-mean"), last_rows.sum::<f64>() / 20.0);
}
