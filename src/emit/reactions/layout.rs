//! The ways to spread runs over a device.

use serde::{Deserialize, Serialize};

use crate::keyword::{EnumMessage, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, VariantArray, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// GPU: one thread per run, with the state in registers
    Thread,
    /// GPU: one thread per run, with the state in shared memory
    Shared,
    /// GPU: one warp per run, or for sensitivities a thread per parameter
    Warp,
    /// GPU: a block of warps for up to 32 runs of an ODE model, which stay on the chip
    Block,
    /// CPU: several runs per thread, in vector lanes
    Vector,
    /// CPU: one run per thread
    Scalar,
}

impl Layout {
    pub fn needs_gpu(self) -> bool {
        matches!(self, Layout::Thread | Layout::Shared | Layout::Warp | Layout::Block)
    }

    /// Whether the layout favours the latency of single runs over throughput.
    pub fn is_for_few_runs(self) -> bool {
        matches!(self, Layout::Warp | Layout::Scalar)
    }
}
