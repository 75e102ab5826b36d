//! Ends the command after a panic. A release build does not unwind, which makes it a sixth smaller and quicker to build.

pub fn install() {
    let describe = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        describe(panic);
        crate::files::remove_unfinished();
        std::process::exit(1)
    }));
}
