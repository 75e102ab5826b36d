//! Mistakes and their messages. `engine/generate/sbml/tests.rs` holds the meaning of correct files to libAntimony's.

use super::{read, recognises};
use crate::diagnostic::{Diagnostic, Source};
use crate::engine::DEEP_STACK_BYTES;
use crate::model::reactions::Network;
use crate::read::Settings;

fn source(name: &str, text: &str) -> Source {
    Source::new(name.to_owned(), text.to_owned())
}

fn outcome(text: &str) -> (Option<Network>, Vec<Diagnostic>) {
    let read = || match read(&source("model.ant", text), &Settings::default()) {
        Ok((network, warnings)) => (Some(network), warnings),
        Err(failure) => (None, failure.diagnostics().to_vec()),
    };
    let thread = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES);
    std::thread::scope(|scope| thread.spawn_scoped(scope, read).unwrap().join().unwrap())
}

/// Each case is a model, the text that its only message points at, and words of the message, its help or its suggestions.
#[track_caller]
fn assert_messages(are_errors: bool, cases: &[(&str, &str, &str)]) {
    let fault = |&(text, marked, words): &(&str, &str, &str)| {
        let (network, messages) = outcome(text);
        let fits = matches!(&messages[..], [only] if {
            let (span, located) = (only.labels[0].0, only.located());
            &text[span.start..span.end] == marked && format!("{} {:?}", located.message, located.help).contains(words)
        });
        (!fits || network.is_none() != are_errors).then(|| format!("{text}\n  {messages:?}\n"))
    };
    let faults = String::from_iter(cases.iter().filter_map(fault));
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn slips_of_syntax_are_explained() {
    assert_messages(
        true,
        &[
            ("A <-> B; 1", "<->", "write `->`"),
            ("A → B; 1", "→", "write `->`"),
            ("A -> B\nA = 1", "", "`;` and the reaction's rate"),
            ("A -> B, k*A", ",", "`;` and the reaction's rate"),
            ("2*A -> B; 1", "*", "without `*`"),
            ("A -> 0; 1", ";", "leave this side empty"),
            ("A -> B; [A]", "[", "without brackets"),
            ("A -> B; k A", "A", "write a product with `*`"),
            ("A -> B; (1 + A\nA = 1", "", "ends with `\\\\`"),
            ("$A -> B; 2*$A", "$", "only in a reaction's equation"),
            ("2E1 -> B; 1", "->", "put a space"),
            ("species A = 1 in cell", "in", "the compartment first"),
            ("\u{1b}[1mx = 1", "\u{1b}", "colour code"),
            ("x = 2**3", "**", "`^`"),
            ("x = 1, y = 2", ",", "with `;`"),
            ("x = 1,5", ",", "with `;`"),
            ("x = 1e999", "1e999", "too large"),
            ("x = −1", "−", "ASCII"),
            ("x’ = 1", "’", "ASCII"),
            ("dx/dt = 1", "/", "x' = ..."),
            ("parameter k = 1", "k", "needs no keyword"),
            ("specie A", "A", "did you mean `species`"),
            ("time = 3", "time", "fixed meaning"),
            ("x = sqrt(1, 2)", "sqrt", "takes 1 argument"),
            ("x = 1\nat time = 5: x = 2", "=", "`==`"),
            ("x = 1\nat (time > 5) x = 2", "x", "`:` and the event's assignments"),
            ("x = 1\nat time > 5, priorty = 1: x = 2", "priorty", "did you mean `priority`"),
            ("x = 1\nat time > 5, t0 = 0: x = 2", "0", "`true` or `false`"),
            ("model m\nx = 1", "m", "has no `end`"),
            ("x = 1\nend", "end", "closes no"),
            ("x = 1 /* note", "/", "never closed"),
            ("x = 1; x is \"name", "\"", "never closed"),
            ("function f(x)\nx\n2*x\nend", "2", "one formula"),
            ("function exp(x) x end", "exp", "built-in"),
            ("unit time = 60 second", "unit", "`time_unit`"),
        ],
    );
}

#[test]
fn slips_of_meaning_are_explained() {
    assert_messages(
        true,
        &[
            ("A -> B; kcta*A\nkcat = 1", "kcta", "did you mean `kcat`"),
            ("x := sin(t)", "t", "called `time`"),
            ("x := sin(Time)", "Time", "did you mean `time`"),
            ("dose = 1\nat time > 1: dsoe = 2", "dsoe", "did you mean `dose`"),
            ("k = 1; x = 2k", "k", "as in `2*k`"),
            ("k = 1; x = k(2)", "k", "write a product"),
            ("x = ecp(1)", "ecp", "did you mean `exp`"),
            ("x = exp(1, 2)", "exp(1, 2)", "takes 1 argument"),
            ("function f(x) x*k end\nk = 1; y = f(1)", "k", "sees only its arguments"),
            ("function f(x) x end\ny = f(1, 2)", "f", "takes 1 argument, but is given 2"),
            ("function f(x) f(x) end\ny = 1", "f", "calls itself"),
            ("A -> B; 1\ncompartment A", "A", "both a species and a compartment"),
            ("A -> B; 1\nA := time", "A", "write `$A`"),
            ("x := 1\nx = 2", "x", "has an assignment rule"),
            ("x' = 1\nx := 2", "x", "has a rate rule"),
            ("x := 1\nat time > 1: x = 2", "x = 2", "an assignment rule and event"),
            ("J: A -> B; 1\nat time > 1: J = 2", "J", "is a reaction"),
            ("x = 0\nE: at time > 1: x = 2\ny := E", "E", "an event, which has no value"),
            ("a = b + 1\nb = 2*a", "b + 1", "in a cycle"),
            ("model m(a) a = 1 end\nS: m(x, y)", "y", "takes 1 argument"),
            ("model part() a = 1 end\nS: prat()", "prat", "did you mean `part`"),
            ("model m() rate = 1 end\nS: m(); S.rtae = 2", "S.rtae", "did you mean `S.rate`"),
            ("J: A -> B; 1\nJ.k = 3", "J.k", "no submodel"),
            ("unit a = 2 a\nx = 1", "a", "defined by itself"),
            ("x = 1; x has mole + gram", "mole + gram", "no unit"),
        ],
    );
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    assert_messages(
        true,
        &[
            ("import \"other.ant\"", "import", "`import` is not supported"),
            ("dna: --P1--G1--", "-", "a DNA strand is not supported"),
            ("P1--G1", "-", "a DNA strand is not supported"),
            ("k = 3*...", ".", "a DNA strand is not supported"),
            ("J: A -> B;\nmaximize J", "maximize", "a flux balance objective is not supported"),
            ("model m() a = 1 end\nS: m(), timeconv=60", "timeconv", "`timeconv` is not supported"),
            (
                "model m() a = 1 end\nS: m(); f = 2; S.a * f is b",
                "S.a",
                "a conversion factor in `is` is not supported",
            ),
            ("model m() A -> B; 1 end\nS: m(); delete S.A", "S.A", "deleting a species is not supported"),
        ],
    );
}

#[test]
fn doubtful_statements_get_a_warning() {
    assert_messages(
        false,
        &[
            ("k = 1\nk = 2", "k", "only the later definition counts"),
            ("k = 1\nk := time", "k", "only the later definition counts"),
            ("J: A -> B; 1\nJ: B -> A; 2", "J", "only the later definition counts"),
            ("Glc -> B; Glc\nglc = 10", "glc", "did you mean `Glc`"),
            ("x := time > 1 || time > 2 && time > 3", "&&", "(a || b) && c"),
            ("x = 3 mole; y = 2 mloe", "mloe", "did you mean `mole`"),
            ("model m() a = 1 end\nk = 2", "m", "is not simulated"),
            ("model *m() a = 1 end\nk = 2", "k", "have no effect"),
            ("x = 1; x < 3", "x < 3", "is not checked"),
            ("species A in cell = 1", "cell", "has no size"),
        ],
    );
}

#[test]
fn a_name_without_a_value_may_be_declared_or_set() {
    assert_eq!(outcome("A -> ; k*A; const k").1, []);
    let settings = Settings { set: vec![("k".to_owned(), 2.0)], ..Settings::default() };
    assert!(read(&source("model.ant", "A -> ; k*A"), &settings).is_ok());
}

#[test]
fn the_remainder_has_the_sign_of_the_dividend() {
    let network = outcome("a = 7 % 3; b = -7 % 3; c = 7 % -3; d = 2*7 % 4; e = 1 % 0.1").0.unwrap();
    assert_eq!(network.initial_values(), [1.0, -1.0, 1.0, 2.0, 0.0]);
}

#[test]
fn a_submodel_takes_a_value_as_an_argument() {
    let network = outcome("model m(a) a = 1; b = 2*a end\nS: m(3)").0.unwrap();
    assert_eq!(network.initial_values()[network.find("S__b").unwrap().0], 6.0);
}

#[test]
fn limits_are_named() {
    let mut doubling = "model m0() x = 1 end\n".to_owned();
    doubling.extend((1..40).map(|n| format!("model m{n}() a: m{0}(); b: m{0}() end\n", n - 1)));
    let cases = [
        (format!("x = {}1", "(".repeat(5000)), "nests deeper"),
        (format!("x = 1{}", " - 1".repeat(5000)), "nests deeper"),
        (format!("x = {}1{}", "1 < (".repeat(40), ") <= 2".repeat(40)), "between two comparisons"),
        (format!("x = 1{}", " % 2".repeat(40)), "beside `%`"),
        (doubling, "past the limit"),
    ];
    for (text, words) in cases {
        assert!(
            outcome(&text).1.iter().any(|fault| fault.is_error() && fault.message.contains(words)),
            "{words}"
        );
    }
    assert_eq!(outcome(&format!("x = 1{}", " + 1".repeat(5000))).0.unwrap().initial_values(), [5001.0]);
}

#[test]
fn text_is_recognised_by_its_first_statement() {
    let models = [
        "# A note\n\nA -> B; k",
        "-> A; 1",
        "model *m()",
        "/* c */ species A",
        "k = 1",
        "x' = -x",
        "E: at time > 1: x = 2",
        "k = 1\nmodel creator1.email \"me@models.org\"",
    ];
    models.iter().for_each(|text| assert!(recognises(&source("<string>", text)), "{text}"));
    let others = [
        "<sbml/>",
        "time,A\n0,1",
        "n = 3;\n@model<probabilistic>",
        "p cnf 3 2",
        "c x -> y\np cnf 3 2",
        "begin parameters",
        "Some words.",
        "3 4 5 6",
        "n1:\n  rules: a->a",
    ];
    others.iter().for_each(|text| assert!(!recognises(&source("model", text)), "{text}"));
    assert!(recognises(&source("MODEL.ANT", "Some words.")) && !recognises(&source("model.ant", "<sbml/>")));
}
