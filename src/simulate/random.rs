//! The host's part of `templates/common/random.cuh`.

use crate::model::random::{GOLDEN_STEP, scramble};

/// The keys of Philox's ten rounds. Kernels would otherwise work them out for every draw.
pub type Key = [[u32; 2]; 10];

pub fn key(seed: u64) -> Key {
    const STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
    let halves = [seed as u32, (seed >> 32) as u32];
    std::array::from_fn(|round| [0, 1].map(|i| halves[i].wrapping_add(STEPS[i].wrapping_mul(round as u32))))
}

/// The output of SplitMix64 with the number `word`, counted from 0, when it starts from `state`.
pub fn mix(state: u64, word: u64) -> u64 {
    scramble(state.wrapping_add(word.wrapping_add(1).wrapping_mul(GOLDEN_STEP)))
}

/// The middle of the interval of width 2^-52 that the leading bits name, which lies strictly between 0 and 1.
pub fn unit(bits: u64) -> f64 {
    ((bits >> 12) as f64 + 0.5) * f64::EPSILON
}
