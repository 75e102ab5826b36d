//! `--view`: shows a run live in the browser.
//!
//! The page requests each frame when it is ready for one, and the run copies its agents only then.

mod edits;
mod feed;
mod http;
mod observer;
mod results;
mod routes;
mod scene;
mod state;

use std::io::IsTerminal;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::console::{Console, echo_to, render, say};
use super::{foreign, interrupt};
use crate::diagnostic::{Context, Diagnostic, Failure, Result, list_names};
pub use edits::note as note_file;
pub use feed::Feed;
pub use observer::ViewObserver;
pub use state::View;

/// The first free port of these is used, so that the same SSH tunnel works from day to day.
const PORTS: std::ops::Range<u16> = 8642..8662;

/// About the most points in the view's plots.
pub const MAX_VIEW_POINTS: usize = 200_000;

/// The most errors and warnings that the page shows for a failed run.
const MAX_FAULTS: usize = 50;

/// The view that this process serves.
static SERVED: OnceLock<Arc<View>> = OnceLock::new();

#[derive(clap::Args)]
#[command(next_help_heading = "Pictures")]
#[group(id = "viewing")]
pub struct Arguments {
    /// Show the run as it goes, on a page at a local address that is printed
    #[arg(long, conflicts_with = "shard")]
    view: bool,
    /// The view's port; 0 takes any [default: the first that is free from 8642]
    #[arg(long, value_name = "N", requires = "view")]
    port: Option<u16>,
    /// Hold the run at its start, until it is played or stepped from the view
    #[arg(long, requires = "view")]
    paused: bool,
}

impl Arguments {
    /// If there is to be a view, binds its port and prints its address.
    pub fn listen(&self) -> Result<Option<TcpListener>> {
        if !self.view {
            return Ok(None);
        }
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match self.port {
            Some(port) => bind(port),
            None => PORTS.into_iter().find_map(|port| bind(port).ok()).map_or_else(|| bind(0), Ok),
        };
        let listener = listener.map_err(|error| {
            let place = self.port.map_or(String::new(), |port| format!(" on port {port}"));
            Diagnostic::error(format!("the view cannot listen{place}: {error}"))
                .help("`--port 0` takes any that is free")
        })?;
        let port = listener.local_addr().context(|| "the view cannot listen".to_owned())?.port();
        say(&format!("the view is at http://127.0.0.1:{port}/"));
        if std::env::var_os("SSH_CONNECTION").is_some() {
            say(&format!("to reach it, add `-L {port}:127.0.0.1:{port}` to your ssh command"));
        }
        Ok(Some(listener))
    }

    /// Starts the server. `session` identifies the command, and `on_again` is called when a page asks for another run.
    pub fn serve(
        &self,
        listener: TcpListener,
        model: &Path,
        session: u64,
        on_again: fn(),
    ) -> Result<Arc<View>> {
        let view = Arc::new(View::new(model.display().to_string(), session, self.paused, on_again));
        let _ = SERVED.set(view.clone());
        let logged = view.clone();
        echo_to(Box::new(move |line| logged.log(line)));
        let shown = view.clone();
        http::serve(listener, move |request| routes::answer(&shown, request))?;
        Ok(view)
    }
}

/// The microseconds since 1970, from which sessions and revisions are numbered.
pub fn clock() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64)
}

/// The faults as the terminal shows them, without colours.
pub fn error_text(faults: &[Diagnostic]) -> String {
    let shown: Vec<_> = Diagnostic::most_important(faults, MAX_FAULTS).map(render).collect();
    anstream::adapter::strip_str(&shown.join("\n\n")).to_string()
}

/// Sends the open pages the last state, in which a run that has not ended is stopped. The pages need not ask for it,
/// so the process may exit at once.
pub fn announce_exit() {
    let Some(view) = SERVED.get() else { return };
    view.change(|shared| shared.has_exited = true);
    http::broadcast(&[&view.describe(view.lock()).to_string()]);
}

fn announce_crash([start, cause]: [&str; 2]) {
    http::broadcast(&[r#"{"phase":"failed","hasExited":true,"error":""#, start, cause, r#""}"#]);
}

impl View {
    /// The seed of the last run that started.
    pub fn seed(&self) -> Option<u64> {
        self.lock().seed
    }

    /// Makes the run of the `run` command, and then those that pages ask for. The first gives the outcome.
    pub fn host(&self, run: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        foreign::on_crash(announce_crash);
        let outcome = self.attempt(run);
        if matches!(outcome, Ok(()) | Err(Failure::Faults(_))) {
            while self.linger() {
                match self.attempt(run) {
                    Err(Failure::Usage(fault)) => Console::default().show(&[fault]),
                    Err(Failure::Interrupted) => break,
                    _ => {}
                }
            }
        }
        announce_exit();
        outcome
    }

    /// Makes one run, and tells the pages how it has ended. Its faults are printed here, as the command may stay long.
    fn attempt(&self, run: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let edited = edits::begin_run();
        if !edited.is_empty() {
            say(&format!("running again with the edited {}; this run writes no files", list_names(&edited)));
        }
        self.lock().edited = edited;
        let mut outcome = run();
        match &mut outcome {
            Ok(()) => self.end(None),
            Err(Failure::Faults(faults)) => {
                interrupt::check()?;
                self.end(Some(error_text(faults)));
                Console::default().show(&std::mem::take(faults));
            }
            Err(Failure::Usage(fault)) => self.end(Some(error_text(std::slice::from_ref(fault)))),
            Err(Failure::Interrupted | Failure::PipeClosed) => {}
        }
        outcome
    }

    /// Keeps serving the result while any page shows it, and returns whether a page has asked for another run. At a
    /// terminal it also waits for the first page to open, unless the model has failed before its run could start.
    fn linger(&self) -> bool {
        let awaits_first = std::io::stderr().is_terminal() && self.seed().is_some();
        say(match awaits_first {
            true => "the view stays until its page is closed, or until Ctrl-C",
            false => "the view stays while a page shows it",
        });
        let ended = std::time::Instant::now();
        loop {
            let mut shared = self.wait(self.lock(), state::POLL_INTERVAL);
            if std::mem::take(&mut shared.wants_again) {
                return true;
            }
            let is_awaited =
                ended.elapsed() < state::RELOAD_TIMEOUT || (awaits_first && shared.last_request.is_none());
            if interrupt::check().is_err() || !(is_awaited || shared.is_watched()) {
                return false;
            }
        }
    }
}
