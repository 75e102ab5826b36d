//! Large ODE models, which become loops over tables.

use crate::bionetgen::network;
use crate::lanes::assert_layout;
use crate::support::{Model, Output, Scratch, Table, repository, when};

/// A molecule whose sites switch on and off independently, each ten times as fast as the one two before it. Each
/// combination of sites is a species, and the matrix of such a network fills in almost wholly.
fn switching_sites(sites: u32) -> Scratch {
    let states = || 0..1_u32 << sites;
    let species: Vec<_> =
        states().map(|state| format!("M(s{state}) {}", if state == 0 { "total" } else { "0" })).collect();
    let flips = states().flat_map(|state| (0..sites).map(move |site| (state, site)));
    let reaction = |(state, site): (u32, u32)| {
        let constant = if state >> site & 1 == 0 { "on" } else { "off" };
        format!("{} {} {}*{constant}", state + 1, (state ^ 1 << site) + 1, speed(site))
    };
    let group = |site: u32| {
        let members = states().filter(|state| state >> site & 1 == 1).map(|state| (state + 1).to_string());
        format!("Site{site} {}", members.collect::<Vec<_>>().join(","))
    };
    network(&[
        ("parameters", &["total 100", "on 0.3", "off 0.1"].map(str::to_owned)[..]),
        ("species", &species),
        ("reactions", &flips.map(reaction).collect::<Vec<_>>()),
        ("groups", &(0..sites).map(group).collect::<Vec<_>>()),
    ])
}

fn speed(site: u32) -> f64 {
    10_f64.powf(f64::from(site) / 2.0)
}

#[track_caller]
fn assert_sites_relax(table: &Table, sites: u32) {
    let ons = if table.header[0] == "on" { table.column("on") } else { vec![0.3; table.rows.len()] };
    for site in 0..sites {
        let rows = table.column(&format!("Site{site}")).into_iter().zip(table.column("time")).zip(&ons);
        for ((found, time), on) in rows {
            let truth = 100.0 * on / (on + 0.1) * (1.0 - (-(on + 0.1) * speed(site) * time).exp());
            assert!((found - truth).abs() < 3e-4, "site {site} at {time}: {found}, expected {truth}");
        }
    }
}

/// Explicit steps alone would number over 12,000.
#[test]
#[ignore = "slow"]
fn a_stiff_network_is_solved_in_loops() {
    let scratch = switching_sites(7);
    scratch.run("generate model.net --vary on -o program").ok();
    let main = scratch.read("program/model.cu");
    assert!(main.contains("448 formulas of the shape"), "{main}");
    assert!(scratch.read("program/jacobian.cuh").contains("IS_INCOMPLETE = false"));
    let run = "run program --end 100 --steps 50 --max-work 3000 --sweep on=0.2:0.3:2";
    for layout in ["scalar", "vector"] {
        assert_sites_relax(&scratch.run(&format!("{run} --layout {layout}")).table(), 7);
    }
    assert_sites_relax(&scratch.on_gpu(&format!("{run} --layout thread")).table(), 7);
}

#[test]
#[ignore = "slow under emulation"]
fn a_stiff_network_in_loops_stays_on_the_chip() {
    let scratch = switching_sites(7);
    let run =
        "run model.net --end 100 --steps 50 --max-work 3000 --sweep on=0.2:0.3:2 --summary summary.json";
    assert_sites_relax(&scratch.on_gpu(run).table(), 7);
    assert_layout(&scratch, "block");
}

#[test]
#[ignore = "slow"]
fn a_network_that_would_fill_in_is_solved_by_iteration() {
    let scratch = switching_sites(9);
    scratch.run("generate model.net -o program").ok();
    assert!(scratch.read("program/jacobian.cuh").contains("IS_INCOMPLETE = true"));
    let options = "--end 100 --steps 50 --max-work 5000";
    assert_sites_relax(&scratch.run(&format!("run program {options} --device cpu")).table(), 9);
    assert_sites_relax(&scratch.on_gpu(&format!("run model.net --method rosenbrock {options}")).table(), 9);
}

#[test]
fn an_edit_of_a_constant_reaches_the_tables_and_one_of_a_row_is_noticed() {
    let scratch = switching_sites(7);
    scratch.run("generate model.net -o program").ok();
    scratch.edit("program/model.cu", "double total = 100.0;", "double total = 50.0;");
    let run = "run program --end 1e-3 --steps 1 --select S1,R1 --device cpu";
    assert_eq!(scratch.run(run).table().rows[0], [0.0, 50.0, 15.0]);
    scratch.edit("program/model.cu", "{1.0 * on, at::S1, at::S2}", "{2.0 * on, at::S1, at::S2}");
    assert_eq!(scratch.run(run).says(&["the rates have been edited"]).table().rows[0], [0.0, 50.0, 30.0]);
}

#[test]
#[cfg(debug_assertions)]
fn loops_take_the_same_steps_as_straight_line_code() {
    let command = |scratch: &Scratch, run: &str| scratch.quick_command(&format!("{run} --device cpu"));
    assert_loops_take_the_same_steps(&command, &[("direct", 1e-9), ("iterative", 1e-7)]);
}

#[test]
#[cfg(debug_assertions)]
#[ignore = "slow under emulation"]
fn loops_take_the_same_steps_as_straight_line_code_in_blocks() {
    let command = |scratch: &Scratch, run: &str| scratch.gpu_command(&format!("{run} --layout block"));
    assert_loops_take_the_same_steps(&command, &[("direct", 1e-9)]);
}

/// Implicit steps with another Jacobian would be other steps, whose results differ by about the tolerance.
#[cfg(debug_assertions)]
fn assert_loops_take_the_same_steps(
    command: &dyn Fn(&Scratch, &str) -> std::process::Command,
    kinds: &[(&str, f64)],
) {
    let mut mixed = Model::default().size(2.0).parameter("k", 0.7).parameter("undefined", f64::NAN);
    let names: Vec<_> = (0..10).map(|i| format!("A{i}")).collect();
    for (i, name) in names.iter().enumerate() {
        let (next, law) = (
            &names[(i + 1) % 10],
            format!("(divide (times k {name} (ln (plus 2 A0))) (plus 0.5 {name} load))"),
        );
        mixed = mixed.species(name, 1.0 + i as f64).reaction(
            &format!("step{i}"),
            &format!("{name} -> {next}"),
            &law,
        );
    }
    let burst = "(times 0.01 A1 A2 (power A7 0.5) (piecewise (piece 2 (gt A1 0.9)) (otherwise 1)))";
    let mixed = mixed
        .rule("load", &format!("(times 0.1 (plus {}))", names.join(" ")))
        .reaction("burst", "A1 + A2 -> 3 A3 + A4 + A5", burst)
        .integrated("y", 0.0, "(plus step3 (times -2 y) (sin time))")
        .initially("A4", "(times k A2)")
        .event(when("dose", "(gt time 1)", &[("A0", "(plus A0 1)")]));
    let scratch = Scratch::with(mixed.xml());
    scratch.write("model.net", std::fs::read(repository().join("fuzz/seeds/receptor.net")).unwrap());
    let runs = [
        "model.xml --sweep k=0.5:0.9:2 --select A0,[A1],A4,y,load,step0,step3,burst,k,undefined",
        "model.net --sweep receptors=200:300:2 --select Bound,Active,Never,supply,S1,[S2],R1,R6,R8,kpair",
    ];
    for run in runs {
        let command = || command(&scratch, &format!("run {run} --method rosenbrock --end 8 --steps 4"));
        let expected = Output::of(&mut command()).table();
        for &(kind, tolerance) in kinds {
            let found = Output::of(command().env("CYTOFORGE_TEST_LOOPS", kind)).table();
            assert_eq!(found.rows.len(), 10);
            for (a, b) in found.rows.iter().flatten().zip(expected.rows.iter().flatten()) {
                assert!(
                    (a - b).abs() <= tolerance * b.abs() || (a.is_nan() && b.is_nan()),
                    "{run}, {kind}: {a}, {b}"
                );
            }
        }
    }
}

/// Sixteen state variables, so that the solver's loops are vectorised when it is optimised.
fn oscillators() -> Scratch {
    let mut model = Model::default().parameter("k", 0.37);
    for i in 0..8 {
        let cubic = format!(
            "(times (power k 1.3) (exp (piecewise (piece 0.3 (gt x0 5)) (otherwise 0.7))) (power x{i} 3))"
        );
        let force = format!("(plus (times (exp (times k {i})) (sin x{i})) {cubic})");
        model = model.integrated(&format!("x{i}"), 0.5, &format!("v{i}"));
        model = model.integrated(&format!("v{i}"), 0.0, &format!("(minus {force})"));
    }
    Scratch::with(model.xml())
}

#[test]
#[ignore = "slow"]
fn a_draft_is_optimised_only_for_a_long_run_and_gives_the_same_bytes() {
    let scratch = oscillators();
    let run = |end: &str, cache: &str, flags: &str| {
        let mut command = scratch.command(&format!("run model.xml --end {end} --steps 7 --device cpu"));
        let output = Output::of(command.env("CYTOFORGE_CACHE", cache).env("CXXFLAGS", flags));
        (output.ok().stdout.clone(), scratch.files(&format!("{cache}/compiled")).len())
    };
    // A level that the user gives is kept from the start.
    assert_eq!(run("5", "own", ""), (run("5", "optimised", "-O2").0, 1));
    assert_eq!(run("2e4", "own", ""), (run("2e4", "optimised", "-O2").0, 2));
}
