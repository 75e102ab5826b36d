//! Device memory that grows as needed.

use bytemuck::Pod;

use super::{Device, Memory};
use crate::diagnostic::Result;

/// No launch may be using the memory when it grows.
pub struct Buffer<'a> {
    device: &'a dyn Device,
    memory: Box<dyn Memory + 'a>,
    bytes: usize,
}

impl<'a> Buffer<'a> {
    pub fn new(device: &'a dyn Device) -> Result<Self> {
        Ok(Self { device, memory: device.allocate(8)?, bytes: 8 })
    }

    /// Makes room for `bytes`, whose contents are then undefined, and gives their address.
    pub fn reserve(&mut self, bytes: usize) -> Result<u64> {
        if bytes > self.bytes {
            (self.memory, self.bytes) = (self.device.allocate(bytes)?, bytes);
        }
        Ok(self.memory.address())
    }

    pub fn memory(&self) -> &(dyn Memory + 'a) {
        &*self.memory
    }

    pub fn zeroed(&mut self, bytes: usize) -> Result<u64> {
        let address = self.reserve(bytes)?;
        self.memory.clear().map(|()| address)
    }

    pub fn fill(&mut self, bytes: &[u8]) -> Result<u64> {
        let address = self.reserve(bytes.len())?;
        if !bytes.is_empty() {
            self.memory.write_bytes(bytes)?;
        }
        Ok(address)
    }

    pub fn read<T: Pod>(&self, count: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); count];
        self.read_into(bytemuck::cast_slice_mut(&mut values)).map(|()| values)
    }

    pub fn read_into(&self, bytes: &mut [u8]) -> Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.memory.read_bytes(0, bytes) }
    }
}
