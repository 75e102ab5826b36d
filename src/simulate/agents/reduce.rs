//! Statistics of a variable over a list, worked out on the device by `step/reduce.cuh`.

use super::abi::{self, ReduceJob, RunValues, SCAN_THREADS};
use super::device_state::DeviceState;
use super::memory::BatchMemory;
use crate::device::buffer::Buffer;
use crate::device::{Device, Launch};
use crate::diagnostic::Result;
use crate::model::agents::{Agent, Number, Record, Row, Scalar};
use crate::model::step_formulas::Statistic;

const MOST_BLOCKS: u64 = 256;
const AGENTS_PER_BLOCK: u64 = 4096;
const WARP: u32 = crate::abi::WARP_LANES as u32;
/// A partial result is four words.
const PART_BYTES: usize = 32;
/// Runs that each ask for another value to be counted gain nothing from reducing all together. So between two steps
/// that is done only this often for one variable, or once for this many runs.
const LEAST_ATTEMPTS: usize = 8;
const RUNS_PER_ATTEMPT: usize = 16;

#[derive(Clone, Copy)]
pub struct Reduced {
    pub sum: Number,
    pub least: Number,
    pub greatest: Number,
    pub matches: u64,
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

/// The memory of a batch's reductions, and their results since the last step.
pub struct Reductions<'a> {
    runs: Buffer<'a>,
    parts: Buffer<'a>,
    known: Vec<Known>,
    /// For each run, how often the host has written to its memory.
    changes: Vec<u64>,
}

/// One reduction of all the runs of a batch.
struct Known {
    /// The list, the variable and its component.
    subject: [usize; 3],
    wanted: u64,
    /// For each run, the list that was reduced, and its count of changes at the time.
    inputs: Vec<(abi::List, u64)>,
    results: Vec<Option<Reduced>>,
}

impl<'a> Reductions<'a> {
    pub fn new(device: &'a dyn Device, runs: usize) -> Result<Self> {
        let (known, changes) = (Vec::new(), vec![0; runs]);
        Ok(Self { runs: Buffer::new(device)?, parts: Buffer::new(device)?, known, changes })
    }

    pub fn forget(&mut self) {
        self.known.clear();
    }

    pub fn note_change(&mut self, run: usize) {
        self.changes[run] += 1;
    }
}

impl DeviceState<'_> {
    /// Reduces the component `part` of a variable over a list, and counts the agents in which it equals `wanted`.
    /// Returns None for an empty list.
    ///
    /// The other runs of a batch are likely to ask the same, so the first to ask has it worked out for all.
    pub fn reduce(&self, list: usize, variable: usize, part: usize, wanted: u64) -> Result<Option<Reduced>> {
        let (memory, agent, own) = (&self.memory, self.agent(list), self.control.lists[list]);
        if own.count == 0 {
            return Ok(None);
        }
        let subject = [list, variable, part];
        let attempts = {
            let reductions = memory.reductions.borrow();
            let known = || reductions.known.iter().filter(|known| known.subject == subject);
            let inputs = (own, reductions.changes[self.index]);
            if let Some(known) =
                known().find(|known| known.wanted == wanted && known.inputs[self.index] == inputs)
            {
                return Ok(known.results[self.index]);
            }
            known().count()
        };
        let ((start, stride), scalar) =
            (place_of(agent, variable, part), agent.variables[variable].kind.scalar);
        let values = |list: &abi::List| [list.buffer.wrapping_add(start as u64), list.count];
        let has_failed_often = attempts > LEAST_ATTEMPTS.max(memory.runs / RUNS_PER_ATTEMPT);
        if memory.runs == 1 || has_failed_often || memory.list(self.index, list) != own {
            return Ok(memory.reduce(&[values(&own)], stride, scalar, wanted)?[0]);
        }
        // A count beyond the capacity is another run's fault, and is reported there.
        let usable =
            |list: abi::List| if list.count > agent.capacity.into() { abi::List::default() } else { list };
        let lists: Vec<_> = (0..memory.runs).map(|run| usable(memory.list(run, list))).collect();
        let results = memory.reduce(&Vec::from_iter(lists.iter().map(values)), stride, scalar, wanted)?;
        let reductions = &mut *memory.reductions.borrow_mut();
        let (result, inputs) =
            (results[self.index], lists.into_iter().zip(reductions.changes.clone()).collect());
        reductions.known.push(Known { subject, wanted, inputs, results });
        Ok(result)
    }
}

impl BatchMemory<'_> {
    /// Reduces some arrays on the device in one launch. Each is given by its address and its length, and has a value
    /// every `stride` bytes. An empty one gives None.
    pub fn reduce(
        &self,
        arrays: &[[u64; 2]],
        stride: usize,
        scalar: Scalar,
        wanted: u64,
    ) -> Result<Vec<Option<Reduced>>> {
        let of_run = |&[first, count]: &[u64; 2]| RunValues {
            first,
            count,
            blocks: count.div_ceil(AGENTS_PER_BLOCK).min(MOST_BLOCKS),
        };
        let runs: Vec<_> = arrays.iter().map(of_run).collect();
        let blocks_per_run = runs.iter().map(|run| run.blocks).max().unwrap_or(0);
        if blocks_per_run == 0 {
            return Ok(vec![None; runs.len()]);
        }
        let block_bytes = PART_BYTES * if self.device.is_gpu() { SCAN_THREADS / WARP } else { 1 } as usize;
        let (run_bytes, own) = (blocks_per_run as usize * block_bytes, &mut *self.reductions.borrow_mut());
        let job = ReduceJob {
            first: runs[0].first,
            stride: stride as u64,
            count: runs[0].count,
            scalar: scalar as u64,
            wanted,
            parts: own.parts.reserve((runs.len() * run_bytes).next_power_of_two())?,
            runs: if runs.len() > 1 { own.runs.fill(bytemuck::cast_slice(&runs))? } else { 0 },
            blocks_per_run,
        };
        // SAFETY: the job is a `ReduceJob`, over live values and with room for every part.
        unsafe {
            self.module.start(&Launch {
                kernel: "cf_reduce".to_owned(),
                blocks: runs.len() as u32 * blocks_per_run as u32,
                threads: SCAN_THREADS,
                shared_bytes: 0,
                overlaps: false,
                job: bytemuck::cast_slice(&[job]).to_vec(),
            })
        }?;
        let bytes = own.parts.read::<u8>(runs.len() * run_bytes)?;
        let combined = |(run, bytes): (&RunValues, &[u8])| {
            (run.blocks > 0).then(|| combine(&bytes[..run.blocks as usize * block_bytes], scalar))
        };
        Ok(runs.iter().zip(bytes.chunks(run_bytes)).map(combined).collect())
    }
}

/// Puts the kernel's partial results together.
fn combine(bytes: &[u8], scalar: Scalar) -> Reduced {
    let wide = match scalar {
        _ if scalar.is_real() => Scalar::F64,
        _ if scalar.is_signed() => Scalar::I64,
        _ => Scalar::U64,
    };
    let column = |word: usize| bytes.chunks(PART_BYTES).map(move |part| wide.get(&part[8 * word..]));
    let extreme = |word, is_better: fn(&Number, &Number) -> bool| {
        column(word)
            .reduce(|best, other| if is_better(&other, &best) { other } else { best })
            .unwrap_or(Number::Whole(0))
    };
    let sum = column(0).reduce(|sum, part| match (sum, part) {
        (Number::Whole(a), Number::Whole(b)) => Number::Whole(a + b),
        _ => Number::Real(sum.real() + part.real()),
    });
    let matches = bytes.chunks(PART_BYTES).map(|part| Scalar::U64.get(&part[24..]).whole() as u64).sum();
    let sum = sum.unwrap_or(Number::Whole(0));
    Reduced { sum, least: extreme(1, Number::lt), greatest: extreme(2, Number::gt), matches }
}
