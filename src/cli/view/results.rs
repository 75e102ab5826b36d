//! What one run has given the view to show.

use std::sync::Arc;

use serde_json::{Value, json};

use super::scene::Frame;
use crate::model::agents::legend::Colours;
use crate::report::figure::{Figure, recolour};
use crate::report::{Recorder, Recording};

#[derive(Clone, Default)]
pub struct Results {
    pub run: u64,
    /// The view's revision at which `recorder`, `preview` or `summary` was last replaced.
    pub revision: u64,
    /// Whether the run has ended with results that are worth keeping when a later run fails.
    pub is_complete: bool,

    pub has_agents: bool,
    pub frame: Option<Arc<Frame>>,
    /// The colours of an agent model's columns, which agree with the key.
    pub colours: Colours,

    pub recorder: Option<Recorder>,
    /// A number of finished runs and their statistics, shown until the table has its first row.
    pub preview: Option<(u32, Arc<Recording>)>,
    /// The run's summary, as far as it is known.
    pub summary: Value,
    pub sets: u64,
    pub finished_sets: u64,
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Reply<'a> {
    run: u64,
    is_complete: bool,
    satisfiable: &'a Value,
    figures: &'a [Figure],
}

impl Results {
    /// What the page needs in order to decide what to fetch. The version changes whenever the figures do.
    pub fn describe(&self) -> Value {
        let rows = self.recorder.as_ref().map_or(0, |recorder| recorder.lock().rows_seen());
        json!({
            "run": self.run, "version": format!("{} {rows} {}", self.revision, self.finished_sets),
            "hasAgents": self.has_agents, "isComplete": self.is_complete,
        })
    }

    /// The figures as JSON. Each says so if it shows only some of the job's runs or sets.
    pub fn figures(&self) -> serde_json::Result<Vec<u8>> {
        let recording = self.recorder.as_ref().map(|recorder| recorder.lock().clone());
        let preview = self.preview.as_ref().filter(|_| recording.iter().all(|own| own.rows_seen() == 0));
        let shown = preview.map(|preview| &*preview.1).or(recording.as_ref());
        let mut figures = shown.map_or(Vec::new(), |recording| recording.figures(&self.summary));
        let Self { run, is_complete, sets, finished_sets, .. } = *self;
        let omission = match preview {
            Some((runs, _)) => Some(format!("These are the first {runs} runs.")),
            None => (!is_complete && sets > 1 && finished_sets < sets).then(|| {
                format!(
                    "The sweep is not complete: {finished_sets} of its {sets} parameter sets have finished."
                )
            }),
        };
        figures.iter_mut().for_each(|figure| figure.omissions.extend(omission.clone()));
        recolour(&mut figures, &self.colours);
        let satisfiable = &self.summary["result"]["satisfiable"];
        serde_json::to_vec(&Reply { run, is_complete, satisfiable, figures: &figures })
    }
}
