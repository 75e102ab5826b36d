//! Decides whether the CPU may start a job again after the GPU has failed it.
//!
//! That is so only while the job has left nothing that a second start would repeat.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub(super) struct Restart(AtomicBool);

impl Restart {
    pub fn allow(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    /// Call this before the job's first result, and before any other effect that must not happen twice.
    pub fn rule_out(&self) {
        self.0.store(false, Ordering::SeqCst);
    }

    pub fn is_possible(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    pub fn withhold<'a>(&'a self, out: &'a mut (dyn Write + Send)) -> Withheld<'a> {
        Withheld { restart: self, out, header: Vec::new() }
    }
}

/// An output that gets no byte while a restart is possible. Until then, only the header of a table or shard is written.
pub(super) struct Withheld<'a> {
    restart: &'a Restart,
    out: &'a mut (dyn Write + Send),
    header: Vec<u8>,
}

impl Withheld<'_> {
    /// Rules out a restart, and passes on what has been withheld.
    pub fn release(&mut self) -> io::Result<()> {
        self.restart.rule_out();
        self.out.write_all(&std::mem::take(&mut self.header))
    }
}

impl Write for Withheld<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.restart.is_possible() {
            true => self.header.write(bytes),
            false => self.release().and_then(|()| self.out.write(bytes)),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self.restart.is_possible() {
            true => Ok(()),
            false => self.release().and_then(|()| self.out.flush()),
        }
    }
}
