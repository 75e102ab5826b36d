//! The options of `run`, `watch` and `submit`, and the request that they make of the engine.

use std::path::PathBuf;

use crate::cli::given::Given;
use crate::cli::options::{Dcba, Processor, ProgramArguments, Tolerances, one_of};
use crate::cli::report::Pictures;
use crate::cli::{outputs, sharing, view};
use crate::engine::options::parse;
use crate::engine::{
    AgentsRequest, FormulaRequest, GivenNames, Grid, ParameterSets, PdpRequest, ReactionsRequest, RunRequest,
    SnapshotFormat, Streams, Times,
};
use crate::files::overwrites;

#[derive(clap::Args)]
pub struct Arguments {
    /// A model file, or a folder written by `generate`
    #[arg(value_name = "MODEL|DIR")]
    pub model: PathBuf,
    /// Write the table here, as .csv, .tsv or .parquet; .gz after .csv or .tsv compresses it [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write the seed, device, timings and totals here, as JSON
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
    /// How many runs of each parameter set; several are reported as mean and deviation [default: 1]
    #[arg(long, value_name = "N", value_parser = parse::runs)]
    runs: Option<u32>,
    /// The same seed gives the same results [default: drawn, and reported]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Go on from the runs that --save-state has saved. Agents: also the agents and constants to start from, as FLAME's XML or as CSV
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Write the state in which each run ends, for --state
    #[arg(long, value_name = "FILE")]
    pub save_state: Option<PathBuf>,

    /// Reactions: report N + 1 evenly spaced rows [default: 100]. Other families: run at most N steps
    #[arg(long, value_name = "N", help_heading = "Table")]
    steps: Option<u64>,
    /// Report step 0 and every K-th [default: 1]
    #[arg(long, value_name = "K", value_parser = parse::every, help_heading = "Table")]
    every: Option<u64>,
    /// Also report the step at which a run ends, if --every passes it over
    #[arg(long, help_heading = "Table")]
    last_row: bool,
    /// Report rows at just these times, as in `0,0.5,1..24/1`, or at those in a file
    #[arg(long, value_name = "LIST|@FILE", value_parser = parse::times, allow_hyphen_values = true, help_heading = "Table")]
    times: Option<Times>,
    /// The columns. Reactions: `S` is an amount, `[S]` a concentration, any other id its value. P systems: `X{1,*}` sums what matches, `@label` narrows to a membrane. `NAME=FORMULA` is a formula of those
    #[arg(long, value_name = "LIST", help_heading = "Table")]
    select: Vec<String>,
    /// Report these numbers for each run, in place of its time course, as in `peak=max(C)`; also min, argmax, argmin, auc, final and first(CONDITION)
    #[arg(long, value_name = "NAME=FORMULA,...", help_heading = "Table")]
    measure: Vec<String>,
    /// End a run when this first holds, as in `X == 0`
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true, help_heading = "Table")]
    stop_when: Option<String>,
    /// Report every run, in place of statistics
    #[arg(long, help_heading = "Table")]
    each: bool,
    /// P systems: print each configuration and the rules applied, on standard error
    #[arg(long, help_heading = "Table")]
    trace: bool,

    #[command(flatten)]
    pub processor: Processor,
    /// Use this kernel layout alone, of those named at the head of the program; only an ODE's last digits depend on it
    #[arg(long, value_name = "L", help_heading = "Device")]
    layout: Option<String>,
    /// The memory that `explore` or `stepwise` may use, in MiB [default: half, or most, of what is free]
    #[arg(long, value_name = "MIB", value_parser = parse::memory, help_heading = "Device")]
    memory: Option<u32>,

    #[command(flatten)]
    pub pictures: Pictures,
    #[command(flatten)]
    pub program: ProgramArguments,
    #[command(flatten)]
    sweeping: Sweeping,
    #[command(flatten)]
    pub population: super::population::Arguments,
    #[command(flatten)]
    pub viewing: view::Arguments,
    #[command(flatten)]
    pub sharing: sharing::Arguments,
    #[command(flatten)]
    reactions: Reactions,
    #[command(flatten)]
    agents: Agents,
    #[command(flatten)]
    pub tissue: super::tissue::Arguments,
    #[command(flatten)]
    pdp: Pdp,
    #[command(flatten)]
    formulas: Formulas,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sweeps")]
struct Sweeping {
    /// Give NAME N values from LO to HI, in equal ratios with `:log`; repeat it for a grid
    #[arg(long, value_name = "NAME=LO:HI:N[:log]", value_parser = parse::grid)]
    sweep: Vec<Grid>,
    /// A table (CSV or .xlsx) with names for its header and one parameter set a row; a column of text labels the sets
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,
    /// Whether the sets share their random numbers [default: common, or independent with --draw]
    #[arg(long, value_parser = one_of::<Streams>())]
    streams: Option<Streams>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reactions")]
#[group(id = "reactions")]
struct Reactions {
    /// The time of the first row; the simulation always starts at 0, or where --state ended [default: that time]
    #[arg(long, value_name = "T", value_parser = parse::finite, allow_negative_numbers = true)]
    start: Option<f64>,
    /// The time of the last row [default: 10 after the simulation starts]
    #[arg(long, value_name = "T", value_parser = parse::finite, allow_negative_numbers = true)]
    end: Option<f64>,
    /// The time between rows, in place of --steps
    #[arg(long, value_name = "T", conflicts_with = "steps", value_parser = parse::finite, allow_negative_numbers = true)]
    dt: Option<f64>,
    #[command(flatten)]
    tolerances: Tolerances,
    /// The step of `euler`
    #[arg(long, value_name = "T", value_parser = parse::positive, allow_negative_numbers = true)]
    step_size: Option<f64>,
    /// With `steady`: search for all steady states, unstable ones too
    #[arg(long)]
    all: bool,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Agents")]
#[group(id = "agents")]
struct Agents {
    /// Write all agents into this folder, at each step that is reported and at the last
    #[arg(long, value_name = "DIR")]
    snapshots: Option<PathBuf>,
    /// The format of the snapshots [default: xml]
    #[arg(long, value_name = "FORMAT", value_parser = one_of::<SnapshotFormat>(), requires = "snapshots")]
    snapshot_format: Option<SnapshotFormat>,
    /// Number the steps on from that of the XML snapshot in --state, and not from 0
    #[arg(long)]
    continue_steps: bool,
    /// Name a variable's values from 0 on, as in `cell.type=stem,mature` or `state=-1:dead,alive`; no names after `=` removes them [default: from the function file's enums and defines]
    #[arg(long, value_name = "VARIABLE=NAME,...", value_parser = parse::value_names)]
    value_names: Vec<GivenNames>,
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Population dynamics P systems")]
#[group(id = "pdp")]
struct Pdp {
    #[command(flatten)]
    dcba: Dcba,
    /// Say what part of the time each phase of DCBA takes; the run is then slower
    #[arg(long)]
    phases: bool,
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Formulas")]
#[group(id = "membranes")]
struct Formulas {
    /// Have `hybrid` stop at the first solution, and not count them
    #[arg(long)]
    first: bool,
    /// Have `hybrid` refuse a search that it expects to take longer [default: 1]
    #[arg(long, value_name = "H", value_parser = parse::positive, allow_negative_numbers = true)]
    hours: Option<f64>,
}

impl Arguments {
    pub fn request(&self, given: &Given) -> RunRequest {
        let Self {
            runs,
            steps,
            every,
            last_row,
            each,
            trace,
            processor: Processor { device, threads },
            memory,
            ..
        } = *self;
        let Reactions { start, end, dt, tolerances, step_size, all } = self.reactions;
        let (Pdp { dcba, phases }, Formulas { first, hours }) = (self.pdp, self.formulas);
        let Agents { snapshots, snapshot_format, continue_steps, value_names } = self.agents.clone();
        let pictures = &self.pictures;
        let mut other_outputs = overwrites::outputs([
            ("--summary", &self.summary),
            ("--report", &pictures.report),
            ("--plot", &pictures.plotting.plot),
            ("--animation", &self.tissue.animation),
        ]);
        other_outputs.splice(..0, outputs::standard_output().filter(|_| self.output.is_none()));
        RunRequest {
            compile: self.program.options(self.seed),
            runs,
            steps,
            every,
            last_row,
            times: self.times.clone(),
            state: self.state.clone(),
            save_state: self.save_state.clone(),
            select: parse::names(&self.select),
            measure: parse::names(&self.measure),
            stop_when: self.stop_when.clone(),
            each,
            trace,
            device,
            threads,
            layout: self.layout.clone(),
            memory,
            params: self.sweeping.params.clone().map(ParameterSets::File),
            sweep: self.sweeping.sweep.clone(),
            streams: self.sweeping.streams,
            population: self.population.request(),
            reactions: ReactionsRequest { start, end, dt, step_size, all, ..tolerances.request() },
            agents: AgentsRequest {
                snapshots,
                snapshot_format,
                continue_steps,
                value_names,
                keeps_final_states: false,
            },
            pdp: PdpRequest { phases, ..dcba.request() },
            formula: FormulaRequest { first, hours },
            output: self.output.clone(),
            other_outputs,
            sharing: self.sharing.request(&self.model, given),
            ..RunRequest::default()
        }
    }

    /// The files that the command line names as inputs.
    pub fn named_inputs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.sweeping.params, &self.program.common.parameters, &self.state]
            .into_iter()
            .flatten()
            .chain(if let Some(Times::File(path)) = &self.times { Some(path) } else { None })
            .chain([&self.model])
    }
}
