//! Solutions that slide along a threshold, because the rates on both sides point at it. Each run may
//! take only a few thousand steps, so none passes by crawling.

use crate::support::{Model, Table, when};

fn solve(model: &Model, options: &str) -> Table {
    model.quick_ode(&format!("{options} --max-work 5000")).table()
}

fn when_else(condition: &str, then: &str, otherwise: &str) -> String {
    format!("(piecewise (piece {then} {condition}) (otherwise {otherwise}))")
}

#[test]
#[ignore = "slow"]
fn a_solution_slides_however_its_switch_is_written() {
    let both = format!("(plus {} {})", when_else("(lt y 1)", "1", "0"), when_else("(geq y 1)", "-3", "0"));
    let rates = [
        when_else("(lt y 1)", "1", "-1"),
        when_else("(not (or (geq y 1) (lt time 0)))", "1", "-2"),
        when_else("(lt y 1)", "1", &when_else("(gt y 1)", "-1", "0")),
        when_else("(eq flag 1)", "1", "-1"),
        when_else("(lt (power y 3) 1)", "1", "-1"),
        "(minus 1 (times 2.5 (floor y)))".to_owned(),
        when_else("(xor (geq y 1) (gt time 100))", "-1", "1"),
        "(divide (minus 1 y) (abs (minus 1 y)))".to_owned(),
        "(piecewise (piece 1 (lt y 1)) (piece -1 (geq y 1)))".to_owned(),
        format!("(minus 2 (divide 1 {}))", when_else("(lt y 1)", "1", "0.001")),
        both,
    ];
    for rate in rates {
        let model =
            Model::default().rule("flag", &when_else("(lt y 1)", "1", "0")).integrated("y", 0.0, &rate);
        solve(&model, "--end 50").assert_follows("y", 1e-6, |t| t.min(1.0));
    }
}

#[test]
fn every_rate_is_the_mean_of_its_two_sides_while_a_solution_slides() {
    // `y` rises at 1 below its threshold and falls at 3 above, so it is above for a quarter of the time.
    let model = Model::default().rule("above", &when_else("(gt y 1)", "1", "0")).integrated(
        "y",
        1.0,
        "(minus 1 (times 4 above))",
    );
    let means = [
        ("(times above above)".to_owned(), 0.25),
        ("(divide 1 (plus 1 (times 9 above)))".to_owned(), 0.775),
        ("(min (times 8 above) 1)".to_owned(), 0.25),
        (when_else("(gt above 0.5)", "1", "0"), 0.25),
        (when_else("(geq y 1)", "1", "0"), 0.25),
        (when_else("(gt 1 y)", "1", "0"), 0.75),
        ("(piecewise (piece 0 (lt y 1)) (piece 1 (and (geq y 1) (lt y 3))) (otherwise 10))".to_owned(), 0.25),
    ];
    let model = means
        .iter()
        .enumerate()
        .fold(model, |model, (i, mean)| model.integrated(&format!("z{i}"), 0.0, &mean.0));
    let table = solve(&model, "--end 10");
    for (i, (_, mean)) in means.iter().enumerate() {
        table.assert_follows(&format!("z{i}"), 1e-5, |t| mean * t);
    }
}

/// What remains of a dose of 10 that is absorbed at the rate 1 and eliminated at `rate` while any is there.
fn remaining(rate: f64, time: f64) -> f64 {
    (10.0 * (1.0 - (-time).exp()) - rate * time).max(0.0)
}

#[test]
fn zero_order_elimination_is_solved_at_any_scale_and_twice_at_once() {
    let mut model = Model::default().parameter("s", 1.0);
    for (drug, rate) in [("1", 2), ("2", 30)] {
        model = (model.species(&format!("G{drug}"), 0.0).initially(&format!("G{drug}"), "(times 10 s)"))
            .species(&format!("A{drug}"), 0.0)
            .species(&format!("B{drug}"), 0.0)
            .reaction(&format!("absorb{drug}"), &format!("G{drug} -> A{drug}"), &format!("G{drug}"))
            .reaction(
                &format!("clear{drug}"),
                &format!("A{drug} -> B{drug}"),
                &when_else(&format!("(gt A{drug} 0)"), &format!("(times {rate} s)"), "0"),
            );
    }
    let table = solve(&model, "--end 12 --steps 24 --select A1,B1,A2,B2,clear2 --sweep s=1e-18:1e9:10:log");
    for row in table.rows {
        let [scale, time, a1, b1, a2, b2, flux] = row[..] else { panic!() };
        let absorbed = 10.0 * (1.0 - (-time).exp());
        let truth = [remaining(2.0, time), absorbed - remaining(2.0, time), 0.0, absorbed];
        assert!(
            [a1, b1, a2, b2].iter().zip(truth).all(|(found, exact)| (found / scale - exact).abs() < 1e-4),
            "{row:?}"
        );
        assert!(time == 0.0 || (flux / scale - 10.0 * (-time).exp()).abs() < 1e-3, "{row:?}");
    }
}

#[test]
fn a_solution_leaves_a_threshold_when_the_rates_let_it() {
    // The inflow t / 4 outgrows the elimination at time 8. A dose at time 2 is gone by 2 + 6 - sqrt(28).
    let rate = format!("(minus (divide time 4) {})", when_else("(gt y 0)", "2", "0"));
    let model =
        Model::default().integrated("y", 0.0, &rate).event(when("dose", "(geq time 2)", &[("y", "1")]));
    solve(&model, "--end 12 --steps 240").assert_follows("y", 1e-5, |t| match t {
        ..2.0 => 0.0,
        ..8.0 => (1.0 + (t * t - 4.0) / 8.0 - 2.0 * (t - 2.0)).max(0.0),
        _ => (t - 8.0).powi(2) / 8.0,
    });
}

#[test]
#[ignore = "slow"]
fn a_solution_slides_along_a_threshold_that_moves() {
    for target in
        [Model::default().rule("goal", "(sin time)"), Model::default().integrated("goal", 0.0, "(cos time)")]
    {
        let model = target.integrated("y", 0.0, &when_else("(lt y goal)", "2", "-2"));
        solve(&model, "--end 20 --select y").assert_follows("y", 2e-5, f64::sin);
    }
}

#[test]
fn a_thermostat_holds_its_temperature_at_the_right_cost() {
    let heating = when_else("(lt T 20)", "(minus 30 T)", "0");
    let model = Model::default().integrated("T", 20.0, &format!("(minus {heating} (times 0.1 T))"));
    let table = solve(&model.integrated("energy", 0.0, &heating), "--end 1e5");
    table.assert_follows("T", 1e-5, |_| 20.0);
    table.assert_follows("energy", 0.1, |t| 2.0 * t);
}

#[test]
fn a_stop_on_a_threshold_is_not_taken_for_sliding() {
    let above = |x: &str| when_else(&format!("(gt {x} 1)"), "1", "0");
    // An event on the threshold lets `a` creep on.
    let model =
        Model::default().parameter("k", 1.0).integrated("a", 0.0, "k").integrated("A", 0.0, &above("a"));
    let model = model.event(when("brake", "(geq a 1)", &[("k", "1e-9")]));
    // `b` rests on its threshold, and then leaves it with the cube of the time.
    let model = model.parameter("j", 0.0).integrated("v", 0.0, "j").integrated("w", 0.0, "v");
    let model = model.integrated("b", 1.0, "w").integrated("B", 0.0, &above("b"));
    let model = model.event(when("push", "(geq time 1)", &[("j", "1")]));
    // `c` does slide, with a mean floor of 0.4, until an event puts it exactly on the threshold and holds it there.
    let model = model.parameter("on", 1.0).integrated("c", 0.0, "(times on (minus 1 (times 2.5 (floor c))))");
    let model = model.integrated("C", 0.0, "(floor c)").event(when(
        "hold",
        "(geq time 2)",
        &[("c", "1"), ("on", "0")],
    ));
    let table = solve(&model, "--end 4 --steps 8");
    // The error is the time in which `a` or `b` moves by a rounding error.
    table.assert_follows("A", 1e-5, |t| (t - 1.0).max(0.0));
    table.assert_follows("B", 2e-4, |t| (t - 1.0).max(0.0));
    table.assert_follows("C", 1e-6, |t| 0.4 * (t.clamp(1.0, 2.0) - 1.0) + (t - 2.0).max(0.0));
}
