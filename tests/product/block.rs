//! ODEs in the GPU's layout `block`, on a GPU or under its emulation.

use std::f64::consts::TAU;

use crate::lanes::{assert_column, assert_layout, assert_mixed_sets_on_gpu};
use crate::support::{Model, Scratch};

#[test]
#[ignore = "slow"]
fn sets_follow_their_closed_forms_whatever_their_lanes_and_neighbours() {
    assert_mixed_sets_on_gpu("block");
}

/// Matter starts at one site of a ring, and hops to the sites at these distances either way, at these rates.
fn ring(sites: usize, hops: &[(usize, f64)]) -> Scratch {
    let site = |model: Model, i: usize| {
        let terms = hops.iter().map(|(distance, rate)| {
            let [ahead, behind] = [i + distance, i + sites - distance].map(|j| j % sites);
            format!("(times speed {rate:?} (plus x{ahead} x{behind} (times -2 x{i})))")
        });
        model.integrated(
            &format!("x{i}"),
            f64::from(i == 0),
            &format!("(plus {})", terms.collect::<String>()),
        )
    };
    Scratch::with((0..sites).fold(Model::default().parameter("speed", 1.0), site).xml())
}

/// The limit on work is what shows a fault in the factorisation, which the error control would make up for.
fn assert_ring_follows_its_modes(sites: usize, hops: &[(usize, f64)], is_in_tables: bool) {
    let scratch = ring(sites, hops);
    scratch.run("generate model.xml --method rosenbrock --vary speed -o out").ok();
    let listing = scratch.read("out/block.cuh");
    assert_eq!(
        ["CF_FACTORISATION", "CF_SUBSTITUTION", "Tail<"].map(|part| listing.contains(part)),
        [is_in_tables; 3]
    );
    let options =
        "--end 0.6 --steps 2 --sweep speed=0.5:2:3 --rtol 1e-5 --max-work 200 --summary summary.json";
    let table = scratch.on_gpu(&format!("run out {options}")).table();
    assert_layout(&scratch, "block");
    for site in 0..sites {
        assert_column(&table, &format!("x{site}"), ["time", "speed"], |[time, speed]| {
            let mode = |wave: usize| {
                let cosine = |distance: usize| (TAU * (wave * distance) as f64 / sites as f64).cos();
                let decay: f64 =
                    hops.iter().map(|&(distance, rate)| 2.0 * rate * (1.0 - cosine(distance))).sum();
                cosine(site) * (-decay * speed * time).exp()
            };
            (0..sites).map(mode).sum::<f64>() / sites as f64
        });
    }
}

#[test]
#[ignore = "slow"]
fn a_stiff_ring_is_solved_by_straight_line_code_in_several_warps() {
    assert_ring_follows_its_modes(22, &[(1, 1.0), (11, 1e5)], false);
}

#[test]
#[ignore = "slow"]
fn a_stiff_ring_with_much_fill_in_is_solved_from_tables() {
    assert_ring_follows_its_modes(74, &[(1, 1.0), (7, 0.5), (16, 0.3), (37, 1e5)], true);
}

#[test]
fn a_saturated_enzyme_uses_up_its_substrate_without_passing_zero_or_the_pole() {
    let model =
        Model::default().parameter("v", 1.0).integrated("S", 1.0, "(divide (times -1 v S) (plus S 1e-9))");
    let options = "--end 2 --steps 8 --sweep v=0.3:5:12 --layout block --max-work 2000";
    let table = Scratch::with(model.xml()).on_gpu(&format!("run model.xml {options}")).table();
    assert_column(&table, "S", ["time", "v"], |[time, v]| (1.0 - v * time).max(0.0));
    assert!(table.column("S").iter().all(|&amount| amount >= 0.0));
}

#[test]
#[ignore = "slow"]
fn a_hand_edit_of_the_rates_leaves_the_model_a_thread_for_each_run() {
    let decay = |model: Model, i| model.integrated(&format!("y{i}"), 1.0, &format!("(times -1 k y{i})"));
    let scratch = Scratch::with((0..8).fold(Model::default().parameter("k", 1.0), decay).xml());
    scratch.run("generate model.xml --method rk45 --vary k -o out").ok();
    scratch.edit("out/model.cu", "rate[at::y3] = ", "rate[at::y3] = 2 * ");
    let command = "run out --end 1 --steps 1 --sweep k=0:2:5 --summary summary.json";
    assert_column(&scratch.on_gpu(command).table(), "y3", ["time", "k"], |[time, k]| (-2.0 * k * time).exp());
    assert_layout(&scratch, "thread");
    scratch.on_gpu(&format!("{command} --layout block")).fails(2, &["`block` does not suit"]);
}

#[test]
fn values_may_have_the_names_of_the_solvers_functions() {
    let names = ["fused", "divide", "invert", "flux", "warp", "values", "v"];
    let model = names.iter().fold(Model::default(), |model, name| {
        model.integrated(name, 1.0, &format!("(divide (minus {name}) (plus 1 (times 0 fused)))"))
    });
    let scratch = Scratch::with(model.xml());
    for output in [
        scratch.quick("run model.xml --end 1 --steps 2 --method rosenbrock"),
        scratch.on_gpu("run model.xml --end 1 --steps 2"),
    ] {
        names.iter().for_each(|name| output.table().assert_follows(name, 1e-5, |time| f64::exp(-time)));
    }
}

/// The GPU's quick division must keep to the ordinary one at the ends of the range of numbers.
#[test]
fn quotients_of_huge_tiny_and_infinite_numbers_are_right() {
    let model = (Model::default().parameter("z", 1.0))
        .integrated("logistic", 0.0, "(divide (exp z) (plus 1 (exp z)))")
        .integrated("half", 0.0, "(divide (exp (minus z)) (times 2 (exp (minus z))))")
        .integrated("none", 0.0, "(divide 1 (plus 1 (divide (exp (times 9 z)) z)))");
    let table = Scratch::with(model.xml())
        .on_gpu("run model.xml --end 1 --steps 1 --sweep z=700:709.7:9 --layout block")
        .table();
    for (name, rate) in [("logistic", 1.0), ("half", 0.5), ("none", 0.0)] {
        assert_column(&table, name, ["time"], |[time]| rate * time);
    }
}

/// Beyond its threshold the root is NaN, so the switch is unlocked and the rest of the run is not in ordinary steps.
#[test]
#[ignore = "slow"]
fn a_branch_that_is_undefined_beyond_its_threshold_is_left_in_time() {
    let root = "(piecewise (piece (power (minus edge y) 1.5) (lt y edge)) (otherwise 0))";
    let model = Model::default()
        .parameter("edge", 1.0)
        .integrated("y", 0.0, "(exp (times 0 z))")
        .integrated("z", 0.0, root);
    let options = "--end 3 --steps 6 --sweep edge=0.7:3.4:5 --layout block --max-work 500";
    let table = Scratch::with(model.xml()).on_gpu(&format!("run model.xml {options}")).table();
    assert_column(&table, "z", ["time", "edge"], |[time, edge]| {
        (edge.powf(2.5) - (edge - time).max(0.0).powf(2.5)) / 2.5
    });
}
