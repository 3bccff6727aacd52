//! Why an input was refused.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::id::AssetId;

/// A fault, and the file that has it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{file}{}: {fault}", String::from_iter([line, column].into_iter().flatten().map(|at| format!(":{at}"))))]
#[non_exhaustive]
pub struct SceneError {
    /// The file.
    pub file: AssetId,
    /// The line, in a scene file or a shader.
    pub line: Option<usize>,
    /// The column, in a shader.
    pub column: Option<usize>,
    /// What is wrong.
    pub fault: Fault,
}

/// What is wrong with an input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It could not be read.
    #[error("cannot be read: {0}")]
    Unreadable(#[from] std::io::Error),
    /// It breaks the rules of its format.
    #[error("{0}")]
    Invalid(String),
    /// It needs something that the product does not draw.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// It is larger than [`limits`](crate::limits) allows.
    #[error("{amount} {what} is past the limit of {limit}")]
    PastLimit {
        /// What was counted.
        what: String,
        /// How many there are.
        amount: u64,
        /// How many there may be.
        limit: u64,
    },
    /// It needs more memory than is free.
    #[error("{0}")]
    OutOfMemory(String),
    /// A handle is that of a retired object or light, or of another scene's.
    #[error("the object or light has been retired, or is another scene's")]
    Retired,
    /// One of its parts has a fault.
    #[error("{0}: {1}")]
    Within(String, Box<Fault>),
    /// A file that it refers to has a fault.
    #[error(transparent)]
    Referenced(Box<SceneError>),
}

/// Written out because an `io::Error` cannot be cloned. The copy keeps its kind and its message.
impl Clone for Fault {
    fn clone(&self) -> Self {
        match self {
            Self::Unreadable(error) => Self::Unreadable(std::io::Error::new(error.kind(), error.to_string())),
            Self::Invalid(cause) => Self::Invalid(cause.clone()),
            Self::Unsupported(what) => Self::Unsupported(what.clone()),
            Self::PastLimit { what, amount, limit } => {
                Self::PastLimit { what: what.clone(), amount: *amount, limit: *limit }
            }
            Self::OutOfMemory(cause) => Self::OutOfMemory(cause.clone()),
            Self::Retired => Self::Retired,
            Self::Within(part, fault) => Self::Within(part.clone(), fault.clone()),
            Self::Referenced(error) => Self::Referenced(error.clone()),
        }
    }
}

impl Fault {
    #[doc(hidden)]
    pub fn in_file(self, file: &AssetId) -> SceneError {
        SceneError { file: file.clone(), line: None, column: None, fault: self }
    }

    #[doc(hidden)]
    pub fn within(self, part: impl std::fmt::Display) -> Self {
        Self::Within(part.to_string(), Box::new(self))
    }

    /// Wraps the error of a decoder from another crate.
    pub(crate) fn damaged(format: &str, cause: impl std::fmt::Display) -> Self {
        Self::Invalid(format!("cannot be decoded as {format}: {}", cause.to_string().trim()))
    }
}

impl SceneError {
    #[doc(hidden)]
    #[must_use]
    pub fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }
}

impl From<SceneError> for Fault {
    fn from(error: SceneError) -> Self {
        Self::Referenced(Box::new(error))
    }
}

/// A [`Fault::Invalid`] with a formatted message.
#[macro_export]
macro_rules! invalid {
    ($($message:tt)*) => { $crate::error::Fault::Invalid(format!($($message)*)) };
}
pub use invalid;

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a decoder from another crate, and turns its panic into a fault of the input.
pub fn guarded<T>(format: &str, decode: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_panic(decode).unwrap_or_else(|| Err(Fault::damaged(format, "the decoder gave up on it")))
}

/// Calls another crate that panics where it should fail. [`hush_decoder_panics`] keeps that quiet.
pub fn catch_panic<T>(call: impl FnOnce() -> T) -> Option<T> {
    let outer = GUARDED.replace(true);
    let result = catch_unwind(AssertUnwindSafe(call));
    GUARDED.set(outer);
    // That was no panic, if the job was stopped.
    result.inspect_err(|_| crate::job::checkpoint()).ok()
}

/// Keeps the process's panic hook from hearing of the decoders' panics that become faults.
pub fn hush_decoder_panics() {
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !GUARDED.get() {
            hook(panic);
        }
    }));
}
