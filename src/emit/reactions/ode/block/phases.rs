//! Deals a graph out among warps, as straight-line code in phases that barriers separate.
//!
//! Within a phase a warp may read what it has itself just finished, so a chain of values needs no barriers.

use std::cmp::Reverse;

use super::graph::{Finish, Graph, Value};

/// What a barrier and the loads after it cost, in products.
const BARRIER_COST: usize = 18;
const INVERSION_COST: usize = 5;
/// The candidate limits on one warp's work in one phase, of which the schedule takes the fastest. With more work, the
/// compiler runs out of registers, and no longer overlaps the loads.
const BUDGETS: [usize; 7] = [12, 20, 30, 45, 70, 100, 140];
/// A value that cannot be finished yet is worked on only for at least this many products.
const MIN_PARTIAL_PRODUCTS: usize = 2;

/// For each warp, its pieces of values.
pub type Phase = Vec<Vec<Value>>;

pub fn schedule(graph: &Graph, warps: usize) -> Vec<Phase> {
    let lengths = graph.chain_lengths();
    // Every value comes after those that it reads.
    let mut order: Vec<usize> = (0..graph.values.len()).collect();
    tiny_sort::stable::sort_by_key(&mut order, |&number| Reverse(lengths[number]));
    let time = |phases: &Vec<Phase>| -> usize {
        let load = |pieces: &Vec<Value>| pieces.iter().map(cost).sum::<usize>();
        phases.iter().map(|phase| BARRIER_COST + phase.iter().map(load).max().unwrap_or(0)).sum()
    };
    let plans = BUDGETS.into_iter().map(|budget| within(budget, graph, &order, warps));
    plans.min_by_key(time).unwrap_or_default()
}

fn cost(piece: &Value) -> usize {
    1 + piece.products.len() + if piece.finish == Finish::Invert { INVERSION_COST } else { 0 }
}

#[derive(Clone)]
struct Progress {
    /// The products still to subtract, each with the values that it waits for.
    left: Vec<([usize; 2], [Option<usize>; 2])>,
    /// The phase and the warp of the latest piece.
    latest: Option<(usize, usize)>,
    is_finished: bool,
}

fn within(budget: usize, graph: &Graph, order: &[usize], warps: usize) -> Vec<Phase> {
    let with_writers = |&product: &[usize; 2]| (product, product.map(|place| graph.writer(place)));
    let mut progress: Vec<Progress> = (graph.values.iter())
        .map(|value| Progress {
            left: value.products.iter().map(with_writers).collect(),
            latest: None,
            is_finished: false,
        })
        .collect();
    let (mut open, mut phases) = (order.to_vec(), Vec::new());
    while !open.is_empty() {
        let phase = phases.len();
        let mut all: Phase = (0..warps).map(|_| Vec::new()).collect();
        let mut loads = vec![0; warps];
        // All warps first finish values. Any time that they have left goes to values that must still wait.
        for may_leave_open in [false, true] {
            let limit =
                if may_leave_open { loads.iter().copied().max().filter(|&most| most > 0) } else { None };
            let limit = limit.unwrap_or(budget);
            for (warp, pieces) in all.iter_mut().enumerate() {
                for &number in &open {
                    if loads[warp] >= limit {
                        break;
                    }
                    let room = limit - loads[warp];
                    if let Some(piece) =
                        take_piece(graph, &mut progress, number, (phase, warp), room, may_leave_open)
                    {
                        loads[warp] += cost(&piece);
                        pieces.push(piece);
                    }
                }
            }
        }
        open.retain(|&number| !progress[number].is_finished);
        phases.push(all);
    }
    phases
}

/// The work that a warp can do on a value in a phase, of about `room` products at most.
fn take_piece(
    graph: &Graph,
    progress: &mut [Progress],
    number: usize,
    (phase, warp): (usize, usize),
    room: usize,
    may_leave_open: bool,
) -> Option<Value> {
    let (value, own) = (&graph.values[number], &progress[number]);
    let is_visible = |(when, by): (usize, usize)| when < phase || by == warp;
    let is_ready = |writer: Option<usize>| {
        writer
            .is_none_or(|other| progress[other].is_finished && progress[other].latest.is_some_and(is_visible))
    };
    if own.is_finished || !own.latest.is_none_or(is_visible) || !is_ready(graph.source_writer(value)) {
        return None;
    }
    let (mut ready, mut waiting): (Vec<_>, Vec<_>) =
        own.left.iter().copied().partition(|(_, writers)| writers.iter().all(|&writer| is_ready(writer)));
    let can_finish = waiting.is_empty() && is_ready(graph.scale_writer(value));
    if !can_finish && (!may_leave_open || ready.len().min(room) < MIN_PARTIAL_PRODUCTS) {
        return None;
    }
    // The products whose operands came last are subtracted last, so that the others need not wait for them.
    tiny_sort::stable::sort_by_key(&mut ready, |(_, writers)| {
        writers.iter().flatten().map(|&other| (progress[other].latest, other)).max()
    });
    let is_last = can_finish && ready.len() <= room + MIN_PARTIAL_PRODUCTS;
    if !is_last {
        waiting.extend(ready.split_off(room.min(ready.len())));
    }
    let piece = value.piece(ready.into_iter().map(|entry| entry.0).collect(), own.latest.is_some(), is_last);
    progress[number] = Progress { left: waiting, latest: Some((phase, warp)), is_finished: is_last };
    Some(piece)
}
