//! `--draw`, `--sets` and `--design`. The quantile functions have unit tests.

use super::decay;

const RUN: &str = "run folder --steps 1 --end 1 --select A --device cpu --layout scalar";

#[test]
fn drawn_sets_follow_their_design_their_seed_and_their_names() {
    let scratch = decay();
    scratch.run("generate model.xml --vary k,x1,x2 -o folder").ok();
    let run = |options: &str| {
        let table = scratch.quick(&format!("{RUN} {options}")).table();
        crate::support::Table { rows: table.rows.into_iter().skip(1).step_by(2).collect(), ..table }
    };
    let cells = |values: Vec<f64>, cells: f64| {
        Vec::from_iter(values.into_iter().map(|value| (value * cells) as usize))
    };
    let fills = |mut cells: Vec<usize>| {
        cells.sort_unstable();
        cells.into_iter().eq(0..256)
    };
    let both = "--draw x1=uniform(0,1),k=uniform(0,1) --sets 256 --seed 1";
    for (design, is_stratified, is_net) in
        [("random", false, false), ("lhs", true, false), ("sobol", true, true)]
    {
        let table = run(&format!("{both} --design {design}"));
        assert_eq!(
            ["x1", "k"].map(|name| fills(cells(table.column(name), 256.0))),
            [is_stratified; 2],
            "{design}"
        );
        let squares = cells(table.column("x1"), 16.0).into_iter().zip(cells(table.column("k"), 16.0));
        assert_eq!(fills(squares.map(|(row, column)| 16 * row + column).collect()), is_net, "{design}");
        for (k, left) in table.column("k").into_iter().zip(table.column("A")) {
            assert!((left / (100.0 * (-k).exp()) - 1.0).abs() < 1e-5);
        }
    }
    let alone = run("--draw k=uniform(0,1) --seed 1").column("k");
    assert_eq!((alone.len(), &alone[..256]), (1000, &run(both).column("k")[..]));
    assert_ne!(run("--draw k=uniform(0,1) --seed 2").column("k")[0], alone[0]);
    // The distance of Kolmogorov and Smirnov is greater than this once in a thousand samples.
    let is_near =
        |&value: &f64| (super::quantile(&alone, 100.0 * value) - value).abs() < 1.95 / 1000f64.sqrt();
    assert!(alone.iter().all(is_near));

    let crossed = run("--draw k=uniform(0,1) --sets 3 --sweep x2=1:2:2 --seed 1");
    assert_eq!(
        (crossed.column("x2"), crossed.column("k")),
        (vec![1.0, 1.0, 1.0, 2.0, 2.0, 2.0], alone[..3].repeat(2))
    );
}

#[test]
fn drawn_sets_have_streams_of_their_own_by_default() {
    let scratch = decay();
    let run = "run model.xml --method ssa --draw k=uniform(1,1) --sets 20 --end 1 --steps 1 --select A --seed 1 --layout scalar";
    let distinct = |options: &str| {
        let output = scratch.quick(&format!("{run} {options}"));
        assert!(!output.stderr.contains("warning"), "{}", output.stderr);
        output.ok().stdout.lines().collect::<std::collections::BTreeSet<_>>().len()
    };
    assert!(distinct("") > 10 && distinct("--streams common") == 3);
}

#[test]
fn wrong_options_are_refused_by_name() {
    let scratch = decay();
    let cases: [(&str, &[&str]); 17] = [
        ("--draw k=lognorml(0,1)", &["no distribution `lognorml`", "did you mean `lognormal`"]),
        ("--draw k=normal(1)", &["expected normal(MEAN,SD), or normal(MEAN,SD,LO,HI)"]),
        ("--draw k=normal(1,-2)", &["an SD of at least 0"]),
        ("--draw k=normal(x1,2)", &["`x1` is not a number"]),
        ("--draw k=normal(1,2", &["expected `)`"]),
        ("--draw k=normal(1,2)*3", &["expected nothing after the distribution"]),
        ("--draw normal(1,2)", &["expected NAME=DISTRIBUTION"]),
        ("--draw kk=normal(1,2)", &["--draw: the model has no `kk`"]),
        ("--draw k=uniform(0,1) --sweep k=1:2:2", &["`k` is already drawn or swept"]),
        ("--draw k=uniform(0,1) --set k=1", &["`k` is both drawn and given with --set"]),
        ("--draw k=uniform(0,1) --shard 1/2 -o part", &["--shard needs --seed"]),
        ("--sets 5", &["--sets needs --draw"]),
        ("--quantiles 50,101 --runs 2", &["a percentage from 0 to 100"]),
        ("--quantiles 50,50 --runs 2", &["twice"]),
        ("--quantiles 50 --runs 2 --each", &["--quantiles cannot go with --each"]),
        ("--quantiles 50 --draw k=uniform(0,1)", &["--quantiles needs several runs", "--over-sets"]),
        ("--over-sets --runs 2", &["--over-sets needs parameter sets"]),
    ];
    cases
        .iter()
        .for_each(|(options, words)| scratch.run(&format!("run model.xml {options}")).fails(2, words));
}
