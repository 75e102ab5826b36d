//! Tables of numbers that formulas look values up in. `templates/common/table.cuh` has the same functions.

/// Never empty, and all its values are finite.
pub struct Table {
    /// As in the program. No two tables of a model share it.
    pub name: String,
    pub values: Vec<f64>,
}

impl Table {
    /// Where `key` lies among the values, which ascend. Between those in rows `r` and `r + 1` it rises
    /// from `r` towards `r + 1`, and it goes no further than the middle of the first and the last of these
    /// spans. NaN gives the last row.
    pub fn search(&self, key: f64) -> f64 {
        let (edges, last) = (&self.values, self.values.len() - 1);
        if key.is_nan() {
            return last as f64;
        }
        let row = edges[1..last].partition_point(|&edge| edge <= key);
        let place = row as f64 + (key - edges[row]) / (edges[row + 1] - edges[row]);
        place.min((row as f64 + 1.0).next_down()).clamp(0.5, last as f64 - 0.5)
    }

    /// The value in `row`, counted from 0, or in the nearest row that there is. A row that is not whole
    /// mixes its two neighbours.
    pub fn entry(&self, row: f64) -> f64 {
        let row = row.max(0.0).min((self.values.len() - 1) as f64);
        let (below, above) = (self.values[row as usize], self.values[row.ceil() as usize]);
        if row.fract() == 0.0 { below } else { below + row.fract() * (above - below) }
    }

    /// The least and the greatest value.
    pub fn bounds(&self) -> (f64, f64) {
        self.values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(lo, hi), &v| (lo.min(v), hi.max(v)))
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.name)
    }
}
