//! Values given to a run by `--set`: they cause no compiling, and give what the same values give as literals.

use cytoforge::engine::{Engine, Model, RunRequest, Silent};

use crate::support::{Output, Scratch, sbml};

fn decay() -> Scratch {
    let model = sbml::Model::default().species("A", 100.0).parameter("k", 1.0).parameter("n", 1.0);
    Scratch::with(model.reaction("decay", "A ->", "(times k (power A n))").xml())
}

/// Runs with a cache of its own, and gives the output with the number of programs in that cache.
fn run_and_count(scratch: &Scratch, arguments: &str) -> (Output, usize) {
    let output =
        Output::of(scratch.command(&format!("run {arguments} --device cpu")).env("CYTOFORGE_CACHE", "cache"));
    (output, scratch.files("cache/compiled").len())
}

/// What a program gives in which the settings are literals.
fn with_literals(scratch: &Scratch, model: &str, settings: &str, options: &str) -> String {
    scratch.run(&format!("generate {model} {settings} -o literals")).ok();
    scratch.run(&format!("run literals {options} --device cpu")).ok().stdout.clone()
}

#[test]
fn differential_equations_follow_new_values_without_compiling() {
    let scratch = decay();
    for (k, start) in [(1.0, 100.0), (0.25, 3.0), (0.0, 7.0), (2.0, 1e-15), (0.5, 0.0)] {
        let (output, programs) =
            run_and_count(&scratch, &format!("model.xml --set k={k} --set A={start} --end 4 --select A"));
        let table = output.ok().table();
        for (time, amount) in table.column("time").into_iter().zip(table.column("A")) {
            let truth = start * f64::exp(-k * time);
            assert!((amount - truth).abs() <= 1e-5 * truth, "{amount} at {time}, with k={k} and A={start}");
        }
        assert_eq!(programs, 1);
    }
}

#[test]
fn seeded_firings_are_those_of_literals() {
    let (scratch, model) = Scratch::example("enzyme");
    let options = "--runs 3 --each --seed 4 --end 20 --steps 5";
    for (k, start) in [(0.8, 500), (0.0, 40)] {
        let settings = format!("--method ssa --set k_cat={k} --set S={start}");
        let (output, programs) = run_and_count(&scratch, &format!("{model} {settings} {options}"));
        assert_eq!(
            (output.ok().stdout.clone(), programs),
            (with_literals(&scratch, &model, &settings, options), 1)
        );
    }
}

#[test]
#[ignore = "slow"]
fn an_ecosystem_takes_new_probabilities_and_counts_without_compiling() {
    let (scratch, model) = Scratch::example("two-valleys");
    let options = "--steps 21 --every 7 --runs 2 --each --seed 2 --select Hare{*},Lynx{*}";
    // `hareAge` bounds a range, and so is a literal. A probability of 0 drops rules, and so is one too.
    for (exposed, lynxes, expected_programs) in [(0.2, 30, 1), (0.35, 0, 1), (0.0, 30, 2)] {
        let settings = format!(
            "--set hareAge=3 --set exposed={exposed} --set lynxes{{1}}={lynxes} --set lynxes{{2}}={lynxes}"
        );
        let (output, programs) = run_and_count(&scratch, &format!("{model} {settings} {options}"));
        assert_eq!(output.ok().stdout, with_literals(&scratch, &model, &settings, options), "{settings}");
        assert_eq!(programs, expected_programs, "{settings}");
    }
}

#[test]
fn a_value_that_makes_two_rules_equal_still_merges_them() {
    let scratch = Scratch::new();
    scratch.write(
        "m.pli",
        "@model<probabilistic>\ndef main() { @mu = [[[]'1]'101,101]'p; @ms(1) = a*100000;
        [a --> b]'1 :: p; [a --> b]'1 :: 0.5; [a --> c]'1 :: 0.5; }",
    );
    let table = scratch.run("run m.pli --set p=0.5 --steps 1 --seed 1 --select b").table();
    // Counted twice, the rule would take two thirds.
    assert!((table.last("b") - 50_000.0).abs() < 1000.0, "{}", table.last("b"));
}

#[test]
fn only_a_very_large_job_takes_literals() {
    let (scratch, engine) = (decay(), Engine::new());
    let model = Model::open(&scratch.path("model.xml"), &[], &Silent).unwrap();
    let literals = |runs: u32| {
        let mut request = RunRequest { runs: Some(runs), ..RunRequest::default() };
        request.compile.set = vec![("n".to_owned(), 2.0)];
        engine.prepare(&model, request, &Silent).unwrap().program().options.set.len()
    };
    assert_eq!([1, 1_000_000, 10_000_000].map(literals), [0, 0, 1]);
}

#[test]
fn a_new_size_of_a_compartment_scales_the_tolerances() {
    let model = sbml::Model::default()
        .species_with("A", r#"initialConcentration="1e9" hasOnlySubstanceUnits="false""#)
        .reaction("decay", "A ->", "(times cell A)");
    let scratch = Scratch::with(model.xml());
    let table = scratch.quick("run model.xml --set cell=1e-15 --end 40 --steps 4 --select [A]").table();
    for (time, found) in table.column("time").into_iter().zip(table.column("[A]")) {
        assert!((found / (1e9 * f64::exp(-time)) - 1.0).abs() < 1e-2, "{found} at {time}");
    }
    let sweep = |range: &str| scratch.quick(&format!("run model.xml --sweep cell={range} --end 1 --steps 1"));
    sweep("1:1e-15:2").ok().says(&["`cell` = 1e-15 may be inaccurate", "--set cell=1e-15"]);
    assert!(!sweep("0.1:10:3").ok().stderr.contains("warning"));
}

#[test]
fn a_fast_reaction_stays_at_rest_with_new_rates() {
    let model = (sbml::Model::default().species("A", 1.0).species("B", 0.0).parameter("k", 1e9))
        .reaction("fast_1", "A -> B", "(times k (minus A B))")
        .reaction("decay", "B ->", "B");
    let xml = model.xml().replace(r#"id="fast_1""#, r#"id="fast_1" fast="true""#);
    let table = Scratch::with(xml).quick("run model.xml --set k=1e-3 --end 1 --steps 4").table();
    table.assert_follows("A", 1e-5, |time| 0.5 * f64::exp(-time / 2.0));
}
