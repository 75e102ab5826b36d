//! SBML that is unusual or slightly invalid. Each value is a closed form, which libRoadRunner and
//! COPASI also give where they take the file.

use crate::support::sbml::math;
use crate::support::{Model, Scratch, when};

/// `A -> B` at the rate `k [A]` in a compartment of size 2. It starts with the amounts 8 and 3.
fn conversion(a: &str, b: &str) -> Model {
    (Model::default().size(2.0))
        .species_with("A", &format!(r#"initialAmount="8" {a}"#))
        .species_with("B", &format!(r#"initialAmount="3" {b}"#))
        .with("Parameters", r#"<parameter id="k" value="1" constant="true"/>"#)
        .reaction("convert", "A -> B", "(times k A cell)")
}

fn ruled(model: Model, rule: &str, id: &str, formula: &str) -> Model {
    model.with("Rules", format!(r#"<{rule} variable="{id}">{}</{rule}>"#, math(formula)))
}

#[test]
#[ignore = "slow"]
fn slightly_invalid_models_run_with_a_warning_and_strict_refuses_them() {
    let (plain, constant) = (|| conversion("", ""), r#"constant="true""#);
    let left = |exponent: f64| 8.0 * (-exponent).exp();
    let converted = |exponent| [left(exponent), 11.0 - left(exponent)];
    let at_half = |sets| when("change", "(gt time 0.5)", sets);
    let assigned = "assignmentRule";
    let cases = [
        (
            ruled(plain(), assigned, "k", "(times 4 time)"),
            "a rule changes `k`, which is constant",
            converted(2.0),
        ),
        (ruled(plain(), "rateRule", "k", "4"), "a rule changes `k`, which is constant", converted(3.0)),
        (plain().event(at_half(&[("k", "3")])), "changes `k`, which is constant", converted(2.0)),
        (conversion(constant, ""), "changes `A`, which is constant", [8.0, 11.0]),
        (conversion("", constant).event(at_half(&[("B", "7")])), "`B`, which is constant", [left(1.0), 14.0]),
        (ruled(plain(), assigned, "A", "(plus 2 time)"), "`A`, which is set by a rule", [6.0, 8.0]),
        (ruled(plain(), "rateRule", "A", "1"), "`A`, which is set by a rule", [10.0, 12.0]),
        (
            ruled(conversion("", r#"boundaryCondition="true""#), assigned, "B", "(plus 2 time)")
                .initially("B", "7"),
            "an assignment rule and an initial assignment",
            [left(1.0), 6.0],
        ),
        (
            conversion(r#"initialConcentration="1""#, ""),
            "two initial values",
            [left(1.0) / 4.0, 5.0 - left(1.0) / 4.0],
        ),
        (conversion("", r#"boundaryCondition="False""#), "not `False`", converted(1.0)),
        (conversion("", r#"boundaryConditon="true""#), "did you mean `boundaryCondition`", converted(1.0)),
        // libSBML passes over a misspelt truth value, so here the other two simulators differ.
        (conversion("", r#"boundaryCondition="TRUE""#), "libSBML will ignore it", [left(1.0), 3.0]),
    ];
    for (model, message, amounts) in cases {
        let scratch = Scratch::with(model.xml());
        let output = scratch.quick_ode("--end 1 --steps 1 --select A,B");
        let table = output.says(&["warning", message, "--strict"]).table();
        for (name, amount) in ["A", "B"].into_iter().zip(amounts) {
            assert!((table.last(name) - amount).abs() < 2e-5, "{message}: {name} is {}", table.last(name));
        }
        scratch.run("run model.xml --strict").fails(1, &["error", message]);
    }
}

#[test]
fn stochastic_reactions_leave_constant_and_ruled_species_alone() {
    let model = ruled(conversion(r#"constant="true""#, ""), "assignmentRule", "B", "5");
    let table = model
        .species("C", 0.0)
        .reaction("make", "A -> C", "A")
        .quick_ssa("--select A,B,C --runs 2000 --each --steps 1")
        .table();
    assert!(table.column("A").iter().all(|&a| a == 8.0) && table.column("B").iter().all(|&b| b == 10.0));
    let mean = table.column("C").iter().sum::<f64>() / 2000.0;
    assert!((mean - 40.0).abs() < 4.0 * (40.0f64 / 2000.0).sqrt(), "{mean}");
}

#[test]
fn strict_takes_valid_models_and_holds_a_folder_to_its_model() {
    let scratch = Scratch::with(conversion("", "").xml());
    assert_eq!(scratch.run("check model.xml --strict").ok().stderr, "");
    scratch.write("model.xml", conversion(r#"constant="true""#, "").xml());
    scratch.run("generate model.xml -o out --strict").fails(1, &["which is constant"]);
    scratch.run("generate model.xml -o out").ok();
    scratch.run("run out --strict").fails(1, &["which is constant"]);
}

#[test]
fn functions_of_matlab_need_no_definition() {
    let model = (Model::default().rule("a", "(@log2 (plus 1 time))"))
        .rule("b", "(@max (@log10 1000) (@min time 5))")
        .function("f", "(lambda (bvar x) (@log2 x))")
        .rule("c", "(@f 8)");
    let output = model.quick_ode("--end 7 --steps 7");
    let table = output.says(&["`log2` is called, but not defined"]).table();
    table.assert_follows("a", 1e-14, |t| (1.0 + t).log2());
    table.assert_follows("b", 1e-14, |t| t.clamp(3.0, 5.0));
    table.assert_follows("c", 1e-14, |_| 3.0);
    let own = Model::default().function("log2", "(lambda (bvar x) (times 2 x))").rule("a", "(@log2 8)");
    assert_eq!(own.quick_ode("--strict").table().last("a"), 16.0);
    Model::default().rule("a", "(@log2 1 2)").check().fails(1, &["not a defined function"]);
}

#[test]
fn a_level_3_compartment_of_no_dimensions_has_concentrations_if_it_has_a_size() {
    let decay = |size: &str| {
        let compartment = format!(r#"<compartment id="cell" spatialDimensions="0" {size} constant="true"/>"#);
        let model = Model::default().with("Compartments", compartment);
        model.species_with("S", r#"initialAmount="8""#).reaction("decay", "S ->", "S")
    };
    let sized =
        [(decay(r#"size="4""#), ""), (decay("").initially("cell", "4"), ""), (decay(""), "--set cell=4")];
    for (model, options) in sized {
        let table = model.quick_ode(&format!("--select S {options}")).table();
        table.assert_follows("S", 1e-5, |t| 8.0 * (-t / 4.0).exp());
    }
    let output = decay("").quick_ode("");
    output.table().assert_follows("S", 1e-5, |t| 8.0 * (-t).exp());
    assert!(!output.stderr.contains("warning"), "{}", output.stderr);
}

#[test]
fn units_that_level_2_version_1_would_convert_are_warned_of() {
    let unit = |id, unit| {
        format!(r#"<unitDefinition id="{id}"><listOfUnits><unit {unit}/></listOfUnits></unitDefinition>"#)
    };
    let delayed = crate::support::Event { delay: "1", ..when("later", "(gt time 1)", &[("B", "0")]) };
    let xml = (conversion("", "").event(delayed))
        .with("UnitDefinitions", unit("minute", r#"kind="second" multiplier="60""#))
        .with("UnitDefinitions", unit("mmol", r#"kind="mole" scale="-3""#))
        .with("UnitDefinitions", unit("ml", r#"kind="litre" scale="-3""#))
        .xml()
        .replace(r#"level3/version2/core" level="3" version="2""#, r#"level2" level="2" version="1""#);
    let messages = |tag: &str, attributes: &str| {
        let scratch = Scratch::with(xml.replace(tag, &format!("{tag} {attributes}")));
        scratch.run("generate model.xml -o out").ok().stderr.clone()
    };
    let cases = [
        ("<kineticLaw", r#"timeUnits="minute""#, "the `timeUnits` of a rate law (min) are not converted"),
        (
            "<kineticLaw",
            r#"substanceUnits="mmol""#,
            "(mmol) are not converted to those of the amount of `A` (mol)",
        ),
        (
            r#"<species id="B""#,
            r#"substanceUnits="mmol""#,
            "(mol) are not converted to those of the amount of `B`",
        ),
        (r#"<species id="A""#, r#"spatialSizeUnits="ml""#, "`spatialSizeUnits` of a species (mL)"),
        (r#"<event id="later""#, r#"timeUnits="minute""#, "of an event's delay (min)"),
    ];
    for (tag, attributes, warning) in cases {
        assert!(messages(tag, attributes).contains(warning), "{}", messages(tag, attributes));
    }
    assert!(!messages("<kineticLaw", r#"timeUnits="second" substanceUnits="mole""#).contains("warning"));
}

#[test]
fn fbc_may_describe_a_kinetic_model_but_not_pose_a_flux_balance_problem() {
    let package =
        r#"xmlns:fbc="http://www.sbml.org/sbml/level3/version1/fbc/version2" fbc:required="false" level="#;
    let model =
        conversion(r#"fbc:charge="-1" fbc:chemicalFormula="C3H3O3""#, "").attributes(r#"fbc:strict="false""#);
    let xml = model.xml().replace("level=", package).replace("</model>", "<fbc:listOfObjectives/></model>");
    Scratch::with(&xml)
        .quick_ode("--select A --strict")
        .table()
        .assert_follows("A", 1e-5, |t| 8.0 * (-t).exp());
    let refused = [
        xml.replace("<reaction ", r#"<reaction fbc:upperFluxBound="k" "#),
        xml.replace(
            "<fbc:listOfObjectives/>",
            "<fbc:listOfObjectives><fbc:objective/></fbc:listOfObjectives>",
        ),
        xml.replace("kineticLaw", "annotation"),
    ];
    for xml in refused {
        Scratch::with(xml).run("check model.xml").fails(1, &["package `fbc`"]);
    }
}
