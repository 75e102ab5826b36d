//! What hybrid runs refuse, and how they fail.

use super::closed_forms::telegraph;
use super::{command, on_each_device};
use crate::support::{Model, Scratch, sbml, when};

#[test]
fn what_cannot_integrate_a_rate_rule_says_so() {
    let scratch = Scratch::with(telegraph().xml());
    for method in ["tau", "rssa"] {
        let refusal = format!("`{method}` cannot simulate the rate rule for `P`");
        scratch.run(&format!("run model.xml --method {method}")).fails(1, &[&refusal, "`--method ssa`"]);
    }
    scratch.run(&command("--precision single")).fails(1, &["single precision", "rate rule for `P`"]);
    scratch.run(&command("--epsilon 0.1")).fails(2, &["--epsilon is for `tau`"]);
    scratch.run("check model.xml --method direct").ok();

    let plain = Model::default().species("A", 1.0).reaction("decay", "A ->", "A");
    Scratch::with(plain.xml()).run(&command("--rtol 1e-3")).fails(2, &["--rtol", "without rate rules"]);

    let rules = format!(
        r#"<assignmentRule variable="cell">{}</assignmentRule><rateRule variable="S">{}</rateRule>"#,
        sbml::math("(plus wall A)"),
        sbml::math("1")
    );
    let resized = (plain.parameter("wall", 1.0).species_with("S", r#"initialConcentration="1""#))
        .with("Rules", rules)
        .event(when("swell", "(gt time 1)", &[("wall", "2")]));
    Scratch::with(resized.xml()).run(&command("")).fails(1, &["`S`", "both reactions and events resize"]);
}

#[test]
fn a_fault_names_its_cause_and_its_time() {
    let when_case =
        |case: u32, law: &str| format!("(piecewise (piece {law} (eq case {case})) (otherwise 0))");
    let model =
        (Model::default().species("A", 0.0).parameter("case", 0.0).initially("A", "(times 0.5 (eq case 8))"))
            .integrated("u", 2.0, "-1")
            .integrated("w", 1.0, &when_case(5, "(times w w)"))
            .reaction("sinking", "-> A", &when_case(1, "u"))
            .reaction("rooted", "-> A", &when_case(2, "(root u)"))
            .reaction("racing", "-> A", &when_case(3, "(times 1e25 w)"))
            .reaction("crowded", "-> A", &when_case(4, "(times 100 w (minus 2.5 A))"))
            .reaction("busy", "-> A", &when_case(9, "(times 1000 w)"))
            .event(when("cull", "(and (lt u 1) (eq case 6))", &[("A", "-3")]))
            .event(when("halve", "(and (lt u 1) (eq case 7))", &[("A", "2.4")]));
    let scratch = Scratch::with(model.xml());
    let run = |case: u32, more: &str| {
        on_each_device(&scratch, &format!("--set case={case} --end 3 --steps 1 {more}"))
    };
    let failures: [(u32, f64, &[&str]); 6] = [
        (1, 2.0, &["the propensity of reaction `sinking` is negative"]),
        (2, 2.0, &["the propensity of reaction `rooted` is not a number"]),
        (3, 0.0, &["reaction `racing` fires so fast"]),
        (4, 0.05, &["the propensity of reaction `crowded` is negative (-50)"]),
        (5, 1.0, &["`w`"]),
        (6, 1.0, &["the count of species `A` is -3"]),
    ];
    for (case, time, words) in failures {
        for output in run(case, "") {
            output.fails(1, words);
            let (_, after) = output.stderr.split_once("failed at time ").unwrap();
            let found: f64 = after.split_once(':').unwrap().0.parse().unwrap();
            assert!((found - time).abs() < 0.05, "case {case}: {}", output.stderr);
        }
    }
    for (case, count) in [(7, 2.0), (8, 1.0)] {
        for output in run(case, "") {
            assert_eq!(
                output.says(&["rounded to whole molecules, as for species `A`"]).table().last("A"),
                count
            );
        }
    }
    run(9, "--max-work 2000")
        .iter()
        .for_each(|output| output.fails(1, &["more firings and steps than the 2000"]));
    run(9, "--max-work 4000").iter().for_each(|output| assert!(output.table().last("A") > 2700.0));
}
