//! `cytoforge example`

mod agents;
mod catalogue;
mod pdp_random;
mod spiking;

use std::path::PathBuf;

use super::console::{print, say};
use crate::diagnostic::{Diagnostic, Failure, Result, list_names};
use crate::files;
use catalogue::examples;

#[derive(clap::Args)]
pub struct Arguments {
    /// The example to write; without it, they are listed
    name: Option<String>,
    /// Settings, for an example that takes them
    #[arg(value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// The folder to write it in
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// Overwrite a file of the same name
    #[arg(long)]
    force: bool,
}

pub struct Example {
    pub name: &'static str,
    pub about: &'static str,
    /// Options of `run`, or of `fit` for a problem, that show the example well. They are quoted for a shell.
    pub options: &'static str,
    /// The keys of the example's settings, with their defaults.
    pub settings: &'static [(&'static str, &'static str)],
    pub make: fn(&Settings) -> Result<Files>,
}

/// The path and the text of each file, starting with the model's main file.
pub type Files = Vec<(String, String)>;

/// An example that consists of unchanged files from `models/`.
macro_rules! fixed {
    ($name:literal, [$($file:literal),+], $about:literal, $options:literal) => {
        Example {
            name: $name,
            about: $about,
            options: $options,
            settings: &[],
            make: |_| Ok(vec![$((
                $file.to_owned(),
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/models/", $file)).to_owned(),
            )),+]),
        }
    };
}
pub(super) use fixed;

/// A value for each key that an example takes.
pub struct Settings(Vec<(&'static str, String)>);

impl Settings {
    fn of(example: &Example, given: &[String]) -> Result<Self> {
        let mut values: Vec<_> =
            example.settings.iter().map(|&(key, value)| (key, value.to_owned())).collect();
        for setting in given {
            let (key, value) = setting.split_once('=').unwrap_or_default();
            let Some(known) = values.iter_mut().find(|known| known.0 == key.trim()) else {
                let name = example.name;
                let help = match example.settings {
                    [] => {
                        "it takes no settings; change its parameters with `run --set NAME=VALUE`".to_owned()
                    }
                    _ => format!("it takes {}", example.defaults()),
                };
                let error = Diagnostic::error(format!("the example `{name}` does not take `{setting}`"));
                let error = error.suggest(key.trim(), example.settings.iter().map(|known| known.0));
                return Err(Failure::Usage(error.help(help)));
            };
            known.1 = value.trim().to_owned();
        }
        Ok(Self(values))
    }

    pub fn text(&self, key: &str) -> &str {
        self.0.iter().find(|setting| setting.0 == key).map_or("", |setting| &setting.1)
    }

    pub fn whole(&self, key: &str, range: std::ops::RangeInclusive<u64>) -> Result<u64> {
        let (text, least, most) = (self.text(key), range.start(), range.end());
        let exact =
            |number: f64| (number.fract() == 0.0 && (0.0..9e15).contains(&number)).then_some(number as u64);
        let number = text.parse().ok().or_else(|| exact(text.parse().ok()?));
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            Failure::usage(format!("`{key}={text}`: expected a whole number from {least} to {most}"))
        })
    }
}

impl Example {
    fn defaults(&self) -> String {
        self.settings.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    examples().map(|example| example.name)
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Some(name) = arguments.name else {
        return examples().try_for_each(|example| {
            let settings =
                if example.settings.is_empty() { "".into() } else { format!(" [{}]", example.defaults()) };
            print(&format!("{:20}{}{settings}", example.name, example.about))
        });
    };
    let Some(example) = examples().find(|example| example.name == name) else {
        let known = list_names(names());
        let error = Diagnostic::error(format!("there is no example `{name}`"));
        // A word of a name, such as `toggle`, counts as near too.
        let names = || examples().map(|example| example.name);
        let mut error = error.suggest(&name, names());
        if error.suggestions.is_empty() {
            error
                .suggestions
                .extend(names().filter(|known| known.split('-').any(|word| word == name)).map(str::to_owned));
        }
        return Err(Failure::Usage(error.help(format!("there are {known}; `cytoforge example` lists them"))));
    };
    let made = (example.make)(&Settings::of(example, &arguments.settings)?)?;
    let made: Vec<_> = made.into_iter().map(|(path, text)| (arguments.output.join(path), text)).collect();
    write_out(&made, "the example", arguments.force)?;
    let model = made[0].0.display().to_string();
    let command = if made[0].0.extension().is_some_and(|kind| kind == "yaml") { "fit" } else { "run" };
    say(format!("try: cytoforge {command} {} {}", files::shell_word(&model), example.options).trim_end());
    if command == "run" {
        let picture = match agents::EXAMPLES.iter().any(|own| own.name == name) {
            true => "`--plot agents.png --plot-figure agents` to draw the agents",
            false => "`--report page.html` for a page of figures",
        };
        say(&format!("     add {picture}, or `--view` to watch it run"));
    }
    print(&model)
}

/// Writes all the files, or none if one would replace other contents. `origin` names what the files are copies of.
pub fn write_out(made: &[(PathBuf, String)], origin: &str, force: bool) -> Result<()> {
    for (path, text) in made {
        if !force && std::fs::read(path).is_ok_and(|found| found != text.as_bytes()) {
            let error = Diagnostic::error(format!("{} exists and differs from {origin}", path.display()));
            return Err(error.help("write elsewhere with -o, or overwrite it with --force").into());
        }
    }
    made.iter().try_for_each(|(path, text)| files::save(path, text.as_bytes()))
}
