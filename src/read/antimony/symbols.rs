//! Carries out the main model's statements, and those of its submodels, to find what each name stands for.

use std::collections::HashMap;

use super::parser::unsupported;
use super::syntax::{
    Body, Constancy, Declaration, File, Formula, Kind, Name, Participant, Setting, Statement, Term,
};
use crate::diagnostic::{Diagnostic, Findings, Span};

/// The compartment of the species that are given none.
pub const DEFAULT_COMPARTMENT: &str = "default_compartment";
const MAX_NESTING: usize = 100;
/// A limit on the tokens of all submodels, if each were written out in full.
const MAX_EXPANDED_TOKENS: usize = 2_000_000;

/// A part of the file, and the instance in which its names are looked up.
pub struct Scoped<'f, T> {
    pub syntax: &'f T,
    pub instance: usize,
}

impl<T> Clone for Scoped<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Scoped<'_, T> {}

/// A formula that has been given to a name.
#[derive(Clone, Copy)]
pub struct Definition<'f> {
    pub formula: Scoped<'f, Formula>,
    /// Where the name stands before the formula.
    pub target: Span,
}

#[derive(Clone, Default)]
pub struct Symbol<'f> {
    /// The name from the main model, as in `cell.S`.
    pub path: String,
    pub instance: usize,
    pub first_mention: Span,
    /// Whether the file does more than use the name in formulas.
    pub is_declared: bool,
    /// The kind, and the place that settled it. A name without a kind is a parameter.
    pub kind: Option<(Kind, Span)>,
    pub constancy: Option<Constancy>,
    pub only_substance: bool,
    pub compartment: Option<usize>,
    pub unit: Option<Scoped<'f, Formula>>,
    /// The initial value, or a reaction's rate.
    pub initial: Option<Definition<'f>>,
    pub rule: Option<Definition<'f>>,
    pub rate: Option<Definition<'f>>,
    pub body: Option<Scoped<'f, Body>>,
    pub conversion_factor: Option<usize>,
    pub display_name: Option<&'f str>,
    /// The symbol that `is` has put in this one's place.
    pub merged_into: Option<usize>,
    pub deletion: Option<Span>,
}

/// One use of a module. The main model is the first.
#[derive(Default)]
pub struct Instance<'f> {
    /// What the paths of its symbols start with, as in `cell.`.
    pub prefix: String,
    pub parent: Option<usize>,
    pub compartment: Option<usize>,
    pub units: Vec<(&'f Name, Option<&'f Formula>)>,
    /// How many reactions, events, algebraic rules, constraints and submodels have had no label.
    unlabelled: [usize; 5],
}

#[derive(Default)]
pub struct Symbols<'f> {
    /// In the order of their first mention.
    pub all: Vec<Symbol<'f>>,
    by_path: HashMap<String, usize>,
    pub instances: Vec<Instance<'f>>,
    /// The instance of each submodel, by its path.
    submodels: HashMap<String, usize>,
    pub conversion_factor: Option<usize>,
    pub display_names: Vec<(String, &'f str)>,
    /// Whether each module has an instance.
    pub is_used: Vec<bool>,
    /// The instance that each symbol belonged to before it was merged, and that symbol.
    merged_members: Vec<(usize, usize)>,
    expanded_tokens: usize,
}

type Outcome<T = ()> = Result<T, Diagnostic>;

impl Symbol<'_> {
    pub fn kind(&self) -> Kind {
        self.kind.map_or(Kind::Parameter, |kind| kind.0)
    }

    pub fn is_boundary(&self) -> bool {
        matches!(self.constancy, Some(Constancy::Constant | Constancy::Boundary))
    }

    /// The place that messages and emitted comments give for the symbol.
    pub fn place(&self) -> Span {
        let definition = self.rule.or(self.initial).or(self.rate).filter(|_| self.body.is_none());
        definition.map(|given| given.target).or(self.kind.map(|kind| kind.1)).unwrap_or(self.first_mention)
    }
}

impl<'f> Symbols<'f> {
    pub fn of(file: &'f File, main: usize, findings: &mut Findings) -> Self {
        let (instances, is_used) = (vec![Instance::default()], vec![false; file.modules.len()]);
        let mut symbols = Self { instances, is_used, ..Self::default() };
        if main != 0 {
            let outside = file.modules[0].statements.iter().filter(|statement| statement.may_stand_outside());
            outside.for_each(|statement| symbols.carry_out(file, statement, 0, findings));
        }
        symbols.carry_out_module(file, main, 0, findings);
        for (path, text) in &symbols.display_names {
            if let Some(symbol) = symbols.find(0, path) {
                symbols.all[symbol].display_name = Some(text);
            }
        }
        if let Err(fault) = (Context { symbols: &mut symbols, file, instance: 0, findings }).place_species() {
            findings.push(fault);
        }
        symbols
    }

    /// The symbol that a name stands for in an instance.
    pub fn find(&self, instance: usize, name: &str) -> Option<usize> {
        Some(self.survivor(*self.by_path.get(&format!("{}{name}", self.instances[instance].prefix))?))
    }

    /// The symbol that has taken the place of `symbol`, or else that symbol.
    pub fn survivor(&self, mut symbol: usize) -> usize {
        while let Some(next) = self.all[symbol].merged_into {
            symbol = next;
        }
        symbol
    }

    /// The symbols of the flattened model, each with its index.
    pub fn kept(&self) -> impl Iterator<Item = (usize, &Symbol<'f>)> {
        self.all
            .iter()
            .enumerate()
            .filter(|(_, symbol)| symbol.merged_into.is_none() && symbol.deletion.is_none())
    }

    /// The names that an instance can use for declared symbols, for near misses.
    pub fn names_in(&self, instance: usize) -> impl Iterator<Item = &str> {
        let prefix = &self.instances[instance].prefix;
        let declared = self.all.iter().filter(|symbol| symbol.is_declared || symbol.merged_into.is_some());
        declared.filter_map(move |symbol| symbol.path.strip_prefix(prefix))
    }

    fn carry_out_module(&mut self, file: &'f File, module: usize, instance: usize, findings: &mut Findings) {
        self.is_used[module] = true;
        for statement in &file.modules[module].statements {
            self.carry_out(file, statement, instance, findings);
        }
    }

    fn carry_out(
        &mut self,
        file: &'f File,
        statement: &'f Statement,
        instance: usize,
        findings: &mut Findings,
    ) {
        if let Err(fault) = (Context { symbols: self, file, instance, findings }).statement(statement) {
            findings.push(fault);
        }
    }
}

/// The symbols as the statements of one instance see them.
struct Context<'c, 'f> {
    symbols: &'c mut Symbols<'f>,
    file: &'f File,
    instance: usize,
    findings: &'c mut Findings,
}

impl<'f> Context<'_, 'f> {
    fn scoped<T>(&self, syntax: &'f T) -> Scoped<'f, T> {
        Scoped { syntax, instance: self.instance }
    }

    fn path(&self, name: &str) -> String {
        format!("{}{name}", self.symbols.instances[self.instance].prefix)
    }

    /// The symbol of a name, which is new at its first mention.
    fn mention(&mut self, name: &str, span: Span) -> Outcome<usize> {
        if let Some(known) = self.symbols.find(self.instance, name) {
            return Ok(known);
        }
        let path = self.path(name);
        if self.symbols.submodels.contains_key(&path) {
            return Err(Diagnostic::error(format!("`{name}` is a submodel, which has no value")).at(span));
        } else if let Some((outer, inner)) = name.rsplit_once('.') {
            let error = match self.symbols.submodels.contains_key(&self.path(outer)) {
                true => Diagnostic::error(format!("submodel `{outer}` has no `{inner}`")),
                false => {
                    Diagnostic::error(format!("`{outer}` is no submodel that is defined before this line"))
                }
            };
            let known = self.findings.worth_comparing(self.symbols.names_in(self.instance));
            return Err(error.at(span).suggest(name, known));
        }
        self.symbols.by_path.insert(path.clone(), self.symbols.all.len());
        self.symbols.all.push(Symbol {
            path,
            instance: self.instance,
            first_mention: span,
            ..Symbol::default()
        });
        Ok(self.symbols.all.len() - 1)
    }

    fn declare(&mut self, name: &Name, kind: Option<Kind>) -> Outcome<usize> {
        let index = self.mention(&name.text, name.span)?;
        let symbol = &mut self.symbols.all[index];
        symbol.is_declared = true;
        match (symbol.kind, kind) {
            (Some((earlier, span)), Some(kind)) if earlier != kind => {
                Err(two_kinds(name, kind, (earlier, span)))
            }
            (None, Some(kind)) => {
                symbol.kind = Some((kind, name.span));
                Ok(index)
            }
            _ => Ok(index),
        }
    }

    fn mention_all(&mut self, formula: &Formula) {
        formula.walk(&mut |part| {
            if let Term::Name(name) = &part.term
                && let Err(fault) = self.mention(name, part.span)
            {
                self.findings.push(fault);
            }
        });
    }

    fn compartment(&mut self, name: &Option<Name>) -> Outcome<Option<usize>> {
        name.as_ref().map(|name| self.declare(name, Some(Kind::Compartment))).transpose()
    }

    /// A species with no compartment of its own takes that of its last reaction that has one, or else that of the last
    /// submodel that it is part of, or else the default compartment.
    fn place_species(&mut self) -> Outcome {
        let (symbols, mut inherited) = (&*self.symbols, HashMap::new());
        let mut members = Vec::from_iter(symbols.kept().map(|(index, symbol)| (symbol.instance, index)));
        members.extend(&symbols.merged_members);
        members.sort();
        for (instance, index) in members {
            let mut outward = std::iter::successors(Some(instance), |&inner| symbols.instances[inner].parent);
            let compartment = outward.find_map(|outer| symbols.instances[outer].compartment);
            inherited.extend(compartment.map(|compartment| (symbols.survivor(index), compartment)));
        }
        for (_, symbol) in symbols.kept() {
            let Some((body, compartment)) = symbol.body.zip(symbol.compartment) else { continue };
            let Body::Reaction(reaction) = body.syntax else { continue };
            for Participant { species, .. } in reaction.reactants.iter().chain(&reaction.products) {
                inherited
                    .extend(symbols.find(body.instance, &species.text).map(|index| (index, compartment)));
            }
        }
        let is_unplaced =
            |(_, symbol): &(usize, &Symbol)| symbol.kind() == Kind::Species && symbol.compartment.is_none();
        for index in Vec::from_iter(symbols.kept().filter(is_unplaced).map(|(index, _)| index)) {
            let default =
                Name { text: DEFAULT_COMPARTMENT.to_owned(), span: self.symbols.all[index].first_mention };
            let compartment = match inherited.get(&index) {
                Some(&compartment) => compartment,
                None => self.declare(&default, Some(Kind::Compartment))?,
            };
            self.symbols.all[index].compartment = Some(compartment);
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'f Statement) -> Outcome {
        match statement {
            Statement::Declare(Declaration { name, kind, constancy, only_substance, compartment }) => {
                if let Some(&inner) =
                    self.symbols.submodels.get(&self.path(&name.text)).filter(|_| kind.is_none())
                {
                    self.symbols.instances[inner].compartment = self.compartment(compartment)?;
                    return Ok(());
                }
                let (index, compartment) = (self.declare(name, *kind)?, self.compartment(compartment)?);
                let symbol = &mut self.symbols.all[index];
                symbol.constancy = constancy.or(symbol.constancy);
                symbol.compartment = compartment.or(symbol.compartment);
                symbol.only_substance |= only_substance;
            }
            Statement::Set(name, setting, formula) => self.set(name, *setting, formula.as_ref())?,
            Statement::HasUnit(name, unit) => {
                let index = self.declare(name, None)?;
                self.symbols.all[index].unit = Some(self.scoped(unit));
            }
            Statement::DefineUnit(name, unit) => {
                self.symbols.instances[self.instance].units.push((name, unit.as_ref()))
            }
            Statement::DisplayName(name, text) => {
                let path = self.path(&name.text);
                self.symbols.display_names.push((path, text));
            }
            Statement::Same(old, new) => {
                let (old, index) = (self.mention(&old.text, old.span)?, self.mention(&new.text, new.span)?);
                self.merge(old, index, new)?;
            }
            Statement::Delete(name) => {
                let index = self.mention(&name.text, name.span)?;
                let symbol = &mut self.symbols.all[index];
                if symbol.body.is_none() {
                    let (what, help) = (
                        format!("deleting {}", symbol.kind().noun()),
                        "delete the reactions and events that use it",
                    );
                    return Err(unsupported(&what, name.span, help));
                }
                symbol.deletion = Some(name.span);
            }
            Statement::ConversionFactor(species, name) => {
                let factor = Some(self.declare(name, Some(Kind::Parameter))?);
                match species {
                    Some(species) => {
                        let index = self.declare(species, Some(Kind::Species))?;
                        self.symbols.all[index].conversion_factor = factor;
                    }
                    None if self.instance == 0 => self.symbols.conversion_factor = factor,
                    None => {
                        let help = "give the factor to each species";
                        return Err(unsupported("a conversion factor of a whole submodel", name.span, help));
                    }
                }
            }
            Statement::Labelled { label, compartment, span, body } => {
                let compartment = self.compartment(compartment)?;
                self.labelled(label.as_ref(), compartment, *span, body)?;
            }
        }
        Ok(())
    }

    fn set(&mut self, name: &Name, setting: Setting, formula: Option<&'f Formula>) -> Outcome {
        let index = self.declare(name, None)?;
        formula.inspect(|formula| self.mention_all(formula));
        let given = formula.map(|formula| Definition { formula: self.scoped(formula), target: name.span });
        let symbol = &mut self.symbols.all[index];
        let conflict = match setting {
            _ if given.is_none() => None,
            Setting::Initial => {
                symbol.rule.map(|rule| (rule, "an assignment rule, which also gives its value at time 0"))
            }
            Setting::Rate => {
                symbol.rule.map(|rule| (rule, "an assignment rule, so it cannot have a rate rule"))
            }
            Setting::Rule => {
                symbol.rate.map(|rule| (rule, "a rate rule, so it cannot have an assignment rule"))
            }
        };
        if let Some((other, what)) = conflict {
            let error = Diagnostic::error(format!("`{}` has {what}", name.text)).at(name.span);
            return Err(error.label(other.target, "the rule").help("remove one of the two"));
        }
        let replaced = match setting {
            Setting::Initial => std::mem::replace(&mut symbol.initial, given),
            Setting::Rule => {
                std::mem::replace(&mut symbol.rule, given).or(symbol.initial.take_if(|_| given.is_some()))
            }
            Setting::Rate => std::mem::replace(&mut symbol.rate, given),
        };
        if let Some(earlier) =
            replaced.filter(|earlier| given.is_some() && earlier.formula.instance == self.instance)
        {
            self.findings.push(overridden(name, earlier.target));
        }
        Ok(())
    }

    /// Makes two symbols one. What is known of `new` takes precedence, and the name nearer to the main model stays.
    fn merge(&mut self, old: usize, new: usize, name: &Name) -> Outcome {
        if old == new {
            return Ok(());
        }
        let (first, second) = (self.symbols.all[old].clone(), self.symbols.all[new].clone());
        if let (Some(one), Some(other)) = (first.kind, second.kind)
            && one.0 != other.0
        {
            return Err(two_kinds(name, one.0, other));
        }
        let depth = |symbol: &Symbol| symbol.path.matches('.').count();
        let named = if depth(&first) < depth(&second) { &first } else { &second };
        let has_value = second.initial.or(second.rule).is_some();
        let merged = Symbol {
            path: named.path.clone(),
            instance: named.instance,
            first_mention: named.first_mention,
            is_declared: first.is_declared || second.is_declared,
            kind: second.kind.or(first.kind),
            constancy: second.constancy.or(first.constancy),
            only_substance: if second.kind.is_some() { second.only_substance } else { first.only_substance },
            compartment: second.compartment.or(first.compartment),
            unit: second.unit.or(first.unit),
            initial: if has_value { second.initial } else { first.initial },
            rule: if has_value || second.rate.is_some() { second.rule } else { first.rule },
            rate: second.rate.or(first.rate.filter(|_| second.rule.is_none())),
            body: second.body.or(first.body),
            conversion_factor: second.conversion_factor.or(first.conversion_factor),
            deletion: second.deletion,
            ..Symbol::default()
        };
        // Later symbols point to earlier ones, so that the model keeps the order of first mention.
        let (kept, dropped) = (old.min(new), old.max(new));
        self.symbols.merged_members.extend([(first.instance, old), (second.instance, new)]);
        self.symbols.all[kept] = merged;
        self.symbols.all[dropped].merged_into = Some(kept);
        Ok(())
    }

    fn labelled(
        &mut self,
        label: Option<&Name>,
        compartment: Option<usize>,
        span: Span,
        body: &'f Body,
    ) -> Outcome {
        let (kind, counter, stem) = match body {
            Body::Reaction(_) => (Kind::Reaction, 0, "_J"),
            Body::Event(_) => (Kind::Event, 1, "_E"),
            Body::AlgebraicRule(_) => (Kind::AlgebraicRule, 2, "_alg"),
            Body::Constraint(_) => (Kind::Constraint, 3, "_con"),
            Body::Submodel(module, arguments) => {
                let name = label.cloned().unwrap_or_else(|| self.unused_name(4, "_sys", span));
                return self.submodel(&name, compartment, *module, arguments);
            }
            Body::Interaction => return Ok(()),
        };
        let name = label.cloned().unwrap_or_else(|| self.unused_name(counter, stem, span));
        let (index, scoped) = (self.declare(&name, Some(kind))?, self.scoped(body));
        let symbol = &mut self.symbols.all[index];
        symbol.compartment = compartment.or(symbol.compartment);
        let earlier = (symbol.body.replace(scoped), symbol.kind.replace((kind, name.span)));
        if let (Some(body), Some((_, earlier))) = earlier {
            symbol.initial = None;
            if body.instance == self.instance {
                self.findings.push(overridden(&name, earlier));
            }
        }
        match body {
            Body::Reaction(reaction) => {
                for participant in reaction.reactants.iter().chain(&reaction.products) {
                    self.mention_all(&participant.stoichiometry);
                    let species = self.declare(&participant.species, Some(Kind::Species))?;
                    if participant.is_boundary {
                        self.symbols.all[species].constancy = Some(Constancy::Boundary);
                    }
                }
                if let Some(rate) = &reaction.rate {
                    self.set(&name, Setting::Initial, Some(rate))?;
                }
            }
            Body::Event(event) => {
                event.formulas().for_each(|formula| self.mention_all(formula));
                event
                    .assignments
                    .iter()
                    .try_for_each(|(target, _)| self.mention(&target.text, target.span).map(drop))?;
            }
            Body::AlgebraicRule(formula) | Body::Constraint(formula) => self.mention_all(formula),
            Body::Submodel(..) | Body::Interaction => {}
        }
        Ok(())
    }

    /// The name that libAntimony gives to what has no label, such as `_J0` for the first such reaction.
    fn unused_name(&mut self, counter: usize, stem: &str, span: Span) -> Name {
        loop {
            let number = &mut self.symbols.instances[self.instance].unlabelled[counter];
            let text = format!("{stem}{}", std::mem::replace(number, *number + 1));
            if !self.is_taken(&text) {
                return Name { text, span };
            }
        }
    }

    fn is_taken(&self, name: &str) -> bool {
        let path = self.path(name);
        self.symbols.by_path.contains_key(&path) || self.symbols.submodels.contains_key(&path)
    }

    fn submodel(
        &mut self,
        name: &Name,
        compartment: Option<usize>,
        module: usize,
        arguments: &'f [Formula],
    ) -> Outcome {
        let fault =
            |what: String| Err(Diagnostic::error(format!("submodel `{}` {what}", name.text)).at(name.span));
        let (path, inner) = (self.path(&name.text), self.symbols.instances.len());
        if self.symbols.expanded_tokens > MAX_EXPANDED_TOKENS {
            return Ok(());
        }
        // Long paths count too, as each symbol of the submodel has one.
        self.symbols.expanded_tokens += (self.file.modules[module].size + 1) * (1 + path.len() / 32);
        if self.is_taken(&name.text) || name.text.contains('.') {
            return fault("needs a name of its own".to_owned());
        } else if path.matches('.').count() >= MAX_NESTING {
            return fault(format!("nests deeper than the limit of {MAX_NESTING}"));
        } else if self.symbols.expanded_tokens > MAX_EXPANDED_TOKENS {
            return fault(format!(
                "expands the model past the limit of {MAX_EXPANDED_TOKENS} words and signs"
            ));
        }
        let (prefix, parent) = (format!("{path}."), Some(self.instance));
        self.symbols.instances.push(Instance { prefix, parent, compartment, ..Instance::default() });
        self.symbols.submodels.insert(path, inner);
        self.symbols.carry_out_module(self.file, module, inner, self.findings);
        for (port, argument) in self.file.modules[module].interface.iter().zip(arguments) {
            let mut inside =
                Context { symbols: self.symbols, file: self.file, instance: inner, findings: self.findings };
            let index = inside.mention(&port.text, port.span)?;
            match &argument.term {
                Term::Name(text) => {
                    let outer = self.mention(text, argument.span)?;
                    self.merge(index, outer, &Name { text: text.clone(), span: argument.span })?;
                }
                _ => {
                    self.symbols.all[index].rule = None;
                    let port = Name { text: format!("{}.{}", name.text, port.text), span: argument.span };
                    self.set(&port, Setting::Initial, Some(argument))?;
                }
            }
        }
        Ok(())
    }
}

fn two_kinds(name: &Name, kind: Kind, (earlier, span): (Kind, Span)) -> Diagnostic {
    Diagnostic::error(format!("`{}` cannot be both {} and {}", name.text, earlier.noun(), kind.noun()))
        .label(name.span, format!("{} here", kind.noun()))
        .label(span, format!("{} here", earlier.noun()))
        .help("give each a name of its own")
}

fn overridden(name: &Name, earlier: Span) -> Diagnostic {
    Diagnostic::warning(format!("`{}` is defined twice, and only the later definition counts", name.text))
        .at(name.span)
        .label(earlier, "this one has no effect")
}
