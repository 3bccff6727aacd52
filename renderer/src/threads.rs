//! Threads with stacks that suffice for the CPU path.

use crate::Error;

/// A pool whose threads have the stack that the CPU path needs; 0 threads is one for each core.
pub fn thread_pool(threads: usize) -> Result<rayon::ThreadPool, Error> {
    assets::threads::builder(threads).build().map_err(|error| Error::Usage(format!("cannot start threads: {error}")))
}
