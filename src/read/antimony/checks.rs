//! Finds how each symbol is used, and the faults that show only once all statements are known.

use std::collections::HashMap;

use super::formula;
use super::parser::defined_twice;
use super::symbols::{Scoped, Symbol, Symbols};
use super::syntax::{Body, File, Formula, Function, Kind, Name, Term};
use crate::diagnostic::{Diagnostic, Findings, Span, near};
use crate::read::Settings;

/// How the flattened model uses one symbol.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// The first formula that reads it.
    pub read: Option<Span>,
    /// The first event that assigns to it.
    pub assigned: Option<Span>,
    /// The first reaction that it takes part in.
    pub reacts: Option<Span>,
    pub is_in_algebraic_rule: bool,
}

struct Checker<'c, 'f> {
    symbols: &'c Symbols<'f>,
    functions: HashMap<&'f str, &'f Function>,
    usages: Vec<Usage>,
    findings: &'c mut Findings,
}

/// Gives the usage of each symbol. Without `settings`, a name may lack a value, as the user may give it one.
pub fn check(
    file: &File,
    symbols: &Symbols,
    settings: Option<&Settings>,
    findings: &mut Findings,
) -> Vec<Usage> {
    let usages = vec![Usage::default(); symbols.all.len()];
    let mut checker = Checker { symbols, functions: HashMap::new(), usages, findings };
    for function in &file.functions {
        if let Some(first) = checker.functions.insert(&function.name.text, function) {
            checker.findings.push(defined_twice("function", &function.name, first.name.span));
        }
    }
    file.functions.iter().for_each(|function| checker.function(function));
    symbols.kept().for_each(|(_, symbol)| checker.note_uses(symbol));
    for (index, symbol) in symbols.kept() {
        let is_given = settings.is_none_or(|settings| settings.gives(&super::sbml::plain_id(&symbol.path)));
        if let Some(fault) = checker.fault_of(symbol, checker.usages[index], is_given) {
            checker.findings.push(fault);
        }
    }
    checker.warn_of_misspelt_species();
    checker.usages
}

impl Checker<'_, '_> {
    fn function(&mut self, Function { name, arguments, body }: &Function) {
        let mut known = HashMap::new();
        for argument in arguments {
            if let Some(first) = known.insert(&argument.text[..], argument.span) {
                self.findings.push(defined_twice("argument", argument, first));
            }
        }
        body.walk(&mut |part| {
            let used = match &part.term {
                Term::Name(used) if !known.contains_key(&used[..]) => &used[..],
                Term::Constant(used @ "time") => used,
                Term::Call(called, _) => return self.call(called),
                _ => return,
            };
            let error =
                Diagnostic::error(format!("function `{}` uses `{used}`, which it cannot see", name.text));
            let error = error.at(part.span).suggest(used, self.findings.worth_comparing(known.keys()));
            self.findings
                .push(error.help("a function sees only its arguments: add one, and pass the value in"));
        });
    }

    fn call(&mut self, name: &Name) {
        if self.functions.contains_key(&name.text[..]) {
            return;
        }
        let error = Diagnostic::error(format!("there is no function `{}`", name.text)).at(name.span);
        let error = match &name.text[..] {
            "log2" => error.help("write `log(2, x)`"),
            "if" | "ifelse" => error.help("write `piecewise(value, condition, otherwise)`"),
            text if self.symbols.find(0, text).is_some() => {
                error.help(format!("write a product with `*`, as in `{text}*(...)`"))
            }
            text => {
                let known = self.functions.keys().copied().chain(formula::function_names());
                error.suggest(text, self.findings.worth_comparing(known))
            }
        };
        self.findings.push(error);
    }

    /// Notes what a formula reads.
    fn read(&mut self, Scoped { syntax, instance }: Scoped<Formula>, is_algebraic: bool) {
        syntax.walk(&mut |part| match &part.term {
            Term::Call(name, _) => self.call(name),
            Term::Name(name) => {
                let Some(index) = self.symbols.find(instance, name) else { return };
                self.usages[index].read.get_or_insert(part.span);
                self.usages[index].is_in_algebraic_rule |= is_algebraic;
                let (symbol, fault) = (&self.symbols.all[index], |what| {
                    Diagnostic::error(format!("`{name}` is {what}")).at(part.span)
                });
                if let Some(deletion) = symbol.deletion {
                    self.findings
                        .push(fault("used, but is deleted".to_owned()).label(deletion, "deleted here"));
                } else if !has_value(symbol.kind()) {
                    self.findings.push(fault(format!("{}, which has no value", symbol.kind().noun())));
                }
            }
            _ => {}
        });
    }

    fn note_uses(&mut self, symbol: &Symbol) {
        for definition in [symbol.initial, symbol.rule, symbol.rate].into_iter().flatten() {
            self.read(definition.formula, false);
        }
        let Some(Scoped { syntax: body, instance }) = symbol.body else { return };
        let scoped = |syntax| Scoped { syntax, instance };
        match body {
            Body::Reaction(reaction) => {
                for participant in reaction.reactants.iter().chain(&reaction.products) {
                    self.read(scoped(&participant.stoichiometry), false);
                    let Some(index) = self.symbols.find(instance, &participant.species.text) else {
                        continue;
                    };
                    self.usages[index].reacts.get_or_insert(participant.species.span);
                }
            }
            Body::Event(event) => {
                event.formulas().for_each(|formula| self.read(scoped(formula), false));
                for (target, _) in &event.assignments {
                    let Some(index) = self.symbols.find(instance, &target.text) else { continue };
                    self.usages[index].assigned.get_or_insert(target.span);
                }
            }
            Body::AlgebraicRule(formula) => self.read(scoped(formula), true),
            Body::Constraint(formula) => self.read(scoped(formula), false),
            Body::Submodel(..) | Body::Interaction => {}
        }
    }

    fn fault_of(&self, symbol: &Symbol, usage: Usage, is_given: bool) -> Option<Diagnostic> {
        let (name, kind) = (&symbol.path, symbol.kind());
        let formula = symbol.initial.or(symbol.rule).filter(|_| kind != Kind::Reaction).or(symbol.rate);
        if !matches!(kind, Kind::Parameter | Kind::Species | Kind::Compartment) {
            let span = formula.map(|given| given.target).or(usage.assigned)?;
            let error =
                Diagnostic::error(format!("`{name}` is {}, so it cannot be set in this way", kind.noun()));
            return Some(error.at(span).label(symbol.place(), "defined here"));
        }
        if let (Some(rule), Some(reaction)) =
            (symbol.rule.or(symbol.rate), usage.reacts.filter(|_| !symbol.is_boundary()))
        {
            let error = Diagnostic::error(format!("both a rule and a reaction change `{name}`"));
            let help = format!("write `${name}` in the reaction, so that only the rule changes the species");
            return Some(error.at(rule.target).label(reaction, "it reacts here").help(help));
        }
        if symbol.is_declared || is_given || usage.is_in_algebraic_rule {
            return None;
        }
        let own = &name[self.symbols.instances[symbol.instance].prefix.len()..];
        let known =
            self.findings.worth_comparing(self.symbols.names_in(symbol.instance).chain(["time", "pi"]));
        let error = Diagnostic::error(format!("`{name}` is used, but is given no value"));
        let help = match own {
            "t" => "the time is called `time`".to_owned(),
            _ => format!("check the spelling, or add a line such as `{own} = 1`"),
        };
        Some(error.at(usage.assigned.or(usage.read)?).suggest(own, known).help(help))
    }

    /// Any name may be given a value, so a slip in a species' name would only make an unused parameter.
    fn warn_of_misspelt_species(&mut self) {
        const MOST_COMPARED: usize = 200;
        let is_unset =
            |symbol: &Symbol| symbol.kind() == Kind::Species && symbol.initial.or(symbol.rule).is_none();
        let unset = Vec::from_iter(
            self.symbols
                .kept()
                .filter(|(_, symbol)| is_unset(symbol))
                .map(|(_, symbol)| &symbol.path)
                .take(MOST_COMPARED),
        );
        let unused = self.symbols.kept().filter(|&(index, symbol)| {
            symbol.kind.is_none()
                && symbol.constancy.is_none()
                && symbol.rate.is_none()
                && self.usages[index].read.is_none()
        });
        for (symbol, initial) in
            unused.filter_map(|(_, symbol)| Some((symbol, symbol.initial?))).take(MOST_COMPARED)
        {
            let suggestions = near::nearest(&symbol.path, &unset);
            if !suggestions.is_empty() {
                let warning =
                    Diagnostic::warning(format!("`{}` is given a value, but nothing uses it", symbol.path));
                self.findings.push(Diagnostic { suggestions, ..warning.at(initial.target) });
            }
        }
    }
}

fn has_value(kind: Kind) -> bool {
    matches!(kind, Kind::Parameter | Kind::Species | Kind::Compartment | Kind::Reaction)
}
