//! Chooses how a block factorises its matrix and solves with it, and writes those functions.

use super::elimination::{Elimination, Tail};
use super::graph::{Finish, Graph, Value, ZERO};
use super::listing::{Function, Listing};
use super::size::{Sections, Size};
use super::{phases, rounds};
use crate::emit::reactions::ode::sparse::Pattern;

/// Beyond these numbers of products, straight-line code would outgrow the instruction cache, and tables are faster.
const STRAIGHT_LINE_FACTORISATION: usize = 1200;
const STRAIGHT_LINE_SUBSTITUTION: usize = 450;
/// Beyond this many products in a factorisation, its table would take too long to compile.
const MAX_WORK: usize = 200_000;

const TAIL_ROWS: [usize; 11] = [8, 12, 16, 21, 26, 32, 42, 51, 64, 85, 128];
/// The sums of this many groups are added by one update.
const MAX_TAIL_GROUPS: usize = 4;

/// Whether the substitutions are tables, which need a scratch section.
pub fn solves_in_tables(pattern: &Pattern) -> bool {
    pattern.len() - pattern.rows.len() > STRAIGHT_LINE_SUBSTITUTION
}

/// Chooses the size of the tail that fits in shared memory and makes a step quickest. None if every size leaves a
/// factorisation of more than `MAX_WORK` products.
pub fn choose<'a>(
    pattern: &'a Pattern,
    given: &[(usize, usize)],
    (size, sections): (Size, &Sections),
    in_tables: bool,
    fits: &dyn Fn(&Elimination) -> bool,
) -> Option<Elimination<'a>> {
    let (workers, mut tails) = (size.workers(), vec![Tail::default()]);
    if in_tables {
        let rows = TAIL_ROWS.into_iter().filter(|&rows| rows <= workers.min(pattern.rows.len() / 2));
        let groups = |rows: usize| (workers / rows).min(MAX_TAIL_GROUPS).min(pattern.rows.len() / rows - 1);
        tails.extend(rows.map(|rows| Tail { rows, groups: groups(rows) }));
    }
    let all = tails.into_iter().map(|tail| Elimination::new(pattern, given, tail));
    let possible = all.filter(|elimination| fits(elimination) && elimination.work() <= MAX_WORK);
    possible.min_by_key(|elimination| cycles_a_step(elimination, sections, workers))
}

/// An estimate of the clock cycles that one factorisation and its solves take from tables.
fn cycles_a_step(elimination: &Elimination, sections: &Sections, workers: usize) -> usize {
    const SOLVES: usize = 8;
    const A_ROUND: usize = 200;
    /// A round of the factorisation has work for all threads, but seldom fills all their products.
    const A_PRODUCT: usize = 150;
    /// For each pivot of the tail, and for each entry that a thread updates or multiplies by.
    const A_PIVOT: usize = 300;
    const AN_UPDATE: usize = 25;
    const A_MULTIPLICATION: usize = 10;
    let Tail { rows, groups } = elimination.tail;
    let own = rows.div_ceil(groups.max(1));
    let graphs = elimination.substitutions(sections);
    let rounds: usize = graphs.iter().map(|graph| 1 + rounds::fewest(graph, workers)).sum();
    let factorisation = A_PRODUCT * elimination.work() / workers + rows * (A_PIVOT + own * AN_UPDATE);
    factorisation + SOLVES * (rounds * A_ROUND + own * A_MULTIPLICATION)
}

/// Adds the functions `factorise` and `solve`. `name` gives a state variable's name.
pub fn write<'a>(
    listing: &mut Listing,
    elimination: &Elimination,
    in_tables: bool,
    name: &dyn Fn(usize) -> &'a str,
) {
    let (sections, Tail { rows, groups }) = (listing.sections, elimination.tail);
    let tail = format!("Tail<{rows}, {groups}>{{worker.number, v + MATRIX + {}}}", elimination.tail_offset());
    let function =
        |about, name: &str| Function::new(about, format!("CF_INLINE void {name}(Worker worker, double* v)"));

    let mut factorise =
        function("Factorises the matrix in place. The diagonal is left inverted.", "factorise");
    let graph = elimination.factorisation(&sections);
    if rows > 0 || graph.products() > STRAIGHT_LINE_FACTORISATION {
        factorise.lines.push(listing.add_table("FACTORISATION", graph, 0));
        factorise.lines.extend((rows > 0).then(|| format!("{tail}.invert();")));
    } else {
        factorise.set_phases(straight_line(&graph, listing, name));
    }

    let mut solve =
        function("Forward and back substitution, from the right-hand side into the solution.", "solve");
    for (number, graph) in elimination.substitutions(&sections).into_iter().enumerate() {
        if !in_tables {
            solve.set_phases(straight_line(&graph, listing, name));
            continue;
        }
        solve.lines.extend((number > 0).then(|| format!("{tail}.multiply(v + SCRATCH);")));
        let name = ["SUBSTITUTION", "BACK_SUBSTITUTION"][number];
        solve.lines.push(listing.add_table(name, graph, elimination.scratch_len()));
    }
    listing.functions.extend([factorise, solve]);
}

/// The lines of each warp in each phase.
fn straight_line<'a>(
    graph: &Graph,
    listing: &Listing,
    name: &dyn Fn(usize) -> &'a str,
) -> Vec<Vec<Vec<String>>> {
    let Sections { right_side, fluxes, matrix, .. } = listing.sections;
    let at = |place: usize| match place {
        ZERO => "0.0".to_owned(),
        _ if place >= matrix => format!("v[MATRIX + {}]", place - matrix),
        _ if place >= fluxes => format!("v[FLUXES + at::{}]", name(place - fluxes)),
        _ => format!("v[RIGHT_SIDE + at::{}]", name(place - right_side)),
    };
    let line = |piece: &Value| {
        let subtract = |value, &[a, b]: &[usize; 2]| format!("fused(-{}, {}, {value})", at(a), at(b));
        let value = piece.products.iter().fold(at(piece.source), subtract);
        match piece.finish {
            Finish::Keep => format!("{} = {value};", at(piece.target)),
            Finish::Scale(by) => format!("{} = {value} * {};", at(piece.target), at(by)),
            Finish::Invert => format!("{} = invert({value});", at(piece.target)),
        }
    };
    let lines = |pieces: &Vec<Value>| pieces.iter().map(line).collect();
    phases::schedule(graph, listing.size.warps)
        .iter()
        .map(|phase| phase.iter().map(lines).collect())
        .collect()
}
