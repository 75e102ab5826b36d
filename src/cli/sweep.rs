//! The options of `run` that give it several parameter sets.

use std::path::PathBuf;

use super::console::{Console, say};
use super::options::finite;
use crate::diagnostic::{Result, Source, list_names};
use crate::emit::program::Program;
use crate::read;
use crate::read::sets::{LabelColumn, Sets};
use crate::results::labels::Labels;
use crate::simulate::sweep::{Grid, Streams, Sweep};

#[derive(clap::Args)]
#[command(next_help_heading = "Sweeps")]
pub struct Sweeping {
    /// Give NAME N values from LO to HI, in equal ratios with `:log`; repeat it for a grid
    #[arg(long, value_name = "NAME=LO:HI:N[:log]", value_parser = grid)]
    sweep: Vec<Grid>,
    /// A table (CSV or .xlsx) with names for its header and one parameter set a row; a column of text labels the sets
    #[arg(long, value_name = "FILE")]
    pub params: Option<PathBuf>,
    /// Whether the sets share their random numbers [default: common]
    #[arg(long, value_enum)]
    pub streams: Option<Streams>,
}

impl Sweeping {
    /// The table of `--params`.
    pub fn read(&self, console: &Console) -> Result<Option<Sets>> {
        let Some(path) = &self.params else { return Ok(None) };
        let table = read::sets::read(&console.read_table(path)?)?;
        console.show(table.row_of_sums().as_slice());
        Ok(Some(table))
    }

    /// The sweep, in which the table's rows change most slowly and the last grid fastest, and the table's labels.
    pub fn combine(&self, table: Option<Sets>) -> Result<(Sweep, Vec<LabelColumn>)> {
        let (mut sweep, mut labels) = (Sweep::default(), Vec::new());
        sweep.streams = self.streams.unwrap_or_default();
        if let Some(table) = table {
            sweep.add_rows(table.names, table.values)?;
            labels = table.labels;
        }
        self.sweep.iter().try_for_each(|grid| sweep.add_grid(grid.clone()))?;
        Ok((sweep, labels))
    }

    /// The option that sweeps `name`.
    pub fn option(&self, name: &str) -> &'static str {
        if self.sweep.iter().any(|grid| grid.name == name) { "--sweep" } else { "--params" }
    }
}

/// Makes a column of whole numbers such as `id` into labels, unless the model has a value of that name.
/// `probe` gives the program for a table, and the model's source, without showing any message.
pub fn recognise_ids(table: Sets, probe: impl Fn(&Sets) -> Result<(Program, Option<Source>)>) -> Sets {
    let Some(labelled) = table.with_ids_as_labels() else { return table };
    let is_value = match probe(&labelled) {
        Ok((program, source)) => program.has_value(&table.names[0], source.as_ref()),
        // The model may need the column.
        Err(_) => probe(&table).is_ok(),
    };
    if is_value { table } else { labelled }
}

/// Takes the columns of text for labels, unless one is headed by a value of the model and so must hold numbers.
pub fn labels(columns: Vec<LabelColumn>, program: &Program, source: Option<&Source>) -> Result<Labels> {
    let mut labels = Labels::default();
    for LabelColumn { name, cells, fault } in columns {
        if let Some(fault) = fault.filter(|_| program.has_value(&name, source)) {
            return Err(fault.into());
        }
        labels.names.push(name);
        labels.rows.resize(cells.len(), Vec::new());
        labels.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
    }
    if !labels.is_empty() {
        say(&format!("the text under {} labels the sets, and changes no value", list_names(&labels.names)));
    }
    Ok(labels)
}

fn grid(text: &str) -> Result<Grid, String> {
    const FORM: &str = "expected NAME=LO:HI:N, or NAME=LO:HI:N:log";
    let (name, range) = text.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or(FORM)?;
    let (lo, hi, points, log) = match range.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        [lo, hi, points] => (lo, hi, points, false),
        [lo, hi, points, "log"] => (lo, hi, points, true),
        _ => return Err(FORM.to_owned()),
    };
    let (lo, hi) = (finite(lo)?, finite(hi)?);
    let points = (points.parse().ok().filter(|&points| points > 0))
        .ok_or_else(|| format!("N is how many values to take, and `{points}` is no whole number above 0"))?;
    if points == 1 && lo != hi {
        return Err("one value cannot be both LO and HI".to_owned());
    }
    if log && (lo <= 0.0 || hi <= 0.0) {
        return Err("with `:log`, LO and HI must be above 0".to_owned());
    }
    Ok(Grid { name: name.trim().to_owned(), lo, hi, points, log })
}
