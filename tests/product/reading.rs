//! What SBML's constructs mean, and how its mistakes are reported.

use std::f64::consts::{E, FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, LN_2, PI};

use crate::support::sbml::math;
use crate::support::{Model, Scratch};

/// Each with `x` at 0.5.
const FORMULAS: &[(&str, f64)] = &[
    ("(plus)", 0.0),
    ("(times)", 1.0),
    ("(minus 1 (minus x 2))", 2.5),
    ("(minus (minus x))", 0.5),
    ("(divide 1 (times x 4))", 0.5),
    ("(divide 1 2)", 0.5),
    ("(power (minus x) 3)", -0.125),
    ("(power 16 x)", 4.0),
    ("(root (degree 3) (times 54 x))", 3.0),
    ("(root (times x x))", 0.5),
    ("(log (times 2000 x))", 3.0),
    ("(log (logbase 2) x)", -1.0),
    ("(ln x)", -LN_2),
    ("(exp (times 2 x))", E),
    ("(abs (minus x))", 0.5),
    ("(floor (minus x))", -1.0),
    ("(ceiling x)", 1.0),
    ("(factorial (times 10 x))", 120.0),
    ("(quotient -7 (times 4 x))", -3.0),
    ("(rem -7 (times 4 x))", -1.0),
    ("(max 0.1 x -3)", 0.5),
    ("(min 2 x 1)", 0.5),
    ("(sin (times pi x))", 1.0),
    ("(cos (times 2 pi x))", -1.0),
    ("(tan (times pi x x))", 1.0),
    ("(sec (divide pi (times 6 x)))", 2.0),
    ("(csc (divide (times pi x) 3))", 2.0),
    ("(cot (times pi x x))", 1.0),
    ("(sinh (ln x))", -0.75),
    ("(cosh (ln x))", 1.25),
    ("(tanh (ln x))", -0.6),
    ("(sech (ln x))", 0.8),
    ("(csch (ln x))", -4.0 / 3.0),
    ("(coth (ln x))", -5.0 / 3.0),
    ("(arcsin x)", FRAC_PI_6),
    ("(arccos x)", FRAC_PI_3),
    ("(arctan (times 2 x))", FRAC_PI_4),
    ("(arcsec (times 4 x))", FRAC_PI_3),
    ("(arccsc (times 2 x))", FRAC_PI_2),
    ("(arccot (times -2 x))", -FRAC_PI_4),
    ("(arcsinh (times 1.5 x))", LN_2),
    ("(arccosh (times 2.5 x))", LN_2),
    ("(arctanh (times 1.2 x))", LN_2),
    ("(arcsech (times 1.6 x))", LN_2),
    ("(arccsch (divide 2 (times 3 x)))", LN_2),
    ("(arccoth (divide 5 (times 6 x)))", LN_2),
    ("(lt 0 x 1)", 1.0),
    ("(geq 1 x 0.7)", 0.0),
    ("(eq x 0.5 0.5)", 1.0),
    ("(xor (gt x 0) true (neq x 1))", 1.0),
    ("(and (or false x) (not (leq x 0)))", 1.0),
    ("(and true (or (gt x 1) false))", 0.0),
    ("(implies (gt x 1) false)", 1.0),
    ("(plus (gt x 0) (gt x 0))", 2.0),
    ("(piecewise (piece 1 (gt x 1)) (piece 2 (gt x 0)) (piece 3 true) (otherwise 4))", 2.0),
    ("(divide avogadro 1e23)", 6.02214179),
    ("(times pi exponentiale)", PI * E),
    ("(divide x infinity)", 0.0),
    ("(@swap (@swap 1 x) 3)", 3.5),
];

#[test]
fn all_of_mathml_is_right_when_generating_and_when_running() {
    for x in ["0.5", "time"] {
        // The function's own `x` must not be taken for the model's.
        let model = Model::default().function("swap", "(lambda (bvar x) (bvar y) (minus y x))").rule("x", x);
        let model = FORMULAS
            .iter()
            .enumerate()
            .fold(model, |model, (i, (formula, _))| model.rule(&format!("f{i}"), formula));
        let table = model.quick_ssa("--start 0.5 --end 1 --steps 1").table();
        for (i, (formula, expected)) in FORMULAS.iter().enumerate() {
            let found = table.column(&format!("f{i}"))[0];
            assert!((found - expected).abs() < 1e-14, "{formula} with x = {x} is {found}");
        }
    }
}

#[test]
fn numbers_keep_every_digit_in_every_notation() {
    let numbers = [
        r#"<cn type="e-notation">1.1<sep/>-30</cn>"#,
        r#"<cn type="rational"> 1 <sep/> 3 </cn>"#,
        "<cn> 0.12345678901234568 </cn>",
    ];
    let model = (0..3).fold(Model::default(), |model, i| model.rule(&format!("n{i}"), &format!("99{i}")));
    let xml = numbers
        .iter()
        .enumerate()
        .fold(model.xml(), |xml, (i, number)| xml.replace(&format!("<cn>99{i}</cn>"), number));
    assert_eq!(
        Scratch::with(xml).quick_ssa("--steps 1").table().rows[0][1..],
        [1.1e-30, 1.0 / 3.0, 0.12345678901234568]
    );
}

#[test]
fn initial_assignments_and_rules_are_ordered_by_need() {
    let model = Model::default()
        .size(1.0)
        .species_with("A", r#"initialConcentration="3""#)
        .species_with("B", r#"initialAmount="1""#);
    let model = model
        .initially("B", "(times 2 A)")
        .initially("cell", "double")
        .rule("double", "(times 2 k)")
        .parameter("k", 2.5);
    assert_eq!(model.quick_ssa("--select A,[A],B,[B]").table().rows[0][1..], [15.0, 3.0, 30.0, 6.0]);
    assert_eq!(model.quick_ssa("--select A,B --set k=5 --set [A]=1").table().rows[0][1..], [10.0, 20.0]);
    assert_eq!(model.quick_ssa("--select [A],B --set A=10").table().rows[0][1..], [2.0, 20.0]);
    model.quick_ssa("--set double=1").fails(2, &["`double` is set by an assignment rule"]);
    model.quick_ssa("--set nothing=1").fails(2, &["no `nothing`"]);
}

#[test]
fn local_parameters_boundary_species_and_conversion_factors_apply() {
    let model = Model::default()
        .attributes(r#"conversionFactor="twice""#)
        .parameter("twice", 2.0)
        .parameter("thrice", 3.0)
        .parameter("k", 0.0);
    let model = model.species_with("fuel", r#"initialAmount="1" boundaryCondition="true""#).species("A", 0.0);
    let model = model.species_with("B", r#"initialAmount="0" conversionFactor="thrice""#).reaction(
        "burn",
        "fuel -> A + 2 B",
        "(times k fuel)",
    );
    let local =
        r#"<listOfLocalParameters><localParameter id="k" value="4"/></listOfLocalParameters></kineticLaw>"#;
    let scratch = Scratch::with(model.xml().replace("</kineticLaw>", local));
    let table = scratch.quick_ssa("--steps 2 --runs 2000 --select A,B,fuel").table();
    table.assert_mean("A", 2000, |t| (8.0 * t, 16.0 * t));
    assert_eq!((table.last("B-mean") / table.last("A-mean") * 1e9).round(), 3e9);
    assert_eq!(table.last("fuel-mean"), 1.0);
    assert_eq!(
        scratch.quick_ssa("--steps 2 --runs 2 --select A,B,fuel --set burn.k=0").table().last("A-mean"),
        0.0
    );
}

#[test]
fn level_1_has_its_own_spellings_and_precedence() {
    let scratch = Scratch::with(
        r#"<sbml xmlns="http://www.sbml.org/sbml/level1" level="1" version="1"><model name="old">
        <listOfCompartments><compartment name="c"/></listOfCompartments>
        <listOfSpecies><specie name="A" compartment="c" initialAmount="6"/></listOfSpecies>
        <listOfParameters><parameter name="p"/><parameter name="q"/></listOfParameters>
        <listOfRules><parameterRule name="p" formula="-2^2 + 2^3^2 - 8/4/2 - 1e+1"/>
          <parameterRule name="q" formula="log(exp(2)) * log10(100) + sqr(3) + pow(2, sqrt(9))"/></listOfRules>
        <listOfReactions><reaction name="r" reversible="false">
          <listOfReactants><specieReference specie="A" stoichiometry="4" denominator="2"/></listOfReactants>
          <kineticLaw formula="k * A * (A - 1)"><listOfParameters><parameter name="k" value="9"/></listOfParameters></kineticLaw>
        </reaction></listOfReactions></model></sbml>"#,
    );
    let output = scratch.quick_ssa("--steps 1 --select A,p,q");
    assert_eq!(output.says(&["3 reaction events"]).table().rows[1], [10.0, 0.0, 57.0, 21.0]);
}

#[test]
fn independent_mistakes_are_reported_together_at_their_lines() {
    let local = r#"<listOfLocalParameters><localParameter id="Km" value="0.5"/></listOfLocalParameters>"#;
    let model = Model::default()
        .species("S", 1.0)
        .parameter("S", 2.0)
        .function("half", "(lambda (bvar x) (divide x 2))");
    let model =
        model.rule("a", "b").rule("b", "a").reaction("turnover", "S -> P", "(divide (@half S S) Km (sin))");
    let model = model.with(
        "Reactions",
        format!("<reaction id=\"decay\"><kineticLaw>{}\n{local}</kineticLaw></reaction>", math("nowhere")),
    );
    let output = Scratch::with(model.xml().replace("><apply>", ">\n<apply>").replace("><ci>", ">\n<ci>"))
        .run("check model.xml");
    output.fails(1, &[]);
    insta::assert_snapshot!(output.stderr);
}

#[test]
fn other_invalid_models_are_named_for_what_is_wrong() {
    let plain = || Model::default().species("A", 1.0).parameter("k", 1.0).reaction("r", "A ->", "k");
    let changed = |from, to| plain().xml().replace(from, to);
    let cases = [
        (plain().function("f", "(lambda (bvar x) (@f x))").xml(), "`f` calls itself"),
        (plain().function("f", "(lambda (bvar x) k)").xml(), "not one of its arguments"),
        (plain().initially("k", "r").xml(), "in a cycle"),
        (plain().initially("k", "1").initially("k", "2").xml(), "two initial assignments"),
        (plain().initially("ghost", "2").xml(), "sets `ghost`"),
        (plain().rule("y", "(sum A)").xml(), "`sum` is not an operator"),
        (changed("listOfReactants", "listOfReagents"), "<listOfReagents> does not belong"),
        (changed(r#"value="1.0""#, r#"value="1,5""#), "`1,5` is not a number"),
        (changed(r#"compartment="cell""#, r#"compartment="k""#), "no compartment `k`"),
        (changed(r#"id="k""#, r#"id="=k()""#), "not a legal SBML id"),
        (changed(r#"Units="true""#, r#"Units="yes""#), "must be true or false"),
        (changed(r#"level="3""#, r#"level="4""#), "no known level"),
        (
            changed(
                "level=",
                r#"xmlns:c="http://www.sbml.org/sbml/level3/version1/qual/version1" c:required="true" level="#).replace("<model >", "<model><c:listOfTransitions/>"),
            "package `qual`",
        ),
    ];
    for (xml, message) in cases {
        Scratch::with(xml).run("check model.xml").fails(1, &[message, "model.xml:"]);
    }
    let unset = Scratch::with(changed(r#"value="1.0""#, ""));
    unset.quick_ssa("").fails(1, &["parameter `k` has no initial value"]);
    unset.quick_ssa("--set k=1").ok();
}

#[test]
fn files_are_read_as_people_save_them() {
    let xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}",
        Model::default().attributes("name=\"Café µ\"").species("A", 3.0).xml()
    );
    let utf16 = |bytes: fn(u16) -> [u8; 2], mark: &str| {
        format!("{mark}{xml}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let prefixed = xml
        .replace("</", "<\0")
        .replace("<?", "\x01")
        .replace('<', "<s:")
        .replace("<s:\0", "</s:")
        .replace('\x01', "<?")
        .replace("xmlns=", "xmlns:s=");
    let variants = [
        format!("\u{feff}{xml}").into_bytes(),
        xml.replace('\n', "\r\n").into_bytes(),
        format!("\n  {xml}").into_bytes(),
        utf16(u16::to_le_bytes, "\u{feff}"),
        utf16(u16::to_be_bytes, ""),
        xml.chars().map(|c| c as u8).collect(),
        prefixed.into_bytes(),
        xml.replace("<sbml", "<!DOCTYPE sbml>\n<sbml").into_bytes(),
    ];
    let expected = Scratch::with(&xml).run("check model.xml").stdout;
    assert!(expected.contains("Café µ") && expected.contains("1 species"));
    for bytes in variants {
        assert_eq!(Scratch::with(bytes).run("check model.xml").ok().stdout, expected);
    }
}

#[test]
fn missing_amounts_stoichiometries_and_sizes_are_assumed_with_a_warning() {
    let model = (Model::default().with("Compartments", r#"<compartment id="cell"/>"#))
        .species_with("A", r#"hasOnlySubstanceUnits="true""#)
        .reaction("make", "-> A", "(times 3 cell)");
    let scratch = Scratch::with(model.xml().replace(r#"stoichiometry="1""#, r#"id="yield""#));
    let output = scratch.quick_ode("");
    output.says(&["starts at 0: `A`", "starts at 1: `yield`", "`cell` has no size"]);
    output.table().assert_follows("A", 1e-12, |t| 3.0 * t);
    let given = scratch.quick_ode("--set A=5 --set yield=2");
    given.table().assert_follows("A", 1e-12, |t| 5.0 + 6.0 * t);
    assert!(!given.stderr.contains("starts at"));
}

#[test]
fn the_mathml_and_annotations_of_converters_are_understood() {
    let annotated = |id: &str, element: &str, page: &str, lambda: &str| {
        let namespace = format!("http://sbml.org/annotations/{element}");
        let meaning =
            format!(r#"<{element} xmlns="{namespace}" definition="http://en.wikipedia.org/wiki/{page}"/>"#);
        format!(
            r#"<functionDefinition id="{id}"><annotation>{meaning}</annotation>{}</functionDefinition>"#,
            math(lambda)
        )
    };
    let uniform = |id, body| {
        annotated(
            id,
            "distribution",
            "Uniform_distribution_(continuous)",
            &format!("(lambda (bvar a) (bvar b) {body})"),
        )
    };
    let functions = annotated("slope", "symbols", "Derivative", "(lambda (bvar x) notanumber)")
        + &uniform("draw", "notanumber")
        + &uniform("middle", "(divide (plus a b) 2)");
    let model = (Model::default().with("FunctionDefinitions", functions).integrated("y", 0.0, "7"))
        .rule("a", "(@slope y)")
        .rule("b", "(@middle 1 3)")
        .rule("c", "(plus (root 3 8) (log 2 8) (lt 5))")
        .rule("d", "(piecewise (otherwise 99))")
        .parameter("e", 0.0)
        .initially("e", "(@draw 4 5)");
    let xml = (model.xml().replace("<piecewise>", "<apply><piecewise>"))
        .replace("</piecewise>", "</piecewise></apply>")
        .replace("<cn>99", r#"<cn type="e-notation">99"#);
    let output = Scratch::with(xml).quick_ode("--select a,b,c,d,e");
    let row = &output.says(&["its own formula is used"]).table().rows[0];
    assert!(row[1..5] == [7.0, 2.0, 6.0, 99.0] && row[5] > 4.0 && row[5] < 5.0, "{row:?}");
}
