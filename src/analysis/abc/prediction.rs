//! New runs with parameters from the posterior: their bands, and how far each measurement lies from them.

use super::population::{Particle, resample};
use super::simulator::{Call, Simulator};
use crate::analysis::random::Stream;
use crate::analysis::statistics::{mean, sort, variance};
use crate::diagnostic::Result;
use crate::diagnostic::numbers::as_decimal;

/// The most runs of each setting.
const RUNS: usize = 1000;
/// A band has at most about this many times, beside those of the data.
const TIMES: f64 = 100.0;

/// The runs of one setting at one time, in one measured column.
pub struct Band {
    pub setting: usize,
    pub measured: usize,
    pub time: f64,
    /// The lower end of the interval, the median and the upper end.
    pub quantiles: [f64; 3],
    pub mean: f64,
    pub variance: f64,
}

pub struct Prediction {
    /// Sorted by setting, measured column and time.
    pub bands: Vec<Band>,
    /// The share of the runs that failed, and that the bands leave out.
    pub failed: f64,
}

/// The times of a setting's bands, given those of its data. A model that takes steps may have a cycle, such as a year,
/// within which its counts mean something else. So its steps keep the rhythm of the data's.
fn band_times(mut times: Vec<f64>, takes_steps: bool) -> Vec<f64> {
    fn divisor(a: f64, b: f64) -> f64 {
        if b == 0.0 { a } else { divisor(b, a % b) }
    }
    sort(&mut times);
    let (first, last) = (times[0], times[times.len() - 1]);
    let (start, spacing) = match takes_steps {
        true => {
            let cycle = times.iter().fold(0.0, |cycle, time| divisor(time - first, cycle));
            let cycle = if cycle > 0.0 { cycle } else { first.max(1.0) };
            (first % cycle, cycle * (last / cycle / TIMES).ceil().max(1.0))
        }
        false => (0.0, last / TIMES),
    };
    times.extend(
        (0..=TIMES as u32).map(|at| as_decimal(start + f64::from(at) * spacing)).filter(|&time| time < last),
    );
    sort(&mut times);
    times.dedup();
    times
}

pub fn predict(
    simulator: &mut Simulator,
    (population, probabilities): (&[Particle], [f64; 3]),
    call: Call,
    mut stream: Stream,
) -> Result<Prediction> {
    let (inputs, points) = (simulator.inputs, resample(population, population.len().min(RUNS), &mut stream));
    let (columns, settings) = (inputs.data.measured.len(), inputs.data.settings.len());
    let (mut bands, mut failed) = (Vec::new(), 0);
    for setting in 0..settings {
        let own = || inputs.data.points.iter().filter(|point| point.setting == setting);
        if own().next().is_none() {
            continue;
        }
        let times = band_times(own().map(|point| point.time).collect(), inputs.takes_steps);
        let values = simulator.run(&points, (&[setting], &times), call, &mut stream)?.values;
        let runs = values.chunks(times.len() * columns);
        failed += runs.clone().filter(|run| run.iter().all(|value| value.is_nan())).count();
        for measured in (0..columns).filter(|&measured| own().any(|point| point.measured == measured)) {
            for (row, &time) in times.iter().enumerate() {
                let mut sample = Vec::from_iter(
                    runs.clone().map(|run| run[row * columns + measured]).filter(|value| value.is_finite()),
                );
                sort(&mut sample);
                let count = sample.len() as f64;
                let quantiles = probabilities
                    .map(|share| sample.get((share * count) as usize).copied().unwrap_or(f64::NAN));
                let (mean, variance) = (mean(&sample), variance(&sample));
                bands.push(Band { setting, measured, time, quantiles, mean, variance });
            }
        }
    }
    Ok(Prediction { bands, failed: failed as f64 / (settings * points.len()) as f64 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_of_a_band_keep_the_rhythm_of_the_data() {
        assert_eq!(band_times(vec![23.0, 9.0, 9.0, 30.0], true), [2.0, 9.0, 16.0, 23.0, 30.0]);
        assert_eq!(band_times(vec![14.0], true), [0.0, 14.0]);
        assert_eq!([true, false].map(|takes_steps| band_times(vec![0.0], takes_steps)), [[0.0], [0.0]]);
        assert_eq!(band_times(vec![0.35, 10.0], false)[..6], [0.0, 0.1, 0.2, 0.3, 0.35, 0.4]);
    }
}
