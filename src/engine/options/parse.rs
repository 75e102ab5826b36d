//! Parsers of option values, which all fronts share. An error says what is wrong, without naming the option.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::emit::program::Scale;
use crate::engine::request::{Change, GivenNames, Times};
use crate::model::agents::ValueNames;
use crate::read::infix;
use crate::read::times;
use crate::results::moments::MAX_RUNS;
use crate::simulate::sweep::Grid;

fn whole_within<N: FromStr + PartialOrd + Display>(
    text: &str,
    range: RangeInclusive<N>,
) -> Result<N, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("it must be a whole number from {} to {}", range.start(), range.end()))
}

pub fn whole(text: &str) -> Result<u64, String> {
    whole_within(text, 0..=u64::MAX)
}

pub fn runs(text: &str) -> Result<u32, String> {
    whole_within(text, 1..=MAX_RUNS)
}

pub fn starts(text: &str) -> Result<u32, String> {
    whole_within(text, 0..=10_000_000)
}

pub fn positive_count(text: &str) -> Result<u32, String> {
    whole_within(text, 1..=u32::MAX)
}

pub fn draws(text: &str) -> Result<u32, String> {
    whole_within(text, 4..=100_000_000)
}

pub fn warmup(text: &str) -> Result<u32, String> {
    whole_within(text, 0..=100_000_000)
}

pub fn chains(text: &str) -> Result<u32, String> {
    whole_within(text, 1..=100_000)
}

pub fn temperatures(text: &str) -> Result<u32, String> {
    whole_within(text, 1..=100)
}

pub fn level(text: &str) -> Result<f64, String> {
    let level = text.parse().ok().filter(|level| (0.5..1.0).contains(level));
    level.ok_or_else(|| "it must be at least 0.5 and less than 1, such as 0.95".to_owned())
}

pub fn every(text: &str) -> Result<u64, String> {
    whole_within(text, 1..=u64::MAX)
}

pub fn threads(text: &str) -> Result<u16, String> {
    whole_within(text, 1..=4096)
}

pub fn memory(text: &str) -> Result<u32, String> {
    whole_within(text, 1..=u32::MAX)
}

pub fn particles(text: &str) -> Result<u32, String> {
    whole_within(text, 20..=100_000)
}

pub fn accuracy(text: &str) -> Result<u32, String> {
    whole_within(text, 1..=1000)
}

pub fn epsilon(text: &str) -> Result<f64, String> {
    Some(positive(text)?).filter(|&value| value <= 0.5).ok_or_else(|| "it must be at most 0.5".to_owned())
}

/// A whole number, which may be written as `1e9`.
pub fn max_work(text: &str) -> Result<u64, String> {
    let value = Some(positive(text)?).filter(|&value| value.fract() == 0.0 && value <= 1e19);
    value.map(|value| value as u64).ok_or_else(|| "it must be a whole number, and at most 1e19".to_owned())
}

/// A GPU's compute capability, as `sm_90`, `compute_90`, `90` or `9.0`.
pub fn architecture(text: &str) -> Result<i32, String> {
    let digits = text.trim_start_matches("sm_").trim_start_matches("compute_").replacen('.', "", 1);
    digits.parse().map_err(|_| "expected a compute capability, as in sm_90".to_owned())
}

pub fn finite(text: &str) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .ok_or_else(|| format!("`{text}` is not a finite number"))
}

pub fn positive(text: &str) -> Result<f64, String> {
    Some(finite(text)?).filter(|&value| value > 0.0).ok_or_else(|| "it must be above 0".to_owned())
}

pub fn percent(text: &str) -> Result<f64, String> {
    let percent =
        Some(finite(text.trim().trim_end_matches('%'))?).filter(|value| (0.0..=100.0).contains(value));
    percent.map(f64::abs).ok_or_else(|| "it must be a percentage from 0 to 100".to_owned())
}

pub fn scale(text: &str) -> Result<Scale, String> {
    match finite(text) {
        Ok(factor) if factor > 0.0 => Ok(Scale::Factor(factor)),
        _ if text.eq_ignore_ascii_case("avogadro") => Ok(Scale::Avogadro),
        _ => Err("expected a number above 0, or `avogadro`".to_owned()),
    }
}

pub fn setting(text: &str) -> Result<(String, f64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    // Counts are exact to 64 bits, and this value passes through a double.
    if value
        .trim()
        .parse::<i128>()
        .is_ok_and(|whole| whole.unsigned_abs() < 1 << 64 && whole as f64 as i128 != whole)
    {
        return Err(
            "it would be rounded; write it in the model, or end it with `.0` to accept that".to_owned()
        );
    }
    Ok((name.trim().to_owned(), finite(value)?))
}

/// The items of comma-separated lists. Commas inside brackets do not split.
pub fn names(lists: &[impl AsRef<str>]) -> Vec<String> {
    let joined = Vec::from_iter(lists.iter().map(AsRef::as_ref)).join(",");
    infix::split(&joined).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// A list of times, or `@FILE`.
pub fn times(text: &str) -> Result<Times, String> {
    match text.strip_prefix('@') {
        Some("") => Err("expected the name of a file after `@`".to_owned()),
        Some(path) => Ok(Times::File(path.into())),
        None => times::list(text).map(Times::Listed),
    }
}

/// `VARIABLE=NAME,...`. The values count up from 0, or from the last one that is written as in `5:NAME`.
pub fn value_names(text: &str) -> Result<GivenNames, String> {
    let (variable, list) =
        text.split_once('=').ok_or("expected VARIABLE=NAME,..., as in cell.type=stem,mature")?;
    let mut names = Vec::<(i128, String)>::new();
    for item in infix::split(list).filter(|_| !list.trim().is_empty()) {
        let written =
            item.split_once(':').and_then(|(value, name)| Some((value.trim().parse::<i128>().ok()?, name)));
        let (value, name) =
            written.unwrap_or((names.last().map_or(0, |last| last.0.saturating_add(1)), item));
        let name = name.trim();
        let name = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(name);
        if name.is_empty() || name.contains(|c: char| c.is_control() || c == '"' || c == '=') {
            return Err(format!("`{item}` is no name; to skip values, write the next as in 5:NAME"));
        } else if name.parse::<i128>().is_ok() {
            return Err(format!("the name `{name}` would be mistaken for a value"));
        } else if let Some(earlier) = names.iter().find(|earlier| earlier.0 == value || earlier.1 == name) {
            return Err(format!(
                "`{}:{}` and `{value}:{name}` share a value or a name",
                earlier.0, earlier.1
            ));
        } else if names.len() == ValueNames::LIMIT {
            return Err(format!("a variable may have at most {} names", ValueNames::LIMIT));
        }
        names.push((value, name.to_owned()));
    }
    Ok(GivenNames { variable: variable.trim().to_owned(), names })
}

pub fn change(text: &str) -> Result<Change, String> {
    let parts = text.split_once(':').filter(|(when, rest)| !when.contains('=') && rest.contains('='));
    let (when, assignment) = parts.ok_or("expected WHEN:NAME=FORMULA, as in 0..96/12:A=A+100")?;
    match times::list(when)? {
        when if when.contains(&f64::INFINITY) => Err("a change needs a finite time".to_owned()),
        when => Ok(Change { when, assignment: assignment.trim().to_owned() }),
    }
}

pub fn grid(text: &str) -> Result<Grid, String> {
    const FORM: &str = "expected NAME=LO:HI:N, or NAME=LO:HI:N:log";
    let (name, range) = text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or(FORM)?;
    let (lo, hi, points, log) = match range.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        [lo, hi, points] => (lo, hi, points, false),
        [lo, hi, points, "log"] => (lo, hi, points, true),
        _ => return Err(FORM.to_owned()),
    };
    let (lo, hi) = (finite(lo)?, finite(hi)?);
    let points = (points.parse().ok().filter(|&points| points > 0))
        .ok_or_else(|| format!("N is how many values to take, and `{points}` is no whole number above 0"))?;
    if points == 1 && lo != hi {
        return Err("one value cannot be both LO and HI".to_owned());
    }
    if log && (lo <= 0.0 || hi <= 0.0) {
        return Err("with `:log`, LO and HI must be above 0".to_owned());
    }
    Ok(Grid { name: name.trim().to_owned(), lo, hi, points, log })
}
