//! The recorder: a small program that evaluates a user's formulas on the samples of a model that takes steps.

use std::collections::BTreeMap;

use serde::Serialize;

use super::names::{Namer, comment};
use super::print::Printer;
use super::templates::Templates;
use crate::diagnostic::Result;
use crate::keyword::spelling;
use crate::model::expr::{Expr, Var};
use crate::model::step_formulas::{OverAgents, Sampled, Statistic, StepFormulas, Symbol};

const TEMPLATE_NAMES: &str = "which now numbers reduced is_first agent formulas bits_of";
/// The variables from this one on stand for the entries of `numbers`.
const FIRST_NUMBER: usize = usize::MAX / 2;

pub struct RecorderProgram {
    pub files: BTreeMap<String, String>,
    /// The formulas' literals. The source does not depend on them.
    pub numbers: Vec<f64>,
}

#[derive(Serialize)]
struct Page {
    columns: Vec<Formula>,
    stop: Formula,
    reduction_loads: Vec<String>,
    reductions: Vec<Formula>,
    measures: Vec<Formula>,
    changes: Vec<Formula>,
    agent_terms: Vec<Formula>,
}

#[derive(Serialize)]
struct Formula {
    number: usize,
    about: String,
    /// The statements that define the names in `code`.
    loads: Vec<String>,
    code: String,
}

/// The number by which the kernels know the value, or else the condition, of a statistic over agents.
pub fn agent_term(selector: usize, is_condition: bool) -> usize {
    2 * selector + usize::from(is_condition)
}

pub fn program(formulas: &StepFormulas, templates: &Templates) -> Result<RecorderProgram> {
    let mut writer = Writer {
        formulas,
        namer: Namer::new(&[TEMPLATE_NAMES]),
        names: BTreeMap::new(),
        numbers: Vec::new(),
    };
    let mut columns = Vec::new();
    for (number, (name, expr)) in formulas.columns.iter().enumerate() {
        if !matches!(Symbol::alone(expr), Some(Symbol::Selector(_))) {
            let mut column = writer.formula(number, name, expr, expr.is_logical());
            if !expr.is_logical() {
                column.code = format!("bits_of({})", column.code);
            }
            columns.push(column);
        }
    }
    let stop = writer.formula(0, "", formulas.stop.as_ref().unwrap_or(&Expr::Bool(false)), true);
    let reduced = formulas.measures.reduced.iter().enumerate();
    let reductions = Vec::from_iter(
        reduced.map(|(number, one)| writer.formula(number, &spelling(one.reduction), &one.of, false)),
    );
    let reduction_loads =
        writer.loads(formulas.measures.reduced.iter().flat_map(|one| one.of.vars()).collect());
    let measures = formulas.measures.columns.iter().enumerate();
    let measures = measures.map(|(number, (name, expr))| writer.measure(number, name, expr)).collect();
    let changes = formulas.changes.iter().enumerate();
    let changes = changes
        .map(|(number, change)| writer.formula(number, formulas.name(change.target), &change.value, false))
        .collect();
    let mut agent_terms = Vec::new();
    for (index, selector) in formulas.selectors.iter().enumerate() {
        let Some(over) = &selector.over_agents else { continue };
        for (is_condition, term) in [(false, contribution(over)), (true, over.condition.clone())] {
            let about = if is_condition { "a condition" } else { "a value" };
            agent_terms.extend(
                term.map(|term| writer.formula(agent_term(index, is_condition), about, &term, false)),
            );
        }
    }
    let page = Page { columns, stop, reduction_loads, reductions, measures, changes, agent_terms };
    Ok(RecorderProgram {
        files: templates.render("recorder", "recorder.cu.tera", &page)?,
        numbers: writer.numbers,
    })
}

/// An agent's value, or else one that leaves the statistic as it is.
fn contribution(over: &OverAgents) -> Option<Expr> {
    let value = over.value.clone()?;
    let Some(condition) = &over.condition else { return Some(value) };
    let neutral = match over.statistic {
        Statistic::Sum | Statistic::Mean => 0.0,
        Statistic::Least => f64::INFINITY,
        Statistic::Greatest => f64::NEG_INFINITY,
    };
    Some(Expr::choose(condition.clone(), value, Expr::Number(neutral)))
}

struct Writer<'a> {
    formulas: &'a StepFormulas,
    namer: Namer,
    names: BTreeMap<Var, String>,
    numbers: Vec<f64>,
}

impl Writer<'_> {
    fn formula(&mut self, number: usize, about: &str, expr: &Expr, as_truth: bool) -> Formula {
        let (loads, expr) = (self.loads(expr.vars()), self.without_literals(expr));
        let code = print(&expr, as_truth, &|var| self.names[&var].clone());
        Formula { number, about: comment(about), loads, code }
    }

    fn measure(&mut self, number: usize, name: &str, expr: &Expr) -> Formula {
        let code =
            print(&self.without_literals(expr), false, &|Var(index)| format!("reduced[{index}].value"));
        Formula { number, about: comment(name), loads: Vec::new(), code }
    }

    fn without_literals(&mut self, expr: &Expr) -> Expr {
        expr.replace(&mut |part| {
            let Expr::Number(value) = part else { return None };
            self.numbers.push(*value);
            Some(Var(FIRST_NUMBER + self.numbers.len() - 1).into())
        })
    }

    fn loads(&mut self, vars: Vec<Var>) -> Vec<String> {
        let mut loads = Vec::new();
        for var in vars {
            let (symbol, formulas) = (Symbol::of(var), self.formulas);
            let (text, value) = match symbol {
                Symbol::Selector(index) => {
                    let selector = &formulas.selectors[index];
                    let kind = if selector.sampled == Sampled::Count { "count" } else { "real" };
                    // The text of a formula over agents may hold numbers.
                    let text = if selector.over_agents.is_some() { "over agents" } else { &selector.text };
                    (text, format!("now.{kind}({index})"))
                }
                Symbol::Parameter(index) => (formulas.name(symbol), format!("now.parameter({index})")),
                Symbol::AgentVariable(index) => {
                    let own = &formulas.agent_variables[index];
                    // A plain `char` is unsigned on some hosts.
                    let sign = if own.scalar.name() == "char" { "signed " } else { "" };
                    let kind = own.scalar.name();
                    (&own.text[..], format!("agent.variable<{sign}{kind}>({}, {})", own.start, own.stride))
                }
            };
            let name = self.names.entry(var).or_insert_with(|| self.namer.name(text));
            let load = format!("const double {name} = {value};  // {}", comment(text));
            if !loads.contains(&load) {
                loads.push(load);
            }
        }
        loads
    }
}

fn print(expr: &Expr, as_truth: bool, name: &dyn Fn(Var) -> String) -> String {
    let var =
        |var: Var| var.0.checked_sub(FIRST_NUMBER).map_or_else(|| name(var), |at| format!("numbers[{at}]"));
    let printer = Printer { var: &var, time: "now.time()" };
    if as_truth { printer.truth(expr) } else { printer.number(expr) }
}
