//! Formula columns, measures and `--stop-when` for reaction networks.

mod continuous;
mod options;
mod stochastic;

use crate::support::Table;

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
