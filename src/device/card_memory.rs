//! Memory on the card. Freed blocks are kept for later calls, as the driver takes milliseconds to map and unmap one.

use std::sync::Mutex;

use super::driver::{Status, written};
use super::fallback::card_is_full;
use super::gpu::Context;
use super::staging::{LEAST_STAGED_BYTES, Staging};
use super::{Memory, locked};
use crate::diagnostic::Result;

/// The most blocks that are kept. The oldest are given back to the driver first.
const MAX_SPARE_BLOCKS: usize = 64;
/// Together they take no more than the card's memory divided by this.
const SPARE_DIVISOR: usize = 32;

pub(super) struct Allocator {
    context: Context,
    staging: Staging,
    /// The address and the size of each block that is kept.
    spare: Mutex<Vec<(u64, usize)>>,
    max_spare_bytes: usize,
}

impl Allocator {
    pub fn new(context: Context, card_bytes: usize) -> Self {
        let (staging, max_spare_bytes) = (Staging::new(context), card_bytes / SPARE_DIVISOR);
        Self { context, staging, spare: Mutex::default(), max_spare_bytes }
    }

    pub fn free_memory(&self) -> Result<usize> {
        let spare_bytes: usize = locked(&self.spare).iter().map(|block| block.1).sum();
        Ok(self.context.driver.free_memory()? + spare_bytes)
    }

    pub fn allocate(&self, bytes: usize) -> Result<CardMemory<'_>> {
        let driver = self.context.driver;
        let kept = {
            let mut spare = locked(&self.spare);
            spare.iter().rposition(|block| block.1 == bytes).map(|place| spare.remove(place).0)
        };
        // SAFETY: the memory is cleared before anything reads it.
        let ask_driver = || written(|address| unsafe { (driver.allocate)(address, bytes.max(1)) });
        let mut address = kept.map_or_else(ask_driver, Ok);
        if address == Err(Status::OUT_OF_MEMORY) {
            self.trim(0);
            address = ask_driver();
        }
        if address == Err(Status::OUT_OF_MEMORY) {
            return Err(card_is_full(bytes, self.free_memory()?));
        }
        let address = driver.checked(&format!("allocate {} MiB", bytes >> 20), address)?;
        let mut memory = CardMemory { address, bytes, allocator: self };
        // The default stream clears a kept block only after the launches that have used it.
        memory.clear().map(|()| memory)
    }

    /// Gives blocks back to the driver until at most `count` are kept, within the limit on their bytes.
    pub fn trim(&self, count: usize) {
        let mut spare = locked(&self.spare);
        while spare.len() > count || spare.iter().map(|block| block.1).sum::<usize>() > self.max_spare_bytes {
            // SAFETY: the block has no owner, and freeing waits for the launches that may still use it.
            unsafe { (self.context.driver.free)(spare.remove(0).0) };
        }
    }
}

impl Drop for Allocator {
    fn drop(&mut self) {
        let _ = self.context.make_current().map(|()| self.trim(0));
    }
}

pub(super) struct CardMemory<'a> {
    address: u64,
    bytes: usize,
    allocator: &'a Allocator,
}

impl Memory for CardMemory<'_> {
    fn address(&self) -> u64 {
        self.address
    }

    fn read_bytes(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        let driver = self.allocator.context.driver;
        if into.len() >= LEAST_STAGED_BYTES {
            driver.checked("run the program", driver.synchronize())?;
            return self.read_finished(offset, into);
        }
        assert!(offset + into.len() <= self.bytes);
        // SAFETY: the range lies within the allocation.
        let copied =
            unsafe { (driver.download)(into.as_mut_ptr(), self.address + offset as u64, into.len()) };
        driver.checked("send results", copied.result())
    }

    fn read_finished(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        assert!(offset + into.len() <= self.bytes);
        // SAFETY: the range lies within the allocation.
        unsafe { self.allocator.staging.download(self.address + offset as u64, into) }
    }

    fn write_at(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        assert!(offset + bytes.len() <= self.bytes);
        let driver = self.allocator.context.driver;
        // SAFETY: the range lies within the allocation.
        let copied = unsafe { (driver.upload)(self.address + offset as u64, bytes.as_ptr(), bytes.len()) };
        driver.checked("receive data", copied.result())
    }

    fn clear(&mut self) -> Result<()> {
        let driver = self.allocator.context.driver;
        // SAFETY: the range is the allocation.
        driver.checked("clear memory", unsafe { (driver.fill)(self.address, 0, self.bytes) }.result())
    }
}

impl Drop for CardMemory<'_> {
    fn drop(&mut self) {
        let mut spare = locked(&self.allocator.spare);
        // A block that is too large to keep goes first, and so does not push the others out.
        let place = if self.bytes > self.allocator.max_spare_bytes { 0 } else { spare.len() };
        spare.insert(place, (self.address, self.bytes));
        drop(spare);
        self.allocator.trim(MAX_SPARE_BLOCKS);
    }
}
