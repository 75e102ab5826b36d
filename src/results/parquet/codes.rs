//! The codes of the format's `parquet.thrift`, which also numbers the fields of the footer and of page headers.

pub const MAGIC: &[u8] = b"PAR1";

// Physical types.
pub const INT32: usize = 1;
pub const INT64: usize = 2;
pub const FLOAT: usize = 4;
pub const DOUBLE: usize = 5;
pub const BYTE_ARRAY: usize = 6;

// Converted types, which say what a physical type stands for.
pub const UTF8: usize = 0;
pub const UINT_8: usize = 11;
pub const UINT_64: usize = 14;
pub const INT_8: usize = 15;
pub const INT_64: usize = 18;

// Whether a column may hold nulls.
pub const REQUIRED: usize = 0;
pub const OPTIONAL: usize = 1;

// Kinds of page.
pub const DATA_PAGE: usize = 0;
pub const DICTIONARY_PAGE: usize = 2;
pub const DATA_PAGE_V2: usize = 3;

// Encodings.
pub const PLAIN: usize = 0;
pub const PLAIN_DICTIONARY: usize = 2;
pub const RLE: usize = 3;
pub const DELTA_BINARY_PACKED: usize = 5;
pub const DELTA_LENGTH_BYTE_ARRAY: usize = 6;
pub const DELTA_BYTE_ARRAY: usize = 7;
pub const RLE_DICTIONARY: usize = 8;
pub const BYTE_STREAM_SPLIT: usize = 9;

// Compression.
pub const UNCOMPRESSED: usize = 0;
pub const SNAPPY: usize = 1;
