//! Deals a graph out among the threads of a run, as a table of rounds. In a round each thread does one `Update`
//! (`ode/block/rounds.cuh`), and a barrier follows.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::graph::{Finish, Graph, Value};

/// The products in one update. A scale takes the place of the last.
const PRODUCTS: usize = 3;
const FLAG: usize = 0x8000;

/// What a finished value releases.
#[derive(Clone, Copy)]
enum Use {
    Source,
    Scale,
    /// An operand of the product with this index.
    Operand(usize),
}

struct Progress {
    /// For each product, how many of its operands are unfinished.
    unfinished: Vec<usize>,
    ready: Vec<[usize; 2]>,
    left: usize,
    awaits_source: bool,
    awaits_scale: bool,
    is_started: bool,
    is_queued: bool,
}

impl Progress {
    /// Whether there is a full update to do, or the last one.
    fn has_work(&self) -> bool {
        let is_complete = self.ready.len() == self.left && !self.awaits_scale;
        !self.awaits_source && (is_complete || self.ready.len() >= PRODUCTS)
    }
}

/// A lower bound on the number of rounds.
pub fn fewest(graph: &Graph, workers: usize) -> usize {
    let updates = graph.values.iter().map(|value| value.products.len().div_ceil(PRODUCTS).max(1));
    updates.sum::<usize>().div_ceil(workers).max(graph.depths().into_iter().max().unwrap_or(0))
}

/// List scheduling: each round takes the values on the longest chains. Partial sums go into the `spare` places.
pub fn schedule(graph: Graph, workers: usize, spare: Range<usize>) -> Vec<Vec<Value>> {
    // No one sum should take more than about half of the rounds.
    let longest_sum = PRODUCTS * (fewest(&graph, workers) / 2).max(2);
    let graph = &graph.with_short_sums(longest_sum, spare);
    let lengths = graph.chain_lengths();
    let mut users = vec![Vec::new(); graph.values.len()];
    let mut progress = Vec::new();
    for (number, value) in graph.values.iter().enumerate() {
        let mut awaits =
            |writer: Option<usize>, how| writer.inspect(|&w| users[w].push((number, how))).is_some();
        let unfinished: Vec<usize> = (value.products.iter().enumerate())
            .map(|(i, pair)| {
                pair.iter().filter(|&&place| awaits(graph.writer(place), Use::Operand(i))).count()
            })
            .collect();
        let ready = value.products.iter().zip(&unfinished).filter(|(_, count)| **count == 0);
        progress.push(Progress {
            ready: ready.map(|(&product, _)| product).collect(),
            unfinished,
            left: value.products.len(),
            awaits_source: awaits(graph.source_writer(value), Use::Source),
            awaits_scale: awaits(graph.scale_writer(value), Use::Scale),
            is_started: false,
            is_queued: false,
        });
    }
    let (mut queue, mut rounds) = (BinaryHeap::new(), Vec::new());
    let mut touched: Vec<usize> = (0..graph.values.len()).collect();
    loop {
        for number in touched.drain(..) {
            let own = &mut progress[number];
            if !own.is_queued && own.has_work() {
                own.is_queued = true;
                queue.push((lengths[number] + own.left / PRODUCTS, number));
            }
        }
        let (mut round, mut finished) = (Vec::new(), Vec::new());
        while round.len() < workers
            && let Some((_, number)) = queue.pop()
        {
            let (value, own) = (&graph.values[number], &mut progress[number]);
            let room = PRODUCTS - usize::from(matches!(value.finish, Finish::Scale(_)));
            let is_last = own.ready.len() == own.left && own.left <= room && !own.awaits_scale;
            let products = own.ready.split_off(own.ready.len().saturating_sub(PRODUCTS));
            own.left -= products.len();
            round.push(value.piece(products, own.is_started, is_last));
            // A finished value stays marked as queued, so that it is never queued again.
            (own.is_started, own.is_queued) = (true, is_last);
            if is_last { finished.push(number) } else { touched.push(number) }
        }
        if round.is_empty() {
            return rounds;
        }
        // Neighbouring threads then read neighbouring places, which lie in different banks.
        tiny_sort::stable::sort_by_key(&mut round, |piece| piece.target);
        rounds.push(round);
        for &(number, how) in finished.into_iter().flat_map(|number| &users[number]) {
            let own = &mut progress[number];
            match how {
                Use::Source => own.awaits_source = false,
                Use::Scale => own.awaits_scale = false,
                Use::Operand(i) => {
                    own.unfinished[i] -= 1;
                    own.ready.extend((own.unfinished[i] == 0).then_some(graph.values[number].products[i]));
                }
            }
            touched.push(number);
        }
    }
}

/// The indices of an `Update`.
pub fn indices(piece: &Value) -> [usize; 2 + 2 * PRODUCTS] {
    let mut fields = [0; _];
    let places = [piece.target, piece.source].into_iter().chain(piece.products.iter().flatten().copied());
    fields.iter_mut().zip(places).for_each(|(field, place)| *field = place);
    match piece.finish {
        Finish::Keep => {}
        Finish::Scale(place) => (fields[1], fields[2 * PRODUCTS]) = (fields[1] | FLAG, place),
        Finish::Invert => fields[0] |= FLAG,
    }
    fields
}
