//! The names that some of a modeller's code may use, including those that it does not spell out.

use std::collections::HashSet;

use super::{Outline, Token};

pub struct Reachable<'a> {
    pub words: HashSet<&'a str>,
    /// If the code pastes tokens together with `##`, every token that could be part of such a name.
    pieces: HashSet<&'a str>,
}

impl Reachable<'_> {
    pub fn may_name(&self, name: &str) -> bool {
        self.words.contains(name) || self.may_paste(name)
    }

    /// Whether `name` is two or more of the pieces, one after another.
    pub fn may_paste(&self, name: &str) -> bool {
        let mut ends = vec![0];
        for end in (1..=name.len()).filter(|&end| !self.pieces.is_empty() && name.is_char_boundary(end)) {
            let is_piece =
                |&start: &usize| end - start < name.len() && self.pieces.contains(&name[start..end]);
            if ends.iter().any(is_piece) {
                ends.push(end);
            }
        }
        ends.last() == Some(&name.len())
    }
}

impl<'a> Outline<'a> {
    /// As `reach`, but also through overloaded operators, and through the names that macros may paste together.
    pub fn reachable(&self, mut roots: Vec<&'a str>, follows: &dyn Fn(usize) -> bool) -> Reachable<'a> {
        roots.push("operator");
        let mut found = Reachable { words: self.reach(roots.clone(), follows), pieces: HashSet::new() };
        if found.words.iter().filter_map(|word| self.macros.get(word)).any(|body| pastes(body)) {
            let bodies = self.declarations.iter().map(|one| &one.tokens).chain(self.macros.values());
            found.pieces = bodies.flatten().map(|token| token.text).collect();
            let own = self.declarations.iter().flat_map(|one| &one.names).chain(self.macros.keys());
            roots.extend(own.filter(|name| found.may_paste(name)));
            found.words = self.reach(roots, follows);
        }
        found
    }
}

/// Whether a macro's body joins tokens. `, ##__VA_ARGS__` only drops a comma.
fn pastes(body: &[Token]) -> bool {
    body.windows(3).any(|three| three[0].text != "," && three[1].text == "#" && three[2].text == "#")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_names_are_reached() {
        let code = "#define SET(name) set_##name(0)\n#define SAY(...) say(0, ##__VA_ARGS__)\n\
                    void f() { SET(TABLE); SET(own); } void g() { SAY(TABLE); } void set_own(int) { inner(); }";
        let outline = Outline::of([code].into_iter());
        let names = ["set_TABLE", "inner", "set_OTHER"];
        let reached = |root| names.map(|name| outline.reachable(vec![root], &|_| true).may_name(name));
        assert_eq!([reached("f"), reached("g")], [[true, true, false], [false; 3]]);
    }
}
