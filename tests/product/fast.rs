//! Fast reactions, against the limit of infinite speed. All at default tolerances.

use crate::support::{Model, Output, Scratch, when};

/// Reactions whose ids start with `fast` are.
fn with_fast_reactions(model: &Model) -> Scratch {
    Scratch::with(model.xml().replace("<reaction id=\"fast", "<reaction fast=\"true\" id=\"fast"))
}

fn run(model: &Model, options: &str) -> Output {
    with_fast_reactions(model).quick_ode(&format!("{options} --max-work 20000"))
}

fn pair() -> Model {
    Model::default().species("A", 3.0).species("B", 3.0)
}

#[test]
fn a_fast_reaction_turns_with_its_parameter() {
    let law = "(piecewise (piece (times A k) (gt k 0)) (otherwise (times B k)))";
    let models = [
        pair().rule("k", "(minus 5.5 time)"),
        pair().integrated("k", 5.5, "-1"),
        pair().parameter("k", 2.0).event(when("turn", "(geq time 5.5)", &[("k", "-1e-3")])),
        pair().parameter("k", 1.0).algebraic("(minus (plus k (power k 3) time) 5.5)"),
    ];
    for model in models {
        let table = run(&model.reaction("fast", "A <-> B", law), "--end 10 --steps 10 --select A,B").table();
        table.assert_follows("A", 1e-6, |t| if t < 5.5 { 0.0 } else { 6.0 });
        table.assert_follows("B", 1e-6, |t| if t < 5.5 { 6.0 } else { 0.0 });
    }
}

#[test]
fn a_fast_reaction_follows_a_moving_equilibrium() {
    let model = pair().integrated("k", 0.0, "1").reaction("fast", "A <-> B", "(minus (times k A) B)");
    run(&model, "--end 10").table().assert_follows("A", 1e-5, |t| 6.0 / (1.0 + t));
}

#[test]
fn changes_at_one_time_are_all_made_before_the_equilibrium_returns() {
    let model = pair().reaction("fast", "A <-> B", "(minus (times 2 A) B)");
    let table = run(&model, "--at 1:A=0 --at 1:B=0 --at 2:A=6 --at 2:B=A+3 --times 0..3/0.5").table();
    table.assert_follows("A", 1e-6, |t| [2.0, 0.0, 5.0, 5.0][t as usize]);
}

#[test]
fn competing_fast_reactions_keep_their_ratio() {
    let model =
        Model::default().species("A", 1.0).species("B", 0.0).species("C", 0.0).reaction("feed", "-> A", "1");
    let linear = model.clone().reaction("fast_b", "A -> B", "A").reaction("fast_c", "A -> C", "(times 99 A)");
    run(&linear, "--end 10").table().assert_follows("B", 1e-6, |t| (1.0 + t) / 100.0);

    // The second takes its share only of the initial amount, while that lasts.
    let quadratic = model.reaction("fast_b", "A -> B", "A").reaction("fast_c", "A -> C", "(times 3 A A)");
    run(&quadratic, "--end 10").table().assert_follows("C", 1e-5, |_| 1.0 - 4f64.ln() / 3.0);
}

#[test]
fn a_gpu_thread_sums_the_fluxes_of_three_fast_reactions() {
    let model =
        Model::default().species("A", 1.0).species("B", 0.0).species("C", 0.0).reaction("feed", "-> A", "1");
    let model = model.reaction("fast_b", "A -> B", "A").reaction("fast_c", "A -> C", "(times 2 A)");
    let scratch = with_fast_reactions(&model.reaction("fast_loss", "A ->", "(times 7 A)"));
    let table = scratch.on_gpu("run model.xml --end 10 --layout thread").table();
    table.assert_follows("B", 1e-6, |t| (1.0 + t) / 10.0);
}

#[test]
fn a_fast_cycle_rests_where_its_rates_say_and_conserves_its_total() {
    let model = (pair().species("C", 0.0).reaction("fast_1", "A -> B", "(times 0.1 A)"))
        .reaction("fast_2", "B -> C", "(times 7 B)")
        .reaction("fast_3", "C -> A", "(times 300 C)")
        .reaction("fast_4", "B -> A", "(times 3 B)");
    let a = 6.0 / (1.0 + 0.01 + 0.07 / 300.0);
    run(&model, "--end 1e4").table().assert_follows("A", 1e-5, |_| a);
}

#[test]
fn the_product_of_a_fast_reaction_slides_along_zero() {
    let model = pair().reaction("fast", "A <-> B", "(minus A B)").reaction("feed", "-> A", "0.25");
    let model = model.reaction("clear", "B ->", "(piecewise (piece 1 (gt B 0)) (otherwise 0))");
    run(&model, "--end 20").table().assert_follows("B", 1e-6, |t| (3.0 - 0.375 * t).max(0.0));
}

#[test]
fn a_fast_reaction_with_no_balance_is_an_error() {
    for law in ["1", "(times -1 A)"] {
        run(&pair().reaction("fast", "A <-> B", law), "").fails(1, &["balances the fast reactions"]);
    }
}

#[test]
fn a_fast_reaction_that_cannot_be_made_instant_is_named() {
    let model = pair().species("C", 1.0).reaction("fast_1", "A <-> B", "(times 1e12 (minus A B))");
    run(&model.reaction("fast_2", "B <-> C", "(minus B C)"), "").ok().says(&["`fast_2` may lag"]);
}
