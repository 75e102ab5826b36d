//! The data, arranged as the runs that one simulation needs and the values to take from each.

use std::collections::HashMap;
use std::ops::Range;

use crate::model::data::Data;

pub struct Design {
    /// The distinct times, in ascending order.
    pub times: Vec<f64>,
    /// The setting of each run. There is a run for each replicate of each setting.
    pub runs: Vec<usize>,
    /// Sorted by measured column, setting, time and replicate.
    pub observations: Vec<Observation>,
    /// The observations that are replicates of one another.
    pub cells: Vec<Range<usize>>,
    /// The data, as [`Observation::transform`] gives them.
    pub observed: Vec<f64>,
}

pub struct Observation {
    pub measured: usize,
    pub run: usize,
    /// An index into [`Design::times`].
    pub time: usize,
    /// The last earlier observation of the same column in the same run.
    pub previous: Option<usize>,
    /// The standard deviation of the measurement's error, if that is given.
    pub sd: Option<f64>,
    is_count: bool,
}

impl Observation {
    /// The noise of a count grows with its square root, so counts are compared as roots.
    pub fn transform(&self, value: f64) -> f64 {
        if self.is_count { value.abs().sqrt().copysign(value) } else { value }
    }
}

impl Design {
    pub fn of(data: &Data) -> Self {
        let points = &data.points;
        let mut times = Vec::from_iter(points.iter().map(|point| point.time));
        super::sort(&mut times);
        times.dedup();
        let mut is_count = vec![true; data.measured.len()];
        for point in points {
            is_count[point.measured] &=
                point.value >= 0.0 && point.value.fract() == 0.0 && point.sd.is_none();
        }
        let time_of = |point: usize| times.partition_point(|&time| time < points[point].time);
        let key = |at: usize| [points[at].measured, points[at].setting, time_of(at), points[at].run, at];
        let mut keys = Vec::from_iter((0..points.len()).map(key));
        keys.sort_unstable();

        let (mut runs, mut observations, mut cells, mut observed) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut run_of, mut latest) = (HashMap::new(), HashMap::new());
        for cell in keys.chunk_by(|a, b| a[..3] == b[..3]) {
            cells.push(observations.len()..observations.len() + cell.len());
            for &[measured, setting, time, replicate, point] in cell {
                let run = *run_of.entry([setting, replicate]).or_insert_with(|| {
                    runs.push(setting);
                    runs.len() - 1
                });
                let previous = latest.insert([run, measured], observations.len());
                let (sd, is_count) = (points[point].sd, is_count[measured]);
                let observation = Observation { measured, run, time, previous, sd, is_count };
                observed.push(observation.transform(points[point].value));
                observations.push(observation);
            }
        }
        Self { times, runs, observations, cells, observed }
    }
}
