//! Tables that stand between a saved file and its recording.

use std::path::Path;

use super::saved;
use super::shape::Shape;
use crate::diagnostic::{Diagnostic, Failure, Result, list_names};
use crate::results::objects::Pattern;
use crate::results::{Kind, Table, Value, heading};

fn shape_of(columns: &[(String, Kind)]) -> (Shape, Vec<&str>) {
    Shape::of(&columns.iter().map(|column| &column.0[..]).collect::<Vec<_>>()).unwrap_or_default()
}

/// Finds the steps between the lines of a long table, as far as its rows tell: a multiple of the true number.
#[derive(Default)]
pub struct Spacing {
    /// 0 while no step but the first and the last has been seen.
    every: u64,
    clock: usize,
    is_wide: bool,
    /// The last step of a run may be any, so a step counts only once a later one follows it.
    latest: u64,
}

impl Spacing {
    pub fn of(path: &Path) -> Result<u64> {
        let mut spacing = Self::default();
        match saved::replay(path, &mut spacing) {
            Err(_) if spacing.is_wide => Ok(1),
            outcome => outcome.map(|()| if spacing.every == 0 { u64::MAX } else { spacing.every }),
        }
    }
}

impl Table for Spacing {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        let shape = shape_of(columns).0;
        (self.clock, self.is_wide) = (shape.lead(), !shape.is_long);
        if self.is_wide { Err(Failure::new("a wide table has all its lines")) } else { Ok(()) }
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        let step = cells[self.clock].real() as u64;
        let mut rest = if step > self.latest { self.latest } else { 0 };
        while rest > 0 {
            (self.every, rest) = (rest, self.every % rest);
        }
        self.latest = step;
        Ok(())
    }
}

/// Keeps some columns of a wide table, or the rows of a long one that match some patterns.
pub struct Selection<'a> {
    table: &'a mut dyn Table,
    names: &'a [String],
    shape: Shape,
    columns: Vec<usize>,
    /// Each with whether a row has matched it.
    patterns: Vec<(Pattern, bool)>,
}

impl<'a> Selection<'a> {
    pub fn new(table: &'a mut dyn Table, names: &'a [String]) -> Self {
        Self { table, names, shape: Shape::default(), columns: Vec::new(), patterns: Vec::new() }
    }
}

impl Table for Selection<'_> {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        let (shape, series) = shape_of(columns);
        let (first, width) = (shape.lead() + 1, 1 + usize::from(shape.statistics));
        let is_search =
            series.first() == Some(&"computations") && !self.names.iter().any(|name| name == "computations");
        self.columns.extend(0..if shape.is_long { columns.len() } else { first + usize::from(is_search) });
        for name in self.names {
            if shape.is_long {
                self.patterns.push((Pattern::parse(name)?, false));
                continue;
            }
            let place = series.iter().position(|&known| known == heading(name)).ok_or_else(|| {
                Diagnostic::error(format!("--select: the table has no `{name}`"))
                    .help(format!("it has {}", list_names(&series)))
            })?;
            self.columns.extend((first + place * width..).take(width));
        }
        self.shape = shape;
        self.table.columns(&self.columns.iter().map(|&column| columns[column].clone()).collect::<Vec<_>>())
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        let mut cells: Vec<_> = self.columns.iter().map(|&column| cells[column]).collect();
        let texts = self.shape.texts();
        if let [Value::Text(environment), Value::Text(membrane), Value::Text(object)] = cells[texts.clone()]
            && !object.is_empty()
        {
            let mut is_wanted = false;
            for (pattern, is_met) in &mut self.patterns {
                let matches = pattern.has_object(object)
                    && pattern.has_membrane(membrane)
                    && pattern.has_environment(environment);
                (is_wanted, *is_met) = (is_wanted || matches, *is_met || matches);
            }
            // The row still tells that its step was reported.
            if !is_wanted {
                cells[texts.end] = Value::Whole(0);
            }
        }
        self.table.row(&cells)
    }

    fn finish(&mut self) -> Result<()> {
        match self.patterns.iter().find(|pattern| !pattern.1) {
            Some((pattern, _)) => Err(Diagnostic::error(format!(
                "--select: no row of the table matches `{}`",
                pattern.text
            ))
            .help("write `X{1,*}` for objects, `X@2` for those in membrane 2, or `a@n1` for the neuron n1")
            .into()),
            None => self.table.finish(),
        }
    }
}
