//! Formula columns, measures and `--stop-when` for reaction networks.

mod continuous;
mod options;
mod protocols;
mod stochastic;

use crate::support::{HAS_GPU, Table};

/// The layouts to test. `thread` adds little to the CPU's code, so it is not worth the time that emulating it takes.
fn affordable<const N: usize>(layouts: [&str; N]) -> impl Iterator<Item = &str> {
    layouts.into_iter().filter(|&layout| *HAS_GPU || layout != "thread")
}

/// The option for a list of measures, which the tests' commands cannot give with spaces.
fn measure(list: &str) -> String {
    format!("--measure {}", list.split_whitespace().collect::<String>())
}

/// Holds a column in each row to `truth`, which takes that row's value of the column `by`. The tolerance is relative.
#[track_caller]
fn assert_near(table: &Table, name: &str, tolerance: f64, by: &str, truth: impl Fn(f64) -> f64) {
    for (key, found) in table.column(by).into_iter().zip(table.column(name)) {
        let expected = truth(key);
        let is_near = (found - expected).abs() <= tolerance * expected.abs();
        assert!(
            is_near || (found.is_nan() && expected.is_nan()),
            "{name} for {by}={key}: {found}, expected {expected}"
        );
    }
}
