//! Simulates the data of an experiment for many parameter vectors at once.

use super::design::Design;
use super::setup::Inputs;
use crate::analysis::random::Stream;
use crate::diagnostic::Result;
use crate::engine::{Batch, BatchResult, Batches};
use crate::model::data::Estimate;

pub struct Simulator<'a> {
    pub batches: Batches<'a>,
    pub inputs: &'a Inputs,
    pub design: &'a Design,
    /// The estimates that the model is given. The others are the sizes of measurement errors.
    pub of_model: Vec<usize>,
    /// For each estimate, whether the model takes only whole numbers for it.
    pub is_whole: Vec<bool>,
    /// The most vectors in one call.
    pub batch_size: usize,
}

/// How one call is made.
#[derive(Clone, Copy)]
pub struct Call {
    pub max_work: Option<u64>,
    /// The fractions of the fit that are done before and after it.
    pub progress: [f64; 2],
}

pub struct Simulations {
    /// For each vector, the transformed value of each of the design's observations. None if one of its runs has failed.
    pub values: Vec<Option<Vec<f64>>>,
    /// How many runs needed more work than they were allowed.
    pub exhausted: usize,
}

/// The value of a parameter at a coordinate from 0 to 1. Each whole number gets the coordinates that round to it.
pub fn value_at(estimate: &Estimate, is_whole: bool, coordinate: f64) -> f64 {
    let (scale, &Estimate { lower, upper, .. }) = (estimate.scale(), estimate);
    let [lower, upper, margin] =
        if is_whole { [lower.ceil(), upper.floor(), 0.5] } else { [lower, upper, 0.0] };
    let [low, high] = [lower - margin, upper + margin].map(|bound| scale.scaled(bound));
    let value = scale.unscaled(low * (1.0 - coordinate) + high * coordinate);
    if is_whole { value.round() } else { value }.max(lower).min(upper)
}

impl Simulator<'_> {
    /// The parameters at a point of the unit cube.
    pub fn values_at(&self, point: &[f64]) -> Vec<f64> {
        let each = self.inputs.estimates.iter().zip(&self.is_whole).zip(point);
        each.map(|((estimate, &is_whole), &coordinate)| value_at(estimate, is_whole, coordinate)).collect()
    }

    /// Makes a run for each point and each of `settings`, in that order.
    pub fn run(
        &mut self,
        points: &[&[f64]],
        (settings, times): (&[usize], &[f64]),
        Call { max_work, progress }: Call,
        stream: &mut Stream,
    ) -> Result<BatchResult> {
        let mut values = Vec::new();
        for parameters in points.iter().map(|point| self.values_at(point)) {
            for &setting in settings {
                values.extend(
                    self.of_model
                        .iter()
                        .map(|&at| &parameters[at])
                        .chain(&self.inputs.data.settings[setting]),
                );
            }
        }
        self.batches.run(Batch { values, times, seed: stream.bits(), max_work, progress })
    }

    /// The runs of a point depend on its place and on the stream, but not on the points after it.
    pub fn simulate(&mut self, points: &[Vec<f64>], call: Call, stream: &mut Stream) -> Result<Simulations> {
        let (Design { runs, times, observations, .. }, columns) =
            (self.design, self.inputs.data.measured.len());
        let points = Vec::from_iter(points.iter().map(Vec::as_slice));
        let BatchResult { values, exhausted } = self.run(&points, (runs, times), call, stream)?;
        let observe = |(own, point): (&[f64], &[f64])| {
            let parameters = self.values_at(point);
            let values = Vec::from_iter(observations.iter().map(|one| {
                let sd = one.sd.or(self.inputs.noise[one.measured].map(|at| parameters[at]));
                let error = sd.map_or(0.0, |sd| sd * stream.normal());
                one.transform(own[(one.run * times.len() + one.time) * columns + one.measured] + error)
            }));
            // Larger values have run away, and their squares would overflow.
            values.iter().all(|value| value.abs() < 1e100).then_some(values)
        };
        let values = values.chunks(runs.len() * times.len() * columns).zip(points).map(observe).collect();
        Ok(Simulations { values, exhausted })
    }
}
