//! Encodes chunks as records. A record is a letter for its kind, then 64-bit numbers, then lists. A list is its length
//! in bytes followed by those bytes.

use std::io::{self, Read, Write};
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use serde::de::DeserializeOwned;

use super::ShardHeader;
use crate::results::parts::{ObjectColumns, ResultChunk, Sums};
use crate::results::population::Tallies;

const _: () = assert!(cfg!(target_endian = "little"), "lists are written as they lie in memory");

pub fn put(out: &mut impl Write, kind: u8, numbers: &[u64], lists: &[&[u8]]) -> io::Result<()> {
    out.write_all(&[kind])?;
    out.write_all(cast_slice(numbers))?;
    lists.iter().try_for_each(|list| {
        out.write_all(&(list.len() as u64).to_le_bytes())?;
        out.write_all(list)
    })
}

pub fn write_header(out: &mut impl Write, header: &ShardHeader) -> io::Result<()> {
    put(out, b'H', &[], &[&serde_json::to_vec(header)?])
}

pub fn write(out: &mut impl Write, chunk: &ResultChunk) -> io::Result<()> {
    match chunk {
        ResultChunk::ObjectColumns { set, object_columns } => put(
            out,
            b'P',
            &[*set],
            &[&serde_json::to_vec(&object_columns.names)?, cast_slice(&object_columns.columns)],
        ),
        ResultChunk::Reals { run, row, rows, swept, values } => {
            put(out, b'R', &[*run, *row, *rows], &[cast_slice(swept), cast_slice(values)])
        }
        ResultChunk::Counts { run, step, swept, counts } => {
            put(out, b'C', &[*run, *step], &[cast_slice(swept), cast_slice(counts)])
        }
        ResultChunk::Sums { set, swept, sums } => {
            let numbers = [*set, sums.rows, sums.complete_rows, sums.last_step, sums.omits_last.into()];
            put(
                out,
                b'S',
                &numbers,
                &[cast_slice(swept), cast_slice(&sums.in_row), cast_slice(&sums.carried)],
            )
        }
        ResultChunk::Tallies { set, swept, is_whole, tallies } => {
            put(out, b'T', &[*set, (*is_whole).into()], &[cast_slice(swept), cast_slice(&tallies.encode())])
        }
        ResultChunk::States { run, swept, lengths, words } => {
            put(out, b'E', &[*run], &[cast_slice(swept), cast_slice(lengths), cast_slice(words)])
        }
        ResultChunk::Failed(failed) => put(out, b'F', &[], &[&serde_json::to_vec(failed)?]),
        ResultChunk::Checked(end) => put(out, b'K', &[*end], &[]),
        ResultChunk::Done(record) => put(out, b'D', &[], &[&serde_json::to_vec(record)?]),
    }
}

pub fn take<T: Pod>(source: &mut impl Read) -> io::Result<T> {
    let mut value = T::zeroed();
    source.read_exact(bytemuck::bytes_of_mut(&mut value)).map(|()| value)
}

/// Reads the letter of a record, which must be `kind`, and its numbers.
pub fn numbers<const N: usize>(source: &mut impl Read, kind: u8) -> io::Result<[u64; N]> {
    let mut numbers = [0; N];
    if take::<u8>(source)? != kind {
        return Err(io::ErrorKind::InvalidData.into());
    }
    source.read_exact(bytemuck::cast_slice_mut(&mut numbers)).map(|()| numbers)
}

/// Reads a list. The vector grows as bytes arrive, so a damaged length cannot cause a huge allocation.
pub fn list<T: Pod>(source: &mut impl Read) -> io::Result<Vec<T>> {
    let (bytes, mut items) = (take::<u64>(source)? as usize, Vec::new());
    if !bytes.is_multiple_of(size_of::<T>()) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    while items.len() < bytes / size_of::<T>() {
        let start = items.len();
        items.resize((bytes / size_of::<T>()).min(start + (1 << 16)), T::zeroed());
        source.read_exact(bytemuck::cast_slice_mut(&mut items[start..]))?;
    }
    Ok(items)
}

pub fn json<T: DeserializeOwned>(source: &mut impl Read) -> io::Result<T> {
    serde_json::from_slice(&list(source)?).map_err(|_| io::ErrorKind::InvalidData.into())
}

pub fn read_header(source: &mut impl Read) -> io::Result<ShardHeader> {
    if take::<u8>(source)? == b'H' { json(source) } else { Err(io::ErrorKind::InvalidData.into()) }
}

pub fn read(source: &mut impl Read) -> io::Result<ResultChunk> {
    Ok(match take(source)? {
        b'P' => {
            let set = take(source)?;
            ResultChunk::ObjectColumns {
                set,
                object_columns: Arc::new(ObjectColumns { names: json(source)?, columns: list(source)? }),
            }
        }
        b'R' => {
            let [run, row, rows] = take(source)?;
            ResultChunk::Reals { run, row, rows, swept: list(source)?, values: list(source)? }
        }
        b'C' => {
            let [run, step] = take(source)?;
            ResultChunk::Counts { run, step, swept: list(source)?, counts: list(source)? }
        }
        b'S' => {
            let [set, rows, complete_rows, last_step, omits] = take::<[u64; 5]>(source)?;
            let (swept, in_row, carried) = (list(source)?, list(source)?, list(source)?);
            let sums = Sums {
                in_row,
                carried,
                rows,
                complete_rows,
                last_step,
                omits_last: omits != 0,
                compacted_len: 0,
            };
            ResultChunk::Sums { set, swept, sums }
        }
        b'T' => {
            let ([set, is_whole], swept) = (take::<[u64; 2]>(source)?, list(source)?);
            let tallies = Tallies::decode(&list(source)?).ok_or(io::ErrorKind::InvalidData)?;
            ResultChunk::Tallies { set, swept, is_whole: is_whole != 0, tallies }
        }
        b'E' => {
            let run = take(source)?;
            ResultChunk::States { run, swept: list(source)?, lengths: list(source)?, words: list(source)? }
        }
        b'F' => ResultChunk::Failed(json(source)?),
        b'K' => ResultChunk::Checked(take(source)?),
        b'D' => ResultChunk::Done(json(source)?),
        _ => return Err(io::ErrorKind::InvalidData.into()),
    })
}
