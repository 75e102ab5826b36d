//! Differentiates the observables' formulas, and writes a function for each.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::{Dependence, Formulas, Input};
use crate::diagnostic::{Result, Source, list_names};
use crate::emit::names::{Namer, comment};
use crate::emit::print::{Printer, literal};
use crate::emit::templates::Templates;
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::problem::{Noise, Observable, Override, Problem};
use crate::model::reactions::Role;

const TEMPLATE_NAMES: &str = "row simulated noise predict formula Row Prediction Noise Transformation";
/// A part of a formula with more nodes than this gets a name if a derivative repeats it.
const MAX_REPEATED_SIZE: usize = 5;

#[derive(Serialize)]
struct Page {
    title: String,
    formulas: Vec<Written>,
}

#[derive(Serialize)]
struct Written {
    name: String,
    about: String,
    shared_with: String,
    loads: Vec<Load>,
    value: String,
    sigma: String,
    parts: Vec<Definition>,
    partials: Vec<Partial>,
    noise: &'static str,
    transformation: &'static str,
}

#[derive(Serialize)]
struct Load {
    name: String,
    code: String,
    about: String,
}

#[derive(Serialize)]
struct Definition {
    name: String,
    code: String,
}

#[derive(Serialize)]
struct Partial {
    /// The member of `Row` that takes it.
    function: String,
    index: usize,
    code: String,
    by: String,
}

/// The source's text, and what each of its functions depends on.
pub fn source(
    problem: &Problem,
    all: &[Formulas],
    source: &Source,
    templates: &Templates,
) -> Result<(String, Vec<[Dependence; 2]>)> {
    let mut functions = Namer::new(&[TEMPLATE_NAMES]);
    let write =
        |formulas: &Formulas| write(problem, formulas, functions.name(&formulas.observable.id), source);
    let (formulas, dependences) = all.iter().map(write).unzip();
    let page = Page { title: comment(&problem.title), formulas };
    Ok((templates.text_of("likelihood", "likelihood.cu.tera", &page)?, dependences))
}

/// The names of a function's constants. The inputs come first, then `simulated`, and then the repeated parts.
struct Scope {
    namer: Namer,
    names: Vec<String>,
    /// Each repeated part by its code, and the code of each.
    parts: HashMap<String, Var>,
    codes: Vec<String>,
}

impl Scope {
    fn print(&self, expr: &Expr) -> String {
        Printer { var: &|Var(index)| self.names[index].clone(), time: "row.time" }.number(expr)
    }

    fn part(&mut self, expr: &Expr) -> Var {
        let code = self.print(expr);
        *self.parts.entry(code.clone()).or_insert_with(|| {
            self.codes.push(code);
            self.names.push(self.namer.name(&format!("part_{}", self.codes.len())));
            Var(self.names.len() - 1)
        })
    }
}

fn write(
    problem: &Problem,
    formulas: &Formulas,
    name: String,
    source: &Source,
) -> (Written, [Dependence; 2]) {
    let Formulas { observable, inputs, value, sigma, others } = formulas;
    let mut namer = Namer::new(&[TEMPLATE_NAMES]);
    let mut names: Vec<_> = inputs.iter().map(|input| namer.name(&problem.network[input.0].name)).collect();
    let load = |(name, (var, input)): (&String, &(Var, Input))| Load {
        name: name.clone(),
        about: describe(problem, observable, (*var, *input), source),
        code: match *input {
            Input::Literal(number) => literal(number),
            Input::Argument(index) => format!("row.argument({index})"),
            Input::Output(index) => format!("row.output({index})"),
        },
    };
    let loads = names.iter().zip(inputs).map(load).collect();
    let simulated = Var(names.len());
    names.push("simulated".to_owned());

    let scope = RefCell::new(Scope { namer, names, parts: HashMap::new(), codes: Vec::new() });
    let shortened = |expr: &Expr| {
        expr.replace(&mut |part| (part == value && matches!(part, Expr::Apply(..))).then(|| simulated.into()))
    };
    let quote = |part: &Expr| match shortened(part) {
        short if short.size() <= MAX_REPEATED_SIZE || short.is_logical() => short,
        long => scope.borrow_mut().part(&long).into(),
    };
    let (mut partials, mut used) = (Vec::new(), Vec::new());
    let arguments = inputs.iter().filter(|input| matches!(input.1, Input::Argument(_))).count();
    let dependences = [("value", value), ("sigma", sigma)].map(|(quantity, formula)| {
        let mut dependence = Dependence { on_outputs: false, on_arguments: vec![false; arguments] };
        let is_varying = |Var(index)| !matches!(inputs[index], (_, Input::Literal(_)));
        for (Var(by), partial) in formula.partials(&is_varying, &quote) {
            let (kind, index, depends) = match inputs[by].1 {
                Input::Argument(index) => ("argument", index, &mut dependence.on_arguments[index]),
                Input::Output(index) => ("output", index, &mut dependence.on_outputs),
                Input::Literal(_) => continue,
            };
            *depends = true;
            used.extend(partial.vars());
            let scope = scope.borrow();
            let (code, by) = (scope.print(&with_finite_logarithms(&partial)), scope.names[by].clone());
            partials.push(Partial { function: format!("{quantity}_by_{kind}"), index, code, by });
        }
        dependence
    });

    let (scope, mut is_used) = (scope.borrow(), vec![false; scope.borrow().names.len()]);
    used.into_iter().for_each(|Var(index)| is_used[index] = true);
    let parts = (simulated.0 + 1..).zip(&scope.codes).filter(|part| is_used[part.0]);
    let parts =
        parts.map(|(index, code)| Definition { name: scope.names[index].clone(), code: code.clone() });
    let written = Written {
        name,
        about: comment(&format!("The observable `{}`, {}.", observable.id, source.place(observable.span))),
        shared_with: comment(&list_names(others)),
        loads,
        value: scope.print(value),
        sigma: scope.print(&shortened(sigma)),
        parts: parts.collect(),
        partials,
        noise: if observable.distribution == Noise::Normal { "normal" } else { "laplace" },
        transformation: observable.transformation.name(),
    };
    (written, dependences)
}

/// Where the value of one of an observable's inputs comes from.
fn describe(
    problem: &Problem,
    observable: &Observable,
    (var, input): (Var, Input),
    source: &Source,
) -> String {
    let variable = &problem.network[var];
    let place = source.place(variable.initial.as_ref().map_or(variable.span, |initial| initial.span));
    let Some(index) = observable.placeholders.iter().position(|&placeholder| placeholder == var) else {
        return match input {
            Input::Literal(_) => format!("fixed, {place}"),
            Input::Output(_) if variable.role == Role::Concentration => {
                "a simulated concentration".to_owned()
            }
            Input::Output(_) => "simulated".to_owned(),
            _ if problem.estimated().any(|parameter| parameter.var == var) => format!("estimated, {place}"),
            _ => "set by the conditions".to_owned(),
        };
    };
    let own =
        problem.measurements.iter().filter(|one| problem.observables[one.observable].id == observable.id);
    let (mut rows, mut has_numbers) = (BTreeSet::new(), false);
    for measurement in own {
        match measurement.overrides[index] {
            Override::Parameter(row) => drop(rows.insert(row)),
            Override::Number(_) => has_numbers = true,
        }
    }
    let names = list_names(rows.iter().map(|&row| &problem.parameters[row].id));
    comment(&match (rows.is_empty(), has_numbers) {
        (true, _) => "a number from the measurement's row".to_owned(),
        (_, true) => format!("a placeholder for numbers, and for {names}"),
        _ => format!("a placeholder for {names}"),
    })
}

/// The derivative of `x^n` by `n` is `x^n ln(x)`, whose limit at `x = 0` is 0.
fn with_finite_logarithms(partial: &Expr) -> Expr {
    partial.replace(&mut |part| match part {
        Expr::Apply(Op::Call(Function::Ln), operands) if !matches!(operands[0], Expr::Number(1e-300..)) => {
            let is_zero = Expr::binary(Op::Eq, operands[0].clone(), Expr::ZERO);
            Some(Expr::choose(is_zero, Expr::ZERO, part.clone()))
        }
        _ => None,
    })
}
