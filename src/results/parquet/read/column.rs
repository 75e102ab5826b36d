//! Reads the pages of one column, and the cells of each page.

use std::io::{self, BufRead, Seek, SeekFrom};

use super::damaged;
use super::encodings::{Hybrid, split_counted, to_plain};
use super::thrift::{Node, bytes};
use crate::results::Value;
use crate::results::parquet::codes::*;

/// Snappy makes no data smaller than this fraction, so a page that claims more is damaged.
const MAX_COMPRESSION: usize = 32;

#[derive(Clone, Copy, Default, PartialEq)]
enum Type {
    I32,
    U32,
    I64,
    U64,
    F32,
    #[default]
    F64,
    Text,
    /// Such as booleans or dates. The column can be read only as far as it holds nulls.
    Other,
}

#[derive(Default)]
pub struct ColumnReader {
    pub name: String,
    kind: Type,
    is_optional: bool,
    is_compressed: bool,
    /// The bytes of the file that hold the column's remaining pages in this row group.
    pages: std::ops::Range<u64>,
    /// The row group's dictionary in the plain encoding, and the byte at which each entry begins.
    dictionary: Vec<u8>,
    entries: Vec<usize>,
    pub rows_left_in_page: usize,
    /// In an optional column, 0 for each null and 1 for each other row.
    levels: Hybrid,
    /// A page has either indexes into the dictionary, or plain values, of which the next begins at `next_plain`.
    indexes: Option<Hybrid>,
    plain: Vec<u8>,
    next_plain: usize,
}

impl Type {
    /// The bytes of a number.
    fn width(self) -> Option<usize> {
        match self {
            Self::I32 | Self::U32 | Self::F32 => Some(4),
            Self::I64 | Self::U64 | Self::F64 => Some(8),
            Self::Text | Self::Other => None,
        }
    }

    /// Splits a value in the plain encoding off `input`.
    fn split<'a>(self, input: &mut &'a [u8]) -> Option<Value<'a>> {
        let Some(width) = self.width() else {
            return str::from_utf8(split_counted(input)?).ok().map(Value::Text);
        };
        let bytes = input.split_off(..width)?;
        Some(Value::Real(match self {
            Self::I32 => i32::from_le_bytes(*bytes.first_chunk()?).into(),
            Self::U32 => u32::from_le_bytes(*bytes.first_chunk()?).into(),
            Self::F32 => f32::from_le_bytes(*bytes.first_chunk()?).into(),
            Self::I64 => i64::from_le_bytes(*bytes.first_chunk()?) as f64,
            Self::U64 => u64::from_le_bytes(*bytes.first_chunk()?) as f64,
            _ => f64::from_le_bytes(*bytes.first_chunk()?),
        }))
    }
}

impl ColumnReader {
    /// `element` is the column's entry in the schema.
    pub fn new(element: &Node) -> io::Result<Self> {
        let name = element.text(4).ok_or_else(damaged)?.to_owned();
        let is_optional = element.number(3) == Some(OPTIONAL);
        let is_single = is_optional || element.number(3) == Some(REQUIRED);
        let kind = match (element.number(1).filter(|_| is_single), element.number(6)) {
            (Some(INT32), None | Some(INT_8..=INT_64)) => Type::I32,
            (Some(INT64), None | Some(INT_8..=INT_64)) => Type::I64,
            (Some(INT32), Some(UINT_8..=UINT_64)) => Type::U32,
            (Some(INT64), Some(UINT_8..=UINT_64)) => Type::U64,
            (Some(FLOAT), _) => Type::F32,
            (Some(DOUBLE), _) => Type::F64,
            (Some(BYTE_ARRAY), None | Some(UTF8)) => Type::Text,
            (Some(_), _) if is_optional => Type::Other,
            _ => return Err(of_other_type(&name)),
        };
        Ok(Self { name, kind, is_optional, ..Self::default() })
    }

    pub fn holds_text(&self) -> bool {
        self.kind == Type::Text
    }

    /// `chunk` is the footer's entry for this column in the next row group.
    pub fn begin_chunk(&mut self, chunk: &Node) -> io::Result<()> {
        let metadata = chunk.field(3).filter(|_| self.rows_left_in_page == 0).ok_or_else(damaged)?;
        self.is_compressed = match metadata.number(4).ok_or_else(damaged)? {
            UNCOMPRESSED => false,
            SNAPPY => true,
            _ => {
                return Err(io::Error::other(
                    "its compression is not Snappy; save it with Snappy or with none",
                ));
            }
        };
        // The dictionary comes first. Some writers give it the offset 0 where there is none.
        let start = metadata.number(11).filter(|&offset| offset > 0).or(metadata.number(9));
        let (start, length) = start.zip(metadata.number(7)).ok_or_else(damaged)?;
        self.pages = start as u64..start as u64 + length as u64;
        self.entries.clear();
        Ok(())
    }

    pub fn read_page(&mut self, file: &mut (impl BufRead + Seek)) -> Option<()> {
        file.seek(SeekFrom::Start(self.pages.start)).ok()?;
        let mut rest = io::Read::take(file, self.pages.end - self.pages.start);
        let header = Node::read(&mut rest)?;
        let stored = bytes(&mut rest, header.number(3)? as u64)?;
        self.pages.start = self.pages.end - rest.limit();
        match header.number(1)? {
            DICTIONARY_PAGE if self.kind == Type::Other => Some(()),
            DICTIONARY_PAGE => self.set_dictionary(header.field(7)?.number(1)?, stored),
            DATA_PAGE => {
                let (header, data) = (header.field(5)?, decompress(stored, self.is_compressed)?);
                let (mut values, mut levels) = (&data[..], &[][..]);
                if self.is_optional {
                    levels = split_counted(&mut values).filter(|_| header.number(3) == Some(RLE))?;
                }
                self.set_page(header.number(1)?, levels, header.number(2)?, values)
            }
            DATA_PAGE_V2 => {
                // The levels are not compressed. Those of repetition come first, and mean nothing in a flat table.
                let (header, mut values) = (header.field(8)?, &stored[..]);
                values.split_off(..header.number(6)?)?;
                let levels = values.split_off(..header.number(5)?)?;
                let values = decompress(values.to_vec(), self.is_compressed && header.number(7) != Some(0))?;
                self.set_page(header.number(1)?, levels, header.number(4)?, &values)
            }
            _ => None,
        }
    }

    fn set_dictionary(&mut self, entries: usize, stored: Vec<u8>) -> Option<()> {
        self.dictionary = decompress(stored, self.is_compressed)?;
        let mut rest = &self.dictionary[..];
        for _ in 0..entries {
            self.entries.push(self.dictionary.len() - rest.len());
            self.kind.split(&mut rest)?;
        }
        Some(())
    }

    fn set_page(&mut self, rows: usize, levels: &[u8], encoding: usize, values: &[u8]) -> Option<()> {
        (self.rows_left_in_page, self.levels, self.next_plain) = (rows, Hybrid::new(levels, 1)?, 0);
        (self.indexes, self.plain) = match (encoding, values) {
            _ if self.kind == Type::Other => (None, Vec::new()),
            (PLAIN_DICTIONARY | RLE_DICTIONARY, [bits, indexes @ ..]) => {
                (Some(Hybrid::new(indexes, *bits)?), Vec::new())
            }
            _ => (None, to_plain(encoding, values, self.kind.width())?),
        };
        Some(())
    }

    /// The page must have a row left.
    pub fn next_cell(&mut self) -> io::Result<Value<'_>> {
        self.rows_left_in_page -= 1;
        if self.is_optional && self.levels.next().ok_or_else(damaged)? == 0 {
            Ok(if self.holds_text() { Value::Text("") } else { Value::Real(f64::NAN) })
        } else if self.kind == Type::Other {
            Err(of_other_type(&self.name))
        } else {
            self.next_value().ok_or_else(damaged)
        }
    }

    fn next_value(&mut self) -> Option<Value<'_>> {
        if let Some(indexes) = &mut self.indexes {
            return self.kind.split(&mut self.dictionary.get(*self.entries.get(indexes.next()?)?..)?);
        }
        let mut rest = &self.plain[self.next_plain..];
        let cell = self.kind.split(&mut rest);
        self.next_plain = self.plain.len() - rest.len();
        cell
    }
}

fn of_other_type(column: &str) -> io::Error {
    io::Error::other(format!("the column `{column}` holds neither numbers nor text"))
}

fn decompress(stored: Vec<u8>, is_compressed: bool) -> Option<Vec<u8>> {
    if !is_compressed || stored.is_empty() {
        return Some(stored);
    }
    snap::raw::decompress_len(&stored).ok().filter(|&length| length <= MAX_COMPRESSION * stored.len())?;
    snap::raw::Decoder::new().decompress_vec(&stored).ok()
}
