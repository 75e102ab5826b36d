//! Gives any bytes to a reader, and takes what it accepts through the emitter. A panic or a hang is a fault.
//!
//! `readers.txt` names each reader and its seeds. The bytes come from libFuzzer, which `fuzz/run` starts, or
//! from the seeded mutations that `cargo test` makes.

mod commands;
mod damage;
mod libfuzzer;
#[cfg(test)]
mod mutations;

use std::path::{Path, PathBuf};

use super::console::render;
use crate::diagnostic::{Context, Diagnostic, Failure, Result, Source};
use crate::emit;
use crate::emit::program::{Method, Options};
use crate::files::log::FileLog;
use crate::model::Model;
use crate::model::agents::AgentModel;
use crate::model::problem::Problem;
use crate::read::{self, data, petab, plingua, table, times, xmml};
use crate::results::parquet;
use commands::Commands;

const MODEL: &str = "XMLModelFile.xml";
const PROJECT: [(&str, &str); 11] = [
    (MODEL, include_str!("seeds/agents/XMLModelFile.xml")),
    ("functions.c", include_str!("seeds/agents/functions.c")),
    ("roads.json", include_str!("seeds/agents/roads.json")),
    ("0.xml", include_str!("seeds/agents/0.xml")),
    ("model.cu", ""),
    ("model.xml", petab::bundle::MODEL),
    ("measured.csv", include_str!("seeds/fitting/measured.csv")),
    ("events.xml", include_str!("seeds/events.xml")),
    ("seasons.xml", include_str!("seeds/seasons.xml")),
    ("nested.pli", include_str!("seeds/nested.pli")),
    ("spiking.pli", include_str!("seeds/spiking.pli")),
];

/// A reader, and a folder with the files that go with its input.
struct Subject {
    reader: String,
    folder: tempfile::TempDir,
    agent_model: AgentModel,
    commands: Commands,
}

impl Subject {
    fn new(reader: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in PROJECT {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let model = load(&folder.path().join(MODEL), &mut None)
            .and_then(|source| read::model(source, &Default::default()));
        let Ok((Model::Agents(agent_model), _)) = model else { panic!("the seed is no agent model") };
        let commands = Commands::new(folder.path());
        Self { reader: reader.to_owned(), folder, agent_model: *agent_model, commands }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Whether the bytes were accepted. The messages about them are laid out, and dropped.
    fn accepts(&self, bytes: &[u8]) -> bool {
        let path = self.path(match &self.reader[..] {
            "functions" => "functions.c",
            "folder" => "program.json",
            _ => "input",
        });
        std::fs::write(&path, bytes).unwrap();
        let mut source = None;
        let outcome = self.read(&path, &mut source);
        let messages = match &outcome {
            Ok(messages) | Err(Failure::Faults(messages)) => &messages[..],
            Err(Failure::Usage(message)) => std::slice::from_ref(message),
            Err(_) => &[],
        };
        assert!(outcome.is_ok() || !messages.is_empty(), "refused without a word");
        let source = source.map(std::sync::Arc::new);
        let with_source = |message: &Diagnostic| Diagnostic {
            source: message.source.clone().or(source.clone()),
            ..message.clone()
        };
        messages.iter().take(5).for_each(|message| drop(render(&with_source(message))));
        outcome.is_ok()
    }

    fn read(&self, path: &Path, source: &mut Option<Source>) -> Result<Vec<Diagnostic>> {
        match &self.reader[..] {
            // Validating and emitting take far longer than outlining the C++, so most inputs skip them.
            "functions" if !path.metadata().unwrap().len().is_multiple_of(8) => {
                let source = load(&self.path(MODEL), source)?;
                crate::model::agents::cpp::Code::of(source).on_device(&self.agent_model, &[]);
            }
            "functions" => return model(&self.path(MODEL), source),
            "state" => return Ok(xmml::state::read(path, &self.agent_model)?.1),
            "graph" => return Ok(xmml::graph::read(&self.agent_model.graphs[0], Some(path))?.1),
            "folder" => self.commands.run_folder()?,
            "result" => self.commands.report("./input")?,
            "summary" => self.commands.report_with_summary(&text(path)?)?,
            "formulas" | "step-formulas" | "estimates" => self.commands.prepare(&text(path)?)?,
            "saved-state" => self.commands.continue_state(path)?,
            "shard" | "fit-shard" => self.commands.merge(path)?,
            "fit-folder" => self.commands.continue_fit(&text(path)?)?,
            "fit-checkpoint" => self.commands.resume_fit(path)?,
            "parquet" => parquet_rows(path).context(|| "cannot read it".to_owned())?,
            "times" => {
                let source = table::load(path, &FileLog::default())?.0;
                times::list(&source.text).or_else(|_| times::file(&source))?;
            }
            "tables" | "xlsx" => {
                let source = table::load(path, &FileLog::default())?.0;
                match plingua::parameters::is_table(&source, &source) {
                    true => drop(plingua::parameters::table(&source)?),
                    false => drop(read::sets::read(&source)?),
                }
            }
            "petab" => {
                let source = petab::bundle::load(&text(path)?, source)?;
                return problem(petab::problem(source, &Default::default())?, source);
            }
            "data" => {
                let source =
                    source.insert(Source::new("model.xml".to_owned(), petab::bundle::MODEL.to_owned()));
                let estimates = data::estimates(&["k_turn=0.1:10:log,gain=0:5,A=0:9".to_owned()])?;
                let table = table::load(path, &FileLog::default())?.0;
                return problem(data::problem(source, table, &estimates, &Default::default())?, source);
            }
            _ => return model(path, source),
        }
        Ok(Vec::new())
    }
}

/// Emits a model for its family's first method, and for one other that its length picks.
fn model(path: &Path, source: &mut Option<Source>) -> Result<Vec<Diagnostic>> {
    let source = load(path, source)?;
    let (model, mut messages) = read::model(source, &Default::default())?;
    let others: &[Method] = match model {
        Model::Reactions(_) => &[Method::Ssa, Method::Tau, Method::Euler],
        Model::Spiking(_) => &[Method::Explore],
        Model::Formula(_) => &[Method::Stepwise],
        _ => &[],
    };
    if let Model::Reactions(_) = model {
        messages.extend(read::unit_warnings(source)?);
    }
    if !others.is_empty() {
        let options =
            Options { method: Some(others[source.text.len() % others.len()]), ..Options::default() };
        let again = read::model(source, &Default::default())?.0;
        if let Err(Failure::Faults(faults)) = emit::program(again, source, &options, read::model) {
            messages.extend(faults);
        }
    }
    messages.extend(emit::program(model, source, &Options::default(), read::model)?.1);
    Ok(messages)
}

/// Emits a fitting problem, and adds to the messages about it.
fn problem((problem, mut messages): (Problem, Vec<Diagnostic>), source: &Source) -> Result<Vec<Diagnostic>> {
    let options = Options::default();
    let outputs = emit::likelihood::program(&problem, source, &options.templates)?.outputs;
    messages.extend(emit::reactions::experiments::program(&problem, &outputs, true, source, &options)?.2);
    Ok(messages)
}

/// Loads a model's files into `source`, where they stay for the messages of a failure.
fn load<'a>(path: &Path, source: &'a mut Option<Source>) -> Result<&'a Source> {
    let source = source.insert(read::load(path, &FileLog::default())?);
    read::import(source, &[], &FileLog::default()).map(|()| &*source)
}

fn text(path: &Path) -> Result<String> {
    read::text::load(path, &FileLog::default()).map(|source| source.text)
}

/// A few bytes can rightly stand for billions of rows, so only the first are read.
fn parquet_rows(path: &Path) -> std::io::Result<()> {
    let mut reader = parquet::read::Reader::open(std::io::Cursor::new(std::fs::read(path)?))?;
    (0..2000).try_for_each(|_| reader.next_row().map(drop))
}
