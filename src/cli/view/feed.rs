//! Gets a job's rows to the view while the job goes on.

use std::sync::Arc;
use std::time::Instant;

use super::{ROOM, View};
use crate::diagnostic::Result;
use crate::results::Table;
use crate::results::parts::{Assembly, Axis, Form, Piece};
use crate::results::report::Recording;
use crate::simulate::part::LIVE_ROWS;

pub struct Feed<'a> {
    view: Arc<View>,
    form: &'a Form,
    flushed: Instant,
}

impl<'a> Feed<'a> {
    pub fn new(view: Arc<View>, form: &'a Form) -> Self {
        Self { view, form, flushed: Instant::now() }
    }

    /// Statistics have no row until the last run has ended, so those of the first runs stand in.
    pub fn after(&mut self, piece: &Piece, assembly: &mut Assembly) -> Result<()> {
        let (form, has_statistics) = (self.form, self.form.has_statistics());
        if let Piece::Done(mark) = piece
            && has_statistics
            && form.swept.is_empty()
            && (2..form.total()).contains(&mark.end)
            && self.view.is_watched()
        {
            let mut recording = Recording::new(ROOM);
            recording.every = if let Axis::Steps { every, .. } = form.axis { every } else { 1 };
            if assembly.preview(mark.end as u32, &mut recording).and_then(|()| recording.finish()).is_ok() {
                self.view.preview(mark.end as u32, recording);
            }
        }
        if has_statistics && (matches!(piece, Piece::Done(_)) || self.flushed.elapsed() > LIVE_ROWS / 2) {
            assembly.flush()?;
            self.flushed = Instant::now();
        }
        Ok(())
    }
}
