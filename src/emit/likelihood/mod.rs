//! The likelihood of a problem's measurements, as a small program beside the one that simulates its experiments.
//!
//! Observables whose formulas differ only in their arguments share one function. What an argument stands for in each
//! measurement is data, so the source does not grow with the measurements.

mod render;
mod symbols;

use std::collections::{BTreeMap, HashMap};

use symbols::{Symbol, Symbols, needs_simulation};

use super::reactions::experiments::Binding;
use super::templates::Templates;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::model::expr::{Expr, Op, Var};
use crate::model::problem::{Observable, Problem};

/// The file that is compiled.
pub const FILE: &str = "likelihood.cu";

pub struct Likelihood {
    pub files: BTreeMap<String, String>,
    /// What the simulations must report.
    pub outputs: Vec<Expr>,
    /// For each function, what its simulated value and its sigma depend on.
    pub formulas: Vec<[Dependence; 2]>,
    /// For each measurement, the index of its function, and the values of that function's arguments.
    pub rows: Vec<(usize, Vec<Binding>)>,
}

#[derive(Clone)]
pub struct Dependence {
    pub on_outputs: bool,
    pub on_arguments: Vec<bool>,
}

/// An observable's two formulas over its inputs: `Var(i)` is `inputs[i]`.
struct Formulas<'a> {
    observable: &'a Observable,
    inputs: Vec<(Var, Input)>,
    value: Expr,
    sigma: Expr,
    /// The other observables that have the same formulas.
    others: Vec<&'a str>,
}

#[derive(Clone, Copy, Debug)]
enum Input {
    Literal(f64),
    Argument(usize),
    Output(usize),
}

pub fn program(problem: &Problem, source: &Source, templates: &Templates) -> Result<Likelihood> {
    let symbols = Symbols::new(problem);
    let (mut outputs, mut distinct, mut by_shape) = (HashMap::new(), Vec::<Formulas>::new(), HashMap::new());
    // For each observable that is measured, its function and the variables of that function's arguments.
    let mut uses: Vec<Option<(usize, Vec<Var>)>> = vec![None; problem.observables.len()];
    let mut rows = Vec::new();
    for measurement in &problem.measurements {
        if uses[measurement.observable].is_none() {
            let own = Formulas::new(&problem.observables[measurement.observable], &symbols, &mut outputs)?;
            let arguments = own.inputs.iter().filter(|input| matches!(input.1, Input::Argument(_)));
            let arguments = arguments.map(|input| input.0).collect();
            let formula = *by_shape.entry(own.shape()).or_insert(distinct.len());
            match distinct.get_mut(formula) {
                Some(first) => first.others.push(&own.observable.id),
                None => distinct.push(own),
            }
            uses[measurement.observable] = Some((formula, arguments));
        }
        let (formula, arguments) = uses[measurement.observable].as_ref().expect("it has just been added");
        rows.push((*formula, arguments.iter().map(|&var| symbols.bind(var, measurement)).collect()));
    }
    let (text, formulas) = render::source(problem, &distinct, source, templates)?;
    let mut listed = vec![Expr::ZERO; outputs.len()];
    outputs.into_iter().for_each(|(var, index)| listed[index] = var.into());
    let files = templates.with_headers("likelihood", BTreeMap::from([(FILE.to_owned(), text)]))?;
    Ok(Likelihood { files, outputs: listed, formulas, rows })
}

impl<'a> Formulas<'a> {
    /// `outputs` numbers the variables that the simulations must report.
    fn new(observable: &'a Observable, symbols: &Symbols, outputs: &mut HashMap<Var, usize>) -> Result<Self> {
        let (mut inputs, mut places, mut arguments) = (Vec::new(), HashMap::new(), 0..);
        let mut input = |var| {
            let next_output = outputs.len();
            inputs.push(match symbols.of(var) {
                Symbol::Literal(number) => (var, Input::Literal(number)),
                Symbol::Argument => (var, Input::Argument(arguments.next().unwrap_or_default())),
                Symbol::Output => (var, Input::Output(*outputs.entry(var).or_insert(next_output))),
            });
            Var(inputs.len() - 1)
        };
        let [value, sigma] = [&observable.formula, &observable.noise].map(|formula| {
            if formula.expr.any(&needs_simulation) {
                let message = format!(
                    "the formulas of `{}` cannot use a delay, a rate of change or a random draw",
                    observable.id
                );
                return Err(Diagnostic::error(message)
                    .at(formula.span)
                    .help("make that an assignment rule of the model"));
            }
            Ok(with_plain_choices(&symbols.inline_rules(&formula.expr)).replace(&mut |part| {
                let Expr::Var(var) = *part else { return None };
                Some((*places.entry(var).or_insert_with(|| input(var))).into())
            }))
        });
        Ok(Self { observable, value: value?, sigma: sigma?, inputs, others: Vec::new() })
    }

    /// A text that two observables share if one function can serve both.
    fn shape(&self) -> String {
        let inputs = Vec::from_iter(self.inputs.iter().map(|input| input.1));
        let Observable { transformation, distribution, .. } = self.observable;
        format!("{inputs:?} {:?} {:?} {transformation:?} {distribution:?}", self.value, self.sigma)
    }
}

/// The formula with a balanced tree of choices for each long piecewise formula, as compilers limit how deep calls nest.
fn with_plain_choices(formula: &Expr) -> Expr {
    fn tree(pieces: &[Expr], otherwise: Option<&Expr>) -> Expr {
        match (pieces, otherwise) {
            ([], Some(only)) | ([_, only], None) => with_plain_choices(only),
            _ => {
                let (early, late) = pieces.split_at((pieces.len() / 4).max(1) * 2);
                let is_early = Expr::fold(Op::Or, early.iter().step_by(2).map(with_plain_choices));
                Expr::choose(is_early, tree(early, None), tree(late, otherwise))
            }
        }
    }
    formula.replace(&mut |part| {
        let Expr::Apply(Op::Piecewise, operands) = part else { return None };
        let (otherwise, pieces) = operands.split_last()?;
        Some(tree(pieces, Some(otherwise)))
    })
}
