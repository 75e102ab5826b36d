//! Reads lists of times: those that are typed, as in `0,0.5,1..24/1`, and those in a file.

use super::sets;
use super::table::{self, DecimalMarks, SEPARATORS, TIME_WORDS, is_among};
use crate::diagnostic::numbers::{as_decimal, number};
use crate::diagnostic::{Diagnostic, Failure, Result, Source, list_names};

const MAX_TIMES: usize = 10_000_001;
/// The headings under which a table with several columns may have its times.
const HEADINGS: [&str; 5] = ["time", "times", "t", "step", "steps"];
/// Units that may head the only column. Beside other columns they could be the names of species.
const UNITS: [&str; 5] = ["ms", "s", "h", "hr", "d"];

/// A list of numbers and ranges `FIRST..LAST/INTERVAL`. The times ascend from 0 or more, and the last may be infinite.
pub fn list(text: &str) -> Result<Vec<f64>, String> {
    let mut times = Vec::new();
    for item in text.split(',').map(str::trim) {
        match item.split_once("..") {
            Some((first, rest)) => add_range(&mut times, first, rest)?,
            None => add(&mut times, time(item)?)?,
        }
    }
    Ok(times)
}

fn time(text: &str) -> Result<f64, String> {
    match text.trim().parse::<f64>() {
        Ok(time) if time >= 0.0 => Ok(time + 0.0),
        Ok(time) if time < 0.0 => Err(format!("{time} lies before 0")),
        _ if text.trim().is_empty() => Err("a time is missing".to_owned()),
        _ => Err(format!("`{}` is neither a number nor a range such as 0..96/12", text.trim())),
    }
}

fn add(times: &mut Vec<f64>, time: f64) -> Result<(), String> {
    match times.last() {
        Some(&last) if last == time => Err(format!("{} is there twice", number(time))),
        Some(&last) if last > time => {
            Err(format!("the times must ascend, but {} follows {}", number(time), number(last)))
        }
        _ if times.len() == MAX_TIMES => Err(format!("there are more than the limit of {MAX_TIMES} times")),
        _ => {
            times.push(time);
            Ok(())
        }
    }
}

/// A range may begin at the time before it, which then counts once.
fn add_range(times: &mut Vec<f64>, first: &str, rest: &str) -> Result<(), String> {
    let Some((last, interval)) = rest.split_once('/') else {
        return Err(format!("a range needs the interval between its times, as in {first}..{rest}/1"));
    };
    // In `0...5` the third point could belong to the range or to the number.
    if last.starts_with('.') {
        return Err("a range has two points, as in 0..96/12".to_owned());
    }
    let (first, last) = (time(first)?, time(last)?);
    let interval = (time(interval).ok().filter(|&interval| interval > 0.0 && interval.is_finite()))
        .ok_or("a range's interval must be a number above 0")?;
    if last < first || last.is_infinite() {
        return Err("a range must end at a finite time, and not before it begins".to_owned());
    }
    // The last time counts even if the quotient falls short of a whole number by rounding.
    let intervals = ((last - first + 4.0 * f64::EPSILON * last) / interval).floor();
    if intervals >= MAX_TIMES as f64 {
        return Err(format!("there are more than the limit of {MAX_TIMES} times"));
    }
    let repeats = times.last() == Some(&first);
    (u32::from(repeats)..=intervals as u32).try_for_each(|index| {
        add(times, if index == 0 { first } else { as_decimal(first + f64::from(index) * interval).min(last) })
    })
}

/// The times in a file: a column of numbers, a line of them, or the column `time` of a table.
pub fn file(source: &Source) -> Result<Vec<f64>> {
    let fault = |problem: String| Diagnostic::error(format!("{}: {problem}", source.name));
    let values = match bare_numbers(source)? {
        Some(values) => values,
        None => column(sets::read_columns(source, heads_times)?)
            .map_err(|problem| Failure::from(fault(problem)))?,
    };
    let mut times = Vec::new();
    for value in values {
        let checked = if value < 0.0 { Err(format!("{value} lies before 0")) } else { Ok(value + 0.0) };
        checked.and_then(|value| add(&mut times, value)).map_err(|problem| Failure::from(fault(problem)))?;
    }
    if times.is_empty() { Err(fault("it holds no times".to_owned()).into()) } else { Ok(times) }
}

/// The numbers of a file that has one line or one column of them, and no header.
fn bare_numbers(source: &Source) -> Result<Option<Vec<f64>>> {
    let lines: Vec<_> = table::rows(&source.text, b';').collect();
    let has = |separator: u8| source.text.trim().contains(char::from(separator));
    let separator = SEPARATORS.into_iter().find(|&separator| lines.len() == 1 && has(separator));
    let rows = separator.map_or(lines, |separator| table::rows(&source.text, separator).collect());
    let (mut marks, mut values) = (DecimalMarks::default(), Vec::new());
    for row in &rows {
        for cell in &row.cells {
            let value = table::number(cell).or(cell.eq_ignore_ascii_case("inf").then_some(f64::INFINITY));
            match value.filter(|_| rows.len() == 1 || row.cells.len() == 1) {
                Some(value) => values.push(value),
                None => return Ok(None),
            }
            marks.see(row.line, cell);
        }
    }
    match marks.doubt(separator.unwrap_or(b',')) {
        Some((line, message, help)) => {
            Err(Diagnostic::error(format!("{}, line {line}: {message}", source.name)).help(help).into())
        }
        None => Ok(Some(values)),
    }
}

/// A heading may go on with a unit, as in `Time (h)`.
fn heads_times(heading: &str) -> bool {
    let word = heading.split([' ', '(', '[']).next().unwrap_or_default();
    HEADINGS.iter().any(|known| word.eq_ignore_ascii_case(known))
}

/// Whether text above a lone column speaks of time, as `Sampling times` or `(min)` does. Any other text, such as `0 h`
/// or `n/a`, may be a first time that is badly written, and must not be passed over as a heading.
fn speaks_of_time(heading: &str) -> bool {
    let is_time = |word| [&HEADINGS[..], &TIME_WORDS, &UNITS].iter().any(|words| is_among(word, words));
    !heading.contains(char::is_numeric) && heading.split([' ', '_', '(', ')', '[', ']']).any(is_time)
}

fn column(table: sets::Sets) -> Result<Vec<f64>, String> {
    match &table.names[..] {
        [name] if heads_times(name) || speaks_of_time(name) => Ok(table.values),
        [name] => Err(format!("`{name}` is neither a number nor a heading such as `time`")),
        _ => Err(format!("one column must be headed `time`, and there are {}", list_names(&table.names))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_include_their_ends_and_give_short_decimals() {
        assert_eq!(list("0..0.3/0.1").unwrap(), [0.0, 0.1, 0.2, 0.3]);
        assert_eq!(list("0..2/1, 2..7/2, 7.5, inf").unwrap(), [0.0, 1.0, 2.0, 4.0, 6.0, 7.5, f64::INFINITY]);
        assert_eq!(list("1000.1..1000.4/0.1").unwrap(), [1000.1, 1000.2, 1000.3, 1000.4]);
        for wrong in
            ["", "1,,2", "2,1", "1,1", "-1", "nan", "0..5", "0..5/0", "5..0/1", "0...5/1", "0..1e9/1"]
        {
            assert!(list(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn files_are_read_as_people_write_them() {
        let read = |text: &str| file(&Source::new("times".to_owned(), text.to_owned())).ok();
        let texts = [
            "0\n0.5\n2\n",
            "0, 0.5, 2",
            "0 0.5 2\n",
            "0\r\n0,5\r\n2\r\n",
            "# hours\n0;0,5;2",
            "hours\n0\n0.5\n2",
            "Sampling times\n0\n0.5\n2",
            "time\n(h)\n0\n0.5\n2",
            "C,Time (h),who\nNA,0,a\n,0.5,a\n<0.1,2,b\n",
        ];
        for text in texts {
            assert_eq!(read(text), Some(vec![0.0, 0.5, 2.0]), "{text}");
        }
        for wrong in ["", "1\n0\n", "a,b\n1,2\n", "time,C\n0,1\nsoon,2\n", "0\n1,500\n", "0\t1\n2\t3\n"] {
            assert_eq!(read(wrong), None, "{wrong}");
        }
        for first in ["0 h", "about 0", "n/a", "n/d", "#DIV/0!", "O", "０"] {
            for heading in ["", "time\n"] {
                assert_eq!(read(&format!("{heading}{first}\n0.5\n2\n")), None, "{heading}{first}");
            }
        }
    }
}
