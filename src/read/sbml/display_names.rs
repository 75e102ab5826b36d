//! The names in words that a model gives beside its ids.

use std::collections::HashMap;

use super::comp::Composition;
use super::items;
use crate::diagnostic::{Result, Source};
use crate::read::xml::{self, Document, Node};

/// Each name that differs from its id, by the name that the network gives to the value: `S`, `R.k` or `sub__x`.
pub fn display_names(source: &Source, documents: &[Document]) -> Result<HashMap<String, String>> {
    let mut names = HashMap::new();
    let mut note = |prefix: &str, node: Node| {
        let (id, name) = (xml::attribute(node, "id"), xml::attribute(node, "name"));
        let named = id.zip(name).filter(|(id, name)| id.0 != name.0 && !name.0.is_empty());
        names.extend(named.map(|(id, name)| (format!("{prefix}{}", id.0), name.0.to_owned())));
    };
    // Submodels come first, so that the main model keeps a name that both would have.
    for instance in Composition::of(source, documents)?.instances.iter().rev() {
        let (model, prefix) = (instance.definition.model, &instance.prefix);
        for list in ["listOfCompartments", "listOfSpecies", "listOfParameters", "listOfReactions"] {
            items(model, list).for_each(|node| note(prefix, node));
        }
        for reaction in items(model, "listOfReactions") {
            let Some((id, law)) = xml::attribute(reaction, "id").zip(xml::child(reaction, "kineticLaw"))
            else {
                continue;
            };
            let locals = items(law, "listOfParameters").chain(items(law, "listOfLocalParameters"));
            locals.for_each(|node| note(&format!("{prefix}{}.", id.0), node));
        }
    }
    Ok(names)
}
