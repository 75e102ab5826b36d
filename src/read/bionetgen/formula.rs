//! The names in BioNetGen's formulas.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Findings};
use crate::model::expr::{Expr, Var};
use crate::read::infix::{BIONETGEN, Grammar, Parsed, Text, Vocabulary};

pub struct Names<'a> {
    /// The parameters, groups and functions.
    pub names: &'a FxHashMap<&'a str, Var>,
    pub findings: &'a Findings,
}

impl Vocabulary for Names<'_> {
    fn name_length(&self, text: &str) -> usize {
        Text::new(text, 0).name().text.len()
    }

    fn grammar(&self) -> &'static Grammar {
        &BIONETGEN
    }

    fn value(&mut self, name: Text) -> Parsed {
        match (self.names.get(name.text), name.text) {
            (Some(&var), _) => Ok(var.into()),
            (_, "time") => Ok(Expr::Time),
            (_, "_pi") => Ok(Expr::Number(std::f64::consts::PI)),
            (_, "_e") => Ok(Expr::Number(std::f64::consts::E)),
            (_, text) => Err(Diagnostic::error(format!("`{text}` is not a parameter, group or function"))
                .at(name.span())
                .suggest(text, self.findings.worth_comparing(self.names.keys()))),
        }
    }
}
