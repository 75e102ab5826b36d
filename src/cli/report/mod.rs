//! `cytoforge report`, and the options `--report` and `--plot` of `run`.

mod provenance;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::console::{Console, as_flag};
use super::outputs;
use super::run::Capture;
use crate::diagnostic::{Context, Diagnostic, Failure, Result};
use crate::engine::options::parse::names;
use crate::engine::{CheckRequest, CompileOptions, CompiledModel, Method, Model, Program, Silent, spell};
use crate::files::log::FileLog;
use crate::files::{Replacement, gzip, overwrites};
use crate::keyword;
use crate::model::agents::legend::colours_in;
use crate::read::text;
use crate::report::clock::{Clock, TimeUnit};
use crate::report::figure::{Figure, recolour};
use crate::report::filters::{Selection, Survey};
use crate::report::page::Page;
use crate::report::plot::{self, Format};
use crate::report::{MAX_PAGE_POINTS, Recorder, Recording, saved};
use crate::results::Table;
use crate::results::fingerprint::{Fingerprint, Sampled, Sampler};
use crate::results::summary::Summary;
use provenance::foreign_summary;

const TIME_UNIT_HELP: &str = "The unit of time in pictures, as in `h`; `years=7` says that a year is 7 steps, or 7 of the \
                              model's units [default: the unit that the model declares]";
const NO_VALUES: &str = "The result has no values to draw.";
static NO_SOURCES: BTreeMap<String, String> = BTreeMap::new();

#[derive(clap::Args)]
pub struct Arguments {
    /// What `run` wrote: a table as CSV, TSV or Parquet, or the answer to a formula
    #[arg(value_name = "RESULT")]
    table: PathBuf,
    /// Write the page here [default: beside the result, unless --plot is given or a fuller page is there]
    #[arg(short, long, alias = "report", value_name = "FILE")]
    output: Option<PathBuf>,
    /// The run's summary, for its command, seed, device, timings and spike trains
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// The run's program folder or model, for the emitted source
    #[arg(long, value_name = "MODEL|DIR")]
    model: Option<PathBuf>,
    /// Only these columns, or in a P system's table of objects only those that match
    #[arg(long, value_name = "LIST")]
    select: Vec<String>,
    #[command(flatten)]
    plotting: Plotting,
    #[arg(long, value_name = "NAME[=SIZE]", value_parser = TimeUnit::parse, help = TIME_UNIT_HELP)]
    time_unit: Option<TimeUnit>,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Pictures")]
#[command(group = clap::ArgGroup::new("any_picture").args(["report", "plot", "view", "animation"]).multiple(true))]
pub struct Pictures {
    /// Write a page with figures, the run's facts and the emitted source, which works offline
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub plotting: Plotting,
    #[arg(long, value_name = "NAME[=SIZE]", value_parser = TimeUnit::parse, help = TIME_UNIT_HELP, requires = "any_picture")]
    time_unit: Option<TimeUnit>,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Pictures")]
pub struct Plotting {
    /// Draw a figure as .svg or .png
    #[arg(long, value_name = "FILE", value_parser = plot_file)]
    pub plot: Option<PathBuf>,
    /// Which figure to plot, and perhaps which of its panels, as in `courses:A`; `agents:0,500,last` draws the agents at those steps [default: the report's first]
    #[arg(long, value_name = "NAME[:PANEL]", requires = "plot", value_parser = plot::Choice::parse)]
    plot_figure: Option<plot::Choice>,
    /// Plot values on a log scale
    #[arg(long, requires = "plot")]
    plot_log: bool,
    /// Give each series a panel of its own, which suits series of very different size
    #[arg(long, requires = "plot")]
    plot_panels: bool,
    /// What to call the plot's values, as in "molecules"
    #[arg(long, value_name = "TEXT", requires = "plot")]
    plot_label: Option<String>,
    /// The plot's width and height in millimetres [default: 160 wide, and as high as suits]
    #[arg(long, value_name = "WxH", requires = "plot", value_parser = plot_size)]
    plot_size: Option<(f64, f64)>,
}

impl Plotting {
    /// The steps at which the agents are drawn, if they are the plot's figure.
    pub fn steps_of_agents(&self) -> Option<&[u64]> {
        self.plot_figure.as_ref()?.steps.as_deref()
    }
}

fn plot_file(text: &str) -> Result<PathBuf, &'static str> {
    Format::of(Path::new(text)).map(|_| text.into()).ok_or("the name must end in .svg or .png")
}

fn plot_size(text: &str) -> Result<(f64, f64), &'static str> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (40.0..=600.0).contains(side));
    let size = text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
    size.ok_or("write it as in 85x60, with sides from 40 to 600")
}

/// The files of the pictures, which are opened early so that a wrong path costs no simulation.
pub struct ReportOutputs<'a> {
    plotting: &'a Plotting,
    has_time_unit: bool,
    page: Option<Replacement>,
    plot: Option<Replacement>,
}

/// What is known of a result beside its table.
struct Subject<'a> {
    /// The model's path, or else the table's.
    path: &'a Path,
    summary: &'a Value,
    sources: &'a BTreeMap<String, String>,
    warnings: Vec<String>,
    /// The captured agents, if the plot shows agents.
    agents: Option<&'a Capture>,
}

impl Pictures {
    /// The unit of time for the pictures of a run of `program`.
    pub fn clock(&self, program: &Program) -> Clock {
        Clock::new(self.time_unit.as_ref(), program.time_unit.as_deref())
    }

    /// Opens the files of the pictures, or gives None if no picture is asked for.
    pub fn open(&self) -> Result<Option<ReportOutputs<'_>>> {
        let open = Replacement::of_option;
        let (page, plot) = (open(&self.report)?, open(&self.plotting.plot)?);
        Ok((page.is_some() || plot.is_some()).then_some(ReportOutputs {
            plotting: &self.plotting,
            has_time_unit: self.time_unit.is_some(),
            page,
            plot,
        }))
    }
}

impl ReportOutputs<'_> {
    /// Draws a run of the model at `path`. The failure is one that has still left results.
    pub fn draw_run(
        self,
        path: &Path,
        program: &Program,
        (summary, failure): (&Summary, Option<&Failure>),
        (recorder, capture): (&Recorder, Option<&Capture>),
        console: &Console,
    ) -> Result<()> {
        let summary = &serde_json::to_value(summary).context(|| "cannot write the report".to_owned())?;
        let faults = if let Some(Failure::Faults(faults)) = failure { &faults[..] } else { &[] };
        let warnings = faults.iter().map(|fault| spell(&fault.message, as_flag)).collect();
        let agents = capture.filter(|_| self.plotting.steps_of_agents().is_some());
        self.draw(
            &recorder.lock(),
            Subject { path, summary, sources: &program.files, warnings, agents },
            console,
        )
    }

    fn draw(self, recording: &Recording, subject: Subject, console: &Console) -> Result<()> {
        let Subject { path, summary, sources, mut warnings, agents } = subject;
        let (mut figures, colours) = (recording.figures(summary), &colours_in(&summary["result"]));
        recolour(&mut figures, colours);
        if self.has_time_unit && agents.is_none() && !figures.iter().any(Figure::is_in_time) {
            console.show(&[Diagnostic::warning(
                "--time-unit has no effect, as no figure of this result shows time",
            )]);
        }
        let save = |mut file: Replacement, bytes: &[u8], name: &str| {
            file.write_all(bytes).map_err(|error| Failure::of_writing(name, &error))?;
            file.commit()
        };
        if let Some(file) = self.page {
            let has_answer = summary["result"].get("satisfiable").is_some();
            warnings.extend((figures.is_empty() && !has_answer).then(|| NO_VALUES.to_owned()));
            // FLAME GPU's model files all have one name, so the title includes the folder.
            let parts = if summary["family"] == "agents" && path.is_file() { 2 } else { 1 };
            let title = PathBuf::from_iter(path.iter().skip(path.iter().count().saturating_sub(parts)));
            let title = &title.to_string_lossy();
            save(
                file,
                Page { title, summary, figures: &figures, sources, warnings: &warnings }.html()?.as_bytes(),
                "the report",
            )?;
        }
        let Plotting { plot, plot_figure, plot_log, plot_panels, plot_label, plot_size } = self.plotting;
        let Some((file, format)) = self.plot.zip(plot.as_deref().and_then(Format::of)) else { return Ok(()) };
        let request = plot::Request {
            format,
            choice: plot_figure.as_ref(),
            log: *plot_log,
            has_panel_each: *plot_panels,
            label: plot_label.as_deref(),
            size: *plot_size,
        };
        let (bytes, omissions) = match (agents, summary["result"]["satisfiable"].as_bool()) {
            (Some(agents), _) => agents.plot(&request),
            _ if !figures.is_empty() => request.draw(&figures),
            (_, Some(false)) => request.placeholder("The formula has no solution."),
            _ => request.placeholder(NO_VALUES),
        }?;
        console.show(
            &omissions.iter().map(|note| Diagnostic::warning(format!("--plot: {note}"))).collect::<Vec<_>>(),
        );
        save(file, &bytes, "the plot")
    }
}

pub fn run(arguments: Arguments, console: &Console) -> Result<()> {
    draw(arguments, console)?.iter().try_for_each(|path| super::console::print(&path.display().to_string()))
}

/// Gives the paths of the files that it has written.
pub(super) fn draw(arguments: Arguments, console: &Console) -> Result<Vec<PathBuf>> {
    let Arguments { table, output, summary, model, select, plotting, time_unit } = arguments;
    if plotting.steps_of_agents().is_some() {
        let error = Diagnostic::error("--plot-figure: a table does not hold the agents");
        return Err(error
            .help("draw a snapshot with `run MODEL --state FILE --steps 0` and these options")
            .misuse());
    }
    let is_named = output.is_some();
    let report = output.or_else(|| {
        plotting.plot.is_none().then(|| table.with_file_name(gzip::inner_name(&table)).with_extension("html"))
    });
    let mut inputs: Vec<_> = summary.iter().chain([&table]).cloned().collect();
    let mut summary = summary.as_deref().map_or(Ok(Value::Null), read_summary)?;
    let answer = saved::answer(&table)?;
    if answer.is_some() && !select.is_empty() {
        return Err(Failure::usage("--select is for a table, which a formula does not give"));
    }
    if provenance::is_of_a_shard(&summary) {
        let error = Diagnostic::error(format!("the summary is of one shard, and not of {}", table.display()));
        return Err(error.help("`merge --summary FILE` writes that of the whole job").into());
    }
    let (has_summary, pictures) = (!summary.is_null(), Pictures { report, plotting, time_unit });
    let Some(report_outputs) = pictures.open()? else { return Ok(Vec::new()) };
    let mut warnings = Vec::new();
    let opened = model.as_deref().map(|path| Model::open(path, &[], console)).transpose()?;
    inputs.extend(opened.iter().flat_map(Model::inputs).cloned());
    let compiled =
        opened.as_ref().map(|model| program_of(model, &summary, &mut warnings, console)).transpose()?;
    let program = compiled.as_ref().map(|compiled| compiled.program());
    let written = overwrites::outputs([("--report", &pictures.report), ("--plot", &pictures.plotting.plot)]);
    outputs::check(&written, &inputs)?;
    let mut recording = Recording::new(MAX_PAGE_POINTS);
    let declared = summary["time_unit"].as_str().or(program.and_then(|program| program.time_unit.as_deref()));
    recording.clock = Clock::new(pictures.time_unit.as_ref(), declared);
    match answer {
        Some(answer) if summary.is_null() => summary = answer,
        Some(mut answer) if is_same_answer(&summary, &answer) => {
            summary["assignment"] = answer["assignment"].take()
        }
        Some(_) => return Err(foreign_summary(&table, None)),
        None => record(&table, &mut summary, &names(&select), &mut recording)?,
    }
    if let Some((model, program)) = opened.as_ref().zip(program) {
        provenance::check_program(model, program, &summary, &recording)?;
    }
    if let Some(unit) = pictures.time_unit.as_ref().filter(|unit| unit.is_converted())
        && (recording.time_column() == "time" && !has_summary && program.is_none())
    {
        let warning =
            Diagnostic::warning(format!("--time-unit: the table's times are taken to be in `{}`", unit.name));
        console.show(&[warning.help(format!(
            "with --summary or --model they are converted from the model's own unit; `{}=1` says that they need not be",
            unit.name
        ))]);
    }
    let replaced = pictures
        .report
        .as_deref()
        .map(|page| provenance::check_replacing((page, is_named), has_summary, program.is_some()));
    let replaced = replaced.transpose()?.flatten();
    let failed = summary["result"]["failed_count"].as_u64().filter(|&failed| failed > 0);
    let effect = if summary["pooled_sets"].is_null() { "the table has nan there" } else { "gave no values" };
    warnings.extend(failed.map(|failed| format!("{failed} of the parameter sets failed, and {effect}.")));
    let subject = Subject {
        path: model.as_ref().unwrap_or(&table),
        summary: &summary,
        sources: program.map_or(&NO_SOURCES, |program| &program.files),
        warnings,
        agents: None,
    };
    report_outputs.draw(&recording, subject, console)?;
    console.show(replaced.as_slice());
    Ok(written.into_iter().map(|(_, path)| path).collect())
}

fn is_same_answer(summary: &Value, answer: &Value) -> bool {
    summary["result"].get("satisfiable") == answer["result"].get("satisfiable")
        && summary.get("assignment").is_none_or(|literals| *literals == answer["assignment"])
}

fn read_summary(path: &Path) -> Result<Value> {
    let wrong = || format!("{} is not a summary that `run --summary` wrote", path.display());
    let summary: Value = serde_json::from_str(&text::load(path, &FileLog::default())?.text).context(wrong)?;
    if summary["family"].is_string() && summary["result"].is_object() {
        Ok(summary)
    } else {
        Err(Failure::new(wrong()))
    }
}

/// Reads a saved table into `recording`. If no summary was given, it fills `summary` with what the table shows.
fn record(table: &Path, summary: &mut Value, selected: &[String], recording: &mut Recording) -> Result<()> {
    let is_given = !summary.is_null();
    let measures = Vec::<String>::deserialize(&summary["measures"]).unwrap_or_default();
    (recording.is_saved, recording.measures) = (true, measures.clone());
    recording.is_exploration = summary["method"].as_str().map(|method| method == "explore");
    if let Some(every) =
        summary["every"].as_u64().filter(|&every| every > 0 && summary["first_step"].is_null())
    {
        recording.every = every;
    } else {
        let survey = Survey::of(table, &measures)?;
        // Only spikes can all be under way. In other systems, objects do not come back by themselves.
        let is_uneven =
            if survey.is_long { survey.has_gaps && !survey.is_spiking } else { summary["every"].is_u64() };
        recording.every = if is_uneven { 0 } else { survey.every };
        recording.has_unknown_steps = survey.has_gaps;
        if survey.is_spiking && !is_given {
            summary["family"] = "spiking".into();
        }
    }
    // The first release's summaries have no fingerprint, so only the table's shape can tell against them.
    let expected = Fingerprint::deserialize(&summary["table"]).ok();
    let mut sampler = expected.as_ref().map(Sampler::like).unwrap_or_default();
    let mut replay = |into: &mut dyn Table| saved::replay(table, &measures, &mut Sampled(into, &mut sampler));
    match selected {
        [] => replay(recording),
        names => replay(&mut Selection::new(recording, names, &measures)),
    }?;
    let difference = expected.and_then(|expected| sampler.difference(&expected));
    match difference.is_some() || is_given && !recording.fits(summary) {
        true => Err(foreign_summary(table, difference)),
        false => Ok(()),
    }
}

/// The run's program.
fn program_of(
    model: &Model,
    summary: &Value,
    warnings: &mut Vec<String>,
    console: &Console,
) -> Result<Arc<CompiledModel>> {
    provenance::check_files(model, summary)?;
    let mut options = CompileOptions::default();
    if let Some(source) = model.source().filter(|_| !model.is_folder()) {
        options.seed =
            summary["seed"].as_u64().filter(|_| crate::read::plingua::recognises(source.text.trim_start()));
        model
            .check(
                &CheckRequest { compile: options.clone(), is_brief: true, ..CheckRequest::default() },
                console,
            )
            .1?;
        options.method = summary["method"].as_str().and_then(keyword::find::<Method>);
        if let Some((_, family)) =
            options.method.zip(model.family()).filter(|(method, family)| method.family() != *family)
        {
            let (name, family) = (&source.name, family.name());
            return Err(Failure::new(format!(
                "the summary is not of {name}, which is of the `{family}` family"
            )));
        }
        warnings.push(
            "The source was generated anew from the model, without any --set or sweep that the run had."
                .to_owned(),
        );
    }
    model.compile(&options, &Silent)
}
