//! Brief pulses with no jump, which a solver at rest is prone to step over. All at default tolerances.

use std::f64::consts::PI;

use crate::support::{Model, Scratch};

/// Integrates each pulse, a formula of `c`, until 1000 with `c` as time and as a clock. Holds it to its area.
#[track_caller]
fn assert_areas(pulses: &[(&str, f64)]) {
    for clock in [Model::default().rule("c", "time"), Model::default().integrated("c", 0.0, "1")] {
        for (pulse, area) in pulses {
            let found =
                clock.clone().integrated("y", 0.0, pulse).quick_ode("--end 1000 --steps 1").table().last("y");
            assert!((found / area - 1.0).abs() < 2e-4, "{pulse}: {found}, not {area}");
        }
    }
}

#[test]
fn a_smooth_pulse_is_not_stepped_over() {
    assert_areas(&[
        ("(exp (times -1e6 (power (minus c 617.3) 2)))", PI.sqrt() / 1e3),
        ("(times 1e-15 (exp (times -1e4 (minus c 617.3) (minus c 617.3))))", PI.sqrt() / 1e17),
        ("(divide 1 (plus 1 (power (times 100 (minus c 617.3)) 4)))", PI / 2f64.sqrt() / 100.0),
        ("(minus (tanh (times 1e3 (minus c 617.3))) (tanh (times 1e3 (minus c 617.4))))", 0.2),
        // 100 pulses, whose area tends to sqrt(2 pi / n) (1 - 1 / 4n) for a phase of unit speed.
        ("(power (sin (times 0.1 pi c)) 10000)", 1000.0 / PI * (2e-4 * PI).sqrt() * (1.0 - 2.5e-5)),
    ]);
}

#[test]
fn a_pulse_between_two_steep_hill_functions_is_not_stepped_over() {
    let hill = |half: f64| format!("(divide (power c 100) (plus (power {half} 100) (power c 100)))");
    let logistic = |half: f64| {
        let rising = format!("(exp (times 0.7 (minus c {half})))");
        format!("(power (divide {rising} (plus 1 {rising})) 3)")
    };
    // The area between two Hill functions of order n is the distance of their midpoints times (pi / n) / sin(pi / n).
    let area = 0.02 * (PI / 100.0) / (PI / 100.0).sin();
    assert_areas(&[
        (&format!("(minus {} {})", hill(1.7), hill(1.72)), area),
        (&format!("(minus {} {})", logistic(617.3), logistic(617.4)), 0.1),
    ]);
}

#[test]
fn every_set_of_a_sweep_finds_its_own_pulse_and_the_one_that_all_share() {
    let pulse = |centre: &str| format!("(times height (exp (times -4 (power (minus time {centre}) 2))))");
    for centre in ["centre", "617.3"] {
        let model = Model::default().parameter("centre", 0.0).parameter("height", 1.0);
        let scratch = Scratch::with(model.integrated("y", 0.0, &pulse(centre)).xml());
        let options = "--end 1000 --steps 1 --select y --sweep centre=10:990:9 --sweep height=1:100:5";
        let [one, two] = [1, 2].map(|threads| scratch.quick_ode(&format!("{options} --threads {threads}")));
        assert_eq!(one.stdout, two.stdout);
        let table = one.table();
        for (height, y) in table.column("height").into_iter().zip(table.column("y")).skip(1).step_by(2) {
            assert!((y / (height * PI.sqrt() / 2.0) - 1.0).abs() < 1e-4, "{centre}: {y} for {height}");
        }
    }
}

#[test]
fn a_pulse_whose_formula_is_undefined_nearby_is_not_stepped_over() {
    let pulse = "(exp (times -1e10 (power (minus (root (minus time 600)) 4.2) 2)))";
    assert_areas(&[(
        &format!("(piecewise (piece {pulse} (gt time 600)) (otherwise 0))"),
        8.4e-5 * PI.sqrt(),
    )]);
}

#[test]
fn a_pulse_made_of_corners_is_not_stepped_over() {
    assert_areas(&[
        ("(max 0 (minus 0.01 (abs (minus c 617.3))))", 1e-4),
        ("(minus 0.01 (min 0.01 (power (minus c 617.3) 2)))", 4e-3 / 3.0),
        (
            "(max 0 (minus (sin (times 0.2 pi c)) 0.999))",
            500.0 / PI * 2.0 * (0.999f64.acos().sin() - 0.999 * 0.999f64.acos()),
        ),
    ]);
}

#[test]
fn a_forcing_that_is_off_does_not_hold_the_steps_back() {
    let wave = "(times 100 pi (cos (times 100 pi time)))";
    for stimulus in
        [format!("(piecewise (piece {wave} (lt time 1)) (otherwise 0))"), format!("(times amplitude {wave})")]
    {
        let model = Model::default().parameter("amplitude", 0.0).integrated("y", 3.0, &stimulus);
        model.quick_ode("--end 1e6 --select y --max-work 5000").table().assert_follows("y", 1e-4, |_| 3.0);
    }
}

#[test]
fn a_switch_on_an_oscillating_state_does_not_drift() {
    let model = Model::default().integrated("x", 0.0, "(cos time)");
    let model = model.integrated("y", 0.0, "(piecewise (piece 1 (gt x 0.5)) (otherwise 0))");
    for method in ["ode", "rosenbrock"] {
        let found =
            model.quick_ode(&format!("--end {} --steps 1 --method {method}", 200.0 * PI)).table().last("y");
        // Each of the 200 switches may leave an error of --rtol in `x`.
        assert!((found / (200.0 * PI / 3.0) - 1.0).abs() < 2e-4, "{method}: {found}");
    }
}

#[test]
fn the_floor_of_a_large_value_does_not_stop_every_step() {
    let model = Model::default().integrated("n", 1.0, "n").integrated("y", 0.0, "(floor n)");
    let found = model.quick_ode("--end 25 --steps 1 --max-work 100000").table().last("y");
    assert!((found / 25f64.exp() - 1.0).abs() < 1e-4, "{found}");
}

#[test]
fn corners_whose_sides_coincide_are_borne() {
    let model =
        (Model::default().integrated("a", 1.0, "(times -0.3 a)").integrated("b", 1.0, "(times -0.1 3 b)"))
            .integrated("y", 0.0, "(plus (min a b) (abs (minus a b)) (minus (min time (max time 5)) time))");
    let table = model.quick_ode("--end 30 --max-work 10000").table();
    table.assert_follows("y", 2e-5, |t| (1.0 - (-0.3 * t).exp()) / 0.3);
}

#[test]
fn a_piece_that_is_undefined_beyond_its_threshold_is_left_there() {
    let model = Model::default().integrated("x", 1.0, "-1");
    let model = model.integrated("y", 0.0, "(piecewise (piece (times -4 x (ln x)) (gt x 0)) (otherwise 0))");
    let found = model.quick_ode("--end 3").table().last("y");
    assert!((found - 1.0).abs() < 1e-4, "{found}");
}

#[test]
fn max_step_shows_a_pulse_that_the_solution_times() {
    let model = Model::default().integrated("x", 0.0, "(plus 1 (times 0 x))");
    let model = model.integrated("y", 0.0, "(exp (times -100 (power (minus x 617.3) 2)))");
    let found = model.quick_ode("--end 1000 --steps 1 --max-step 0.1").table().last("y");
    assert!((found / (PI.sqrt() / 10.0) - 1.0).abs() < 1e-4, "{found}");
}

/// The rates are too long for the solver to bound them whole.
#[test]
fn an_oscillation_that_is_switched_off_costs_a_large_model_no_steps() {
    let drive = "(piecewise (piece (sin (times 100 time)) (and (gt time 1) (lt time 2))) (otherwise 0))";
    let long = format!("(plus {})", "(times 0.001 driven) ".repeat(250));
    let model = Model::default().rule("drive", drive).integrated("driven", 0.0, "drive").rule("long", &long);
    let model = model.integrated("a", 0.0, "(times drive long)").integrated("b", 0.0, "(plus drive long)");
    let output =
        Scratch::with(model.xml()).run("run model.xml --end 10000 --steps 1 --max-work 5000 --device cpu");
    let (table, area) = (output.table(), (100f64.cos() - 200f64.cos()) / 100.0);
    assert!((table.last("driven") - area).abs() < 1e-6, "{}", table.last("driven"));
    assert!((table.last("a") - area * area / 8.0).abs() < 1e-8, "{}", table.last("a"));
}
