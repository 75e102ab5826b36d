//! The options of `run` that give it several parameter sets.

use std::path::PathBuf;

use super::options::finite;
use crate::diagnostic::Result;
use crate::read;
use crate::simulate::sweep::{Grid, Streams, Sweep};

#[derive(clap::Args)]
#[command(next_help_heading = "Sweeps")]
pub struct Sweeping {
    /// Give NAME N values from LO to HI, in equal ratios with `:log`; repeat it for a grid
    #[arg(long, value_name = "NAME=LO:HI:N[:log]", value_parser = grid)]
    sweep: Vec<Grid>,
    /// A CSV table with names for its header and one parameter set a row
    #[arg(long, value_name = "FILE")]
    pub params: Option<PathBuf>,
    /// Whether the sets share their random numbers [default: common]
    #[arg(long, value_enum)]
    pub streams: Option<Streams>,
}

impl Sweeping {
    /// The file's rows change most slowly, and the last grid fastest.
    pub fn read(&self) -> Result<Sweep> {
        let mut sweep = Sweep::default();
        if let Some(path) = &self.params {
            let table = read::table::numbers(&read::text::load(path)?)?;
            sweep.add_rows(table.names, table.values)?;
        }
        self.sweep.iter().try_for_each(|grid| sweep.add_grid(grid.clone()))?;
        sweep.streams = self.streams.unwrap_or_default();
        Ok(sweep)
    }

    /// The option that sweeps `name`.
    pub fn option(&self, name: &str) -> &'static str {
        if self.sweep.iter().any(|grid| grid.name == name) { "--sweep" } else { "--params" }
    }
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
