//! The report: one self-contained HTML page.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::figure::Figure;
use crate::diagnostic::{Context, Result};
use crate::emit::program::MAIN_FILE;
use crate::emit::templates::Templates;
use crate::files::shell_word;

macro_rules! web_file {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/report/web/", $name))
    };
}

/// plotly.js with its licence notices: a classic script, which must have run before `drawFigures` is called.
pub static PLOTLY_JS: &str = include_str!(concat!(env!("OUT_DIR"), "/plotly.js"));
/// The CSS that the report and the live view share.
pub const BASE_STYLE: &str = web_file!("base.css");
/// The CSS for what `drawFigures` draws.
pub const FIGURE_STYLE: &str = web_file!("figures.css");

/// The most bytes that a page shows of one source file.
const MAX_FILE_BYTES: usize = 1 << 19;
/// The most bytes that a page shows of all source files together.
const MAX_SOURCE_BYTES: usize = 1 << 21;
/// A value in the page's tables of facts is cut after this many characters.
const MAX_FACT_CHARS: usize = 400;

/// One module, which defines and exports `drawFigures(element, figures)`.
pub fn figure_script() -> String {
    bundle(&[
        web_file!("dom.js"),
        web_file!("scales.js"),
        web_file!("traces.js"),
        web_file!("zoom.js"),
        web_file!("saving.js"),
        web_file!("figures.js"),
    ])
}

/// Concatenates JavaScript modules without their imports, as a page opened from a file cannot import.
pub fn bundle(modules: &[&str]) -> String {
    modules
        .iter()
        .flat_map(|module| module.split_inclusive('\n'))
        .filter(|line| !line.starts_with("import "))
        .collect()
}

pub struct Page<'a> {
    pub title: &'a str,
    /// The JSON of `--summary`, or null.
    pub summary: &'a Value,
    pub figures: &'a [Figure],
    /// The text of each file of the emitted program, by path. It may be empty.
    pub sources: &'a BTreeMap<String, String>,
    /// What went wrong, and what else the reader must know.
    pub warnings: &'a [String],
}

#[derive(Serialize)]
struct Data<'a> {
    title: &'a str,
    about: String,
    command: Vec<String>,
    warnings: &'a [String],
    /// Lists of names and values, each under its heading.
    facts: Vec<(&'static str, Vec<(String, String)>)>,
    figures: &'a [Figure],
    sources: Vec<Listing<'a>>,
    #[serde(skip_serializing_if = "Value::is_null")]
    fit: &'a Value,
}

#[derive(Serialize)]
struct Listing<'a> {
    path: &'a str,
    text: &'a str,
    /// How many lines are left out at the end of the file.
    cut: usize,
}

impl Page<'_> {
    pub fn html(&self) -> Result<String> {
        self.with_fit(&Value::Null)
    }

    /// `fit` is what `tiles.js` draws, or null.
    pub(super) fn with_fit(&self, fit: &Value) -> Result<String> {
        let Self { title, summary, figures, warnings, .. } = *self;
        let data = Data {
            title,
            about: about(summary),
            command: command(summary),
            warnings,
            facts: facts(summary),
            figures,
            sources: self.listings(),
            fit,
        };
        let data = serde_json::to_string(&data).context(|| "cannot write the report".to_owned())?;
        let view = json!({
            // With `<` escaped, no name from a model can close the `<script>` element.
            "data": data.replace('<', "\\u003c"),
            "library": PLOTLY_JS,
            "script": figure_script() + &bundle(&[web_file!("highlight.js"), web_file!("tiles.js"), web_file!("page.js")]),
            "style": ([BASE_STYLE, FIGURE_STYLE, web_file!("tiles.css"), web_file!("page.css")].concat()),
            "version": env!("CARGO_PKG_VERSION"),
        });
        Templates::default().text_of("report", "page.tera", &view)
    }

    /// The source files to show: the main file first, and headers in subfolders last.
    fn listings(&self) -> Vec<Listing<'_>> {
        let mut files: Vec<_> = self.sources.iter().collect();
        tiny_sort::stable::sort_by_key(&mut files, |(path, _)| (*path != MAIN_FILE, path.contains('/')));
        let (mut room, mut listings) = (MAX_SOURCE_BYTES, Vec::new());
        for (path, whole) in files {
            let fits = whole.floor_char_boundary(room.min(MAX_FILE_BYTES));
            let end =
                if fits == whole.len() { fits } else { whole[..fits].rfind('\n').map_or(0, |at| at + 1) };
            room -= end;
            listings.push(Listing { path, text: &whole[..end], cut: whole[end..].lines().count() });
        }
        listings
    }
}

/// The JSON in a page that [`Page::html`] has written. None for any other text.
pub fn embedded_data(html: &str) -> Option<Value> {
    let (_, rest) = html.split_once(r#"<script id="report" type="application/json">"#)?;
    serde_json::from_str(rest.split_once("</script>")?.0).ok()
}

/// The words of a command that repeats the run, quoted for a shell. It has the seed, even if that was drawn.
fn command(summary: &Value) -> Vec<String> {
    /// The options that would keep the command waiting, or have it go on from another run's checkpoint.
    const LEFT_OUT: [&str; 4] = ["--view", "--port", "--paused", "--resume"];
    let option = |word: &'_ str| word.split('=').next().unwrap_or_default().to_owned();
    let words = summary["command"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut words = Vec::from_iter(words.filter(|word| !LEFT_OUT.contains(&&option(word)[..])));
    let seed = summary["seed"].as_u64().map(|seed| format!("--seed={seed}"));
    let lacks_seed = !words.is_empty() && words.iter().all(|word| option(word) != "--seed");
    words.extend(seed.as_deref().filter(|_| lacks_seed));
    words.into_iter().map(shell_word).collect()
}

/// The page's subtitle: a formula's verdict, the family and the method.
fn about(summary: &Value) -> String {
    let result = &summary["result"];
    let answer = result.get("satisfiable").map(|answer| match answer.as_bool() {
        Some(true) => "Satisfiable",
        Some(false) => "Unsatisfiable",
        None => "Undecided",
    });
    let how = summary["family"]
        .as_str()
        .zip(summary["method"].as_str())
        .map(|(family, method)| format!("{family}, by {method}"));
    answer.map(str::to_owned).into_iter().chain(how).collect::<Vec<_>>().join(" · ")
}

fn facts(summary: &Value) -> Vec<(&'static str, Vec<(String, String)>)> {
    let listed = |values: &Value, keys: &[&str]| -> Vec<_> {
        keys.iter().filter_map(|&key| Some((key.replace('_', " "), fact_text(&values[key])?))).collect()
    };
    let run = listed(summary, &["seed", "runs", "sets", "device", "device_name", "layouts", "version"]);
    let seconds = ["read", "generate", "compile", "simulate", "write"].into_iter();
    let seconds = seconds
        .filter_map(|key| Some((key.to_owned(), format!("{:.3} s", summary["seconds"][key].as_f64()?))));
    // The figures or a list of their own show these keys, so the lists leave them out.
    let drawn = [
        "outputs",
        "halting_steps",
        "first_gap",
        "first_gaps",
        "totals",
        "parameters",
        "profile",
        "posterior",
        "abc",
        "warnings",
        "level",
        "tables",
    ];
    let result = &summary["result"];
    let sections = [
        ("Result", result),
        ("ABC", &result["abc"]),
        ("Profiles", &result["profile"]),
        ("Posterior", &result["posterior"]),
    ];
    let sections = sections.map(|(heading, values)| {
        let keys = values.as_object().into_iter().flatten().map(|(key, _)| &key[..]);
        (heading, listed(values, &keys.filter(|key| !drawn.contains(key)).collect::<Vec<_>>()))
    });
    [("Run", run), ("Time", seconds.collect())]
        .into_iter()
        .chain(sections)
        .filter(|list| !list.1.is_empty())
        .collect()
}

/// Formats a JSON value for a table of facts. None if it is empty.
fn fact_text(value: &Value) -> Option<String> {
    let parts: Vec<_> = match value {
        Value::Null => Vec::new(),
        Value::Bool(holds) => vec![if *holds { "yes" } else { "no" }.to_owned()],
        Value::Number(number) => vec![number.to_string()],
        Value::String(text) => vec![text.clone()],
        Value::Array(values) => values.iter().take(MAX_FACT_CHARS).filter_map(fact_text).collect(),
        Value::Object(values) => values
            .iter()
            .take(MAX_FACT_CHARS)
            .filter_map(|(key, value)| Some(format!("{key}: {}", fact_text(value)?)))
            .collect(),
    };
    let text = parts.join(", ");
    match text.char_indices().nth(MAX_FACT_CHARS) {
        Some((end, _)) => Some(format!("{}… (the summary has all)", &text[..end])),
        None => Some(text).filter(|text| !text.is_empty()),
    }
}
