//! Copies results from the card on streams of their own, so that a kernel can run meanwhile.
//!
//! The driver copies into ordinary memory on one thread, at a fraction of the speed of the bus. So a large copy goes
//! through page-locked buffers, on all threads of the call: the bus fills one thread's buffer while other threads empty
//! theirs into the destination, and take its page faults.

use std::ptr::NonNull;
use std::sync::Mutex;

use rayon::prelude::*;

use super::driver::{Driver, Handle, written};
use super::gpu::Context;
use super::locked;
use crate::diagnostic::Result;

const BUFFER_BYTES: usize = 2 << 20;
/// Smaller copies would not repay the making of the buffers.
pub(super) const LEAST_STAGED_BYTES: usize = 6 * BUFFER_BYTES;

pub struct Staging {
    context: Context,
    idle: Mutex<Vec<Channel>>,
}

/// What one thread copies with.
struct Channel {
    context: Context,
    /// It does not wait for the default stream, which takes the launches.
    stream: Handle,
    /// [`BUFFER_BYTES`] of page-locked host memory, once a large copy has needed them.
    buffer: Option<NonNull<u8>>,
}

// SAFETY: the stream and the buffer have one owner, and any thread may use them.
unsafe impl Send for Channel {}

impl Staging {
    pub(super) fn new(context: Context) -> Self {
        Self { context, idle: Mutex::default() }
    }

    /// # Safety
    /// The card must have `into.len()` bytes allocated at `address`.
    pub unsafe fn download(&self, address: u64, into: &mut [u8]) -> Result<()> {
        let driver = self.context.driver;
        if into.len() < LEAST_STAGED_BYTES {
            // SAFETY: the caller vouches for the range.
            return self.with_channel(|channel| unsafe { copy(driver, channel.stream, address, into) });
        }
        into.par_chunks_mut(BUFFER_BYTES).enumerate().try_for_each(|(number, chunk)| {
            self.context.make_current()?;
            self.with_channel(|channel| {
                let (stream, staged) = (channel.stream, &mut channel.buffer()?[..chunk.len()]);
                // SAFETY: the caller vouches for the whole range, of which this is a part.
                unsafe { copy(driver, stream, address + (number * BUFFER_BYTES) as u64, staged) }?;
                chunk.copy_from_slice(staged);
                Ok(())
            })
        })
    }

    fn with_channel(&self, work: impl FnOnce(&mut Channel) -> Result<()>) -> Result<()> {
        let idle = locked(&self.idle).pop();
        let mut channel = idle.map_or_else(|| Channel::new(self.context), Ok)?;
        work(&mut channel).map(|()| locked(&self.idle).push(channel))
    }
}

/// # Safety
/// The stream must exist, and the card must have `into.len()` bytes allocated at `address`.
unsafe fn copy(driver: &Driver, stream: Handle, address: u64, into: &mut [u8]) -> Result<()> {
    // SAFETY: the caller vouches for both, and the copy ends before `into` is given back.
    driver.checked("send results", unsafe {
        let started = (driver.download_in_stream)(into.as_mut_ptr(), address, into.len(), stream);
        started.result().and_then(|()| (driver.await_stream)(stream).result())
    })
}

impl Channel {
    fn new(context: Context) -> Result<Self> {
        let stream = context.driver.checked("send results", context.driver.side_stream())?;
        Ok(Self { context, stream, buffer: None })
    }

    fn buffer(&mut self) -> Result<&mut [u8]> {
        let driver = self.context.driver;
        // SAFETY: the memory is zeroed, within its size, before anything reads it, and is this channel's alone.
        unsafe {
            let start = match self.buffer {
                Some(start) => start,
                None => {
                    let start = written(|start| (driver.allocate_on_host)(start, BUFFER_BYTES, 0));
                    let start = driver.checked("lock memory on the host", start)?;
                    start.write_bytes(0, BUFFER_BYTES);
                    *self.buffer.insert(NonNull::new_unchecked(start))
                }
            };
            Ok(std::slice::from_raw_parts_mut(start.as_ptr(), BUFFER_BYTES))
        }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        // SAFETY: the driver made both, and no copy is under way.
        let _ = self.context.make_current().map(|()| unsafe {
            let _ = self.buffer.map(|start| (self.context.driver.free_on_host)(start.as_ptr()));
            (self.context.driver.destroy_stream)(self.stream)
        });
    }
}
