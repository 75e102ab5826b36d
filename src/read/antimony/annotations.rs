//! Passes over the statements that describe or draw a model, and change no result.

use super::tokens::{Class, Cursor};
use crate::diagnostic::Diagnostic;

/// What may follow a name and a dot, in lower case: ontology terms, uncertainties, chemistry and layout.
const PROPERTIES: &str = "sboterm kineticlaw mean stdev standarddeviation coefficientofvariation kurtosis median mode \
    samplesize skewness standarderror variance confidenceinterval credibleinterval interquartilerange range distribution \
    externalparameter charge formula chemicalformula gpa geneproductassociation layout autolayout pos position x y size \
    width height species_end rxn_end b1 b2 color fillcolor linecolor strokecolor linewidth strokewidth fontcolor font \
    fontsize fontstyle fontweight shape";

pub fn is_property(word: &str) -> bool {
    PROPERTIES.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether the statement has the form `subject qualifier "text"`, as notes, authors and links to databases have.
pub fn is_next(cursor: &Cursor) -> bool {
    let after_name = |mut at: usize| {
        while cursor.ahead(at + 1).text == "." {
            at += 2;
        }
        (cursor.ahead(at).class == Class::Name).then_some(at + 1)
    };
    let qualifier = after_name(0).filter(|&at| cursor.ahead(at).text != "is");
    qualifier.and_then(after_name).is_some_and(|at| cursor.ahead(at).class == Class::Quoted)
}

/// Skips the rest of a statement. A list goes on in the next line after a comma.
pub fn skip(cursor: &mut Cursor) -> Result<(), Diagnostic> {
    while !cursor.peek().ends_statement() {
        match cursor.take() {
            token if token.class == Class::Unclosed => return Err(token.expected("a value")),
            token if token.text == "," && cursor.ahead(1).class == Class::Quoted => cursor.skip_line_breaks(),
            _ => {}
        }
    }
    Ok(())
}
