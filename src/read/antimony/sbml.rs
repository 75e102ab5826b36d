//! Writes the flattened model as the elements of SBML.

use std::collections::{BTreeSet, HashSet};

use super::checks::Usage;
use super::symbols::{DEFAULT_COMPARTMENT, Definition, Scoped, Symbol, Symbols};
use super::syntax::{Body, Constancy, Event, File, Formula, Function, Kind, Participant, Reaction, Term};
use super::units::{Unit, Units};
use crate::diagnostic::{Diagnostic, Findings, Span};
use crate::model::markup::{Element, Lists};

/// The names under which a model defines its own units, and SBML's attributes for them.
const UNITS_OF_MODEL: [(&str, &str); 6] = [
    ("substance", "substanceUnits"),
    ("time_unit", "timeUnits"),
    ("volume", "volumeUnits"),
    ("area", "areaUnits"),
    ("length", "lengthUnits"),
    ("extent", "extentUnits"),
];

/// The id of a symbol, unless another symbol has it. As in SBML's submodels, `cell.S` becomes `cell__S`.
pub fn plain_id(path: &str) -> String {
    path.replace('.', "__")
}

pub struct Writer<'w, 'f> {
    symbols: &'w Symbols<'f>,
    usages: &'w [Usage],
    /// Values that take the place of the file's, named as the option `set` names them.
    values: &'w [(String, f64)],
    units: Units<'w, 'f>,
    /// The id of each symbol.
    ids: Vec<String>,
    taken: HashSet<String>,
    lists: Lists,
    findings: &'w mut Findings,
}

impl<'w, 'f> Writer<'w, 'f> {
    pub fn new(
        symbols: &'w Symbols<'f>,
        usages: &'w [Usage],
        values: &'w [(String, f64)],
        findings: &'w mut Findings,
    ) -> Self {
        let (units, ids) = (Units::new(symbols, findings), vec![String::new(); symbols.all.len()]);
        let mut writer = Self {
            symbols,
            usages,
            values,
            units,
            ids,
            taken: HashSet::new(),
            lists: Lists::default(),
            findings,
        };
        // The main model's names come first, so that they never change.
        for is_inner in [false, true] {
            for (index, symbol) in symbols.kept().filter(|(_, symbol)| symbol.path.contains('.') == is_inner)
            {
                writer.ids[index] = writer.unused_id(plain_id(&symbol.path));
            }
        }
        writer
    }

    fn unused_id(&mut self, mut id: String) -> String {
        while !self.taken.insert(id.clone()) {
            id.push('_');
        }
        id
    }

    /// The `<model>`, whose own name and title are given.
    pub fn model(mut self, file: &File, name: Option<&str>, title: Option<&str>) -> Element {
        let symbols = self.symbols;
        for Function { name, .. } in &file.functions {
            if !self.taken.insert(name.text.clone()) {
                let error = Diagnostic::error(format!(
                    "`{}` is a function, but is also used without brackets",
                    name.text
                ));
                let used =
                    symbols.find(0, &name.text).map_or(name.span, |index| symbols.all[index].first_mention);
                self.findings.push(error.at(used).label(name.span, "the function"));
            }
        }
        file.functions.iter().for_each(|function| self.function(function));
        let compartment = |species: &Symbol| symbols.survivor(species.compartment.unwrap_or_default());
        // A concentration with a unit needs a size with a unit.
        let with_units =
            symbols.kept().filter(|(_, s)| s.kind() == Kind::Species && !s.only_substance && has_unit(s));
        let needs_unit: HashSet<usize> = with_units.map(|(_, species)| compartment(species)).collect();
        for (index, symbol) in symbols.kept() {
            let body = symbol.body.map(|body| (body.syntax, body.instance));
            match (symbol.kind(), body) {
                (Kind::Species, _) => self.species(index, compartment(symbol)),
                (Kind::Compartment, _) => self.value(index, needs_unit.contains(&index)),
                (Kind::Parameter, _) => self.value(index, false),
                (_, Some((Body::Reaction(reaction), instance))) => {
                    self.reaction(index, Some(reaction), instance)
                }
                (_, Some((Body::Event(event), instance))) => self.event(index, event, instance),
                (_, Some((Body::AlgebraicRule(syntax), instance))) => {
                    let rule = self.holding("algebraicRule", Scoped { syntax, instance });
                    self.lists.rules.push(rule);
                }
                (_, Some((Body::Constraint(syntax), instance))) => {
                    let constraint = self.holding("constraint", Scoped { syntax, instance });
                    self.lists.constraints.push(constraint);
                }
                _ => self.reaction(index, None, 0),
            }
        }
        let id = name.map(|name| self.unused_id(name.to_owned()));
        let title = title.or(name.filter(|_| name != id.as_deref()));
        let mut model = Element::new("model").with_any("id", id.as_deref()).with_any("name", title);
        for (name, attribute) in UNITS_OF_MODEL {
            let unit =
                self.units.of_model(name).or(self.units.of_model("substance").filter(|_| name == "extent"));
            model = model.with_any(attribute, unit.map(|unit| self.units.id(&unit)).as_deref());
        }
        model = model.with_any("conversionFactor", symbols.conversion_factor.map(|factor| self.id(factor)));
        Lists { units: self.units.definitions, ..self.lists }.within(model)
    }

    fn id(&self, symbol: usize) -> &str {
        &self.ids[self.symbols.survivor(symbol)]
    }

    fn math(&mut self, formula: &Formula, instance: Option<usize>) -> Element {
        let mut operands =
            || Vec::from_iter(formula.operands().iter().map(|operand| self.math(operand, instance)));
        let element = match &formula.term {
            Term::Operator(name, _) => Element::apply(name, operands()),
            Term::Call(name, _) => Element::call(Element::id(&name.text).at(name.span), operands()),
            Term::Constant(name @ ("time" | "avogadro")) => Element::symbol(name),
            Term::Constant(name) => Element::new(name),
            Term::Name(name) => Element::id(
                instance.and_then(|own| self.symbols.find(own, name)).map_or(name, |index| self.id(index)),
            ),
            Term::Number(value, unit) => {
                let unit = unit
                    .as_ref()
                    .and_then(|name| self.units.named(name, instance.unwrap_or(0), self.findings));
                unit.iter().fold(Element::number(*value), |number, unit| {
                    number
                        .with("xmlns:sbml", "http://www.sbml.org/sbml/level3/version2/core")
                        .with("sbml:units", self.units.id(unit))
                })
            }
        };
        element.at(formula.span)
    }

    /// An element that holds a formula.
    fn holding(&mut self, name: &'static str, Scoped { syntax, instance }: Scoped<Formula>) -> Element {
        Element::new(name).at(syntax.span).math(self.math(syntax, Some(instance)))
    }

    fn function(&mut self, Function { name, arguments, body }: &Function) {
        let mut lambda = Element::new("lambda");
        lambda
            .children
            .extend(arguments.iter().map(|argument| Element::new("bvar").child(Element::id(&argument.text))));
        let definition = Element::new("functionDefinition").at(name.span).with("id", &name.text);
        let body = self.math(body, None);
        self.lists.functions.push(definition.math(lambda.child(body)));
    }

    fn declaration(&self, name: &'static str, index: usize) -> Element {
        let symbol = &self.symbols.all[index];
        Element::new(name)
            .at(symbol.place())
            .with("id", &self.ids[index])
            .with_any("name", symbol.display_name)
    }

    /// The unit after `has`, or else that of a lone number as the initial value.
    fn unit_of(&mut self, symbol: &Symbol) -> Option<Unit> {
        let of_number = symbol.initial.and_then(|Definition { formula, .. }| match &formula.syntax.term {
            Term::Number(_, Some(name)) => self.units.named(name, formula.instance, self.findings),
            _ => None,
        });
        symbol.unit.and_then(|unit| self.units.of(unit, self.findings)).or(of_number)
    }

    fn is_constant(&self, index: usize) -> bool {
        let (symbol, usage) = (&self.symbols.all[index], self.usages[index]);
        let by_default = symbol.kind() != Kind::Species && !usage.is_in_algebraic_rule;
        let is_wanted = match symbol.constancy {
            Some(Constancy::Boundary) => symbol.kind() != Kind::Species,
            Some(constancy) => constancy == Constancy::Constant,
            None => by_default,
        };
        is_wanted && symbol.rule.or(symbol.rate).is_none() && usage.assigned.is_none()
    }

    /// Writes a symbol's rules, and its initial assignment if no attribute gives its value.
    fn formulas(&mut self, index: usize, has_attribute: bool) {
        let symbol = &self.symbols.all[index];
        if let Some(initial) = symbol.initial.filter(|_| !has_attribute) {
            let assignment =
                self.holding("initialAssignment", initial.formula).with("symbol", &self.ids[index]);
            self.lists.initial_assignments.push(assignment);
        }
        for (name, rule) in [("assignmentRule", symbol.rule), ("rateRule", symbol.rate)] {
            let rule = rule.map(|rule| self.holding(name, rule.formula).with("variable", &self.ids[index]));
            self.lists.rules.extend(rule);
        }
    }

    fn given(&self, name: &str) -> Option<f64> {
        self.values.iter().rfind(|given| given.0 == name).map(|given| given.1)
    }

    /// Writes a compartment or a parameter.
    fn value(&mut self, index: usize, needs_unit: bool) {
        let symbol = &self.symbols.all[index];
        let is_compartment = symbol.kind() == Kind::Compartment;
        let mut element = match is_compartment {
            true => self.declaration("compartment", index).with("spatialDimensions", 3),
            false => self.declaration("parameter", index),
        };
        let default =
            (symbol.path == DEFAULT_COMPARTMENT && symbol.initial.or(symbol.rule).is_none()).then_some(1.0);
        let value = self
            .given(&self.ids[index])
            .or(symbol.initial.and_then(|initial| literal(initial.formula.syntax)))
            .or(default);
        if let Some(value) = value {
            element = element.with_number(if is_compartment { "size" } else { "value" }, value);
        }
        let unit = self.unit_of(symbol).or_else(|| needs_unit.then(|| self.default_size_unit()));
        element = element.with_any("units", unit.map(|unit| self.units.id(&unit)).as_deref());
        element = element.with("constant", self.is_constant(index));
        if is_compartment { &mut self.lists.compartments } else { &mut self.lists.parameters }.push(element);
        self.formulas(index, value.is_some());
    }

    fn default_size_unit(&self) -> Unit {
        self.units.of_model("volume").unwrap_or_else(Unit::litre)
    }

    fn species(&mut self, index: usize, compartment: usize) {
        let symbol = &self.symbols.all[index];
        let mut element = self.declaration("species", index).with("compartment", &self.ids[compartment]);
        let value = self.initial_species(index, compartment);
        if let Some((is_amount, value)) = value {
            element =
                element.with_number(if is_amount { "initialAmount" } else { "initialConcentration" }, value);
        }
        if let Some(mut unit) = self.unit_of(symbol) {
            if !symbol.only_substance {
                let size =
                    self.unit_of(&self.symbols.all[compartment]).unwrap_or_else(|| self.default_size_unit());
                unit = unit.times(&size, 1.0);
            }
            element = element.with("substanceUnits", self.units.id(&unit));
        }
        let element = element
            .with("hasOnlySubstanceUnits", symbol.only_substance)
            .with("boundaryCondition", symbol.is_boundary())
            .with("constant", self.is_constant(index))
            .with_any("conversionFactor", symbol.conversion_factor.map(|factor| self.id(factor)));
        self.lists.species.push(element);
        self.formulas(index, value.is_some());
    }

    /// A species' initial value if that is a number, and whether the number is an amount. `3/cell` is the amount 3, and for a
    /// species that stands for its amount, `3*cell` is the concentration 3.
    fn initial_species(&self, index: usize, compartment: usize) -> Option<(bool, f64)> {
        let (symbol, id) = (&self.symbols.all[index], &self.ids[index]);
        if let Some((name, value)) = self.values.iter().rfind(|given| given.0.trim_matches(['[', ']']) == id)
        {
            return Some((name == id, *value));
        }
        let Scoped { syntax, instance } = symbol.initial?.formula;
        match (&syntax.term, syntax.operands()) {
            (Term::Operator(operator, _), [number, Formula { term: Term::Name(size), .. }])
                if *operator == if symbol.only_substance { "times" } else { "divide" }
                    && self.symbols.find(instance, size) == Some(compartment) =>
            {
                Some((!symbol.only_substance, literal(number)?))
            }
            _ => Some((symbol.only_substance, literal(syntax)?)),
        }
    }

    fn reaction(&mut self, index: usize, reaction: Option<&Reaction>, instance: usize) {
        let (symbols, symbol) = (self.symbols, &self.symbols.all[index]);
        let mut element =
            self.declaration("reaction", index).with("reversible", reaction.is_none_or(|own| own.reversible));
        let (rate, mut modifiers) =
            (symbol.rule.or(symbol.initial).map(|rate| rate.formula), BTreeSet::new());
        if let Some(rate) = rate {
            rate.syntax.walk(&mut |part| {
                let Term::Name(name) = &part.term else { return };
                modifiers.extend(
                    symbols
                        .find(rate.instance, name)
                        .filter(|&used| symbols.all[used].kind() == Kind::Species),
                );
            });
        }
        for (list, side) in reaction
            .into_iter()
            .flat_map(|own| [("listOfReactants", &own.reactants), ("listOfProducts", &own.products)])
        {
            let mut references = Vec::new();
            for participant in side {
                let Some(species) = symbols.find(instance, &participant.species.text) else { continue };
                modifiers.remove(&species);
                references.push(self.reference(index, species, participant, instance));
            }
            element = element.list(list, references);
        }
        let modifier =
            |species: usize| Element::new("modifierSpeciesReference").with("species", &self.ids[species]);
        element = element.list("listOfModifiers", modifiers.into_iter().map(modifier).collect());
        element.children.extend(rate.map(|rate| self.holding("kineticLaw", rate)));
        self.lists.reactions.push(element);
    }

    /// A stoichiometry that is a name follows that name by an initial assignment or a rule.
    fn reference(
        &mut self,
        reaction: usize,
        species: usize,
        participant: &Participant,
        instance: usize,
    ) -> Element {
        let reference =
            Element::new("speciesReference").at(participant.species.span).with("species", &self.ids[species]);
        let syntax = &participant.stoichiometry;
        let Term::Name(name) = &syntax.term else {
            return reference
                .with_number("stoichiometry", literal(syntax).unwrap_or(1.0))
                .with("constant", true);
        };
        let is_constant = self
            .symbols
            .find(instance, name)
            .is_some_and(|index| self.symbols.all[index].body.is_none() && self.is_constant(index));
        let id = self.unused_id(format!("{}_{}_stoichiometry", self.ids[reaction], self.ids[species]));
        let reference = reference.with("id", &id).with("constant", is_constant);
        if let Some(value) = self.given(&id) {
            return reference.with_number("stoichiometry", value);
        } else if is_constant {
            let assignment =
                self.holding("initialAssignment", Scoped { syntax, instance }).with("symbol", id);
            self.lists.initial_assignments.push(assignment);
        } else {
            let rule = self.holding("assignmentRule", Scoped { syntax, instance }).with("variable", id);
            self.lists.rules.push(rule);
        }
        reference
    }

    fn event(&mut self, index: usize, event: &Event, instance: usize) {
        let mut element =
            self.declaration("event", index).with("useValuesFromTriggerTime", event.values_from_trigger_time);
        let trigger = self.holding("trigger", Scoped { syntax: &event.trigger, instance });
        element =
            element.child(trigger.with("initialValue", event.initially).with("persistent", event.persistent));
        for (name, formula) in [("priority", &event.priority), ("delay", &event.delay)] {
            element
                .children
                .extend(formula.as_ref().map(|syntax| self.holding(name, Scoped { syntax, instance })));
        }
        let mut assignments = Vec::new();
        for (target, syntax) in &event.assignments {
            let Some(variable) = self.symbols.find(instance, &target.text) else { continue };
            let assignment = self
                .holding("eventAssignment", Scoped { syntax, instance })
                .with("variable", &self.ids[variable]);
            assignments.push(assignment.at(Span::from(target.span.start..syntax.span.end)));
        }
        self.lists.events.push(element.list("listOfEventAssignments", assignments));
    }
}

fn literal(formula: &Formula) -> Option<f64> {
    if let Term::Number(value, _) = formula.term { Some(value) } else { None }
}

fn has_unit(symbol: &Symbol) -> bool {
    symbol.unit.is_some()
        || symbol
            .initial
            .is_some_and(|initial| matches!(initial.formula.syntax.term, Term::Number(_, Some(_))))
}
