//! The threads on which calls do their work, and the memory that is reused from call to call.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use rayon::ThreadPool;

use super::call::RunControl;
use crate::device::per_process::PerProcess;
use crate::device::{cpu, locked};
use crate::diagnostic::{Context, Result};
use crate::results::buffers::BufferPool;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Beyond this number, the pools that have been idle longest are ended.
const MOST_IDLE_POOLS: usize = 64;
/// Readers and emitters walk formulas by recursion, to the depth that the readers allow.
pub const DEEP_STACK_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(super) struct Workers(PerProcess<State>);

#[derive(Default)]
struct State {
    available_threads: OnceLock<usize>,
    /// A call takes a pool for itself, so that calls run side by side and each keeps to its own number of threads.
    idle_pools: Mutex<Vec<ThreadPool>>,
    buffers: BufferPool,
}

impl Workers {
    /// The number of threads that a request asks for, or else all that the process may use.
    pub fn threads(&self, wanted: Option<u16>) -> usize {
        wanted
            .map_or_else(|| *self.0.get().available_threads.get_or_init(cpu::available_threads), usize::from)
    }

    pub fn buffers(&self) -> &BufferPool {
        &self.0.get().buffers
    }

    /// Does `work` on a pool of threads, while the calling thread polls `control`.
    pub fn run<T: Send>(
        &self,
        threads: Option<u16>,
        control: &dyn RunControl,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        with_erased_type(work, |work| self.run_erased(threads, control, work))
    }

    fn run_erased(&self, threads: Option<u16>, control: &dyn RunControl, work: Work) -> Result<()> {
        let (threads, idle_pools) = (self.threads(threads), &self.0.get().idle_pools);
        let idle = {
            let mut pools = locked(idle_pools);
            pools
                .iter()
                .rposition(|pool| pool.current_num_threads() == threads)
                .map(|place| pools.remove(place))
        };
        let pool = idle.map_or_else(|| cpu::thread_pool(threads), Ok)?;
        let (sender, receiver) = channel();
        let outcome = pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work())));
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) => control.poll(),
                    outcome => return outcome,
                }
            }
        });
        let mut pools = locked(idle_pools);
        pools.push(pool);
        if pools.len() > MOST_IDLE_POOLS {
            pools.remove(0);
        }
        outcome.expect("the scope passes on a panic of the work")
    }
}

/// Does `work` on a thread whose stack has room for reading a model and generating its program.
pub(super) fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    with_erased_type(work, on_thread_with_deep_stack)
}

type Work<'a> = Box<dyn FnOnce() -> Result<()> + Send + 'a>;

/// Has `run` do the work. Code for threads and channels is slow to compile, and is thus not repeated for each type.
fn with_erased_type<T: Send>(
    work: impl FnOnce() -> Result<T> + Send,
    run: impl FnOnce(Work) -> Result<()>,
) -> Result<T> {
    let mut value = None;
    run(Box::new(|| work().map(|result| value = Some(result))))?;
    Ok(value.expect("the work has succeeded"))
}

fn on_thread_with_deep_stack(work: Work) -> Result<()> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(DEEP_STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.context(|| "cannot start a thread".to_owned())?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
