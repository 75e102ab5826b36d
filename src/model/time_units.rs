//! The units of time that have a name.

/// Each unit's seconds and its spellings, of which the first is shown. A plural's `s` may follow any but the first.
const UNITS: [(f64, &[&str]); 9] = [
    (1e-9, &["ns", "nanosecond"]),
    (1e-6, &["µs", "us", "μs", "microsecond"]),
    (1e-3, &["ms", "millisecond"]),
    (1.0, &["s", "sec", "second"]),
    (60.0, &["min", "min", "minute"]),
    (3600.0, &["h", "hr", "hour"]),
    (86400.0, &["days", "d", "day"]),
    (604_800.0, &["weeks", "wk", "week"]),
    (31_557_600.0, &["years", "y", "yr", "year"]),
];

/// What a unit of so many seconds is called, as in `min` or `100 s`.
pub fn name(seconds: f64) -> String {
    // Years of 365 and of 365.25 days are both in use.
    let is_near = |size: f64| (seconds / size - 1.0).abs() < if size > 1e7 { 1e-3 } else { 1e-6 };
    let known = UNITS.iter().find(|unit| is_near(unit.0));
    known.map_or_else(
        || format!("{} s", crate::diagnostic::numbers::rounded(seconds)),
        |unit| unit.1[0].to_owned(),
    )
}

/// The seconds in the unit of this name, if they are known.
pub fn seconds(name: &str) -> Option<f64> {
    let name = name.to_lowercase();
    let is_spelt = |spellings: &[&str]| {
        spellings.contains(&&name[..])
            || name.strip_suffix('s').is_some_and(|one| spellings[1..].contains(&one))
    };
    let known = UNITS.iter().find(|unit| is_spelt(unit.1));
    known.map(|unit| unit.0).or_else(|| name.strip_suffix(" s")?.parse().ok())
}
