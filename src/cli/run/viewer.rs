//! Gets a run's results to its report, its plot and its view.

use std::sync::Arc;

use super::Capture;
use crate::cli::foreign;
use crate::cli::interrupt::Cancel;
use crate::cli::view::{self, Feed, View, ViewObserver};
use crate::diagnostic::Result;
use crate::engine::{AgentJob, Family, LiveFeed, Method, Program, TableSchema, Viewer};
use crate::report::tissue::{Scene, Style};
use crate::report::{MAX_PAGE_POINTS, Recorder, Tee};
use crate::results::Table;
use crate::results::summary::Detail;
use crate::simulate::agents::{Observer, StepView};

pub struct RunViewer {
    pub method: Method,
    /// Given if anything is drawn.
    pub recorder: Option<Recorder>,
    pub style: Style,
    /// Given if the agents are drawn in a file.
    pub capture: Option<Capture>,
    pub view: Option<Arc<View>>,
    pub cancel: Cancel,
}

impl RunViewer {
    pub fn new(program: &Program, has_pictures: bool, view: Option<Arc<View>>, cancel: Cancel) -> Self {
        let room = has_pictures.then_some(MAX_PAGE_POINTS).or(view.as_ref().map(|_| view::MAX_VIEW_POINTS));
        let (method, recorder) = (program.interface.method(), room.map(Recorder::new));
        Self { method, recorder, style: Style::default(), capture: None, view, cancel }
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
        recording.clock.clone_from(&self.style.clock);
        Box::new(Tee(table, recorder.clone()))
    }

    fn live_feed<'s>(&self, schema: &'s TableSchema) -> Option<LiveFeed<'s>> {
        let mut feed = Feed::new(self.view.clone()?, schema);
        Some(Box::new(move |chunk, assembly| feed.after(chunk, assembly)))
    }

    fn agent_observer(&self, job: &AgentJob) -> Result<Option<Box<dyn Observer>>> {
        if self.view.is_none() && self.capture.is_none() {
            return Ok(None);
        }
        let scene = Arc::new(Scene::of_style(job.model, job.legend, &self.style)?);
        self.capture.iter().try_for_each(|capture| capture.begin(job, scene.clone()))?;
        let colours = job.legend.colours_of_columns(job.columns);
        let of_view =
            self.view.clone().map(|view| ViewObserver::new(view, scene, colours, self.cancel.clone()));
        Ok(Some(Box::new(Observers(self.capture.clone(), of_view))))
    }
}

struct Observers(Option<Capture>, Option<ViewObserver>);

impl Observer for Observers {
    fn observe(&self, sight: &StepView) -> Result<u64> {
        let of_files = self.0.as_ref().map_or(Ok(u64::MAX), |capture| capture.observe(sight))?;
        Ok(of_files.min(self.1.as_ref().map_or(Ok(u64::MAX), |view| view.observe(sight))?))
    }
}
