//! How the points of a sample are spread over the unit cube.

use sobol_burley::NUM_DIMENSIONS;
use sobol_burley::parts::{owen_scramble_rev, sobol_rev};

use crate::diagnostic::{Diagnostic, Result};
use crate::keyword::{EnumMessage, VariantArray};
use crate::model::random::scramble;
use crate::simulate::random::{mix, unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Design {
    /// Independent random draws
    Random,
    /// A Latin hypercube: of N sets, one lies in each N-th of every distribution
    Lhs,
    /// A scrambled Sobol sequence, which fills all dimensions evenly; best with a power of 2 of sets
    Sobol,
}

/// One coordinate of all points.
pub struct Coordinate {
    key: u64,
    strata: Strata,
}

enum Strata {
    None,
    /// This many, in a random order.
    Permuted(u64),
    /// The direction numbers of a dimension of the Sobol sequence, with their bits reversed.
    Sobol([u32; 32]),
}

impl Design {
    /// A coordinate for each random key. There are at most 2^32 points.
    pub(super) fn coordinates(self, keys: Vec<u64>, points: u64) -> Result<Vec<Coordinate>> {
        if self == Self::Sobol && keys.len() > NUM_DIMENSIONS as usize {
            let message = format!(
                "`‹design sobol›` has {NUM_DIMENSIONS} dimensions, and this job needs {}",
                keys.len()
            );
            return Err(Diagnostic::error(message).help("`‹design lhs›` has any number").misuse());
        }
        let mut polynomials = std::iter::once(1).chain((3..).filter(|&polynomial| is_primitive(polynomial)));
        let coordinate = |(key, dimension)| {
            let strata = match self {
                Self::Random => Strata::None,
                Self::Lhs => Strata::Permuted(points),
                Self::Sobol => {
                    Strata::Sobol(directions(dimension, polynomials.next().expect("they never end")))
                }
            };
            Coordinate { key, strata }
        };
        Ok(keys.into_iter().zip(0..).map(coordinate).collect())
    }
}

impl Coordinate {
    /// A number strictly between 0 and 1.
    pub fn at(&self, point: u64) -> f64 {
        let random = hash(self.key, point);
        match &self.strata {
            Strata::None => unit(random),
            Strata::Permuted(strata) => {
                let stratum = permute(point, *strata, !self.key) as f64;
                // With 20 random bits the sum is exact, so it stays inside its stratum.
                (stratum + ((random >> 44) as f64 + 0.5) / f64::from(1 << 20)) / *strata as f64
            }
            Strata::Sobol(directions) => {
                let (mut digits, mut rest) = (0, point as u32);
                while rest != 0 {
                    digits ^= directions[rest.trailing_zeros() as usize];
                    rest &= rest - 1;
                }
                let scrambled = owen_scramble_rev(digits, self.key as u32).reverse_bits();
                unit(u64::from(scrambled) << 32 | random >> 32)
            }
        }
    }
}

/// The random key of a name's coordinate in one sample. It does not depend on which other names are drawn.
pub(super) fn key(seed: u64, name: &str, sample: u64) -> u64 {
    name.bytes().fold(hash(scramble(seed), sample), |key, byte| hash(key, byte.into()))
}

fn hash(key: u64, number: u64) -> u64 {
    scramble(key ^ mix(0, number))
}

/// A random permutation of the numbers below `count`: a Feistel network, repeated until its result is one of them.
fn permute(mut number: u64, count: u64, key: u64) -> u64 {
    const ROUNDS: u64 = 6;
    // A network on very few bits mixes poorly.
    let half = count.next_power_of_two().ilog2().div_ceil(2).max(4);
    let mask = (1 << half) - 1;
    loop {
        let (mut left, mut right) = (number >> half, number & mask);
        for round in 0..ROUNDS {
            (left, right) = (right, left ^ scramble(key ^ (round << 32 | right)) & mask);
        }
        number = left << half | right;
        if number < count {
            return number;
        }
    }
}

/// Whether a polynomial over GF(2), with a bit for each coefficient, is primitive: `x` has the greatest possible order.
fn is_primitive(polynomial: u32) -> bool {
    let top = 1 << polynomial.ilog2();
    let times_x = |power: &u32| Some(power << 1 ^ if power << 1 & top == 0 { 0 } else { polynomial });
    std::iter::successors(Some(1), times_x).skip(1).take(top as usize).position(|power| power == 1)
        == Some(top as usize - 2)
}

/// The direction numbers of a dimension, with their bits reversed. `sobol_burley` has Joe and Kuo's for only 2^16
/// points, so all but the initial ones are found from the recurrence of the dimension's polynomial.
fn directions(dimension: u32, polynomial: u32) -> [u32; 32] {
    let degree = polynomial.ilog2() as usize;
    let mut all = [0; 32];
    for bit in 0..32 {
        all[bit] = if degree == 0 {
            1 << bit
        } else if bit < degree {
            sobol_rev(1 << (31 - bit), dimension)
        } else {
            let terms = (1..=degree).filter(|back| polynomial >> (degree - back) & 1 == 1);
            terms.fold(all[bit - degree] << degree, |sum, back| sum ^ all[bit - back])
        };
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coordinates(design: Design, count: u64, points: u64) -> Vec<Coordinate> {
        design.coordinates((0..count).map(|sample| key(7, "k", sample)).collect(), points).ok().unwrap()
    }

    /// Whether each of `points` equal cells holds one point.
    fn fills(points: u64, cell: impl Fn(u64) -> usize) -> bool {
        let mut is_taken = vec![false; points as usize];
        (0..points).all(|point| !std::mem::replace(&mut is_taken[cell(point)], true))
    }

    #[test]
    fn the_recurrence_continues_the_published_direction_numbers() {
        for (coordinate, dimension) in coordinates(Design::Sobol, NUM_DIMENSIONS.into(), 1).iter().zip(0..) {
            let Strata::Sobol(directions) = coordinate.strata else { unreachable!() };
            assert!(
                (0..16).all(|bit| directions[bit] == sobol_rev(1 << (31 - bit), dimension)),
                "{dimension}"
            );
        }
    }

    #[test]
    fn sobol_points_stay_a_net_beyond_the_published_numbers() {
        let (points, all) = (1 << 18, coordinates(Design::Sobol, 9, 1));
        let cell = |dimension: usize, point, cells: u64| (all[dimension].at(point) * cells as f64) as usize;
        assert!(fills(points, |point| cell(8, point, points)));
        assert!(fills(points, |point| cell(0, point, 512) * 512 + cell(1, point, 512)));
    }

    #[test]
    fn a_latin_hypercube_has_a_point_in_each_stratum_and_uncorrelated_coordinates() {
        for points in [1, 2, 7, 1000, 4097] {
            let all = coordinates(Design::Lhs, 2, points);
            assert!(fills(points, |point| (all[0].at(point) * points as f64) as usize));
            let product: f64 =
                (0..points).map(|point| (all[0].at(point) - 0.5) * (all[1].at(point) - 0.5)).sum();
            assert!(12.0 * product.abs() < 4.0 * (points as f64).sqrt());
        }
    }
}
