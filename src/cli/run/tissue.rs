//! The options for pictures of agents, and the observer that keeps the steps which those show.

use std::io::BufWriter;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::cli::console::Console;
use crate::cli::given::Given;
use crate::cli::interrupt::Cancel;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::engine::options::parse;
use crate::engine::{AgentJob, Axis, Family};
use crate::files::Replacement;
use crate::report::clock::Clock;
use crate::report::plot::{self, Frame, LAST_STEP};
use crate::report::tissue::{Extent, Limited, Scene, Style};
use crate::simulate::agents::{Observer, StepView};

/// The options of this file.
pub const OPTIONS: [&str; 8] =
    ["animation", "fps", "colour", "axes", "radius", "length-unit", "grid-extent", "camera"];
const DEFAULT_FRAMES_PER_SECOND: f64 = 10.0;
/// Beyond either of these, an animation keeps only every other of its frames.
const MAX_FRAMES: usize = 1024;
const MAX_BYTES: usize = 1 << 30;

#[derive(clap::Args)]
#[command(next_help_heading = "Pictures of agents")]
#[group(id = "tissue")]
pub struct Arguments {
    /// Write an animated PNG of the agents, with a frame for each reported step and for the last
    #[arg(long, value_name = "FILE", value_parser = animation_file, conflicts_with = "shard")]
    pub animation: Option<PathBuf>,
    /// The animation's frames a second [default: 10]
    #[arg(long, value_name = "N", requires = "animation", value_parser = frame_rate)]
    fps: Option<f64>,
    /// The variable that colours the agents, or `agent.type` or `agent.state`; a second colours a grid under them [default: one whose values have names]
    #[arg(long, alias = "color", value_name = "NAME[=LOW:HIGH],...", value_delimiter = ',', value_parser = Limited::parse)]
    colour: Vec<Limited>,
    /// The two or three variables that place the agents; those beyond a range are left out [default: those named like a position]
    #[arg(long, value_name = "NAME[=LOW:HIGH],...", value_delimiter = ',', value_parser = Limited::parse)]
    axes: Vec<Limited>,
    /// The agents' radius, in the units of the axes [default: half the distance between neighbours]
    #[arg(long, value_name = "R", value_parser = radius)]
    radius: Option<f64>,
    /// The unit that the axes' labels name, as in µm
    #[arg(long, value_name = "TEXT")]
    length_unit: Option<String>,
    /// The ranges of x and y that a grid of discrete agents covers [default: its columns and rows, or a guess from the other agents]
    #[arg(long, value_name = "LOW:HIGH,LOW:HIGH", value_parser = extent, allow_hyphen_values = true)]
    grid_extent: Option<Extent>,
    /// Where three axes are seen from, in degrees [default: 26,36]
    #[arg(long, value_name = "AZIMUTH,ELEVATION", value_parser = camera, allow_hyphen_values = true)]
    camera: Option<[f64; 2]>,
}

fn animation_file(text: &str) -> Result<PathBuf, &'static str> {
    let is_png = [".png", ".apng"].iter().any(|ending| text.to_lowercase().ends_with(ending));
    is_png.then(|| text.into()).ok_or("the name must end in .png or .apng")
}

fn frame_rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.1..=100.0).contains(rate)).ok_or("it must be a number from 0.1 to 100")
}

fn radius(text: &str) -> Result<f64, String> {
    let fits = |radius: &f64| (*radius as f32).is_normal();
    Some(parse::positive(text)?)
        .filter(fits)
        .ok_or_else(|| "it must lie within the range of a `float`".to_owned())
}

fn extent(text: &str) -> Result<Extent, &'static str> {
    let range = |text: &str| {
        Some(Limited::parse(&format!("x={text}")).ok()?.limits)
            .filter(|ends| ends.iter().all(|end| end.is_finite()))
    };
    let ranges = text.split_once(',').and_then(|(x, y)| range(x).zip(range(y)));
    ranges.map(Into::into).ok_or("write it as in 0:500,0:500")
}

fn camera(text: &str) -> Result<[f64; 2], &'static str> {
    let within = |text: &str, range: std::ops::RangeInclusive<f64>| {
        text.trim().parse().ok().filter(|angle| range.contains(angle))
    };
    let angles = text
        .split_once(',')
        .and_then(|(turn, rise)| within(turn, -360.0..=360.0).zip(within(rise, 5.0..=85.0)));
    angles
        .map(Into::into)
        .ok_or("write it as in 30,45, with an elevation from 5 to 85; two --axes give a flat picture")
}

impl Arguments {
    /// Refuses options that nothing would obey. `plots_agents` says whether `--plot` draws the agents.
    pub fn check(&self, given: &Given, family: Family, plots_agents: bool) -> Result<()> {
        let own = OPTIONS.into_iter().find(|option| given.has(option));
        let Some(option) = plots_agents.then_some("plot-figure agents").or(own) else { return Ok(()) };
        if family != Family::Agents {
            let family = family.name();
            Err(Failure::usage(format!(
                "--{option} is for agents, and this model is of the `{family}` family"
            )))
        } else if !plots_agents && self.animation.is_none() && !given.has("view") {
            let error = Diagnostic::error(format!("--{option} needs a picture of the agents"));
            Err(error.help("add --view, --animation FILE, or --plot FILE --plot-figure agents").misuse())
        } else if given.has("gpus") && (plots_agents || self.animation.is_some()) {
            Err(Failure::usage("a picture of agents shows one run, so it cannot go with --gpus"))
        } else if !matches!(self.axes.len(), 0 | 2 | 3) {
            Err(Failure::usage("--axes takes two or three variables, as in x,y"))
        } else {
            Ok(())
        }
    }

    pub fn style(&self, clock: Clock) -> Style {
        let Self { radius, grid_extent, camera, .. } = *self;
        Style {
            colour: self.colour.clone(),
            axes: self.axes.clone(),
            radius,
            length_unit: self.length_unit.clone(),
            grid_extent,
            camera,
            clock,
        }
    }

    /// Writes the frames that `capture` has kept for the animation.
    pub fn animate(
        &self,
        mut file: Replacement,
        capture: &Capture,
        cancel: &Cancel,
        console: &Console,
    ) -> Result<()> {
        let kept = capture.lock();
        let Some(scene) = kept.scene.as_ref().filter(|_| !kept.animated.is_empty()) else {
            return Err(Failure::new("--animation: the run was not made anew, so there are no frames"));
        };
        let (frames, rate) = (Vec::from_iter(&kept.animated), self.fps.unwrap_or(DEFAULT_FRAMES_PER_SECOND));
        let mut notes =
            plot::animate(scene, &frames, (&mut BufWriter::new(&mut file), rate), &|| cancel.check())?;
        notes.extend((kept.stride > 1).then(|| {
            format!("Only one in {} of the reported steps has a frame. --every chooses fewer.", kept.stride)
        }));
        console.show(&Vec::from_iter(
            notes.iter().map(|note| Diagnostic::warning(format!("--animation: {note}"))),
        ));
        file.commit()
    }
}

/// Keeps the agents of the steps that a plot or an animation shows. Their axes and colours depend on all those steps, so
/// they are drawn after the run.
#[derive(Clone)]
pub struct Capture(Arc<Mutex<Kept>>);

struct Kept {
    scene: Option<Arc<Scene>>,
    /// The steps of the plot that are still to come, in ascending order.
    wanted: Vec<u64>,
    plotted: Vec<Frame>,
    /// Says which wanted step the run has not reached, if any.
    note: Option<String>,
    has_animation: bool,
    reported: Option<Axis>,
    animated: Vec<Frame>,
    /// One in this many reported steps has a frame.
    stride: u64,
}

impl Capture {
    /// None if neither picture is wanted.
    pub fn new(plotted_steps: Option<&[u64]>, has_animation: bool) -> Option<Self> {
        let (scene, plotted, note, reported, animated) = Default::default();
        let wanted = plotted_steps.unwrap_or_default().to_vec();
        let kept = Kept { scene, wanted, plotted, note, has_animation, reported, animated, stride: 1 };
        (plotted_steps.is_some() || has_animation).then(|| Self(Arc::new(Mutex::new(kept))))
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin(&self, job: &AgentJob, scene: Arc<Scene>) -> Result<()> {
        let mut kept = self.lock();
        if !job.is_single {
            let option = if kept.has_animation { "--animation" } else { "--plot-figure agents" };
            let error =
                Diagnostic::error(format!("{option} shows one run, so it cannot go with --runs or a sweep"));
            return Err(error.help("with the same --seed, a lone run is the first of several").misuse());
        }
        if let Some(step) = kept.wanted.iter().find(|&step| *step != LAST_STEP && !job.steps.contains(step)) {
            let (first, last) = (job.steps.start(), job.steps.end());
            return Err(Failure::usage(format!(
                "--plot-figure has step {step}, and the run goes from {first} to {last}"
            )));
        }
        (kept.scene, kept.reported) = (Some(scene), Some(job.reported.clone()));
        Ok(())
    }

    /// Draws the plot's steps. Gives the file's bytes, and notes on what the picture leaves out.
    pub fn plot(&self, request: &plot::Request) -> Result<(Vec<u8>, Vec<String>)> {
        let kept = self.lock();
        let Some(scene) = kept.scene.as_ref().filter(|_| !kept.plotted.is_empty()) else {
            return request.placeholder("The run was not made anew, so there are no agents to draw.");
        };
        let (bytes, mut notes) = request.draw_agents(scene, &Vec::from_iter(&kept.plotted))?;
        notes.extend(kept.note.clone());
        Ok((bytes, notes))
    }
}

impl Kept {
    /// The first step from `step` on that the animation has a frame for, or `u64::MAX`.
    fn next_frame(&self, step: u64) -> u64 {
        let reported = self.reported.as_ref().filter(|_| self.has_animation);
        reported
            .map_or(u64::MAX, |axis| axis.step_of_row(axis.rows_before(step).next_multiple_of(self.stride)))
    }
}

impl Observer for Capture {
    fn observe(&self, &StepView { step, is_last, lists, .. }: &StepView) -> Result<u64> {
        let kept = &mut *self.lock();
        let is_plotted = kept.wanted.first().is_some_and(|&next| next == step || is_last);
        let is_animated = kept.has_animation && (is_last || kept.next_frame(step) == step);
        if let Some(scene) = kept.scene.as_ref().filter(|_| is_plotted || is_animated) {
            let frame = Frame::of(scene, step, &lists()?);
            kept.plotted.extend(is_plotted.then(|| frame.clone()));
            kept.animated.extend(is_animated.then_some(frame));
        }
        kept.wanted.retain(|&wanted| wanted > step);
        if let Some(missed) = kept.wanted.first().filter(|&&next| is_last && next != LAST_STEP) {
            kept.note = Some(format!(
                "The run ended before step {missed}, so step {step} is the last that is shown."
            ));
        }
        let bytes = || kept.animated.iter().map(Frame::bytes).sum::<usize>();
        if is_animated
            && !is_last
            && (kept.animated.len() > MAX_FRAMES || kept.animated.len() > 2 && bytes() > MAX_BYTES)
        {
            kept.animated = std::mem::take(&mut kept.animated).into_iter().step_by(2).collect();
            kept.stride *= 2;
        }
        Ok(kept.next_frame(step + 1).min(kept.wanted.first().copied().unwrap_or(u64::MAX)) - step)
    }
}
