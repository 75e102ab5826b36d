//! Regular expressions over `a`, as each format spells them.

use crate::model::spiking::{Counts, MAX_SPIKES, MAX_TERMS};

const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// WebSnapse JSON and YAML: `a(a^{2})^{*}`
    Latex,
    /// WebSnapse XML: `a(aa)*` or `a(2a)*`
    Prefix,
    /// CuSNP: `a(a2)*`
    Suffix,
    /// P-Lingua: `a(a{2})*`
    Java,
}

/// The counts that `text` matches, or why it cannot be read.
pub fn counts(text: &str, spelling: Spelling) -> Result<Counts, String> {
    let text = match spelling {
        Spelling::Java => text.strip_prefix('^').unwrap_or(text).trim_end_matches('$'),
        _ => text,
    };
    let mut parser = Parser { rest: text, spelling };
    let counts = parser.union(0)?;
    if parser.rest.is_empty() { Ok(counts) } else { Err(parser.unexpected()) }
}

fn within_limits(counts: Option<Counts>) -> Result<Counts, String> {
    counts.ok_or_else(|| format!("the expression is too intricate: the limit is {MAX_TERMS} progressions"))
}

struct Parser<'a> {
    rest: &'a str,
    spelling: Spelling,
}

impl Parser<'_> {
    fn take(&mut self, spellings: &[&str]) -> bool {
        spellings.iter().find_map(|word| self.rest.strip_prefix(word)).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, word: &str) -> Result<(), String> {
        match self.take(&[word]) {
            true => Ok(()),
            false if self.rest.is_empty() => Err(format!("a `{word}` is missing")),
            false => Err(self.unexpected()),
        }
    }

    fn unexpected(&self) -> String {
        match self.rest.chars().next() {
            Some(letter) if letter.is_alphabetic() && letter != 'a' => {
                format!("`{letter}` is not a spike; the only letter is `a`")
            }
            Some(_) => format!("`{}` is out of place", self.rest.chars().take(12).collect::<String>()),
            None => "the expression ends too soon".to_owned(),
        }
    }

    fn number(&mut self) -> Result<Option<u64>, String> {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        let number = digits.parse().ok().filter(|&number| number <= MAX_SPIKES);
        if number.is_some() || digits.is_empty() { Ok(number) } else { Err(super::too_many(digits)) }
    }

    fn union(&mut self, depth: usize) -> Result<Counts, String> {
        if depth > MAX_DEPTH {
            return Err(format!("brackets nest deeper than the limit of {MAX_DEPTH}"));
        }
        let mut alternatives = vec![self.sequence(depth)?];
        while self.take(&["|", "\\cup", "∪"]) {
            alternatives.push(self.sequence(depth)?);
        }
        within_limits(Counts::union(alternatives))
    }

    fn sequence(&mut self, depth: usize) -> Result<Counts, String> {
        let mut all = Counts::exactly(0);
        loop {
            // `3a` stands for `aaa`, so what follows it repeats the last letter alone.
            if self.spelling == Spelling::Prefix
                && let Some(letters) = self.number()?
            {
                if letters == 0 {
                    self.take(&["a"]);
                    continue;
                }
                if !self.rest.starts_with('a') {
                    return Err(format!("`{letters}` must be followed by `a`"));
                }
                all = within_limits(all.plus(&Counts::exactly(letters - 1)))?;
            }
            let Some(mut factor) = self.atom(depth)? else { return Ok(all) };
            while let Some((fewest, most)) = self.repetition()? {
                factor = within_limits(factor.repeat(fewest, most))?;
            }
            all = within_limits(all.plus(&factor))?;
        }
    }

    fn atom(&mut self, depth: usize) -> Result<Option<Counts>, String> {
        let is_java = self.spelling == Spelling::Java;
        if self.take(if is_java { &["a", "[a]", "."] } else { &["a"] }) {
            return Ok(Some(Counts::exactly(1)));
        }
        if self.take(&["\\lambda", "λ"]) {
            return Ok(Some(Counts::exactly(0)));
        }
        let close = match () {
            () if self.spelling == Spelling::Latex && self.take(&["{"]) => "}",
            () if self.take(&["(?:", "("]) => ")",
            () => return Ok(None),
        };
        let inner = self.union(depth + 1)?;
        self.expect(close).map(|()| Some(inner))
    }

    /// The fewest and the most times that the next operator repeats what is before it.
    fn repetition(&mut self) -> Result<Option<(u64, Option<u64>)>, String> {
        let is_java = self.spelling == Spelling::Java;
        let raised = !is_java && self.take(&["^"]);
        let braced = (raised || is_java) && self.take(&["{"]);
        let times = if self.take(&["*", "\\ast", "\\star"]) {
            (0, None)
        } else if self.take(&["+"]) {
            (1, None)
        } else if self.take(&["?"]) {
            (0, Some(1))
        } else if raised || braced || self.spelling == Spelling::Suffix {
            match self.number()? {
                Some(fewest) if braced && self.take(&[","]) => (fewest, self.number()?),
                Some(times) => (times, Some(times)),
                None if raised || braced => return Err(self.unexpected()),
                None => return Ok(None),
            }
        } else {
            return Ok(None);
        };
        if braced {
            self.expect("}")?;
        }
        if times.1.is_some_and(|most| most < times.0) {
            return Err("the bounds of a repetition are in the wrong order".to_owned());
        }
        // In Java a further `?` makes a repetition reluctant, which matches the same counts.
        if is_java && !self.take(&["?"]) && self.rest.starts_with('+') {
            return Err("possessive repetition is not supported".to_owned());
        }
        Ok(Some(times))
    }
}

#[cfg(test)]
mod tests {
    use super::Spelling::*;
    use super::*;

    #[test]
    fn each_format_has_its_spelling() {
        for (spelling, text, meaning) in [
            (Latex, r"a(a^{2})^\ast", "a(a^2)*"),
            (Latex, r"a^12\cup(a^{5})^{+}", "(a^5)+|a^12"),
            (Prefix, "aa+", "a^2a*"),
            (Prefix, "3a*", "a^2a*"),
            (Prefix, "3a(2a)*", "a^3(a^2)*"),
            (Prefix, "(2a)+", "(a^2)+"),
            (Suffix, "a56", "a^56"),
            (Suffix, "a3(a2)+", "a^5(a^2)*"),
            (Java, "^a{4}$", "a^4"),
            (Java, "(?:aa){2,}", "a^4(a^2)*"),
            (Java, "(a{500,1000})*", "a^0|a^500a*"),
            (Java, "a+?", "a+"),
            (Java, "aa?a{1,3}", "a^2a{0,3}"),
        ] {
            assert_eq!(counts(text, spelling).unwrap().to_string(), meaning, "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (spelling, text, cause) in [
            (Latex, "(a", "`)` is missing"),
            (Latex, "ab", "`b` is not a spike"),
            (Latex, "a^{99999999999999999999}", "more than a neuron can hold"),
            (Latex, "(a^{1000003}|a^{1000033})^*", "limit is 4096"),
            (Java, "(a{500,501}|a{700,1000})*(a{4001}|a{4003})*", "too intricate"),
            (Latex, &"(".repeat(200), "nest deeper"),
            (Prefix, "a3", "followed by `a`"),
            (Java, "a{3,2}", "wrong order"),
            (Java, "a*+", "possessive"),
        ] {
            assert!(counts(text, spelling).unwrap_err().contains(cause), "{text}");
        }
    }
}
