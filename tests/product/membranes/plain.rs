//! A plain simulator of active membranes, which finds every configuration that one step can lead to.

use std::collections::{BTreeMap, BTreeSet};

/// Sorted, with an object for each copy.
pub type Objects = Vec<String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Membrane {
    pub label: String,
    /// "", "+" or "-".
    pub charge: String,
    pub objects: Objects,
    /// Sorted.
    pub inner: Vec<Membrane>,
}

/// A charge, and what is made.
pub type Outcome = (String, Objects);

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Evolve(Outcome),
    SendIn(Outcome),
    SendOut(Outcome),
    Dissolve(Objects),
    Divide([Outcome; 2]),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub label: String,
    pub charge: String,
    pub object: String,
    pub effect: Effect,
    /// Whether a membrane applies at most one such rule in a step. Any other rule applies to every copy.
    pub is_blocking: bool,
}

/// A membrane in a list of all, with the place of its parent.
struct Place<'a> {
    membrane: &'a Membrane,
    parent: usize,
    rules: Vec<&'a Rule>,
}

/// What the rules that are not blocking do in one membrane.
#[derive(Clone, Default)]
struct Evolved {
    inside: Objects,
    outside: Objects,
    /// The charges that they give it, other than its own.
    charges: BTreeSet<String>,
}

fn flatten<'a>(membrane: &'a Membrane, parent: usize, rules: &'a [Rule], places: &mut Vec<Place<'a>>) {
    let own = rules.iter().filter(|rule| (&rule.label, &rule.charge) == (&membrane.label, &membrane.charge));
    let place = places.len();
    places.push(Place { membrane, parent, rules: own.collect() });
    membrane.inner.iter().for_each(|inner| flatten(inner, place, rules, places));
}

/// Every way to take one of each list, or None if they are too many.
fn combinations<T: Clone>(lists: &[Vec<T>]) -> Option<Vec<Vec<T>>> {
    const MOST: f64 = 300.0;
    let extend = |ways: Vec<Vec<T>>, list: &Vec<T>| {
        ways.iter()
            .flat_map(|way| list.iter().map(|item| [&way[..], std::slice::from_ref(item)].concat()))
            .collect()
    };
    (lists.iter().map(|list| list.len() as f64).product::<f64>() <= MOST)
        .then(|| lists.iter().fold(vec![vec![]], extend))
}

/// The outermost membrane has no rules. One that has halted leads to itself. None if there are too many choices.
pub fn successors(root: &Membrane, rules: &[Rule]) -> Option<BTreeSet<Membrane>> {
    let mut places = Vec::new();
    flatten(root, 0, rules, &mut places);
    let source = |place: usize, rule: &Rule| match rule.effect {
        Effect::SendIn(_) => places[place].parent,
        _ => place,
    };
    let options = |place: usize| {
        let rules = places[place].rules.iter().filter(|rule| rule.is_blocking);
        let possible =
            rules.filter(|rule| places[source(place, rule)].membrane.objects.contains(&rule.object));
        possible.map(|&rule| Some(rule)).chain([None]).collect::<Vec<_>>()
    };
    let options: Vec<_> = (0..places.len()).map(options).collect();
    let mut found = BTreeSet::new();
    'picks: for picks in combinations(&options)? {
        let mut left: Vec<_> = places.iter().map(|place| place.membrane.objects.clone()).collect();
        for (place, rule) in picks.iter().enumerate().filter_map(|(place, rule)| Some((place, (*rule)?))) {
            let objects = &mut left[source(place, rule)];
            let Some(at) = objects.iter().position(|object| *object == rule.object) else { continue 'picks };
            objects.remove(at);
        }
        // Every copy that can evolve does, and no other may be left for a membrane that is free.
        let mut fates = Vec::new();
        for (place, objects) in left.iter().enumerate() {
            for object in objects {
                let own =
                    places[place].rules.iter().filter(|rule| rule.object == *object && !rule.is_blocking);
                let mut made: Vec<_> = own.map(|rule| (place, object, Some(&rule.effect))).collect();
                if made.is_empty() {
                    let wants = |free: usize| {
                        options[free]
                            .iter()
                            .flatten()
                            .any(|rule| rule.object == *object && source(free, rule) == place)
                    };
                    if (0..places.len()).any(|free| picks[free].is_none() && wants(free)) {
                        continue 'picks;
                    }
                    made.push((place, object, None));
                }
                fates.push(made);
            }
        }
        for fate in combinations(&fates)? {
            let mut evolved = vec![Evolved::default(); places.len()];
            for (place, object, effect) in fate {
                let Evolved { inside, outside, charges } = &mut evolved[place];
                let before = &places[place].membrane.charge;
                let (objects, charge, made) = match effect {
                    None => (inside, before, std::slice::from_ref(object)),
                    Some(Effect::Evolve((charge, made))) => (inside, charge, &made[..]),
                    Some(Effect::SendOut((charge, made))) => (outside, charge, &made[..]),
                    Some(other) => panic!("{other:?} must be blocking"),
                };
                objects.extend_from_slice(made);
                charges.extend((charge != before).then(|| charge.clone()));
            }
            // A membrane takes any one of the new charges.
            let charges = evolved.iter().zip(&places).map(|(own, place)| match own.charges.len() {
                0 => vec![&place.membrane.charge],
                _ => own.charges.iter().collect(),
            });
            for charges in combinations(&charges.collect::<Vec<_>>())? {
                found.extend(rebuild(0, &places, &picks, (&evolved, &charges)).inner);
            }
        }
    }
    Some(found)
}

/// What a membrane leaves in its parent. `charges` are those of the membranes that pick no blocking rule.
fn rebuild(
    place: usize,
    places: &[Place],
    picks: &[Option<&Rule>],
    (evolved, charges): (&[Evolved], &[&String]),
) -> Membrane {
    let before = places[place].membrane;
    let (mut objects, mut inner) = (evolved[place].inside.clone(), Vec::new());
    for child in (place + 1..places.len()).filter(|&child| places[child].parent == place) {
        let left = rebuild(child, places, picks, (evolved, charges));
        objects.extend(left.objects);
        inner.extend(left.inner);
    }
    let with = |charge: &String, more: &[String]| {
        let (label, objects) = (before.label.clone(), [&objects[..], more].concat());
        Membrane { label, charge: charge.clone(), objects, inner: inner.clone() }.sorted()
    };
    let (objects, inner) = match picks[place].map(|rule| &rule.effect) {
        None => (vec![], vec![with(charges[place], &[])]),
        Some(Effect::Evolve((charge, made)) | Effect::SendIn((charge, made))) => {
            (vec![], vec![with(charge, made)])
        }
        Some(Effect::SendOut((charge, made))) => (made.clone(), vec![with(charge, &[])]),
        Some(Effect::Dissolve(made)) => ([&objects[..], made].concat(), inner.clone()),
        Some(Effect::Divide(daughters)) => {
            (vec![], daughters.iter().map(|(charge, made)| with(charge, made)).collect())
        }
    };
    Membrane { objects: [&objects[..], &evolved[place].outside].concat(), inner, ..Membrane::default() }
}

impl Membrane {
    pub fn sorted(mut self) -> Self {
        self.objects.sort();
        self.inner.sort();
        self
    }

    /// Adds its copies by label and object, and those of the membranes inside.
    pub fn count(&self, totals: &mut BTreeMap<(String, String), u64>) {
        self.objects
            .iter()
            .for_each(|object| *totals.entry((self.label.clone(), object.clone())).or_default() += 1);
        self.inner.iter().for_each(|inner| inner.count(totals));
    }
}
