//! `check`'s warnings about units.

use crate::support::{Event, Model, Output, Scratch, when};

/// `A` is a concentration and `N` an amount; `free` declares no unit.
fn model() -> Model {
    let define = |model: Model, (id, unit): (&str, &str)| {
        let xml = format!(
            r#"<unitDefinition id="{id}"><listOfUnits><unit {unit}/></listOfUnits></unitDefinition>"#
        );
        model.with("UnitDefinitions", xml)
    };
    let declare = |model: Model, (id, unit): (&str, &str)| {
        let constant = id == "two";
        model.with(
            "Parameters",
            format!(r#"<parameter id="{id}" value="2" units="{unit}" constant="{constant}"/>"#),
        )
    };
    let units = [
        ("mmol", r#"kind="mole" scale="-3""#),
        ("minute", r#"kind="second" multiplier="60""#),
        ("per_minute", r#"kind="second" multiplier="60" exponent="-1""#),
        ("cubic_dm", r#"kind="metre" scale="-1" exponent="3""#),
    ];
    let parameters = [
        ("k", "per_minute"),
        ("fast", "hertz"),
        ("wait", "minute"),
        ("V", "cubic_dm"),
        ("two", "dimensionless"),
        ("n", "dimensionless"),
    ];
    let base = Model::default()
        .attributes(r#"substanceUnits="mmol" extentUnits="mmol" timeUnits="minute" volumeUnits="litre""#)
        .with("Compartments", r#"<compartment id="cell" size="1" spatialDimensions="3" constant="true"/>"#)
        .species_with("A", r#"initialAmount="1""#)
        .species("N", 1.0)
        .parameter("free", 1.0)
        .function("sum", "(lambda (bvar a) (bvar b) (plus a b))");
    parameters.into_iter().fold(units.into_iter().fold(base, define), declare)
}

fn with_law(law: &str) -> Model {
    model().reaction("J", "A ->", law)
}

fn warnings(output: &Output) -> Vec<&str> {
    output.ok().stderr.lines().filter_map(|line| line.strip_prefix("warning: ")).collect()
}

#[test]
fn consistent_or_undeclared_units_raise_no_warning() {
    for law in [
        "(times k A cell)",
        "(times k A V)",
        "(divide N wait)",
        "(times 2 A)",
        "(times free A)",
        "(times k (plus N 1 free))",
        "(times k (root (power N two)))",
        "(times k (power N n))",
        "(times k N (exp (minus (divide time wait))))",
        "(times k (@sum N (times A cell)))",
        "(piecewise (piece (rateOf N) (gt time 3)) (otherwise 0))",
        "(times k (delay N wait))",
    ] {
        assert_eq!(warnings(&with_law(law).check()), [""; 0], "{law}");
    }
}

#[test]
fn a_formula_is_held_to_its_own_parts_and_to_extent_per_time() {
    for (law, fault) in [
        ("(times k A)", "is in mmol/(min·L), but it should be in mmol/min"),
        ("(times fast N)", "is in Hz·mmol, but it should be in mmol/min"),
        ("(times k (power N two))", "is in mmol^2/min, but it should be in mmol/min"),
        ("(times free (plus N 1 A))", "adds mmol and mmol/L"),
        ("(minus N wait)", "takes the difference of mmol and min"),
        ("(@sum N A)", "adds mmol and mmol/L"),
        ("(piecewise (piece 1 (lt time N)) (otherwise 0))", "compares min and mmol"),
        ("(piecewise (piece N true) (otherwise A))", "chooses between mmol and mmol/L"),
        ("(exp time)", "takes `exp` of a value that is in min, but it should be dimensionless"),
        ("(power 2 N)", "has an exponent that is in mmol, but it should be dimensionless"),
        ("(delay free n)", "has a `delay` that is dimensionless, but it should be in min"),
    ] {
        assert_eq!(warnings(&with_law(law).check()), [format!("the rate of reaction `J` {fault}")]);
    }
    with_law("(times fast N)").check().says(&["a factor of 60", "model.xml:", "<kineticLaw>"]);
    let numbered = with_law("(times 3 N)").xml().replace("<cn>", r#"<cn units="litre">"#);
    Scratch::with(numbered).run("check model.xml").says(&["is in L·mmol"]);
}

#[test]
fn what_sets_a_value_is_held_to_its_unit() {
    let rule = |kind: &str, id: &str, formula: &str| {
        format!(r#"<{kind}Rule variable="{id}">{}</{kind}Rule>"#, crate::support::sbml::math(formula))
    };
    let wrong = model()
        .initially("A", "N")
        .with("Rules", rule("assignment", "V", "wait"))
        .with("Rules", rule("rate", "N", "N"))
        .event(Event { delay: "k", ..when("e", "(gt time wait)", &[("wait", "n")]) });
    assert_eq!(
        warnings(&wrong.check()),
        [
            "the initial assignment to `A` is in mmol, but it should be in mmol/L",
            "the rule for `V` is in min, but it should be in dm^3",
            "the rate rule for `N` is in mmol, but it should be in mmol/min",
            "the delay of event `e` is in 1/min, but it should be in min",
            "the value that event `e` gives to `wait` is dimensionless, but it should be in min",
        ]
    );
}

#[test]
fn declarations_are_checked_too() {
    let counted = model().species_with("C", r#"initialAmount="1" substanceUnits="item""#);
    let faulty = counted.reaction("J", "C ->", "1").with("Parameters", r#"<parameter id="p" units="mM"/>"#);
    assert_eq!(
        warnings(&faulty.check()),
        [
            "the amount of `C`, which reactions change, is in item, but it should be in mmol",
            "there is no unit `mM`"
        ]
    );
}

#[test]
fn older_levels_have_default_units() {
    let law = Model::default().species_with("A", r#"initialAmount="1""#).reaction("J", "A ->", "A").xml();
    assert_eq!(warnings(&Scratch::with(&law).run("check model.xml")), [""; 0]);
    let level_2 =
        law.replace("level3/version2/core", "level2/version2").replace(r#"level="3""#, r#"level="2""#);
    Scratch::with(level_2).run("check model.xml").ok().says(&["is in mol/L, but it should be in mol/s"]);
    let level_1 = r#"<sbml xmlns="http://www.sbml.org/sbml/level1" level="1" version="2"><model>
<listOfUnitDefinitions><unitDefinition name="volume"><listOfUnits><unit kind="liter" scale="-6"/></listOfUnits>
</unitDefinition></listOfUnitDefinitions><listOfCompartments><compartment name="c"/></listOfCompartments>
<listOfSpecies><species name="S" compartment="c" initialAmount="1"/></listOfSpecies>
<listOfReactions><reaction name="J"><kineticLaw formula="k * S"><listOfParameters>
<parameter name="k" value="1" units="hertz"/></listOfParameters></kineticLaw></reaction></listOfReactions></model></sbml>"#;
    Scratch::with(level_1).run("check model.xml").ok().says(&["is in Hz·mol/µL, but it should be in mol/s"]);
}

#[test]
fn many_warnings_are_summarised_and_only_check_gives_them() {
    let many = (0..60).fold(model(), |model, n| model.reaction(&format!("J{n}"), "N ->", "N"));
    let scratch = Scratch::with(many.xml());
    let output = scratch.run("check model.xml");
    assert_eq!(warnings(&output)[5..], ["units are inconsistent in 55 more places"]);
    assert_eq!(warnings(&scratch.run("check model.xml --all-units")).len(), 60);
    assert_eq!(warnings(&scratch.run("generate model.xml --method ssa")), [""; 0]);
}
