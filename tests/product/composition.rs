//! Hierarchical models: SBML's `comp` package.

use crate::support::sbml::math;
use crate::support::{Event, Model, Scratch, when};

const ONE_STEP: &str = "--end 1 --steps 1 --select";

/// A `<model>` of the given elements, with these `<c:submodel>`s and `<c:port>`s.
fn composed(model: Model, submodels: &str, ports: &str) -> String {
    let xml = model.xml();
    let own = &xml[xml.find("<model").unwrap()..xml.find("</model>").unwrap()];
    format!(
        "{own}<c:listOfSubmodels>{submodels}</c:listOfSubmodels><c:listOfPorts>{ports}</c:listOfPorts></model>\n"
    )
}

fn plain(model: Model) -> String {
    composed(model, "", "")
}

/// A file of a main model, model definitions by id, and external definitions.
fn file(main: &str, definitions: &[(&str, &str)], external: &str) -> String {
    let define = |(id, model): &(&str, &str)| {
        let opened = model.replacen("<model", &format!("<c:modelDefinition id=\"{id}\""), 1);
        opened.replace("</model>", "</c:modelDefinition>")
    };
    format!(
        r#"<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2"
xmlns:c="http://www.sbml.org/sbml/level3/version1/comp/version1" c:required="true">
{main}<c:listOfModelDefinitions>{}</c:listOfModelDefinitions>
<c:listOfExternalModelDefinitions>{external}</c:listOfExternalModelDefinitions></sbml>"#,
        definitions.iter().map(define).collect::<String>()
    )
}

fn submodel(id: &str, model: &str, attributes: &str, deletions: &[&str]) -> String {
    let deletions: String = deletions.iter().map(|target| format!("<c:deletion {target}/>")).collect();
    format!(
        r#"<c:submodel c:id="{id}" c:modelRef="{model}" {attributes}><c:listOfDeletions>{deletions}</c:listOfDeletions></c:submodel>"#
    )
}

fn sub(id: &str, model: &str) -> String {
    submodel(id, model, "", &[])
}

fn replaces(submodel: &str, target: &str, deeper: &str) -> String {
    format!(
        r#"<c:listOfReplacedElements><c:replacedElement c:submodelRef="{submodel}" {target}>{deeper}</c:replacedElement></c:listOfReplacedElements>"#
    )
}

fn linked(id: &str, value: f64, link: &str) -> Model {
    let parameter = format!(r#"<parameter id="{id}" value="{value}" constant="false">{link}</parameter>"#);
    Model::default().with("Parameters", parameter)
}

fn external(source: &str) -> String {
    format!(r#"<c:externalModelDefinition c:id="part" c:source="{source}"/>"#)
}

fn importing(source: &str) -> String {
    file(&composed(Model::default(), &sub("a", "part"), ""), &[], &external(source))
}

/// The values of `columns` at time 1.
#[track_caller]
fn values(xml: &str, columns: &str) -> Vec<f64> {
    Scratch::with(xml).quick_ssa(&format!("{ONE_STEP} {columns}")).table().rows[1][1..].to_vec()
}

fn doubler() -> Model {
    Model::default().parameter("x", 3.0).rule("y", "(times 2 x)")
}

#[test]
fn each_submodel_has_its_own_copy_under_its_own_name() {
    let inner = plain(doubler().size(2.0).species("S", 8.0));
    let middle = composed(Model::default(), &sub("in", "inner"), "");
    let main = composed(Model::default(), &(sub("a", "inner") + &sub("b", "middle")), "");
    let xml = file(&main, &[("inner", &inner), ("middle", &middle)], "");
    assert_eq!(values(&xml, "a__y,b__in__y,a__S,[b__in__S] --set a__x=5"), [10.0, 6.0, 8.0, 4.0]);

    let crowded = composed(Model::default().parameter("a__x", 1.0), &sub("a", "inner"), "");
    let xml = file(&crowded, &[("inner", &inner)], "");
    assert_eq!(values(&xml, "a__x,a__x_,a__y"), [1.0, 3.0, 6.0]);
    Scratch::with(xml).run("check model.xml").says(&["`a__x` is taken"]);
}

#[test]
fn replacements_reach_through_ports_and_nested_submodels() {
    let inner = composed(doubler(), "", r#"<c:port c:id="input" c:idRef="x"/>"#);
    let port = r#"<c:port c:id="deep" c:idRef="in"><c:sBaseRef c:portRef="input"/></c:port>"#;
    let middle = composed(Model::default(), &sub("in", "inner"), port);
    for link in [
        replaces("a", r#"c:portRef="deep""#, ""),
        replaces("a", r#"c:idRef="in""#, r#"<c:sBaseRef c:idRef="x"/>"#),
    ] {
        let main = composed(linked("z", 7.0, &link), &sub("a", "middle"), "");
        assert_eq!(values(&file(&main, &[("inner", &inner), ("middle", &middle)], ""), "a__in__y"), [14.0]);
    }
}

#[test]
fn an_element_brought_in_by_replaced_by_takes_the_outer_name_and_can_be_replaced_in_turn() {
    let inner = plain(doubler());
    let link = r#"<c:replacedBy c:submodelRef="in" c:idRef="x"/>"#;
    let middle = composed(linked("w", 100.0, link).rule("v", "(plus w 1)"), &sub("in", "inner"), "");
    assert_eq!(values(&file(&middle, &[("inner", &inner)], ""), "w,v,in__y"), [3.0, 4.0, 6.0]);
    let main = composed(linked("z", 7.0, &replaces("a", r#"c:idRef="w""#, "")), &sub("a", "middle"), "");
    let xml = file(&main, &[("inner", &inner), ("middle", &middle)], "");
    assert_eq!(values(&xml, "a__v,a__in__y"), [8.0, 14.0]);
}

#[test]
fn conversion_factors_apply_to_what_is_read_and_to_what_is_set() {
    let inner = plain(doubler().event(when("e", "(geq time 0.5)", &[("x", "(plus x 1)")])));
    let link = replaces("a", r#"c:idRef="x" c:conversionFactor="milli""#, "");
    let main = composed(linked("z", 4000.0, &link).parameter("milli", 1000.0), &sub("a", "inner"), "");
    assert_eq!(values(&file(&main, &[("inner", &inner)], ""), "z,a__y"), [5000.0, 10.0]);
}

#[test]
fn time_and_extent_factors_multiply_through_the_levels() {
    let event = Event { delay: "0.0625", ..when("e", "(geq time 0.03125)", &[("at", "time")]) };
    let inner = Model::default().species("S", 0.0).reaction("J", "-> S", "16").rule("own", "J");
    let inner = plain(inner.parameter("at", 0.0).event(Event { late_values: true, ..event }));
    let level = |model, time, extent| {
        let factors = r#"c:timeConversionFactor="t" c:extentConversionFactor="x""#;
        let own = Model::default().parameter("t", time).parameter("x", extent);
        composed(own, &submodel("s", model, factors, &[]), "")
    };
    let xml =
        file(&level("middle", 2.0, 3.0), &[("inner", &inner), ("middle", &level("inner", 4.0, 5.0))], "");
    assert_eq!(values(&xml, "s__s__J,s__s__own,s__s__at"), [16.0 * 15.0 / 8.0, 16.0, 0.09375]);
}

#[test]
fn rate_rules_rates_and_delays_keep_the_submodels_own_units() {
    let inner = Model::default()
        .parameter("x", 0.0)
        .with("Rules", format!(r#"<rateRule variable="x">{}</rateRule>"#, math("6")))
        .rule("speed", "(rateOf x)")
        .rule("earlier", "(delay x 0.125)");
    let link = replaces("a", r#"c:idRef="x" c:conversionFactor="f""#, "");
    let own = linked("z", 0.0, &link).parameter("f", 10.0).parameter("t", 2.0);
    let main = composed(own, &submodel("a", "inner", r#"c:timeConversionFactor="t""#, &[]), "");
    let scratch = Scratch::with(file(&main, &[("inner", &plain(inner))], ""));
    let table = scratch.quick(&format!("run model.xml {ONE_STEP} z,a__speed,a__earlier")).table();
    for (name, expected) in [("z", 30.0), ("a__speed", 6.0), ("a__earlier", 2.25)] {
        assert!((table.last(name) - expected).abs() < 1e-9, "{name}: {}", table.last(name));
    }
}

#[test]
fn local_parameters_and_functions_are_replaced_too() {
    let local =
        r#"<listOfLocalParameters><localParameter metaid="own" id="k" value="2"/></listOfLocalParameters>"#;
    let inner = Model::default().function("f", "(lambda (bvar x) x)").function("g", "(lambda (bvar x) 0)");
    let inner = plain(inner.species("S", 0.0).reaction("J", "-> S", "(@f k)"))
        .replace("</kineticLaw>", &format!("{local}</kineticLaw>"));
    let with = |own: Model| file(&composed(own, &sub("a", "inner"), ""), &[("inner", &inner)], "");
    assert_eq!(values(&with(linked("z", 7.0, &replaces("a", r#"c:metaIdRef="own""#, ""))), "a__J"), [7.0]);
    let inward = linked("z", 7.0, r#"<c:replacedBy c:submodelRef="a" c:metaIdRef="own"/>"#);
    assert_eq!(values(&with(inward), "z,a__J"), [2.0, 2.0]);
    let (lambda, link) = (math("(lambda (bvar x) (@g x))"), replaces("a", r#"c:idRef="f""#, ""));
    let outer = Model::default().function("g", "(lambda (bvar x) (times 5 x))").with(
        "FunctionDefinitions",
        format!(r#"<functionDefinition id="h">{lambda}{link}</functionDefinition>"#),
    );
    assert_eq!(values(&with(outer), "a__J"), [10.0]);
}

#[test]
fn deletions_remove_events_rules_and_local_parameters() {
    let inner =
        doubler().species("S", 0.0).reaction("J", "-> S", "x").event(when("e", "true", &[("x", "9")]));
    let local =
        r#"<listOfLocalParameters><localParameter metaid="own" id="x" value="1"/></listOfLocalParameters>"#;
    let inner = plain(inner)
        .replace("</kineticLaw>", &format!("{local}</kineticLaw>"))
        .replace("<assignmentRule", r#"<assignmentRule metaid="rule""#)
        .replace(r#"id="y""#, r#"id="y" value="-1""#);
    let without = |deletions: &[&str]| {
        file(
            &composed(Model::default(), &submodel("a", "inner", "", deletions), ""),
            &[("inner", &inner)],
            "",
        )
    };
    assert_eq!(values(&without(&[]), "a__x,a__y,a__J"), [9.0, 18.0, 1.0]);
    let all = [r#"c:idRef="e""#, r#"c:metaIdRef="rule""#, r#"c:metaIdRef="own""#];
    assert_eq!(values(&without(&all), "a__x,a__y,a__J"), [3.0, -1.0, 3.0]);
    let output = Scratch::with(without(&[r#"c:idRef="x""#])).run("check model.xml");
    output.fails(1, &["`x` is used, but is deleted", "removed by this"]);
}

#[test]
fn a_replaced_species_is_shared_by_the_reactions_of_both_models() {
    let inner =
        plain(Model::default().species("S", 1.0).species("P", 0.0).reaction("J", "S -> P", "(times 99 S)"));
    let link = replaces("a", r#"c:idRef="S""#, "");
    let shared = format!(
        r#"<species id="T" compartment="cell" initialAmount="40" hasOnlySubstanceUnits="true">{link}</species>"#
    );
    let main = composed(Model::default().with("Species", shared), &sub("a", "inner"), "");
    let output = Scratch::with(file(&main, &[("inner", &inner)], "")).quick_ssa("--end 1 --steps 1");
    assert_eq!(output.ok().stdout, "time,T,a__P\n0,40,0\n1,0,40\n");
}

#[test]
fn imports_are_read_from_their_own_folders_and_travel_with_a_program() {
    let old = r#"<sbml xmlns="http://www.sbml.org/sbml/level1" level="1" version="2"><model name="old">
<listOfCompartments><compartment name="c"/></listOfCompartments>
<listOfSpecies><species name="S" compartment="c" initialAmount="1"/></listOfSpecies>
<listOfReactions><reaction name="J" reversible="false"><listOfProducts><speciesReference species="S"/></listOfProducts>
<kineticLaw formula="200 - 70 * S"/></reaction></listOfReactions></model></sbml>"#;
    let scratch = Scratch::new();
    for folder in ["work", "parts"] {
        std::fs::create_dir(scratch.path(folder)).unwrap();
    }
    scratch.write("work/main.xml", importing("../parts/middle.xml"));
    scratch.write("parts/middle.xml", importing("old%20one.xml"));
    scratch.write("parts/old one.xml", old);
    let fault = ["`a__a__J`", "old one.xml:5:1", "200 - 70 * S"];
    scratch.quick("run work/main.xml --method ssa").fails(1, &fault);
    scratch.run("generate work/main.xml --method ssa -o program").ok();
    assert!(scratch.read("program/model.cu").contains("line 5 of ../parts/old_one.xml"));
    for folder in ["work", "parts"] {
        std::fs::remove_dir_all(scratch.path(folder)).unwrap();
    }
    scratch.quick("run program").fails(1, &fault);
    scratch.run("generate program/source/model/main.xml --method ssa -o again").ok();
    assert_eq!(scratch.read("again/model.cu"), scratch.read("program/model.cu"));
}

#[test]
fn faults_in_an_import_point_into_that_file() {
    let scratch = Scratch::with(importing("part.xml"));
    scratch.run("check model.xml").fails(1, &["no file part.xml", "model.xml:"]);
    scratch.write("part.xml", Model::default().rule("y", "nothing").xml());
    scratch.run("check model.xml").fails(1, &["`nothing`, which is not defined", "part.xml:10:"]);
    scratch.write("part.xml", "<sbml>\n<model></sbml>\n");
    scratch.run("check model.xml").fails(1, &["not well-formed", "part.xml:2:"]);
    scratch.write("part.xml", importing("model.xml"));
    scratch.run("check model.xml").fails(1, &["contain itself"]);
    for source in ["https://models.invalid/part.xml", "urn:miriam:part", "/part.xml"] {
        Scratch::with(importing(source)).run("check model.xml").fails(1, &[source, "not supported"]);
    }
}

#[test]
fn wrong_references_are_errors() {
    let inner = plain(doubler());
    let twice =
        replaces("a", r#"c:idRef="x" c:conversionFactor="z""#, "") + &replaces("a", r#"c:idRef="x""#, "");
    for (link, message) in [
        (replaces("b", r#"c:idRef="x""#, ""), "no submodel `b`"),
        (replaces("a", r#"c:idRef="q""#, ""), "no element with the id `q`"),
        (replaces("a", r#"c:portRef="x""#, ""), "no port `x`"),
        (replaces("a", "", ""), "exactly one of"),
        (replaces("a", r#"c:idRef="x""#, r#"<c:sBaseRef c:idRef="x"/>"#), "`x` is not a submodel"),
        (replaces("a", r#"c:idRef="cell""#, ""), "<parameter> cannot replace a <compartment>"),
        (replaces("a", r#"c:idRef="x" c:conversionFactor="q""#, ""), "no parameter `q`"),
        (twice, "already replaced"),
        (r#"<c:replacedby c:submodelRef="a" c:idRef="x"/>"#.to_owned(), "<replacedby> does not belong"),
    ] {
        let main = composed(linked("z", 1.0, &link), &sub("a", "inner"), "");
        let output = Scratch::with(file(&main, &[("inner", &inner)], "")).run("check model.xml");
        output.fails(1, &[message, "model.xml:"]);
    }
}

#[test]
fn check_warns_of_a_replacement_in_other_units() {
    let inner = plain(doubler()).replace(r#"id="x""#, r#"id="x" units="gram""#);
    let check = |factor: &str| {
        let own =
            linked("z", 1.0, &replaces("a", &format!(r#"c:idRef="x" {factor}"#), "")).parameter("f", 1e-3);
        let main = composed(own, &sub("a", "inner"), "").replace(r#"id="z""#, r#"id="z" units="kilogram""#);
        Scratch::with(file(&main, &[("inner", &inner)], "")).run("check model.xml")
    };
    check("").ok().says(&["`z` (kg) replaces `x` (g)"]);
    assert_eq!(check(r#"c:conversionFactor="f""#).ok().stderr, "");
}

#[test]
fn runaway_expansion_is_refused() {
    let tower = |height: usize, ids: &[&str]| {
        let floor = |n: usize| {
            let submodels = ids.iter().filter(|_| n < height).map(|id| sub(id, &format!("m{}", n + 1)));
            (format!("m{n}"), composed(Model::default(), &submodels.collect::<String>(), ""))
        };
        let floors: Vec<_> = (0..=height).map(floor).collect();
        let definitions: Vec<_> = floors[1..].iter().map(|(id, model)| (&id[..], &model[..])).collect();
        Scratch::with(file(&floors[0].1, &definitions, "")).run("check model.xml")
    };
    assert!(tower(8, &["a", "b"]).ok().stdout.contains("511 compartments"));
    tower(60, &["a", "b"]).fails(1, &["limit of 100000 submodels"]);
    tower(101, &["a"]).fails(1, &["limit of 100"]);
}

#[test]
fn a_species_takes_the_nearest_conversion_factor() {
    let maker = |own: Model| own.species("S", 0.0).reaction("J", "-> S", "1");
    let with = |factor| Model::default().attributes(r#"conversionFactor="f""#).parameter("f", factor);
    let own = maker(with(3.0).parameter("g", 5.0))
        .species_with("T", r#"initialAmount="0" conversionFactor="g""#)
        .reaction("K", "-> T", "1");
    let middle = composed(maker(with(7.0)), &sub("in", "bare"), "");
    let submodels = sub("a", "bare") + &sub("b", "own") + &sub("c", "middle") + &sub("d", "own");
    let link = replaces("d", r#"c:idRef="S""#, "");
    let shared = format!(r#"<species id="U" compartment="cell" initialAmount="0">{link}</species>"#);
    let main = composed(with(2.0).with("Species", shared), &submodels, "");
    let definitions =
        [("bare", &plain(maker(Model::default()))[..]), ("own", &plain(own)), ("middle", &middle)];
    let output = Scratch::with(file(&main, &definitions, ""))
        .quick_ode(&format!("{ONE_STEP} a__S,b__S,b__T,c__in__S,U"));
    let row = &output.table().rows[1];
    assert!(row[1..].iter().zip([2.0, 3.0, 5.0, 7.0, 2.0]).all(|(a, b)| (a - b).abs() < 1e-12), "{row:?}");
}
