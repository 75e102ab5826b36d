//! Steps must not cross where the solution cannot: zero, a pole, or to another root of an algebraic rule.
//! All at default tolerances.

use crate::support::{Model, Table, when};

const ADAPTIVE: [&str; 3] = ["ode", "rk45", "rosenbrock"];

/// Holds `column` in every row of a sweep of `K` to `truth(K, time)`, which gives a value and its tolerance.
#[track_caller]
fn assert_sweep(table: &Table, column: &str, truth: impl Fn(f64, f64) -> (f64, f64)) {
    for ((k, time), found) in
        table.column("K").into_iter().zip(table.column("time")).zip(table.column(column))
    {
        let (value, tolerance) = truth(k, time);
        assert!((found - value).abs() <= tolerance, "K = {k}, time {time}: {column} is {found}, not {value}");
    }
}

/// The S of S' = -100 S / (K + S) from 1000, which meets S + K ln(S / 1000) = 1000 - 100 t.
fn substrate(k: f64, time: f64) -> f64 {
    bisect(0.0, 1000.0, |s| s + k * (s / 1000.0).ln() - 1000.0 + 100.0 * time)
}

fn bisect(mut lo: f64, mut hi: f64, rising: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..200 {
        let middle = (lo + hi) / 2.0;
        *(if rising(middle) > 0.0 { &mut hi } else { &mut lo }) = middle;
    }
    lo
}

#[test]
fn a_saturated_enzyme_stops_at_zero_whatever_its_km() {
    let model = Model::default().species("S", 1000.0).species("P", 0.0).parameter("K", 1.0);
    let model = model.reaction("turnover", "S -> P", "(divide (times 100 S) (plus K S))");
    let table = model.ode("--end 21 --steps 7 --sweep K=1e-15:100:241:log").table();
    assert_sweep(&table, "S", |k, time| (substrate(k, time), 2e-3));
    assert_sweep(&table, "P", |k, time| (1000.0 - substrate(k, time), 2e-3));
    assert!(table.column("S").iter().all(|&s| s >= 0.0));
}

#[test]
fn a_saturated_enzyme_that_is_fed_rests_just_above_zero() {
    for saturation in ["(divide S (plus K S))", "(divide (times S S) (plus (times K K) (times S S)))"] {
        let model = Model::default().species("S", 1000.0).species("P", 0.0).parameter("K", 1.0);
        let model = model.reaction("turnover", "S -> P", &format!("(times 130 {saturation})"));
        let output = model
            .reaction("feed", "-> S", "30")
            .quick_ode("--end 21 --steps 7 --sweep K=1e-30:1e-5:101:log --max-work 20000");
        assert_sweep(&output.table(), "P", |_, time| ((130.0 * time).min(1000.0 + 30.0 * time), 2e-3));
    }
}

#[test]
fn an_enzyme_whose_law_has_no_pole_stops_at_zero() {
    for law in ["(divide (power S 2) (plus (power K 2) (power S 2)))", "(divide S (plus K (abs S)))"] {
        let model =
            Model::default().parameter("K", 1.0).integrated("S", 1000.0, &format!("(times -100 {law})"));
        let table = model.quick_ode("--end 21 --steps 7 --sweep K=1e-9:1e-4:41:log").table();
        assert_sweep(&table, "S", |_, time| ((1000.0 - 100.0 * time).max(0.0), 2e-3));
    }
}

#[test]
fn a_pole_beyond_a_conserved_total_is_not_crossed() {
    let saturating = "(divide (minus 1000 P) (plus K (minus 1000 P)))";
    let squared =
        format!("(times {saturating} (divide (plus K (minus 1000 P)) 1) (power (plus K (minus 1000 P)) -1))");
    for (method, law) in [("ode", saturating), ("rosenbrock", saturating), ("ode", &squared)] {
        let model = Model::default().parameter("K", 1.0).integrated("P", 0.0, &format!("(times 100 {law})"));
        let table = model
            .quick_ode(&format!("--end 21 --steps 7 --sweep K=1e-6:10:61:log --method {method}"))
            .table();
        assert_sweep(&table, "P", |k, time| (1000.0 - substrate(k, time), 1e-2));
    }
}

#[test]
fn a_hill_law_stops_at_a_conserved_total() {
    for n in [2, 4] {
        let law = format!("(divide (power S {n}) (plus (power K {n}) (power S {n})))");
        let model = Model::default().parameter("K", 1.0).rule("S", "(minus 1 P)").integrated("P", 0.0, &law);
        let table = model.quick_ode("--end 9 --steps 3 --select P --sweep K=1e-7:0.1:61:log").table();
        let elapsed = |k: f64, p: f64| p + k.powi(n) * ((1.0 - p).powi(1 - n) - 1.0) / f64::from(n - 1);
        assert_sweep(&table, "P", |k, time| (bisect(0.0, 1.0, |p| elapsed(k, p) - time), 1e-4));
    }
}

#[test]
fn a_refilled_substrate_stops_at_zero_again_late_in_a_run() {
    let model = Model::default().parameter("K", 1.0).species("S", 0.0).species("P", 0.0);
    let model = model.reaction("turnover", "S -> P", "(divide (times 100 S) (plus K S))");
    let model = model.event(when("dose", "(geq time 1e9)", &[("S", "1000")]));
    let table = model.quick_ode("--start 1.5e9 --end 2e9 --steps 1 --sweep K=1e-12:1:25:log").table();
    assert_sweep(&table, "P", |_, _| (1000.0, 1e-3));
}

#[test]
fn what_really_goes_negative_still_does() {
    let model = (Model::default().integrated("a", 1.0, "-1").integrated("b", 0.0, "(times a 1)"))
        .integrated("c", 0.0, "(minus 0 d)")
        .integrated("d", 0.0, "1")
        .integrated("e", 0.0, "c")
        .integrated("dip", 24.99, "(times 2 (minus time 5))")
        .integrated("drained", 1.0, "(minus -1 (divide drained (plus 0.5 drained)))");
    for method in ADAPTIVE {
        let table = model.quick_ode(&format!("--end 10 --method {method}")).table();
        table.assert_follows("b", 1e-5, |t| t - t * t / 2.0);
        table.assert_follows("e", 1e-4, |t| -t.powi(3) / 6.0);
        table.assert_follows("dip", 1e-6, |t| (t - 5.0).powi(2) - 0.01);
        assert!((table.last("drained") + 0.25).abs() < 1e-6);
    }
}

#[test]
fn a_voltage_passes_zero_where_its_rate_is_zero_over_zero() {
    // The two quotients differ by v, as Goldman's currents do.
    let rate = "(plus (divide v (minus 1 (exp (minus v)))) (divide v (minus 1 (exp v))) (minus v) -1)";
    Model::default()
        .integrated("v", 1.3, rate)
        .quick_ode("--end 3")
        .table()
        .assert_follows("v", 1e-6, |t| 1.3 - t);
}

#[test]
fn a_denominator_may_pass_zero_where_there_is_no_pole() {
    // The first is a removable singularity, as in Hodgkin and Huxley's gates. Its odd part is u / 2.
    let model = (Model::default().integrated("v", -43.0, "0.7").rule("u", "(plus v 40)"))
        .integrated(
            "gate",
            0.0,
            "(minus (divide u (minus 1 (exp (minus u)))) (divide (minus u) (minus 1 (exp u))))",
        )
        .integrated("guarded", 0.0, "(piecewise (piece (divide 1 u) (gt u 1)) (otherwise 0))")
        .integrated("angle", 0.0, "(arctan (divide 1 u))");
    let table = model.quick_ode("--end 10 --steps 1 --max-work 2000").table();
    let angle = |u: f64| u * (1.0 / u).atan() + (1.0 + u * u).ln() / 2.0;
    for (name, integral) in [("gate", 3.5), ("guarded", 4f64.ln()), ("angle", angle(4.0) - angle(-3.0))] {
        assert!((table.last(name) - integral / 0.7).abs() < 1e-3, "{name}: {}", table.last(name));
    }
}

/// Free ligand F in a total T, beside 5 of a binder with the dissociation constant K, in two forms.
const BINDING: [&str; 2] = [
    "(minus (plus F (divide (times 5 F) (plus K F))) T)",
    "(minus (plus (times F F) (times F (minus (plus K 5) T))) (times K T))",
];

fn free_ligand(k: f64, total: f64) -> (f64, f64) {
    let free = bisect(0.0, total, |f| f + 5.0 * f / (k + f) - total);
    (free, 1e-4 * free + 1e-11)
}

#[test]
fn an_algebraic_rule_keeps_to_its_root() {
    for rule in BINDING {
        let model =
            Model::default().parameter("F", 5.0).integrated("K", 1.0, "0").integrated("T", 10.0, "-1");
        let table =
            model.algebraic(rule).quick_ode("--end 9 --steps 3 --select F --sweep K=1e-9:1:37:log").table();
        assert_sweep(&table, "F", |k, time| free_ligand(k, 10.0 - time));
    }
}

#[test]
fn an_algebraic_rule_keeps_to_its_root_through_an_event_or_a_switch() {
    let total = |time: f64| if (1.0..2.0).contains(&time) { 0.1 } else { 10.0 };
    let model = Model::default().parameter("F", 5.0).integrated("K", 1.0, "0");
    let events = (model.clone().parameter("T", 10.0).event(when("down", "(geq time 1)", &[("T", "0.1")])))
        .event(when("up", "(geq time 2)", &[("T", "10")]));
    let switched = model.rule("T", "(piecewise (piece 0.1 (and (geq time 1) (lt time 2))) (otherwise 10))");
    for (model, rule) in [&events, &switched].into_iter().flat_map(|model| BINDING.map(|rule| (model, rule)))
    {
        let output =
            model.clone().algebraic(rule).quick_ode("--end 3 --steps 6 --select F --sweep K=1e-9:1:19:log");
        assert_sweep(&output.table(), "F", |k, time| free_ligand(k, total(time)));
    }
}

#[test]
fn fractional_powers_of_what_decays_to_zero_or_saturates_are_defined() {
    let model =
        (Model::default().integrated("C", 1.0, "(times -5 C)").integrated("X", 0.0, "(times 5 (minus 1 X))"))
            .rule("rest", "(minus 1 X)")
            .rule("hill", "(divide (power C 1.5) (plus 0.1 (power C 1.5)))")
            .rule("root", "(root rest)")
            .integrated("sum", 0.0, "(plus (power C 1.5) (power rest 2.5))")
            .parameter("late", 1.0)
            .event(when("read", "(geq time 77)", &[("late", "(power (minus rest C) 1.5)")]));
    for method in ADAPTIVE {
        let table =
            model.quick_ode(&format!("--end 100 --select hill,root,sum,late --method {method}")).table();
        table.assert_follows("hill", 1e-5, |t| 1.0 / (1.0 + 0.1 * (7.5 * t).exp()));
        table.assert_follows("root", 3e-3, |t| (-2.5 * t).exp());
        table.assert_follows("sum", 1e-5, |t| {
            (1.0 - (-7.5 * t).exp()) / 7.5 + (1.0 - (-12.5 * t).exp()) / 12.5
        });
        table.assert_follows("late", 1e-8, |t| f64::from(t < 77.0));
    }
}

#[test]
fn a_fractional_power_of_what_has_yet_to_arrive_is_defined() {
    // After the ligand arrives at time 1, the end of the chain is s^3 / 6, with s the time since.
    let model = (Model::default().parameter("L", 0.0).event(when("arrive", "(geq time 1)", &[("L", "1")])))
        .integrated("a", 0.0, "L")
        .integrated("b", 0.0, "a")
        .integrated("c", 0.0, "b")
        .integrated("y", 0.0, "(power (times 6 c) 0.7)");
    for method in ADAPTIVE {
        let table = model.quick_ode(&format!("--end 3 --method {method}")).table();
        table.assert_follows("y", 3e-5, |t| (t - 1.0).max(0.0).powf(3.1) / 3.1);
    }
}

#[test]
fn the_root_of_what_really_is_negative_is_not() {
    let model = Model::default().integrated("y", 1.0, "-1").rule("root", "(root y)");
    let roots = model.quick_ode("--end 2 --steps 2 --select root").table().column("root");
    assert!(roots[0] == 1.0 && roots[1] < 1e-7 && roots[2].is_nan(), "{roots:?}");
}
