//! Encodes agents for the page: a position and a value for each. `templates/view/stage.js` decodes them.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::model::agents::{Agent, Row};
use crate::report::figure::COLOURS;
use crate::report::tissue::{Bounds, Limited, Point, Scene, Shading, variable_names};

/// The most agents that are drawn from one list. A longer list is sampled evenly, but a grid is always drawn whole.
const MAX_DRAWN: usize = 1 << 20;

pub struct Frame {
    /// The scene that the command line asks for.
    pub scene: Arc<Scene>,
    pub number: u64,
    pub run: u64,
    /// Names the parameter set and the run, if the job has several.
    pub subject: String,
    pub step: u64,
    /// The agents' rows, for each list of one type and state.
    pub lists: Vec<Vec<u8>>,
}

/// Replaces the category of each point by its colour, as the number 0xRRGGBB. Notes which categories occur.
fn pack_colours(shading: &Shading, points: &mut [Point], occurs: &mut Vec<bool>) {
    occurs.resize(shading.categories.len(), false);
    for point in points.iter_mut().filter(|_| !shading.categories.is_empty()) {
        let [red, green, blue] = shading.categories[point[3] as usize].1;
        occurs[point[3] as usize] = true;
        point[3] = u32::from_be_bytes([0, red, green, blue]) as f32;
    }
}

/// What `templates/view/key.js` needs to know of a shading.
fn describe(scene: &Scene, shading: &Shading, is_grid: bool, occurs: &[bool]) -> Value {
    let occurring =
        shading.categories.iter().enumerate().filter(|(index, _)| occurs.get(*index) == Some(&true));
    let categories =
        occurring.map(|(index, (label, colour))| json!({"index": index, "label": label, "colour": colour}));
    json!({
        "name": shading.name, "label": shading.label(), "isGrid": is_grid, "isWhole": shading.is_whole,
        "variables": variable_names(scene.model.agents.iter().filter(|agent| agent.width.is_some() == is_grid)),
        "limits": Limited::of(&scene.style.colour, &shading.name), "ramp": shading.ramp, "colours": COLOURS,
        "categories": (!shading.categories.is_empty()).then(|| Vec::from_iter(categories)),
    })
}

impl Frame {
    /// Encodes the length of a header, the header as JSON, and then four floats for each agent. `asked` gives the
    /// variable that the page wants for `x`, `y`, `z`, `colour` or `ground`.
    pub fn encode(&self, asked: impl Fn(&str) -> Option<String>) -> Vec<u8> {
        let Scene { model, legend, style, axes, colour, ground, .. } = &*self.scene;
        let usual = |role: &str| match ["x", "y", "z"].iter().position(|axis| *axis == role) {
            Some(axis) => Some(axes[axis].clone()),
            None if role == "colour" => Some(colour.name.clone()),
            None => ground.as_ref().map(|ground| ground.name.clone()),
        };
        let scene = Scene::new(model, legend, style, &|role| asked(role).or_else(|| usual(role)));

        let (mut points, mut groups, mut occurs) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
        let mut bounds: Bounds = [[f64::INFINITY, f64::NEG_INFINITY]; 3];
        for (number, (list, rows)) in model.lists().zip(&self.lists).enumerate() {
            let Agent { name, variables, width, .. } = &model.agents[list.agent];
            let (count, before) = (rows.len() / Row::of(variables).bytes, points.len());
            let stride = if width.is_some() { 1 } else { count.div_ceil(MAX_DRAWN).max(1) };
            scene.add_points((number, &model.agents[list.agent]), rows, stride, &mut points);
            let (own, key) = (&mut points[before..], usize::from(width.is_some() && scene.ground.is_some()));
            pack_colours(scene.shading_of(&model.agents[list.agent]), own, &mut occurs[key]);
            if width.is_none() && scene.ground.is_some() {
                Scene::widen(&mut bounds, own);
            }
            groups
                .push(json!({"agent": name, "count": count, "drawn": own.len(), "width": width, "key": key}));
        }

        let mut keys = vec![describe(&scene, &scene.colour, !scene.has_spheres(), &occurs[0])];
        keys.extend(scene.ground.iter().map(|ground| describe(&scene, ground, true, &occurs[1])));
        let width = model.agents.iter().filter(|agent| scene.draws(agent)).find_map(|agent| agent.width);
        let header = json!({
            "number": self.number, "run": self.run, "step": self.step, "model": model.name, "subject": self.subject,
            "groups": groups, "keys": keys,
            "variables": variable_names(model.agents.iter().filter(|agent| agent.width.is_none())),
            "axes": scene.axes, "labels": scene.labels(),
            "radius": style.radius, "angles": style.angles(),
            "extent": width.and_then(|width| scene.likely_extent(width, &bounds)),
        });
        let mut header = header.to_string().into_bytes();
        header.resize(header.len().next_multiple_of(4), b' ');
        [&(header.len() as u32).to_le_bytes(), &header[..], bytemuck::cast_slice(&points)].concat()
    }
}
