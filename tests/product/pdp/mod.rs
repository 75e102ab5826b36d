//! Population dynamics P systems, and the P-Lingua reader.

mod binomial;
mod ecosystems;
mod plain;
mod plingua;
mod properties;
mod questions;
mod running;
mod xml;

use crate::support::{Output, Scratch};

/// With a model of two environments, each with membrane 2 in membrane 1, as `m.pli`.
fn model(statements: &str, rest: &str) -> Scratch {
    let scratch = Scratch::new();
    let structure = "@mu = [[[[]'2]'1]'101,101 [[[]'2]'1]'102,102]'p;";
    scratch.write(
        "m.pli",
        format!("@model<probabilistic>\ndef main() {{ {structure}\n{statements}\n}}\n{rest}\n"),
    );
    scratch
}

/// The cells of a table that a command printed, without its header.
#[track_caller]
fn rows(output: &Output) -> Vec<Vec<String>> {
    let records = csv::Reader::from_reader(output.ok().stdout.as_bytes()).into_records();
    records.map(|record| record.unwrap().iter().map(str::to_owned).collect()).collect()
}

#[track_caller]
fn numbers<T: std::str::FromStr<Err: std::fmt::Debug>>(output: &Output) -> Vec<Vec<T>> {
    rows(output).iter().map(|row| row.iter().map(|cell| cell.parse().unwrap()).collect()).collect()
}

/// Pearson's test of (found, expected) pairs, by Wilson and Hilferty's approximation. Neighbours
/// are pooled until 10 are expected. A correct sample fails about once in a million times.
#[track_caller]
fn assert_fits(classes: impl IntoIterator<Item = (f64, f64)>, what: &str) {
    let mut pooled = vec![(0.0, 0.0)];
    for (found, expected) in classes {
        let last = pooled.last_mut().unwrap();
        *last = (last.0 + found, last.1 + expected);
        if last.1 >= 10.0 {
            pooled.push((0.0, 0.0));
        }
    }
    let rest = pooled.pop().unwrap();
    // What is too rare to pool must not be found often.
    assert!(rest.0 <= 8.0 + 3.0 * rest.1, "{what}: {} found where {} are expected", rest.0, rest.1);
    let last = pooled.last_mut().unwrap();
    *last = (last.0 + rest.0, last.1 + rest.1);
    let statistic: f64 = pooled.iter().map(|(found, expected)| (found - expected).powi(2) / expected).sum();
    let freedom = (pooled.len() as f64 - 1.0).max(1.0);
    let limit = freedom * (1.0 - 2.0 / (9.0 * freedom) + 4.75 * (2.0 / (9.0 * freedom)).sqrt()).powi(3);
    assert!(statistic <= limit, "{what}: chi-squared is {statistic}, above {limit}: {pooled:?}");
}
