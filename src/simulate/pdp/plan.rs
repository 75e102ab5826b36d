//! Chooses the layout, which working arrays lie in shared memory, and how much work a batch and a launch take.

use super::Request;
use crate::device::Device;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::pdp::{Interface, SMALL_RUN_BYTES};
use crate::emit::program::spelling;
use crate::keyword::{EnumMessage, VariantArray};
use crate::results::moments::Cell;
use crate::simulate::recorder::Recording;

/// The shared memory that the kernels declare statically, and that the driver reserves.
const RESERVED_SHARED_BYTES: usize = 1 << 10;
/// The most runs in a batch.
const MOST_SLOTS: usize = 1 << 20;
/// The threads that the kernels are built to keep on one multiprocessor.
const RESIDENT_THREADS: usize = 1024;
/// In the layout `run`, the most runs in a GPU block, each on a warp.
const MOST_WARPS: usize = 4;
/// The [`work`] of a launch, for each multiprocessor or CPU thread. It takes some tenths of a second.
const GPU_LAUNCH_WORK: u64 = 30_000_000;
const CPU_LAUNCH_WORK: u64 = 10_000_000;
/// In the layout `environment`, the most steps that are queued before the host waits.
const MOST_QUEUED_STEPS: u64 = 256;
/// The results of a launch take no more than this, unless one row does.
const OUT_BYTES: usize = 64 << 20;
/// If runs may stop, the steps of a launch. A run takes up to this many in vain.
const STEPS_BETWEEN_STOPS: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Layout {
    /// One kernel takes whole runs through their steps
    Run,
    /// A launch for each step, and a group of threads for each environment of each run
    Environment,
}

pub struct Plan {
    pub layout: Layout,
    /// The threads in a GPU block.
    pub threads: usize,
    pub shared_bytes: usize,
    /// The working memory of one group of threads.
    pub group_bytes: usize,
    /// The most groups of threads in a launch that needs scratch memory.
    pub groups: usize,
    /// A batch is this many sets, each with this many runs.
    pub sets: usize,
    pub runs: usize,
    /// The steps that are taken before the host reads the results.
    pub steps_per_launch: u64,
    /// The most rows that those steps record.
    pub rows: usize,
    /// The value of `CF_SHARED`: a bit for each working array in shared memory.
    shared_parts: u32,
}

/// The work of one step of one run, roughly in rule blocks visited.
pub fn work(interface: &Interface) -> u64 {
    (interface.environments.len() * (interface.sizes.slots + interface.state_words() / 4 + 16)) as u64
}

/// The most steps that the recorder lets one launch take.
fn longest_launch(recording: &Recording) -> u64 {
    let pauses = recording.schedule.iter().map(|due| due.0).chain([recording.last_step]);
    let starts = [recording.first_step].into_iter().chain(pauses.clone());
    let longest = pauses.zip(starts).map(|(end, start)| end - start + 1).max().unwrap_or(1);
    if recording.formulas.stop.is_some() { longest.min(STEPS_BETWEEN_STOPS) } else { longest }
}

impl Plan {
    pub fn new(
        device: &dyn Device,
        interface: &Interface,
        request: &Request,
        sets: u64,
        columns: usize,
    ) -> Result<Self> {
        let (environments, parts) = (interface.environments.len(), interface.parts());
        let [state_bytes, inbox_bytes] =
            [interface.state_words(), interface.sizes.arrivals].map(|words| 8 * environments * words);
        let run_bytes = interface.run_bytes();
        let all_slots = sets.saturating_mul(request.runs.into());
        let fills_cpu = !device.is_gpu() && (environments == 1 || all_slots >= 2 * device.units() as u64);
        let layout = request.layout.unwrap_or(if run_bytes <= SMALL_RUN_BYTES || fills_cpu {
            Layout::Run
        } else {
            Layout::Environment
        });

        let room = device.shared_bytes().saturating_sub(RESERVED_SHARED_BYTES);
        let (mut shared_parts, mut shared_bytes) = (0, 0);
        let (threads, group_bytes) = match layout {
            Layout::Run if device.is_gpu() && run_bytes > room => {
                let error = Diagnostic::error(
                    "the layout `run` does not suit this model: a run does not fit in shared memory",
                );
                return Err(Failure::Usage(error.help("leave out ‹layout›")));
            }
            Layout::Run => {
                let warps = (room / run_bytes).clamp(1, MOST_WARPS);
                shared_bytes = if device.is_gpu() { warps * run_bytes } else { 0 };
                (32 * warps, run_bytes)
            }
            Layout::Environment => {
                if device.is_gpu() {
                    (shared_parts, shared_bytes) = in_shared_memory(parts, room);
                }
                // A multiprocessor's threads are split into several blocks if their shared memory fits, and if
                // there is work for that many blocks or little work in each.
                let fits = |&blocks: &usize| {
                    blocks * (shared_bytes + RESERVED_SHARED_BYTES) <= room
                        && (all_slots.saturating_mul(environments as u64) >= (blocks * device.units()) as u64
                            || blocks * interface.sizes.slots <= RESIDENT_THREADS)
                };
                (RESIDENT_THREADS / [4, 2].into_iter().find(fits).unwrap_or(1), parts.iter().sum())
            }
        };
        let groups = device.units() * if device.is_gpu() { RESIDENT_THREADS / threads } else { 4 };

        // A launch stays within this work, unless one step of the runs that fill the device takes more.
        let budget = device.units() as u64 * if device.is_gpu() { GPU_LAUNCH_WORK } else { CPU_LAUNCH_WORK };
        let slots_to_fill = match (device.is_gpu(), layout) {
            (true, Layout::Run) => 32 * device.units(),
            (true, Layout::Environment) => (8 * groups).div_ceil(environments),
            (false, _) => 2 * device.units(),
        };
        let row_bytes = 8 * columns.max(1) * if request.tallies() { Cell::Count.words() } else { 1 };
        let scratch = if device.is_gpu() && layout == Layout::Run { 0 } else { group_bytes };
        let memory = request.memory.unwrap_or(device.free_memory()? / if device.is_gpu() { 2 } else { 4 });
        let groups = groups.min(memory / 2 / scratch.max(1)).max(1);
        let slot_bytes = state_bytes
            + inbox_bytes
            + 8 * (environments + 1)
            + if request.tallies() { 0 } else { row_bytes };
        let recording = request.recording.as_ref();
        let longest_launch = recording.map_or(request.steps + 1, longest_launch);
        let whole_runs = budget / work(interface).saturating_mul(longest_launch);
        let mut slots = whole_runs.min(MOST_SLOTS as u64) as usize;
        if recording.is_some() {
            // Larger batches would take so few steps in a launch that loading their states would show.
            slots =
                slots.min(OUT_BYTES / row_bytes / longest_launch.div_ceil(request.every).min(64) as usize);
        }
        slots = slots.max(slots_to_fill).min(memory / 2 / slot_bytes);
        // The host buffers the rows of a batch's sets until the sets are complete.
        let table_bytes = recording.map_or(row_bytes.saturating_mul(request.rows() as usize), |recording| {
            recording.table_bytes(columns - request.patterns.len(), request.has_statistics())
        });
        let pending = (16 * OUT_BYTES / table_bytes).max(1);
        if !request.has_statistics() {
            slots = slots.min(pending);
        }
        let runs = slots.clamp(1, request.runs as usize);
        let sets = (slots / runs).min(pending).clamp(1, sets.min(MOST_SLOTS as u64) as usize);

        let owners = if request.tallies() { sets } else { sets * runs };
        let rows = (OUT_BYTES.min(memory / 4) / (owners * row_bytes)).clamp(1, request.rows() as usize);
        let most_steps = if layout == Layout::Environment { MOST_QUEUED_STEPS } else { u64::MAX };
        let steps_per_launch = (budget / (work(interface) * (sets * runs) as u64))
            .min((rows as u64).saturating_mul(request.every))
            .min(longest_launch)
            .clamp(1, most_steps);
        let rows = rows.min(steps_per_launch.div_ceil(request.every) as usize);
        Ok(Self {
            layout,
            threads,
            shared_bytes,
            group_bytes,
            groups,
            sets,
            runs,
            steps_per_launch,
            rows,
            shared_parts,
        })
    }

    pub fn defines(&self, device: &dyn Device, request: &Request) -> Vec<String> {
        let threads = if device.is_gpu() { self.threads } else { 1 };
        let mut defines = defines(self.layout, self.group_bytes, threads, self.shared_parts);
        defines.extend(request.phases.then(|| "CF_PHASES".to_owned()));
        defines
    }
}

fn defines(layout: Layout, group_bytes: usize, threads: usize, shared_parts: u32) -> Vec<String> {
    let mut defines = vec![format!("CF_LAYOUT_{}", spelling(layout)), format!("CF_TEAM_BYTES={group_bytes}")];
    if layout == Layout::Environment {
        defines.extend([format!("CF_THREADS={threads}"), format!("CF_SHARED={shared_parts}")]);
    }
    defines
}

/// Chooses the working arrays that lie in `room` bytes of shared memory. Returns a bit for each, and their total
/// size.
fn in_shared_memory(parts: [usize; 4], room: usize) -> (u32, usize) {
    let (mut shared_parts, mut shared_bytes) = (0, 0);
    for (part, bytes) in parts.into_iter().enumerate() {
        // The last two arrays are read sequentially, so they may not take the last quarter, which serves better as
        // cache.
        if shared_bytes + bytes <= if part < 2 { room } else { room / 4 * 3 } {
            shared_parts |= 1 << part;
            shared_bytes += bytes;
        }
    }
    (shared_parts, shared_bytes)
}

/// The layouts that suit a GPU whose blocks have `shared_bytes`, each with the macros for a job that fills that
/// GPU.
pub fn on_full_gpu(interface: &Interface, shared_bytes: usize) -> Vec<(Layout, Vec<String>)> {
    let (room, parts) = (shared_bytes.saturating_sub(RESERVED_SHARED_BYTES), interface.parts());
    let (shared_parts, bytes) = in_shared_memory(parts, room);
    let blocks = [4, 2].into_iter().find(|blocks| blocks * (bytes + RESERVED_SHARED_BYTES) <= room);
    let layouts = [(Layout::Run, interface.run_bytes()), (Layout::Environment, parts.iter().sum())];
    (layouts.into_iter().filter(|&(layout, bytes)| layout != Layout::Run || bytes <= room))
        .map(|(layout, bytes)| {
            (layout, defines(layout, bytes, RESIDENT_THREADS / blocks.unwrap_or(1), shared_parts))
        })
        .collect()
}
