//! `cytoforge run`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::console::{Console, say};
use super::interrupt;
use super::options::{Shaping, Tolerances, finite, names};
use super::sweep::Sweeping;
use crate::device::{self, Choice, Device, Wish, cpu};
use crate::diagnostic::{Context, Diagnostic, Failure, Result, count, list_names};
use crate::emit::program::{Interface, Method, Options, Program, Swept, spelling};
use crate::emit::reactions::{self, Layout};
use crate::emit::{self, folder};
use crate::files::Replacement;
use crate::results::Table;
use crate::results::csv::Csv;
use crate::results::moments::MAX_RUNS;
use crate::results::parquet::Parquet;
use crate::results::summary::{Seconds, Summary, Totals, Work, timed};
use crate::simulate::ensemble::{self, Columns, Effort, Kernels, Outcome, Request, Simulation};
use crate::simulate::grid::{self, Spacing};
use crate::simulate::sweep::Sweep;

#[derive(clap::Args)]
pub struct Arguments {
    /// A model file, or a folder written by `generate`
    #[arg(value_name = "MODEL|DIR")]
    model: PathBuf,
    /// Write the table here, as CSV, or as Parquet if it ends in .parquet [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the seed, device, timings and totals here, as JSON
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// How many runs of each parameter set; several are reported as mean and deviation
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_RUNS)))]
    runs: u32,
    /// The same seed gives the same results [default: drawn, and reported]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// The time of the first row; the simulation always starts at 0
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = finite, allow_negative_numbers = true, help_heading = "Table")]
    start: f64,
    /// The time of the last row
    #[arg(long, value_name = "T", default_value_t = 10.0, value_parser = finite, allow_negative_numbers = true, help_heading = "Table")]
    end: f64,
    /// Report N + 1 evenly spaced rows
    #[arg(long, value_name = "N", default_value_t = 100, help_heading = "Table")]
    steps: u64,
    /// The time between rows, in place of --steps
    #[arg(long, value_name = "T", conflicts_with = "steps", value_parser = finite, allow_negative_numbers = true, help_heading = "Table")]
    dt: Option<f64>,
    /// The columns: `S` is an amount, `[S]` a concentration, any other id its value
    #[arg(long, value_name = "LIST", help_heading = "Table")]
    select: Vec<String>,
    /// Report every run, in place of statistics
    #[arg(long, help_heading = "Table")]
    each: bool,

    /// Where to run
    #[arg(long, value_enum, default_value_t = Wish::Auto, help_heading = "Device")]
    device: Wish,
    /// CPU threads [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096), help_heading = "Device")]
    threads: Option<u16>,
    /// Use this kernel layout alone; results do not depend on it
    #[arg(long, value_enum, help_heading = "Device")]
    layout: Option<Layout>,

    #[command(flatten)]
    shaping: Shaping,
    #[command(flatten)]
    sweeping: Sweeping,
    #[command(flatten)]
    tolerances: Tolerances,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<()> {
    let mut seconds = Seconds::default();
    arguments.check_outputs()?;
    let times = grid::times(
        arguments.start,
        arguments.end,
        arguments.dt.map_or(Spacing::Steps(arguments.steps), Spacing::Interval),
    )?;
    let sweep = timed(&mut seconds.read, || arguments.sweeping.read())?;
    let program = load(&arguments, &sweep, console, &mut seconds)?;
    let Interface::Reactions(interface) = &program.interface;
    let request = Request {
        times,
        columns: Columns::select(
            interface,
            Some(names(&arguments.select)).filter(|names| !names.is_empty()),
        )?,
        inputs: arguments.inputs(interface, &sweep)?,
        sweep,
        accuracy: arguments.tolerances.accuracy(interface.method)?,
        runs: arguments.runs,
        seed: arguments.seed.map_or_else(draw_seed, Ok)?,
        each: arguments.each,
        layout: arguments.layout,
    };
    // Opened first, so that a wrong path does not cost a whole simulation.
    let open = |path: &Option<PathBuf>| path.as_deref().map(Replacement::of).transpose();
    let (mut table_file, summary_file) = (open(&arguments.output)?, open(&arguments.summary)?);

    let device = arguments.open_device(&request, console)?;
    let kernels = timed(&mut seconds.compile, || Kernels::compile(&*device, &program, interface, &request))?;
    interrupt::check()?;
    let outcome = {
        let mut table = open_table(table_file.as_mut().zip(arguments.output.as_deref()));
        let (device, batch_bytes) = (&*device, ensemble::batch_bytes(&*device)?);
        let simulation = Simulation { device, interface, kernels: &kernels, request: &request, batch_bytes };
        let outcome = simulation.run(&mut *table, &mut progress_bar(), &mut seconds)?;
        timed(&mut seconds.write, || table.finish())?;
        outcome
    };
    interrupt::check()?;
    table_file.map(Replacement::commit).transpose()?;
    let Effort { firings, steps } = outcome.effort;
    let steps = (interface.method == Method::Tau).then_some(steps);
    let (work, done) = match interface.method.is_stochastic() {
        true => (
            Work::Events(firings),
            format!("{firings} reaction event{}", if firings == 1 { "" } else { "s" }),
        ),
        false => (Work::Solves(outcome.finished), count(outcome.finished as usize, "solve")),
    };
    let detail = steps.map_or(String::new(), |steps| format!(" ({})", count(steps as usize, "step")));
    say(&format!("{done}{detail} in {:.3} s", seconds.simulate));
    let verdict = report_failures(&outcome, interface, &request);

    let Some(mut file) = summary_file else { return verdict };
    let failed = outcome.failed.iter().map(|failed| failed.summary(interface, &request)).collect();
    let summary = Summary {
        version: env!("CARGO_PKG_VERSION"),
        family: program.interface.family(),
        method: spelling(program.interface.method()),
        device: if device.is_gpu() { "gpu" } else { "cpu" },
        device_name: device.name(),
        layouts: outcome.layouts.into_iter().map(spelling).collect(),
        seed: request.seed,
        runs: request.runs,
        sets: request.sweep.sets(),
        seconds,
        result: Totals { work, steps, failed, failed_count: outcome.failed_count },
    };
    let json = serde_json::to_string_pretty(&summary).map_err(std::io::Error::other);
    json.and_then(|json| writeln!(file, "{json}")).context(|| "cannot write the summary".to_owned())?;
    file.commit().and(verdict)
}

/// A table in the format that the file's name asks for, or CSV on standard output.
fn open_table<'a>(file: Option<(&'a mut Replacement, &Path)>) -> Box<dyn Table + 'a> {
    match file {
        Some((file, path)) if path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("parquet")) => {
            Box::new(Parquet::new(file, path.display().to_string()))
        }
        Some((file, path)) => Box::new(Csv::new(file, path.display().to_string())),
        None => Box::new(Csv::new(std::io::stdout().lock(), "standard output".to_owned())),
    }
}

/// The first few sets that failed, and then how many did.
fn report_failures(outcome: &Outcome, interface: &reactions::Interface, request: &Request) -> Result<()> {
    const SHOWN: usize = 3;
    if outcome.failed_count == 0 {
        return Ok(());
    }
    let (failed, sets) = (outcome.failed_count, count(request.sweep.sets() as usize, "parameter set"));
    let mut total = Diagnostic::error(format!("{failed} of {sets} failed, and the table has `nan` there"));
    if failed > SHOWN as u64 {
        total = total.help("--summary lists them with their causes");
    }
    let shown = outcome.failed.iter().take(SHOWN).map(|failed| failed.diagnostic(interface, request));
    Err(Failure::Faults(shown.chain([total]).collect()))
}

fn load(
    arguments: &Arguments,
    sweep: &Sweep,
    console: &mut Console,
    seconds: &mut Seconds,
) -> Result<Program> {
    let bare = |name: &str| name.trim_matches(['[', ']']).to_owned();
    let is_swept = |name: &str| sweep.names.iter().any(|swept| bare(swept) == bare(name));
    if let Some((name, _)) = arguments.shaping.set.iter().find(|(name, _)| is_swept(name)) {
        return Err(Failure::usage(format!("`{name}` is both swept and given with --set")));
    }
    if arguments.model.is_dir() {
        let mut program;
        (program, console.source) = timed(&mut seconds.read, || folder::open(&arguments.model))?;
        console.show(reactions::allow_for_edits(&mut program)?.as_slice());
        return arguments.check_against(&program).map(|()| program);
    }
    let (model, source) = timed(&mut seconds.read, || console.read_model(&arguments.model))?;
    let swept = sweep.set(0).into_iter();
    let swept = swept.map(|(name, first)| Swept { option: arguments.sweeping.option(&name), name, first });
    let options = Options { swept: swept.collect(), ..arguments.shaping.options(Vec::new()) };
    let (program, warnings) = timed(&mut seconds.generate, || emit::program(model, &source, &options))?;
    console.show(&warnings);
    Ok(program)
}

impl Arguments {
    fn check_outputs(&self) -> Result<()> {
        let place = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let named =
            [Some(&self.model), self.sweeping.params.as_ref(), self.output.as_ref(), self.summary.as_ref()];
        let files: Vec<_> = named
            .into_iter()
            .flatten()
            .filter_map(place)
            .filter(|path| path.is_file() || !path.exists())
            .collect();
        match files.iter().enumerate().find(|&(index, path)| files[..index].contains(path)) {
            Some((_, path)) => {
                Err(Failure::usage(format!("{} is named twice, and would be overwritten", path.display())))
            }
            None => Ok(()),
        }
    }

    /// A folder runs as it was generated.
    fn check_against(&self, program: &Program) -> Result<()> {
        let (asked, made) = (&self.shaping, &program.options);
        let methods = [made.method.unwrap_or(Method::Ode), program.interface.method()];
        let differing = [
            ("--method", asked.method.is_some_and(|method| !methods.contains(&method))),
            ("--precision", asked.precision.is_some_and(|precision| precision != made.precision)),
            ("--scale", asked.scale.is_some() && asked.scale != made.scale),
        ];
        let Some((option, _)) = differing.into_iter().find(|option| option.1) else { return Ok(()) };
        let error =
            Diagnostic::error(format!("{} was generated with another {option}", self.model.display()));
        Err(Failure::Usage(error.help(format!("leave out {option}, or generate the folder again"))))
    }

    /// The program's inputs. Those of a model file are all swept, as `--set` has shaped the program.
    fn inputs(&self, interface: &reactions::Interface, sweep: &Sweep) -> Result<Vec<f64>> {
        let place = |option: &str, name: &str| {
            interface.inputs.iter().position(|input| input.0 == name).ok_or_else(|| {
                let inputs = list_names(interface.inputs.iter().map(|input| &input.0));
                let inputs = if inputs.is_empty() { "none" } else { &inputs };
                Diagnostic::error(format!(
                    "{option}: `{name}` is not an input of this program; it has {inputs}"
                ))
                .help(format!("generate it with `--vary {name}`, or run the model file"))
            })
        };
        let mut values: Vec<f64> = interface.inputs.iter().map(|input| input.1).collect();
        for (name, value) in self.shaping.set.iter().filter(|_| self.model.is_dir()) {
            values[place("--set", name)?] = *value;
        }
        for name in &sweep.names {
            place(self.sweeping.option(name), name)?;
        }
        Ok(values)
    }

    fn open_device(&self, request: &Request, console: &Console) -> Result<Box<dyn Device>> {
        let wish = match (self.device, self.layout) {
            (Wish::Auto, Some(layout)) => {
                if layout.needs_gpu() {
                    Wish::Gpu
                } else {
                    Wish::Cpu
                }
            }
            (wish, _) => wish,
        };
        let threads = self.threads.map_or_else(cpu::available_threads, usize::from);
        // The pool that works out inputs and statistics, and formats rows.
        (rayon::ThreadPoolBuilder::new().num_threads(threads).build_global())
            .context(|| format!("cannot start {threads} threads"))?;
        let Choice { device, reason, warnings } = device::choose(wish, threads, request.suits_gpu(threads))?;
        console.show(&warnings);
        let place = match device.is_gpu() {
            true => format!("the GPU ({})", device.name()),
            false => format!("the CPU ({})", count(threads, "thread")),
        };
        let reason = reason.map_or(String::new(), |reason| format!(", as {reason}"));
        let mut runs = count(request.runs as usize, "run");
        if !request.sweep.is_empty() {
            runs = format!("{} of {runs}", count(request.sweep.sets() as usize, "parameter set"));
        }
        say(&format!("{runs} with seed {} on {place}{reason}", request.seed));
        Ok(device)
    }
}

/// Below 2^53, so that it survives any reader of the summary's JSON.
fn draw_seed() -> Result<u64> {
    getrandom::u64().map(|bits| bits >> 11).context(|| "cannot draw a seed".to_owned())
}

/// Appears on a terminal once a simulation has lasted a moment, and goes when it is dropped.
fn progress_bar() -> impl FnMut(f64) -> Result<()> {
    const STEPS: u64 = 100_000;
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {elapsed} so far, {eta} to go");
    let bar = ProgressBar::new(STEPS)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    let started = Instant::now();
    move |fraction| {
        if fraction >= 1.0 {
            bar.finish_and_clear();
        } else if started.elapsed() > Duration::from_millis(300) {
            bar.set_position(bar.position().max((fraction * STEPS as f64) as u64));
        }
        interrupt::check()
    }
}
