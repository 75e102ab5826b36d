//! The host's side of `templates/agents/step/job.cuh`.

use crate::abi::{Checks, codes, mirrored};
use crate::model::agents::AgentModel;
use crate::simulate::random;

codes! { CODES:
    pub const AGENT_THREADS: u32 = 128;
    pub const SCAN_THREADS: u32 = 256;
    pub const LOG_STEPS: u64 = 1024;

    pub const NO_FAULT: u64 = 0;
    pub const LIST_FULL: u64 = 1;
    pub const MESSAGE_LIST_FULL: u64 = 2;
    pub const NO_SUCH_EDGE: u64 = 3;
    pub const NO_SUCH_ELEMENT: u64 = 4;
    pub const UNCOUNTED_ID: u64 = 5;
    pub const IDS_EXHAUSTED: u64 = 6;
}

// The flags of `Control::overwritten`, which folder format 1 lacks.
codes! { OVERWRITTEN:
    pub const SECOND_CHILD: u64 = 1;
    pub const SECOND_MESSAGE: u64 = 2;
}

// Folder format 1 has no batches.
codes! { BATCH_CODES:
    pub const RECIPROCAL_BITS: u32 = 40;
}

/// The host stops one run of a batch with this fault, which no kernel raises.
pub const STOPPED: u64 = u64::MAX;

mirrored! {
    #[derive(Default)]
    pub struct Header {
        pub fault: u64,
        pub function: u64,
        pub subject: u64,
        pub needed: u64,
        pub iteration: u64,
        pub steps: u64,
    }

    #[derive(Default, PartialEq)]
    pub struct List {
        pub count: u64,
        pub buffer: u64,
    }

    #[derive(Default)]
    pub struct AgentType {
        pub spare: u64,
        pub next_id: u64,
    }

    #[derive(Default)]
    pub struct GlobalCondition {
        pub failing: u64,
        pub skips: u64,
        pub forced: u64,
    }
}

/// The host's copy of the device's `Control`. It is exchanged between steps, when every message list is empty.
#[derive(Clone)]
pub struct Control {
    pub header: Header,
    pub lists: Vec<List>,
    pub agent_types: Vec<AgentType>,
    pub global_conditions: Vec<GlobalCondition>,
    message_counts: Vec<u64>,
    pub overwritten: Vec<u64>,
    pub seed: u64,
}

impl Control {
    pub fn new(model: &AgentModel) -> Self {
        Self {
            header: Header::default(),
            lists: vec![List::default(); model.lists().count()],
            agent_types: vec![AgentType::default(); model.agents.len()],
            global_conditions: vec![GlobalCondition::default(); model.functions.len() + 1],
            message_counts: vec![0; model.messages.len() + 1],
            overwritten: vec![0; model.functions.len() + 1],
            seed: 0,
        }
    }

    /// The bytes of each member, in their order on the device.
    pub fn parts(&mut self) -> [&mut [u8]; 7] {
        use bytemuck::{bytes_of_mut, cast_slice_mut};
        let Self { header, lists, agent_types, global_conditions, message_counts, overwritten, seed } = self;
        [
            bytes_of_mut(header),
            cast_slice_mut(lists),
            cast_slice_mut(agent_types),
            cast_slice_mut(global_conditions),
            cast_slice_mut(message_counts),
            cast_slice_mut(overwritten),
            bytes_of_mut(seed),
        ]
    }
}

mirrored! {
    #[derive(Default)]
    pub struct MessageList {
        pub messages: u64,
        pub sorted: u64,
        pub order: u64,
        pub starts: u64,
        pub sizes: u64,
        pub ranks: u64,
        pub unsorted: u64,
    }

    #[derive(Default)]
    pub struct Batch {
        pub runs: u32,
        pub blocks_per_run: u32,
        pub reciprocal: u64,
        pub constants: u64,
        pub constant_bytes: u32,
        pub stride: u32,
    }

    /// All but the last member, which depends on the folder's format.
    #[derive(Default)]
    pub struct Job {
        pub control: u64,
        pub log: u64,
        pub partials: u64,
        pub outcomes: u64,
        pub ids: u64,
        pub new_agents: u64,
        pub staged_messages: u64,
        pub input: MessageList,
        pub output: MessageList,
        pub call: u64,
        pub blocks: u64,
    }
}

impl Job {
    /// The kernels of folder format 1 serve one run, and take the key of its `key_seed` in the place of the batch.
    pub fn words(&self, batch: Batch, key_seed: Option<u64>) -> Vec<u64> {
        let key = key_seed.map(random::key);
        let last = key.as_ref().map_or(bytemuck::bytes_of(&batch), |key| bytemuck::bytes_of(key));
        [bytemuck::bytes_of(self), last].concat().chunks(8).map(bytemuck::pod_read_unaligned).collect()
    }
}

mirrored! {
    pub struct RunValues {
        pub first: u64,
        pub count: u64,
        pub blocks: u64,
    }

    pub struct ReduceJob {
        pub first: u64,
        pub stride: u64,
        pub count: u64,
        pub scalar: u64 => ["type"],
        pub wanted: u64,
        pub parts: u64,
        pub runs: u64,
        pub blocks_per_run: u64,
    }
}

/// The C++ names that have changed since folder format 1, each with its name in that format.
const FORMER_NAMES: &[(&str, &str)] = &[
    ("MessageList", "Board"),
    ("messages", "posted"),
    ("message_counts", "posted"),
    ("AgentType", "Kind"),
    ("agent_types", "kinds"),
    ("GlobalCondition", "Gate"),
    ("global_conditions", "gates"),
    ("subject", "culprit"),
    ("outcomes", "fates"),
    ("new_agents", "nursery"),
    ("staged_messages", "drafts"),
    ("AGENT_THREADS", "ACTING"),
    ("SCAN_THREADS", "SORTING"),
    ("MESSAGE_LIST_FULL", "BOARD_FULL"),
    ("UNCOUNTED_ID", "STRAY_ID"),
    ("IDS_EXHAUSTED", "IDS_SPENT"),
];

pub fn checks(format: u64) -> [Checks; 3] {
    let arrays = ["lists", "agent_types", "global_conditions", "message_counts", "overwritten", "seed"];
    let (arrays, flags) = if format == 1 { (&arrays[..4], &[][..]) } else { (&arrays[..], OVERWRITTEN) };
    let (job, reduce) = (Checks::of("step/job.cuh"), Checks::of("step/reduce.cuh"));
    let (job, reduce, last_member) = match format {
        1 => (job, reduce, "key"),
        _ => (job.twin::<Batch>("Batch").codes(BATCH_CODES), reduce.twin::<RunValues>("RunValues"), "batch"),
    };
    [
        job.renamed_since_format_1(format, FORMER_NAMES)
            .head::<Job>("Job", &[last_member])
            .twin::<MessageList>("MessageList")
            .twin::<List>("List")
            .twin::<AgentType>("AgentType")
            .twin::<GlobalCondition>("GlobalCondition")
            .head::<Header>("Control", arrays)
            .codes(flags)
            .codes(CODES),
        reduce.grown_twin::<ReduceJob>("ReduceJob", format, "runs"),
        Checks::of("flame/calls.cuh").codes(super::host::REQUESTS),
    ]
}
