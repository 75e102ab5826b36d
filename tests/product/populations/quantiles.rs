//! `--quantiles` and `--over-sets`, against closed forms and against the table of every run.

use super::{assert_quantiles, decay};
use crate::shards::assert_merges;
use crate::support::{Scratch, Table};

const SSA: &str = "run model.xml --method ssa --seed 1 --end 2 --steps 2 --select A --layout scalar";

/// The table without its quantiles.
fn without_quantiles(text: &str) -> Vec<Vec<&str>> {
    let header: Vec<_> = text.lines().next().unwrap().split(',').collect();
    let is_kept = |(_, name): &(&str, &&str)| !name.contains("-q") && !name.starts_with('q');
    // A name may hold commas, so cells are counted from the end of a line.
    text.lines()
        .map(|line| line.rsplit(',').zip(header.iter().rev()).filter(is_kept).map(|cell| cell.0).collect())
        .collect()
}

#[test]
fn quantiles_of_counts_are_exact_and_change_no_other_column() {
    let scratch = decay();
    let command = format!("{SSA} --runs 3000 --sweep k=0.5:1:2");
    let pooled =
        assert_merges(&scratch, Scratch::quick, &format!("{command} --quantiles 0,5,50,97.5,100"), &[3]);
    assert_quantiles(
        &pooled.table(),
        &scratch.quick(&format!("{command} --each")).table(),
        &["k", "time"],
        "A",
        0.0,
    );
    assert_eq!(without_quantiles(&pooled.stdout), without_quantiles(&scratch.quick(&command).stdout));
    // The quantiles of the binomial distribution of 100 trials with the chance exp(-2).
    assert_eq!(["A-q5", "A-q50"].map(|name| pooled.table().last(name)), [8.0, 13.0]);
    scratch
        .quick(&format!("{SSA} --runs 2 --sweep k=1:1:1 --quantiles 0.05,0.95"))
        .ok()
        .says(&["are in percent"]);
}

#[test]
#[ignore = "slow"]
fn bands_over_drawn_sets_follow_the_closed_form_on_the_device_and_on_the_host() {
    let scratch = decay();
    let every = "run model.xml --draw k=lognormal(ln(0.5),0.4) --design sobol --seed 1 --end 4 --steps 2 --select A --method rk45";
    for (run, options) in
        [(Scratch::on_gpu as fn(&Scratch, &str) -> _, "--layout thread"), (Scratch::quick, "--layout scalar")]
    {
        let options = if cfg!(debug_assertions) || *crate::support::HAS_GPU { options } else { "" };
        let every = format!("{every} --sets 20000 {options}");
        // A GPU reduces the whole job itself, and leaves a shard of this size to the host.
        let pooled =
            assert_merges(&scratch, run, &format!("{every} --over-sets --quantiles 5,50,95"), &[2]).table();
        assert_eq!(pooled.header, ["time", "A-mean", "A-sd", "A-q5", "A-q50", "A-q95"]);
        assert_quantiles(&pooled, &run(&scratch, &every).table(), &["time"], "A", 0.002);
        for (name, z) in [("A-q5", 1.644_853_627), ("A-q50", 0.0), ("A-q95", -1.644_853_627)] {
            pooled.assert_follows(name, 0.02, |time| 100.0 * (-0.5 * f64::exp(0.4 * z) * time).exp());
        }
    }
}

#[test]
fn the_device_bins_zeros_negative_values_and_a_sudden_spread_as_the_host_does() {
    let scratch = decay();
    // Few distinct values come first, so that the device's bins are too narrow for the later ones, and overflow.
    let value = |set: u32| if set < 40_000 { f64::from(set % 3) - 1.0 } else { f64::from(set).sin() * 1.5 };
    scratch.write(
        "sets.csv",
        (0..100_000).fold("x1\n".to_owned(), |text, set| text + &format!("{}\n", value(set))),
    );
    let command = "run model.xml --params sets.csv --method euler --step-size 1 --end 1 --steps 1 --select x1 --over-sets --quantiles 0,1,30,50,99";
    let pooled = scratch.on_both(command).table();
    let every =
        Table { header: vec!["x1".to_owned()], rows: (0..100_000).map(|set| vec![value(set)]).collect() };
    assert_quantiles(&pooled, &every, &[], "x1", 0.002);
}

#[test]
fn a_set_that_fails_is_left_out_whole_wherever_the_job_is_cut() {
    let (scratch, command) = (
        crate::shards::fragile(),
        "run model.xml --method ssa --seed 5 --end 1 --steps 2 --runs 120 --layout scalar --params sets.csv",
    );
    scratch.write("sets.csv", "label,most\na,99\nb,0\nc,9\nd,11\ne,50\nf,-1\ng,60\n");
    let pooled = assert_merges(
        &scratch,
        Scratch::quick,
        &format!("{command} --over-sets --quantiles 10,50,100"),
        &[5],
    );
    pooled.says(&["3 of 7 parameter sets failed, and the statistics cover only the others"]);
    let unlabelled = |text: &str| {
        Table::parse(&Vec::from_iter(text.lines().map(|line| line.split_once(',').unwrap().1)).join("\n"))
    };
    let every = unlabelled(&scratch.quick(&format!("{command} --each")).stdout);
    assert_quantiles(&Table::parse(&pooled.stdout), &every, &["time"], "A", 0.0);
    let apart = assert_merges(&scratch, Scratch::quick, &format!("{command} --quantiles 50"), &[5]).stdout;
    assert_eq!(without_quantiles(&apart), without_quantiles(&scratch.quick(command).stdout));
    assert!(apart.contains("\nb,0,1,nan,nan,nan\n"), "{apart}");
}

#[test]
fn measures_count_only_the_runs_in_which_they_are_numbers() {
    let scratch = decay();
    let every = "run model.xml --draw k=uniform(0,1) --design lhs --sets 1000 --sweep x1=1:2:2 --seed 1 --end 2 --layout scalar \
        --measure half=first(A<50),area=auc(x1*A)";
    let pooled =
        assert_merges(&scratch, Scratch::quick, &format!("{every} --over-sets --quantiles 10,50"), &[3])
            .table();
    let every = scratch.quick(every).table();
    ["half", "area"].iter().for_each(|name| assert_quantiles(&pooled, &every, &["x1"], name, 0.0));
    // Half is gone by time 2 if `k` is above ln(2) / 2, and the median of those values is halfway from there to 1.
    let least = std::f64::consts::LN_2 / 2.0;
    assert!((pooled.last("half-n") - 1000.0 * (1.0 - least)).abs() <= 1.0 && pooled.last("area-n") == 1000.0);
    assert!((pooled.last("half-q50") - 4.0 * least / (1.0 + least)).abs() < 2e-3);
}

#[test]
fn runs_that_halt_keep_their_last_values_as_in_plain_statistics() {
    let scratch = crate::shards::with_examples(&["infection", "snp-generator"]);
    for model in ["infection.pli", "snp-generator.json"] {
        for options in ["", "--every 4", "--every 4 --steps 9", "--every 3 --steps 400"] {
            let command = format!("run {model} --seed 2 --device cpu --runs 40 {options}");
            let pooled =
                assert_merges(&scratch, Scratch::quick, &format!("{command} --quantiles 50,100"), &[3])
                    .stdout;
            assert_eq!(
                without_quantiles(&pooled),
                without_quantiles(&scratch.quick(&command).stdout),
                "{command}"
            );
        }
    }
    for options in ["--times 2,9,13,30", "--select twice=2*virion --every 4 --stop-when virion>3"] {
        let command = format!("run infection.pli --seed 2 --device cpu --runs 40 {options}");
        let pooled = scratch.quick(&format!("{command} --quantiles 50"));
        assert_eq!(
            without_quantiles(&pooled.ok().stdout),
            without_quantiles(&scratch.quick(&command).stdout),
            "{command}"
        );
    }
    let command = "run infection.pli --seed 2 --device cpu --runs 40 --select virion";
    let (pooled, every) = ["--quantiles 20,50", "--each"]
        .map(|option| scratch.quick(&format!("{command} {option}")).table())
        .into();
    let ends = every.rows.chunk_by(|a, b| a[0] == b[0]).map(|run| run[run.len() - 1].clone()).collect();
    let last = Table { rows: pooled.rows[pooled.rows.len() - 1..].to_vec(), ..pooled };
    assert_quantiles(&last, &Table { rows: ends, ..every }, &[], "virion", 0.0);
    scratch
        .run("run snp-generator.json --method explore --quantiles 50")
        .fails(2, &["--quantiles describes many runs"]);
    scratch
        .run("run infection.pli --sweep virions=1:2:2 --over-sets")
        .fails(2, &["--over-sets needs --select"]);
}

#[test]
fn population_dynamics_and_agents_pool_their_drawn_sets() {
    let scratch = crate::shards::with_examples(&["two-valleys", "circles agents=40"]);
    let pdp =
        "run two-valleys.pli --steps 14 --every 7 --select Hare{*} --draw crosses=uniform(0,0.5) --runs 3";
    let agents = "run circles/XMLModelFile.xml --steps 4 --every 2 --select mean(circle.x) --draw REPULSION=loguniform(0.001,0.1)";
    for (run, command, name) in [
        (Scratch::quick as fn(&Scratch, &str) -> _, pdp, "Hare{*}"),
        (Scratch::run, agents, "mean(circle.x)"),
    ] {
        let command = format!("{command} --sets 7 --seed 1 --device cpu");
        let pooled =
            assert_merges(&scratch, run, &format!("{command} --over-sets --quantiles 25,50"), &[4]).table();
        assert_quantiles(&pooled, &run(&scratch, &format!("{command} --each")).table(), &["step"], name, 0.0);
    }
}
