//! The examples, against their laws in double precision.

use super::{Agent, agents, column, with_snapshots};
use crate::support::{HAS_GPU, Scratch};

type Vector = [f64; 3];

fn example(name_and_settings: &str) -> (Scratch, String) {
    let scratch = Scratch::new();
    let path = scratch.run(&format!("example {name_and_settings}")).ok().stdout.trim().to_owned();
    (scratch, path)
}

fn vectors(agents: &[Agent], prefix: &str) -> Vec<Vector> {
    agents
        .iter()
        .map(|agent| {
            ["x", "y", "z"].map(|axis| agent[&format!("{prefix}{axis}")].parse::<f32>().unwrap().into())
        })
        .collect()
}

/// a + times * b
fn plus(a: Vector, times: f64, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[axis] + times * b[axis])
}

fn length(a: Vector) -> f64 {
    a.iter().map(|part| part * part).sum::<f64>().sqrt()
}

#[track_caller]
fn assert_near(found: &[Vector], truth: &[Vector], tolerance: f64) {
    let worst = found.iter().zip(truth).map(|(&a, &b)| length(plus(a, -1.0, b))).fold(0.0, f64::max);
    assert!(found.len() == truth.len() && worst < tolerance, "{worst}");
}

fn circles_step(points: &[Vector]) -> Vec<Vector> {
    let moved = |&here: &Vector| {
        let offsets = points.iter().map(|&other| plus(other, -1.0, here));
        let near: Vec<_> = offsets.filter(|&offset| length(offset) > 0.0 && length(offset) < 2.0).collect();
        #[allow(clippy::approx_constant)] // The law has this number, and not pi.
        let pull =
            |distance: f64| 0.05 * (-2.0 * 3.141 * distance / 2.0).sin() / distance / near.len() as f64;
        near.iter().fold(here, |point, &offset| plus(point, pull(length(offset)), offset))
    };
    points.iter().map(moved).collect()
}

#[test]
#[ignore = "slow"]
fn circles_follow_their_law_with_either_kind_of_message() {
    for messages in ["spatial", "brute"] {
        let (scratch, model) = example(&format!("circles agents=520 messages={messages}"));
        with_snapshots(&scratch, &format!("{model} --steps 2"));
        assert_eq!(scratch.read("cpu/0.csv"), scratch.read("gpu/0.csv"));
        for device in ["cpu", "gpu"] {
            let [before, after] =
                [1, 2].map(|step| vectors(&agents(&scratch, &format!("{device}/{step}.csv"), "circle"), ""));
            assert_near(&after, &circles_step(&before), 2e-6);
        }
    }
}

#[test]
fn boids_follow_their_law() {
    let (scratch, model) = example("boids agents=800 density=51200");
    with_snapshots(&scratch, &format!("{model} --steps 1"));
    let start = agents(&scratch, "cpu/0.csv", "boid");
    let (places, velocities, wall) = (vectors(&start, ""), vectors(&start, "v"), 0.125);
    let step = |own: usize| {
        let (here, velocity) = (places[own], velocities[own]);
        let distance = |other: usize| length(plus(places[other], -1.0, here));
        let near: Vec<_> =
            (0..places.len()).filter(|&other| other != own && distance(other) < 0.05).collect();
        let mut change =
            if near.is_empty() { [0.0; 3] } else { plus(plus([0.0; 3], -0.055, here), -1.0, velocity) };
        for &other in &near {
            change = plus(
                plus(change, 0.055 / near.len() as f64, places[other]),
                0.015 / near.len() as f64,
                velocities[other],
            );
            change = plus(
                change,
                10.0 * (1.0 - distance(other) / 0.01).max(0.0).powi(2),
                plus(here, -1.0, places[other]),
            );
        }
        let velocity = plus(velocity, 0.15, change);
        let turn = here.map(|at| f64::from(i32::from(at < 0.1 - wall) - i32::from(at > wall - 0.1)));
        let velocity =
            plus(plus([0.0; 3], length(velocity).clamp(0.5, 1.0) / length(velocity), velocity), 0.05, turn);
        (plus(here, 0.0005, velocity).map(|at| at.clamp(-wall, wall)), velocity)
    };
    let (places, velocities): (Vec<_>, Vec<_>) = (0..800).map(step).unzip();
    for file in ["cpu/1.csv", "gpu/1.csv"] {
        assert_near(&vectors(&agents(&scratch, file, "boid"), ""), &places, 1e-7);
        assert_near(&vectors(&agents(&scratch, file, "boid"), "v"), &velocities, 2e-6);
    }
}

#[test]
fn life_follows_conways_rule_and_its_folder_runs_alone() {
    let (scratch, model) = example("life width=13");
    scratch.run(&format!("generate {model}")).ok();
    std::fs::remove_dir_all(scratch.path("life")).unwrap();
    with_snapshots(&scratch, "generated/life --steps 10 --every 10 --set DENSITY=0.4");
    let mut cells: Vec<u32> = column(&agents(&scratch, "cpu/0.csv", "cell"), "alive");
    for _ in 0..10 {
        let block = |at: usize| {
            (0..9)
                .map(|near| cells[(at / 13 + 12 + near / 3) % 13 * 13 + (at % 13 + 12 + near % 3) % 13])
                .sum::<u32>()
        };
        cells = (0..169).map(|at| u32::from(block(at) == 3 || (block(at) == 4 && cells[at] == 1))).collect();
    }
    assert!(cells.contains(&1));
    for file in ["cpu/10.csv", "gpu/10.csv"] {
        assert_eq!(column::<u32>(&agents(&scratch, file, "cell"), "alive"), cells);
    }
}

fn device() -> &'static str {
    if *HAS_GPU { "gpu" } else { "cpu" }
}

/// The figure was measured with FLAME GPU 2.0.0-rc.5, from this start. Other starts differ by a percent or two.
#[test]
#[ignore = "conformance"]
fn circles_drift_as_in_flame_gpu_2() {
    let (scratch, model) = example("circles agents=16384");
    let file = "circles/functions.c";
    scratch.edit(file, "#define RADIUS", "#include <random>\nstd::mt19937_64 engine;\n#define RADIUS");
    scratch.edit(file, "(float)(side * drand48())", "std::uniform_real_distribution<float>(0, side)(engine)");
    let options =
        format!("--steps 201 --every 201 --seed 1 --select mean(circle.drift) --device {}", device());
    let drift = scratch.run(&format!("run {model} {options}")).table().last("mean(circle.drift)");
    assert!((drift / 0.005877 - 1.0).abs() < 0.005, "{drift}");
}

#[test]
#[ignore = "conformance"]
fn the_wound_closes_and_all_four_types_of_cell_appear() {
    let (scratch, model) = example("keratinocyte resolutions=12");
    let options = format!(
        "--steps 1000000 --every 1000000 --seed 1 --snapshots cells --snapshot-format csv --device {}",
        device()
    );
    scratch.run(&format!("run {model} {options} --set LAST_TICK=700 --summary summary.json")).ok();
    let [start, end] = [0, scratch.summary()["result"]["steps"].as_u64().unwrap()]
        .map(|step| agents(&scratch, &format!("cells/{step}.csv"), "cell"));
    // The part of the wound's floor that lies within a cell's width of a cell.
    let covered = |cells: &[Agent]| {
        let (cells, spots) = (
            vectors(cells, ""),
            (0..26 * 50).map(|at| [125 + at % 26 * 10, 5 + at / 26 * 10, 0].map(f64::from)),
        );
        spots.filter(|&spot| cells.iter().any(|&cell| length(plus(cell, -1.0, spot)) < 20.0)).count() as f64
            / 1300.0
    };
    assert!(covered(&start) == 0.0 && covered(&end) > 0.99, "{}", covered(&end));
    assert!(column::<u32>(&end, "clock").iter().all(|&clock| clock == 700));
    assert!((0..4).all(|kind| column::<u32>(&end, "type").contains(&kind)));
}
