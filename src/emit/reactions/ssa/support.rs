//! Refuses, by name, the parts of SBML that have no exact stochastic meaning here.

use crate::diagnostic::{Diagnostic, Findings, Result, Span};
use crate::emit::program::{Method, Precision};
use crate::model::expr::Op;
use crate::model::reactions::{Law, Network};

pub fn refuse_unsupported(network: &Network, method: Method, precision: Precision) -> Result<()> {
    let mut findings = Findings::default();
    for variable in &network.variables {
        let Law::Rate(rule) = &variable.law else { continue };
        let (who, help) = match (method, precision) {
            (Method::Tau | Method::Rssa, _) => {
                (format!("`{method}`"), "use `‹method ssa›`, which integrates rate rules")
            }
            (_, Precision::Single) => ("single precision".to_owned(), "leave out `‹precision single›`"),
            _ => continue,
        };
        let name = variable.name.trim_matches(['[', ']']);
        let message = format!("{who} cannot simulate the rate rule for `{name}`");
        findings.push(Diagnostic::error(message).at(rule.span).help(help));
    }
    let mut refuse = |what: String, span: Span| {
        findings.push(Diagnostic::error(format!("`{method}` cannot simulate {what}")).at(span));
    };
    for rule in &network.algebraic_rules {
        refuse("an algebraic rule".to_owned(), rule.span);
    }
    for reaction in network.reactions.iter().filter(|reaction| reaction.fast) {
        let rate = &network[reaction.rate];
        refuse(format!("the fast reaction `{}`", rate.name), rate.span);
    }
    for formula in network.formulas() {
        for (op, name) in [(Op::Delay, "delay"), (Op::RateOf, "rateOf")] {
            if formula.expr.uses(op) {
                refuse(format!("the `{name}` function"), formula.span);
            }
        }
    }
    findings.finish().map(drop)
}
