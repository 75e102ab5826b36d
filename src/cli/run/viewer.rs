//! Gets a run's results to its report, its plot and its view.

use std::sync::Arc;

use crate::cli::foreign;
use crate::cli::interrupt::Cancel;
use crate::cli::view::{self, Feed, View, ViewObserver};
use crate::diagnostic::Result;
use crate::engine::{Family, LiveFeed, Method, Program, TableSchema, Viewer};
use crate::model::agents::AgentModel;
use crate::report::{MAX_PAGE_POINTS, Recorder, Tee};
use crate::results::Table;
use crate::results::summary::Detail;
use crate::simulate::agents::Observer;

pub struct RunViewer {
    method: Method,
    /// Given if anything is drawn.
    pub recorder: Option<Recorder>,
    view: Option<Arc<View>>,
    cancel: Cancel,
}

impl RunViewer {
    pub fn new(program: &Program, has_pictures: bool, view: Option<Arc<View>>, cancel: Cancel) -> Self {
        let room = has_pictures.then_some(MAX_PAGE_POINTS).or(view.as_ref().map(|_| view::MAX_VIEW_POINTS));
        Self { method: program.interface.method(), recorder: room.map(Recorder::new), view, cancel }
    }
}

impl Viewer for RunViewer {
    fn start(&self, seed: u64) -> Result<()> {
        let family = self.method.family();
        if family == Family::Agents {
            foreign::report_crashes();
        }
        self.view
            .iter()
            .try_for_each(|view| view.start((family.name(), seed), self.recorder.clone(), &self.cancel))
    }

    fn draws(&self) -> bool {
        self.recorder.is_some()
    }

    fn record<'t>(&self, table: Box<dyn Table + 't>, detail: &Detail) -> Box<dyn Table + 't> {
        let Some(recorder) = &self.recorder else { return table };
        let mut recording = recorder.lock();
        (recording.every, recording.is_exploration) = (
            if detail.first_step.is_some() { 0 } else { detail.every.unwrap_or(1) },
            Some(self.method == Method::Explore),
        );
        recording.measures.clone_from(&detail.measures);
        Box::new(Tee(table, recorder.clone()))
    }

    fn live_feed<'s>(&self, schema: &'s TableSchema) -> Option<LiveFeed<'s>> {
        let mut feed = Feed::new(self.view.clone()?, schema);
        Some(Box::new(move |chunk, assembly| feed.after(chunk, assembly)))
    }

    fn agent_observer(&self, model: &AgentModel) -> Option<Box<dyn Observer>> {
        Some(Box::new(ViewObserver::new(self.view.clone()?, model, self.cancel.clone())))
    }
}
