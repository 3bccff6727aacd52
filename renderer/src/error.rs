//! The one error type of the public API.

use assets::error::{Fault, SceneError};
use assets::job::Stop;
use golden::FileError;

/// Anything that can go wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene or one of its assets was refused.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// A change to a scene was refused.
    #[error(transparent)]
    Change(Fault),
    /// A picture or a golden could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// What was asked for makes no sense, or is past a limit.
    #[error("{0}")]
    Usage(String),
    /// The backend that was asked for is not there, or has failed.
    #[error("{0}")]
    Unavailable(String),
    /// The GPU's device is gone for good, with all its textures.
    #[error("{0}")]
    DeviceLost(String),
    /// A [`Job`](crate::Job) was cancelled, or ran out of its budget.
    #[error(transparent)]
    Stopped(#[from] Stop),
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::OutOfMemory(cause) => Self::Usage(cause),
            fault => Self::Change(fault),
        }
    }
}
