//! Numbers, names and tables as the lines about profiles and samples show them.

use crate::diagnostic::{self, numbers::rounded};

/// The indented lines of a table.
pub fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    diagnostic::aligned(rows).iter().map(|line| format!("  {line}")).collect()
}

pub fn percent(fraction: f64) -> String {
    format!("{}%", rounded(100.0 * fraction))
}

/// A number to four significant digits.
pub fn brief(number: f64) -> String {
    rounded(format!("{number:.3e}").parse().unwrap_or(number))
}

/// The first few of some names.
pub fn listed(names: &[&str]) -> String {
    const MOST: usize = 8;
    match names.len() {
        ..=MOST => names.join(", "),
        all => format!("{} and {} more", names[..MOST - 1].join(", "), all - (MOST - 1)),
    }
}
