//! Sends a job's rows to the live view while the job runs.

use std::sync::Arc;
use std::time::Instant;

use super::{MAX_VIEW_POINTS, View};
use crate::diagnostic::Result;
use crate::report::Recording;
use crate::results::Table;
use crate::results::parts::{Assembly, ResultChunk, TableSchema};
use crate::simulate::part::LIVE_FLUSH_INTERVAL;

pub struct Feed<'a> {
    view: Arc<View>,
    schema: &'a TableSchema,
    flushed: Instant,
}

impl<'a> Feed<'a> {
    pub fn new(view: Arc<View>, schema: &'a TableSchema) -> Self {
        view.lock().upcoming.sets = schema.sets;
        Self { view, schema, flushed: Instant::now() }
    }

    /// Call this after each chunk. Statistics have no rows until the last run has ended, so the view previews the
    /// statistics of the runs so far.
    pub fn after(&mut self, chunk: &ResultChunk, assembly: &mut Assembly) -> Result<()> {
        let (schema, has_statistics) = (self.schema, self.schema.has_statistics());
        if let ResultChunk::Done(record) = chunk
            && has_statistics
            && schema.shown_swept().is_empty()
            && (2..schema.total()).contains(&record.end)
            && self.view.is_watched()
        {
            let mut recording = Recording::new(MAX_VIEW_POINTS);
            let (every, first_step) = schema.axis.spacing();
            recording.every = if first_step.is_some() { 0 } else { every.unwrap_or(1) };
            if assembly.preview(record.end as u32, &mut recording).and_then(|()| recording.finish()).is_ok() {
                self.view.preview(record.end as u32, recording);
            }
        }
        if has_statistics
            && (matches!(chunk, ResultChunk::Done(_)) || self.flushed.elapsed() > LIVE_FLUSH_INTERVAL / 2)
        {
            assembly.flush()?;
            self.flushed = Instant::now();
        }
        if schema.sets > 1 {
            let mut shared = self.view.lock();
            let results = shared.current();
            results.finished_sets = results.finished_sets.max(finished_sets(schema, chunk));
        }
        Ok(())
    }
}

/// How many parameter sets are known to have finished, once this chunk has come. Chunks come in the order of their sets.
fn finished_sets(schema: &TableSchema, chunk: &ResultChunk) -> u64 {
    match chunk {
        ResultChunk::Done(record) => schema.set_of(record.end),
        ResultChunk::Reals { run, row, rows, .. } => {
            schema.set_of(run + schema.axis.rows().map_or(0, |per_run| (row + rows) / per_run))
        }
        ResultChunk::Counts { run, .. } => schema.set_of(*run),
        ResultChunk::Sums { set, .. } | ResultChunk::Tallies { set, .. } => *set,
        ResultChunk::Failed(failed) => failed.set + 1,
        _ => 0,
    }
}
