//! Threads with stacks that suffice for the CPU path.

use std::sync::LazyLock;

use crate::Error;

/// A pool whose threads have the stack that the CPU path needs; 0 threads is one for each core.
pub fn thread_pool(threads: usize) -> Result<rayon::ThreadPool, Error> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(cpu_path::STACK_BYTES);
    builder.build().map_err(|error| Error::Usage(format!("cannot start threads: {error}")))
}

/// Runs on the caller's pool if it is in one, and else on one whose stacks suffice in any build.
pub(crate) fn on_large_stacks(work: impl FnOnce() + Send) {
    static POOL: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| thread_pool(0).ok());
    match rayon::current_thread_index().is_none().then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}
