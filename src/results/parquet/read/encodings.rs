//! Decodes the values of a page. The encodings that Cytoforge does not write are first turned into the plain one.

use super::thrift::{signed, varint};
use crate::results::parquet::codes::*;

/// A few bytes of deltas can stand for any number of values. Writers end a page at about 1 MiB.
const MAX_EXPANDED_BYTES: usize = 1 << 28;

/// Reads the hybrid of run-length encoding and bit packing, in which dictionary indexes and definition levels come.
#[derive(Default)]
pub struct Hybrid {
    bytes: Vec<u8>,
    bits: usize,
    /// The byte at which the next run begins.
    next_run: usize,
    left_in_run: usize,
    /// The bit at which the next value begins, and how far it moves with each value: not at all in a run of repeats.
    at: usize,
    step: usize,
}

impl Hybrid {
    pub fn new(bytes: &[u8], bits: u8) -> Option<Self> {
        (bits <= 32).then(|| Self { bytes: bytes.to_vec(), bits: bits.into(), ..Self::default() })
    }

    pub fn next(&mut self) -> Option<usize> {
        while self.left_in_run == 0 {
            let mut rest = self.bytes.get(self.next_run..)?;
            let head = u32::try_from(varint(&mut rest)?).ok()? as usize;
            let (start, count) = (self.bytes.len() - rest.len(), head >> 1);
            (self.left_in_run, self.step, self.next_run) = match head & 1 {
                0 => (count, 0, start + self.bits.div_ceil(8)),
                _ => (8 * count, self.bits, start + count * self.bits),
            };
            self.at = 8 * start;
        }
        let value = unpack(&self.bytes, self.at, self.bits)?;
        self.at += self.step;
        self.left_in_run -= 1;
        Some(value as usize)
    }
}

/// The number of at most 64 `bits` that begins at bit `at`.
fn unpack(bytes: &[u8], at: usize, bits: usize) -> Option<u64> {
    let spanned = bytes.get(at / 8..(at + bits).div_ceil(8))?;
    let word = spanned.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte));
    Some((word >> (at % 8) & ((1 << bits) - 1)) as u64)
}

/// Splits off bytes that follow their length, as a plain text does.
pub fn split_counted<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(input.split_off(..4)?.try_into().ok()?);
    input.split_off(..length as usize)
}

/// A page's values in the plain encoding. `width` is the bytes of a number, or None for text.
pub fn to_plain(encoding: usize, mut input: &[u8], width: Option<usize>) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    match (encoding, width) {
        // A page of nulls may have no values at all.
        _ if input.is_empty() => {}
        (PLAIN, _) => plain.extend_from_slice(input),
        (BYTE_STREAM_SPLIT, Some(width)) => {
            let count = input.len() / width;
            plain.extend((0..count * width).map(|place| input[place % width * count + place / width]));
        }
        (DELTA_BINARY_PACKED, Some(width)) => {
            for whole in deltas(&mut input)? {
                plain.extend_from_slice(&whole.to_le_bytes()[..width]);
            }
        }
        (DELTA_LENGTH_BYTE_ARRAY | DELTA_BYTE_ARRAY, None) => {
            // Under the second encoding, each text begins with some bytes of the text before it.
            let shared = if encoding == DELTA_BYTE_ARRAY { deltas(&mut input)? } else { Vec::new() };
            let mut text = Vec::new();
            for (place, length) in deltas(&mut input)?.into_iter().enumerate() {
                text.truncate(shared.get(place).map_or(0, |&shared| shared as u32 as usize));
                text.extend_from_slice(input.split_off(..length as u32 as usize)?);
                plain.extend_from_slice(&(text.len() as u32).to_le_bytes());
                plain.extend_from_slice(&text);
                if plain.len() > MAX_EXPANDED_BYTES {
                    return None;
                }
            }
        }
        _ => return None,
    }
    Some(plain)
}

/// Splits off integers that are stored as differences. A block has its least difference, and miniblocks of the packed rest.
fn deltas(input: &mut &[u8]) -> Option<Vec<i64>> {
    let mut size = || Some(u32::try_from(varint(input)?).ok()? as usize);
    let (block, miniblocks, count) = (size()?, size()?, size()?);
    let per_miniblock = block.checked_div(miniblocks).filter(|_| count <= MAX_EXPANDED_BYTES / 8)?;
    let mut last = signed(input)?;
    let mut wholes = vec![last; count.min(1)];
    while wholes.len() < count {
        let least = signed(input)?;
        for &bits in input.split_off(..miniblocks)? {
            // The miniblocks after the last value have a width, which may be any, and no bytes.
            if wholes.len() == count {
                break;
            }
            let bits = (bits <= 64).then_some(usize::from(bits))?;
            let packed = input.split_off(..per_miniblock * bits / 8)?;
            for place in 0..per_miniblock.min(count - wholes.len()) {
                last = last.wrapping_add(least).wrapping_add(unpack(packed, place * bits, bits)? as i64);
                wholes.push(last);
            }
        }
    }
    Some(wholes)
}
