//! Jumps that reach the rates through SBML's `delay`, against closed forms.

use crate::support::{Model, Scratch, when};

/// The `order`th integral of a unit step at time 0.
fn ramp(time: f64, order: i32) -> f64 {
    time.max(0.0).powi(order) / f64::from((1..=order).product::<i32>())
}

/// One program serves all cases: `case` chooses the rate of `y`.
#[test]
#[ignore = "slow"]
fn delayed_jumps_meet_the_tolerances() {
    let window = |from: f64, to: f64| {
        format!("(piecewise (piece 2 (and (geq time {from}) (lt time {to}))) (otherwise 0))")
    };
    let pulse =
        |time: f64, from: f64, to: f64, order| 2.0 * (ramp(time - from, order) - ramp(time - to, order));
    // When the delay 1 + `fading` reaches back to the time `then`.
    let reached = |then: f64| (0..200).fold(then, |time, _| then + 1.0 + (-time / 4.0).exp());
    let cases: [(&str, &dyn Fn(f64) -> f64); 10] = [
        ("(delay u 1.5)", &|t| pulse(t, 2.5, 4.5, 1)),
        ("(delay dosed 1.5)", &|t| pulse(t, 1.5, 3.8, 1)),
        ("(delay timed 1.5)", &|t| pulse(t, 2.2, 4.4, 1)),
        ("(delay brief 3)", &|t| pulse(t, 0.9, 0.901, 1)),
        ("(delay early 3)", &|t| pulse(t, 1.3, 2.6, 1)),
        ("(delay u (plus 1 (divide time 4)))", &|t| pulse(t, 8.0 / 3.0, 16.0 / 3.0, 1)),
        ("(delay u (plus 1 fading))", &|t| pulse(t, reached(1.0), reached(3.0), 1)),
        ("(delay (delay u 1.5) 3)", &|t| pulse(t, 5.5, 7.5, 1)),
        ("(delay total 1.5)", &|t| pulse(t, 4.0, 6.0, 2)),
        ("(times 2 (lt (delay fading 1.5) 0.5))", &|t| 2.0 * ramp(t - 1.5 - 4.0 * 2f64.ln(), 1)),
    ];
    let mut model = (Model::default().parameter("u", 0.0).parameter("dosed", 0.0).parameter("case", 0.0))
        .event(when("on", "(geq time 1)", &[("u", "2")]))
        .event(when("off", "(geq time 3)", &[("u", "0")]))
        .rule("timed", &window(0.7, 2.9))
        .rule("brief", &window(-2.1, -2.099))
        .parameter("early", 0.0)
        .initially("early", &window(-1.7, -0.4))
        .integrated("fading", 1.0, "(divide fading -4)")
        .integrated("total", 0.0, "(delay u 1.5)");
    let pieces: String =
        (cases.iter().zip(0..)).map(|(case, i)| format!("(piece {} (eq case {i})) ", case.0)).collect();
    model = model.integrated("y", 1.0, &format!("(piecewise {pieces} (otherwise 0))"));
    let scratch = Scratch::with(model.xml());
    for method in ["ode", "rosenbrock"] {
        for (i, (_, truth)) in cases.iter().enumerate() {
            let changes = format!("--at 0:case={i} --at 0:dosed=2 --at 2.3:dosed=0");
            let table =
                scratch.ode(&format!("--method {method} --end 10 --steps 100 --select y {changes}")).table();
            table.assert_follows("y", 2e-6, |time| 1.0 + truth(time));
        }
    }
}

/// The solution of y' = -y(t - 1) bends at time 0, and more smoothly at each whole time after it.
#[test]
fn the_start_of_a_run_echoes_through_a_delay() {
    let model = Model::default().integrated("y", 1.0, "(minus (delay y 1))");
    let term = |time: f64, k: i32| (-1f64).powi(k) * ramp(time - f64::from(k - 1), k);
    let table = model.ode("--end 4 --steps 40").table();
    table.assert_follows("y", 1e-12, |time| 1.0 + (1..=4).map(|k| term(time, k)).sum::<f64>());
}

#[test]
fn a_solution_may_slide_along_a_delayed_threshold() {
    let model = (Model::default().integrated("level", 1.0, "0.1")).integrated(
        "y",
        0.0,
        "(piecewise (piece 1 (lt y (delay level 0.5))) (otherwise -1))",
    );
    let table = model.quick_ode("--end 1.2 --steps 12 --rtol 1e-5").table();
    table.assert_follows("y", 2e-3, |time| time.min(1.0 + 0.1 * ramp(time - 0.5, 1)));
}

#[test]
fn a_sliding_solution_is_read_through_a_delay() {
    let draining = Model::default().integrated("level", 1.0, "(minus 0.5 (gt level 0))");
    let table = draining.integrated("y", 0.0, "(delay level 1)").quick_ode("--end 6 --steps 12").table();
    table.assert_follows("y", 2e-6, |time| time - 0.5 * (ramp(time - 1.0, 2) - ramp(time - 3.0, 2)));
}
