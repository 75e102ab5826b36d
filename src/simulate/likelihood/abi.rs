//! The host's side of `templates/likelihood/job.cuh`.

use crate::abi::{Checks, codes, mirrored};

codes! { CODES:
    /// The most measurements in a tile, which is also the number of threads in a block of the GPU.
    pub const TILE_ROWS: u32 = 128;
    pub const TILE_WORDS: u32 = 4096;
    pub const NONE: u32 = u32::MAX;
}

mirrored! {
    pub struct Measurement {
        pub value: f64,
        pub log_value: f64,
        pub time: f64,
        pub time_index: u32,
        pub formula: u32,
        pub first_argument: u32,
        pub number: u32,
    }

    pub struct Argument {
        pub number: f64,
        pub parameter: u32,
        pub columns: [u32; 2] => ["value_column", "sigma_column"],
        pub padding: u32,
    }

    pub struct Block {
        pub first_parameter: u32,
        pub columns: u32,
        pub run_columns: u32,
        pub stride: u32,
    }

    pub struct Tile {
        pub starts: [u64; 2] => ["start", "differentiated_start"],
        pub first_row: u32,
        pub rows: u32,
        pub run_parameters: u32,
        pub padding: u32,
        pub blocks: [Block; 2] => ["of_value", "of_sigma"],
    }

    /// The sums over one vector's measurements. They are not finite if a run has failed or a term is undefined.
    #[derive(Default)]
    pub struct Totals {
        pub nllh: f64,
        pub chi2: f64,
    }

    /// The simulation of one measurement for one parameter vector.
    #[derive(Debug, Default)]
    pub struct Simulated {
        /// Not transformed.
        pub value: f64,
        pub sigma: f64,
        /// The transformed measurement minus the transformed value, over sigma.
        pub residual: f64,
    }

    #[derive(Default)]
    pub struct Job {
        pub tiles: u64,
        pub measurements: u64,
        pub arguments: u64,
        pub column_parameters: u64,
        pub log_bases: u64,
        pub vectors: u64,
        pub cells: u64,
        pub statuses: u64,
        pub vector_words: u64,
        pub totals: u64,
        pub gradients: u64,
        pub matrices: u64,
        pub simulated: u64,
        pub vector_count: u32,
        pub parameter_count: u32,
        pub measurement_count: u32,
        pub tile_count: u32,
        pub output_count: u32,
        pub status_words: u32,
    }
}

pub fn checks() -> [Checks; 1] {
    [Checks::of("likelihood/job.cuh")
        .twin::<Measurement>("Measurement")
        .twin::<Argument>("Argument")
        .twin::<Block>("Block")
        .twin::<Tile>("Tile")
        .twin::<Totals>("Totals")
        .twin::<Simulated>("Simulated")
        .twin::<Job>("Job")
        .codes(CODES)]
}
