//! PL5's model definitions are followed, or refused.

use super::system;
use crate::support::Scratch;

const PATTERNS: &str = "!evolve { ?[a -> v]'h; ?[a -> ]'h; }\n!leave { ?[a]'h -> b ?[ ]'h; }\n\
                        !enter { a ?[ ]'h -> ?[b]'h; }\n!split { ?[a]'h -> ?[b]'h ?[ ]'h; }\n";

/// With the definition in an included file, and in the model's own.
fn defined(definition: &str) -> [Scratch; 2] {
    let text = format!("{PATTERNS}@model(membrane_division) = {definition};\n");
    ["@include \"semantics.pli\"\n", &text].map(|line| {
        let scratch =
            system("@mu = [[]'2]'1; @ms(2) = a*5, x*5; [a --> b]'2; [x]'2 --> y []'2; z []'2 --> [z]'2;");
        scratch.write("semantics.pli", &text);
        scratch.edit("model.pli", "def main", &format!("{line}def main"));
        scratch
    })
}

#[test]
fn a_definition_of_active_membranes_runs() {
    // No rule of the model divides a membrane, so the bound on `split` does not matter.
    for definition in ["evolve, @1{enter, leave, split}", "@2{@1{leave, enter}, split}, {evolve}"] {
        for scratch in defined(definition) {
            let output = scratch.quick("run model.pli --steps 1 --select b,y --device cpu");
            assert_eq!(output.table().rows[1], [1.0, 5.0, 1.0]);
            assert!(!output.stderr.contains("warning"), "{}", output.stderr);
        }
    }
}

#[test]
fn a_definition_with_another_semantics_is_refused() {
    let cases = [
        ("@1{evolve}, @1{leave, enter}", "this bounds the rules of `evolve`"),
        ("evolve, leave, enter", "several rules at once"),
        ("evolve, @2{leave, enter}", "several rules at once"),
        ("evolve, @1{leave}, @1{enter}", "several rules at once"),
        ("evolve, @1{leave}", "none of its patterns has the form of this rule"),
        ("evolve, @1{leave, entre}", "no pattern has this name"),
        ("evolve | leave", "cannot be read"),
    ];
    for (definition, why) in cases {
        for scratch in defined(definition) {
            scratch.run("check model.pli").fails(1, &[why]);
        }
    }
    let scratch = Scratch::new();
    let main = "def main() { @mu = []'1; @ms(1) = a; [a --> b]'1 :: 1; }";
    scratch.write("m.pli", format!("@model<probabilistic>\n@include \"my_model.pli\"\n{main}"));
    scratch.run("check m.pli").says(&["`my_model.pli` is not beside the model"]).ok();
    scratch.write("my_model.pli", format!("{PATTERNS}@model(probabilistic) = @1{{evolve}};"));
    scratch.run("check m.pli").fails(1, &["my_model.pli:5", "a bound on how often rules apply"]);
}
