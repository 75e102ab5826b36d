//! The search on a function with many optima.

use super::*;
use crate::analysis::optimiser::tests::Squares;
use crate::diagnostic::Failure;
use crate::engine::Evaluations;

const PARAMETERS: usize = 6;

/// There is a local optimum near each point with whole coordinates, and the best is at 0. A third of the box fails.
fn egg_box(batch: usize) -> Squares {
    let residuals = |x: &[f64]| {
        let waves = x.iter().flat_map(|x| [*x, 5.0 * (std::f64::consts::PI * x).sin()]);
        waves.chain([0.0 * (x[0] + 1.5).sqrt()]).collect()
    };
    Squares { bounds: vec![[-4.4, 4.4]; PARAMETERS], batch, residuals }
}

fn plan(starts: u32, group: u32) -> Plan<'static> {
    let request = SearchRequest { starts: Some(starts), group: Some(group), ..SearchRequest::default() };
    Plan::new(&request, 1, &|_, probability| 8.8 * probability - 4.4)
}

fn search(objective: &Squares, plan: &Plan, shard: Shard) -> Vec<Outcome> {
    let mut search = Search::new(plan.size, shard);
    assert!(search.run(objective, plan, &mut |_| Ok(())).is_ok());
    search.outcomes()
}

#[test]
fn a_group_does_better_than_independent_starts_and_failed_starts_are_drawn_again() {
    let [together, apart] = [100, 1].map(|group| {
        let best_with = |seed| {
            let outcomes = search(&egg_box(64), &Plan { seed, ..plan(100, group) }, Shard::WHOLE);
            assert!(
                outcomes.len() == 100 && outcomes.iter().all(|outcome| outcome.optimum.value.is_finite())
            );
            let is_alone =
                |outcome: &Outcome| outcome.parent.is_none() && outcome.optimum.stop != Stop::Abandoned;
            assert_eq!(outcomes.iter().all(is_alone), group == 1);
            outcomes[0].optimum.value
        };
        (1..=4).map(best_with).sum::<f64>()
    });
    assert!(together < 0.7 * apart, "{together} {apart}");
}

#[test]
fn results_depend_on_neither_batches_nor_shards_nor_interruptions() {
    let plan = plan(22, 8);
    let whole = search(&egg_box(1), &plan, Shard::WHOLE);
    assert_eq!(search(&egg_box(1000), &plan, Shard::WHOLE), whole);

    let shards = Shard::WHOLE.split(4).map(|shard| (shard, search(&egg_box(5), &plan, shard)));
    let mut merged = Search::new(plan.size, Shard::WHOLE);
    for (shard, outcomes) in shards {
        assert_eq!(outcomes.len(), plan.size.share(shard) as usize);
        merged.outcomes.extend(outcomes);
    }
    assert_eq!(merged.outcomes(), whole);

    let mut resumed = Search::new(plan.size, Shard::WHOLE);
    while resumed.run(&egg_box(4), &plan, &mut |_| Err(Failure::Interrupted)).is_err() {
        let mut bytes = Vec::new();
        resumed.write(&mut bytes).unwrap();
        resumed = Search::read(&mut &bytes[..], plan.size, &egg_box(4).bounds).unwrap();
    }
    assert_eq!(resumed.outcomes(), whole);
}

/// Ends the search at a point that is not a number, to which a changed gradient can lead.
struct Tolerant(Squares);

impl Objective for Tolerant {
    fn bounds(&self) -> &[[f64; 2]] {
        self.0.bounds()
    }

    fn batch_size(&self, order: Order) -> usize {
        self.0.batch_size(order)
    }

    fn evaluate(&self, points: &[f64], order: Order, results: &mut Evaluations) -> Result<()> {
        if points.iter().any(|value| value.is_nan()) {
            return Err(Failure::Interrupted);
        }
        self.0.evaluate(points, order, results)
    }
}

#[test]
fn a_checkpoint_with_any_word_changed_is_refused_or_goes_on_with_its_own_starts() {
    let (objective, plan) = (Tolerant(Squares { bounds: vec![[-1.0, 1.0]], ..egg_box(1) }), plan(6, 2));
    let (mut search, mut bytes) = (Search::new(plan.size, Shard::WHOLE), Vec::new());
    let stop_after =
        |ended| move |search: &Search| (search.ended() < ended).then_some(()).ok_or(Failure::Interrupted);
    assert!(search.run(&objective, &plan, &mut stop_after(3)).is_err());
    search.write(&mut bytes).unwrap();
    let mut refusals = 0;
    for at in 0..=bytes.len() - 8 {
        for word in [9, u32::MAX.into(), f64::INFINITY.to_bits(), u64::MAX] {
            let changed = [&bytes[..at], &word.to_le_bytes(), &bytes[at + 8..]].concat();
            let Ok(mut search) = Search::read(&mut &changed[..], plan.size, objective.bounds()) else {
                refusals += 1;
                continue;
            };
            let _ = search.run(&objective, &plan, &mut stop_after(5));
            assert!(search.outcomes().iter().all(|outcome| outcome.start < 6 && outcome.group < 3), "{at}");
        }
    }
    assert!(refusals > 0 && refusals < 3 * bytes.len(), "{refusals}");
}

#[test]
fn a_search_in_which_nothing_can_be_evaluated_ends() {
    let objective = Squares { residuals: |_| vec![f64::NAN], ..egg_box(8) };
    let outcomes = search(&objective, &plan(9, 5), Shard::WHOLE);
    assert!(outcomes.len() == 9 && outcomes.iter().all(|outcome| outcome.optimum.stop == Stop::Failed));
}
