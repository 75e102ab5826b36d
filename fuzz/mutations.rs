//! The test that gives each reader seeded mutations of its seeds.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::Subject;
use super::damage::damage;
use crate::engine::DEEP_STACK_BYTES;
use crate::model::random::Random;

const CASES: u64 = 150;
/// A case that lasts this long has hung: it is thousands of times the usual time.
const PATIENCE: Duration = Duration::from_secs(120);

/// Whether each input was accepted.
fn outcomes(reader: &str, inputs: &[Vec<u8>]) -> Vec<bool> {
    let (sender, receiver) = mpsc::channel();
    let (subject, own) = (Subject::new(reader), inputs.to_vec());
    let work = move || {
        let attempt = |input: &[u8]| panic::catch_unwind(AssertUnwindSafe(|| subject.accepts(input))).ok();
        own.iter().try_for_each(|input| sender.send(attempt(input)))
    };
    let worker = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn(work).unwrap();
    let outcome = |input: &Vec<u8>| match receiver.recv_timeout(PATIENCE) {
        Ok(Some(is_accepted)) => is_accepted,
        Err(RecvTimeoutError::Timeout) => panic!("`{reader}` hangs on:\n{}", String::from_utf8_lossy(input)),
        _ => panic!("`{reader}` panics on:\n{}", String::from_utf8_lossy(input)),
    };
    let outcomes = inputs.iter().map(outcome).collect();
    worker.join().unwrap().unwrap();
    outcomes
}

fn files(pattern: &str) -> Vec<Vec<u8>> {
    let root = std::env::var("CYTOFORGE_TEST_REPOSITORY").unwrap_or(env!("CARGO_MANIFEST_DIR").to_owned());
    let paths = glob::glob(Path::new(&glob::Pattern::escape(&root)).join(pattern).to_str().unwrap()).unwrap();
    paths.map(|path| std::fs::read(path.unwrap()).unwrap()).collect()
}

fn scramble(bytes: &[u8], random: &mut Random) -> Vec<u8> {
    let (mut bytes, place) = (bytes.to_vec(), random.below(bytes.len().max(1) as u64) as usize);
    bytes.iter_mut().skip(place).take(1).for_each(|byte| *byte ^= 1 << random.below(8));
    bytes
}

fn readers() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("readers.txt").lines().filter_map(|line| line.split_once(' '))
}

#[test]
fn no_damage_makes_a_reader_panic_or_hang() {
    let cases = std::env::var("CYTOFORGE_TEST_MUTATIONS").map_or(CASES, |cases| cases.parse().unwrap());
    for (reader, patterns) in readers() {
        let seeds: Vec<_> = patterns.split(' ').flat_map(files).collect();
        assert!(
            outcomes(reader, &seeds).iter().all(|&is_accepted| is_accepted),
            "a seed of `{reader}` is refused"
        );
        let mut random = Random::new(1);
        let mutants = seeds.iter().cycle().take(cases as usize);
        let mutants = mutants.map(|seed| damage(seed, &mut random, &scramble));
        let outcomes = outcomes(reader, &mutants.collect::<Vec<_>>());
        assert!(
            outcomes.contains(&true) && outcomes.contains(&false),
            "the damage to `{reader}` is one-sided"
        );
    }
}
