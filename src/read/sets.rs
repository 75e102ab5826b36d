//! Reads the table of the `params` option: a header of names, and a parameter set in each row.

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;

use super::table::{
    DecimalMarks, MAX_TITLE_ROWS, MISSING, Row, SEPARATORS, Splitter, is_name, is_numeric, number, pieces,
    rows,
};
use crate::diagnostic::{Diagnostic, Failure, Result, Source, count};

/// The headings that pandas and R's readr give to an index column when they read it back.
const INDEX_HEADINGS: [&str; 3] = ["", "Unnamed: 0", "...1"];
/// The heading given to unheaded row names that are text, which become the sets' labels.
const ROW_NAMES: &str = "label";
/// The headings under which a first column of whole numbers is likely to name the sets.
const ID_HEADINGS: [&str; 6] = ["id", "label", "name", "set", "sample", "index"];
/// The labels of a spreadsheet's rows of sums.
const SUM_LABELS: [&str; 5] = ["total", "totals", "subtotal", "grand total", "sum"];

#[derive(Clone)]
pub struct Sets {
    pub names: Vec<String>,
    /// The values in row-major order. There is at least one row.
    pub values: Vec<f64>,
    pub labels: Vec<LabelColumn>,
}

/// A column that holds text.
#[derive(Clone)]
pub struct LabelColumn {
    pub name: String,
    pub cells: Vec<String>,
    /// The error to report if `name` turns out to be a value of the model. None for row names.
    pub fault: Option<Diagnostic>,
}

impl Sets {
    /// The same table with its first column of numbers as labels, if that column looks like the sets' ids.
    /// Only the model can tell whether it is a value after all.
    pub fn with_ids_as_labels(&self) -> Option<Self> {
        let (name, other_names) = self.names.split_first().filter(|(_, others)| !others.is_empty())?;
        let rows = || self.values.chunks(self.names.len());
        let is_id = ID_HEADINGS.iter().any(|heading| name.eq_ignore_ascii_case(heading))
            && rows().all(|row| row[0].fract() == 0.0);
        is_id.then(|| {
            let cells = rows().map(|row| row[0].to_string()).collect();
            let ids = LabelColumn { name: name.clone(), cells, fault: None };
            Self {
                names: other_names.to_vec(),
                values: rows().flat_map(|row| &row[1..]).copied().collect(),
                labels: [ids].into_iter().chain(self.labels.iter().cloned()).collect(),
            }
        })
    }

    /// The warning for a row that seems to hold a spreadsheet's sums.
    pub fn row_of_sums(&self) -> Option<Diagnostic> {
        let is_sum =
            |cell: &str| SUM_LABELS.iter().any(|sum| cell.trim_end_matches(':').eq_ignore_ascii_case(sum));
        let (cell, set) = self.labels.first()?.cells.iter().zip(1u64..).find(|(cell, _)| is_sum(cell))?;
        let warning = format!("‹params›: the row labelled `{cell}` is simulated too, as set {set}");
        Some(Diagnostic::warning(warning).help("if it holds the sums of other rows, remove it"))
    }
}

/// A table whose header has been found.
struct Layout<'a> {
    file: &'a str,
    text: &'a str,
    separator: u8,
    /// How many rows precede the header.
    titles: usize,
    header: Row,
    /// If any heading passes this test, the values under the others are left out.
    is_wanted: fn(&str) -> bool,
}

/// What a column of the table holds.
enum Role {
    Value,
    /// Labels, with the column's index among the columns of labels.
    Label(usize),
    /// Values that the caller has no use for, and that may be missing.
    Unwanted,
    /// Row numbers, which are left out.
    Index,
    /// The column has no heading, and must be empty.
    Blank,
}

/// The contents of consecutive rows.
#[derive(Default)]
struct Cells {
    values: Vec<f64>,
    /// The cells of each column of labels.
    labels: Vec<Vec<String>>,
    marks: DecimalMarks,
}

/// The line and content of a column's first cell of text, and whether all its cells are whole numbers.
type Survey = (Option<(u64, String)>, bool);

pub fn read(source: &Source) -> Result<Sets> {
    read_columns(source, |_| true)
}

/// The table with only the values whose headings are wanted, or with all if none is.
pub(super) fn read_columns(source: &Source, is_wanted: fn(&str) -> bool) -> Result<Sets> {
    let mut text = Cow::from(&source.text);
    if find_header(&text).is_none() {
        text = uncomment_header(&source.text).into();
    }
    let found = find_header(&text);
    let Some(((separator, titles), header)) = found.zip(found.and_then(|(by, at)| rows(&text, by).nth(at)))
    else {
        return Err(Diagnostic::error(format!("{} has no row of names with numbers below it", source.name))
            .help("write the names in one row, as in `k1,k2`, and below it a row for each set")
            .into());
    };
    let layout = Layout { file: &source.name, text: &text, separator, titles, header, is_wanted };
    // The first row nearly always shows which columns hold text, which saves a pass over a large table.
    layout.read(1).or_else(|_| layout.read(usize::MAX))
}

impl Layout<'_> {
    /// The rows below the header, without repetitions of it.
    fn body(&self) -> impl Iterator<Item = Row> {
        rows(self.text, self.separator).skip(self.titles + 1).filter(|row| row.cells != self.header.cells)
    }

    fn fault(&self, line: u64, what: String, help: &str) -> Diagnostic {
        Diagnostic::error(format!("{}, line {line}: {what}", self.file)).help(help)
    }

    /// Reads the table, inferring each column's role from the first `surveyed` rows.
    fn read(&self, surveyed: usize) -> Result<Sets> {
        let headings = self.headings()?;
        let (roles, mut labels) = self.roles(&headings, surveyed);
        let named = headings.iter().zip(&roles).filter(|(_, role)| matches!(role, Role::Value));
        let names: Vec<_> = named.map(|(name, _)| name.clone()).collect();
        if names.is_empty() {
            // The column with the most numbers is the likeliest to be meant as a value.
            let numbers = |place: usize| {
                self.body().filter(|row| row.cells.get(place).and_then(|cell| number(cell)).is_some()).count()
            };
            let columns = roles.iter().enumerate().filter_map(|(place, role)| match role {
                Role::Label(column) => Some((numbers(place), labels[*column].fault.take()?)),
                _ => None,
            });
            let fault = columns.max_by_key(|column| column.0).map(|column| column.1.into());
            return Err(
                fault.unwrap_or_else(|| Failure::new(format!("{} has no column of values", self.file)))
            );
        }
        let read_piece = |piece| self.read_piece(piece, &headings, &roles);
        let all: Vec<_> = pieces(self.text, self.header.line).into_par_iter().map(read_piece).collect();
        let (mut values, mut marks) = (Vec::new(), DecimalMarks::default());
        values.reserve_exact(all.iter().flatten().map(|piece| piece.values.len()).sum());
        for piece in all {
            let piece = piece?;
            values.extend(piece.values);
            labels.iter_mut().zip(piece.labels).for_each(|(column, cells)| column.cells.extend(cells));
            marks.extend(piece.marks);
        }
        match marks.doubt(self.separator) {
            Some((line, what, help)) => Err(self.fault(line, what, help).into()),
            None => Ok(Sets { names, values, labels }),
        }
    }

    /// Reads some lines of the body, of which the first has the number `first_line`.
    fn read_piece(
        &self,
        (first_line, text): (u64, &str),
        headings: &[String],
        roles: &[Role],
    ) -> Result<Cells> {
        let label_columns = roles.iter().filter(|role| matches!(role, Role::Label(_))).count();
        let mut read = Cells { labels: vec![Vec::new(); label_columns], ..Cells::default() };
        let mut splitter = Splitter::new(self.separator);
        for (text, line) in text.lines().zip(first_line..) {
            let Some(cells) = splitter.cells(text).filter(|&cells| *cells != self.header.cells[..]) else {
                continue;
            };
            let padded = cells.iter().map(|cell| &cell[..]).chain(std::iter::repeat(""));
            for (place, cell) in padded.take(cells.len().max(headings.len())).enumerate() {
                let (what, help) = match roles.get(place) {
                    Some(Role::Value) if let Some(value) = number(cell) => {
                        read.marks.see(line, cell);
                        read.values.push(value);
                        continue;
                    }
                    Some(&Role::Label(column)) => {
                        read.labels[column].push(cell.to_owned());
                        continue;
                    }
                    Some(Role::Unwanted) => {
                        number(cell).inspect(|_| read.marks.see(line, cell));
                        continue;
                    }
                    Some(Role::Value) => no_number(cell, &headings[place]),
                    Some(Role::Index) if cell.parse::<i64>().is_ok() => continue,
                    _ if cell.is_empty() => continue,
                    None if self.separator == b',' => {
                        let names = roles.iter().filter(|role| !matches!(role, Role::Index | Role::Blank));
                        (
                            format!("`{cell}` lies beyond the header's {}", count(names.count(), "name")),
                            "if a comma is a decimal mark here, write a point, or put semicolons between the cells",
                        )
                    }
                    _ => (format!("`{cell}` stands under no name"), "name its column, or remove it"),
                };
                return Err(self.fault(line, what, help).into());
            }
        }
        Ok(read)
    }

    /// A heading for each column. An index column gets an empty heading.
    fn headings(&self) -> Result<Vec<String>> {
        let without_spaces_in_braces = |name: &String| match name.split_once('{') {
            Some((word, indexes)) => format!("{}{{{}", word.trim(), indexes.replace(' ', "")),
            None => name.clone(),
        };
        let mut headings: Vec<_> = self.header.cells.iter().map(without_spaces_in_braces).collect();
        if self.has_unheaded_row_names() {
            headings.insert(0, String::new());
        }
        let of_index = |name: &&mut String| INDEX_HEADINGS.contains(&&name[..]);
        headings.iter_mut().take_while(of_index).for_each(String::clear);
        let mut seen = HashSet::new();
        match headings.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            Some(name) => {
                let help = "remove one of them, or this row if it holds units";
                Err(self.fault(self.header.line, format!("`{name}` heads two columns"), help).into())
            }
            None => Ok(headings),
        }
    }

    /// R's `write.table` starts each row with its name, and leaves no cell for that in the header. The names must be
    /// unmistakable, as a decimal comma or a space between thousands also gives a row one cell too many.
    fn has_unheaded_row_names(&self) -> bool {
        let width = self.header.cells.len();
        let may_count = self.separator != b',' && (self.separator != b' ' || width > 1);
        self.body().zip(1u64..).all(|(row, position)| {
            let (name, is_whole) = (&row.cells[0], row.cells[0].parse::<u64>().is_ok());
            let is_row_name = is_text(name) || (row.starts_quoted && is_whole);
            row.cells.len() == width + 1 && (is_row_name || (may_count && name.parse() == Ok(position)))
        })
    }

    fn roles(&self, headings: &[String], surveyed: usize) -> (Vec<Role>, Vec<LabelColumn>) {
        let mut surveys = vec![(None, true); headings.len()];
        for row in self.body().take(surveyed) {
            for ((text, is_whole), cell) in surveys.iter_mut().zip(row.cells) {
                *is_whole &= cell.parse::<i64>().is_ok();
                if text.is_none() && is_text(&cell) {
                    *text = Some((row.line, cell));
                }
            }
        }
        let leading = headings.iter().take_while(|name| name.is_empty()).count();
        let selects = headings.iter().any(|name| (self.is_wanted)(name));
        let mut labels = Vec::new();
        let role = |(place, (name, survey)): (usize, (&String, Survey))| {
            let (name, fault) = match survey {
                _ if selects && !name.is_empty() && !(self.is_wanted)(name) => return Role::Unwanted,
                (None, _) if !name.is_empty() => return Role::Value,
                (Some((line, cell)), _) if !name.is_empty() => {
                    let (what, help) = no_number(&cell, name);
                    (name.clone(), Some(self.fault(line, what, help)))
                }
                (None, true) if place < leading => return Role::Index,
                (Some(_), _) if place < leading => (ROW_NAMES.to_owned(), None),
                _ => return Role::Blank,
            };
            labels.push(LabelColumn { name, cells: Vec::new(), fault });
            Role::Label(labels.len() - 1)
        };
        (headings.iter().zip(surveys).enumerate().map(role).collect(), labels)
    }
}

/// Whether a cell is neither a number nor a missing one.
fn is_text(cell: &str) -> bool {
    !cell.is_empty() && !MISSING.contains(&cell) && number(cell).is_none()
}

/// The message and the help for a cell that should hold a number for `name`.
fn no_number(cell: &str, name: &str) -> (String, &'static str) {
    let help = match cell {
        "" => return (format!("`{name}` has no value"), "every set needs every value"),
        _ if !cell.contains(char::is_numeric) && !is_numeric(cell) => {
            "write a number; a column of labels needs a heading that is no name in the model, and values beside it"
        }
        _ => "write it as 1234.5 or 1.2e3, with no unit and no mark between thousands",
    };
    (format!("`{cell}`, under `{name}`, is not a finite number"), help)
}

/// Finds the separator, and how many rows precede the header. The header is the first row of names that has a row with
/// a number right below it. A separator that splits the header into several columns is preferred.
fn find_header(text: &str) -> Option<(u8, usize)> {
    let found = SEPARATORS.into_iter().filter_map(|separator| {
        let rows: Vec<_> = rows(text, separator).take(MAX_TITLE_ROWS).collect();
        let filled = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
        let numeric = |row: &Row| row.cells.iter().filter(|cell| is_numeric(cell)).count();
        let is_heading = |cell: &String| is_name(cell) || INDEX_HEADINGS.contains(&&cell[..]);
        let starts_table = |pair: &[Row]| {
            pair[0].cells.iter().all(is_heading)
                && numeric(&pair[1]) > 0
                && 2 * filled(&pair[0]) >= filled(&pair[1])
        };
        let place = rows.windows(2).position(starts_table)?;
        // A title followed by a line such as `Year,2024` looks like a header and its first row. Prefer a later header
        // that has only numbers below it, or that follows that line after a blank one.
        let is_note =
            rows[place + 1].cells.iter().find(|cell| !cell.is_empty()).is_some_and(|cell| is_name(cell));
        let is_later_header = |&at: &usize| {
            let (is_data, is_set_apart) =
                (numeric(&rows[at + 1]) == filled(&rows[at + 1]), rows[at].line > rows[at - 1].line + 1);
            starts_table(&rows[at..]) && (is_data || (is_set_apart && at == place + 2))
        };
        let later = (place + 1..rows.len() - 1).find(is_later_header);
        let place = later.filter(|&later| is_note && rows[later].cells != rows[place].cells).unwrap_or(place);
        let (header, first) = (&rows[place], &rows[place + 1]);
        let has_row_names = filled(first) == 2 && (first.starts_quoted || header.cells[0].is_empty());
        // Spaces in the heading of a lone column, as in `Sampling times`, separate nothing.
        let is_single = filled(header) == 1 && !has_row_names || separator == b' ' && filled(first) == 1;
        Some((separator, place, is_single))
    });
    found.min_by_key(|&(.., is_single)| is_single).map(|(separator, place, _)| (separator, place))
}

/// NumPy writes a header as the last of the opening comments.
fn uncomment_header(text: &str) -> String {
    let comments: Vec<_> = text.split_inclusive('\n').take_while(|line| line.starts_with("# ")).collect();
    let start: usize = comments.iter().rev().skip(1).map(|line| line.len()).sum();
    let (above, rest) = text.split_at(start);
    format!("{above}{}", rest.strip_prefix("# ").unwrap_or(rest))
}
