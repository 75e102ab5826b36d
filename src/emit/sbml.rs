//! Writes a reaction network as one flat model of SBML Level 3.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::diagnostic::{Failure, Result};
use crate::model::expr::{Expr, Function, Op, Var};
use crate::model::markup::{Element, Lists};
use crate::model::reactions::{AVOGADRO, Event, Law, Network, Participant, Reaction, Role, Species};

struct Writer<'a> {
    network: &'a Network,
    display_names: &'a HashMap<String, String>,
    /// The id of each variable. A species' amount and concentration share one.
    ids: Vec<String>,
    taken: HashSet<String>,
    /// The variables that a reaction declares: its local parameters and its named stoichiometries.
    of_reactions: HashSet<Var>,
    lists: Lists,
    /// The id of the unit of each size, in molecules.
    units: Vec<(f64, String)>,
}

/// The text of a network as a reader gives it, without the changes and measures of a run.
pub fn write(network: &Network, display_names: &HashMap<String, String>) -> Result<String> {
    let (ids, taken, of_reactions, lists, units) = Default::default();
    let mut writer = Writer { network, display_names, ids, taken, of_reactions, lists, units };
    let locals = writer.choose_ids();
    // Level 3 Version 2 has no fast reactions.
    let has_fast = network.reactions.iter().any(|reaction| reaction.fast);
    for reaction in &network.reactions {
        writer.reaction(reaction, locals.get(&reaction.rate).map_or(&[], |own| own), has_fast)?;
    }
    network.species.iter().try_for_each(|species| writer.species(species))?;
    network.vars().try_for_each(|var| writer.value(var))?;
    for rule in &network.algebraic_rules {
        writer.lists.rules.push(Element::new("algebraicRule").math(writer.math(&rule.expr)?));
    }
    network.events.iter().try_for_each(|event| writer.event(event))?;
    let extent = network.molecules_per_extent.map(|molecules| writer.unit(molecules));
    let title = Some(&network.title[..]).filter(|title| !title.is_empty());
    let model = Element::new("model").with_any("name", title).with_any("extentUnits", extent.as_deref());
    Ok(writer.lists.within(model).document(if has_fast { 1 } else { 2 }).text)
}

impl Writer<'_> {
    fn unused_id(&mut self, name: &str) -> String {
        let mut id = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while !self.taken.insert(id.clone()) {
            id.push('_');
        }
        id
    }

    /// Gives every variable its id. Returns the local parameters that stay local, by their reaction's rate. One becomes
    /// global if anything else reads it, or if it would hide a name that its rate law uses.
    fn choose_ids(&mut self) -> HashMap<Var, Vec<Var>> {
        let network = self.network;
        let mut readers: HashMap<Var, usize> = HashMap::new();
        for var in network.formulas().flat_map(|formula| BTreeSet::from_iter(formula.expr.vars())) {
            *readers.entry(var).or_default() += 1;
        }
        let rates: HashMap<&str, Var> =
            network.reactions.iter().map(|r| (&network[r.rate].name[..], r.rate)).collect();
        let mut locals: HashMap<Var, Vec<Var>> = HashMap::new();
        self.ids = vec![String::new(); network.variables.len()];
        let (dotted, plain): (Vec<Var>, Vec<Var>) =
            network.vars().partition(|&var| network[var].name.contains('.'));
        for var in plain.into_iter().filter(|&var| network[var].role != Role::Concentration) {
            self.ids[var.0] = self.unused_id(&network[var].name);
        }
        for species in &network.species {
            self.ids[species.concentration.0] = self.ids[species.amount.0].clone();
        }
        for var in dotted {
            let own = network[var]
                .name
                .split_once('.')
                .and_then(|(reaction, id)| Some((*rates.get(reaction)?, id)));
            let stays_local = |&(rate, id): &(Var, &str)| {
                let read = network[rate].rule().map_or(Vec::new(), |law| law.expr.vars());
                let is_number =
                    network[var].start().is_none_or(|start| matches!(start.expr, Expr::Number(_)));
                let is_private = readers.get(&var).copied().unwrap_or(0) == usize::from(read.contains(&var));
                is_number
                    && is_private
                    && !read.iter().any(|&other| self.ids[other.0] == id || self.hides_size(other, id))
            };
            self.ids[var.0] = match own.filter(stays_local) {
                Some((rate, id)) => {
                    locals.entry(rate).or_default().push(var);
                    self.of_reactions.insert(var);
                    id.to_owned()
                }
                None => self.unused_id(&network[var].name),
            };
        }
        locals
    }

    /// Whether reading `var` needs the size of a compartment called `id`.
    fn hides_size(&self, var: Var, id: &str) -> bool {
        self.network.species_of(var).is_some_and(|s| s.symbol() != var && self.ids[s.compartment.0] == id)
    }

    fn unit(&mut self, molecules: f64) -> String {
        if let Some(known) = self.units.iter().find(|known| known.0 == molecules) {
            return known.1.clone();
        }
        let id = format!("substance_{}", self.units.len() + 1);
        let moles =
            Some(molecules / AVOGADRO).filter(|moles| molecules > 1e6 && moles * AVOGADRO == molecules);
        let factor =
            moles.map_or(Element::unit("item", molecules, 1.0), |moles| Element::unit("mole", moles, 1.0));
        self.lists
            .units
            .push(Element::new("unitDefinition").with("id", &id).list("listOfUnits", vec![factor]));
        self.units.push((molecules, id.clone()));
        id
    }

    fn declaration(&self, element: &'static str, var: Var) -> Element {
        let name = self.display_names.get(&self.network[var].name).map(|name| &name[..]);
        Element::new(element).with("id", &self.ids[var.0]).with_any("name", name)
    }

    /// Adds the attribute for a value at time 0 that is a number, or else writes an initial assignment.
    fn initial(
        &mut self,
        element: Element,
        attribute: &'static str,
        var: Var,
        value: Option<&Expr>,
    ) -> Result<Element> {
        match value {
            Some(Expr::Number(value)) => return Ok(element.with_number(attribute, *value)),
            Some(formula) => {
                let assignment = Element::new("initialAssignment").with("symbol", &self.ids[var.0]);
                self.lists
                    .initial_assignments
                    .push(assignment.math(self.math(&self.as_symbol(var, formula))?));
            }
            None => {}
        }
        Ok(element)
    }

    /// A value of `var` as a value of its id, which for a species may stand for the other of amount and concentration.
    fn as_symbol(&self, var: Var, value: &Expr) -> Expr {
        match self.network.species_of(var).filter(|species| species.symbol() != var) {
            Some(species) if species.only_substance => value.clone() * species.compartment.into(),
            Some(species) => value.clone() / species.compartment.into(),
            None => value.clone(),
        }
    }

    /// Writes the rule of a variable, if it has one, and its value at time 0.
    fn with_formulas(&mut self, element: Element, attribute: &'static str, var: Var) -> Result<Element> {
        self.rule(var)?;
        let variable = &self.network[var];
        let element =
            self.initial(element, attribute, var, variable.initial.as_ref().map(|initial| &initial.expr))?;
        Ok(if variable.role == Role::LocalParameter && self.of_reactions.contains(&var) {
            element
        } else {
            element.with("constant", variable.constant)
        })
    }

    fn rule(&mut self, var: Var) -> Result<()> {
        let (name, formula) = match (&self.network[var].law, self.network.own_rule(var)) {
            (Law::Rate(formula), _) => ("rateRule", formula),
            (_, Some(formula)) => ("assignmentRule", formula),
            _ => return Ok(()),
        };
        self.lists
            .rules
            .push(Element::new(name).with("variable", &self.ids[var.0]).math(self.math(&formula.expr)?));
        Ok(())
    }

    fn value(&mut self, var: Var) -> Result<()> {
        match self.network[var].role {
            Role::Amount | Role::Concentration | Role::Rate => {}
            _ if self.of_reactions.contains(&var) => {}
            Role::Compartment => {
                let compartment = self.with_formulas(self.declaration("compartment", var), "size", var)?;
                self.lists.compartments.push(compartment);
            }
            _ => {
                let parameter = self.with_formulas(self.declaration("parameter", var), "value", var)?;
                self.lists.parameters.push(parameter);
            }
        }
        Ok(())
    }

    fn species(&mut self, species: &Species) -> Result<()> {
        let (network, &Species { amount, concentration, compartment, .. }) = (self.network, species);
        let initial = |var: Var| network[var].initial.as_ref().map(|initial| &initial.expr);
        let element = self.declaration("species", amount).with("compartment", &self.ids[compartment.0]);
        let element = match initial(amount) == Some(&(Expr::from(concentration) * compartment.into())) {
            true => self.initial(element, "initialConcentration", concentration, initial(concentration))?,
            false => self.initial(element, "initialAmount", amount, initial(amount))?,
        };
        let unit = species.molecules_per_unit.map(|molecules| self.unit(molecules));
        let element = element
            .with_any("substanceUnits", unit.as_deref())
            .with("hasOnlySubstanceUnits", species.only_substance)
            .with("boundaryCondition", species.boundary)
            .with("constant", network[amount].constant)
            .with_any("conversionFactor", species.conversion_factor.map(|factor| &self.ids[factor.0][..]));
        self.lists.species.push(element);
        self.rule(species.symbol())
    }

    fn reaction(&mut self, reaction: &Reaction, locals: &[Var], has_fast: bool) -> Result<()> {
        let network = self.network;
        let mut element = self.declaration("reaction", reaction.rate).with("reversible", reaction.reversible);
        if has_fast {
            element = element.with("fast", reaction.fast);
        }
        let law = network[reaction.rate].rule().map(|law| &law.expr);
        let read = law.into_iter().flat_map(Expr::vars).filter_map(|var| network.species_of(var));
        let mut modifiers = BTreeSet::from_iter(read.map(|species| species.amount));
        for (list, side) in [("listOfReactants", &reaction.reactants), ("listOfProducts", &reaction.products)]
        {
            let mut references = Vec::new();
            for participant in side {
                modifiers.remove(&network.species[participant.species].amount);
                references.push(self.reference(reaction.rate, participant)?);
            }
            element = element.list(list, references);
        }
        let modifier = |var: Var| Element::new("modifierSpeciesReference").with("species", &self.ids[var.0]);
        element = element.list("listOfModifiers", modifiers.into_iter().map(modifier).collect());
        if let Some(law) = law {
            let mut parameters = Vec::new();
            for &var in locals {
                parameters.push(self.with_formulas(self.declaration("localParameter", var), "value", var)?);
            }
            element = element.child(
                Element::new("kineticLaw").math(self.math(law)?).list("listOfLocalParameters", parameters),
            );
        }
        self.lists.reactions.push(element);
        Ok(())
    }

    fn reference(
        &mut self,
        rate: Var,
        Participant { species, stoichiometry }: &Participant,
    ) -> Result<Element> {
        let species = self.ids[self.network.species[*species].amount.0].clone();
        let reference = Element::new("speciesReference").with("species", &species);
        match *stoichiometry {
            Expr::Number(value) => Ok(reference.with_number("stoichiometry", value).with("constant", true)),
            Expr::Var(var)
                if self.network[var].role == Role::Stoichiometry && self.of_reactions.insert(var) =>
            {
                self.with_formulas(reference.with("id", &self.ids[var.0]), "stoichiometry", var)
            }
            _ => {
                let id = self.unused_id(&format!("{}_{species}_stoichiometry", self.ids[rate.0]));
                self.lists.rules.push(
                    Element::new("assignmentRule").with("variable", &id).math(self.math(stoichiometry)?),
                );
                Ok(reference.with("id", id).with("constant", false))
            }
        }
    }

    fn event(&mut self, event: &Event) -> Result<()> {
        let id = self.unused_id(&event.name);
        let trigger = Element::new("trigger")
            .with("initialValue", event.initially)
            .with("persistent", event.persistent);
        let mut element = Element::new("event")
            .with("id", id)
            .with("useValuesFromTriggerTime", event.values_from_trigger_time)
            .child(trigger.math(self.math(&event.trigger.expr)?));
        for (name, formula) in [("priority", &event.priority), ("delay", &event.delay)] {
            if let Some(formula) = formula {
                element = element.child(Element::new(name).math(self.math(&formula.expr)?));
            }
        }
        let mut assignments = Vec::new();
        // An assignment with a factor gives a concentration to a species whose id stands for that.
        for assignment in &event.assignments {
            let target = Element::new("eventAssignment").with("variable", &self.ids[assignment.target.0]);
            assignments.push(target.math(self.math(&assignment.value.expr)?));
        }
        self.lists.events.push(element.list("listOfEventAssignments", assignments));
        Ok(())
    }

    fn math(&self, expr: &Expr) -> Result<Element> {
        let (op, operands) = match expr {
            Expr::Number(value) => return Ok(Element::number(*value)),
            Expr::Bool(truth) => return Ok(Element::new(if *truth { "true" } else { "false" })),
            Expr::Time => return Ok(Element::symbol("time")),
            Expr::Var(var) => {
                let id = Element::id(&self.ids[var.0]);
                let Some(species) = self.network.species_of(*var).filter(|s| s.symbol() != *var) else {
                    return Ok(id);
                };
                let size = Element::id(&self.ids[species.compartment.0]);
                return Ok(Element::apply(
                    if species.only_substance { "divide" } else { "times" },
                    vec![id, size],
                ));
            }
            Expr::Table(_) => return Err(has_no_form()),
            Expr::Apply(op, operands) => (*op, &operands[..]),
        };
        let operands = match (op, operands) {
            (Op::If | Op::Piecewise, _) => pieces(expr),
            (Op::Call(Function::Trunc), [Expr::Apply(Op::Div, parts)]) => parts.iter().collect(),
            (Op::Call(Function::Trunc), [number]) => vec![number, &Expr::Number(1.0)],
            _ => operands.iter().collect(),
        };
        let operands = operands.into_iter().map(|operand| self.math(operand)).collect::<Result<_>>()?;
        Ok(match op {
            Op::Draw(distribution) => {
                Element::call(Element::symbol(&format!("distrib/{}", distribution.name)), operands)
            }
            _ => Element::apply(operator(op).ok_or_else(has_no_form)?, operands),
        })
    }
}

fn has_no_form() -> Failure {
    Failure::new("the model has a formula that SBML cannot hold")
}

/// The values and conditions of a chain of choices, in the order of MathML's `piecewise`.
fn pieces(mut choice: &Expr) -> Vec<&Expr> {
    let mut all = Vec::new();
    while let Expr::Apply(Op::If | Op::Piecewise, operands) = choice
        && let Some((otherwise, pairs)) = operands.split_last()
    {
        all.extend(pairs.chunks(2).flat_map(|pair| pair.iter().rev()));
        choice = otherwise;
    }
    all.extend(Some(choice).filter(|last| !matches!(last, Expr::Number(value) if value.is_nan())));
    all
}

/// An operator's name in MathML. Those that only emitters make have none.
fn operator(op: Op) -> Option<&'static str> {
    use Function::*;
    Some(match op {
        Op::Add => "plus",
        Op::Sub | Op::Neg => "minus",
        Op::Mul => "times",
        Op::Div => "divide",
        Op::Pow => "power",
        Op::Rem => "rem",
        Op::Min => "min",
        Op::Max => "max",
        Op::And => "and",
        Op::Or => "or",
        Op::Not => "not",
        Op::Eq => "eq",
        Op::Ne => "neq",
        Op::Lt => "lt",
        Op::Le => "leq",
        Op::Gt => "gt",
        Op::Ge => "geq",
        Op::If | Op::Piecewise => "piecewise",
        Op::Delay => "delay",
        Op::RateOf => "rateOf",
        Op::Call(function) => match function {
            Abs => "abs",
            Floor => "floor",
            Ceil => "ceiling",
            Trunc => "quotient",
            Sqrt => "root",
            Exp => "exp",
            Ln => "ln",
            Log10 => "log",
            Factorial => "factorial",
            Sin => "sin",
            Cos => "cos",
            Tan => "tan",
            Asin => "arcsin",
            Acos => "arccos",
            Atan => "arctan",
            Sinh => "sinh",
            Cosh => "cosh",
            Tanh => "tanh",
            Asinh => "arcsinh",
            Acosh => "arccosh",
            Atanh => "arctanh",
        },
        _ => return None,
    })
}
