//! The agents at one step, as FLAME's XML, as CSV, or as VTK for ParaView.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::diagnostic::{Context, Result};
use crate::files::Replacement;
use crate::files::overwrites::is_same_file;
use crate::keyword::{EnumMessage, VariantArray};
use crate::model::agents::{Agent, AgentModel, Progress, Record, Row, Scalar, State, Variable, find_part};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    /// `<step>.xml`, as FLAME GPU writes it; `‹state›` restores it exactly
    #[default]
    Xml,
    /// `<step>.csv`, an agent a row
    Csv,
    /// `<agent>_<step>.vtk`, for ParaView
    Vtk,
}

impl Format {
    /// The number of the snapshot that a file of this name would hold.
    pub fn number_of(self, model: &AgentModel, name: &str) -> Option<u64> {
        let number = name.rsplit_once('.')?.0.rsplit('_').next()?.parse().ok()?;
        model.agents.iter().any(|agent| self.file_name(agent, number) == name).then_some(number)
    }

    fn file_name(self, agent: &Agent, number: u64) -> String {
        match self {
            Self::Xml => format!("{number}.xml"),
            Self::Csv => format!("{number}.csv"),
            Self::Vtk => format!("{}_{number}.vtk", agent.name),
        }
    }
}

pub struct Destination<'a> {
    pub folder: &'a Path,
    pub format: Format,
    pub number: u64,
    /// The state file that the run started from. A snapshot with the same path is not written, so the file is kept.
    pub keep: Option<&'a Path>,
}

impl Destination<'_> {
    pub fn write(&self, model: &AgentModel, state: &State) -> Result<()> {
        let files = if self.format == Format::Vtk { model.agents.len() } else { 1 };
        model.agents.iter().enumerate().take(files).try_for_each(|(agent, kind)| {
            self.save(&self.format.file_name(kind, self.number), |out| match self.format {
                Format::Xml => xml(model, state, out),
                Format::Csv => csv(model, state, out),
                Format::Vtk => super::vtk::write(model, agent, state, out),
            })
        })
    }

    fn save(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let path = self.folder.join(name);
        if self.keep.is_some_and(|keep| is_same_file(&path, keep)) {
            return Ok(());
        }
        save(Replacement::in_series(&path)?, &path, write)
    }
}

fn save(
    mut file: Replacement,
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 18, &mut file);
    write(&mut out).and_then(|()| out.flush()).context(|| format!("cannot write {}", path.display()))?;
    drop(out);
    file.commit()
}

/// Appends a variable's numbers. `between` separates numbers, and `between_vectors` the elements of an array of
/// vectors.
pub(super) fn numbers(
    variable: &Variable,
    bytes: &[u8],
    [between, between_vectors]: [char; 2],
    text: &mut String,
) {
    let (scalar, lanes) = (variable.kind.scalar, variable.kind.lanes);
    for (part, bytes) in bytes[..variable.bytes()].chunks(scalar.bytes()).enumerate() {
        if part > 0 {
            text.push(if lanes > 1 && part % lanes == 0 { between_vectors } else { between });
        }
        scalar.write(bytes, text);
    }
}

fn element(name: &str, variable: &Variable, bytes: &[u8], text: &mut String) {
    text.extend(["<", name, ">"]);
    numbers(variable, bytes, [',', '|'], text);
    text.extend(["</", name, ">\n"]);
}

fn xml(model: &AgentModel, state: &State, out: &mut dyn Write) -> io::Result<()> {
    let iteration = state.progress.as_ref().map_or(0, |progress| progress.iteration);
    let mut text = format!("<states>\n<itno>{iteration}</itno>\n<environment>\n");
    for (constant, bytes) in model.constants.iter().zip(&state.constants) {
        element(&constant.name, constant, bytes, &mut text);
    }
    text += "</environment>\n";
    state.progress.iter().for_each(|own| progress(model, own, &mut text));
    for (agent, Agent { name, variables, states, .. }) in model.agents.iter().enumerate() {
        let offsets = Row::of(variables).offsets;
        for (state, row) in state.rows(model, agent) {
            out.write_all(text.as_bytes())?;
            text.clear();
            text.extend(["<xagent>\n<name>", name, "</name>\n"]);
            if states.len() > 1 {
                text.extend(["<cf_state>", &states[state], "</cf_state>\n"]);
            }
            variables
                .iter()
                .zip(&offsets)
                .for_each(|(variable, &at)| element(&variable.name, variable, &row[at..], &mut text));
            text += "</xagent>\n";
        }
    }
    out.write_all((text + "</states>\n").as_bytes())
}

/// Appends what an exact restart needs and FLAME GPU's format lacks. FLAME GPU's reader ignores these tags.
fn progress(model: &AgentModel, progress: &Progress, text: &mut String) {
    let own = [("format", 1), ("iteration", progress.iteration), ("seed", progress.seed)]
        .map(|(name, value)| (name.to_owned(), value));
    let ids = model
        .agents
        .iter()
        .zip(&progress.next_ids)
        .map(|(agent, &id)| (format!("next_id.{}", agent.name), id));
    let skips = model
        .functions
        .iter()
        .zip(&progress.skips)
        .filter(|(function, _)| function.global_condition().is_some());
    *text += "<cytoforge>\n";
    for (name, value) in
        own.into_iter().chain(ids).chain(skips.map(|(f, &skips)| (format!("skips.{}", f.name), skips)))
    {
        let _ = writeln!(text, "<cf_{name}>{value}</cf_{name}>");
    }
    for (message, cells) in model.messages.iter().zip(&progress.cells).filter(|(_, cells)| !cells.is_empty())
    {
        let record = Record::of(&message.variables);
        for (variable, &offset) in message.variables.iter().zip(&record.offsets) {
            let values: Vec<_> = cells
                .chunks(record.bytes)
                .flat_map(|cell| &cell[offset..][..variable.bytes()])
                .copied()
                .collect();
            let column = Variable { length: Some(message.capacity), ..variable.clone() };
            element(&format!("cf_cells.{}.{}", message.name, variable.name), &column, &values, text);
        }
    }
    *text += "</cytoforge>\n";
}

/// Writes a column for each variable of any agent type. An agent leaves the columns of other types empty.
fn csv(model: &AgentModel, state: &State, out: &mut dyn Write) -> io::Result<()> {
    let mut seen = std::collections::HashSet::new();
    let parts = model.agents.iter().flat_map(|agent| &agent.variables).flat_map(Variable::parts);
    let header: Vec<_> = parts.filter(|name| seen.insert(name.clone())).collect();
    writeln!(
        out,
        "{}",
        ["agent.type", "agent.state"]
            .into_iter()
            .chain(header.iter().map(String::as_str))
            .collect::<Vec<_>>()
            .join(",")
    )?;
    let mut text = String::new();
    for (agent, Agent { name, variables, states, .. }) in model.agents.iter().enumerate() {
        let places: Vec<_> = header.iter().map(|name| place(variables, name)).collect();
        for (state, row) in state.rows(model, agent) {
            text.clear();
            text.extend([name, ",", &states[state]]);
            for place in &places {
                text.push(',');
                place.iter().for_each(|&(scalar, at)| scalar.write(&row[at..], &mut text));
            }
            writeln!(out, "{text}")?;
        }
    }
    Ok(())
}

/// The type and the offset in a row of the number that `name` names.
pub(super) fn place(variables: &[Variable], name: &str) -> Option<(Scalar, usize)> {
    let (variable, part) = find_part(variables, name)?;
    let scalar = variables[variable].kind.scalar;
    Some((scalar, Row::of(variables).offsets[variable] + part * scalar.bytes()))
}
