//! The device's memory for a batch of runs, and the launches that take them all through a step.
//!
//! A copy to or from a GPU takes about as long for one run as for hundreds. So what the runs change between two steps is
//! gathered here and sent together, and a buffer that many of them read is fetched whole.

use std::cell::{Cell, RefCell};

use super::abi::{self, Control, Job, MessageList};
use super::reduce::Reductions;
use crate::device::{Device, Launch, Memory, Module, Sequence};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::agents::{Interface, Stage, Work};
use crate::model::agents::{Agent, Function, Record};

/// Starting a copy from a GPU takes about as long as copying this many bytes.
const BYTES_PER_COPY: usize = 64 << 10;
/// Each run's part of a buffer starts at a multiple of this.
const ALIGNMENT: usize = 128;

pub struct BatchMemory<'a> {
    pub device: &'a dyn Device,
    pub module: &'a dyn Module,
    pub interface: &'a Interface,
    pub runs: usize,
    pub reductions: RefCell<Reductions<'a>>,
    /// In the order of their addresses.
    allocations: RefCell<Vec<Allocation<'a>>>,
    job: Job,
    batch: abi::Batch,
    message_lists: Vec<MessageList>,
    /// The first run's `Control` before any step, and for each agent type the distance between the runs' buffers.
    first_control: Control,
    buffer_strides: Vec<u64>,
    controls: Staged,
    constants: Staged,
}

struct Allocation<'a> {
    address: u64,
    bytes: usize,
    memory: Box<dyn Memory + 'a>,
    /// How often it has been read since the last step, and a copy of it once that has been often.
    reads: usize,
    copy: Option<Vec<u8>>,
}

/// The host's copy of an array that has the same number of bytes for each run.
#[derive(Default)]
struct Staged {
    bytes: RefCell<Vec<u8>>,
    is_changed: Cell<bool>,
}

impl Staged {
    fn set(&self, offset: usize, bytes: &[u8]) {
        self.bytes.borrow_mut()[offset..][..bytes.len()].copy_from_slice(bytes);
        self.is_changed.set(true);
    }
}

/// About the device memory that each run of a batch takes.
pub fn bytes_per_run(interface: &Interface) -> usize {
    let (model, mut bytes) = (&interface.model, 0);
    let _ = working_memory(interface, 1, &mut |more| {
        bytes += more.next_multiple_of(ALIGNMENT);
        Ok(0)
    });
    let buffers = model.agents.iter().map(|agent| (agent.states.len() + 1) * buffer_bytes(agent));
    bytes + buffers.sum::<usize>() + 8 * abi::LOG_STEPS as usize * model.lists().count()
}

fn buffer_bytes(agent: &Agent) -> usize {
    Record::of(&agent.variables).buffer(&agent.variables, agent.capacity).bytes
}

/// Gives one run's messages and working arrays their addresses. A prefix sum has at most `scans` blocks.
fn working_memory(
    interface: &Interface,
    scans: usize,
    place: &mut dyn FnMut(usize) -> Result<u64>,
) -> Result<(Job, Vec<MessageList>)> {
    let (model, mut message_lists) = (&interface.model, Vec::new());
    for message in &model.messages {
        let (capacity, bytes) = (message.capacity as usize, Record::of(&message.variables).bytes);
        let mut list = MessageList { messages: place(capacity * bytes)?, ..MessageList::default() };
        if let Some(bins) = message.partition.bins() {
            list.sorted = place(capacity * bytes)?;
            for array in [&mut list.order, &mut list.ranks, &mut list.unsorted] {
                *array = place(4 * capacity)?;
            }
            for array in [&mut list.starts, &mut list.sizes] {
                *array = place(16 * (bins as usize / 4 + 1))?;
            }
        }
        message_lists.push(list);
    }
    // The largest buffer that any function needs, given the bytes that it needs for each agent.
    let most = |bytes: &dyn Fn(&Function) -> Option<usize>| {
        let need = |f: &Function| Some(bytes(f)? * (model.agents[f.current.agent].capacity as usize + 1));
        model.functions.iter().filter_map(need).max().unwrap_or(0)
    };
    let staged_messages = most(&|f| {
        let message = f.output.filter(|_| f.is_output_optional || f.is_selective())?;
        Some(Record::of(&model.messages[message].variables).bytes)
    });
    let job = Job {
        partials: place(scans * (16 + 4 * interface.id_types))?,
        outcomes: place(most(&|_| Some(1)))?,
        ids: place(most(&|_| Some(4 * interface.id_types)))?,
        new_agents: place(most(&|f| Some(Record::of(&model.agents[f.births?.agent].variables).bytes)))?,
        staged_messages: place(staged_messages)?,
        ..Job::default()
    };
    Ok((job, message_lists))
}

impl<'a> BatchMemory<'a> {
    pub fn new(
        device: &'a dyn Device,
        module: &'a dyn Module,
        interface: &'a Interface,
        runs: usize,
    ) -> Result<Self> {
        let (allocations, job, batch, message_lists, buffer_strides, controls, constants) =
            Default::default();
        let mut memory = Self {
            device,
            module,
            interface,
            runs,
            reductions: RefCell::new(Reductions::new(device, runs)?),
            allocations,
            job,
            batch,
            message_lists,
            first_control: Control::new(&interface.model),
            buffer_strides,
            controls,
            constants,
        };
        // A card's own advice stays at the end, where `auto` looks for it.
        let advise = |fault: Diagnostic| {
            let of_device = fault.help.as_ref().map_or(String::new(), |help| format!(", {help}"));
            fault.help(format!("the model's buffers do not fit; lower a <gpu:bufferSize>{of_device}"))
        };
        memory.allocate_all().map_err(|failure| match failure {
            Failure::Faults(faults) => Failure::Faults(faults.into_iter().map(advise).collect()),
            other => other,
        })?;
        Ok(memory)
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        let (memory, mut all) = (self.device.allocate(bytes)?, self.allocations.borrow_mut());
        let address = memory.address();
        let place = all.partition_point(|other| other.address < address);
        all.insert(place, Allocation { address, bytes, memory, reads: 0, copy: None });
        Ok(address)
    }

    fn allocate_all(&mut self) -> Result<()> {
        let (interface, model, runs) = (self.interface, &self.interface.model, self.runs);
        let padded = |bytes: usize| if runs > 1 { bytes.next_multiple_of(ALIGNMENT) } else { bytes };
        let buffers = |agent: usize| runs * padded(buffer_bytes(&model.agents[agent]));
        self.buffer_strides = (0..model.agents.len()).map(|agent| (buffers(agent) / runs) as u64).collect();
        for (number, list) in model.lists().enumerate() {
            self.first_control.lists[number].buffer = self.allocate(buffers(list.agent))?;
        }
        for agent in (0..model.agents.len()).filter(|&agent| interface.spares[agent]) {
            self.first_control.agent_types[agent].spare = self.allocate(buffers(agent))?;
        }
        // The arrays of a lone run are allocated one by one, so that a memory checker knows their bounds.
        let (scans, mut stride) = (self.blocks(Work::Scan, u32::MAX) as usize, 0);
        let (job, message_lists) = if runs == 1 {
            working_memory(interface, scans, &mut |bytes| self.allocate(bytes))?
        } else {
            let mut lay_out = |start: u64| {
                stride = 0;
                let laid_out = working_memory(interface, scans, &mut |bytes| {
                    stride += padded(bytes);
                    Ok(start + (stride - padded(bytes)) as u64)
                });
                laid_out.map(|laid_out| (laid_out, stride))
            };
            let bytes = runs * lay_out(0)?.1;
            lay_out(self.allocate(bytes)?)?.0
        };
        let control_bytes = self.first_control.parts().concat().len();
        let constant_bytes = if self.device.is_gpu() { interface.run_constant_bytes() } else { 0 };
        *self.controls.bytes.get_mut() = vec![0; runs * control_bytes];
        *self.constants.bytes.get_mut() = vec![0; runs * constant_bytes];
        self.batch = abi::Batch {
            runs: runs as u32,
            stride: u32::try_from(stride).expect("larger runs go in turn"),
            constants: self.allocate(runs * constant_bytes)?,
            constant_bytes: constant_bytes as u32,
            ..abi::Batch::default()
        };
        let log = self.allocate(8 * abi::LOG_STEPS as usize * runs * model.lists().count())?;
        (self.job, self.message_lists) =
            (Job { control: self.allocate(runs * control_bytes)?, log, ..job }, message_lists);
        Ok(())
    }

    /// The blocks that each run has in a launch. Only the device knows a list's length, so a launch is sized for full
    /// lists, up to what fills the device.
    fn blocks(&self, work: Work, items: u32) -> u32 {
        let (items_per_block, blocks_per_unit) = match (work, self.device.is_gpu()) {
            (Work::Commit | Work::End, _) => return 1,
            (Work::RunAgents, true) => (abi::AGENT_THREADS, 128),
            (Work::Visit, true) => (abi::SCAN_THREADS, 32),
            (Work::Scan, true) => (2 * abi::SCAN_THREADS, 8),
            (Work::RunAgents, false) => (64, 16),
            (Work::Visit | Work::Scan, false) => (16384, 2),
        };
        items
            .div_ceil(items_per_block)
            .clamp(1, (blocks_per_unit * self.device.units()).div_ceil(self.runs) as u32)
    }

    /// The launches of a step. `key_seed` is given for a folder of format 1, whose kernels take one run's random key.
    pub fn record_step(&self, key_seed: Option<u64>) -> Result<Box<dyn Sequence + 'a>> {
        let launch = |stage: &Stage| {
            let list = |message: Option<usize>| {
                message.map_or(MessageList::default(), |message| self.message_lists[message])
            };
            let (input, output, blocks) =
                (list(stage.input), list(stage.output), self.blocks(Work::Scan, stage.items).into());
            let threads = match stage.work {
                Work::RunAgents => abi::AGENT_THREADS,
                Work::Visit | Work::Scan | Work::Commit => abi::SCAN_THREADS,
                Work::End => 1,
            };
            // Dividing by this is exact, as a launch has far fewer than 2^20 blocks.
            let blocks_per_run = self.blocks(stage.work, stage.items);
            let reciprocal = (1u64 << abi::RECIPROCAL_BITS).div_ceil(blocks_per_run.into());
            let batch = abi::Batch { blocks_per_run, reciprocal, ..self.batch };
            Launch {
                kernel: stage.kernel.clone(),
                blocks: batch.runs * batch.blocks_per_run,
                threads,
                shared_bytes: 0,
                overlaps: false,
                job: Job { input, output, blocks, call: stage.call as u64, ..self.job }
                    .words(batch, key_seed),
            }
        };
        self.module.record(&self.interface.stages.iter().map(launch).collect::<Vec<_>>())
    }

    /// Sends the runs' changes, takes some steps, waits for them, and fetches the runs' `Control`s.
    ///
    /// # Safety
    /// `step` must come from [`Self::record_step`].
    pub unsafe fn advance(&self, step: &dyn Sequence, steps: u64) -> Result<()> {
        for (staged, address) in [(&self.controls, self.job.control), (&self.constants, self.batch.constants)]
        {
            if staged.is_changed.take() {
                self.write(address, &staged.bytes.borrow())?;
            }
        }
        // SAFETY: the launches were made for this memory, which outlives them.
        (0..steps).try_for_each(|_| unsafe { step.start() })?;
        self.device.wait()?;
        self.reductions.borrow_mut().forget();
        for allocation in self.allocations.borrow_mut().iter_mut() {
            (allocation.reads, allocation.copy) = (0, None);
        }
        self.read(self.job.control, &mut self.controls.bytes.borrow_mut())
    }

    /// A run's `Control` before its first step.
    pub fn new_control(&self, run: usize) -> Control {
        let (mut control, run) = (self.first_control.clone(), run as u64);
        for (own, list) in control.lists.iter_mut().zip(self.interface.model.lists()) {
            own.buffer += run * self.buffer_strides[list.agent];
        }
        for (own, stride) in control.agent_types.iter_mut().zip(&self.buffer_strides) {
            own.spare += if own.spare == 0 { 0 } else { run * stride };
        }
        control
    }

    /// Sets `control` to what the last step has left for a run.
    pub fn get_control(&self, run: usize, control: &mut Control) {
        let all = self.controls.bytes.borrow();
        let mut rest = &all[run * (all.len() / self.runs)..];
        for part in control.parts() {
            let own;
            (own, rest) = rest.split_at(part.len());
            part.copy_from_slice(own);
        }
    }

    pub fn set_control(&self, run: usize, control: &mut Control) {
        let mut offset = run * (self.controls.bytes.borrow().len() / self.runs);
        for part in control.parts() {
            self.controls.set(offset, part);
            offset += part.len();
        }
    }

    /// A list of a run, as the last step or [`Self::set_control`] has left it.
    pub fn list(&self, run: usize, list: usize) -> abi::List {
        let all = self.controls.bytes.borrow();
        let start = run * (all.len() / self.runs) + size_of::<abi::Header>() + list * size_of::<abi::List>();
        bytemuck::pod_read_unaligned(&all[start..][..size_of::<abi::List>()])
    }

    pub fn set_constant(&self, run: usize, number: usize, bytes: &[u8]) -> Result<()> {
        match self.interface.run_constant(number).filter(|_| self.device.is_gpu()) {
            Some(offset) => self.constants.set(run * self.batch.constant_bytes as usize + offset, bytes),
            None => self.module.write_global(&self.interface.model.constants[number].name, bytes)?,
        }
        Ok(())
    }

    /// The address of a run's messages of one kind.
    pub fn messages(&self, run: usize, message: usize) -> u64 {
        self.message_lists[message].messages + run as u64 * u64::from(self.batch.stride)
    }

    /// The population counts after each of these steps, as `[step][run][list]`. The steps must not wrap around the end
    /// of the log.
    pub fn logged(&self, steps: std::ops::Range<u64>) -> Result<Vec<u64>> {
        let width = self.runs * self.first_control.lists.len();
        let mut counts = vec![0u64; (steps.end - steps.start) as usize * width];
        let address = self.job.log + 8 * (steps.start % abi::LOG_STEPS) * width as u64;
        self.read(address, bytemuck::cast_slice_mut(&mut counts)).map(|()| counts)
    }

    /// Calls `access` with the allocation that holds a range, and the range's offset in it. The lists' addresses come
    /// from the device, so they are checked.
    fn locate(
        &self,
        address: u64,
        bytes: usize,
        access: &mut dyn FnMut(&mut Allocation, usize) -> Result<()>,
    ) -> Result<()> {
        let mut all = self.allocations.borrow_mut();
        let place =
            all.partition_point(|one| one.address <= address).checked_sub(1).ok_or_else(overwritten)?;
        let offset = (address - all[place].address) as usize;
        if offset.saturating_add(bytes) > all[place].bytes {
            return Err(overwritten());
        }
        access(&mut all[place], offset)
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        self.locate(address, into.len(), &mut |own, offset| {
            // The whole is fetched once the separate copies have taken as long as that will.
            if self.runs > 1 && own.copy.is_none() && own.reads * BYTES_PER_COPY > own.bytes {
                let mut copy = vec![0; own.bytes];
                own.memory.read_bytes(0, &mut copy)?;
                own.copy = Some(copy);
            }
            own.reads += 1;
            let Some(copy) = &own.copy else { return own.memory.read_bytes(offset, into) };
            into.copy_from_slice(&copy[offset..][..into.len()]);
            Ok(())
        })
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.locate(address, bytes.len(), &mut |own, offset| {
            own.copy.iter_mut().for_each(|copy| copy[offset..][..bytes.len()].copy_from_slice(bytes));
            own.memory.write_at(offset, bytes)
        })
    }
}

pub fn overwritten() -> Failure {
    let error = Diagnostic::error("the simulation's own memory was overwritten");
    error.help("an agent function has probably written through a stray pointer or index").into()
}
