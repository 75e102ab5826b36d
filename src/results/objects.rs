//! Patterns that select the objects of a P system, for the `select` option.

use crate::diagnostic::{Diagnostic, Failure, Result, list_names};

/// `X{1,*}`, optionally followed by `@membrane` and then by `@environment`. A `*` matches any one index, any object or
/// any label. An index may also be a range such as `8..20`, which includes its ends; either end may be left out.
pub struct Pattern {
    /// The pattern as the user typed it.
    pub text: String,
    object: String,
    membrane: Option<String>,
    environment: Option<String>,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self> {
        let bare: String = text.split_whitespace().collect();
        let parts: Vec<&str> = bare.split('@').collect();
        let is_valid = |part: &&str| {
            let (name, indexes) = split(part);
            std::iter::once(name)
                .chain(indexes)
                .all(|piece| piece == "*" || !(piece.is_empty() || piece.contains(['{', '}', '*'])))
        };
        if parts.len() > 3 || !parts.iter().all(is_valid) {
            let error = Diagnostic::error(format!("‹select›: `{text}` names no object"));
            return Err(Failure::Usage(error.help("write `a`, `X{1,2}`, `X{1,*}`, or `a@2` for membrane 2")));
        }
        let is_wrong_range =
            |index: &&str| index.contains("..") && range(index).is_none_or(|range| range.is_empty());
        if let Some(index) = parts.iter().flat_map(|part| split(part).1).find(is_wrong_range) {
            let error = Diagnostic::error(format!("‹select›: `{index}` is no range of indexes"));
            return Err(error.help("write two whole numbers, the lower first, as in `X{1,8..20}`").misuse());
        }
        let part = |place: usize| parts.get(place).map(|&part| part.to_owned());
        Ok(Self {
            text: text.to_owned(),
            object: parts[0].to_owned(),
            membrane: part(1),
            environment: part(2),
        })
    }

    pub fn has_object(&self, object: &str) -> bool {
        matches(&self.object, object)
    }

    pub fn has_membrane(&self, label: &str) -> bool {
        self.membrane.as_ref().is_none_or(|pattern| matches(pattern, label))
    }

    pub fn has_environment(&self, label: &str) -> bool {
        self.environment.as_ref().is_none_or(|pattern| matches(pattern, label))
    }

    /// Refuses a pattern that names none of a model's objects, membranes or environments.
    pub fn check<S: AsRef<str>>(&self, objects: &[S], membranes: &[S], environments: &[S]) -> Result<()> {
        let parts = [
            ("object", Some(&self.object), objects),
            ("membrane", self.membrane.as_ref(), membranes),
            ("environment", self.environment.as_ref(), environments),
        ];
        for (noun, pattern, names) in parts {
            let names = || names.iter().map(S::as_ref);
            let Some(pattern) = pattern.filter(|pattern| !names().any(|name| matches(pattern, name))) else {
                continue;
            };
            let error = Diagnostic::error(format!("‹select›: the model has no {noun} `{pattern}`"));
            if self.text.contains(['<', '>', '=', '+', '/']) {
                return Err(error.help("a formula needs a name, as in `extinct=X==0`").misuse());
            }
            // Suggestions keep a `*` wherever the pattern has one.
            let like_pattern = |name: &str| {
                let ((stem, found), mut wanted) = (split(name), split(pattern).1);
                let indexes: Vec<_> =
                    found.map(|index| if wanted.next() == Some("*") { "*" } else { index }).collect();
                if indexes.is_empty() { stem.to_owned() } else { format!("{stem}{{{}}}", indexes.join(",")) }
            };
            let error = error.suggest(pattern, names().map(like_pattern));
            let alike = |name: &&str| split(name).0.eq_ignore_ascii_case(split(pattern).0);
            let known = [list_names(names().filter(alike)), list_names(names())];
            return Err(match known.into_iter().find(|known| !known.is_empty()) {
                Some(known) => error.help(format!("it has {known}; `*` stands for any one index")).misuse(),
                None => error.misuse(),
            });
        }
        Ok(())
    }
}

/// The name before the braces, and the indexes in them.
fn split(text: &str) -> (&str, impl Iterator<Item = &str>) {
    let parts = text.strip_suffix('}').and_then(|text| text.split_once('{'));
    (parts.map_or(text, |parts| parts.0), parts.into_iter().flat_map(|parts| parts.1.split(',')))
}

fn range(index: &str) -> Option<std::ops::RangeInclusive<i64>> {
    let (low, high) = index.split_once("..")?;
    let end = |text: &str, open: i64| if text.is_empty() { Some(open) } else { text.parse().ok() };
    Some(end(low, i64::MIN)?..=end(high, i64::MAX)?)
}

fn matches_index(wanted: &str, index: &str) -> bool {
    let is_in_range =
        || range(wanted).zip(index.parse().ok()).is_some_and(|(range, index)| range.contains(&index));
    wanted == "*" || wanted == index || is_in_range()
}

fn matches(pattern: &str, name: &str) -> bool {
    if pattern == "*" || pattern == name {
        return true;
    }
    let ((stem, mut wanted), (found_stem, mut found)) = (split(pattern), split(name));
    (stem == "*" || stem == found_stem)
        && wanted.all(|wanted| found.next().is_some_and(|index| matches_index(wanted, index)))
        && found.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_one_index() {
        let pattern = Pattern::parse("X{1, *}@m{*}").unwrap();
        let objects = ["X{1,2}", "X{1}", "X{1,2,3}", "X{11,2}", "Xp{1,2}", "X"];
        assert_eq!(
            objects.map(|object| pattern.has_object(object)),
            [true, false, false, false, false, false]
        );
        assert_eq!(["m{4}", "m"].map(|label| pattern.has_membrane(label)), [true, false]);
        for wrong in ["X{1", "X{}", "a@", "X*", "a@1@2@3", "X{3..2}", "X{a..b}", "X{1...2}"] {
            assert!(Pattern::parse(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_range_includes_its_ends() {
        let objects = ["X{1,-1}", "X{1,7}", "X{1,8}", "X{1,20}", "X{1,21}", "X{2,9}"];
        let matched = |text| objects.map(|object| u8::from(Pattern::parse(text).unwrap().has_object(object)));
        assert_eq!(matched("X{1,8..20}"), [0, 0, 1, 1, 0, 0]);
        assert_eq!(matched("X{..2,9..}"), [0, 0, 0, 1, 1, 1]);
        assert_eq!(matched("X{*,-1..7}"), [1, 1, 0, 0, 0, 0]);
    }
}
