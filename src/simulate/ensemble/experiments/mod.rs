//! Simulates every experiment of a fitting problem for each of many parameter vectors, and leaves the outputs on the device.

mod abi;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use super::abi::{Control, Description, Fault, FirstFault, Job};
use super::records::{RecordSizes, Records};
use super::{Accuracy, faults, kernels};
use crate::abi::{WARP_LANES, with_checks};
use crate::device::buffer::Buffer;
use crate::device::{Device, Kernel, Loader, Memory, Module, Shape, Sources};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::{self, MAIN_FILE, Program};
use crate::emit::reactions::experiments::Experiments;
use crate::emit::reactions::{Interface, Layout};
use crate::simulate::random;
use abi::{Batch, Uploaded};

/// The words of a vector's status. The first is 0 unless one of its runs has failed.
pub const STATUS_WORDS: usize = size_of::<FirstFault>() / size_of::<u64>();

/// The most steps of one run, unless the user gives a limit. A search tries many absurd parameter values, and the few runs
/// that explode or chatter would take most of its time. Runs that succeed seldom need a thousand steps at the default
/// tolerance. More are allowed for a tighter one, and where many measurements show a long or eventful experiment.
fn default_max_work(experiments: &Experiments, rtol: f64) -> u64 {
    const STEPS: usize = 5000;
    const STEPS_PER_STOP: usize = 20;
    const ORDER: f64 = 5.0;
    let stops = experiments.runs.iter().map(|run| run.times.len() + run.setup.changes.len()).max();
    let tightening = libm::pow((Accuracy::DEFAULT.rtol / rtol).max(1.0), 1.0 / ORDER);
    ((STEPS + STEPS_PER_STOP * stops.unwrap_or(0)) as f64 * tightening) as u64
}

/// The time limit of a launch, after which an interruption is noticed.
const LAUNCH: Duration = Duration::from_millis(50);

/// Keeps its kernels and its memory from call to call.
pub struct Simulator<'a> {
    device: &'a dyn Device,
    layout: Option<Layout>,
    /// What all jobs have in common.
    job: Job,
    uploaded: Uploaded<'a>,
    /// The number of a vector's pre-equilibrations, and of its other runs.
    counts: [usize; 2],
    /// The numbers that a vector has in the table, without sensitivities and with them.
    cells: [usize; 2],
    /// The kernels for values alone and for sensitivities.
    variants: [Option<Variant<'a>>; 2],
    /// Whether the kernel for sensitivities also serves calls that need only values. A GPU simulates many vectors faster with
    /// the kernel for values, which gives a run one thread and not one for each parameter.
    pub has_one_kernel: bool,
    control: Box<dyn Memory + 'a>,
    vectors: Buffer<'a>,
    table: Buffer<'a>,
    equilibria: Buffer<'a>,
    statuses: Buffer<'a>,
}

struct Variant<'a> {
    layout: Layout,
    module: Arc<dyn Module>,
    shape: Shape,
    /// The bytes of one steady state, and the spare bytes of their array.
    equilibrium_bytes: [u64; 2],
    sizes: RecordSizes,
    records: Option<Records<'a>>,
}

fn interface(program: &Program) -> Result<&Interface> {
    match &program.interface {
        program::Interface::Reactions(interface) => Ok(interface),
        _ => Err(Failure::new("the program is not that of a fitting problem")),
    }
}

impl<'a> Simulator<'a> {
    pub fn new(
        device: &'a dyn Device,
        experiments: &Experiments,
        accuracy: Accuracy,
        max_work: Option<u64>,
        layout: Option<Layout>,
    ) -> Result<Self> {
        let control = device.allocate(size_of::<Control>())?;
        let job = Job {
            control: control.address(),
            key: random::key(0),
            ticks: device.ticks(LAUNCH),
            rtol: accuracy.rtol,
            atol: accuracy.atol,
            max_step: accuracy.max_step.unwrap_or(f64::INFINITY),
            max_work: max_work.unwrap_or_else(|| default_max_work(experiments, accuracy.rtol)),
            input_count: experiments.estimated as u32,
            ..Job::default()
        };
        Ok(Self {
            device,
            layout,
            job,
            uploaded: Uploaded::new(device, experiments)?,
            counts: [experiments.preequilibrations.len(), experiments.runs.len()],
            cells: [false, true]
                .map(|sensitivities| experiments.starts(sensitivities)[experiments.runs.len()]),
            variants: [None, None],
            has_one_kernel: !device.is_gpu(),
            control,
            vectors: Buffer::new(device)?,
            table: Buffer::new(device)?,
            equilibria: Buffer::new(device)?,
            statuses: Buffer::new(device)?,
        })
    }

    fn variant_for(&self, sensitivities: bool) -> usize {
        usize::from(sensitivities || self.has_one_kernel || self.cells[0] == self.cells[1])
    }

    /// Compiles the kernel for such calls, unless that has been done.
    pub fn compile(&mut self, loader: Loader, program: &Program, sensitivities: bool) -> Result<()> {
        let (device, index) = (self.device, self.variant_for(sensitivities));
        if self.variants[index].is_some() {
            return Ok(());
        }
        let interface = interface(program)?;
        let layout = kernels::suitable(device, interface, self.layout)?[0];
        let (layout, macros) =
            if index == 0 { (Layout::Thread, &["CF_VALUES_ONLY"][..]) } else { (layout, &[][..]) };
        let files = || with_checks(&program.files, [super::abi::checks(program.format), abi::checks()]);
        let sources = Sources { part: "experiments", main: MAIN_FILE, files: &files };
        let module = loader.module(sources, kernels::build(program, layout, macros).defines)?;
        let memory = device.allocate(size_of::<Description>())?;
        // SAFETY: each of the two kernels takes the address of its answer, and the first answer is the longer one.
        let ask = |name| unsafe { module.kernel(name, Shape::SINGLE)?.launch(1, &[memory.address()]) };
        let description: Description = ask("describe").and_then(|()| memory.read(0))?;
        let equilibrium_bytes = ask("describe_equilibrium").and_then(|()| memory.read(0))?;
        let sizes = RecordSizes::new(device, description, interface.events.len())?;
        let shape = description.shape;
        self.variants[index] =
            Some(Variant { layout, module, shape, equilibrium_bytes, sizes, records: None });
        Ok(())
    }

    /// Simulates `count` vectors of unscaled parameters. A vector's results do not depend on the others.
    pub fn simulate(
        &mut self,
        loader: Loader,
        program: &Program,
        vectors: &[f64],
        count: usize,
        sensitivities: bool,
    ) -> Result<()> {
        assert_eq!(vectors.len(), count * self.job.input_count as usize);
        if u32::try_from(count * self.counts[1]).is_err() {
            return Err(Failure::new(format!("{count} parameter vectors are too many for one batch")));
        }
        self.compile(loader, program, sensitivities)?;
        let index = self.variant_for(sensitivities);
        let mut variant = self.variants[index].take().expect("it has been compiled");
        let outcome =
            self.simulate_with(&mut variant, vectors, count, sensitivities, loader.control.is_cancelled);
        self.variants[index] = Some(variant);
        outcome
    }

    fn simulate_with(
        &mut self,
        variant: &mut Variant<'a>,
        vectors: &[f64],
        count: usize,
        sensitivities: bool,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<()> {
        let (device, cells) = (self.device, self.cells[usize::from(sensitivities)]);
        let [equilibrium, spare] = variant.equilibrium_bytes.map(|bytes| bytes as usize);
        let mut batch = Batch {
            job: Job {
                inputs: self.vectors.fill(bytemuck::cast_slice(vectors))?,
                table: self.table.reserve(count * cells * size_of::<f64>())?,
                sets: count as u32,
                ..self.job
            },
            experiments: self.uploaded.experiments[usize::from(sensitivities)].address(),
            equilibria: self.equilibria.reserve(count * self.counts[0] * equilibrium + spare)?,
            equilibria_per_vector: self.counts[0] as u64,
            cells_per_vector: cells as u64,
        };
        let kernel = variant.module.kernel("advance", variant.shape)?;
        loop {
            let wanted = kernel.capacity().min(count * self.counts[1]).min(variant.sizes.affordable()).max(1);
            variant.records.take_if(|records| records.count < wanted);
            let records = match &mut variant.records {
                Some(records) => records,
                none => none.insert(variant.sizes.allocate(device, wanted)?),
            };
            batch.job.first_faults = self.statuses.zeroed(count * size_of::<FirstFault>())?;
            let mut faults = 0;
            for (first, runs) in [(0, self.counts[0]), (self.counts[0], self.counts[1])] {
                let (first_stream, runs_per_set, runs) = (first as u32, runs as u32, (count * runs) as u32);
                batch.job = records.serving(Job { first_stream, runs_per_set, runs, ..batch.job });
                faults += self.launch_until_done(&*kernel, variant.shape, batch, records, is_cancelled)?;
            }
            let statuses: Vec<FirstFault> = self.statuses.read(if faults > 0 { count } else { 0 })?;
            let has_failed_by =
                |kind| statuses.iter().filter_map(FirstFault::failure).any(|one| one.1.kind == kind);
            let Some(sizes) = variant.sizes.grown(&has_failed_by) else { return Ok(()) };
            (variant.sizes, variant.records) = (sizes, None);
        }
    }

    /// Returns the number of runs that have failed.
    fn launch_until_done(
        &mut self,
        kernel: &dyn Kernel,
        shape: Shape,
        mut batch: Batch,
        records: &Records,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<u64> {
        let mut control = Control::default();
        let runs_a_warp = if self.device.is_gpu() { WARP_LANES / shape.threads_a_run as usize } else { 1 };
        while let Some(waiting) = records.resume(&mut batch.job, &mut control) {
            if is_cancelled() {
                return Err(Failure::Interrupted);
            }
            self.control.write_bytes(bytemuck::bytes_of(&control))?;
            // Where there is room, each run with a thread for each parameter gets a warp to itself.
            let spread =
                if shape.threads_a_run > 1 { kernel.capacity().min(waiting * runs_a_warp) } else { 0 };
            // SAFETY: `Batch` is what `advance` takes. The records hold at least `waiting` entries, and the other buffers
            // have been reserved for the job's sets.
            unsafe { kernel.launch(waiting.max(spread), bytemuck::cast_slice(&[batch])) }?;
            control = self.control.read(0)?;
        }
        Ok(control.faults)
    }

    /// The cells of the last call's vectors, as [`Experiments::starts`] lays them out. Those of a vector that has failed mean
    /// nothing.
    pub fn table(&self) -> &(dyn Memory + 'a) {
        self.table.memory()
    }

    /// The last call's vectors.
    pub fn vectors(&self) -> &(dyn Memory + 'a) {
        self.vectors.memory()
    }

    /// [`STATUS_WORDS`] for each vector of the last call.
    pub fn statuses(&self) -> &(dyn Memory + 'a) {
        self.statuses.memory()
    }

    /// Why a vector of the last call has failed, if it has. It is the fault of the first of its runs that fails.
    pub fn failure(
        &self,
        program: &Program,
        experiments: &Experiments,
        vector: usize,
    ) -> Result<Option<Diagnostic>> {
        let status: FirstFault = self.statuses().read(vector * size_of::<FirstFault>())?;
        let Some((number, mut fault)) = status.failure() else { return Ok(None) };
        let run = experiments.preequilibrations.iter().chain(&experiments.runs).nth(number as usize);
        let run = run.ok_or_else(|| Failure::new("the program has reported a run that it was not given"))?;
        let who = if run.name.is_empty() {
            "the simulation".to_owned()
        } else {
            format!("experiment `{}`", run.name)
        };
        let is_preequilibrating = fault.time.is_sign_negative();
        fault.time = fault.time.abs() + if is_preequilibrating { 0.0 } else { run.start };
        let error = faults::error(interface(program)?, &who, fault, is_preequilibrating).0;
        // The usual advice for these faults names options that a fit does not have.
        Ok(Some(match fault.kind {
            Fault::BAD_SENSITIVITY => error.help(
                "look for an estimated parameter that is 0, and that is under a root or that would change the steady state at once",
            ),
            Fault::OSCILLATES | Fault::UNSETTLED => error.help("if it does come to rest, give ‹max-work› the steps to wait"),
            Fault::UNBOUNDED => error.help(
                "a species that only collects a product has no steady state; if it is observed, let a condition set it when the clock starts",
            ),
            _ => error,
        }))
    }

    /// The device's memory that each vector of a call takes. Its steady states count only once the kernel is compiled.
    pub fn bytes_per_vector(&self, sensitivities: bool) -> usize {
        let variant = self.variants[self.variant_for(sensitivities)].as_ref();
        let numbers = self.cells[usize::from(sensitivities)] + self.job.input_count as usize + STATUS_WORDS;
        numbers * size_of::<f64>()
            + self.counts[0] * variant.map_or(0, |own| own.equilibrium_bytes[0] as usize)
    }

    /// How many vectors give the device as many runs as it can work on at once. It is 1 until the kernel is compiled.
    pub fn vectors_at_once(&self, sensitivities: bool) -> usize {
        let variant = self.variants[self.variant_for(sensitivities)].as_ref();
        let kernel = variant.and_then(|own| own.module.kernel("advance", own.shape).ok());
        kernel.map_or(1, |kernel| kernel.capacity().div_ceil(self.counts[1].max(1)).max(1))
    }

    /// The layouts that have been compiled.
    pub fn layouts(&self) -> Vec<Layout> {
        let mut layouts = Vec::from_iter(self.variants.iter().flatten().map(|variant| variant.layout));
        layouts.dedup();
        layouts
    }
}
