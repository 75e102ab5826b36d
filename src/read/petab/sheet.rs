//! One file of a table: its columns by name, and its cells with their places.

use super::manifest::Kind;
use crate::diagnostic::{Diagnostic, Findings, Source, Span, count};
use crate::model::problem::{Format, TextTable};
use crate::read::cells::{self, Line};
use crate::read::infix::Text;
use crate::read::table::{self, DecimalMarks, MAX_TITLE_ROWS, SEPARATORS};

pub struct Sheet<'a> {
    pub kind: Kind,
    pub header: Vec<Text<'a>>,
    lines: Vec<Line<'a>>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    sheet: &'a Sheet<'a>,
    line: &'a Line<'a>,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub content: Text<'a>,
    pub column: &'a str,
}

/// The columns that decide the likelihood. Each list is separated by spaces.
struct Columns {
    required: &'static str,
    optional: &'static str,
    /// The columns that mean something only in another version of PEtab.
    foreign: &'static str,
}

fn columns(kind: Kind, format: Format) -> Columns {
    let (required, optional, foreign) = match (kind, format == Format::Petab1) {
        (Kind::Mapping, _) => ("petabEntityId", "modelEntityId", ""),
        (Kind::Parameters, true) => (
            "parameterId parameterScale estimate",
            "lowerBound upperBound nominalValue initializationPriorType initializationPriorParameters \
             objectivePriorType objectivePriorParameters",
            "priorType priorDistribution",
        ),
        (Kind::Parameters, false) => (
            "parameterId estimate",
            "lowerBound upperBound nominalValue parameterScale priorDistribution priorParameters",
            "initializationPriorType objectivePriorType",
        ),
        (Kind::Conditions, true) => ("conditionId", "", ""),
        (Kind::Conditions, false) => ("conditionId targetId targetValue", "", ""),
        (Kind::Experiments, _) => ("experimentId time conditionId", "", ""),
        (Kind::Observables, true) => (
            "observableId observableFormula noiseFormula",
            "observableTransformation noiseDistribution",
            "observablePlaceholders noisePlaceholders",
        ),
        (Kind::Observables, false) => (
            "observableId observableFormula noiseFormula",
            "noiseDistribution observablePlaceholders noisePlaceholders",
            "observableTransformation",
        ),
        (Kind::Measurements, true) => (
            "observableId simulationConditionId time measurement",
            "preequilibrationConditionId observableParameters noiseParameters",
            "",
        ),
        (Kind::Measurements, false) => (
            "observableId time measurement",
            "experimentId modelId observableParameters noiseParameters",
            "simulationConditionId preequilibrationConditionId",
        ),
    };
    Columns { required, optional, foreign }
}

/// The heading of the first required column, if other rows stand above it. A title need not show the table's separator.
fn late_heading(file: &Source, columns: Columns) -> Option<Text<'_>> {
    let name = columns.required.split(' ').next()?;
    let found = SEPARATORS[..4].iter().filter_map(|&separator| {
        let mut lines = cells::lines(file, separator).take(MAX_TITLE_ROWS).enumerate();
        lines.find_map(|(row, line)| Some((row, line.cells.into_iter().find(|cell| cell.text == name)?)))
    });
    found.min_by_key(|found| found.0).filter(|found| found.0 > 0).map(|found| found.1)
}

impl<'a> Sheet<'a> {
    pub fn read(file: &'a Source, kind: Kind, format: Format, findings: &mut Findings) -> Self {
        // PEtab asks for tabs, but a spreadsheet may have saved the table with another separator.
        let splits =
            |&separator: &u8| cells::lines(file, separator).next().is_some_and(|line| line.cells.len() > 1);
        let separator = SEPARATORS[..4].iter().copied().find(splits).unwrap_or(b'\t');
        let mut lines = cells::lines(file, separator);
        let header = lines.next().map_or(Vec::new(), |line| line.cells);
        let sheet = Self { kind, header, lines: lines.collect() };
        if sheet.header.is_empty() {
            findings.push(Diagnostic::error(format!("{} is empty", file.name)));
        } else if let Some(heading) = late_heading(file, columns(kind, format)) {
            let error = Diagnostic::error(format!("the header of {} is not its first row", file.name));
            findings
                .push(error.at(heading.span()).help("PEtab allows no title or other row above the header"));
        } else {
            sheet.check_header(file, format, findings);
            sheet.check_lines(file, format, separator, findings);
        }
        sheet
    }

    fn check_header(&self, file: &Source, format: Format, findings: &mut Findings) {
        let Columns { required, optional, foreign } = columns(self.kind, format);
        let known = || required.split_whitespace().chain(optional.split_whitespace());
        let is_absent = |name: &&str| self.position(name).is_none();
        let unknown = || self.header.iter().filter(|heading| known().all(|known| known != heading.text));
        for name in required.split_whitespace().filter(is_absent) {
            let error = Diagnostic::error(format!("{} has no column `{name}`", file.name));
            let misspelt =
                unknown().map(|heading| error.clone().at(heading.span()).suggest(heading.text, [name]));
            let misspelt = misspelt.into_iter().find(|error| !error.suggestions.is_empty());
            findings.push(misspelt.unwrap_or_else(|| {
                error.at(self.header[0].span()).help(format!("this is a problem in {}", format.name()))
            }));
        }
        for name in known() {
            if let Some(second) = self.header.iter().filter(|heading| heading.text == name).nth(1) {
                findings
                    .push(Diagnostic::error(format!("the column `{name}` stands twice")).at(second.span()));
            }
        }
        for (column, heading) in self.header.iter().enumerate() {
            let name = heading.text;
            let warning =
                Diagnostic::warning(format!("{} has no column `{name}`, so it is ignored", format.name()))
                    .at(heading.span())
                    .suggest(name, optional.split_whitespace().filter(is_absent));
            let is_mistaken =
                !warning.suggestions.is_empty() || foreign.split_whitespace().any(|it| it == name);
            let is_filled = || self.lines.iter().any(|line| !cells::is_blank(line.cell(column)));
            if is_mistaken && known().all(|known| known != name) && is_filled() {
                findings.push(warning);
            }
        }
    }

    fn check_lines(&self, file: &Source, format: Format, separator: u8, findings: &mut Findings) {
        let width = self.header.len();
        if let Some(line) = self.lines.iter().find(|line| line.cells.len() > width) {
            let cells = count(line.cells.len(), "cell");
            let error = Diagnostic::error(format!("this row has {cells}, but the header has {width}"));
            findings.push(error.at(line.cell(line.cells.len() - 1).span()));
        }
        // The user's own columns may hold labels such as `1,2`.
        let Columns { required, optional, .. } = columns(self.kind, format);
        let is_wide = self.kind == Kind::Conditions && format == Format::Petab1;
        let holds_numbers = |column: &usize| {
            let name = self.header[*column].text;
            let is_read =
                is_wide || required.split(' ').chain(optional.split(' ')).any(|known| known == name);
            is_read && !name.ends_with("Id") && name != "conditionName"
        };
        let (numeric, mut marks) =
            (Vec::from_iter((0..width).filter(holds_numbers)), DecimalMarks::default());
        for line in &self.lines {
            let items = numeric.iter().flat_map(|&column| line.cell(column).text.split(';')).map(str::trim);
            items.filter(|item| table::number(item).is_some()).for_each(|item| marks.see(line.number, item));
        }
        if let Some((line, message, help)) = marks.doubt(separator) {
            let start = file.start() + file.offset(line as usize, 1);
            findings.push(Diagnostic::error(message).at((start..start).into()).help(help));
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|heading| heading.text == name)
    }

    pub fn rows(&'a self) -> impl Iterator<Item = Row<'a>> {
        self.lines.iter().map(move |line| Row { sheet: self, line })
    }
}

/// The rows of all files of one table.
pub fn rows<'a>(sheets: &'a [Sheet<'a>], kind: Kind) -> impl Iterator<Item = Row<'a>> {
    sheets.iter().filter(move |sheet| sheet.kind == kind).flat_map(Sheet::rows)
}

/// `rows` as they were written, under the columns of all the table's files.
pub fn text_table(sheets: &[Sheet], kind: Kind, rows: &[Row]) -> TextTable {
    let mut seen = std::collections::HashSet::new();
    let headings = sheets.iter().filter(|sheet| sheet.kind == kind).flat_map(|sheet| &sheet.header);
    let names = Vec::from_iter(
        headings.map(|heading| heading.text).filter(|name| !name.is_empty() && seen.insert(*name)),
    );
    let cells = |row: &Row| names.iter().map(|name| cells::unquoted(row.get(name).content)).collect();
    TextTable {
        rows: rows.iter().map(cells).collect(),
        columns: names.into_iter().map(str::to_owned).collect(),
    }
}

impl<'a> Row<'a> {
    /// The cell is empty if the file has no such column.
    pub fn get(self, column: &'a str) -> Cell<'a> {
        Cell { content: self.line.cell(self.sheet.position(column).unwrap_or(usize::MAX)), column }
    }

    pub fn at(self, column: usize) -> Cell<'a> {
        Cell { content: self.line.cell(column), column: self.sheet.header[column].text }
    }

    pub fn span(self) -> Span {
        let cells = &self.line.cells;
        (cells[0].span().start..cells[cells.len() - 1].span().end).into()
    }

    /// Whether both say the same, as where several files repeat a row.
    pub fn repeats(self, other: Self) -> bool {
        let mut headings = self.sheet.header.iter().chain(&other.sheet.header);
        headings.all(|heading| self.get(heading.text).text() == other.get(heading.text).text())
    }
}

impl<'a> Cell<'a> {
    pub fn text(self) -> &'a str {
        self.content.text
    }

    pub fn span(self) -> Span {
        self.content.span()
    }

    pub fn is_blank(self) -> bool {
        cells::is_blank(self.content)
    }

    /// The cell's text as a name for figures, or `id` if it is blank.
    pub fn name_or(self, id: &str) -> String {
        if self.is_blank() { id.to_owned() } else { cells::unquoted(self.content) }
    }

    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).label(self.span(), format!("in the column `{}`", self.column))
    }

    pub fn warning(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic { labels: self.error("").labels, ..Diagnostic::warning(message) }
    }

    pub fn filled(self) -> Result<Self, Diagnostic> {
        if self.content.is_empty() { Err(self.missing()) } else { Ok(self) }
    }

    pub fn missing(self) -> Diagnostic {
        Diagnostic::error(format!("this row has no `{}`", self.column)).at(self.span())
    }

    /// The number may be infinite. None if the cell is blank.
    pub fn optional_number(self) -> Result<Option<f64>, Diagnostic> {
        match cells::number(self.text()) {
            None if !self.is_blank() => Err(self.error(format!("`{}` is not a number", self.text()))),
            number => Ok(number),
        }
    }

    pub fn number(self) -> Result<f64, Diagnostic> {
        self.optional_number()?.ok_or_else(|| self.missing())
    }

    /// The items of a list that semicolons separate. A semicolon may also end it.
    pub fn items(self) -> Vec<Self> {
        let (mut items, mut rest) = (Vec::new(), self.content);
        while !self.is_blank() && !rest.is_empty() {
            let item = rest.take_while(|c| c != ';');
            rest.eat(";");
            items.push(Self { content: Text::new(item.text, item.span().start), ..self });
        }
        items
    }

    /// The meaning of the cell's word, in any case. None if the cell is blank.
    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<Option<T>, Diagnostic> {
        let (word, names) = (self.text(), choices.iter().map(|choice| choice.0));
        match choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(word)) {
            None if !self.is_blank() => Err(self.unknown_word(names.collect())),
            found => Ok(found.map(|choice| choice.1)),
        }
    }

    fn unknown_word(self, known: Vec<&str>) -> Diagnostic {
        let error = self.error(format!("`{}` is not a choice for `{}`", self.text(), self.column));
        error.help(format!("the choices are {}", known.join(", "))).suggest(self.text(), known)
    }
}
