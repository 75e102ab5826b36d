//! Tau-leaping against closed forms and the exact method.

use crate::support::{Model, Output, Scratch, Table, binomial, when};

/// The table, and the summary's `result`.
fn simulate(model: &Model, method: &str, options: &str) -> (Table, serde_json::Value) {
    let scratch = Scratch::with(model.xml());
    let table = scratch.stochastic(method, &format!("{options} --summary summary.json")).table();
    (table, scratch.summary()["result"].clone())
}

/// Insists that leaps did the work: each step stands for at least `gain` firings on average.
#[track_caller]
fn leap(model: &Model, options: &str, gain: f64) -> Table {
    let (table, result) = simulate(model, "tau", options);
    let found = result["events"].as_f64().unwrap() / result["steps"].as_f64().unwrap();
    assert!(found >= gain, "{found} firings a step");
    table
}

fn tau(model: &Model, options: &str) -> Output {
    Scratch::with(model.xml()).quick_stochastic("tau", options)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, part: f64) {
    assert!((found - expected).abs() <= part * expected.abs(), "{found}, expected {expected}");
}

fn decay(amount: f64) -> Model {
    Model::default().species("A", amount).reaction("decay", "A ->", "A")
}

#[test]
fn large_counts_take_far_fewer_steps_than_the_exact_method_for_the_same_means() {
    let model = (Model::default().species("M", 400_000.0).species("D", 0.0).species("P", 0.0))
        .reaction("loss", "M ->", "(times 0.2 M)")
        .reaction("join", "2 M -> D", "(times 0.000005 M (minus M 1))")
        .reaction("part", "D -> 2 M", "(times 0.5 D)")
        .reaction("ripen", "D -> P", "(divide (times 30000 D) (plus 100000 D))");
    let options = "--end 10 --steps 10 --runs 16";
    let ((exact, by_ssa), (leapt, by_tau)) =
        (simulate(&model, "ssa", options), simulate(&model, "tau", options));
    for name in ["M-mean", "D-mean", "P-mean"] {
        for (found, expected) in leapt.column(name).into_iter().zip(exact.column(name)) {
            assert_near(found, expected, 0.01);
        }
    }
    let events = by_ssa["events"].as_f64().unwrap();
    assert_near(by_tau["events"].as_f64().unwrap(), events, 0.01);
    assert!(by_tau["steps"].as_f64().unwrap() < events / 200.0, "{by_tau} against {events}");
}

#[test]
fn a_decay_is_followed_from_a_million_molecules_to_none_and_never_below() {
    let table = leap(&decay(1e6), "--end 16 --steps 8 --runs 2000", 100.0);
    for (time, found) in table.column("time").into_iter().zip(table.column("A-mean")).take(4) {
        assert_near(found, 1e6 * (-time).exp(), 0.003);
    }
    let (mean, variance) = binomial(1e6, (-16f64).exp());
    assert!((table.last("A-mean") - mean).abs() < 4.5 * (variance / 2000.0).sqrt());

    let model = (Model::default().species("A", 30_001.0).species("B", 20_000.0).species("C", 0.0)).reaction(
        "bind",
        "3 A + 2 B -> C",
        "50000",
    );
    let table = leap(&model, "--end 1 --steps 50 --runs 300 --each --epsilon 0.5", 5.0);
    for row in &table.rows {
        let [.., a, b, c] = row[..] else { unreachable!() };
        assert!(a >= 0.0 && b >= 0.0 && a + 3.0 * c == 30_001.0 && b + 2.0 * c == 20_000.0, "{row:?}");
    }
    assert_eq!(table.last("C"), 10_000.0);
}

#[test]
fn low_counts_are_simulated_exactly() {
    let model = decay(8.0).reaction("make", "-> A", "3");
    let (table, result) = simulate(&model, "tau", "--end 150 --steps 30 --runs 5000");
    assert_eq!(result["steps"], result["events"]);
    table.assert_mean("A", 5000, |t| {
        let (old, new) = (binomial(8.0, (-t).exp()), 3.0 * (1.0 - (-t).exp()));
        (old.0 + new, old.1 + new)
    });
}

#[test]
fn a_balance_keeps_its_variance() {
    let model = decay(1e5).reaction("make", "-> A", "100000");
    let table = leap(&model, "--end 10 --steps 1 --runs 20000", 100.0);
    table.assert_variance("A", 20_000, 1e5);
    assert_near(table.last("A-mean"), 1e5, 1e-4);
}

#[test]
fn a_balance_held_by_steep_feedback_keeps_its_variance() {
    let model = decay(1e5).reaction("make", "-> A", "(divide 200000 (plus 1 (power (divide A 100000) 40)))");
    // The feedback adds 20 to the rate of relaxing, which divides the variance.
    leap(&model, "--end 0.5 --steps 1 --runs 5000", 10.0).assert_variance("A", 5000, 1e5 / 21.0);
}

#[test]
#[ignore = "slow"]
fn rare_firings_stay_exact_among_leaps() {
    // G is lost at a rate that follows A, and P is made while G lasts.
    let model = (decay(1e6).species("G", 1.0).species("P", 0.0))
        .reaction("loss", "G ->", "(times 0.000002 A G)")
        .reaction("make", "-> P", "(times 1000 G)");
    let table = leap(&model, "--end 3 --steps 3 --runs 40000", 100.0);
    let survival = |t: f64| (-2.0 * (1.0 - (-t).exp())).exp();
    table.assert_mean("G", 40_000, |t| binomial(1.0, survival(t)));
    let lifetime: f64 = (0..3000).map(|k| survival((f64::from(k) + 0.5) / 1000.0) / 1000.0).sum();
    assert!((table.last("P-mean") - 1000.0 * lifetime).abs() < 4.5 * table.last("P-sd") / 200.0);
}

#[test]
#[ignore = "slow"]
fn rates_that_depend_on_time_are_followed() {
    let model = (Model::default().species("A", 0.0).species("B", 0.0).species("C", 0.0))
        .reaction("wave", "-> A", "(times 1000000 (plus 1 (sin time)))")
        .reaction(
            "pulse",
            "-> B",
            "(piecewise (piece 10000000 (and (gt time 3) (lt time 3.001))) (otherwise 0))",
        )
        .reaction("rare", "-> C", "(times 0.2 time)");
    let table = leap(&model, "--end 10 --steps 2 --runs 1000", 100.0);
    assert_near(table.last("A-mean"), 1e6 * (11.0 - 10f64.cos()), 2e-4);
    table.assert_mean("B", 1000, |t| if t > 3.0 { (1e4, 1e4) } else { (0.0, 0.0) });
    table.assert_mean("C", 1000, |t| (0.1 * t * t, 0.1 * t * t));
}

#[test]
fn a_leap_crosses_neither_an_event_nor_a_row() {
    let model = (Model::default().species("A", 0.0).parameter("k", 1e7).parameter("seen", 0.0))
        .reaction("make", "-> A", "k")
        .event(when("stop", "(geq time 1.25)", &[("k", "0"), ("seen", "A")]));
    let table = leap(&model, "--end 2 --steps 4 --runs 2000 --select A,seen", 1000.0);
    table.assert_mean("A", 2000, |t| (1e7 * t.min(1.25), 1e7 * t.min(1.25)));
    table.assert_variance("A", 2000, 1.25e7);
    assert_eq!(table.last("seen-mean"), table.last("A-mean"));
}

#[test]
fn a_trigger_on_counts_fires_with_the_firing_that_crosses_it() {
    let model = (decay(1e6).species("B", 1e6).reaction("fade", "B ->", "B"))
        .parameter("equal", 0.0)
        .parameter("both", 0.0)
        .parameter("mixed", 0.0)
        .event(when("at", "(eq A 700001)", &[("equal", "A")]))
        .event(when("under", "(and (lt A 400000) (lt B 400000))", &[("both", "(max A B)")]))
        .event(when("late", "(lt A (times 100000 time))", &[("mixed", "(minus (times 100000 time) A)")]));
    let table = leap(&model, "--start 2 --end 3 --steps 1 --runs 100 --each --select equal,both,mixed", 50.0);
    for row in &table.rows {
        assert!(row[2..4] == [700_001.0, 399_999.0] && row[4] > 0.0 && row[4] <= 1.0, "{row:?}");
    }
}

#[test]
fn a_switch_in_a_rate_law_is_not_leapt_over() {
    let model = Model::default().species("A", 1e6).reaction("use", "A ->", "(times 1000000 (gt A 123456))");
    let table = leap(&model, "--end 2 --steps 1 --runs 200", 100.0);
    assert_eq!((table.last("A-mean"), table.last("A-sd")), (123_456.0, 0.0));
}

#[test]
fn a_tighter_epsilon_takes_more_steps_and_comes_closer() {
    let outcome = |epsilon: &str| {
        let (table, result) =
            simulate(&decay(1e14), "tau", &format!("--end 5 --steps 1 --epsilon {epsilon}"));
        ((table.last("A") / (1e14 * (-5f64).exp()) - 1.0).abs(), result["steps"].as_u64().unwrap())
    };
    let (loose, tight) = (outcome("0.1"), outcome("0.01"));
    assert!(tight.0 < loose.0 / 50.0 && tight.0 < 1e-4 && tight.1 > loose.1, "{loose:?} {tight:?}");
    tau(&decay(1.0), "--epsilon 0.6").fails(2, &["at most 0.5"]);
    decay(1.0).ssa("--epsilon 0.1").fails(2, &["--epsilon is for `tau`"]);
}

#[test]
fn firings_beyond_64_bits_are_counted() {
    let model = decay(1e15).reaction("make", "-> A", "1e15");
    let (_, result) = simulate(&model, "tau", "--end 10000 --steps 1 --runs 2");
    assert_near(result["events"].as_f64().unwrap(), 4e19, 1e-6);
}

#[test]
fn threads_layouts_and_other_runs_do_not_change_the_bytes() {
    let scratch = Scratch::with(decay(2e4).species("G", 3.0).reaction("burst", "G -> 500 A", "G").xml());
    let run = |options: &str| {
        scratch
            .run(&format!("run model.xml --method tau --seed 5 --each --steps 5 {options}"))
            .ok()
            .stdout
            .clone()
    };
    let whole = run("--runs 200 --layout scalar --threads 1");
    assert_eq!(run("--runs 200 --layout vector --threads 3"), whole);
    assert!(whole.starts_with(&run("--runs 7 --device cpu")));
}

#[test]
fn faults_and_refusals_name_their_cause_and_the_method() {
    let growth = Model::default().species("A", 1000.0).reaction("grow", "A -> 2 A", "A");
    tau(&growth, "--end 100").fails(1, &["species `A` overflows"]);
    tau(&growth, "--end 12 --precision single").fails(1, &["species `A` overflows"]);
    let sinking = decay(1e6).species("B", 0.0).reaction("make", "-> B", "(minus A 500000)");
    tau(&sinking, "").fails(1, &["reaction `make` is negative (-1)"]);
    let rule = format!(r#"<rateRule variable="k">{}</rateRule>"#, crate::support::sbml::math("1"));
    tau(&decay(1.0).parameter("k", 0.0).with("Rules", rule), "")
        .fails(1, &["`tau` cannot simulate the rate rule for `k`"]);
}
