//! Reaction networks.

use std::sync::atomic::{AtomicUsize, Ordering};

use cytoforge::analysis;
use cytoforge::engine::{self, ByName, Engine, Failure, FitRequest, RunControl, Silent};

use super::{Dice, Marginal, grid, result};
use crate::reports::fits::{gallery, show};
use crate::support::{Browser, Model, Scratch};

const PLANTED: [f64; 2] = [2.0, 1.2];
const INTERVAL: f64 = 0.05;
/// Most of these rates make the population grow a hundredfold or die out, and some make it explode.
const FIT: &str =
    "fit model.xml --method ssa --data data.csv --estimate birth=0.1:20:log,death=0.1:20:log -o fit";

/// The chance that an individual has no descendant after an interval, and the ratio of their number's geometric law.
fn lineage(birth: f64, death: f64) -> [f64; 2] {
    let growth =
        if birth == death { INTERVAL } else { ((birth - death) * INTERVAL).exp_m1() / (birth - death) };
    [death, birth].map(|rate| rate * growth / (1.0 + birth * growth))
}

/// A birth-death process with the simulated counts of one run.
fn birth_death() -> (Scratch, Vec<usize>) {
    let model = Model::default().species("X", 40.0).parameter("birth", 1.0).parameter("death", 1.0);
    let scratch = Scratch::with(
        model
            .reaction("born", "X -> 2 X", "(times birth X)")
            .reaction("dies", "X -> ", "(times death X)")
            .xml(),
    );
    let ([lost, ratio], mut dice, mut counts) = (lineage(PLANTED[0], PLANTED[1]), Dice(1), vec![40]);
    for _ in 0..20 {
        let kept = dice.binomial(counts[counts.len() - 1], 1.0 - lost);
        counts.push((0..kept).map(|_| 1 + (dice.uniform().ln() / ratio.ln()) as usize).sum());
    }
    let rows = counts.iter().enumerate().map(|(at, count)| format!("{:.2},{count}\n", at as f64 * INTERVAL));
    scratch.write("data.csv", format!("time,X\n{}", String::from_iter(rows)));
    (scratch, counts)
}

/// Some lineages survive each interval, and the new count is the sum of their sizes.
fn log_likelihood(counts: &[usize], [lost, ratio]: [f64; 2], log_factorials: &[f64]) -> f64 {
    let choose = |n: usize, k: usize| log_factorials[n] - log_factorials[k] - log_factorials[n - k];
    let [of_kept, of_lost, of_extra] = [((1.0 - lost) * (1.0 - ratio)).ln(), lost.ln(), ratio.ln()];
    let transition = |pair: &[usize]| {
        let chance = |kept: usize| {
            let ways = choose(pair[0], kept) + choose(pair[1] - 1, kept - 1);
            (ways
                + kept as f64 * of_kept
                + (pair[0] - kept) as f64 * of_lost
                + (pair[1] - kept) as f64 * of_extra)
                .exp()
        };
        (1..=pair[0].min(pair[1])).map(chance).sum::<f64>().ln()
    };
    counts.windows(2).map(transition).sum()
}

#[test]
#[ignore = "slow"]
fn a_birth_death_process_gets_its_exact_posterior_and_a_report() {
    let (scratch, counts) = birth_death();
    let output = scratch.run(&format!("{FIT} --particles 300 --seed 1"));
    assert!(
        output.ok().stdout.starts_with("ABC converged") && !output.stderr.contains("warning"),
        "{output:?}"
    );

    let log_factorials = Vec::from_iter((0..400).map(|n| (1..=n).map(|k| f64::from(k).ln()).sum()));
    let rates = grid(0.1f64.ln(), 20f64.ln(), 60);
    let pairs = rates.clone().flat_map(|birth| rates.clone().map(move |death| [birth, death]));
    let surface = Vec::from_iter(
        pairs.map(|own| (own, log_likelihood(&counts, lineage(own[0].exp(), own[1].exp()), &log_factorials))),
    );
    let result = result(&scratch);
    for (axis, name) in ["birth", "death"].into_iter().enumerate() {
        let exact = Marginal::exact(surface.iter().map(|(rates, density)| (rates[axis], *density)).collect());
        let fitted = Marginal::fitted(&scratch, name, f64::ln);
        fitted.assert_like(&exact);
        let [lower, upper] =
            ["lower", "upper"].map(|end| result["posterior"]["parameters"][name][end].as_f64().unwrap());
        assert!((lower..upper).contains(&PLANTED[axis]));
        assert!(
            [lower, upper].iter().all(|end| fitted.covers(end.ln(), 0.98) && !fitted.covers(end.ln(), 0.94))
        );
    }
    assert!(
        result["abc"]["failed"].as_u64() > Some(0) && result["abc"]["max_work"].as_u64() < Some(1 << 16),
        "{result}"
    );

    let bands = scratch.read("fit/predictive.tsv");
    let last = Vec::from_iter(
        bands.lines().last().unwrap().split('\t').skip(2).map(|cell| cell.parse::<f64>().unwrap()),
    );
    assert!(last[0] == 1.0 && last[1] < counts[20] as f64 && (counts[20] as f64) < last[3], "{last:?}");
    assert_eq!(gallery(&scratch, "fit")[0]["series"][0]["curves"][0]["high"][100], last[3]);
    if let Some(browser) = &mut Browser::open() {
        assert_eq!(show(browser, &scratch, "abc"), ["fit", "residuals", "parameters", "posteriors", "pairs"]);
    }
}

/// Cancels the fit once it has announced some generations, and then reported its progress so many times.
struct Cancel {
    generations: AtomicUsize,
    reports: AtomicUsize,
}

impl RunControl for Cancel {
    fn status(&self, line: &str) {
        self.generations.fetch_add(line.starts_with("generation").into(), Ordering::Relaxed);
    }

    fn progress(&self, _: f64) {
        self.reports.fetch_add((self.generations.load(Ordering::Relaxed) >= 2).into(), Ordering::Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.reports.load(Ordering::Relaxed) > 10
    }
}

#[test]
fn threads_devices_and_interruptions_change_no_byte() {
    let (scratch, _) = birth_death();
    let fit = format!("{FIT} --particles 40 --simulations 3000 --max-work 5000");
    let tables =
        || ["samples", "generations", "predictive"].map(|name| scratch.read(&format!("fit/{name}.tsv")));
    scratch
        .run(&format!("{fit} --seed 2 --threads 1 --device cpu"))
        .ok()
        .says(&["budget ran out", "effective sample size is only"]);
    let first = tables();
    assert!(result(&scratch)["abc"]["simulations"].as_u64() <= Some(3000));
    if *crate::support::HAS_GPU {
        scratch.on_gpu(&format!("{fit} --seed 2")).ok();
        assert_eq!(tables(), first);
    }
    std::fs::remove_dir_all(scratch.path("fit")).unwrap();

    let mut request = FitRequest::default();
    for pair in
        Vec::from_iter(format!("{fit} --seed 2").split(' ').skip(2)).chunks(2).filter(|pair| pair[0] != "-o")
    {
        request.set_option(&pair[0][2..], Some(pair[1].as_ref())).unwrap();
    }
    (request.data, request.run.output) = (Some(scratch.path("data.csv")), Some(scratch.path("fit")));
    let model = engine::Model::open(&scratch.path("model.xml"), &[], &Silent).unwrap();
    let cancel = Cancel { generations: 0.into(), reports: 0.into() };
    let outcome = analysis::fit(&Engine::new(), &model, request, &cancel);
    assert!(matches!(outcome, Err(Failure::Interrupted)) && !scratch.path("fit/samples.tsv").exists());
    scratch.run(&format!("{fit} --resume --seed 3")).fails(1, &["is of another fit"]);
    scratch.run(&format!("{fit} --resume --threads 3 --device cpu")).ok().says(&[
        "resuming from",
        "in generation 3",
        "seed 2",
    ]);
    assert_eq!(
        (tables(), scratch.files("")),
        (first, ["data.csv", "fit", "model.xml"].map(String::from).into())
    );
    assert!(!scratch.files("fit").iter().any(|name| name.contains("checkpoint")));

    // On a cluster the fit is one shard.
    let whole = tables();
    std::fs::remove_dir_all(scratch.path("fit")).unwrap();
    scratch.run(&format!("submit {fit} --seed 2 --shards 2 --dry-run")).fails(2, &["one job"]);
    scratch.run(&format!("submit {fit} --seed 2 --shards 1 --dry-run")).ok();
    scratch
        .run(&format!("{} --seed 2 --shard 1/1 --device cpu", fit.replace("-o fit", "-o only.shard")))
        .ok();
    assert!(scratch.run("merge only.shard -o fit").ok().stdout.starts_with("ABC stopped"));
    assert!(tables() == whole && scratch.path("fit/report.html").exists());
}

#[test]
fn what_does_not_apply_is_refused_by_name() {
    let (scratch, _) = birth_death();
    for option in ["--starts 5", "--nominal", "--shard 1/2 --seed 1", "--profile", "--sample 100"] {
        scratch
            .run(&format!("{FIT} {option}"))
            .fails(2, &[option.split(' ').next().unwrap(), "fitted by ABC"]);
    }
    let refused = [
        ("--simulations 100", "1000 particles need `--simulations 6000`"),
        ("--estimate brith=0:1", "did you mean `birth`"),
        ("--set birth=1", "both to --estimate and to --set"),
        ("--accuracy 2", "--accuracy does not apply"),
        ("--epsilon 0.1", "--epsilon is for `tau`"),
        ("--state data.csv", "only for the agents"),
        ("--estimate sd_X=-1:1", "cannot be negative"),
        ("--summary data.csv", "data.csv"),
    ];
    for (option, words) in refused {
        scratch.run(&format!("{FIT} {option}")).fails(2, &[words]);
    }
    scratch.run(&FIT.replace("--method ssa", "--particles 100")).fails(2, &["--particles does not apply"]);
    let tables = [
        ("time,X-mean\n1,5\n", "these are means"),
        ("time,X\ninf,5\n", "no steady state"),
        ("time,X,death\n1,5,1\n", "`death` is estimated"),
        ("time,X,X(0)\n1,5,1\n2,5,\n", "blank in some rows"),
    ];
    for (table, words) in tables {
        scratch.write("data.csv", table);
        scratch.run(FIT).fails(1, &[words, "data.csv:"]);
    }
    scratch.write("data.csv", "time,Y\n1,5\n");
    scratch.run(FIT).fails(2, &["--data", "`Y`"]);
    scratch.write("data.csv", "time,X\n1,5\n");
    scratch
        .run(&format!("{FIT} --max-work 1 --particles 20 --seed 1"))
        .fails(1, &["--max-work allows", "too few simulations"]);
    assert!(!scratch.path("fit/samples.tsv").exists());
}
