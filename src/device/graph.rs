//! A sequence of launches as one CUDA graph.

use std::ffi::c_int;

use super::driver::{DEFAULT_STREAM, Driver, Handle, LaunchAttribute, LaunchConfig, Status, written};
use super::{Launch, Sequence};
use crate::diagnostic::Result;

pub(super) struct Graph {
    driver: &'static Driver,
    instance: Handle,
}

/// With `is_early` the launch may start before the launch ahead of it ends.
///
/// # Safety
/// The launch's job must be what `function` takes. With `is_early`, the kernel must wait for the launch ahead of it.
pub(super) unsafe fn enqueue(
    driver: &Driver,
    function: Handle,
    launch: &Launch,
    stream: Handle,
    is_early: bool,
) -> Result<(), Status> {
    let &Launch { blocks, threads, shared_bytes, ref job, .. } = launch;
    if !is_early {
        // SAFETY: the caller vouches for the job.
        return unsafe { driver.enqueue(function, [blocks, threads, shared_bytes], job, stream) };
    }
    let (grid, block, attributes) = ([blocks, 1, 1], [threads, 1, 1], &LaunchAttribute::EARLY);
    let config = LaunchConfig { grid, block, shared_bytes, stream, attributes, attribute_count: 1 };
    // SAFETY: the caller vouches for the job, which the driver copies, as it does the attribute.
    unsafe { (driver.launch_with)(&config, function, &mut job.as_ptr(), std::ptr::null_mut()) }.result()
}

impl Graph {
    pub fn record(
        driver: &'static Driver,
        functions: &[Handle],
        launches: &[Launch],
        can_overlap: bool,
    ) -> Result<Self, Status> {
        const CAPTURE_MODE_RELAXED: c_int = 2;
        let stream = driver.side_stream()?;
        // SAFETY: a stream that is being captured runs nothing, and each handle is destroyed once.
        unsafe {
            (driver.begin_capture)(stream, CAPTURE_MODE_RELAXED).result()?;
            let enqueued = functions.iter().zip(launches).try_for_each(|(&function, launch)| {
                enqueue(driver, function, launch, stream, launch.overlaps && can_overlap)
            });
            let captured = written(|graph| (driver.end_capture)(stream, graph));
            (driver.destroy_stream)(stream).result()?;
            let graph = enqueued.and(captured)?;
            let made = written(|instance| (driver.instantiate_graph)(instance, graph, 0));
            (driver.destroy_graph)(graph).result()?;
            made.map(|instance| Self { driver, instance })
        }
    }
}

impl Sequence for Graph {
    unsafe fn start(&self) -> Result<()> {
        // SAFETY: the caller vouches for the jobs. Copies use the same stream, and so keep their order.
        let started = unsafe { (self.driver.launch_graph)(self.instance, DEFAULT_STREAM) };
        self.driver.checked("run the program", started.result())
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a graph until its launches have finished.
        unsafe { (self.driver.destroy_instance)(self.instance) };
    }
}
