//! Statistics of a variable over a list, worked out on the device by `step/reduce.cuh`.

use super::abi::{ReduceJob, SCAN_THREADS};
use super::device_state::DeviceState;
use crate::device::Launch;
use crate::diagnostic::Result;
use crate::model::agents::{Agent, Number, Record, Row, Scalar};
use crate::model::step_formulas::Statistic;

const MOST_BLOCKS: u64 = 256;
const AGENTS_PER_BLOCK: u64 = 4096;
const WARP: u32 = 32;
/// The room for all partial results, each of which is four words.
pub const MOST_BYTES: usize = 32 * MOST_BLOCKS as usize * (SCAN_THREADS / WARP) as usize;

pub struct Reduced {
    pub sum: Number,
    pub least: Number,
    pub greatest: Number,
    pub matches: u64,
}

/// At least one value on the device, each `stride` bytes after the one before.
pub struct Values {
    pub first: u64,
    pub stride: u64,
    pub count: u64,
    pub scalar: Scalar,
}

/// Where the component `part` of a variable lies in a list's buffer: the offset of the first agent's value, and the
/// distance to the next one's.
pub fn place_of(agent: &Agent, variable: usize, part: usize) -> (usize, usize) {
    let (own, record) = (&agent.variables[variable], Record::of(&agent.variables));
    let (scalar, lanes) = (own.kind.scalar, own.kind.lanes);
    let (start, stride) = match own.length {
        None => (Row::of(&agent.variables).offsets[variable], record.bytes),
        Some(_) => {
            let earlier = agent.variables[..variable].iter().filter(|other| other.length.is_some()).count();
            let start = record.buffer(&agent.variables, agent.capacity).offsets[1 + earlier];
            (start + part / lanes * own.kind.bytes() * agent.capacity as usize, own.kind.bytes())
        }
    };
    (start + part % lanes * scalar.bytes(), stride)
}

impl Statistic {
    /// The statistic over some lists, which hold `agents` agents in all.
    pub fn of(self, lists: &[Reduced], agents: u64) -> f64 {
        let sum = lists.iter().fold(0.0, |sum, list| sum + list.sum.real());
        match self {
            Self::Sum => sum,
            Self::Mean => sum / agents as f64,
            Self::Least => lists.iter().fold(f64::NAN, |least, list| least.min(list.least.real())),
            Self::Greatest => {
                lists.iter().fold(f64::NAN, |greatest, list| greatest.max(list.greatest.real()))
            }
        }
    }
}

impl DeviceState<'_> {
    /// Reduces the component `part` of a variable over a list, and counts the agents in which it equals `wanted`.
    /// Returns None for an empty list.
    pub fn reduce(&self, list: usize, variable: usize, part: usize, wanted: u64) -> Result<Option<Reduced>> {
        let (agent, on_device) = (self.agent(list), self.control.lists[list]);
        if on_device.count == 0 {
            return Ok(None);
        }
        let ((start, stride), scalar) =
            (place_of(agent, variable, part), agent.variables[variable].kind.scalar);
        let values = Values {
            first: on_device.buffer + start as u64,
            stride: stride as u64,
            count: on_device.count,
            scalar,
        };
        self.reduce_values(values, wanted).map(Some)
    }

    pub fn reduce_values(
        &self,
        Values { first, stride, count, scalar }: Values,
        wanted: u64,
    ) -> Result<Reduced> {
        let blocks = count.div_ceil(AGENTS_PER_BLOCK).min(MOST_BLOCKS) as u32;
        let job = ReduceJob { first, stride, count, scalar: scalar as u64, wanted, parts: self.parts };
        // SAFETY: the job is a `ReduceJob`, over live values and with room for every part.
        unsafe {
            self.module.start(&Launch {
                kernel: "cf_reduce".to_owned(),
                blocks,
                threads: SCAN_THREADS,
                shared_bytes: 0,
                overlaps: false,
                job: bytemuck::cast_slice(&[job]).to_vec(),
            })
        }?;
        let mut bytes =
            vec![0; 32 * (blocks * if self.device.is_gpu() { SCAN_THREADS / WARP } else { 1 }) as usize];
        self.read(self.parts, 0, &mut bytes)?;

        let wide = match scalar {
            _ if scalar.is_real() => Scalar::F64,
            _ if scalar.is_signed() => Scalar::I64,
            _ => Scalar::U64,
        };
        let column = |word: usize| bytes.chunks(32).map(move |part| wide.get(&part[8 * word..]));
        let extreme = |word, is_better: fn(&Number, &Number) -> bool| {
            column(word)
                .reduce(|best, other| if is_better(&other, &best) { other } else { best })
                .unwrap_or(Number::Whole(0))
        };
        let sum = column(0).reduce(|sum, part| match (sum, part) {
            (Number::Whole(a), Number::Whole(b)) => Number::Whole(a + b),
            _ => Number::Real(sum.real() + part.real()),
        });
        let matches = bytes.chunks(32).map(|part| Scalar::U64.get(&part[24..]).whole() as u64).sum();
        let sum = sum.unwrap_or(Number::Whole(0));
        Ok(Reduced { sum, least: extreme(1, Number::lt), greatest: extreme(2, Number::gt), matches })
    }
}
