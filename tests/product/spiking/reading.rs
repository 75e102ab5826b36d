//! The file formats, and their faults.

use serde_json::json;

use super::{on_cpu, sketch, system};

const XML: &str = "<content>
  <in><id>in</id><isInput>true</isInput><bitstring>2,0,1</bitstring><out>m</out>
    <outWeights><m>3</m><deleted>1</deleted></outWeights></in>
  <m><id>m</id><startingSpikes>9</startingSpikes><spikes>1</spikes><delay>0</delay>
    <rules>a(2a)+/6a-&gt;a;1 aaaa/aaaa-&gt;0;0</rules><out>out</out></m>
  <out><id>out</id><isOutput>true</isOutput><spikes>0</spikes><bitstring> </bitstring></out>
</content>";

const YAML: &str = r"# The same system, à la YAML
neurons:
- {id: in, type: input, content: '201', position: &origin {x: 0, y: 0}}
- id: m
  type: regular
  position: *origin
  content: 1
  rules:
  - a\left(a^{2}\right)^{+}/a^6 \rightarrow a; 1
  - a^{4}\to\lambda
- {id: out, type: output, content: ''}
synapses:
- {from: in, to: m, weight: 3}
- {from: m, to: out, weight: 1}
";

const RULES: [&str; 2] = [r"a(a^2)^+/a^6\to{a};1", r"a^4\to0"];

#[test]
fn every_format_of_websnapse_gives_the_same_program() {
    let current = sketch(&["in <201", &format!("m 1 {}", RULES.join(" ")), "out >"], "in>m*3 m>out");
    let legacy = json!({
        "nodes": [
            {"id": "in", "type": "input", "spiketrain": "102"},
            {"id": "m", "type": "regular", "content": 1, "rules": RULES},
            {"id": "out", "type": "output", "spiketrain": ""},
        ],
        "edges": [{"source": "in", "target": "m", "label": 3}, {"source": "m", "target": "out", "label": "1"}],
    });
    let canvas = json!({
        "nodes": [
            {"id": "n1", "type": "neuron", "data": {"id": "in", "neuronType": "Input", "spikes": "201"}},
            {"id": "n2", "type": "neuron", "data": {"id": "m", "neuronType": "regular", "spikes": 1, "delay": 0, "rules": RULES}},
            {"id": "n3", "type": "neuron", "data": {"id": "out", "neuronType": "output", "spikes": "", "rules": []}},
        ],
        "edges": [{"source": "n1", "target": "n2", "data": {"weight": 3}}, {"source": "n2", "target": "n3"}],
        "tick": 0,
    });
    for text in [XML, YAML, &current, &legacy.to_string(), &canvas.to_string()] {
        let scratch = system(text);
        let (output, result) = on_cpu(&scratch, "--select m");
        assert_eq!(
            (&output.stdout[..], &result["outputs"]),
            ("step,m\n0,1\n1,7\n2,1\n3,4\n4,0\n", &json!({"out": [0, 0, 1, 0]}))
        );
        assert!(!output.stderr.contains("warning"), "{}", output.stderr);
        let checked = scratch.run("check model").ok().stdout.clone();
        assert!(
            checked.contains("spiking\n  1 neuron\n  1 input\n  1 output\n  2 rules\n  2 synapses\n"),
            "{checked}"
        );
    }
}

#[test]
fn the_step_limit_of_a_cusnp_file_is_not_trusted() {
    // The second starts like a clause of DIMACS.
    for sizes in ["3\r\n2\r\n1", "3 2 0"] {
        let text = format!("{sizes}\r\n4 0 0\r\n1 1\r\n1 2\r\n0\r\n1 a2 2 1 0\r\n0 a+ 1 1 0");
        let (_, result) = on_cpu(&system(&text), "");
        assert_eq!((&result["steps"], &result["spikes"]), (&json!(5), &json!({"2": 2})));
    }
}

fn plingua(statements: &str) -> String {
    format!("@model<spiking_psystems>\nn = 3;\ndef main() {{\n  @mu = p, q;\n  {statements}\n}}\n")
}

#[test]
fn plingua_has_parameters_sets_of_rules_and_an_environment() {
    let scratch = system(plingua(
        "@mu = q; @ms(p) = a*n; @ms(p) += a; @marcs = (p, q), (p, q); @min = p; @minst = (7, 1); @mout = q;
         [a --> a]'p \"a+\" : 1<=i<=2; [a*2 --> a]'q :: 0; @moutres_binary; @masynch = 0;",
    ));
    assert!(scratch.run("check model").ok().stdout.contains("2 rules\n  3 synapses\n  deterministic"));
    assert_eq!(on_cpu(&scratch, "").1["outputs"], json!({"q": [0, 0, 1, 0, 1, 0, 0, 0]}));
    assert_eq!(on_cpu(&scratch, "--set n=2").1["outputs"], json!({"q": [0, 0, 1, 0, 0, 0, 0, 0, 1]}));
}

#[test]
fn faults_are_shown_at_their_places() {
    let cases = [
        (
            XML.replace("aaaa/aaaa", "aaaa/b"),
            &["a rule of `m` cannot be read", "model:5:30", "`b` is not a spike"][..],
        ),
        (XML.replace("<delay>0", "<delay>2"), &["middle of a delay", "`m` is still waiting"]),
        (
            XML.replace("2,0,1", "2,x").replace("<out>out", "<out>lost"),
            &["train of `in`", "`lost`, which does not exist"],
        ),
        (XML.replace("<m><id>", "<c'0><id>"), &["not well-formed XML"]),
        ("<content><p>Hello</p></content>".into(), &["`p` is not a neuron"]),
        (YAML.replace("to: m,", "to: n,"), &["`n`, which does not exist", "model:13:18"]),
        (YAML.replace("content: 1", "content: -1"), &["spike count of `m` must be a whole number"]),
        (YAML.replace("id: out", "id: m"), &["two neurons are called `m`"]),
        (YAML.replace("type: input, ", ""), &["`in` has no `type`"]),
        (YAML.replace("type: regular", "type: glial"), &["unknown type `glial`"]),
        (YAML.replace("  content: 1", " content: ["), &["not valid YAML"]),
        (sketch(&["m 1 a^+->a"], ""), &["must be one number"]),
        (sketch(&["m 1 a/0->a"], ""), &["at least one spike"]),
        (sketch(&["m 1 a->a;x"], ""), &["the delay `x`"]),
        (sketch(&["m 9223372036854775808"], ""), &["too large"]),
        (sketch(&[], ""), &["no neurons"]),
        (sketch(&["m 1"], "")[..40].to_owned(), &["not valid JSON", "cut short"]),
        (
            r#"{"neurons": [{"type": "regular"}, 7], "synapses": 1}"#.into(),
            &["has no `id`", "a list is expected"],
        ),
        (r#"{"cells": []}"#.into(), &["not a model in a known format"]),
        (format!("{{\"neurons\": {}{}}}", "[".repeat(9999), "]".repeat(9999)), &["error"]),
        ("2 1 9\n1 0\n1 2\n0\n0 a 1 1 0".into(), &["neuron 2, which does not exist", "model:3:3"]),
        ("2 2 9\n1 0\n1 1\n0\n0 a 1 1 0".into(), &["ends before the system is complete"]),
        ("2 0 9\n1 0\n1 1\n0\n0 a 1 1 0".into(), &["goes on after its last rule"]),
        ("200000000 99999999999999 9 1".into(), &["ends before"]),
        (plingua("@marcs = (p, r);"), &["no neuron `r`", "model:5:3"]),
        (plingua("[a --> a]'p \"a(\";"), &["regular expression cannot be read", "model:5:15"]),
        (plingua("[a --> a]'p :: 0.5;"), &["whole number of steps"]),
        (plingua("[a --> b]'p;"), &["`b` is not a spike"]),
        (plingua("[a]'p --> []'p []'q;"), &["budding and division are not supported"]),
        (plingua("@masynch = 2;"), &["asynchronous"]),
        (plingua("@mastb = (x, {(p, q)});"), &["`@mastb` is not supported"]),
        (plingua("@mseq = 6;"), &["0 to 5"]),
        (plingua("@minst = (1, 1);"), &["no neuron takes them"]),
    ];
    for (text, words) in cases {
        system(text).run("check model").fails(1, words);
    }
}

#[test]
fn what_has_no_effect_is_warned_of() {
    let scratch = system(sketch(&["in <1", "m 0 a/a^2->a", "out >"], "m>in out>m in>m in>m"));
    scratch.run("check model").ok().says(&[
        "can never apply",
        "enters an input",
        "leaves an output",
        "given again",
    ]);
}

#[test]
fn a_misspelt_field_is_named() {
    let (scratch, model) = crate::support::Scratch::example("snp-generator");
    scratch.edit(&model, r#""content": 2"#, r#""contents": 2, "colour": "red""#);
    scratch.edit(&model, r#""to": "out", "weight""#, r#""to": "out", "wieght""#);
    let output = scratch.run(&format!("check {model}"));
    output.says(&["`contents` is not read", "`wieght` is not read", "did you mean `weight`?"]).ok();
    assert_eq!(output.stderr.matches("warning").count(), 2);
}
