//! The host's part of `templates/common/random.cuh`.

/// The keys of Philox's ten rounds. Kernels would otherwise work them out for every draw.
pub type Key = [[u32; 2]; 10];

pub fn key(seed: u64) -> Key {
    const STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
    let halves = [seed as u32, (seed >> 32) as u32];
    std::array::from_fn(|round| [0, 1].map(|i| halves[i].wrapping_add(STEPS[i].wrapping_mul(round as u32))))
}

/// SplitMix64's finaliser, over `state` and `word`.
pub fn mix(state: u64, word: u64) -> u64 {
    let stirred = [(30, 0xBF58_476D_1CE4_E5B9u64), (27, 0x94D0_49BB_1331_11EB)].into_iter();
    let start = state.wrapping_add(word.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let bits = stirred.fold(start, |bits, (shift, factor)| (bits ^ bits >> shift).wrapping_mul(factor));
    bits ^ bits >> 31
}
