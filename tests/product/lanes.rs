//! ODE sweeps in the CPU's vector lanes.

use crate::support::{Model, Output, Scratch, Table, when};

const SETS: usize = 131;

/// `y` follows `cos(time)` at the rate `k`, and is stiff for large `k`. `z` decays, and is put back to 1 whenever it
/// reaches a half. `w` slides along 1. `u` blows up at time `1 / growth`.
fn mixed_model() -> Scratch {
    let model = Model::default()
        .parameter("k", 1.0)
        .parameter("decay", 1.0)
        .parameter("growth", 0.0)
        .integrated("y", 1.0, "(minus (times k (minus (cos time) y)) (sin time))")
        .integrated("z", 1.0, "(minus (times decay z))")
        .integrated("w", 0.0, "(piecewise (piece decay (lt w 1)) (otherwise -1))")
        .integrated("u", 1.0, "(times growth u u)")
        .event(when("reset", "(lt z 0.5)", &[("z", "1")]));
    Scratch::with(model.xml())
}

/// Lines of `k,decay,growth`, in which stiff and mild sets alternate.
fn mixed_sets() -> Vec<String> {
    let set = |i: usize| format!("{},{},0.0{}", 10f64.powi(i as i32 * 5 % 7), 0.05 + i as f64 / 173.0, i % 9);
    (0..SETS).map(set).collect()
}

fn sweep(scratch: &Scratch, sets: &[String], options: &str) -> Output {
    scratch.write("sets.csv", format!("k,decay,growth\n{}\n", sets.join("\n")));
    let options = format!("--device cpu --end 10 --steps 7 --summary summary.json {options}");
    scratch.run(&format!("run model.xml --params sets.csv --select y,z,w,u {options}"))
}

/// Each set's rows, as text.
fn rows_by_set(output: &Output) -> Vec<Vec<String>> {
    let rows: Vec<_> = output.stdout.lines().skip(1).map(str::to_owned).collect();
    rows.chunks(8).map(<[String]>::to_vec).collect()
}

#[track_caller]
pub fn assert_layout(scratch: &Scratch, layout: &str) {
    assert_eq!(scratch.summary()["layouts"], serde_json::json!([layout]));
}

/// Holds a column to `truth`, which takes a row's value of each of `arguments`.
#[track_caller]
pub fn assert_column<const N: usize>(
    table: &Table,
    name: &str,
    arguments: [&str; N],
    truth: impl Fn([f64; N]) -> f64,
) {
    let arguments = arguments.map(|argument| table.column(argument));
    for (row, found) in table.column(name).into_iter().enumerate() {
        let expected = truth(arguments.each_ref().map(|column| column[row]));
        assert!(
            (found - expected).abs() < 1e-4 * expected.abs().max(1.0),
            "{name} in row {row}: {found}, not {expected}"
        );
    }
}

fn assert_mixed_closed_forms(table: &Table) {
    assert_eq!(table.rows.len(), SETS * 8);
    assert_column(table, "y", ["time"], |[time]| time.cos());
    assert_column(table, "z", ["time", "decay"], |[time, decay]| (-(decay * time % 2f64.ln())).exp());
    assert_column(table, "w", ["time", "decay"], |[time, decay]| (decay * time).min(1.0));
    assert_column(table, "u", ["time", "growth"], |[time, growth]| 1.0 / (1.0 - growth * time));
}

/// Holds the mixed sets to their closed forms in a layout of the GPU, whichever sets run beside them.
pub fn assert_mixed_sets_on_gpu(layout: &str) {
    let (scratch, sets) = (mixed_model(), mixed_sets());
    let sweep = |sets: &[String]| {
        scratch.write("sets.csv", format!("k,decay,growth\n{}\n", sets.join("\n")));
        let options = "--select y,z,w,u --end 10 --steps 7 --max-work 20000";
        scratch.on_gpu(&format!("run model.xml --params sets.csv {options} --layout {layout}"))
    };
    let output = sweep(&sets);
    assert_mixed_closed_forms(&output.table());
    let expected = rows_by_set(&output);
    // Every third set fails, and the others must not notice.
    let mut others: Vec<_> = sets[..40].iter().rev().cloned().collect();
    others.iter_mut().step_by(3).for_each(|set| *set = "1000,1,0.5".to_owned());
    let output = sweep(&others);
    assert_eq!(output.says(&["14 of 40", "`u`"]).status, Some(1));
    let found = rows_by_set(&output);
    assert!((0..40).all(|set| set % 3 == 0 || found[set] == expected[39 - set]));
}

#[test]
fn stiff_and_mild_sets_with_events_and_sliding_follow_their_closed_forms() {
    let scratch = mixed_model();
    let table = sweep(&scratch, &mixed_sets(), "--max-work 20000").table();
    assert_layout(&scratch, "vector");
    assert_mixed_closed_forms(&table);
}

#[test]
fn a_sets_bytes_do_not_depend_on_its_lane_or_its_neighbours() {
    let (scratch, sets) = (mixed_model(), mixed_sets());
    let expected = rows_by_set(sweep(&scratch, &sets, "--threads 1").ok());
    assert_eq!(expected.len(), SETS);
    let reversed: Vec<_> = sets.iter().rev().cloned().collect();
    let found = rows_by_set(sweep(&scratch, &reversed, "--threads 3").ok());
    assert!(found.iter().rev().eq(&expected));
    for set in [0, 4, SETS - 1] {
        assert_eq!(rows_by_set(sweep(&scratch, &sets[set..=set], "--layout vector").ok())[0], expected[set]);
    }
    // Every third set now fails, and the others must not notice.
    let mut with_failures = sets.clone();
    with_failures.iter_mut().step_by(3).for_each(|set| *set = "1000,1,0.5".to_owned());
    let output = sweep(&scratch, &with_failures, "");
    assert_eq!(output.says(&["44 of 131", "`u`"]).status, Some(1));
    let found = rows_by_set(&output);
    assert!((0..SETS).all(|set| set % 3 == 0 || found[set] == expected[set]));
}

#[test]
fn a_shard_has_the_layout_of_its_whole_job() {
    let (scratch, sets) = (mixed_model(), mixed_sets());
    let whole = sweep(&scratch, &sets, "").ok().stdout.clone();
    for shard in 1..=3 {
        sweep(&scratch, &sets, &format!("--shard {shard}/3 -o shard-{shard}")).ok();
        assert_layout(&scratch, "vector");
    }
    assert_eq!(scratch.run("merge shard-1 shard-2 shard-3").ok().stdout, whole);
}

#[test]
fn every_function_of_a_rate_is_right_in_lanes() {
    type Case = (&'static str, fn(f64) -> f64);
    let cases: [Case; 14] = [
        ("(exp p)", f64::exp),
        ("(plus (ln p) (log p))", |p| p.ln() + p.log10()),
        ("(times (sin p) (cos p) (tan p))", |p| p.sin().powi(2)),
        ("(plus (arcsin (divide p 3)) (arctan p) (tanh p))", |p| (p / 3.0).asin() + p.atan() + p.tanh()),
        ("(plus (root p) (power p 2.5) (power p 7) (power p -2))", |p| {
            p.sqrt() + p.powf(2.5) + p.powi(7) + p.powi(-2)
        }),
        ("(plus (power 2 p) (power p p))", |p| p.exp2() + p.powf(p)),
        ("(power -2 (ceiling p))", |p| (-2f64).powf(p.ceil())),
        ("(plus (floor p) (rem p 0.7) (quotient 5 p))", |p| p.floor() + p % 0.7 + (5.0 / p).trunc()),
        ("(factorial (floor (times 1.5 p)))", |p| (1..=(1.5 * p) as u32).product::<u32>().into()),
        ("(plus (min p 1) (max 2 p) (abs (minus p 1)))", |p| p.min(1.0) + p.max(2.0) + (p - 1.0).abs()),
        ("(piecewise (piece 3 (and (gt p 1) (lt one 2) (not (gt p 2)))) (otherwise p))", |p| {
            if p > 1.0 && p <= 2.0 { 3.0 } else { p }
        }),
        ("(piecewise (piece p (or (gt one 2) (xor (lt p 1) (lt p 2)))) (otherwise 5))", |p| {
            if (1.0..2.0).contains(&p) { p } else { 5.0 }
        }),
        ("(times 2 (gt p 1))", |p| if p > 1.0 { 2.0 } else { 0.0 }),
        ("one", |_| 1.0),
    ];
    let model = Model::default().parameter("p", 1.0).parameter("one", 1.0);
    let names: Vec<_> = (0..cases.len()).map(|case| format!("y{case}")).collect();
    let model =
        names.iter().zip(cases).fold(model, |model, (name, (rate, _))| model.integrated(name, 0.0, rate));
    let options = format!("--end 1 --steps 1 --sweep p=0.11:2.93:21 --select {}", names.join(","));
    let table = Scratch::with(model.xml()).quick(&format!("run model.xml {options} --layout vector")).table();
    for (name, (_, rate)) in names.iter().zip(cases) {
        assert_column(&table, name, ["time", "p"], |[time, p]| time * rate(p));
    }
}

#[test]
fn a_hand_edit_of_the_rates_takes_effect_even_if_it_suits_only_doubles() {
    let model = Model::default().parameter("k", 1.0).integrated("y", 1.0, "(times -1 k y)");
    let scratch = Scratch::with(model.xml());
    scratch.run("generate model.xml --method rk45 --vary k -o out").ok();
    let run =
        || scratch.quick("run out --device cpu --end 1 --steps 1 --sweep k=0:2:200 --summary summary.json");
    scratch.edit("out/model.cu", "rate[at::y] = ", "rate[at::y] = 2 * ");
    assert_column(&run().table(), "y", ["time", "k"], |[time, k]| (-2.0 * k * time).exp());
    assert_layout(&scratch, "vector");
    scratch.edit("out/model.cu", "rate[at::y] = ", "if (k > 1) rate[at::y] = 0; else rate[at::y] = ");
    assert_column(
        &run().table(),
        "y",
        ["time", "k"],
        |[time, k]| if k > 1.0 { 1.0 } else { (-2.0 * k * time).exp() },
    );
    assert_layout(&scratch, "scalar");
}

#[test]
fn few_runs_and_models_with_delays_stay_scalar() {
    let model = |rate| Scratch::with(Model::default().parameter("k", 1.0).integrated("y", 1.0, rate).xml());
    let command = "run model.xml --device cpu --end 1 --steps 1 --summary summary.json --sweep";
    let (plain, delayed) = (model("(times k y)"), model("(times k (delay y 1))"));
    plain.quick(&format!("{command} k=0:1:20")).ok();
    assert_layout(&plain, "scalar");
    let table = delayed.quick(&format!("{command} k=0:1:200")).table();
    assert_column(&table, "y", ["time", "k"], |[time, k]| 1.0 + k * time);
    assert_layout(&delayed, "scalar");
    delayed.quick(&format!("{command} k=0:1:200 --layout vector")).fails(2, &["`vector` does not suit"]);
}
