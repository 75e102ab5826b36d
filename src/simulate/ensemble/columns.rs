//! The selected columns: where the kernel finds each, and how its sums are laid out.

use std::collections::HashMap;
use std::ops::Range;

use super::abi::{Column, RESIDUAL_COLUMN, STABLE_COLUMN};
use crate::device::Memory;
use crate::diagnostic::{Diagnostic, Failure, Result, list_names};
use crate::emit::reactions::{Interface, Observable};
use crate::results::moments::Cell;
use crate::results::parts::Quantity;

#[derive(Clone, Copy)]
enum Origin {
    Slot(u32),
    /// A case of the emitted `observe` function.
    Formula(u32),
    /// A fact about a steady state, with its own code.
    Steady(u32),
}

/// Which steady states the table of `steady` lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SteadyRows {
    Reached,
    All,
}

pub struct Columns {
    pub names: Vec<String>,
    /// For each column, the divisor that turns molecule counts back into the model's amounts.
    pub divisors: Vec<f64>,
    pub steady_rows: Option<SteadyRows>,
    /// Given if the columns are measures: the time from which they count. A run then has one row, at its end.
    pub measures_start: Option<f64>,
    origins: Vec<Origin>,
    need_rules: bool,
}

impl Columns {
    pub fn select(interface: &Interface, selected: Option<Vec<String>>) -> Result<Self> {
        let names = selected.unwrap_or_else(|| interface.default_columns.clone());
        let known: HashMap<&str, Origin> = (interface.observables.iter().zip(0..))
            .map(|(Observable { name, slot, .. }, number)| {
                (&name[..], slot.map_or(Origin::Formula(number), Origin::Slot))
            })
            .collect();
        let unknown: Vec<_> = names.iter().filter(|name| !known.contains_key(&name[..])).collect();
        if !unknown.is_empty() {
            let error = Diagnostic::error(format!("‹select›: the model has no {}", list_names(&unknown)))
                .suggest(unknown[0], known.keys())
                .help("`S` is the amount of a species, `[S]` its concentration, and any other id its value");
            return Err(Failure::Usage(error));
        }
        let origins: Vec<_> = names.iter().map(|name| known[&name[..]]).collect();
        let divisors =
            origins.iter().map(|origin| if origin.cell() == Cell::Count { interface.scale } else { 1.0 });
        let need_rules = origins.iter().any(|origin| matches!(origin, Origin::Formula(number) if interface.observables[*number as usize].costly));
        Ok(Self {
            names,
            divisors: divisors.collect(),
            steady_rows: None,
            measures_start: None,
            origins,
            need_rules,
        })
    }

    /// The program's measures, from the time `start` on.
    pub fn measures(names: Vec<String>, start: f64) -> Self {
        let (divisors, origins) =
            (0..names.len() as u32).map(|number| (1.0, Origin::Formula(number))).unzip();
        Self { names, divisors, steady_rows: None, measures_start: Some(start), origins, need_rules: false }
    }

    /// Appends the derivative of each column by each of the `parameters`.
    pub fn with_sensitivities(mut self, parameters: &[String]) -> Self {
        for column in 0..self.names.len() {
            for parameter in parameters {
                self.names.push(format!("d({})/d({parameter})", self.names[column]));
                self.divisors.push(1.0);
                self.origins.push(self.origins[column]);
            }
        }
        self
    }

    /// Adds `residual` and `stable`. A selected column of either name gets an underscore.
    pub fn add_steady_columns(&mut self, rows: SteadyRows) {
        for (name, source) in [("residual", RESIDUAL_COLUMN), ("stable", STABLE_COLUMN)] {
            self.names.iter_mut().filter(|own| *own == name).for_each(|own| own.push('_'));
            self.names.push(name.to_owned());
            self.divisors.push(1.0);
            self.origins.push(Origin::Steady(source));
        }
        self.steady_rows = Some(rows);
    }

    /// The macros that enable the code for these columns.
    pub fn defines(&self) -> Vec<&'static str> {
        let need_formulas = self.origins.iter().any(|origin| origin.cell() == Cell::Real);
        let all = [
            (need_formulas, "CF_OBSERVABLES"),
            (self.need_rules, "CF_RULE_COLUMNS"),
            (self.steady_rows == Some(SteadyRows::All), "CF_ALL_STEADY_STATES"),
        ];
        all.into_iter().filter_map(|(needed, name)| needed.then_some(name)).collect()
    }

    pub fn row_words(&self) -> usize {
        self.origins.iter().map(|origin| origin.cell().words()).sum()
    }

    pub fn for_kernel(&self, slots: u32) -> Vec<Column> {
        let mut next = 0;
        let columns = self.origins.iter().map(|origin| {
            let cell = next;
            next += origin.cell().words() as u32;
            match *origin {
                Origin::Slot(slot) => Column { source: slot, cell },
                Origin::Steady(source) => Column { source, cell },
                Origin::Formula(number) => Column { source: slots + number, cell },
            }
        });
        columns.collect()
    }

    pub fn quantities(&self) -> Vec<Quantity> {
        let all = self.names.iter().zip(&self.origins).zip(&self.divisors);
        all.map(|((name, origin), &divisor)| Quantity {
            name: name.clone(),
            cell: origin.cell(),
            divisor,
            skips_nan: self.measures_start.is_some(),
        })
        .collect()
    }

    /// The words of `rows`, summed over the copies. Each copy of the sums has `all` rows.
    pub fn add_copies(
        &self,
        sums: &dyn Memory,
        copies: usize,
        all: usize,
        rows: Range<usize>,
    ) -> Result<Vec<u64>> {
        let row_words = self.row_words();
        let mut total = vec![0u64; rows.len() * row_words];
        let mut words = total.clone();
        for copy in 0..copies {
            let offset = (copy * all + rows.start) * row_words * size_of::<u64>();
            sums.read_bytes(offset, bytemuck::cast_slice_mut(&mut words))?;
            total.iter_mut().zip(&words).for_each(|(sum, word)| *sum = sum.wrapping_add(*word));
        }
        Ok(total)
    }
}

impl Origin {
    fn cell(self) -> Cell {
        match self {
            Origin::Slot(_) => Cell::Count,
            Origin::Formula(_) | Origin::Steady(_) => Cell::Real,
        }
    }
}
