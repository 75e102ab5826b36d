//! Events and switches in differential equations, which solvers are prone to step over.

use crate::support::{Event, Model, Output, when};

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
                .quick_ode(&format!("--end 100 --steps 1 --method {method}"))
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
        let table = clock().event(when("ten", "(eq time 10)", COUNT)).quick_ode(grid).table();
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
                .quick_ode(&format!("--end 1000 --steps 1 --method {method}"))
                .table();
            assert!((table.last("dose") - 10.0).abs() < 1e-3, "{method} {moving}: {}", table.last("dose"));
        }
    }
    let daily = Model::default().integrated("dose", 0.0, "(times 1e3 (lt (rem time 24) 0.001))");
    assert!((daily.quick_ode("--end 2400 --steps 1").table().last("dose") - 100.0).abs() < 1e-6);
}

#[test]
fn a_branch_is_not_evaluated_outside_its_piece() {
    let model = Model::default().integrated(
        "y",
        0.0,
        "(piecewise (piece (root (minus 4 time)) (leq time 4)) (otherwise 0))",
    );
    model
        .quick_ode("--end 8")
        .table()
        .assert_follows("y", 1e-4, |t| (8.0 - (4.0 - t).max(0.0).powf(1.5)) / 1.5);
}

#[test]
fn assignments_are_all_evaluated_before_any_is_applied_at_time_0_too() {
    let swap = &[("A", "B"), ("B", "A")];
    let model = Model::default()
        .integrated("A", 1.0, "0")
        .integrated("B", 2.0, "0")
        .event(when("first", "true", swap));
    let table = model.event(when("second", "(geq time 1)", swap)).quick_ode("--end 1 --steps 1").table();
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
    assert!((ball.quick_ode("--end 2.8 --steps 1").table().last("at") - 2.75).abs() < 1e-12);
}

#[test]
fn a_delayed_event_happens_between_rows_and_on_them() {
    let model = clock().event(Event {
        delay: "0.2",
        late_values: true,
        ..when("late", "(geq time 0.1)", &[("y", "0")])
    });
    model
        .quick_ode("--end 0.5 --dt 0.05")
        .table()
        .assert_follows("y", 1e-12, |t| if t < 0.3 { t } else { t - 0.3 });
}

/// Counts each trigger's firings, for many values of `k`, while `u`, `v` and `w` grow.
fn firings(triggers: &[&str], run: impl Fn(&Model, &str) -> Output) -> Vec<Vec<f64>> {
    let names: Vec<_> = (0..triggers.len()).map(|i| format!("n{i}")).collect();
    let model =
        names.iter().zip(triggers).fold(Model::default().parameter("k", 1.0), |model, (n, trigger)| {
            let sets = [(&n[..], &format!("(plus {n} 1)")[..])];
            model
                .parameter(n, 0.0)
                .event(Event { initially: true, ..when(&format!("count_{n}"), trigger, &sets) })
        });
    let options = format!("--start 15 --end 16 --steps 1 --sweep k=0.9:1.1:400 --select {}", names.join(","));
    let table = run(&model, &options).table();
    let distinct = |name: &String| {
        let mut counts: Vec<f64> = table.column(name).into_iter().skip(1).step_by(2).collect();
        counts.dedup();
        counts
    };
    names.iter().map(distinct).collect()
}

fn while_growing(model: &Model, options: &str) -> Output {
    let growing = [("u", 0.31), ("v", 0.22), ("w", 0.2)].iter();
    growing
        .fold(model.clone(), |model, (id, rate)| model.integrated(id, 1.0, &format!("(times {rate} {id})")))
        .ode(options)
}

#[test]
#[ignore = "slow"]
fn a_trigger_fires_once_at_a_crossing_however_its_sides_are_rounded() {
    let cases = [
        ("(gt (plus u v) (plus (times 3.3 k) w))", [1.0]),
        ("(lt (plus u v) (plus (times 3.4 k) w))", [0.0]),
        ("(eq u (times 7.3 k))", [1.0]),
        ("(eq (times 0.37 u) (times k v))", [1.0]),
        ("(neq u (times 3 k))", [1.0]),
        ("(eq (floor u) 2.5)", [0.0]),
    ];
    assert_eq!(firings(&cases.map(|case| case.0), while_growing), cases.map(|case| case.1));
}

#[test]
#[ignore = "slow"]
fn so_does_one_of_time_alone_in_both_kinds_of_method() {
    let cases = [
        ("(gt (times time time 0.7) (plus (times k time) 1))", [1.0]),
        ("(lt (times time time 0.6) (plus (times k time) 1))", [0.0]),
        ("(eq (sin time) (times 0.5 k))", [6.0]),
        ("(eq (rem time 3.3) 0)", [4.0]),
        ("(and (eq (floor (divide time 3)) (divide time 3)) (gt time 0))", [5.0]),
        // Each is false for one instant only.
        ("(gt (rem time 3) 0)", [6.0]),
        ("(neq time (times 3 k))", [1.0]),
    ];
    for run in [Model::ode, Model::ssa] {
        assert_eq!(firings(&cases.map(|case| case.0), run), cases.map(|case| case.1));
    }
}

#[test]
fn a_brief_pulse_comes_back_through_a_delay() {
    let pulse = |of: &str, at: u32| format!("(times 1e3 (and (gt {of} {at}) (lt {of} {at}.01)))");
    let model = (clock().rule("timed", &pulse("time", 500)).parameter("set", 0.0))
        .event(when("on", "(geq time 200)", &[("set", "1e3")]))
        .event(when("off", "(geq time 200.01)", &[("set", "0")]))
        .integrated("a", 0.0, "(delay timed 100)")
        .integrated("b", 0.0, "(delay set 70)")
        .integrated("c", 0.0, &format!("(delay {} 50)", pulse("y", 700)));
    let table = model.quick_ode("--end 1000 --steps 1").table();
    for name in ["a", "b", "c"] {
        assert!((table.last(name) - 10.0).abs() < 1e-3, "{name}: {}", table.last(name));
    }
}
