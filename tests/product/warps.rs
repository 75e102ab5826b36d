//! Small ODE models in the GPU's layout `thread`, on a GPU or under its emulation.

use crate::lanes::{assert_column, assert_mixed_sets_on_gpu};
use crate::support::{HAS_GPU, Model, Scratch};

#[test]
#[ignore = "slow"]
fn sets_follow_their_closed_forms_whatever_the_rest_of_their_warp_needs() {
    assert_mixed_sets_on_gpu("thread");
}

/// `S` runs out beside a pole, and is stiff from then on. The sets get there at different steps.
#[test]
#[ignore = "slow"]
fn runs_that_wait_for_their_warp_take_the_steps_of_a_lone_run() {
    let model = (Model::default().parameter("v", 1.0))
        .integrated("S", 1.0, "(divide (times -1 v S) (plus S 1e-9))")
        .integrated("P", 0.0, "(divide (times v S) (plus S 1e-9))");
    let scratch = Scratch::with(model.xml());
    let command = "run model.xml --end 2 --steps 8 --sweep v=0.3:5:70 --at 1:P=P+1 --max-work 2000";
    let output = scratch.on_gpu(&format!("{command} --layout thread"));
    let table = output.table();
    assert_column(&table, "S", ["time", "v"], |[time, v]| (1.0 - v * time).max(0.0));
    assert_column(&table, "P", ["time", "v"], |[time, v]| (v * time).min(1.0) + f64::from(time >= 1.0));
    assert!(table.column("S").iter().all(|&amount| amount >= 0.0));
    // A real GPU rounds the step sizes in its own way.
    if !*HAS_GPU {
        assert_eq!(output.stdout, scratch.quick(&format!("{command} --layout scalar")).stdout);
    }
}

/// The quick divisions must keep to the ordinary one at the ends of the range of numbers. `z` is a state variable, and
/// `huge`, `tiny` and `nothing` are constant.
#[test]
#[ignore = "slow"]
fn quotients_of_huge_tiny_and_infinite_numbers_are_right() {
    let model = (Model::default().parameter("huge", 1.0).parameter("tiny", 1.0).parameter("nothing", 1.0))
        .integrated("z", 709.7, "0")
        .integrated("logistic", 0.0, "(divide (exp z) (plus 1 (exp z)))")
        .integrated("half", 0.0, "(divide (exp (minus z)) (times 2 (exp (minus z))))")
        .integrated("none", 0.0, "(divide 1 (plus 1 (divide (exp (times 9 z)) z)))")
        .integrated("by_huge", 0.0, "(divide (exp z) huge)")
        .integrated("by_tiny", 0.0, "(divide (exp (minus -3 z)) tiny)")
        .integrated("by_zero", 0.0, "(exp (divide (minus z) nothing))");
    let scratch = Scratch::with(model.xml());
    scratch.write("sets.csv", "huge,tiny,nothing\n1.5e308,3e-310,0\n7e307,1e-309,0\n");
    let command = "run model.xml --end 1 --steps 1 --method rk45 --params sets.csv --layout thread";
    let table = scratch.on_gpu(command).table();
    for (name, rate) in [("logistic", 1.0), ("half", 0.5), ("none", 0.0), ("by_zero", 0.0)] {
        assert_column(&table, name, ["time"], |[time]| rate * time);
    }
    assert_column(&table, "by_huge", ["time", "huge"], |[time, huge]| time * 709.7f64.exp() / huge);
    assert_column(&table, "by_tiny", ["time", "tiny"], |[time, tiny]| time * (-712.7f64).exp() / tiny);
}
