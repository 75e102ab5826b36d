//! Parameter sets that are drawn from distributions. A value follows from the seed and the number of its set alone, so
//! no table of sets is kept, and any shard can compute its own.

mod design;
mod distribution;
pub mod special;

use crate::diagnostic::Result;
use design::Coordinate;
pub use design::Design;
pub use distribution::Distribution;

/// A name, and the distribution of its values.
#[derive(Clone)]
pub struct Draw {
    pub name: String,
    pub distribution: Distribution,
}

/// An axis of a sweep.
pub struct Draws {
    draws: Vec<Draw>,
    /// A coordinate for each draw. Saltelli's scheme has as many again, for its second sample.
    coordinates: Vec<Coordinate>,
    /// The points of the design.
    points: u64,
    /// A text that determines all the values.
    description: String,
}

impl Draws {
    /// With `for_sobol_indices`, each point gives the sets that `results::sobol` expects.
    pub fn new(
        draws: Vec<Draw>,
        design: Design,
        points: u64,
        seed: u64,
        for_sobol_indices: bool,
    ) -> Result<Self> {
        let samples = 0..1 + u64::from(for_sobol_indices);
        let keys =
            samples.flat_map(|sample| draws.iter().map(move |draw| design::key(seed, &draw.name, sample)));
        let coordinates = design.coordinates(keys.collect(), points)?;
        let distributions: Vec<_> = draws.iter().map(|draw| draw.distribution.to_string()).collect();
        let description = format!("{distributions:?} {design:?} {points} {seed} {for_sobol_indices}");
        Ok(Self { draws, coordinates, points, description })
    }

    pub fn names(&self) -> Vec<String> {
        self.draws.iter().map(|draw| draw.name.clone()).collect()
    }

    pub fn width(&self) -> usize {
        self.draws.len()
    }

    pub fn description(&self) -> &str {
        &self.description
    }

    fn sets_per_point(&self) -> u64 {
        if self.coordinates.len() > self.draws.len() { self.draws.len() as u64 + 2 } else { 1 }
    }

    pub fn sets(&self) -> u64 {
        self.points * self.sets_per_point()
    }

    /// The value of draw number `column` in a set.
    ///
    /// In Saltelli's scheme a point's first set is from the first sample and its second from the second. Then follows,
    /// for each draw, the first set with that one value from the second.
    pub fn value(&self, set: u64, column: usize) -> f64 {
        let (point, variant) = (set / self.sets_per_point(), set % self.sets_per_point());
        let sample = usize::from(variant == 1 || variant == 2 + column as u64);
        let probability = self.coordinates[sample * self.draws.len() + column].at(point);
        self.draws[column].distribution.quantile(probability)
    }
}
