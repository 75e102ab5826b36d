//! The rejection method, and tau-leaping beside it, against closed forms and the direct method.
//! `CYTOFORGE_TEST_REJECTION=1` puts the other stochastic tests through it too.

use std::f64::consts::PI;

use crate::support::{Model, Scratch, Table, binomial, sbml, when};

/// Receptors in a ring of states, which bind a scarce kinase, pair up, and convert by several kinds of law.
fn receptors(states: usize, kinase: f64, each: f64) -> Model {
    let mut model = Model::default().species("K", kinase).species("D", 0.0).parameter("k", 0.02);
    for i in 0..states {
        let (free, bound, next) = (format!("R{i}"), format!("B{i}"), format!("R{}", (i + 1) % states));
        let (equation, law) = match i % 4 {
            0 => (format!("2 {free} -> D"), format!("(times 0.3 {free} (minus {free} 1))")),
            1 => (format!("{free} -> {next}"), format!("(divide (times K {free}) (plus 2 D))")),
            2 => (format!("{free} -> {next}"), format!("(divide (times 3 {free}) (plus {free} {next}))")),
            _ => (format!("D -> {free} + {next}"), "(times 0.05 D)".to_owned()),
        };
        model = (model.species(&free, if i % 3 == 0 { each } else { 0.0 }).species(&bound, 0.0))
            .reaction(&format!("bind{i}"), &format!("K + {free} -> {bound}"), &format!("(times k K {free})"))
            .reaction(
                &format!("release{i}"),
                &format!("{bound} -> K + {free}"),
                &format!("(times 2 {bound})"),
            )
            .reaction(&format!("modify{i}"), &format!("{bound} -> K + {next}"), &format!("(times 5 {bound})"))
            .reaction(&format!("other{i}"), &equation, &law);
    }
    let bound: Vec<_> = (0..states).map(|i| format!("(times {} B{i})", 1 + i % 2)).collect();
    model.rule("occupied", &format!("(plus {})", bound.join(" ")))
}

/// Holds the means and the deviations in the last rows to each other, as two samples of one distribution.
#[track_caller]
fn assert_same_distribution(ours: &Table, theirs: &Table, runs: f64) {
    assert_eq!(ours.header, theirs.header);
    for name in ours.header.iter().filter_map(|heading| heading.strip_suffix("-mean")) {
        let [means, deviations] =
            ["mean", "sd"].map(|part| [ours, theirs].map(|table| table.last(&format!("{name}-{part}"))));
        let error = deviations[0].hypot(deviations[1]) / runs.sqrt();
        assert!((means[0] - means[1]).abs() <= 4.5 * error, "{name}: means {means:?}");
        // The deviation of a rare species is too uncertain to compare.
        let is_common = means[1] > 2.0;
        assert!(!is_common || (deviations[0] - deviations[1]).abs() <= 4.5 * error, "{name}: {deviations:?}");
    }
}

#[test]
#[ignore = "slow"]
fn the_two_exact_methods_agree_in_distribution() {
    let model = (receptors(36, 12.0, 9.0).event(when("boost", "(geq D 9)", &[("k", "0.06")]))).event(when(
        "dose",
        "(geq time 0.6)",
        &[("K", "(plus K 10)")],
    ));
    let scratch = Scratch::with(model.xml());
    let species = (0..36).flat_map(|i| [format!("R{i}"), format!("B{i}")]).collect::<Vec<_>>().join(",");
    let options = format!("--end 1 --steps 1 --runs 3000 --select K,D,k,occupied,bind3,[D],{species}");
    let direct = scratch.run(&format!("run model.xml --method direct --seed 2 --layout scalar {options}"));
    assert_same_distribution(&scratch.stochastic("rssa", &options).table(), &direct.table(), 3000.0);
}

#[test]
fn the_size_of_the_network_chooses_the_method_unless_one_is_named() {
    let small = Model::default().species("A", 9.0).reaction("decay", "A ->", "A").xml();
    let large = sbml::padded(&small);
    let cases = [(&small, "ssa", false), (&small, "rssa", true), (&small, "tau", false)];
    let cases =
        cases.into_iter().chain([(&large, "ssa", true), (&large, "direct", false), (&large, "tau", true)]);
    for (text, method, is_by_rejection) in cases {
        let scratch = Scratch::with(text);
        scratch.run(&format!("generate model.xml --method {method} -o out")).ok();
        assert_eq!(
            scratch.read("out/model.cu").contains("by the rejection method"),
            is_by_rejection,
            "{method}"
        );
    }
}

#[test]
fn laws_of_counts_and_time_and_events_follow_their_closed_forms() {
    let model = (["wave", "pulse", "pairs", "seen"]
        .iter()
        .fold(Model::default(), |model, id| model.species(id, 0.0)))
    .species("aging", 50.0)
    .species("many", 3000.0)
    .species("floor", 400.0)
    .species("single", 3.0)
    .parameter("k", 0.5)
    .reaction("r1", "-> wave", "(times 5 (plus 1 (sin (times 2 pi time))))")
    .reaction(
        "r2",
        "-> pulse",
        "(piecewise (piece 2e7 (and (gt time 0.7) (lt time 0.700001))) (otherwise 0))",
    )
    .reaction("r3", "aging ->", "(times 3 (power time 2) aging)")
    .reaction("r4", "many ->", "(times k 0.1 many)")
    // The bounds of these two must fall to 0, or the run would not end.
    .reaction("r5", "floor ->", "(times 1e15 (gt floor 123))")
    .reaction("r6", "2 single -> pairs", "(times 1e15 single (minus single 1))")
    .event(when("faster", "(geq time 1)", &[("k", "2")]))
    .event(when("crossing", "(lt many 2950)", &[("seen", "many")]));
    let table =
        Scratch::with(model.xml()).stochastic("rssa", "--start 0.5 --end 2 --steps 3 --runs 4000").table();
    let poisson = |mean: f64| (mean, mean);
    table.assert_mean("wave", 4000, |t| poisson(5.0 * (t + (1.0 - (2.0 * PI * t).cos()) / (2.0 * PI))));
    table.assert_mean("pulse", 4000, |t| poisson(if t > 0.7 { 20.0 } else { 0.0 }));
    table.assert_mean("aging", 4000, |t| binomial(50.0, (-t.powi(3)).exp()));
    let many = |t: f64| binomial(3000.0, (-0.05 * t.min(1.0) - 0.2 * (t - 1.0).max(0.0)).exp());
    table.assert_mean("many", 4000, many);
    table.assert_variance("many", 4000, many(2.0).1);
    for (name, value) in [("floor", 123.0), ("single", 1.0), ("seen", 2949.0)] {
        assert_eq!([table.last(&format!("{name}-mean")), table.last(&format!("{name}-sd"))], [value, 0.0]);
    }
}

#[test]
fn a_population_that_dies_out_has_the_exact_moments_and_chance_of_extinction() {
    const RUNS: f64 = 10_000.0;
    let (birth, death, founders, end) = (1.0, 1.1f64, 100.0, 50.0);
    let model = (Model::default().species("X", founders))
        .reaction("birth", "X -> 2 X", &format!("(times {birth} X)"))
        .reaction("death", "X ->", &format!("(times {death} X)"));
    let table = Scratch::with(model.xml())
        .stochastic("rssa", "--start 49 --end 50 --steps 1 --runs 10000 --each")
        .table();
    let finals: Vec<f64> = table.column("X").into_iter().skip(1).step_by(2).collect();

    // A founder's line has died out, or else has a geometric size (Kendall, 1948). The lines' cumulants add.
    let growth = ((birth - death) * end).exp();
    let [lost, ratio] = [death, birth].map(|rate| rate * (growth - 1.0) / (birth * growth - death));
    let chance = |n: i32| if n == 0 { lost } else { (1.0 - lost) * (1.0 - ratio) * ratio.powi(n - 1) };
    let central = |power| (0..2000).map(|n| chance(n) * (f64::from(n) - growth).powi(power)).sum::<f64>();
    let (mean, variance, extinct) = (founders * growth, founders * central(2), lost.powf(founders));
    let fourth_cumulant = founders * (central(4) - 3.0 * central(2).powi(2));

    let assert_average = |of: &dyn Fn(f64) -> f64, truth: f64, variance: f64| {
        let found = finals.iter().map(|&count| of(count)).sum::<f64>() / RUNS;
        assert!((found - truth).abs() < 3.0 * (variance / RUNS).sqrt(), "{found}, expected {truth}");
    };
    assert_average(&|count| count, mean, variance);
    assert_average(&|count| (count - mean).powi(2), variance, fourth_cumulant + 2.0 * variance * variance);
    assert_average(&|count| f64::from(count == 0.0), extinct, extinct * (1.0 - extinct));
}

#[test]
fn a_fault_names_its_reaction_though_the_table_is_reordered() {
    let model = (Model::default().species("A", 0.0).species("B", 900.0).parameter("most", 0.0))
        .parameter("k", 1.0)
        .reaction("harmless", "B ->", "(times k B)")
        .reaction("culprit", "-> A", "(minus most A)")
        .reaction("plain", "-> B", "1");
    let scratch = Scratch::with(model.xml());
    let run = |set: &str| scratch.quick_stochastic("rssa", &format!("--end 50 --set {set}"));
    run("most=100.5 --set k=1").fails(1, &["`culprit`", "is negative (-0.5)"]);
    run("most=100 --set k=-1").fails(1, &["`harmless`", "at time 0:", "is negative (-900)"]);
}

#[test]
fn rows_threads_and_layouts_change_neither_a_trajectory_nor_the_step_that_is_one_too_many() {
    let scratch = Scratch::with(receptors(8, 12.0, 200.0).xml());
    let command = "run model.xml --method rssa --seed 3 --end 2 --each --select K,D,R1";
    let run = |options: &str| scratch.run(&format!("{command} --device cpu {options}")).table().rows;
    let ends = |rows: Vec<Vec<f64>>| rows.into_iter().filter(|row| row[1] == 2.0).collect::<Vec<_>>();
    let few_rows = ends(run("--steps 1 --runs 9 --threads 1"));
    assert_eq!((few_rows.len(), &few_rows), (9, &ends(run("--steps 1000 --runs 9 --threads 3"))));

    let limited = format!("{command} --steps 7 --runs 2 --max-work 200");
    let message = |stderr: &str| stderr.lines().find(|line| line.starts_with("error")).unwrap().to_owned();
    let (on_gpu, on_cpu) = (scratch.on_gpu(&limited), scratch.run(&format!("{limited} --device cpu")));
    on_cpu.fails(1, &["run 1 failed", "200 that --max-work allows"]);
    assert_eq!(message(&on_gpu.stderr), message(&on_cpu.stderr));
}

#[test]
#[ignore = "slow"]
fn a_large_network_leaps_with_rare_firings_and_triggers_kept_exact() {
    let model =
        (Model::default().species("A", 1e7).species("G", 1.0).species("P", 1e6).parameter("seen", 0.0))
            .reaction("decay", "A ->", "A")
            .reaction("loss", "G ->", "(times 2e-7 A G)")
            .reaction("make", "-> P", "(divide 2e12 (plus 1e6 P))")
            .reaction("clear", "P ->", "P")
            .event(when("under", "(lt A 5e6)", &[("seen", "A")]));
    let scratch = Scratch::with(sbml::padded(&model.xml()));
    let options = "--end 3 --steps 3 --runs 1000 --select A,G,P,seen --summary summary.json";
    let table = scratch.run(&format!("run model.xml --method tau --seed 1 {options}")).table();
    let result = &scratch.summary()["result"];
    assert!(result["events"].as_f64().unwrap() > 1000.0 * result["steps"].as_f64().unwrap(), "{result}");
    assert!((table.last("A-mean") / (1e7 * (-3f64).exp()) - 1.0).abs() < 1e-3);
    table.assert_mean("G", 1000, |t| binomial(1.0, (-2.0 * (1.0 - (-t).exp())).exp()));
    // The feedback adds a half to the rate of relaxing, which divides the variance.
    table.assert_variance("P", 1000, 1e6 / 1.5);
    assert_eq!([table.last("seen-mean"), table.last("seen-sd")], [4_999_999.0, 0.0]);
}

#[test]
fn the_code_of_a_network_does_not_grow_with_its_tables() {
    let functions = |states: usize| {
        let scratch = Scratch::with(receptors(states, 12.0, 4.0).xml());
        scratch.run("generate model.xml --method tau -o out").ok();
        scratch.read("out/model.cu").matches("return ").count()
    };
    assert_eq!(functions(132), functions(528));
}

#[test]
fn the_layout_vector_is_accepted_and_changes_no_result() {
    let scratch = Scratch::with(receptors(4, 5.0, 20.0).xml());
    let run = |layout: &str| {
        let options = format!("--method rssa --end 1 --steps 2 --runs 9 --seed 1 --layout {layout}");
        scratch.quick(&format!("run model.xml {options}")).ok().stdout.clone()
    };
    assert_eq!(run("vector"), run("scalar"));
}
