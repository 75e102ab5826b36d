//! Stochastic simulation against closed forms, and its refusals.

use std::f64::consts::PI;

use crate::support::{Model, Scratch, binomial, poisson, sbml};

const RUNS: usize = 20_000;

fn source(law: &str) -> Model {
    Model::default().species("A", 0.0).reaction("make", "-> A", law)
}

#[test]
fn a_lone_molecules_lifetime_is_exponential() {
    let model = Model::default().species("A", 1.0).reaction("decay", "A ->", "(times 0.5 A)");
    for precision in ["double", "single"] {
        let table = model.ssa(&format!("--end 16 --steps 32 --runs 200000 --precision {precision}")).table();
        table.assert_mean("A", 200_000, |t| binomial(1.0, (-0.5 * t).exp()));
    }
}

#[test]
fn a_rate_follows_a_species_that_it_reads_and_does_not_consume() {
    // One molecule of M lives for a time T; then P is Poisson with mean 3 min(T, t).
    let model =
        Model::default().species("M", 1.0).species("P", 0.0).species("Q", 0.0).reaction("decay", "M ->", "M");
    let model = model.reaction("plain", "-> P", "(times 3 M)");
    let model =
        model.rule("saturation", "(divide M (plus 1 M))").reaction("ruled", "-> Q", "(times 6 saturation)");
    let table = model.ssa("--end 8 --steps 8 --runs 20000").table();
    for name in ["P", "Q"] {
        table.assert_mean(name, RUNS, |t| {
            let (first, second) = (1.0 - (-t).exp(), 2.0 - 2.0 * (1.0 + t) * (-t).exp());
            (3.0 * first, 3.0 * first + 9.0 * (second - first * first))
        });
    }
}

#[test]
fn ids_that_are_prefixes_or_keywords_stay_apart() {
    let model = sbml::AWKWARD_IDS.iter().zip(1..).fold(Model::default(), |model, (id, n)| {
        // Each species decays until it has exactly its own number left.
        model.species(id, 40.0).reaction(
            &format!("use_{id}"),
            &format!("{id} ->"),
            &format!("(times {id} (gt {id} {n}))"),
        )
    });
    let table =
        model.attributes(r#"name="a */ title \&#10;#error ??/""#).quick_ssa("--end 100 --steps 1").table();
    assert_eq!(table.rows[1][1..], (1..=26).map(f64::from).collect::<Vec<_>>());
    assert!(table.header.contains(&"run_".to_owned()));
}

#[test]
fn a_rate_that_starts_at_zero_and_grows_with_time_is_not_frozen() {
    let table = source("(times 2 time)").ssa("--end 6 --steps 6 --runs 20000").table();
    table.assert_mean("A", RUNS, |t| poisson(t * t));
    table.assert_variance("A", RUNS, 36.0);
}

#[test]
fn an_oscillating_rate_reached_through_a_rule_is_exact() {
    let model = source("wave").rule("wave", "(times 5 (plus 1 (sin (times 2 pi time))))");
    let table = model.ssa("--end 3 --steps 12 --runs 20000").table();
    table.assert_mean("A", RUNS, |t| poisson(5.0 * (t + (1.0 - (2.0 * PI * t).cos()) / (2.0 * PI))));
}

#[test]
fn a_brief_pulse_is_not_stepped_over() {
    let model = source("(piecewise (piece 2e7 (and (gt time 700) (lt time 700.000001))) (otherwise 0))");
    model
        .quick_ssa("--end 1000 --steps 1 --runs 2000")
        .table()
        .assert_mean("A", 2000, |t| poisson(if t > 0.0 { 20.0 } else { 0.0 }));
}

#[test]
fn a_hazard_that_depends_on_time_and_state_gives_weibull_lifetimes() {
    let model = Model::default().species("A", 50.0).reaction("age", "A ->", "(times 3 (power time 2) A)");
    let table = model.ssa("--end 2 --steps 8 --runs 20000").table();
    table.assert_mean("A", RUNS, |t| binomial(50.0, (-t.powi(3)).exp()));
}

#[test]
#[ignore = "slow"]
fn a_reversible_law_becomes_two_reactions() {
    let laws = [
        "(minus (times 2 A) B)",
        "(times cell (plus (times -1 B) (times 2 A)))",
        "(divide (times 4 (minus A (divide B 2))) (times 2 cell))",
        "net",
    ];
    for law in laws {
        let model = Model::default()
            .species("A", 90.0)
            .species("B", 0.0)
            .rule("net", laws[0])
            .reaction("flip", "A <-> B", law);
        let table = model.ssa("--end 4 --steps 8 --runs 20000").table();
        table.assert_mean("B", RUNS, |t| binomial(90.0, 2.0 / 3.0 * (1.0 - (-3.0 * t).exp())));
        table.assert_variance("B", RUNS, 20.0);
    }
}

#[test]
fn the_minus_in_a_count_of_pairs_is_no_backward_rate() {
    let pairs = "(divide (times A (minus A 1)) 2)";
    let two = || Model::default().species("A", 2.0).species("D", 0.0);
    let one_way = two().reaction("pair", "2 A <-> D", pairs).ssa("--end 4 --steps 4 --runs 20000");
    one_way.table().assert_mean("D", RUNS, |t| binomial(1.0, 1.0 - (-t).exp()));
    assert!(!one_way.stderr.contains("warning"), "{}", one_way.stderr);
    let both = two().reaction("pair", "2 A <-> D", &format!("(minus {pairs} (times 3 D))"));
    both.ssa("--end 2 --steps 4 --runs 20000")
        .table()
        .assert_mean("D", RUNS, |t| binomial(1.0, 0.25 * (1.0 - (-4.0 * t).exp())));
}

#[test]
fn a_reversible_law_that_does_not_split_is_refused_by_name() {
    let model = Model::default().species("A", 9.0).species("B", 1.0).reaction(
        "linlog",
        "A <-> B",
        "(ln (divide A B))",
    );
    model.quick_ssa("").fails(1, &["reversible reaction `linlog`", "model.xml:"]);
}

#[test]
fn a_reaction_without_its_reactants_does_not_fire() {
    let model = Model::default().species("A", 5.0).species("B", 3.0).reaction("drain", "A ->", "7");
    let output = model.reaction("square", "2 B ->", "(times B B)").quick_ssa("--end 100 --steps 1 --runs 50");
    assert_eq!(
        output.says(&["warning", "`drain` and `square`"]).table().rows[1],
        [100.0, 0.0, 0.0, 1.0, 0.0]
    );
}

#[test]
#[ignore = "slow"]
fn a_faulty_propensity_names_the_reaction_the_run_and_the_time() {
    let cases = [
        ("-1", "at time 0:", "is negative (-1)"),
        ("(minus 2.5 A)", "run 1 failed", "is negative (-0.5)"),
        ("(minus 5 time)", "at time 5.0", "is negative"),
        ("(times 1e-6 (minus 5 time))", "at time 5.0", "is negative"),
        ("(root (minus 2.5 A))", "run 1 failed", "is not a number"),
        ("(divide A A)", "at time 0:", "is not a number"),
        ("(exp (times 400 A))", "run 1 failed", "overflows (inf)"),
        ("(divide 1 A)", "at time 0:", "overflows (inf)"),
        ("1e100", "run 1 failed", "would never end"),
    ];
    for (law, when, fault) in cases {
        let model = Model::default().species("A", 0.0).species("B", 9.0).reaction("harmless", "B ->", "B");
        let model = model.reaction("culprit", "-> A", law);
        let output =
            if law == "1e100" { model.ssa("--end 50") } else { model.quick_ssa("--end 50 --runs 20") };
        output.fails(1, &["`culprit`", when, fault, "model.xml:"]);
    }
}

#[test]
fn a_count_that_outgrows_its_precision_is_an_error() {
    let grow = |from: f64| Model::default().species("A", from).reaction("make", "-> A", "100");
    grow(16_777_200.0).quick_ssa("--precision single").fails(1, &["species `A` overflows"]);
    grow(2f64.powi(53) - 16.0).quick_ssa("").fails(1, &["species `A` overflows"]);
    assert!(grow(16_777_200.0).quick_ssa("").table().last("A") > 16_778_000.0);
}

#[test]
fn rare_reactions_are_seen_beside_fast_ones() {
    let model = source("1e-3").species("B", 0.0).reaction("fast", "-> B", "300");
    model.ssa("--end 10 --steps 1 --runs 5000").table().assert_mean("A", 5000, |t| poisson(1e-3 * t));
}

#[test]
fn fractional_amounts_are_rounded_with_a_warning_that_offers_a_scale() {
    let model = Model::default().species("A", 2.6).reaction("decay", "A ->", "A");
    assert_eq!(
        model.quick_ssa("").says(&["warning: fractional", "2.6 becomes 3", "--scale"]).table().rows[0],
        [0.0, 3.0]
    );
}

#[test]
fn a_scale_sets_the_noise_and_keeps_the_models_units() {
    let model = Model::default().size(2.0).species_with("A", r#"initialConcentration="0.25""#);
    let model =
        model.reaction("decay", "A ->", "(times cell A)").species("B", 0.0).reaction("make", "-> B", "0.1");
    let output = model.ssa("--end 1 --steps 4 --runs 20000 --scale 1000 --select A,[A],B");
    assert!(!output.stderr.contains("warning"));
    let scaled = |(mean, variance): (f64, f64), by: f64| (mean / by, variance / by / by);
    output.table().assert_mean("A", RUNS, |t| scaled(binomial(500.0, (-t).exp()), 1000.0));
    output.table().assert_mean("[A]", RUNS, |t| scaled(binomial(500.0, (-t).exp()), 2000.0));
    output.table().assert_variance("B", RUNS, 100.0 / 1e6);
}

#[test]
fn avogadros_number_follows_the_models_units() {
    let unit = r#"<unitDefinition id="zmol"><listOfUnits><unit kind="mole" exponent="1" scale="-21" multiplier="1"/></listOfUnits></unitDefinition>"#;
    let model =
        Model::default().with("UnitDefinitions", unit).species("A", 1.0).reaction("decay", "A ->", "A");
    let scratch =
        Scratch::with(model.clone().attributes(r#"substanceUnits="zmol" extentUnits="zmol""#).xml());
    // A zeptomole is 602.2 molecules, and each decays once.
    scratch.quick_ssa("--scale avogadro --end 100").says(&["602 reaction events"]);
    model.quick_ssa("--scale avogadro").fails(1, &["the units of species `A`"]);
}

#[test]
fn what_has_no_stochastic_meaning_is_refused_by_name_all_at_once() {
    let rules = format!(
        r#"<rateRule variable="p">{}</rateRule><algebraicRule>{}</algebraicRule>"#,
        sbml::math("1"),
        sbml::math("q")
    );
    let model =
        source("(plus (delay A 1) (rateOf A))").parameter("p", 0.0).parameter("q", 0.0).with("Rules", rules);
    let scratch = Scratch::with(model.xml().replace("reversible=", "fast=\"true\" reversible="));
    scratch.run("check model.xml").ok();
    scratch.quick_ssa("").fails(1, &["algebraic rule", "`delay`", "`rateOf`", "fast reaction `make`"]);
}
