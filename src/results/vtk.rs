//! The agents of one type as a file in VTK's legacy format, for ParaView.
//!
//! The file is text, unless a value is `inf` or `nan`. VTK's reader gives up at those words, so then the file is binary.

use std::io::{self, Write};

use super::snapshots::{numbers, place};
use crate::model::agents::{Agent, AgentModel, Row, Scalar, State};

fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::U32 => "unsigned_int",
        Scalar::I64 => "vtktypeint64",
        Scalar::U64 => "vtktypeuint64",
        _ => "int",
    }
}

/// Writes one number of the type that [`type_name`] gives, with its most significant byte first.
fn write_binary(scalar: Scalar, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
    match scalar.bytes() {
        8 => out.write_all(&bytemuck::pod_read_unaligned::<u64>(bytes).to_be_bytes()),
        4 => out.write_all(&bytemuck::pod_read_unaligned::<u32>(bytes).to_be_bytes()),
        _ => out.write_all(&(scalar.get(bytes).real() as i32).to_be_bytes()),
    }
}

/// Writes the agents as points with a field for each variable. A point is the agent's grid cell, its `x`, `y` and `z`,
/// or a vector variable with a name such as `position`.
pub fn write(model: &AgentModel, agent: usize, state: &State, out: &mut dyn Write) -> io::Result<()> {
    let Agent { name, variables, width, .. } = &model.agents[agent];
    let (rows, offsets) = (state.rows(model, agent), Row::of(variables).offsets);
    let count = rows.clone().count();
    let is_binary = variables.iter().zip(&offsets).any(|(variable, &at)| {
        let scalar = variable.kind.scalar;
        let mut values =
            rows.clone().flat_map(|(_, row)| row[at..][..variable.bytes()].chunks(scalar.bytes()));
        scalar.is_real() && values.any(|bytes| !scalar.get(bytes).real().is_finite())
    });
    // A line break follows each block of binary numbers.
    let (encoding, end) = if is_binary { ("BINARY", "\n") } else { ("ASCII", "") };

    let stems = ["", "position.", "pos.", "location.", "position_", "pos_", "location_"];
    let stem = stems.into_iter().find(|stem| place(variables, &format!("{stem}x")).is_some()).unwrap_or("");
    let axes = ["x", "y", "z"].map(|axis| place(variables, &format!("{stem}{axis}")));
    writeln!(out, "# vtk DataFile Version 3.0\n{name}\n{encoding}\nDATASET POLYDATA\nPOINTS {count} double")?;
    for (index, (_, row)) in (0u32..).zip(rows.clone()) {
        let own = axes.map(|axis| axis.map_or(0.0, |(scalar, at)| scalar.get(&row[at..]).real()));
        let [x, y, z] = width.map_or(own, |width| [index % width, index / width, 0].map(f64::from));
        match is_binary {
            true => out.write_all([x, y, z].map(f64::to_be_bytes).as_flattened())?,
            false => writeln!(out, "{x:?} {y:?} {z:?}")?,
        }
    }
    // VTK's reader refuses an empty list of cells.
    if count > 0 {
        writeln!(out, "{end}VERTICES {count} {}", 2 * count)?;
    }
    (0..count as u32).try_for_each(|point| match is_binary {
        true => out.write_all([1, point].map(u32::to_be_bytes).as_flattened()),
        false => writeln!(out, "1 {point}"),
    })?;

    let fields = variables.len() + 1;
    writeln!(out, "{end}POINT_DATA {count}\nFIELD variables {fields}\nagent.state 1 {count} int")?;
    rows.clone().try_for_each(|(state, _)| match is_binary {
        true => out.write_all(&(state as u32).to_be_bytes()),
        false => writeln!(out, "{state}"),
    })?;
    let mut text = String::new();
    for (variable, &at) in variables.iter().zip(&offsets) {
        let (scalar, components) = (variable.kind.scalar, variable.elements() * variable.kind.lanes);
        writeln!(out, "{end}{} {components} {count} {}", variable.name, type_name(scalar))?;
        for (_, row) in rows.clone() {
            if is_binary {
                let mut values = row[at..][..variable.bytes()].chunks(scalar.bytes());
                values.try_for_each(|bytes| write_binary(scalar, bytes, out))?;
            } else {
                text.clear();
                numbers(variable, &row[at..], [' '; 2], &mut text);
                writeln!(out, "{text}")?;
            }
        }
    }
    out.write_all(end.as_bytes())
}
