//! Gives each agent the value that its colour shows: a variable's number, or a category such as a name or a state.

use crate::model::agents::legend::{Colour, Legend};
use crate::model::agents::{Agent, AgentModel, Row, Scalar, find_part};
use crate::report::figure::RAMP;

/// What may stand in the place of a variable. No variable's name starts with `-`.
pub const BY_TYPE: &str = "-type";
pub const BY_STATE: &str = "-state";
/// The colour of agents that lack the variable, or whose value has no place in the key.
pub const MISSING: Colour = [178, 178, 178];
/// The colour scale of a grid that lies under other agents. It is nearly grey, which leaves the hues to those agents.
const GROUND: [Colour; 6] =
    [[104, 98, 88], [134, 128, 118], [164, 158, 148], [194, 188, 178], [222, 218, 210], [250, 248, 242]];
/// If a variable has named values, its unnamed values from 0 up to this number get colours of their own too.
const LAST_UNNAMED_VALUE: i128 = 15;
/// Unnamed values take the spare colours from this index on, because the table's columns take the first spare colours.
const FIRST_UNNAMED_COLOUR: usize = 2;

/// The type and the offset of a number in an agent's row.
#[derive(Clone, Copy)]
pub struct Place(Scalar, usize);

impl Place {
    /// The number called `name`, which may start with the agent's type as in `cell.age`.
    pub fn of(agent: &Agent, name: &str) -> Option<Self> {
        let unqualified = || name.strip_prefix(&agent.name)?.strip_prefix('.');
        let (number, part) =
            find_part(&agent.variables, name).or_else(|| find_part(&agent.variables, unqualified()?))?;
        let scalar = agent.variables[number].kind.scalar;
        Some(Self(scalar, Row::of(&agent.variables).offsets[number] + part * scalar.bytes()))
    }

    pub fn read(self, row: &[u8]) -> f32 {
        self.0.get(&row[self.1..]).real() as f32
    }
}

/// Where the values of one list of agents come from.
enum Source {
    Fixed(f32),
    Number(Place),
    /// Each value with its category, and the category of all others.
    Named(Place, Vec<(i128, usize)>, usize),
}

pub struct Shading {
    /// The variable, [`BY_TYPE`] or [`BY_STATE`].
    pub name: String,
    /// If there are any, an agent's value is an index into them.
    pub categories: Vec<(String, Colour)>,
    /// Whether whole numbers may have a colour each, if they are few.
    pub is_whole: bool,
    pub ramp: [Colour; 6],
    sources: Vec<Source>,
}

impl Shading {
    /// `covers` says which agent types are coloured this way. A grid is `is_ground` if it lies under other agents.
    pub fn new(
        model: &AgentModel,
        legend: &Legend,
        name: &str,
        covers: &dyn Fn(&Agent) -> bool,
        is_ground: bool,
    ) -> Self {
        let place = |agent: &Agent| Place::of(agent, name).filter(|_| covers(agent));
        let names = |agent: &Agent| {
            let names = legend.names_of(name).or_else(|| legend.names_of(&format!("{}.{name}", agent.name)));
            names.filter(|_| place(agent).is_some())
        };
        let has_names = model.agents.iter().any(|agent| names(agent).is_some());
        let mut shading = Self {
            name: name.to_owned(),
            categories: Vec::new(),
            is_whole: !is_ground && model.agents.iter().filter_map(place).all(|place| !place.0.is_real()),
            ramp: if is_ground { GROUND } else { RAMP },
            sources: Vec::new(),
        };
        for (_, label) in model.agents.iter().filter_map(names).flat_map(|own| &own.names) {
            shading.category(label, legend.colour_of_name(label));
        }
        for (number, list) in model.lists().enumerate() {
            let agent = &model.agents[list.agent];
            let source = match place(agent) {
                _ if name == BY_STATE => {
                    let label = format!("{}: {}", agent.name, agent.states[list.state]);
                    Source::Fixed(shading.category(&label, legend.colour_of_state(number)) as f32)
                }
                Some(place) if !has_names => Source::Number(place),
                Some(place) if !place.0.is_real() => {
                    let named = names(agent).map_or(&[][..], |own| &own.names);
                    let mut known = Vec::new();
                    for (value, label) in named {
                        known.push((*value, shading.category(label, MISSING)));
                    }
                    let unnamed =
                        (0..=LAST_UNNAMED_VALUE).filter(|&value| named.iter().all(|own| own.0 != value));
                    for (index, value) in unnamed.enumerate() {
                        let colour = legend.spare_colour(FIRST_UNNAMED_COLOUR + index);
                        known.push((value, shading.category(&value.to_string(), colour)));
                    }
                    Source::Named(place, known, shading.category("other values", MISSING))
                }
                _ if has_names || name == BY_TYPE => {
                    Source::Fixed(shading.category(&agent.name, legend.colour_of_type(list.agent)) as f32)
                }
                _ => Source::Fixed(f32::NAN),
            };
            shading.sources.push(source);
        }
        shading
    }

    /// The index of the category `label`, which is added with `colour` if it is new.
    fn category(&mut self, label: &str, colour: Colour) -> usize {
        self.categories.iter().position(|known| known.0 == label).unwrap_or_else(|| {
            self.categories.push((label.to_owned(), colour));
            self.categories.len() - 1
        })
    }

    /// The heading of the key. Types and states need none.
    pub fn label(&self) -> &str {
        if self.name.starts_with('-') { "" } else { &self.name }
    }

    /// The value of an agent of the list number `list`. It is NaN if the agent has none.
    pub fn value(&self, list: usize, row: &[u8]) -> f32 {
        match &self.sources[list] {
            Source::Fixed(value) => *value,
            Source::Number(place) => place.read(row),
            Source::Named(Place(scalar, offset), known, other) => {
                let value = scalar.get(&row[*offset..]).whole();
                known.iter().find(|known| known.0 == value).map_or(*other, |known| known.1) as f32
            }
        }
    }
}
