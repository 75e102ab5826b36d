//! Rows, columns and statistics.

use crate::support::{Model, Scratch, when};

fn decay() -> Model {
    Model::default().size(4.0).species("A", 20.0).parameter("k", 0.5).reaction("decay", "A ->", "(times k A)")
}

#[test]
fn rows_fall_on_the_decimal_times_asked_for() {
    let times = |options| {
        decay()
            .quick_ssa(options)
            .ok()
            .stdout
            .lines()
            .skip(1)
            .map(|line| line.split(',').next().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(times("--end 0.7 --dt 0.1"), "0 0.1 0.2 0.3 0.4 0.5 0.6 0.7");
    assert_eq!(times("--start 0.1 --end 0.7 --steps 3"), "0.1 0.3 0.5 0.7");
    assert_eq!(times("--end 1 --steps 3"), "0 0.3333333333333333 0.6666666666666666 1");
    assert_eq!(times("--end 1 --dt 0.4"), "0 0.4 0.8 1");
}

#[test]
fn headers_follow_the_kind_of_table() {
    let header = |options| decay().parameter("step", 1.0).quick_ssa(options).table().header.join(",");
    assert_eq!(header(""), "time,A");
    assert_eq!(header("--runs 2"), "time,A-mean,A-sd");
    assert_eq!(header("--each"), "run,time,A");
    assert_eq!(header("--select step,[A] --select A"), "time,step_,[A],A");
    decay().quick_ssa("--select A,B,[k]").fails(2, &["no `B` and `[k]`"]);
}

#[test]
fn any_id_can_be_selected() {
    for row in decay().quick_ssa("--select A,[A],k,cell,decay").table().rows {
        assert_eq!(row[2..], [row[1] / 4.0, 0.5, 4.0, 0.5 * row[1]]);
    }
}

#[test]
fn the_default_columns_are_what_can_change() {
    let fixed = r#"initialAmount="1" boundaryCondition="true""#;
    let model = Model::default()
        .species_with("fixed", fixed)
        .species("idle", 0.5)
        .species_with("dosed", fixed)
        .species("A", 1.0);
    let table = model
        .event(when("dose", "true", &[("dosed", "2.5")]))
        .reaction("decay", "A ->", "A")
        .quick_ssa("")
        .table();
    assert_eq!(
        (table.header.join(","), &table.rows[0][..]),
        ("time,idle,dosed,A".to_owned(), &[0.0, 0.5, 2.5, 1.0][..])
    );
    assert_eq!(
        Model::default().parameter("k", 1.0).rule("y", "(times k time)").quick_ssa("--steps 1").stdout,
        "time,y\n0,0\n10,10\n"
    );
}

#[test]
fn statistics_are_those_of_the_trajectories() {
    let model = decay().rule("signed", "(times 1e-200 (minus A 9.5))").rule("huge", "(times 1e200 A)");
    let options = "--end 1 --steps 1 --runs 300 --select A,signed,huge";
    let (each, statistics) =
        (model.quick_ssa(&format!("{options} --each")).table(), model.quick_ssa(options).table());
    assert_eq!(each.column("run"), (1..=300).flat_map(|run| [f64::from(run); 2]).collect::<Vec<_>>());
    for (name, unit) in [("A", 1.0), ("signed", 1e-200), ("huge", 1e200)] {
        let values: Vec<f64> =
            each.column(name).iter().skip(1).step_by(2).map(|value| value / unit).collect();
        let mean = values.iter().sum::<f64>() / 300.0;
        let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 299.0).sqrt();
        assert!((statistics.last(&format!("{name}-mean")) / unit / mean - 1.0).abs() < 1e-13, "{name}");
        assert!((statistics.last(&format!("{name}-sd")) / unit / deviation - 1.0).abs() < 1e-13, "{name}");
    }
}

#[test]
fn the_deviation_of_large_counts_does_not_cancel() {
    let from = |start: f64| {
        Model::default()
            .species("A", start)
            .reaction("make", "-> A", "2")
            .quick_ssa("--end 1 --steps 1 --runs 500")
            .table()
    };
    let (small, large) = (from(0.0), from(4e15));
    assert_eq!(large.column("A-sd"), small.column("A-sd"));
    assert_eq!(large.column("A-mean"), [4e15, 4e15 + small.last("A-mean")]);
}

#[test]
fn a_value_that_all_runs_share_comes_back_exactly() {
    let model = decay()
        .parameter("third", 1.0 / 3.0)
        .parameter("tiny", -5e-324)
        .rule("up", "(divide 1 time)")
        .rule("none", "(divide time time)");
    let output = model.quick_ssa("--end 1 --steps 1 --runs 7 --select third,tiny,up,none");
    assert_eq!(
        output.ok().stdout.lines().nth(1).unwrap(),
        "0,0.3333333333333333,0,-5e-324,0,inf,nan,nan,nan"
    );
}

#[test]
fn trajectories_beyond_one_batch_keep_their_order_and_values() {
    // 100,001 rows of 60 columns are 48 MB a run, so a batch holds two runs.
    let scratch = Scratch::with(decay().xml());
    let wide = format!(
        "run model.xml --method ssa --seed 1 --end 1 --runs 3 --each --steps 100000 --select {}",
        ["A"; 60].join(",")
    );
    let output = scratch.run(&wide);
    let ends: Vec<_> = output
        .ok()
        .stdout
        .lines()
        .skip(100_001)
        .step_by(100_001)
        .map(|line| line.split(',').take(3).collect::<Vec<_>>().join(","))
        .collect();
    let narrow = scratch.ssa("--end 1 --steps 1 --runs 3 --each").stdout;
    assert_eq!(ends, narrow.lines().skip(2).step_by(2).collect::<Vec<_>>());
}
