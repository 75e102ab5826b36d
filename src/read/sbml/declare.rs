//! Declares compartments, species, parameters and function definitions.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use super::scope::{Binding, Factor, deleted};
use super::units::{self, Units};
use super::xml::Node;
use super::{Reader, Symbol, annotations, mathml, xml};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Formula, Law, Role, Species, Variable};
use crate::model::time_units;

impl Reader<'_> {
    /// Enters the id of `node` into its model's namespace.
    pub(super) fn declare(&mut self, node: Node, (id, span): (&str, Span), symbol: Symbol) {
        self.check_id(id, span);
        let binding = self.record(node, span, symbol);
        match self.namespaces[self.instance].symbols.entry(id.to_owned()) {
            Entry::Vacant(entry) => drop(entry.insert(binding)),
            Entry::Occupied(mut first) => {
                self.findings.push(duplicate(id, span, first.get().span));
                // A species is valid wherever an id can be used, so preferring it avoids follow-on errors.
                if matches!(binding.symbol, Symbol::Species(_)) {
                    first.get_mut().symbol = binding.symbol;
                }
            }
        }
    }

    /// Records the symbol that `node` was declared as, so that the elements it replaces can be resolved to
    /// it.
    pub(super) fn record(&mut self, node: Node, span: Span, symbol: Symbol) -> Binding {
        let binding = Binding { symbol, element: self.element(node), span, factor: Factor::default() };
        if self.composition.instances.len() > 1 {
            self.declared.insert(binding.element, binding.clone());
        }
        binding
    }

    /// Declares the id of `node` as a new variable.
    pub(super) fn declare_variable(
        &mut self,
        node: Node,
        id: (&str, Span),
        role: Role,
        constant: bool,
    ) -> Var {
        let name = self.name(node, id.0);
        let var = self.variable(&name, id.1, role, constant);
        self.declare(node, id, Symbol::Variable(var));
        var
    }

    pub(super) fn check_id(&mut self, id: &str, span: Span) {
        let legal = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if !id.chars().all(legal) || id.starts_with(|c: char| c.is_ascii_digit()) {
            self.findings.push(Diagnostic::error(format!("`{id}` is not a legal SBML id")).at(span).help(
                "an id has only letters, digits and `_`, and no digit first; free text goes in `name`",
            ));
        }
    }

    pub(super) fn variable(&mut self, name: &str, span: Span, role: Role, constant: bool) -> Var {
        let name = name.to_owned();
        self.network.add(Variable { name, role, span, constant, initial: None, law: Law::Held })
    }

    pub(super) fn declare_values(&mut self, model: Node) {
        for node in self.items(model, "listOfCompartments") {
            let Some(var) = self.declare_value(node, Role::Compartment) else { continue };
            let size = self.literal(node, "size").or_else(|| self.literal(node, "volume"));
            let default = Formula { expr: Expr::ONE, span: self.network[var].span };
            self.network[var].initial = size.or((self.level == 1).then_some(default));
            // In Level 3 the dimensions change no number, so a compartment with a size is like any other.
            let Variable { name, initial, constant, .. } = &self.network[var];
            let may_have_size = initial.is_some() || !constant || self.settings.gives(name);
            if self.number(node, "spatialDimensions") == Some(0.0) && (self.level < 3 || !may_have_size) {
                self.zero_dimensional.insert(var);
            }
        }
        for node in self.items(model, "listOfParameters") {
            let Some(var) = self.declare_value(node, Role::Parameter) else { continue };
            self.network[var].initial = self.literal(node, "value");
        }
    }

    /// Finds the zero-dimensional compartments of Level 3 that get a size from a formula, and so count as
    /// ordinary compartments.
    pub(super) fn find_sized_zero_dimensional(&mut self, model: Node) {
        if self.level < 3 {
            return;
        }
        for node in self.items(model, "listOfInitialAssignments").chain(self.items(model, "listOfRules")) {
            let id = xml::attribute(node, "symbol").or(xml::attribute(node, "variable"));
            if let Some(Binding { symbol: Symbol::Variable(var), .. }) = id.and_then(|id| self.lookup(id.0)) {
                self.zero_dimensional.remove(&var);
            }
        }
    }

    pub(super) fn declare_all_species(&mut self, model: Node) {
        let composition = self.composition;
        let units = Units::read(composition, self.instance);
        if self.instance == 0 {
            self.network.molecules_per_extent = units.molecules_per_extent();
            self.network.time_unit = units::seconds_per_time(model, self.level).map(time_units::name);
        }
        let conversion_factor = (composition.ancestors(self.instance))
            .find_map(|outer| self.conversion_factor(outer, composition.instances[outer].definition.model));
        for node in self.items(model, "listOfSpecies") {
            let Some(species) = self.declare_species(node, &units) else { continue };
            let only_substance =
                species.only_substance || self.zero_dimensional.contains(&species.compartment);
            let conversion_factor = species.conversion_factor.or(conversion_factor);
            self.network.species.push(Species { only_substance, conversion_factor, ..species.clone() });
            let amount = self.literal(node, "initialAmount");
            match (amount, self.literal(node, "initialConcentration")) {
                (Some(amount), Some(concentration)) => {
                    let name = &self.network[species.amount].name;
                    let fault = Diagnostic::error(format!("species `{name}` has two initial values"))
                        .at(concentration.span)
                        .at(amount.span)
                        .help("keep either initialAmount or initialConcentration");
                    self.tolerate(fault, "its initialConcentration is used");
                    self.network.set_initial(species.concentration, concentration);
                }
                (Some(amount), None) => self.network.set_initial(species.amount, amount),
                (None, Some(given)) => self.network.set_initial(species.concentration, given),
                (None, None) => {}
            }
        }
    }

    fn declare_value(&mut self, node: Node, role: Role) -> Option<Var> {
        let id = self.id(node)?;
        // Level 1 has no `constant`: a rule may set anything.
        let constant = self.flag(node, "constant", self.level == 2);
        Some(self.declare_variable(node, id, role, constant))
    }

    fn declare_species(&mut self, node: Node, units: &Units) -> Option<Species> {
        let (id, span) = self.id(node)?;
        let named = self.required(node, &["compartment"]);
        let (compartment, factor) = named
            .and_then(|(name, at)| self.find_role(self.instance, name, at, Role::Compartment))
            // A placeholder, so that formulas with this species raise no further errors.
            .unwrap_or_else(|| (self.variable("", span, Role::Parameter, true), Factor::default()));
        let constant = self.flag(node, "constant", false);
        let name = self.name(node, id);
        let amount = self.variable(&name, span, Role::Amount, constant);
        let concentration = self.variable(&format!("[{name}]"), span, Role::Concentration, false);
        let expr = Expr::from(amount) / compartment.into();
        self.network[concentration].law = Law::Assigned(Formula { expr, span });
        self.declare(node, (id, span), Symbol::Species(self.network.species.len()));
        let only_substance = self.flag(node, "hasOnlySubstanceUnits", false);
        if !factor.is_one() && !only_substance {
            let outer = &self.network[compartment].name;
            let message =
                format!("the concentration of `{name}` is per unit of `{outer}`, and is not converted");
            self.findings.push(
                Diagnostic::warning(message)
                    .label(span, "its compartment is replaced with a conversion factor")
                    .help("replace the species too, with a conversion factor of its own"),
            );
        }
        Some(Species {
            amount,
            concentration,
            compartment,
            only_substance,
            boundary: self.flag(node, "boundaryCondition", false),
            conversion_factor: self.conversion_factor(self.instance, node),
            molecules_per_unit: units.molecules_per_amount(node),
        })
    }

    /// The conversion factor that `node`, an element of `instance`, gives to species.
    fn conversion_factor(&mut self, instance: usize, node: Node) -> Option<Var> {
        let (name, span) = xml::attribute(node, "conversionFactor")?;
        let (var, factor) = self.find_role(instance, name, span, Role::Parameter)?;
        if !factor.is_one() {
            let message = "a species' conversion factor that is itself converted is not supported";
            self.findings.push(Diagnostic::error(message).label(span, "replaced with a `conversionFactor`"));
        }
        Some(var)
    }

    fn find_role(&mut self, instance: usize, name: &str, span: Span, role: Role) -> Option<(Var, Factor)> {
        let has_role =
            |symbol: &_| matches!(symbol, Symbol::Variable(var) if self.network[*var].role == role);
        let found = match self.lookup_in(instance, name) {
            Some(Binding { symbol: Symbol::Variable(var), factor, .. }) if self.network[var].role == role => {
                Ok((var, factor))
            }
            Some(gone @ Binding { symbol: Symbol::Deleted, .. }) => Err(deleted(name, span, &gone)),
            _ => Err(Diagnostic::error(format!("there is no {} `{name}`", role.noun()))
                .at(span)
                .suggest(name, self.ids(has_role))),
        };
        self.or_report(found)
    }

    pub(super) fn declare_functions(&mut self, model: Node) {
        for node in self.items(model, "listOfFunctionDefinitions") {
            let Some((id, span)) = self.id(node) else { continue };
            let lambda = mathml::lambda(xml::child(node, "math"), &mut self.findings);
            let lambda = annotations::apply(node, lambda, &mut self.findings);
            self.declare(node, (id, span), Symbol::Function(Rc::new(lambda)));
        }
    }
}

pub fn duplicate(id: &str, one: Span, other: Span) -> Diagnostic {
    Diagnostic::error(format!("the id `{id}` is used twice"))
        .label(one.max(other), "used again here")
        .label(one.min(other), "first used here")
        .help("rename one of them")
}
