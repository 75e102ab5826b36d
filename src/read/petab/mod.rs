//! Fitting problems in PEtab, formats 1 and 2, with models in SBML or Antimony.
//!
//! A problem is one [`Source`]: its YAML file, then its tables, and last its model with all that the model imports.
//! Faults are collected and reading goes on, so that all are reported together.

#[cfg(any(test, fuzzing))]
pub mod bundle;
mod conditions;
mod experiments;
mod manifest;
mod math;
mod measurements;
mod names;
mod observables;
mod parameters;
mod priors;
mod sheet;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{Settings, antimony, estimated, sbml, table, text, xml};
use crate::diagnostic::{Diagnostic, Failure, Findings, Result, Source, Span};
use crate::files::log::FileLog;
use crate::model::expr::Var;
use crate::model::problem::{Condition, Experiment, Format, Measurement, Observable, Parameter, Problem};
use crate::model::reactions::Network;
pub use manifest::recognises;
use manifest::{File, Kind, Manifest};
use sheet::{Cell, Row, Sheet};

/// How often one message is given. A fault in a long table is often in every row.
const MOST_REPEATS: usize = 3;

struct Reader<'a> {
    format: Format,
    settings: &'a Settings,
    model_id: Option<&'a str>,
    network: Network,
    /// How many of the network's variables are the model's own.
    model_variables: usize,
    /// The meaning of every id that formulas may use, but for placeholders and observables.
    names: HashMap<String, Var>,
    /// The mapping table's names for figures.
    labels: HashMap<&'a str, Cell<'a>>,
    read_by_tables: HashSet<Var>,
    parameters: Vec<Parameter>,
    parameter_rows: Vec<Row<'a>>,
    parameter_of: HashMap<Var, usize>,
    conditions: Vec<Condition>,
    condition_of: HashMap<&'a str, usize>,
    /// Where each condition of format 2 sets each of its targets.
    changed: HashMap<(usize, Var), Span>,
    /// The rows of the experiment table, by their experiment.
    schedules: HashMap<&'a str, Vec<experiments::Entry>>,
    experiments: Vec<Experiment>,
    /// By the ids of the pre-equilibration condition, and of the simulation condition or the experiment.
    experiment_of: HashMap<(&'a str, &'a str), usize>,
    observables: Vec<Observable>,
    declared: Vec<observables::Declared<'a>>,
    observable_of: HashMap<&'a str, usize>,
    placeholder_names: HashSet<String>,
    measurements: Vec<Measurement>,
    measurement_rows: Vec<Row<'a>>,
    findings: Findings,
    repeats: HashMap<String, usize>,
}

/// Loads the tables and the model that a problem's YAML file names.
pub fn import(source: &mut Source, log: &FileLog) -> Result<()> {
    let folder = Path::new(&source.name).parent().unwrap_or(Path::new("")).to_owned();
    import_with(source, &mut |path| {
        let path = folder.join(path);
        if !log.is_file(&path) {
            let beside = std::fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten();
            let error = Diagnostic::error(format!("there is no file {}", path.display())).suggest(
                &path.file_name().unwrap_or_default().to_string_lossy(),
                beside.map(|entry| entry.file_name().to_string_lossy().into_owned()),
            );
            return Err(error.into());
        }
        match table::load(&path, log)? {
            (file, None) => Ok(file),
            (file, Some(_)) => {
                Err(Failure::new(format!("{} must hold one table, but has several sheets", file.name)))
            }
        }
    })
}

/// Like [`import`], with a function that loads a file by its path from the YAML file's folder.
pub fn import_with(source: &mut Source, load: &mut dyn FnMut(&str) -> Result<Source>) -> Result<()> {
    let (manifest, mut findings) = (manifest::read(source)?, Findings::default());
    for File { path, span } in manifest.tables.iter().map(|table| &table.1).chain([&manifest.model]) {
        match load(path) {
            Ok(file) if source.end() + file.text.len() > text::MAX_FILE_BYTES as usize => {
                let limit = text::MAX_FILE_BYTES >> 20;
                return Err(Failure::new(format!("the problem's files exceed the limit of {limit} MiB")));
            }
            Ok(file) => source.import(path.clone(), file),
            Err(Failure::Faults(faults)) => {
                faults.into_iter().for_each(|fault| findings.push(fault.at(*span)))
            }
            Err(other) => return Err(other),
        }
    }
    findings.finish()?;
    sbml::import_with(source, load)
}

/// The model of a problem whose files are imported, with its spans still those of the problem.
pub fn model_source(source: &Source) -> Result<Source> {
    Ok(source.files_from(1 + manifest::read(source)?.tables.len()))
}

/// Reads a problem whose files are imported, and gives the warnings about it. A parameter that `settings` gives a value
/// to is fixed at that value.
pub fn problem(source: &Source, settings: &Settings) -> Result<(Problem, Vec<Diagnostic>)> {
    let (manifest, mut findings) = (manifest::read(source)?, Findings::default());
    manifest.warnings.iter().cloned().for_each(|warning| findings.push(warning));
    let files = manifest.tables.iter().zip(source.files().skip(1));
    let sheets =
        Vec::from_iter(files.map(|(table, file)| Sheet::read(file, table.0, manifest.format, &mut findings)));
    let (network, found) = match network(&model_source(source)?, &manifest, settings) {
        Ok(read) => read,
        Err(Failure::Faults(faults)) => (Network::default(), faults),
        Err(other) => return Err(other),
    };
    found.into_iter().for_each(|found| findings.push(found));
    if findings.has_errors() {
        return Err(findings.finish().expect_err("there is an error"));
    }
    let mut reader = Reader::new(&manifest, settings, network, findings);
    reader.read_tables(&sheets);
    if reader.measurements.is_empty() && !reader.findings.has_errors() {
        reader.findings.push(Diagnostic::error(format!("{} has no measurements", source.name)));
    }
    let mut parameter_table = sheet::text_table(&sheets, Kind::Parameters, &reader.parameter_rows);
    reader.mark_fixed(&mut parameter_table);
    let problem = Problem {
        title: manifest.id.clone().unwrap_or_else(|| reader.network.title.clone()),
        format: manifest.format,
        network: reader.network,
        parameters: reader.parameters,
        conditions: reader.conditions,
        experiments: reader.experiments,
        observables: reader.observables,
        measurements: reader.measurements,
        parameter_table,
        measurement_table: sheet::text_table(&sheets, Kind::Measurements, &reader.measurement_rows),
    };
    Ok((problem, reader.findings.finish()?))
}

fn network(model: &Source, manifest: &Manifest, settings: &Settings) -> Result<(Network, Vec<Diagnostic>)> {
    let (mut network, warnings) = match antimony::recognises(model) {
        true => antimony::read(model, settings)?,
        false => sbml_network(model, manifest, settings)?,
    };
    // Cells that stand for a value of the model must see the values that the user has set.
    estimated::apply_set(&mut network, settings);
    Ok((network, warnings))
}

fn sbml_network(
    model: &Source,
    manifest: &Manifest,
    settings: &Settings,
) -> Result<(Network, Vec<Diagnostic>)> {
    let not_sbml = || {
        let error = Diagnostic::error(format!("{} is not an SBML file", model.name));
        Failure::from(error.label(manifest.model.span, "the problem's model"))
    };
    if !model.text.trim_start().starts_with('<') {
        return Err(not_sbml());
    }
    let documents = model.files().map(xml::parse).collect::<Result<Vec<_>>>()?;
    if xml::name(documents[0].root()) != "sbml" {
        return Err(not_sbml());
    }
    sbml::read(model, &documents, settings)
}

/// Accepts a second row for one id only if it repeats the first.
fn duplicate(noun: &str, id: Cell, row: Row, first: Row) -> Result<(), Diagnostic> {
    match row.repeats(first) {
        true => Ok(()),
        false => Err(id
            .error(format!("{noun} `{}` is defined twice", id.text()))
            .label(first.span(), "first defined here")),
    }
}

impl<'a> Reader<'a> {
    fn new(manifest: &'a Manifest, settings: &'a Settings, network: Network, findings: Findings) -> Self {
        Self {
            format: manifest.format,
            settings,
            model_id: manifest.model_id.as_deref(),
            model_variables: network.variables.len(),
            names: names::of_model(&network),
            network,
            labels: HashMap::new(),
            read_by_tables: HashSet::new(),
            parameters: Vec::new(),
            parameter_rows: Vec::new(),
            parameter_of: HashMap::new(),
            conditions: Vec::new(),
            condition_of: HashMap::new(),
            changed: HashMap::new(),
            schedules: HashMap::new(),
            experiments: Vec::new(),
            experiment_of: HashMap::new(),
            observables: Vec::new(),
            declared: Vec::new(),
            observable_of: HashMap::new(),
            placeholder_names: HashSet::new(),
            measurements: Vec::new(),
            measurement_rows: Vec::new(),
            findings,
            repeats: HashMap::new(),
        }
    }

    /// Each table refers only to those that are read before it.
    fn read_tables(&mut self, sheets: &'a [Sheet<'a>]) {
        self.read_rows(sheets, Kind::Mapping, Self::read_mapping);
        self.read_rows(sheets, Kind::Parameters, Self::read_parameter);
        self.finish_parameters();
        if self.format == Format::Petab1 {
            let mut first_rows = Vec::new();
            for sheet in sheets.iter().filter(|sheet| sheet.kind == Kind::Conditions) {
                self.read_wide_conditions(sheet, &mut first_rows);
            }
        } else {
            self.read_rows(sheets, Kind::Conditions, Self::read_change);
            self.read_rows(sheets, Kind::Experiments, Self::read_entry);
        }
        self.read_rows(sheets, Kind::Observables, Self::read_observable);
        self.read_noise();
        self.read_rows(sheets, Kind::Measurements, Self::read_measurement);
        self.check_unread();
    }

    fn read_rows(
        &mut self,
        sheets: &'a [Sheet<'a>],
        kind: Kind,
        read: fn(&mut Self, Row<'a>) -> Result<(), Diagnostic>,
    ) {
        for row in sheet::rows(sheets, kind) {
            let outcome = read(self, row);
            self.keep(outcome);
        }
    }

    fn report(&mut self, fault: Diagnostic) {
        let repeats = self.repeats.entry(fault.message.clone()).or_default();
        *repeats += 1;
        if *repeats <= MOST_REPEATS {
            self.findings.push(fault);
        }
    }

    /// The value, or None once the fault has been reported.
    fn keep<T>(&mut self, outcome: Result<T, Diagnostic>) -> Option<T> {
        outcome.map_err(|fault| self.report(fault)).ok()
    }
}
