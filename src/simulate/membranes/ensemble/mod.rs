//! Makes many runs of P systems at once: on the GPU in one launch, and on the CPU one on each core.
//!
//! A batch of runs is reported only once all of it has succeeded. If one of its runs fails or grows large, the batch is
//! given up, and the runs around that one form new batches. The caller makes that run alone with a `Stepper`, which says
//! why it fails, or spreads it over the whole device.

mod abi;
mod changes;
mod device_batch;
mod origins;
mod running;
mod sizing;

use std::collections::BTreeMap;
use std::time::Instant;

pub use abi::checks;
use device_batch::DeviceBatch;
use origins::Origins;
use running::RunningBatch;
use sizing::Sizing;

use super::report::Request;
use super::setup::memory_limit;
use super::stepper::History;
use crate::device::buffer::Buffer;
use crate::device::{Loader, Module};
use crate::diagnostic::Result;
use crate::emit::membranes::Outline;
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::{Block, Part};
use crate::simulate::random;
use crate::simulate::recorder::{Recorder, Recording};

/// The header of the kernels, which the programs of the first release lack, and the macro that selects them.
pub const HEADER: &str = "stepwise/ensemble.cuh";
pub const MACRO: &str = "CF_ENSEMBLE";

/// The samples of a window have no more words than this, on the CPU and on a GPU, unless one row does.
const MOST_SAMPLE_WORDS: [u64; 2] = [1 << 22, 1 << 25];
/// The host holds no more words of a batch's rows than this.
const MOST_HELD_WORDS: u64 = 1 << 26;

/// The system of some consecutive parameter sets. The systems of an ensemble all have the same source code.
pub struct System<'a> {
    pub outline: &'a Outline,
    pub data: &'a BTreeMap<String, Vec<u8>>,
    /// The first set that has another system.
    pub end_set: u64,
}

/// The index of the system that a set has.
pub fn system_of(systems: &[System], set: u64) -> usize {
    systems.partition_point(|system| system.end_set <= set)
}

pub struct Ensemble<'a> {
    request: &'a Request<'a>,
    systems: &'a [System<'a>],
    batch: DeviceBatch<'a>,
    origins: Origins<'a>,
    recorder: Recorder<'a>,
    sizing: Sizing,
    /// The most words of a window's samples.
    sample_words: u64,
    /// The cells of the runs that a change works on.
    cells: Buffer<'a>,
}

impl<'a> Ensemble<'a> {
    /// `loader` gives the recorder's kernels. `memory` is the user's limit for one run, within which a batch keeps too.
    pub fn new(
        (request, recording): (&'a Request<'a>, &'a Recording),
        systems: &'a [System<'a>],
        (loader, module): (Loader<'a>, &'a dyn Module),
        memory: Option<u64>,
        seconds: &mut Seconds,
    ) -> Result<Self> {
        let device = loader.device;
        let kinds = systems.iter().map(|system| system.outline.kinds.len()).max().unwrap_or(0);
        let mut recorder = timed(&mut seconds.compile, || Recorder::new(loader, recording, kinds))?;
        recorder.holds_results = true;
        timed(&mut seconds.read, || {
            let width = request.patterns.len() + if request.lists_objects() { kinds } else { 0 } + 1;
            // The rest is for the samples, the recorder, and the runs that are made alone.
            let limit = memory_limit(device, memory, device.free_memory()? as u64) / 4;
            let batch = DeviceBatch::new(device, module, width, limit)?;
            let sample_words = MOST_SAMPLE_WORDS[usize::from(device.is_gpu())].min(limit / 32);
            let buffers = [Buffer::new(device)?, Buffer::new(device)?, Buffer::new(device)?];
            let cells_of = |system: &System| request.columns(system.outline);
            Ok(Self {
                request,
                systems,
                origins: Origins::new(buffers, systems, &cells_of, random::key(recording.seed))?,
                sizing: Sizing::new(device, batch.most_runs().min(sample_words / (4 * width as u64))),
                batch,
                recorder,
                sample_words,
                cells: Buffer::new(device)?,
            })
        })
    }

    /// Makes the part's runs, until the systems' sets end or some runs must be made alone. Gives the end of those runs.
    /// An empty `history` gets that of the first run that a set begins with.
    pub fn run(&mut self, history: &mut History, part: &mut Part, seconds: &mut Seconds) -> Result<u64> {
        let (end_set, mut named) = (self.systems[self.systems.len() - 1].end_set, None);
        loop {
            let (first, started) = (part.left.start, Instant::now());
            let most = self.sizing.batch_from(first);
            let most_sets = (most / u64::from(part.schema.runs)).max(1);
            let Some(block) = part.next(end_set, most_sets as usize, most as u32) else {
                self.batch.release_pool();
                return Ok(self.sizing.alone_until(first));
            };
            let count = run_count(&block) as u64;
            let mut running = RunningBatch::new(self, &block, history.is_empty() && block.runs.start == 0);
            match timed(&mut seconds.simulate, || running.simulate(part))? {
                Ok(()) => {
                    history.append(&mut running.history);
                    let duration = started.elapsed();
                    running.report(&mut named, part, seconds)?;
                    self.sizing.note_success(count, duration);
                }
                Err(setback) => self.sizing.note_setback(first, count, setback),
            }
        }
    }
}

fn run_count(block: &Block) -> usize {
    (block.sets.end - block.sets.start) as usize * block.runs.len()
}
