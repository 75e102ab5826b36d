//! The state that a run reaches, and the runs that reach none.

use super::{assert_causes, assert_column, model_with, of_sets, on_best};
use crate::support::{Model, Output, Scratch, when};

const NAN: f64 = f64::NAN;

pub fn cubic() -> Model {
    let rate = "(plus a (times b x) (times c x x) (times d x x x))";
    model_with(&[("a", 0.0), ("b", 0.0), ("c", 0.0), ("d", 0.0)]).integrated("x", 0.0, rate)
}

#[test]
fn small_rates_are_not_taken_for_rest_and_zero_eigenvalues_are_looked_behind() {
    let cases = [
        ("0,1,-1e-12,0,0", 1e12, 1.0, ""),
        ("1,2e-15,-1e-15,0,0", 2.0, 1.0, ""),
        ("1e-30,0,1,0,-1", 1.0, 1.0, ""),
        ("0,0,1,0,-1", 0.0, 0.0, ""),
        ("1,0,0,0,-1", 0.0, 1.0, ""),
        ("1,0,0,-1,0", 0.0, 0.0, ""),
        ("0.5,0,0,0,0", 0.5, 1.0, ""),
        ("1,1e-15,0,0,0", NAN, NAN, "`x` grows without bound"),
        ("1,0,1,0,0", NAN, NAN, "`x` grows without bound"),
        // It lingers at 0 for a time of 30,000, and then blows up.
        ("-1,1e-8,0,1,0", NAN, NAN, "`x` grows without bound"),
    ];
    let sets: Vec<_> = ["x,a,b,c,d"].into_iter().chain(cases.map(|case| case.0)).collect();
    let (table, causes) = of_sets(&Scratch::with(cubic().xml()), &sets, "");
    assert_eq!(table.header[5..], ["x", "residual", "stable"]);
    assert_column(&table, "x", 1e-14, &cases.map(|case| case.1));
    assert_column(&table, "stable", 0.0, &cases.map(|case| case.2));
    assert_causes(&causes, &cases.map(|case| case.3));
    assert!(table.column("residual")[..7].iter().all(|&residual| residual < 1e-15));
}

/// Independent parts: a binding whose total an event raises, a fast exchange with a slow one, and an epidemic.
fn mixture() -> Model {
    let amounts = [
        ("A", 3.0),
        ("B", 2.0),
        ("AB", 0.0),
        ("U", 1.0),
        ("V", 0.0),
        ("W", 0.0),
        ("S", 990.0),
        ("I", 10.0),
        ("R", 0.0),
    ];
    let model = model_with(&[("slow", 1.0), ("waning", 0.0)]);
    (amounts.iter().fold(model, |model, &(id, amount)| model.species(id, amount)))
        .reaction("bind", "A + 2 B <-> AB", "(minus (times A B) AB)")
        .event(when("top_up", "(gt AB 0.5)", &[("B", "(plus B 4)")]))
        .reaction("fast", "U <-> V", "(times 1000 (minus U (times 2 V)))")
        .reaction("leak", "V <-> W", "(times slow (minus V W))")
        .reaction("infect", "S + I -> 2 I", "(times 0.002 S I)")
        .reaction("recover", "I -> R", "I")
        .reaction("wane", "R -> S", "(times waning R)")
}

/// AB = (3 - AB) (6 - 2 AB)
const BOUND: f64 = 2.0;

#[test]
fn conserved_totals_hold_and_the_path_decides_on_a_line_of_steady_states() {
    let scratch = Scratch::with(mixture().xml());
    let sets = ["slow,waning,I", "1,0,10", "1e-7,0.1,10", "0,0,0", "1,0.001,10"];
    let (table, causes) = of_sets(&scratch, &sets, "");
    assert_causes(&causes, &["", "", "", "`I` fell so low that it was lost"]);
    assert_column(&table, "AB", 1e-14, &[BOUND, BOUND, BOUND, NAN]);
    assert_column(&table, "U", 1e-12, &[0.5, 0.5, 2.0 / 3.0, NAN]);
    let final_size = (0..200).fold(0.0, |s: f64, _| 990.0 * (-0.002 * (1000.0 - s)).exp());
    assert_column(&table, "S", 1e-5, &[final_size, 500.0, 990.0, NAN]);
    assert_column(&table, "I", 1e-14, &[0.0, 500.0 / 11.0, 0.0, NAN]);
    assert_column(&table, "stable", 0.0, &[1.0, 1.0, 0.0, NAN]);

    let (table, _) = of_sets(&scratch, &[sets[0], sets[4]], "--atol 1e-150");
    assert_column(&table, "I", 1e-13, &[500.0 / 1001.0]);
}

#[test]
fn a_model_in_loops_has_the_same_steady_state() {
    let scratch = Scratch::with(mixture().xml());
    let mut command = scratch.command("steady model.xml --select AB,U,bind --device cpu");
    let table = Output::of(command.env("CYTOFORGE_TEST_LOOPS", "iterative")).table();
    assert_column(&table, "AB", 1e-14, &[BOUND]);
    assert_column(&table, "U", 1e-14, &[0.5]);
    assert!(table.last("bind").abs() < 1e-14);
}

#[test]
fn an_oscillation_is_reported_as_one_however_small_or_undamped() {
    // The Brusselator is at rest at (1, b), which is stable for b < 2. `u` and `v` go round a circle.
    let model = model_with(&[("b", 1.0), ("limit", 2.0)])
        .integrated("x", 1.2, "(plus 1 (times x x y) (times -1 (plus b 1) x))")
        .integrated("y", 1.0, "(minus (times b x) (times x x y))")
        .integrated("u", 1.0, "(minus v 1)")
        .integrated("v", 1.0, "(times w (minus 1 u))")
        .parameter("w", 0.0)
        .integrated("charge", 0.0, "(minus 1 charge)")
        .event(when("spike", "(gt charge limit)", &[("charge", "0")]));
    let sets = ["b,w,u,limit", "1.99,0,1,2", "2.01,0,1,2", "1,1,1.0002,2", "1,1,1,2", "1,0,1,0.9995"];
    let (table, causes) = of_sets(&Scratch::with(model.xml()), &sets, "");
    assert_causes(&causes, &["", "`y` oscillates", "oscillates", "", "`charge` oscillates"]);
    assert_column(&table, "y", 1e-14, &[1.99, NAN, NAN, 1.0, NAN]);
    assert_eq!(table.column("stable")[3], 0.0);
}

#[test]
fn what_time_still_holds_in_store_is_waited_for() {
    let inflow = "(plus level (times wave (sin time)) (times fading (exp (times -0.1 time))))";
    let model = model_with(&[("level", 1.0), ("wave", 0.0), ("fading", 0.0), ("late", 1.0), ("pulse", 0.0)])
        .integrated("x", 1.0, &format!("(minus {inflow} x)"))
        .integrated(
            "sum",
            0.0,
            "(plus (exp (minus time)) (times pulse (exp (minus (power (minus time 1000) 2)))))",
        )
        .rule("shaken", "(times x (sin time))")
        .event(when("raise", "(geq time late)", &[("level", "2")]));
    let sets = ["wave,fading,late,pulse", "0,0,1e9,0", "0,1,1,0", "0,0,1,1", "1e-3,0,1,0"];
    let (table, causes) =
        of_sets(&Scratch::with(model.xml()), &sets, "--select x,sum,shaken --max-work 5000");
    assert_causes(&causes, &["", "", "", "`x` oscillates"]);
    assert_column(&table, "x", 1e-14, &[2.0, 2.0, 2.0, NAN]);
    assert_column(&table, "sum", 1e-5, &[1.0, 1.0, 1.0 + std::f64::consts::PI.sqrt(), NAN]);
    assert_column(&table, "shaken", 0.0, &[NAN; 4]);
}

#[test]
fn algebraic_rules_fast_reactions_and_thresholds_come_to_rest() {
    // z^3 + z is 1 more than the total of A, B and C, so z is 1. `level` slides along 0.
    let model = (Model::default().species("A", 1.0).species("B", 0.0).species("C", 0.0).parameter("z", 0.5))
        .algebraic("(minus (plus (power z 3) z) (plus 1 A B C))")
        .reaction("quick", "A <-> B", "(minus A B)")
        .reaction("lazy", "B <-> C", "(times 0.01 (minus (times B z) (times 0.5 C)))")
        .integrated("level", 1.0, "(minus A (piecewise (piece 2 (gt level 0)) (otherwise 0)))");
    let xml = model.xml().replace("id=\"quick\"", "id=\"quick\" fast=\"true\"");
    let scratch = Scratch::with(
        xml.replace("version2/core\" level=\"3\" version=\"2", "version1/core\" level=\"3\" version=\"1"),
    );
    let table = on_best(&scratch, "steady model.xml --select A,C,z,level").table();
    for (name, value) in [("A", 0.25), ("C", 0.5), ("z", 1.0), ("stable", 1.0)] {
        assert_column(&table, name, 1e-12, &[value]);
    }
    assert!(table.last("level").abs() < 1e-11);
}
