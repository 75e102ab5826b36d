//! Damages each reader's seeds in ways that leave most of a file readable.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::Subject;
use crate::cli::STACK_BYTES;
use crate::model::random::Random;

const CASES: u64 = 150;
/// Thousands of times what a case takes.
const PATIENCE: Duration = Duration::from_secs(120);
const EXTREMES: [&str; 16] = [
    "0",
    "-1",
    "0.5",
    "64",
    "2147483648",
    "4294967296",
    "9223372036854775807",
    "18446744073709551616",
    "1e308",
    "1e-320",
    "NaN",
    "INF",
    "",
    "é",
    "\u{2028}",
    "\0",
];

/// Replaces, drops or repeats a few lines, words, numbers or marks.
fn mutate(seed: &str, random: &mut Random) -> String {
    let mut pick = |among: usize| random.below(among as u64) as usize;
    let mut text = seed.to_owned();
    for _ in 0..=pick(2) {
        let characters = text.as_bytes();
        let is_word = |at: usize| characters[at].is_ascii_alphanumeric() || characters[at] > 127;
        let by_lines = pick(4) == 0;
        let is_end = |&at: &usize| match by_lines {
            true => characters[at - 1] == b'\n',
            false => !is_word(at - 1) || !is_word(at),
        };
        let cuts: Vec<_> =
            [0].into_iter().chain((1..text.len()).filter(is_end)).chain([text.len()]).collect();
        let mut parts: Vec<_> = cuts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect();
        let numbers: Vec<_> = (0..parts.len()).filter(|&at| parts[at].parse::<u64>().is_ok()).collect();
        let is_value = |&at: &usize| {
            [">", "\""].contains(&parts[at - 1]) && parts[at].starts_with(char::is_alphanumeric)
        };
        let values: Vec<_> = (1..parts.len()).filter(is_value).collect();
        let (to, from) = (pick(parts.len()), pick(parts.len()));
        match pick(18) {
            12.. if !values.is_empty() => {
                parts[values[pick(values.len())]] = parts[values[pick(values.len())]]
            }
            0..5 if !numbers.is_empty() => {
                parts[numbers[pick(numbers.len())]] = EXTREMES[pick(EXTREMES.len())]
            }
            0..7 => parts[to] = parts[from],
            7 => parts.truncate(to),
            8 | 9 | 12 | 13 => parts.insert(to, parts[from]),
            _ => parts[to] = "",
        }
        text = parts.concat();
    }
    text
}

/// Whether each input was accepted.
fn outcomes(reader: &str, inputs: &[Vec<u8>]) -> Vec<bool> {
    let (sender, receiver) = mpsc::channel();
    let (subject, own) = (Subject::new(reader), inputs.to_vec());
    let work = move || {
        let attempt = |input: &[u8]| panic::catch_unwind(AssertUnwindSafe(|| subject.accepts(input))).ok();
        own.iter().try_for_each(|input| sender.send(attempt(input)))
    };
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap();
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
        let mutants = mutants.map(|seed| mutate(str::from_utf8(seed).unwrap(), &mut random).into_bytes());
        let outcomes = outcomes(reader, &mutants.collect::<Vec<_>>());
        assert!(
            outcomes.contains(&true) && outcomes.contains(&false),
            "the damage to `{reader}` is one-sided"
        );
    }
}
