//! The entry that libFuzzer calls. Tests compile it too, so that it is linted.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{LazyLock, Mutex};

use super::Subject;

/// The file and line of the last panic.
static PLACE: Mutex<String> = Mutex::new(String::new());

static SUBJECT: LazyLock<Subject> = LazyLock::new(|| {
    let subject = Subject::new(&std::env::var("READER").expect("READER names one of readers.txt"));
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!("{}-{}", place.file(), place.line()));
        *PLACE.lock().unwrap() = place.unwrap_or_default().replace('/', "-");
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
        let name = format!("panic-{}", PLACE.lock().unwrap());
        if !std::fs::metadata(&name).is_ok_and(|known| known.len() <= size as u64) {
            std::fs::write(name, bytes).unwrap();
        }
    }
    0
}

/// Changed bytes seldom leave XML well-formed, so three times in four whole words and lines are changed.
#[cfg(fuzzing)]
#[unsafe(no_mangle)]
unsafe extern "C" fn LLVMFuzzerCustomMutator(data: *mut u8, size: usize, room: usize, seed: u32) -> usize {
    unsafe extern "C" {
        fn LLVMFuzzerMutate(data: *mut u8, size: usize, room: usize) -> usize;
    }
    // SAFETY: the buffer holds `size` bytes, and has room for `room`.
    unsafe {
        let text = str::from_utf8(std::slice::from_raw_parts(data, size)).ok().filter(|_| seed % 4 > 0);
        let mut random = crate::model::random::Random::new(seed.into());
        let changed = text.map(|text| super::damage::mutate(text, &mut random));
        match changed.filter(|changed| (1..=room).contains(&changed.len())) {
            Some(changed) => {
                data.copy_from(changed.as_ptr(), changed.len());
                changed.len()
            }
            None => LLVMFuzzerMutate(data, size, room),
        }
    }
}
