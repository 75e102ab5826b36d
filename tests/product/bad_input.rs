//! Damaged and hostile files get a quick refusal with status 1.

use std::time::{Duration, Instant};

use crate::support::{Model, Scratch};

const GOOD: &str = include_str!("../../models/seasonal-epidemic.xml");

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, message: &str) {
    let started = Instant::now();
    Scratch::with(bytes).run("run model.xml --method ssa").fails(1, &[message]);
    assert!(started.elapsed() < Duration::from_secs(20));
}

#[test]
fn files_that_are_no_model_are_named_for_what_they_are() {
    assert_refused("", "model.xml is empty");
    assert_refused(" \n", "model.xml is empty");
    assert_refused(&GOOD[..GOOD.len() / 2], "ends before its XML is complete");
    assert_refused("<!DOCTYPE html>\n<html><body><p>Not found<br></body></html>", "a web page");
    assert_refused(
        "<?xml version=\"1.0\"?>\n<!-- saved page -->\n<html><meta charset=utf-8></html>",
        "a web page",
    );
    assert_refused(b"PK\x03\x04rest", "compressed archive");
    assert_refused(b"PK\x03\x04\0\0[Content_Types].xml", "a spreadsheet");
    assert_refused(r"{\rtf1\ansi @model<probabilistic>}", "rich text");
    assert_refused("version https://git-lfs.github.com/spec/v1\n", "git lfs pull");
    assert_refused(format!("```xml\n{GOOD}```\n"), "a fence of Markdown");
    assert_refused("// Mine\n{\"neurons\": []}", "JSON has no comments");
    assert_refused("{\"neurons\": [],\n}", "remove the comma");
    assert_refused((0..=255).collect::<Vec<u8>>(), "not a model in a known format");
    let attributes: String = (0..100_000).map(|n| format!(" a{n}=''")).collect();
    assert_refused(format!("<sbml{attributes}/>"), "limit of 1000 attributes");
    assert_refused("<svg/>", "not <svg>");
    assert_refused(GOOD.replace("</listOfSpecies>", "</listOfSpices>"), "not well-formed XML");
    Scratch::new().run("check absent.xml").fails(1, &["cannot read absent.xml"]);
}

fn nested(depth: usize) -> Model {
    Model::default().rule("y", &format!("{}time{}", "(minus 1 ".repeat(depth), ")".repeat(depth)))
}

#[test]
#[ignore = "slow"]
fn absurdly_deep_math_is_refused_and_deep_math_runs() {
    assert_refused(nested(200_000).xml(), "deeper than the limit");
    assert_eq!(nested(1901).ssa("--steps 1").table().last("y"), -9.0);
    for formula in [
        "(".repeat(500_000),
        "-".repeat(500_000),
        "1-".repeat(500_000),
        format!("{}1{}", "(".repeat(900), ("-1".repeat(900) + ")").repeat(900)),
    ] {
        let level_1 = format!(
            r#"<sbml level="1" version="2"><model><listOfRules><algebraicRule formula="{formula}"/></listOfRules></model></sbml>"#
        );
        assert_refused(level_1, "deeper than the limit");
    }
}

#[test]
fn entity_bombs_and_external_entities_are_refused() {
    let entities: String =
        (1..12).map(|n| format!("<!ENTITY e{n} \"{}\">", format!("&e{};", n - 1).repeat(10))).collect();
    for declarations in
        [format!("<!ENTITY e0 \"lol\">{entities}"), "<!ENTITY e11 SYSTEM \"model.xml\">".to_owned()]
    {
        assert_refused(format!("<!DOCTYPE sbml [{declarations}]><sbml>&e11;</sbml>"), "entity declarations");
    }
}

#[test]
fn functions_that_expand_without_bound_are_refused() {
    let first = Model::default().function("f0", "(lambda (bvar x) (plus x x))");
    let doubling = (1..40).fold(first, |model, n| {
        model.function(&format!("f{n}"), &format!("(lambda (bvar x) (@f{0} (@f{0} x)))", n - 1))
    });
    assert_refused(doubling.xml(), "the limit of");
}

#[test]
fn long_chains_of_rules_do_not_explode() {
    let first = Model::default().species("A", 1.0).rule("r0", "A");
    let chain =
        (1..3000).fold(first, |model, n| model.rule(&format!("r{n}"), &format!("(times r{0} r{0})", n - 1)));
    let scratch = Scratch::with(chain.reaction("decay", "A ->", "r2999").xml());
    scratch.run("generate model.xml --method ssa -o out").ok();
    assert!(scratch.read("out/model.cu").len() < 1_000_000);
}
