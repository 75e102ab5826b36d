//! A plain solver for small stiff systems whose unknowns are never negative, to hold the product against.
//! It takes backward Euler steps, and extrapolates them to fourth order.

const RTOL: f64 = 1e-8;
const ORDER: usize = 4;

/// The rows at `times`, and each unknown's largest value on the way. `atol` is for every unknown.
pub fn solve(
    rates: &impl Fn(&[f64]) -> Vec<f64>,
    start: &[f64],
    times: &[f64],
    atol: f64,
) -> (Vec<Vec<f64>>, Vec<f64>) {
    let (mut y, mut largest, mut time, mut h) = (start.to_vec(), start.to_vec(), 0.0, 1e-9f64);
    let mut rows = Vec::new();
    for &until in times {
        while time < until {
            let width = h.min(until - time);
            let error = extrapolate(rates, &y, width, atol).map_or(f64::INFINITY, |(next, error)| {
                if error <= 1.0 {
                    largest.iter_mut().zip(&next).for_each(|(most, value)| *most = most.max(*value));
                    (y, time) = (next, if width == h { time + h } else { until });
                }
                error
            });
            h = width * (0.8 * error.powf(-1.0 / ORDER as f64)).clamp(0.1, 5.0);
            assert!(h > 1e-200, "the reference solver is stuck at {time} with {y:?}");
        }
        rows.push(y.clone());
    }
    (rows, largest)
}

/// The new state and its error in tolerances, by Aitken and Neville's table.
fn extrapolate(rates: &impl Fn(&[f64]) -> Vec<f64>, y: &[f64], h: f64, atol: f64) -> Option<(Vec<f64>, f64)> {
    let mut above: Vec<Vec<f64>> = Vec::new();
    for parts in 1..=ORDER {
        let mut row =
            vec![(0..parts).try_fold(y.to_vec(), |y, _| backward_euler(rates, &y, h / parts as f64, atol))?];
        for (k, coarse) in above.iter().enumerate() {
            let ratio = parts as f64 / (parts - k - 1) as f64;
            row.push(
                row[k]
                    .iter()
                    .zip(coarse)
                    .map(|(fine, coarse)| fine + (fine - coarse) / (ratio - 1.0))
                    .collect(),
            );
        }
        above = row;
    }
    let errors = above[ORDER - 1].iter().zip(&above[ORDER - 2]).zip(y);
    let error = errors
        .map(|((best, next), y)| ((best - next).abs() + (-best).max(0.0)) / (atol + RTOL * best.max(*y)));
    Some((above[ORDER - 1].iter().map(|value| value.max(0.0)).collect(), error.fold(0.0, f64::max)))
}

/// Newton's method on the logarithms' scale where a value falls, so that none reaches 0.
fn backward_euler(rates: &impl Fn(&[f64]) -> Vec<f64>, y: &[f64], h: f64, atol: f64) -> Option<Vec<f64>> {
    let mut z: Vec<f64> = y.iter().map(|value| value.max(1e-250)).collect();
    for _ in 0..60 {
        let f = rates(&z);
        let mut system: Vec<Vec<f64>> = vec![Vec::new(); y.len()];
        for j in 0..y.len() {
            let mut nudged = z.clone();
            let nudge = 1e-7 * z[j].max(1e-30 * atol);
            nudged[j] += nudge;
            for (i, rate) in rates(&nudged).into_iter().enumerate() {
                system[i].push(f64::from(i == j) - h * (rate - f[i]) / nudge);
            }
        }
        let residual: Vec<f64> = (0..y.len()).map(|i| y[i] + h * f[i] - z[i]).collect();
        let change = eliminate(system, residual.clone());
        let is_small = |i: usize| {
            change[i].abs() <= 1e-3 * (RTOL * z[i]) || residual[i].abs().max(change[i].abs()) <= 1e-3 * atol
        };
        let is_done = (0..y.len()).all(is_small);
        z.iter_mut().zip(&change).for_each(|(z, change)| *z = (*z + change).max(*z / 1e3).max(1e-250));
        if is_done {
            return Some(z);
        }
    }
    None
}

/// Gaussian elimination with partial pivoting.
fn eliminate(mut a: Vec<Vec<f64>>, mut b: Vec<f64>) -> Vec<f64> {
    for k in 0..b.len() {
        let pivot = (k..b.len()).max_by(|&i, &j| a[i][k].abs().total_cmp(&a[j][k].abs())).unwrap();
        a.swap(k, pivot);
        b.swap(k, pivot);
        for i in (0..b.len()).filter(|&i| i != k) {
            let factor = a[i][k] / a[k][k];
            a[i] = a[i].iter().zip(&a[k]).map(|(own, pivot)| own - factor * pivot).collect();
            b[i] -= factor * b[k];
        }
    }
    b.iter().enumerate().map(|(k, value)| value / a[k][k]).collect()
}
