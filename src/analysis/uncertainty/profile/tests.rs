//! Profiles of sums of squares whose intervals are known.

use super::*;
use crate::analysis::optimiser::Stop;
use crate::analysis::optimiser::tests::Squares;
use crate::analysis::uncertainty::tests::{Memory, optimum_at, space};

/// The normal quantile of an interval of 95%.
const Z: f64 = 1.959963984540054;

fn squares(bounds: &[[f64; 2]], residuals: fn(&[f64]) -> Vec<f64>) -> Squares {
    Squares { bounds: bounds.to_vec(), batch: 64, residuals }
}

fn try_profiles(objective: &Squares, optima: &[&[f64]], journal: &mut Memory) -> Result<Profiles> {
    let (space, parameters) = (&space(objective), &Vec::from_iter(0..objective.bounds.len()));
    let job = Job { objective, space, parameters, rise: Z * Z / 2.0, settings: Settings::default(), seed: 1 };
    profiles(&job, &Vec::from_iter(optima.iter().map(|point| optimum_at(objective, point))), journal)
}

fn all_profiles(objective: &Squares, optima: &[&[f64]]) -> Profiles {
    try_profiles(objective, optima, &mut Memory::default()).unwrap()
}

#[test]
fn a_record_of_the_journal_that_is_no_optimum_is_computed_again() {
    let (objective, mut journal) = (squares(&[[-5.0, 5.0]; 2], <[f64]>::to_vec), Memory::default());
    try_profiles(&objective, &[&[0.0, 0.0]], &mut journal).unwrap();
    let damages: [fn(&mut Vec<f64>); 2] = [|record| record[3] = 99.0, |record| record.truncate(4)];
    for damage in damages {
        journal.entries.values_mut().for_each(damage);
        let found = try_profiles(&objective, &[&[0.0, 0.0]], &mut journal).unwrap();
        assert_interval(&found.each[0], [-Z, Z], Verdict::Identified);
    }
}

#[track_caller]
fn assert_interval(profile: &Profile, expected: [f64; 2], verdict: Verdict) {
    let tolerance = 5e-4 * (expected[1] - expected[0]);
    let is_near = (0..2).all(|side| (profile.interval[side] - expected[side]).abs() <= tolerance);
    assert!(is_near, "{:?} is not {expected:?}", profile.interval);
    assert_eq!(profile.verdict, verdict, "{:?}", profile.ends);
}

fn banana(x: &[f64]) -> Vec<f64> {
    vec![x[0], 10.0 * (x[1] - x[0] * x[0])]
}

#[test]
fn a_normal_likelihood_gives_its_marginal_intervals_at_any_scale() {
    let objective =
        squares(&[[-50.0, 50.0]; 3], |x| vec![x[0] - 1.0, 30.0 * (x[1] - 2.0 * x[0]), 1e5 * x[2]]);
    let found = all_profiles(&objective, &[&[1.0, 2.0, 0.0]]).each;
    for (profile, (mean, sd)) in
        found.iter().zip([(1.0, 1.0), (2.0, f64::hypot(2.0, 1.0 / 30.0)), (0.0, 1e-5)])
    {
        assert_interval(profile, [mean - Z * sd, mean + Z * sd], Verdict::Identified);
        assert!((13..20).contains(&profile.points.len()), "{}", profile.points.len());
        for Optimum { point, value, .. } in &profile.points {
            assert!((value - 0.5 * ((point[profile.parameter] - mean) / sd).powi(2)).abs() < 1e-6);
        }
    }
}

/// Below 0 the profile of the second parameter is that at the bend. Above, it runs along either arm.
#[test]
fn a_curved_valley_is_followed_whatever_the_batch_and_the_interruptions() {
    let mut objective = squares(&[[-10.0, 10.0]; 2], banana);
    let whole = all_profiles(&objective, &[&[0.0, 0.0]]).each;
    assert_interval(&whole[0], [-Z, Z], Verdict::Identified);
    assert_interval(&whole[1], [-Z / 10.0, Z * Z + 0.0025], Verdict::Identified);

    objective.batch = 3;
    let (mut journal, mut interruptions) = (Memory::default(), 0);
    let resumed = loop {
        journal.patience = Some(40);
        match try_profiles(&objective, &[&[0.0, 0.0]], &mut journal) {
            Ok(found) => break found.each,
            Err(_) => interruptions += 1,
        }
    };
    assert!(interruptions > 0);
    assert!(whole.iter().zip(&resumed).all(|(a, b)| a.points == b.points));
}

#[test]
fn a_ridge_is_flat_even_where_another_bound_ends_it() {
    // Only the sum of the first two parameters matters, and the last not at all.
    let bounds = [[-5.0, 5.0], [-2.0, 2.0], [-5.0, 5.0], [0.0, 1.0]];
    let objective = squares(&bounds, |x| vec![10.0 * (x[0] + x[1] - 1.0), x[2]]);
    for optimum in [[0.5, 0.5, 0.0, 0.3], [3.0, -2.0, 0.0, 1.0]] {
        let found = all_profiles(&objective, &[&optimum]).each;
        assert_interval(&found[0], [-1.0 - Z / 10.0, 3.0 + Z / 10.0], Verdict::Flat);
        assert_interval(&found[1], bounds[1], Verdict::Flat);
        assert_interval(&found[2], [-Z, Z], Verdict::Identified);
        assert_interval(&found[3], bounds[3], Verdict::Flat);
        assert_eq!((found[0].ends, found[1].ends), ([End::OtherBound; 2], [End::Bound; 2]));
        assert_eq!(Vec::from_iter(found.iter().map(|one| &one.coupled[..])), [&[1][..], &[0], &[], &[]]);
    }
}

#[test]
fn a_plateau_is_open_and_a_failure_or_a_jump_ends_an_interval() {
    let objective = squares(&[[-12.0, 5.0]; 4], |x| {
        let jump = if x[3] < -0.25 { 5.0 } else { 0.0 };
        vec![x[0].exp(), if x[1] > 0.5 { f64::NAN } else { x[1] }, (-x[2]).exp() - 1.0, x[3], jump]
    });
    let found = all_profiles(&objective, &[&[-12.0, 0.0, 0.0, 0.0]]).each;
    assert_interval(&found[0], [-12.0, Z.ln()], Verdict::OpenBelow);
    assert_interval(&found[1], [-Z, 0.5], Verdict::Undecided);
    assert_interval(&found[2], [-Z.ln_1p(), 5.0], Verdict::OpenAbove);
    assert_interval(&found[3], [-0.25, Z], Verdict::Identified);
    assert_eq!(found[1].ends, [End::Threshold, End::Failure]);
}

#[test]
fn a_second_optimum_adds_a_range_to_the_interval() {
    let objective = squares(&[[-3.0, 3.0]; 2], |x| vec![5.0 * (x[0] * x[0] - 1.0), 4.0 * x[1]]);
    let found = all_profiles(&objective, &[&[1.0, 0.0], &[-1.0, 0.0]]).each;
    let end = (1.0 + Z / 5.0).sqrt();
    assert_interval(&found[0], [-end, end], Verdict::Identified);
    assert_eq!((found[0].ranges, found[1].ranges), (2, 1));
}

/// The second parameter lies on a plateau where its gradient vanishes. Off it, it makes up for a rise of the first.
#[test]
fn an_end_is_challenged_from_beyond_a_plateau() {
    let objective = squares(&[[-10.0, 10.0], [-1.0, 2.0]], |x| {
        let effect = x[1].max(0.0);
        vec![x[0] - 3.0 * effect, 3.0 * effect]
    });
    let space = &space(&objective);
    let job = Job {
        objective: &objective,
        space,
        parameters: &[0],
        rise: 2.0,
        settings: Settings::default(),
        seed: 1,
    };
    let found = profiles(&job, &[optimum_at(&objective, &[0.0, -0.1])], &mut Memory::default()).unwrap();
    assert_interval(&found.each[0], [-2.0, 8f64.sqrt()], Verdict::Identified);
}

#[test]
fn the_profiles_begin_again_from_a_better_optimum() {
    // A low barrier parts the optimum at 1 from a worse one near -1.
    let objective = squares(&[[-5.0, 5.0]; 2], |x| vec![x[0] * x[0] - 1.0, 0.5 * (x[0] - 1.0), x[1] - x[0]]);
    let from_worse = all_profiles(&objective, &[&[-0.8535, -0.8535]]);
    assert!(
        from_worse.best.value < 1e-7
            && from_worse.best.stop == Stop::Converged
            && !from_worse.is_still_falling
    );
    for (found, direct) in from_worse.each.iter().zip(all_profiles(&objective, &[&[1.0, 1.0]]).each) {
        assert_interval(found, direct.interval, Verdict::Identified);
    }
}
