//! Hierarchical models: which submodels there are, and which of their elements give way to others.
//!
//! Nothing is copied or rewritten. The reader visits each [`Instance`] in turn, leaves out the
//! elements that have a [`Fate`], and follows replaced ids to the elements that survive. A model
//! without the package is a composition of one instance.

mod files;
mod library;
mod replace;

use std::collections::HashMap;
use std::rc::Rc;

use roxmltree::NodeId;

use crate::diagnostic::{Diagnostic, Result, Source, Span};
use crate::read::xml::{self, Document, Node};
pub use files::{import, import_with};
use library::Library;
pub use library::{Definition, id_of, is_local};

const MAX_NESTING: usize = 100;
const MAX_SUBMODELS: usize = 100_000;
/// How much text the submodels may come to, were each written out in full.
const MAX_EXPANDED_BYTES: usize = 256 << 20;

/// One use of a model. The first is the main model, and each comes before its submodels.
pub struct Instance<'a> {
    pub definition: Rc<Definition<'a>>,
    /// Goes before its ids, as in `cell__nucleus__`.
    pub prefix: String,
    /// Its `<submodel>`.
    pub origin: Option<Place>,
}

/// An element in one instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub instance: usize,
    node: NodeId,
}

impl Place {
    pub fn of(instance: usize, node: Node) -> Self {
        Self { instance, node: node.id() }
    }
}

/// Why an element is no part of the whole.
#[derive(Clone, Copy)]
pub struct Fate {
    /// The `<deletion>`, `<replacedElement>` or `<replacedBy>`.
    pub cause: Place,
    pub successor: Option<Place>,
}

pub struct Composition<'a> {
    pub instances: Vec<Instance<'a>>,
    /// The instance that each `<submodel>` makes.
    submodels: HashMap<Place, usize>,
    fates: HashMap<Place, Fate>,
    /// For an element that a `<replacedBy>` points at, the element whose name it takes.
    namesakes: HashMap<Place, Place>,
}

impl<'a> Composition<'a> {
    /// `documents` are the parsed files of `source`.
    pub fn of(source: &'a Source, documents: &'a [Document<'a>]) -> Result<Self> {
        let mut library = Library::new(source, documents)?;
        let main = Instance { definition: library.main()?, prefix: String::new(), origin: None };
        let mut whole = Self {
            instances: vec![main],
            submodels: HashMap::new(),
            fates: HashMap::new(),
            namesakes: HashMap::new(),
        };
        whole.instantiate(0, &mut library, &mut 0)?;
        whole.settle_fates()?;
        Ok(whole)
    }

    fn instantiate(&mut self, parent: usize, library: &mut Library<'a>, bytes: &mut usize) -> Result<()> {
        let outer = self.instances[parent].definition.clone();
        for submodel in items(outer.model, "listOfSubmodels") {
            let (id, span) = required(submodel, "id")?;
            let definition = library.model_of(submodel, outer.file)?;
            let prefix = format!("{}{id}__", self.instances[parent].prefix);
            *bytes += definition.model.range().len() + prefix.len() * (definition.targets.len() + 1);
            let past = |limit: String| Diagnostic::error(format!("submodel `{id}` {limit}")).at(span).into();
            if self.lineage(parent).any(|index| Rc::ptr_eq(&self.instances[index].definition, &definition)) {
                return Err(past("makes a model contain itself".to_owned()));
            } else if self.lineage(parent).count() > MAX_NESTING {
                return Err(past(format!("nests deeper than the limit of {MAX_NESTING}")));
            } else if self.instances.len() > MAX_SUBMODELS {
                return Err(past(format!("expands the model past the limit of {MAX_SUBMODELS} submodels")));
            } else if *bytes > MAX_EXPANDED_BYTES {
                let limit = MAX_EXPANDED_BYTES >> 20;
                return Err(past(format!("expands the model past the limit of {limit} MiB")));
            }
            let (origin, index) = (Place::of(parent, submodel), self.instances.len());
            self.submodels.insert(origin, index);
            self.instances.push(Instance { definition, prefix, origin: Some(origin) });
            self.instantiate(index, library, bytes)?;
        }
        Ok(())
    }

    /// An instance, the one that holds it, and so on to the main model.
    pub fn lineage(&self, instance: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(instance), |&inner| Some(self.instances[inner].origin?.instance))
    }

    pub fn node(&self, place: Place) -> Node<'a, 'a> {
        self.instances[place.instance].definition.model.in_same_file(place.node)
    }

    pub fn fate(&self, place: Place) -> Option<Fate> {
        self.fates.get(&place).copied()
    }

    /// Every element that is deleted or replaced, in no order.
    pub fn fates(&self) -> impl Iterator<Item = (Place, Fate)> {
        self.fates.iter().map(|(&place, &fate)| (place, fate))
    }

    /// The links from an element to the one that stands for it in the end.
    pub fn succession(&self, place: Place) -> impl Iterator<Item = Fate> {
        std::iter::successors(self.fate(place), |fate| self.fate(fate.successor?))
    }

    /// The last of the elements that replace one another, starting from `place`. It may be deleted.
    pub fn heir(&self, place: Place) -> Place {
        self.succession(place).filter_map(|fate| fate.successor).last().unwrap_or(place)
    }

    /// The element whose id names `place` in results.
    pub fn namesake(&self, place: Place) -> Place {
        self.namesakes.get(&place).copied().unwrap_or(place)
    }

    /// The fate of the submodel that an instance lies in, if it has one.
    pub fn removal(&self, instance: usize) -> Option<Fate> {
        self.lineage(instance).find_map(|index| self.fate(self.instances[index].origin?))
    }

    /// Whether neither the element nor any around it in its model is deleted or replaced.
    pub fn keeps(&self, instance: usize, node: Node) -> bool {
        self.fates.is_empty()
            || node.ancestors().all(|outer| !self.fates.contains_key(&Place { instance, node: outer.id() }))
    }
}

fn in_package(node: Node) -> bool {
    let namespace = node.tag_name().namespace().unwrap_or_default();
    namespace.starts_with("http://www.sbml.org/sbml/level3/") && namespace.ends_with("/comp/version1")
}

fn is_comp(node: Node, name: &str) -> bool {
    xml::name(node) == name && in_package(node)
}

/// The package's elements in its list called `list`.
fn items<'a, 'i>(parent: Node<'a, 'i>, list: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    let lists = xml::elements(parent).filter(move |&node| is_comp(node, list));
    lists.flat_map(xml::elements).filter(|&node| in_package(node))
}

fn required<'a>(node: Node<'a, '_>, name: &str) -> Result<(&'a str, Span), Diagnostic> {
    xml::attribute(node, name).filter(|found| !found.0.is_empty()).ok_or_else(|| {
        Diagnostic::error(format!("<{}> lacks its `{name}` attribute", xml::name(node))).at(xml::tag(node))
    })
}
