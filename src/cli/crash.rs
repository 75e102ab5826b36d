//! Ends the command after a panic. A release build does not unwind, which makes it a sixth smaller and quicker to build.

use super::console::Console;
use crate::report::saved;

pub fn install() {
    let describe = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        match saved::cause_of_panic() {
            Some(fault) => Console::default().show(&[fault]),
            None => describe(panic),
        }
        crate::files::remove_unfinished();
        std::process::exit(1)
    }));
}
