//! Reads formula columns, measures and conditions, for any family.

use super::{Parsed, Text, Vocabulary, formula, functions, is_in_word, option, unknown};
use crate::diagnostic::{Diagnostic, Result};
use crate::keyword;
use crate::model::expr::{Expr, Var};
use crate::model::measures::{Measures, Reduced};

const REDUCTIONS: [&str; 7] = ["max", "min", "argmax", "argmin", "auc", "final", "first"];
/// A formula is copied into each later formula that names it, so without a limit each formula could be twice the size of
/// the last.
const MAX_REUSED_SIZE: usize = 200;
const ONLY_AS_MEASURE: &str = "that can be taken only by ‹measure›, and not inside another measure";

/// As [`functions::check_name`], with help for a name that stands for a number of the whole run.
pub(super) fn check_name(name: Text, others: &[&str]) -> Result<(), Diagnostic> {
    match name.text {
        "argmax" | "argmin" | "auc" | "final" | "first" => {
            let message = format!("`{}` is known only once a run has ended", name.text);
            Err(Diagnostic::error(message).at(name.span()).help(ONLY_AS_MEASURE))
        }
        "mean" => functions::check_name(name, &[]).map_err(|fault| {
            fault.help(
                "for a mean over time, write ‹measure› with `auc(X)` divided by the time that it covers",
            )
        }),
        _ => functions::check_name(name, others),
    }
}

/// As [`functions::call`]. Of one value, `max`, `min` and `avg` would be that value, and not the measure that is meant.
pub(super) fn call(name: Text, arguments: Vec<Expr>) -> Parsed {
    let help = match (name.text, arguments.len()) {
        ("max" | "min", 1) => format!("if you mean the extreme over a run, {ONLY_AS_MEASURE}"),
        ("avg", 1) => "it is the mean of its arguments, and not a mean over time or over runs".to_owned(),
        _ => return functions::call(name, arguments),
    };
    Err(Diagnostic::error(format!("`{}` needs at least 2 values here", name.text)).at(name.span()).help(help))
}

/// Reads one item of the option `select`. None if it is a plain selector, and not `NAME=FORMULA`.
pub fn column(item: &str, vocabulary: &mut dyn Vocabulary) -> Result<Option<(String, Expr)>> {
    option("‹select›", item, |text| {
        let read = |(name, text)| Ok((column_name(name)?, formula(text, vocabulary)?));
        text.definition().map(read).transpose()
    })
}

/// Reads the condition that was typed for a marked option.
pub fn condition(marked: &str, typed: &str, vocabulary: &mut dyn Vocabulary) -> Result<Expr> {
    option(marked, typed, |text| truth(text, vocabulary))
}

/// Reads the items of the option `measure`.
pub fn read(items: &[String], vocabulary: &mut dyn Vocabulary) -> Result<Measures> {
    let mut reader = Reductions { vocabulary, measures: Measures::default() };
    for item in items {
        let column = option("‹measure›", item, |text| {
            let (name, text) = text.definition().ok_or_else(|| {
                Diagnostic::error("a measure needs a name").at(text.span()).help("write it as `peak=max(X)`")
            })?;
            if reader.measures.columns.iter().any(|known| known.0 == name.text) {
                return Err(
                    Diagnostic::error(format!("two measures are called `{}`", name.text)).at(name.span())
                );
            }
            Ok((column_name(name)?, formula(text, &mut reader)?))
        })?;
        reader.measures.columns.push(column);
    }
    Ok(reader.measures)
}

/// The formula of the earlier column or measure that `name` names, if there is one.
pub fn reuse(name: Text, earlier: &[(String, Expr)]) -> Option<Parsed> {
    let (_, formula) = earlier.iter().find(|known| known.0 == name.text)?;
    if formula.size() <= MAX_REUSED_SIZE {
        return Some(Ok(formula.clone()));
    }
    let message = format!(
        "`{}` has more than the limit of {MAX_REUSED_SIZE} parts to be used in another formula",
        name.text
    );
    Some(Err(Diagnostic::error(message).at(name.span())))
}

fn column_name(name: Text) -> Result<String, Diagnostic> {
    if name.text.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.text.chars().all(is_in_word) {
        return Ok(name.text.to_owned());
    }
    let error = Diagnostic::error("expected the name of a column before `=`").at(name.span());
    Err(error.help("a name has letters, digits and `_`, and does not start with a digit"))
}

/// A formula that must be a comparison, or comparisons that are joined.
fn truth(text: Text, vocabulary: &mut dyn Vocabulary) -> Parsed {
    Some(formula(text, vocabulary)?).filter(Expr::is_logical).ok_or_else(|| {
        Diagnostic::error("this is a number, and not a condition")
            .at(text.span())
            .help("compare it, as in `X > 0`")
    })
}

/// The vocabulary of a measure: reductions of formulas in a family's own vocabulary, and earlier measures.
struct Reductions<'a> {
    vocabulary: &'a mut dyn Vocabulary,
    measures: Measures,
}

impl Reductions<'_> {
    /// Rewords a fault in a reduction's `argument`, if it lies at the name of an earlier measure.
    fn explain(&self, fault: Diagnostic, argument: Text) -> Diagnostic {
        let Some(&(span, _)) = fault.labels.first() else { return fault };
        let within = |at: usize| at.wrapping_sub(argument.span().start);
        let name = argument.text.get(within(span.start)..within(span.end)).unwrap_or_default();
        if !self.measures.columns.iter().any(|known| known.0 == name) {
            return fault;
        }
        let error = Diagnostic::error(format!("the measure `{name}` is known only once a run has ended"));
        error.at(span).help(
            "it cannot be inside another measure; find its value with one command, and use that in a second",
        )
    }

    fn reduce(&mut self, name: Text, argument: Text) -> Parsed {
        let reduction = keyword::find(name.text).expect("each of `REDUCTIONS` is a keyword");
        let read = if name.text == "first" { truth } else { formula };
        let of = read(argument, self.vocabulary).map_err(|fault| self.explain(fault, argument))?;
        let all = &mut self.measures.reduced;
        let place = all.iter().position(|known| known.reduction == reduction && known.of == of);
        Ok(Expr::Var(Var(place.unwrap_or_else(|| {
            all.push(Reduced { reduction, of, text: argument.text.to_owned() });
            all.len() - 1
        }))))
    }
}

impl Vocabulary for Reductions<'_> {
    fn value(&mut self, name: Text) -> Parsed {
        let earlier = &self.measures.columns;
        if let Some(measure) = reuse(name, earlier) {
            return measure;
        }
        if let Ok(constant) = unknown(name, [""; 0]) {
            return Ok(constant);
        }
        self.vocabulary
            .value(name)
            .map_err(|fault| fault.suggest(name.text, earlier.iter().map(|known| &known.0)))?;
        Err(Diagnostic::error(format!("a measure is one number for a whole run, and `{}` is not", name.text))
            .at(name.span())
            .help("put it inside `max`, `min`, `argmax`, `argmin`, `auc`, `final` or `first`"))
    }

    fn functions(&self) -> &[&str] {
        &REDUCTIONS
    }

    fn call(&mut self, name: Text, arguments: &[Text]) -> Option<Parsed> {
        match (arguments, name.text) {
            (&[argument], _) => Some(self.reduce(name, argument)),
            ([_, _, ..], "max" | "min") => None,
            _ => {
                let message = format!("`{}` takes 1 argument, but has {}", name.text, arguments.len());
                Some(Err(Diagnostic::error(message).at(name.span())))
            }
        }
    }

    fn name_length(&self, text: &str) -> usize {
        self.vocabulary.name_length(text)
    }
}
