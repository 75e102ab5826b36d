//! The final values of each parameter set in a sweep, in bounded memory.

use super::layout::{Sample, Spread, TimeSlice};

/// Enough for a heat map with a cell for each pixel.
const MAX_SETS: usize = 1 << 17;

#[derive(Clone)]
pub struct SetResult {
    pub swept: Vec<f64>,
    /// The set's last time slice. With several runs, it holds their means and standard deviations.
    pub slice: TimeSlice,
    /// The set's index along each axis of the sweep's grid.
    grid_index: Vec<u64>,
}

/// Sets arrive in row-major order. If there are too many, every n-th value of an axis is kept, so that a grid stays a
/// grid.
#[derive(Clone, Default)]
pub struct FinalValues {
    kept: Vec<SetResult>,
    pub seen: u64,
    /// For each axis, the n of "every n-th value".
    strides: Vec<u64>,
    /// The set whose runs are arriving.
    current: Option<SetResult>,
    /// How many of its runs have arrived.
    runs: f64,
    /// For each series, the mean over those runs and the sum of squared deviations (Welford's method).
    moments: Vec<(f64, f64)>,
    max_points: usize,
}

impl FinalValues {
    pub fn new(max_points: usize) -> Self {
        Self { max_points, ..Self::default() }
    }

    /// Takes the last time slice of a course. `each` says that the course is one of several runs of its set, and
    /// `runs_end_together` that all values are zero after a course's last slice.
    pub fn add(
        &mut self,
        swept: &[f64],
        slice: &TimeSlice,
        series: usize,
        each: bool,
        runs_end_together: bool,
    ) {
        let changed = self
            .current
            .as_ref()
            .and_then(|current| current.swept.iter().zip(swept).position(|(a, b)| a != b));
        if !each || changed.is_some() || self.current.is_none() {
            self.begin(swept, changed.unwrap_or(swept.len() - 1), series);
        }
        let Some(current) =
            self.current.as_mut().filter(|current| is_kept(&current.grid_index, &self.strides))
        else {
            return;
        };
        if !each {
            return current.slice.clone_from(slice);
        }
        if runs_end_together && slice.x > current.slice.x {
            self.moments.clear();
        }
        let mut values = vec![0.0; series];
        for sample in slice.samples.iter().filter(|_| !runs_end_together || slice.x >= current.slice.x) {
            values[sample.series as usize] = sample.y;
        }
        (current.slice.x, current.slice.failed) =
            (current.slice.x.max(slice.x), current.slice.failed || slice.failed);
        self.moments.resize(series, (0.0, 0.0));
        self.runs += 1.0;
        current.slice.samples.clear();
        for ((series, (mean, squares)), value) in (0..).zip(&mut self.moments).zip(values) {
            let before = value - *mean;
            *mean += before / self.runs;
            *squares += before * (value - *mean);
            current.slice.samples.push(Sample {
                series,
                y: *mean,
                spread: Spread::deviation((*squares / (self.runs - 1.0)).sqrt()),
            });
        }
    }

    /// Finishes the current set and starts the next, whose first changed parameter is `axis`.
    fn begin(&mut self, swept: &[f64], axis: usize, series: usize) {
        self.seen += 1;
        self.strides.resize(swept.len(), 1);
        self.runs = 0.0;
        self.moments.clear();
        let slice = TimeSlice { x: f64::NEG_INFINITY, ..TimeSlice::default() };
        let Some(current) = &mut self.current else {
            self.current = Some(SetResult { swept: swept.to_vec(), slice, grid_index: vec![0; swept.len()] });
            return;
        };
        self.kept.extend(is_kept(&current.grid_index, &self.strides).then(|| current.clone()));
        current.swept.copy_from_slice(swept);
        current.slice = slice;
        current.grid_index[axis] += 1;
        current.grid_index[axis + 1..].fill(0);
        while self.kept.len() > (self.max_points / (series + swept.len())).clamp(1, MAX_SETS) {
            let extent =
                |&axis: &usize| self.kept.iter().map(|set| set.grid_index[axis] / self.strides[axis]).max();
            let longest = (0..swept.len()).max_by_key(extent).unwrap_or_default();
            self.strides[longest] *= 2;
            self.kept.retain(|set| is_kept(&set.grid_index, &self.strides));
        }
    }

    pub fn kept(&self) -> Vec<&SetResult> {
        self.kept
            .iter()
            .chain(self.current.iter().filter(|current| is_kept(&current.grid_index, &self.strides)))
            .collect()
    }
}

/// Whether a set with this grid index survives the thinning by `strides`.
fn is_kept(grid_index: &[u64], strides: &[u64]) -> bool {
    grid_index.iter().zip(strides).all(|(digit, stride)| digit.is_multiple_of(*stride))
}
