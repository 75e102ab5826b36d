//! The messages between `watch` and its worker: lines of JSON on a socket that the worker inherits.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cli::given::Invocation;
use crate::cli::stamp::Stamp;
use crate::diagnostic::{Context, Result};
use crate::files::log::Use;

/// The environment variable that makes a process the worker. It holds a [`WorkerConfig`] and the socket's descriptor.
const VARIABLE: &str = "CYTOFORGE_WORKER";

/// What a worker needs apart from the command line.
#[derive(Serialize, Deserialize)]
pub struct WorkerConfig {
    pub seed: u64,
    /// The view's socket. `watch` holds it too, so that a page outlives a worker.
    pub listener: Option<RawFd>,
    /// Tells a page that all workers belong to one command.
    pub session: u64,
    /// Why the last run failed, if this worker replaces one that has died and no other run is waiting.
    pub last_error: Option<String>,
}

/// A message from `watch` to the worker.
#[derive(Serialize, Deserialize)]
pub enum WorkerCommand {
    /// Cancel the current run, and start the run with this number.
    Run(u64),
    /// The source that the previous worker last emitted, for the next diff.
    PreviousSource(BTreeMap<String, String>),
}

/// A message from the worker to `watch`.
#[derive(Serialize, Deserialize)]
pub enum WorkerEvent {
    Ready,
    Began(u64),
    Uses(OsString, Use, Stamp),
    Emitted(BTreeMap<String, String>),
    Ended(RunOutcome),
    /// The error after which the worker exits, for the next worker's view.
    LastError(String),
    /// The view asks for another run.
    Again,
}

/// How a run ended. The worker has already printed any errors.
#[derive(Serialize, Deserialize)]
pub enum RunOutcome {
    Done,
    Failed,
    Misused,
    PipeClosed,
}

/// Ignores errors: if the other process has gone, [`receive`] finds that out.
pub fn send(mut socket: &UnixStream, message: &impl Serialize) {
    let _ = serde_json::to_string(message).map(|line| socket.write_all((line + "\n").as_bytes()));
}

/// The incoming messages, until the other process closes the socket.
pub fn receive<T: DeserializeOwned>(socket: UnixStream) -> impl Iterator<Item = T> {
    BufReader::new(socket).lines().map_while(|line| serde_json::from_str(&line.ok()?).ok())
}

pub struct Worker {
    process: Child,
    socket: UnixStream,
    pub events: Receiver<WorkerEvent>,
    pub has_answered: bool,
    /// The run that the worker's events currently refer to.
    pub run: u64,
}

impl Worker {
    pub fn start(config: &WorkerConfig, invocation: &Invocation) -> Result<Self> {
        let attempt = || "cannot start the process that makes the runs".to_owned();
        let (socket, theirs) = UnixStream::pair().context(attempt)?;
        let number = theirs.as_raw_fd();
        // This path still works after an upgrade has replaced the executable.
        let own = std::path::Path::new("/proc/self/exe");
        let (name, arguments) = invocation.arguments.split_first().expect("a command line names its program");
        let mut command = invocation.command().context(attempt)?;
        if invocation.launcher.is_empty() && own.exists() {
            command = Command::new(own);
            command.arg0(name);
        }
        command.args(arguments);
        command.env(VARIABLE, serde_json::to_string(&(config, number)).context(attempt)?);
        let inherited = [Some(number), config.listener];
        // SAFETY: `fcntl` may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                inherited.into_iter().flatten().try_for_each(|number| set_inherited(number, true))
            })
        };
        let process = command.spawn().context(attempt)?;
        let (sender, events) = mpsc::channel();
        let reader = socket.try_clone().context(attempt)?;
        let forward = move || receive(reader).try_for_each(|event| sender.send(event));
        std::thread::Builder::new().spawn(forward).context(attempt)?;
        Ok(Self { process, socket, events, has_answered: false, run: 0 })
    }

    pub fn send_command(&self, command: &WorkerCommand) {
        send(&self.socket, command);
    }

    /// Closes the socket, which makes the worker exit, and returns its exit status as text.
    pub fn end(&mut self) -> String {
        let _ = self.socket.shutdown(Shutdown::Both);
        self.process.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}

fn set_inherited(number: RawFd, is_inherited: bool) -> std::io::Result<()> {
    // SAFETY: a descriptor that is not open only gives an error.
    match unsafe { libc::fcntl(number, libc::F_SETFD, if is_inherited { 0 } else { libc::FD_CLOEXEC }) } {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error()),
    }
}

/// Takes ownership of an inherited descriptor, and keeps child processes such as compilers from inheriting it.
pub fn adopt<T: FromRawFd>(number: RawFd) -> std::io::Result<T> {
    // SAFETY: the descriptor is open, and nothing else in this process owns it.
    set_inherited(number, false).map(|()| unsafe { T::from_raw_fd(number) })
}

/// The worker's configuration and socket. None unless this process is a worker.
pub fn inherited() -> Result<Option<(WorkerConfig, UnixStream)>> {
    let Ok(text) = std::env::var(VARIABLE) else { return Ok(None) };
    let attempt = || format!("{VARIABLE} is for `watch` alone to set");
    let (config, number) = serde_json::from_str(&text).context(attempt)?;
    Ok(Some((config, adopt(number).context(attempt)?)))
}
