//! What a job gives: its numbers, the status of each parameter set, and the summary.

use std::borrow::Cow;

use crate::diagnostic::{Failure, Result};
use crate::results::agent_tables::AgentTable;
use crate::results::buffers::Buffer;
use crate::results::columns::{Cells, Column, ColumnTable};
use crate::results::format::with_table;
use crate::results::labels::{Labelled, Labels};
use crate::results::parts::{Assembly, Axis, CheckpointRecord, ResultChunk, TableSchema};
use crate::results::summary::Summary;
use crate::results::{Table, Value};
use crate::simulate::sweep::Sweep;

/// Trajectories are turned into rows about this many numbers at a time.
const VALUES_A_CHUNK: usize = 1 << 18;

pub struct Solution {
    pub summary: Summary,
    /// A failure that has still left results, as when some sets of a sweep fail or a search runs out of memory.
    pub failure: Option<Failure>,
    /// The parameter sets that failed, from 0 and in order. Their values are `nan`, and the summary has the causes.
    pub failed_sets: Vec<u64>,
    /// What the rows and columns stand for. `explore` and a formula's `stepwise` have none.
    pub schema: Option<TableSchema>,
    pub sweep: Sweep,
    pub values: Values,
    /// For each agent type, its agents at the end of each run, if the request keeps them.
    pub agents: Vec<AgentTable>,
}

#[derive(Default)]
pub enum Values {
    /// The results went to a file or a stream.
    #[default]
    Written,
    /// A reaction network's runs, unless they are reduced to statistics.
    Trajectories(Trajectories),
    Table(ColumnTable),
    /// A formula's answer, as SAT solvers print it.
    Answer(String),
}

pub struct Trajectories {
    /// The numbers of sets, runs, times and columns. The schema has the times and the columns' names.
    pub shape: [usize; 4],
    /// In that order of axes, with the last changing fastest.
    pub values: Buffer,
}

/// What the axes of [`Trajectories`] stand for, under the headings of the command's table.
pub struct TrajectoryHeader {
    /// The labels and the swept values, with a cell for each set. A job without parameter sets has none.
    pub of_sets: Vec<Column>,
    /// Whether the table has a column of runs.
    pub has_runs: bool,
    /// None in a table of measures, whose runs have one row each.
    pub times: Option<Vec<f64>>,
    pub names: Vec<String>,
}

impl Solution {
    /// Given if the values are trajectories.
    pub fn trajectory_header(&self) -> Option<TrajectoryHeader> {
        let schema = self.schema.as_ref()?;
        let Values::Trajectories(_) = &self.values else { return None };
        let times = if let Axis::Times(times) = &schema.axis { Some(times.clone()) } else { None };
        let mut empty = ColumnTable::default();
        Labelled::new(Box::new(&mut empty), &schema.labels.names).columns(&schema.header()).ok()?;
        let mut of_sets = empty.columns;
        let others = of_sets.split_off(schema.labels.names.len() + schema.swept.len());
        let names = others
            .into_iter()
            .skip(schema.axis.width() + usize::from(schema.each))
            .map(|column| column.name)
            .collect();

        let (labels, swept) = of_sets.split_at_mut(schema.labels.names.len());
        for (place, column) in labels.iter_mut().enumerate() {
            (0..schema.sets)
                .for_each(|set| column.cells.push(Value::Text(&schema.labels.of(set, schema.sets)[place])));
        }
        for (column, values) in swept.iter_mut().zip(self.sweep.columns()) {
            column.cells = Cells::Reals(values);
        }
        Some(TrajectoryHeader { of_sets, has_runs: schema.each, times, names })
    }

    /// The table that the command writes. A formula has none. For trajectories it is made now.
    pub fn table(&self) -> Result<Option<Cow<'_, ColumnTable>>> {
        match (&self.values, &self.schema) {
            (Values::Table(table), _) => Ok(Some(Cow::Borrowed(table))),
            (Values::Trajectories(trajectories), Some(schema)) => {
                let mut table = ColumnTable::default();
                match schema.labels.is_empty() {
                    true => self.write_trajectories(trajectories, schema, &mut &mut table),
                    false => self.write_trajectories(
                        trajectories,
                        schema,
                        &mut Labelled::new(Box::new(&mut table), &schema.labels.names),
                    ),
                }?;
                Ok(Some(Cow::Owned(table)))
            }
            _ => Ok(None),
        }
    }

    /// What the command prints: the table as CSV, or a formula's answer.
    pub fn to_text(&self) -> Result<String> {
        let mut text = Vec::new();
        let mut write_csv = |labels: &Labels, write: &dyn Fn(&mut dyn Table) -> Result<()>| {
            with_table(&mut text, String::new(), (None, labels), |mut table| {
                write(&mut *table).and_then(|()| table.finish())
            })
            .map(drop)
        };
        match (&self.values, &self.schema) {
            (Values::Answer(answer), _) => return Ok(answer.clone()),
            (Values::Table(table), _) => write_csv(&Labels::default(), &|csv| table.write(csv))?,
            (Values::Trajectories(trajectories), Some(schema)) => {
                write_csv(&schema.labels, &|csv| self.write_trajectories(trajectories, schema, csv))?
            }
            _ => {}
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    fn write_trajectories(
        &self,
        trajectories: &Trajectories,
        schema: &TableSchema,
        table: &mut dyn Table,
    ) -> Result<()> {
        let ([_, _, times, columns], total) =
            (trajectories.shape.map(|length| length as u64), schema.total());
        debug_assert_eq!(schema.axis.rows(), Some(times));
        let mut assembly = Assembly::new(schema, table, std::env::temp_dir());
        let mut take = |chunk| assembly.take(&chunk, &mut || Ok(()));
        take(ResultChunk::Checked(total))?;
        let rows_a_chunk = (VALUES_A_CHUNK / (columns as usize + schema.swept.len() + 2)).max(1);
        for first in (0..total * times).step_by(rows_a_chunk) {
            let end = (first + rows_a_chunk as u64).min(total * times);
            let swept = self.sweep.values(schema.set_of(first / times)..schema.set_of((end - 1) / times) + 1);
            let values = trajectories.values[(first * columns) as usize..(end * columns) as usize].to_vec();
            take(ResultChunk::Reals {
                run: first / times,
                row: first % times,
                rows: end - first,
                swept,
                values,
            })?;
        }
        take(ResultChunk::Done(CheckpointRecord { end: total, ..CheckpointRecord::default() }))
    }
}
