//! The checkpoint from which an interrupted fit goes on. It is framed as that of a search is.

use std::path::PathBuf;
use std::time::Instant;

use super::sampler::State;
use super::setup::Inputs;
use crate::analysis::fit::checkpoint::{path, saved, unused};
use crate::analysis::fit::stored::{self, CHECKPOINT, Header};
use crate::diagnostic::{Context, Diagnostic, Result};
use crate::engine::{CompileOptions, FitRequest, Model, RunControl, RunRequest, draw_seed};
use crate::files::{self, Replacement, hash};
use crate::results::shards::{Job, Shard, records};
use crate::simulate::checkpoint_policy::CheckpointPolicy;

pub struct Checkpoint {
    /// None if the fit has no output.
    path: Option<PathBuf>,
    header: Header,
    policy: CheckpointPolicy,
}

impl Checkpoint {
    /// Gives the saved state if the request resumes from one, and else an empty state.
    pub fn open(
        model: &Model,
        request: &FitRequest,
        inputs: &Inputs,
        control: &dyn RunControl,
    ) -> Result<(Self, State)> {
        let (run, path, saved) = (&request.run, path(request), saved(request)?);
        let seed =
            run.compile.seed.or(saved.as_ref().map(|saved| saved.0.job.seed)).map_or_else(draw_seed, Ok)?;
        let (family, runs, options, program, sets) = Default::default();
        let (version, method, model) =
            (env!("CARGO_PKG_VERSION").to_owned(), "abc".to_owned(), Some(job(model, run, inputs)?));
        let job = Job { version, family, method, seed, runs, options, program, inputs: sets, model };
        let header = Header {
            job,
            shard: Shard::WHOLE,
            device: String::new(),
            device_name: String::new(),
            arithmetic: None,
        };
        let (name, mut state) =
            (path.as_ref().map_or(String::new(), |path| path.display().to_string()), None::<State>);
        if let Some((earlier, mut frames)) = saved {
            if earlier.difference(&header).is_some() {
                let error =
                    Diagnostic::error(format!("{name} is of another fit, with other files, options or seed"));
                return Err(error
                    .help("repeat that fit's command, or leave out ‹resume› to start anew")
                    .into());
            }
            state = records::numbers(&mut frames, b'A').and_then(|[]| records::json(&mut frames)).ok();
            state = state.filter(|state| state.fits(inputs.estimates.len(), inputs.particles, inputs.budget));
        }
        match &state {
            Some(state) => control
                .status(&format!("resuming from {name}, in generation {}", state.generations.len() + 1)),
            None => {
                let left = path.iter().filter(|path| path.exists());
                left.for_each(|path| control.diagnostics(&[unused(path, request)]));
            }
        }
        let policy = CheckpointPolicy::new(run.sharing.checkpoint, false);
        Ok((Self { path, header, policy }, state.unwrap_or_default()))
    }

    pub fn seed(&self) -> u64 {
        self.header.job.seed
    }

    pub fn save_if_due(&mut self, state: &State) -> Result<()> {
        if self.policy.is_due() { self.save(state) } else { Ok(()) }
    }

    pub fn save_on_interruption(&mut self, state: &State, control: &dyn RunControl) -> Result<()> {
        self.save(state)?;
        self.path
            .iter()
            .for_each(|path| control.status(&format!("‹resume› goes on from {}", path.display())));
        Ok(())
    }

    fn save(&mut self, state: &State) -> Result<()> {
        let (Some(path), started) = (&self.path, Instant::now()) else { return Ok(()) };
        stored::write(Replacement::of(path)?, CHECKPOINT, &self.header, &|out| {
            records::put(out, b'A', &[], &[&serde_json::to_vec(state)?])
        })?;
        self.policy.checkpoint_made(started.elapsed());
        Ok(())
    }

    pub fn discard(self) {
        // There may be none.
        let _ = self.path.map(std::fs::remove_file);
    }
}

/// A hash of all but the seed that the result depends on.
fn job(model: &Model, run: &RunRequest, inputs: &Inputs) -> Result<String> {
    let CompileOptions { method, precision, scale, set, at, dialect, parameters, .. } = &run.compile;
    let (reactions, pdp, version) = (&run.reactions, &run.pdp, env!("CARGO_PKG_VERSION"));
    let accuracy = [reactions.rtol, reactions.atol, reactions.max_step, reactions.epsilon];
    let choices = (reactions.max_work, pdp.accuracy, pdp.inconsistent.map(|own| own as u8));
    let options = format!(
        "{version} {:?}",
        (
            inputs.particles,
            inputs.budget,
            &inputs.estimates,
            method,
            precision,
            scale,
            set,
            at,
            dialect,
            accuracy,
            choices
        )
    );
    let mut parts = vec![options, inputs.table.text.clone()];
    parts.extend(model.source().iter().flat_map(|source| source.files()).map(|file| file.text.clone()));
    for path in [parameters, &run.state].into_iter().flatten().filter(|path| path.is_file()) {
        let hashed = std::fs::File::open(path).and_then(files::hash_of_file);
        parts.push(hashed.context(|| format!("cannot read {}", path.display()))?);
    }
    Ok(hash(&parts))
}
