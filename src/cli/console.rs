//! Messages on standard error, and text on standard output.

use std::io::Write;
use std::sync::{Mutex, OnceLock};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::interrupt::{self, Cancel};
use super::progress::ProgressDisplay;
use crate::device::locked;
use crate::diagnostic::located::Located;
use crate::diagnostic::options::spell;
use crate::diagnostic::{Diagnostic, Failure, Result, Severity, Source, count, near};
use crate::engine::RunControl;
use crate::files::log::Listener;

const MOST_SHOWN: usize = 50;

type Echo = Box<dyn Fn(&str) + Send + Sync>;
/// Gets a copy of every line on standard error.
static ECHO: OnceLock<Echo> = OnceLock::new();

/// The command's side of the engine's calls: it shows their messages and progress, and cancels them at Ctrl-C.
#[derive(Default)]
pub struct Console {
    /// If there is such a list, diagnostics go there and are not shown.
    pub kept: Option<Mutex<Vec<Located>>>,
    pub cancel: Cancel,
    pub file_listener: Option<Listener>,
    pub on_progress: Option<Box<dyn Fn(f64) + Sync>>,
    pub progress: Mutex<Option<ProgressDisplay>>,
}

impl Console {
    /// A console that keeps diagnostics, in place of showing them.
    pub fn keeping() -> Self {
        Self { kept: Some(Mutex::default()), ..Self::default() }
    }

    pub fn take_kept(&self) -> Vec<Located> {
        self.kept.as_ref().map(|kept| std::mem::take(&mut *locked(kept))).unwrap_or_default()
    }

    pub fn show(&self, diagnostics: &[Diagnostic]) {
        if let Some(kept) = &self.kept {
            return locked(kept).extend(Located::all(diagnostics, as_flag));
        }
        for diagnostic in Diagnostic::most_important(diagnostics, MOST_SHOWN) {
            self.status(&format!("{}\n", render(diagnostic)));
        }
        if diagnostics.len() > MOST_SHOWN {
            self.status(&format!("{} not shown", count(diagnostics.len() - MOST_SHOWN, "further message")));
        }
    }

    /// Takes the progress bar off the terminal.
    pub fn end_progress(&self) {
        locked(&self.progress).take();
    }
}

impl RunControl for Console {
    fn is_cancelled(&self) -> bool {
        self.cancel.check().is_err()
    }

    fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        self.show(diagnostics);
    }

    fn status(&self, line: &str) {
        match &*locked(&self.progress) {
            Some(display) => display.suspend(|| say(line)),
            None => say(line),
        }
    }

    fn progress(&self, fraction: f64) {
        self.on_progress.iter().for_each(|tell| tell(fraction));
        let reminder = locked(&self.progress).get_or_insert_with(ProgressDisplay::new).update(fraction);
        reminder.inspect(|line| say(line));
    }

    fn begin_stage(&self) {
        self.end_progress();
    }

    fn should_salvage(&self) -> bool {
        let is_allowed = interrupt::allow_salvage();
        if is_allowed {
            self.status("keeping the finished sets; press Ctrl-C again to stop at once");
        }
        is_allowed
    }

    fn file_listener(&self) -> Option<Listener> {
        self.file_listener
    }
}

/// A diagnostic with the lines of the files that it points into.
pub fn render(diagnostic: &Diagnostic) -> String {
    let diagnostic = &diagnostic.spelt(as_flag);
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(&diagnostic.message));
    // The marks in each file, starting with the file of the fault.
    let mut files: Vec<(&Source, Vec<_>)> = Vec::new();
    for (span, text) in &diagnostic.labels {
        let Some((file, bytes)) = diagnostic.source.as_deref().map(|source| source.locate(*span)) else {
            break;
        };
        if file.text.get(bytes.clone()).is_none() {
            continue;
        }
        let kind = if files.is_empty() { AnnotationKind::Primary } else { AnnotationKind::Context };
        let mark = kind.span(bytes).label((!text.is_empty()).then_some(text));
        match files.iter_mut().find(|known| known.0.path == file.path) {
            Some((_, marks)) => marks.push(mark),
            None => files.push((file, vec![mark])),
        }
    }
    for (file, marks) in files {
        group = group.element(Snippet::source(&file.text).path(&file.name).annotations(marks));
    }
    let help = near::question(&diagnostic.suggestions).into_iter().chain(diagnostic.help.clone());
    let help = help.map(|help| Level::HELP.message(help));
    Renderer::styled().render(&[group.elements(help)])
}

/// An option as it is written on the command line.
pub fn as_flag(name: &str, value: Option<&str>) -> String {
    let flag = match name {
        "output" => "-o".to_owned(),
        "include" => "-I".to_owned(),
        _ => format!("--{name}"),
    };
    value.map_or(flag.clone(), |value| format!("{flag} {value}"))
}

/// Gives `echo` a copy of all that is said from now on.
pub fn echo_to(echo: Echo) {
    let _ = ECHO.set(echo);
}

/// A line on standard error. If that is closed, there is nobody to tell.
pub fn say(text: &str) {
    let text = &spell(text, as_flag);
    ECHO.get().inspect(|echo| echo(text));
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// A line on standard output.
pub fn print(text: &str) -> Result<()> {
    writeln!(std::io::stdout(), "{text}").map_err(|error| Failure::of_writing("standard output", &error))
}
