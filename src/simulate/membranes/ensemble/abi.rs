//! The structs of `templates/membranes/stepwise/{batch,ensemble}.cuh`.

use super::super::abi::Job;
use crate::abi::{Checks, codes, mirrored};

codes! { CODES:
    pub const NEVER: u32 = u32::MAX;
    pub const NEW: u32 = 0;
    pub const RESTARTED: u32 = 1;
    pub const FAILED: u32 = 3;
    pub const OUTGROWN: u32 = 4;
}

mirrored! {
    pub struct Description {
        pub threads: u64,
        pub resident: u64,
        pub group: u64,
        pub run_bytes: u64,
    }

    pub struct Origin {
        pub job: Job,
        pub arrival_words: u64,
        pub mark_words: u64,
        pub entries: u64,
        pub step: u64,
        pub passes: u64,
        pub first_cells: u64,
        pub cells: u64,
    }

    pub struct RunStatus {
        pub origin: u64,
        pub passes: u64,
        pub first_listing: u64,
        pub listings: u64,
        pub stream: u32,
        pub stage: u32,
        pub halted_at: u32,
        pub good_steps: u32,
        pub window: u32,
        pub row: u32,
    }

    pub struct Counters {
        pub pool_used: u64,
        pub unfinished: u64,
        pub left_to_host: u64,
        pub most_tiles: u64,
        pub steps: u64,
        pub halted: u64,
        pub listed: u64,
    }

    pub struct Batch {
        pub runs: u64,
        pub statuses: u64,
        pub counters: u64,
        pub slots: u64,
        pub pool: u64,
        pub slot_bytes: u64,
        pub pool_bytes: u64,
        pub steps: u64,
        pub samples: u64,
        pub ending_steps: u64,
        pub listings: u64,
        pub most_listings: u64,
        pub most_tiles: u64,
        pub most_bytes: u64,
        pub ticks: u64,
        pub count: u32,
        pub window: u32,
        pub rows: u32,
        pub width: u32,
        pub may_halt: u32,
        pub team_threads: u32,
    }
}

pub fn checks() -> [Checks; 2] {
    let batch = Checks::of("stepwise/batch.cuh")
        .twin::<Origin>("Origin")
        .twin::<RunStatus>("RunStatus")
        .twin::<Counters>("Counters")
        .twin::<Batch>("Batch")
        .codes(CODES);
    [batch, Checks::of("stepwise/ensemble.cuh").twin::<Description>("Description")]
}
