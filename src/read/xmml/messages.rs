//! Message lists and their partitioning.

use super::fields::{self, Names, items, text_of, variables, whole};
use crate::diagnostic::{Diagnostic, Findings};
use crate::model::agents::{Graph, Message, Partition, Variable};
use crate::read::xml::{self, Node};

/// A bin's coordinate must be exact in single precision.
const MOST_BINS_ALONG: f64 = 8e6;

pub fn read(root: Node, graphs: &[Graph], findings: &mut Findings) -> Vec<Message> {
    let mut names = Names::new("message");
    let read = |node| {
        let (name, span) = names.declare(node, findings);
        let variables = variables(node, "variables", "variable", findings);
        for (variable, node) in
            variables.iter().zip(items(node, "variables")).filter(|pair| !pair.0.is_number())
        {
            let error = Diagnostic::error(format!(
                "a message holds only numbers, and `{}` is not one",
                variable.name
            ));
            findings.push(error.at(xml::tag(node)).help("give each of its parts a variable of its own"));
        }
        let capacity = whole(node, "bufferSize", fields::MOST_ITEMS, findings);
        let scheme =
            xml::elements(node).find(|&child| xml::name(child).starts_with("partitioning")).unwrap_or(node);
        let partition = match xml::name(scheme) {
            "partitioningSpatial" => spatial(scheme, &variables, findings),
            "partitioningDiscrete" => {
                let width = fields::grid_width(node, capacity, findings);
                Partition::Discrete { radius: whole(scheme, "radius", width, findings), width }
            }
            "partitioningGraphEdge" => edges(scheme, &variables, graphs, findings),
            _ => Partition::None,
        };
        Message { name, variables, partition, capacity, span }
    };
    items(root, "messages").into_iter().map(read).collect()
}

fn spatial(node: Node, variables: &[Variable], findings: &mut Findings) -> Partition {
    let number = |child: &str| {
        text_of(node, child).0.parse().ok().filter(|&x: &f64| (x as f32).is_finite()).unwrap_or(f64::NAN)
    };
    let radius = number("radius");
    let (mut low, mut high, mut bins) = ([0.0; 3], [0.0; 3], [1; 3]);
    if (radius as f32).is_nan() || radius as f32 <= 0.0 {
        findings.push(Diagnostic::error("the radius must be a number above 0").at(text_of(node, "radius").1));
        return Partition::None;
    }
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        if variables.iter().all(|variable| variable.name != name) {
            let error = Diagnostic::error(format!("a spatial message needs a variable `{name}`"));
            findings
                .push(error.at(xml::tag(node)).help("declare `x`, `y` and `z`; in a plane, leave `z` at 0"));
        }
        (low[axis], high[axis]) = (number(&format!("{name}min")), number(&format!("{name}max")));
        let (radii, least) = ((high[axis] - low[axis]) / radius, if name == "z" { 1.0 } else { 3.0 });
        let (problem, help) = if radii.is_nan() || high[axis] as f32 <= low[axis] as f32 {
            (format!("{name}max must be a number above {name}min"), "widen the bounds".to_owned())
        } else if (radii - radii.round()).abs() > 1e-9 * radii {
            let next = low[axis] + radii.ceil() * radius;
            (
                format!("the extent in {name} is {radii:.4} radii, which is no whole number"),
                format!("{name}max could be {}", next as f32),
            )
        } else if !(least..=MOST_BINS_ALONG).contains(&radii.round()) {
            let problem = format!(
                "there must be {least} to {MOST_BINS_ALONG} bins in {name}, and there are {}",
                radii.round()
            );
            (problem, "change the bounds or the radius".to_owned())
        } else {
            bins[axis] = radii.round() as u32;
            continue;
        };
        findings.push(Diagnostic::error(problem).at(text_of(node, &format!("{name}max")).1).help(help));
    }
    let all: u128 = bins.iter().map(|&bins| u128::from(bins)).product();
    if all > fields::MOST_ITEMS.into() {
        let error =
            Diagnostic::error(format!("there are {all} bins, and the limit is {}", fields::MOST_ITEMS));
        findings.push(error.at(xml::tag(node)).help("narrow the bounds, or widen the radius"));
    }
    Partition::Spatial { radius, low, high, bins }
}

fn edges(node: Node, variables: &[Variable], graphs: &[Graph], findings: &mut Findings) -> Partition {
    let graph =
        Names::of("graph", graphs.iter().map(|graph| &graph.name)).find(node, "environmentGraph", findings);
    let variable =
        Names::of("variable", variables.iter().map(|v| &v.name)).find(node, "messageEdgeID", findings);
    let Some((graph, variable)) = graph.zip(variable) else { return Partition::None };
    if variables[variable].kind.scalar.is_real() {
        findings
            .push(Diagnostic::error("an edge's number must be whole").at(text_of(node, "messageEdgeID").1));
    }
    Partition::Edges { edges: graphs[graph].edges.capacity, variable: variables[variable].name.clone() }
}
