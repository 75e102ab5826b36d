//! Estimates whether a job of an agent model is faster on a GPU or on the CPU.

use super::Workload;
use crate::model::agents::Partition;

/// Launching a step costs a GPU about as much time as this many agents cost a CPU thread.
const AGENTS_PER_LAUNCH: usize = 256;
/// The host's work for one run's step in a batch, and the start of a GPU, in the same unit.
const AGENTS_PER_RUN_STEP: usize = 2;
const AGENTS_PER_START: f64 = 5e5;

impl Workload<'_> {
    /// Whether a GPU should finish the whole job before this many CPU threads do.
    pub fn suits_gpu(&self, threads: usize) -> bool {
        let (request, agents) = (self.request, self.agents());
        let is_brute =
            self.interface.model.messages.iter().any(|one| matches!(one.partition, Partition::None));
        // The work of a step, counted in agents that each read some hundreds of messages.
        let work = if is_brute { agents.max(agents * agents / AGENTS_PER_LAUNCH) } else { agents };
        let runs = u64::from(request.runs).saturating_mul(request.sweep.sets());
        if work > AGENTS_PER_LAUNCH * threads {
            return true;
        }
        let busy = if self.obstacle(false).is_none() { runs.min(threads as u64) as f64 } else { 1.0 };
        let on_cpu = work as f64 * runs as f64 / busy;
        let on_gpu = AGENTS_PER_LAUNCH as f64 + AGENTS_PER_RUN_STEP as f64 * runs as f64;
        runs > 1
            && self.obstacle(true).is_none()
            && (on_cpu - on_gpu) * request.steps as f64 > AGENTS_PER_START
    }
}
