//! A problem's kernels and memory on one device, which are kept from call to call.

use std::sync::Arc;

use super::{Effort, OpenProblem};
use crate::device::{CompileControl, Device, Loader};
use crate::diagnostic::Result;
use crate::results::summary::{Seconds, timed};
use crate::simulate::ensemble::{self, Simulator};
use crate::simulate::likelihood::{self, Answers, Likelihoods};

pub struct Resident {
    // `simulator` and `likelihoods` borrow `device`. They are declared before it, so they are dropped first.
    simulator: Simulator<'static>,
    likelihoods: Option<Likelihoods<'static>>,
    device: Arc<dyn Device>,
    /// Whether the kernels without and with sensitivities have been compiled.
    is_compiled: [bool; 2],
    /// The memory that a batch should take, and what it may take in order to fill the device.
    budget: [usize; 2],
    /// The memory of the largest batch so far.
    pub bytes: usize,
}

// SAFETY: device memory belongs to no thread, and every use of it first makes its device current.
unsafe impl Send for Resident {}

impl Drop for Resident {
    fn drop(&mut self) {
        let _ = self.device.make_current();
    }
}

impl Resident {
    pub(super) fn new(open: &OpenProblem, effort: Effort, device: Arc<dyn Device>) -> Result<Self> {
        // SAFETY: the `Arc` keeps the device in place for as long as the fields that borrow it, which never leave `self`.
        let borrowed: &'static dyn Device = unsafe { &*Arc::as_ptr(&device) };
        Ok(Self {
            budget: [ensemble::batch_bytes(borrowed)?, borrowed.free_memory()? / 2],
            simulator: Simulator::new(
                borrowed,
                &open.code.experiments,
                effort.accuracy,
                effort.max_work,
                None,
            )?,
            likelihoods: None,
            device,
            is_compiled: [false; 2],
            bytes: 0,
        })
    }

    /// For simulating single vectors, which do not repay compiling a kernel for values alone.
    pub(super) fn for_one_vector(
        open: &OpenProblem,
        effort: Effort,
        device: Arc<dyn Device>,
    ) -> Result<Self> {
        let mut resident = Self::new(open, effort, device)?;
        resident.simulator.has_one_kernel = true;
        Ok(resident)
    }

    pub fn is_on(&self, device: &Arc<dyn Device>) -> bool {
        Arc::ptr_eq(&self.device, device)
    }

    pub fn simulator(&self) -> &Simulator<'_> {
        &self.simulator
    }

    /// Compiles what has not been compiled: the simulations' kernel, and beside it the likelihood's.
    pub fn prepare(
        &mut self,
        open: &OpenProblem,
        control: CompileControl,
        sensitivities: bool,
        seconds: &mut Seconds,
    ) -> Result<()> {
        self.device.make_current()?;
        if self.is_compiled[usize::from(sensitivities)] {
            return Ok(());
        }
        // SAFETY: as in `new`.
        let device: &'static dyn Device = unsafe { &*Arc::as_ptr(&self.device) };
        let loader = |part: usize| Loader { device, control, compiled: &open.compiled[part] };
        let module = timed(&mut seconds.compile, || {
            std::thread::scope(|scope| {
                let beside = scope.spawn(|| {
                    device
                        .make_current()
                        .and_then(|()| likelihood::compile(loader(1), &open.code.likelihood.files))
                });
                self.simulator.compile(loader(0), &open.code.program, sensitivities)?;
                beside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        if self.likelihoods.is_none() {
            self.likelihoods = Some(Likelihoods::new(device, module, &open.code.tiles)?);
        }
        self.is_compiled[usize::from(sensitivities)] = true;
        Ok(())
    }

    /// How many vectors fill the device, and the most that a batch may have if each has an answer of `answer_bytes`.
    pub fn batch_sizes(&self, sensitivities: bool, answer_bytes: usize) -> [usize; 2] {
        let [usual, most] =
            self.budget.map(|bytes| bytes / self.bytes_per_vector(sensitivities, answer_bytes));
        let filling = self.simulator.vectors_at_once(sensitivities).min(most).max(1);
        [filling, usual.max(filling)]
    }

    fn bytes_per_vector(&self, sensitivities: bool, answer_bytes: usize) -> usize {
        (self.simulator.bytes_per_vector(sensitivities) + answer_bytes).max(1)
    }

    /// Simulates one batch of vectors, which are not scaled, and fills in its answers.
    pub fn evaluate(
        &mut self,
        open: &OpenProblem,
        control: CompileControl,
        vectors: &[f64],
        answers: Answers,
        seconds: &mut Seconds,
    ) -> Result<()> {
        let (count, sensitivities) = (answers.totals.len(), !answers.gradients.is_empty());
        self.prepare(open, control, sensitivities, seconds)?;
        self.bytes =
            self.bytes.max(count * self.bytes_per_vector(sensitivities, 0) + size_of_val(answers.matrices));
        let loader = Loader { device: &*self.device, control, compiled: &open.compiled[0] };
        let likelihoods = self.likelihoods.as_mut().expect("it has been prepared");
        timed(&mut seconds.simulate, || {
            self.simulator.simulate(loader, &open.code.program, vectors, count, sensitivities)?;
            // SAFETY: both were made for this problem and device, and the simulation matches the answers.
            unsafe { likelihoods.evaluate(&self.simulator, answers) }
        })
    }
}
