//! The structs of `templates/reactions/network/job.cuh`, which says what each field means.
//! Program folders keep their copy of that file, so a change here needs a new folder format.

use bytemuck::{Pod, Zeroable};

use super::Effort;
use crate::abi::{Checks, codes, mirrored};
use crate::device::Shape;
use crate::simulate::random::Key;

mirrored! {
    #[derive(Default)]
    pub struct Job {
        pub control: u64,
        pub records: u64,
        pub queues: u64,
        pub workspace: u64,
        pub waiting: u64,
        pub suspended: u64,
        pub times: u64,
        pub columns: u64,
        pub inputs: u64,
        pub first_faults: u64,
        pub sums: u64,
        pub table: u64,
        pub key: Key,
        pub ticks: u64,
        pub row_words: u64,
        pub rtol: f64,
        pub atol: f64,
        pub step: f64,
        pub epsilon: f64,
        pub first_run: u32,
        pub runs: u32,
        pub sets: u32,
        pub runs_per_set: u32,
        pub waiting_count: u32,
        pub input_count: u32,
        pub queue_length: u32,
        pub workspace_length: u32,
        pub rows: u32,
        pub column_count: u32,
        pub copies: u32,
        pub unused: u32,
        pub max_step: f64,
        pub max_work: u64,
        pub first_stream: u32,
        pub streams_per_set: u32,
        pub pulse_map: u64,
        pub protocol: u64,
        pub end: f64,
        pub is_clock_held: u64,
        pub held_fault: u64,
        pub measures_start: f64,
    }
}

mirrored! {
    pub struct ScheduledChange {
        pub time: f64,
        pub shape: u32,
        pub first_number: u32,
    }

    pub struct StateTable {
        pub places: u64,
        pub words: u64,
        pub slots: u64,
        pub slot_count: u64,
        pub capacity: u64,
        pub used: u64,
    }

    pub struct Protocol {
        pub schedule: u64,
        pub numbers: u64,
        pub start_states: u64,
        pub final_states: u64,
        pub start_time: f64,
    }
}

pub const RESIDUAL_COLUMN: u32 = !0;
pub const STABLE_COLUMN: u32 = !1;
pub const MAX_STEADY_STATES: u32 = 64;
pub const NO_WORK_LIMIT: u64 = u64::MAX;
pub const PULSE_MAP_CELLS: u64 = 8192;
const PROGRESS_SAMPLE: u64 = 256;

mirrored! {
    #[derive(Default)]
    pub struct Control {
        pub taken: u64,
        pub finished: u64,
        pub firings: u64,
        pub carries: u64,
        pub steps: u64,
        pub faults: u64,
        pub suspended: u64,
        pub progress: u64,
        pub rounded: u64,
        pub oldest: u64,
        pub rounded_by_event: u64,
    }
}

impl Control {
    pub fn effort(&self) -> Effort {
        Effort { firings: u128::from(self.carries) << 64 | u128::from(self.firings), steps: self.steps }
    }

    /// The earliest-started unfinished run: its index in the batch, and its model time.
    pub fn oldest_run(&self) -> Option<(u32, f32)> {
        (self.oldest != 0).then(|| ((!self.oldest >> 32) as u32, f32::from_bits(self.oldest as u32)))
    }

    /// How many of the batch's first runs are known to have succeeded, while some records are suspended.
    pub fn succeeded_runs(&self) -> u32 {
        let oldest = self.oldest_run().filter(|_| self.faults == 0);
        oldest.map_or(0, |(index, _)| self.taken.min(index.into()) as u32)
    }

    /// How many of the `taken` runs have ended or were skipped, plus an estimated fraction of the others.
    pub fn runs_done(&self, taken: u64) -> f64 {
        let each = self.progress as f64 / 65536.0 / self.suspended.clamp(1, PROGRESS_SAMPLE) as f64;
        taken.saturating_sub(self.suspended) as f64 + each * self.suspended as f64
    }
}

mirrored! {
    pub struct Column {
        pub source: u32,
        pub cell: u32,
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct FirstFault([u64; 6]);

impl FirstFault {
    /// The random stream of the set's lowest-numbered failed run, and that run's fault.
    pub fn failure(&self) -> Option<(u32, Fault)> {
        (self.0[0] != 0).then(|| ((!self.0[0] >> 32) as u32, bytemuck::cast(self.0.map(|word| word as u32))))
    }
}

mirrored! {
    pub struct Fault {
        pub kind: u32,
        pub culprit: u32,
        pub value: f64,
        pub time: f64,
    }
}

impl Fault {
    codes! { KINDS:
        pub const BAD_PROPENSITY: u32 = 1 => "FaultKind::BadPropensity";
        pub const TOO_FAST: u32 = 2 => "FaultKind::TooFast";
        pub const BAD_COUNT: u32 = 3 => "FaultKind::BadCount";
        pub const BAD_DELAY: u32 = 4 => "FaultKind::BadDelay";
        pub const BAD_PRIORITY: u32 = 5 => "FaultKind::BadPriority";
        pub const QUEUE_FULL: u32 = 6 => "FaultKind::QueueFull";
        pub const ENDLESS_EVENTS: u32 = 7 => "FaultKind::EndlessEvents";
        pub const UNDECIDED_TRIGGER: u32 = 8 => "FaultKind::UndecidedTrigger";
        pub const WORKSPACE_FULL: u32 = 9 => "FaultKind::WorkspaceFull";
        pub const NEGATIVE_DELAY: u32 = 10 => "FaultKind::NegativeDelay";
        pub const BAD_VALUE: u32 = 11 => "FaultKind::BadValue";
        pub const BAD_RATE: u32 = 12 => "FaultKind::BadRate";
        pub const NO_CONSISTENT_STATE: u32 = 13 => "FaultKind::NoConsistentState";
        pub const DIVERGED: u32 = 14 => "FaultKind::Diverged";
        pub const STEP_TOO_SMALL: u32 = 15 => "FaultKind::StepTooSmall";
        pub const TOO_SLOW: u32 = 16 => "FaultKind::TooSlow";
        pub const WORK_LIMIT: u32 = 17 => "FaultKind::WorkLimit";
        pub const EXPLOSIVE: u32 = 18 => "FaultKind::Explosive";
        pub const BAD_SENSITIVITY: u32 = 19 => "FaultKind::BadSensitivity";
        pub const NO_SAVED_STATE: u32 = 20 => "FaultKind::NoSavedState";
        pub const OSCILLATES: u32 = 32 => "FaultKind::Oscillates";
        pub const UNBOUNDED: u32 = 33 => "FaultKind::Unbounded";
        pub const DIED_OUT: u32 = 34 => "FaultKind::DiedOut";
        pub const UNSETTLED: u32 = 35 => "FaultKind::Unsettled";
        pub const TOO_MANY_STEADY_STATES: u32 = 36 => "FaultKind::TooManySteadyStates";
        pub const UNRESOLVED_MEASURE: u32 = 37 => "FaultKind::UnresolvedMeasure";
    }
}

mirrored! {
    pub struct Description {
        pub shape: Shape,
        pub pending_bytes: u64,
        pub workspace_bytes: u64,
        pub slots: u64,
    }
}

/// The present C++ names that differ in folder format 1, each with its name there.
const FORMAT_1_NAMES: &[(&str, &str)] = &[
    ("suspended", "parked"),
    ("first_faults", "verdicts"),
    ("runs_per_set", "runs_a_set"),
    ("FirstFault", "Verdict"),
    ("FaultKind::NoConsistentState", "FaultKind::NoBalance"),
    ("FaultKind::StepTooSmall", "FaultKind::Stuck"),
    ("FaultKind::TooSlow", "FaultKind::Crawling"),
];

pub fn checks(format: u64) -> Checks {
    let kinds = Fault::KINDS.iter().filter(|kind| format >= 2 || kind.1 < Fault::WORK_LIMIT.into());
    let of_steady_states: [(&str, u64); 3] = [
        ("RESIDUAL_COLUMN", RESIDUAL_COLUMN.into()),
        ("STABLE_COLUMN", STABLE_COLUMN.into()),
        ("MAX_STEADY_STATES", MAX_STEADY_STATES.into()),
    ];
    let mut checks = Checks::of("network/job.cuh");
    if format >= 2 {
        checks = checks
            .twin::<ScheduledChange>("ScheduledChange")
            .twin::<StateTable>("StateTable")
            .twin::<Protocol>("Protocol");
    }
    checks
        .renamed_since_format_1(format, FORMAT_1_NAMES)
        .grown_twin::<Job>("Job", format, "max_step")
        .grown_twin::<Control>("Control", format, "oldest")
        .twin::<Column>("Column")
        .twin::<Fault>("Fault")
        .twin::<Shape>("Shape")
        .twin::<Description>("Description")
        .size("FirstFault", size_of::<FirstFault>())
        .codes(kinds)
        .codes(of_steady_states.iter().filter(|_| format >= 2))
        .codes(&[("PROGRESS_SAMPLE", PROGRESS_SAMPLE)])
        .codes((format >= 2).then_some(&("NO_WORK_LIMIT", NO_WORK_LIMIT)))
        .codes((format >= 2).then_some(&("PULSE_MAP_CELLS", PULSE_MAP_CELLS)))
}
