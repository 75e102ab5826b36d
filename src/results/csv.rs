//! Tables as CSV, with numbers that read back exactly.

use std::io::{BufWriter, Write};

use rayon::prelude::*;

use super::Table;
use crate::diagnostic::{Failure, Result};

pub struct Csv<W: Write> {
    out: BufWriter<W>,
    /// Where it goes, for messages.
    name: String,
}

impl<W: Write> Csv<W> {
    pub fn new(out: W, name: String) -> Self {
        Self { out: BufWriter::with_capacity(1 << 18, out), name }
    }

    fn write(&mut self, text: &[u8]) -> Result<()> {
        self.out.write_all(text).map_err(|error| Failure::of_writing(&self.name, &error))
    }
}

impl<W: Write> Table for Csv<W> {
    /// Names are made of ids, which need no quoting and cannot start a spreadsheet's formula.
    fn header(&mut self, names: &[String]) -> Result<()> {
        self.write((names.join(",") + "\n").as_bytes())
    }

    fn rows(&mut self, values: &[f64], width: usize) -> Result<()> {
        const VALUES_A_TASK: usize = 1 << 14;
        let tasks = values.par_chunks(VALUES_A_TASK.next_multiple_of(width));
        let texts: Vec<_> = tasks.map(|values| lines(values, width)).collect();
        texts.iter().try_for_each(|text| self.write(text))
    }

    fn finish(&mut self) -> Result<()> {
        self.out.flush().map_err(|error| Failure::of_writing(&self.name, &error))
    }
}

fn lines(values: &[f64], width: usize) -> Vec<u8> {
    let mut text = Vec::with_capacity(12 * values.len());
    for row in values.chunks(width) {
        for &value in row {
            push_number(&mut text, value);
            text.push(b',');
        }
        text.pop();
        text.push(b'\n');
    }
    text
}

fn push_number(line: &mut Vec<u8>, value: f64) {
    let whole = value as i64;
    if whole as f64 == value && whole.unsigned_abs() < 1 << 53 {
        line.extend(itoa::Buffer::new().format(whole).as_bytes());
    } else if value.is_nan() {
        line.extend(b"nan");
    } else {
        line.extend(ryu::Buffer::new().format(value).as_bytes());
    }
}

/// A number as the tables spell it, for messages.
pub fn number(value: f64) -> String {
    let mut text = Vec::new();
    push_number(&mut text, value);
    String::from_utf8_lossy(&text).into_owned()
}
