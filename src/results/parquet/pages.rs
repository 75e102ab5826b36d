//! Encodes a column of a row group as a column chunk: a page of data, after a dictionary if its values repeat.

use std::borrow::Cow;
use std::iter::repeat_n;

use bytemuck::cast_slice;
use rustc_hash::FxHashMap;

use super::codes::*;
use super::column::Column;
use super::hybrid;
use super::thrift::{self, List, Struct};
use crate::results::Kind;
use crate::results::output::Buffers;

/// Numbers get a dictionary if each occurs in this many rows on average.
const MIN_ROWS_PER_ENTRY: usize = 2;
/// A dictionary is given up early once it has this many entries, if nearly every row so far has needed a new one.
const ENTRIES_BEFORE_JUDGING: usize = 1 << 12;
/// Longer texts are left out of the statistics.
const MAX_BOUND_BYTES: usize = 256;

pub struct Page {
    pub header: Vec<u8>,
    pub compressed: Vec<u8>,
    uncompressed_bytes: usize,
}

pub struct ColumnChunk {
    /// The last page holds the data.
    pub pages: Vec<Page>,
    kind: Kind,
    rows: usize,
    nulls: usize,
    /// The least and the greatest value, by which readers skip row groups.
    bounds: Option<[Vec<u8>; 2]>,
}

/// The distinct words of a column, and the index among them of each word.
struct Dictionary {
    entries: Vec<u64>,
    indexes: Vec<u32>,
}

pub fn physical_type(kind: Kind) -> usize {
    match kind {
        Kind::Index | Kind::Count => INT64,
        Kind::Real => DOUBLE,
        Kind::Text => BYTE_ARRAY,
    }
}

impl ColumnChunk {
    pub fn encode(column: &Column, buffers: &Buffers) -> Self {
        let (mut pages, mut data) = (Vec::new(), definition_levels(column));
        let dictionary = Dictionary::of(column);
        let data = match &dictionary {
            Some(Dictionary { entries, indexes }) => {
                let header = Struct::default().i32(1, entries.len()).i32(2, PLAIN);
                pages.push(Page::new(DICTIONARY_PAGE, (7, header), &plain_entries(column, entries), buffers));
                let bits = entries.len().next_power_of_two().ilog2().max(1);
                data.push(bits as u8);
                hybrid::encode(indexes.iter().copied().zip(column.repeats()), bits, &mut data);
                Cow::from(data)
            }
            None if data.is_empty() && !column.has_repeats() => Cow::from(cast_slice(&column.words)),
            None => {
                let words = column.runs().flat_map(|(word, count)| repeat_n(word, count));
                words.for_each(|word| data.extend_from_slice(&word.to_le_bytes()));
                Cow::from(data)
            }
        };
        let encoding = if dictionary.is_some() { RLE_DICTIONARY } else { PLAIN };
        let header = Struct::default().i32(1, column.rows).i32(2, encoding).i32(3, RLE).i32(4, RLE);
        pages.push(Page::new(DATA_PAGE, (5, header), &data, buffers));
        let bounds = bounds(column, dictionary.as_ref().map_or(&column.words, |found| &found.entries));
        Self { pages, kind: column.kind, rows: column.rows, nulls: column.nulls.len(), bounds }
    }

    pub fn bytes(&self) -> u64 {
        self.pages.iter().map(Page::bytes).sum()
    }

    pub fn uncompressed_bytes(&self) -> u64 {
        self.pages.iter().map(|page| (page.header.len() + page.uncompressed_bytes) as u64).sum()
    }

    /// The chunk's entry in the footer, if it starts at byte `offset` of the file.
    pub fn describe(&self, name: &str, offset: u64) -> Struct {
        let has_dictionary = self.pages.len() > 1;
        let encodings = &[PLAIN, RLE, RLE_DICTIONARY][..2 + usize::from(has_dictionary)];
        let mut metadata = (Struct::default().i32(1, physical_type(self.kind)))
            .list(2, thrift::I32, List::of_integers(encodings))
            .list(3, thrift::BINARY, List::of_one_text(name))
            .i32(4, SNAPPY)
            .i64(5, self.rows as u64)
            .i64(6, self.uncompressed_bytes())
            .i64(7, self.bytes());
        metadata = match has_dictionary {
            true => metadata.i64(9, offset + self.pages[0].bytes()).i64(11, offset),
            false => metadata.i64(9, offset),
        };
        let mut statistics = Struct::default().i64(3, self.nulls as u64);
        if let Some([least, greatest]) = &self.bounds {
            statistics = statistics.binary(5, greatest).binary(6, least);
        }
        Struct::default().i64(2, 0).nested(3, metadata.nested(12, statistics))
    }
}

impl Page {
    /// `own_header` is the part of the header that is particular to this `kind` of page, with its field's id.
    fn new(kind: usize, own_header: (u8, Struct), data: &[u8], buffers: &Buffers) -> Self {
        let room = snap::raw::max_compress_len(data.len());
        let mut compressed = buffers.take(room);
        compressed.resize(room, 0);
        let length = snap::raw::Encoder::new().compress(data, &mut compressed);
        compressed.truncate(length.expect("a page is far smaller than Snappy's limit"));
        let header = Struct::default().i32(1, kind).i32(2, data.len()).i32(3, compressed.len());
        Self {
            header: header.nested(own_header.0, own_header.1).end(),
            compressed,
            uncompressed_bytes: data.len(),
        }
    }

    fn bytes(&self) -> u64 {
        (self.header.len() + self.compressed.len()) as u64
    }
}

impl Dictionary {
    /// None if the column is smaller without one. Text always has one.
    fn of(column: &Column) -> Option<Self> {
        if column.kind == Kind::Text {
            let indexes = column.words.iter().map(|&word| word as u32).collect();
            return Some(Self { entries: (0..column.texts.names.len() as u64).collect(), indexes });
        }
        let (mut entries, mut indexes) = (Vec::new(), Vec::with_capacity(column.words.len()));
        let (mut index_of, mut rows, mut index) = (FxHashMap::default(), 0, 0);
        for (word, count) in column.runs() {
            // Times come in the same order in every run, which saves looking them up.
            if entries.get(index as usize + 1) == Some(&word) {
                index += 1;
            } else {
                // Whole numbers as doubles differ only in their high bits, which the hash would otherwise not spread.
                index = *index_of.entry(word ^ word >> 32).or_insert(entries.len() as u32);
            }
            if index as usize == entries.len() {
                entries.push(word);
                let is_hopeless = entries.len() > ENTRIES_BEFORE_JUDGING && 16 * entries.len() > 15 * rows;
                if (is_hopeless && !column.is_axis) || entries.len() * MIN_ROWS_PER_ENTRY > column.rows {
                    return None;
                }
            }
            indexes.push(index);
            rows += count;
        }
        (!entries.is_empty()).then_some(Self { entries, indexes })
    }
}

fn plain_entries<'a>(column: &Column, entries: &'a [u64]) -> Cow<'a, [u8]> {
    if column.kind != Kind::Text {
        return Cow::from(cast_slice(entries));
    }
    let mut bytes = Vec::new();
    for text in &column.texts.names {
        bytes.extend_from_slice(&(text.len() as u32).to_le_bytes());
        bytes.extend_from_slice(text.as_bytes());
    }
    Cow::from(bytes)
}

/// For a column that may hold nulls: 0 for each null and 1 for each other row, after their length in bytes.
fn definition_levels(column: &Column) -> Vec<u8> {
    if column.kind != Kind::Count {
        return Vec::new();
    }
    let (mut runs, mut next, mut levels) = (Vec::new(), 0, Vec::new());
    for &null in &column.nulls {
        runs.extend([(1, null - next), (0, 1)]);
        next = null + 1;
    }
    runs.push((1, column.rows - next));
    hybrid::encode(runs.into_iter().filter(|run| run.1 > 0), 1, &mut levels);
    [&(levels.len() as u32).to_le_bytes()[..], &levels].concat()
}

/// The least and the greatest of a column's `words`, leaving out NaN.
fn bounds(column: &Column, words: &[u64]) -> Option<[Vec<u8>; 2]> {
    let words = words.iter().copied();
    let ends = match column.kind {
        Kind::Text => {
            let ends = [column.texts.names.iter().min()?, column.texts.names.iter().max()?];
            let are_short = ends.iter().all(|text| text.len() <= MAX_BOUND_BYTES);
            return are_short.then(|| ends.map(|text| text.as_bytes().to_vec()));
        }
        Kind::Count => [words.clone().min()?, words.max()?],
        Kind::Index => {
            [words.clone().min_by_key(|&word| word as i64)?, words.max_by_key(|&word| word as i64)?]
        }
        Kind::Real => {
            let (mut least, mut greatest) = (f64::INFINITY, f64::NEG_INFINITY);
            for real in words.map(f64::from_bits) {
                least = if real < least { real } else { least };
                greatest = if real > greatest { real } else { greatest };
            }
            // The format wants a bound of zero to take in both zeros.
            let least = if least == 0.0 { -0.0 } else { least };
            (least <= greatest).then_some([least, greatest + 0.0].map(f64::to_bits))?
        }
    };
    Some(ends.map(|word| word.to_le_bytes().to_vec()))
}
