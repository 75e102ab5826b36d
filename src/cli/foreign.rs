//! Keeps a modeller's native code from spoiling the table, or ending the process without a word.

use std::fs::File;
use std::sync::OnceLock;

/// The real standard output, while it is diverted.
#[cfg(unix)]
static DIVERTED: std::sync::Mutex<Option<std::os::fd::OwnedFd>> = std::sync::Mutex::new(None);

static ON_CRASH: OnceLock<fn([&str; 2])> = OnceLock::new();

/// Has a crash's message passed on to `tell`, in two parts that need no escaping in JSON. A signal handler calls
/// `tell`, so it must not allocate.
pub fn on_crash(tell: fn([&str; 2])) {
    let _ = ON_CRASH.set(tell);
}

/// Sends what the model prints to standard error until [`restore_output`], and gives the real standard output.
#[cfg(unix)]
pub fn divert_output() -> Option<File> {
    use std::os::fd::AsFd;
    let own = std::io::stdout().as_fd().try_clone_to_owned().ok()?;
    *DIVERTED.lock().ok()? = Some(own.try_clone().ok()?);
    // SAFETY: both descriptors are open, and stay so.
    (unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } >= 0).then(|| own.into())
}

#[cfg(unix)]
pub fn restore_output() {
    use std::os::fd::AsRawFd;
    let Some(own) = DIVERTED.lock().ok().and_then(|mut diverted| diverted.take()) else { return };
    flush();
    // SAFETY: both descriptors are open.
    unsafe { libc::dup2(own.as_raw_fd(), libc::STDOUT_FILENO) };
}

/// Writes out what the model's `printf` still holds back.
#[cfg(unix)]
fn flush() {
    // SAFETY: a null stream stands for all that are open.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

#[cfg(unix)]
pub fn report_crashes() {
    use std::sync::atomic::{AtomicBool, Ordering};
    extern "C" fn crashed(signal: libc::c_int) {
        static IS_TOLD: AtomicBool = AtomicBool::new(false);
        // Several threads may crash at once, and the first ends the process.
        if IS_TOLD.swap(true, Ordering::Relaxed) {
            std::thread::sleep(std::time::Duration::from_secs(5));
        }
        let cause = match signal {
            libc::SIGFPE => "it divided a whole number by zero",
            libc::SIGABRT => "it aborted, or an assertion failed",
            _ => "it used a stray pointer or index",
        };
        let start = "error: the model's function file crashed: ";
        for part in [start, cause, "\n"] {
            // SAFETY: the bytes are those of the text.
            unsafe { libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len()) };
        }
        // SAFETY: neither call has preconditions. The alarm ends the process if tidying up hangs.
        unsafe {
            libc::alarm(2);
            ON_CRASH.get().inspect(|tell| tell([start, cause]));
            crate::files::remove_unfinished();
            libc::_exit(1);
        }
    }
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGABRT] {
        // SAFETY: all zeros are a valid action, and the handler has the signature that it calls for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            (action.sa_sigaction, action.sa_flags) = (crashed as *const () as usize, libc::SA_ONSTACK);
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

#[cfg(not(unix))]
pub fn divert_output() -> Option<File> {
    None
}

#[cfg(not(unix))]
pub fn restore_output() {}

#[cfg(not(unix))]
pub fn report_crashes() {}
