//! PL5's model definitions are followed, or refused.

use super::system;
use crate::support::Scratch;

const PATTERNS: &str = "!evolve { ?[a -> v]'h; ?[a -> ]'h; }\n!leave { ?[a]'h -> b ?[ ]'h; }\n\
                        !enter { a ?[ ]'h -> ?[b]'h; }\n!split { ?[a]'h -> ?[b]'h ?[ ]'h; }\n";
const RULES: &str = "[a --> b]'2; [x]'2 --> y []'2; z []'2 --> [z]'2;";

fn defined(definition: &str, rules: &str) -> Scratch {
    let scratch = system(&format!("@mu = [[]'2]'1; @ms(2) = a*5, x*5; {rules}"));
    scratch.write("semantics.pli", format!("{PATTERNS}{definition}\n"));
    scratch.edit("model.pli", "def main", "@include \"semantics.pli\"\ndef main");
    scratch
}

fn bounded(bounds: &str, rules: &str) -> Scratch {
    defined(&format!("@model(membrane_division) = {bounds};"), rules)
}

/// The rules that the generated source lists as blocking, each by the object that it consumes.
fn blocking(scratch: &Scratch) -> String {
    scratch.run("generate model.pli -o out").ok();
    let source = scratch.read("out/model.cu");
    let rows = source.lines().filter(|line| line.contains("BLOCKING <<"));
    rows.map(|row| row.rsplit(": ").next().unwrap()).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_bounds_decide_which_rules_block_a_membrane() {
    // No rule of the model divides a membrane, so the bound on `split` does not matter.
    let cases = [
        ("evolve, @1{enter, leave, split}", "x in 2"),
        ("@2{@1{leave, enter}, split}, @{evolve}", "x in 2"),
        ("@1{evolve, @1{leave}, enter}", "a in 2, x in 2"),
        ("leave, {@1{evolve, enter}}", "a in 2"),
        ("evolve, leave, @1{enter}", ""),
    ];
    for (bounds, expected) in cases {
        assert_eq!(blocking(&bounded(bounds, RULES)), expected, "{bounds}");
    }
    // Bounds count in each membrane, so rules of different labels need not share one.
    let apart = bounded("@1{evolve}, @1{leave}", "[x]'2 --> y []'2; [y --> b]'1;");
    assert_eq!(blocking(&apart), "y in 1, x in 2");
    let empty = bounded("evolve, @1{leave}", "[a]'2 --> +[]'2;");
    assert_eq!(blocking(&empty), "a in 2");
    empty.run("check model.pli").says(&["taken to send out nothing"]).ok();
}

#[test]
fn a_rule_takes_the_first_pattern_by_name_that_it_fits() {
    let definition =
        "!calm { ?1[a]'h -> ?1[b]'h; } !echo { ?[a1]'h -> ?[a1]'h; } !named { ?[x]'h -> +[y, z]'h; }
                      !rest { ?[a -> v]'h; } @model(mine) = rest, echo, @1{named, calm};";
    let rules =
        "@ms(2) += c, e, f, g; [a --> b]'2; [c]'2 --> +[b]; [e --> e]'2; [f]'2 --> -[f]; [g --> b*2]'2;
                 [x]'2 --> +[z, y];";
    let scratch = defined(definition, rules);
    scratch.edit("model.pli", "<membrane_division>", "<mine>");
    assert_eq!(blocking(&scratch), "a in 2, x in 2, e in 2");
}

#[test]
fn a_definition_with_another_semantics_is_refused() {
    let cases = [
        ("@1{evolve}, @1{leave, enter}", "and one of this"),
        ("evolve, leave, enter", "several times at once"),
        ("evolve, @2{leave, enter}", "this bound is not 1"),
        ("@0{evolve}, @1{leave, enter}", "this bound is not 1"),
        ("evolve, @1{leave}", "none of its patterns has the form of the rule"),
        ("evolve, @1{leave, entre}", "no pattern has the name `entre`"),
        ("evolve | leave", "cannot be read"),
        ("evolve; @model(membrane_division) = leave", "two different definitions"),
    ];
    for (bounds, why) in cases {
        bounded(bounds, RULES).run("check model.pli").fails(1, &[why, "semantics.pli:5"]);
    }
    bounded("evolve", "[a --> b, @d]'2;").run("check model.pli").fails(1, &["`@d`", "`[a]'2 --> b`"]);
    let scratch = defined("!swap { [u]'h1 <--> [v]'h2; } @model(tissue) = swap, @1{split};", "");
    scratch.edit("model.pli", "<membrane_division>", "<tissue>");
    scratch
        .run("check model.pli")
        .fails(1, &["`tissue` are not supported", "no rule of active membranes fits"]);

    let scratch = Scratch::new();
    let main = "def main() { @mu = []'1; @ms(1) = a; [a --> b]'1 :: 1; }";
    scratch.write("m.pli", format!("@model<probabilistic>\n@include \"my_model.pli\"\n{main}"));
    scratch.run("check m.pli").says(&["`my_model.pli` is not beside the model"]).ok();
    scratch.write("my_model.pli", format!("{PATTERNS}@model(probabilistic) = @1{{evolve}};"));
    scratch.run("check m.pli").fails(1, &["my_model.pli:5", "a bound on how often rules apply"]);
}
