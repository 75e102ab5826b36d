//! Passes over a saved table before it is recorded: a survey of its steps, and the filter of `--select`.

use std::path::Path;

use super::layout::TableLayout;
use super::saved;
use crate::diagnostic::{Diagnostic, Failure, Result, list_names};
use crate::results::objects::Pattern;
use crate::results::{Kind, Table, Value, heading};

fn layout_of<'a>(columns: &'a [(String, Kind)], measures: &[String]) -> (TableLayout, Vec<&'a str>) {
    TableLayout::of(&columns.iter().map(|column| &column.0[..]).collect::<Vec<_>>(), measures)
        .unwrap_or_default()
}

/// What a first pass over a long table reveals, for use when no summary says which steps were reported.
#[derive(Default)]
pub struct Survey {
    /// The interval between reported steps, or a multiple of it: the greatest common divisor of the steps.
    pub every: u64,
    pub is_long: bool,
    /// Whether every object is a spike.
    pub is_spiking: bool,
    /// Whether no course has rows for all multiples of `every`. A step without rows may then have had no objects, or
    /// not have been reported.
    pub has_gaps: bool,
    layout: Option<TableLayout>,
    /// The latest step. A run may end at any step, so this one counts towards `every` only once a later step follows.
    latest: Option<u64>,
    /// How many steps the latest course has had before that one.
    earlier: u64,
    /// The most such steps of any course, and the greatest step of the table.
    most_earlier: u64,
    last: u64,
}

impl Survey {
    pub fn of(path: &Path, measures: &[String]) -> Result<Self> {
        let mut survey = Self::default();
        match saved::replay(path, measures, &mut survey) {
            Err(_) if survey.layout.is_some() && !survey.is_long => survey.every = 1,
            outcome => outcome?,
        }
        // With only a first and a last step, no step between them is known to have been reported.
        let every = if survey.every == 0 { u64::MAX } else { survey.every };
        Ok(Self { every, has_gaps: survey.last.div_ceil(every) > survey.most_earlier, ..survey })
    }
}

impl Table for Survey {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        self.is_long = self.layout.insert(layout_of(columns, &[]).0).is_long;
        self.is_spiking = self.is_long;
        if self.is_long { Ok(()) } else { Err(Failure::new("a wide table need not be read twice")) }
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        let cells = &cells[self.layout.as_ref().map_or(0, TableLayout::key_columns)..];
        self.is_spiking &= matches!(cells, [_, Value::Text(""), _, Value::Text("a"), ..]);
        let step = cells[0].real() as u64;
        let mut rest = 0;
        match self.latest.replace(step) {
            Some(latest) if latest < step => (rest, self.earlier) = (latest, self.earlier + 1),
            Some(latest) if latest == step => {}
            _ => self.earlier = 0,
        }
        while rest > 0 {
            (self.every, rest) = (rest, self.every % rest);
        }
        (self.most_earlier, self.last) = (self.most_earlier.max(self.earlier), self.last.max(step));
        Ok(())
    }
}

/// Keeps some columns of a wide table, or the rows of a long one that match some patterns.
pub struct Selection<'a> {
    table: &'a mut dyn Table,
    names: &'a [String],
    /// As for [`TableLayout::of`].
    measures: &'a [String],
    layout: TableLayout,
    columns: Vec<usize>,
    /// Each pattern, and whether any row has matched it.
    patterns: Vec<(Pattern, bool)>,
}

impl<'a> Selection<'a> {
    pub fn new(table: &'a mut dyn Table, names: &'a [String], measures: &'a [String]) -> Self {
        Self {
            table,
            names,
            measures,
            layout: TableLayout::default(),
            columns: Vec::new(),
            patterns: Vec::new(),
        }
    }
}

impl Table for Selection<'_> {
    fn columns(&mut self, columns: &[(String, Kind)]) -> Result<()> {
        let (layout, series) = layout_of(columns, self.measures);
        if layout.has_indices {
            return Err(Diagnostic::error("--select is not for Sobol indices")
                .help("--plot-figure sobol:MEASURE chooses a measure")
                .misuse());
        }
        let first = layout.first_value();
        let is_exploration =
            series.first() == Some(&"computations") && !self.names.iter().any(|name| name == "computations");
        self.columns
            .extend(0..if layout.is_long { columns.len() } else { first + usize::from(is_exploration) });
        for name in self.names {
            if layout.is_long {
                self.patterns.push((Pattern::parse(name)?, false));
                continue;
            }
            let place = series.iter().position(|&known| known == heading(name)).ok_or_else(|| {
                Diagnostic::error(format!("--select: the table has no `{name}`"))
                    .help(format!("it has {}", list_names(&series)))
                    .misuse()
            })?;
            self.columns.extend(layout.series_columns[place].clone());
        }
        if layout.has_verdicts(&series) {
            self.columns.extend(layout.series_columns[series.len() - 2].start..columns.len());
        }
        self.layout = layout;
        self.table.columns(&self.columns.iter().map(|&column| columns[column].clone()).collect::<Vec<_>>())
    }

    fn label(&mut self, labels: &[String]) {
        self.table.label(labels);
    }

    fn row(&mut self, cells: &[Value]) -> Result<()> {
        let mut cells: Vec<_> = self.columns.iter().map(|&column| cells[column]).collect();
        let texts = self.layout.text_columns();
        if let [Value::Text(environment), Value::Text(membrane), Value::Text(object)] = cells[texts.clone()]
            && !object.is_empty()
        {
            let mut is_wanted = false;
            for (pattern, has_matched) in &mut self.patterns {
                let matches = pattern.has_object(object)
                    && pattern.has_membrane(membrane)
                    && pattern.has_environment(environment);
                (is_wanted, *has_matched) = (is_wanted || matches, *has_matched || matches);
            }
            // An unwanted row is passed on with a count of 0, to show that its step was reported.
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
            .misuse()),
            None => self.table.finish(),
        }
    }
}
