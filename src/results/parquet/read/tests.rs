//! What the `parquet` crate writes is read back.

use std::io::Cursor;
use std::sync::Arc;

use parquet::basic::{Compression, Encoding};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::*;

const SCHEMA: &str = "message table {
    required int32 i32; optional int32 u32 (UINT_32); optional int64 i64; required int64 u64 (UINT_64);
    required float f32; optional double f64; optional binary text (UTF8);
}";

/// Runs of equal words, then small steps, then words that take all 64 bits.
fn word(row: u64) -> u64 {
    match row % 400 {
        0..60 => row / 25,
        60..250 => 3 * row + row % 7,
        _ => row.wrapping_mul(0x9e37_79b9_7f4a_7c15),
    }
}

/// Scattered nulls, and enough in a row to fill a page.
fn is_null(row: u64) -> bool {
    row % 11 == 3 || (500..900).contains(&row)
}

fn text(word: u64) -> String {
    format!("é{{{word}}}")
}

fn file(schema: &str, groups: &[std::ops::Range<u64>], properties: WriterPropertiesBuilder) -> Vec<u8> {
    let (schema, mut bytes) = (Arc::new(parse_message_type(schema).unwrap()), Vec::new());
    let properties = properties.set_write_batch_size(50).set_data_page_row_count_limit(150).build();
    let mut writer = SerializedFileWriter::new(&mut bytes, schema.clone(), Arc::new(properties)).unwrap();
    for rows in groups {
        let mut group = writer.next_row_group().unwrap();
        for field in schema.get_fields() {
            let is_there = |row: &u64| !(field.is_optional() && is_null(*row));
            let levels = Vec::from_iter(rows.clone().map(|row| i16::from(is_there(&row))));
            let levels = field.is_optional().then_some(&levels[..]);
            let words = rows.clone().filter(is_there).map(word);
            let mut column = group.next_column().unwrap().unwrap();
            macro_rules! put {
                ($writer:ident, $convert:expr) => {
                    $writer.write_batch(&Vec::from_iter(words.map($convert)), levels, None).unwrap()
                };
            }
            match column.untyped() {
                ColumnWriter::Int32ColumnWriter(writer) => put!(writer, |word| word as i32),
                ColumnWriter::Int64ColumnWriter(writer) => put!(writer, |word| word as i64),
                ColumnWriter::FloatColumnWriter(writer) => put!(writer, |word| word as f32 / 7.0),
                ColumnWriter::DoubleColumnWriter(writer) => put!(writer, |word| word as f64 / -7.0),
                ColumnWriter::ByteArrayColumnWriter(writer) => {
                    put!(writer, |word| ByteArray::from(&text(word)[..]))
                }
                ColumnWriter::BoolColumnWriter(writer) => put!(writer, |word| word % 2 == 0),
                _ => unreachable!("the schema has no other type"),
            };
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    writer.close().unwrap();
    bytes
}

/// The rows as text, so that NaN equals NaN.
fn rows(bytes: &[u8]) -> io::Result<Vec<String>> {
    let (mut reader, mut rows) = (Reader::open(Cursor::new(bytes))?, Vec::new());
    while let Some(cells) = reader.next_row()? {
        rows.push(format!("{cells:?}"));
    }
    Ok(rows)
}

fn expected(row: u64) -> String {
    let (word, optional) = (word(row), |real| if is_null(row) { f64::NAN } else { real });
    let reals = [
        f64::from(word as i32),
        optional(f64::from(word as u32)),
        optional(word as i64 as f64),
        word as f64,
        f64::from(word as f32 / 7.0),
        optional(word as f64 / -7.0),
    ];
    let text = if is_null(row) { String::new() } else { text(word) };
    format!("{:?}", [&reals.map(Value::Real)[..], &[Value::Text(&text)]].concat())
}

/// Both versions of pages with each encoding, with and without compression.
fn ways_to_write() -> Vec<WriterPropertiesBuilder> {
    let mut ways = Vec::new();
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        for compression in [Compression::UNCOMPRESSED, Compression::SNAPPY] {
            let start = WriterProperties::builder().set_writer_version(version).set_compression(compression);
            // Once the dictionary is full, version 1 goes on with plain values, and version 2 with deltas.
            let overflowing = start.clone().set_dictionary_page_size_limit(300);
            let split =
                (start.clone().set_dictionary_enabled(false).set_encoding(Encoding::BYTE_STREAM_SPLIT))
                    .set_column_encoding("text".into(), Encoding::DELTA_LENGTH_BYTE_ARRAY);
            ways.extend([start, overflowing, split]);
        }
    }
    ways
}

#[test]
fn every_type_reads_back_in_every_encoding() {
    for way in ways_to_write() {
        let bytes = file(SCHEMA, &[0..1, 1..1, 1..600, 600..700, 700..1500], way);
        assert_eq!(rows(&bytes).unwrap(), Vec::from_iter((0..1500).map(expected)));
        let reader = Reader::open(Cursor::new(bytes)).unwrap();
        assert_eq!(Vec::from_iter(reader.columns().skip(5)), [("f64", false), ("text", true)]);
    }
}

#[test]
fn other_types_are_refused_by_name() {
    for column in [
        "required boolean odd;",
        "required int32 odd (DATE);",
        "required int64 odd (DECIMAL(9, 2));",
        "repeated double odd;",
        "optional group odd { required double inner; }",
    ] {
        let bytes = file(&format!("message table {{ {column} }}"), &[], WriterProperties::builder());
        assert_eq!(rows(&bytes).unwrap_err().to_string(), "the column `odd` holds neither numbers nor text");
    }
}

#[test]
fn a_column_of_another_type_is_read_if_it_holds_only_nulls() {
    for column in ["optional boolean odd;", "optional int32 odd (DATE);"] {
        for way in ways_to_write().into_iter().step_by(3) {
            let rows_of =
                |group| rows(&file(&format!("message table {{ {column} }}"), &[group], way.clone()));
            assert_eq!(rows_of(500..900).unwrap(), vec!["[Real(NaN)]"; 400]);
            let refusal = rows_of(500..901).unwrap_err().to_string();
            assert_eq!(refusal, "the column `odd` holds neither numbers nor text");
        }
    }
}

#[test]
fn damage_to_any_byte_is_an_error_or_adds_no_rows() {
    for way in ways_to_write().into_iter().skip(3).take(6) {
        let whole = file(SCHEMA, std::slice::from_ref(&(245..255)), way.set_dictionary_page_size_limit(1));
        let refused = (0..whole.len()).filter(|&place| {
            let mut bytes = whole.clone();
            bytes[place] ^= 1 << (place % 8);
            assert!(rows(&whole[..place]).is_err());
            rows(&bytes).inspect(|rows| assert!(rows.len() <= 10, "byte {place}")).is_err()
        });
        assert!(refused.count() > 100);
    }
}
