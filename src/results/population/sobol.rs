//! Sobol indices, from the measures of sets in Saltelli's scheme.
//!
//! A point has the outputs `a` and `b` of two independent sets, and for each parameter the output `c` of the first set
//! with that parameter from the second. With `d = c - a`, the first-order index is `Cov(b, d) / V` (Saltelli and others,
//! 2010) and the total index `E[d^2] / 2V` (Jansen, 1999), where `V` is the variance of `a` and `b`. Both are functions
//! of a few means, so the delta method gives their errors in one pass and in constant memory.

use super::SobolDesign;
use crate::diagnostic::{Diagnostic, Result, list_names};
use crate::results::parts::{Columns, TableSchema};
use crate::results::{Kind, Table, Value, heading};

pub const SOBOL_COLUMNS: [&str; 6] = ["output", "parameter", "first", "first-ci", "total", "total-ci"];
/// The half-width of a 95% confidence interval, in standard errors.
const STANDARD_ERRORS: f64 = 1.959_963_984_540_054;
/// How many means the indices depend on.
const TERMS: usize = 6;

/// Calls `fill` with a table for the rows of `schema`'s sets: `table`, or one that gives it their Sobol indices.
pub fn with_sobol_indices<T>(
    schema: &TableSchema,
    table: &mut dyn Table,
    warn: &dyn Fn(&[Diagnostic]),
    fill: impl FnOnce(&mut dyn Table) -> Result<T>,
) -> Result<T> {
    let Some(design) = schema.sobol else { return fill(table) };
    let (outputs, point, origins, moments, undefined) = Default::default();
    let mut indices = Indices { schema, design, table, outputs, point, origins, moments, undefined, sets: 0 };
    let outcome = fill(&mut indices)?;
    if !indices.undefined.is_empty() {
        let message = format!("the Sobol indices of {} are `nan`", list_names(&indices.undefined));
        warn(
            &[Diagnostic::warning(message).help("a measure must vary, and be a finite number in every run")],
        );
    }
    Ok(outcome)
}

struct Indices<'a> {
    schema: &'a TableSchema,
    design: SobolDesign,
    table: &'a mut dyn Table,
    /// Each output's name, and its place in a set's row. With several runs, an output is a measure's mean.
    outputs: Vec<(String, usize)>,
    /// The outputs of the current point, as [set][output].
    point: Vec<f64>,
    /// The outputs of the first set. They are subtracted from all, so that a large mean costs no digits.
    origins: Vec<f64>,
    /// As [output][parameter].
    moments: Vec<Moments>,
    /// The outputs whose indices are NaN.
    undefined: Vec<String>,
    /// How many sets have arrived.
    sets: u64,
}

/// The means of the terms, and the sums of the products of their deviations (Welford's method).
#[derive(Clone, Default)]
struct Moments {
    points: f64,
    means: [f64; TERMS],
    products: [[f64; TERMS]; TERMS],
}

impl Moments {
    fn add(&mut self, a: f64, b: f64, d: f64) {
        let terms = [b * d, b, d, 0.5 * d * d, 0.5 * (a * a + b * b), 0.5 * (a + b)];
        let before: [f64; TERMS] = std::array::from_fn(|term| terms[term] - self.means[term]);
        self.points += 1.0;
        for (term, products) in self.products.iter_mut().enumerate() {
            self.means[term] += before[term] / self.points;
            let after = terms[term] - self.means[term];
            products.iter_mut().zip(before).for_each(|(product, other)| *product += after * other);
        }
    }

    /// The first-order and the total index, each followed by the half-width of its confidence interval.
    fn indices(&self) -> [f64; 4] {
        let [product, b, d, half_square, square, mean] = self.means;
        let variance = square - mean * mean;
        let (first, total) = ((product - b * d) / variance, half_square / variance);
        // `gradient` is that of an index with respect to the means, times the variance.
        let half_width = |gradient: [f64; TERMS]| {
            let along =
                |vector: &[f64; TERMS]| vector.iter().zip(gradient).map(|(x, slope)| x * slope).sum::<f64>();
            let spread = along(&self.products.each_ref().map(along)).abs();
            STANDARD_ERRORS * (spread / (self.points * (self.points - 1.0))).sqrt() / variance
        };
        let first_ci = half_width([1.0, -d, -b, 0.0, -first, 2.0 * mean * first]);
        [first, first_ci, total, half_width([0.0, 0.0, 0.0, 1.0, -total, 2.0 * mean * total])]
    }
}

impl Indices<'_> {
    /// How many swept values come before the drawn ones.
    fn outer_names(&self) -> usize {
        self.schema.swept.len() - self.design.names
    }

    fn take(&mut self, row: &[f64]) -> Result<()> {
        let (outputs, names, pool) = (self.outputs.len(), self.design.names, self.schema.sets_per_pool());
        // A mean over only some of a set's runs would answer another question.
        let value = |&(_, place): &(String, usize)| match row.get(place + 2) {
            Some(&runs) if self.schema.has_statistics() && runs < self.schema.runs.into() => f64::NAN,
            _ => row[place],
        };
        self.point.extend(self.outputs.iter().map(value));
        if self.sets.is_multiple_of(pool) {
            (self.origins, self.moments) = (self.point.clone(), vec![Moments::default(); outputs * names]);
        }
        self.sets += 1;
        if self.point.len() == outputs * (names + 2) {
            for (index, moments) in self.moments.iter_mut().enumerate() {
                let (output, name) = (index / names, index % names);
                let [a, b, c] = [0, 1, 2 + name].map(|set| self.point[set * outputs + output]);
                moments.add(a - self.origins[output], b - self.origins[output], c - a);
            }
            self.point.clear();
        }
        if !self.sets.is_multiple_of(pool) {
            return Ok(());
        }
        let outer = self.outer_names();
        self.table.begin_set(self.sets / pool - 1);
        for (index, moments) in self.moments.iter().enumerate() {
            let mut cells: Vec<_> = row[..outer].iter().map(|&value| Value::Real(value)).collect();
            cells.extend(
                [&self.outputs[index / names].0, &self.schema.swept[outer + index % names]]
                    .map(|name| Value::Text(name)),
            );
            cells.extend(moments.indices().map(Value::Real));
            self.table.row(&cells)?;
            let output = &self.outputs[index / names].0;
            if moments.indices()[0].is_nan() && !self.undefined.contains(output) {
                self.undefined.push(output.clone());
            }
        }
        Ok(())
    }
}

impl Table for Indices<'_> {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        let Columns::Reals(measures) = &self.schema.columns else { unreachable!("measures are reals") };
        let first = self.schema.swept.len();
        let places = (first..).step_by((columns.len() - first) / measures.len());
        self.outputs = measures.iter().map(|measure| measure.name.clone()).zip(places).collect();
        let swept = self.schema.swept[..self.outer_names()].iter().map(|name| {
            (heading(name) + if SOBOL_COLUMNS.contains(&&name[..]) { "-set" } else { "" }, Kind::Real)
        });
        let kinds = [Kind::Text; 2].into_iter().chain([Kind::Real; 4]);
        self.table.columns(
            &swept.chain(SOBOL_COLUMNS.map(str::to_owned).into_iter().zip(kinds)).collect::<Vec<_>>(),
        )
    }

    fn label(&mut self, labels: &[String]) {
        self.table.label(labels);
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        self.take(&Vec::from_iter(cells.iter().map(|cell| cell.real())))
    }

    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        values.chunks_exact(width).try_for_each(|row| self.take(row))
    }
}
