//! The entry that libFuzzer calls. Tests compile it too, so that it is linted.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{LazyLock, Mutex};

use super::Subject;

/// The file and line of the input's first panic.
static PLACE: Mutex<Option<String>> = Mutex::new(None);

static SUBJECT: LazyLock<Subject> = LazyLock::new(|| {
    let subject = Subject::new(&std::env::var("READER").expect("READER names one of readers.txt"));
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!("{}-{}", place.file(), place.line()));
        PLACE.lock().unwrap().get_or_insert(place.unwrap_or_default().replace('/', "-"));
    }));
    subject
});

/// A panic does not end the search. The shortest input for each place is kept in the current folder.
#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32 {
    // SAFETY: libFuzzer passes a buffer of that size.
    let bytes = unsafe { std::slice::from_raw_parts(data, size) };
    let subject = &*SUBJECT;
    if panic::catch_unwind(AssertUnwindSafe(|| subject.accepts(bytes))).is_err() {
        let name = format!("panic-{}", PLACE.lock().unwrap().take().unwrap_or_default());
        if !std::fs::metadata(&name).is_ok_and(|known| known.len() <= size as u64) {
            std::fs::write(name, bytes).unwrap();
        }
    }
    0
}

/// Changed bytes seldom leave a file well-formed, so libFuzzer's own mutations make only a part of the damage.
#[cfg(fuzzing)]
#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerCustomMutator(data: *mut u8, size: usize, room: usize, seed: u32) -> usize {
    unsafe extern "C" {
        fn LLVMFuzzerMutate(data: *mut u8, size: usize, room: usize) -> usize;
    }
    let scramble = |bytes: &[u8], _: &mut _| {
        let mut buffer = [bytes, &[0; 64]].concat();
        // SAFETY: the buffer is as long as this says, and begins with the bytes.
        let length = unsafe { LLVMFuzzerMutate(buffer.as_mut_ptr(), bytes.len(), buffer.len()) };
        buffer.truncate(length);
        buffer
    };
    // SAFETY: the buffer holds `size` bytes, and has room for `room`.
    unsafe {
        let mut random = crate::model::random::Random::new(seed.into());
        let changed = super::damage::damage(std::slice::from_raw_parts(data, size), &mut random, &scramble);
        data.copy_from(changed.as_ptr(), changed.len().min(room));
        changed.len().min(room)
    }
}
