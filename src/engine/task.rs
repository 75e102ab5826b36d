//! A request together with its model's program and its parameter sets: all that a family needs to plan a job.

use std::sync::Arc;

use super::call::Call;
use super::compiled::CompiledModel;
use super::families::recording;
use super::model::{Model, repeated_settings, resolve};
use super::options::Given;
use super::population::Population;
use super::request::{RunRequest, Streams};
use super::workers::Workers;
use super::{continuation, folder, inputs, protocol, sets};
use crate::diagnostic::{Context, Diagnostic, Failure, Result, list_names};
use crate::emit::program::{Interface, Options, Program};
use crate::keyword::{self, Keyword};
use crate::model::Family;
use crate::model::agents::legend::Legend;
use crate::read::plingua;
use crate::read::sets::Sets;
use crate::results::labels::Labels;
use crate::results::states::SavedState;
use crate::results::summary::{Seconds, timed};
use crate::simulate::sweep::Sweep;

pub(super) struct Task<'a> {
    pub workers: &'a Workers,
    pub call: Call<'a>,
    pub model: &'a Model,
    pub request: RunRequest,
    pub given: Given,
    /// Where swept values shape the model, this is the program of one of the sets.
    pub compiled: Arc<CompiledModel>,
    pub sweep: Sweep,
    pub labels: Labels,
    pub population: Population,
    pub seed: u64,
    /// The rows that the request lists, in ascending order. The last may be infinite.
    pub times: Option<Vec<f64>>,
    /// The runs that this job continues.
    pub saved: Option<Arc<SavedState>>,
    /// The set or swept names that a folder or a model which takes steps lacks, and that only the user's formulas read.
    pub formula_values: Vec<String>,
    /// The step of the snapshot from which an agent model starts, if its steps are numbered on from there.
    pub restored_step: u64,
    /// The names of an agent model's values.
    pub legend: Legend,
}

impl<'a> Task<'a> {
    /// Reads the request's tables, and generates the program unless the model already has it.
    pub fn new(
        workers: &'a Workers,
        call: Call<'a>,
        model: &'a Model,
        mut request: RunRequest,
        seed: u64,
        seconds: &mut Seconds,
    ) -> Result<Self> {
        let table = timed(&mut seconds.read, || {
            sets::recognise_mecogui_table(&mut request, model, &call);
            sets::take_table(&mut request, &call)
        })?;
        let given = Given::of(&request, request.compile.method, true);
        if !request.measure.is_empty() && !request.select.is_empty() {
            let error =
                Diagnostic::error("‹measure› cannot go with ‹select›, as it replaces the time course");
            return Err(error.help("a measure such as `last=final(X)` gives a value at the end").misuse());
        }
        call.warn(&repeated_settings(&request.compile.set));
        let times = protocol::listed_times(&request, &given, &call)?;
        let mut saved = timed(&mut seconds.read, || continuation::open(&request, &call))?;
        let mut options = match model.folder_program() {
            Some(compiled) => {
                given.check_family(compiled.kind.family)?;
                folder::check_options(model.path(), compiled.program(), &request.compile, &call)?;
                refuse_later_options(model, compiled.program(), &request)?;
                Options::default()
            }
            None => {
                let steady = request.compile.steady || times.iter().flatten().any(|time| time.is_infinite());
                Options { seed: Some(seed), steady, ..resolve(&request.compile, &call)? }
            }
        };
        let programs = ProgramFinder { model, request: &request, options: &options, given: &given, seed };
        let (mut sweep, texts) =
            sets::combine(table.map(|table| programs.recognise_ids(table, seconds)), &request, seed)?;
        let mut has_saved_sets = false;
        if let Some(saved) = &mut saved {
            has_saved_sets = continuation::inherit_sets(saved, &mut sweep)?;
            continuation::inherit_options(saved, &mut request, &mut sweep, model)?;
            (options.set, options.at) = (request.compile.set.clone(), request.compile.at.clone());
            options.inherited = saved.given_names().cloned().collect();
        }
        let saved = saved.map(Arc::new);
        let mut formula_values = timed(&mut seconds.read, || {
            recording::formula_values((model, &options), &request, &sweep, saved.as_deref())
        });
        // A folder may lack the names that only the saved job's formulas have read.
        if let Some(folder) = model.folder_program().filter(|folder| folder.kind.family == Family::Reactions)
        {
            let inherited = saved.iter().flat_map(|saved| saved.given_names());
            formula_values =
                inherited.filter(|name| !sets::has_value(model, folder.program(), name)).cloned().collect();
        }
        options.set.retain(|given| !formula_values.contains(&given.0));
        let programs = ProgramFinder { model, request: &request, options: &options, given: &given, seed };
        let compiled = programs.for_sweep(&sweep, &formula_values, seconds)?;
        call.warn(&compiled.warnings);
        continuation::check(saved.as_deref(), &request, (model, compiled.program()), &call)?;
        let labels =
            timed(&mut seconds.read, || sets::labels(texts, &request, model, compiled.program(), &call))?;
        let labels = match saved.as_ref().filter(|_| has_saved_sets) {
            Some(saved) => continuation::inherit_labels(saved, labels),
            None => labels,
        };
        call.warn(sets::check_streams(&request, &sweep, compiled.program())?.as_slice());
        Ok(Self {
            workers,
            call,
            model,
            request,
            given,
            compiled,
            sweep,
            labels,
            times,
            saved,
            formula_values,
            restored_step: 0,
            legend: Legend::default(),
            population: Population::default(),
            seed,
        })
    }

    pub fn program(&self) -> &Program {
        self.compiled.program()
    }

    pub fn threads(&self) -> usize {
        self.workers.threads(self.request.threads)
    }

    /// The runs of each parameter set.
    pub fn runs(&self) -> u32 {
        self.request.runs.unwrap_or(1)
    }

    /// The steps between reported steps.
    pub fn every(&self) -> u64 {
        self.request.every.unwrap_or(1)
    }

    /// Whether the whole job is one run.
    pub fn is_single(&self) -> bool {
        self.runs() == 1 && self.sweep.sets() == 1
    }

    /// The selected columns, unless the family's default ones are wanted.
    pub fn selection(&self) -> Option<Vec<String>> {
        Some(self.request.select.clone()).filter(|names| !names.is_empty())
    }

    /// The layout that the request names, as one of the family's.
    pub fn layout<L: Keyword>(&self) -> Result<Option<L>> {
        let find = |name: &str| {
            keyword::find(name).ok_or_else(|| {
                let error = Diagnostic::error(format!("there is no layout `{name}` for this model"));
                let help = format!("there are {}", list_names(keyword::names::<L>()));
                error.suggest(name, keyword::names::<L>()).help(help).misuse()
            })
        };
        self.request.layout.as_deref().map(find).transpose()
    }

    /// Warns that `subject` lacks the layout that the request names, and runs in the layout `used`.
    pub fn warn_of_other_layout(&self, subject: &str, used: &str) {
        let asked = self.request.layout.as_deref().unwrap_or_default();
        let warning = Diagnostic::warning(format!("{subject} has no layout `{asked}`, so `{used}` is used"));
        self.call
            .warn(&[warning.help("the results are the same; leave out ‹layout› to let Cytoforge choose")]);
    }

    /// The values of `set` that are meant for the model.
    pub fn settings_of_model(&self) -> impl Iterator<Item = &(String, f64)> {
        self.request.compile.set.iter().filter(|given| !self.formula_values.contains(&given.0))
    }

    /// The index of the input that a marked option names.
    pub fn input_place(&self, option: &str, name: &str, inputs: &[(String, f64)]) -> Result<usize> {
        inputs.iter().position(|input| input.0 == name).ok_or_else(|| {
            let known = inputs.iter().map(|input| &input.0);
            let inputs = list_names(known.clone());
            let inputs = if inputs.is_empty() { "none" } else { &inputs };
            Diagnostic::error(format!("{option}: `{name}` is not an input of this program; it has {inputs}"))
                .suggest(name, known)
                .help(format!("generate it with `‹vary {name}›`, or run the model file"))
                .misuse()
        })
    }

    /// The values of the program's inputs, given their names and defaults. A sweep later replaces those that it names.
    pub fn input_values(&self, inputs: &[(String, f64)]) -> Result<Vec<f64>> {
        let place = |option: &str, name: &str| self.input_place(option, name, inputs);
        let is_literal = |name: &str| {
            !self.model.is_folder() && self.program().options.set.iter().any(|set| set.0 == name)
        };
        let mut values: Vec<f64> = inputs.iter().map(|input| input.1).collect();
        for (name, value) in self.settings_of_model().filter(|(name, _)| !is_literal(name)) {
            values[place("‹set›", name)?] = *value;
        }
        for name in self.sweep.names.iter().filter(|name| !self.formula_values.contains(name)) {
            place(self.request.sweeping_option(name), name)?;
        }
        Ok(values)
    }
}

/// Gives the program for a request, while its sweep is still being settled.
struct ProgramFinder<'a> {
    model: &'a Model,
    request: &'a RunRequest,
    options: &'a Options,
    given: &'a Given,
    seed: u64,
}

impl ProgramFinder<'_> {
    /// The swept names among `left_out` are not given to the model.
    fn for_sweep(
        &self,
        sweep: &Sweep,
        left_out: &[String],
        seconds: &mut Seconds,
    ) -> Result<Arc<CompiledModel>> {
        let bare = |name: &str| name.trim_matches(['[', ']']).to_owned();
        let is_swept = |name: &str| sweep.names.iter().any(|swept| bare(swept) == bare(name));
        if let Some((name, _)) = self.request.compile.set.iter().find(|(name, _)| is_swept(name)) {
            let how = if self.request.population.draws_name(name) { "drawn" } else { "swept" };
            return Err(Failure::usage(format!("`{name}` is both {how} and given with ‹set›")));
        }
        if let Some(compiled) = self.model.folder_program() {
            return Ok(compiled.clone());
        }
        let total_runs = sweep.sets().saturating_mul(self.request.runs.unwrap_or(1).into());
        let mut generate = |set: u64| {
            let mut swept = sets::swept_inputs(sweep, set, self.request);
            swept.retain(|input| !left_out.contains(&input.name));
            let options = Options { swept, ..self.options.clone() };
            inputs::program_for_run(self.model, &options, total_runs, self.given, seconds)
        };
        let is_plingua =
            || self.model.source().is_some_and(|source| plingua::recognises(source.text.trim_start()));
        match generate(0) {
            // Swept values can shape a P-Lingua model, so the fault may be the first set's alone.
            Err(fault @ Failure::Faults(_)) if sweep.sets() > 1 && is_plingua() => {
                generate(sweep.sets() - 1).or(Err(fault))
            }
            outcome => outcome,
        }
    }

    /// Makes a column of whole numbers such as `id` into labels, unless the model has a value of that name.
    fn recognise_ids(&self, table: Sets, seconds: &mut Seconds) -> Sets {
        let Some(labelled) = table.with_ids_as_labels() else { return table };
        let mut generate = |table: &Sets| {
            self.for_sweep(&sets::combine(Some(table.clone()), self.request, self.seed)?.0, &[], seconds)
        };
        let is_value = match generate(&labelled) {
            Ok(compiled) => sets::has_value(self.model, compiled.program(), &table.names[0]),
            // The model may need the column.
            Err(_) => generate(&table).is_ok(),
        };
        if is_value { table } else { labelled }
    }
}

/// Refuses the options that the kernels in a folder of format 1 would ignore.
fn refuse_later_options(model: &Model, program: &Program, request: &RunRequest) -> Result<()> {
    let kernels_number_streams = matches!(program.interface, Interface::Reactions(_) | Interface::Pdp(_));
    let later = [
        ("‹max-step›", request.reactions.max_step.is_some()),
        ("‹max-work›", request.reactions.max_work.is_some()),
        ("‹at›", !request.compile.at.is_empty()),
        ("‹save-state›", request.save_state.is_some()),
        ("‹state›", request.state.is_some() && !matches!(program.interface, Interface::Agents(_))),
        (
            "the independent streams of ‹draw›",
            !request.population.draw.is_empty()
                && request.streams.is_none()
                && kernels_number_streams
                && program.may_be_noisy(),
        ),
        ("‹streams independent›", request.streams == Some(Streams::Independent) && kernels_number_streams),
    ];
    let Some((option, _)) = later.into_iter().find(|option| option.1 && program.format < 2) else {
        return Ok(());
    };
    let folder = model.path().display();
    Err(Diagnostic::error(format!("{folder} has format 1, whose kernels cannot obey {option}"))
        .help("generate a new folder from the model in its `source`, and repeat any hand edits there")
        .misuse())
}

/// A new seed. It is below 2^53, so that it survives any reader of the summary's JSON.
pub fn draw_seed() -> Result<u64> {
    getrandom::u64().map(|bits| bits >> 11).context(|| "cannot draw a seed".to_owned())
}
