//! Declares compartments, species, parameters and function definitions.

use std::collections::HashSet;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use roxmltree::Node;

use super::units::Units;
use super::{Reader, Symbol, items, mathml, xml};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::expr::{Expr, Var};
use crate::model::reactions::{Formula, Law, Role, Species, Variable};

impl Reader {
    /// Enters an id into the model's one namespace.
    pub(super) fn declare(&mut self, id: &str, span: Span, symbol: Symbol) {
        self.check_id(id, span);
        match self.symbols.entry(id.to_owned()) {
            Entry::Vacant(entry) => drop(entry.insert((symbol, span))),
            Entry::Occupied(mut first) => {
                self.findings.push(duplicate(id, span, first.get().1));
                // A species serves every use of an id, so it raises no further errors.
                if matches!(symbol, Symbol::Species(_)) {
                    first.get_mut().0 = symbol;
                }
            }
        }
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

    pub(super) fn declare_quantities(&mut self, model: Node) {
        let mut dimensionless = HashSet::new();
        for node in items(model, "listOfCompartments") {
            let Some(var) = self.declare_value(node, Role::Compartment) else { continue };
            let size = self.literal(node, "size").or_else(|| self.literal(node, "volume"));
            let default = Formula { expr: Expr::ONE, span: self.network[var].span };
            self.network[var].initial = size.or((self.level == 1).then_some(default));
            if self.number(node, "spatialDimensions") == Some(0.0) {
                dimensionless.insert(var);
            }
        }
        for node in items(model, "listOfParameters") {
            let Some(var) = self.declare_value(node, Role::Parameter) else { continue };
            self.network[var].initial = self.literal(node, "value");
        }
        let units = Units::read(model, self.level);
        self.network.molecules_per_extent = units.molecules_per_extent();
        let conversion_factor = self.conversion_factor(model);
        for node in items(model, "listOfSpecies") {
            let Some(species) = self.declare_species(node, &units) else { continue };
            let only_substance = species.only_substance || dimensionless.contains(&species.compartment);
            let conversion_factor = species.conversion_factor.or(conversion_factor);
            self.network.species.push(Species { only_substance, conversion_factor, ..species.clone() });
            let amount = self.literal(node, "initialAmount");
            match (amount, self.literal(node, "initialConcentration")) {
                (Some(amount), Some(concentration)) => self.findings.push(
                    Diagnostic::error(format!(
                        "species `{}` has two initial values",
                        self.network[species.amount].name
                    ))
                    .at(concentration.span)
                    .at(amount.span)
                    .help("keep either initialAmount or initialConcentration"),
                ),
                (Some(amount), None) => self.network.set_initial(species.amount, amount),
                (None, Some(given)) => self.network.set_initial(species.concentration, given),
                (None, None) => {}
            }
        }
    }

    fn declare_value(&mut self, node: Node, role: Role) -> Option<Var> {
        let (id, span) = self.id(node)?;
        // Level 1 has no `constant`: a rule may set anything.
        let constant = self.flag(node, "constant", self.level == 2);
        let var = self.variable(id, span, role, constant);
        self.declare(id, span, Symbol::Variable(var));
        Some(var)
    }

    fn declare_species(&mut self, node: Node, units: &Units) -> Option<Species> {
        let (id, span) = self.id(node)?;
        let named = self.required(node, &["compartment"]);
        let compartment = named
            .and_then(|(name, at)| self.find_role(name, at, Role::Compartment))
            // A stand-in, so that formulas with this species raise no further errors.
            .unwrap_or_else(|| self.variable("", span, Role::Parameter, true));
        let constant = self.flag(node, "constant", false);
        let amount = self.variable(id, span, Role::Amount, constant);
        let concentration = self.variable(&format!("[{id}]"), span, Role::Concentration, false);
        let expr = Expr::from(amount) / compartment.into();
        self.network[concentration].law = Law::Assigned(Formula { expr, span });
        self.declare(id, span, Symbol::Species(self.network.species.len()));
        Some(Species {
            amount,
            concentration,
            compartment,
            only_substance: self.flag(node, "hasOnlySubstanceUnits", false),
            boundary: self.flag(node, "boundaryCondition", false),
            conversion_factor: self.conversion_factor(node),
            molecules_per_unit: units.molecules_per_amount(node),
        })
    }

    fn conversion_factor(&mut self, node: Node) -> Option<Var> {
        let (name, span) = xml::attribute(node, "conversionFactor")?;
        self.find_role(name, span, Role::Parameter)
    }

    fn find_role(&mut self, name: &str, span: Span, role: Role) -> Option<Var> {
        let found = match self.symbols.get(name) {
            Some((Symbol::Variable(var), _)) if self.network[*var].role == role => Ok(*var),
            _ => Err(Diagnostic::error(format!("there is no {} `{name}`", role.noun())).at(span)),
        };
        self.keep(found)
    }

    pub(super) fn declare_functions(&mut self, model: Node) {
        for node in items(model, "listOfFunctionDefinitions") {
            let Some((id, span)) = self.id(node) else { continue };
            let lambda = mathml::lambda(xml::child(node, "math"), &mut self.findings);
            self.declare(id, span, Symbol::Function(Rc::new(lambda)));
        }
    }
}

pub fn duplicate(id: &str, one: Span, other: Span) -> Diagnostic {
    Diagnostic::error(format!("the id `{id}` is used twice"))
        .label(one.max(other), "used again here")
        .label(one.min(other), "first used here")
        .help("rename one of them")
}
