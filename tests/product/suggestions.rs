//! Near misses among names, in every kind of model and in options.

use crate::support::{Output, Scratch};

#[track_caller]
fn assert_offers(output: &Output, meant: &str) {
    output.says(&[&format!("did you mean `{meant}`?")]);
}

#[test]
fn a_misspelt_name_in_an_option_gets_the_right_one() {
    let cases = [
        ("enzyme", "run", "--select k_act", "k_cat"),
        ("enzyme", "run", "--select [es]", "[ES]"),
        ("enzyme", "run", "--set kcat=1", "k_cat"),
        ("enzyme", "run", "--sweep k_relaese=1:2:2", "k_release"),
        ("enzyme", "run", "--params sets.csv", "k_bind"),
        ("enzyme", "generate", "--vary K_bind", "k_bind"),
        ("enzyme", "run", "--layout scaler", "scalar"),
        ("circles", "run", "--select circel", "circle"),
        ("circles", "run", "--select maen(circle.x)", "mean(circle.x)"),
        ("circles", "run", "--set Repulsoin=1", "REPULSION"),
        ("two-valleys", "run", "--select Hair{*}", "Hare{*}"),
        ("infection", "run", "--select viron", "virion"),
        ("infection", "run", "--select virion@tisue", "tissue"),
        ("snp-generator", "run", "--select otu", "out"),
        ("snp-generator", "run", "--set N1=3", "n1"),
    ];
    for (name, command, options, meant) in cases {
        let (scratch, model) = Scratch::example(name);
        scratch.write("sets.csv", "k_bnid\n1\n");
        let output = scratch.run(&format!("{command} {model} {options}"));
        assert_eq!(output.status, Some(2), "{options}");
        assert_offers(&output, meant);
    }
    let (scratch, model) = Scratch::example("enzyme");
    scratch.run(&format!("generate {model} --vary k_cat -o folder")).ok();
    assert_offers(&scratch.run("run folder --set k_cta=1"), "k_cat");
    assert_offers(&scratch.run("example enzym"), "enzyme");
    assert_offers(&scratch.run("example toggle"), "toggle-switch");
    assert_offers(&scratch.run("example sat-random varables=3"), "variables");
    assert!(!scratch.run(&format!("run {model} --set temperature=1")).stderr.contains("did you mean"));
}

#[test]
fn a_misspelt_name_in_a_model_gets_the_right_one() {
    let cases = [
        ("enzyme", "<ci>k_cat</ci>", "<ci>kcat</ci>", "k_cat"),
        ("enzyme", "species=\"ES\"", "species=\"es\"", "ES"),
        ("enzyme", "compartment=\"cell\"", "compartment=\"cel\"", "cell"),
        ("enzyme", "listOfProducts", "listOfProduct", "listOfProducts"),
        ("toggle-switch", "variable=\"inducer\"", "variable=\"inducr\"", "inducer"),
        ("circles", "<messageName>location", "<messageName>locaton", "location"),
        ("circles", "<name>publish", "<name>pubilsh", "publish"),
        ("infection", "membrane_division", "membrane_divison", "membrane_division"),
        ("infection", "@ms(tissue)", "@ms(tisue)", "tissue"),
        ("snp-generator", "\"to\": \"out\"", "\"to\": \"Out\"", "out"),
    ];
    for (name, from, to, meant) in cases {
        let (scratch, model) = Scratch::example(name);
        scratch.edit(&model, from, to);
        assert_offers(&scratch.run(&format!("check {model}")), meant);
    }
}

#[test]
fn p_lingua_offers_variables_modules_functions_and_labels() {
    let text = "@model<probabilistic>
        growth = 0.5;
        def rules() { [a --> b]'skin :: sqrt(growth * 2); }
        def main() { @mu = [[[]'skin]'e,e]'p; @ms(skin) = a; call rules(); }";
    Scratch::with(text).run("check model.xml").ok();
    assert_offers(&Scratch::with(text).run("check model.xml --set growht=1"), "growth");
    let slips = [
        ("(growth", "(grwoth", "growth"),
        ("call rules", "call rule", "rules"),
        ("sqrt", "sqr", "sqrt"),
        ("@ms(skin", "@ms(skn", "skin"),
    ];
    for (from, to, meant) in slips {
        assert_offers(&Scratch::with(text.replace(from, to)).run("check model.xml"), meant);
    }
}
