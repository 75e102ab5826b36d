//! Chooses how many warps and runs a block has, and lays out a run's working values.

use serde::Serialize;

use crate::emit::reactions::measures;
use crate::emit::reactions::ode::plan::Plan;

/// With more state variables, even a whole block has too few registers for the stages of one run.
pub const MAX_VARIABLES: usize = 1024;

const LANES: usize = crate::abi::WARP_LANES;
/// What a multiprocessor of an H100 has. On a card with less shared memory fewer blocks are resident, and
/// if not even one fits, the layout is not used.
const REGISTERS: usize = 65_536;
pub const SHARED_BYTES: usize = 228 << 10;
/// The shared memory that the driver keeps for each block.
const RESERVED_BYTES: usize = 1 << 10;
/// A thread holds about this many state variables. With fewer, more of the registers would go to bookkeeping.
const USUAL_OWN: usize = 6;
/// The most that it holds while a block has more than one run.
const MAX_OWN: usize = 8;
/// The registers for each state variable that a thread holds, and for everything else.
const REGISTERS_A_VARIABLE: usize = 18;
const OTHER_REGISTERS: usize = 72;

#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct Size {
    pub warps: usize,
    runs: usize,
    resident: usize,
    /// The state variables that one thread holds.
    own: usize,
}

/// The lengths that the sections of a run's working values need.
#[derive(Clone, Copy)]
pub struct Lengths {
    pub constants: usize,
    pub fluxes: usize,
    pub scratch: usize,
    /// The entries that the Jacobian gives, which start the matrix section.
    pub given: usize,
    pub matrix: usize,
}

/// Where each section of a run's working values starts. `block.cuh` describes them.
#[derive(Clone, Copy, Serialize)]
pub struct Sections {
    pub right_side: usize,
    pub fluxes: usize,
    pub scratch: usize,
    pub matrix: usize,
    pub fill_in: usize,
    end: usize,
}

/// The warps in a block.
pub fn warps(variables: usize) -> usize {
    match variables {
        ..=18 => variables.min(3),
        19..=28 => 4,
        _ => variables.div_ceil(USUAL_OWN).min(8),
    }
}

impl Size {
    /// None if not even one run fits in shared memory.
    pub fn new(plan: &Plan, lengths: Lengths) -> Option<Self> {
        let variables = plan.state_variables.len();
        let (warps, entries) = (warps(variables), lengths.matrix);
        let vectors = lengths.constants + variables + lengths.fluxes + lengths.scratch;
        // An upper bound on a lane's scalars in `ode/block/lane.cuh`, and its part of the pool.
        const CONTROL_WORDS: usize = 40;
        let dense_output = plan.slot_count() + 5 * variables;
        let padding = |runs: usize| variables.next_multiple_of(warps * LANES / runs) - variables;
        let words = plan.slot_count() + vectors + entries.max(dense_output) + 4 * warps + CONTROL_WORDS;
        let words = words + measures::words(&plan.quantities);
        let run_bytes = |runs| 8 * (words + 2 * padding(runs) + LANES / runs);
        let own = |runs: usize| variables.div_ceil(warps * LANES / runs);
        let sizes =
            [1, 2, 4, 8, 16, 32].into_iter().filter(|&runs| runs == 1 || own(runs) <= MAX_OWN).map(|runs| {
                let registers = (own(runs) * REGISTERS_A_VARIABLE + OTHER_REGISTERS) * warps * LANES;
                let resident = (SHARED_BYTES / (runs * run_bytes(runs) + RESERVED_BYTES))
                    .min((REGISTERS / registers).max(1));
                Self { warps, runs, resident, own: own(runs) }
            });
        sizes.filter(|size| size.resident > 0).max_by_key(|size| size.throughput())
    }

    pub fn sections(self, lengths: Lengths) -> Sections {
        let places = self.places_a_warp() * self.warps;
        let fluxes = lengths.constants + places;
        let scratch = fluxes + lengths.fluxes;
        let matrix = scratch + lengths.scratch;
        // Threads read the solution in all their places.
        let end = (matrix + lengths.matrix).max(fluxes + places);
        Sections {
            right_side: lengths.constants,
            fluxes,
            scratch,
            matrix,
            fill_in: matrix + lengths.given,
            end,
        }
    }

    /// A measure of speed: the runs on a multiprocessor, less for blocks whose warps have idle threads.
    pub fn throughput(self) -> usize {
        self.resident * self.runs * (2 + self.runs.ilog2() as usize)
    }

    /// The threads that work on one run.
    pub fn workers(self) -> usize {
        self.warps * LANES / self.runs
    }

    /// How many state variables the threads of one warp have room for.
    pub fn places_a_warp(self) -> usize {
        self.own * LANES / self.runs
    }
}
