//! A mixture of normal distributions that approximates a tempered posterior, and from which moves are proposed.

use crate::analysis::algebra::{add_multiple, cholesky, dot, solve_lower};
use crate::analysis::random::Stream;

const MAX_COMPONENTS: usize = 8;
/// The steps of expectation maximisation after each window of the warm-up.
const ITERATIONS: usize = 4;

#[derive(Clone)]
pub struct Component {
    pub log_weight: f64,
    pub mean: Vec<f64>,
    pub covariance: Vec<f64>,
    factor: Vec<f64>,
    /// The logarithm of the factor's determinant.
    pub log_volume: f64,
}

impl Component {
    /// If rounding has left the covariance matrix indefinite, only its diagonal is used.
    pub fn new(log_weight: f64, mean: Vec<f64>, mut covariance: Vec<f64>) -> Self {
        let (n, mut factor) = (mean.len(), covariance.clone());
        if !cholesky(&mut factor, n) {
            for at in 0..n * n {
                covariance[at] = if at / n == at % n { covariance[at].max(f64::MIN_POSITIVE) } else { 0.0 };
                factor[at] = covariance[at].sqrt();
            }
        }
        let log_volume = (0..n).map(|i| libm::log(factor[i * n + i])).sum();
        Self { log_weight, mean, covariance, factor, log_volume }
    }

    /// The squared Mahalanobis distance of a point from the mean.
    pub fn distance(&self, point: &[f64]) -> f64 {
        let mut offset = point.to_vec();
        add_multiple(&mut offset, -1.0, &self.mean);
        solve_lower(&self.factor, &mut offset);
        dot(&offset, &offset)
    }

    /// A normal vector with mean 0 and `scale` squared times the covariance.
    pub fn offset(&self, scale: f64, random: &mut Stream) -> Vec<f64> {
        let n = self.mean.len();
        let normals = Vec::from_iter((0..n).map(|_| scale * random.normal()));
        (0..n).map(|i| dot(&normals[..=i], &self.factor[i * n..])).collect()
    }

    /// Two components that together have this one's mean and covariance, and lie apart in one coordinate.
    fn halves(&self, coordinate: usize) -> [Self; 2] {
        const SEPARATION: f64 = 0.7;
        let n = self.mean.len();
        let row = &self.covariance[coordinate * n..][..n];
        let shift = Vec::from_iter(row.iter().map(|entry| SEPARATION * entry / row[coordinate].sqrt()));
        [-1.0, 1.0].map(|side| {
            let (mut mean, mut covariance) = (self.mean.clone(), self.covariance.clone());
            add_multiple(&mut mean, side, &shift);
            covariance.chunks_mut(n).zip(&shift).for_each(|(row, &entry)| add_multiple(row, -entry, &shift));
            Self::new(self.log_weight - std::f64::consts::LN_2, mean, covariance)
        })
    }
}

/// In proposals the components are Student's t distributions, whose heavier tails cover a posterior that is not normal.
pub struct Mixture {
    pub components: Vec<Component>,
}

/// The share of each component in a mixture's density at a point.
pub struct Shares {
    pub each: Vec<f64>,
    /// Up to a constant of the mixture.
    pub log_density: f64,
}

impl Shares {
    pub fn of(mut logarithms: Vec<f64>) -> Self {
        let greatest = logarithms.iter().fold(f64::NEG_INFINITY, |greatest, &term| greatest.max(term));
        logarithms.iter_mut().for_each(|term| *term = libm::exp(*term - greatest));
        let total: f64 = logarithms.iter().sum();
        logarithms.iter_mut().for_each(|term| *term /= total);
        Self { each: logarithms, log_density: greatest + libm::log(total) }
    }

    pub fn choose(&self, random: &mut Stream) -> usize {
        let mut rest = random.uniform();
        let is_reached = |share: &f64| {
            rest -= share;
            rest < 0.0
        };
        self.each.iter().position(is_reached).unwrap_or(self.each.len() - 1)
    }
}

impl Mixture {
    fn dimension(&self) -> usize {
        self.components[0].mean.len()
    }

    /// Half the degrees of freedom. They grow with the dimension, or else most draws would miss a normal posterior.
    fn half_degrees(&self) -> usize {
        self.dimension().div_ceil(2) + 2
    }

    pub fn shares(&self, point: &[f64]) -> Shares {
        let (half, n) = (self.half_degrees() as f64, point.len() as f64);
        self.shares_by(point, &|distance| (half + 0.5 * n) * libm::log1p(distance / (2.0 * half)))
    }

    /// `fall` gives the negative logarithm of a component's density from the squared distance.
    fn shares_by(&self, point: &[f64], fall: &dyn Fn(f64) -> f64) -> Shares {
        let term = |one: &Component| one.log_weight - one.log_volume - fall(one.distance(point));
        Shares::of(self.components.iter().map(term).collect())
    }

    pub fn draw(&self, random: &mut Stream) -> Vec<f64> {
        let weights = Shares::of(self.components.iter().map(|one| one.log_weight).collect());
        let (component, half) = (&self.components[weights.choose(random)], self.half_degrees());
        let gamma: f64 = (0..half).map(|_| -libm::log(random.uniform())).sum();
        let mut point = component.offset((half as f64 / gamma).sqrt(), random);
        add_multiple(&mut point, 1.0, &component.mean);
        point
    }

    pub fn scale_covariances(&mut self, factor: f64) {
        for one in &mut self.components {
            let covariance = one.covariance.iter().map(|entry| factor * entry).collect();
            *one = Component::new(one.log_weight, std::mem::take(&mut one.mean), covariance);
        }
    }

    /// Moves the mixture towards `points`, whose effective sample size is `effective`. The mixture gains a component
    /// where the points are clearly not normal, and loses any component that explains no point.
    pub fn learn(&mut self, points: &[f64], effective: f64) {
        let n = self.dimension();
        let worth = effective / (points.len() / n) as f64;
        for iteration in 0..ITERATIONS {
            let shares =
                Vec::from_iter(points.chunks(n).map(|point| self.shares_by(point, &|d| 0.5 * d).each));
            let (mut learned, mut worst) = (Vec::new(), None);
            for (k, old) in self.components.iter().enumerate() {
                let weights = Vec::from_iter(shares.iter().map(|each| each[k] * worth));
                let count: f64 = weights.iter().sum();
                if count < 0.002 * effective {
                    continue;
                }
                learned.push(updated(old, points, &weights, count, effective));
                if iteration < 2 && count > (10 * n + 20) as f64 && self.components.len() < MAX_COMPONENTS {
                    let (score, coordinate) = least_normal(points, &weights, count);
                    let least = worst.map_or(6.0 + 2.0 * libm::log(n as f64), |(least, _, _)| least);
                    worst = if score > least { Some((score, learned.len() - 1, coordinate)) } else { worst };
                }
            }
            if let Some((_, k, coordinate)) = worst {
                let halves = learned.remove(k).halves(coordinate);
                learned.extend(halves);
            }
            if !learned.is_empty() {
                self.components = learned;
            }
        }
    }
}

/// One step of expectation maximisation, in which the old covariance counts as some further points. `count` is the sum of
/// the points' weights, and `total` the sum over all components.
fn updated(old: &Component, points: &[f64], weights: &[f64], count: f64, total: f64) -> Component {
    let n = old.mean.len();
    let memory = (ITERATIONS * (n + 2)) as f64;
    let mut mean = Vec::from_iter(old.mean.iter().map(|entry| entry / (count + 1.0)));
    for (point, weight) in points.chunks(n).zip(weights) {
        add_multiple(&mut mean, weight / (count + 1.0), point);
    }
    let mut covariance = Vec::from_iter(old.covariance.iter().map(|entry| entry * memory / (count + memory)));
    let mut offset = vec![0.0; n];
    for (point, weight) in points.chunks(n).zip(weights).filter(|pair| *pair.1 > 1e-9) {
        offset.copy_from_slice(point);
        add_multiple(&mut offset, -1.0, &mean);
        for i in 0..n {
            add_multiple(&mut covariance[i * n..][..=i], offset[i] * weight / (count + memory), &offset);
        }
    }
    for i in 0..n {
        (0..i).for_each(|j| covariance[j * n + i] = covariance[i * n + j]);
    }
    // Even a rare component is proposed now and then, so that its true weight can show.
    Component::new(libm::log(count / total + 0.01), mean, covariance)
}

/// The greatest Jarque-Bera statistic of the weighted points' coordinates, and which coordinate has it.
fn least_normal(points: &[f64], weights: &[f64], count: f64) -> (f64, usize) {
    let n = points.len() / weights.len();
    let statistic = |i: usize| {
        let terms = || points[i..].iter().step_by(n).zip(weights);
        let mean = terms().map(|(value, weight)| value * weight).sum::<f64>() / count;
        let (mut second, mut third, mut fourth) = (0.0, 0.0, 0.0);
        for (value, weight) in terms() {
            let offset = value - mean;
            let term = offset * offset * weight / count;
            (second, third, fourth) = (second + term, third + term * offset, fourth + term * offset * offset);
        }
        let excess = fourth / (second * second) - 3.0;
        (count / 6.0 * (third * third / (second * second * second) + excess * excess / 4.0), i)
    };
    (0..n).map(statistic).fold((0.0, 0), |worst, this| if this.0 > worst.0 { this } else { worst })
}
