//! Thread pools. Callers that are in none each borrow one, so that a slow one never keeps another waiting for a thread.

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The stack that a thread needs. Unoptimised kernels keep every intermediate in one huge frame.
pub const STACK_BYTES: usize = 64 << 20;

/// The makings of a pool whose stacks suffice in any build; 0 threads is one for each core.
pub fn builder(threads: usize) -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES)
}

/// Runs on the caller's pool if it is in one, and else on an [idle one](on_idle_pool).
pub fn on_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if rayon::current_thread_index().is_some() { work() } else { on_idle_pool(work) }
}

/// Runs on a pool that nobody else is using.
pub fn on_idle_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static IDLE: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());
    // A forked process inherits its parent's pools, but not their threads.
    let process = if cfg!(unix) { std::process::id() } else { 0 };
    let idle = || IDLE.lock();
    let kept = idle().pop_if(|(owner, _)| *owner == process).map(|(_, pool)| pool);
    let Some(pool) = kept.or_else(|| builder(0).build().ok()) else { return work() };
    let result = pool.install(work);
    idle().push((process, pool));
    result
}
