//! The structs of `templates/membranes/stepwise/{state,kernels}.cuh`.

use crate::abi::{Checks, mirrored};
use crate::emit::membranes::table_checks;
use crate::simulate::random::Key;

pub const OFFER_BYTES: usize = 48;
/// `Pass::STEP`.
pub const STEP: u64 = 2;

mirrored! {
    pub struct Description {
        pub threads: u64,
        pub resident: u64,
        pub tile_bytes: u64,
        pub entry_bytes: u64,
    }

    pub struct Site {
        pub inner: u64,
        pub arrivals: u64,
        pub marks: u64,
        pub parent: u32,
        pub label: u32,
        pub charge: u32,
        pub mailbox: u32,
        pub contents: [u32; 2],
        pub dissolving: u32,
        pub dissolved: u32,
    }

    pub struct Control {
        pub run: u64,
        pub step: u64,
        pub stop: u64,
        pub passes: u64,
        pub round: u64,
        pub pass: u64,
        pub directory: u64,
        pub directory_size: u64,
        pub tiles: u64,
        pub tiles_before: u64,
        pub arena: u64,
        pub arena_bytes: u64,
        pub arena_used: u64,
        pub kept_bytes: u64,
        pub dead_tiles: u64,
        pub former_directory: u64,
        pub active: u64,
        pub contested: u64,
        pub wanted_bytes: u64,
        pub wanted_tiles: u64,
        pub nested_division: u64,
        pub overflow: u64,
        pub listed: u64,
    }

    pub struct Listing {
        pub count: u64,
        pub tile: u32,
        pub lane: u32,
        pub site: u32,
        pub charge: u32,
        pub kind: u32,
        pub padding: u32,
    }

    pub struct Job {
        pub control: u64,
        pub sites: u64,
        pub contents: u64,
        pub site_count: u64,
        pub mailboxes: u64,
        pub arrivals: u64,
        pub marks: u64,
        pub offers: u64,
        pub mailbox_count: u64,
        pub offered: u64,
        pub counted: u64,
        pub totals: u64,
        pub shards: u64,
        pub kinds: u64,
        pub applied: u64,
        pub listings: u64,
        pub most_listings: u64,
        pub tables: [u64; 5] => ["tables.kinds", "tables.kind_rules", "tables.rules", "tables.products", "tables.labels"],
        pub key: Key,
    }
}

/// The C++ names that have changed since folder format 1, each with its name in that format.
const FORMER_NAMES: &[(&str, &str)] = &[
    ("mailbox", "desk"),
    ("mailboxes", "desks"),
    ("mailbox_count", "desk_count"),
    ("pass", "beat"),
    ("passes", "beats"),
];

/// The name of a kernel in a program of this folder format.
pub fn kernel_name(kernel: &str, format: u64) -> &str {
    match (kernel, format) {
        ("begin_pass", 1) => "gate",
        ("count_objects", 1) => "census",
        _ => kernel,
    }
}

pub fn checks(format: u64) -> [Checks; 7] {
    let [batch, ensemble] = super::ensemble::checks();
    [
        table_checks(format),
        Checks::of("stepwise/state.cuh")
            .renamed_since_format_1(format, FORMER_NAMES)
            .twin::<Job>("Job")
            .twin::<Control>("Control")
            .twin::<Site>("Site")
            .twin::<Listing>("Listing")
            .size("Offer", OFFER_BYTES)
            .codes(&[("STEP", STEP)]),
        Checks::of("stepwise/kernels.cuh").twin::<Description>("Description"),
        super::nested::checks(),
        batch,
        ensemble,
        super::hybrid::checks(),
    ]
}
