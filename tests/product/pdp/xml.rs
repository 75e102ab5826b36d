//! The XML form.

use super::numbers;
use crate::support::Scratch;

const MODEL: &str = r#"<pdp name="Seasons" steps="4">
  <parameter name="n" value="10000"/>
  <parameter name="rate" value="0.1"/>
  <alphabet objects="a, b, x, y, Z{1,2}" environment="x, y"/>
  <environment label="north" neighbours="south"/>
  <environment label="south" neighbours=""/>
  <membrane label="1"><membrane label="2" charge="+"/></membrane>
  <initial membrane="2" objects="a*n"/>
  <initial environment="north" objects="x*8"/>
  <block membrane="2" charge="+" inside="a">
    <rule inside="a" outside="b" probability="rate*t"><probability environment="south" value="if(t % 2 == 0, 1, 0)"/></rule>
    <rule inside="a" probability="1 - rate*t; t % 2"/>
  </block>
  <communication environment="north" object="x">
    <rule probability="t >= 3"><send to="south" objects="y*2"/><send objects="y"/></rule>
    <rule probability="t &lt; 3 &amp;&amp; -2^2 == -4"><send objects="x"/></rule>
  </communication>
</pdp>"#;

#[test]
fn probabilities_vary_with_time_and_environment() {
    let scratch = Scratch::with(MODEL);
    assert!(
        scratch
            .run("check model.xml --strict")
            .ok()
            .stdout
            .contains("PDP XML, pdp\n  Seasons\n  2 environments")
    );
    let output = scratch
        .on_both("run model.xml --runs 100 --seed 1 --strict --select b@1@north,b@1@south,y@south,y@north");
    let rows: Vec<Vec<f64>> = numbers(&output);
    assert_eq!(rows.len(), 5);
    for (step, row) in rows.iter().enumerate() {
        let (t, sent) = (step as f64, if step >= 3 { 8.0 } else { 0.0 });
        assert!((row[1] - 500.0 * t * (t + 1.0)).abs() <= 4.5 * (2500.0 * t / 100.0).sqrt(), "{row:?}");
        assert_eq!([row[3], row[5], row[7]], [10000.0 * (t / 2.0).floor(), 2.0 * sent, sent]);
    }
    scratch
        .run("run model.xml --steps 20")
        .fails(1, &["step 11, environment north", "not between 0 and 1", "model.xml:11:"]);
}

#[test]
fn mistakes_are_shown_where_they_are() {
    let cases = [
        ("charge=\"+\"/>", "charge=\"plus\"/>", "schemas/pdp.xsd"),
        ("<initial membrane", "<start membrane", "schemas/pdp.xsd"),
        ("<block membrane=\"2\"", "<block membrane=\"3\"", "there is no membrane `3`"),
        ("outside=\"b\"", "outside=\"c\"", "`c` is not in the alphabet"),
        ("x*8", "a*8", "`a` is not in the alphabet of the environments"),
        ("x*8", "x*-8", "no number of copies"),
        ("x*8", "x y", "no name of an object"),
        ("neighbours=\"south\"", "neighbours=\"\"", "`south` is not among the neighbours of `north`"),
        ("rate*t;", "rate*t; 0;", "3 probabilities here, for 2 environments"),
        ("\"rate*t\"", "\"rat*t\"", "there is no parameter `rat`"),
        ("\"rate*t\"", "\"(rate\"", "expected `)` at its end"),
        ("\"rate*t\"", "\"2\"", "this is 2"),
        ("label=\"1\"", "label=\"north\"", "used twice"),
    ];
    for (from, to, words) in cases {
        let scratch = Scratch::with(MODEL);
        scratch.edit("model.xml", from, to);
        scratch.run("check model.xml").fails(1, &[words, "model.xml:"]);
    }
    Scratch::with(MODEL).run("check model.xml --set m=1").fails(2, &["`n` and `rate`"]);
}

#[test]
fn rules_of_every_environment_and_of_one_make_one_block() {
    let scratch = Scratch::with(
        r#"<pdp><environment label="n"/><environment label="s"/><initial objects="x*100"/>
        <communication environment="n" object="x"><rule probability="0.1"><send objects="z"/></rule></communication>
        <communication object="x"><rule probability="0.9"><send objects="y"/></rule></communication>
        <communication environment="s" object="x"><rule probability="0.1"><send to="n" objects="z"/></rule></communication>
        </pdp>"#,
    );
    scratch.write(
        "m.pli",
        "@model<probabilistic> def main() { @mu = [[]'0,n []'0,s]'p; @ms(0) = x*100;
        [x --> z]'0,n :: 0.1; [x --> y]'0 :: 0.9; [[x]'0,s --> [z]'0,n]'p :: 0.1; }",
    );
    for file in ["model.xml", "m.pli"] {
        let output = scratch.run(&format!("check {file} --strict"));
        assert!(
            output.ok().stdout.contains("3 rules\n  1 block\n  0 blocks in competition"),
            "{}",
            output.stdout
        );
    }
}
