//! Why a file could not be read or written.

use std::io;
use std::path::PathBuf;

/// A file that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// Reading failed.
    #[error("{}: cannot be read: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    /// Writing failed.
    #[error("{}: cannot be written: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    /// The name does not say which format to write.
    #[error("{}: the name must end in .png, .jpg, .webp, .tga or .exr", .0.display())]
    UnknownFormat(PathBuf),
    /// A golden is not a whole PNG with a readable record.
    #[error("{}: the golden is corrupt: {}", .0.display(), .1)]
    Corrupt(PathBuf, String),
    /// Version control has left a pointer in place of a golden. The text is the command that fetches it.
    #[error("{}: it is a pointer to a large file, not the picture itself; run `{}`", .0.display(), .1)]
    Pointer(PathBuf, &'static str),
    /// A picture was to be saved over a golden.
    #[error("{}: it is a golden, whose record would be lost; only `diptych bless` replaces it", .0.display())]
    IsGolden(PathBuf),
    /// A golden comes from a later release.
    #[error("{}: the golden has format version {}, which needs a later release of Diptych", .0.display(), .1)]
    TooNew(PathBuf, u64),
}
