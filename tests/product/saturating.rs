//! Random small networks with saturating and Hill laws over many decades, at default tolerances and
//! with the compiler flags that users get, against the plain solver in `support/stiff.rs`.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rayon::prelude::*;

use crate::support::{Model, Scratch, stiff};

const SPECIES: usize = 4;
const REACTIONS: usize = 6;
const SETS: usize = 12;
const TIMES: [f64; 5] = [0.0, 5.0, 10.0, 15.0, 20.0];

#[derive(Clone, Copy, PartialEq)]
enum Law {
    MichaelisMenten,
    Hill,
    /// Michaelis and Menten's, turned off by a Hill function of another species.
    Inhibited,
    /// Made from nothing, at a rate that a Hill function turns off.
    Repressed,
    FirstOrder,
}

struct Reaction {
    law: Law,
    from: usize,
    to: usize,
    inhibitor: usize,
}

impl Reaction {
    fn random(random: &mut TestRng) -> Self {
        use Law::*;
        let laws = [MichaelisMenten, MichaelisMenten, Hill, Hill, Inhibited, Repressed, FirstOrder];
        let from = random.random_range(0..SPECIES);
        let [to, inhibitor] = [(); 2].map(|()| (from + random.random_range(1..SPECIES)) % SPECIES);
        Self { law: laws[random.random_range(0..laws.len())], from, to, inhibitor }
    }

    fn add_to(&self, model: Model, r: usize) -> Model {
        let Self { law, from, to, inhibitor } = self;
        let saturation = format!("(divide S{from} (plus K{r} S{from}))");
        let inhibition = format!("(divide 1 (plus 1 (power (divide S{inhibitor} K{r}) n{r})))");
        let shape = match law {
            Law::MichaelisMenten => saturation,
            Law::Hill => {
                format!("(divide (power S{from} n{r}) (plus (power K{r} n{r}) (power S{from} n{r})))")
            }
            Law::Inhibited => format!("(times {saturation} {inhibition})"),
            Law::Repressed => inhibition,
            Law::FirstOrder => format!("(divide S{from} K{r})"),
        };
        let equation = if *law == Law::Repressed { format!("-> S{to}") } else { format!("S{from} -> S{to}") };
        let model =
            ["V", "K", "n"].iter().fold(model, |model, name| model.parameter(&format!("{name}{r}"), 1.0));
        model.reaction(&format!("r{r}"), &equation, &format!("(times V{r} {shape})"))
    }

    fn add_rates(&self, y: &[f64], [v, k, n]: [f64; 3], rates: &mut [f64]) {
        let s = y[self.from];
        let inhibition = || 1.0 / (1.0 + (y[self.inhibitor] / k).powf(n));
        let flux = v * match self.law {
            Law::MichaelisMenten => s / (k + s),
            Law::Hill => 1.0 / (1.0 + (k / s).powf(n)),
            Law::Inhibited => s / (k + s) * inhibition(),
            Law::Repressed => inhibition(),
            Law::FirstOrder => s / k,
        };
        rates[self.to] += flux;
        rates[self.from] -= if self.law == Law::Repressed { 0.0 } else { flux };
    }
}

/// Initial amounts, and then V, K and n of each reaction. Their common scale is from 1e-18 to 1e6.
fn random_set(random: &mut TestRng) -> Vec<f64> {
    let mut decades = |lo: f64, hi: f64| 10f64.powf(random.random_range(lo..hi));
    let scale = decades(-18.0, 6.0);
    let mut set: Vec<f64> =
        (0..SPECIES).map(|i| if i % 2 == 0 { scale * decades(-3.0, 1.0) } else { 0.0 }).collect();
    for _ in 0..REACTIONS {
        set.extend([scale * decades(-3.0, 1.0), scale * decades(-8.0, 1.0), decades(0.0, 0.7)]);
    }
    set
}

fn check_network(seed: u8) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let reactions: Vec<_> = (0..REACTIONS).map(|_| Reaction::random(&mut random)).collect();
    let model = (0..SPECIES).fold(Model::default(), |model, i| model.species(&format!("S{i}"), 1.0));
    let scratch = Scratch::with(
        reactions.iter().enumerate().fold(model, |model, (r, reaction)| reaction.add_to(model, r)).xml(),
    );

    let sets: Vec<_> = (0..SETS).map(|_| random_set(&mut random)).collect();
    let names =
        (0..SPECIES).map(|i| format!("S{i}")).chain((0..REACTIONS).map(|r| format!("V{r},K{r},n{r}")));
    let lines =
        sets.iter().map(|set| set.iter().map(|value| format!("{value:e}")).collect::<Vec<_>>().join(","));
    scratch.write(
        "sets.csv",
        [names.collect::<Vec<_>>().join(",")].into_iter().chain(lines).collect::<Vec<_>>().join("\n"),
    );
    let table = scratch.ode("--end 20 --steps 4 --params sets.csv --max-work 50000").table();

    for (number, (set, rows)) in sets.iter().zip(table.rows.chunks(TIMES.len())).enumerate() {
        let rates = |y: &[f64]| {
            let mut rates = vec![0.0; SPECIES];
            let parameters = set[SPECIES..].as_chunks().0;
            reactions
                .iter()
                .zip(parameters)
                .for_each(|(reaction, values)| reaction.add_rates(y, *values, &mut rates));
            rates
        };
        let total: f64 = set[..SPECIES].iter().sum();
        let (truth, largest) = stiff::solve(&rates, &set[..SPECIES], &TIMES, 1e-14 * total);
        for (row, exact) in rows.iter().zip(truth) {
            for (i, found) in row[row.len() - SPECIES..].iter().enumerate() {
                let allowed = 2e-4 * largest[i] + 1e-11 * total;
                assert!(
                    (found - exact[i]).abs() <= allowed && *found >= -allowed * 1e-3,
                    "network {seed}, set {number}: S{i} is {found:e}, not {:e}, in {row:?}",
                    exact[i]
                );
            }
        }
    }
}

/// `CYTOFORGE_TEST_NETWORKS` asks for more.
#[test]
#[ignore = "slow"]
fn saturating_networks_agree_with_a_plain_stiff_solver() {
    let networks = std::env::var("CYTOFORGE_TEST_NETWORKS").map_or(6, |count| count.parse().unwrap());
    (0..networks).into_par_iter().for_each(check_network);
}
