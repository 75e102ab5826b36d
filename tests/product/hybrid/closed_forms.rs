//! Hybrid runs against distributions that are known exactly.

use super::{command, on_each_device};
use crate::support::{Model, Scratch, binomial, poisson, sbml, when};

const RUNS: usize = 10_000;

/// Independent reactions that rate rules drive. No firing changes a rule, so a step holds many firings.
fn driven() -> Model {
    let rule = format!(r#"<rateRule variable="cell">{}</rateRule>"#, sbml::math("(times 0.5 cell)"));
    let gate = "(divide (times 0.01 C (plus v 55)) (minus 1 (exp (divide (plus v 55) -10))))";
    let pulse = "(times 100 D (exp (minus (power (divide (minus time 1.3) 0.001) 2))))";
    let model = Model::default().with("Rules", rule).parameter("flood", 0.0).parameter("died", 0.0);
    let model = ["X", "M", "Y", "Z", "W"].into_iter().fold(model, |model, id| model.species(id, 0.0));
    let model =
        ["A", "B"].into_iter().fold(model, |model, id| model.species_with(id, r#"initialAmount="1""#));
    // Two of the names are those of the emitted functions' parameters.
    (model.integrated("D", 10.0, "(times -0.5 D)").reaction("birth", "-> X", "D"))
        .reaction("flooding", "-> W", "(times flood D)")
        .reaction("pulse", "-> Y", pulse)
        .reaction("synthesis", "-> M", "(times 5 cell)")
        .reaction("meeting", "A + B ->", "(times cell 2 A B)")
        .species("L", 1.0)
        .integrated("drivers", 0.3, "(times 3 drivers)")
        .reaction("ageing", "L ->", "(times drivers L)")
        .event(when("death", "(lt L 1)", &[("died", "time")]))
        .species("C", 100.0)
        .integrated("v", -65.0, "20")
        .reaction("opening", "C ->", gate)
        .integrated("moving", 0.0, "(times 2000 (minus 1 moving))")
        .reaction("transient", "-> Z", "(times 4000 (minus 1 moving))")
}

fn decayed(t: f64) -> f64 {
    20.0 * (1.0 - (-0.5 * t).exp())
}

#[test]
#[ignore = "slow"]
fn reactions_that_rate_rules_drive_are_poisson_processes() {
    let scratch = Scratch::with(driven().xml());
    for output in on_each_device(&scratch, "--set flood=0 --end 2 --steps 8 --runs 10000") {
        let table = output.table();
        table.assert_mean("X", RUNS, |t| poisson(decayed(t)));
        table.assert_variance("X", RUNS, decayed(2.0));
        // A pulse far narrower than a step.
        let pulse = 1000.0 * (-0.65f64).exp() * 0.001 * std::f64::consts::PI.sqrt();
        table.assert_mean("Y", RUNS, |t| poisson(if t > 1.3 { pulse } else { 0.0 }));
        // A growing compartment makes more, and dilutes a pair.
        table.assert_mean("M", RUNS, |t| poisson(10.0 * (0.5 * t).exp_m1()));
        table.assert_mean("A", RUNS, |t| binomial(1.0, (-decayed(t) / 5.0).exp()));
        // The rate of a voltage-gated channel is 0 / 0 at -55 mV.
        let gate = |t: f64| 0.01 * (20.0 * t - 10.0) / -(1.0 - 2.0 * t).exp_m1();
        let opened =
            |t: f64| (0..(t * 1e3) as u32).map(|i| gate((f64::from(i) + 0.5) / 1e3) / 1e3).sum::<f64>();
        table.assert_mean("C", RUNS, |t| binomial(100.0, (-opened(t)).exp()));
        // A stiff rule, after which only the solver's error is left of the propensity.
        table.assert_mean("Z", RUNS, |t| poisson(if t > 0.0 { 2.0 } else { 0.0 }));
    }
    // Each step has more firings than a launch may wait for.
    for output in on_each_device(&scratch, "--set flood=3000 --end 2 --steps 4 --runs 40 --select W,D") {
        output.table().assert_mean("W", 40, |t| poisson(3000.0 * decayed(t)));
        output.table().assert_follows("D-mean", 2e-5, |t| 10.0 * (-0.5 * t).exp());
    }
    // The lifetime under a hazard that grows exponentially has Gompertz's distribution.
    for output in
        on_each_device(&scratch, "--set flood=0 --end 2 --steps 1 --runs 10000 --each --select died")
    {
        let mut times: Vec<f64> = output.table().column("died").into_iter().skip(1).step_by(2).collect();
        times.sort_by(f64::total_cmp);
        let gaps = times.iter().zip(0..).map(|(t, rank)| {
            let share = -(-0.1 * (3.0 * t).exp_m1()).exp_m1();
            (share - (f64::from(rank) + 0.5) / RUNS as f64).abs()
        });
        // Kolmogorov's statistic passes this once in 8,000 samples.
        let statistic = gaps.fold(0.0, f64::max) * (RUNS as f64).sqrt();
        assert!(times.len() == RUNS && statistic < 2.2, "{statistic}");
    }
}

/// A gene that switches on at rate 2 and off at rate 3, a protein that follows it at the rate `k`, and its product.
pub fn telegraph() -> Model {
    (Model::default().species("G", 0.0).species("X", 0.0).parameter("k", 1.0))
        .integrated("P", 0.0, "(times k (minus (times 10 G) P))")
        .reaction("on", "-> G", "(times 2 (minus 1 G))")
        .reaction("off", "G ->", "(times 3 G)")
        .reaction("make", "-> X", "P")
}

#[test]
fn a_telegraph_gene_gives_its_protein_the_exact_moments_however_stiff() {
    let scratch = Scratch::with(telegraph().xml());
    for (k, runs) in [(1.0, 20_000), (40.0, 3000), (1e7, 1500)] {
        let options = format!("--set k={k} --end 8 --steps 16 --runs {runs} --select G,P,X");
        for output in on_each_device(&scratch, &options) {
            let table = output.table();
            let mean = |t: f64| 4.0 - 4.0 * (5.0 * (-k * t).exp() - k * (-5.0 * t).exp()) / (5.0 - k);
            let variance = 24.0 * k / (k + 5.0);
            table.assert_mean("G", runs, |t| binomial(1.0, -0.4 * (-5.0 * t).exp_m1()));
            table.assert_mean("P", runs, |t| (mean(t), variance));
            table.assert_variance("P", runs, variance);
            // The integral of P is that of 10 G, less P / k. The variance of the former is below 9.6 t.
            let made = |t: f64| 4.0 * t + 0.8 * (-5.0 * t).exp_m1() - mean(t) / k;
            table.assert_mean("X", runs, |t| (made(t), made(t) + 9.6 * t));
        }
    }
}

#[test]
fn a_run_depends_on_neither_rows_nor_threads_nor_shards_nor_its_folder() {
    let scratch = Scratch::with(telegraph().xml());
    let job = "--sweep k=1:1e5:2 --end 4 --runs 30 --each --select G,P,X --device cpu";
    let whole = scratch.run(&command(&format!("{job} --steps 1 --threads 1 --summary summary.json")));
    let (ends, events) = (whole.table().rows, scratch.summary()["result"]["events"].clone());
    let many_rows =
        scratch.run(&command(&format!("{job} --steps 64 --threads 3 --summary summary.json"))).table();
    assert!(many_rows.rows.chunks(65).map(|run| &run[64]).eq(ends.iter().skip(1).step_by(2)));
    assert_eq!(scratch.summary()["result"]["events"], events);
    assert!(events.as_f64() > Some(whole.table().column("X").iter().sum()));

    for shard in 1..=2 {
        scratch.run(&command(&format!("{job} --steps 1 --shard {shard}/2 -o part{shard}"))).ok();
    }
    assert_eq!(scratch.run("merge part1 part2").ok().stdout, whole.stdout);
    scratch.run("generate model.xml --method ssa --vary k -o program").ok();
    assert_eq!(scratch.run(&format!("run program --seed 1 {job} --steps 1")).ok().stdout, whole.stdout);
}

#[test]
fn a_rate_rule_that_no_reaction_reads_leaves_each_run_as_it_was() {
    let model = (Model::default().size(2.0).species_with("A", r#"initialConcentration="3""#))
        .species_with("B", r#"initialAmount="0""#)
        .reaction("pairing", "2 A <-> B", "(times cell (minus (times A (minus A 0.05)) (times 4 B)))")
        .reaction("loss", "B ->", "(divide B (plus 1 B))");
    let options = "--scale 10 --end 3 --steps 6 --runs 20 --each --select A,[B]";
    let plain = model.quick_ssa(options).table();
    // The rule is in the model's units, and its reading of `A` cuts a step at each firing.
    let scratch = Scratch::with(model.integrated("exposure", 0.0, "(plus (times 2 B) A)").xml());
    for output in on_each_device(&scratch, &format!("{options},exposure --rtol 1e-9")) {
        let table = output.table();
        assert!(table.rows.iter().map(|row| &row[..4]).eq(plain.rows.iter().map(|row| &row[..])));
        let exposure = table.column("exposure");
        assert!(
            exposure.chunks(7).all(|run| run[6] > 3.0 && run[6] <= 9.0 + 1e-9 && run[1] > 1.0),
            "{exposure:?}"
        );
    }
}
