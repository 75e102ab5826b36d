//! A large model's loops for threads that share their rows, as in the layout `block`.
//!
//! Threads cannot add to one target at the same time. So each row stores its term or its partial derivatives in a place
//! of its own, and each target then gathers a sum of products from those places.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::super::block::{CONSTANTS, MINUS_ONE, ONE};
use super::super::plan::Plan;
use super::statements::Writer;
use super::terms::{Class, Loop, Loops, variable};
use crate::emit::reactions::code::Code;
use crate::emit::reactions::shapes::{self, Row};
use crate::model::expr::{Expr, Var};

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Constant(usize),
    /// A state variable's derivative.
    Rate(usize),
    /// An index into the array `rules`, which the array `terms` follows.
    Flux(usize),
    /// An index into the array `partials`.
    Partial(usize),
    /// A row and a column of the Jacobian.
    Entry(usize, usize),
}

/// The pairs of factors in a sum. The sum's target is set to *minus* the total of their products.
type Products = Vec<[Place; 2]>;

/// The body of a loop, in which `entry` is the number of the row. Without a table there is one row.
pub struct Statements {
    pub table: Option<usize>,
    pub rows: usize,
    pub body: Vec<String>,
}

/// Loops that do not depend on each other, and the sums that follow them. A sum reads only earlier sums.
#[derive(Default)]
pub struct Phase {
    pub loops: Vec<Statements>,
    pub sums: Vec<(Place, Products)>,
}

#[derive(Default)]
pub struct Gathering {
    /// The C++ of each constant.
    pub constants: Vec<String>,
    pub rules: Vec<Phase>,
    pub terms: Phase,
    pub partials: Phase,
    pub denominators: Vec<Statements>,
    /// The columns of the entries in each row of the Jacobian.
    pub columns: Vec<Vec<usize>>,
    pub flux_count: usize,
    pub partial_count: usize,
}

struct Builder<'a> {
    loops: &'a Loops,
    writer: Writer<'a>,
    /// For each variable, its index among the state variables or in `rules`.
    indices: Vec<usize>,
    constants: FxHashMap<String, usize>,
    result: Gathering,
}

impl Loops {
    pub fn gathering(&self, plan: &Plan, code: &Code) -> Gathering {
        let (writer, indices) = (Writer { code }, self.indices(plan));
        let (constants, result) = Default::default();
        let mut builder = Builder { loops: self, writer, indices, constants, result };
        CONSTANTS.into_iter().for_each(|text| _ = builder.constant(text.to_owned()));
        let variables = plan.state_variables.len();
        builder.result.rules = self.levels().iter().map(|level| builder.phase(level, 0)).collect();
        builder.result.terms = builder.phase(&Vec::from_iter(&self.terms), variables);
        if plan.has_implicit_steps() {
            builder.add_jacobian(variables);
        }
        let sign = |one| vec![format!("*signs = with_sign(*signs, {});", builder.writer.term(one))];
        let denominators = self.denominators.iter().map(|one| statements(one, sign(one))).collect();
        Gathering { denominators, ..builder.result }
    }

    /// The loops of the rules, by the length of the longest chain of rules that they read.
    fn levels(&self) -> Vec<Vec<&Loop>> {
        let mut depths = FxHashMap::<Var, usize>::default();
        for one in &self.rules {
            let columns = one.term().vars();
            for row in &one.shape.rows {
                let read = columns.iter().filter_map(|column| depths.get(&variable(row, column.0)?));
                let depth = read.max().map_or(0, |most| most + 1);
                for (_, target) in targets(one, row) {
                    let own = depths.entry(target).or_default();
                    *own = depth.max(*own);
                }
            }
        }
        let mut levels: Vec<Vec<&Loop>> = Vec::new();
        for one in &self.rules {
            let depth = targets(one, &one.shape.rows[0]).first().map_or(0, |target| depths[&target.1]);
            levels.resize_with(levels.len().max(depth + 1), Vec::new);
            levels[depth].push(one);
        }
        levels
    }
}

/// The variables to which a row adds its term, each with its factor.
fn targets(one: &Loop, row: &Row) -> Vec<(Expr, Var)> {
    let of_row =
        |part: &Expr| if let Expr::Var(column) = part { Some(row.operands[column.0].clone()) } else { None };
    let target = |(factor, column): (&Expr, _)| Some((factor.replace(&mut &of_row), variable(row, column)?));
    one.targets().filter_map(target).collect()
}

fn statements(one: &Loop, body: Vec<String>) -> Statements {
    Statements { table: one.table, rows: one.shape.rows.len(), body }
}

/// The C++ of a row's index, in a list that has the loop's rows from `first` on.
fn entry(one: &Loop, first: usize) -> String {
    if one.table.is_some() { format!("{first} + entry") } else { first.to_string() }
}

impl Builder<'_> {
    fn constant(&mut self, text: String) -> Place {
        let constants = &mut self.result.constants;
        Place::Constant(*self.constants.entry(text).or_insert_with_key(|text| {
            constants.push(text.clone());
            constants.len() - 1
        }))
    }

    /// The product that adds `factor` times the value in `place`, or subtracts that.
    fn product(&mut self, factor: Expr, place: Place, adds: bool) -> [Place; 2] {
        let factor = match factor {
            Expr::Number(number) if adds => Expr::Number(-number),
            _ if adds => -factor,
            _ => factor,
        };
        [self.constant(shapes::constant(self.writer.code, &factor)), place]
    }

    /// The phase of some rules, or of the terms of the derivatives of this many state variables.
    fn phase(&mut self, loops: &[&Loop], variables: usize) -> Phase {
        let rows = |one: &Loop| one.shape.rows.iter().flat_map(|row| targets(one, row)).collect::<Vec<_>>();
        let mut term_counts = FxHashMap::<Var, usize>::default();
        loops.iter().flat_map(|one| rows(one)).for_each(|(_, var)| *term_counts.entry(var).or_default() += 1);
        let (mut phase, mut stored) = (Phase::default(), 0);
        let mut sums: Vec<Products> =
            vec![Vec::new(); if variables > 0 { variables } else { self.loops.rate_rules }];
        for &one in loops {
            let is_whole = |(factor, target): &(Expr, Var)| *factor == Expr::ONE && term_counts[target] == 1;
            let place = match one.targets().next() {
                Some((_, column)) if variables == 0 && rows(one).iter().all(is_whole) => {
                    self.writer.operand(one, column, "x")
                }
                _ => {
                    let place = format!("terms[{}]", entry(one, stored));
                    for row in &one.shape.rows {
                        let term = Place::Flux(self.loops.rate_rules + stored);
                        for (factor, target) in targets(one, row) {
                            sums[self.indices[target.0]].push(self.product(factor, term, true));
                        }
                        stored += 1;
                    }
                    place
                }
            };
            phase.loops.push(statements(one, vec![format!("{place} = {};", self.writer.term(one))]));
        }
        self.result.flux_count = self.result.flux_count.max(self.loops.rate_rules + stored);
        for (index, products) in sums.into_iter().enumerate() {
            if variables > 0 {
                phase.sums.push((Place::Rate(index), products));
            } else if !products.is_empty() {
                phase.sums.push((Place::Flux(index), products));
            }
        }
        phase
    }

    /// The place of a sum among the partial derivatives. A sum of one plain value is that value's own place.
    fn partial_sum(&mut self, products: Products) -> Place {
        if let [[Place::Constant(MINUS_ONE), only]] = products[..] {
            return only;
        }
        let place = Place::Partial(self.result.partial_count);
        self.result.partial_count += 1;
        self.result.partials.sums.push((place, products));
        place
    }

    fn add_jacobian(&mut self, variables: usize) {
        let (loops, quantities) = (self.loops, self.writer.code.quantities);
        // The rows of the Jacobian, and then the gradients of the rules.
        let mut rows = vec![BTreeMap::<usize, Products>::new(); variables + loops.rate_rules];
        let row_of = |indices: &[usize], var: Var| match loops.classes[var.0] {
            Class::StateVariable => indices[var.0],
            _ => variables + indices[var.0],
        };
        for partials in loops.all_partials(quantities) {
            let (one, first) = (partials.of, self.result.partial_count);
            let count = one.shape.rows.len();
            self.result.partial_count += count * partials.by_column.len();
            let mut body = partials.local_lines(&self.writer);
            for (number, (column, partial)) in partials.by_column.iter().enumerate() {
                let (value, by) = (self.writer.print(one, partial), self.writer.operand(one, *column, "x"));
                body.push(format!("partials[{}] = {value};  // by {by}", entry(one, first + number * count)));
            }
            self.result.partials.loops.push(statements(one, body));

            for (position, row) in one.shape.rows.iter().enumerate() {
                let mut gradient = BTreeMap::<usize, Products>::new();
                for (number, (column, _)) in partials.by_column.iter().enumerate() {
                    let Some(operand) = variable(row, *column) else { continue };
                    let partial = Place::Partial(first + number * count + position);
                    let operand = row_of(&self.indices, operand);
                    if operand < variables {
                        gradient.entry(operand).or_default().push([Place::Constant(ONE), partial]);
                        continue;
                    }
                    // A rule's gradient is complete by the time that another formula reads the rule.
                    for (&column, products) in &mut rows[operand] {
                        let place = self.partial_sum(std::mem::take(products));
                        *products = vec![[Place::Constant(MINUS_ONE), place]];
                        gradient.entry(column).or_default().push([partial, place]);
                    }
                }
                let targets = targets(one, row);
                for (column, products) in gradient {
                    // These products give minus the term's derivative, unless that is a partial derivative itself.
                    let (place, adds) = match products[..] {
                        [[Place::Constant(ONE), partial]] => (partial, true),
                        _ => (self.partial_sum(products), false),
                    };
                    for (factor, target) in &targets {
                        let product = self.product(factor.clone(), place, adds);
                        rows[row_of(&self.indices, *target)].entry(column).or_default().push(product);
                    }
                }
            }
        }
        for (index, mut row) in rows.into_iter().take(variables).enumerate() {
            row.entry(index).or_default();
            self.result.columns.push(row.keys().copied().collect());
            let sums = row.into_iter().map(|(column, products)| (Place::Entry(index, column), products));
            self.result.partials.sums.extend(sums);
        }
    }
}
