//! Parquet's hybrid of run-length encoding and bit packing, for dictionary indexes and definition levels.

use super::thrift::push_varint;

/// Values are packed in groups of this many.
const GROUP: usize = 8;
/// A shorter run is packed with its neighbours. This leaves enough after completing their last group.
const MIN_RUN: usize = 2 * GROUP;

/// Appends values of `bits` bits each, which come as pairs of a value and its number of repeats. The bytes do not depend
/// on how a run is split among pairs.
pub fn encode(runs: impl Iterator<Item = (u32, usize)>, bits: u32, out: &mut Vec<u8>) {
    let mut encoder = Encoder { bits, packed: Vec::new(), packed_values: 0, partial: 0, partial_bits: 0 };
    let (mut value, mut length) = (0, 0);
    for (next, repeats) in runs {
        if next != value {
            encoder.add(value, length, out);
            (value, length) = (next, 0);
        }
        length += repeats;
    }
    encoder.add(value, length, out);
    encoder.end_packed(0, out);
}

struct Encoder {
    bits: u32,
    /// The values since the last run.
    packed: Vec<u8>,
    packed_values: usize,
    /// The bits that are not yet in `packed`.
    partial: u64,
    partial_bits: u32,
}

impl Encoder {
    #[inline(always)]
    fn add(&mut self, value: u32, length: usize, out: &mut Vec<u8>) {
        if length < MIN_RUN {
            for _ in 0..length {
                self.pack(value);
            }
            return;
        }
        let left = length - self.end_packed(value, out);
        push_varint(out, (left as u64) << 1);
        out.extend_from_slice(&value.to_le_bytes()[..self.bits.div_ceil(8) as usize]);
    }

    #[inline(always)]
    fn pack(&mut self, value: u32) {
        self.partial |= u64::from(value) << self.partial_bits;
        self.partial_bits += self.bits;
        self.packed_values += 1;
        if self.partial_bits >= u32::BITS {
            self.packed.extend_from_slice(&(self.partial as u32).to_le_bytes());
            self.partial >>= u32::BITS;
            self.partial_bits -= u32::BITS;
        }
    }

    /// Writes the packed values. Their last group is completed with copies of `filler`, whose number is returned.
    fn end_packed(&mut self, filler: u32, out: &mut Vec<u8>) -> usize {
        let lacking = self.packed_values.next_multiple_of(GROUP) - self.packed_values;
        (0..lacking).for_each(|_| self.pack(filler));
        if self.packed_values > 0 {
            push_varint(out, ((self.packed_values / GROUP) as u64) << 1 | 1);
            out.append(&mut self.packed);
            out.extend_from_slice(&self.partial.to_le_bytes()[..self.partial_bits as usize / 8]);
            (self.packed_values, self.partial, self.partial_bits) = (0, 0, 0);
        }
        lacking
    }
}
