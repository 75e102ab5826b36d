//! Renders a P system as rule tables for the method `stepwise`.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::kinds::{Kind, Kinds};
use super::tables::{NONE, Tables, flag_names};
use crate::diagnostic::{Result, Source};
use crate::emit::names::comment;
use crate::emit::program::Options;
use crate::model::charge::Charge;
use crate::model::membranes::{Action, System};
use crate::model::protocol::Change;

/// Tables with more rows than this are not compiled, but stored as files.
const MAX_COMPILED_ROWS: usize = 500;
pub const TABLE_FILES: [&str; 5] = [
    "tables/kinds.bin",
    "tables/kind_rules.bin",
    "tables/rules.bin",
    "tables/products.bin",
    "tables/labels.bin",
];

/// What the host must know of a system. Kinds and rules are numbered as in the tables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    pub objects: Vec<String>,
    /// The environment, and then the labels.
    pub regions: Vec<String>,
    pub kinds: Vec<Kind>,
    pub rules: Vec<String>,
    /// The environment, and then the initial membranes.
    pub sites: Vec<Site>,
    /// The number of distinct objects that send-in rules consume.
    pub offered: usize,
    pub divides: bool,
    /// Whether a membrane may divide while it holds others. Only then has the program the kernels for that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub divides_nested: bool,
    /// Whether no step has a nondeterministic choice. A program folder does not store this.
    #[serde(skip)]
    pub is_deterministic: bool,
}

/// The environment or an initial membrane. At run time it also stands for the membrane's descendants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Site {
    pub parent: u32,
    pub region: u32,
    pub charge: u32,
    /// The initial multiset, as kinds with their multiplicities.
    pub contents: Vec<(u32, u64)>,
}

impl Outline {
    /// The label and the object of a kind.
    pub fn names(&self, kind: usize) -> (&str, &str) {
        let (region, object) = self.kinds[kind];
        (&self.regions[region as usize], &self.objects[object as usize])
    }

    /// Whether all indexes are in range, as they are unless `program.json` was edited.
    pub fn is_sound(&self) -> bool {
        let is_kind =
            |kind: &Kind| (kind.0 as usize) < self.regions.len() && (kind.1 as usize) < self.objects.len();
        self.kinds.split_first().is_some_and(|kinds| kinds.1.iter().all(is_kind))
            && self.are_sound(&self.sites)
    }

    /// Whether `sites`, from which a run starts, are consistent with this outline.
    pub fn are_sound(&self, sites: &[Site]) -> bool {
        let is_site = |(site, place): (&Site, u32)| {
            let is_held = |&(kind, copies): &(u32, u64)| {
                kind > 0
                    && copies > 0
                    && self.kinds.get(kind as usize).is_some_and(|kind| kind.0 == site.region)
            };
            site.parent < place.max(1)
                && (site.region == 0) == (place == 0)
                && (site.region as usize) < self.regions.len()
                && site.charge < 3
                && site.contents.iter().all(is_held)
        };
        sites.len() > 1 && sites.iter().zip(0..).all(is_site)
    }
}

#[derive(Serialize)]
struct View {
    file: String,
    random: u8,
    tile: u32,
    why: &'static str,
    send_ins: bool,
    dissolution: bool,
    division: bool,
    nested_division: bool,
    side_effects: bool,
    rows: Option<Rows>,
}

#[derive(Serialize)]
struct Rows {
    kinds: Vec<String>,
    kind_rules: Vec<String>,
    rules: Vec<String>,
    products: Vec<String>,
    labels: Vec<String>,
}

/// Returns the outline and the text of `model.cu`. The tables of a large system are added to `data`.
pub fn source(
    system: &System,
    source: &Source,
    options: &Options,
    data: &mut BTreeMap<String, Vec<u8>>,
) -> Result<(Outline, String)> {
    let kinds = Kinds::of(system, named_by_changes(system, &options.at))?;
    let tables = Tables::of(system, &kinds);
    let outline = outline(system, &kinds, &tables);
    let sizes = [tables.rules.len(), tables.kinds.len(), tables.labels.len(), tables.products.len() / 4];
    let is_compiled = !options.is_one_of_many && sizes.iter().all(|&rows| rows <= MAX_COMPILED_ROWS);
    if !is_compiled {
        data.extend(TABLE_FILES.map(str::to_owned).into_iter().zip(tables.bytes().map(<[u8]>::to_vec)));
    }
    let shares_tiles = (tables.sources.iter())
        .any(|rule| rule.action == Action::Divide && kinds.may_be_elementary[rule.label as usize + 1]);
    let (tile, why) = match (outline.divides, tables.is_random) {
        (_, true) => (64, "objects evolve at random and leave them little in common"),
        (true, false) if !shares_tiles => (64, "all that divide hold others, and have a tile each"),
        (true, false) => (512, "daughters keep much in common"),
        (false, false) => (64, "nothing divides"),
    };
    let view = View {
        file: comment(&source.path),
        random: tables.is_random.into(),
        tile,
        why,
        send_ins: tables.has(Action::SendIn),
        dissolution: tables.has(Action::Dissolve),
        division: outline.divides,
        nested_division: outline.divides_nested,
        side_effects: tables.sources.iter().any(|rule| rule.has_side_effects()),
        rows: is_compiled.then(|| {
            let spans: HashMap<_, _> = system.rules.iter().zip(&system.rule_spans).collect();
            let places: Vec<_> = tables.sources.iter().map(|rule| source.place(*spans[rule])).collect();
            rows(&tables, &outline, &places)
        }),
    };
    Ok((outline, options.templates.text_of("membranes", "stepwise.cu.tera", &view)?))
}

/// The environment, and then the labels.
fn regions(system: &System) -> Vec<String> {
    let mut environment = "environment".to_owned();
    while system.labels.contains(&environment) {
        environment.push('_');
    }
    std::iter::once(environment).chain(system.labels.iter().cloned()).collect()
}

/// The kinds that changes name as `object@label`, and so may bring in although no rule does.
fn named_by_changes(system: &System, changes: &[Change]) -> Vec<Kind> {
    let place = |names: &[String], name: &str| Some(names.iter().position(|own| own == name)? as u32);
    let kind = |target: String| {
        let (object, label) = target.split_once('@')?;
        place(&regions(system), label).zip(place(&system.objects, object))
    };
    changes.iter().map(Change::target).filter_map(kind).collect()
}

fn outline(system: &System, kinds: &Kinds, tables: &Tables) -> Outline {
    let sites = system.membranes.iter().map(|membrane| {
        let region = membrane.label + 1;
        Site {
            parent: membrane.parent.map_or(0, |parent| parent + 1),
            region,
            charge: membrane.charge as u32,
            contents: membrane.contents.iter().map(|held| (kinds.number((region, held.0)), held.1)).collect(),
        }
    });
    Outline {
        objects: system.objects.clone(),
        regions: regions(system),
        kinds: kinds.all.clone(),
        rules: tables.sources.iter().map(|rule| system.spell(rule)).collect(),
        sites: std::iter::once(Site::default()).chain(sites).collect(),
        offered: tables.offers.len(),
        divides: tables.has(Action::Divide),
        divides_nested: (tables.sources.iter())
            .any(|rule| rule.action == Action::Divide && kinds.is_outer[rule.label as usize + 1]),
        is_deterministic: !system.may_offer_choice(),
    }
}

/// `places` says where each rule is written.
fn rows(tables: &Tables, outline: &Outline, places: &[String]) -> Rows {
    const ACTIONS: [&str; 5] = ["EVOLVE", "SEND_IN", "SEND_OUT", "DISSOLVE", "DIVIDE"];
    let number = |value: u32, none: &str| if value == NONE { none.to_owned() } else { value.to_string() };
    let list =
        |values: &[u32]| values.iter().map(|&value| number(value, "SEVERAL")).collect::<Vec<_>>().join(", ");
    let line = |place: usize, code: String, about: &str| {
        format!("{:44} // {place}: {}", format!("{{{code}}},"), comment(about))
    };
    let kind = |kind: usize| match kind {
        0 => "nothing".to_owned(),
        _ => format!("{1} in {0}", outline.names(kind).0, outline.names(kind).1),
    };
    let made = tables.rules.iter().zip(&tables.sources).flat_map(|(row, rule)| {
        let leaves = matches!(rule.action, Action::SendOut | Action::Dissolve);
        (row.products[0] as usize..row.products[2] as usize).map(move |place| (place, leaves))
    });
    let product = |(place, leaves): (usize, bool)| {
        let [copies, what] = tables.products[place];
        let about =
            if leaves { format!("{} outside", outline.objects[what as usize]) } else { kind(what as usize) };
        line(place, format!("{copies}u, {what}"), &about)
    };
    Rows {
        kinds: (tables.kinds.iter().enumerate())
            .map(|(i, row)| {
                line(i, format!("{{{}}}, {}", list(&row.becomes), flag_names(row.flags)), &kind(i))
            })
            .collect(),
        kind_rules: (tables.kind_rules.iter().enumerate())
            .map(|(i, row)| {
                line(
                    i,
                    format!("{}, {}, {{{}}}", row.object, number(row.offer, "NONE"), list(&row.first)),
                    &kind(i),
                )
            })
            .collect(),
        rules: (tables.rules.iter().enumerate())
            .map(|(i, row)| {
                let (action, offer) = (ACTIONS[row.action as usize], number(row.offer, "NONE"));
                let charges = row.charges.iter().take(tables.sources[i].outcomes.len());
                let charges: Vec<_> =
                    charges.map(|&charge| Charge::ALL[charge as usize].cpp_name()).collect();
                let (charges, products) = (charges.join(", "), list(&row.products));
                line(
                    i,
                    format!("{action}, {}, {offer}, {{{charges}}}, {{{products}}}", row.kind),
                    &format!("{}, {}", outline.rules[i], places[i]),
                )
            })
            .collect(),
        products: made.map(product).collect(),
        labels: (tables.labels.iter().enumerate())
            .map(|(i, row)| {
                line(i, format!("{{{}}}, {{{}}}", list(&row.kinds), list(&row.send_ins)), &outline.regions[i])
            })
            .collect(),
    }
}
