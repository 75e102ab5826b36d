//! The order and the moments of a sample.

/// The probability that an interval stands for, unless the request gives another.
pub const DEFAULT_LEVEL: f64 = 0.95;

/// The places of the keys in ascending order. Equal keys keep their order.
pub fn order_by(keys: Vec<f64>) -> Vec<usize> {
    let mut order = Vec::from_iter(0..keys.len());
    order.sort_unstable_by(|&a, &b| keys[a].total_cmp(&keys[b]).then(a.cmp(&b)));
    order
}

pub fn sort(values: &mut [f64]) {
    values.sort_by(f64::total_cmp);
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample variance, which divides by one less than the number of values.
pub fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / (values.len() as f64 - 1.0)
}
