//! `cytoforge run`

mod arguments;
mod population;
mod tissue;
mod viewer;

use std::io::Write;
use std::sync::Arc;

pub use arguments::Arguments;
pub use tissue::{Capture, OPTIONS as TISSUE_OPTIONS};

use super::console::{Console, as_flag};
use super::given::Given;
use super::interrupt::Cancel;
use super::view::{self, View};
use super::{foreign, outputs};
use crate::diagnostic::Result;
use crate::engine::{Destination, Engine, Family, Model, OptLevel, Program, RunRequest, Solution};
use crate::files::log::{FileLog, Listener, Use};
use crate::files::{Replacement, overwrites};
use viewer::RunViewer;

/// Makes any number of runs in one process, as `watch` and the view do.
#[derive(Default)]
pub struct Runner {
    pub engine: Engine,
    pub cancel: Cancel,
    pub view: Option<Arc<View>>,
    /// Each run is made whole and anew, and so leaves no checkpoint.
    pub is_disposable: bool,
    /// The runs are only looked at, and write no files.
    pub discards_outputs: bool,
    /// Stands in for a seed that would be drawn.
    pub seed: Option<u64>,
    pub opt_level: OptLevel,
    pub file_listener: Option<Listener>,
    /// Called with each program before it is compiled.
    pub on_program: Option<OnProgram>,
    /// The seconds of the last simulation that came to its end.
    pub simulated: Option<f64>,
}

type OnProgram = Box<dyn FnMut(&Program)>;

pub fn run(arguments: &Arguments, given: &Given) -> Result<()> {
    let Some(listener) = arguments.viewing.listen()? else { return Runner::new(given).run(arguments, given) };
    // With a view, only the first run writes anything and gives the exit status.
    let view = arguments.viewing.serve(listener, &arguments.model, view::clock(), || {})?;
    let mut runner =
        Runner { view: Some(view.clone()), file_listener: Some(view::note_file), ..Runner::new(given) };
    view.host(&mut || {
        let outcome = runner.run(arguments, given);
        (runner.seed, runner.discards_outputs) = (view.seed(), true);
        outcome
    })
}

impl Runner {
    pub fn new(given: &Given) -> Self {
        Self { engine: given.invocation.engine(), ..Self::default() }
    }

    pub fn run(&mut self, arguments: &Arguments, given: &Given) -> Result<()> {
        self.view.iter().for_each(|view| view.prepare());
        let on_progress =
            self.view.clone().map(|view| Box::new(move |fraction| view.progress(fraction)) as _);
        let console = Console {
            cancel: self.cancel.clone(),
            file_listener: self.file_listener,
            on_progress,
            ..Console::default()
        };
        let outcome = self.simulate(arguments, given, &console);
        foreign::restore_output();
        outcome
    }

    fn request(&self, arguments: &Arguments, given: &Given) -> RunRequest {
        let mut request =
            RunRequest { default_seed: self.seed, opt_level: self.opt_level, ..arguments.request(given) };
        request.sharing.is_disposable = self.is_disposable;
        if self.discards_outputs {
            request.output = Some(if cfg!(windows) { "NUL" } else { "/dev/null" }.into());
            (request.other_outputs, request.agents.snapshots, request.save_state) = (Vec::new(), None, None);
        }
        request
    }

    fn simulate(&mut self, arguments: &Arguments, given: &Given, console: &Console) -> Result<()> {
        let (request, log, started) =
            (self.request(arguments, given), FileLog::new(self.file_listener), std::time::Instant::now());
        // A file that the command line names twice is refused before anything is read.
        arguments.named_inputs().for_each(|path| log.note(path, Use::Read));
        overwrites::refuse(&request.outputs(), &log)?;
        let model = Model::open(&arguments.model, &arguments.program.common.include, console)?;
        let opening = started.elapsed().as_secs_f64();
        let job = self
            .engine
            .while_device_starts(request, |request| self.engine.prepare(&model, request, console))?;
        outputs::check_names(&job.request().other_outputs)?;
        job.request().outputs().iter().for_each(|(_, path)| log.note(path, Use::Write));
        let compiled = job.compiled();
        self.on_program.iter_mut().for_each(|tell| tell(compiled.program()));

        let plotted_steps = arguments.pictures.plotting.steps_of_agents();
        arguments.tissue.check(given, compiled.program().interface.family(), plotted_steps.is_some())?;

        // These files are opened first, so that a wrong path does not cost a whole simulation.
        let open = Replacement::of_option;
        let (summary_file, pictures, animation) = match self.discards_outputs {
            true => (None, None, None),
            false => {
                (open(&arguments.summary)?, arguments.pictures.open()?, open(&arguments.tissue.animation)?)
            }
        };
        let viewer = RunViewer {
            style: arguments.tissue.style(arguments.pictures.clock(compiled.program())),
            capture: Capture::new(plotted_steps.filter(|_| pictures.is_some()), animation.is_some()),
            ..RunViewer::new(compiled.program(), pictures.is_some(), self.view.clone(), self.cancel.clone())
        };
        let has_native_code = compiled.program().interface.family() == Family::Agents;
        let diverted =
            (has_native_code && job.request().output.is_none()).then(foreign::divert_output).flatten();
        let mut stdout: Box<dyn Write + Send> =
            diverted.map_or(Box::new(std::io::stdout()), |file| Box::new(file));
        let solution =
            self.engine.execute(job, Destination { stream: Some(&mut *stdout), viewer: Some(&viewer) });
        console.end_progress();

        let Solution { mut summary, failure, .. } = solution?;
        summary.seconds.read += opening;
        summary.spell_options(as_flag);
        self.simulated = Some(summary.seconds.simulate);
        self.view.iter().for_each(|view| view.summarise(serde_json::json!(summary), failure.is_some()));
        summary_file.map(|file| summary.save(file)).transpose()?;
        if let Some((pictures, recorder)) = pictures.zip(viewer.recorder) {
            pictures.draw_run(
                &arguments.model,
                compiled.program(),
                (&summary, failure.as_ref()),
                (&recorder, viewer.capture.as_ref()),
                console,
            )?;
        }
        if let Some((file, capture)) = animation.zip(viewer.capture) {
            arguments.tissue.animate(file, &capture, &self.cancel, console)?;
        }
        failure.map_or(Ok(()), Err)
    }
}
