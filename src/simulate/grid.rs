//! The times of a table's rows.

use crate::diagnostic::numbers::as_decimal;
use crate::diagnostic::{Failure, Result};

const MAX_ROWS: u64 = 10_000_001;
/// The latest time of a row. It is far below the waiting time that kernels give a run in which nothing can fire.
const MAX_TIME: f64 = 1e24;

#[derive(Clone, Copy)]
pub enum Spacing {
    Steps(u64),
    /// If this does not divide the span, the last step is shorter.
    Interval(f64),
}

pub fn times(start: f64, end: f64, spacing: Spacing) -> Result<Vec<f64>> {
    if !(0.0..=MAX_TIME).contains(&start) || !(0.0..=MAX_TIME).contains(&end) {
        return Err(Failure::usage(format!("‹start› and ‹end› must lie between 0 and {MAX_TIME:e}")));
    }
    if end <= start {
        return Err(Failure::usage(format!("‹end› ({end}) must be later than ‹start› ({start})")));
    }
    let span = end - start;
    // Row k is at start + k * numerator / denominator.
    let (steps, numerator, denominator) = match spacing {
        Spacing::Steps(steps) if steps > 0 => (steps, span, steps as f64),
        Spacing::Interval(dt) if dt > 0.0 && dt.is_finite() => {
            (((span / dt - 1e-7).ceil() as u64).max(1), dt, 1.0)
        }
        _ => return Err(Failure::usage("‹steps› and ‹dt› must be greater than 0")),
    };
    if steps >= MAX_ROWS {
        return Err(Failure::usage(format!(
            "the table would have more than the limit of {MAX_ROWS} rows a run"
        )));
    }
    let inner = (1..steps).map(|k| as_decimal(start + k as f64 * numerator / denominator));
    let times: Vec<f64> = [start + 0.0].into_iter().chain(inner).chain([end]).collect();
    if !times.is_sorted_by(|a, b| a < b) {
        return Err(Failure::usage("the rows are too close together for their times to differ"));
    }
    Ok(times)
}

/// Checks the ascending times that the user has listed.
pub fn listed(times: &[f64]) -> Result<Vec<f64>> {
    match times.iter().all(|&time| time <= MAX_TIME || time == f64::INFINITY) {
        true => Ok(times.to_vec()),
        false => Err(Failure::usage(format!("‹times› must lie between 0 and {MAX_TIME:e}, or be `inf`"))),
    }
}
