//! The files of static graphs, as JSON or XML.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::state::assign;
use crate::diagnostic::{Context, Diagnostic, Failure, Result, Source, list_names, near};
use crate::files::log::FileLog;
use crate::model::agents::{Graph, GraphPart, Row, StructLayout};
use crate::read::{text, xml};

/// A vertex or an edge: the name and the text of each field.
type Item = Vec<(String, String)>;

/// The graph's tables as `header.h` declares them, and warnings. With no file it has no vertices.
pub fn read(graph: &Graph, path: Option<&Path>) -> Result<(Vec<u8>, Vec<Diagnostic>)> {
    let [vertices, edges] = path.map_or(Ok(Default::default()), items)?;
    let in_file = |problem: String| format!("{}: {problem}", path.unwrap_or(Path::new("")).display());
    let fault = |problem| Failure::new(in_file(problem));
    let unused = [unused(&graph.vertices, &vertices, "vertices"), unused(&graph.edges, &edges, "edges")];
    let warnings = unused.into_iter().flatten().map(in_file).map(Diagnostic::warning).collect();
    let vertices = sorted_rows(&graph.vertices, &vertices, ("vertex", "id")).map_err(fault)?;
    let edges = sorted_rows(&graph.edges, &edges, ("edge", "source")).map_err(fault)?;
    if let Some((expected, (found, _))) =
        vertices.iter().enumerate().find(|(place, vertex)| vertex.0 != *place as f64)
    {
        return Err(fault(format!(
            "the vertices' ids must run from 0, and {found} stands in the place of {expected}"
        )));
    }
    let ends = edges.iter().flat_map(|(source, row)| [*source, number(&graph.edges, row, "destination")]);
    if let Some(end) = ends.into_iter().find(|end| !(0.0..vertices.len() as f64).contains(end)) {
        return Err(fault(format!("an edge ends at {end}, which is no vertex")));
    }

    let parts = [(&graph.vertices, &vertices), (&graph.edges, &edges)];
    let columns = parts.iter().flat_map(|(part, _)| {
        part.variables.iter().map(|v| (v.bytes() * part.capacity as usize, v.kind.scalar.bytes()))
    });
    let first_edges =
        (0..=graph.vertices.capacity).map(|vertex| edges.partition_point(|edge| edge.0 < vertex.into()));
    let counts: Vec<_> =
        [vertices.len(), edges.len()].into_iter().chain(first_edges).map(|count| count as u32).collect();
    let placed = StructLayout::of([(4 * counts.len(), 4)].into_iter().chain(columns));
    let mut tables = bytemuck::cast_slice(&counts).to_vec();
    tables.resize(placed.bytes, 0);
    let mut offsets = placed.offsets[1..].iter();
    for (part, rows) in parts {
        for ((variable, within), &start) in
            part.variables.iter().zip(Row::of(&part.variables).offsets).zip(&mut offsets)
        {
            let column = &mut tables[start..][..variable.bytes() * part.capacity as usize];
            variable.reset(column);
            for (place, (_, row)) in column.chunks_mut(variable.bytes()).zip(rows) {
                place.copy_from_slice(&row[within..][..variable.bytes()]);
            }
        }
    }
    Ok((tables, warnings))
}

/// A warning about the fields of `items` that are not variables of `part`.
fn unused(part: &GraphPart, items: &[Item], nouns: &str) -> Option<String> {
    let known = || part.variables.iter().map(|variable| &variable.name);
    let names = items.iter().flatten().map(|field| &field.0);
    let unknown: BTreeSet<_> = names.filter(|name| known().all(|known| known != *name)).collect();
    let meant = near::aside(unknown.first()?, known());
    Some(format!("what is no variable of the graph's {nouns} is left out: {}{meant}", list_names(unknown)))
}

fn number(part: &GraphPart, row: &[u8], name: &str) -> f64 {
    let mut variables = part.variables.iter().zip(Row::of(&part.variables).offsets);
    variables
        .find(|(v, _)| v.name == name)
        .map_or(0.0, |(v, offset)| v.kind.scalar.get(&row[offset..]).real())
}

/// Parses the items into rows, each paired with its value of `key`, and sorts them stably by that value.
fn sorted_rows(
    part: &GraphPart,
    items: &[Item],
    (noun, key): (&str, &str),
) -> Result<Vec<(f64, Vec<u8>)>, String> {
    if items.len() > part.capacity as usize {
        return Err(format!(
            "the {noun} buffer holds {}; raise its <gpu:bufferSize> to {}",
            part.capacity,
            items.len()
        ));
    }
    let needed: &[_] = if key == "id" { &["id"] } else { &["source", "destination"] };
    let shape = Row::of(&part.variables);
    let (defaults, mut rows) = (shape.defaults(&part.variables), Vec::new());
    for (item, place) in items.iter().zip(1..) {
        if let Some(name) = needed.iter().find(|&name| item.iter().all(|field| field.0 != *name)) {
            return Err(format!("{noun} {place} of the file has no `{name}`"));
        }
        let mut row = defaults.clone();
        for (variable, &offset) in part.variables.iter().zip(&shape.offsets) {
            let Some((_, text)) = item.iter().find(|field| field.0 == variable.name) else { continue };
            assign(variable, text, &mut row[offset..])
                .map_err(|problem| format!("{noun} {place} of the file: {problem}"))?;
        }
        rows.push((number(part, &row, key), row));
    }
    tiny_sort::stable::sort_by(&mut rows, |a, b| a.0.total_cmp(&b.0));
    Ok(rows)
}

/// The vertices and the edges.
fn items(path: &Path) -> Result<[Vec<Item>; 2]> {
    let source = text::load(path, &FileLog::default())?;
    let attempt = || format!("cannot read the graph {}", source.name);
    let lists = if source.text.trim().is_empty() {
        return Err(Failure::new(format!("the graph {} is empty", source.name)));
    } else if source.text.trim_start().starts_with('<') {
        let document = xml::parse(&source).map_err(|failure| in_words(failure, &source))?;
        let fields = |node| {
            xml::elements(node).map(|field| (xml::name(field).to_owned(), xml::text(field).0)).collect()
        };
        ["vertices", "edges"]
            .map(|list| Some(xml::elements(xml::child(document.root(), list)?).map(fields).collect()))
    } else {
        let json: Value = serde_json::from_str(&source.text).context(attempt)?;
        let fields = |item: &Value| {
            item.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), flat(value))).collect()
        };
        ["vertices", "edges"].map(|list| Some(json.get(list)?.as_array()?.iter().map(fields).collect()))
    };
    match lists {
        [Some(vertices), Some(edges)] => Ok([vertices, edges]),
        _ => Err(Diagnostic::error(format!("{}: it must hold `vertices` and `edges`", attempt())).into()),
    }
}

/// Moves a fault's labels into its message as line numbers, since spans would be read as positions in the model
/// file.
fn in_words(mut failure: Failure, source: &Source) -> Failure {
    if let Failure::Faults(faults) = &mut failure {
        for fault in faults {
            for (span, label) in std::mem::take(&mut fault.labels) {
                fault.message += format!("; {}, line {}: {label}", source.name, source.line(span)).trim_end();
            }
        }
    }
    failure
}

fn flat(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(flat).collect::<Vec<_>>().join(","),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
