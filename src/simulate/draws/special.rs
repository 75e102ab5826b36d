//! The normal and gamma distribution functions and their inverses. They use `libm`, so that draws have the same bits on
//! every platform.

use std::f64::consts::{SQRT_2, TAU};

use libm::{erfc, exp, lgamma, log};

/// The probabilities below and above a value. Each is accurate where it is small.
#[derive(Clone, Copy)]
pub struct Tails {
    pub below: f64,
    pub above: f64,
}

pub fn normal_tails(z: f64) -> Tails {
    Tails { below: 0.5 * erfc(-z / SQRT_2), above: 0.5 * erfc(z / SQRT_2) }
}

pub fn normal_quantile(Tails { below, above }: Tails) -> f64 {
    let tail = below.min(above);
    // Abramowitz and Stegun's 26.2.23 is within 4.5e-4, and the Taylor series of the inverse function does the rest.
    let t = (-2.0 * log(tail)).sqrt();
    let z = t
        - (2.515517 + t * (0.802853 + t * 0.010328)) / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
    let (d, square) = ((0.5 * erfc(z / SQRT_2) - tail) * TAU.sqrt() * exp(0.5 * z * z), z * z);
    let cubic = (1.0 + 2.0 * square) / 6.0 + d * z * (7.0 + 6.0 * square) / 24.0;
    let z = z + d * (1.0 + d * (0.5 * z + d * cubic));
    if below < above { -z } else { z }
}

/// The gamma distribution with scale 1.
#[derive(Clone, Copy)]
pub struct Gamma {
    shape: f64,
    log_gamma: f64,
}

impl Gamma {
    /// The sums below take about the root of the shape in terms, and lose its digits in precision.
    pub const MAX_SHAPE: f64 = 1e6;

    pub fn new(shape: f64) -> Self {
        Self { shape, log_gamma: lgamma(shape) }
    }

    /// `x` times the density at `x`.
    fn weight(self, x: f64) -> f64 {
        exp(self.shape * log(x) - x - self.log_gamma)
    }

    pub fn tails(self, x: f64) -> Tails {
        let shape = self.shape;
        if x <= 0.0 || x == f64::INFINITY {
            return Tails { below: f64::from(x > 0.0), above: f64::from(x <= 0.0) };
        }
        if x < shape + 1.0 {
            let (mut sum, mut term, mut divisor) = (0.0, 1.0 / shape, shape);
            while sum + term > sum {
                divisor += 1.0;
                (sum, term) = (sum + term, term * x / divisor);
            }
            let below = (sum * self.weight(x)).min(1.0);
            return Tails { below, above: 1.0 - below };
        }
        // Legendre's continued fraction, by the ratios of successive numerators and denominators.
        let mut b = x + 1.0 - shape;
        let (mut fraction, mut numerators, mut denominators) = (1.0 / b, f64::INFINITY, 1.0 / b);
        for n in (1..100_000).map(f64::from) {
            let a = n * (shape - n);
            b += 2.0;
            (numerators, denominators) = (b + a / numerators, 1.0 / (b + a * denominators));
            fraction *= numerators * denominators;
            if (numerators * denominators - 1.0).abs() <= 2.0 * f64::EPSILON {
                break;
            }
        }
        let above = fraction * self.weight(x);
        Tails { below: 1.0 - above, above }
    }

    /// Newton's method on the logarithm of the smaller tail, as a function of `ln x`. That function is concave, so the
    /// method converges from any start.
    pub fn quantile(self, target: Tails) -> f64 {
        let shape = self.shape;
        // `x^shape / (shape Γ(shape))` is above the lower tail, so its inverse is a lower bound.
        let least = exp((log(target.below * shape) + self.log_gamma) / shape);
        let cube_root = 1.0 - 1.0 / (9.0 * shape) + normal_quantile(target) / (3.0 * shape.sqrt());
        let mut x = least.max(shape * cube_root * cube_root * cube_root);
        if x < 1e-200 {
            return x;
        }
        for _ in 0..200 {
            let tails = self.tails(x);
            let (tail, wanted, sign) = match target.below < target.above {
                true => (tails.below, target.below, 1.0),
                false => (tails.above, target.above, -1.0),
            };
            // Where the tail underflows, a small step towards the middle brings it back.
            let step = if tail > 0.0 { log(wanted / tail) * tail / self.weight(x) } else { 0.01 };
            x *= exp(sign * step.clamp(-1.0, 1.0));
            if step.abs() < 1e-9 {
                break;
            }
        }
        x
    }
}
