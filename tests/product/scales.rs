//! Values and times of very different sizes in one model, at default tolerances.

use crate::support::{Model, Table, when};

/// Holds `name` to 1e-4 of its own largest value.
#[track_caller]
fn assert_controlled(table: &Table, name: &str, truth: impl Fn(f64) -> f64) {
    let largest = table.column("time").into_iter().map(&truth).fold(0.0, f64::max);
    table.assert_follows(name, 1e-4 * largest, truth);
}

/// Has a large species that never limits the steps.
fn beside_large() -> Model {
    Model::default().species("water", 1e9).reaction("fill", "-> water", "1")
}

#[test]
fn a_tiny_value_is_controlled_however_it_arises() {
    let decay = |t: f64| (-3.0 * t).exp();
    let given = beside_large().integrated("y", 1e-25, "(times -3 y)");
    assert_controlled(&given.quick_ode("--end 9 --select y").table(), "y", |t| 1e-25 * decay(t));

    let fed = beside_large().integrated("y", 0.0, "(minus 3e-21 (times 3 y))");
    assert_controlled(&fed.quick_ode("--end 9 --select y").table(), "y", |t| 1e-21 * (1.0 - decay(t)));

    let dosed = beside_large().integrated("y", 0.0, "(times -3 y)").event(when(
        "dose",
        "(geq time 5)",
        &[("y", "1e-18")],
    ));
    let table = dosed.quick_ode("--end 10 --select y").table();
    assert_controlled(&table, "y", |t| if t < 5.0 { 0.0 } else { 1e-18 * decay(t - 5.0) });

    // A ramp feeds it, so it starts with no slope.
    let ramped =
        beside_large().integrated("x", 0.0, "1").integrated("y", 0.0, "(minus (times 9e-20 x) (times 3 y))");
    let table = ramped.quick_ode("--end 9 --select y").table();
    assert_controlled(&table, "y", |t| 1e-20 * (3.0 * t - 1.0 + decay(t)));
}

#[test]
fn the_far_end_of_a_tiny_cascade_is_controlled() {
    // Each stage passes on a hundredth of what it loses, so stage n is 0.01^n t^n exp(-t) / n!.
    let mut model = beside_large().integrated("y0", 1.0, "(minus y0)");
    for n in 1..=8 {
        model = model.integrated(&format!("y{n}"), 0.0, &format!("(minus (times 0.01 y{}) y{n})", n - 1));
    }
    for method in ["ode", "rosenbrock"] {
        let table = model.quick_ode(&format!("--end 40 --select y8 --method {method}")).table();
        assert_controlled(&table, "y8", |t| (0.01 * t).powi(8) * (-t).exp() / 40320.0);
    }
}

#[test]
fn what_starts_at_zero_in_a_tiny_compartment_is_controlled() {
    let model = beside_large().size(1e-18).species_with("A", r#"initialConcentration="0""#);
    let model = model.reaction("make", "-> A", "(times cell 4e-12)").reaction(
        "pair",
        "2 A ->",
        "(times cell 5e11 A A)",
    );
    assert_controlled(&model.quick_ode("--end 5 --select [A]").table(), "[A]", |t| 2e-12 * (2.0 * t).tanh());
}

#[test]
fn growth_from_a_tiny_seed_arrives_on_time() {
    let model = beside_large().integrated("y", 1e-20, "(times y (minus 1 y))");
    let table = model.quick_ode("--end 60 --select y").table();
    assert_controlled(&table, "y", |t| 1.0 / (1.0 + 1e20 * (-t).exp()));
}

#[test]
fn a_tiny_unknown_of_an_algebraic_rule_is_solved() {
    let model = beside_large()
        .integrated("y", 1e-30, "(minus y)")
        .parameter("z", 1.0)
        .algebraic("(minus (times z z) y)");
    assert_controlled(&model.quick_ode("--end 5 --select z").table(), "z", |t| 1e-15 * (-t / 2.0).exp());
}

#[test]
fn an_unknown_that_is_only_rounding_error_does_not_hold_the_steps_back() {
    let model = Model::default().integrated("x", 1.0, "(cos time)");
    let cancelling = model.clone().integrated("y", 0.0, "(minus (times 0.1 3 x) (times 0.3 x))");
    let quantised =
        model.integrated("u", 0.0, "(times 1e-15 x)").integrated("y", 0.0, "(minus 1 (exp (minus u)))");
    for model in [cancelling, quantised] {
        let table = model.quick_ode("--end 100 --select x,y --max-work 30000").table();
        table.assert_follows("x", 1e-4, |t| 1.0 + t.sin());
        table.assert_follows("y", 1e-11, |_| 0.0);
    }
}

#[test]
fn a_tolerance_below_the_rounding_of_a_forcing_gives_way() {
    // The light rises from a minimum, where its two terms cancel, and feeds a short-lived radical.
    let light = "(plus 1e3 (times 1e3 (sin (plus (times 1.5 pi) (times 0.5 time)))))";
    let model = Model::default().integrated("radical", 0.0, &format!("(minus {light} (times 1e6 radical))"));
    let table = model.quick_ode("--end 30 --rtol 1e-10 --atol 1e-24 --max-work 100000").table();
    table.assert_follows("radical", 1e-11, |t| 1e-3 * (1.0 - (0.5 * (t - 1e-6)).cos()));
}

#[test]
fn a_reaction_faster_than_the_rounding_of_the_time_is_solved() {
    // A splits one to three between B and C, and an event fires when it is half gone.
    let model = (Model::default().species("A", 0.0).species("B", 0.0).species("C", 0.0).parameter("k", 1.0))
        .reaction("to_b", "A -> B", "(times k A)")
        .reaction("to_c", "A -> C", "(times 3 k A A)")
        .parameter("seen", 0.0)
        .event(when("dose", "(geq time 1e6)", &[("A", "1")]))
        .event(when("half", "(gt B 0.25)", &[("seen", "B")]));
    let table =
        model.quick_ode("--start 2e6 --end 3e6 --steps 1 --select B,seen --sweep k=1:1e24:25:log").table();
    table.assert_follows("B", 1e-5, |_| 4f64.ln() / 3.0);
    table.assert_follows("seen", 1e-5, |_| 0.25);
}

#[test]
fn the_work_limit_counts_steps() {
    let model = Model::default().integrated("x", 1.0, "y").integrated("y", 0.0, "(minus x)");
    model.quick_ode("--end 1000 --max-work 100").fails(1, &["more steps than the 100", "--max-work"]);
    model.quick_ode("--end 10 --max-work 100").table().assert_follows("x", 1e-5, f64::cos);
    model.quick_ode("--end 10 --max-work 100 --max-step 0.09").fails(1, &["--max-work"]);
}
