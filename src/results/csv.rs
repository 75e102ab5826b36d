//! Tables as CSV, with numbers that read back exactly.

use std::io::{BufWriter, Write};

use super::Table;
use crate::diagnostic::{Failure, Result};

pub struct Csv<W: Write> {
    out: BufWriter<W>,
    /// Where it goes, for messages.
    name: String,
    line: Vec<u8>,
}

impl<W: Write> Csv<W> {
    pub fn new(out: W, name: String) -> Self {
        Self { out: BufWriter::with_capacity(1 << 18, out), name, line: Vec::new() }
    }

    pub fn finish(mut self) -> Result<()> {
        self.out.flush().map_err(|error| Failure::of_writing(&self.name, &error))
    }

    /// Writes the line, whose every cell ends in a comma.
    fn end_line(&mut self) -> Result<()> {
        self.line.pop();
        self.line.push(b'\n');
        let written = self.out.write_all(&self.line);
        self.line.clear();
        written.map_err(|error| Failure::of_writing(&self.name, &error))
    }
}

impl<W: Write> Table for Csv<W> {
    /// Names are made of ids, which need no quoting and cannot start a spreadsheet's formula.
    fn header(&mut self, names: &[String]) -> Result<()> {
        for name in names {
            self.line.extend(name.bytes().chain([b',']));
        }
        self.end_line()
    }

    fn row(&mut self, values: &[f64]) -> Result<()> {
        for &value in values {
            push_number(&mut self.line, value);
            self.line.push(b',');
        }
        self.end_line()
    }
}

fn push_number(line: &mut Vec<u8>, value: f64) {
    let whole = value as i64;
    if whole as f64 == value && whole.unsigned_abs() < 1 << 53 {
        line.extend(itoa::Buffer::new().format(whole).bytes());
    } else if value.is_nan() {
        line.extend(b"nan");
    } else {
        line.extend(ryu::Buffer::new().format(value).bytes());
    }
}

/// A number as the tables spell it, for messages.
pub fn number(value: f64) -> String {
    let mut text = Vec::new();
    push_number(&mut text, value);
    String::from_utf8_lossy(&text).into_owned()
}
