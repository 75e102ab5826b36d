//! Text to checked models. The format is recognised from the content.

pub mod antimony;
mod bionetgen;
mod cells;
pub mod changes;
pub mod data;
mod dimacs;
pub mod estimated;
pub mod infix;
mod measuring;
mod omex;
mod pdp;
pub mod petab;
pub mod plingua;
mod sbml;
mod schema;
pub mod sets;
mod spiking;
pub mod table;
pub mod text;
pub mod times;
mod tree;
mod unused;
mod xlsx;
mod xml;
pub mod xmml;

use std::collections::HashMap;
use std::path::Path;

use crate::diagnostic::{Diagnostic, Result, Source};
use crate::files::gzip;
use crate::files::log::FileLog;
use crate::model::Model;
pub use plingua::Settings;

/// Loads a model's main file, which may be gzipped or lie in a COMBINE archive.
pub fn load(path: &Path, log: &FileLog) -> Result<Source> {
    let (bytes, name) = (text::load_bytes(path, log)?, path.display().to_string());
    if let Some(mut archive) = omex::Archive::open(&bytes, &name) {
        return archive.model();
    }
    let mut source = text::source(&bytes, name)?;
    // A copy of the model holds the decompressed text, so its name loses the `.gz`.
    if gzip::has_extension(path) {
        source.path = gzip::inner_name(path).display().to_string();
    }
    Ok(source)
}

/// Loads the files that a model imports. The files loaded before a failure stay in `source`, for the failure's message.
/// `folders` are further places for a function file's headers.
pub fn import(source: &mut Source, folders: &[std::path::PathBuf], log: &FileLog) -> Result<()> {
    if petab::recognises(&source.text) {
        return petab::import(source, log);
    }
    if xmml::recognises(&source.text) {
        return xmml::import(source, folders, log);
    }
    if antimony::recognises(source) || bionetgen::recognises(&source.text) || dimacs::recognises(&source.text)
    {
        return Ok(());
    }
    if plingua::recognises(source.text.trim_start()) {
        return plingua::import(source, log);
    }
    sbml::import(source, log)
}

/// Reads a model whose imports are loaded, and gives the warnings about it.
pub fn model(source: &Source, settings: &Settings) -> Result<(Model, Vec<Diagnostic>)> {
    let (mut model, warnings) = as_written(source, settings)?;
    if let Model::Reactions(network) = &mut model {
        changes::add_events(network, settings)?;
        measuring::add(network, settings)?;
    }
    Ok((model, warnings))
}

fn as_written(source: &Source, settings: &Settings) -> Result<(Model, Vec<Diagnostic>)> {
    let name = &source.name;
    let text = source.text.trim_start();
    if text.is_empty() {
        return Err(Diagnostic::error(format!("{name} is empty")).into());
    }
    if xml::is_web_page(text) {
        return Err(Diagnostic::error(format!("{name} is a web page, not a model"))
            .help("save the file that the page's download link points to")
            .into());
    }
    if text.starts_with("```") {
        let start = source.text.len() - text.len();
        let error = Diagnostic::error(format!("{name} starts with a fence of Markdown"))
            .at((start..start + 3).into());
        return Err(error.help("remove this line, and the one that closes it").into());
    }
    if petab::recognises(text) {
        let error = Diagnostic::error(format!("{name} is a PEtab problem, not a model"));
        return Err(error.help("fit it, or name the SBML file that it lists").into());
    }
    if antimony::recognises(source) {
        return antimony::read(source, settings)
            .map(|(network, warnings)| (Model::Reactions(network), warnings));
    }
    if bionetgen::recognises(text) {
        return bionetgen::read(source).map(|(network, warnings)| (Model::Reactions(network), warnings));
    }
    if dimacs::recognises(text) {
        return dimacs::read(source).map(|(formula, warnings)| (Model::Formula(formula), warnings));
    }
    if plingua::recognises(text) {
        return plingua::read(source, settings);
    }
    if let Some(read) = spiking::reader(text) {
        return read(source);
    }
    if !text.starts_with('<') {
        return Err(Diagnostic::error(format!("{name} is not a model in a known format"))
            .help("Cytoforge reads SBML, Antimony, BioNetGen's .net, XMML, P-Lingua, PDP XML, DIMACS CNF, and WebSnapse's and CuSNP's files")
            .into());
    }
    if xmml::recognises(text) {
        let (model, warnings) = xmml::read(source, settings.strict)?;
        return Ok((Model::Agents(Box::new(model)), warnings));
    }
    let documents = source.files().map(xml::parse).collect::<Result<Vec<_>>>()?;
    let root = documents[0].root();
    match xml::name(root) {
        "sbml" => sbml::read(source, &documents, settings)
            .map(|(network, warnings)| (Model::Reactions(network), warnings)),
        "states" => {
            Err(Diagnostic::error(format!("{name} is the state of an agent model, and not the model"))
                .help("name the XMLModelFile.xml, and give this file with ‹state›")
                .into())
        }
        "pdp" => pdp::read(root, settings).map(|(system, warnings)| (Model::Pdp(system), warnings)),
        "content" => spiking::websnapse_xml::read(root),
        other => Err(Diagnostic::error(format!("{name} is XML, but not a model in a known format"))
            .label(
                xml::tag(root),
                format!("expected <sbml>, <xmodel>, <pdp> or WebSnapse's <content>, not <{other}>"),
            )
            .into()),
    }
}

/// Asks `question` of the SBML of a reaction network that [`model`] has accepted. BioNetGen's networks have none.
fn of_sbml<T: Default>(source: &Source, question: fn(&Source, &[xml::Document]) -> Result<T>) -> Result<T> {
    if antimony::recognises(source) {
        question(source, &[xml::parse_translation(&antimony::to_sbml(source, &[])?)])
    } else if bionetgen::recognises(&source.text) {
        Ok(T::default())
    } else {
        question(source, &source.files().map(xml::parse).collect::<Result<Vec<_>>>()?)
    }
}

/// The warnings about the units of a reaction network that [`model`] has accepted.
pub fn unit_warnings(source: &Source) -> Result<Vec<Diagnostic>> {
    of_sbml(source, sbml::check_units)
}

/// The units of a reaction network that [`model`] has accepted, by the names of its values.
pub fn units(source: &Source) -> Result<HashMap<String, String>> {
    of_sbml(source, sbml::declared_units)
}

/// The display names of a reaction network that [`model`] has accepted, by the names of its values.
pub fn display_names(source: &Source) -> Result<HashMap<String, String>> {
    of_sbml(source, sbml::display_names)
}

/// The name and value of each parameter of a P system in P-Lingua or PDP XML that [`model`] has accepted.
pub fn parameters(source: &Source, settings: &Settings) -> Result<Vec<(String, f64)>> {
    match plingua::recognises(source.text.trim_start()) {
        true => plingua::parameter_values(source, settings),
        false => Ok(pdp::parameter_values(xml::parse(source)?.root(), settings)),
    }
}

/// Whether a model can be told to be a reaction network without parsing it.
pub fn is_plainly_a_network(source: &Source) -> bool {
    antimony::recognises(source) || bionetgen::recognises(&source.text) || has_root(source, &["sbml"])
}

/// Whether a file can be told to be a model of a family that takes steps without parsing it.
pub fn plainly_takes_steps(source: &Source) -> bool {
    let text = source.text.trim_start();
    let is_other =
        || dimacs::recognises(text) || plingua::recognises(text) || spiking::reader(text).is_some();
    !is_plainly_a_network(source) && (has_root(source, &["xmodel", "pdp", "content"]) || is_other())
}

fn has_root(source: &Source, names: &[&str]) -> bool {
    let text = source.text.trim_start();
    text.starts_with('<') && xml::root_name(text).is_some_and(|root| names.contains(&&root[..]))
}
