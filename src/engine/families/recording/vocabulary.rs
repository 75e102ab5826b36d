//! Reads the formulas of a model that takes steps, and says what their names mean.

use super::parameters::{Parameters, is_inherited};
use super::{StepModel, is_formula};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::engine::task::Task;
use crate::model::Family;
use crate::model::agents::ValueNames;
use crate::model::expr::{Distribution, Expr, Op};
use crate::model::step_formulas::{
    Assignment, OverAgents, Sampled, Selector, Statistic, StepFormulas, Symbol,
};
use crate::read::changes::DRAWS;
use crate::read::infix::{self, Parsed, Text, Vocabulary, measures};

const OVER_AGENTS: [&str; 5] = ["count", "sum", "mean", "min", "max"];

/// The request's formulas, and the value of each of their parameters.
pub fn read(task: &Task, model: &StepModel) -> Result<(StepFormulas, Vec<f64>)> {
    let request = &task.request;
    let mut names = Names {
        task,
        model,
        parameters: Parameters::new(task),
        formulas: StepFormulas::default(),
        values: Vec::new(),
        functions: Vec::from_iter(OVER_AGENTS.into_iter().filter(|_| model.agent_variables.is_some())),
        agents_depth: 0,
        arguments: Vec::new(),
    };
    let defaults =
        model.default_columns.iter().filter(|_| request.select.is_empty() && request.measure.is_empty());
    for item in request.select.iter().chain(defaults) {
        let column = names.column(item)?;
        if names.formulas.columns.iter().any(|known| known.0 == column.0 && known.1 != column.1) {
            return Err(Failure::usage(format!("‹select›: two columns are called `{}`", column.0)));
        }
        names.formulas.columns.push(column);
    }
    names.formulas.measures = measures::read(&request.measure, &mut names)?;
    let stop = request.stop_when.as_ref().map(|typed| measures::condition("‹stop-when›", typed, &mut names));
    names.formulas.stop = stop.transpose()?;

    names.functions.extend(DRAWS);
    // The parameters that an earlier job has changed stay the targets of a change, though one that is never made.
    let earlier = task.saved.iter().flat_map(|saved| &saved.header.layout.changed);
    let typed = task.changes().iter().take_while(|change| !change.when.is_empty());
    let typed = typed.map(|change| change.assignment.clone());
    for typed in typed.chain(earlier.map(|name| format!("\"{name}\"=0"))) {
        let (target, value) = infix::option("‹at›", &typed, |text| names.assignment(text))?;
        names.formulas.changes.push(Assignment { text: typed, target, value });
    }

    let targets =
        names.formulas.changes.iter().filter(|change| matches!(change.target, Symbol::Parameter(_)));
    let changed = Vec::from_iter(targets.map(|change| names.formulas.name(change.target)));
    names.formulas.parameters.iter().try_for_each(|name| names.parameters.check_fixed(name, &changed))?;
    check_values_are_read(task, &names.formulas.parameters)?;
    Ok((names.formulas, names.values))
}

/// Refuses a value that the model lacks, unless it is among the `parameters` of the formulas.
pub fn check_values_are_read(task: &Task, parameters: &[String]) -> Result<()> {
    let is_read =
        |name: &String| parameters.contains(name) || task.saved.iter().any(|saved| is_inherited(name, saved));
    let Some(name) = task.formula_values.iter().find(|name| !is_read(name)) else { return Ok(()) };
    let error = Diagnostic::error(format!("`{name}` is no parameter of the model or of a formula"));
    Err(error.suggest(name, Parameters::new(task).names().iter().filter(|own| *own != name)).misuse())
}

struct Names<'a> {
    task: &'a Task<'a>,
    model: &'a StepModel<'a>,
    parameters: Parameters<'a>,
    formulas: StepFormulas,
    /// The value of each of the formulas' parameters.
    values: Vec<f64>,
    functions: Vec<&'static str>,
    /// How many statistics over agents enclose the text that is being read.
    agents_depth: usize,
    /// The arguments of those statistics, each with the position of its text.
    arguments: Vec<(usize, String)>,
}

impl Names<'_> {
    fn column(&mut self, item: &str) -> Result<(String, Expr)> {
        let unnamed = "a formula needs a name, as in `extinct=X==0`";
        if let Some(column) = measures::column(item, self)? {
            return Ok(column);
        } else if !is_formula(item, self.model.agent_variables.is_some()) {
            return Ok((item.to_owned(), self.selector(item)?));
        }
        let statistic = infix::option("‹select›", item, |text| {
            let formula =
                Some(infix::formula(text, self)?).filter(|formula| Symbol::alone(formula).is_some());
            formula.ok_or_else(|| Diagnostic::error(unnamed).at(text.span()))
        })?;
        Ok((item.to_owned(), statistic))
    }

    fn known_selector(&self, text: &str) -> Option<Expr> {
        let index = self.formulas.selectors.iter().position(|known| known.text == text)?;
        Some(Symbol::Selector(index).into())
    }

    fn add_selector(&mut self, text: &str, sampled: Sampled, over_agents: Option<OverAgents>) -> Expr {
        self.formulas.selectors.push(Selector { text: text.to_owned(), sampled, over_agents });
        Symbol::Selector(self.formulas.selectors.len() - 1).into()
    }

    fn selector(&mut self, text: &str) -> Result<Expr> {
        match self.known_selector(text) {
            Some(known) => Ok(known),
            None => (self.model.check)(text).map(|sampled| self.add_selector(text, sampled, None)),
        }
    }

    fn parameter(&mut self, name: Text) -> Option<Expr> {
        let (names, bare) = (&mut self.formulas.parameters, String::from_iter(name.text.split_whitespace()));
        if !names.contains(&bare) {
            self.values.push(self.parameters.value(&bare)?);
            names.push(bare.clone());
        }
        names.iter().position(|known| *known == bare).map(|index| Symbol::Parameter(index).into())
    }

    fn agent_variable(&mut self, name: Text) -> Option<Parsed> {
        let variable = self.model.agent_variables?.find(name.text)?;
        if self.agents_depth == 0 {
            let error = Diagnostic::error(format!("`{}` has a value for each agent", name.text));
            return Some(Err(error
                .at(name.span())
                .help("put it inside `count`, `sum`, `mean`, `min` or `max`")));
        }
        let all = &mut self.formulas.agent_variables;
        let index = all.iter().position(|known| known.text == variable.text).unwrap_or_else(|| {
            all.push(variable);
            all.len() - 1
        });
        Some(Ok(Symbol::AgentVariable(index).into()))
    }

    /// The names of the variable that `name` is tested against for equality, as in `cell.type == STEM`.
    fn names_beside(&self, name: Text) -> Option<&ValueNames> {
        let span = name.span();
        let (before, after) = self.arguments.iter().rev().find_map(|(start, text)| {
            Some((text.get(..span.start.checked_sub(*start)?)?, text.get(span.end - start..)?))
        })?;
        let (before, after) = (before.trim_end_matches([' ', '"']), after.trim_start_matches([' ', '"']));
        let ends_selector = |c: char| !c.is_ascii_alphanumeric() && !"_.@".contains(c);
        let left = |test| before.strip_suffix(test)?.trim_end().rsplit(ends_selector).next();
        let right = |test| after.strip_prefix(test)?.trim_start().split(ends_selector).next();
        ["==", "!="].into_iter().find_map(|test| self.task.legend.names_of(left(test).or(right(test))?))
    }

    fn assignment(&mut self, text: Text) -> Result<(Symbol, Expr), Diagnostic> {
        let (name, formula) = text.assignment()?;
        self.agents_depth += 1;
        let target = infix::formula(name, self);
        self.agents_depth -= 1;
        let target = Symbol::alone(&target?);
        let refusal = match target {
            Some(symbol @ Symbol::Selector(_)) => (self.model.refuse_target)(self.formulas.name(symbol)),
            Some(symbol @ Symbol::Parameter(_)) => {
                let own = self.formulas.name(symbol);
                let is_free = self.task.formula_values.iter().any(|free| free == own);
                let can_change = is_free || self.task.program().interface.family() == Family::Pdp;
                (!can_change).then(|| {
                    Diagnostic::error(format!("`{own}` shapes the model, so it cannot change in a run"))
                })
            }
            Some(Symbol::AgentVariable(_)) => Some(
                Diagnostic::error("a change cannot assign to the variables of agents")
                    .help("change a constant that one of their functions reads"),
            ),
            None => None,
        };
        match (refusal, target) {
            (Some(refusal), _) => Err(refusal.at(name.span())),
            (None, Some(target)) => Ok((target, infix::formula(formula, self)?)),
            (None, None) => {
                Err(Diagnostic::error("only a count or a parameter can be changed").at(name.span()))
            }
        }
    }

    fn arguments(&mut self, arguments: &[Text]) -> Result<Vec<Expr>, Diagnostic> {
        arguments.iter().map(|&argument| infix::formula(argument, self)).collect()
    }

    fn draw(&mut self, name: Text, distribution: Distribution, arguments: &[Text]) -> Parsed {
        let (wanted, given) = (distribution.parameters, arguments.len());
        if self.agents_depth > 0 {
            return Err(Diagnostic::error("a random draw cannot be made for each agent").at(name.span()));
        } else if given != wanted {
            let message = format!(
                "`{}` takes {}, but has {given}",
                name.text,
                crate::diagnostic::count(wanted, "argument")
            );
            return Err(Diagnostic::error(message).at(name.span()));
        }
        Ok(Expr::Apply(Op::Draw(distribution), self.arguments(arguments)?))
    }

    /// `count(CONDITION)`, or a statistic of a formula, perhaps over only the agents that meet a second argument.
    fn over_agents(&mut self, name: Text, arguments: &[Text]) -> Parsed {
        let fault = |message: &str| Diagnostic::error(format!("`{}` {message}", name.text)).at(name.span());
        let text =
            format!("{}({})", name.text, Vec::from_iter(arguments.iter().map(|one| one.text)).join(","));
        if let Ok(selector) = self.selector(&text) {
            return Ok(selector);
        }
        let outer = self.arguments.len();
        self.arguments.extend(arguments.iter().map(|one| (one.span().start, one.text.to_owned())));
        self.agents_depth += 1;
        let operands = self.arguments(arguments);
        self.arguments.truncate(outer);
        self.agents_depth -= 1;
        let operands = operands?;
        let mut owners = operands.iter().flat_map(Expr::vars).filter_map(|var| match Symbol::of(var) {
            Symbol::AgentVariable(index) => Some(&self.formulas.agent_variables[index].lists),
            _ => None,
        });
        let is_conditional = matches!(&operands[..], [_, condition] if condition.is_logical());
        let lists = owners.next().filter(|_| operands.len() == 1 || is_conditional).cloned();
        let example = "as in `count(A.x > 0)`, `mean(A.x^2)` or `mean(A.x, A.y > 0)`";
        let Some(lists) = lists else {
            return match name.text {
                _ if operands.is_empty() => Err(fault("has no arguments")),
                "min" | "max" | "sum" if self.agents_depth > 0 || !mentions_agents(&operands) => {
                    (infix::TYPED.call)(name, operands)
                }
                _ => {
                    Err(fault("needs a formula of agents' variables, and perhaps a condition").help(example))
                }
            };
        };
        if owners.any(|other| *other != lists) {
            return Err(
                fault("has variables of different agents").help("they must all be of one type and state")
            );
        }
        let statistic = Statistic::ALL.into_iter().find(|known| known.0 == name.text).map(|known| known.1);
        let mut operands = operands.into_iter();
        let value = statistic.and_then(|_| operands.next());
        let condition = operands.next();
        if statistic.is_none()
            && (operands.next().is_some() || !condition.as_ref().is_some_and(Expr::is_logical))
        {
            return Err(fault("takes one condition").help(example));
        }
        let sampled = match statistic {
            None => Sampled::Count,
            Some(Statistic::Sum) => Sampled::Real,
            Some(_) => Sampled::RealIfAny,
        };
        let over = OverAgents { lists, statistic: statistic.unwrap_or(Statistic::Sum), value, condition };
        Ok(self.add_selector(&text, sampled, Some(over)))
    }
}

fn mentions_agents(formulas: &[Expr]) -> bool {
    formulas.iter().flat_map(Expr::vars).any(|var| matches!(Symbol::of(var), Symbol::AgentVariable(_)))
}

impl Vocabulary for Names<'_> {
    fn value(&mut self, name: Text) -> Parsed {
        if let Some(variable) = self.agent_variable(name) {
            return variable;
        }
        let value_names = self.names_beside(name).cloned();
        if let Some(value) = value_names.as_ref().and_then(|names| names.value_of(name.text)) {
            return Ok(Expr::Number(value as f64));
        }
        let failure = match self.selector(name.text) {
            Ok(selector) => return Ok(selector),
            Err(failure) => failure,
        };
        if let Some(parameter) = self.parameter(name) {
            return Ok(parameter);
        } else if let Some(column) = measures::reuse(name, &self.formulas.columns) {
            return column;
        } else if matches!(name.text, "step" | "time") {
            return Ok(Expr::Time);
        }
        infix::unknown(name, [""; 0]).map_err(|unknown| {
            let mut fault = failure.diagnostics().first().cloned().unwrap_or(unknown);
            fault.message = fault.message.trim_start_matches("‹select›: ").to_owned();
            let variables = self.model.agent_variables.map_or(Vec::new(), |all| all.names());
            let others = self.parameters.names().into_iter().chain(variables).chain(["step".to_owned()]);
            let others = others.chain(value_names.into_iter().flat_map(|own| own.names).map(|named| named.1));
            let known = Vec::from_iter(std::mem::take(&mut fault.suggestions).into_iter().chain(others));
            let fault = fault.at(name.span());
            fault.suggest(name.text, known)
        })
    }

    fn functions(&self) -> &[&str] {
        &self.functions
    }

    fn call(&mut self, name: Text, arguments: &[Text]) -> Option<Parsed> {
        Some(match Distribution::named(name.text) {
            Some(distribution) => self.draw(name, distribution, arguments),
            None => self.over_agents(name, arguments),
        })
    }
}
