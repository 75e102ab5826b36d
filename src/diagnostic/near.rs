//! The names that somebody probably meant.

use std::collections::BTreeSet;

/// These limits bound the work of searching for one name.
const LONGEST: usize = 64;
const MOST_COMPARED: usize = 200_000;
const MOST_OFFERED: usize = 3;

/// The names in `known` that are nearest to `name`, if they are near.
pub fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Vec<String> {
    let mut names = Vec::new();
    for other in known.into_iter().take(MOST_COMPARED) {
        names.push(other.as_ref().to_owned());
    }
    nearest_of(name, &names)
}

fn nearest_of(name: &str, known: &[String]) -> Vec<String> {
    // A number is never taken for a misspelling of another number.
    if name.len() > LONGEST || !name.contains(char::is_alphabetic) {
        return Vec::new();
    }
    let (typed, mut least, mut found) = (letters(name), usize::MAX, BTreeSet::new());
    for other in known {
        let Some(distance) = distance(name, &typed, other).filter(|&distance| distance <= least) else {
            continue;
        };
        if std::mem::replace(&mut least, distance) != distance {
            found.clear();
        }
        found.insert(other.replace(char::is_control, ""));
    }
    found.into_iter().take(MOST_OFFERED).collect()
}

/// "did you mean `a` or `b`?"
pub fn question(names: &[String]) -> Option<String> {
    let (last, others) = names.split_last()?;
    let others: Vec<_> = others.iter().map(|name| format!("`{name}`")).collect();
    Some(format!(
        "did you mean {}{}`{last}`?",
        others.join(", "),
        if others.is_empty() { "" } else { " or " }
    ))
}

/// The question "did you mean …?" after a semicolon, for the end of a plain message. Empty if no name is near.
pub fn aside<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    question(&nearest(name, known)).map_or(String::new(), |question| format!("; {question}"))
}

fn letters(name: &str) -> String {
    name.replace([' ', '_', '-'], "").to_lowercase()
}

/// Ranks a candidate. Another case or spacing is nearest, then a missing qualifier or index, then typing errors in up
/// to a third of the letters, and last a name that was cut short.
fn distance(name: &str, typed: &str, other: &str) -> Option<usize> {
    if other == name || other.len() > 2 * LONGEST {
        return None;
    }
    if other.strip_suffix(name).is_some_and(|owner| owner.ends_with('.') || owner.ends_with("__"))
        || other.strip_prefix(name).is_some_and(|index| index.starts_with('{'))
    {
        return Some(1);
    }
    let other = letters(other);
    let lengths = [typed, &other].map(|text| text.chars().count());
    let most = (lengths[0] / 3).clamp(1, 3).min(lengths[0].max(lengths[1]).saturating_sub(1));
    let slips = (lengths[0].abs_diff(lengths[1]) <= most).then(|| strsim::osa_distance(typed, &other));
    let is_cut_short = lengths[0] >= 4 && other.starts_with(typed);
    slips.filter(|&slips| slips <= most).map(|slips| 2 * slips).or(is_cut_short.then_some(7))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_nearest_of_the_near_are_offered() {
        let known =
            ["k_cat", "k1", "k2", "k3", "k4", "A", "decay.rate", "protein", "proteins", "12", "q{1}", "q{2}"];
        let cases: [(&str, &[&str]); 11] = [
            ("q", &["q{1}", "q{2}"]),
            ("deca", &["decay.rate"]),
            ("Kcat", &["k_cat"]),
            ("k_cta", &["k_cat"]),
            ("k5", &["k1", "k2", "k3"]),
            ("a", &["A"]),
            ("rate", &["decay.rate"]),
            ("protien", &["protein"]),
            ("B", &[]),
            ("13", &[]),
            ("volume", &[]),
        ];
        for (name, expected) in cases {
            assert_eq!(nearest(name, known), expected, "{name}");
        }
        assert_eq!(aside("k5", known), "; did you mean `k1`, `k2` or `k3`?");
    }
}
