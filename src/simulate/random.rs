//! The host's part of `templates/common/random.cuh`.

/// The keys of Philox's ten rounds. Kernels would otherwise work them out for every draw.
pub type Key = [[u32; 2]; 10];

pub fn key(seed: u64) -> Key {
    const STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
    let halves = [seed as u32, (seed >> 32) as u32];
    std::array::from_fn(|round| [0, 1].map(|i| halves[i].wrapping_add(STEPS[i].wrapping_mul(round as u32))))
}
