//! One colour for one name, in every picture of an agent model: the names of variables' values, the types of agents
//! and their states, and the columns that count any of those.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{AgentModel, ValueNames};

pub type Colour = [u8; 3];
/// A colour for each name or column.
pub type Colours = BTreeMap<String, Colour>;

/// Okabe and Ito's colours, which the colour-blind can tell apart, with a darker yellow and three more.
pub const COLOURS: [Colour; 10] = [
    [0, 114, 178],
    [213, 94, 0],
    [0, 158, 115],
    [204, 121, 167],
    [230, 159, 0],
    [86, 180, 233],
    [120, 94, 190],
    [140, 86, 75],
    [150, 160, 40],
    [120, 120, 120],
];

/// The variables that are likeliest to tell agents apart, in that order.
pub const TELLING_VARIABLES: [&str; 7] = ["colour", "color", "type", "kind", "species", "state", "status"];

/// [`COLOURS`], and then paler and darker rounds of them.
pub fn colour(index: usize) -> Colour {
    /// For each round, the grey that is mixed in and its share in percent.
    const ROUNDS: [(u32, u32); 5] = [(0, 0), (255, 55), (0, 45), (255, 30), (0, 22)];
    let (grey, share) = ROUNDS[index / COLOURS.len() % ROUNDS.len()];
    COLOURS[index % COLOURS.len()].map(|part| ((u32::from(part) * (100 - share) + grey * share) / 100) as u8)
}

#[derive(Clone, Default)]
pub struct Legend {
    /// The variables that have names. The first is the one that pictures show by default.
    pub variables: Vec<ValueNames>,
    /// The distinct names of values, in the order of their colours.
    names: Vec<String>,
    types: Vec<String>,
    /// The selector of each list of agents, as in `cell@resting`.
    states: Vec<String>,
}

impl Legend {
    pub fn new(model: &AgentModel, mut variables: Vec<ValueNames>) -> Self {
        let rank = |own: &ValueNames| {
            TELLING_VARIABLES.iter().position(|word| own.variable.eq_ignore_ascii_case(word))
        };
        let first = (0..variables.len()).min_by_key(|&at| rank(&variables[at]).unwrap_or(usize::MAX));
        first.into_iter().for_each(|first| variables[..=first].rotate_right(1));
        let (mut names, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for (_, name) in variables.iter().flat_map(|own| &own.names) {
            names.extend(seen.insert(name.clone()).then(|| name.clone()));
        }
        let types = model.agents.iter().map(|agent| agent.name.clone()).collect();
        let states = model
            .agents
            .iter()
            .flat_map(|agent| agent.states.iter().map(|state| format!("{}@{state}", agent.name)));
        Self { variables, names, types, states: states.collect() }
    }

    /// The names of the variable that a selector such as `cell.type` stands for.
    pub fn names_of(&self, selector: &str) -> Option<&ValueNames> {
        self.variables.iter().find(|own| own.is_selected_by(selector))
    }

    pub fn colour_of_name(&self, name: &str) -> Colour {
        colour(self.names.iter().take_while(|own| *own != name).count())
    }

    pub fn colour_of_type(&self, agent: usize) -> Colour {
        colour(self.names.len() + agent)
    }

    /// Without named values, the states start from the first colour as the types do.
    pub fn colour_of_state(&self, list: usize) -> Colour {
        colour(list + if self.names.is_empty() { 0 } else { self.names.len() + self.types.len() })
    }

    /// The `index`-th of the colours that no name has.
    pub fn spare_colour(&self, index: usize) -> Colour {
        colour(self.names.len() + self.types.len() + self.coloured_states().len() + index)
    }

    /// The states that have colours of their own among the columns.
    fn coloured_states(&self) -> &[String] {
        if self.names.is_empty() || self.states.len() == self.types.len() { &[] } else { &self.states }
    }

    /// The colours of the table's columns, given the items of `select`. A column that shows no name gets a colour that no
    /// name has. There are none if the model has neither named values nor several types.
    pub fn colours_of_columns(&self, selected: &[String]) -> Colours {
        let (mut colours, mut spares) = (Colours::new(), 0..);
        for item in selected.iter().filter(|_| !self.names.is_empty() || self.types.len() > 1) {
            let definition = item.split_once('=').filter(|(label, _)| !label.contains('('));
            let (label, formula) = definition.map_or((&item[..], &item[..]), |(a, b)| (a.trim(), b.trim()));
            let place = |selectors: &[String]| selectors.iter().position(|own| own == formula);
            let own = place(&self.types).map(|agent| self.colour_of_type(agent));
            let own = own.or_else(|| place(self.coloured_states()).map(|list| self.colour_of_state(list)));
            let name = self.counted_name(formula).or_else(|| self.name_like(label));
            let own = own.or(name.map(|name| self.colour_of_name(name)));
            colours.insert(
                label.to_owned(),
                own.unwrap_or_else(|| self.spare_colour(spares.next().unwrap_or(0))),
            );
        }
        colours
    }

    /// The name whose agents a formula such as `count(cell.type == 2)` counts.
    fn counted_name(&self, formula: &str) -> Option<&str> {
        let (left, right) = formula.strip_prefix("count(")?.strip_suffix(')')?.split_once("==")?;
        let [left, right] = [left, right].map(|side| side.trim().trim_matches('"'));
        [(left, right), (right, left)].into_iter().find_map(|(selector, value)| {
            let own = self.names_of(selector)?;
            own.name_of(own.value_of(value).or(value.parse().ok())?)
        })
    }

    /// The one name that a column's label spells, but for capitals, a plural's `s`, and a prefix such as `STATE_` that all
    /// the names of its variable share.
    fn name_like(&self, label: &str) -> Option<&str> {
        let plain =
            |text: &str| String::from_iter(text.to_lowercase().chars().filter(|c| c.is_alphanumeric()));
        let label = plain(label);
        let spells =
            |name: &str| label.strip_prefix(&plain(name)).is_some_and(|end| end.is_empty() || end == "s");
        let mut matching = self.variables.iter().flat_map(|own| {
            let first = own.names.first().map_or("", |named| &named.1);
            let ends = first.rmatch_indices('_').map(|(at, _)| &first[..=at]);
            let shared =
                ends.into_iter().find(|prefix| own.names.iter().all(|named| named.1.starts_with(prefix)));
            let names = own.names.iter().map(|named| &named.1[..]);
            names.filter(move |name| {
                spells(name) || shared.is_some_and(|prefix| spells(&name[prefix.len()..]))
            })
        });
        matching.next().filter(|first| matching.all(|other| other == *first))
    }

    /// The keys that a job's summary gains if any variable has names.
    pub fn summary(&self, selected: &[String]) -> Value {
        if self.variables.is_empty() {
            return json!({});
        }
        let of_variable = |own: &ValueNames| {
            let names = own.names.iter().map(|(value, name)| (value.to_string(), json!(name)));
            (own.selector(), Value::Object(names.collect()))
        };
        let of_names = self.names.iter().enumerate().map(|(index, name)| (name.clone(), colour(index)));
        let as_text = |(name, [red, green, blue]): (String, Colour)| {
            (name, json!(format!("#{red:02x}{green:02x}{blue:02x}")))
        };
        json!({
            "value_names": Map::from_iter(self.variables.iter().map(of_variable)),
            "colours": Map::from_iter(of_names.chain(self.colours_of_columns(selected)).map(as_text)),
        })
    }
}

/// The colours that [`Legend::summary`] has given to the `result` of a summary.
pub fn colours_in(result: &Value) -> Colours {
    let mut colours = Colours::new();
    for (name, text) in result["colours"].as_object().into_iter().flatten() {
        let number = text.as_str().and_then(|text| u32::from_str_radix(text.strip_prefix('#')?, 16).ok());
        colours.extend(number.map(u32::to_be_bytes).map(|[_, colour @ ..]| (name.clone(), colour)));
    }
    colours
}
