//! Events and switches in differential equations, which solvers are prone to step over.

use crate::support::{Event, Model, when};

const COUNT: &[(&str, &str)] = &[("n", "(plus n 1)"), ("at", "time")];
const METHODS: [&str; 3] = ["rk45", "rosenbrock", "euler"];

/// `y` is the time, so that steps grow as long as they may.
fn clock() -> Model {
    Model::default().parameter("n", 0.0).parameter("at", -1.0).integrated("y", 0.0, "1")
}

#[test]
fn a_trigger_that_is_true_for_less_than_one_step_fires() {
    for method in METHODS {
        for trigger in ["(and (gt y 70) (lt y 70.00001))", "(lt (power (minus y 70.000005) 2) 2.5e-11)"] {
            let table = clock()
                .event(when("brief", trigger, COUNT))
                .ode(&format!("--end 100 --steps 1 --method {method}"))
                .table();
            assert_eq!(table.last("n"), 1.0, "{method} {trigger}");
            assert!((table.last("at") - 70.0).abs() < 1e-9, "{method} {trigger}");
        }
    }
}

#[test]
fn time_equal_to_ten_fires_on_any_grid() {
    for grid in
        ["--end 30 --steps 3", "--end 17 --steps 7", "--start 11 --end 1e6 --steps 1", "--end 10 --steps 3"]
    {
        let table = clock().event(when("ten", "(eq time 10)", COUNT)).ode(grid).table();
        table.assert_follows("n", 0.0, |t| f64::from(t >= 10.0));
        assert_eq!(table.last("at"), 10.0);
    }
}

#[test]
fn a_piecewise_pulse_is_not_stepped_over() {
    for method in ["rk45", "rosenbrock"] {
        for moving in ["time", "y"] {
            let pulse = format!(
                "(piecewise (piece 1e4 (and (geq {moving} 500) (lt {moving} 500.001))) (otherwise 0))"
            );
            let table = clock()
                .integrated("dose", 0.0, &pulse)
                .ode(&format!("--end 1000 --steps 1 --method {method}"))
                .table();
            assert!((table.last("dose") - 10.0).abs() < 1e-3, "{method} {moving}: {}", table.last("dose"));
        }
    }
    let daily = Model::default().integrated("dose", 0.0, "(times 1e3 (lt (rem time 24) 0.001))");
    assert!((daily.ode("--end 2400 --steps 1").table().last("dose") - 100.0).abs() < 1e-6);
}

#[test]
fn a_branch_is_not_evaluated_outside_its_piece() {
    let model = Model::default().integrated(
        "y",
        0.0,
        "(piecewise (piece (root (minus 4 time)) (leq time 4)) (otherwise 0))",
    );
    model.ode("--end 8").table().assert_follows("y", 1e-4, |t| (8.0 - (4.0 - t).max(0.0).powf(1.5)) / 1.5);
}

#[test]
fn assignments_are_all_evaluated_before_any_is_applied_at_time_0_too() {
    let swap = &[("A", "B"), ("B", "A")];
    let model = Model::default()
        .integrated("A", 1.0, "0")
        .integrated("B", 2.0, "0")
        .event(when("first", "true", swap));
    let table = model.event(when("second", "(geq time 1)", swap)).ode("--end 1 --steps 1").table();
    assert_eq!(table.rows, [[0.0, 2.0, 1.0], [1.0, 1.0, 2.0]]);
}

#[test]
fn a_bouncing_ball_lands_when_it_should() {
    let ball = Model::default()
        .parameter("at", 0.0)
        .integrated("height", 1.0, "speed")
        .integrated("speed", 0.0, "-2");
    let ball =
        ball.event(when("bounce", "(lt height 0)", &[("speed", "(times -0.5 speed)"), ("at", "time")]));
    // It lands at 1, 2, 2.5, 2.75 and so on.
    assert!((ball.ode("--end 2.8 --steps 1").table().last("at") - 2.75).abs() < 1e-12);
}

#[test]
fn a_delayed_event_happens_between_rows_and_on_them() {
    let model = clock().event(Event {
        delay: "0.2",
        late_values: true,
        ..when("late", "(geq time 0.1)", &[("y", "0")])
    });
    model.ode("--end 0.5 --dt 0.05").table().assert_follows(
        "y",
        1e-12,
        |t| if t < 0.3 { t } else { t - 0.3 },
    );
}

#[test]
fn a_solution_can_slide_along_a_switch() {
    let model = Model::default().integrated("y", 0.0, "(piecewise (piece 1 (lt y 1)) (otherwise -1))");
    model.ode("--end 1.02").table().assert_follows("y", 1e-3, |t| t.min(1.0));
}

#[test]
fn a_switch_that_flips_without_end_is_an_error() {
    let model = Model::default().integrated("y", 1.0, "(piecewise (piece -1 (gt y 0)) (otherwise 1))");
    model.ode("--end 1e3").fails(1, &["run 1 failed at time", "`y`"]);
}
