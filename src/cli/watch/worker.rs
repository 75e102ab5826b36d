//! The worker process, which carries out the runs of `watch`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::changes;
use super::channel::{self, RunOutcome, WorkerCommand, WorkerConfig, WorkerEvent};
use crate::cli::console::{Console, say};
use crate::cli::given::Given;
use crate::cli::interrupt::{self, Cancel};
use crate::cli::run::{self, Runner};
use crate::cli::stamp::Stamp;
use crate::cli::{foreign, view};
use crate::diagnostic::{Context, Diagnostic, Failure, Result};
use crate::emit::program::Program;
use crate::engine::OptLevel;
use crate::files::log::Use;

/// How long a cancelled run has to stop, before the worker exits.
const GRACE_PERIOD: Duration = Duration::from_secs(1);
/// After a simulation shorter than this many seconds, the next run is compiled with less optimisation.
const SHORT_RUN_SECONDS: f64 = 0.1;
/// A run that is cancelled after this long counts as a long one, so the next is fully optimised.
const LONG_RUN: Duration = Duration::from_secs(3);

static SOCKET: OnceLock<Mutex<UnixStream>> = OnceLock::new();

fn send_event(event: &WorkerEvent) {
    if let Some(socket) = SOCKET.get() {
        channel::send(&socket.lock().unwrap_or_else(PoisonError::into_inner), event);
    }
}

fn send_file_use(path: &Path, how: Use) {
    send_event(&WorkerEvent::Uses(path.into(), how, Stamp::of(path, how)));
}

/// Sends [`WorkerEvent::LastError`] without allocating, as a signal handler calls this.
fn send_crash([start, cause]: [&str; 2]) {
    if let Some(socket) = SOCKET.get() {
        let mut socket = socket.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = [r#"{"LastError":""#, start, cause, "\"}\n"]
            .iter()
            .try_for_each(|part| socket.write_all(part.as_bytes()));
    }
}

pub fn serve(
    config: WorkerConfig,
    socket: UnixStream,
    arguments: &run::Arguments,
    given: &Given,
) -> Result<()> {
    let attempt = || "cannot take orders".to_owned();
    let (reader, (sender, commands)) = (socket.try_clone().context(attempt)?, mpsc::channel());
    std::thread::Builder::new().spawn(move || listen(reader, &sender)).context(attempt)?;
    let _ = SOCKET.set(Mutex::new(socket));
    let listener = config.listener.map(channel::adopt).transpose().context(attempt)?;
    let open = |listener| {
        arguments
            .viewing
            .serve(listener, &arguments.model, config.session, || send_event(&WorkerEvent::Again))
    };
    let view = listener.map(open).transpose()?;
    if let Some(view) = view.as_ref().filter(|_| config.last_error.is_some()) {
        view.end(config.last_error);
    }
    foreign::on_crash(send_crash);
    send_event(&WorkerEvent::Ready);

    let emitted = Rc::new(RefCell::new(None));
    let earlier = emitted.clone();
    let mut runner = Runner {
        view,
        is_disposable: true,
        file_listener: Some(send_file_use),
        seed: Some(config.seed),
        on_program: Some(Box::new(move |program| compare(&mut earlier.borrow_mut(), program))),
        ..Runner::new(given)
    };
    for (command, cancel) in commands {
        match command {
            WorkerCommand::PreviousSource(source) => *emitted.borrow_mut() = Some(source),
            WorkerCommand::Run(number) => {
                send_event(&WorkerEvent::Began(number));
                runner.cancel = cancel;
                let goes_on = run_once(arguments, given, &mut runner);
                runner.cancel = Cancel::default();
                if !goes_on {
                    break;
                }
            }
        }
    }
    Ok(())
}

/// Forwards commands to the main thread. A run is cancelled when the next is requested, or when `watch` exits.
fn listen(socket: UnixStream, commands: &Sender<(WorkerCommand, Cancel)>) {
    let mut latest = Cancel::default();
    for command in channel::receive(socket) {
        if matches!(command, WorkerCommand::Run(_)) {
            cancel_and_wait(std::mem::take(&mut latest));
        }
        let cancel =
            if matches!(command, WorkerCommand::Run(_)) { latest.clone() } else { Cancel::default() };
        let _ = commands.send((command, cancel));
    }
    view::announce_exit();
    cancel_and_wait(latest);
    exit_now();
}

/// Cancels a run and waits until it has dropped its `Cancel`. Exits the process if that takes longer than the grace
/// period.
fn cancel_and_wait(Cancel(flag): Cancel) {
    flag.store(true, Ordering::Relaxed);
    let started = Instant::now();
    while Arc::strong_count(&flag) > 1 {
        if started.elapsed() > GRACE_PERIOD {
            exit_now();
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Exits without running `atexit` handlers, which may wait for a kernel that never ends.
fn exit_now() -> ! {
    crate::files::remove_unfinished();
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

fn compare(earlier: &mut Option<BTreeMap<String, String>>, program: &Program) {
    let source = changes::source(program);
    earlier.iter().for_each(|earlier| say(&changes::describe(earlier, &source, program)));
    if earlier.as_ref() != Some(&source) {
        send_event(&WorkerEvent::Emitted(earlier.insert(source).clone()));
    }
}

/// Carries out one run, and returns whether this process is fit for another.
fn run_once(arguments: &run::Arguments, given: &Given, runner: &mut Runner) -> bool {
    let (console, started) = (Console::default(), Instant::now());
    let outcome = runner.run(arguments, given);
    let is_brief = match runner.simulated.take() {
        Some(seconds) => seconds < SHORT_RUN_SECONDS,
        None => runner.opt_level == OptLevel::Quick && started.elapsed() < LONG_RUN,
    };
    runner.opt_level = if is_brief { OptLevel::Quick } else { OptLevel::Full };
    if interrupt::check().is_err() {
        return false;
    }
    let is_usable = outcome.is_ok() || runner.engine.is_usable();
    let (ending, mut faults) = match outcome {
        _ if runner.cancel.check().is_err() => return is_usable,
        Ok(()) => (RunOutcome::Done, Vec::new()),
        Err(Failure::Faults(faults)) => (RunOutcome::Failed, faults),
        Err(Failure::Usage(fault)) => (RunOutcome::Misused, vec![fault]),
        Err(Failure::PipeClosed) => (RunOutcome::PipeClosed, Vec::new()),
        Err(Failure::Interrupted) => return false,
    };
    faults.extend(
        (!is_usable).then(|| {
            Diagnostic::warning("that has spoilt the GPU's context, so the next run opens a new one")
        }),
    );
    let error = matches!(ending, RunOutcome::Failed | RunOutcome::Misused).then(|| view::error_text(&faults));
    if let Some(error) = error.as_ref().filter(|_| !is_usable) {
        send_event(&WorkerEvent::LastError(error.clone()));
    }
    runner
        .view
        .iter()
        .filter(|_| !matches!(ending, RunOutcome::PipeClosed))
        .for_each(|view| view.end(error.clone()));
    console.show(&faults);
    send_event(&WorkerEvent::Ended(ending));
    is_usable
}
