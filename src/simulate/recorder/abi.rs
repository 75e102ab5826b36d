//! The host's side of `templates/recorder/record/job.cuh`.

use crate::abi::{Checks, codes, mirrored};
use crate::simulate::random::Key;

mirrored! {
    /// Where the selectors' values lie on the device. Without `starts`, each selector is the cell of its own number.
    #[derive(Default)]
    pub struct Samples {
        pub words: u64,
        pub starts: u64,
        pub cells: u64,
        pub run_stride: u64,
        pub row_stride: u64,
        pub cell_stride: u64,
    }

    #[derive(Default)]
    pub struct Ending {
        pub step: u64,
        pub value: f64,
        pub cause: u32,
        pub change: u32,
        pub window: u32,
        pub row: u32,
    }

    #[derive(Default)]
    pub struct Counters {
        pub ended: u64,
        pub overflow: u64,
    }

    pub struct Column {
        pub first_word: u32,
        pub index: u32,
        pub is_formula: u32,
        pub is_real: u32,
    }

    #[derive(Default)]
    pub struct Job {
        pub key: Key,
        pub samples: Samples,
        pub steps: u64,
        pub reported: u64,
        pub numbers: u64,
        pub columns: u64,
        pub parameters: u64,
        pub endings: u64,
        pub counters: u64,
        pub reduced: u64,
        pub out: u64,
        pub finals: u64,
        pub active_steps: u64,
        pub faults: u64,
        pub inputs: u64,
        pub target_cells: u64,
        pub lists: u64,
        pub longest_list: u64,
        pub halting_steps: u64,
        pub runs: u32,
        pub runs_per_set: u32,
        pub first_stream: u32,
        pub streams: u32,
        pub window: u32,
        pub rows: u32,
        pub reported_rows: u32,
        pub column_count: u32,
        pub row_words: u32,
        pub tallies: u32,
        pub may_end: u32,
        pub may_halt: u32,
        pub parameter_count: u32,
        pub fault_words: u32,
        pub input_count: u32,
        pub formula: u32,
        pub target: u32,
        pub target_index: u32,
        pub input: u32,
        pub unused: u32,
    }
}

codes! { CODES:
    pub const THREADS: u32 = 128;
    pub const GOING: u32 = 0;
    pub const STOPPED: u32 = 2;
    pub const NOT_FINITE: u32 = 3;
    pub const NOT_A_COUNT: u32 = 4;
    pub const RAISES_SEVERAL: u32 = 5;
    pub const COUNT: u32 = 0;
    pub const REAL: u32 = 1;
    pub const PARAMETER: u32 = 2;
}

/// A GPU's `STRIPE_RUNS` in `record/table.cuh`.
pub const STRIPE: u64 = 16;
/// The size of `Reduced` in `record/reductions.cuh`.
pub const REDUCED_BYTES: usize = 16;

pub fn checks() -> [Checks; 2] {
    let job = Checks::of("record/job.cuh")
        .twin::<Samples>("Samples")
        .twin::<Ending>("Ending")
        .twin::<Counters>("Counters")
        .twin::<Column>("Column")
        .twin::<Job>("Job")
        .codes(CODES);
    [job, Checks::of("record/reductions.cuh").size("Reduced", REDUCED_BYTES)]
}

impl Ending {
    /// The step at which the run has ended, if it has.
    pub fn ended_at(&self) -> Option<u64> {
        (self.cause != GOING).then_some(self.step)
    }

    /// Whether a change has failed in the run.
    pub fn has_failed(&self) -> bool {
        self.cause >= NOT_FINITE
    }

    pub fn has_stopped(&self) -> bool {
        self.cause == STOPPED
    }
}
