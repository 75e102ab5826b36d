//! The selection of DCBA as the paper gives it, in exact fractions, over every order of phase 2.

use std::collections::BTreeMap;

use num_bigint::BigUint;

/// The copies of each place that a block needs, by place.
pub type Needs = Vec<u64>;

pub fn applications(needs: &Needs, counts: &[u64]) -> u64 {
    needs.iter().zip(counts).filter(|pair| *pair.0 > 0).map(|(copies, count)| count / copies).min().unwrap()
}

pub fn consume(needs: &Needs, times: u64, counts: &mut [u64]) {
    counts.iter_mut().zip(needs).for_each(|(count, copies)| *count -= copies * times);
}

/// How often each of the blocks, which all find their charge, is applied, with the chance of that.
pub fn selections(blocks: &[&Needs], counts: &[u64], accuracy: u32) -> BTreeMap<Vec<u64>, f64> {
    let (mut counts, mut times) = (counts.to_vec(), vec![0; blocks.len()]);
    for _ in 0..accuracy {
        let live: Vec<_> =
            (0..blocks.len()).filter(|&block| applications(blocks[block], &counts) > 0).collect();
        let share = |block: usize, place: usize| {
            let rivals = live.iter().map(|&rival| blocks[rival][place]).filter(|&copies| copies > 0);
            let zero = (BigUint::ZERO, BigUint::from(1u8));
            let (above, below) =
                rivals.fold(zero, |(above, below), copies| (above * copies + &below, below * copies));
            u64::try_from(below * counts[place] / (above * blocks[block][place] * blocks[block][place]))
                .unwrap()
        };
        let least = |&block: &usize| {
            (0..counts.len()).filter(|&place| blocks[block][place] > 0).map(|place| share(block, place)).min()
        };
        let shares: Vec<_> = live.iter().filter_map(least).collect();
        for (&block, share) in live.iter().zip(shares) {
            times[block] += share;
            consume(blocks[block], share, &mut counts);
        }
    }
    let mut outcomes = BTreeMap::new();
    maximise(blocks, &counts, times, 1.0, &mut outcomes);
    outcomes
}

/// In a uniformly random order, each block that can still be applied is as likely to come next.
fn maximise(
    blocks: &[&Needs],
    counts: &[u64],
    times: Vec<u64>,
    chance: f64,
    outcomes: &mut BTreeMap<Vec<u64>, f64>,
) {
    let live: Vec<_> = (0..blocks.len()).filter(|&block| applications(blocks[block], counts) > 0).collect();
    for &block in &live {
        let (mut counts, mut times) = (counts.to_vec(), times.clone());
        let more = applications(blocks[block], &counts);
        times[block] += more;
        consume(blocks[block], more, &mut counts);
        maximise(blocks, &counts, times, chance / live.len() as f64, outcomes);
    }
    if live.is_empty() {
        *outcomes.entry(times).or_default() += chance;
    }
}
