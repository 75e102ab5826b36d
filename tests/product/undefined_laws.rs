//! Stochastic rate laws that are 0 / 0 once their reactants are gone.

use crate::support::{Model, Scratch};

const FREQUENCY: &str = "(divide (times 3 S I) (plus S I))";

#[test]
fn an_epidemic_may_empty_its_population() {
    // From S = I = 1, infection at rate 3/2 races removal at rate 1, so S survives with probability 2/5.
    let model = Model::default().species("S", 1.0).species("I", 1.0);
    let model = model.reaction("infect", "S + I -> 2 I", FREQUENCY).reaction("remove", "I ->", "I");
    for method in ["ssa", "tau"] {
        let output = Scratch::with(model.xml()).quick_stochastic(method, "--end 40 --steps 1 --runs 10000");
        assert!(!output.stderr.contains("warning"), "{}", output.stderr);
        let table = output.table();
        assert_eq!(table.column("I-mean")[1], 0.0);
        assert!((table.column("S-mean")[1] - 0.4).abs() < 4.0 * (0.24f64 / 10000.0).sqrt());
    }
}

#[test]
#[ignore = "slow"]
fn every_kind_of_reactant_makes_an_undefined_law_zero() {
    let species = ["S", "I", "P", "Q"].iter().fold(Model::default(), |model, id| model.species(id, 0.0));
    let model = (species.species("A", 5.0))
        .species_with("B", r#"initialAmount="0" hasOnlySubstanceUnits="true" boundaryCondition="true""#)
        .rule("share", "(divide I (plus S I))")
        .reaction("split", "S <-> P", "(divide (minus S (times 2 P)) (plus S P))")
        .reaction("catalyst", "A + I -> I + Q", "(divide (times A I) (plus I P))")
        .reaction("ratio", "A + I -> I + Q", "(divide (divide A I) (plus 1 (divide A I)))")
        .reaction("boundary", "B -> Q", "(divide B (plus B P))")
        .reaction("ruled", "S + I -> 2 I", "(times S share)")
        .reaction("timed", "S + I -> 2 I", &format!("(times (plus 1 (sin time)) {FREQUENCY})"))
        .reaction("entropy", "P -> Q", "(times P (ln P))");
    let scratch = Scratch::with(model.xml());
    for options in ["--method ssa", "--method tau", "--method ssa --scale 3"] {
        let output = scratch.on_both(&format!("run model.xml {options} --seed 1 --steps 1 --select A,Q"));
        assert_eq!(output.ok().stdout, "time,A,Q\n0,5,0\n10,5,0\n");
    }
}

#[test]
fn a_law_that_is_undefined_with_its_reactants_at_hand_is_a_fault() {
    let model = Model::default().species("A", 0.0).species("S", 0.0).species("I", 0.0);
    // The reactant arrives later, and the law does not read it.
    let model = model.reaction("arrive", "-> A", "100").reaction("use", "A -> A + S", FREQUENCY);
    model.quick_ssa("").fails(1, &["the propensity of reaction `use` is not a number"]);
}
