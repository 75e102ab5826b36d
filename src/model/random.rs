//! SplitMix64 (Steele, Lea and Flood, 2014), which draws the numbers that construct a model and mixes the host's keys.
//! Simulations use a different generator.

/// The step of the generator's state: 2^64 divided by the golden ratio, whose multiples lie far apart.
pub const GOLDEN_STEP: u64 = 0x9E37_79B9_7F4A_7C15;

/// The generator's output for a state.
pub fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}

/// The same seed gives the same model in every release.
#[derive(Clone)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Uniform on the whole numbers below `bound`, which is at least 1.
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_STEP);
        ((u128::from(scramble(self.0)) * u128::from(bound)) >> 64) as u64
    }
}
