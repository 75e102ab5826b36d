//! `cytoforge watch`
//!
//! This process polls the files. The runs happen in a worker, a second process that keeps its devices open. A model's
//! own code may crash, hang, or corrupt the GPU's context; then only the worker has to be replaced.

mod changes;
mod channel;
mod inputs;
mod worker;

use std::collections::BTreeMap;
use std::os::fd::AsRawFd;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Instant;

use super::console::say;
use super::given::{Given, Invocation};
use super::{interrupt, run, view};
use crate::diagnostic::{Failure, Result, count, list_names};
use channel::{RunOutcome, Worker, WorkerCommand, WorkerConfig, WorkerEvent};
use inputs::Inputs;

/// The options of `run` that make no sense here.
const REFUSED_OPTIONS: [&str; 3] = ["resume", "checkpoint", "shard"];

/// Hides the options that `watch` refuses from its help.
pub fn declare(command: clap::Command) -> clap::Command {
    let hide = |option: clap::Arg| option.hide(true).requires(clap::builder::Resettable::Reset);
    command.mut_args(|option| match option.get_long().is_some_and(|name| REFUSED_OPTIONS.contains(&name)) {
        true => hide(option),
        false => option,
    })
}

pub fn run(arguments: &run::Arguments, given: &Given) -> Result<()> {
    if let Some((config, channel)) = channel::inherited()? {
        return worker::serve(config, channel, arguments, given);
    }
    if let Some(option) = REFUSED_OPTIONS.into_iter().find(|option| given.has(option)) {
        return Err(Failure::usage(format!(
            "--{option} is for `run`; `watch` makes each run whole and anew"
        )));
    }
    let (seed, listener) =
        (arguments.seed.map_or_else(crate::engine::draw_seed, Ok)?, arguments.viewing.listen()?);
    let config = WorkerConfig {
        seed,
        listener: listener.as_ref().map(AsRawFd::as_raw_fd),
        session: view::clock(),
        last_error: None,
    };
    let worker = Worker::start(&config, &given.invocation)?;
    let mut watch = Watch {
        invocation: given.invocation.clone(),
        config,
        worker,
        inputs: Inputs::default(),
        source: None,
        runs: 0,
        started: None,
    };
    watch.request_run();
    loop {
        interrupt::check()?;
        match watch.worker.events.recv_timeout(watch.inputs.time_to_next_poll()) {
            Ok(event) => watch.handle(event)?,
            Err(RecvTimeoutError::Disconnected) => watch.replace_worker()?,
            Err(RecvTimeoutError::Timeout) => {}
        }
        watch.poll();
    }
}

struct Watch {
    invocation: Invocation,
    config: WorkerConfig,
    worker: Worker,
    inputs: Inputs,
    /// What was last emitted, for a new worker to compare with.
    source: Option<BTreeMap<String, String>>,
    /// The number of the latest run.
    runs: u64,
    /// When the latest run was requested. None once it has ended.
    started: Option<Instant>,
}

impl Watch {
    fn request_run(&mut self) {
        self.inputs.forget();
        self.config.last_error = None;
        self.runs += 1;
        self.started = Some(Instant::now());
        self.worker.send_command(&WorkerCommand::Run(self.runs));
    }

    fn poll(&mut self) {
        let saved = self.inputs.saved();
        if !saved.is_empty() {
            let outdated = if self.started.is_some() { ", so the run starts again" } else { "" };
            say(&format!("\n{} changed{outdated}", list_names(&saved)));
            self.request_run();
        }
    }

    fn handle(&mut self, event: WorkerEvent) -> Result<()> {
        match event {
            WorkerEvent::Ready => self.worker.has_answered = true,
            WorkerEvent::Emitted(source) => self.source = Some(source),
            WorkerEvent::Again => self.request_run(),
            WorkerEvent::Began(run) => self.worker.run = run,
            _ if self.worker.run != self.runs => {}
            WorkerEvent::Uses(path, how, stamp) => self.inputs.stamps.add(path.into(), how, stamp),
            WorkerEvent::LastError(error) => self.config.last_error = Some(error),
            WorkerEvent::Ended(RunOutcome::Done) => self.report_end("done in"),
            WorkerEvent::Ended(RunOutcome::Misused) if self.runs == 1 => {
                return Err(Failure::usage("nothing is watched, as the command line is wrong"));
            }
            WorkerEvent::Ended(RunOutcome::Failed | RunOutcome::Misused) => self.report_end("failed after"),
            WorkerEvent::Ended(RunOutcome::PipeClosed) => return Err(Failure::PipeClosed),
        }
        Ok(())
    }

    fn report_end(&mut self, outcome: &str) {
        let seconds = self.started.take().map_or(0.0, |started| started.elapsed().as_secs_f64());
        say(&format!("{outcome} {seconds:.2} s; watching {}", count(self.inputs.present(), "file")));
    }

    fn replace_worker(&mut self) -> Result<()> {
        let (status, run) = (self.worker.end(), self.worker.run);
        interrupt::check()?;
        if !self.worker.has_answered {
            return Err(Failure::new(format!("the process that makes the runs cannot start ({status})")));
        }
        if self.started.is_none() || run == self.runs {
            let error = format!("error: the process that makes the runs has ended ({status})");
            self.config.last_error.get_or_insert(error);
        }
        self.worker = Worker::start(&self.config, &self.invocation)?;
        self.source
            .iter()
            .for_each(|source| self.worker.send_command(&WorkerCommand::PreviousSource(source.clone())));
        if self.started.is_some() && run == self.runs {
            say(&format!("the run ended its process ({status})"));
            self.report_end("failed after");
        } else if self.started.is_some() {
            self.worker.send_command(&WorkerCommand::Run(self.runs));
        }
        Ok(())
    }
}
