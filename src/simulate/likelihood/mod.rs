//! Turns the simulations of parameter vectors into their likelihoods and derivatives, on the device that made them.

mod abi;
mod tiles;

use std::collections::BTreeMap;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};

pub use abi::{Simulated, Totals};
pub use tiles::Tiles;

use super::ensemble::{STATUS_WORDS, Simulator};
use crate::abi::with_checks;
use crate::device::buffer::Buffer;
use crate::device::{Device, Launch, Loader, Memory, Module, Sources};
use crate::diagnostic::Result;
use crate::emit::likelihood::FILE;
use abi::{Job, TILE_ROWS};

/// A block of the CPU is worth waking a thread for if it has about this many measurements.
const MEASUREMENTS_PER_CPU_BLOCK: usize = 2000;
/// Blocks for each thread of the CPU, so that they end together.
const CPU_BLOCKS_PER_THREAD: usize = 4;

/// The kernel `likelihood` with a problem's data, and the memory for its answers.
pub struct Likelihoods<'a> {
    device: &'a dyn Device,
    module: Arc<dyn Module>,
    /// What the job's constant addresses point to.
    _data: Vec<Box<dyn Memory + 'a>>,
    job: Job,
    vector_words: [usize; 2],
    /// In the order of the fields of [`Answers`].
    answers: [Buffer<'a>; 4],
}

/// Room for the answers of some vectors, one vector after another. What is empty is not computed.
#[derive(Default)]
pub struct Answers<'a> {
    pub totals: &'a mut [Totals],
    pub gradients: &'a mut [f64],
    pub matrices: &'a mut [f64],
    pub simulated: &'a mut [Simulated],
}

pub fn compile(loader: Loader, files: &BTreeMap<String, String>) -> Result<Arc<dyn Module>> {
    let files = &|| with_checks(files, abi::checks());
    loader.module(Sources { part: "likelihood", main: FILE, files }, Vec::new())
}

impl<'a> Likelihoods<'a> {
    pub fn new(device: &'a dyn Device, module: Arc<dyn Module>, tiles: &Tiles) -> Result<Self> {
        let mut data = Vec::new();
        let mut upload = |bytes: &[u8]| -> Result<u64> {
            let memory = device.upload(if bytes.is_empty() { &[0] } else { bytes })?;
            let address = memory.address();
            data.push(memory);
            Ok(address)
        };
        let job = Job {
            tiles: upload(cast_slice(&tiles.tiles))?,
            measurements: upload(cast_slice(&tiles.measurements))?,
            arguments: upload(cast_slice(&tiles.arguments))?,
            column_parameters: upload(cast_slice(&tiles.column_parameters))?,
            log_bases: upload(cast_slice(&tiles.log_bases))?,
            parameter_count: tiles.log_bases.len() as u32,
            measurement_count: tiles.measurements.len() as u32,
            tile_count: tiles.tiles.len() as u32,
            output_count: tiles.outputs as u32,
            status_words: STATUS_WORDS as u32,
            ..Job::default()
        };
        let buffer = || Buffer::new(device);
        let answers = [buffer()?, buffer()?, buffer()?, buffer()?];
        Ok(Self { device, module, _data: data, job, vector_words: tiles.vector_words, answers })
    }

    /// Fills `answers`. The derivatives and the simulated values of a vector whose simulation has failed are undefined.
    ///
    /// # Safety
    /// The simulator must be of the same problem and device. It must just have simulated a vector for each of
    /// `answers.totals`, with sensitivities exactly if `answers.gradients` is not empty.
    pub unsafe fn evaluate(&mut self, simulator: &Simulator, answers: Answers) -> Result<()> {
        let Answers { totals, gradients, matrices, simulated } = answers;
        let (vectors, n, rows) =
            (totals.len(), self.job.parameter_count as usize, self.job.measurement_count as usize);
        let fills = |length: usize, each: usize| length == 0 || length == vectors * each;
        assert!(fills(gradients.len(), n) && fills(matrices.len(), n * n) && fills(simulated.len(), rows));
        let vector_words = self.vector_words[usize::from(!gradients.is_empty())] as u64;
        let wanted: [&mut [u8]; 4] = [
            cast_slice_mut(totals),
            cast_slice_mut(gradients),
            cast_slice_mut(matrices),
            cast_slice_mut(simulated),
        ];
        let mut addresses = [0; 4];
        for index in (0..wanted.len()).filter(|&index| !wanted[index].is_empty()) {
            addresses[index] = self.answers[index].reserve(wanted[index].len())?;
        }
        let [totals, gradients, matrices, simulated] = addresses;
        let job = Job {
            vectors: simulator.vectors().address(),
            cells: simulator.table().address(),
            statuses: simulator.statuses().address(),
            vector_words,
            totals,
            gradients,
            matrices,
            simulated,
            vector_count: vectors as u32,
            ..self.job
        };
        let blocks = match self.device.is_gpu() {
            true => vectors,
            false => (vectors * rows * if gradients == 0 { 1 } else { 4 } / MEASUREMENTS_PER_CPU_BLOCK)
                .min(CPU_BLOCKS_PER_THREAD * self.device.units())
                .clamp(1, vectors),
        };
        let launch = Launch {
            kernel: "likelihood".to_owned(),
            blocks: blocks as u32,
            threads: TILE_ROWS,
            shared_bytes: 0,
            overlaps: false,
            job: cast_slice(&[job]).to_vec(),
        };
        // SAFETY: the answers' memory was sized for this job, and the caller vouches for the simulator's. Reading waits for
        // the launch.
        unsafe { self.module.start(&launch) }?;
        self.answers.iter().zip(wanted).try_for_each(|(buffer, into)| buffer.read_into(into))
    }
}
