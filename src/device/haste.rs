//! Compiling sooner, for a simulation so brief that the speed of its code does not matter.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Build;
use super::cache::{Binary, Cache};
use crate::diagnostic::{Failure, Result};

#[derive(Default)]
pub struct Haste(AtomicBool);

impl Haste {
    pub fn set(&self, is_hurried: bool) {
        self.0.store(is_hurried, Ordering::Relaxed);
    }

    /// `shortcuts` are the compiler's options that save time and change no result. `compile` is given
    /// them in a hurry, unless the cache already holds the better code.
    pub fn fetch(
        &self,
        cache: &Cache,
        toolchain: &str,
        build: &Build,
        shortcuts: &[&str],
        compile: impl Fn(&[&str]) -> Result<Vec<u8>>,
    ) -> Result<Binary> {
        if shortcuts.is_empty() || !self.0.load(Ordering::Relaxed) {
            return cache.fetch(toolchain, build, || compile(&[]));
        }
        (cache.fetch(toolchain, build, || Err(Failure::Interrupted)))
            .or_else(|_| cache.fetch(&format!("{toolchain} {shortcuts:?}"), build, || compile(shortcuts)))
    }
}
