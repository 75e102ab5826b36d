//! Chooses the variables that place and colour agents, and reads those from the agents' rows.

use super::shading::{BY_STATE, BY_TYPE, Place, Shading};
use super::style::{Extent, Limited, Style};
use crate::diagnostic::{Diagnostic, Failure, Result, list_names};
use crate::model::agents::legend::{Legend, TELLING_VARIABLES};
use crate::model::agents::{Agent, AgentModel, Partition, Row, Variable};

/// Stands for an axis that no variable gives.
const NOTHING: &str = "-none";
/// The most elements of an array variable that are offered.
const MAX_ARRAY_ELEMENTS: usize = 256;
/// How positions are spelt, with `#` for the axis.
const POSITIONS: [&str; 12] = [
    "#",
    "position.#",
    "pos.#",
    "location.#",
    "position_#",
    "pos_#",
    "pos#",
    "position#",
    "location_#",
    "loc_#",
    "#_pos",
    "#pos",
];

/// An agent's x, y and z, or its column and row in a grid, and then the value that colours it.
pub type Point = [f32; 4];
/// The least and the greatest value along each axis.
pub type Bounds = [[f64; 2]; 3];

pub struct Scene {
    pub model: AgentModel,
    pub legend: Legend,
    pub style: Style,
    pub axes: [String; 3],
    /// Whether the axes are lengths, and so share one scale.
    pub is_space: bool,
    /// Colours the continuous agents, or the grids if no continuous agent is drawn.
    pub colour: Shading,
    /// Colours the grids if they lie under continuous agents.
    pub ground: Option<Shading>,
}

/// The distinct variables of some agent types, part by part.
pub fn variable_names<'a>(agents: impl Iterator<Item = &'a Agent>) -> Vec<String> {
    let parts = agents
        .flat_map(|agent| &agent.variables)
        .flat_map(|own| Variable::parts(own).take(MAX_ARRAY_ELEMENTS));
    let mut seen = std::collections::HashSet::new();
    parts.filter(|name| seen.insert(name.clone())).collect()
}

fn is_grid(agent: &Agent) -> bool {
    agent.width.is_some()
}

/// The variables among `known` that look like a position.
fn position(known: &[String]) -> Option<[Option<&String>; 3]> {
    let spelt = |spelling: &str| {
        ["x", "y", "z"]
            .map(|axis| known.iter().find(|name| name.eq_ignore_ascii_case(&spelling.replace('#', axis))))
    };
    POSITIONS.into_iter().map(spelt).find(|axes| axes[0].is_some())
}

/// Whether an agent type is continuous, and has a variable for the first or the second of `axes`.
fn is_placed(agent: &Agent, axes: &[String; 3]) -> bool {
    !is_grid(agent) && axes[..2].iter().any(|name| Place::of(agent, name).is_some())
}

/// What colours the agent types that `covers` takes, unless the user chooses.
fn default_colour(
    model: &AgentModel,
    legend: &Legend,
    axes: &[String; 3],
    covers: &dyn Fn(&Agent) -> bool,
) -> String {
    let mut agents = Vec::from_iter(model.agents.iter().filter(|agent| covers(agent)));
    if let Some(named) =
        legend.variables.iter().find(|own| agents.iter().any(|agent| agent.name == own.agent))
    {
        return named.variable.clone();
    }
    // Grids would hide each other, so the first is shown.
    agents.truncate(if agents.iter().all(|agent| is_grid(agent)) { 1 } else { usize::MAX });
    let known = variable_names(agents.iter().copied());
    let telling =
        TELLING_VARIABLES.iter().find_map(|word| known.iter().find(|name| name.eq_ignore_ascii_case(word)));
    let position = position(&known).unwrap_or_default();
    let first =
        known.iter().find(|&name| name != "id" && !axes.contains(name) && !position.contains(&Some(name)));
    match (&agents[..], telling) {
        ([_], Some(name)) => name,
        ([only], None) if only.states.len() > 1 => BY_STATE,
        ([_], None) => first.map_or(BY_TYPE, String::as_str),
        _ => BY_TYPE,
    }
    .to_owned()
}

impl Scene {
    /// `asked` gives the name for `x`, `y`, `z`, `colour` or `ground`. One that does not suit gives way to the default.
    pub fn new(
        model: &AgentModel,
        legend: &Legend,
        style: &Style,
        asked: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let known = variable_names(model.agents.iter().filter(|agent| !is_grid(agent)));
        let (position, has_grid) = (position(&known), model.agents.iter().any(is_grid));
        let mut others = known.iter().filter(|&name| name != "id" && !has_grid);
        let usual = position.unwrap_or([others.next(), others.next(), None]);
        let choose = |role: &str, specials: &[&str], covers: &dyn Fn(&Agent) -> bool| {
            let is_known =
                |name: &str| model.agents.iter().any(|own| covers(own) && Place::of(own, name).is_some());
            asked(role).filter(|name| specials.contains(&&name[..]) || is_known(name))
        };
        let axes = [0, 1, 2].map(|axis| {
            let chosen = choose(["x", "y", "z"][axis], &[NOTHING], &|agent| !is_grid(agent));
            chosen.unwrap_or(usual[axis].map_or(NOTHING, String::as_str).to_owned())
        });
        let is_length =
            |name: &String| name == NOTHING || position.is_some_and(|all| all.contains(&Some(name)));
        let is_space = axes.iter().all(is_length) || style.radius.is_some() || style.length_unit.is_some();

        let is_placed = |agent: &Agent| is_placed(agent, &axes);
        let shading = |role: &str, covers: &dyn Fn(&Agent) -> bool| {
            let name = choose(role, &[BY_TYPE, BY_STATE], covers);
            let name = name.unwrap_or_else(|| default_colour(model, legend, &axes, covers));
            Shading::new(model, legend, &name, covers, role == "ground")
        };
        // A grid lies in the plane of x and y, so it has no place among other axes.
        let is_in_plane = position.is_none_or(|[x, y, _]| [x, y] == [Some(&axes[0]), Some(&axes[1])]);
        let has_ground = has_grid && (is_in_plane || style.grid_extent.is_some());
        let (colour, ground) = match model.agents.iter().any(is_placed) {
            true => (shading("colour", &is_placed), has_ground.then(|| shading("ground", &is_grid))),
            false => (shading("colour", &is_grid), None),
        };
        Self {
            model: model.clone(),
            legend: legend.clone(),
            style: style.clone(),
            axes,
            is_space,
            colour,
            ground,
        }
    }

    /// The scene that the command line asks for. Unlike [`Self::new`] it refuses a name that does not suit.
    pub fn of_style(model: &AgentModel, legend: &Legend, style: &Style) -> Result<Self> {
        let unknown = |option: &str, name: &str, which: &str, covers: &dyn Fn(&Agent) -> bool| {
            let known = variable_names(model.agents.iter().filter(|agent| covers(agent)));
            let error = Diagnostic::error(format!("{option}: no {which} has a variable `{name}`"));
            let help = if known.is_empty() {
                "there are none".to_owned()
            } else {
                format!("there are {}", list_names(&known))
            };
            error.suggest(name, &known).help(help).misuse()
        };
        let has = |name: &str, covers: &dyn Fn(&Agent) -> bool| {
            model.agents.iter().any(|agent| covers(agent) && Place::of(agent, name).is_some())
        };
        let is_continuous = |agent: &Agent| !is_grid(agent);
        if let Some(axis) = style.axes.iter().find(|axis| !has(&axis.name, &is_continuous)) {
            return Err(unknown("--axes", &axis.name, "continuous agent", &is_continuous));
        }
        let axis = |role: &str| {
            let index =
                ["x", "y", "z"].iter().position(|own| *own == role).filter(|_| !style.axes.is_empty())?;
            Some(style.axes.get(index).map_or(NOTHING, |axis| &axis.name).to_owned())
        };
        let placed = Self::new(model, legend, style, &axis);
        let is_main = |agent: &Agent| {
            if placed.has_spheres() { is_placed(agent, &placed.axes) } else { is_grid(agent) }
        };
        let mut chosen = [None, None];
        for Limited { name, .. } in &style.colour {
            let special =
                [("agent.type", BY_TYPE), ("agent.state", BY_STATE)].into_iter().find(|own| own.0 == name);
            let special = special.filter(|_| !has(name, &|_| true)).map(|own| own.1);
            let suits =
                [special.is_some() || has(name, &is_main), placed.ground.is_some() && has(name, &is_grid)];
            let Some(layer) = (0..2).find(|&layer| suits[layer] && chosen[layer].is_none()) else {
                return Err(match suits {
                    [false, false] => unknown("--colour", name, "agent that is drawn", &|own| {
                        is_main(own) || placed.draws(own)
                    }),
                    _ => Failure::usage(format!(
                        "--colour: `{name}` is for agents that an earlier name already colours"
                    )),
                });
            };
            chosen[layer] = Some(special.unwrap_or(name).to_owned());
        }
        let colour = |role: &str| chosen[["colour", "ground"].iter().position(|own| *own == role)?].clone();
        let scene = Self::new(model, legend, style, &|role| axis(role).or_else(|| colour(role)));
        scene.refuse_idle_options().map(|()| scene)
    }

    fn refuse_idle_options(&self) -> Result<()> {
        let Style { colour, radius, length_unit, grid_extent, camera, .. } = &self.style;
        let is_on_scale = |name: &str| {
            self.ground.iter().chain([&self.colour]).any(|own| own.name == name && own.categories.is_empty())
        };
        let (has_spheres, has_grid) = (self.has_spheres(), self.model.agents.iter().any(is_grid));
        let idle = [
            (
                "--radius",
                radius.is_some() && !has_spheres,
                "is for continuous agents, and only a grid is drawn",
            ),
            (
                "--length-unit",
                length_unit.is_some() && !has_spheres && grid_extent.is_none(),
                "needs --grid-extent, as only a grid is drawn",
            ),
            (
                "--grid-extent",
                grid_extent.is_some() && !has_grid,
                "is for discrete agents, and the model has none",
            ),
            ("--camera", camera.is_some() && self.axes[2] == NOTHING, "needs three axes"),
            (
                "a range in --colour",
                colour.iter().any(|own| own.limits != Limited::OPEN && !is_on_scale(&own.name)),
                "is for numbers, and not for names",
            ),
        ];
        idle.into_iter()
            .find(|idle| idle.1)
            .map_or(Ok(()), |(option, _, why)| Err(Failure::usage(format!("{option} {why}"))))
    }

    pub fn has_spheres(&self) -> bool {
        self.model.agents.iter().any(|agent| is_placed(agent, &self.axes))
    }

    pub fn shading_of(&self, agent: &Agent) -> &Shading {
        self.ground.as_ref().filter(|_| is_grid(agent)).unwrap_or(&self.colour)
    }

    /// Continuous agents are drawn if they have a place, and grids if they have a colour too.
    pub fn draws(&self, agent: &Agent) -> bool {
        let shading = self.shading_of(agent);
        let has_colour = shading.label().is_empty() || Place::of(agent, &shading.name).is_some();
        let has_place = || self.ground.is_some() || !self.has_spheres();
        if is_grid(agent) { has_colour && has_place() } else { is_placed(agent, &self.axes) }
    }

    /// Adds every `stride`-th agent among the `rows` of the list number `list`, unless it lies beyond the axes' limits.
    pub fn add_points(
        &self,
        (list, agent): (usize, &Agent),
        rows: &[u8],
        stride: usize,
        points: &mut Vec<Point>,
    ) {
        if !self.draws(agent) {
            return;
        }
        let (places, shading) =
            (self.axes.each_ref().map(|name| Place::of(agent, name)), self.shading_of(agent));
        let limits =
            self.axes.each_ref().map(|name| Limited::of(&self.style.axes, name).map(|end| end as f32));
        for (index, row) in rows.chunks_exact(Row::of(&agent.variables).bytes).enumerate().step_by(stride) {
            let [x, y, z] = match agent.width.map(|width| width as usize) {
                Some(width) => [(index % width) as f32, (index / width) as f32, 0.0],
                None => places.map(|place| place.map_or(0.0, |place| place.read(row))),
            };
            let is_beyond = |(at, [low, high]): (f32, [f32; 2])| at < low || at > high;
            if is_grid(agent) || ![x, y, z].into_iter().zip(limits).any(is_beyond) {
                points.push([x, y, z, shading.value(list, row)]);
            }
        }
    }

    /// Widens `bounds` to hold the points. An axis that holds none yet has infinite ends in the wrong order.
    pub fn widen(bounds: &mut Bounds, points: &[Point]) {
        for (range, at) in points.iter().flat_map(|point| (0..3).zip(*point)).filter(|own| own.1.is_finite())
        {
            bounds[range] = [bounds[range][0].min(at.into()), bounds[range][1].max(at.into())];
        }
    }

    /// The labels of the axes. One that no variable gives has none.
    pub fn labels(&self) -> [String; 3] {
        let names = match self.style.grid_extent {
            _ if self.has_spheres() => self.axes.each_ref().map(String::as_str),
            Some(_) => ["x", "y", NOTHING],
            None => ["column", "row", NOTHING],
        };
        names.map(|name| if name == NOTHING { String::new() } else { self.style.label(name) })
    }

    fn extents_of_messages(&self) -> impl Iterator<Item = Extent> {
        self.model.messages.iter().filter_map(|message| match message.partition {
            Partition::Spatial { low, high, .. } => Some([[low[0], high[0]], [low[1], high[1]]]),
            _ => None,
        })
    }

    /// Where a grid of this width lies, if there is no doubt. XMML does not say, but the user may, and so does a spatial
    /// message whose bounds are those of the grid. A grid by itself counts its columns and rows.
    pub fn known_extent(&self, width: u32) -> Option<Extent> {
        let (side, cells) = (f64::from(width), [[0.0, width.into()]; 2]);
        let alone = (!self.has_spheres()).then_some([[-0.5, side - 0.5]; 2]);
        self.style.grid_extent.or(alone).or_else(|| self.extents_of_messages().find(|own| *own == cells))
    }

    /// The grid's extent if it is known. Otherwise a guess that holds the agents within `bounds`: a spatial message's
    /// bounds, or a unit for each cell.
    pub fn likely_extent(&self, width: u32, bounds: &Bounds) -> Option<Extent> {
        let of_cells = (bounds[0][1].max(bounds[1][1]) > 1.0).then_some([[0.0, width.into()]; 2]);
        let holds = |[low, high]: [f64; 2], [least, greatest]: [f64; 2]| {
            low as f32 <= least as f32 && greatest as f32 <= high as f32
        };
        let mut guesses = self.extents_of_messages().chain(of_cells);
        self.known_extent(width)
            .or_else(|| guesses.find(|own| holds(own[0], bounds[0]) && holds(own[1], bounds[1])))
    }
}
