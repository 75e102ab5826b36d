//! Finds an NVIDIA card, and reads its properties.

use std::ffi::{CStr, c_int};

use super::driver::{Driver, Status, written};
use crate::diagnostic::{Diagnostic, Result};

// The values of `CUdevice_attribute` that are read.
const CLOCK_RATE: c_int = 13;
const MULTIPROCESSOR_COUNT: c_int = 16;
const KERNEL_EXEC_TIMEOUT: c_int = 17;
const MAX_THREADS_PER_MULTIPROCESSOR: c_int = 39;
const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;
const SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: c_int = 87;
const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_int = 97;

pub struct Card {
    pub name: String,
    /// Compute capability, as in 90 for 9.0.
    pub architecture: c_int,
    /// The newest CUDA version that the driver runs.
    pub cuda_version: (c_int, c_int),
    pub memory: usize,
    pub shared_bytes_a_block: usize,
    /// Whether the card drives a display, whose watchdog ends long launches.
    pub has_watchdog: bool,
    /// How many cards are visible, with this one.
    pub(super) visible: usize,
    pub(super) driver: &'static Driver,
    pub(super) handle: c_int,
    pub(super) multiprocessors: usize,
    /// The most threads that can be resident on all multiprocessors at once.
    pub(super) threads: usize,
    pub(super) kilohertz: u64,
    /// How many times as fast the card computes in single precision: 2 for an H100, 64 for a GeForce.
    pub(super) singles_a_double: u32,
}

impl Card {
    /// The first card that `CUDA_VISIBLE_DEVICES` leaves visible.
    pub fn find() -> Result<Self, Diagnostic> {
        const NEEDS: &str = "the GPU target needs an NVIDIA card with a driver for CUDA 12 or later; `‹device cpu›` needs neither";
        let missing = |cause: String| Diagnostic::error(format!("no GPU was found: {cause}"));
        let driver = Driver::load().map_err(|cause| missing(cause).help(NEEDS))?;
        Self::query(driver).map_err(|status| {
            missing(format!("the NVIDIA driver says {}", driver.describe(status)))
                .help(status.help().unwrap_or(NEEDS.to_owned()))
        })
    }

    /// The compute capability, as in `9.0`.
    pub fn capability(&self) -> String {
        format!("{}.{}", self.architecture / 10, self.architecture % 10)
    }

    fn query(driver: &'static Driver) -> Result<Self, Status> {
        let mut name = [0u8; 256];
        // SAFETY: the handle comes from the driver, which writes only to the places that it is given, within their sizes.
        unsafe {
            (driver.init)(0).result()?;
            let handle = written(|handle| (driver.device)(handle, 0))?;
            (driver.device_name)(name.as_mut_ptr().cast(), name.len() as c_int - 1, handle).result()?;
            let attribute = |which| written(|value| (driver.device_attribute)(value, which, handle));
            let multiprocessors = attribute(MULTIPROCESSOR_COUNT)? as usize;
            Ok(Self {
                name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
                architecture: 10 * attribute(COMPUTE_CAPABILITY_MAJOR)?
                    + attribute(COMPUTE_CAPABILITY_MINOR)?,
                cuda_version: driver.version,
                memory: written(|bytes| (driver.total_memory)(bytes, handle))?,
                shared_bytes_a_block: attribute(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize,
                has_watchdog: attribute(KERNEL_EXEC_TIMEOUT)? != 0,
                visible: written(|count| (driver.device_count)(count))? as usize,
                driver,
                handle,
                multiprocessors,
                threads: multiprocessors * attribute(MAX_THREADS_PER_MULTIPROCESSOR)? as usize,
                kilohertz: attribute(CLOCK_RATE)? as u64,
                singles_a_double: attribute(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)? as u32,
            })
        }
    }
}

/// An estimate of a card's speed on simulations in double precision, where an H100 has 1. Those keep an H100's
/// double-precision units about a quarter busy, so a card loses nothing by having a quarter as many.
pub(super) fn double_speed(multiprocessors: usize, kilohertz: u64, singles_a_double: u32) -> f64 {
    const H100_CYCLES: f64 = 132.0 * 1.98e6;
    const SUFFICIENT_RATIO: f64 = 8.0;
    let arithmetic = (SUFFICIENT_RATIO / f64::from(singles_a_double)).min(1.0);
    multiprocessors as f64 * kilohertz as f64 / H100_CYCLES * arithmetic
}

#[test]
fn a_geforce_counts_for_a_fraction_of_an_h100() {
    assert_eq!(double_speed(132, 1_980_000, 2), 1.0);
    assert!((0.1..0.2).contains(&double_speed(128, 2_520_000, 64)));
}
