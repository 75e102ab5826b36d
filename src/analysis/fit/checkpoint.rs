//! The checkpoint of a search. It holds every start as it stands, so that resuming repeats no step.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::stored::{self, CHECKPOINT, Frames, Header};
use crate::analysis::search::{Search, Size};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::engine::{FitRequest, RunControl};
use crate::files::Replacement;
use crate::results::shards::ReadError;
use crate::simulate::checkpoint_policy::CheckpointPolicy;

/// In the fit's folder, or beside a shard.
pub fn path(request: &FitRequest) -> Option<PathBuf> {
    match request.run.sharing.shard {
        Some(_) => request.run.checkpoint_path(),
        None => request.run.output.as_ref().map(|folder| folder.join("search.checkpoint")),
    }
}

/// The checkpoint from which a request resumes, if there is one whose header is intact.
pub fn saved(request: &FitRequest) -> Result<Option<(Header, Frames)>> {
    path(request).map_or(Ok(None), |path| saved_at(&path, CHECKPOINT, request))
}

/// The same for a file of any `kind`.
pub fn saved_at(path: &Path, kind: &str, request: &FitRequest) -> Result<Option<(Header, Frames)>> {
    match stored::open(path, kind) {
        Err(ReadError::OtherKind) => {
            Err(Failure::new(format!("{} is not the checkpoint of a fit", path.display())))
        }
        _ if !request.run.sharing.resume => Ok(None),
        Ok(saved) => Ok(Some(saved)),
        Err(error) if error.is_absence_or_damage() => Ok(None),
        Err(error) => Err(error.failure(path)),
    }
}

pub fn saved_seed(request: &FitRequest) -> Result<Option<u64>> {
    Ok(saved(request)?.map(|saved| saved.0.job.seed))
}

/// Refuses to resume from the file at `path` if its header, `earlier`, is of another fit.
pub fn refuse_other(path: &Path, earlier: &Header, header: &Header) -> Result<()> {
    let name = path.display();
    let other_shard =
        (earlier.shard != header.shard).then(|| format!("shard {}, and not {}", earlier.shard, header.shard));
    if let Some(difference) = earlier.difference(header).or(other_shard) {
        let error = Diagnostic::error(format!("{name} is of another fit: it has {difference}"));
        return Err(error.help("repeat that fit's command, or leave out ‹resume› to start anew").into());
    }
    Ok(())
}

/// The warning for a checkpoint that is there, but from which the request does not resume.
pub fn unused(path: &Path, request: &FitRequest) -> Diagnostic {
    match request.run.sharing.resume {
        true => Diagnostic::warning(format!("{} is damaged, so this fit starts anew", path.display())),
        false => Diagnostic::warning(format!("this fit starts anew, though there is {}", path.display()))
            .help("‹resume› continues from a checkpoint"),
    }
}

pub struct Checkpoint<'a> {
    request: &'a FitRequest,
    control: &'a dyn RunControl,
    /// Given from the search's beginning, for as long as checkpoints can be written.
    target: Option<(PathBuf, Header)>,
    policy: CheckpointPolicy,
}

impl<'a> Checkpoint<'a> {
    pub fn new(request: &'a FitRequest, control: &'a dyn RunControl) -> Self {
        Self {
            request,
            control,
            target: None,
            policy: CheckpointPolicy::new(request.run.sharing.checkpoint, false),
        }
    }

    /// Gives the search from which the request resumes.
    pub fn begin(&mut self, header: Header, size: Size, bounds: &[[f64; 2]]) -> Result<Option<Search>> {
        let Some(path) = path(self.request) else { return Ok(None) };
        let (name, mut search) = (path.display(), None);
        if let Some((earlier, mut frames)) = saved(self.request)? {
            refuse_other(&path, &earlier, &header)?;
            earlier
                .mixes_devices(&header)
                .into_iter()
                .for_each(|warning| self.control.diagnostics(&[warning]));
            search = Search::read(&mut frames, size, bounds).ok();
        }
        match &search {
            Some(search) => {
                self.control.status(&format!("resuming from {name}, after {} starts", search.ended()))
            }
            None if !path.exists() => {}
            None => self.control.diagnostics(&[unused(&path, self.request)]),
        }
        self.target = Some((path, header));
        Ok(search)
    }

    pub fn save_if_due(&mut self, search: &Search) {
        if self.policy.is_due() {
            self.save(search);
        }
    }

    /// Brings the checkpoint up to date, if the search has lasted long enough to have one.
    pub fn renew(&mut self, search: &Search) {
        if self.target.as_ref().is_some_and(|target| target.0.exists()) {
            self.save(search);
        }
    }

    /// Saves a search that has been stopped, and says how to go on.
    pub fn keep(&mut self, search: &Search) {
        if search.progress() > 0.0 {
            self.save(search);
            if let Some((path, _)) = &self.target {
                self.control
                    .status(&format!("the same command with ‹resume› continues from {}", path.display()));
            }
        }
    }

    /// If the file cannot be written, this warns once, and the search goes on without checkpoints.
    fn save(&mut self, search: &Search) {
        let (Some((path, header)), started) = (&self.target, Instant::now()) else { return };
        let saved = Replacement::of(path)
            .and_then(|file| stored::write(file, CHECKPOINT, header, &|out| search.write(out)));
        self.policy.checkpoint_made(started.elapsed());
        if let Some(fault) = saved.as_ref().err().and_then(|failure| failure.diagnostics().first()) {
            let warning =
                Diagnostic::warning(&fault.message).help("the fit goes on without further checkpoints");
            self.control.diagnostics(&[warning]);
            self.target = None;
        }
    }

    /// Removes the checkpoint, once the fit has been saved.
    pub fn discard(&mut self) {
        if let Some((path, _)) = self.target.take() {
            let _ = std::fs::remove_file(path);
        }
    }
}
