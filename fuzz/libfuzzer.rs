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
