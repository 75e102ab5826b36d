//! Finds how many molecules each of the model's units of substance is, and how many seconds its unit of time.

use std::collections::HashMap;

use super::comp::{Composition, Definition, ElementRef};
use super::xml::Node;
use super::{items, xml};
use crate::model::reactions::AVOGADRO;

/// The older value that SBML fixes for its `avogadro` symbol and unit.
pub const SBML_AVOGADRO: f64 = 6.022_141_79e23;

pub struct Units<'a> {
    /// Molecules in each defined unit, or None if the unit does not count things.
    defined: HashMap<&'a str, Option<f64>>,
    substance: Option<&'a str>,
    extent: Option<&'a str>,
}

impl<'a> Units<'a> {
    pub fn read(composition: &Composition<'a>, instance: usize) -> Self {
        let Definition { model, level, .. } = *composition.instances[instance].definition;
        let mut defined = HashMap::new();
        let mut substance = text(model, "substanceUnits");
        let mut extent = text(model, "extentUnits");
        if level < 3 {
            defined.insert("substance", Some(AVOGADRO));
            (substance, extent) = (Some("substance"), Some("substance"));
        }
        for definition in items(model, "listOfUnitDefinitions") {
            let id = text(definition, "id").or(text(definition, "name")).unwrap_or_default();
            defined.insert(
                id,
                molecules_in(
                    composition.node(composition.final_replacement(ElementRef::of(instance, definition))),
                ),
            );
        }
        Self { defined, substance, extent }
    }

    pub fn molecules_per_extent(&self) -> Option<f64> {
        self.molecules(self.extent?)
    }

    pub fn molecules_per_amount(&self, species: Node) -> Option<f64> {
        self.molecules(text(species, "substanceUnits").or(text(species, "units")).or(self.substance)?)
    }

    fn molecules(&self, unit: &str) -> Option<f64> {
        self.defined.get(unit).copied().unwrap_or_else(|| base(unit))
    }
}

/// None unless the model itself declares its unit of time. Before Level 3 the default is the second, but many models that
/// leave it so count in minutes or hours.
pub fn seconds_per_time(model: Node, level: u32) -> Option<f64> {
    let name = if level < 3 { "time" } else { text(model, "timeUnits")? };
    let is_named = |definition: &Node| text(*definition, "id").or(text(*definition, "name")) == Some(name);
    let Some(definition) = items(model, "listOfUnitDefinitions").find(is_named) else {
        return (name == "second").then_some(1.0);
    };
    let [unit] = Vec::from_iter(items(definition, "listOfUnits"))[..] else { return None };
    let number = |name, default| text(unit, name).map_or(Some(default), |t| t.parse().ok());
    let seconds = number("multiplier", 1.0)? * libm::pow(10.0, number("scale", 0.0)?);
    (text(unit, "kind")? == "second"
        && number("exponent", 1.0)? == 1.0
        && seconds.is_normal()
        && seconds > 0.0)
        .then_some(seconds)
}

fn text<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    xml::attribute(node, name).map(|found| found.0)
}

fn base(kind: &str) -> Option<f64> {
    match kind {
        "mole" => Some(AVOGADRO),
        "avogadro" => Some(SBML_AVOGADRO),
        "item" => Some(1.0),
        _ => None,
    }
}

fn molecules_in(definition: Node) -> Option<f64> {
    let mut molecules = 1.0;
    let mut counts_things = false;
    for unit in items(definition, "listOfUnits") {
        let number = |name, default| text(unit, name).map_or(Some(default), |t| t.parse().ok());
        let kind = text(unit, "kind")?;
        let size = if kind == "dimensionless" { 1.0 } else { base(kind)? };
        counts_things |= kind != "dimensionless";
        let scaled = number("multiplier", 1.0)? * libm::pow(10.0, number("scale", 0.0)?) * size;
        molecules *= libm::pow(scaled, number("exponent", 1.0)?);
    }
    counts_things.then_some(molecules)
}
