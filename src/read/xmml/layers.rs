//! The order of the agent functions: as the model gives it, or derived from states and messages.

use super::fields::{Names, items};
use super::leniency::Leniency;
use crate::diagnostic::{Diagnostic, Findings, list_names};
use crate::model::agents::{AgentModel, Function, Partition};
use crate::read::xml::{self, Node};

/// The most functions in all layers together.
const MOST_CALLS: usize = 10_000;

pub fn read(root: Node, model: &mut AgentModel, leniency: Leniency, findings: &mut Findings) {
    let names = Names::of("function", model.functions.iter().map(|function| &function.name));
    let mut function = |entry| {
        let found = names.look_up(entry, "name", findings);
        found.map_err(|fault| leniency.tolerate(fault, "the layer skips it, as in FLAME GPU", findings)).ok()
    };
    let layer = |node| xml::elements(node).filter_map(&mut function).collect();
    model.layers = items(root, "layers").into_iter().map(layer).collect();
    if model.layers.iter().map(Vec::len).sum::<usize>() > MOST_CALLS {
        findings.push(Diagnostic::error(format!(
            "the layers hold more than the limit of {MOST_CALLS} functions"
        )));
    } else if model.layers.is_empty() && !model.functions.is_empty() {
        model.layers = derive(model, findings);
        model.has_derived_layers = true;
    } else if !findings.has_errors() {
        warn(model, findings);
    }
}

fn warn(model: &AgentModel, findings: &mut Findings) {
    let (mut is_output, mut is_called) =
        (vec![false; model.messages.len()], vec![false; model.functions.len()]);
    for &number in model.layers.iter().flatten() {
        let function = &model.functions[number];
        let not_yet_output =
            function.input.filter(|&message| !is_output[message]).map(|message| &model.messages[message]);
        if let Some(message) =
            not_yet_output.filter(|message| !matches!(message.partition, Partition::Discrete { .. }))
        {
            let warning =
                format!("`{}` reads `{}` before any function has posted it", function.name, message.name);
            let help = "message lists are emptied at each step; post it in an earlier layer";
            findings.push(Diagnostic::warning(warning).at(function.span).help(help));
        }
        function.output.into_iter().for_each(|message| is_output[message] = true);
        is_called[number] = true;
    }
    for (function, _) in model.functions.iter().zip(is_called).filter(|pair| !pair.1) {
        findings.push(
            Diagnostic::warning(format!("`{}` is in no layer, and never runs", function.name))
                .at(function.span),
        );
    }
}

/// For each list, the fewest changes of state that lead there from the initial one.
fn distances(model: &AgentModel) -> Vec<usize> {
    let initial = model.lists().map(|list| list.state == model.agents[list.agent].initial_state);
    let mut distances: Vec<_> = initial.map(|is_initial| if is_initial { 0 } else { usize::MAX }).collect();
    let changes: Vec<_> =
        model.functions.iter().map(|f| (model.number(f.current), model.number(f.next))).collect();
    for _ in &changes {
        for &(from, to) in &changes {
            distances[to] = distances[to].min(distances[from].saturating_add(1));
        }
    }
    distances
}

/// Derives layers by a topological sort. A function comes after every function that outputs the messages it reads,
/// and after those that move agents into its state on their way from the initial state. Otherwise an agent's
/// functions keep their declared order.
fn derive(model: &AgentModel, findings: &mut Findings) -> Vec<Vec<usize>> {
    let (functions, distances) = (&model.functions, distances(model));
    let [from, to] = [|f: &Function| f.current, |f: &Function| f.next]
        .map(|end| functions.iter().map(|f| distances[model.number(end(f))]).collect::<Vec<_>>());
    let precedes = |a: usize, b: usize| {
        let (first, second) = (&functions[a], &functions[b]);
        let outputs_to = first.output.is_some() && first.output == second.input;
        let enters_state = first.next == second.current && from[a] < to[a];
        // A function that stays in a state comes before one that leads back towards the initial state.
        let stays_in_state =
            first.current == second.current && first.next == first.current && to[b] < from[b];
        a != b && (outputs_to || enters_state || stays_in_state)
    };
    let mut unmet: Vec<_> =
        (0..functions.len()).map(|b| (0..functions.len()).filter(|&a| precedes(a, b)).count()).collect();
    let mut waiting: Vec<_> = (0..functions.len()).collect();
    let mut layers: Vec<Vec<usize>> = Vec::new();
    while !waiting.is_empty() {
        let is_free = |place: &usize| unmet[waiting[*place]] == 0;
        let agent = |place: usize| functions[waiting[place]].current.agent;
        let is_next = |place: &usize| *place == 0 || agent(place - 1) != agent(*place);
        let Some(place) =
            (0..waiting.len()).filter(is_free).find(is_next).or((0..waiting.len()).find(is_free))
        else {
            let names = list_names(waiting.iter().map(|&number| &functions[number].name));
            let error =
                Diagnostic::error(format!("the layers cannot be derived, as {names} wait for each other"));
            findings.push(error.at(functions[waiting[0]].span).help("give their order in <layers>"));
            break;
        };
        let number = waiting.remove(place);
        waiting.iter().filter(|&&later| precedes(number, later)).for_each(|&later| unmet[later] -= 1);
        let function = &functions[number];
        let feeds = |a: &Function, b: &Function| {
            a.births.is_some_and(|list| list.agent == b.current.agent)
                || (a.output.is_some() && a.output == b.input)
        };
        let is_independent = |&other: &usize| {
            let other = &functions[other];
            other.current.agent != function.current.agent
                && !feeds(other, function)
                && !feeds(function, other)
        };
        match layers.last_mut().filter(|layer| layer.iter().all(is_independent)) {
            Some(layer) => layer.push(number),
            None => layers.push(vec![number]),
        }
    }
    layers
}
