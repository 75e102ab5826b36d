//! Piecewise formulas of many pieces, against the same pieces tried one by one.

use crate::support::cost::Cost;
use crate::support::{Model, Scratch, when};

fn piecewise(pieces: impl Iterator<Item = (String, String)>, otherwise: &str) -> String {
    let pieces: String = pieces.map(|(value, condition)| format!("(piece {value} {condition})")).collect();
    let otherwise = if otherwise.is_empty() { String::new() } else { format!("(otherwise {otherwise})") };
    format!("(piecewise {pieces}{otherwise})")
}

/// A number from 0 to 6 that follows no short cycle.
fn level(i: usize) -> f64 {
    (i * i % 1009 % 7) as f64
}

/// `level(i)` while `i <= key < i + 1`, up to `count`.
fn steps(key: &str, count: usize) -> String {
    piecewise((0..count).map(|i| (level(i).to_string(), format!("(lt {key} {})", i + 1))), "0")
}

/// The integral of those steps from 0 to `t`.
fn area(t: f64) -> f64 {
    (0..t as usize).map(level).sum::<f64>() + level(t as usize) * t.fract()
}

#[test]
#[ignore = "slow"]
fn twenty_thousand_steps_are_integrated_exactly_by_a_short_program() {
    let model = Model::default().rule("t", "time").integrated("y", 0.0, &steps("t", 20_000));
    let scratch = Scratch::with(model.xml());
    for method in ["ode", "rosenbrock"] {
        let output = scratch.quick_ode(&format!("--end 19999.5 --steps 3 --method {method}"));
        assert!(output.ok().stdout.starts_with("time,t,y\n"));
        output.table().assert_follows("y", 1e-7, area);
    }
    scratch.run("generate model.xml -o out").ok();
    assert!(scratch.read("out/model.cu").lines().filter(|line| !line.ends_with(',')).count() < 200);
}

#[test]
fn a_sum_of_many_overlapping_infusions_is_integrated_exactly_by_a_short_program() {
    const RATE: f64 = 0.5;
    let window = |i: usize| ((i * 37 % 900) as f64 + 0.25, (i * 37 % 900 + i % 3) as f64 + 0.5);
    let mut model = Model::default().parameter("rate", 1.0);
    let mut terms = vec!["(times 0.001 time)".to_owned()];
    for i in 0..900 {
        let ((from, until), level) = (window(i), level(i));
        let [after_start, after_end] = [from, until].map(|at| format!("(gt time {at})"));
        let within = format!("(and {after_start} (leq time {until}))");
        terms.push(match i % 5 {
            0 => format!("(piecewise (piece {level} {within}) (otherwise 0))"),
            1 => format!("(times 2 rate {level} (piecewise (piece 1 {within}) (otherwise 0)))"),
            2 => format!("(minus (times {level} {after_start}) (times {level} {after_end}))"),
            3 => format!("(piecewise (piece 0 {after_end}) (piece {level} {after_start}) (otherwise 0))"),
            _ => {
                model = model.rule(&format!("dose{i}"), &format!("(times {level} {within})"));
                format!("dose{i}")
            }
        });
    }
    let scratch = Scratch::with(model.integrated("y", 0.0, &format!("(plus {})", terms.join(" "))).xml());
    let table =
        scratch.quick_ode(&format!("--end 910 --steps 130 --select y --sweep rate={RATE}:{RATE}:1")).table();
    table.assert_follows("y", 1e-7, |t| {
        let given = |i| level(i) * (t.clamp(window(i).0, window(i).1) - window(i).0);
        0.0005 * t * t + (0..900).map(given).sum::<f64>()
    });
    scratch.run("generate model.xml --vary rate -o out").ok();
    let code = scratch.read("out/model.cu");
    let switches = code.split_once("Time jump(").unwrap().1.split_once("Time gap(").unwrap().0;
    assert_eq!(switches.matches("case ").count(), 1, "{switches}");
}

#[test]
fn pieces_without_a_common_key_share_their_code_and_are_searched_for_apart() {
    let cost = |count: usize| {
        // Both formulas take `level(i)` from time i to i + 1: one by two state variables, and one by time and a stored value.
        let by_state = |i: usize| format!("(and (lt u {}) (lt v {}))", i + 1, 2 * i + 3);
        let by_time = |i: usize| format!("(and (lt time {}) (lt (times {} stored) 1))", i + 1, i + 1);
        let formula = |condition: &dyn Fn(usize) -> String| {
            piecewise((0..count).map(|i| (format!("(times k {})", level(i)), condition(i))), "0")
        };
        let model = (Model::default().parameter("stored", 0.0).parameter("k", 1.0))
            .event(when("change", "(geq time 1)", &[("stored", "1e-6")]))
            .integrated("u", 0.0, "1")
            .integrated("v", 0.0, "2")
            .integrated("y", 0.0, &formula(&by_state))
            .integrated("z", 0.0, &formula(&by_time));
        let cost = Cost::of(&model, "ode", &["jump"], "--end 60 --steps 6 --select y,z");
        cost.table.assert_follows("y", 1e-9, area);
        cost.table.assert_follows("z", 1e-9, area);
        (cost.code_bytes, cost.evaluations)
    };
    let [few, many] = [128, 512].map(cost);
    // Both runs pass 60 pieces. Searching for all switches together would take 100 evaluations of each at every stop.
    assert!(many.0 < few.0 * 3 / 2 && many.1 < 60 * 512 * 50, "{few:?} and {many:?}");
}

#[test]
fn a_solution_slides_along_one_of_many_pieces_without_a_common_key() {
    // `y` rises at 1 below 1 and falls at 3 above, so it is above for a quarter of the time. The last piece is undefined.
    let formula = |below: &str, above: &str| {
        let piece = |i: i32| {
            let value = if i <= 20 {
                below
            } else if i < 39 {
                above
            } else {
                "(ln (minus w))"
            };
            (value.to_owned(), format!("(and (lt y {}) (lt w {}))", 2 * i - 39, 100 + i))
        };
        piecewise((0..40).map(piece), "0")
    };
    let model = Model::default().integrated("w", 1.0, "1").integrated("y", 0.0, &formula("1", "-3"));
    let table = model.integrated("z", 0.0, &formula("0", "1")).quick_ode("--end 9 --max-work 5000").table();
    table.assert_follows("y", 1e-6, |t| t.min(1.0));
    table.assert_follows("z", 1e-5, |t| 0.25 * (t - 1.0).max(0.0));
}

#[test]
fn every_form_of_condition_picks_the_first_piece_that_holds() {
    type Form = (&'static str, fn(f64, f64, f64) -> bool);
    // Of the time `t` and the two fixed values `A` and `B`.
    let forms: [Form; 8] = [
        ("(eq 0 (minus time A))", |t, a, _| t == a),
        ("(leq A time B)", |t, a, b| a <= t && t <= b),
        ("(and (gt time A) (gt B time))", |t, a, b| a < t && t < b),
        ("(not (or (lt time A) (geq time B)))", |t, a, b| a <= t && t < b),
        ("(and (geq B time) (lt A time) (neq time (plus A one)))", |t, a, b| a < t && t <= b && t != a + 1.0),
        ("(or (eq A time) (and (leq time B) (geq time (minus B one))))", |t, a, b| {
            t == a || (b - 1.0..=b).contains(&t)
        }),
        // These have another key, and no one key.
        ("(eq (floor (divide time 2)) A)", |t, a, _| (t / 2.0).floor() == a),
        ("(and (gt time A) (lt (times 2 time) (times 2 B)))", |t, a, b| a < t && t < b),
    ];
    let limits = |i: usize| ((i * 37 % 211) as f64, (i * 37 % 211 + i % 4) as f64);
    let form = |i: usize, is_mixed: bool| forms[if is_mixed && i % 50 > 29 { 6 + i % 2 } else { i % 6 }];
    // Four shapes, whose numbers differ from piece to piece.
    let value =
        |i: usize, t: f64| [i as f64, t - i as f64, t * t / (i + 1) as f64, (t + 1.0).sqrt()][i % 7 % 4];
    let formula = |is_mixed: bool| {
        let piece = |i: usize| {
            let shapes =
                ["I", "(minus time I)", "(divide (times time time) (plus I one))", "(root (plus time 1))"];
            let (a, b) = limits(i);
            let condition = form(i, is_mixed).0.replace('A', &a.to_string()).replace('B', &b.to_string());
            (shapes[i % 7 % 4].replace('I', &i.to_string()), condition)
        };
        piecewise((0..150).map(piece), "-1")
    };
    let model =
        Model::default().parameter("one", 1.0).rule("pure", &formula(false)).rule("mixed", &formula(true));
    let options = "--end 220 --dt 0.5 --select pure,mixed";
    for table in [model.quick_ode(options).table(), model.quick_ssa(options).table()] {
        for (name, is_mixed) in [("pure", false), ("mixed", true)] {
            table.assert_follows(name, 1e-13, |t| {
                let first = (0..150).find(|&i| form(i, is_mixed).1(t, limits(i).0, limits(i).1));
                first.map_or(-1.0, |i| value(i, t))
            });
        }
    }
}

#[test]
fn short_pulses_in_one_condition_and_in_nested_pieces_are_not_stepped_over() {
    let window = |i: usize| format!("(and (geq time {i}) (lt time {i}.0009765625))");
    let windows: String = (1..=300).map(window).collect();
    let nested =
        (1..=300).fold("0".to_owned(), |rest, i| piecewise([("1024".into(), window(i))].into_iter(), &rest));
    let model = (Model::default().integrated("nested", 0.0, &nested)).integrated(
        "flat",
        0.0,
        &format!("(piecewise (piece 1024 (or {windows})) (otherwise 0))"),
    );
    let table = model.quick_ode("--start 0.5 --end 400.5 --steps 4").table();
    for name in ["nested", "flat"] {
        table.assert_follows(name, 1e-7, |t| t.floor().min(300.0));
    }
}

#[test]
fn an_interpolation_with_no_otherwise_follows_its_inputs() {
    let piece = |i: usize| {
        let line = format!("(plus {} (times {} (minus time {i})))", level(i), level(i + 1) - level(i));
        (format!("(times gain {line})"), format!("(leq time end{i})"))
    };
    let model =
        (0..3000).fold(Model::default(), |model, i| model.parameter(&format!("end{i}"), i as f64 + 1.0));
    let model = model.parameter("gain", 1.0).integrated("y", 0.0, &piecewise((0..3000).map(piece), ""));
    let table = model.quick_ode("--end 2999 --steps 1 --sweep gain=1:2:2 --select y").table();
    let trapezia: f64 = (0..2999).map(|i| (level(i) + level(i + 1)) / 2.0).sum();
    let ends = table.column("y");
    assert!((ends[1] / trapezia - 1.0).abs() < 1e-9 && (ends[3] / trapezia - 2.0).abs() < 1e-9, "{ends:?}");
    model.quick_ode("--end 3001").fails(1, &["`y`", "3000"]);
}

#[test]
fn a_swept_offset_in_every_condition_needs_no_code_for_each() {
    let piece = |i: usize| (level(i).to_string(), format!("(lt time (plus lag {}))", i + 1));
    let model =
        Model::default().parameter("lag", 0.0).integrated("y", 0.0, &piecewise((0..3000).map(piece), "0"));
    let scratch = Scratch::with(model.xml());
    scratch.run("generate model.xml --vary lag -o out").ok();
    assert!(scratch.read("out/model.cu").len() < 100_000);
    let y = scratch.quick("run out --set lag=7.25 --end 2900").table().last("y");
    assert!((y - area(2900.0 - 7.25)).abs() < 1e-7, "{y}");
}

#[test]
fn steps_end_where_a_state_passes_a_break() {
    // The time to cross each unit of `x` is 1 / (1 + level).
    let model = Model::default().integrated("x", 0.0, &format!("(plus 1 {})", steps("x", 3000)));
    let end: f64 = (0..2500).map(|i| 1.0 / (1.0 + level(i))).sum();
    let x = model.quick_ode(&format!("--end {end} --steps 1")).table().last("x");
    assert!((x - 2500.0).abs() < 1e-6, "{x}");
}

#[test]
fn a_state_slides_along_a_break() {
    // Elimination jumps past the inflow at 40, so `x` stays there until the inflow stops at time 200.
    for other_shape in ["3", "(plus 3 (times 0 x))"] {
        let piece =
            |i: usize| (if i < 40 { "0.5" } else { other_shape }.to_owned(), format!("(lt x {})", i + 1));
        let outflow = piecewise((0..500).map(piece), "0");
        let rate = format!("(minus (piecewise (piece 1 (lt time 200)) (otherwise 0)) {outflow})");
        let table = Model::default().integrated("x", 0.0, &rate).quick_ode("--end 240 --steps 8").table();
        table.assert_follows("x", 1e-5, |t| (0.5 * t).min(40.0).min(140.0 - 0.5 * t));
    }
}

#[test]
fn conditions_on_several_states_are_tried_in_turn() {
    let piece = |i: usize| (level(i).to_string(), format!("(lt A (times B {}))", i + 1));
    let model =
        Model::default().species("A", 130.5).species("B", 1.0).rule("y", &piecewise((0..200).map(piece), ""));
    assert_eq!(model.quick_ode("--select y").table().last("y"), level(130));
}

#[test]
fn initial_values_and_events_read_long_formulas() {
    let trigger = format!("(gt {} 5.5)", steps("time", 3000));
    let model = (Model::default().parameter("p", 40.5).parameter("start", 0.0).parameter("count", 0.0))
        .initially("start", &steps("p", 3000))
        .event(when("peak", &trigger, &[("count", "(plus count 1)")]));
    let peaks = (1..3000).filter(|&i| level(i) == 6.0 && level(i - 1) < 6.0).count() as f64;
    for (options, row) in [("--method ode", 40), ("--method ssa --sweep p=59:59:1", 59)] {
        let table = Scratch::with(model.xml())
            .quick(&format!("run model.xml --end 3001 --select start,count {options}"));
        assert_eq!([table.table().last("start"), table.table().last("count")], [level(row), peaks]);
    }
}

#[test]
#[ignore = "slow"]
fn stochastic_rates_follow_long_formulas() {
    let scratch = Scratch::with(
        Model::default().species("A", 0.0).reaction("make", "-> A", &steps("time", 5000)).xml(),
    );
    for method in ["ssa", "tau"] {
        let table = scratch.quick_stochastic(method, "--end 2500 --steps 2 --runs 100").table();
        table.assert_mean("A", 100, |t| (area(t), area(t)));
    }
    // A count stops at the one value where its rate is 0, and no leap passes over that.
    let pieces = (1..=200)
        .map(|i| ((if i == 151 { "0" } else { "1e6" }).to_owned(), format!("(lt A {})", 100_000 + 10 * i)));
    let model = Model::default().species("A", 100_000.0).reaction("make", "-> A", &piecewise(pieces, "1e6"));
    let table = Scratch::with(model.xml()).quick_stochastic("tau", "--end 1 --steps 1 --runs 50").table();
    assert_eq!([table.last("A-mean"), table.last("A-sd")], [101_500.0, 0.0]);

    // A reversible law splits by the signs of its pieces.
    let signed =
        piecewise((0..100).map(|i| ((level(i) - 3.0).to_string(), format!("(lt time {})", i + 1))), "0");
    let table = Model::default()
        .species("A", 1000.0)
        .reaction("both", "<-> A", &signed)
        .quick_ssa("--end 100 --steps 1 --runs 500");
    let moments =
        |t: f64| (1000.0 + area(t) - 3.0 * t, (0..t as usize).map(|i| (level(i) - 3.0).abs()).sum());
    table.table().assert_mean("A", 500, moments);
}
