//! One run's part of the device's memory, and the host's access to it between steps.

use std::rc::Rc;

use super::abi::{self, Control};
use super::memory::{BatchMemory, overwritten};
use crate::diagnostic::Result;
use crate::model::agents::{Agent, AgentModel, List, Partition, Progress, Record, Row, State};

pub struct DeviceState<'a> {
    pub memory: Rc<BatchMemory<'a>>,
    /// The run's place in its batch.
    pub index: usize,
    pub model: &'a AgentModel,
    pub lists: Vec<List>,
    /// As of the last [`Self::pull`], with the host's changes.
    pub control: Control,
    pub constants: Vec<Vec<u8>>,
    pub seed: u64,
}

impl<'a> DeviceState<'a> {
    pub fn new(memory: Rc<BatchMemory<'a>>, index: usize, seed: u64) -> Self {
        let (model, mut control) = (&memory.interface.model, memory.new_control(index));
        control.seed = seed;
        Self { memory, index, model, lists: model.lists().collect(), control, constants: Vec::new(), seed }
    }

    fn read(&self, address: u64, offset: usize, into: &mut [u8]) -> Result<()> {
        self.memory.read(address.wrapping_add(offset as u64), into)
    }

    fn write(&self, address: u64, offset: usize, bytes: &[u8]) -> Result<()> {
        self.memory.reductions.borrow_mut().note_change(self.index);
        self.memory.write(address.wrapping_add(offset as u64), bytes)
    }

    /// Reads the counts that the last step has left.
    pub fn pull(&mut self) -> Result<()> {
        self.memory.get_control(self.index, &mut self.control);
        let mut lists = self.lists.iter().zip(&self.control.lists);
        match lists.any(|(list, on_device)| on_device.count > self.model.agents[list.agent].capacity.into()) {
            true => Err(overwritten()),
            false => Ok(()),
        }
    }

    /// Gives the host's changes to the next step.
    pub fn push(&mut self) {
        self.memory.set_control(self.index, &mut self.control);
    }

    pub fn counts(&self) -> Vec<u64> {
        self.control.lists.iter().map(|list| list.count).collect()
    }

    pub fn agent(&self, list: usize) -> &'a Agent {
        &self.model.agents[self.lists[list].agent]
    }

    /// The arrays in a list's buffer. Each is given by its offset in the buffer, its offset in a host row, and its
    /// bytes for one agent.
    fn segments(&self, list: usize) -> Vec<(usize, usize, usize)> {
        let Agent { variables, capacity, .. } = self.agent(list);
        let (record, row) = (Record::of(variables), Row::of(variables));
        let arrays = variables.iter().zip(&row.offsets).filter(|(variable, _)| variable.length.is_some());
        let starts = record.buffer(variables, *capacity).offsets;
        let elements = arrays.zip(&starts[1..]).flat_map(|((variable, &within), &start)| {
            let size = variable.kind.bytes();
            (0..variable.elements())
                .map(move |at| (start + at * size * *capacity as usize, within + at * size, size))
        });
        [(0, 0, record.bytes)].into_iter().chain(elements).collect()
    }

    /// The rows of a list's agents.
    pub fn download(&self, list: usize) -> Result<Vec<u8>> {
        let abi::List { count, buffer } = self.control.lists[list];
        let row_bytes = Row::of(&self.agent(list).variables).bytes;
        let (mut rows, mut column) = (vec![0; count as usize * row_bytes], Vec::new());
        for (start, within, size) in self.segments(list).into_iter().filter(|_| count > 0) {
            if size == row_bytes {
                self.read(buffer, start, &mut rows)?;
                continue;
            }
            column.resize(count as usize * size, 0);
            self.read(buffer, start, &mut column)?;
            rows.chunks_mut(row_bytes)
                .zip(column.chunks(size))
                .for_each(|(row, value)| row[within..][..size].copy_from_slice(value));
        }
        Ok(rows)
    }

    /// Appends agents to a list. The caller must have checked that they fit.
    pub fn append(&mut self, list: usize, rows: &[u8]) -> Result<()> {
        let abi::List { count, buffer } = self.control.lists[list];
        let row_bytes = Row::of(&self.agent(list).variables).bytes;
        for (start, within, size) in self.segments(list).into_iter().filter(|_| !rows.is_empty()) {
            let gather =
                || rows.chunks(row_bytes).flat_map(|row| &row[within..][..size]).copied().collect::<Vec<_>>();
            let column = (size != row_bytes).then(gather);
            self.write(buffer, start + count as usize * size, column.as_deref().unwrap_or(rows))?;
        }
        self.control.lists[list].count += (rows.len() / row_bytes) as u64;
        Ok(())
    }

    /// Gives each empty cell of a discrete agent's grid an agent with default values. Returns each list that had
    /// empty cells, with their number.
    pub fn fill_grids(&mut self) -> Result<Vec<(usize, u64)>> {
        let mut filled = Vec::new();
        for list in 0..self.lists.len() {
            let agent = self.agent(list);
            let missing = u64::from(agent.capacity) - self.control.lists[list].count;
            if agent.width.is_some() && self.lists[list].state == agent.initial_state && missing > 0 {
                self.append(
                    list,
                    &Row::of(&agent.variables).defaults(&agent.variables).repeat(missing as usize),
                )?;
                filled.push((list, missing));
            }
        }
        Ok(filled)
    }

    pub fn restore(&mut self, progress: &Progress) -> Result<()> {
        self.control.header.iteration = progress.iteration;
        self.control.agent_types.iter_mut().zip(&progress.next_ids).for_each(|(kind, &id)| kind.next_id = id);
        self.control
            .global_conditions
            .iter_mut()
            .zip(&progress.skips)
            .for_each(|(condition, &skips)| condition.skips = skips);
        let mut grids = progress.cells.iter().enumerate().filter(|(_, cells)| !cells.is_empty());
        grids.try_for_each(|(message, cells)| self.write(self.memory.messages(self.index, message), 0, cells))
    }

    /// All that a later run needs to go on from here, after `iteration` steps in all.
    pub fn state(&self, iteration: u64) -> Result<State> {
        let cells = self.model.messages.iter().enumerate().map(|(number, message)| {
            let Partition::Discrete { .. } = message.partition else { return Ok(Vec::new()) };
            let mut cells = vec![0; message.capacity as usize * Record::of(&message.variables).bytes];
            self.read(self.memory.messages(self.index, number), 0, &mut cells).map(|()| cells)
        });
        let progress = Progress {
            iteration,
            seed: self.seed,
            next_ids: self.control.agent_types.iter().map(|kind| kind.next_id).collect(),
            skips: self.control.global_conditions.iter().map(|condition| condition.skips).collect(),
            cells: cells.collect::<Result<_>>()?,
        };
        let lists = (0..self.lists.len()).map(|list| self.download(list)).collect::<Result<_>>()?;
        Ok(State { lists, constants: self.constants.clone(), progress: Some(progress) })
    }
}
