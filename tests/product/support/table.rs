//! A table of numbers read from CSV.

#[derive(Debug)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<f64>>,
}

impl Table {
    pub fn parse(text: &str) -> Self {
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        let header = lines.next().unwrap().split(',').map(|name| name.trim().to_owned()).collect();
        let rows =
            lines.map(|line| line.split(',').map(|cell| cell.trim().parse().unwrap()).collect()).collect();
        Self { header, rows }
    }

    #[track_caller]
    pub fn column(&self, name: &str) -> Vec<f64> {
        let place = self.header.iter().position(|heading| heading == name);
        let place = place.unwrap_or_else(|| panic!("no {name} in {:?}", self.header));
        self.rows.iter().map(|row| row[place]).collect()
    }

    #[track_caller]
    pub fn last(&self, name: &str) -> f64 {
        *self.column(name).last().unwrap()
    }

    /// Holds a column at every time to within `tolerance` of `truth`.
    #[track_caller]
    pub fn assert_follows(&self, name: &str, tolerance: f64, truth: impl Fn(f64) -> f64) {
        for (time, found) in self.column("time").into_iter().zip(self.column(name)) {
            assert!(
                (found - truth(time)).abs() <= tolerance,
                "{name} at {time}: {found}, expected {}",
                truth(time)
            );
        }
    }

    /// Holds a column's mean at every time to `truth`, which gives the exact mean and variance.
    /// A correct sample strays past 4.5 standard errors once in 150,000 times.
    #[track_caller]
    pub fn assert_mean(&self, name: &str, runs: usize, truth: impl Fn(f64) -> (f64, f64)) {
        for (time, found) in self.column("time").into_iter().zip(self.column(&format!("{name}-mean"))) {
            let (mean, variance) = truth(time);
            let allowed = 4.5 * (variance.max(0.0) / runs as f64).sqrt() + 1e-9 * mean.abs();
            assert!(
                (found - mean).abs() <= allowed,
                "{name} at {time}: mean {found}, expected {mean} within {allowed}"
            );
        }
    }

    /// Holds the last row's variance to `variance`, for a distribution near the normal.
    #[track_caller]
    pub fn assert_variance(&self, name: &str, runs: usize, variance: f64) {
        let found = self.last(&format!("{name}-sd")).powi(2);
        assert!(
            (found / variance - 1.0).abs() < 5.0 * (2.0 / runs as f64).sqrt(),
            "{name}: variance {found}, expected {variance}"
        );
    }
}

/// The mean and the variance of a Poisson distribution, for [`Table::assert_mean`].
pub fn poisson(mean: f64) -> (f64, f64) {
    (mean, mean)
}

/// The mean and the variance of a binomial distribution.
pub fn binomial(n: f64, p: f64) -> (f64, f64) {
    (n * p, n * p * (1.0 - p))
}
