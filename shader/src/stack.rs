//! A thread on which the parsers, which recurse, have room for any shader within the [limits](crate::limits).

/// Compiling a program fits on an ordinary stack.
const STACK_BYTES: usize = 64 << 20;

/// Why [`on_large_stack`] has no result.
#[derive(Debug, thiserror::Error)]
pub enum StackError {
    /// There was no memory for the stack.
    #[error("cannot start a thread: {0}")]
    NoThread(std::io::Error),
    /// The work panicked.
    #[error("the parser gave up")]
    Panicked,
}

/// Runs work that parses shaders.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, StackError> {
    // There are no threads there, and the linker sets the stack's size.
    if cfg!(target_family = "wasm") {
        return Ok(work());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.map_err(StackError::NoThread)?.join().map_err(|_| StackError::Panicked)
    })
}
