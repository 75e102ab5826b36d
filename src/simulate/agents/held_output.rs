//! What a run's host functions have printed, while it waits for the runs before it. Long text waits in a temporary file.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use crate::device::locked;
use crate::diagnostic::{Context, Result};

/// Between two steps, a run keeps no more of its text than this in memory.
const MOST_BYTES_IN_MEMORY: usize = 64 << 10;

/// The file that one thread's runs share. It goes once no run has text in it.
#[derive(Default)]
pub struct Overflow(RefCell<Weak<Mutex<File>>>);

#[derive(Default)]
pub struct HeldOutput {
    /// The earlier text, as stretches of a file.
    earlier: Vec<(Arc<Mutex<File>>, Range<u64>)>,
    pub latest: Vec<u8>,
}

fn attempt() -> String {
    format!("cannot keep what the runs print in the temporary folder {}", std::env::temp_dir().display())
}

impl HeldOutput {
    pub fn is_empty(&self) -> bool {
        self.earlier.is_empty() && self.latest.is_empty()
    }

    /// Moves the latest text to the file, if it is long.
    pub fn spill(&mut self, overflow: &Overflow) -> Result<()> {
        if self.latest.len() <= MOST_BYTES_IN_MEMORY {
            return Ok(());
        }
        let open = overflow.0.borrow().upgrade();
        let file =
            open.map_or_else(|| tempfile::tempfile().map(Mutex::new).map(Arc::new), Ok).context(attempt)?;
        overflow.0.replace(Arc::downgrade(&file));
        let text = std::mem::take(&mut self.latest);
        let append = |file: &mut File| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(&text).map(|()| start..start + text.len() as u64)
        };
        let stretch = append(&mut locked(&file)).context(attempt)?;
        self.earlier.push((file, stretch));
        Ok(())
    }

    /// Writes the text where the model's `printf` would have written it.
    pub fn release(&self) -> Result<()> {
        self.pass_to(&mut print)
    }

    fn pass_to(&self, print: &mut dyn FnMut(&[u8])) -> Result<()> {
        let read = |file: &mut File, stretch: &Range<u64>| -> io::Result<_> {
            let mut text = vec![0; (stretch.end - stretch.start) as usize];
            file.seek(SeekFrom::Start(stretch.start))?;
            file.read_exact(&mut text).map(|()| text)
        };
        for (file, stretch) in &self.earlier {
            let text = read(&mut locked(file), stretch).context(attempt)?;
            print(&text);
        }
        print(&self.latest);
        Ok(())
    }
}

fn print(mut text: &[u8]) {
    #[cfg(unix)]
    while !text.is_empty() {
        // SAFETY: the pointer and the length are those of a slice.
        let written = unsafe { libc::write(libc::STDOUT_FILENO, text.as_ptr().cast(), text.len()) };
        let Ok(written @ 1..) = usize::try_from(written) else { return };
        text = &text[written..];
    }
}

#[test]
fn long_text_leaves_memory_and_comes_back_in_order() {
    let (overflow, mut runs) = (Overflow::default(), [HeldOutput::default(), HeldOutput::default()]);
    let line = |run: usize, step: usize| format!("run {run} step {step}\n").repeat(1000);
    for step in 0..30 {
        for (run, held) in runs.iter_mut().enumerate() {
            held.latest.extend(line(run, step).bytes());
            held.spill(&overflow).unwrap();
            assert!(held.latest.len() <= MOST_BYTES_IN_MEMORY);
        }
    }
    for (run, held) in runs.into_iter().enumerate() {
        let mut printed = Vec::<u8>::new();
        held.pass_to(&mut |text| printed.extend(text)).unwrap();
        assert!(printed == (0..30).map(|step| line(run, step)).collect::<String>().as_bytes());
    }
    assert!(overflow.0.borrow().upgrade().is_none());
}
