//! A model with every kind of feedback, against a plain simulator that takes small fixed steps.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{command, on_each_device};
use crate::support::{HAS_GPU, Model, Scratch, Table, when};

const COLUMNS: [&str; 6] = ["G", "B", "P", "splits", "highs", "lates"];
const END: f64 = 4.0;

/// `P` shuts off its own gene, and decays faster above the count `B`, along which it may slide.
fn model() -> Model {
    let model = COLUMNS[3..].iter().fold(Model::default(), |model, id| model.parameter(id, 0.0));
    (model.species("G", 0.0).species("B", 0.0))
        .integrated("P", 0.0, "(minus (times 7 G) (piecewise (piece (times 2 P) (gt P B)) (otherwise P)))")
        .reaction("on", "-> G", "(times 3 (minus 1 G))")
        .reaction("off", "G ->", "(times 0.3 P G)")
        .reaction("birth", "-> B", "(times 2 P)")
        .reaction("death", "B ->", "B")
        .event(when(
            "split",
            "(gt P 4.4)",
            &[("P", "(divide P 2)"), ("B", "(floor (divide B 2))"), ("splits", "(plus splits 1)")],
        ))
        .event(when("high", "(geq B 5)", &[("highs", "(plus highs 1)")]))
        .event(when("late", "(and (gt time 2) (gt G 0.5))", &[("lates", "(plus lates 1)")]))
}

/// The columns at the end of one run. A reaction fires once the integral of the total propensity passes an exponential draw.
fn plain_run(random: &mut TestRng) -> [f64; 6] {
    const STEPS: u32 = 2000;
    let dt = END / f64::from(STEPS);
    let [mut g, mut b, mut p, mut splits, mut highs, mut lates] = [0.0f64; 6];
    let (mut was_high, mut was_late) = (false, false);
    let mut wait = -random.random::<f64>().ln();
    for step in 1..=STEPS {
        p += dt * (7.0 * g - if p > b { 2.0 * p } else { p });
        let (on, off, birth) = (3.0 * (1.0 - g), 0.3 * p * g, 2.0 * p);
        let total = on + off + birth + b;
        wait -= total * dt;
        if wait < 0.0 {
            match random.random::<f64>() * total {
                target if target < on + off => g = 1.0 - g,
                target if target < on + off + birth => b += 1.0,
                _ => b -= 1.0,
            }
            wait -= random.random::<f64>().ln();
        }
        if p > 4.4 {
            (p, b, splits) = (p / 2.0, (b / 2.0).floor(), splits + 1.0);
        }
        let (is_high, is_late) = (b >= 5.0, g > 0.5 && 2 * step > STEPS);
        highs += f64::from(is_high && !was_high);
        lates += f64::from(is_late && !was_late);
        (was_high, was_late) = (is_high, is_late);
    }
    [g, b, p, splits, highs, lates]
}

#[test]
#[ignore = "slow"]
fn feedback_switches_and_events_agree_with_a_plain_simulator() {
    const RUNS: usize = 8000;
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[3; 32]);
    let plain: Vec<_> = (0..RUNS).map(|_| plain_run(&mut random)).collect();
    let assert_agrees = |table: Table, runs: usize| {
        for (place, name) in COLUMNS.iter().enumerate() {
            let moment = |power| plain.iter().map(|run| run[place].powi(power)).sum::<f64>() / RUNS as f64;
            let (mean, variance) = (moment(1), moment(2) - moment(1).powi(2));
            let found = table.last(&format!("{name}-mean"));
            let allowed = 4.5 * (variance / RUNS as f64 + variance / runs as f64).sqrt();
            assert!(
                mean > 0.3 && (found - mean).abs() < allowed,
                "{name}: {found}, expected {mean} within {allowed}"
            );
        }
    };
    let scratch = Scratch::with(model().xml());
    let options = |runs| format!("--end {END} --steps 2 --runs {runs} --select {}", COLUMNS.join(","));
    on_each_device(&scratch, &options(RUNS)).iter().for_each(|output| assert_agrees(output.table(), RUNS));
    if !*HAS_GPU {
        assert_agrees(scratch.on_gpu(&command(&options(300))).table(), 300);
    }
}
